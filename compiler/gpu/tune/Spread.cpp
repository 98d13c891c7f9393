#include "compiler/gpu/tune/Spread.h"
#include "compiler/gpu/tune/Batch.h"
#include "compiler/gpu/tune/Blocks.h"
#include "compiler/gpu/tune/GroupBins.h"
#include "compiler/gpu/tune/Reuse.h"
#include "compiler/gpu/tune/Rows.h"
#include "compiler/gpu/tune/Structs.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned UsualWidth = 4, MergingWidth = 16;

/// The level of which each thread takes several iterations. It is not the one along which stores
/// are adjacent, if there is a choice, since adjacent threads should take that one.
static unsigned levelToBatch(const LoopIR &IR, const Nest &N) {
  unsigned Last = N.Levels.size() - 1;
  // Ties and last values need each thread to meet its iterations in their order.
  if (IR.Position)
    return Last;
  for (unsigned Level = 0; Level <= Last; ++Level)
    if (Batch(IR, N.Checks, N.Levels[Level].Index, N.Body, Formulas(IR.B), {}).mergesUpdates())
      return Level;
  for (const LoopAccess &A : accessesIn(N.Body, Formulas(IR.B)))
    if (Last > 0 && A.Writer && A.Offset &&
        strideOf(IR.B, A.Offset, N.Levels[Last - 1].Index) == sizeOf(A.Place->Ty))
      return Last;
  return Last - (Last > 0);
}

static Variant batch(const LoopIR &IR, Nest N, const Architecture &Hardware, bool IsWide) {
  Builder &B = IR.B;
  Variant V;
  V.Name = IsWide ? "wide" : "spread";
  V.Applies = N.Applies;
  Stmts After;
  if (keepBinsInGroup(IR, N, V.Body, After, V.Applies))
    V.Techniques.emplace_back("a copy of the bins for each group");

  unsigned Level = levelToBatch(IR, N);
  if (IsWide &&
      !Batch(IR, N.Checks, N.Levels[Level].Index, N.Body, Formulas(B), {}).mergesUpdates())
    Level = N.Levels.size() - 1;
  Batch Iterations(IR, N.Checks, N.Levels[Level].Index, N.Body, Formulas(B), IR.liveOut());
  Batch::Packing How = {
      Iterations.affordable(Iterations.mergesUpdates() ? MergingWidth : UsualWidth)};
  if (IsWide)
    How = Iterations.packing(/*MayShift=*/true);
  if (IsWide && How.Width == 1)
    return {};

  Block Shape = singleIteration(B, N);
  Stmts Whole, Partial;
  if (How.Width > 1) {
    V.Techniques.push_back(formatv("{0} iterations a thread", How.Width));
    if (IsWide)
      V.Techniques.emplace_back("wide accesses");
    if (Iterations.mergesUpdates())
      V.Techniques.emplace_back("merged updates");
    // With narrow accesses, the threads of a sub-group stay side by side.
    unsigned Stride = N.Levels.size() == 1 && !IsWide ? Hardware.SubgroupWidth : 1;
    Shape[Level] = {B.variable("first", Type::U32), How.Width, How.Phase, Stride};
    const Expr *First = B.binary(Op::Sub, B.read(Shape[Level].Position), How.Phase);
    Whole = IsWide ? Iterations.wide(First, How, V.Applies)
                   : Iterations.strided(First, How.Width, B.constant(Type::U32, Stride));
    // A batch that is cut short must not make an update for each of its iterations.
    if (const Nest::Level &L = N.Levels[Level];
        Iterations.mergesUpdates() && Stride == 1 && How.Phase == 0) {
      const Expr *Begin = hold(B, B.call(Intrinsic::Max, {First, L.First}), "begin", Partial);
      const Expr *End = hold(
          B, B.call(Intrinsic::Min, {B.binary(Op::Add, First, How.Width), L.End}), "end", Partial);
      Partial.push_back(Stmt::branch(B.binary(Op::Lt, Begin, End), Iterations.some(Begin, End)));
    }
    for (Stmts *List : {&Whole, &Partial})
      rewriteExprs(B, *List, [&](const Expr *E) {
        for (auto [L, S] : zip(N.Levels, Shape))
          if (E->reads(L.Index))
            return B.convert(B.read(S.Position), Type::U64);
        return E;
      });
  }
  spreadBlocks(IR, N, Shape, std::move(Whole), B.boolean(How.Width > 1), V, std::move(Partial));
  append(V.Body, std::move(After));
  return V;
}

std::vector<Variant> spreadIterations(const LoopIR &IR, const Nest &N, const Architecture &Hardware,
                                      bool NeedsOne) {
  std::vector<Variant> Made;
  auto Offer = [&](std::optional<Variant> V) {
    if (V && !V->Techniques.empty())
      Made.push_back(std::move(*V));
    return !Made.empty();
  };

  bool MayReorder = !hasEffects(N);
  std::vector<Variant> Windows = shareWindows(IR, N);
  // The ends of a row spoil its wide accesses, and in three dimensions rows are short.
  if (!Windows.empty() && N.Levels.size() == 2)
    Offer(packRecords(IR, N, /*MustBeLean=*/true));
  if (Windows.empty() && !Offer(batch(IR, N, Hardware, /*IsWide=*/true)) && MayReorder &&
      !Offer(packRecords(IR, N, /*MustBeLean=*/false)) && !Offer(exchangeMembers(IR, N)))
    Offer(stageRows(IR, N, Hardware));
  move(Windows, std::back_inserter(Made));
  // A flat loop is nearly always aligned, so its wide form is enough. The rows of a nest may have
  // any length, so it gets a narrow form too.
  if (NeedsOne)
    Made.push_back(batch(IR, N, Hardware, /*IsWide=*/false));
  else if (Made.empty() || (N.Levels.size() > 1 && Windows.empty()))
    Offer(batch(IR, N, Hardware, /*IsWide=*/false));
  return Made;
}

} // namespace parloop::gpu
