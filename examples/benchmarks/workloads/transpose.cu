#include "../harness/cuda.cuh"
#include "transpose.cpp"

constexpr int side = 64, rows = 8;

// Through a tile in shared memory, so that both reads and writes run along rows.
__global__ void transpose(const float *__restrict__ in, float *__restrict__ out, int n) {
  __shared__ float tile[side][side + 1];
  int left = blockIdx.y * side, top = blockIdx.x * side, x = threadIdx.x;
#pragma unroll
  for (int r = 0; r < side; r += rows)
    if (int y = r + threadIdx.y; top + y < n && left + x < n)
      tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
#pragma unroll
  for (int r = 0; r < side; r += rows)
    if (int y = r + threadIdx.y; left + y < n && top + x < n)
      out[(left + y) * n + top + x] = tile[x][y];
}

struct Cuda : Transpose {
  using Transpose::Transpose;
  bench::Buffer<float> gpu_in{in.size()}, gpu_out{out.size()};

  void run() {
    gpu_in.upload(in.data());
    bench::time_kernels([&] {
      unsigned tiles = bench::blocks(n, side);
      transpose<<<dim3(tiles, tiles), dim3(side, rows)>>>(gpu_in.get(), gpu_out.get(), n);
    });
    gpu_out.download(out.data());
  }
};

BENCHMARK_MAIN(Cuda)
