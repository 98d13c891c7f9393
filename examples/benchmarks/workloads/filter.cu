#include "../harness/cuda.cuh"
#include "filter.cpp"

#include <cub/device/device_select.cuh>

struct IsPositive {
  __device__ bool operator()(float value) const { return value > 0; }
};

struct Cuda : Filter {
  using Filter::Filter;
  bench::Buffer<float> gpu_x{x.size()}, gpu_kept{kept.size()};
  bench::Buffer<int> gpu_count{1};
  std::size_t scratch_bytes = select(nullptr, 0);
  bench::Buffer<char> scratch{scratch_bytes};
  int count = 0;

  /// Given no scratch memory, CUB only says how much it needs.
  std::size_t select(void *memory, std::size_t needed) {
    bench::require(cub::DeviceSelect::If(memory, needed, gpu_x.get(), gpu_kept.get(),
                                         gpu_count.get(), n, IsPositive()));
    return needed;
  }

  void run() {
    gpu_x.upload(x.data());
    bench::time_kernels([&] { select(scratch.get(), scratch_bytes); });
    gpu_count.download(&count);
    gpu_kept.download(kept.data());
  }
};

BENCHMARK_MAIN(Cuda)
