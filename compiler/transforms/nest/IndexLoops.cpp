// Brings the inner loops of a nest into the form that teams and tiles need.
#include "compiler/analysis/Polynomial.h"
#include "compiler/transforms/nest/Nest.h"
#include "compiler/transforms/parallelize/Grids.h"
#include "compiler/transforms/simplify/Simplify.h"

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
  if ((!Test->is(Op::Lt) && !Test->is(Op::Le)) || !isInteger(Test->operand(0)->Ty))
    return nullptr;
  const Expr *First = Test->operand(0), *Bound = Test->operand(1);
  Var *Counter = counterOf(Test);
  const Expr *Step = Summary.Inductions.lookup(Counter).Step;
  if (!Step || !Step->isConst(1) || sizeOf(Counter->Ty) < 4 ||
      sizeOf(Counter->Ty) > sizeOf(First->Ty))
    return nullptr;
  auto Changes = [&](const Stmt &S) {
    return (S.is(Stmt::Kind::Break) && S.Label == Loop.Label) ||
           contains(Bound, [&](const Expr *E) {
             return (S.Target && E->Variable == S.Target) || (S.Place && E->Mem == S.Place->Mem);
           });
  };
  if (findStmt(Loop, Changes) || findEscape(Loop))
    return nullptr;
  const Expr *Span = B.wrapping(Op::Sub, B.convert(Bound, Type::U64), First);
  return B.select(Test, B.binary(Op::Add, Span, Test->is(Op::Le)), B.constant(Type::U64, 0));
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

static void tidy(const LoopIR &IR, Nest &N) {
  for (unsigned Round = 0; Round < 3; ++Round) {
    tidyControl(IR.B, N.Body);
    N.Checks.propagateValues(IR.B, N.Body);
    removeDeadCode(N.Body, IR.liveOut(), 0);
  }
}

static void indexLoopsIn(const LoopIR &IR, Nest &N, Stmts &List, const Trace &T) {
  Stmts Out;
  for (Stmt &S : List) {
    if (S.is(Stmt::Kind::Loop))
      indexLoop(IR, N, S, T.Loops.lookup(S.Label), Out);
    else
      Out.push_back(std::move(S));
  }
  List = std::move(Out);
  if (List.empty() || !List.back().is(Stmt::Kind::If))
    return;
  Stmt &Last = List.back();
  if (hasLoop(Last.Body) != hasLoop(Last.Other))
    indexLoopsIn(IR, N, hasLoop(Last.Body) ? Last.Body : Last.Other, T);
}

/// `if (c) A else B` at the end, with loops in A, becomes `if (!c) B; Active = c; A`.
static void raiseGuardedLoops(Builder &B, Nest &N) {
  auto HasFor = [](ArrayRef<Stmt> List) {
    return findStmt(List, [](const Stmt &S) { return S.is(Stmt::Kind::For); });
  };
  while (!N.Body.empty() && N.Body.back().is(Stmt::Kind::If) && HasFor(N.Body.back())) {
    Stmt Last = std::move(N.Body.back());
    N.Body.pop_back();
    if (!HasFor(Last.Body)) {
      std::swap(Last.Body, Last.Other);
      Last.Value = B.logicalNot(Last.Value);
    }
    N.Active = N.Active ? N.Active : B.variable("active", Type::Bool);
    Var *Taken = B.variable("taken", Type::Bool);
    N.Body.push_back(Stmt::assign(Taken, Last.Value));
    if (!Last.Other.empty())
      N.Body.push_back(Stmt::branch(B.logicalNot(B.read(Taken)), std::move(Last.Other)));
    N.Body.push_back(Stmt::assign(N.Active, B.read(Taken)));
    append(N.Body, std::move(Last.Body));
  }
}

void indexInnerLoops(const ParallelLoop &Loop, Nest &N) {
  const LoopIR &IR = Loop.IR;
  indexLoopsIn(IR, N, N.Body, Loop.T);
  tidy(IR, N);
  raiseGuardedLoops(IR.B, N);
}

} // namespace parloop
