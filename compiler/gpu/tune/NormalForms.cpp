#include "compiler/gpu/tune/NormalForms.h"

using namespace llvm;

namespace parloop::gpu {

int64_t constantOf(const Polynomial &P, Type Ty) {
  const auto *Found = find_if(P.terms(), [](const auto &T) { return T.Factors.empty(); });
  return Found == P.terms().end() ? 0 : SignExtend64(Found->Coefficient, 8 * sizeOf(Ty));
}

Displaced NormalForms::sumOf(const Polynomial &P, Type Ty, unsigned Unit) {
  using Product = SmallVector<std::pair<unsigned, const Expr *>, 2>;
  SmallVector<std::tuple<bool, Product, int64_t>> Terms;
  for (const Polynomial::Term &T : P.terms()) {
    Product Factors;
    for (const Expr *Factor : T.Factors)
      Factors.emplace_back(Ranks.try_emplace(Factor, Ranks.size()).first->second, Factor);
    sort(Factors);
    // What iterations do not share comes last.
    bool IsFixed = all_of(T.Factors, [](const Expr *Factor) { return Factor->Invariant; });
    if (int64_t Scale = SignExtend64(T.Coefficient, 8 * sizeOf(Ty)); Scale && !Factors.empty())
      Terms.emplace_back(IsFixed, Factors, Scale / static_cast<int64_t>(Unit));
  }
  sort(Terms);
  Type Wide = wrappingType(Ty);
  const Expr *Sum = B.constant(Wide, 0);
  for (const auto &[IsFixed, Factors, Scale] : Terms) {
    const Expr *Term = B.constant(Wide, 1);
    for (const Expr *Factor : make_second_range(Factors))
      Term = B.binary(Op::Mul, Term, B.convert(Factor, Wide));
    Sum =
        B.binary(Scale < 0 ? Op::Sub : Op::Add, Sum, B.binary(Op::Mul, Term, AbsoluteValue(Scale)));
  }
  return {B.binary(Op::Mul, B.convert(Sum, Ty), Unit), constantOf(P, Ty)};
}

const Expr *NormalForms::normalize(const Expr *E) {
  if (E->Operands.empty())
    return E;
  if (const Expr *Known = Normal.lookup(E))
    return Known;
  SmallVector<const Expr *, 3> Operands;
  for (const Expr *Operand : E->Operands)
    Operands.push_back(normalize(Operand));
  const Expr *Result = B.rebuild(E, Operands);
  if (isArithmeticInteger(E->Ty)) {
    auto [Sum, By] = sumOf(Polynomial::exact(Result), E->Ty);
    Result = B.wrapping(Op::Add, Sum, B.constant(E->Ty, By));
  }
  return Normal[E] = Result;
}

} // namespace parloop::gpu
