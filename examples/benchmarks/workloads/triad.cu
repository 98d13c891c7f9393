#include "../harness/cuda.cuh"
#include "triad.cpp"

__global__ void triad(const float *b, const float *c, float *a, float scale, int n) {
  int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= n)
    return;
  float4 x = bench::four(b + i), y = bench::four(c + i);
  bench::four(a + i) = {x.x + scale * y.x, x.y + scale * y.y, x.z + scale * y.z, x.w + scale * y.w};
}

struct Cuda : Triad {
  using Triad::Triad;
  bench::Buffer<float> gpu_b{b.size()}, gpu_c{c.size()}, gpu_a{a.size()};

  void run() {
    gpu_b.upload(b.data());
    gpu_c.upload(c.data());
    bench::time_kernels([&] {
      triad<<<bench::blocks(n, 4 * 256), 256>>>(gpu_b.get(), gpu_c.get(), gpu_a.get(), scale, n);
    });
    gpu_a.download(a.data());
  }
};

BENCHMARK_MAIN(Cuda)
