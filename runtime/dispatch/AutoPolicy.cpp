#include "runtime/dispatch/AutoPolicy.h"
#include "runtime/support/Allocation.h"

#include <bit>

namespace parloop::runtime {

/// About when the process started.
static const double LoadTime = now();
/// A launch that takes this long on the host is not given to a GPU that has never been timed on it.
static constexpr double TrialSeconds = 0.02;

namespace {

/// The bytes of the launches that share a verdict.
struct Extents : Memo {
  explicit Extents(const Request &Call);

  RangeSet Inputs, Outputs, All;
  /// A guess at those whose addresses only an inspector could tell.
  std::uint64_t Unknown = 0;
  /// They are part of the working set.
  bool AreCounted = false;
};

} // namespace

/// The bytes that \p Visited bytes of accesses through \p Base may cover. However often a table is
/// read, it is no larger than its variable or its block of the heap.
static std::uint64_t guessBytes(const Request &Call, const abi::Base &Base, std::uint64_t Visited) {
  constexpr std::uint64_t WorthALook = 1 << 20;
  if (Base.Paged || Visited < WorthALook)
    return Visited;
  std::uint64_t Size =
      Base.Size != 0 ? Base.Size : guessAllocation(Call.Values[Base.Address]).size();
  return Size != 0 ? std::min(Size, Visited) : Visited;
}

Extents::Extents(const Request &Call) {
  const abi::Plan &Plan = Call.Plan;
  std::uint64_t Visits = estimateVisits(Plan.Native, Call.Values.data());
  std::vector<ByteRange> Read, Written;
  std::vector<std::uint64_t> Visited(Plan.Bases.size());
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A) {
    const Footprint &Print = Call.found().Footprints[A];
    if (!Print.Bounded || (!Print.Exact && Print.Hull.size() / 64 > Visits))
      Visited[Plan.Accesses[A].Base] += Visits / Plan.Accesses.size() * Plan.Accesses[A].Size;
    else
      (Plan.Accesses[A].Kind == abi::AccessKind::Read ? Read : Written).push_back(Print.Hull);
  }
  for (std::size_t Base = 0; Base < Visited.size(); ++Base)
    Unknown += guessBytes(Call, Plan.Bases[Base], Visited[Base]);
  Inputs = RangeSet(std::move(Read));
  Outputs = RangeSet(std::move(Written));
  All = Inputs | Outputs;
}

Demand AutoPolicy::describe(Attempt &Call) {
  auto &Own = memoIn<Extents>(Call.Checked->ForAuto, Call);
  Site &Where = Call.Where;
  std::uint64_t Fresh = 0;
  if (!std::exchange(Own.AreCounted, true)) {
    // A program that works through ever new data has no working set.
    if (constexpr std::size_t MostRanges = 4096; Used.count() > MostRanges) {
      Used = {};
      UsedBytes = 0;
    }
    Fresh = (Own.All - Used).bytes();
    Used |= Own.All;
    UsedBytes += Fresh;
    std::uint64_t More = Own.Unknown - std::min(Own.Unknown, Where.GuessedBytes);
    Where.GuessedBytes += More;
    UnknownBytes += More;
    Fresh += More;
  }
  const Residency &Data = Call.Data;
  std::uint64_t Unknown =
      Own.Unknown != 0 && Where.InspectedBytes != 0 ? Where.InspectedBytes : Own.Unknown;
  bool Fits = MemoryLimit == 0 || Own.All.bytes() <= MemoryLimit;
  Demand Wanted = {.Ticks = Call.ticks(),
                   .Threads = Cores.threads(),
                   .Bytes = Own.All.bytes() + Unknown,
                   .WrittenBytes = Own.Outputs.bytes(),
                   .MissingBytes = Own.Inputs.bytes() + Unknown,
                   .FreshBytes = Fresh,
                   .WorkingSet = UsedBytes + UnknownBytes,
                   .MayStay = Fits && !Data.IsExposedToHandlers &&
                              (Call.CallerIsChecked || !Data.kept().empty()),
                   .IsWaitedFor = Call.Marked.HasResults || Call.found().MayExit,
                   .IsUneven = Call.Plan.Native.Uneven,
                   .IsResumable = Call.Plan.IsResumable};
  if (Data.present().empty())
    return Wanted;
  Wanted.MissingBytes =
      (Own.Inputs - Data.present()).bytes() + (Where.FoundInspectedBytes ? 0 : Unknown);
  Wanted.StaleBytes = Own.Unknown != 0 ? Data.stale().bytes() : (Own.All & Data.stale()).bytes();
  Wanted.SpoiltBytes = (Own.Outputs & Data.present()).bytes();
  return Wanted;
}

