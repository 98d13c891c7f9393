#include "compiler/analysis/Reductions.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Polynomial.h"
#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop {

bool uses(const Expr *E, const Expr *Part) {
  return contains(E, [Part](const Expr *Inner) { return same(Inner, Part); });
}

const Expr *identityOf(Builder &B, Combiner Combine, Type Ty) {
  if (Combine == Combiner::And)
    return B.constant(Ty, ~0ULL);
  // Only negative zero leaves both zeros as they are.
  return B.number(Ty, Combine == Combiner::Mul ? 1 : -0.0);
}

const Expr *combine(Builder &B, Combiner Combine, const Expr *L, const Expr *R) {
  if (Combine == Combiner::Min || Combine == Combiner::Max) {
    if (isFloat(L->Ty))
      return B.call(Combine == Combiner::Min ? Intrinsic::Fmin : Intrinsic::Fmax, {L, R});
    return B.select(B.binary(Combine == Combiner::Min ? Op::Lt : Op::Gt, R, L), R, L);
  }
  Op Code = *infoOf(Combine).Operation;
  return isFloat(L->Ty) ? B.binary(Code, L, R) : B.wrapping(Code, L, R);
}

namespace {

class Matcher {
public:
  Matcher(Builder &B, const Expr *Old) : B(B), Old(Old) {}

  /// The operand of \p E, in its type; null if \p E is just the old value.
  std::optional<const Expr *> operandOf(const Expr *E) {
    if (same(E, Old))
      return nullptr;
    if (E->is(Op::Convert))
      return throughConversion(E);
    if (E->is(Op::Select))
      return throughSelection(E);
    auto HasOld = [this](const Expr *Operand) { return uses(Operand, Old); };
    if (count_if(E->Operands, HasOld) != 1)
      return std::nullopt;
    auto Position = static_cast<unsigned>(find_if(E->Operands, HasOld) - E->Operands.begin());
    std::optional<Accumulation> Here = otherOperand(E, Position);
    if (!Here || Found.value_or(Here->Combine) != Here->Combine)
      return std::nullopt;
    Found = Here->Combine;
    std::optional<const Expr *> Inner = operandOf(E->operand(Position));
    if (!Inner)
      return std::nullopt;
    return *Inner ? combine(B, *Found, *Inner, Here->Operand) : Here->Operand;
  }

  std::optional<Combiner> Found;

private:
  std::optional<Accumulation> otherOperand(const Expr *E, unsigned Position) {
    if (isMultiplyAdd(E) && Position == 2)
      return Accumulation{Combiner::Add, B.binary(Op::Mul, E->operand(0), E->operand(1))};
    if (E->Operands.size() != 2)
      return std::nullopt;
    const Expr *Other = E->operand(1 - Position);
    switch (E->Code) {
    case Op::Sub:
      if (Position != 0)
        return std::nullopt;
      return Accumulation{Combiner::Add, isFloat(E->Ty)
                                             ? B.negate(Other)
                                             : B.wrapping(Op::Sub, B.constant(E->Ty, 0), Other)};
    case Op::Add:
      return Accumulation{Combiner::Add, Other};
    case Op::Mul:
      return Accumulation{Combiner::Mul, Other};
    case Op::And:
      return Accumulation{Combiner::And, Other};
    case Op::Or:
      return Accumulation{Combiner::Or, Other};
    case Op::Xor:
      return Accumulation{Combiner::Xor, Other};
    default:
      if (!E->calls(Intrinsic::Fmin) && !E->calls(Intrinsic::Fmax))
        return std::nullopt;
      return Accumulation{E->calls(Intrinsic::Fmin) ? Combiner::Min : Combiner::Max, Other};
    }
  }

  // Integers may pass through any type that keeps the accumulator's bits.
  std::optional<const Expr *> throughConversion(const Expr *E) {
    auto Keeps = [this](Type Ty) {
      return isFloat(Ty) == isFloat(Old->Ty) && sizeOf(Ty) >= sizeOf(Old->Ty) && Ty != Type::Ptr;
    };
    std::optional<const Expr *> Inner =
        Keeps(E->Ty) && Keeps(E->operand(0)->Ty) ? operandOf(E->operand(0)) : std::nullopt;
    return Inner && *Inner ? B.convert(*Inner, E->Ty) : Inner;
  }

