#include "compiler/gpu/tune/Alignment.h"

#include "compiler/analysis/Polynomial.h"

using namespace llvm;

namespace parloop::gpu {

// No conversion changes an integer modulo 256.
const Expr *whenDivisible(Builder &B, const Expr *E, unsigned Divisor) {
  const Expr *Bits = B.constant(Type::U64, 0);
  Polynomial Whole = Polynomial::likely(E);
  for (const Polynomial::Term &T : Whole.terms()) {
    if (T.Coefficient % Divisor == 0)
      continue;
    const Expr *Product = B.constant(Type::U64, T.Coefficient);
    for (const Expr *Factor : T.Factors)
      if (Factor->Invariant)
        Product = B.binary(Op::Mul, Product, B.convert(Factor, Type::U64));
    if (Product->is(Op::Const))
      return B.boolean(false);
    Bits = B.binary(Op::Or, Bits, Product);
  }
  return B.binary(Op::Eq, B.binary(Op::And, Bits, Divisor - 1), uint64_t{0});
}

/// The one factor of \p E that holds \p Index, if its coefficient is \p Coefficient.
static const Expr *soleFactor(const Expr *E, const Var *Index, int64_t Coefficient) {
  const Expr *Found = nullptr;
  Polynomial Whole = Polynomial::exact(E);
  for (const Polynomial::Term &T : Whole.terms()) {
    if (none_of(T.Factors, [Index](const Expr *Factor) { return mentions(Factor, Index); }))
      continue;
    if (Found || T.Factors.size() != 1 || T.Coefficient != Coefficient)
      return nullptr;
    Found = T.Factors[0];
  }
  return Found;
}

const Expr *subscriptOf(Builder &B, const LoopAccess &A, Var *Index) {
  const Expr *Subscript = A.Offset ? soleFactor(A.Offset, Index, sizeOf(A.Place->Ty)) : nullptr;
  if (Subscript && Subscript->is(Op::Convert) && sizeOf(Subscript->operand(0)->Ty) == 4 &&
      isInteger(Subscript->operand(0)->Ty))
    Subscript = Subscript->operand(0);
  return Subscript && soleFactor(Subscript, Index, 1) == B.read(Index) ? Subscript : nullptr;
}

// A 32-bit subscript may wrap, but not within a run that starts at a multiple of its width.
const Expr *whenAligned(Builder &B, const LoopAccess &A, Var *Index, unsigned Width,
                        unsigned Phase) {
  const Expr *Subscript = subscriptOf(B, A, Index);
  if (!Subscript || !A.Place->Mem->Address)
    return B.boolean(false);
  unsigned Bytes = std::min(WideBytes, Width * sizeOf(A.Place->Ty));
  auto AtStart = [&](const Expr *E) {
    return B.substitute(E, Index, B.constant(Index->Ty, Width - Phase));
  };
  const Expr *Start =
      sizeOf(Subscript->Ty) == 4 ? whenDivisible(B, AtStart(Subscript), Width) : B.boolean(true);
  const Expr *Offset = whenDivisible(B, AtStart(A.Offset), Bytes);
  if (Start->isConst(0) || Offset->isConst(0))
    return B.boolean(false);
  return B.logicalAnd(B.logicalAnd(Start, Offset), whenDivisible(B, A.Place->Mem->Address, Bytes));
}

void appendWideCopy(Builder &B, Stmts &List, const Expr *To, const Expr *From, unsigned Count) {
  unsigned Size = sizeOf(To->Ty), Lanes = std::min(Count, WideBytes / Size);
  for (uint64_t Done = 0; Done < Count; Done += Lanes) {
    auto Moved = [&](const Expr *Place) {
      return B.rebuild(Place, B.binary(Op::Add, Place->operand(0), Done * Size));
    };
    List.push_back(Stmt::store(Moved(To), Moved(From)));
    List.back().Lanes = Lanes;
  }
}

} // namespace parloop::gpu
