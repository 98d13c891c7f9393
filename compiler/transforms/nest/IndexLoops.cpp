// Turns the counted inner loops of a nest into Fors.
#include "compiler/transforms/nest/Nest.h"
#include "compiler/transforms/parallelize/Grids.h"

using namespace llvm;

namespace parloop {

namespace {

/// How long a loop whose test holds at first goes on, by all of that test or by a part.
struct Limit {
  const Expr *Length = nullptr;
  /// An invariant without which the counter might wrap, or move the wrong way.
  const Expr *Needs = nullptr;
  bool IsShort = false;
};

} // namespace

static bool changesIn(const Stmt &Loop, const Expr *Value) {
  return findStmt(Loop, [Value](const Stmt &S) {
    return contains(Value, [&](const Expr *E) {
      return (S.Target && E->Variable == S.Target) || (S.Place && E->Mem == S.Place->Mem);
    });
  });
}

/// The step of \p Moving, if that is a counter, or a counter plus something fixed.
static const Expr *stepOf(const Expr *Moving, const Stmt &Loop, const LoopSummary &Summary) {
  for (unsigned Side = 0; Side < 2 && Moving->is(Op::Add); ++Side)
    if (!changesIn(Loop, Moving->operand(Side)))
      return stepOf(Moving->operand(1 - Side), Loop, Summary);
  return Moving->is(Op::Read) ? Summary.Inductions.lookup(Moving->Variable).Step : nullptr;
}

static Limit limitBy(Builder &B, const Expr *Test, const Stmt &Loop, const LoopSummary &Summary) {
  if (!isOrdering(Test->Code) || !isInteger(Test->operand(0)->Ty))
    return {};
  const Expr *First = Test->operand(0), *Bound = Test->operand(1);
  const Expr *Counter = First->is(Op::Convert) ? First->operand(0) : First;
  const Expr *Step = stepOf(Counter, Loop, Summary);
  if (!Step || !Step->Invariant || sizeOf(Counter->Ty) < 4 ||
      sizeOf(Counter->Ty) > sizeOf(First->Ty) || changesIn(Loop, Bound))
    return {};
  bool Rises = isLess(Test->Code), IsStrict = Test->is(Op::Lt) || Test->is(Op::Gt);
  const Expr *Forwards = B.convert(Step, Type::U64);
  const Expr *Stride = Rises ? Forwards : B.binary(Op::Sub, B.constant(Type::U64, 0), Forwards);
  const Expr *Needs = B.binary(Op::Lt, B.binary(Op::Sub, Stride, 1), INT32_MAX);

  // An `int` is sure not to wrap, and so is a counter that must meet its bound, or else go on for
  // ever. Any other needs room for its last step.
  bool IsInt = First->Ty == Type::I32 && Counter->Ty == Type::I32;
  bool Meets = (IsStrict && Counter == First) || (Rises && Test == Loop.Value);
  if (!IsInt && !(Stride->isConst(1) && Meets)) {
    if (!Bound->Invariant || (!Rises && Counter != First))
      return {};
    int64_t Lowest = isSigned(First->Ty) ? INT32_MIN : 0;
    const Expr *Edge = Rises ? B.binary(Op::Sub, B.constant(Type::U64, INT32_MAX), Stride)
                             : B.binary(Op::Add, Stride, Lowest - IsStrict);
    Needs =
        B.logicalAnd(Needs, B.binary(Rises ? Op::Le : Op::Ge, Bound, B.convert(Edge, Bound->Ty)));
  }
  if (Needs->isConst(0))
    return {};
  auto [Low, High] = Rises ? std::pair(First, Bound) : std::pair(Bound, First);
  const Expr *Span = B.wrapping(Op::Sub, B.convert(High, Type::U64), Low);
  const Expr *Rounded = B.binary(Op::Add, Span, B.binary(Op::Sub, Stride, IsStrict));
  return {B.binary(Op::Div, Rounded, Stride), Needs, sizeOf(Counter->Ty) == 4};
}

/// The least of the limits that the parts of the test set, as in `i < first + 32 && i < n`.
static Limit limitOf(Builder &B, const Stmt &Loop, const LoopSummary &Summary) {
  auto Ends = [&](const Stmt &S) { return S.is(Stmt::Kind::Break) && S.Label == Loop.Label; };
  if (findStmt(Loop, Ends) || findEscape(Loop))
    return {};
  Limit Least;
  for (const Expr *Test : conjunctsOf(Loop.Value)) {
    Limit Own = limitBy(B, Test, Loop, Summary);
    if (!Own.Length)
      return {};
    if (Least.Length)
      Own = {B.select(B.binary(Op::Lt, Own.Length, Least.Length), Own.Length, Least.Length),
             B.logicalAnd(Least.Needs, Own.Needs), Least.IsShort || Own.IsShort};
    Least = Own;
  }
  return Least;
}

static const Expr *countBy(Builder &B, const Stmt &Loop, Limit Found) {
  return Found.Length ? B.select(Loop.Value, Found.Length, B.constant(Type::U64, 0)) : nullptr;
}

const Expr *countOnDevice(Builder &B, const Stmt &Loop, const LoopSummary &Summary) {
  if (Summary.Count)
    return Summary.Count;
  // Its callers take the test apart as one comparison.
  Limit Found = isOrdering(Loop.Value->Code) ? limitOf(B, Loop, Summary) : Limit{};
  return Found.Length && Found.Needs->isConst(1) ? countBy(B, Loop, Found) : nullptr;
}

static void indexLoop(const LoopIR &IR, Nest &N, Stmt Loop, LoopSummary Summary, Stmts &Out) {
  Builder &B = IR.B;
  Summary.Inductions.remove_if([](const auto &Entry) { return !Entry.second.Step->Invariant; });
  Limit Found = Summary.Count ? Limit{} : limitOf(B, Loop, Summary);
  const Expr *Count = Summary.Count ? Summary.Count : countBy(B, Loop, Found);
  if (!Count)
    return Out.push_back(std::move(Loop));
  if (Found.Needs)
    N.Applies = B.logicalAnd(N.Applies, Found.Needs);
  if (Count->Invariant) {
    N.Applies = B.logicalAnd(N.Applies, fitsIn31Bits(B, Count));
  } else {
    Out.push_back(Stmt::assign(B.variable("length", Type::U64), Count));
    Count = B.read(Out.back().Target);
  }
  bool IsShort = Count->Invariant || Found.IsShort;
  MapVector<Var *, Induction> Inductions = saveStarts(B, Summary, Out);
  Out.push_back(toFor(B, std::move(Loop), Inductions, Count, ForKind::Serial));
  if (IsShort)
    N.ShortLoops.insert(Out.back().Label);
  for (const auto &[V, Moves] : Inductions)
    Out.push_back(Stmt::assign(V, inductionAt(B, Moves, Count)));
}

void indexInnerLoops(const ParallelLoop &Loop, Nest &N) {
  transform(N.Body, [&](Stmt S, Stmts &Out) {
    if (S.is(Stmt::Kind::Loop))
      return indexLoop(Loop.IR, N, S, Loop.T.Loops.lookup(S.Label), Out);
    if (S.is(Stmt::Kind::For)) {
      N.Applies = Loop.IR.B.logicalAnd(N.Applies, fitsIn31Bits(Loop.IR.B, S.Value));
      N.ShortLoops.insert(S.Label);
    }
    Out.push_back(std::move(S));
  });
}

} // namespace parloop
