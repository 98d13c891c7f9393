#ifndef PARLOOP_RUNTIME_DEVICE_ACCELERATOR_H
#define PARLOOP_RUNTIME_DEVICE_ACCELERATOR_H

#include "runtime/device/Backend.h"
#include "runtime/device/BufferPool.h"
#include "runtime/device/Stager.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/HostState.h"
#include "runtime/support/Text.h"

namespace parloop::runtime {

/// Enters a device that may run kernels. Drivers for CPUs then start their compiler.
class LaunchScope {
public:
  explicit LaunchScope(Device &Driver) : Entered(Driver) {
    if (!Driver.Info.IsGpu)
      Handlers.emplace();
  }

private:
  ThreadStateGuard Thread;
  DeviceScope Entered;
  std::optional<SignalHandlerGuard> Handlers;
};

/// A device, and what the runtime keeps for it between launches. All threads share its one queue.
class Accelerator {
public:
  Accelerator(const Backend &Kind, unsigned Index, std::unique_ptr<Device> Found, Processors &Cores,
              bool IsTimed)
      : Kind(Kind), Label(concat(Kind.Name, ":", Index)), Driver(std::move(Found)),
        Buffers(*Driver), Copies(*Driver, Cores), IsTimed(IsTimed) {}

  /// Opens the device if need be, and runs \p Work in it with the guards that a driver's compiler
  /// needs. Once it is open, another thread may call this while the device is in use.
  void setUp(const std::function<void()> &Work);
  /// Begins any use of the device. Throws DeviceError if its driver cannot be called now, and waits
  /// for a kernel that has been abandoned.
  void claim(bool IsExiting);
  /// Frees the buffers that hold no data.
  void releaseSpares();

  // As in Device.
  void zero(Buffer Memory, std::uint64_t Size);
  void copy(Buffer To, std::uint64_t ToOffset, Buffer From, std::uint64_t FromOffset,
            std::uint64_t Size);
  bool store(Buffer To, std::uint64_t Offset, std::uint64_t Bits, unsigned Size);
  /// A new buffer with those bytes. It waits for the queue.
  Lease filled(std::span<const std::byte> Bytes);
  /// \p Name must outlive the profile. With \p Expected, it is as Device::defer.
  void launch(const Kernel &Code, const Grid &Threads, std::span<const Argument> Arguments,
              Usage &Used, Activity What, std::string_view Name,
              const Forecast *Expected = nullptr);

  /// The program goes on as if the work queued so far had succeeded.
  void noteUnconfirmed() { Unconfirmed = true; }
  /// Waits for the queue, as every copy across the bus must. If that fails after noteUnconfirmed(),
  /// throws FatalError.
  void finish();
  /// Likewise, and reads the start of a buffer, all in one wait.
  void finishAndRead(Buffer From, std::span<std::byte> Bytes);
  /// A zeroed buffer in the host's memory, which finishAndRead() reads without a copy. It serves
  /// one launch at a time, and no atomics. Empty if there is none of that size.
  Buffer mailbox(std::uint64_t Size);
  /// As finish(), for at most about \p Seconds. Returns false if the queue is still running.
  bool finishWithin(double Seconds);
  /// Gives up waiting for the queued kernels, whose results nobody will use. No driver can stop
  /// them, so the device stays occupied until they end.
  void abandon();
  bool isOccupied();
  /// How many kernels have been queued so far.
  std::uint64_t launches() const { return Launches; }
  bool isBusy() const { return Queued != 0; }
  /// Waits if many commands are queued, since drivers keep a record of each until then.
  void limitQueue() {
    if (constexpr std::uint64_t MostQueued = 4096; Queued >= MostQueued)
      finish();
  }

  FatalError lostData(std::string_view Reason) const;
  /// "cuda:0 (NVIDIA H200)".
  std::string describe() const { return concat(Label, " (", Driver->Info.Name, ")"); }

  const Backend &Kind;
  /// As in PARLOOP_DEVICE.
  const std::string Label;
  const std::unique_ptr<Device> Driver;
  BufferPool Buffers;
  Stager Copies;
  ScratchMemory SpareSnapshot;
  std::vector<Argument> SpareArguments;
  /// The buffer of that name in abi/Kernel.h. It is kept, since clearing it costs as much as a
  /// launch. It is not clear if one has failed between its steps.
  Lease Spills;
  bool SpillsAreClear = false;
  bool IsOpen = false;
  /// The driver may shut down in the middle of any other thread's launch.
  static inline thread_local bool RunsExitHandlers = false;

private:
  struct TimedKernel {
    Usage &Used;
    Activity What;
    std::string_view Name;
    Interval When; ///< It starts as the moment of queueing.
  };

  Channel &results();

  std::deque<TimedKernel> Timed;
  double Untimed = 0, LastEnd = 0;
  std::unique_ptr<Channel> Results;
  std::uint64_t Queued = 0, Launches = 0;
  bool Unconfirmed = false, Abandoned = false;
  const bool IsTimed;
  /// Why it could not be opened, if that has been tried.
  std::string Failure;
};

} // namespace parloop::runtime

#endif
