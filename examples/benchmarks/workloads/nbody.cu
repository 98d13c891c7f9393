#include "../harness/cuda.cuh"
#include "nbody.cpp"

constexpr int block = 128;

// Bodies pass through shared memory. rsqrtf is far cheaper than the natural loop's 1 / sqrt, and
// less exact.
__global__ void attract(const float4 *__restrict__ bodies, float *__restrict__ pull, int n) {
  __shared__ float4 tile[block];
  int i = blockIdx.x * block + threadIdx.x;
  float4 self = bodies[min(i, n - 1)];
  float ax = 0, ay = 0, az = 0;
  for (int start = 0; start < n; start += block) {
    int j = start + threadIdx.x;
    tile[threadIdx.x] = j < n ? bodies[j] : float4{};
    __syncthreads();
#pragma unroll 32
    for (float4 other : tile) {
      float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      float inverse = rsqrtf(NBody::softening + dx * dx + dy * dy + dz * dz);
      float strength = other.w * inverse * inverse * inverse;
      ax += dx * strength;
      ay += dy * strength;
      az += dz * strength;
    }
    __syncthreads();
  }
  if (i < n) {
    pull[3 * i] = ax;
    pull[3 * i + 1] = ay;
    pull[3 * i + 2] = az;
  }
}

struct Cuda : NBody {
  using NBody::NBody;
  bench::Buffer<Body> gpu_bodies{bodies.size()};
  bench::Buffer<float> gpu_pull{pull.size()};

  void run() {
    gpu_bodies.upload(bodies.data());
    bench::time_kernels([&] {
      attract<<<bench::blocks(n, block), block>>>(reinterpret_cast<float4 *>(gpu_bodies.get()),
                                                  gpu_pull.get(), n);
    });
    gpu_pull.download(pull.data());
  }
};

BENCHMARK_MAIN(Cuda)
