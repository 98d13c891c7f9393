#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/parallelize/Parallelize.h"
#include "compiler/transforms/parallelize/Records.h"
#include "compiler/transforms/parallelize/SearchKeys.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace parloop {

namespace {

class Classifier {
public:
  explicit Classifier(LoopIR &IR) : IR(IR), B(IR.B), Body(IR.loop().Body) {}

  Outcome run() {
    Exposed = exposedIn(Body);
    spellChoicesAsBranches();
    std::vector<Cell> Cells = IR.Cells;
    for (const SearchKey &Key : addSearchKeys(IR)) {
      Cells.push_back({.Variable = Key.Variable, .Initial = Key.Initial});
      KeyOwners[Key.Variable] = Key.Owner;
    }
    Exposed = exposedIn(Body);
    walk(Body, [&](Stmt &S) { index(S); });
    for (const Cell &C : Cells)
      Initials[C.Variable] = C.Initial;
    for (const Reduction &Known : IR.Reductions)
      Claimed.insert_range(Known.Variables);
    for (const Cell &C : Cells)
      if (Exposed.test(C.Variable->Id) && !Claimed.contains(C.Variable))
        findSearch(C.Variable);
    size_t Before = IR.Obstacles.size();
    for (const Cell &C : Cells)
      if (Outcome Refused = Claimed.contains(C.Variable) ? std::nullopt : classify(C))
        IR.Obstacles.push_back(*Refused);
    if (IR.Obstacles.size() > Before)
      return IR.Obstacles[Before];
    insertAdditions(Body);
    Body.insert(Body.begin(), Checks.begin(), Checks.end());
    return std::nullopt;
  }

private:
  void spellChoicesAsBranches() {
    transform(Body, [&](Stmt S, Stmts &Out) {
      bool Carried = S.is(Stmt::Kind::Assign) && Exposed.test(S.Target->Id) &&
                     any_of(IR.Cells, [&](const Cell &C) { return C.Variable == S.Target; });
      if (auto Parts = Carried ? matchReplacement(B, S.Value, B.read(S.Target)) : std::nullopt) {
        Site Where = S.Where;
        S = Stmt::branch(Parts->first, {Stmt::assign(S.Target, Parts->second, Where)});
        S.Where = Where;
      }
      Out.push_back(std::move(S));
    });
  }

  void index(Stmt &S) {
    if (S.Target)
      Users[S.Target].insert(&S);
    walkOperands(S, [&](const Expr *E) {
      if (E->Variable)
        Users[E->Variable].insert(&S);
    });
  }

  Var *position() { return IR.Position ? IR.Position : IR.Position = B.variable("at", Type::U64); }

  Var *recordChanges(const Var *V, ArrayRef<const Stmt *> Changes) {
    Var *ChangedAt = B.variable(V->Name + "_at", Type::U64);
    for (const Stmt *S : Changes)
      After[S].push_back(Stmt::assign(ChangedAt, B.read(position())));
    return ChangedAt;
  }

  void findSearch(Var *Key) {
    MapVector<const Stmt *, KeyTest> Steps;
    DenseSet<const Stmt *> Own;
    for (const Stmt *S : Users[Key]) {
      if (!S->is(Stmt::Kind::If))
        continue;
      std::optional<KeyTest> Found = matchSearchStep(B, *S, Key);
      if (!Found)
        return;
      Steps.insert({S, *Found});
      walk(ArrayRef(*S), [&](const Stmt &Inner) { Own.insert(&Inner); });
    }
    if (Steps.empty())
      return;
    // Every step must replace the whole record, and nothing else may see it.
    Reduction R = {.Is = Reduction::Kind::Search, .Beats = Steps.front().second.Beats};
    SetVector<Var *> Record;
    Record.insert(Key);
    for (const auto &[S, Found] : Steps)
      for (Var *V : assignedIn(S->Body)) {
        if (Found.Beats != R.Beats || !all_of(Users[V], [&](Stmt *U) { return Own.contains(U); }))
          return;
        if (Initials.contains(V))
          Record.insert(V);
      }
    SmallVector<const Stmt *> Ends;
    for (const Stmt *S : Steps.keys()) {
      if (!all_of(Record, [Set = assignedIn(S->Body)](Var *V) { return Set.contains(V); }))
        return;
      Ends.push_back(&S->Body.back());
    }

    for (const auto &[S, Found] : Steps)
      guardSearchStep(*S, Found, Key);
    for (Var *V : Record) {
      R.Variables.push_back(V);
      R.Initials.push_back(Initials[V]);
      Claimed.insert(V);
    }
    // Equal integers cannot be told apart, so it does not matter which came first.
    if (Record.size() == 1 && !isFloat(Key->Ty)) {
      R.Is = Reduction::Kind::Fold;
      R.Combine = isLess(R.Beats) ? Combiner::Min : Combiner::Max;
    } else {
      R.ChangedAt = recordChanges(Key, Ends);
    }
    IR.Reductions.push_back(std::move(R));
  }

