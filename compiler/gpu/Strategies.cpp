#include "compiler/gpu/Strategies.h"

#include "compiler/analysis/Cost.h"
#include "compiler/gpu/opencl/Source.h"

using namespace llvm;

namespace parloop::gpu {

/// The runtime has a bit of one word for each of the GPU's strategies.
static constexpr size_t MaxTunedStrategies = 63;

static bool fitsParameters(const abi::Kernel &Kernel) {
  return 8 * Kernel.Params.size() <= MaxArgumentBytes;
}

static abi::Param toAbi(const Program &P, PlanBuilder &Plans, const opencl::Parameter &Printed) {
  if (Printed.Argument)
    return {abi::ParamKind::Scalar, Plans.setupNode(P.B.read(Printed.Argument))};
  if (P.Buffers.isDeclared(Printed.Mem)) {
    abi::Param Own = P.Buffers.parameterOf(Printed.Mem).Param;
    return {Printed.IsOffset ? abi::ParamKind::ScratchOffset : Own.Kind, Own.Index};
  }
  return {Printed.IsOffset ? abi::ParamKind::Offset : abi::ParamKind::Buffer,
          Plans.baseOf(Printed.Mem)};
}

static abi::Assumptions assumptionsOf(const Program &P, const Tuned &Kernel, PlanBuilder &Plans) {
  abi::Assumptions Assumes = {
      .Condition = Plans.setupNode(Kernel.Applies),
      .IndependentLevels = gridLevelsOf(Kernel.From->Of),
      .IndependentNests = Plans.addClaims(Kernel.From->Of.Claims) | Plans.addClaims(Kernel.Claims),
      .NonEmptyLevels = true,
      .DisjointBases = true,
      .NoPlainExits = !P.Loop.PlainExits.empty(),
      .UnbrokenWindows =
          !Kernel.UsesPageTable && any_of(Plans.Plan.Bases, std::mem_fn(&abi::Base::Paged))};
  bool HasTeams =
      is_contained({abi::Layout::RowTeams, abi::Layout::ColumnTeams}, Kernel.Launch.Layout);
  for (const Candidate &Next : P.Candidates)
    if (&Next == Kernel.From ? !HasTeams : Next.Part != 0 && Kernel.From->Part != 0)
      for (auto [Written, Read] : Next.MayCoincide)
        Assumes.MayCoincide.push_back({Plans.baseOf(Written), Plans.baseOf(Read)});
  return Assumes;
}

/// An inspector seldom runs more than once, and then mostly waits for memory. Only one with a short
/// inner loop gains enough from a second optimiser, and costs it little.
static bool isRare(const Program &P, const Procedure &Kernel) {
  constexpr unsigned MaxShortCost = 300;
  return P.inspects(Kernel) &&
         (costOf(P.IR.Body).GpuInstructions > MaxShortCost ||
          !findStmt(Kernel.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Loop); }));
}