Why AutoPolicy::choose(History &Past, const Demand &Wanted, const GpuState &Gpu) {
  Why Reason = Choices.choose(Past, Wanted, Gpu);
  if (awaitsGpu(Reason) && (Choices.wantsDriver(now() - LoadTime) || Devices.startedDriver()))
    Devices.startInBackground();
  return Reason;
}

/// An abandoned kernel still tells its time, if it is seen to end.
void AutoPolicy::watchAbandoned() {
  if (!Running || Devices.isOccupied())
    return;
  auto &[Past, Ticks, Start, Fraction] = *Running;
  Past.Gpu.set(Ticks, std::min(Past.Gpu.predict(Ticks), (now() - Start) / Fraction));
  Running.reset();
}

/// \p HostSeconds is what the host would take for \p Work.
bool AutoPolicy::runOnGpu(Attempt &Call, Request &Work, const Demand &Wanted, double HostSeconds) {
  History &Past = Call.Where.Past;
  Residency &Data = Call.Data;
  Work.IsTimed = Past.timesGpu(Wanted);
  if (HostSeconds >= TrialSeconds && !Past.Gpu.isKnown(Wanted.Ticks) &&
      8 * Devices.stateFor(Call.Marked).copySeconds(Data.stale().bytes()) < HostSeconds)
    Work.setTrial(HostSeconds);
  const Extents &Own = memoIn<Extents>(Call.Checked->ForAuto, Call);
  const std::uint64_t &Sent = Call.Marked.Record.Used.BytesToDevice;
  std::uint64_t Foreseen = Sent + (Own.Unknown != 0 ? (Own.All - Data.present()).bytes() : 0);
  std::optional<Outcome> Ran = Routes.offerToGpus(Call, Work);
  if (!Ran)
    return false;
  double Share = static_cast<double>(Work.Part.size()) / static_cast<double>(Call.iterations());
  if (!Ran->Declined) {
    Choices.noteGpu(Past, Wanted, Ran->Seconds / Share, Ran->CheckSeconds);
    Call.Where.FoundInspectedBytes = Sent <= Foreseen;
    if (Sent > Foreseen)
      Call.Where.InspectedBytes = Sent - Foreseen;
    return true;
  }
  double Fraction = Ran->AbandonedFraction;
  // Until it is seen to end, an abandoned kernel counts as far slower than the host.
  Past.Gpu.set(Wanted.Ticks, std::max(Ran->Seconds, Fraction != 0 ? 4 * HostSeconds : 0) / Share);
  if (Fraction != 0)
    Running.emplace(Past, Wanted.Ticks, now() - Ran->Seconds * Fraction, Fraction * Share);
  return false;
}

/// Times a long launch as it runs on the CPU, gets a GPU ready meanwhile if the rest is worth that,
/// and hands the rest over.
class AutoPolicy::Migration final : public Courtesy {
public:
  Migration(AutoPolicy &Policy, Attempt &Call, const Demand &Wanted)
      : Courtesy(Call), Policy(Policy), Wanted(Wanted) {
    const History &Past = Call.Where.Past;
    double Host = Past.hostSeconds(Wanted);
    MayTakeOver =
        Wanted.IsResumable && (!Past.Host.isKnown(Wanted.Ticks) || Policy.Running ||
                               (Host >= 2 * TrialSeconds && Past.gpuSeconds(Wanted) < Host));
  }

