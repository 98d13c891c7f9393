// The sums stay on the device, so the host never waits. x is updated beside p rather than beside r,
// which saves one pass in eleven. A thread takes two elements at a time.
#include "../harness/cuda.cuh"
#include "conjugate_gradient.cpp"

constexpr int block = 256, grid = 2048;

__device__ void add_up(double part, double *total) {
  __shared__ double warps[block / 32];
  for (int lanes = 16; lanes > 0; lanes /= 2)
    part += __shfl_down_sync(0xffffffff, part, lanes);
  if (threadIdx.x % 32 == 0)
    warps[threadIdx.x / 32] = part;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < block / 32; ++warp)
      part += warps[warp];
    atomicAdd(total, part);
  }
}

__global__ void begin(const double2 *r, double2 *p, double2 *x, double *rr, int pairs) {
  double sum = 0;
  for (int i = blockIdx.x * block + threadIdx.x; i < pairs; i += grid * block) {
    double2 v = p[i] = r[i];
    x[i] = {};
    sum += v.x * v.x + v.y * v.y;
  }
  add_up(sum, rr);
}

__global__ void apply(const double2 *__restrict__ p, double2 *__restrict__ q, double *pq, int pairs,
                      int row) {
  double sum = 0;
  for (int i = blockIdx.x * block + threadIdx.x; i < pairs; i += grid * block) {
    int column = i % row;
    double2 v = p[i], up = i >= row ? p[i - row] : double2{},
            down = i + row < pairs ? p[i + row] : double2{};
    double left = column > 0 ? p[i - 1].y : 0, right = column < row - 1 ? p[i + 1].x : 0;
    double2 w =
        q[i] = {4 * v.x - left - v.y - up.x - down.x, 4 * v.y - v.x - right - up.y - down.y};
    sum += v.x * w.x + v.y * w.y;
  }
  add_up(sum, pq);
}

// `sums` points at this step's r·r, which p·q and the next r·r follow.
__global__ void descend(const double2 *__restrict__ q, double2 *__restrict__ r, double *sums,
                        int pairs) {
  double alpha = sums[0] / sums[1], sum = 0;
  for (int i = blockIdx.x * block + threadIdx.x; i < pairs; i += grid * block) {
    double2 v = r[i], w = q[i];
    r[i] = v = {v.x - alpha * w.x, v.y - alpha * w.y};
    sum += v.x * v.x + v.y * v.y;
  }
  add_up(sum, sums + 2);
}

__global__ void turn(const double2 *__restrict__ r, double2 *__restrict__ p,
                     double2 *__restrict__ x, const double *sums, int pairs) {
  int i = blockIdx.x * block + threadIdx.x;
  if (i >= pairs)
    return;
  double2 u = x[i], v = p[i], w = r[i];
  double alpha = sums[0] / sums[1], beta = sums[2] / sums[0];
  x[i] = {u.x + alpha * v.x, u.y + alpha * v.y};
  p[i] = {w.x + beta * v.x, w.y + beta * v.y};
}

struct Cuda : ConjugateGradient {
  static constexpr int sum_count = 2 * steps + 1;
  bench::Buffer<double> gpu_r{x.size()}, gpu_p{x.size()}, gpu_q{x.size()}, gpu_x{x.size()},
      gpu_sums{sum_count};

  explicit Cuda(int n) : ConjugateGradient(n) {
    if (n % 2 != 0)
      bench::fail("the size must be even");
  }

  void solve() {
    auto wide = [](bench::Buffer<double> &buffer) {
      return reinterpret_cast<double2 *>(buffer.get());
    };
    double2 *r = wide(gpu_r), *p = wide(gpu_p), *q = wide(gpu_q), *x = wide(gpu_x);
    double *sums = gpu_sums.get();
    int pairs = n * n / 2;
    bench::require(cudaMemsetAsync(sums, 0, sum_count * sizeof(double)));
    begin<<<grid, block>>>(r, p, x, sums, pairs);
    for (int step = 0; step < steps; ++step, sums += 2) {
      apply<<<grid, block>>>(p, q, sums + 1, pairs, n / 2);
      descend<<<grid, block>>>(q, r, sums, pairs);
      turn<<<bench::blocks(pairs, block), block>>>(r, p, x, sums, pairs);
    }
  }

  void run() {
    gpu_r.upload(b.data());
    bench::time_kernels([&] { solve(); });
    gpu_x.download(x.data());
  }
};

BENCHMARK_MAIN(Cuda)