Outcome addStrategies(const Program &P, PlanBuilder &Plans, KernelText &Kernels) {
  abi::Plan &Plan = Plans.Plan;
  auto NodeOrNone = [&](const Expr *E) { return E ? Plans.setupNode(E) : abi::None; };
  for (const RuntimeBuffers::Scratch &Buffer : P.Buffers.scratchBuffers())
    Plan.Scratch.push_back({NodeOrNone(Buffer.Bytes), Buffer.BytesPerGroup, Buffer.IsZeroed,
                            Buffer.IsPerIteration, Buffer.IsPool});

  opencl::Source Text(P.IR, P.Buffers);
  auto AddKernel = [&](const Procedure &Kernel, bool IsVariant) -> uint32_t {
    if (Kernel.Body.empty())
      return abi::None;
    opencl::Signature Printed =
        Text.addKernel(Kernel, &Kernel == &P.Main ? "" : "_" + Kernel.Name, /*Restrict=*/IsVariant);
    if (isRare(P, Kernel))
      Kernels.Rare.push_back(Printed.Name);
    abi::Kernel &Added = Plan.Kernels.emplace_back(Printed.Name);
    for (const opencl::Parameter &Next : Printed.Parameters)
      Added.Params.push_back(toAbi(P, Plans, Next));
    return Plan.Kernels.size() - 1;
  };
  uint32_t Main = AddKernel(P.Main, false);
  SmallVector<uint32_t> Variants;
  for (const Variant &Next : P.Variants)
    Variants.push_back(AddKernel(Next, true));
  uint32_t Finish = AddKernel(P.Finish, false), Unspill = AddKernel(P.Unspill, false);
  uint32_t Inspector = AddKernel(P.Inspector, false),
           NestInspector = AddKernel(P.NestInspector, false);
  for (uint32_t Kernel : {Main, Finish, Unspill, Inspector})
    if (Kernel != abi::None && !fitsParameters(Plan.Kernels[Kernel]))
      return Refusal{Reason::TooManyArguments};
  for (unsigned Number : P.IndexAccesses)
    Plan.Accesses[Number - 1].IsIndex = true;
  for (auto [Number, Own] : P.Checked) {
    Plan.Accesses[Number - 1].Window = Own.Within->Number;
    Plan.Accesses[Number - 1].MayBeMisaligned = Own.MayBeMisaligned;
  }
  Plan.WindowCount = P.Windows.size();

  auto StrategyOf = [&](abi::Assumptions Assumes, uint32_t Kernel, abi::GridRule Rule) {
    abi::Strategy Way = {abi::Target::Gpu, Assumes};
    Way.Steps.push_back({abi::StepKind::Iterate, Kernel, std::move(Rule)});
    for (uint32_t Next : {Finish, Unspill})
      if (Next != abi::None)
        Way.Steps.push_back({abi::StepKind::Combine, Next});
    return Way;
  };
  auto TunedStrategyOf = [&](const Tuned &Next, uint32_t Kernel) {
    abi::GridRule Rule = Next.Launch;
    Rule.Length = NodeOrNone(Next.Length);
    for (const auto &[Level, Step] : Next.Extents)
      Rule.Extents.push_back(
          {Plans.setupNode(Level.PerIteration ? Level.PerIteration : Level.Count),
           Level.PerIteration != nullptr, Step, Level.GridLevel.value_or(abi::None)});
    abi::Strategy Way = StrategyOf(assumptionsOf(P, Next, Plans), Kernel, std::move(Rule));
    Way.Part = Next.From->Part;
    if (!P.reduces(Next))
      erase_if(Way.Steps, [&](const abi::Step &S) { return S.Code == Finish; });
    return Way;
  };
  auto Fits = [&](uint32_t Kernel) {
    return Kernel != abi::None && fitsParameters(Plan.Kernels[Kernel]);
  };
  for (auto [Next, Kernel] : zip(P.Variants, Variants))
    if (Fits(Kernel) && Plan.Strategies.size() < MaxTunedStrategies)
      Plan.Strategies.push_back(TunedStrategyOf(Next, Kernel));
  if (Fits(NestInspector))
    Plan.Inspectors.push_back(TunedStrategyOf(P.NestInspector, NestInspector));
  Plan.Parts = std::max<size_t>(P.Candidates.size(), 1) - 1;
  abi::GridRule ByLevel;
  for (auto [Level, Count] : enumerate(Plan.Grid))
    ByLevel.Extents.push_back({Level == 0 ? Plans.setupNode(P.B.constant(Type::U64, 1)) : Count,
                               Level == 0, 1, static_cast<uint32_t>(Level)});
  Plan.Strategies.push_back(StrategyOf({}, Main, ByLevel));
  if (Inspector != abi::None)
    Plan.Inspectors.push_back(StrategyOf({}, Inspector, ByLevel));

  Kernels.OpenCL = Text.finish();
  Plan.UsesDouble = Text.needs().Double;
  Plan.UsesFloat = Text.needs().Float;
  Plan.DividesFloats = Text.needs().FloatDivision;
  Plan.UsesLongAtomics = Text.needs().LongAtomics;
  return std::nullopt;
}

} // namespace parloop::gpu
