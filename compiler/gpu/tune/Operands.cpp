#include "compiler/gpu/tune/Operands.h"

#include "compiler/gpu/tune/Unfolder.h"
#include "compiler/transforms/Speculation.h"

using namespace llvm;

namespace parloop::gpu {

bool movesWith(const Expr *E, ArrayRef<Nest::Level> Levels) {
  return any_of(Levels, [E](const Nest::Level &L) { return mentions(E, L.Index); });
}

static bool isLoad(const Expr *E) { return E->is(Op::Load); }

namespace {

/// The conditions under which something is evaluated, in the order in which they are tested.
using Guards = SmallVector<const Expr *, 4>;

class Extractor {
public:
  Extractor(Builder &B, const WindowChecks &Checks, const DenseSet<const Expr *> &SureLoads,
            Contraction &C)
      : B(B), Checks(Checks), SureLoads(SureLoads), C(C) {}

  bool run(ArrayRef<const Expr *> Next) {
    SmallVector<const Expr *, 2> Values;
    if (const Expr *Sum = Next.size() == 1 ? padded(Next[0]) : nullptr)
      Values.push_back(Sum);
    else
      for (const Expr *Value : Next)
        Values.push_back(extract(Value, {}));

    Stmts Copies;
    for (auto [V, Value] : zip(C.Carried, Values)) {
      if (Value->reads(V))
        continue;
      Failed |= contains(Value, [this](const Expr *E) { return spoilsStep(E); });
      // All are assigned at once.
      Copies.push_back(
          Stmt::assign(V, Values.size() > 1 ? hold(B, Value, V->Name, C.Step) : Value));
    }
    append(C.Step, std::move(Copies));
    auto IsShared = [this](Axis Along) {
      return any_of(C.Operands, [&](const Contraction::Operand &O) {
        return O.Along == Along && O.Fetched->HasLoad && movesWith(O.Fetched, C.Steps);
      });
    };
    return !Failed && all_of(Axes, IsShared) && keepsChecks(Next, Values);
  }

private:
  /// Whether all results in a row, or in a column, agree on \p E.
  bool isSharedAlong(Axis Along, const Expr *E) const {
    return !movesWith(E, C.Sides[1 - Along]) &&
           none_of(C.Carried, [E](const Var *V) { return mentions(E, V); });
  }

  std::optional<Axis> axisOf(const Expr *E, const Guards &Around) const {
    bool Leans = any_of(Around, [&](const Expr *G) { return movesWith(G, C.Sides[Columns]); });
    for (Axis Along : {Leans ? Columns : Rows, Leans ? Rows : Columns})
      if (isSharedAlong(Along, E))
        return Along;
    return std::nullopt;
  }

  bool isUnsure(const Expr *E) const { return isLoad(E) && !SureLoads.contains(E->Canonical); }

  /// Ragged tiles run the step for results that do not take it. And tiles gain nothing where each
  /// result has its own stream of loads.
  bool spoilsStep(const Expr *E) const {
    if (C.IsRagged)
      return isLoad(E) || mayTrap(E);
    return isLoad(E) && movesWith(E, C.Steps) &&
           none_of(C.Operands, [E](const auto &O) { return mentions(E, O.StandIn); });
  }

  /// Every checked load must be made in each step, as it was.
  bool keepsChecks(ArrayRef<const Expr *> Before, ArrayRef<const Expr *> After) const {
    DenseSet<const Expr *> Made;
    DenseSet<unsigned> Numbers;
    for (const Contraction::Operand &O : C.Operands)
      addSureLoads(O.Fetched, Made);
    for (const Expr *Value : After) {
      DenseSet<const Expr *> InStep;
      addSureLoads(Value, InStep);
      walk(Value, [&](const Expr *E) {
        if (InStep.contains(E->Canonical))
          Numbers.insert(E->Access.Number);
      });
    }
    return none_of(Before, [&](const Expr *Value) {
      return contains(Value, [&](const Expr *E) {
        return isLoad(E) && Checks.isChecked(E) &&
               (isUnsure(E) ||
                !(Made.contains(E->Canonical) || Numbers.contains(E->Access.Number)));
      });
    });
  }

  /// \p E, made safe to evaluate where the original loop does not.
  const Expr *speculated(const Expr *E) {
    Stmts Held;
    hold(B, E, "operand", Held);
    DenseSet<const Expr *> Unsure;
    walk(E, [&](const Expr *Part) {
      if (!isUnsure(Part))
        return;
      Polynomial Offset = Polynomial::exact(Part->operand(0));
      auto MayMisalign = [&](const auto &Term) { return Term.Coefficient % sizeOf(Part->Ty) != 0; };
      Failed |= Part->operand(0)->HasLoad || Part->Mem->Space == Memory::Kind::Paged ||
                any_of(Offset.terms(), MayMisalign);
      Unsure.insert(Part);
    });
    if (Failed)
      return E;
    rewriteExprs(B, Held, [&](const Expr *Part) {
      if (!Unsure.contains(Part))
        return Part;
      return B.select(Checks.IsInBuffer(Part), Part, B.constant(Part->Ty, 0));
    });
    harden(B, Held);
    return Held[0].Value;
  }

