#include "../harness/cuda.cuh"
#include "convolution.cpp"

constexpr int radius = Convolution::radius, width = Convolution::width;
constexpr int tile_width = 128, tile_height = 32;

// Passed by value, so that it lies in constant memory.
struct Filter {
  float taps[width][width];
};

// A block of 32 by 8 threads stages its tile in shared memory, and each makes 4 by 4 pixels.
__global__ void convolve(Filter filter, const float *__restrict__ in, float *__restrict__ out,
                         int n) {
  constexpr int columns = tile_width + 8, rows = tile_height + 2 * radius;
  __shared__ __align__(16) float tile[rows][columns];
  int left = blockIdx.x * tile_width, top = blockIdx.y * tile_height;
#pragma unroll
  for (int first = 0; first < rows * columns; first += 4 * 256) {
    int i = first + 4 * (threadIdx.y * 32 + threadIdx.x), r = i / columns, c = i % columns;
    if (r >= rows)
      break;
    int x = left + c - 4;
    float4 v = bench::four(in + min(max(top + r - radius, 0), n - 1) * n + min(max(x, 0), n - 4));
    bench::four(&tile[r][c]) = x < 0    ? float4{v.x, v.x, v.x, v.x}
                               : x >= n ? float4{v.w, v.w, v.w, v.w}
                                        : v;
  }
  __syncthreads();

  int x = 4 * threadIdx.x, y = 4 * threadIdx.y;
  float sum[4][4] = {};
#pragma unroll
  for (int r = 0; r < 4 + 2 * radius; ++r) {
    float4 a = bench::four(&tile[y + r][x]), b = bench::four(&tile[y + r][x + 4]),
           c = bench::four(&tile[y + r][x + 8]);
    float line[] = {a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z};
#pragma unroll
    for (int i = 0; i < 4; ++i)
      if (r - i >= 0 && r - i < width)
        for (int j = 0; j < 4; ++j)
          for (int tap = 0; tap < width; ++tap)
            sum[i][j] += filter.taps[r - i][tap] * line[j + tap];
  }
#pragma unroll
  for (int i = 0; i < 4; ++i)
    if (top + y + i < n && left + x < n)
      bench::four(out + (top + y + i) * n + left + x) = {sum[i][0], sum[i][1], sum[i][2],
                                                         sum[i][3]};
}

struct Cuda : Convolution {
  bench::Buffer<float> gpu_in{in.size()}, gpu_out{out.size()};
  Filter taps;

  explicit Cuda(int n) : Convolution(n) {
    if (n % 4 != 0)
      bench::fail("the size must be a multiple of 4");
    std::copy(filter.begin(), filter.end(), &taps.taps[0][0]);
  }

  void run() {
    gpu_in.upload(in.data());
    bench::time_kernels([&] {
      dim3 grid(bench::blocks(n, tile_width), bench::blocks(n, tile_height));
      convolve<<<grid, dim3(32, 8)>>>(taps, gpu_in.get(), gpu_out.get(), n);
    });
    gpu_out.download(out.data());
  }
};

BENCHMARK_MAIN(Cuda)