  void guardSearchStep(const Stmt &S, const KeyTest &Found, Var *Key) {
    // Each thread compares with its own minimum, so it may enter this branch where the sequential
    // loop would not.
    IR.HasSpeculativeReduction |=
        conjunctsOf(S.Value).back() != Found.Test ||
        any_of(S.Body, [Key](const Stmt &A) { return A.Target != Key && mayFault(A.Value); });
    if (!Found.TakesNaN)
      return;
    const Expr *MeetsNaN = B.logicalOr(B.call(Intrinsic::IsNan, Found.Candidate),
                                       B.call(Intrinsic::IsNan, Initials[Key]));
    const Expr *Condition =
        B.rewrite(S.Value, [&](const Expr *E) { return E == Found.Test ? MeetsNaN : E; });
    Before[&S].push_back(
        Stmt::branch(Condition, {IR.exit("'" + Key->Name + "' is compared with a NaN", S.Where)}));
  }

  /// The statements that use \p V, each as the value that it gives \p V; empty if one does not.
  MapVector<Stmt *, const Expr *> valuesOf(Var *V) {
    MapVector<Stmt *, const Expr *> Values;
    for (Stmt *S : Users[V]) {
      if (!Values.empty() && Values.back().first->Body.data() == S)
        continue;
      if (S->Target == V)
        Values[S] = S->Value;
      else if (S->is(Stmt::Kind::If) && S->Other.empty() && S->Body.size() == 1 &&
               S->Body[0].Target == V)
        Values[S] = B.select(S->Value, S->Body[0].Value, B.read(V));
      else
        return {};
    }
    return Values;
  }

  std::optional<Combiner> findFold(Var *V) {
    std::optional<Combiner> Common;
    bool AsFlag = false, AllTruthValues = true;
    MapVector<Stmt *, const Expr *> Values = valuesOf(V);
    for (auto [S, Value] : Values) {
      std::optional<Accumulation> Parts = matchAccumulation(B, Value, B.read(V));
      std::optional<Combiner> Combine = Parts ? Parts->Combine : matchFlag(B, Value, V);
      if (!Combine || Common.value_or(*Combine) != *Combine)
        return std::nullopt;
      Common = Combine;
      AsFlag |= !Parts;
      AllTruthValues &= isTruthValue(Value, V);
    }
    if (AsFlag && !AllTruthValues)
      return std::nullopt;
    for (auto [S, Value] : Values) {
      IR.HasSpeculativeReduction |= AsFlag && mayFault(Value);
      // A thread's partial sum may overflow where the whole does not.
      bool MayOverflow = isSigned(V->Ty) && isSumOrProduct(*Common);
      if (MayOverflow)
        S->Value = combine(B, *Common, B.read(V), matchAccumulation(B, Value, B.read(V))->Operand);
    }
    if (AsFlag && V->Ty != Type::Bool)
      Checks.push_back(
          Stmt::branch(B.binary(Op::Gt, B.convert(Initials[V], Type::U64), 1),
                       {IR.exit("the flag '" + V->Name + "' starts as neither 0 nor 1", {})}));
    return Common;
  }

  Refusal carried(Var *V) {
    V = KeyOwners.lookup_or(V, V);
    Refusal Why = {Reason::CarriedVariable, V->Name};
    for (const Stmt *S : reverse(Users[V])) {
      if (S->Target == V)
        Why.First = S->Where;
      // The note is more helpful if it points at a plain use than at the variable's own update.
      if (mentions(*S, V) && (!Why.Second || S->Target != V))
        Why.Second = S->Where;
    }
    return Why;
  }

