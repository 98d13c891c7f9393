#include "compiler/cpu/nests/Contraction.h"

#include "compiler/cpu/lanes/LaneEmitter.h"
#include "compiler/cpu/nests/Forms.h"
#include "compiler/transforms/Speculation.h"

using namespace llvm;

namespace parloop::cpu {

static constexpr unsigned MaxOperands = 20, MaxOperandSize = 400;

namespace {

class Matcher {
public:
  Matcher(const Tile &T, const Segment &Part)
      : T(T), B(T.B), Loop(Part.Body[0]), IsGuarded(Part.IsGuarded), State(T.stateOf(Part)) {}

  std::optional<Contraction> run() {
    if (!enter(Loop) || !descend(Loop.Body) || Found.Operands.size() > MaxOperands)
      return std::nullopt;
    // Whether a row or a column is read would then depend on each point.
    if (IsGuarded && (Found.Guard || Found.CountOf != OfNeither))
      return std::nullopt;
    // The count is worked out once for a tile, even if none of its points gets to the loop.
    if (const Expr *Count = Found.Depth[0].Count;
        IsGuarded && !Count->Invariant && (Count->HasLoad || contains(Count, mayTrap)))
      return std::nullopt;
    if (Found.Guard && Found.GuardOf == OfNeither)
      Found.GuardOf = OfRow;
    return std::move(Found);
  }

private:
  bool isDepth(const Var *V) const {
    return any_of(Found.Depth, [V](const Nest::Level &L) { return L.Index == V; });
  }

  Side sideOf(const Expr *Whole) const {
    unsigned Sides = OfNeither;
    walk(Whole, [&](const Expr *E) {
      const Var *V = E->Variable;
      if (V && !E->Invariant && !T.Batch.has(V) && !isDepth(V))
        Sides |= T.Rows.has(V) ? OfRow : T.Columns.has(V) ? OfColumn : OfPoint;
    });
    return static_cast<Side>(Sides);
  }

  const Expr *inlined(const Expr *Whole) const {
    return B.rewrite(Whole, [this](const Expr *E) { return Values.lookup_or(E->Variable, E); });
  }

  bool addGuard(const Expr *Test) {
    Found.Guard = Found.Guard ? B.logicalAnd(Found.Guard, Test) : Test;
    Found.GuardOf = sideOf(Found.Guard);
    return Found.GuardOf != OfPoint;
  }

  bool enter(const Stmt &For) {
    const Expr *Count = inlined(For.Value);
    if (!Found.Depth.empty() && !(Count->Invariant && Found.Depth[0].Count->Invariant))
      return false;
    Found.Depth.push_back({For.Target, Count, nullptr, nullptr});
    if (sideOf(Count) == OfNeither)
      return true;
    Found.CountOf = sideOf(Count);
    return addGuard(B.binary(Op::Lt, B.read(For.Target), Count));
  }

  /// A value of one side goes where it is used, so that it may be part of a larger operand.
  bool isInlined(const Stmt &S) {
    if (!S.is(Stmt::Kind::Assign) || is_contained(State, S.Target) ||
        findStmt(Loop, [&](const Stmt &Other) { return Other.Target == S.Target && &Other != &S; }))
      return false;
    const Expr *Value = inlined(S.Value);
    if (sideOf(Value) == OfPoint || Value->Size > MaxOperandSize)
      return false;
    Values[S.Target] = Value;
    markSure(Value);
    return true;
  }

  bool descend(ArrayRef<Stmt> List) {
    while (!List.empty() && isInlined(List[0]))
      List.consume_front();
    if (List.size() == 1 && List[0].is(Stmt::Kind::For))
      return enter(List[0]) && descend(List[0].Body);
    if (List.size() == 1 && List[0].is(Stmt::Kind::If) && List[0].Other.empty()) {
      const Expr *Test = inlined(List[0].Value);
      markSure(Test);
      if ((sideOf(Test) | Found.GuardOf) != OfPoint)
        return addGuard(Test) && descend(List[0].Body);
    }
    for (const Stmt &S : List)
      if (!isInlined(S) && !addToKernel(S, /*IsSure=*/true, Found.Kernel))
        return false;
    return true;
  }

  void markSure(const Expr *Whole) {
    walkSureParts(Whole, [this](const Expr *E) { Sure.insert(E->Canonical); });
  }

  /// Whether computing \p E reads and divides only as the original is sure to.
  bool isSafe(const Expr *E) const {
    return Sure.contains(E->Canonical) ||
           (!E->is(Op::Load) && !mayTrap(E) &&
            all_of(E->Operands, [this](const Expr *Part) { return isSafe(Part); }));
  }

  /// \p E with variables in place of its operands; null if the kernel could not compute that.
  const Expr *separated(const Expr *E) {
    if (Side Of = sideOf(E); Of != OfPoint) {
      auto IsFixed = [&](const Expr *Part) {
        return !Part->is(Op::Load) && !mayTrap(Part) && !isDepth(Part->Variable);
      };
      if (Of == OfNeither && !contains(E, std::not_fn(IsFixed)))
        return E;
      if (!isSafe(E))
        return nullptr;
      for (const Contraction::Operand &Known : Found.Operands)
        if (same(Known.Value, E))
          return B.read(Known.Held);
      Var *Held = B.variable(Of == OfColumn ? "of_column" : "of_row", E->Ty);
      Found.Operands.push_back({E, Held, Of == OfColumn ? OfColumn : OfRow});
      return B.read(Held);
    }
    if (E->is(Op::Load) || !hasVectorForm(E))
      return nullptr;
    SmallVector<const Expr *, 3> Operands;
    for (const Expr *Operand : E->Operands)
      if (!Operands.emplace_back(separated(Operand)))
        return nullptr;
    return B.rebuild(E, Operands);
  }

  bool addToKernel(const Stmt &S, bool IsSure, Stmts &Out) {
    if (!S.is(Stmt::Kind::Assign) && !S.is(Stmt::Kind::If))
      return false;
    Stmt Own = {.Is = S.Is, .Target = S.Target, .Value = inlined(S.Value)};
    if (IsSure)
      markSure(Own.Value);
    Own.Value = separated(Own.Value);
    bool Fits = Own.Value &&
                all_of(S.Body, [&](const Stmt &In) { return addToKernel(In, false, Own.Body); }) &&
                all_of(S.Other, [&](const Stmt &In) { return addToKernel(In, false, Own.Other); });
    Out.push_back(std::move(Own));
    return Fits;
  }

  const Tile &T;
  Builder &B;
  const Stmt &Loop;
  const bool IsGuarded;
  const SmallVector<Var *> State;
  DenseMap<const Var *, const Expr *> Values;
  /// What the original computes wherever the guard holds.
  DenseSet<const Expr *> Sure;
  Contraction Found;
};

} // namespace

std::optional<Contraction> matchContraction(const Tile &T, const Segment &Part) {
  // The points that do not exist would add to it too.
  SetVector<Var *> Assigned = assignedIn(Part.Body);
  for (const Reduction &R : T.C.IR.Reductions)
    if (any_of(R.state(), [&](Var *V) { return Assigned.contains(V); }))
      return std::nullopt;
  return Matcher(T, Part).run();
}

} // namespace parloop::cpu
