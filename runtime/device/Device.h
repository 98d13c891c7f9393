// What the runtime asks of a driver. Every operation throws DeviceError on failure, unless it is
// noexcept.
#ifndef PARLOOP_RUNTIME_DEVICE_DEVICE_H
#define PARLOOP_RUNTIME_DEVICE_DEVICE_H

#include "parloop/abi/Strategy.h"
#include "runtime/device/Forecast.h"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace parloop::runtime {

struct DeviceInfo {
  std::string Name;
  bool IsGpu = false;
  unsigned ComputeUnits = 1;
  std::uint64_t MemoryBytes = 0, MaxAllocation = 0;
  std::uint64_t LocalBytes = 48 << 10; ///< For one group.
  std::array<std::uint64_t, 3> MaxShape = {256, 256, 64};
  std::array<std::uint64_t, 3> MaxGroups = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  bool HasDouble = true, KeepsDenormals = true, HasLongAtomics = true, DividesExactly = true;
  /// Once its own exit handlers have run, the driver returns errors and does not crash.
  bool FailsSafelyAtExit = false;
  /// It may drive a display, whose watchdog kills a kernel that runs for a few seconds.
  bool MayHaveWatchdog = false;
  /// The program uses the device itself, and may need all its memory.
  bool IsShared = false;
  /// Oclgrind. It runs kernels on the calling thread, and cannot run all that its optimiser makes.
  bool IsSimulator = false;
  /// CUDA's compute capability, such as 90; 0 under another driver.
  unsigned Capability = 0;
};

struct Buffer {
  std::uint64_t Handle = 0, Size = 0;
};

/// One program, in one or more forms.
struct Source {
  /// Empty if there is no such image.
  std::string_view in(abi::ImageFormat Format) const {
    for (const abi::Image &Form : Images)
      if (Form.Format == Format)
        return Form.Bytes;
    return {};
  }

  std::span<const abi::Image> Images;
  bool DividesFloats = false, PrefersSpirv = false;
  /// Set for a hand-written program: what its author has for the OpenCL compiler.
  std::optional<std::string_view> Options = {};
};

/// As a hand-written kernel declares it.
struct Parameter {
  /// In PTX, a pointer may look like any other Word of 8 bytes.
  enum class Kind : std::uint8_t { Value, Pointer, Local, Word } Is = Kind::Value;
  std::string Name, Type;
  bool IsConst = false;
  /// Of the value or of what it points to: its size, and that of one lane. 0 where unknown.
  unsigned Size = 0, LaneSize = 0;
  std::optional<bool> IsFloat = {};
};

struct Kernel {
  void *Handle = nullptr;
  unsigned MaxGroupSize = 256;
  /// How many groups of the largest size a compute unit holds at once.
  unsigned ResidentGroups = 8;
  /// How many adjacent threads run in step and share their memory accesses; a power of two.
  unsigned SubGroupWidth = 1;
  std::uint64_t LocalBytes = 0; ///< What one group needs.
  /// It waits for the kernel before it by itself, so the driver may start it sooner.
  bool StartsEarly = false;
  /// Its source, if the driver can fuse it with others.
  const std::string *Text = nullptr;
};

/// The low bytes of Bits, which may be a buffer's handle; or those at Elsewhere.
struct Argument {
  const void *data() const { return Elsewhere ? Elsewhere : &Bits; }

  std::uint64_t Bits = 0;
  unsigned Size = sizeof Bits;
  /// It asks for Size bytes of each group's own memory.
  bool IsLocal = false;
  const void *Elsewhere = nullptr;
};

struct Grid {
  unsigned Dimensions = 1;
  std::array<std::uint64_t, 3> Groups = {1, 1, 1};
  std::array<std::uint64_t, 3> Shape = {1, 1, 1}; ///< The threads of one group.
  /// The Shape is all ones, and the device is to group the threads as it likes.
  bool AnyShape = false;

  std::uint64_t groupCount() const { return Groups[0] * Groups[1] * Groups[2]; }
};

