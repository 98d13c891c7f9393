// Timed buffers and launches for the CUDA peers. Allocation is left out of every figure.
#ifndef BENCHMARKS_CUDA_CUH
#define BENCHMARKS_CUDA_CUH

#define PEER
#include "harness.h"

namespace bench {

inline void require(cudaError_t status) {
  if (status != cudaSuccess)
    fail(cudaGetErrorString(status));
}

template <class T> class Buffer {
public:
  explicit Buffer(std::size_t count) : bytes(count * sizeof(T)) {
    require(cudaMalloc(&data, bytes));
  }
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }

  T *get() const { return data; }

  void upload(const T *from) {
    costs.to_device_seconds += copy(data, from);
    costs.bytes_to_device += bytes;
  }

  void download(T *to) const {
    costs.to_host_seconds += copy(to, data);
    costs.bytes_to_host += bytes;
  }

private:
  double copy(T *to, const T *from) const {
    return seconds([&] {
      require(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
      require(cudaDeviceSynchronize());
    });
  }

  T *data = nullptr;
  std::size_t bytes;
};

/// Adds the time that the device spends on whatever \p launch queues.
template <class Function> void time_kernels(Function launch) {
  cudaEvent_t start, stop;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&stop));
  require(cudaEventRecord(start));
  launch();
  require(cudaGetLastError());
  require(cudaEventRecord(stop));
  require(cudaEventSynchronize(stop));
  float milliseconds = 0;
  require(cudaEventElapsedTime(&milliseconds, start, stop));
  costs.kernel_seconds += milliseconds / 1e3;
  require(cudaEventDestroy(start));
  require(cudaEventDestroy(stop));
}

inline unsigned blocks(int threads, int block) { return (threads + block - 1) / block; }

} // namespace bench

#endif
