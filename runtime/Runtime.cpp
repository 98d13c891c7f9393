#include "runtime/Runtime.h"
#include "parloop/abi/Encoding.h"
#include "runtime/Errors.h"
#include "runtime/Grid.h"
#include "runtime/HostState.h"
#include "runtime/Launch.h"

namespace parloop::runtime {

/// The devices that a launch has had to pass over.
struct Runtime::Detours {
  std::string Problems;
  /// One of them was there, but could not run the loop.
  bool DeviceFailed = false;

  void note(std::string_view Where, std::string_view Problem) {
    Problems += concat(Problems.empty() ? "" : "; ", Where, ": ", Problem);
  }
};

static std::string describe(const Accelerator &Target) {
  return concat(Target.Label, " (", Target.Driver->Info.Name, ")");
}

static std::string placeOf(const Loop &Marked) {
  return concat(Marked.Plan.File, ":", Marked.Plan.Line, ": ");
}

void Runtime::warn(const Loop &Marked, std::string_view Message) {
  if (Chosen.Log != LogLevel::Off && !Marked.Plan.Quiet)
    Print(concat(placeOf(Marked), "warning: ", Message));
}

void Runtime::logLaunch(const Loop &Marked, std::string_view Message) {
  Print(concat(placeOf(Marked), "launch: ", Message));
}

bool Runtime::runSequentially(Loop &Marked, std::string_view Reason) {
  if (Marked.Plan.RequireParallel)
    throw FatalError{
        concat(placeOf(Marked), "error: loop runs sequentially: ", Reason, " [require-parallel]")};
  ++Marked.Record.SequentialRuns;
  if (!std::exchange(Marked.Record.ToldSequential, true))
    warn(Marked, concat("loop runs sequentially: ", Reason));
  if (Chosen.Log == LogLevel::Launches)
    logLaunch(Marked, concat("sequential: ", Reason));
  return false;
}

Loop *Runtime::findLoop(const char *EncodedPlan) {
  std::uint32_t Version = 0;
  std::memcpy(&Version, EncodedPlan, sizeof Version);
  if (Version != abi::Version) {
    if (!std::exchange(ToldWrongVersion, true) && Chosen.Log != LogLevel::Off)
      Print(concat("parloop: warning: a loop runs sequentially: it was compiled for version ",
                   Version, " of the runtime's interface, but this libparloop has version ",
                   abi::Version, "; compile it again"));
    return nullptr;
  }
  std::array Id = std::to_array(abi::readHeader(EncodedPlan).Id);
  if (auto Known = Loops.find(Id); Known != Loops.end())
    return &Known->second;
  abi::Plan Plan = abi::decode(EncodedPlan);
  LoopRecord &Record = Records.Loops[{Plan.File, Plan.Line}];
  Record.Used.Timed = !Chosen.ProfilePath.empty();
  Loop &New = Loops.try_emplace(Id, std::move(Plan), Record).first->second;
  New.Device = Chosen.Device;
  for (const LoopDevice &Exception : Chosen.Exceptions)
    if (Exception.matches(New.Plan.File, New.Plan.Line))
      New.Device = Exception.Device;
  // The log and the profile must see every launch.
  if (New.Device.isAuto() && Chosen.Log != LogLevel::Launches && !Record.Used.Timed)
    New.Quick = choice::Shortcut::add(abi::readHeader(EncodedPlan), New.Plan);
  return &New;
}

void Runtime::reportUnusedExceptions() const {
  for (const LoopDevice &Exception : Chosen.Exceptions)
    if (Chosen.Log != LogLevel::Off && std::ranges::none_of(Records.Loops, [&](const auto &Entry) {
          return Exception.matches(Entry.first.first, Entry.first.second);
        }))
      Print(concat("parloop: warning: PARLOOP_DEVICE names ", Exception.File,
                   Exception.Line != 0 ? concat(":", Exception.Line) : "",
                   ", but no loop there was launched"));
}

const std::vector<std::unique_ptr<Accelerator>> &Runtime::devicesOf(Backend Kind) {
  DriverSetups += !Devices.isLoaded(Kind);
  return Devices.of(Kind);
}

Accelerator &Runtime::namedDevice(const DeviceChoice &Wanted) {
  Backend Kind = Wanted.Named.value_or(Backend::Cuda);
  if (const auto &List = devicesOf(Kind); Wanted.Index < List.size())
    return *List[Wanted.Index];
  throw FatalError{concat("parloop: error: PARLOOP_DEVICE asks for ", nameOf(Kind), ":",
                          Wanted.Index, ", which is not there; the devices are:\n",
                          Devices.describe("  "))};
}

void Runtime::open(Accelerator &Target) {
  if (!Target.Failure.empty())
    throw DeviceError{Target.Failure};
  if (Target.IsOpen)
    return;
  try {
    Target.Driver->open(!Chosen.ProfilePath.empty());
    Target.IsOpen = true;
  } catch (const DeviceError &Error) {
    Target.Failure = Error.Reason;
    throw;
  }
}

static void checkCapabilities(const abi::Plan &Plan, const DeviceInfo &Info) {
  if (Plan.UsesDouble && !Info.HasDouble)
    throw DeviceError{"the device has no double"};
  if (Plan.UsesFloat && !Info.KeepsDenormals)
    throw DeviceError{"the device flushes denormal floats to zero"};
  if (Plan.DividesFloats && !Info.DividesExactly && !Info.HasDouble)
    throw DeviceError{"the device cannot round divisions and square roots correctly"};
  if (Plan.UsesLongAtomics && !Info.HasLongAtomics)
    throw DeviceError{"the device has no 64-bit atomics"};
}

static Kernels buildKernels(const Loop &Marked, Device &Driver) {
  const abi::Plan &Plan = Marked.Plan;
  Stopwatch Timer(Marked.Record.Used.Timed, Marked.Record.Used.BuildSeconds);
  void *Program = Driver.build({Plan.OpenCL, Plan.Ptx, Plan.DividesFloats});
  auto Find = [&](const abi::Kernel &K) {
    return K.Name.empty() ? Kernel() : Driver.findKernel(Program, K.Name);
  };
  Kernels Found = {Find(Plan.Main), Find(Plan.Finish), Find(Plan.Inspector), {}, {}};
  for (const abi::Variant &Tuned : Plan.Variants)
    Found.Variants.push_back(Find(Tuned.Code));
  return Found;
}

static Cause causeOf(const Loop &Marked) { return {Marked.Plan.File, Marked.Plan.Line, "launch"}; }

void Runtime::evacuate(const Accelerator *Target, const Cause &Reason) {
  for (Residency &Data : Threads)
    if (!Target || Data.home() == Target)
      Data.evacuate(Reason);
}

void Runtime::removeThread(Residency &Data) {
  Data.evacuate({"", 0, "end of thread"});
  Threads.remove_if([&](const Residency &Other) { return &Other == &Data; });
}

/// When memory runs out, everything goes. Like evicting the oldest, that at worst copies a device's
/// worth for each one allocated; and it also undoes the merging of buffers.
void Runtime::runWithRoom(Accelerator &Target, const Request &Call, Kernels &Code) {
  Call.Data.beginLaunch(Target, causeOf(Call.Marked));
  bool IsInUse = Target.Buffers.leasedCount() != 0;
  try {
    return Launch(Call.Marked, Call.Checked, Code, Target, Call.Data)
        .run(Chosen.Effort, Call.CallerIsChecked);
  } catch (const DeviceError &Error) {
    if (!Error.OutOfMemory || !IsInUse)
      throw;
  }
  Call.Data.endLaunch(causeOf(Call.Marked));
  evacuate(&Target, causeOf(Call.Marked).because("device memory is full"));
  Call.Data.resume();
  Target.Buffers.releaseIdle();
  Launch(Call.Marked, Call.Checked, Code, Target, Call.Data)
      .run(Chosen.Effort, Call.CallerIsChecked);
}

void Runtime::runOn(Accelerator &Target, const Request &Call) {
  Loop &Marked = Call.Marked;
  Device &Driver = *Target.Driver;
  Kernels &Code = Marked.Built[&Target];
  if (!Code.Failure.empty())
    throw DeviceError{Code.Failure};
  if (Exiting && !Driver.Info.FailsSafelyAtExit)
    throw DeviceError{ShutDownReason};
  checkCapabilities(Marked.Plan, Driver.Info);

  // Drivers for CPUs compile a kernel when it is launched, and load it on a thread of their own.
  bool CompilesLate = !Driver.Info.IsGpu;
  if (CompilesLate && holdsLoaderLock())
    throw DeviceError{"the driver cannot work while a library is being loaded or unloaded"};

  try {
    if (!Code.Main.Handle) {
      ++DriverSetups;
      runGuarded([&] {
        open(Target);
        DeviceScope Scope(Driver);
        Code = buildKernels(Marked, Driver);
      });
    }
    ThreadStateGuard Thread;
    std::optional<SignalHandlerGuard> Handlers;
    if (CompilesLate)
      Handlers.emplace();
    DeviceScope Scope(Driver);
    runWithRoom(Target, Call, Code);
  } catch (const DeviceError &Error) {
    // Some drivers allocate on first use, so the pool may not have seen this coming.
    if (!Error.OutOfMemory) {
      Code.Failure = Error.Reason;
    } else if (Target.IsOpen) {
      DeviceScope Scope(Driver);
      Target.Buffers.releaseIdle();
    }
    throw;
  }
}

void Runtime::announce(Loop &Marked, const Accelerator &Target, const Detours &Passed) {
  if (Passed.DeviceFailed && !std::exchange(Marked.Record.ToldNextDevice, true))
    warn(Marked, concat("loop runs on ", describe(Target), " instead: ", Passed.Problems));
}

bool Runtime::tryDevice(Accelerator &Target, const Request &Call, Detours &Passed) {
  Loop &Marked = Call.Marked;
  const Usage Before = Marked.Record.Used, &After = Marked.Record.Used;
  try {
    runOn(Target, Call);
  } catch (const DeviceError &Error) {
    Call.Data.endLaunch(causeOf(Marked));
    Passed.note(Target.Label, Error.Reason);
    Passed.DeviceFailed = true;
    return false;
  }
  ++Marked.Record.Runs[static_cast<unsigned>(Target.Kind)];
  const Schedule &Ran = Call.Checked.Schedules.last();
  try {
    announce(Marked, Target, Passed);
    if (Chosen.Log == LogLevel::Launches)
      logLaunch(Marked,
                concat(describe(Target), ", kernel ", Ran.Signature->Name, ", ",
                       describeGrid(Ran.Threads), ", ", After.BytesToDevice - Before.BytesToDevice,
                       " bytes to the device, ", After.BytesToHost - Before.BytesToHost,
                       " bytes to the host", Because));
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
    // The results are stored, so the original loop must not run.
  }
  return true;
}

bool Runtime::runOnNamed(Accelerator &Target, const Request &Call) {
  Detours Passed;
  return tryDevice(Target, Call, Passed) || runSequentially(Call.Marked, Passed.Problems);
}

/// Tries them in order of preference.
bool Runtime::offerToGpus(const Request &Call) {
  Loop &Marked = Call.Marked;
  Detours Passed;
  bool MayRecover = false;
  for (Backend Kind : AllBackends) {
    if (!mayHaveGpu(Kind))
      continue;
    for (const auto &Target : devicesOf(Kind)) {
      if (!Target->Driver->Info.IsGpu) {
        Passed.note(Target->Label, "not a GPU, so it is used only when named");
        continue;
      }
      if (tryDevice(*Target, Call, Passed))
        return true;
      MayRecover |= Marked.Built[Target.get()].Failure.empty();
    }
    if (Devices.of(Kind).empty())
      Passed.note(nameOf(Kind), Devices.problemOf(Kind));
  }
  if (Marked.Plan.Native.Failure.empty()) {
    // After a lack of memory, the GPU must earn another try.
    Marked.SuitsNoGpu = !MayRecover;
    Marked.Past.Traffic = 2;
    if (Passed.DeviceFailed && !std::exchange(Marked.Record.ToldNextDevice, true))
      warn(Marked, concat("loop runs on cpu instead: ", Passed.Problems));
  }
  GpuProblems = std::move(Passed.Problems);
  return false;
}

bool Runtime::runAsAsked(Loop &Marked) {
  ++Marked.Record.SequentialRuns;
  if (Chosen.Log == LogLevel::Launches)
    logLaunch(Marked, "sequential: PARLOOP_DEVICE asks for it");
  return false;
}

bool Runtime::launch(const char *EncodedPlan, std::uint64_t *Slots, Residency &Data,
                     bool CallerIsChecked) {
  Loop *Marked = findLoop(EncodedPlan);
  if (!Marked)
    return false;
  // Nothing may be left with a driver that is shutting down.
  CallerIsChecked &= !Exiting;
  bool Ran = decide(*Marked, Slots, Data, CallerIsChecked);
  try {
    if (Exiting)
      Data.claim(RangeSet(Data.present()), Intent::Write, causeOf(*Marked));
    else if (!CallerIsChecked)
      Data.barrier(causeOf(*Marked));
    Data.endLaunch(causeOf(*Marked));
  } catch (const std::bad_alloc &) {
    throw FatalError{"parloop: error: the host is out of memory", /*LostData=*/true};
  }
  return Ran;
}

bool Runtime::decide(Loop &Marked, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked) {
  bool Counted = Marked.evaluate(Slots, Data);
  if (Counted && Marked.iterations() == 0)
    return false;
  const DeviceChoice &Wanted = Marked.Device;
  if (Wanted.Sequential)
    return runAsAsked(Marked);
  Because.clear();
  // A missing device stops the program, even if this launch would not have used it.
  if (Wanted.Named && !InheritedDriver)
    namedDevice(Wanted);
  if (!Counted)
    return runSequentially(Marked, "a loop counter would wrap around or never reach its bound");
  if (const char *Mode = Marked.ComputesFloats ? unusualFloatMode(Marked.Plan.FastMath) : nullptr)
    return runSequentially(Marked, Mode);

  try {
    if (Wanted.isAuto())
      return runWhereFastest(Marked, Slots, Data, CallerIsChecked);
    Request Call = {Marked, Marked.check(), Data, CallerIsChecked, Slots};
    if (!Call.Checked.Refusal.empty())
      return runSequentially(Marked, Call.Checked.Refusal);
    if (!Wanted.Named)
      return Wanted.Cpu ? runOnCpu(Call, std::nullopt) : runAnywhere(Call);
    return InheritedDriver ? runInChild(Call) : runOnNamed(namedDevice(Wanted), Call);
  } catch (const Refusal &Refused) {
    return runSequentially(Marked, Refused.Reason);
  } catch (const std::bad_alloc &) {
    return runSequentially(Marked, "the host is out of memory");
  }
}

} // namespace parloop::runtime
