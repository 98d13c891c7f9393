#include "compiler/gpu/Pipeline.h"

#include "compiler/gpu/Program.h"
#include "compiler/gpu/Strategies.h"
#include "compiler/gpu/images/Compress.h"
#include "parloop/abi/Compression.h"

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

static Job imageJob(const KernelText &Kernels, const Form &Wanted, MathLibrary Math) {
  return {
      (Wanted.Name + Kernels.OpenCL).str(), [Kernels, &Wanted, Math]() -> Expected<std::string> {
        TimeTraceScope Timing("generate-image");
        Expected<std::string> Image = translate(Kernels, Wanted, Math, CodeGenFileType::ObjectFile);
        if (Image && Wanted.IsText)
          *Image = compress(*Image);
        return Image;
      }};
}

static Expected<std::string> print(const KernelText &Kernels, const Options &Opts,
                                   const Report &Made) {
  for (const auto &[Format, Image] : Made.Images)
    if (Format == Opts.Printed->Format && Opts.Printed->IsText) {
      Expected<std::string> Text = Image.result();
      if (Text)
        *Text = abi::expand(*Text);
      return Text;
    }
  return translate(Kernels, *Opts.Printed, Opts.Math, CodeGenFileType::AssemblyFile);
}

Error addImages(const Report &Made, abi::Plan &Plan) {
  for (const auto &[Format, Image] : Made.Images)
    if (Error Fault = Image.result().moveInto(Plan.Images.emplace_back(Format).Bytes))
      return Fault;
  return Error::success();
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
  KernelText Kernels;
  if (Outcome Refused = addStrategies(P, Plans, Kernels))
    return Refused;
  for (const Form *Wanted : Opts.Embedded)
    Result.Images.emplace_back(Wanted->Format, imageJob(Kernels, *Wanted, Opts.Math));
  if (!Opts.Printed)
    return std::nullopt;
  if (Error Fault = print(Kernels, Opts, Result).moveInto(Result.Printed))
    return Refusal{Reason::KernelDoesNotBuild, toString(std::move(Fault))};
  return std::nullopt;
}

} // namespace parloop::gpu