  bool wantsPause(double Fraction, double Seconds) override {
    Policy.watchAbandoned();
    Moves = MayTakeOver && gainsFromMove(Fraction, Seconds);
    return Courtesy::wantsPause(Fraction, Seconds) || Moves;
  }

  bool pause(std::optional<Iterations> Rest) override {
    Courtesy::pause(Rest);
    if (!std::exchange(Moves, false) || !Rest)
      return false;
    Request Work = Call.remainder(*Rest);
    std::optional<Why> OnHost = std::exchange(Call.Reason, Why::GpuIsFaster);
    try {
      if (Policy.runOnGpu(Call, Work, Wanted, Remaining))
        return true;
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): the CPU can go on.
    }
    Call.Reason = OnHost;
    MayTakeOver = Policy.Running.has_value();
    return false;
  }

private:
  bool gainsFromMove(double Fraction, double Seconds) {
    constexpr double StartSeconds = 0.3;
    Gpus &Devices = Policy.Devices;
    GpuState Gpu = Devices.stateFor(Call.Marked);
    Remaining = Seconds / Fraction - Seconds;
    double Gain = Remaining - (1 - Fraction) * Call.Where.Past.gpuSeconds(Wanted) -
                  Gpu.copySeconds(Wanted.Bytes + Wanted.WrittenBytes);
    if (Gain < std::max(TrialSeconds, Remaining / 5))
      return false;
    if (Gain > StartSeconds)
      Devices.startInBackground();
    if (Devices.isStarted() && !Gpu.HasKernel)
      Devices.wantKernels(Call, Wanted.Bytes);
    return Gpu.IsReady && Gpu.HasKernel;
  }

  AutoPolicy &Policy;
  const Demand &Wanted;
  /// What the CPU would still take.
  double Remaining = 0;
  bool Moves = false;
};

bool AutoPolicy::keepOriginal(Attempt &Call, Why Reason) {
  if (Call.HasDetoured)
    Report.noteDetour(Call.Marked, "the host", Call.Problems);
  // If `cpu` will not run it, this is the time that a GPU has to beat.
  if (Reason == Why::ProbeTooDear || Reason == Why::OriginalIsSettled)
    Call.TimesOriginal = Call.Where.Past.Host.Original.samples(Call.ticks()) < 3;
  Report.noteOriginal(Call.Marked, Reason);
  return false;
}

static bool isSmall(const Request &Call) {
  const abi::NativePlan &Native = Call.Plan.Native;
  return !Native.Uneven && !Native.Costs.empty() && Call.ticks() < smallTicks(Call.Plan);
}

/// Leaves the loop's launches of this size to the original loop for good. If that is small, so it
/// does the smaller ones, which then need no lock.
static void settleOnOriginal(Site &Where, std::uint64_t Ticks) {
  unsigned Size = std::bit_width(Ticks);
  auto &Settled = Where.Past.SettledOnCpu;
  Settled[Size] = false;
  // The shortcut's count may be a little low, so it can let through a launch of the next size.
  std::span Near(Settled.data(), Size + 2);
  if (Ticks >= 4 * smallTicks(Where.Marked.Plan) || std::ranges::count(Near, true) != 0)
    return;
  std::ranges::fill(Near, false);
  if (Where.Quick)
    Where.Quick->Limit = std::max<std::uint64_t>(Where.Quick->Limit, std::uint64_t{1} << Size);
}

namespace {

/// Ends a launch once it has shown that it is not brief.
struct Stopwatch final : Supervisor {
  static constexpr double Brief = 20e-6;

  Stopwatch() {
    Period = 0;
    OnlyStops = true;
  }
  bool wantsPause(double, double Seconds) override { return Seconds > Brief; }
  bool pause(std::optional<Iterations>) override { return true; }
};

} // namespace

