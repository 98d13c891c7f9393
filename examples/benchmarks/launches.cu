// The peer of launches.cpp: CUDA launched step by step and as a graph, and loops fused by hand.
//
//   nvcc -O2 -std=c++20 -arch=native --extended-lambda launches.cu -o launches-cuda
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <utility>
#include <vector>

static cudaStream_t stream;

static double now() {
  if (cudaError_t error = cudaStreamSynchronize(stream); error != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    std::exit(1);
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class T> T *ramp(int n) {
  std::vector<T> values(n);
  for (int i = 0; i < n; ++i)
    values[i] = (i % 251 + 1) / 256.0;
  T *made;
  cudaMalloc(&made, n * sizeof(T));
  cudaMemcpy(made, values.data(), n * sizeof(T), cudaMemcpyHostToDevice);
  return made;
}

/// Prints the mean time of a step in the median batch. One call of \p run makes \p each steps.
template <class Run> void measure(const char *name, int steps, int each, Run run) {
  constexpr int batches = 9;
  double seconds[batches];
  for (double &taken : seconds) {
    double start = now();
    for (int i = 0; i < steps; i += each)
      run();
    taken = now() - start;
  }
  std::ranges::sort(seconds);
  std::printf("%-16s %9.2f us\n", name, 1e6 * seconds[batches / 2] / steps);
}

template <class Operation> __global__ void apply(int first, int end, Operation operation) {
  if (int i = first + blockIdx.x * blockDim.x + threadIdx.x; i < end)
    operation(i);
}

template <class Operation> void loop(int first, int end, Operation operation) {
  apply<<<(end - first + 255) / 256, 256, 0, stream>>>(first, end, operation);
}

void stencil() {
  constexpr int n = 256, recorded = 100;
  float *u = ramp<float>(n * n), *next = ramp<float>(n * n);
  auto step = [&] {
    loop(n, n * n - n, [u = u, next = next] __device__(int i) {
      if (i % n != 0 && i % n != n - 1)
        next[i] = 0.25F * (u[i - n] + u[i + n] + u[i - 1] + u[i + 1]);
    });
    std::swap(u, next);
  };
  measure("stencil", 10000, 1, step);
  cudaGraph_t graph;
  cudaGraphExec_t steps;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < recorded; ++i)
    step();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&steps, graph);
  measure("  as a graph", 10000, recorded, [&] { cudaGraphLaunch(steps, stream); });
}

struct Product {
  __host__ __device__ double operator()(int i) const { return a[i] * b[i]; }
  const double *a, *b;
};

void solver() {
  constexpr int n = 256, size = n * n;
  double *x = ramp<double>(size), *q = ramp<double>(size), *r = ramp<double>(size),
         *p = ramp<double>(size), *room = ramp<double>(size), *sum;
  cudaMallocHost(&sum, sizeof *sum);
  auto dot = [&](const double *a, const double *b) {
    std::size_t bytes = size * sizeof *room;
    cub::DeviceReduce::Sum(
        room, bytes, thrust::make_transform_iterator(thrust::counting_iterator(0), Product{a, b}),
        sum, size, stream);
    cudaStreamSynchronize(stream);
    return *sum;
  };
  double rr = dot(r, r);
  measure("solver", 100, 1, [&] {
    loop(n, size - n, [p = p, q = q] __device__(int i) {
      q[i] = 4 * p[i] - p[i - 1] - p[i + 1] - p[i - n] - p[i + n];
    });
    double alpha = rr / dot(p, q);
    loop(0, size, [alpha, x = x, r = r, p = p, q = q] __device__(int i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    });
    double next = dot(r, r), beta = next / std::exchange(rr, next);
    loop(n, size - n, [beta, r = r, p = p] __device__(int i) { p[i] = r[i] + beta * p[i]; });
  });
}

/// Four floats, which move in one access.
struct alignas(16) Four {
  float at[4];
};

void fused() {
  constexpr int n = 1 << 25;
  auto array = [] { return reinterpret_cast<Four *>(ramp<float>(n)); };
  Four *a = array(), *b = array(), *c = array(), *d = array(), *e = array(), *f = array();
  auto pipeline = [=] __device__(int i) {
    Four x = a[i], y = b[i], s, t, u, v;
    for (int k = 0; k < 4; ++k) {
      s.at[k] = x.at[k] + y.at[k];
      t.at[k] = s.at[k] * x.at[k];
      u.at[k] = t.at[k] - y.at[k];
      v.at[k] = u.at[k] * s.at[k];
    }
    c[i] = s, d[i] = t, e[i] = u, f[i] = v;
  };
  auto particles = [=] __device__(int i) {
    Four x = a[i], v = b[i], force = c[i];
    for (int k = 0; k < 4; ++k) {
      v.at[k] = (v.at[k] + 0.01F * force.at[k]) * 0.99F;
      x.at[k] = fminf(x.at[k] + 0.01F * v.at[k], 2);
    }
    a[i] = x, b[i] = v;
  };
  auto in_place = [=] __device__(int i) {
    Four x = a[i];
    for (float &value : x.at)
      value = 1 - (0.5F * value + 0.25F) * (0.5F * value + 0.25F);
    a[i] = x;
  };
  measure("pipeline", 20, 1, [&] { loop(0, n / 4, pipeline); });
  measure("particles", 20, 1, [&] { loop(0, n / 4, particles); });
  measure("in_place", 20, 1, [&] { loop(0, n / 4, in_place); });
}

int main() {
  cudaStreamCreate(&stream);
  stencil();
  solver();
  fused();
}