  std::optional<const Expr *> throughSelection(const Expr *E) {
    if (uses(E->operand(0), Old))
      return std::nullopt;
    std::optional<const Expr *> Then = operandOf(E->operand(1)), Else = operandOf(E->operand(2));
    if (!Then || !Else || !Found || *Found == Combiner::Min || *Found == Combiner::Max)
      return std::nullopt;
    const Expr *Nothing = identityOf(B, *Found, E->Ty);
    return B.select(E->operand(0), *Then ? *Then : Nothing, *Else ? *Else : Nothing);
  }

  Builder &B;
  const Expr *Old;
};

} // namespace

std::optional<Accumulation> matchAccumulation(Builder &B, const Expr *Value, const Expr *Old) {
  // C computes `flag |= x` as an integer and converts that back. Only the bitwise operations
  // survive the conversion: `flag += x` does not count anything.
  bool IsTruth = Old->Ty == Type::Bool;
  if (IsTruth && Value->is(Op::Ne) && Value->operand(1)->isConst(0))
    Value = Value->operand(0);
  bool Narrows = Value->is(Op::Convert) && Value->operand(0)->Ty == Type::F64;
  if (Old->Ty == Type::F32 && Narrows)
    Value = Value->operand(0);
  Matcher M(B, Old);
  std::optional<const Expr *> Operand = M.operandOf(Value);
  if (!Operand || !*Operand || !M.Found)
    return std::nullopt;
  if (!IsTruth)
    return Accumulation{*M.Found, *Operand};
  bool OneBit = (*Operand)->is(Op::Convert) && (*Operand)->operand(0)->Ty == Type::Bool;
  if (Value->Operands.size() == 2 &&
      (*M.Found == Combiner::Or || (OneBit && *M.Found == Combiner::Xor)))
    return Accumulation{*M.Found, B.convert(*Operand, Type::Bool)};
  if (*M.Found != Combiner::And)
    return std::nullopt;
  return Accumulation{Combiner::And, B.convert(B.binary(Op::And, *Operand, 1), Type::Bool)};
}

/// \p E before a conversion that kept its value.
static const Expr *unwidened(const Expr *E) {
  return E->is(Op::Convert) && preservesValue(E->operand(0)->Ty, E->Ty) ? E->operand(0) : E;
}

static bool isOrdering(const Expr *Test) {
  Test = Test->is(Op::Not) ? Test->operand(0) : Test;
  return isOrdering(Test->Code);
}

/// Succeeds if just one test in \p Condition uses \p Key, and it orders that against something
/// else.
static std::optional<KeyTest> matchKeyTest(Builder &B, const Expr *Condition, const Expr *Key) {
  SmallVector<const Expr *, 2> Tests = conjunctsOf(Condition);
  erase_if(Tests, [Key](const Expr *Test) { return !uses(Test, Key); });
  if (Tests.size() != 1 || !isOrdering(Tests[0]))
    return std::nullopt;
  bool Negated = Tests[0]->is(Op::Not);
  const Expr *Test = Negated ? Tests[0]->operand(0) : Tests[0];
  Op Beats = Negated ? inverted(Test->Code) : Test->Code;
  const Expr *Candidate = Test->operand(0), *Holder = Test->operand(1);
  if (uses(Candidate, Key)) {
    std::swap(Candidate, Holder);
    Beats = swapped(Beats);
  }
  // Narrowing the candidate to the key's type must lose nothing.
  if (uses(Candidate, Key) ||
      !(same(Holder, Key) ||
        (same(unwidened(Holder), Key) && preservesValue(unwidened(Candidate)->Ty, Key->Ty))))
    return std::nullopt;
  return KeyTest{B.convert(Candidate, Key->Ty), Beats, Negated, Tests[0]};
}

std::optional<std::pair<const Expr *, const Expr *>> matchReplacement(Builder &B, const Expr *Value,
                                                                      const Expr *Old) {
  const Expr *Choice = Value->is(Op::Convert) ? Value->operand(0) : Value;
  if (!Choice->is(Op::Select) || !uses(Choice->operand(0), Old) ||
      !isOrdering(conjunctsOf(Choice->operand(0)).back()))
    return std::nullopt;
  const Expr *Then = B.convert(Choice->operand(1), Old->Ty);
  const Expr *Else = B.convert(Choice->operand(2), Old->Ty);
  if (same(Else, Old))
    return std::pair{Choice->operand(0), Then};
  if (same(Then, Old))
    return std::pair{B.logicalNot(Choice->operand(0)), Else};
  return std::nullopt;
}

