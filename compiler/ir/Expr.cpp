#include "compiler/ir/Expr.h"

#include "llvm/Support/MathExtras.h"

namespace parloop {

Type integerType(unsigned Size, bool Signed) {
  unsigned Rank = 2 * llvm::Log2_32(Size) + (Signed ? 0 : 1);
  return static_cast<Type>(static_cast<unsigned>(Type::I8) + Rank);
}

bool preservesValue(Type From, Type To) {
  if (From == To || From == Type::Bool)
    return true;
  if (isFloat(From))
    return To == Type::F64;
  if (!isInteger(From))
    return false;
  if (isFloat(To))
    return sizeOf(From) < sizeOf(To);
  return isInteger(To) && sizeOf(From) < sizeOf(To) && (isSigned(To) || !isSigned(From));
}

Op swapped(Op Comparison) {
  constexpr Op Table[] = {Op::Gt, Op::Ge, Op::Lt, Op::Le, Op::Eq, Op::Ne};
  return Table[static_cast<unsigned>(Comparison) - static_cast<unsigned>(Op::Lt)];
}

Op inverted(Op Comparison) {
  constexpr Op Table[] = {Op::Ge, Op::Gt, Op::Le, Op::Lt, Op::Ne, Op::Eq};
  return Table[static_cast<unsigned>(Comparison) - static_cast<unsigned>(Op::Lt)];
}

int64_t Expr::signedValue() const { return llvm::SignExtend64(Imm, 8 * sizeOf(Ty)); }

void Expr::Profile(llvm::FoldingSetNodeID &ID) const {
  ID.AddInteger(static_cast<unsigned>(Code) << 8 | static_cast<unsigned>(Ty));
  for (const Expr *Operand : Operands)
    ID.AddPointer(Operand);
  ID.AddInteger(Imm);
  ID.AddPointer(Variable);
  ID.AddPointer(Mem);
  if (!Name.empty()) {
    ID.AddString(Name);
    ID.AddInteger(Extent);
  }
  if (Code == Op::Load) {
    ID.AddInteger(Access.Where.Begin);
    ID.AddInteger(Access.Where.End);
    ID.AddInteger(Access.Number);
    ID.AddBoolean(Access.MayAlias);
  }
}

} // namespace parloop
