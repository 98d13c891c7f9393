#include "runtime/dispatch/Library.h"
#include "runtime/execute/library/CpuLibrary.h"
#include "runtime/support/FloatState.h"

namespace parloop::runtime {

using library::Task;

struct Library::Attempt : Task {
  Cause cause() const { return {File, Line, "launch"}; }

  Site &Where;
  Caller &By;
  std::optional<Why> Reason = {};
};

/// A guess at the time of one thread.
static std::uint64_t ticksOf(const Task &Call) {
  std::uint64_t Nanoseconds = Call.Does == Task::Operation::Sort ? 4 * Call.InputSize : 1;
  return Call.Count * Nanoseconds * abi::TicksPerNanosecond;
}

bool Library::isSmall(const Task &Call) {
  return Call.Count < (Call.Does == Task::Operation::Sort ? 128 : 8192);
}

Library::Site &Library::siteOf(const Task &Call) {
  std::pair Key(Call.Line, Call.InputSize);
  if (auto Known = Sites.find(Key); Known != Sites.end())
    return Known->second;
  Site New = {Report.Records.loopAt(Call.File, Call.Line), Chosen.deviceFor(Call.File, Call.Line)};
  return Sites.emplace(Key, std::move(New)).first->second;
}

library::GpuLibrary &Library::libraryOn(Accelerator &Target) {
  return Libraries.try_emplace(&Target, Target, Devices.worker()).first->second;
}

std::optional<Outcome> Library::tryGpu(Accelerator &Target, Attempt &Call, bool IsTimed) {
  Residency &Data = *Call.By.Data;
  LoopRecord &Record = Call.Where.Record;
  Reporter::Copied Before = Reporter::copiedBy(Record);
  for (bool MayMakeRoom = true;; MayMakeRoom = false) {
    try {
      Target.claim(Devices.isExiting());
      Outcome Ran = libraryOn(Target).run(Call, Data, Record.Used, IsTimed || !Call.By.IsChecked);
      Ran.DeviceText = Report.wantsTexts() ? Target.describe() : "";
      Report.noteRun(Record, Target.Kind.Name, Ran, Before, Call.Reason);
      Call.By.LastPlace = Ran.Device;
      return Ran;
    } catch (const DeviceError &Error) {
      Data.endLaunch(Call.cause());
      if (!Error.OutOfMemory || !MayMakeRoom) {
        Call.Where.SuitsNoGpu = true;
        Report.noteDetour(Record, concat(Target.Label, ": ", Error.Reason));
        return std::nullopt;
      }
    }
    DeviceScope Scope(*Target.Driver);
    Threads.makeRoom(Target, Data, Call.cause());
    Target.releaseSpares();
  }
}

bool Library::keepSequential(Attempt &Call, std::string_view Cause) {
  Report.noteSequential(Call.Where.Record, Cause);
  return false;
}

bool Library::runOnCpu(Attempt &Call) {
  Residency &Data = *Call.By.Data;
  Cause Reason = Call.cause().because("launch on the CPU");
  Data.claim(Call.inputs(), Intent::Read, Reason);
  Data.claim(Call.output(), Intent::Write, Reason);
  unsigned Sharers = Cpu.sharersFor(ticksOf(Call));
  Call.By.Signals.begin();
  if (constexpr double LongSeconds = 50e-3; secondsOf(ticksOf(Call)) > LongSeconds)
    Call.By.Signals.admitUnhandled();
  double Start = now();
  library::runOnCpu(Call, Cores.pool(), Sharers, Scratch);
  Interval When = Interval::since(Start);
  Call.Where.Past.Host.Cpu.note(ticksOf(Call), When.Seconds);
  LoopRecord &Record = Call.Where.Record;
  if (Record.Used.Timed)
    Record.Used.spend(Activity::Kernel, When, {}, CpuLabel);
  Outcome Ran = {.DeviceText = CpuLabel};
  Ran.GridText = Report.wantsTexts() ? concat(Sharers, Sharers == 1 ? " thread" : " threads") : "";
  Report.noteRun(Record, CpuLabel, Ran, std::nullopt, Call.Reason);
  Call.By.LastPlace = CpuLabel;
  return true;
}

bool Library::runWhereBest(Attempt &Call) {
  const Residency &Data = *Call.By.Data;
  RangeSet Inputs = Call.inputs(), Output(Call.output()), All = Inputs | Output;
  if (isSmall(Call) && !Data.present().overlaps(All))
    return keepSequential(Call, describe(Why::TooSmall));
  if (Call.Where.SuitsNoGpu || Devices.hasNone()) {
    Call.Reason = Call.Where.SuitsNoGpu ? Why::GpuRefuses : Why::NoGpu;
    return runOnCpu(Call);
  }
  Demand Wanted = {.Ticks = ticksOf(Call),
                   .Threads = Cores.threads(),
                   .Bytes = All.bytes(),
                   .WrittenBytes = Output.bytes(),
                   .MissingBytes = (Inputs - Data.present()).bytes(),
                   .StaleBytes = (All & Data.stale()).bytes(),
                   .SpoiltBytes = (Output & Data.present()).bytes(),
                   .WorkingSet = All.bytes(),
                   .MayStay =
                       !Data.IsExposedToHandlers && (Call.By.IsChecked || !Data.kept().empty())};
  Accelerator *Best = Devices.best();
  GpuState Gpu = Devices.state();
  Gpu.HasKernel = Best && libraryOn(*Best).isBuilt(Call);
  History &Past = Call.Where.Past;
  Call.Reason = Loops.policy().choose(Past, Wanted, Gpu);
  if (Best && isForGpu(*Call.Reason)) {
    if (std::optional<Outcome> Ran = tryGpu(*Best, Call, Past.timesGpu(Wanted))) {
      Loops.policy().noteGpu(Past, Wanted, Ran->Seconds);
      return true;
    }
    Call.Reason = Why::GpuRefuses;
  }
  if (Best && !Devices.isExiting() && awaitsGpu(*Call.Reason))
    libraryOn(*Best).buildInBackground(Call);
  return runOnCpu(Call);
}

bool Library::decide(Attempt &Call) {
  const DeviceChoice &Wanted = Call.By.Scoped ? *Call.By.Scoped : Call.Where.Device;
  if (Wanted.Sequential)
    return keepSequential(Call, "it has been asked for");
  if (const char *Mode = Call.addsFloats() ? unusualFloatMode(/*MayFlush=*/false) : nullptr)
    return keepSequential(Call, Mode);
  FloatStateGuard Floats;
  if (Wanted.isAuto())
    return runWhereBest(Call);
  if (!Wanted.Named.empty() && !Devices.isInherited() &&
      tryGpu(Loops.namedDevice(Wanted), Call, /*IsTimed=*/false))
    return true;
  return runOnCpu(Call);
}

bool Library::run(const Task &Given, Caller &By) {
  Attempt Call = {Given, siteOf(Given), By};
  By.IsChecked &= !Devices.isExiting() && !Chosen.Verify;
  bool Ran = false;
  try {
    Ran = decide(Call);
  } catch (const std::bad_alloc &) {
    keepSequential(Call, "the host is out of memory");
  }
  Loops.settle(*By.Data, By.IsChecked, Call.cause());
  return Ran;
}

} // namespace parloop::runtime
