#include "compiler/ir/Expr.h"

#include "llvm/Support/MathExtras.h"

namespace parloop {

Type integerType(unsigned Size, bool Signed) {
  switch (Size) {
  case 1:
    return Signed ? Type::I8 : Type::U8;
  case 2:
    return Signed ? Type::I16 : Type::U16;
  case 4:
    return Signed ? Type::I32 : Type::U32;
  case 8:
    return Signed ? Type::I64 : Type::U64;
  default:
    llvm_unreachable("no integer has that size");
  }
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

bool isArithmetic(Op O) {
  switch (O) {
  CASE_ARITHMETIC:
    return true;
  default:
    return false;
  }
}

llvm::StringRef operatorOf(Op O) {
  switch (O) {
  case Op::Add:
    return "+";
  case Op::Sub:
    return "-";
  case Op::Mul:
    return "*";
  case Op::Div:
    return "/";
  case Op::Rem:
    return "%";
  case Op::Shl:
    return "<<";
  case Op::Shr:
    return ">>";
  case Op::And:
    return "&";
  case Op::Or:
    return "|";
  case Op::Xor:
    return "^";
  case Op::Lt:
    return "<";
  case Op::Le:
    return "<=";
  case Op::Gt:
    return ">";
  case Op::Ge:
    return ">=";
  case Op::Eq:
    return "==";
  case Op::Ne:
    return "!=";
  default:
    llvm_unreachable("it has no operator");
  }
}

Op swapped(Op Comparison) {
  switch (Comparison) {
  case Op::Lt:
    return Op::Gt;
  case Op::Le:
    return Op::Ge;
  case Op::Gt:
    return Op::Lt;
  case Op::Ge:
    return Op::Le;
  case Op::Eq:
  case Op::Ne:
    return Comparison;
  default:
    llvm_unreachable("not a comparison");
  }
}

Op inverted(Op Comparison) {
  switch (Comparison) {
  case Op::Lt:
    return Op::Ge;
  case Op::Le:
    return Op::Gt;
  case Op::Gt:
    return Op::Le;
  case Op::Ge:
    return Op::Lt;
  case Op::Eq:
    return Op::Ne;
  case Op::Ne:
    return Op::Eq;
  default:
    llvm_unreachable("not a comparison");
  }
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
    ID.AddBoolean(Access.IsAtomic);
  }
}

} // namespace parloop
