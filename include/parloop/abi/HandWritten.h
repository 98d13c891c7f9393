// What parloop/kernel.hpp calls. Functions that return an int return a Fault, and leave its message
// for parloop_last_error.
#ifndef PARLOOP_ABI_HANDWRITTEN_H
#define PARLOOP_ABI_HANDWRITTEN_H

#include <cstdint>

namespace parloop::abi {

/// The message of a BuildFault goes on, after its first line, with the compiler's log.
enum Fault : int { NoFault, DeviceFault, BuildFault, LaunchFault };

struct KernelArgument {
  enum class Passing : std::uint8_t { Value, In, Out, InOut, Local } How = Passing::Value;
  /// Address is a handle from parloop_make_buffer.
  bool IsBuffer = false;
  /// Of the value or the elements, if they are numbers.
  enum class Number : std::uint8_t { Other, Integer, Float } Kind = Number::Other;
  std::uint32_t ElementSize = 0;
  const void *Address = nullptr;
  std::uint64_t Size = 0;
};

struct KernelCall {
  void *Kernel = nullptr;
  std::uint32_t Dimensions = 1, GroupDimensions = 0; ///< 0 leaves the group to the device.
  std::uint64_t Threads[3] = {1, 1, 1}, Group[3] = {1, 1, 1};
  const KernelArgument *Arguments = nullptr;
  std::uint64_t Count = 0;
};

} // namespace parloop::abi

// NOLINTBEGIN(readability-identifier-naming): C symbols.
#pragma GCC visibility push(default)
extern "C" {

/// \p File and \p Line stand for the kernel in the log and the profile.
int parloop_build_kernel(const char *Source, std::uint64_t Size, const char *Name,
                         const char *Options, const char *File, unsigned Line,
                         void **Kernel) noexcept;
void parloop_free_kernel(void *Kernel) noexcept;
/// Waits for the kernel.
int parloop_run_kernel(const parloop::abi::KernelCall *Call) noexcept;
/// As parloop_launch_checked is to parloop_launch.
int parloop_run_kernel_checked(const parloop::abi::KernelCall *Call) noexcept;

/// It starts as zeros.
int parloop_make_buffer(std::uint64_t Size, void **Buffer) noexcept;
void parloop_free_buffer(void *Buffer) noexcept;
int parloop_upload(void *Buffer, std::uint64_t Offset, const void *From,
                   std::uint64_t Size) noexcept;
int parloop_download(void *Buffer, std::uint64_t Offset, void *To, std::uint64_t Size) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif
