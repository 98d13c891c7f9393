// Finds the variables that end a search. Taking an exit where one would change is always right, so
// only the claim that the rest of the loop is idle needs a proof.
#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/analysis/Trace.h"
#include "compiler/transforms/search/Search.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

static bool isValueOf(const Expr *E, const Var *V) {
  return E->reads(V) || (E->is(Op::Convert) && !isFloat(E->Ty) && isValueOf(E->operand(0), V));
}

/// Whether \p E is true or false by \p V alone.
static bool isTestOf(const Expr *E, const Var *V) {
  if (!isComparison(E->Code))
    return E->Ty == Type::Bool && E->reads(V);
  const Expr *L = E->operand(0), *R = E->operand(1);
  return (isValueOf(L, V) && R->Invariant) || (isValueOf(R, V) && L->Invariant);
}

/// Adds the tests of \p V in \p E to \p Tests. Returns false if it has another use there.
static bool collectTests(const Expr *E, const Var *V, SetVector<const Expr *> &Tests) {
  if (isTestOf(E, V))
    return Tests.insert(E), true;
  return !E->reads(V) &&
         all_of(E->Operands, [&](const Expr *Part) { return collectTests(Part, V, Tests); });
}

namespace {

/// A guess: the loop has no more work once Test, of the variable Flag, equals Closed.
struct Gate {
  Var *Flag;
  const Expr *Test;
  bool Closed;

  /// Any change of the flag then closes it.
  bool isOpenAtOneValue() const {
    return Flag->Ty == Type::Bool || Test->is(Closed ? Op::Ne : Op::Eq);
  }

  /// \p E once it is closed.
  const Expr *close(Builder &B, const Expr *E) const {
    if (E == Test)
      return B.boolean(Closed);
    bool IsOpposite =
        isComparison(Test->Code) && E->is(inverted(Test->Code)) && E->Operands == Test->Operands;
    return IsOpposite ? B.boolean(!Closed) : E;
  }
};

enum class Afterwards : uint8_t { Works, Idles, Ends };

} // namespace

/// Whether \p Value is \p Flag itself or has nothing to do with it.
static bool keepsOrReplaces(const Expr *Value, const Var *Flag) {
  if (Value->is(Op::Select))
    return keepsOrReplaces(Value->operand(1), Flag) && keepsOrReplaces(Value->operand(2), Flag);
  return Value->reads(Flag) || !mentions(Value, Flag);
}

/// Whether the flag is likely to change only once, and not to count or to follow the data.
static bool isSetOnce(const Stmt &Loop, const Gate &G) {
  auto IsAtTop = [&](const Stmt &S) {
    auto Is = [&](const Stmt &Other) { return &Other == &S; };
    return any_of(Loop.Body, Is) || any_of(Loop.Other, Is);
  };
  return G.isOpenAtOneValue() || !findStmt(Loop, [&](const Stmt &S) {
           return S.Target == G.Flag && !isTruthValue(S.Value, G.Flag) &&
                  (!keepsOrReplaces(S.Value, G.Flag) || (IsAtTop(S) && !S.Value->is(Op::Select)));
         });
}

static Afterwards whatFollows(const LoopIR &IR, const Gate &G) {
  Builder &B = IR.B;
  Stmts Rest = {IR.Body.front()};
  rewriteExprs(B, Rest, [&](const Expr *E) { return G.close(B, E); });
  auto Leaves = [&](const Stmts &List) {
    return !List.empty() &&
           (List.back().is(Stmt::Kind::Exit)
                ? IR.Exits[List.back().ExitIndex].EndsSearch
                : List.back().is(Stmt::Kind::Break) && List.back().Label == IR.Label);
  };
  for (hash_code Before = 0; std::exchange(Before, fingerprint(Rest)) != Before;) {
    tidyControl(B, Rest);
    propagateValues(B, Rest);
    removeDeadCode(Rest, IR.liveOut(), IR.Label);
  }
  const Stmt &Loop = Rest.front();
  if (Loop.Value->isConst(0) || Leaves(Loop.Body))
    return Afterwards::Ends;

  auto Works = [&](const Stmt &S) { return &S != &Loop && !S.is(Stmt::Kind::Assign); };
  if (findStmt(Loop, Works) || Loop.Value->HasLoad)
    return Afterwards::Works;
  Trace T = traceLoop(IR);
  const auto &Inductions = T.Loops[IR.Label].Inductions;
  SetVector<Var *> Assigned = assignedIn(Loop);
  bool OnlyCounts = all_of(IR.Cells, [&](const Cell &C) {
    return !Assigned.contains(C.Variable) || Inductions.contains(C.Variable);
  });
  return OnlyCounts && !Assigned.contains(G.Flag) ? Afterwards::Idles : Afterwards::Works;
}

static void exitAtChanges(LoopIR &IR, const Gate &G) {
  Builder &B = IR.B;
  transform(IR.Body, [&](Stmt S, Stmts &Out) {
    if (S.Target != G.Flag)
      return Out.push_back(std::move(S));
    Stmt Leave = leaveSearch(IR, "'" + G.Flag->Name + "' is set", S.Where);
    // Only an exit without a test makes the code around it cold.
    bool MayKeep = S.Value->is(Op::Const)
                       ? B.substitute(G.Test, G.Flag, S.Value)->isConst(!G.Closed)
                       : S.Value->HasLoad || isTruthValue(S.Value, G.Flag) ||
                             mentions(S.Value, G.Flag) ||
                             contains(S.Value, [](const Expr *E) { return E->is(Op::Select); });
    if (MayKeep)
      Leave = Stmt::branch(B.binary(Op::Ne, S.Value, B.read(G.Flag)), {std::move(Leave)});
    Out.push_back(std::move(Leave));
  });
}

/// The tests of \p V, if the loop reads it for nothing else but its own next value.
static SetVector<const Expr *> testsOf(const Stmt &Loop, const Var *V) {
  SetVector<const Expr *> Tests;
  bool HasOtherUse = findStmt(Loop, [&](const Stmt &S) {
    if (S.Target == V && S.Value->is(Op::Select) && V->Ty != Type::Bool)
      collectTests(S.Value->operand(0), V, Tests);
    return S.Target != V && ((S.Value && !collectTests(S.Value, V, Tests)) ||
                             (S.Place && !collectTests(S.Place, V, Tests)));
  });
  return HasOtherUse ? SetVector<const Expr *>() : Tests;
}

bool exitAtFlag(LoopIR &IR) {
  // Each guess costs a simplification of the whole loop.
  constexpr size_t MostTests = 2;
  if (IR.Body.empty() || !IR.Body.front().is(Stmt::Kind::Loop))
    return false;
  const Stmt &Loop = IR.Body.front();
  VarSet Carried = exposedIn(Loop);
  SetVector<Var *> Assigned = assignedIn(Loop);
  for (const Cell &C : IR.Cells) {
    Var *V = C.Variable;
    if (isFloat(V->Ty) || !Carried.test(V->Id) || !Assigned.contains(V))
      continue;
    SetVector<const Expr *> Tests = testsOf(Loop, V);
    for (const Expr *Test : Tests.getArrayRef().take_front(MostTests))
      for (bool Closed : {true, false}) {
        Gate G = {V, Test, Closed};
        Afterwards Rest = isSetOnce(Loop, G) ? whatFollows(IR, G) : Afterwards::Works;
        if (Rest == Afterwards::Works)
          continue;
        SearchParts &Parts = IR.Search ? *IR.Search : IR.Search.emplace();
        const Expr *IsClosed = IR.B.substitute(Closed ? Test : IR.B.logicalNot(Test), V, C.Initial);
        if (Rest == Afterwards::Idles && IsClosed->Invariant)
          Parts.IsIdle = Parts.IsIdle ? IR.B.logicalOr(Parts.IsIdle, IsClosed) : IsClosed;
        exitAtChanges(IR, G);
        return true;
      }
  }
  return false;
}

} // namespace parloop
