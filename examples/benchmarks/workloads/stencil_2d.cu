#include "../harness/cuda.cuh"
#include "stencil_2d.cpp"

constexpr int rows = 4;

// A thread walks down four columns, and keeps the rows that it needs again in registers.
__global__ void step(const float *__restrict__ in, float *__restrict__ out, int n) {
  int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x), top = 1 + rows * blockIdx.y;
  if (x >= n)
    return;
  float4 line[rows + 2];
#pragma unroll
  for (int r = 0; r < rows + 2; ++r)
    line[r] = bench::four(in + min(top + r - 1, n - 1) * n + x);
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    if (top + r >= n - 1)
      return;
    int i = (top + r) * n + x;
    float4 up = line[r], here = line[r + 1], down = line[r + 2];
    float left = in[i - 1], right = in[i + 4];
    bench::four(out + i) = {x == 0 ? 0 : 0.2F * (here.x + left + here.y + up.x + down.x),
                            0.2F * (here.y + here.x + here.z + up.y + down.y),
                            0.2F * (here.z + here.y + here.w + up.z + down.z),
                            x + 4 == n ? 0 : 0.2F * (here.w + here.z + right + up.w + down.w)};
  }
}

struct Cuda : Stencil {
  bench::Buffer<float> gpu_in{in.size()}, gpu_out{out.size()};

  explicit Cuda(int n) : Stencil(n) {
    if (n % 4 != 0)
      bench::fail("the size must be a multiple of 4");
    bench::require(cudaMemset(gpu_out.get(), 0, out.size() * sizeof(float)));
  }

  void run() {
    gpu_in.upload(in.data());
    bench::time_kernels([&] {
      dim3 grid(bench::blocks(n, 4 * 128), bench::blocks(n - 2, rows));
      step<<<grid, 128>>>(gpu_in.get(), gpu_out.get(), n);
    });
    gpu_out.download(out.data());
  }
};

BENCHMARK_MAIN(Cuda)
