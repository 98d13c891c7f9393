// The intrinsics, on the host.
//
// Maths comes from the scalar functions that the original loop calls, so that its bits depend on
// neither the lane nor the routine, nor on which of the two runs. No vector library has those bits.
#include "compiler/cpu/Emitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop::cpu {

/// The name of the form for \p Ty, as the C library would have it.
static std::string symbolOf(const IntrinsicInfo &Info, const llvm::Type *Ty) {
  return (Info.Name + (Info.isOverloaded() && Ty->isFloatTy() ? "f" : "")).str();
}

// The runtime restores `errno` and the flags, so to LLVM these have no effects.
CallInst *Emitter::pureCall(const Twine &Name, llvm::Type *Result, ArrayRef<Value *> Operands) {
  SmallVector<llvm::Type *> Types;
  for (Value *Operand : Operands)
    Types.push_back(Operand->getType());
  FunctionCallee Callee =
      F.getParent()->getOrInsertFunction(Name.str(), FunctionType::get(Result, Types, false));
  auto *Declared = cast<Function>(Callee.getCallee());
  Declared->setDoesNotAccessMemory();
  Declared->setDoesNotThrow();
  Declared->setWillReturn();
  return IR.CreateCall(Callee, Operands);
}

Value *Emitter::libraryCall(const IntrinsicInfo &Info, ArrayRef<Value *> Operands) {
  llvm::Type *Ty = Operands[0]->getType();
  std::string Scalar = symbolOf(Info, Ty);
  CallInst *Call = pureCall(Scalar, Ty, Operands);
  if (!C.MayUseVectorMath || !Info.has(IntrinsicInfo::InLibmvec))
    return Call;
  SmallVector<std::string> Variants;
  for (auto [Bits, Letter] : {std::pair{128U, 'b'}, {256U, 'd'}, {512U, 'e'}}) {
    if (Bits > VectorBits)
      break;
    unsigned Lanes = Bits / Ty->getScalarSizeInBits();
    std::string Shape = formatv("N{0}{1}_{2}", Lanes, std::string(Operands.size(), 'v'), Scalar);
    std::string Symbol = formatv("_ZGV{0}{1}", Letter, Shape);
    llvm::Type *Vector = FixedVectorType::get(Ty, Lanes);
    SmallVector<llvm::Type *> Parameters(Operands.size(), Vector);
    FunctionCallee Callee =
        F.getParent()->getOrInsertFunction(Symbol, FunctionType::get(Vector, Parameters, false));
    cast<Function>(Callee.getCallee())->copyAttributesFrom(Call->getCalledFunction());
    Variants.push_back(formatv("_ZGV_LLVM_{0}({1})", Shape, Symbol));
  }
  if (!Variants.empty())
    Call->addFnAttr(
        Attribute::get(F.getContext(), "vector-function-abi-variant", join(Variants, ",")));
  return Call;
}

// The runtime's functions take and return no type that would need extending.
Value *Emitter::runtimeCall(const Expr *E, SmallVectorImpl<Value *> &Operands) {
  if (E->operand(0)->Ty == Type::U16)
    Operands[0] = convert(Operands[0], Type::U16, Type::U32);
  Type Result = E->Ty == Type::U16 ? Type::U32 : E->Ty;
  std::string Symbol = "parloop_" + symbolOf(infoOf(E->callee()), Operands[0]->getType());
  return convert(pureCall(Symbol, typeOf(Result), Operands), Result, E->Ty);
}

/// What LLVM makes of `pow` in the original loop, where that rounds differently. Otherwise null.
Value *Emitter::simplePower(Value *Base, Value *Exponent) {
  using namespace PatternMatch;
  llvm::Type *Ty = Base->getType();
  if (match(Exponent, m_SpecificFP(2)))
    return IR.CreateFMul(Base, Base);
  if (match(Exponent, m_SpecificFP(-1)))
    return IR.CreateFDiv(ConstantFP::get(Ty, 1), Base);
  const APFloat *Known = nullptr;
  int Log = match(Base, m_APFloat(Known)) ? Known->getExactLog2() : INT_MIN;
  if (Log == INT_MIN || Log == 0)
    return nullptr;
  return libraryCall(infoOf(Intrinsic::Exp2), IR.CreateFMul(Exponent, ConstantFP::get(Ty, Log)));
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

Value *Emitter::expansion(const Expr *E, ArrayRef<Value *> Operands) {
  Value *X = Operands[0], *Y = Operands.back();
  llvm::Type *Ty = X->getType(), *Word = IR.getInt64Ty();
  unsigned Width = Ty->getScalarSizeInBits();
  switch (E->callee()) {
  case Intrinsic::MulAdd:
    if (!C.MayFuse && !C.K.HostFuses)
      return IR.CreateFAdd(IR.CreateFMul(X, Operands[1]), Y);
    return IR.CreateIntrinsic(Ty, llvm::Intrinsic::fmuladd, Operands);
  case Intrinsic::IsNan:
    return IR.createIsFPClass(X, fcNan);
  case Intrinsic::IsInf:
    return IR.createIsFPClass(X, fcInf);
  case Intrinsic::IsFinite:
    return IR.createIsFPClass(X, fcFinite);
  case Intrinsic::SignBit:
    return IR.CreateIsNeg(IR.CreateBitCast(X, IR.getIntNTy(Width)));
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
    Value *WideX = IR.CreateIntCast(X, IR.getIntNTy(2 * Width), isSigned(E->Ty));
    Value *WideY = IR.CreateIntCast(Y, IR.getIntNTy(2 * Width), isSigned(E->Ty));
    return IR.CreateTrunc(IR.CreateLShr(IR.CreateMul(WideX, WideY), Width), Ty);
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
    return IR.CreateIsNotNull(
        IR.CreateCall(FunctionType::get(IR.getInt8Ty(), {IR.getPtrTy(), Word, Word, Word}, false),
                      taskMember(offsetof(abi::Task, Visit)), {F.getArg(0), X, Operands[1], Y}));
  default:
    llvm_unreachable("Intrinsics.def promises an expansion");
  }
}

Value *Emitter::call(const Expr *E) {
  const IntrinsicInfo &Info = infoOf(E->callee());
  SmallVector<Value *> Operands;
  for (const Expr *Operand : E->Operands)
    Operands.push_back(value(Operand));
  if (E->calls(Intrinsic::Pow) && C.K.HostOptimizes)
    if (Value *Simple = simplePower(Operands[0], Operands[1]))
      return Simple;
  if (C.MayUseVectorMath && Info.has(IntrinsicInfo::InLibmvec))
    return libraryCall(Info, Operands);
  switch (Info.OnHost) {
  case IntrinsicInfo::HostForm::Instruction:
    return IR.CreateIntrinsic(typeOf(E->Ty), llvm::Intrinsic::lookupIntrinsicID(Info.HostName),
                              Operands);
  case IntrinsicInfo::HostForm::Expanded:
    return expansion(E, Operands);
  case IntrinsicInfo::HostForm::Library:
    return libraryCall(Info, Operands);
  case IntrinsicInfo::HostForm::Runtime:
    return runtimeCall(E, Operands);
  case IntrinsicInfo::HostForm::None:
    break;
  }
  Missing = ("'" + Info.Name + "'").str();
  return PoisonValue::get(typeOf(E->Ty));
}

} // namespace parloop::cpu
