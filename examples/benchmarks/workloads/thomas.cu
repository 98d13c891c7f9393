#include "../harness/cuda.cuh"
#include "thomas.cpp"

static_assert(Thomas::m == 4 * 32, "a warp takes a system, and a thread four of its rows");
constexpr unsigned warp = 0xffffffff;

/// One equation, scaled so that its diagonal is 1.
struct Row {
  float lower, upper, right;
};

__device__ Row scaled(float lower, float diagonal, float upper, float right) {
  float inverse = 1 / diagonal;
  return {lower * inverse, upper * inverse, right * inverse};
}

__device__ Row eliminate(Row before, Row row, Row after) {
  return scaled(-row.lower * before.lower, 1 - row.lower * before.upper - row.upper * after.lower,
                -row.upper * after.upper,
                row.right - row.lower * before.right - row.upper * after.right);
}

/// Lanes wrap around, which is harmless: the rows at the ends multiply what they get by zero.
__device__ Row from_lane(Row row, int lane) {
  return {__shfl_sync(warp, row.lower, lane), __shfl_sync(warp, row.upper, lane),
          __shfl_sync(warp, row.right, lane)};
}

__device__ float substitute(float before, Row row, float after) {
  return row.right - row.lower * before - row.upper * after;
}

// Cyclic reduction in registers instead of Thomas's sweeps, so that memory is streamed just once.
__global__ void solve(const float *lower, const float *diagonal, const float *upper,
                      const float *right, float *x, int n) {
  int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x), lane = threadIdx.x % 32;
  if (i >= n * Thomas::m)
    return;
  float4 a = bench::four(lower + i), b = bench::four(diagonal + i), c = bench::four(upper + i),
         d = bench::four(right + i);
  Row r0 = scaled(lane == 0 ? 0 : a.x, b.x, c.x, d.x), r1 = scaled(a.y, b.y, c.y, d.y);
  Row r2 = scaled(a.z, b.z, c.z, d.z), r3 = scaled(a.w, b.w, lane == 31 ? 0 : c.w, d.w);
  r1 = eliminate(r0, r1, r2);
  r3 = eliminate(r2, r3, from_lane(r0, lane + 1));
  r3 = eliminate(r1, r3, from_lane(r1, lane + 1));
#pragma unroll
  for (int stride = 1; stride < 32; stride *= 2)
    r3 = eliminate(from_lane(r3, lane + 32 - stride), r3, from_lane(r3, lane + stride));
  float x3 = r3.right, before = __shfl_up_sync(warp, x3, 1), x1 = substitute(before, r1, x3);
  bench::four(x + i) = {substitute(before, r0, x1), x1, substitute(x1, r2, x3), x3};
}

struct Cuda : Thomas {
  using Thomas::Thomas;
  bench::Buffer<float> gpu_lower{lower.size()}, gpu_diagonal{diagonal.size()},
      gpu_upper{upper.size()}, gpu_right{right.size()}, gpu_x{x.size()};

  void run() {
    gpu_lower.upload(lower.data());
    gpu_diagonal.upload(diagonal.data());
    gpu_upper.upload(upper.data());
    gpu_right.upload(right.data());
    bench::time_kernels([&] {
      solve<<<bench::blocks(n * m, 4 * 256), 256>>>(
          gpu_lower.get(), gpu_diagonal.get(), gpu_upper.get(), gpu_right.get(), gpu_x.get(), n);
    });
    gpu_x.download(x.data());
  }
};

BENCHMARK_MAIN(Cuda)