  /// The operand that is \p E. It is 0 where those of \p Around fail that its axis agrees on, if it
  /// needs them or \p IsZeroed.
  const Expr *standIn(const Expr *E, Axis Along, const Guards &Around, bool IsZeroed) {
    bool IsRisky = contains(E, [this](const Expr *P) { return isUnsure(P) || mayTrap(P); });
    if (IsRisky || IsZeroed) {
      const Expr *Own = B.boolean(true);
      bool LacksGuard = false;
      for (const Expr *Guard : Around)
        if (isSharedAlong(Along, Guard))
          Own = B.logicalAnd(Own, Guard);
        else
          LacksGuard = true;
      E = B.select(Own, E, B.constant(E->Ty, 0));
      if (LacksGuard)
        E = speculated(E);
    }
    Var *&Known = StandIns[{E->Canonical, Along}];
    if (Known)
      return B.read(Known);

    const Expr *Fetched = E;
    auto Varies = [](const Expr *Part) { return !Part->Invariant; };
    while (Fetched->HasLoad && !isLoad(Fetched) && !Fetched->is(Op::Select) && !mayTrap(Fetched) &&
           count_if(Fetched->Operands, Varies) == 1)
      Fetched = *find_if(Fetched->Operands, Varies);
    std::string Name = "test";
    contains(E,
             [&](const Expr *Part) { return isLoad(Part) && !(Name = Part->Mem->Name).empty(); });
    Var *Raw = B.variable(Name + "_raw", Fetched->Ty);
    Known = B.variable(Name, E->Ty);
    const Expr *Value = B.rewrite(E, [&](const Expr *P) { return P == Fetched ? B.read(Raw) : P; });
    C.Operands.push_back({Along, Fetched, Value, Raw, Known});
    return B.read(Known);
  }

  const Expr *extract(const Expr *E, const Guards &Around) {
    if (E->Invariant)
      return E;
    std::optional<Axis> Along = axisOf(E, Around);
    if (Along && (E->HasLoad || (movesWith(E, C.Steps) && movesWith(E, C.Sides[*Along]))))
      return standIn(E, *Along, Around, false);
    SmallVector<const Expr *, 3> Operands;
    for (auto [Position, Operand] : enumerate(E->Operands)) {
      Guards Inner = Around;
      if (E->is(Op::Select) && Position == 1)
        append_range(Inner, split(E->operand(0)));
      else if (E->is(Op::Select) && Position == 2)
        append_range(Inner, passesWhenFalse(E->operand(0)));
      Operands.push_back(extract(Operand, Inner));
    }
    return B.rebuild(E, Operands);
  }

  /// The conditions that hold where \p Test does not.
  Guards passesWhenFalse(const Expr *Test) const { return split(B.logicalNot(Test)); }

  /// As conjunctsOf, but it also takes `!(a || b)` apart.
  Guards split(const Expr *Test) const {
    Guards All;
    for (const Expr *Part : conjunctsOf(Test)) {
      const Expr *Either = Part->is(Op::Not) ? Part->operand(0) : nullptr;
      if (Either && Either->is(Op::Select) && Either->operand(1)->isConst(1))
        for (unsigned Side : {0, 2})
          append_range(All, passesWhenFalse(Either->operand(Side)));
      else
        All.push_back(Part);
    }
    return All;
  }

  /// `g ? a * b + s : s` as `(g ? a : 0) * b + s`, if \p Next has that form; otherwise null.
  const Expr *padded(const Expr *Next) {
    Var *Sum = C.Carried[0];
    Guards Around;
    while (Next->is(Op::Select) && (Next->operand(1)->reads(Sum) || Next->operand(2)->reads(Sum))) {
      bool Skips = Next->operand(1)->reads(Sum);
      append_range(Around, Skips ? passesWhenFalse(Next->operand(0)) : split(Next->operand(0)));
      Next = Next->operand(Skips ? 2 : 1);
    }
    if (Around.empty() || !Next->calls(Intrinsic::MulAdd) || !Next->operand(2)->reads(Sum) ||
        !all_of(Around, [this](const Expr *G) { return axisOf(G, {}).has_value(); }))
      return nullptr;
    for (Axis First : Axes) {
      auto Second = static_cast<Axis>(1 - First);
      if (!isSharedAlong(First, Next->operand(0)) || !isSharedAlong(Second, Next->operand(1)))
        continue;
      C.IsPadded = true;
      return B.rebuild(Next, {standIn(Next->operand(0), First, Around, true),
                              standIn(Next->operand(1), Second, Around, true), B.read(Sum)});
    }
    return nullptr;
  }

  Builder &B;
  const WindowChecks &Checks;
  const DenseSet<const Expr *> &SureLoads;
  Contraction &C;
  DenseMap<std::pair<const Expr *, unsigned>, Var *> StandIns;
  bool Failed = false;
};

} // namespace

bool extractOperands(Builder &B, const WindowChecks &Checks, ArrayRef<const Expr *> Next,
                     const DenseSet<const Expr *> &SureLoads, Contraction &C) {
  return Extractor(B, Checks, SureLoads, C).run(Next);
}

} // namespace parloop::gpu