/// Some bytes of a buffer, and their Position in a channel.
struct Strip {
  Buffer Memory;
  std::uint64_t Offset = 0, Size = 0, Position = 0;
};

/// Host memory that the device reaches at full speed, and one copy at a time to or from it. A copy
/// of many strips takes far less than a copy for each. Different threads may use different channels
/// of a GPU at once.
class Channel {
public:
  static constexpr std::size_t MostStrips = 8192;

  virtual ~Channel() = default;
  virtual char *data() = 0;
  /// That of a buffer through which kernels reach the same memory; 0 if there is none.
  virtual std::uint64_t handle() { return 0; }
  virtual void startSend(std::span<const Strip> To) = 0;
  virtual void startFetch(std::span<const Strip> From) = 0;
  /// Returns at once if no copy is under way.
  virtual void wait() = 0;

  /// If the device is timed, wait() adds to this what the copy took there.
  double BusSeconds = 0;
};

/// Channels and the programs of loops last as long as the process: drivers are not safe to call
/// while it exits.
class Device {
public:
  virtual ~Device() = default;

  /// Does the slow part of starting. With \p Timed, finish() measures kernels.
  virtual void open(bool Timed) = 0;
  /// A thread brackets its other calls with these, which keep the program's own driver state.
  virtual void enter() {}
  virtual void leave() noexcept {}

  virtual void *build(const Source &Text) = 0;
  virtual Kernel findKernel(void *Program, const std::string &Name) = 0;
  /// Some kernels of a loop. \p Program is null at first, and keeps what later calls can reuse.
  virtual std::vector<Kernel> buildKernels(const Source &Text, void *&Program,
                                           std::span<const std::string> Names) {
    if (!Program)
      Program = build(Text);
    std::vector<Kernel> Found;
    for (const std::string &Name : Names)
      Found.push_back(findKernel(Program, Name));
    return Found;
  }
  // For hand-written programs.
  virtual std::vector<Parameter> parametersOf(const Kernel &Code, const Source &Text,
                                              const std::string &Name) = 0;
  virtual void unload(void *Program, const Kernel &Code) noexcept = 0;

  virtual Buffer allocate(std::uint64_t Size) = 0;
  virtual void release(Buffer Memory) noexcept = 0;
  /// Its copies wait for the queue only if it \p FollowsQueue.
  virtual std::unique_ptr<Channel> openChannel(std::uint64_t Size, bool FollowsQueue = false) = 0;

  // These five are queued, and run in order.
  /// \p Size is a multiple of 4.
  virtual void zero(Buffer Memory, std::uint64_t Size) = 0;
  virtual void copy(Buffer To, std::uint64_t ToOffset, Buffer From, std::uint64_t FromOffset,
                    std::uint64_t Size) = 0;
  /// Writes the low \p Size bytes of \p Bits. Returns false if a copy would be no slower.
  virtual bool store(Buffer, std::uint64_t /*Offset*/, std::uint64_t /*Bits*/, unsigned /*Size*/) {
    return false;
  }
  /// If timed, finish() adds to \p Seconds what the kernel took.
  virtual void launch(const Kernel &Code, const Grid &Threads, std::span<const Argument> Arguments,
                      double &Seconds) = 0;
  /// Like launch(), for a loop's kernel that has run before. It may be held back until the queue is
  /// next used or waited for, and only then fail. Returns false if it is to be launched instead.
  virtual bool defer(const Kernel &, const Grid &, std::span<const Argument>, const Forecast &) {
    return false;
  }
  /// Waits for the queue.
  virtual void finish() = 0;
  /// Whether finish() would return at once.
  virtual bool hasFinished() noexcept = 0;

  DeviceInfo Info;
};

class DeviceScope {
public:
  explicit DeviceScope(Device &Entered) : Entered(Entered) { Entered.enter(); }
  DeviceScope(const DeviceScope &) = delete;
  ~DeviceScope() { Entered.leave(); }

private:
  Device &Entered;
};

} // namespace parloop::runtime

#endif