/// Whether a loop of unknown length that looks small is so. Its results must all come from the same
/// code, so it is timed on copies of its arrays.
bool AutoPolicy::provesBrief(Attempt &Call) {
  constexpr std::uint64_t CheapToCopy = 1 << 20;
  if (!Call.Plan.Native.Uneven || Call.ticks() >= 4 * smallTicks(Call.Plan) ||
      !Call.Data.present().empty() ||
      memoIn<Extents>(Call.Checked->ForAuto, Call).All.bytes() > CheapToCopy)
    return false;
  // The first run also loads the code.
  for (int Run = 0; Run < 2; ++Run) {
    Stopwatch Watcher;
    Outcome Ran = Routes.runWithoutEffect(Call, Watcher);
    if (Ran.Declined || !Ran.WasTakenOver)
      return true;
    if (Ran.Seconds > 1e3 * Stopwatch::Brief)
      break;
  }
  return false;
}

/// With \p Wanted, a GPU may yet take the launch over.
bool AutoPolicy::runOnHost(Attempt &Call, Why Reason, const Demand *Wanted) {
  Site &Where = Call.Where;
  History &Past = Where.Past;
  const abi::NativePlan &Native = Call.Plan.Native;
  std::uint64_t Ticks = Call.ticks();
  Where.FoundInspectedBytes = false;
  bool IsFixed = Where.IsFixed;
  std::optional<bool> &Settled = Past.SettledOnCpu[std::bit_width(Ticks)];
  if (isSmall(Call))
    return keepOriginal(Call, Why::TooSmall);
  if (IsFixed && !Settled.has_value() && provesBrief(Call))
    settleOnOriginal(Where, Ticks);
  if (Settled == false)
    return keepOriginal(Call, Why::OriginalIsSettled);
  Past.SecondsSoFar += Past.originalSeconds(Ticks);
  // After a GPU's refusal, the user must be told whether the loop can run in parallel at all.
  // The original loop of a search may end at any time, so it cannot be put on trial.
  if (!Call.WasRefused && !IsFixed && !Call.Plan.Search) {
    if (!Where.Rival.isHopeful(Call) && Past.skipsProbe(Ticks))
      return keepOriginal(Call, Why::ProbeTooDear);
    using Runner = HostChooser::Runner;
    // The ticks are one thread's, so they say as little of OpenMP's time as of an uneven loop's.
    bool IsShared = Call.Plan.OriginalIsParallel;
    if (Runner Next = Past.Host.choose(Ticks, Native.Uneven || IsShared,
                                       IsShared ? 1 : Cores.startedThreads());
        Next != Runner::Cpu) {
      Call.TimesOriginal = true;
      return keepOriginal(Call,
                          Next == Runner::Original ? Why::OriginalIsFaster : Why::OriginalOnTrial);
    }
  }

  Call.Reason = Reason;
  Call.IsTimed = true;
  Call.MayDecline = !Call.WasRefused && !Settled.has_value();
  Call.IsDecisive = IsFixed && !Settled.has_value();
  if (Call.MayDecline && !IsFixed)
    Call.SecondsForSpans = Past.allowForSpans(Ticks, Native.Uneven ? Call.iterations() : 0);
  std::optional<Migration> Watcher;
  if (Wanted)
    Watcher.emplace(*this, Call, *Wanted);
  Outcome Ran;
  try {
    Ran = Routes.runOnCpu(Call, Watcher ? &*Watcher : nullptr);
  } catch (const Refusal &Refused) {
    if (Call.shrinksFor(Refused.Reason))
      throw;
    // Every bail-out must be seen if it is an error.
    if (!Call.Plan.RequireParallel)
      Past.noteWastedProbe();
    Where.AfterCpu.noteRefusal();
    throw;
  }
  if (Call.IsHandedOver)
    return true;
  if (IsFixed && Ran.Declined)
    settleOnOriginal(Where, Ticks);
  else if (IsFixed)
    Settled = true;
  if (Ran.Declined) {
    Past.ProbePause = std::max(Past.ProbePause, 1U);
    Past.DeclinedAfter = Call.SecondsForSpans != 0 ? Ran.CheckSeconds : 0;
    if (Ran.CheckSeconds != 0)
      Past.noteWastedProbe(Ran.CheckSeconds / secondsOf(Ticks + 1));
    // However long the loop turns out to be, so small a guess will be declined again.
    if (Where.Quick && Native.Uneven && !IsFixed)
      Where.Quick->Limit = smallTicks(Call.Plan);
    return keepOriginal(Call, Why::ProbeTooDear);
  }
  Where.AfterCpu.reset();
  Past.Host.Cpu.note(Ticks, Ran.Seconds + (Ran.HasInvested ? 0 : Ran.CheckSeconds));
  // The original loop would have taken no longer than the threads did between them.
  if (Ran.CheckSeconds > Ran.Seconds * (Ran.Threads - 1) && !Ran.StartedThreads && !Ran.HasInvested)
    Past.noteWastedProbe(Ran.CheckSeconds / (Ran.Seconds * Ran.Threads + 1e-6) - 1);
  else
    Past.ProbePause = 0;
  if (constexpr double Brief = 2e-6; Where.Quick && Native.Uneven && !IsFixed)
    Where.Quick->Limit = Ran.Seconds * Ran.Threads < Brief ? Ticks + 1 : 0;
  return true;
}

