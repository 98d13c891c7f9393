#include "compiler/gpu/tune/Blocks.h"

#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop::gpu {

Block singleIteration(Builder &B, const Nest &N) {
  Block Shape;
  for (const Nest::Level &L : N.Levels)
    Shape.push_back({B.variable(L.Index->Name, Type::U32)});
  return Shape;
}

/// An iteration before the first wraps around, and so is beyond the count too.
static const Expr *exists(Builder &B, const Nest::Level &L, const Expr *Iteration) {
  return B.binary(Op::Lt, B.binary(Op::Sub, Iteration, L.First), B.binary(Op::Sub, L.End, L.First));
}

static const Expr *firstOf(Builder &B, const Side &S) {
  return B.binary(Op::Sub, B.read(S.Position), S.Phase);
}

static Stmts oneByOne(const LoopIR &IR, const Nest &N, const Block &Shape) {
  Builder &B = IR.B;
  SmallVector<Var *, 3> Skips;
  Stmts List;
  for (auto [L, S] : zip(N.Levels, Shape)) {
    Skips.push_back(S.Width > 1 ? B.variable("skip", Type::U32) : nullptr);
    const Expr *Own =
        S.Width > 1 ? B.binary(Op::Add, firstOf(B, S), B.read(Skips.back())) : firstOf(B, S);
    List.push_back(Stmt::assign(L.Index, B.convert(Own, Type::U64)));
  }
  append(List, N.Body);
  N.Checks.propagateValues(B, List);
  removeDeadCode(List, IR.liveOut(), 0);
  List = freshCopy(B, List, IR.liveOut());
  for (auto [L, S, Skip] : reverse(zip(N.Levels, Shape, Skips))) {
    if (!Skip)
      continue;
    Stmt Own = Stmt::branch(exists(B, L, B.binary(Op::Add, firstOf(B, S), B.read(Skip))),
                            std::exchange(List, {}));
    appendCountedLoop(B, List, Skip, B.constant(Type::U32, 0),
                      B.constant(Type::U32, uint64_t{S.Width} * S.Stride),
                      B.constant(Type::U32, S.Stride), {std::move(Own)});
    List.back().Unrolling = Stmt::Unroll::Never;
  }
  return List;
}

/// The threads that take the blocks of \p L. Has \p Body start by finding its position.
static Sweep byThreads(Builder &B, const Nest::Level &L, const Side &S, Stmts &Body) {
  unsigned Span = S.Width * S.Stride;
  auto ThreadOf = [&](const Expr *Iteration, unsigned Rounding) {
    const Expr *Shifted = B.binary(Op::Add, Iteration, S.Phase + Rounding);
    return B.binary(Op::Mul, B.binary(Op::Div, Shifted, Span), S.Stride);
  };
  Var *Thread = S.Position;
  if (Span > 1) {
    Thread = B.variable("thread", Type::U32);
    const Expr *Start = B.binary(Op::Mul, B.binary(Op::Div, B.read(Thread), S.Stride), Span);
    if (S.Stride > 1)
      Start = B.binary(Op::Add, Start, B.binary(Op::Rem, B.read(Thread), S.Stride));
    Body.insert(Body.begin(), Stmt::assign(S.Position, Start));
  }
  return {Thread, ThreadOf(L.First, 0), ThreadOf(L.End, Span - 1), nullptr};
}

Stmts runBlock(const LoopIR &IR, const Nest &N, const Block &Shape, Stmts Whole,
               const Expr *Assumes, Stmts Partial) {
  Builder &B = IR.B;
  const Expr *Fits = B.boolean(true);
  auto Require = [&](const Expr *Test) { Fits = B.logicalAnd(Fits, Test); };
  for (auto [L, S] : zip(N.Levels, Shape)) {
    if (S.Width == 1)
      continue;
    if (S.Phase != 0 || !L.First->isConst(0))
      Require(exists(B, L, firstOf(B, S)));
    Require(exists(B, L, B.binary(Op::Add, firstOf(B, S), uint64_t{S.Width - 1} * S.Stride)));
  }
  Require(Assumes);
  if (Fits->isConst(1))
    return Whole;
  if (Partial.empty())
    Partial = oneByOne(IR, N, Shape);
  return Fits->isConst(0) ? Partial
                          : Stmts{Stmt::branch(Fits, std::move(Whole), std::move(Partial))};
}

