#include "../harness/cublas.cuh"
#include "matmul_float.cpp"

struct Cuda : Matmul<float> {
  using Matmul<float>::Matmul;
  bench::Buffer<float> gpu_a{a.size()}, gpu_b{b.size()}, gpu_c{c.size()};

  void run() {
    gpu_a.upload(a.data());
    gpu_b.upload(b.data());
    bench::time_kernels([&] {
      // cuBLAS stores by columns, so it is asked for Cᵀ = Bᵀ Aᵀ.
      float one = 1, zero = 0;
      bench::require(cublasSgemm(bench::cublas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one,
                                 gpu_b.get(), n, gpu_a.get(), n, &zero, gpu_c.get(), n));
    });
    gpu_c.download(c.data());
  }
};

BENCHMARK_MAIN(Cuda)