bool AutoPolicy::declinesUnchecked(Attempt &Call) {
  const abi::NativePlan &Native = Call.Plan.Native;
  // A loop near the GPU's data may be worth a launch however small it is.
  if (Native.Costs.empty() || !Call.Data.present().empty())
    return false;
  if (isSmall(Call))
    return !keepOriginal(Call, Why::TooSmall);
  History &Past = Call.Where.Past;
  std::uint64_t Ticks = Call.ticks();
  constexpr double TooShortForGpu = 50e-6;
  // A loop of unknown length gets the benefit of the doubt.
  bool IsUnmeasured = Native.Uneven && Past.Work.predict(Ticks) < 0 && Past.ProbePause == 0;
  if (Past.SettledOnCpu[std::bit_width(Ticks)] == false && secondsOf(Ticks) < TooShortForGpu)
    return !keepOriginal(Call, Why::OriginalIsSettled);
  if (Call.Where.IsFixed || Call.Marked.isChecked(Call.Values))
    return false;
  if (!IsUnmeasured && !Past.affordsCheck(Ticks, Native.Uneven, now()))
    return Call.Where.Rival.offerUnchecked(Call, /*IsLastChance=*/true) ||
           !keepOriginal(Call, Why::CheckTooDear);
  double Start = now();
  Call.Marked.check(Call.Values);
  Past.noteCheck(Start, now());
  return false;
}

bool AutoPolicy::run(Attempt &Call) {
  Site &Where = Call.Where;
  if (!Call.Marked.runsOn(abi::Target::Cpu)) {
    Routes.runOnBest(Call);
    return true;
  }
  if (Where.SuitsNoGpu || Devices.hasNone())
    return runOnHost(Call, Why::NoGpu, nullptr);
  if (Where.AfterCpu.skips())
    return runOnHost(Call, Why::CpuRefuses, nullptr);
  if (Where.AfterGpu.skips())
    return runOnHost(Call, Why::GpuRefuses, nullptr);
  // No GPU starts a kernel faster than this.
  constexpr double Quick = 4e-6;
  if (double Host = Where.Past.Host.predict(Call.ticks());
      Host >= 0 && Host < Quick && Call.Data.present().empty())
    return runOnHost(Call, Why::CpuIsFaster, nullptr);

  watchAbandoned();
  Demand Wanted = describe(Call);
  Why Reason = choose(Where.Past, Wanted, Devices.stateFor(Call.Marked));
  // Loops that ran once, before the GPU was wanted, are probably setting up.
  if (awaitsGpu(Reason) && Devices.isStarted())
    Devices.wantKernels(Call, Wanted.Bytes);
  if (!isForGpu(Reason))
    return runOnHost(Call, Reason, &Wanted);
  Call.Reason = Reason;
  if (runOnGpu(Call, Call, Wanted, Where.Past.hostSeconds(Wanted)))
    return true;
  if (!Call.HasDetoured)
    return runOnHost(Call, Why::CpuIsFaster, &Wanted);
  return runOnHost(Call, Where.SuitsNoGpu ? Why::NoGpu : Why::GpuRefuses, nullptr);
}

} // namespace parloop::runtime
