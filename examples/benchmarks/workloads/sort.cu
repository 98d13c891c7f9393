#include "../harness/cuda.cuh"
#include "sort.cpp"

#include <cub/device/device_radix_sort.cuh>

struct Cuda : Sort {
  using Sort::Sort;
  bench::Buffer<float> gpu_x{x.size()}, gpu_sorted{x.size()};
  std::size_t scratch_bytes = sort(nullptr, 0);
  bench::Buffer<char> scratch{scratch_bytes};

  /// Given no scratch memory, CUB only says how much it needs.
  std::size_t sort(void *memory, std::size_t needed) {
    bench::require(
        cub::DeviceRadixSort::SortKeys(memory, needed, gpu_x.get(), gpu_sorted.get(), n));
    return needed;
  }

  void run() {
    gpu_x.upload(x.data());
    bench::time_kernels([&] { sort(scratch.get(), scratch_bytes); });
    gpu_sorted.download(sorted.data());
  }
};

BENCHMARK_MAIN(Cuda)
