// Turns the counted inner loops of a nest into Fors.
#include "compiler/transforms/nest/Nest.h"
#include "compiler/transforms/parallelize/Grids.h"

using namespace llvm;

namespace parloop {

/// The variable on the left of the comparison \p Test, if there is one.
static Var *counterOf(const Expr *Test) {
  const Expr *Left = Test->operand(0);
  return (Left->is(Op::Convert) ? Left->operand(0) : Left)->Variable;
}

const Expr *countOnDevice(Builder &B, const Stmt &Loop, const LoopSummary &Summary) {
  if (Summary.Count)
    return Summary.Count;
  const Expr *Test = Loop.Value;
  if (!isOrdering(Test->Code) || !isInteger(Test->operand(0)->Ty))
    return nullptr;
  const Expr *First = Test->operand(0), *Bound = Test->operand(1);
  Var *Counter = counterOf(Test);
  const Expr *Step = Summary.Inductions.lookup(Counter).Step;
  if (!Step || !Step->is(Op::Const) || sizeOf(Counter->Ty) < 4 ||
      sizeOf(Counter->Ty) > sizeOf(First->Ty))
    return nullptr;
  // Only an `int` is sure not to wrap by a longer step, or on its way down.
  int64_t Stride = isLess(Test->Code) ? Step->signedValue() : -Step->signedValue();
  bool IsStrict = Test->is(Op::Lt) || Test->is(Op::Gt),
       IsInt = First->Ty == Type::I32 && Counter->Ty == Type::I32;
  if (Stride < 1 || (!IsInt && (Stride != 1 || !isLess(Test->Code))))
    return nullptr;
  auto Changes = [&](const Stmt &S) {
    return (S.is(Stmt::Kind::Break) && S.Label == Loop.Label) ||
           contains(Bound, [&](const Expr *E) {
             return (S.Target && E->Variable == S.Target) || (S.Place && E->Mem == S.Place->Mem);
           });
  };
  if (findStmt(Loop, Changes) || findEscape(Loop))
    return nullptr;
  auto [Low, High] = isLess(Test->Code) ? std::pair(First, Bound) : std::pair(Bound, First);
  const Expr *Span = B.wrapping(Op::Sub, B.convert(High, Type::U64), Low);
  const Expr *Count = B.binary(Op::Div, B.binary(Op::Add, Span, Stride - IsStrict), Stride);
  return B.select(Test, Count, B.constant(Type::U64, 0));
}

static void indexLoop(const LoopIR &IR, Nest &N, Stmt Loop, LoopSummary Summary, Stmts &Out) {
  Builder &B = IR.B;
  Summary.Inductions.remove_if([](const auto &Entry) { return !Entry.second.Step->Invariant; });
  const Expr *Count = countOnDevice(B, Loop, Summary);
  if (!Count)
    return Out.push_back(std::move(Loop));
  if (Count->Invariant) {
    N.Applies = B.logicalAnd(N.Applies, fitsIn31Bits(B, Count));
  } else {
    Out.push_back(Stmt::assign(B.variable("length", Type::U64), Count));
    Count = B.read(Out.back().Target);
  }
  bool IsShort = Count->Invariant || sizeOf(counterOf(Loop.Value)->Ty) == 4;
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
