#include "runtime/drivers/cuda/Devices.h"
#include "parloop/abi/Kernel.h"
#include "runtime/drivers/cuda/Api.h"
#include "runtime/drivers/cuda/Mover.h"
#include "runtime/drivers/cuda/ProgramUse.h"
#include "runtime/drivers/cuda/PtxText.h"
#include "runtime/drivers/cuda/Queue.h"
#include "runtime/drivers/cuda/Strips.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/HostState.h"
#include "runtime/support/Text.h"
#include "runtime/support/Threads.h"

#include <algorithm>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <forward_list>
#include <mutex>
#include <unistd.h>
#include <utility>

namespace parloop::runtime::cuda {
namespace {

/// A pair of events, to be recorded around a command.
struct Timer {
  explicit Timer(const Api &Cu) {
    for (Handle *Event : {&Started, &Ended})
      Cu.check(Cu.EventCreate(Event, 0), "create an event");
  }

  double seconds(const Api &Cu) const {
    float Milliseconds = 0;
    Cu.EventElapsedTime(&Milliseconds, Started, Ended);
    return Milliseconds / 1000.0;
  }

  Handle Started = nullptr, Ended = nullptr;
  double *Total = nullptr;
};

class CudaChannel final : public Channel {
public:
  /// Without a queue to follow, it makes a stream of its own.
  CudaChannel(const Api &Cu, GatherKernel &Code, std::uint64_t Size, Queue *Followed, bool Timed)
      : Cu(Cu), Mover(Cu, Code), Followed(Followed) {
    Cu.check(Cu.MemHostAlloc(&Pinned, Size, 0), "allocate pinned memory");
    if (!Followed)
      Cu.check(Cu.StreamCreate(&Stream, StreamNonBlocking), "create a stream");
    if (Timed)
      Clock.emplace(Cu);
  }

  char *data() override { return static_cast<char *>(Pinned); }
  // All 64-bit systems have unified addresses.
  std::uint64_t handle() override { return addressOf(Pinned); }

  void startSend(std::span<const Strip> To) override { start(To, /*Sends=*/true); }
  void startFetch(std::span<const Strip> From) override { start(From, /*Sends=*/false); }

  void wait() override {
    if (!std::exchange(Busy, false))
      return;
    Cu.check(Cu.StreamSynchronize(Stream), "finish a copy");
    if (Clock)
      BusSeconds += Clock->seconds(Cu);
  }

private:
  void start(std::span<const Strip> Strips, bool Sends) {
    if (Followed)
      Stream = Followed->flushed();
    if (Clock)
      Cu.EventRecord(Clock->Started, Stream);
    Busy = true;
    Mover.start(Strips, data(), Sends, Stream);
    if (Clock)
      Cu.EventRecord(Clock->Ended, Stream);
  }

  const Api &Cu;
  StripMover Mover;
  Queue *Followed;
  void *Pinned = nullptr;
  Handle Stream = nullptr;
  std::optional<Timer> Clock;
  bool Busy = false;
};

/// The largest group whose sides divide the threads, so that no thread is added.
Grid withDividingShape(Grid Threads, std::uint64_t Most) {
  for (unsigned D = 0; D < 3; ++D) {
    std::uint64_t Side = std::min({Most, Threads.Groups[D], D == 2 ? std::uint64_t{64} : Most});
    while (Threads.Groups[D] % Side != 0)
      --Side;
    Threads.Shape[D] = Side;
    Threads.Groups[D] /= Side;
    Most /= Side;
  }
  return Threads;
}

class CudaDevice final : public Device {
public:
  CudaDevice(const Api &Driver, int Ordinal, bool IsShared) : Cu(Driver) {
    char Name[256] = {};
    int Units = 0, HasTimeout = 0, Major = 0, Minor = 0;
    std::size_t Bytes = 0;
    const char *Action = "query a device";
    Cu.check(Cu.DeviceGet(&Id, Ordinal), Action);
    Cu.check(Cu.DeviceGetName(Name, sizeof Name - 1, Id), Action);
    Cu.check(Cu.DeviceGetAttribute(&Units, DeviceMultiprocessors, Id), Action);
    Cu.check(Cu.DeviceGetAttribute(&WarpSize, DeviceWarpSize, Id), Action);
    Cu.check(Cu.DeviceGetAttribute(&HasTimeout, DeviceHasTimeout, Id), Action);
    Cu.check(Cu.DeviceGetAttribute(&Major, DeviceCapabilityMajor, Id), Action);
    Cu.check(Cu.DeviceGetAttribute(&Minor, DeviceCapabilityMinor, Id), Action);
    Cu.check(Cu.DeviceTotalMem(&Bytes, Id), Action);
    Info.Name = Name;
    Info.IsGpu = Info.FailsSafelyAtExit = true;
    Info.MayHaveWatchdog = HasTimeout != 0;
    Info.IsShared = IsShared;
    Info.Capability = 10 * Major + Minor;
    Info.ComputeUnits = std::max(Units, 1);
    Info.MemoryBytes = Info.MaxAllocation = Bytes;
  }

