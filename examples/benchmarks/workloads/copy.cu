#include "../harness/cuda.cuh"
#include "copy.cpp"

__global__ void copy(const float *from, float *to, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    to[i] = from[i];
}

struct Cuda : Copy {
  using Copy::Copy;
  bench::Buffer<float> gpu_from{from.size()}, gpu_to{to.size()};

  void run() {
    gpu_from.upload(from.data());
    bench::time_kernels(
        [&] { copy<<<bench::blocks(n, 256), 256>>>(gpu_from.get(), gpu_to.get(), n); });
    gpu_to.download(to.data());
  }
};

BENCHMARK_MAIN(Cuda)
