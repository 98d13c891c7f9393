#include "../harness/cublas.cuh"
#include "dot.cpp"

struct Cuda : Dot {
  bench::Buffer<double> gpu_x{x.size()}, gpu_y{y.size()}, gpu_total{1};

  explicit Cuda(int n) : Dot(n) {
    bench::require(cublasSetPointerMode(bench::cublas(), CUBLAS_POINTER_MODE_DEVICE));
  }

  void run() {
    gpu_x.upload(x.data());
    gpu_y.upload(y.data());
    bench::time_kernels([&] {
      bench::require(
          cublasDdot(bench::cublas(), n, gpu_x.get(), 1, gpu_y.get(), 1, gpu_total.get()));
    });
    gpu_total.download(&total);
  }
};

BENCHMARK_MAIN(Cuda)
