#include "compiler/gpu/Pipeline.h"

#include "compiler/gpu/Program.h"
#include "compiler/gpu/Strategies.h"
#include "compiler/gpu/Windows.h"
#include "compiler/gpu/tune/Spread.h"
#include "compiler/gpu/tune/Teams.h"
#include "compiler/gpu/tune/Tiles.h"
#include "compiler/ir/Verifier.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop::gpu {

/// A longer body has enough to do in each thread, and would take long to compile twice.
static constexpr unsigned MaxTunedCost = 2000;

std::vector<const Procedure *> Program::procedures() const {
  std::vector<const Procedure *> All = {&Source, &IndexedView, &Main};
  for (const Variant &Tuned : Variants)
    All.push_back(&Tuned);
  All.insert(All.end(), {&Finish, &Unspill, &Inspector});
  return All;
}

SmallVector<Procedure *> Program::iteratingKernels() {
  SmallVector<Procedure *> All = {&Main};
  for (Variant &Tuned : Variants)
    All.push_back(&Tuned);
  if (!Inspector.Body.empty())
    All.push_back(&Inspector);
  return All;
}

/// The loop for the tuners. They assume that no plain exit is taken, and only note the others.
static Stmts tunableBody(Program &P) {
  Stmts Body = P.Source.Body;
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Exit) || !P.Loop.PlainExits.contains(S.ExitIndex))
      Out.push_back(std::move(S));
  });
  if (!P.Loop.PlainExits.empty())
    removeDeadCode(Body, P.IR.liveOut(), P.IR.Label);
  Body = hardened(P, std::move(Body));
  walk(Body, [&](Stmt &S) {
    if (S.is(Stmt::Kind::Exit))
      S = P.Buffers.raise(abi::FirstExit + S.ExitIndex);
  });
  return Body;
}

static void indexLoops(Program &P) {
  if (P.IR.HasSpeculativeReduction || costOf(P.IR.Body).GpuInstructions > MaxTunedCost)
    return;
  Stmts Body = tunableBody(P);
  // What only follows an exit may have lost its values as dead code.
  if (!P.IR.Exits.empty() && verify(P.IR, Body, Stage::Scheduling))
    return;
  P.Indexed = flattenGrid(P.IR, std::move(Body), P.Buffers.input(RuntimeInput::FirstIteration),
                          P.Buffers.input(RuntimeInput::EndIteration));
  P.Indexed->Checks = describeChecks(P);
  indexInnerLoops(P.Loop, *P.Indexed);
  P.IndexedView.Body = asLoop(P.B, *P.Indexed);
}

static void promote(Program &P) {
  if (!P.Indexed)
    return;
  promoteElements(P.IR, *P.Indexed);
  P.IndexedView.Body = asLoop(P.B, *P.Indexed);
}

static void offer(Program &P, std::vector<Variant> Made) {
  for (Variant &V : Made) {
    transform(V.Body, [&](Stmt S, Stmts &Out) {
      bool IsSerial = S.is(Stmt::Kind::For) && S.Runs == ForKind::Serial;
      IsSerial ? appendInOrder(P.B, Out, std::move(S)) : Out.push_back(std::move(S));
    });
    if (!V.Applies->isConst(0))
      P.Variants.push_back(std::move(V));
  }
}

static void offerTiles(Program &P) {
  if (P.Indexed)
    offer(P, tileContraction(P.IR, *P.Indexed, P.FloatSumsFeedAddresses));
}

static void offerTeams(Program &P) {
  if (P.Indexed)
    offer(P, formTeams(P.IR, *P.Indexed, P.FloatSumsFeedAddresses));
}

static void offerBatches(Program &P) {
  if (!P.Indexed || !P.Variants.empty())
    return;
  Nest N = *P.Indexed;
  N.Body = guardedBody(N);
  N.Active = nullptr;
  offer(P, spreadIterations(P.IR, N, P.Opts.TunedFor, /*NeedsOne=*/false));
}

static constexpr Pass<Program> Passes[] = {
    {"choose-windows", chooseWindows},
    {"hoist-bounds", hoistBounds},
    {"merge-updates", mergeUpdates},
    {"hoist-checks", hoistChecks},
    {"guard-speculation", guardSpeculation},
    {"map-to-threads", mapToThreads},
    {"index-inner-loops", indexLoops},
    {"promote-elements", promote},
    // The runtime prefers the variants in the order in which they are made.
    {"tile-contraction", offerTiles},
    {"form-teams", offerTeams},
    {"spread-iterations", offerBatches},
    {"instrument-inspector", instrumentInspector},
    {"check-windows", checkWindows},
    {"raise-stops", raiseStops},
    {"spill-huge-terms", spillHugeTerms},
    {"combine-reductions", combineReductions},
};

std::vector<StringRef> passNames() { return namesOf(Passes); }

/// A driver may refuse to build a whole program over one kernel that needs too much.
static bool exceedsGroupMemory(const Variant &Tuned) {
  SetVector<const Memory *> Used;
  walk(Tuned.Body, [&](const Stmt &S) {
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
  for (const Variant &Tuned : P.Variants)
    append_range(Result.Techniques, Tuned.Techniques);
  std::string OpenCL;
  if (Outcome Refused = addStrategies(P, Plans, OpenCL))
    return Refused;
  if (Error Fault = addImages(OpenCL, Opts, Plans.Plan, Result))
    return Refusal{Reason::KernelDoesNotBuild, toString(std::move(Fault))};
  return std::nullopt;
}

} // namespace parloop::gpu
