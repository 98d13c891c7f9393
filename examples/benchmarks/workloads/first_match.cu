#include "../harness/cuda.cuh"
#include "first_match.cpp"

#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>

struct IndexIfAbove {
  const float *x;
  int n;
  __device__ int operator()(int i) const { return x[i] > FirstMatch::limit ? i : n; }
};

struct Lower {
  __device__ int operator()(int a, int b) const { return min(a, b); }
};

struct Cuda : FirstMatch {
  using FirstMatch::FirstMatch;
  bench::Buffer<float> gpu_x{x.size()};
  bench::Buffer<int> gpu_first{1};
  std::size_t scratch_bytes = find(nullptr, 0);
  bench::Buffer<char> scratch{scratch_bytes};

  /// Given no scratch memory, CUB only says how much it needs.
  std::size_t find(void *memory, std::size_t needed) {
    bench::require(cub::DeviceReduce::TransformReduce(
        memory, needed, thrust::counting_iterator<int>(0), gpu_first.get(), n, Lower(),
        IndexIfAbove{gpu_x.get(), n}, n));
    return needed;
  }

  void run() {
    gpu_x.upload(x.data());
    bench::time_kernels([&] { find(scratch.get(), scratch_bytes); });
    gpu_first.download(&first);
  }
};

BENCHMARK_MAIN(Cuda)
