#include "../harness/cuda.cuh"
#include "copy.cpp"

struct Cuda : Copy {
  using Copy::Copy;
  bench::Buffer<float> gpu_from{from.size()}, gpu_to{to.size()};

  void run() {
    gpu_from.upload(from.data());
    bench::time_kernels([&] {
      bench::require(cudaMemcpyAsync(gpu_to.get(), gpu_from.get(), n * sizeof(float),
                                     cudaMemcpyDeviceToDevice));
    });
    gpu_to.download(to.data());
  }
};

BENCHMARK_MAIN(Cuda)
