// The part of Runtime that runs launches on the CPU, and carries out what `auto` chooses.
#include "runtime/dispatch/Runtime.h"
#include "runtime/support/Errors.h"
#include "runtime/support/FloatState.h"

#include <unistd.h>

namespace parloop::runtime {

using choice::Why;

/// 0 unless the loop's length is unknown, and has been measured.
static std::uint64_t measuredTicks(const Loop &Marked) {
  const abi::NativePlan &Native = Marked.Plan.Native;
  if (!Native.Uneven)
    return 0;
  double Seconds = Marked.Past.Work.predict(cpu::estimateTicks(Native, Marked.Values.data()));
  return static_cast<std::uint64_t>(std::clamp(Seconds, 0.0, 1e6) * 1e9) * abi::TicksPerNanosecond;
}

/// Makes whatever the loop may touch current on the host.
static void claimForHost(const Loop &Marked, const Findings &Found, Residency &Data) {
  const abi::Plan &Plan = Marked.Plan;
  for (std::size_t A = 0; A < Plan.Accesses.size() && !Data.present().empty(); ++A) {
    const Footprint &Print = Found.Footprints[A];
    bool Known = Print.Bounded && !Plan.Bases[Plan.Accesses[A].Base].Paged;
    Data.claim(Known ? Print.Hull : ByteRange{0, UINT64_MAX},
               Plan.Accesses[A].Kind == abi::AccessKind::Read ? Intent::Read : Intent::Write,
               {Plan.File, Plan.Line, "launch on the CPU"});
  }
}

void Runtime::noteChoice(Loop &Marked, Why Reason) {
  ++Marked.Record.Choices[static_cast<unsigned>(Reason)];
  if (Chosen.Log == LogLevel::Launches)
    Because = concat(", since ", choice::describe(Reason));
}

bool Runtime::keepOriginal(Loop &Marked, Why Reason) {
  ++Marked.Record.Choices[static_cast<unsigned>(Reason)];
  ++Marked.Record.SequentialRuns;
  Marked.Past.GpuStreak = 0;
  if (Chosen.Log == LogLevel::Launches)
    logLaunch(Marked.Record, concat("the original loop, since ", choice::describe(Reason)));
  return false;
}

bool Runtime::runOnCpu(const Request &Call, std::optional<Why> Reason) {
  Loop &Marked = Call.Marked;
  const abi::Plan &Plan = Marked.Plan;
  if (!Plan.Native.Failure.empty())
    return runSequentially(Marked, Plan.Native.Failure);
  claimForHost(Marked, Call.Checked.Found, Call.Data);
  cpu::FloatStateGuard Floats;
  bool IsTimed = Reason || Plan.Native.Uneven || Marked.Record.Used.Timed;
  double Start = IsTimed ? now() : 0;
  CpuStatus.assign(Plan.StatusWords, 0);
  cpu::Report Ran = Processors.run(Plan, Marked.Values, Call.Checked.Found, Call.Slots, CpuStatus,
                                   {Reason.has_value(), measuredTicks(Marked), Call.Data.Withheld});
  if (Ran.ProbeSeconds != 0 && Records.Timed)
    Marked.Record.Used.spend(Activity::Inspector, {Start, Ran.ProbeSeconds}, {}, CpuLabel);
  Marked.Record.Inspections += Ran.ProbeSeconds != 0;
  if (Ran.Declined) {
    Marked.Past.ProbePause = std::max(Marked.Past.ProbePause, 1U);
    if (Ran.ProbeSeconds != 0)
      Marked.Past.noteWastedProbe(Ran.ProbeSeconds /
                                  (choice::TickSeconds * static_cast<double>(Ran.Ticks + 1)));
    // However long the loop turns out to be, so small a guess will be declined again.
    if (Marked.Quick && Plan.Native.Uneven)
      Marked.Quick->Limit = choice::smallTicks(Plan.Native);
    return keepOriginal(Marked, Why::ProbeTooDear);
  }

  double Seconds = IsTimed ? now() - Start : 0, Running = std::max(Seconds - Ran.ProbeSeconds, 0.0);
  ++Marked.Record.CpuRuns;
  LastPlace = CpuLabel;
  // Half of the threads' time is put down to sharing, or that alone would justify them.
  if (Plan.Native.Uneven)
    Marked.Past.Work.note(Ran.Ticks, Running * (Ran.Threads + 1) / 2);
  if (Reason) {
    Marked.Past.Host.Cpu.note(Ran.Ticks, Seconds);
    // The original loop would have taken no longer than the threads did between them.
    if (Ran.ProbeSeconds > Running * (Ran.Threads - 1) && !Ran.Grew)
      Marked.Past.noteWastedProbe(Ran.ProbeSeconds / (Running * Ran.Threads + 1e-6) - 1);
    else
      Marked.Past.ProbePause = 0;
    if (constexpr double Brief = 2e-6; Marked.Quick && Plan.Native.Uneven)
      Marked.Quick->Limit = Running * Ran.Threads < Brief ? Ran.Ticks + 1 : 0;
  }
  // The loop has run, so nothing may now make the caller run it again.
  try {
    Marked.storeOutputs(CpuStatus, Call.Data);
    if (Reason)
      noteChoice(Marked, *Reason);
    if (LoopRecord &Record = Marked.Record; Records.Timed || Chosen.Log == LogLevel::Launches) {
      Record.Used.spend(Activity::Kernel, {Start + Ran.ProbeSeconds, Running}, {}, CpuLabel);
      Record.Device = concat("cpu (", cpu::nameOf(Ran.Set), ")");
      Record.Kernel = Plan.Main.Name;
      Record.Grid = concat(Ran.Chunks, Ran.Chunks == 1 ? " chunk on " : " chunks on ", Ran.Threads,
                           Ran.Threads == 1 ? " thread" : " threads");
      if (Chosen.Log == LogLevel::Launches)
        logLaunch(Record, concat(Record.Device, ", ", Record.Grid, Because));
    }
  } catch (const std::bad_alloc &) {
    throw FatalError{"parloop: error: the host is out of memory", /*LostData=*/true};
  }
  return true;
}

bool Runtime::runInChild(const Request &Call) {
  if (!Call.Marked.Plan.Native.Failure.empty())
    return runSequentially(Call.Marked, ForkedReason);
  announce(Call.Marked, CpuLabel, ForkedReason);
  return runOnCpu(Call, std::nullopt);
}

bool Runtime::runAnywhere(const Request &Call, unsigned Seed) {
  std::vector<Accelerator *> All;
  for (Backend Kind : AllBackends)
    if (!InheritedDriver && !Exiting)
      for (const auto &Target : devicesOf(Kind))
        All.push_back(Target.get());
  std::uint64_t Draw = abi::hashPage(abi::hashPage(++Draws + (Seed << 16)));
  if (std::size_t Pick = Draw % (All.size() + 2); Pick <= All.size())
    return Pick < All.size() ? runOnNamed(*All[Pick], Call) : runOnCpu(Call, std::nullopt);
  return runAsAsked(Call.Marked);
}

/// Loading OpenCL on a machine with no GPU would only start a compiler for the CPU.
bool Runtime::mayHaveGpu(Backend Kind) const {
  constexpr const char *Nodes[] = {"/dev/dri",       "/dev/kfd",   "/dev/dxg",
                                   "/dev/nvidiactl", "/dev/mali0", "/dev/kgsl-3d0"};
  if (Devices.isLoaded(Kind))
    return true;
  return !Exiting &&
         (Kind == Backend::Cuda || !UsesInstalledDevices ||
          std::ranges::any_of(Nodes, [](const char *Node) { return access(Node, F_OK) == 0; }));
}

choice::Demand Runtime::describeDemand(const Request &Call, std::uint64_t Ticks, bool Repeats) {
  const Loop &Marked = Call.Marked;
  const abi::Plan &Plan = Marked.Plan;
  std::uint64_t Visits = cpu::estimateVisits(Plan.Native, Marked.Values.data());
  std::vector<ByteRange> Read, Written;
  std::uint64_t Unknown = 0;
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A) {
    const Footprint &Print = Call.Checked.Found.Footprints[A];
    if (!Print.Bounded || (!Print.Exact && Print.Hull.size() / 64 > Visits))
      Unknown += Visits / Plan.Accesses.size() * Plan.Accesses[A].Size;
    else
      (Plan.Accesses[A].Kind == abi::AccessKind::Read ? Read : Written).push_back(Print.Hull);
  }
  RangeSet Inputs(std::move(Read)), Outputs(std::move(Written)), All = Inputs | Outputs;
  const Residency &Data = Call.Data;
  auto IsBuilt = [](const auto &Entry) { return Entry.second.Main.Handle != nullptr; };
  bool Fits = Chosen.Devices.MemoryLimit == 0 || All.bytes() <= Chosen.Devices.MemoryLimit;
  bool WasThere = Marked.Past.GpuStreak != 0 && !Data.present().empty();
  return {.Ticks = Ticks,
          .Threads = Processors.threads(),
          .Bytes = All.bytes() + Unknown,
          .WrittenBytes = Outputs.bytes(),
          .MissingBytes = (Inputs - Data.present()).bytes() + (WasThere ? 0 : Unknown),
          .StaleBytes = (Unknown != 0 ? Data.stale() : All & Data.stale()).bytes(),
          .MayStay = Repeats && Fits && (Call.CallerIsChecked || !Data.kept().empty()),
          .IsWaitedFor = Marked.ReportsStatus,
          .DriverStarted = Devices.startedDriver(),
          .KernelBuilt = std::ranges::any_of(Marked.Built, IsBuilt)};
}

