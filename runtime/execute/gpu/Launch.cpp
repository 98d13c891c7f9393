#include "runtime/execute/gpu/Launch.h"
#include "runtime/check/Reasons.h"
#include "runtime/execute/gpu/Atomics.h"
#include "runtime/execute/gpu/Forecasts.h"
#include "runtime/execute/gpu/Grid.h"

#include <cmath>

namespace parloop::runtime {

PreparationInputs::PreparationInputs(const abi::Plan &Plan) {
  OfGuard = Plan.ExitsDepend.Values;
  for (const abi::Base &Own : Plan.Bases)
    OfGuard.insert(OfGuard.end(), Own.Depends.Values.begin(), Own.Depends.Values.end());
  if (Plan.PoolBytes != abi::None)
    OfStrategies.push_back(Plan.PoolBytes);
  for (const abi::Strategy &Way : Plan.Strategies) {
    for (abi::NodeId Id : {Way.Assumes.Condition, Way.Steps[0].Grid.Length})
      if (Id != abi::None)
        OfStrategies.push_back(Id);
    for (const abi::Extent &Along : Way.Steps[0].Grid.Extents)
      if (Along.GridLevel == abi::None)
        OfStrategies.push_back(Along.Count);
  }
}

/// Where the last launch found its data. The next needs no more than this, if nothing has moved.
struct Launch::Preparation : Memo {
  Residency::State When;
  Traffic Moved; ///< Empty unless When is set.
  std::vector<BasePlace> Bases;
  std::vector<WindowPlace> Windows;
  Buffer PageTable;
  Premises Assumed;
  /// What findSweep() gives for Chosen, once it has been asked.
  std::optional<std::shared_ptr<const Sweep>> Fusible;
  /// The values of the PreparationInputs. Those of the guard matter only if something is assumed.
  std::vector<std::uint64_t> Guarded, Tuned;