void spreadBlocks(const LoopIR &IR, const Nest &N, const Block &Shape, Stmts Whole,
                  const Expr *Assumes, Variant &V, Stmts Partial) {
  Builder &B = IR.B;
  Stmts Body = runBlock(IR, N, Shape, std::move(Whole), Assumes, std::move(Partial));
  bool IsOneLoop = !Assumes->is(Op::Const) && Shape.size() > 1;
  SmallVector<Sweep, 3> Sweeps;
  for (auto [L, S] : reverse(zip(N.Levels, Shape))) {
    auto Dimension = static_cast<uint8_t>(V.Extents.size());
    V.Extents.insert(V.Extents.begin(), {L, S.Width});
    Sweep Own = byThreads(B, L, S, Body);
    auto Threads = [&](Intrinsic Groups) {
      return B.binary(Op::Mul, workItem(B, Groups, Dimension),
                      workItem(B, Intrinsic::LocalSize, Dimension));
    };
    const Expr *Id =
        B.binary(Op::Add, Threads(Intrinsic::GroupId), workItem(B, Intrinsic::LocalId, Dimension));
    if (IsOneLoop)
      Sweeps.insert(Sweeps.begin(), {Own.Counter, B.binary(Op::Add, Own.First, Id), Own.End,
                                     Threads(Intrinsic::NumGroups)});
    else
      Body = {{.Is = Stmt::Kind::For,
               .Runs = ForKind::Threads,
               .Dimension = Dimension,
               .Label = B.label(),
               .Target = Own.Counter,
               .Value = Own.End,
               .Body = std::move(Body),
               .Start = Own.First->isConst(0) ? nullptr : Own.First}};
  }
  if (IsOneLoop)
    Body = overAll(B, Sweeps, std::move(Body));
  append(V.Body, std::move(Body));
}

bool hasEffects(const Nest &N) {
  return findStmt(N.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Effect); });
}

bool mayMiss(const Nest &N) {
  bool Found = false;
  walkAccesses(N.Body,
               [&](const Expr *Place, const Stmt *) { Found |= N.Checks.isChecked(Place); });
  return Found;
}

Sweep byGroups(Builder &B, const Nest::Level &L, Var *Counter, unsigned Dimension, unsigned Step,
               Variant &V) {
  auto Steps = [&](Intrinsic Groups) {
    return B.binary(Op::Mul, workItem(B, Groups, Dimension), Step);
  };
  V.Extents.push_back({L, Step});
  return {Counter, B.binary(Op::Add, L.First, Steps(Intrinsic::GroupId)), L.End,
          Steps(Intrinsic::NumGroups)};
}

Stmts overAll(Builder &B, ArrayRef<Sweep> Sweeps, Stmts Body) {
  Stmts List, Steps;
  const Expr *Exists = B.boolean(true), *Carries = B.boolean(true);
  for (const auto &[Counter, First, End, Step] : reverse(Sweeps)) {
    const Expr *Own = B.read(Counter);
    List.push_back(Stmt::assign(Counter, First));
    Exists = B.logicalAnd(Exists, B.binary(Op::Lt, Own, End));
    Steps.push_back(Stmt::assign(Counter, B.select(Carries, B.binary(Op::Add, Own, Step), Own)));
    if (Counter == Sweeps[0].Counter)
      break;
    Carries = hold(B, B.binary(Op::Ge, Own, End), "carries", Steps);
    Steps.push_back(Stmt::assign(Counter, B.select(Carries, First, Own)));
  }
  List.push_back(Stmt::loop(B.label(), Exists, std::move(Body), std::move(Steps)));
  return List;
}

const Expr *holdsInMiddle(Builder &B, const Nest &N, const Block &Shape, const Expr *Assumes) {
  for (auto [L, S] : zip(N.Levels, Shape)) {
    const Expr *Middle = B.convert(B.binary(Op::Div, L.Count, 2), Type::U32);
    Assumes = B.substitute(Assumes, S.Position, B.binary(Op::And, Middle, -uint64_t{S.Width}));
  }
  return Assumes;
}

} // namespace parloop::gpu
