#include "../harness/cuda.cuh"
#include "scan.cpp"

#include <cub/device/device_scan.cuh>

struct Cuda : Scan {
  using Scan::Scan;
  bench::Buffer<int> gpu_lengths{lengths.size()}, gpu_starts{starts.size()};
  std::size_t scratch_bytes = scan(nullptr, 0);
  bench::Buffer<char> scratch{scratch_bytes};

  /// Given no scratch memory, CUB only says how much it needs.
  std::size_t scan(void *memory, std::size_t needed) {
    bench::require(
        cub::DeviceScan::ExclusiveSum(memory, needed, gpu_lengths.get(), gpu_starts.get(), n));
    return needed;
  }

  void run() {
    gpu_lengths.upload(lengths.data());
    bench::time_kernels([&] { scan(scratch.get(), scratch_bytes); });
    gpu_starts.download(starts.data());
  }
};

BENCHMARK_MAIN(Cuda)