bool isTruthValue(const Expr *E, const Var *Flag) {
  if (E->is(Op::Select) || E->is(Op::And) || E->is(Op::Or))
    return all_of(E->Operands, [Flag](const Expr *Part) { return isTruthValue(Part, Flag); });
  return E->Ty == Type::Bool || E->reads(Flag) || (E->is(Op::Const) && E->Imm <= 1) ||
         (E->is(Op::Convert) && isTruthValue(E->operand(0), Flag));
}

std::optional<Combiner> matchFlag(Builder &B, const Expr *Value, Var *Flag) {
  if (isFloat(Flag->Ty) || !isTruthValue(Value, Flag))
    return std::nullopt;
  for (bool Absorbing : {true, false})
    if (B.substitute(Value, Flag, B.constant(Flag->Ty, Absorbing))->isConst(Absorbing))
      return Absorbing ? Combiner::Or : Combiner::And;
  return std::nullopt;
}

const Expr *valueSetBy(Builder &B, const Stmt &S) {
  if (S.is(Stmt::Kind::Assign))
    return B.read(S.Target);
  return S.is(Stmt::Kind::Store) ? S.Place : nullptr;
}

const Expr *floatSetBy(Builder &B, const Stmt &S) {
  const Expr *Set = valueSetBy(B, S);
  return Set && isFloat(Set->Ty) ? Set : nullptr;
}

const Stmt *unguarded(const Stmt *S) {
  return S->is(Stmt::Kind::If) && S->Other.empty() && S->Body.size() == 1 ? &S->Body.front() : S;
}

/// `if (Condition) Old = Value`, as a minimum or a maximum.
static std::optional<Accumulation> matchExtremum(Builder &B, const Expr *Condition,
                                                 const Expr *Value, const Expr *Old) {
  std::optional<KeyTest> Found = matchKeyTest(B, Condition, Old);
  if (!Found || Found->TakesNaN || Found->Test != Condition || !same(Found->Candidate, Value))
    return std::nullopt;
  if (!isFloat(Old->Ty))
    return Accumulation{isLess(Found->Beats) ? Combiner::Min : Combiner::Max, Value};
  // With `<=` the last of two zeros would stay, and no combiner does that.
  if (Found->Beats != Op::Lt && Found->Beats != Op::Gt)
    return std::nullopt;
  return Accumulation{isLess(Found->Beats) ? Combiner::Lower : Combiner::Higher, Value};
}

std::optional<Accumulation> matchStep(Builder &B, const Stmt &S) {
  const Stmt &Setter = *unguarded(&S);
  const Expr *Old = valueSetBy(B, Setter);
  if (!Old)
    return std::nullopt;
  if (&Setter != &S)
    return matchExtremum(B, S.Value, Setter.Value, Old);
  if (auto Parts = matchReplacement(B, S.Value, Old))
    return matchExtremum(B, Parts->first, Parts->second, Old);
  return matchAccumulation(B, S.Value, Old);
}

bool isSameValue(const Expr *A, const Expr *B) {
  if (!A->is(Op::Load) || !B->is(Op::Load) || A->Ty != B->Ty)
    return same(A, B);
  auto [RootA, OffsetA] = splitConstantOffset(A->operand(0));
  auto [RootB, OffsetB] = splitConstantOffset(B->operand(0));
  return same(RootA, RootB) && OffsetA == OffsetB;
}

/// What some \p Assignments give \p V, in terms of the values before them.
static const Expr *valueGiven(Builder &B, Var *V, ArrayRef<Stmt> Assignments) {
  constexpr unsigned MaxSize = 1000;
  const Expr *Value = B.read(V);
  for (const Stmt &S : reverse(Assignments))
    if ((Value = B.substitute(Value, S.Target, S.Value))->Size > MaxSize)
      return B.read(V);
  return Value;
}

std::optional<KeyTest> matchSearchStep(Builder &B, const Stmt &S, Var *Key) {
  std::optional<KeyTest> Found = matchKeyTest(B, S.Value, B.read(Key));
  auto IsAssignment = [](const Stmt &Inner) { return Inner.is(Stmt::Kind::Assign); };
  auto SetsKey = [Key](const Stmt &Inner) { return Inner.Target == Key; };
  if (!Found || !S.Other.empty() || !all_of(S.Body, IsAssignment) ||
      count_if(S.Body, SetsKey) != 1 || !isSameValue(valueGiven(B, Key, S.Body), Found->Candidate))
    return std::nullopt;
  VarSet Needs = exposedIn(S.Body);
  for (const Var *V : assignedIn(S.Body))
    if (Needs.test(V->Id) || (V != Key && mentions(S.Value, V)))
      return std::nullopt;
  return Found;
}

