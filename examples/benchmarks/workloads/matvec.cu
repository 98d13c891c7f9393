#include "../harness/cublas.cuh"
#include "matvec.cpp"

struct Cuda : Matvec {
  using Matvec::Matvec;
  bench::Buffer<float> gpu_a{a.size()}, gpu_x{x.size()}, gpu_y{y.size()};

  void run() {
    gpu_a.upload(a.data());
    gpu_x.upload(x.data());
    bench::time_kernels([&] {
      // cuBLAS stores by columns, so it sees Aᵀ.
      float one = 1, zero = 0;
      bench::require(cublasSgemv(bench::cublas(), CUBLAS_OP_T, n, n, &one, gpu_a.get(), n,
                                 gpu_x.get(), 1, &zero, gpu_y.get(), 1));
    });
    gpu_y.download(y.data());
  }
};

BENCHMARK_MAIN(Cuda)
