// The part of the CUDA driver's interface that we use, so that building needs no toolkit.
#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_API_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_API_H

#include <array>
#include <cstddef>
#include <cstdint>

namespace parloop::runtime::cuda {

using Result = int;
using Handle = void *;
using Address = std::uint64_t;

inline constexpr const char *DriverFile = "libcuda.so.1";
inline constexpr Result ErrorOutOfMemory = 2, ErrorNotInitialized = 3, ErrorDeinitialized = 4,
                        ErrorNotReady = 600;
inline constexpr int DeviceWarpSize = 10, DeviceMultiprocessors = 16, DeviceHasTimeout = 17;
inline constexpr int DeviceCapabilityMajor = 75, DeviceCapabilityMinor = 76;
inline constexpr int FunctionMaxThreads = 0, FunctionSharedBytes = 1;
inline constexpr int JitErrorLog = 5, JitErrorLogSize = 6, JitInputPtx = 1;
inline constexpr unsigned StreamNonBlocking = 1;

struct Dimensions {
  bool operator==(const Dimensions &) const = default;

  std::array<unsigned, 3> Groups = {1, 1, 1}, Shape = {1, 1, 1};
  unsigned SharedBytes = 0;
};

/// The first version of CUDA_KERNEL_NODE_PARAMS.
struct KernelCall {
  Handle Function = nullptr;
  Dimensions Size;
  void **Arguments = nullptr, **Extra = nullptr;
};

/// CUlaunchAttribute.
struct LaunchAttribute {
  int Id = 0;
  alignas(8) std::array<int, 16> Value = {};
};
/// The kernel may start before the one ahead of it in the stream has ended.
inline constexpr LaunchAttribute EarlyStart = {6, {1}};

/// CUlaunchConfig.
struct LaunchOptions {
  Dimensions Size;
  Handle Stream = nullptr;
  const LaunchAttribute *Attributes = nullptr;
  unsigned AttributeCount = 0;
};

/// CUgraphEdgeData.
struct Edge {
  std::uint8_t FromPort = 0, ToPort = 0, Type = 0, Reserved[5] = {};
};
/// As EarlyStart, in a graph.
inline constexpr Edge EarlyEdge = {.FromPort = 1, .Type = 1};

// Our name, the driver's symbol and the parameters.
#define PARLOOP_CUDA_FUNCTIONS(X)                                                                  \
  X(Init, cuInit, unsigned)                                                                        \
  X(GetErrorString, cuGetErrorString, Result, const char **)                                       \
  X(DeviceGetCount, cuDeviceGetCount, int *)                                                       \
  X(DeviceGet, cuDeviceGet, int *, int)                                                            \
  X(DeviceGetName, cuDeviceGetName, char *, int, int)                                              \
  X(DeviceGetAttribute, cuDeviceGetAttribute, int *, int, int)                                     \
  X(DeviceTotalMem, cuDeviceTotalMem_v2, std::size_t *, int)                                       \
  X(CtxCreate, cuCtxCreate_v2, Handle *, unsigned, int)                                            \
  X(CtxPushCurrent, cuCtxPushCurrent_v2, Handle)                                                   \
  X(CtxPopCurrent, cuCtxPopCurrent_v2, Handle *)                                                   \
  X(LinkCreate, cuLinkCreate_v2, unsigned, int *, void **, Handle *)                               \
  X(LinkAddData, cuLinkAddData_v2, Handle, int, void *, std::size_t, const char *, unsigned,       \
    int *, void **)                                                                                \
  X(LinkComplete, cuLinkComplete, Handle, void **, std::size_t *)                                  \
  X(LinkDestroy, cuLinkDestroy, Handle)                                                            \
  X(ModuleLoadData, cuModuleLoadData, Handle *, const void *)                                      \
  X(ModuleGetFunction, cuModuleGetFunction, Handle *, Handle, const char *)                        \
  X(ModuleUnload, cuModuleUnload, Handle)                                                          \
  X(FuncGetAttribute, cuFuncGetAttribute, int *, int, Handle)                                      \
  X(Occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, Handle, int, std::size_t)       \
  X(MemAlloc, cuMemAlloc_v2, Address *, std::size_t)                                               \
  X(MemFree, cuMemFree_v2, Address)                                                                \
  X(MemHostAlloc, cuMemHostAlloc, void **, std::size_t, unsigned)                                  \
  X(MemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, Address, const void *, std::size_t, Handle)             \
  X(MemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, void *, Address, std::size_t, Handle)                   \
  X(MemcpyDtoDAsync, cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Handle)                  \
  X(MemsetD32Async, cuMemsetD32Async, Address, unsigned, std::size_t, Handle)                      \
  X(StreamCreate, cuStreamCreate, Handle *, unsigned)                                              \
  X(StreamQuery, cuStreamQuery, Handle)                                                            \
  X(StreamSynchronize, cuStreamSynchronize, Handle)                                                \
  X(EventCreate, cuEventCreate, Handle *, unsigned)                                                \
  X(EventRecord, cuEventRecord, Handle, Handle)                                                    \
  X(EventElapsedTime, cuEventElapsedTime, float *, Handle, Handle)                                 \
  X(LaunchKernel, cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned,        \
    unsigned, unsigned, Handle, void **, void **)

// Those that may be missing before CUDA 12.3.
#define PARLOOP_CUDA_RECENT_FUNCTIONS(X)                                                           \
  X(LaunchKernelEx, cuLaunchKernelEx, const LaunchOptions *, Handle, void **, void **)             \
  X(GraphCreate, cuGraphCreate, Handle *, unsigned)                                                \
  X(GraphAddKernelNode, cuGraphAddKernelNode, Handle *, Handle, const Handle *, std::size_t,       \
    const KernelCall *)                                                                            \
  X(GraphAddDependencies, cuGraphAddDependencies_v2, Handle, const Handle *, const Handle *,       \
    const Edge *, std::size_t)                                                                     \
  X(GraphInstantiate, cuGraphInstantiateWithFlags, Handle *, Handle, unsigned long long)           \
  X(GraphExecKernelNodeSetParams, cuGraphExecKernelNodeSetParams, Handle, Handle,                  \
    const KernelCall *)                                                                            \
  X(GraphLaunch, cuGraphLaunch, Handle, Handle)                                                    \
  X(GraphExecDestroy, cuGraphExecDestroy, Handle)                                                  \
  X(GraphDestroy, cuGraphDestroy, Handle)

struct Api {
  /// Loads the driver, or throws DeviceError.
  static Api load();

  /// Throws a DeviceError that says "cannot ACTION" and why, unless \p Code means success.
  void check(Result Code, const char *Action) const;
  /// Likewise throws if it fails. \p StartsEarly is as in Kernel.
  void launch(const KernelCall &Call, Handle Stream, bool StartsEarly) const;

  /// It has all of PARLOOP_CUDA_RECENT_FUNCTIONS.
  bool IsRecent = true;

#define PARLOOP_DECLARE(NAME, SYMBOL, ...) Result (*(NAME))(__VA_ARGS__) = nullptr;
  PARLOOP_CUDA_FUNCTIONS(PARLOOP_DECLARE)
  PARLOOP_CUDA_RECENT_FUNCTIONS(PARLOOP_DECLARE)
#undef PARLOOP_DECLARE
};

} // namespace parloop::runtime::cuda

#endif
