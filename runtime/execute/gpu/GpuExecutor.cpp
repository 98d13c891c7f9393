#include "runtime/execute/gpu/GpuExecutor.h"
#include "runtime/execute/Flatten.h"
#include "runtime/execute/gpu/Capabilities.h"
#include "runtime/execute/gpu/Split.h"
#include "runtime/execute/gpu/Stream.h"

namespace parloop::runtime {

/// Pages must be found and a scatter's targets claimed, but other windows are nearly always
/// guessed.
static bool isSureToInspect(const abi::Plan &Plan) {
  return hasPagedBase(Plan) || std::ranges::any_of(Plan.Accesses, [&](const abi::Access &A) {
           return A.IsIndirect && A.Kind == abi::AccessKind::Write && !Plan.Promised;
         });
}

/// What a launch will choose if its indirect accesses turn out to be apart from the others.
Choice GpuExecutor::guessChoice(const Request &Like, const Program &Code) const {
  const abi::Plan &Plan = Like.Plan;
  const std::vector<Footprint> &Prints = Like.found().Footprints;
  auto AreApart = [&](std::size_t A, std::size_t B) {
    return Plan.Accesses[A].IsIndirect || Plan.Accesses[B].IsIndirect ||
           !Prints[A].Hull.overlaps(Prints[B].Hull);
  };
  Circumstances Given = {
      Like, nullptr,       {Like.found().IndependentIfApart, AreApart}, Target.Driver->Info,
      Code, Options.Effort};
  Choice Likely = chooseStrategies(Given, allowedStrategies(Given));
  if (Plan.hasInspector() && isSureToInspect(Plan))
    Likely.push_back(&chooseInspector(Given));
  return Likely;
}

void GpuExecutor::build(const abi::Plan &Plan, const Choice &Wanted, Entry &Into) {
  requireCapabilities(Target.Driver->Info, {.Double = Plan.UsesDouble,
                                            .Denormals = Plan.UsesFloat,
                                            .ExactDivision = Plan.DividesFloats,
                                            .LongAtomics = Plan.UsesLongAtomics});
  // Opening the device is no part of the time.
  if (!Target.IsOpen)
    Target.setUp([] {});
  double Start = now();
  Into.Code.build(Plan, Target, Options.PrefersSpirv, Wanted);
  Into.BuildTime = Interval::since(Start);
}

void GpuExecutor::buildInBackground(const Request &Like) {
  if (std::optional<Request> Flat = lastFlattened(Like))
    return buildInBackground(*Flat);
  const Loop &Marked = Like.Marked;
  Entry &Own = entryFor(Marked);
  if (isBuilt(Marked) || Own.Building || Devices.Exiting)
    return;
  Own.Building = Builder.post([this, &Marked, &Own, Wanted = guessChoice(Like, Own.Code)] {
    try {
      build(Marked.Plan, Wanted, Own);
    } catch (const DeviceError &Error) {
      Own.Code.Failure = Error.Reason;
    } catch (const std::bad_alloc &) {
      Own.Code.Failure = "the host is out of memory";
    }
  });
}

bool GpuExecutor::isBuilt(const Loop &Marked) {
  Entry &Own = entryFor(Marked);
  if (Own.Building && !Own.Building->hasEnded())
    return false;
  Own.Building = nullptr;
  if (Own.BuildTime.Seconds != 0)
    Marked.Record.Used.spend(Activity::Build, std::exchange(Own.BuildTime, {}));
  return !Own.Code.Kernels.empty() || !Own.Code.Failure.empty() ||
         (Marked.Flat && isBuilt(*Marked.Flat));
}

Outcome GpuExecutor::runWithRoom(Request &Call, Entry &Own) {
  const DeviceInfo &Info = Target.Driver->Info;
  Cause Reason = Call.Marked.cause();
  Call.Data.beginLaunch(Target, Reason);
  std::string Lack;
  unsigned Tries = Target.Buffers.leasedCount() != 0 ? 2 : 1;
  if (exceedsDevice(Call.Plan, Call.found(), Info)) {
    Lack = concat("its data exceeds the device's ", describeBytes(Info.MemoryBytes),
                  Info.MaxAllocation < Info.MemoryBytes
                      ? concat(" (", describeBytes(Info.MaxAllocation), " in one buffer)")
                      : "");
    Tries = 0;
    Threads.makeRoom(Target, Call.Data, Reason);
    Target.Spills = {};
  }
  for (; Tries != 0; --Tries) {
    try {
      return Launch(Call, Target, Own.Code, Own.Inputs, Options).run();
    } catch (const DeviceError &Error) {
      if (!Error.OutOfMemory)
        throw;
      Lack = Error.Reason;
    }
    Threads.makeRoom(Target, Call.Data, Reason);
    Target.releaseSpares();
  }
  if (Call.Plan.hasAtomics())
    throw DeviceError{concat(Lack, ", and atomics cannot go in chunks"), /*OutOfMemory=*/true};
  if (Call.Rows && !Call.Rows->Moved.empty())
    throw DeviceError{Lack, /*OutOfMemory=*/true};
  // Chunks cannot be undone.
  Call.WantsInterruption = nullptr;
  try {
    Launch Attempt(Call, Target, Own.Code, Own.Inputs, Options);
    return runInChunks(Attempt);
  } catch (DeviceError &Error) {
    if (Error.OutOfMemory)
      Error.Reason = concat(Lack, ", and it cannot run in chunks: ", Error.Reason);
    throw;
  }
}

Outcome GpuExecutor::run(Request &Call) {
  std::optional<Request> Flat = flatten(Call, abi::Target::Gpu, Options.Effort == Tuning::Always);
  if (!Flat)
    return runAsGiven(Call);
  // The loop's own plan may manage where the flat form does not, and has the user's reasons.
  Outcome Ran;
  try {
    Ran = runAsGiven(*Flat);
  } catch (const Refusal &) {
    return runAsGiven(Call);
  } catch (const DeviceError &) {
    return runAsGiven(Call);
  }
  Call.Status = std::move(Flat->Status);
  try {
    watchTables(Call);
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): the next launch looks again.
  }
  return Ran;
}

Outcome GpuExecutor::runAsGiven(Request &Call) {
  Entry &Own = entryFor(Call.Marked);
  if (Own.Building) {
    Builder.withdraw(*Own.Building);
    isBuilt(Call.Marked);
  }
  if (!Own.Code.Failure.empty())
    throw DeviceError{Own.Code.Failure};
  Target.claim(Devices.Exiting);
  try {
    if (Own.Code.Kernels.empty()) {
      build(Call.Plan, guessChoice(Call, Own.Code), Own);
      isBuilt(Call.Marked);
    }
    LaunchScope Scope(*Target.Driver);
    return runWithRoom(Call, Own);
  } catch (const DeviceError &Error) {
    // Some drivers allocate on first use, so the pool may not have seen this coming.
    if (!Error.OutOfMemory) {
      Own.Code.Failure = Error.Reason;
    } else if (Target.IsOpen) {
      DeviceScope Scope(*Target.Driver);
      Target.releaseSpares();
    }
    throw;
  }
}

} // namespace parloop::runtime
