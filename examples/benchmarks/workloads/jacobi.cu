#include "../harness/cuda.cuh"
#include "jacobi.cpp"

constexpr int rows = 4;

// A thread walks down four columns, and keeps the rows that it needs again in registers.
__global__ void relax(const float *__restrict__ in, float *__restrict__ out, int n) {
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
    bench::four(out + i) = {x == 0 ? here.x : 0.25F * (left + here.y + up.x + down.x),
                            0.25F * (here.x + here.z + up.y + down.y),
                            0.25F * (here.y + here.w + up.z + down.z),
                            x + 4 == n ? here.w : 0.25F * (here.z + right + up.w + down.w)};
  }
}

struct Cuda : Jacobi {
  bench::Buffer<float> gpu_grid{grid.size()}, gpu_other{grid.size()};

  explicit Cuda(int n) : Jacobi(n) {
    if (n % 4 != 0)
      bench::fail("the size must be a multiple of 4");
  }

  void run() {
    gpu_grid.upload(start.data());
    bench::time_kernels([&] {
      bench::require(cudaMemcpyAsync(gpu_other.get(), gpu_grid.get(), bench::bytes(grid),
                                     cudaMemcpyDeviceToDevice));
      dim3 blocks(bench::blocks(n, 4 * 128), bench::blocks(n - 2, rows));
      for (int done = 0; done < sweeps; done += 2) {
        relax<<<blocks, 128>>>(gpu_grid.get(), gpu_other.get(), n);
        relax<<<blocks, 128>>>(gpu_other.get(), gpu_grid.get(), n);
      }
    });
    gpu_grid.download(grid.data());
  }
};

BENCHMARK_MAIN(Cuda)
