#include "compiler/gpu/tune/Spread.h"
#include "compiler/gpu/tune/Batch.h"
#include "compiler/gpu/tune/GroupBins.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned UsualWidth = 4, MergingWidth = 16;

static Stmt grid(Builder &B, Var *Index, const Expr *First, const Expr *End, unsigned Dimension,
                 Stmts Body) {
  return {.Is = Stmt::Kind::For,
          .Runs = ForKind::Threads,
          .Dimension = static_cast<uint8_t>(Dimension),
          .Label = B.label(),
          .Target = Index,
          .Value = End,
          .Body = std::move(Body),
          .Start = First->isConst(0) ? nullptr : First};
}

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

/// The body of a thread that takes a batch of \p Own. Changes the range of \p Own to that of such
/// threads.
static Stmts batchLevel(const LoopIR &IR, const Nest &N, Nest::Level &Own, bool IsWide,
                        const Architecture &Hardware, const Expr *Thread, Variant &V,
                        unsigned &Width) {
  Builder &B = IR.B;
  Batch Iterations(IR, N.Checks, Own.Index, N.Body, Formulas(B), IR.liveOut());
  Batch::Packing How = {
      Iterations.affordable(Iterations.mergesUpdates() ? MergingWidth : UsualWidth)};
  if (IsWide)
    How = Iterations.packing(/*MayShift=*/true);
  Width = How.Width;
  if (Width == 1)
    return Iterations.one(Thread);
  V.Techniques.push_back(formatv("{0} iterations a thread", Width));
  if (IsWide)
    V.Techniques.emplace_back("wide accesses");
  if (Iterations.mergesUpdates())
    V.Techniques.emplace_back("merged updates");

  // With narrow accesses, the threads of a sub-group stay side by side.
  unsigned Stride = N.Levels.size() == 1 && !IsWide ? Hardware.SubgroupWidth : 1,
           Span = Stride * Width;
  Var *First = B.variable("first", Type::U32), *Skip = B.variable("skip", Type::U32);
  const Expr *Start =
      B.binary(Op::Sub, B.binary(Op::Mul, B.binary(Op::Div, Thread, Stride), Span), How.Phase);
  if (Stride > 1)
    Start = B.binary(Op::Add, Start, B.binary(Op::Rem, Thread, Stride));
  // An iteration before the first wraps around, and so is beyond the count too.
  auto Exists = [&](const Expr *Iteration) {
    return B.binary(Op::Lt, B.binary(Op::Sub, Iteration, Own.First),
                    B.binary(Op::Sub, Own.End, Own.First));
  };
  const Expr *Rest = B.binary(Op::Add, B.read(First), B.read(Skip));
  Stmts Edge;
  appendCountedLoop(B, Edge, Skip, B.constant(Type::U32, 0), B.constant(Type::U32, Span),
                    B.constant(Type::U32, Stride),
                    {Stmt::branch(Exists(Rest), Iterations.one(Rest))});
  Edge.back().Unrolling = Stmt::Unroll::Never;
  Stmts Whole = IsWide ? Iterations.wide(B.read(First), How, V.Applies)
                       : Iterations.strided(B.read(First), Width, B.constant(Type::U32, Stride));
  bool MayStartEarly = How.Phase != 0 || !Own.First->isConst(0);
  const Expr *Fits = B.logicalAnd(MayStartEarly ? Exists(B.read(First)) : B.boolean(true),
                                  Exists(B.binary(Op::Add, B.read(First), Span - Stride)));
  auto ThreadOf = [&](const Expr *Iteration, unsigned Rounding) {
    const Expr *Shifted = B.binary(Op::Add, Iteration, How.Phase + Rounding);
    return B.binary(Op::Mul, B.binary(Op::Div, Shifted, Span), Stride);
  };
  Own.First = ThreadOf(Own.First, 0);
  Own.End = ThreadOf(Own.End, Span - 1);
  return {Stmt::assign(First, Start), Stmt::branch(Fits, std::move(Whole), std::move(Edge))};
}

static Variant spread(const LoopIR &IR, const Nest &Original, const Architecture &Hardware,
                      bool WideAccesses) {
  Builder &B = IR.B;
  Variant V;
  V.Name = WideAccesses ? "wide" : "spread";
  V.Applies = Original.Applies;
  Nest N = Original;
  Stmts Before, After;
  if (keepBinsInGroup(IR, N, Before, After, V.Applies))
    V.Techniques.emplace_back("a copy of the bins for each group");

  unsigned Levels = N.Levels.size(), Batched = levelToBatch(IR, N);
  if (WideAccesses &&
      !Batch(IR, N.Checks, N.Levels[Batched].Index, N.Body, Formulas(B), {}).mergesUpdates())
    Batched = Levels - 1;
  for (const Nest::Level &L : N.Levels)
    V.Extents.push_back({L});
  Var *Thread = B.variable("thread", Type::U32);
  Stmts Body = batchLevel(IR, N, N.Levels[Batched], WideAccesses, Hardware, B.read(Thread), V,
                          V.Extents[Batched].Step);
  if (WideAccesses && V.Extents[Batched].Step == 1)
    V.Techniques.clear();
  for (unsigned Level = Levels; Level-- > 0;) {
    Var *Index = N.Levels[Level].Index;
    Var *Narrow = Level == Batched ? Thread : B.variable(Index->Name, Type::U32);
    if (Level != Batched)
      rewriteExprs(B, Body, [&](const Expr *E) {
        return E->reads(Index) ? B.convert(B.read(Narrow), Type::U64) : E;
      });
    Body = {grid(B, Narrow, N.Levels[Level].First, N.Levels[Level].End, Levels - 1 - Level,
                 std::move(Body))};
  }
  V.Body = std::move(Before);
  append(V.Body, std::move(Body));
  append(V.Body, std::move(After));
  return V;
}

std::vector<Variant> spreadIterations(const LoopIR &IR, const Nest &N, const Architecture &Hardware,
                                      bool NeedsOne) {
  std::vector<Variant> Made;
  if (Variant Wide = spread(IR, N, Hardware, /*WideAccesses=*/true); !Wide.Techniques.empty())
    Made.push_back(std::move(Wide));
  // A flat loop is nearly always aligned, so its wide form is enough. The rows of a nest may have
  // any length, so it gets a narrow form too.
  if (!Made.empty() && N.Levels.size() == 1 && !NeedsOne)
    return Made;
  if (Variant Narrow = spread(IR, N, Hardware, /*WideAccesses=*/false);
      NeedsOne || !Narrow.Techniques.empty())
    Made.push_back(std::move(Narrow));
  return Made;
}

} // namespace parloop::gpu
