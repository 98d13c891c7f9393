#include "../harness/cuda.cuh"
#include "stencil_2d.cpp"

__global__ void step(const float *__restrict__ in, float *__restrict__ out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= 1 && x < n - 1 && y >= 1 && y < n - 1)
    out[y * n + x] = 0.2F * (in[y * n + x] + in[y * n + x - 1] + in[y * n + x + 1] +
                             in[(y - 1) * n + x] + in[(y + 1) * n + x]);
}

struct Cuda : Stencil {
  bench::Buffer<float> gpu_in{in.size()}, gpu_out{out.size()};

  explicit Cuda(int n) : Stencil(n) {
    bench::require(cudaMemset(gpu_out.get(), 0, out.size() * sizeof(float)));
  }

  void run() {
    gpu_in.upload(in.data());
    dim3 block(32, 8), grid(bench::blocks(n, block.x), bench::blocks(n, block.y));
    bench::time_kernels([&] { step<<<grid, block>>>(gpu_in.get(), gpu_out.get(), n); });
    gpu_out.download(out.data());
  }
};

BENCHMARK_MAIN(Cuda)
