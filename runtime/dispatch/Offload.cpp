// The part of Runtime that finds accelerators and runs launches on them.
#include "runtime/dispatch/Runtime.h"
#include "runtime/execute/gpu/Grid.h"
#include "runtime/execute/gpu/Split.h"
#include "runtime/execute/gpu/Stream.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime {

/// The devices that a launch has had to pass over.
struct Runtime::Detours {
  std::string Problems;
  /// One of them was there, but could not run the loop.
  bool DeviceFailed = false, LackedMemory = false;

  void note(std::string_view Where, std::string_view Problem) {
    Problems += concat(Problems.empty() ? "" : "; ", Where, ": ", Problem);
  }
};

const std::vector<std::unique_ptr<Accelerator>> &Runtime::devicesOf(Backend Kind) {
  DriverSetups += !Devices.isLoaded(Kind);
  return Devices.of(Kind);
}

Accelerator *Runtime::findDevice(Backend Kind, std::optional<unsigned> Index) {
  const auto &List = devicesOf(Kind);
  unsigned Own = Index ? *Index : Devices.preferred(Kind);
  return Own < List.size() ? List[Own].get() : nullptr;
}

Accelerator &Runtime::namedDevice(const DeviceChoice &Wanted) {
  Backend Kind = Wanted.Named.value_or(Backend::Cuda);
  if (Accelerator *Found = findDevice(Kind, Wanted.Index))
    return *Found;
  throw FatalError{concat("parloop: error: PARLOOP_DEVICE asks for ", nameOf(Kind), ":",
                          Wanted.Index.value_or(0), ", which is not there; the devices are:\n",
                          Devices.describe("  "))};
}

std::vector<Accelerator *> Runtime::gpusOf(Backend Kind) {
  std::vector<Accelerator *> Gpus;
  if (!mayHaveGpu(Kind))
    return Gpus;
  for (const auto &Target : devicesOf(Kind))
    if (Target->Driver->Info.IsGpu)
      Gpus.push_back(Target.get());
  std::ranges::rotate(Gpus, Gpus.begin() + Devices.preferred(Kind));
  return Gpus;
}

void Runtime::setUp(Accelerator &Target, const std::function<void()> &Work) {
  ++DriverSetups;
  runGuarded([&] {
    if (!Target.Failure.empty())
      throw DeviceError{Target.Failure};
    try {
      if (!Target.IsOpen)
        Target.Driver->open(Records.Timed);
      Target.IsOpen = true;
    } catch (const DeviceError &Error) {
      Target.Failure = Error.Reason;
      throw;
    }
    DeviceScope Scope(*Target.Driver);
    Work();
  });
}

