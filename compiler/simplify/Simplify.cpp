#include "compiler/simplify/Simplify.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/simplify/PromoteScalars.h"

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

static hash_code fingerprint(ArrayRef<Stmt> List) {
  hash_code Hash = 0;
  walk(List, [&](const Stmt &S) {
    Hash = hash_combine(Hash, S.Is, S.Target, S.Place, S.Value, S.Body.size(), S.Other.size());
  });
  return Hash;
}

/// A cell whose assignments have all gone keeps its first value.
static void dropUnassignedCells(Kernel &K) {
  SetVector<Var *> Assigned = assignedIn(K.Body);
  DenseMap<const Var *, const Expr *> Fixed;
  erase_if(K.Cells, [&](const Cell &C) {
    return !C.Final && !Assigned.contains(C.Variable) &&
           Fixed.try_emplace(C.Variable, C.Initial).second;
  });
  if (!Fixed.empty())
    rewriteExprs(K.B, K.Body, [&](const Expr *E) { return Fixed.lookup_or(E->Variable, E); });
}

void cleanUp(Kernel &K) {
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    hash_code Before = fingerprint(K.Body);
    tidyControl(K.B, K.Body);
    splitObjects(K.B, K.Body);
    propagateValues(K.B, K.Body);
    removeDeadCode(K.Body, K.liveOut(), K.Label);
    if (fingerprint(K.Body) == Before)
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

Outcome simplifyKernel(Kernel &K) {
  // Inlined calls nest as blocks until the first tidying.
  if (nestingOf(K.Body) > MaxNesting + 2 * MaxCallDepth)
    return Refusal{Reason::TooDeep};
  ScalarPromoter Promoter(K);
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    cleanUp(K);
    hash_code Before = fingerprint(K.Body);
    dropUnassignedCells(K);
    Promoter.run();
    if (fingerprint(K.Body) == Before)
      break;
  }
  if (const Stmt *S = findStmt(K.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Obstacle); }))
    return K.Obstacles[S->Number];
  if (nestingOf(K.Body) > MaxNesting)
    return Refusal{Reason::TooDeep};
  return Promoter.checkCopies();
}

} // namespace parloop
