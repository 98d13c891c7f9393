#include "compiler/analysis/Accumulation.h"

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
  constexpr Op Operators[] = {Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor};
  Op Code = Operators[static_cast<unsigned>(Combine)];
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
  // `flag |= x` is computed as an integer. A sum of truth values is no sum.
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
  return Test->Code >= Op::Lt && Test->Code <= Op::Ge;
}

std::optional<Contest> matchContest(Builder &B, const Expr *Condition, const Expr *Key) {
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
  return Contest{B.convert(Candidate, Key->Ty), Beats, Negated, Tests[0]};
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

} // namespace parloop
