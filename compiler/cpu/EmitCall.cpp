// The device functions, on the host: instructions, then the C library, then runtime/entry/KernelHelpers.
#include "compiler/cpu/Emitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop::cpu {

/// glibc's libmvec has these since 2.35. Whoever links with `-lm` gets it too.
static constexpr StringLiteral VectorFunctions =
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 hypot log "
    "log10 log1p log2 pow sin sinh tan tanh";
static constexpr StringLiteral ScalarFunctions = "fdim fmod ldexp logb nextafter remainder tgamma";
/// The runtime exports each with `parloop_` before it.
static constexpr StringLiteral RuntimeFunctions =
    "bfloat_to_float divide_128 double_to_bfloat double_to_half float_to_bfloat float_to_half "
    "frexp_exponent frexp_fraction frexpf_exponent frexpf_fraction half_to_float lgamma log_hypot "
    "modf_fraction modff_fraction";

static bool isListed(StringRef List, StringRef Name) {
  return is_contained(split(List, ' '), Name);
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
  for (Attribute::AttrKind Kind :
       {Attribute::NoUnwind, Attribute::WillReturn, Attribute::Speculatable})
    Declared->addFnAttr(Kind);
  return IR.CreateCall(Callee, Operands);
}

Value *Emitter::libraryCall(StringRef Name, ArrayRef<Value *> Operands) {
  llvm::Type *Ty = Operands[0]->getType();
  std::string Scalar = (Name + (Ty->isFloatTy() ? "f" : "")).str();
  CallInst *Call = pureCall(Scalar, Ty, Operands);
  if (!C.MayUseVectorMath || !isListed(VectorFunctions, Name))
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

Value *Emitter::floatInstruction(StringRef Name, ArrayRef<Value *> Operands) {
  Value *X = Operands[0];
  llvm::Type *Ty = X->getType();
  // A contraction may be left undone where there is no instruction; a call of `fma` may not.
  if (Name == "fma" && !C.K.CallsFma && !C.MayFuse)
    return IR.CreateFAdd(IR.CreateFMul(X, Operands[1]), Operands[2]);
  if (Name == "pow" && PatternMatch::match(Operands[1], PatternMatch::m_SpecificFP(2)))
    return IR.CreateFMul(X, X);
  Intrinsic::ID Id = StringSwitch<Intrinsic::ID>(Name)
                         .Case("fma", C.K.CallsFma ? Intrinsic::fma : Intrinsic::fmuladd)
                         .Case("sqrt", Intrinsic::sqrt)
                         .Case("fabs", Intrinsic::fabs)
                         .Case("copysign", Intrinsic::copysign)
                         .Case("floor", Intrinsic::floor)
                         .Case("ceil", Intrinsic::ceil)
                         .Case("trunc", Intrinsic::trunc)
                         .Case("round", Intrinsic::round)
                         .Case("rint", Intrinsic::rint)
                         .Case("fmin", Intrinsic::minnum)
                         .Case("fmax", Intrinsic::maxnum)
                         .Default(Intrinsic::not_intrinsic);
  if (Id != Intrinsic::not_intrinsic)
    return IR.CreateIntrinsic(Ty, Id, Operands);
  FPClassTest Class = StringSwitch<FPClassTest>(Name)
                          .Case("isnan", fcNan)
                          .Case("isinf", fcInf)
                          .Case("isfinite", fcFinite)
                          .Default(fcNone);
  if (Class != fcNone)
    return IR.createIsFPClass(X, Class);
  if (Name == "signbit")
    return IR.CreateIsNeg(IR.CreateBitCast(X, IR.getIntNTy(Ty->getScalarSizeInBits())));
  if (Name == "is_moderate") {
    Value *Size = floatInstruction("fabs", X);
    return IR.CreateOr(IR.CreateFCmpOEQ(X, ConstantFP::get(Ty, 0)),
                       IR.CreateAnd(IR.CreateFCmpOGT(Size, ConstantFP::get(Ty, 1e-150)),
                                    IR.CreateFCmpOLT(Size, ConstantFP::get(Ty, 1e150))));
  }
  bool InLibrary = isListed(VectorFunctions, Name) || isListed(ScalarFunctions, Name);
  return InLibrary ? libraryCall(Name, Operands) : nullptr;
}

Value *Emitter::integerInstruction(const Expr *E, ArrayRef<Value *> Operands) {
  StringRef Name = E->Name;
  Value *X = Operands[0], *Y = Operands.back();
  llvm::Type *Ty = X->getType();
  if (Name == "min" || Name == "max")
    return combined(Name == "min" ? Combiner::Min : Combiner::Max, E->Ty, X, Y);
  if (Name == "popcount")
    return IR.CreateUnaryIntrinsic(Intrinsic::ctpop, X);
  if (Name == "clz")
    return IR.CreateBinaryIntrinsic(Intrinsic::ctlz, X, IR.getFalse());
  if (Name == "mul_hi") {
    unsigned Width = Ty->getScalarSizeInBits();
    auto Widen = [&](Value *V) {
      return IR.CreateIntCast(V, IR.getIntNTy(2 * Width), isSigned(E->Ty));
    };
    Value *Wide = Widen(X);
    return IR.CreateTrunc(IR.CreateLShr(IR.CreateMul(Wide, Widen(Y)), Width), Ty);
  }
  bool IsQuotient = Name.starts_with("quotient_");
  if (!IsQuotient && !Name.starts_with("modulus_"))
    return nullptr;
  // Divisions that never trap.
  Value *Negates = isSigned(E->Ty) ? IR.CreateIsNull(IR.CreateNot(Y)) : IR.getFalse();
  Y = IR.CreateSelect(IR.CreateOr(IR.CreateIsNull(Y), Negates), ConstantInt::get(Ty, 1), Y);
  if (!isSigned(E->Ty))
    return IsQuotient ? IR.CreateUDiv(X, Y) : IR.CreateURem(X, Y);
  if (!IsQuotient)
    return IR.CreateSRem(X, Y);
  Value *Quotient = IR.CreateSDiv(X, Y);
  return IR.CreateSelect(Negates, IR.CreateNeg(X), Quotient);
}

Value *Emitter::call(const Expr *E) {
  if (E->Name == "read_stop") {
    LoadInst *Stop = IR.CreateAlignedLoad(IR.getInt64Ty(), base(C.Status), Align(8));
    Stop->setAtomic(AtomicOrdering::Monotonic);
    return IR.CreateTrunc(Stop, typeOf(E->Ty));
  }
  SmallVector<Value *> Operands;
  for (const Expr *Operand : E->Operands)
    Operands.push_back(value(Operand));
  if (E->Name == "visit") {
    llvm::Type *Word = IR.getInt64Ty();
    Operands.insert(Operands.begin(), F.getArg(0));
    return IR.CreateIsNotNull(
        IR.CreateCall(FunctionType::get(IR.getInt8Ty(), {IR.getPtrTy(), Word, Word, Word}, false),
                      taskMember(offsetof(abi::Task, Visit)), Operands));
  }
  if (isListed(RuntimeFunctions, E->Name)) {
    // They take and return no type that would need extending, and `lgamma` only doubles.
    Type Result = E->Ty == Type::U16 ? Type::U32 : E->Name == "lgamma" ? Type::F64 : E->Ty;
    if (Type First = E->operand(0)->Ty; First == Type::U16 || E->Name == "lgamma")
      Operands[0] = convert(Operands[0], First, isFloat(First) ? Type::F64 : Type::U32);
    return convert(pureCall("parloop_" + E->Name, typeOf(Result), Operands), Result, E->Ty);
  }
  if (!Operands.empty())
    if (Value *Result = isFloat(E->operand(0)->Ty) ? floatInstruction(E->Name, Operands)
                                                   : integerInstruction(E, Operands))
      return Result;
  Missing = ("'" + E->Name + "'").str();
  return PoisonValue::get(typeOf(E->Ty));
}

} // namespace parloop::cpu
