#include "compiler/cpu/Pipeline.h"

#include "compiler/cpu/Backend.h"
#include "compiler/cpu/Native.h"

#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace parloop::cpu {

static constexpr Pass<Context> Passes[] = {
    // First, since launches on any device need it.
    {"build-rehearsals", buildRehearsals},
    {"build-probes", buildProbes},
    {"build-tracker", buildTracker},
    {"choose-checks", chooseChecks},
    {"choose-levels", chooseLevels},
    // Before those that change Fast, from which it starts.
    {"schedule-nests", scheduleNests},
    {"tile-levels", tileLevels},
    {"unroll-windows", unrollWindows},
    // After the two above, which need the grid levels, and before the one that needs plain loops.
    {"range-levels", rangeLevels},
    {"reorder-sums", reorderSums},
    // After all that would take its branches for the loop's own.
    {"compare-reads", compareReads},
    {"combine-records", combineRecords},
};

std::vector<StringRef> passNames() { return namesOf(Passes); }

static void addStrategy(Context &C, abi::Assumptions Assumes, abi::NativeCode::Index Routine,
                        ArrayRef<std::vector<abi::NativeLevel>> Steps) {
  abi::Strategy &Added = C.Plans.Plan.Strategies.emplace_back(abi::Target::Cpu, std::move(Assumes));
  for (const std::vector<abi::NativeLevel> &Levels : Steps)
    Added.Steps.push_back({abi::StepKind::Iterate, Routine, {}, Levels});
  if (!C.Combine.Body.empty())
    Added.Steps.push_back({abi::StepKind::Combine, abi::NativeCode::CombineIndex});
}

static void addNests(Context &C, const NestRoutine &R, bool MustGain) {
  if (R.Body.empty())
    return;
  bool IsWidest = &R == &C.WidestNests;
  const Expr *Condition = MustGain ? C.B.logicalAnd(R.Condition, R.Gains) : R.Condition;
  abi::Assumptions Assumes = {.Condition = C.Plans.setupNode(Condition),
                              .IndependentLevels = R.IndependentLevels,
                              .IndependentNests = C.Plans.addClaims(R.Claims),
                              .DisjointBases = true,
                              .PrivateUpdates = !C.Plan.Updated.empty(),
                              .Instructions = IsWidest ? abi::InstructionSet::Widest
                                                       : abi::InstructionSet::Fast};
  C.Plan.ScratchBytes = std::max<uint64_t>(C.Plan.ScratchBytes, R.ScratchBytes);
  std::vector<std::vector<abi::NativeLevel>> Steps;
  for (const std::vector<NestRoutine::Level> &Levels : R.Steps) {
    Steps.emplace_back();
    for (const auto &[Count, Cut] : Levels)
      Steps.back().emplace_back(Cut).Count = C.Plans.setupNode(Count);
  }
  addStrategy(C, std::move(Assumes),
              IsWidest ? abi::NativeCode::WidestNestsIndex : abi::NativeCode::FastNestsIndex,
              Steps);
}

static void addStrategies(Context &C) {
  for (const NestRoutine *R : {&C.WidestNests, &C.FastNests})
    addNests(C, *R, /*MustGain=*/true);
  abi::Assumptions Fast = {.DisjointBases = C.Fast.DisjointBases,
                           .PrivateUpdates = !C.Plan.Updated.empty()};
  for (size_t Level = 1; Level < C.Levels.size(); ++Level)
    Fast.IndependentLevels |= C.Levels[Level].Independent << Level;
  Fast.Instructions = abi::InstructionSet::Widest;
  if (C.needsWidest())
    addStrategy(C, Fast, abi::NativeCode::WidestIndex, C.Levels);
  Fast.Instructions = abi::InstructionSet::Fast;
  addStrategy(C, Fast, abi::NativeCode::FastIndex, C.Levels);
  addStrategy(C, {}, abi::NativeCode::GeneralIndex, {{{.Ranged = true}}});
  // Only a launch that is told to prefer nests gets this far.
  for (const NestRoutine *R : {&C.WidestNests, &C.FastNests})
    addNests(C, *R, /*MustGain=*/false);
}

Outcome compile(const ParallelLoop &Loop, bool WithCode, PassRunner &Runner, PlanBuilder &Plans,
                NativeLoop &Result) {
  TimeTraceScope Timing("generate-cpu");
  Context C(Loop, Plans);
  estimateCosts(C);
  classifyAccesses(C);
  if (!WithCode && Loop.IR.Rehearsals.empty())
    return std::nullopt;
  for (const Capture &Taken : Loop.IR.Captures)
    Result.Slot =
        std::max<uint64_t>(Result.Slot, Taken.Slot + 1 + (Taken.ByValue ? Taken.Size / 8 : 0));
  C.Plan.Slot = Result.Slot;

  std::string Failure = "there is no CPU back end for " + Loop.IR.Options.HostTriple;
  if (TargetMachine *Machine = machineFor(Triple(Loop.IR.Options.HostTriple))) {
    if (Outcome Refused =
            Runner.run(ArrayRef(Passes).take_front(WithCode ? std::size(Passes) : 1), C))
      return Refused;
    Failure = toString(emitRoutines(C, *Machine, Result));
  }
  if (!Failure.empty() && !Loop.IR.Rehearsals.empty())
    return Refusal{Reason::KernelDoesNotBuild, Failure};
  if (WithCode)
    C.Plan.Failure = Failure;
  if (C.Plan.Failure.empty())
    addStrategies(C);
  return std::nullopt;
}

} // namespace parloop::cpu
