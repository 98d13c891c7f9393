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
  void upload(const T *from) { require(cudaMemcpy(data, from, bytes, cudaMemcpyHostToDevice)); }
  void download(T *to) const { require(cudaMemcpy(to, data, bytes, cudaMemcpyDeviceToHost)); }

private:
  T *data = nullptr;
  std::size_t bytes;
};

/// Times whatever \p launch queues between two events, as parloop's profile does.
template <class Function> void time_kernels(Function launch) {
  cudaEvent_t start, stop;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&stop));
  for (Repeats repeats; repeats.next();) {
    require(cudaEventRecord(start));
    launch();
    require(cudaGetLastError());
    require(cudaEventRecord(stop));
    require(cudaEventSynchronize(stop));
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, start, stop));
    Repeats::device_seconds += milliseconds / 1e3;
  }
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