  // The context is our own, because the program may reset the primary one at any time.
  void open(bool WithTimes) override {
    Timed = WithTimes;
    Cu.check(Cu.CtxCreate(&Context, 0, Id), "create a context");
    leave();
    DeviceScope Scope(*this);
    Handle Stream = nullptr;
    Cu.check(Cu.StreamCreate(&Stream, StreamNonBlocking), "create a stream");
    Work.emplace(Cu, Stream, [this](auto Parts) { return tryBuilding(fuse(Parts), FusedName); });
    Moves.emplace(*Work, [this](auto &Ptx, auto *Name) { return tryBuilding(Ptx, Name); });
  }

  void enter() override { Cu.check(Cu.CtxPushCurrent(Context), "use the context"); }

  void leave() noexcept override {
    Handle Ours = nullptr;
    Cu.CtxPopCurrent(&Ours);
  }

  void *build(const Source &Text) override {
    return load(std::string(Text.in(abi::ImageFormat::Ptx)));
  }

  // Each is a module of its own, so that they compile at once and those not asked for cost nothing.
  std::vector<Kernel> buildKernels(const Source &Text, void *&,
                                   std::span<const std::string> Names) override {
    std::vector<Kernel> Built(Names.size());
    runConcurrently(Names.size(), [&](std::size_t I) {
      DeviceScope Scope(*this);
      std::string Ptx = keepOnlyKernel(Text.in(abi::ImageFormat::Ptx), Names[I]);
      Built[I] = buildKernel(Ptx, Names[I]);
      if (constexpr std::size_t Short = 64 << 10; Built[I].LocalBytes == 0 && Ptx.size() < Short) {
        std::lock_guard Lock(TextMutex);
        Built[I].Text = &Texts.emplace_front(std::move(Ptx));
      }
    });
    return Built;
  }

  /// \p Ptx has no other kernel.
  Kernel buildKernel(const std::string &Ptx, const std::string &Name) {
    std::string Early = Cu.IsRecent && Info.Capability >= 90 ? withEarlyStart(Ptx) : "";
    Kernel Built = findKernel(load(specialise(Early.empty() ? Ptx : Early, Info.Capability)), Name);
    Built.StartsEarly = !Early.empty();
    return Built;
  }

  /// For a kernel that the program can do without.
  Kernel tryBuilding(const std::string &Ptx, const char *Name) {
    Kernel Built;
    try {
      runGuarded([&] {
        DeviceScope Scope(*this);
        Built = buildKernel(Ptx, Name);
      });
    } catch (const DeviceError &) { // NOLINT(bugprone-empty-catch)
    }
    return Built;
  }

