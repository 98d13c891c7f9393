// Chooses the tiles that suit a contraction.
#include "compiler/gpu/tune/Tiles.h"

#include "compiler/gpu/tune/Tile.h"
#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop::gpu {

/// The largest first. The speedups were measured on Hopper.
static constexpr TileShape PlainShapes[] = {
    {{128, 128}, {8, 8}, 8, 8}, {{64, 64}, {8, 4}, 16, 7}, {{32, 32}, {4, 4}, 32, 5.7F}};
static constexpr TileShape FragmentShapes[] = {
    {{128, 64}, {8, 8}, 8, 12}, {{64, 64}, {4, 8}, 8, 9.9F}, {{32, 32}, {4, 4}, 16, 7.4F}};

/// The step is copied for each of a thread's results, so it must be short.
static constexpr unsigned MaxStepCost = 60, MaxRoundCost = 1000;
/// What a thread may keep in registers while it takes a step, and what it may fetch meanwhile.
static constexpr unsigned MaxHeldBytes = 680, MaxFetchedBytes = 128;
static constexpr unsigned MinDepth = 4;
/// What combineReductions may need of the group's memory.
static constexpr unsigned ReductionBytes = 8 << 10;

/// Whether the step is `s = a * b + s` in doubles, with one operand from each axis.
static bool suitsFragments(const Contraction &C) {
  if (C.Step.size() != 1 || C.Operands.size() != 2)
    return false;
  const Expr *Sum = C.Step[0].Value;
  return Sum->Ty == Type::F64 && Sum->calls(Intrinsic::MulAdd) &&
         Sum->operand(2)->reads(C.Step[0].Target) &&
         all_of(C.Operands, [Sum](const Contraction::Operand &O) {
           return Sum->operand(0)->reads(O.StandIn) || Sum->operand(1)->reads(O.StandIn);
         });
}

/// Makes \p Shape shallower until \p C fits in registers and in \p GroupBytes, if it can.
static bool fit(Builder &B, const Contraction &C, bool HasFragments, unsigned GroupBytes,
                TileShape &Shape) {
  unsigned Held = 0;
  for (const Var *V : C.Carried)
    Held += Shape.results() * std::max(sizeOf(V->Ty), 4U);
  for (const Contraction::Operand &O : C.Operands)
    Held += Shape.Lanes[O.Along] * std::max(sizeOf(O.StandIn->Ty), 4U);
  if (Held > MaxHeldBytes || Shape.results() * costOf(C.Step).GpuInstructions > MaxRoundCost)
    return false;
  for (; Shape.Depth >= MinDepth; Shape.Depth /= 2) {
    TileLayout Layout(B, C, Shape, HasFragments);
    unsigned Fetched = 0, Staged = C.IsRagged ? sizeof(uint32_t) * Layout.lengthWords() : 0;
    for (const Contraction::Operand &O : C.Operands) {
      Fetched += Layout.fetches(O.Along) * std::max(sizeOf(O.Raw->Ty), 4U);
      Staged += Layout.stagedLength(O) * sizeOf(O.StandIn->Ty);
    }
    if (Fetched <= MaxFetchedBytes && Staged <= GroupBytes)
      return true;
  }
  return false;
}

/// Whether the counts are known to leave half of each tile empty.
static bool isOversized(Builder &B, const Contraction &C, const TileShape &Shape) {
  return any_of(Axes, [&](Axis Along) {
    const Expr *Count = collapse(B, C.Sides[Along]).Level.Count;
    return Count->is(Op::Const) && 2 * Count->Imm <= Shape.Size[Along];
  });
}

std::vector<Variant> tileContraction(const LoopIR &IR, const Nest &N, bool KeepsFloatOrder,
                                     bool OnlySmallest) {
  // A thread does not meet its results in their order, which a search needs to settle its ties.
  if (any_of(IR.Reductions, [](const Reduction &R) { return R.Is != Reduction::Kind::Fold; }))
    return {};
  std::optional<Contraction> C = findContraction(IR, N);
  if (!C || costOf(C->Step).GpuInstructions > MaxStepCost)
    return {};
  bool HasFragments = !KeepsFloatOrder && suitsFragments(*C);
  unsigned GroupBytes = abi::MaxGroupBytes - (IR.Reductions.empty() ? 0 : ReductionBytes);
  ArrayRef<TileShape> Shapes = HasFragments ? FragmentShapes : PlainShapes;
  // The bits of such a total would depend on the size.
  if (any_of(IR.Reductions, [](auto &R) { return rounds(R.Combine, R.Variables[0]->Ty); }))
    Shapes = Shapes.slice(1, 1);
  else if (OnlySmallest)
    Shapes = Shapes.take_back();
  else if (C->IsRagged) // Large tiles that differ in length leave much of the device waiting.
    Shapes = Shapes.drop_front();
  std::vector<Variant> Made;
  for (const TileShape &Wanted : Shapes)
    if (TileShape Shape = Wanted; (&Wanted == &Shapes.back() || !isOversized(IR.B, *C, Shape)) &&
                                  fit(IR.B, *C, HasFragments, GroupBytes, Shape))
      Made.push_back(buildTileKernel({IR, N, *C, Shape, HasFragments}));
  return Made;
}

} // namespace parloop::gpu
