#include "runtime/dispatch/Router.h"
#include "runtime/execute/verify/Verifier.h"

namespace parloop::runtime {

/// A launch that is guessed to be shorter needs no supervisor, and may keep every signal waiting.
static constexpr double SupervisedSeconds = 5e-3, LongSeconds = 50e-3;

bool Courtesy::wantsPause(double, double Seconds) {
  // Two long launches should not spend their time taking turns.
  constexpr double Quantum = 0.02;
  Yields = Call.By.Signals.isPending() || (Call.By.isAwaited() && Seconds - LastYield > Quantum);
  LastYield = Yields ? Seconds : LastYield;
  return Yields;
}

bool Courtesy::pause(std::optional<Iterations>) {
  if (std::exchange(Yields, false)) {
    Call.By.yield();
    Call.By.Signals.admitUnhandled();
  }
  return false;
}

void Router::admitSignals(Attempt &Call, const Request &Work) {
  // A loop of unknown length counts as long until it has been measured.
  auto MayBeLong = [&] {
    double Measured = Call.Plan.Native.Uneven ? Call.Where.Past.Work.predict(Call.ticks()) : 0;
    return Measured < 0 || std::max(Measured, secondsOf(Work.ticks())) >= LongSeconds;
  };
  if (Call.By.Signals.isActive() && MayBeLong())
    Call.By.Signals.admitUnhandled();
  else if (Call.Plan.Native.Uneven)
    Call.By.Signals.admitInterrupts();
}

Outcome Router::execute(Executor &Device, Attempt &Call, Request &Work) {
  Work.IsDescribed = Report.wantsTexts();
  Outcome Ran = Call.Check ? Verifier(Device, *Call.Check).run(Work) : Device.run(Work);
  if (Ran.Declined || Ran.WasTakenOver)
    return Ran;
  Call.By.LastPlace = Ran.Device;
  if (Call.Check)
    return Ran;
  try {
    Call.storeOutputs(Work.Status);
  } catch (const std::bad_alloc &) {
    throw FatalError{"parloop: error: the host is out of memory", /*LostData=*/true};
  }
  return Ran;
}

/// A handler may be all that ends a loop which would take hours. The launch is undone for it, so it
/// comes before the loop, and a handler that returns must wait longer the next time.
Outcome Router::executeOnGpu(Executor &Device, Attempt &Call, Request &Work) {
  for (double Patience = 0.5;; Patience *= 4) {
    admitSignals(Call, Work);
    Work.WantsInterruption = nullptr;
    if (Call.By.Signals.hasHandlers() && !Call.Check && Call.Data.stale().empty())
      Work.WantsInterruption = [&Call, Patience](double Fraction, double Seconds) {
        return Seconds > Patience && Fraction < 0.25 && Call.By.Signals.isPending();
      };
    try {
      return execute(Device, Call, Work);
    } catch (const Interruption &) {
      // The handler may change any data, unseen.
      Call.Data.claim(Call.Data.present() - Call.Data.kept(), Intent::Write,
                      Call.Marked.cause().because("signal handler"));
      Call.Data.endLaunch(Call.Marked.cause());
    }
    Call.By.yield();
  }
}

Outcome Router::runOnCpu(Attempt &Call, Supervisor *Watcher) {
  // No GPU could take over from the host routine.
  if (!(Watcher && Watcher->MayTakeOver) && Call.Where.Rival.offer(Call)) {
    if (Call.HasDetoured)
      Report.noteDetour(Call.Marked, CpuLabel, Call.Problems);
    return {};
  }
  double Start = Call.Plan.HasHostRoutine ? now() : 0;
  Courtesy Usual(Call);
  bool MayBeLong = Call.Plan.Native.Uneven || secondsOf(Call.ticks()) >= SupervisedSeconds ||
                   (Watcher && Watcher->Period == 0);
  Call.Watcher = !MayBeLong ? nullptr : Watcher ? Watcher : &Usual;
  Call.By.Signals.begin();
  Site &Where = Call.Where;
  const abi::NativePlan &Native = Call.Plan.Native;
  Call.MeasuredTicks = Where.Past.measuredTicks(Call.ticks(), Native.Uneven);
  // This stays set if the CPU refuses.
  bool WasRefusedByAll = std::exchange(Where.WasRefusedByAll, Where.AfterGpu.isActive());
  admitSignals(Call, Call);
  Outcome Ran = execute(Cpu, Call, Call);
  Where.WasRefusedByAll = Ran.Declined && WasRefusedByAll;
  if (Call.Plan.HasHostRoutine && !Ran.WasTakenOver)
    Where.Rival.notePlan(Call, now() - Start + (Ran.Declined ? secondsOf(Call.ticks()) : 0),
                         Ran.Threads);
  if (Ran.Declined)
    return Ran;
  if (WasRefusedByAll)
    Where.AfterGpu.reset();
  // Only half of the threads' time counts as work. Otherwise using more threads would raise the
  // estimate, and so ask for more still.
  if (Native.Uneven)
    Where.Past.Work.note(Call.ticks(), Ran.Seconds * (Ran.Threads + 1) / 2);
  if (Ran.WasTakenOver)
    return Ran;
  if (Call.HasDetoured)
    Report.noteDetour(Call.Marked, CpuLabel, Call.Problems);
  Report.noteRun(Call.Marked.Record, CpuLabel, Ran, std::nullopt, Call.Reason);
  return Ran;
}

Outcome Router::runWithoutEffect(Attempt &Call, Supervisor &Watcher) {
  Call.By.Signals.admitInterrupts();
  Request Copy = Call; // NOLINT(cppcoreguidelines-slicing): the executor's part is all it needs.
  Copy.Watcher = &Watcher;
  Copy.MayDecline = true;
  HeldResults Dropped;
  Withholding Scope(Call.Data, Dropped);
  return Cpu.run(Copy);
}

static void noteProblem(Attempt &Call, std::string_view Where, std::string_view Problem) {
  Call.Problems += concat(Call.Problems.empty() ? "" : "; ", Where, ": ", Problem);
}

std::optional<Outcome> Router::tryGpu(Accelerator &Target, Attempt &Call, Request &Work) {
  Site &Where = Call.Where;
  auto PassOver = [&](std::string_view Problem, bool MayRecur) {
    Call.Data.endLaunch(Call.Marked.cause());
    noteProblem(Call, Target.Label, Problem);
    Call.HasDetoured = true;
    if (!MayRecur)
      return;
    Where.LastRefusal = Call.Problems;
    Where.AfterGpu.noteRefusal();
  };
  Reporter::Copied Before = Reporter::copiedBy(Call.Marked.Record);
  Outcome Ran;
  try {
    Ran = executeOnGpu(Devices.executorFor(Target), Call, Work);
  } catch (const DeviceError &Error) {
    PassOver(Error.Reason, Error.OutOfMemory);
    return std::nullopt;
  } catch (const Refusal &Refused) {
    Call.StoppedOn = Call.shrinksFor(Refused.Reason) ? Target.Kind.Name : Call.StoppedOn;
    if (!Call.Marked.runsOn(abi::Target::Cpu) || Call.shrinksFor(Refused.Reason))
      throw;
    PassOver(Refused.Reason, true);
    Call.WasRefused = true;
    return std::nullopt;
  }
  if (Ran.Declined) {
    Call.Data.endLaunch(Call.Marked.cause());
    return Ran;
  }
  if (!Call.HasDetoured)
    Where.AfterGpu.reset();
  else
    Report.noteDetour(Call.Marked, Target.describe(), Call.Problems);
  Report.noteRun(Call.Marked.Record, Target.Kind.Name, Ran, Before, Call.Reason);
  return Ran;
}

std::optional<Outcome> Router::offerToGpus(Attempt &Call, Request &Work) {
  DeviceList &List = Devices.list();
  bool MayRecover = false;
  for (const Backend &Kind : List.Backends) {
    if (!List.mayHaveGpu(Kind))
      continue;
    for (Accelerator *Target : List.gpusOf(Kind)) {
      std::optional<Outcome> Ran = tryGpu(*Target, Call, Work);
      // What one GPU's inspector refuses, so would the next.
      if (Ran || Call.WasRefused)
        return Ran;
      MayRecover |= !Devices.executorFor(*Target).hasFailed(Call.Marked);
    }
    // Another driver would only offer the same GPU, with no more memory.
    if (MayRecover && Call.Marked.runsOn(abi::Target::Cpu))
      return std::nullopt;
    for (const auto &Target : List.of(Kind))
      if (!Target->Driver->Info.IsGpu)
        noteProblem(Call, Target->Label, "not a GPU, so it is used only when named");
    if (List.of(Kind).empty())
      noteProblem(Call, Kind.Name, List.problemOf(Kind));
  }
  Call.Where.SuitsNoGpu = !MayRecover;
  return std::nullopt;
}

void Router::fallBackToCpu(Attempt &Call) {
  if (!Call.Marked.runsOn(abi::Target::Cpu))
    throw Refusal{Call.Problems};
  runOnCpu(Call);
}

void Router::runOnNamed(Accelerator &Target, Attempt &Call) {
  // The user has asked for this device, so it gets a few tries.
  constexpr unsigned Tolerance = 4;
  if (Call.Marked.runsOn(abi::Target::Cpu) && Call.Where.AfterGpu.skips(Tolerance)) {
    Call.Problems = Call.Where.LastRefusal;
    Call.HasDetoured = true;
  } else if (tryGpu(Target, Call, Call)) {
    return;
  }
  fallBackToCpu(Call);
}

void Router::runOnBest(Attempt &Call) {
  bool HasCpu = Call.Marked.runsOn(abi::Target::Cpu);
  if (Devices.isInherited())
    Call.Problems = ForkedReason;
  else if ((!Call.Where.SuitsNoGpu || !HasCpu) && offerToGpus(Call, Call))
    return;
  if (!HasCpu)
    Call.Problems += concat("; ", Call.Plan.Native.Failure);
  fallBackToCpu(Call);
}

} // namespace parloop::runtime
