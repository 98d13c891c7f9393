// Conversions and operators on values.
#include "compiler/frontend/lower/Lowerer.h"
#include "compiler/ir/Intrinsics.h"

#include "clang/Basic/TargetInfo.h"

using namespace clang;

namespace parloop {

static QualType elementType(QualType T) {
  return T->isAnyComplexType() ? T->castAs<ComplexType>()->getElementType() : T;
}

Value Lowerer::convert(Operand From, QualType To) {
  std::optional<Type> Part = partType(To);
  if (!Part)
    return refuse(Reason::UnsupportedType, To.getAsString(Ctx.getPrintingPolicy()), To);
  if (!partType(From.Ty) || !From.V.Low) // Refused already.
    return temporaries(To);
  auto [Low, High] = From.V;
  if (Ctx.hasSameUnqualifiedType(From.Ty, To))
    return From.V;
  if (High && *Part == Type::Bool)
    return {B.logicalOr(B.convert(Low, Type::Bool), B.convert(High, Type::Bool))};

  if (From.Ty->isAnyComplexType() || To->isAnyComplexType()) {
    const Expr *Real =
        convert({{Low, isPair(elementType(From.Ty)) ? High : nullptr}, elementType(From.Ty)},
                elementType(To))
            .Low;
    if (!To->isAnyComplexType())
      return isPair(To) ? refuse(Reason::UnsupportedType, "__int128", To) : Value{Real};
    return {Real, From.Ty->isAnyComplexType() ? B.convert(High, *Part) : B.number(*Part, 0)};
  }
  if (isShortFloat(From.Ty)) {
    Intrinsic Widen = From.Ty->isBFloat16Type() ? Intrinsic::BfloatToFloat : Intrinsic::HalfToFloat;
    return convert({{B.call(Widen, Low)}, Ctx.FloatTy}, To);
  }
  if ((High || isPair(To)) && (From.Ty->isFloatingType() || To->isFloatingType()))
    return refuse(Reason::UnsupportedConstruct,
                  "a conversion between a 128-bit integer and floating point", To);
  if (isShortFloat(To)) {
    bool ToBfloat = To->isBFloat16Type();
    if (Low->Ty == Type::F64)
      return {B.call(ToBfloat ? Intrinsic::DoubleToBfloat : Intrinsic::DoubleToHalf, Low)};
    return {B.call(ToBfloat ? Intrinsic::FloatToBfloat : Intrinsic::FloatToHalf,
                   B.convert(Low, Type::F32))};
  }
  if (!isPair(To))
    return {B.convert(Low, *Part)};
  if (High)
    return From.V;
  const Expr *Sign = isSigned(Low->Ty) ? B.binary(Op::Shr, B.convert(Low, Type::I64), 63)
                                       : B.constant(Type::U64, 0);
  return {B.convert(Low, Type::U64), B.convert(Sign, Type::U64)};
}

static Op opOf(BinaryOperatorKind Code) {
  switch (Code) {
  case BO_Add:
    return Op::Add;
  case BO_Sub:
    return Op::Sub;
  case BO_Mul:
    return Op::Mul;
  case BO_Div:
    return Op::Div;
  case BO_Rem:
    return Op::Rem;
  case BO_Shl:
    return Op::Shl;
  case BO_Shr:
    return Op::Shr;
  case BO_And:
    return Op::And;
  case BO_Or:
    return Op::Or;
  case BO_Xor:
    return Op::Xor;
  case BO_LT:
    return Op::Lt;
  case BO_LE:
    return Op::Le;
  case BO_GT:
    return Op::Gt;
  case BO_GE:
    return Op::Ge;
  case BO_EQ:
    return Op::Eq;
  case BO_NE:
    return Op::Ne;
  default:
    llvm_unreachable("not an arithmetic operator");
  }
}

static llvm::FastMathFlags fastMathFlagsOf(FPOptions FP) {
  llvm::FastMathFlags Flags;
  Flags.setAllowReassoc(FP.getAllowFPReassociate());
  Flags.setAllowReciprocal(FP.getAllowReciprocal());
  Flags.setApproxFunc(FP.getAllowApproxFunc());
  Flags.setNoSignedZeros(FP.getNoSignedZero());
  Flags.setNoNaNs(FP.getNoHonorNaNs());
  Flags.setNoInfs(FP.getNoHonorInfs());
  Flags.setAllowContract(FP.allowFPContractAcrossStatement());
  return Flags;
}

bool Lowerer::canFuse(const FunctionDecl *Function) const {
  llvm::StringMap<bool> Features;
  Ctx.getFunctionFeatureMap(Features, Function);
  return !Ctx.getTargetInfo().getTriple().isX86() || Features.lookup("fma");
}

void Lowerer::readFloatOptions(const FunctionDecl *Enclosing) {
  IR.Floats.HostFuses = HostFuses = canFuse(Enclosing);
  if (IR.Options.StrictFP)
    return;
  IR.Floats.FastMath = fastMathFlagsOf(FPOptions(Ctx.getLangOpts()));
  IR.Floats.MayContract = true;
}

void Lowerer::heed(FPOptions FP) {
  IR.Floats.FastMath &= fastMathFlagsOf(FP);
  IR.Floats.MayContract &= FP.getFPContractMode() != LangOptions::FPM_Off;
  IR.Floats.HasInexactArithmetic |= fastMathFlagsOf(FP).any();
}

/// Whether Clang would have an instruction for the product \p E, perhaps under a negation.
static bool isOpenProduct(const Expr *E) {
  return (E->is(Op::Neg) ? E->operand(0) : E)->is(Op::Mul) &&
         contains(E, [](const Expr *Part) { return Part->is(Op::Read) || Part->HasLoad; });
}

// Within one of the user's expressions this fuses what Clang does. Only fuseSums adds to that.
const Expr *Lowerer::floatArithmetic(Op Code, const Expr *L, const Expr *R, FPOptions FP) {
  if (FP.getExceptionMode() != LangOptions::FPE_Ignore)
    refuse(Reason::FloatEnvironment, "");
  heed(FP);
  const Expr *Plain = B.binary(Code, L, R);
  if (Code != Op::Add && Code != Op::Sub)
    return Plain;
  bool IsFree = FP.allowFPContractAcrossStatement();
  if (IsFree && IR.Options.StrictFP && HostFuses)
    refuse(Reason::StrictFusion, "");
  bool Fuses = IsFree ? !IR.Options.StrictFP : HostFuses && FP.allowFPContractWithinStatement();
  if (!Fuses || (!isOpenProduct(L) && !isOpenProduct(R)))
    return Plain;
  return B.fuse(IsFree ? Intrinsic::MulAdd : Intrinsic::Fma, Plain, isOpenProduct(L) ? 0 : 1);
}

const Expr *Lowerer::integerArithmetic(Op Code, const Expr *L, const Expr *R) {
  bool MayOverflow = Code == Op::Add || Code == Op::Sub || Code == Op::Mul;
  if (MayOverflow && (sizeOf(L->Ty) < 4 || Ctx.getLangOpts().isSignedOverflowDefined()))
    return B.wrapping(Code, L, R);
  return B.binary(Code, L, R);
}

Value Lowerer::arithmetic(BinaryOperatorKind Kind, Operand L, Operand R, FPOptions FP) {
  Op Code = opOf(Kind);
  if (!partType(L.Ty) || !partType(R.Ty)) // Refused already.
    return {};
  if (isShortFloat(L.Ty))
    return arithmetic(Kind, {convert(L, Ctx.FloatTy), Ctx.FloatTy},
                      {convert(R, Ctx.FloatTy), Ctx.FloatTy}, FP);
  if (L.Ty->isAnyComplexType() || R.Ty->isAnyComplexType())
    return complexArithmetic(Code, L.V, R.V, FP);

  if (R.Ty->isPointerType() && Code == Op::Add)
    std::swap(L, R);
  if (L.Ty->isPointerType() && !isComparison(Code)) {
    const Expr *Size = sizeInBytes(L.Ty->getPointeeType());
    if (R.Ty->isPointerType())
      return {B.binary(Op::Div, B.binary(Op::Distance, L.V.Low, R.V.Low), Size)};
    const Expr *Count = B.convert(R.V.Low, Type::I64);
    if (Code == Op::Sub)
      Count = B.binary(Op::Sub, B.constant(Type::I64, 0), Count);
    return {B.index(L.V.Low, B.binary(Op::Mul, Count, Size))};
  }
  if (L.V.High)
    return wideArithmetic(Code, L.V, R.V, L.Ty->isSignedIntegerOrEnumerationType());
  if (isFloat(L.V.Low->Ty))
    return {floatArithmetic(Code, L.V.Low, R.V.Low, FP)};
  bool IsShift = Code == Op::Shl || Code == Op::Shr;
  return {integerArithmetic(Code, L.V.Low, IsShift ? R.V.Low : B.convert(R.V.Low, L.V.Low->Ty))};
}

Value Lowerer::negate(Operand X) {
  auto [Low, High] = X.V;
  if (isShortFloat(X.Ty))
    return {B.wrapping(Op::Xor, Low, B.constant(Type::U32, 0x8000))};
  if (isFloat(Low->Ty))
    return {B.negate(Low), High ? B.negate(High) : nullptr};
  const Expr *Zero = B.constant(Low->Ty, 0);
  return High ? wideArithmetic(Op::Sub, {Zero, Zero}, X.V, false)
              : Value{integerArithmetic(Op::Sub, Zero, Low)};
}

const Expr *Lowerer::widened(const clang::Expr *E) {
  E = E->IgnoreParens();
  Visit Visiting(*this, E);
  QualType T = E->getType();
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  if (Visiting && Binary && (Binary->isAdditiveOp() || Binary->isMultiplicativeOp())) {
    const Expr *L = widened(Binary->getLHS());
    const Expr *Result = hold(B.binary(opOf(Binary->getOpcode()), L, widened(Binary->getRHS())));
    if (T.UseExcessPrecision(Ctx))
      return Result;
    return convert({convert({{Result}, Ctx.FloatTy}, T), T}, Ctx.FloatTy).Low;
  }
  if (Visiting && Unary && (Unary->getOpcode() == UO_Minus || Unary->getOpcode() == UO_Plus)) {
    const Expr *Inner = widened(Unary->getSubExpr());
    return Unary->getOpcode() == UO_Minus ? B.negate(Inner) : Inner;
  }
  return convert({value(E), T}, Ctx.FloatTy).Low;
}

} // namespace parloop
