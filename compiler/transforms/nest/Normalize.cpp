#include "compiler/transforms/nest/Normalize.h"

#include "compiler/transforms/nest/Survey.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

void tidy(const LoopIR &IR, Nest &N) {
  for (unsigned Round = 0; Round < 3; ++Round) {
    tidyControl(IR.B, N.Body);
    N.Checks.propagateValues(IR.B, N.Body);
    removeDeadCode(N.Body, IR.liveOut(), 0);
  }
}

/// Makes serial Fors of the grid levels from the first that the launch would find dependent, so
/// that the loops inside it may still become levels.
static void demoteDependentLevels(const LoopIR &IR, Stmts &Body) {
  if (IR.Position || IR.Counters.size() == 1)
    return;
  unsigned FirstSerial = IR.Counters.size();
  Survey Found(IR, {}, Body);
  for (const auto &[Loop, Around] : Found.Loops) {
    if (!Loop->isGridLevel() || Loop->Level == 0 || Loop->Level > FirstSerial)
      continue;
    for (auto [Mem, Number] : IR.bases())
      if (Found.guess(Loop, Mem, /*Alone=*/false) == Survey::Guess::Dependent)
        FirstSerial = Loop->Level;
  }
  walk(Body, [&](Stmt &S) {
    if (S.isGridLevel() && S.Level >= FirstSerial)
      S.Runs = ForKind::Serial;
  });
}

/// `if (c) A else B` at the end, with loops in A, becomes `if (!c) B; Active = c; A`.
static void raiseGuardedLoops(Builder &B, Nest &N) {
  auto HasFor = [](ArrayRef<Stmt> List) {
    return findStmt(List, [](const Stmt &S) { return S.is(Stmt::Kind::For); });
  };
  while (!N.Body.empty() && N.Body.back().is(Stmt::Kind::If) &&
         !HasFor(N.Body.back().Body) != !HasFor(N.Body.back().Other)) {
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

/// Has the launch show that a loop with a 64-bit counter is as short as it seems to be.
static void boundLongLoops(const LoopIR &IR, Nest &N) {
  Builder &B = IR.B;
  DenseMap<unsigned, const Expr *> TooLong;
  Survey Found(IR, N.Levels, N.Body);
  for (const Stmt *Loop : Found.Loops.keys())
    if (const Expr *Longest = Found.longestOf(*Loop);
        Longest && N.ShortLoops.insert(Loop->Label).second) {
      auto [Runs, Length] = splitCount(B, Found.countOf(*Loop));
      TooLong[Loop->Label] = B.logicalAnd(Runs, B.binary(Op::Lt, Longest, Length));
      N.Applies = B.logicalAnd(N.Applies, fitsIn31Bits(B, Longest));
    }
  transform(N.Body, [&](Stmt S, Stmts &Out) {
    if (const Expr *Test = S.isLoop() ? TooLong.lookup(S.Label) : nullptr;
        Test && !Test->isConst(0))
      Out.push_back(Stmt::branch(Test, {{.Is = Stmt::Kind::Exit}}));
    Out.push_back(std::move(S));
  });
}

static void finish(const LoopIR &IR, Nest &N) {
  boundLongLoops(IR, N);
  if (std::optional<Claim> Needed = claimLevels(IR, N))
    N.Claims.push_back(std::move(*Needed));
  transform(N.Body, [](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Exit))
      Out.push_back(std::move(S));
  });
  tidy(IR, N);
  hoistPointers(IR, N);
  promoteElements(IR, N);
  raiseGuardedLoops(IR.B, N);
}

Normalized normalize(const ParallelLoop &Loop, Stmts Body, const Expr *First, const Expr *End,
                     const WindowChecks &Checks, Splitting MaySplit) {
  const LoopIR &IR = Loop.IR;
  demoteDependentLevels(IR, Body);
  Normalized Result = {flattenGrid(IR, std::move(Body), First, End), {}};
  Nest &Whole = Result.Whole;
  Whole.Checks = Checks;
  indexInnerLoops(Loop, Whole);
  tidy(IR, Whole);
  if (MaySplit != Splitting::Never)
    Result.Split = distribute(IR, Whole, MaySplit == Splitting::WithScratch);
  sliceLoops(IR, Whole);
  finish(IR, Whole);
  if (Result.Split)
    for (Nest &Part : Result.Split->Parts)
      finish(IR, Part);
  return Result;
}

} // namespace parloop