bool Runtime::runOnGpu(const Request &Call, const choice::Demand &Wanted, Why Reason) {
  Loop &Marked = Call.Marked;
  const Usage &Used = Marked.Record.Used;
  bool IsTimed = Wanted.KernelBuilt && choice::Chooser::timesGpu(Marked.Past, Wanted);
  if (IsTimed)
    Call.Data.wait();
  std::uint64_t Copied = Used.BytesToDevice + Used.BytesToHost;
  double Start = IsTimed ? now() : 0;
  noteChoice(Marked, Reason);
  if (!offerToGpus(Call)) {
    --Marked.Record.Choices[static_cast<unsigned>(Reason)];
    return false;
  }
  if (IsTimed)
    Call.Data.wait();
  // Where copies are part of the time, they are taken out at a rate that leaves the kernel enough.
  constexpr double FastestBus = 25e9;
  double Copying = static_cast<double>(Used.BytesToDevice + Used.BytesToHost - Copied) / FastestBus;
  bool Tells = IsTimed && (Copying == 0 || now() - Start > 8 * Copying);
  choice::Chooser::noteGpu(Marked.Past, Wanted, Tells ? now() - Start - Copying : -1,
                           Used.BytesToDevice + Used.BytesToHost);
  return true;
}

bool Runtime::runWhereFastest(Loop &Marked, std::uint64_t *Slots, Residency &Data,
                              bool CallerIsChecked) {
  const abi::NativePlan &Native = Marked.Plan.Native;
  cpu::FloatStateGuard Floats;
  std::uint64_t Ticks = cpu::estimateTicks(Native, Marked.Values.data());
  // A loop of unknown length gets the benefit of the doubt, and so does one near the GPU's data.
  bool MayBeSmall = !Native.Costs.empty() && Data.present().empty();
  bool IsSmall = !Native.Uneven && Ticks < choice::smallTicks(Native);
  if (MayBeSmall && IsSmall)
    return keepOriginal(Marked, Why::TooSmall);
  bool Repeats = Marked.isChecked();
  bool IsUnmeasured =
      Native.Uneven && Marked.Past.Work.predict(Ticks) < 0 && Marked.Past.ProbePause == 0;
  if (!Repeats && !IsUnmeasured &&
      !Marked.Past.affordsCheck(std::max(Ticks, measuredTicks(Marked))) && MayBeSmall)
    return keepOriginal(Marked, Why::CheckTooDear);
  double Start = Repeats ? 0 : now();
  Verdict &Checked = Marked.check();
  if (!Repeats)
    Marked.Past.noteCheck(now() - Start);
  if (!Checked.Refusal.empty())
    return runSequentially(Marked, Checked.Refusal);

  Request Call = {Marked, Checked, Data, CallerIsChecked, Slots};
  Why Reason = Marked.SuitsNoGpu || InheritedDriver ? Why::NoGpu : Why::CpuIsFaster;
  if (!Native.Failure.empty()) {
    if (Reason == Why::NoGpu)
      return InheritedDriver ? runInChild(Call) : runSequentially(Marked, Native.Failure);
    return offerToGpus(Call) || runSequentially(Marked, concat(GpuProblems, "; ", Native.Failure));
  }
  // No GPU starts a kernel faster than this.
  constexpr double Quick = 5e-6;
  if (double Host = Marked.Past.Host.predict(Ticks);
      Reason != Why::NoGpu && (Host < 0 || Host > Quick || !Data.present().empty())) {
    choice::Demand Wanted = describeDemand(Call, Ticks, Repeats);
    Reason = Choices.choose(Marked.Past, Wanted);
    if (isForGpu(Reason) && runOnGpu(Call, Wanted, Reason))
      return true;
    if (isForGpu(Reason)) {
      Reason = Why::NoGpu;
      Marked.Past.GpuStreak = 0;
    }
  }
  if (IsSmall)
    return keepOriginal(Marked, Why::TooSmall);
  if (Marked.Past.skipsProbe())
    return keepOriginal(Marked, Why::ProbeTooDear);
  using Runner = choice::Race::Runner;
  Runner Next = Marked.Past.Host.choose(Ticks, Native.Uneven, Processors.startedThreads());
  if (Next != Runner::Cpu) {
    RacedTicks = Ticks;
    return keepOriginal(Marked,
                        Next == Runner::Original ? Why::OriginalIsFaster : Why::OriginalOnTrial);
  }
  try {
    return runOnCpu(Call, Reason);
  } catch (const Refusal &) {
    // Every bail-out must be seen if it is an error.
    if (!Marked.Plan.RequireParallel)
      Marked.Past.noteWastedProbe();
    throw;
  }
}

} // namespace parloop::runtime
