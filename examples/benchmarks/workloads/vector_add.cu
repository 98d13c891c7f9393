#include "../harness/cuda.cuh"
#include "vector_add.cpp"

__global__ void add(const float *b, const float *c, float *a, int n) {
  int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= n)
    return;
  float4 x = bench::four(b + i), y = bench::four(c + i);
  bench::four(a + i) = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

struct Cuda : VectorAdd {
  using VectorAdd::VectorAdd;
  bench::Buffer<float> gpu_b{b.size()}, gpu_c{c.size()}, gpu_a{a.size()};

  void run() {
    gpu_b.upload(b.data());
    gpu_c.upload(c.data());
    bench::time_kernels(
        [&] { add<<<bench::blocks(n, 4 * 256), 256>>>(gpu_b.get(), gpu_c.get(), gpu_a.get(), n); });
    gpu_a.download(a.data());
  }
};

BENCHMARK_MAIN(Cuda)
