#include "../harness/cuda.cuh"
#include "vector_add.cpp"

__global__ void add(const float *a, const float *b, float *c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    c[i] = a[i] + b[i];
}

struct Cuda : VectorAdd {
  using VectorAdd::VectorAdd;
  bench::Buffer<float> gpu_a{a.size()}, gpu_b{b.size()}, gpu_c{c.size()};

  void run() {
    gpu_a.upload(a.data());
    gpu_b.upload(b.data());
    bench::time_kernels(
        [&] { add<<<bench::blocks(n, 256), 256>>>(gpu_a.get(), gpu_b.get(), gpu_c.get(), n); });
    gpu_c.download(c.data());
  }
};

BENCHMARK_MAIN(Cuda)
