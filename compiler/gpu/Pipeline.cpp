#include "compiler/gpu/Pipeline.h"

#include "compiler/gpu/Program.h"
#include "compiler/gpu/Strategies.h"

using namespace llvm;

namespace parloop::gpu {

std::vector<const Procedure *> Program::procedures() const {
  std::vector<const Procedure *> All = {&Source};
  for (const Candidate &Next : Candidates)
    All.push_back(&Next.View);
  All.push_back(&Main);
  for (const Variant &Next : Variants)
    All.push_back(&Next);
  All.insert(All.end(), {&Finish, &Unspill, &NestInspector, &Inspector});
  return All;
}

SmallVector<Procedure *> Program::iteratingKernels() {
  SmallVector<Procedure *> All = {&Main};
  for (Variant &Next : Variants)
    All.push_back(&Next);
  for (Procedure *Next : {&static_cast<Procedure &>(NestInspector), &Inspector})
    if (!Next->Body.empty())
      All.push_back(Next);
  return All;
}

static constexpr Pass<Program> Passes[] = {
    {"choose-windows", chooseWindows},
    {"hoist-bounds", hoistBounds},
    {"merge-updates", mergeUpdates},
    {"hoist-checks", hoistChecks},
    {"guard-speculation", guardSpeculation},
    {"map-to-threads", mapToThreads},
    {"normalize-nests", normalizeNests},
    // The runtime prefers the variants in the order in which they are made.
    {"tile-contraction", offerTiles},
    {"form-teams", offerTeams},
    {"spread-iterations", offerSpreads},
    {"spread-inspector", spreadInspector},
    {"instrument-inspector", instrumentInspector},
    {"check-windows", checkWindows},
    {"raise-stops", raiseStops},
    {"spill-huge-terms", spillHugeTerms},
    {"combine-reductions", combineReductions},
    {"interleave-pool", interleavePool},
};

std::vector<StringRef> passNames() { return namesOf(Passes); }

/// A driver may refuse to build a whole program over one kernel that needs too much.
static bool exceedsGroupMemory(const Variant &Next) {
  SetVector<const Memory *> Used;
  walk(Next.Body, [&](const Stmt &S) {
    if (S.Place)
      Used.insert(S.Place->Mem);
    walkOperands(S, [&](const Expr *E) { Used.insert(E->Mem); });
  });
  uint64_t Total = 0;
  for (const Memory *Mem : Used)
    Total += Mem && Mem->Space == Memory::Kind::Group ? Mem->Size : 0;
  return Total > abi::MaxGroupBytes;
}

static Error addImages(StringRef OpenCL, const Options &Opts, abi::Plan &Plan, Report &Result) {
  for (const Form *Wanted : Opts.Embedded) {
    abi::Image &Added = Plan.Images.emplace_back(Wanted->Format);
    if (Error Fault = translate(OpenCL, *Wanted, Opts.Math, CodeGenFileType::ObjectFile)
                          .moveInto(Added.Bytes))
      return Fault;
    if (Wanted == Opts.Printed && Wanted->IsText)
      Result.Printed = Added.Bytes;
  }
  if (!Opts.Printed || !Result.Printed.empty())
    return Error::success();
  return translate(OpenCL, *Opts.Printed, Opts.Math, CodeGenFileType::AssemblyFile)
      .moveInto(Result.Printed);
}

Outcome compile(const ParallelLoop &Loop, const Options &Opts, PassRunner &Runner,
                PlanBuilder &Plans, Report &Result) {
  Program P(Loop, Opts);
  if (Outcome Refused = Runner.run(Passes, P))
    return Refused;
  TimeTraceScope Timing("generate-kernels");
  erase_if(P.Variants, exceedsGroupMemory);
  for (const Variant &Next : P.Variants)
    append_range(Result.Techniques, Next.Techniques);
  for (const Candidate &Next : P.Candidates)
    if (Next.Part != 0 || P.Candidates.size() == 1) {
      Report::Shape &Own = Result.Nests.emplace_back(Report::Shape{{}, Next.Of.Ordered});
      for (const Nest::Level &L : Next.Of.Levels)
        Own.Counters.push_back(nameOfLevel(L.Index));
    }
  std::string OpenCL;
  if (Outcome Refused = addStrategies(P, Plans, OpenCL))
    return Refused;
  if (Error Fault = addImages(OpenCL, Opts, Plans.Plan, Result))
    return Refusal{Reason::KernelDoesNotBuild, toString(std::move(Fault))};
  return std::nullopt;
}

} // namespace parloop::gpu
