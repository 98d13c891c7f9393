#include "../harness/cuda.cuh"
#include "stencil_3d.cpp"

constexpr int planes = 4;

// A thread walks through the planes with four points, and keeps those it needs again in registers.
__global__ void step(const float *__restrict__ in, float *__restrict__ out, int n) {
  int at = n + 4 * (blockIdx.x * blockDim.x + threadIdx.x), first = 1 + planes * blockIdx.y;
  if (at >= n * (n - 1))
    return;
  int x = at % n;
  float4 line[planes + 2];
#pragma unroll
  for (int p = 0; p < planes + 2; ++p)
    line[p] = bench::four(in + min(first + p - 1, n - 1) * n * n + at);
#pragma unroll
  for (int p = 0; p < planes; ++p) {
    if (first + p >= n - 1)
      return;
    int i = (first + p) * n * n + at;
    float4 back = line[p], here = line[p + 1], front = line[p + 2];
    float4 up = bench::four(in + i - n), down = bench::four(in + i + n);
    float left = in[i - 1], right = in[i + 4];
    bench::four(out + i) = {
        x == 0 ? 0 : 0.4F * here.x + 0.1F * (left + here.y + up.x + down.x + back.x + front.x),
        0.4F * here.y + 0.1F * (here.x + here.z + up.y + down.y + back.y + front.y),
        0.4F * here.z + 0.1F * (here.y + here.w + up.z + down.z + back.z + front.z),
        x + 4 == n ? 0
                   : 0.4F * here.w + 0.1F * (here.z + right + up.w + down.w + back.w + front.w)};
  }
}

struct Cuda : Stencil3d {
  bench::Buffer<float> gpu_in{in.size()}, gpu_out{out.size()};

  explicit Cuda(int n) : Stencil3d(n) {
    if (n % 4 != 0)
      bench::fail("the size must be a multiple of 4");
    bench::require(cudaMemset(gpu_out.get(), 0, out.size() * sizeof(float)));
  }

  void run() {
    gpu_in.upload(in.data());
    bench::time_kernels([&] {
      dim3 grid(bench::blocks(n * (n - 2), 4 * 256), bench::blocks(n - 2, planes));
      step<<<grid, 256>>>(gpu_in.get(), gpu_out.get(), n);
    });
    gpu_out.download(out.data());
  }
};

BENCHMARK_MAIN(Cuda)
