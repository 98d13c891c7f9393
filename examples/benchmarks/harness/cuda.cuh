// Buffers and timed launches for the CUDA peers. Allocating and pinning are in no figure.
#ifndef BENCHMARKS_CUDA_CUH
#define BENCHMARKS_CUDA_CUH

#define PEER
#include "harness.h"

#include <cstring>

namespace bench {

inline void require(cudaError_t status) {
  if (status != cudaSuccess)
    fail(cudaGetErrorString(status));
}

/// Device memory that is copied from and to pinned host memory. A large array is pinned where it
/// lies, in the first call, which is not timed. A small one may share its pages with others, so it
/// passes through a pinned copy, at a cost of a few microseconds.
template <class T> class Buffer {
public:
  explicit Buffer(std::size_t count) : bytes(count * sizeof(T)) {
    // With room for the last 16-byte access to run over.
    require(cudaMalloc(&data, bytes + 16));
    if (bytes < own_pages)
      require(cudaMallocHost(&staging, bytes + 1));
  }
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() {
    for (const T *array : pinned)
      cudaHostUnregister(const_cast<T *>(array));
    if (staging)
      cudaFreeHost(staging);
    cudaFree(data);
  }

  T *get() const { return data; }

  void upload(const T *from) {
    if (staging)
      std::memcpy(staging, from, bytes);
    else
      pin(from);
    require(cudaMemcpy(data, staging ? staging : from, bytes, cudaMemcpyHostToDevice));
  }

  void download(T *to) {
    if (!staging)
      pin(to);
    require(cudaMemcpy(staging ? staging : to, data, bytes, cudaMemcpyDeviceToHost));
    if (staging)
      std::memcpy(to, staging, bytes);
  }

private:
  /// The allocator maps an array of this size by itself.
  static constexpr std::size_t own_pages = 1 << 18;

  void pin(const T *array) {
    if (std::ranges::count(pinned, array) == 0) {
      require(cudaHostRegister(const_cast<T *>(array), bytes, cudaHostRegisterDefault));
      pinned.push_back(array);
    }
  }

  T *data = nullptr, *staging = nullptr;
  std::size_t bytes;
  std::vector<const T *> pinned;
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
