// The intrinsics, on the host.
#include "compiler/cpu/Emitter.h"

#include "compiler/cpu/VectorMaths.h"

using namespace llvm;

namespace parloop::cpu {

/// The symbol of the form for \p Ty.
std::string Emitter::symbolOf(Intrinsic Id, const llvm::Type *Ty) {
  const IntrinsicInfo &Info = infoOf(Id);
  StringRef Prefix = Info.OnHost == IntrinsicInfo::HostForm::Library ? "" : "parloop_";
  return (Prefix + Info.Name + (Info.isOverloaded() && Ty->isFloatTy() ? "f" : "")).str();
}

Value *Emitter::mathsCall(Intrinsic Id, ArrayRef<Value *> Operands) {
  llvm::Type *Ty = Operands[0]->getType();
  CallInst *Call = pureCall(IR, symbolOf(Id, Ty), Ty, Operands);
  if (infoOf(Id).OnHost == IntrinsicInfo::HostForm::Vector)
    offerVectorForms(*Call, VectorBits);
  return Call;
}

// The runtime's functions take and return no type that would need extending.
Value *Emitter::runtimeCall(const Expr *E, SmallVectorImpl<Value *> &Operands) {
  if (E->operand(0)->Ty == Type::U16)
    Operands[0] = convert(Operands[0], Type::U16, Type::U32);
  Type Result = E->Ty == Type::U16 ? Type::U32 : E->Ty;
  std::string Symbol = symbolOf(E->callee(), Operands[0]->getType());
  return convert(pureCall(IR, Symbol, typeOf(Result), Operands), Result, E->Ty);
}

// Squares and powers of two have much cheaper forms, which remain alone where the 2 is a constant.
// A 2 that is not constant must give the same bits.
Value *Emitter::power(Value *Base, Value *Exponent) {
  Value *Two = ConstantFP::get(Base->getType(), 2);
  Value *General = mathsCall(Intrinsic::Pow, {Base, Exponent});
  Value *OfTwo = mathsCall(Intrinsic::Exp2, Exponent);
  Value *Square = IR.CreateFMul(Base, Base);
  Value *Other = IR.CreateSelect(IR.CreateFCmpOEQ(Base, Two), OfTwo, General);
  return IR.CreateSelect(IR.CreateFCmpOEQ(Exponent, Two), Square, Other);
}

Value *Emitter::safeDivision(const Expr *E, Value *X, Value *Y) {
  Value *Negates = isSigned(E->Ty) ? IR.CreateIsNull(IR.CreateNot(Y)) : IR.getFalse();
  Y = IR.CreateSelect(IR.CreateOr(IR.CreateIsNull(Y), Negates), IR.getInt64(1), Y);
  if (!isSigned(E->Ty))
    return E->calls(Intrinsic::QuotientUnsigned) ? IR.CreateUDiv(X, Y) : IR.CreateURem(X, Y);
  if (E->calls(Intrinsic::ModulusSigned))
    return IR.CreateSRem(X, Y);
  Value *Quotient = IR.CreateSDiv(X, Y);
  return IR.CreateSelect(Negates, IR.CreateNeg(X), Quotient);
}

/// Such a sum stays in order, where each step waits for the last, and an addition is the quicker.
static bool sumsGathers(const Expr *MulAdd) {
  return MulAdd->operand(2)->is(Op::Read) && contains(MulAdd, [](const Expr *E) {
           return E->is(Op::Load) && E->Mem->Space == Memory::Kind::Host && E->operand(0)->HasLoad;
         });
}

Value *Emitter::expansion(const Expr *E, ArrayRef<Value *> Operands) {
  Value *X = Operands[0], *Y = Operands.back();
  llvm::Type *Ty = X->getType(), *Word = IR.getInt64Ty();
  unsigned Bits = Ty->getScalarSizeInBits();
  switch (E->callee()) {
  case Intrinsic::MulAdd:
    if ((!C.Floats.MayFuse || sumsGathers(E)) && !C.IR.Floats.HostFuses)
      return IR.CreateFAdd(IR.CreateFMul(X, Operands[1]), Y);
    return IR.CreateIntrinsic(Ty, llvm::Intrinsic::fmuladd, Operands);
  case Intrinsic::IsNan:
    return IR.createIsFPClass(X, fcNan);
  case Intrinsic::IsInf:
    return IR.createIsFPClass(X, fcInf);
  case Intrinsic::IsFinite:
    return IR.createIsFPClass(X, fcFinite);
  case Intrinsic::SignBit:
    return IR.CreateIsNeg(IR.CreateBitCast(X, Ty->getWithNewType(IR.getIntNTy(Bits))));
  case Intrinsic::IsModerate: {
    Value *Size = IR.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, X);
    return IR.CreateOr(IR.CreateFCmpOEQ(X, ConstantFP::get(Ty, 0)),
                       IR.CreateAnd(IR.CreateFCmpOGT(Size, ConstantFP::get(Ty, 1e-150)),
                                    IR.CreateFCmpOLT(Size, ConstantFP::get(Ty, 1e150))));
  }
  case Intrinsic::Min:
    return combined(Combiner::Min, E->Ty, X, Y);
  case Intrinsic::Max:
    return combined(Combiner::Max, E->Ty, X, Y);
  case Intrinsic::Clz:
    return IR.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, X, IR.getFalse());
  case Intrinsic::MulHi: {
    Value *WideX = IR.CreateIntCast(X, IR.getIntNTy(2 * Bits), isSigned(E->Ty));
    Value *WideY = IR.CreateIntCast(Y, IR.getIntNTy(2 * Bits), isSigned(E->Ty));
    return IR.CreateTrunc(IR.CreateLShr(IR.CreateMul(WideX, WideY), Bits), Ty);
  }
  case Intrinsic::QuotientSigned:
  case Intrinsic::QuotientUnsigned:
  case Intrinsic::ModulusSigned:
  case Intrinsic::ModulusUnsigned:
    return safeDivision(E, X, Y);
  case Intrinsic::ReadStop: {
    LoadInst *Stop = IR.CreateAlignedLoad(Word, base(C.Status), Align(8));
    Stop->setAtomic(AtomicOrdering::Monotonic);
    return IR.CreateTrunc(Stop, typeOf(E->Ty));
  }
  case Intrinsic::Visit:
    return IR.CreateCall(FunctionType::get(Word, {IR.getPtrTy(), Word, Word, Word, Word}, false),
                         taskMember(offsetof(abi::Task, Visit)),
                         {F.getArg(0), X, Operands[1], Operands[2], Y});
  default:
    llvm_unreachable("Intrinsics.def promises an expansion");
  }
}

Value *Emitter::call(const Expr *E) {
  const IntrinsicInfo &Info = infoOf(E->callee());
  SmallVector<Value *> Operands;
  for (const Expr *Operand : E->Operands)
    Operands.push_back(value(Operand));
  if (E->calls(Intrinsic::Pow))
    return power(Operands[0], Operands[1]);
  switch (Info.OnHost) {
  case IntrinsicInfo::HostForm::Instruction:
    return IR.CreateIntrinsic(typeOf(E->Ty), llvm::Intrinsic::lookupIntrinsicID(Info.HostName),
                              Operands);
  case IntrinsicInfo::HostForm::Expanded:
    return expansion(E, Operands);
  case IntrinsicInfo::HostForm::Library:
  case IntrinsicInfo::HostForm::Vector:
    return mathsCall(E->callee(), Operands);
  case IntrinsicInfo::HostForm::Runtime:
    return runtimeCall(E, Operands);
  case IntrinsicInfo::HostForm::None:
    break;
  }
  Missing = ("'" + Info.Name + "'").str();
  return PoisonValue::get(typeOf(E->Ty));
}

} // namespace parloop::cpu
