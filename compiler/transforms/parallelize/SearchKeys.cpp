#include "compiler/transforms/parallelize/SearchKeys.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/simplify/PromoteScalars.h"

#include <cmath>

using namespace llvm;

namespace parloop {

/// The highest value in a search for a minimum, and the lowest in one for a maximum.
static const Expr *worstValue(Builder &B, Type Ty, Op Beats) {
  bool Highest = isLess(Beats);
  if (isFloat(Ty))
    return B.number(Ty, Highest ? INFINITY : -INFINITY);
  uint64_t Lowest = isSigned(Ty) ? 1ULL << (8 * sizeOf(Ty) - 1) : 0;
  return B.constant(Ty, Highest ? ~Lowest : Lowest);
}

namespace {

class KeyFinder {
public:
  explicit KeyFinder(LoopIR &IR) : IR(IR), B(IR.B), Carried(exposedIn(IR.loop().Body)) {}

  /// \p StoresFollow says whether memory may be written later in the iteration.
  void visit(Stmts &List, bool StoresFollow) {
    for (size_t Position = List.size(); Position-- > 0;) {
      Stmt &S = List[Position];
      bool Stores = findStmt(S, [](const Stmt &Inner) { return Inner.writesMemory(); });
      visit(S.Body, StoresFollow || (Stores && S.isLoop()));
      visit(S.Other, StoresFollow || (Stores && S.isLoop()));
      if (std::optional<Stmt> Check = rewrite(S, StoresFollow))
        List.insert(List.begin() + static_cast<ptrdiff_t>(Position), std::move(*Check));
      StoresFollow |= Stores;
    }
  }

  std::vector<SearchKey> Keys;

private:
  using Values = SmallDenseMap<const Var *, const Expr *>;

  const Expr *with(const Values &Known, const Expr *E) {
    return B.rewrite(E, [&](const Expr *Part) { return Known.lookup_or(Part->Variable, Part); });
  }

  /// \p E before the loop, or null if that depends on the iteration.
  const Expr *atStart(const Values &Initial, const Expr *E) {
    E = B.rewrite(with(Initial, E), [&](const Expr *Part) {
      bool Fixed = Part->is(Op::Load) && Part->operand(0)->Invariant;
      return Fixed ? loadOnHost(B, Part->Ty, Part->operand(0)) : Part;
    });
    auto Varies = [](const Expr *P) {
      return P->is(Op::Load) || (P->Operands.empty() && !P->Invariant);
    };
    return contains(E, Varies) ? nullptr : E;
  }

  /// Returns the check that must come before \p S, if it needs one.
  std::optional<Stmt> rewrite(Stmt &S, bool StoresFollow) {
    if (!S.is(Stmt::Kind::If) || S.Body.empty() || !S.Other.empty())
      return std::nullopt;
    Values Won, Initial;
    VarSet Needed = exposedIn(S.Body);
    for (const Stmt &Inner : S.Body) {
      if (!Inner.is(Stmt::Kind::Assign) || Needed.test(Inner.Target->Id))
        return std::nullopt;
      const Expr *Value = with(Won, Inner.Value);
      Won[Inner.Target] = Value;
    }
    for (const Cell &C : IR.Cells)
      if (Won.contains(C.Variable) && Carried.test(C.Variable->Id))
        Initial[C.Variable] = C.Initial;
    auto UsesRecord = [&](const Expr *E) {
      return contains(E, [&](const Expr *Part) { return Won.contains(Part->Variable); });
    };

    bool MayBeEmpty = S.Value->is(Op::Select) && S.Value->operand(1)->isConst(1);
    const Expr *Empty = MayBeEmpty ? S.Value->operand(0) : B.boolean(false);
    const Expr *Test = MayBeEmpty ? S.Value->operand(2) : S.Value;
    if (!isOrdering(Test->Code) || Empty->HasLoad)
      return std::nullopt;
    unsigned Side = UsesRecord(Test->operand(1));
    const Expr *Holder = Test->operand(Side), *Candidate = Test->operand(1 - Side);
    Op Beats = Side ? Test->Code : swapped(Test->Code);
    if (!UsesRecord(Holder) || UsesRecord(Candidate) || !same(with(Won, Holder), Candidate) ||
        (Holder->HasLoad ? StoresFollow : !MayBeEmpty))
      return std::nullopt;
    const Expr *Start = atStart(Initial, Holder), *StartsEmpty = atStart(Initial, Empty);
    if (!Start || !StartsEmpty)
      return std::nullopt;

    Var *Owner = S.Body.back().Target, *Key = B.variable(Owner->Name + "_key", Holder->Ty);
    const Expr *Worst = worstValue(B, Key->Ty, Beats);
    Keys.push_back({Key, B.select(StartsEmpty, Worst, Start), Owner});
    S.Value = B.binary(Beats, Candidate, B.read(Key));
    S.Body.insert(S.Body.begin(), Stmt::assign(Key, Candidate, S.Body[0].Where));
    if (!MayBeEmpty)
      return std::nullopt;
    const Expr *Loses = B.logicalAnd(StartsEmpty, B.logicalNot(B.binary(Beats, Candidate, Worst)));
    return Stmt::branch(
        B.logicalOr(Loses, with(Won, Empty)),
        {IR.exit("the search for '" + Owner->Name + "' meets an extreme value", S.Where)});
  }

  LoopIR &IR;
  Builder &B;
  VarSet Carried;
};

} // namespace

std::vector<SearchKey> addSearchKeys(LoopIR &IR) {
  KeyFinder Finder(IR);
  Finder.visit(IR.loop().Body, false);
  return std::move(Finder.Keys);
}

} // namespace parloop