  /// Whether \p V looks like a temporary whose assignments cover every case that really occurs: a
  /// `switch` without a default, or the position that an inner search finds.
  bool looksPrivate(Var *V) {
    if (KeyOwners.contains(V) || mentions(*Users[V].front(), V))
      return false;
    auto Assigns = [V](const Stmt &S) { return S.Target == V; };
    return count_if(make_pointee_range(Users[V]), Assigns) > 1 ||
           findStmt(Body, [&](const Stmt &S) { return S.isLoop() && findStmt(S, Assigns); }) ||
           none_of(Body, [V](const Stmt &S) { return mentions(S, V); });
  }

  /// Exits if an iteration reads \p V before it has assigned it.
  void watchAssignments(Var *V) {
    Var *IsSet = B.variable(V->Name + "_is_set", Type::Bool);
    Checks.push_back(Stmt::assign(IsSet, B.boolean(false)));
    for (const Stmt *S : Users[V]) {
      if (mentions(*S, V))
        Before[S].insert(
            Before[S].begin(),
            Stmt::branch(B.logicalNot(B.read(IsSet)),
                         {IR.exit("'" + V->Name + "' keeps its value from an earlier iteration",
                                  S->Where)}));
      if (S->Target == V)
        After[S].push_back(Stmt::assign(IsSet, B.boolean(true)));
    }
  }

  Outcome classify(const Cell &C) {
    Var *V = C.Variable;
    bool IsCarried = Exposed.test(V->Id);
    std::optional<Combiner> Combine = IsCarried && !C.Final ? findFold(V) : std::nullopt;
    if (IsCarried && !Combine) {
      if (!looksPrivate(V))
        return carried(V);
      watchAssignments(V);
    }
    if (Combine) {
      if (IR.Options.StrictFP && rounds(*Combine, V->Ty))
        return Refusal{Reason::StrictOrder, V->Name, Users[V].front()->Where};
      IR.Reductions.push_back({.Combine = *Combine, .Variables = {V}, .Initials = {C.Initial}});
    } else if (!C.DeadAfter && !C.Final) {
      SmallVector<const Stmt *> Changes;
      copy_if(Users[V], std::back_inserter(Changes), [V](Stmt *S) { return S->Target == V; });
      IR.Reductions.push_back({.Is = Reduction::Kind::Last,
                               .Variables = {V},
                               .Initials = {C.Initial},
                               .ChangedAt = recordChanges(V, Changes)});
    }
    return std::nullopt;
  }

  void insertAdditions(Stmts &List) {
    Stmts Out;
    for (Stmt &S : List) {
      insertAdditions(S.Body);
      insertAdditions(S.Other);
      Stmt *Key = &S;
      append(Out, Before.lookup(Key));
      Out.push_back(std::move(S));
      append(Out, After.lookup(Key));
      Before.erase(Key);
      After.erase(Key);
    }
    List = std::move(Out);
  }

  LoopIR &IR;
  Builder &B;
  Stmts &Body;
  VarSet Exposed;
  DenseMap<const Var *, Var *> KeyOwners;
  DenseMap<const Var *, const Expr *> Initials;
  DenseMap<const Var *, SmallSetVector<Stmt *, 4>> Users;
  DenseSet<const Var *> Claimed;
  DenseMap<const Stmt *, Stmts> Before, After;
  Stmts Checks;
};

} // namespace

Outcome findReductions(LoopIR &IR) {
  Stmts Original = IR.Body;
  auto Before = static_cast<ptrdiff_t>(IR.Obstacles.size());
  Outcome Refused = Classifier(IR).run();
  if (!Refused || Refused->Why != Reason::CarriedVariable)
    return Refused;
  // Records are slow to look for, and most loops have none.
  IR.Body = std::move(Original);
  IR.Reductions.clear();
  IR.Position = nullptr;
  if (!findRecordReductions(IR))
    return Refused;
  IR.Obstacles.erase(IR.Obstacles.begin() + Before, IR.Obstacles.end());
  return Classifier(IR).run();
}

} // namespace parloop