  // A schedule is slow to choose, and outlasts the rest.
  Schedule Chosen;
  const Program *ChosenFor = nullptr;
  std::uint64_t Allowed = 0;
  IndependentLevels Levels = {};
  /// Chosen lays out the one at Current.
  std::vector<Choice> Rivals;
  std::size_t Current = 0;
  std::shared_ptr<Contest> Timing; ///< Null if there is only one.
};

/// Over all grid levels, up to the largest number there is. Long iterations count as several.
static std::uint64_t totalIterations(const Request &Call) {
  std::uint64_t Total = 1;
  for (abi::NodeId Count : Call.Plan.Grid)
    if (__builtin_mul_overflow(Total, std::max<std::uint64_t>(Call.Values[Count], 1), &Total))
      return UINT64_MAX;
  constexpr std::uint64_t UsualTicks = 64;
  return std::max(Total, Call.ticks() / UsualTicks);
}

Launch::Launch(Request &Call, Accelerator &Target, Program &Code, const PreparationInputs &Inputs,
               const GpuOptions &Options)
    : Call(Call), Plan(Call.Plan), Target(Target), Code(Code), Options(Options),
      Memory(Plan, Target, Call.Data, Call.Marked.Record.Used), Arguments(Call, Target, Code),
      Inputs(Inputs), Data(Call.Data), Ready(memoIn<Preparation>(Call.Checked->ForGpu)) {
  Ready.Bases.resize(Plan.Bases.size());
  Ready.Windows.resize(Plan.WindowCount);
  Arguments.Bases = Ready.Bases;
  Arguments.Windows = Ready.Windows;
}

std::vector<BasePlace> &Launch::bases() { return Ready.Bases; }
std::vector<WindowPlace> &Launch::windows() { return Ready.Windows; }

Circumstances Launch::circumstances(Separation Known) const {
  return {Call, &Needed, std::move(Known), Target.Driver->Info, Code, Options.Effort};
}

double Launch::sliceSeconds() const {
  // The bits of a sum must not depend on whether a handler is installed.
  double Otherwise = Call.WantsInterruption || Plan.ReordersFloats ? HandlerSliceSeconds : 0;
  return Options.SliceSeconds.value_or(Target.Driver->Info.MayHaveWatchdog ? WatchdogSliceSeconds
                                                                           : Otherwise);
}

Outcome Launch::describe(const Schedule &Chosen, const Grid &Threads) const {
  Outcome Ran = {.Device = Target.Label.c_str(),
                 .Kernel = Plan.Kernels[Chosen.Strategy->Steps[0].Code].Name,
                 .First = Call.Part.First};
  if (Call.IsDescribed) {
    Ran.Ticks = static_cast<double>(Call.ticks());
    Ran.BusyShare = busyShare(Threads, Target.Driver->Info);
    Ran.DeviceText = Target.describe();
    for (const Schedule &Part : Chosen.Earlier) {
      Ran.GridText += describeGrid(Part.Iterate.Threads) + ", then ";
      Ran.BusyShare = std::max(Ran.BusyShare, busyShare(Part.Iterate.Threads, Target.Driver->Info));
    }
    Ran.GridText += describeGrid(Threads);
  }
  return Ran;
}

void Launch::resetPreparation() {
  Ready.When = {};
  Ready.Moved = {};
  Ready.Assumed.clear();
}

void Launch::arrange() {
  Memory.arrange(Needed);
  Ready.Fusible.reset();
  for (std::uint32_t Base = 0; Base < Plan.Bases.size(); ++Base) {
    const Segment *S = Memory.segmentOfBase(Base);
    Ready.Bases[Base] = S ? BasePlace{S->buffer(), S->Origin} : BasePlace();
  }
}

void Launch::build(const Choice &Wanted) {
  if (Code.has(Wanted))
    return;
  double Start = now();
  Code.build(Plan, Target, Options.PrefersSpirv, Wanted);
  Call.Marked.Record.Used.spend(Activity::Build, Interval::since(Start));
}

Choice Launch::choose(const Circumstances &Given, std::uint64_t &Allowed) {
  for (;; Allowed = allowedStrategies(Given)) {
    Choice Chosen = chooseStrategies(Given, Allowed);
    if (Code.has(Chosen))
      return Chosen;
    build(Chosen);
  }
}

void Launch::takeTurn() {
  if (!Ready.Timing || Call.SecondsToBeat != 0)
    return;
  Turn = Ready.Timing->next();
  if (Turn.Rival == Ready.Current)
    return;
  const Choice &Next = Ready.Rivals[Turn.Rival];
  build(Next);
  Circumstances Given =
      circumstances({Ready.Levels, [](std::size_t, std::size_t) { return true; }});
  Given.Needed = nullptr;
  std::uint64_t Fitting = allowedStrategies(Given);
  if (std::ranges::any_of(
          Next, [&](auto *Way) { return !(Fitting >> (Way - Plan.Strategies.data()) & 1); }))
    return;
  Ready.Chosen = layOut(Given, Next);
  Ready.Current = Turn.Rival;
  Ready.Fusible.reset();
}

void Launch::chooseStrategy(const Separation &Known) {
  Circumstances Given = circumstances(Known);
  std::uint64_t Allowed = allowedStrategies(Given);
  std::vector<std::uint64_t> Tuned = valuesOf(Call.Values, Inputs.OfStrategies);
  // Where a window tells how long the rows are, they may change while the findings do not.
  bool MayDiffer = Tuned != Ready.Tuned || Known.Levels != Ready.Levels ||
                   (Plan.WindowCount != 0 && !Tuned.empty());
  if (Ready.ChosenFor == &Code && Ready.Allowed == Allowed && !MayDiffer)
    return;
  Choice Guess = choose(Given, Allowed);
  Ready.Chosen = layOut(Given, Guess);
  Ready.Rivals = findRivals(Given, Allowed, Guess);
  Ready.Current = 0;
  Ready.Timing = nullptr;
  if (Ready.Rivals.size() > 1) {
    constexpr std::size_t MostContests = 64;
    std::vector<std::uint64_t> Key = valuesOf(Call.Values, Plan.Grid);
    Key.insert(Key.end(), Tuned.begin(), Tuned.end());
    Key.insert(Key.end(), {Allowed, Call.Part.size(), Ready.Rivals.size()});
    if (!Code.Contests.contains(Key) && Code.Contests.size() == MostContests)
      Code.Contests.takeOldest();
    std::shared_ptr<Contest> &Own = Code.Contests.use(std::move(Key));
    Ready.Timing = Own = Own ? Own : std::make_shared<Contest>(Ready.Rivals.size());
  }
  Ready.ChosenFor = &Code;
  Ready.Allowed = Allowed;
  Ready.Levels = Known.Levels;
  Ready.Tuned = std::move(Tuned);
}

/// With All, its inputs are on the device, and its writes are already on record. With Part, that
/// holds but for the bytes that the host has claimed in between, which have now gone up again. A
/// sample or a source term in a time loop then costs the same however many rows the grid has.
Launch::Reuse Launch::reusePreparation() {
  if (Ready.When.Owner == 0 || !hasValues(Call.Values, Inputs.OfStrategies, Ready.Tuned) ||
      (!Ready.Assumed.empty() && !hasValues(Call.Values, Inputs.OfGuard, Ready.Guarded)))
    return Reuse::None;
  for (const auto &[Found, Version] : Ready.Assumed)
    if (Found->Version != Version)
      return Reuse::None;
  if (Ready.When == Data.state())
    return Reuse::All;
  std::optional<RangeSet> Lost = Call.CallerIsChecked ? Data.lostSince(Ready.When) : std::nullopt;
  if (!Lost)
    return Reuse::None;
  try {
    Memory.uploadInputs(Ready.Moved.within(*Lost));
  } catch (const Refusal &) {
    // Some padding has been unmapped since, and a new preparation will do without it.
    return Reuse::None;
  }
  return Reuse::Part;
}

void Launch::commit(Reuse Reused, bool MayReuse) {
  if (Reused == Reuse::All)
    return;
  Residency::State Before = Data.state();
  Memory.commit();
  if (Plan.hasAtomics())
    publishAtomics(Call, Needed);
  if (!Call.CallerIsChecked)
    Memory.writeBack();
  if (!MayReuse)
    return;
  Ready.When = Before;
  if (Reused == Reuse::None)
    Ready.Moved = Memory.takeTraffic();
}

void Launch::undo(std::string_view Reason) {
  if (Ready.Moved.writesTo(Data.stale()) || !Memory.undo())
    throw Target.lostData(Reason);
}

/// Runs the start of \p Part and takes it off, or returns why the launch is better given up. A loop
/// with few iterations takes as long for a slice as for the whole, so the wait has a limit.
std::optional<Outcome> Launch::tryFirstSlice(RangeRunner &Runner, const Mapping &Threads,
                                             Iterations &Part) {
  constexpr std::uint64_t Share = 32, Waves = 2;
  constexpr double Patience = 0.2;
  std::uint64_t Length = std::max(Part.size() / Share, Waves * Threads.iterationsToFill());
  // Cutting this launch alone would give it other bits than the next.
  if (Plan.ReordersFloats || Length > Part.size() / 2)
    Length = Part.size();
  double Fraction = static_cast<double>(Length) / static_cast<double>(Part.size());
  Target.finish();
  double Start = now();
  Runner.run({Part.First, Part.First + Length});
  Part.First += Length;
  if (!Target.finishWithin(Patience * Call.SecondsToBeat)) {
    Target.abandon();
    return Outcome{
        .Declined = true, .Seconds = (now() - Start) / Fraction, .AbandonedFraction = Fraction};
  }
  double Whole = (now() - Start) / Fraction;
  if (Whole * (1 - Fraction) > Call.SecondsToBeat)
    return Outcome{.Declined = true, .Seconds = Whole};
  return std::nullopt;
}

/// A kernel that has never run may fail to start, and the loop can then still run elsewhere.
std::optional<Forecast> Launch::expect(const Schedule &Chosen) {
  if (!Code.HasRun || &Chosen != &Ready.Chosen)
    return std::nullopt;
  if (!Ready.Fusible)
    Ready.Fusible = findSweep(Call, Chosen, Ready.Bases);
  return forecast(Call, Chosen, Target.Driver->Info, *Ready.Fusible);
}

/// Runs \p Chosen once, and returns the abi::Stop. It has been undone if it has stopped or
/// declined.
std::uint32_t Launch::execute(const Schedule &Chosen, Reuse Reused, Outcome &Ran) {
  Arguments.Expected = expect(Chosen);
  Arguments.LeavesResults =
      Call.Marked.HasResults && !Arguments.IsWatched && Code.Results.wantsToLeave(Call, Target);
  Steps Whole(Arguments, Chosen);
  Slices Runner(Whole, Call, Target, Chosen.Iterate, sliceSeconds(),
                isInspector(Plan, *Chosen.Strategy) ? Code.InspectorPace : Code.Pace,
                Plan.ReordersFloats);
  Ran = describe(Chosen, Chosen.Iterate.Threads);
  bool IsTimed = Call.IsTimed || Turn.IsTimed;
  IsTimed ? Target.finish() : Target.limitQueue();
  double Start = IsTimed ? now() : 0;
  // A kernel that fails the first time may yet run elsewhere. Drivers for CPUs compile it as it
  // starts, when the program must be guarded from their compiler.
  bool Waits = IsTimed || Arguments.needsStatus() || !Code.HasRun || !Target.Driver->Info.IsGpu ||
               (!Call.CallerIsChecked && Reused == Reuse::None);
  std::uint64_t LaunchesBefore = Target.launches();
  std::uint32_t Stop = abi::Finished;
  try {
    try {
      Iterations Part = Call.Part;
      if (auto GivenUp = Call.SecondsToBeat != 0 ? tryFirstSlice(Runner, Chosen.Iterate, Part)
                                                 : std::nullopt) {
        undo("it was too slow");
        Ran = std::move(*GivenUp);
        return abi::Finished;
      }
      if (Part.size() != 0)
        Runner.run(Part);
      if (Waits)
        Stop = Whole.awaitResults();
      else
        Target.noteUnconfirmed();
    } catch (const Interruption &) {
      undo("it was interrupted");
      throw;
    } catch (const DeviceError &Error) {
      if (Target.launches() != LaunchesBefore)
        undo(Error.Reason);
      throw;
    }
    Code.HasRun = true;
    Ran.Slices = Whole.ranges();
    Ran.Seconds = IsTimed ? now() - Start : -1;
    if (Turn.IsTimed)
      Ready.Timing->report(Turn, Turn.Rival == Ready.Current ? Ran.Seconds : INFINITY);
    if (Stop != abi::Finished)
      undo(explainStop(Plan, Stop));
  } catch (const std::bad_alloc &) {
    throw Target.lostData("the host is out of memory");
  }
  return Stop;
}

/// The inspector's results stand, unless later launches would add up their floats in another order.
bool Launch::mustRepeat(Guard &Checks) {
  // An earlier part may have teams too, or add up a long sum in pieces.
  const abi::GridRule &Rule = Ready.Chosen.Strategy->Steps[0].Grid;
  bool Regroups = hasTeams(Rule) || usesMatrixUnits(Plan, Rule) || !Ready.Chosen.Earlier.empty();
  return (Plan.ReordersFloats || (Regroups && Plan.Accuracy != abi::Accuracy::Exact)) &&
         Checks.outlastsLaunch();
}

Outcome Launch::runAfresh() {
  resetPreparation();
  Needed = findReach(Plan, Call.found(), totalIterations(Call), Data.present(), Call.Rows.get());
  if (Call.Rows && !Needed.Doubt.empty())
    throw Refusal{Needed.Doubt};
  Guard Checks(Arguments, Needed, Code);
  for (double Wasted = 0;;) {
    if (Plan.hasAtomics())
      releaseAtomics(Call, Needed);
    arrange();
    Memory.uploadInputs({Plan, Needed});
    Checks.prepare(Memory, Ready.Windows);
    Separation Known = Checks.separation();
    chooseStrategy(Known);
    takeTurn();
    Checks.choose(Ready.Rivals[Ready.Current]);
    if (Checks.isWatched() || Plan.productMayNeedUndo())
      Memory.takeBackup();
    Outcome Ran;
    std::optional<Schedule> Inspection;
    if (Checks.inspects()) {
      Choice Inspector = {&chooseInspector(circumstances(Known))};
      build(Inspector);
      Inspection = layOut(circumstances(Known), Inspector);
    }
    std::uint32_t Stop = execute(Inspection ? *Inspection : Ready.Chosen, Reuse::None, Ran);
    Ran.CheckSeconds = Wasted;
    Wasted += std::max(Ran.Seconds, 0.0);
    if (Ran.Declined)
      return Ran;
    if (Stop != abi::Finished) {
      Checks.noteStop(Stop);
    } else if (Checks.inspects() && mustRepeat(Checks)) {
      undo("it had to be repeated");
      Checks.endInspection();
    } else {
      conclude(Checks);
      return Ran;
    }
  }
}

void Launch::conclude(Guard &Checks) {
  try {
    std::optional<Premises> Assumed = Checks.remember();
    Ready.Assumed = Assumed.value_or(Premises());
    Ready.Guarded = valuesOf(Call.Values, Inputs.OfGuard);
    Ready.PageTable = Arguments.PageTable;
    commit(Reuse::None, Assumed && !Plan.productMayNeedUndo() && !Plan.hasAtomics());
  } catch (const std::bad_alloc &) {
    throw Target.lostData("the host is out of memory");
  }
}

void Launch::passOnResults() {
  if (!Arguments.LeavesResults)
    return Code.Results.noteAwaited(Call);
  try {
    Code.Results.leave(Call, Target, Arguments.Status);
  } catch (const DeviceError &Error) {
    if (!Error.OutOfMemory)
      throw;
    Arguments.readStatus();
  }
}

Outcome Launch::run() {
  Outcome Ran = runKernels();
  try {
    if (Call.Marked.HasResults && !Ran.Declined)
      passOnResults();
  } catch (const DeviceError &Error) {
    throw Target.lostData(Error.Reason);
  } catch (const std::bad_alloc &) {
    throw Target.lostData("the host is out of memory");
  }
  return Ran;
}

Outcome Launch::runKernels() {
  Reuse Reused = Call.SecondsToBeat == 0 ? reusePreparation() : Reuse::None;
  if (Reused == Reuse::None)
    return runAfresh();
  Arguments.PageTable = Ready.PageTable;
  takeTurn();
  Outcome Ran;
  if (std::uint32_t Stop = execute(Ready.Chosen, Reused, Ran); Stop != abi::Finished)
    throwStop(Plan, Stop);
  try {
    // Its writes are on record, but another loop may have inspected those bytes since.
    Data.Inspected.noteChange(Ready.Moved.Exact, Ready.Moved.Written);
    Data.Inspected.noteChange(Ready.Moved.Inexact, Ready.Moved.Written);
    commit(Reused, /*MayReuse=*/true);
  } catch (const std::bad_alloc &) {
    throw Target.lostData("the host is out of memory");
  }
  return Ran;
}

} // namespace parloop::runtime
