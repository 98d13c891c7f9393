#include "compiler/transforms/simplify/Simplify.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/ir/Verifier.h"
#include "compiler/transforms/search/Search.h"
#include "compiler/transforms/simplify/ColdPaths.h"
#include "compiler/transforms/simplify/PrivateAddresses.h"
#include "compiler/transforms/simplify/PromoteScalars.h"
#include "compiler/transforms/simplify/StandIns.h"

#include "llvm/ADT/Hashing.h"

using namespace llvm;

namespace parloop {

/// Each round peels at least one layer of calls; stopping early only leaves clutter.
static constexpr unsigned MaxRounds = 2 * MaxCallDepth;

static void eraseAll(Stmts &List, const DenseSet<const Stmt *> &Dead) {
  erase_if(List, [&](const Stmt &S) { return Dead.contains(&S); });
  for (Stmt &S : List) {
    eraseAll(S.Body, Dead);
    eraseAll(S.Other, Dead);
  }
}

void removeDeadCode(Stmts &List, ArrayRef<Var *> Results, unsigned Kept) {
  eraseAll(List, findDeadStatements(List, Results, Kept));
}

/// A cell whose assignments have all gone keeps its first value.
static void dropUnassignedCells(LoopIR &IR) {
  SetVector<Var *> Assigned = assignedIn(IR.Body);
  DenseMap<const Var *, const Expr *> Fixed;
  erase_if(IR.Cells, [&](const Cell &C) {
    return !C.Final && !Assigned.contains(C.Variable) &&
           Fixed.try_emplace(C.Variable, C.Initial).second;
  });
  if (!Fixed.empty())
    rewriteExprs(IR.B, IR.Body, [&](const Expr *E) { return Fixed.lookup_or(E->Variable, E); });
}

void cleanUp(LoopIR &IR) {
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    hash_code Before = fingerprint(IR.Body);
    tidyControl(IR.B, IR.Body);
    splitObjects(IR.B, IR.Body);
    propagateValues(IR.B, IR.Body);
    removeDeadCode(IR.Body, IR.liveOut(), IR.Label);
    if (fingerprint(IR.Body) == Before)
      return;
  }
}

static unsigned nestingOf(ArrayRef<Stmt> List) {
  unsigned Deepest = 0;
  for (const Stmt &S : List) {
    bool Chains = S.is(Stmt::Kind::If) && S.Other.size() == 1 && S.Other[0].is(Stmt::Kind::If);
    Deepest = std::max({Deepest, 1 + nestingOf(S.Body), !Chains + nestingOf(S.Other)});
  }
  return Deepest;
}

/// The source program may leave a variable without a value, but no later pass may.
static void markUninitialized(LoopIR &IR) {
  VarSet Exposed = exposedIn(IR.Body);
  walk(IR.Body, [&](const Stmt &S) {
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Read))
        E->Variable->MayBeUninitialized = Exposed.test(E->Variable->Id);
    });
  });
  walkUndefinedReads(IR.Body, [](Var *V, const Stmt &) { V->MayBeUninitialized = true; });
  // A cell has its value from before the loop, which no statement gives it.
  for (const Cell &C : IR.Cells)
    C.Variable->MayBeUninitialized = true;
}

Outcome simplifyLoop(LoopIR &IR) {
  // Inlined calls nest as blocks until the first tidying.
  if (nestingOf(IR.Body) > MaxNesting + 2 * MaxCallDepth)
    return Refusal{Reason::TooDeep};
  ScalarPromoter Promoter(IR);
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    cleanUp(IR);
    hash_code Before = fingerprint(IR.Body);
    dropUnassignedCells(IR);
    foldPrivateAddresses(IR.B, IR.Body);
    Promoter.run();
    if (fingerprint(IR.Body) == Before && !placeAllocations(IR) && !exitAtFlag(IR) &&
        !exitOnColdPaths(IR) && !makeStandIns(IR))
      break;
  }
  if (const Stmt *S = findStmt(IR.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Obstacle); }))
    return IR.Obstacles[S->ObstacleIndex];
  if (nestingOf(IR.Body) > MaxNesting)
    return Refusal{Reason::TooDeep};
  markUninitialized(IR);
  IR.Reached = Stage::Simplified;
  return Promoter.checkCopies();
}

} // namespace parloop