void Runtime::checkUsable(const Accelerator &Target) const {
  const DeviceInfo &Info = Target.Driver->Info;
  if ((Exiting && !Info.FailsSafelyAtExit) || (Info.IsSimulator && hasLostThreadLocals()))
    throw DeviceError{ShutDownReason};
  // Drivers for CPUs compile a kernel when it is launched, and load it on a thread of their own.
  if (!Info.IsGpu && holdsLoaderLock())
    throw DeviceError{"the driver cannot work while a library is being loaded or unloaded"};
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

static Kernels buildKernels(const Loop &Marked, Device &Driver, bool PrefersSpirv) {
  const abi::Plan &Plan = Marked.Plan;
  double Start = now();
  void *Program =
      Driver.build({Plan.OpenCL, Plan.Ptx, Plan.Spirv, Plan.DividesFloats, PrefersSpirv});
  auto Find = [&](const abi::Kernel &K) {
    return K.Name.empty() ? Kernel() : Driver.findKernel(Program, K.Name);
  };
  Kernels Found = {Find(Plan.Main), Find(Plan.Finish), Find(Plan.Inspector), {}, {}};
  for (const abi::Variant &Tuned : Plan.Variants)
    Found.Variants.push_back(Find(Tuned.Code));
  Marked.Record.Used.spend(Activity::Build, Interval::since(Start));
  return Found;
}

void Runtime::evacuate(const Accelerator *Target, const Cause &Reason) {
  for (Residency &Data : Threads)
    if (!Target || Data.home() == Target)
      Data.evacuate(Reason);
}

/// Everything goes. Like evicting the oldest, that at worst copies a device's worth for each one
/// allocated; and it also undoes the merging of buffers.
void Runtime::makeRoom(Accelerator &Target, Residency &Data, const Cause &Reason) {
  Data.endLaunch(Reason);
  evacuate(&Target, Reason.because("device memory is full"));
  Data.resume();
}

Course Runtime::runWithRoom(Accelerator &Target, const Request &Call, Kernels &Code) {
  Loop &Marked = Call.Marked;
  const DeviceInfo &Info = Target.Driver->Info;
  Call.Data.beginLaunch(Target, Marked.cause());
  std::string Lack;
  unsigned Tries = Target.Buffers.leasedCount() != 0 ? 2 : 1;
  if (exceedsDevice(Marked.Plan, Call.Checked.Found, Info)) {
    Lack = concat("its data exceeds the device's ", describeBytes(Info.MemoryBytes),
                  Info.MaxAllocation < Info.MemoryBytes
                      ? concat(" (", describeBytes(Info.MaxAllocation), " in one buffer)")
                      : "");
    Tries = 0;
    makeRoom(Target, Call.Data, Marked.cause());
  }
  for (; Tries != 0; --Tries) {
    try {
      return Launch(Marked, Call.Checked, Code, Target, Call.Data)
          .run(Chosen.Effort, Call.CallerIsChecked);
    } catch (const DeviceError &Error) {
      if (!Error.OutOfMemory)
        throw;
      Lack = Error.Reason;
    }
    makeRoom(Target, Call.Data, Marked.cause());
    Target.Buffers.releaseIdle();
  }
  try {
    Launch Attempt(Marked, Call.Checked, Code, Target, Call.Data);
    return runInChunks(Attempt);
  } catch (DeviceError &Error) {
    if (Error.OutOfMemory)
      Error.Reason = concat(Lack, ", and it cannot run in chunks: ", Error.Reason);
    throw;
  }
}

Course Runtime::runOn(Accelerator &Target, const Request &Call) {
  Loop &Marked = Call.Marked;
  Device &Driver = *Target.Driver;
  Kernels &Code = Marked.Built[&Target];
  if (!Code.Failure.empty())
    throw DeviceError{Code.Failure};
  checkUsable(Target);
  checkCapabilities(Marked.Plan, Driver.Info);
  try {
    if (!Code.Main.Handle)
      setUp(Target, [&] { Code = buildKernels(Marked, Driver, Chosen.PrefersSpirv); });
    LaunchScope Scope(Driver);
    return runWithRoom(Target, Call, Code);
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

void Runtime::noteRun(LoopRecord &Record, const Accelerator &Target, const Course &Ran,
                      std::pair<std::uint64_t, std::uint64_t> Before) {
  ++Record.Runs[static_cast<unsigned>(Target.Kind)];
  Record.Chunks += Ran.Chunks;
  LastPlace = Target.Label.c_str();
  try {
    if (Records.Timed) {
      Record.Device = Target.describe();
      Record.Kernel = Ran.Kernel;
      Record.Grid = describeGrid(Ran.Threads);
    }
    if (Chosen.Log == LogLevel::Launches)
      logLaunch(Record,
                concat(Target.describe(), ", kernel ", Ran.Kernel, ", ",
                       Ran.Chunks != 0 ? concat(Ran.Chunks, " chunks of ") : "",
                       describeGrid(Ran.Threads), ", ", Record.Used.BytesToDevice - Before.first,
                       " bytes to the device, ", Record.Used.BytesToHost - Before.second,
                       " bytes to the host", std::exchange(Because, {})));
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
    // The results are stored, so the original loop must not run.
  }
}

bool Runtime::tryDevice(Accelerator &Target, const Request &Call, Detours &Passed) {
  Loop &Marked = Call.Marked;
  std::pair Before = {Marked.Record.Used.BytesToDevice, Marked.Record.Used.BytesToHost};
  Course Ran;
  try {
    Ran = runOn(Target, Call);
  } catch (const DeviceError &Error) {
    Call.Data.endLaunch(Marked.cause());
    Passed.note(Target.Label, Error.Reason);
    Passed.DeviceFailed = true;
    Passed.LackedMemory = Error.OutOfMemory;
    return false;
  }
  try {
    if (Passed.DeviceFailed)
      announce(Marked, Target.describe(), Passed.Problems);
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): as in noteRun.
  }
  noteRun(Marked.Record, Target, Ran, Before);
  return true;
}

bool Runtime::runOnNamed(Accelerator &Target, const Request &Call) {
  Detours Passed;
  if (tryDevice(Target, Call, Passed))
    return true;
  if (!Passed.LackedMemory || !Call.Marked.Plan.Native.Failure.empty())
    return runSequentially(Call.Marked, Passed.Problems);
  announce(Call.Marked, CpuLabel, Passed.Problems);
  return runOnCpu(Call, std::nullopt);
}

/// Tries them in order of preference.
bool Runtime::offerToGpus(const Request &Call) {
  Loop &Marked = Call.Marked;
  Detours Passed;
  bool MayRecover = false;
  for (Backend Kind : AllBackends) {
    if (!mayHaveGpu(Kind))
      continue;
    for (Accelerator *Target : gpusOf(Kind)) {
      if (tryDevice(*Target, Call, Passed))
        return true;
      MayRecover |= Marked.Built[Target].Failure.empty();
    }
    for (const auto &Target : Devices.of(Kind))
      if (!Target->Driver->Info.IsGpu)
        Passed.note(Target->Label, "not a GPU, so it is used only when named");
    if (Devices.of(Kind).empty())
      Passed.note(nameOf(Kind), Devices.problemOf(Kind));
  }
  if (Marked.Plan.Native.Failure.empty()) {
    // After a lack of memory, the GPU must earn another try.
    Marked.SuitsNoGpu = !MayRecover;
    Marked.Past.Traffic = 2;
    if (Passed.DeviceFailed)
      announce(Marked, CpuLabel, Passed.Problems);
  }
  GpuProblems = std::move(Passed.Problems);
  return false;
}

} // namespace parloop::runtime