bool mayOverlap(const Expr *First, const Expr *Second) {
  Polynomial Gap = Polynomial::exact(Second->operand(0)->Canonical) -
                   Polynomial::exact(First->operand(0)->Canonical);
  if (Gap.terms().size() != 1 || !Gap.terms()[0].Factors.empty())
    return true;
  int64_t Bytes = Gap.terms()[0].Coefficient;
  return Bytes < sizeOf(First->Ty) && Bytes > -int64_t{sizeOf(Second->Ty)};
}

std::optional<Combiner> combinerOf(Builder &B, ArrayRef<Stmt> List, const Expr *Old) {
  auto MayBeOld = [Old](const Expr *E) {
    return Old->Mem ? E->is(Op::Load) && E->Mem == Old->Mem && mayOverlap(Old, E) : E == Old;
  };
  auto Uses = [&](const Expr *E) { return E && contains(E, MayBeOld); };
  std::optional<Combiner> Common;
  const Stmt *Matched = nullptr;
  bool IsUsedOtherwise = findStmt(List, [&](const Stmt &S) {
    if (&S == Matched || !(Uses(S.Value) || Uses(S.Place) || (S.Target && Old->reads(S.Target))))
      return false;
    Matched = unguarded(&S);
    const Expr *Set = valueSetBy(B, *Matched);
    if (!Set || !MayBeOld(Set) || isFloat(Set->Ty) != isFloat(Old->Ty))
      return true;
    std::optional<Accumulation> Step = matchStep(B, S);
    return !Step || Uses(Step->Operand) ||
           std::exchange(Common, Step->Combine).value_or(Step->Combine) != Step->Combine;
  });
  return IsUsedOtherwise ? std::nullopt : Common;
}

bool mayReorder(const LoopIR &IR, Combiner Combine, Type Ty) {
  return !rounds(Combine, Ty) || IR.Floats.FastMath.allowReassoc() ||
         (!IR.Options.StrictFP && Combine == Combiner::Add);
}

/// The variables whose values follow from what \p Loop carries from one iteration to the next.
static DenseSet<const Var *> movingIn(const Stmt &Loop) {
  DenseSet<const Var *> Moving;
  if (Loop.Target)
    Moving.insert(Loop.Target);
  VarSet Exposed = exposedIn(Loop);
  for (const Var *V : assignedIn(Loop))
    if (Exposed.test(V->Id))
      Moving.insert(V);
  auto Moves = [&](const Expr *E) { return Moving.contains(E->Variable); };
  for (size_t Before = 0; Before != Moving.size();) {
    Before = Moving.size();
    walk(ArrayRef(Loop), [&](const Stmt &S) {
      if (S.is(Stmt::Kind::Assign) && contains(S.Value, Moves))
        Moving.insert(S.Target);
    });
  }
  return Moving;
}

DenseMap<const Stmt *, Combiner> findFloatReductionSteps(const LoopIR &IR) {
  DenseMap<const Stmt *, Combiner> Steps;
  walk(IR.Body, [&](const Stmt &Loop) {
    if (!Loop.isLoop())
      return;
    DenseSet<const Var *> Moving = movingIn(Loop);
    auto Moves = [&](const Expr *E) { return Moving.contains(E->Variable); };
    DenseMap<const Expr *, std::optional<Combiner>> Known;
    walk(Loop.Body, [&](const Stmt &S) {
      const Expr *Old = floatSetBy(IR.B, S);
      if (!Old || !uses(S.Value, Old) || (S.Place && contains(S.Place, Moves)))
        return;
      auto [Entry, IsNew] = Known.try_emplace(Old->Canonical);
      if (IsNew)
        Entry->second = combinerOf(IR.B, Loop, Old);
      if (std::optional<Combiner> Combine = Entry->second;
          Combine && rounds(*Combine, Old->Ty) && mayReorder(IR, *Combine, Old->Ty))
        Steps[&S] = *Combine;
    });
  });
  return Steps;
}

} // namespace parloop