  void *load(std::string Ptx) const {
    if (Ptx.empty())
      throw DeviceError{"the loop was compiled without PTX"};
    char Log[4096] = {};
    int Options[] = {JitErrorLog, JitErrorLogSize};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes numbers as pointers.
    void *Values[] = {Log, reinterpret_cast<void *>(sizeof Log - 1)};
    // Unlike the loader, the linker compiles on several threads at once, and lets launches go on.
    Handle Linker = nullptr, Module = nullptr;
    Cu.check(Cu.LinkCreate(2, Options, Values, &Linker), "build the kernel");
    void *Binary = nullptr;
    std::size_t Size = 0;
    Result Code =
        Cu.LinkAddData(Linker, JitInputPtx, Ptx.data(), Ptx.size() + 1, "", 0, nullptr, nullptr);
    if (Code == 0)
      Code = Cu.LinkComplete(Linker, &Binary, &Size);
    if (Code == 0)
      Code = Cu.ModuleLoadData(&Module, Binary);
    Cu.LinkDestroy(Linker);
    if (Code != 0 && Log[0])
      throw DeviceError{concat("cannot build the kernel (", firstError(Log), ")"), false, Log};
    Cu.check(Code, "build the kernel");
    return Module;
  }

  Kernel findKernel(void *Program, const std::string &Name) override {
    Handle Function = nullptr;
    int Threads = 0, Resident = 0, Shared = 0;
    const char *Action = "load the kernel";
    Cu.check(Cu.ModuleGetFunction(&Function, Program, Name.c_str()), Action);
    Cu.check(Cu.FuncGetAttribute(&Threads, FunctionMaxThreads, Function), Action);
    Cu.check(Cu.FuncGetAttribute(&Shared, FunctionSharedBytes, Function), Action);
    Threads = std::clamp<int>(Threads, 1, abi::MaxGroupSize);
    Cu.check(Cu.Occupancy(&Resident, Function, Threads, 0), Action);
    return {Function, static_cast<unsigned>(Threads), static_cast<unsigned>(std::max(Resident, 1)),
            static_cast<unsigned>(std::max(WarpSize, 1)), static_cast<std::uint64_t>(Shared)};
  }

  std::vector<Parameter> parametersOf(const Kernel &, const Source &Text,
                                      const std::string &Name) override {
    return readParameters(Text.in(abi::ImageFormat::Ptx), Name);
  }

  void unload(void *Program, const Kernel &) noexcept override { Cu.ModuleUnload(Program); }

  Buffer allocate(std::uint64_t Size) override {
    Address Memory = 0;
    Cu.check(Cu.MemAlloc(&Memory, Size), concat("allocate ", describeBytes(Size)).c_str());
    return {Memory, Size};
  }

  // The driver waits for the kernels that it knows of. A lease may end outside the context.
  void release(Buffer Memory) noexcept override {
    if (Cu.CtxPushCurrent(Context) != 0)
      return;
    Work->flushed(std::nothrow);
    Cu.MemFree(Memory.Handle);
    leave();
  }

  std::unique_ptr<Channel> openChannel(std::uint64_t Size, bool FollowsQueue) override {
    return std::make_unique<CudaChannel>(Cu, Gather, Size, FollowsQueue ? &*Work : nullptr, Timed);
  }

  void zero(Buffer Memory, std::uint64_t Size) override {
    if (!Moves->fill(Memory.Handle, Size, 0))
      Cu.check(Cu.MemsetD32Async(Memory.Handle, 0, Size / 4, Work->flushed()), "clear memory");
  }

  void copy(Buffer To, std::uint64_t ToOffset, Buffer From, std::uint64_t FromOffset,
            std::uint64_t Size) override {
    if (!Moves->copy(To.Handle + ToOffset, From.Handle + FromOffset, Size))
      Cu.check(
          Cu.MemcpyDtoDAsync(To.Handle + ToOffset, From.Handle + FromOffset, Size, Work->flushed()),
          "copy within the device");
  }

  bool store(Buffer To, std::uint64_t Offset, std::uint64_t Bits, unsigned Size) override {
    return Moves->fill(To.Handle + Offset, Size, Bits);
  }

