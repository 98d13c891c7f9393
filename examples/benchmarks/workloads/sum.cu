#include "../harness/cuda.cuh"
#include "sum.cpp"

#include <cub/device/device_reduce.cuh>

struct Cuda : Sum {
  using Sum::Sum;
  bench::Buffer<double> gpu_x{x.size()}, gpu_total{1};
  std::size_t scratch_bytes = reduce(nullptr, 0);
  bench::Buffer<char> scratch{scratch_bytes};

  /// Given no scratch memory, CUB only says how much it needs.
  std::size_t reduce(void *memory, std::size_t bytes) {
    bench::require(cub::DeviceReduce::Sum(memory, bytes, gpu_x.get(), gpu_total.get(), n));
    return bytes;
  }

  void run() {
    gpu_x.upload(x.data());
    bench::time_kernels([&] { reduce(scratch.get(), scratch_bytes); });
    gpu_total.download(&total);
  }
};

BENCHMARK_MAIN(Cuda)
