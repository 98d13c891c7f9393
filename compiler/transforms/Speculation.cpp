#include "compiler/transforms/Speculation.h"

#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop {

bool mayTrap(const Expr *E) {
  if ((!E->is(Op::Div) && !E->is(Op::Rem)) || !isInteger(E->Ty))
    return false;
  const Expr *By = E->operand(1);
  return !By->is(Op::Const) || By->Imm == 0 || By->signedValue() == -1;
}

static const Expr *hardened(Builder &B, const Expr *E) {
  if (E->is(Op::Load) && E->Mem->Space == Memory::Kind::Private) {
    uint64_t Size = sizeOf(E->Ty);
    const Expr *Last =
        E->Mem->Bytes ? B.binary(Op::Sub, E->Mem->Bytes, Size)
                      : B.constant(Type::U64, alignDown(std::max(E->Mem->Size, Size) - Size, Size));
    const Expr *Offset = B.convert(E->operand(0), Type::U64);
    if (B.binary(Op::Le, Offset, Last)->isConst(1))
      return E;
    const Expr *Inside = B.call(Intrinsic::Min, {Offset, Last});
    return B.rebuild(E, B.convert(Inside, Type::I64));
  }
  if (!isInteger(E->Ty) || E->Operands.size() != 2)
    return E;
  const Expr *L = E->operand(0), *R = E->operand(1);
  // A byte offset cannot overflow, and is left as it is so that it prints as a subscript.
  bool Scales = E->Ty == Type::I64 && R->is(Op::Const) && L->is(Op::Convert) &&
                sizeOf(L->operand(0)->Ty) < 8 && isInt<31>(R->signedValue());
  if ((E->is(Op::Add) || E->is(Op::Sub) || E->is(Op::Mul)) && isSigned(E->Ty) && !Scales)
    return B.wrapping(E->Code, L, R);
  if (!mayTrap(E))
    return E;
  Type Wide = integerType(8, isSigned(E->Ty));
  Intrinsic Quotient = isSigned(E->Ty) ? Intrinsic::QuotientSigned : Intrinsic::QuotientUnsigned;
  Intrinsic Modulus = isSigned(E->Ty) ? Intrinsic::ModulusSigned : Intrinsic::ModulusUnsigned;
  return B.convert(
      B.call(E->is(Op::Div) ? Quotient : Modulus, {B.convert(L, Wide), B.convert(R, Wide)}), E->Ty);
}

void harden(Builder &B, Stmts &List) {
  rewriteExprs(B, List, [&](const Expr *E) { return hardened(B, E); });
}

void preventTraps(Builder &B, Stmts &List) {
  rewriteExprs(B, List, [&](const Expr *E) {
    bool Divides = (E->is(Op::Div) || E->is(Op::Rem)) && isInteger(E->Ty);
    if (!Divides || !E->operand(1)->Invariant)
      return Divides || E->is(Op::Load) ? hardened(B, E) : E;
    const Expr *By = E->operand(1);
    return B.binary(E->Code, E->operand(0),
                    B.select(B.convert(By, Type::Bool), By, B.constant(By->Ty, 1)));
  });
}

} // namespace parloop
