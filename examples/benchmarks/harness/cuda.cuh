// Buffers and timed launches for the CUDA peers. Allocation is left out of every figure.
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
    // With room for the last 16-byte access to run over.
    require(cudaMalloc(&data, bytes + 16));
  }
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }

  T *get() const { return data; }
  void upload(const T *from) { copy(data, from); }
  void download(T *to) const { copy(to, data); }

private:
  void copy(T *to, const T *from) const {
    require(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    // An upload may return before it has arrived, and the rest would count as kernel time.
    require(cudaDeviceSynchronize());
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
  kernel_seconds += milliseconds / 1e3;
  require(cudaEventDestroy(start));
  require(cudaEventDestroy(stop));
}

inline unsigned blocks(int threads, int block) { return (threads + block - 1) / block; }

/// The four floats that start at \p address, which is a multiple of 16.
__device__ inline float4 &four(float *address) { return *reinterpret_cast<float4 *>(address); }
__device__ inline float4 four(const float *address) {
  return __ldg(reinterpret_cast<const float4 *>(address));
}

} // namespace bench

#endif