  void launch(const Kernel &Code, const Grid &Threads, std::span<const Argument> Arguments,
              double &Seconds) override {
    Pointers.clear();
    unsigned Shared = 0;
    for (const Argument &A : Arguments) {
      if (A.IsLocal)
        Shared += A.Size;
      else
        Pointers.push_back(const_cast<void *>(A.data()));
    }
    Grid Actual = Threads.AnyShape ? withDividingShape(Threads, Code.MaxGroupSize) : Threads;
    if (std::ranges::max(Actual.Groups) > INT32_MAX || std::ranges::max(Actual.Shape) > INT32_MAX)
      throw DeviceError{"cannot launch the kernel (it has too many groups or threads)"};
    KernelCall Call = {Code.Handle, {.SharedBytes = Shared}, Pointers.data()};
    std::ranges::copy(Actual.Groups, Call.Size.Groups.begin());
    std::ranges::copy(Actual.Shape, Call.Size.Shape.begin());
    Handle Stream = Work->flushed();
    if (Timed)
      Cu.check(Cu.EventRecord(nextTimer().Started, Stream), "time the kernel");
    Cu.launch(Call, Stream, Code.StartsEarly && !Timed);
    // The kernel is queued, so this must not fail.
    if (Timed && Cu.EventRecord(Timers[Running].Ended, Stream) == 0)
      Timers[Running++].Total = &Seconds;
  }

  // The profile has the time of each kernel by itself.
  bool defer(const Kernel &Code, const Grid &Threads, std::span<const Argument> Arguments,
             const Forecast &Expected) override {
    return !Timed && Work->add(Code, Threads, Arguments, Expected);
  }

  void finish() override {
    std::span Finished(Timers.data(), std::exchange(Running, 0));
    Cu.check(Cu.StreamSynchronize(Work->flushed()), "run the kernel");
    for (const Timer &T : Finished)
      *T.Total += T.seconds(Cu);
  }

  bool hasFinished() noexcept override {
    return Cu.StreamQuery(Work->flushed(std::nothrow)) != ErrorNotReady;
  }

private:
  Timer &nextTimer() {
    if (Running == Timers.size())
      Timers.emplace_back(Cu);
    return Timers[Running];
  }

  Api Cu;
  GatherKernel Gather{Cu, *this};
  int Id = 0, WarpSize = 0;
  Handle Context = nullptr;
  std::optional<Queue> Work;
  std::optional<Mover> Moves;
  /// Of the kernels that may be fused.
  std::forward_list<std::string> Texts;
  std::mutex TextMutex;
  bool Timed = false;
  std::vector<Timer> Timers; ///< The first Running of them are in the queue.
  std::size_t Running = 0;
  std::vector<void *> Pointers; ///< To the arguments of the last launch.
};

} // namespace

/// The driver loads its compiler for the first build. After a boot that means reading a large file,
/// which can as well go on while the driver starts.
static void prefetchCompiler(const Api &Cu) {
  Dl_info Driver;
  if (dladdr(reinterpret_cast<void *>(Cu.Init), &Driver) == 0)
    return;
  std::filesystem::path Path = Driver.dli_fname;
  int File =
      open(Path.replace_filename("libnvidia-ptxjitcompiler.so.1").c_str(), O_RDONLY | O_CLOEXEC);
  // Each request reads no more than the disk's readahead.
  constexpr off_t Step = 2 << 20;
  for (off_t At = 0, End = lseek(File, 0, SEEK_END); At < End; At += Step)
    posix_fadvise(File, At, Step, POSIX_FADV_WILLNEED);
  if (File >= 0)
    close(File);
}

std::vector<std::unique_ptr<Device>> findDevices() {
  bool IsShared = isUsedByProgram();
  Api Cu = Api::load();
  prefetchCompiler(Cu);
  int Count = 0;
  Result Code = Cu.Init(0);
  if (Code == ErrorOutOfMemory && checksForLeaks())
    throw DeviceError{"under AddressSanitizer, the driver needs ASAN_OPTIONS=protect_shadow_gap=0"};
  Cu.check(Code, "start the driver");
  Cu.check(Cu.DeviceGetCount(&Count), "list the devices");
  if (Count <= 0)
    throw DeviceError{"the driver finds no device"};
  std::vector<std::unique_ptr<Device>> Devices(Count);
  for (int Ordinal = 0; Ordinal < Count; ++Ordinal)
    Devices[Ordinal] = std::make_unique<CudaDevice>(Cu, Ordinal, IsShared);
  return Devices;
}

} // namespace parloop::runtime::cuda
