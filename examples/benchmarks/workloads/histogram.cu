#include "../harness/cuda.cuh"
#include "histogram.cpp"

#include <cub/device/device_histogram.cuh>

struct Cuda : Histogram {
  using Histogram::Histogram;
  bench::Buffer<std::uint8_t> gpu_pixels{pixels.size()};
  bench::Buffer<int> gpu_counts{counts.size()};
  std::size_t scratch_bytes = count(nullptr, 0);
  bench::Buffer<char> scratch{scratch_bytes};

  /// Given no scratch memory, CUB only says how much it needs.
  std::size_t count(void *memory, std::size_t needed) {
    bench::require(cub::DeviceHistogram::HistogramEven(
        memory, needed, gpu_pixels.get(), gpu_counts.get(), levels + 1, 0, int(levels), n));
    return needed;
  }

  void run() {
    gpu_pixels.upload(pixels.data());
    bench::time_kernels([&] { count(scratch.get(), scratch_bytes); });
    gpu_counts.download(counts.data());
  }
};

BENCHMARK_MAIN(Cuda)
