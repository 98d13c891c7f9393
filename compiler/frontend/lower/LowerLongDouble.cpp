// Devices have no `long double`, but code that uses it only for constants does not need them to.
#include "compiler/frontend/lower/Lowerer.h"
#include "compiler/ir/Intrinsics.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <limits>

using namespace clang;
using llvm::APFloat;

namespace parloop {
namespace {

/// Goes beyond Clang's evaluator: through `const` locals, functions that only return a value, and
/// the C library, which gives here what it will give the program.
class Evaluator {
public:
  explicit Evaluator(const ASTContext &Ctx) : Ctx(Ctx) {}

  /// An integer or a float; absent if \p E is not constant.
  APValue evaluate(const clang::Expr *E) {
    constexpr unsigned MostSteps = 500;
    E = unwrap(E);
    if (++Steps > MostSteps || E->isValueDependent() || E->getType().isVolatileQualified() ||
        !(E->getType()->isIntegerType() || E->getType()->isRealFloatingType()))
      return {};
    if (clang::Expr::EvalResult Known;
        E->EvaluateAsRValue(Known, Ctx) && !Known.HasSideEffects && !Known.HasUndefinedBehavior)
      return Known.Val.isInt() || Known.Val.isFloat() ? Known.Val : APValue();
    if (const auto *Name = dyn_cast<DeclRefExpr>(E))
      return variable(dyn_cast<VarDecl>(Name->getDecl()));
    if (const auto *Cast = dyn_cast<CastExpr>(E))
      return convert(evaluate(Cast->getSubExpr()), Cast);
    if (const auto *Call = dyn_cast<CallExpr>(E))
      return call(Call);
    const auto *Binary = dyn_cast<BinaryOperator>(E);
    // A narrower product might be fused.
    return Binary && isExtended(E->getType()) ? arithmetic(Binary) : APValue();
  }

private:
  bool isExtended(QualType T) const {
    return T->isRealFloatingType() &&
           &Ctx.getFloatTypeSemantics(T) == &APFloat::x87DoubleExtended();
  }

  APValue variable(const VarDecl *V) {
    if (isa_and_nonnull<ParmVarDecl>(V))
      return Parameters.lookup(V);
    bool IsFixed = V && V->hasLocalStorage() && V->getType().isConstQualified() && V->hasInit();
    return IsFixed ? evaluate(V->getInit()) : APValue();
  }

  APValue convert(APValue From, const CastExpr *E) const {
    QualType To = E->getType();
    bool IsInexact = false;
    if (E->getCastKind() == CK_LValueToRValue || E->getCastKind() == CK_NoOp || !From.hasValue())
      return From;
    if (E->getCastKind() == CK_FloatingCast) {
      From.getFloat().convert(Ctx.getFloatTypeSemantics(To), APFloat::rmNearestTiesToEven,
                              &IsInexact);
      return From;
    }
    if (E->getCastKind() == CK_IntegralToFloating) {
      APFloat Result(Ctx.getFloatTypeSemantics(To));
      Result.convertFromAPInt(From.getInt(), From.getInt().isSigned(),
                              APFloat::rmNearestTiesToEven);
      return APValue(Result);
    }
    if (E->getCastKind() != CK_FloatingToIntegral)
      return {};
    llvm::APSInt Result(Ctx.getIntWidth(To), To->isUnsignedIntegerOrEnumerationType());
    bool Fits = From.getFloat().convertToInteger(Result, APFloat::rmTowardZero, &IsInexact) !=
                APFloat::opInvalidOp;
    return Fits ? APValue(Result) : APValue();
  }

  APValue arithmetic(const BinaryOperator *E) {
    APValue Left = evaluate(E->getLHS()), Right = evaluate(E->getRHS());
    if (!Left.isFloat() || !Right.isFloat() || !(E->isAdditiveOp() || E->isMultiplicativeOp()))
      return {};
    const APFloat &X = Left.getFloat(), &Y = Right.getFloat();
    BinaryOperatorKind Code = E->getOpcode();
    APFloat Result = Code == BO_Add   ? X + Y
                     : Code == BO_Sub ? X - Y
                     : Code == BO_Mul ? X * Y
                                      : X / Y;
    return Result.isFinite() ? APValue(Result) : APValue();
  }

  static APValue library(StringRef Name, const APValue &Argument) {
    using Function = long double (*)(long double);
    Name.consume_front("__builtin_");
    Function Apply = llvm::StringSwitch<Function>(Name)
                         .Case("logl", logl)
                         .Case("log2l", log2l)
                         .Case("log10l", log10l)
                         .Case("expl", expl)
                         .Case("sqrtl", sqrtl)
                         .Case("acosl", acosl)
                         .Case("asinl", asinl)
                         .Case("atanl", atanl)
                         .Case("floorl", floorl)
                         .Case("ceill", ceill)
                         .Default(nullptr);
    if (!Apply || std::numeric_limits<long double>::digits != 64)
      return {};
    long double X = 0;
    llvm::APInt Bits = Argument.getFloat().bitcastToAPInt();
    llvm::StoreIntToMemory(Bits, reinterpret_cast<uint8_t *>(&X), 10);
    X = Apply(X);
    llvm::LoadIntFromMemory(Bits, reinterpret_cast<const uint8_t *>(&X), 10);
    return std::isfinite(X) ? APValue(APFloat(APFloat::x87DoubleExtended(), Bits)) : APValue();
  }

  APValue call(const CallExpr *E) {
    const FunctionDecl *Callee = E->getDirectCallee(), *Definition = nullptr;
    if (!Callee || Callee->isCXXInstanceMember() || Callee->isWeak() || Callee->isMultiVersion() ||
        E->getCallee()->HasSideEffects(Ctx) || Callee->getNumParams() != E->getNumArgs())
      return {};
    SmallVector<APValue, 2> Arguments;
    for (const clang::Expr *Argument : E->arguments())
      if (!Arguments.emplace_back(evaluate(Argument)).hasValue())
        return {};
    const auto *Body = dyn_cast_or_null<CompoundStmt>(Callee->getBody(Definition));
    if (!Body && Callee->getBuiltinID() && Arguments.size() == 1 &&
        isExtended(E->getArg(0)->getType()))
      return library(Callee->getName(), Arguments[0]);
    const auto *Return =
        Body && Body->size() == 1 ? dyn_cast<ReturnStmt>(Body->body_front()) : nullptr;
    if (!Return || !Return->getRetValue())
      return {};
    auto Outer = Parameters;
    for (auto [Parameter, Argument] : llvm::zip(Definition->parameters(), Arguments))
      Parameters[Parameter] = Argument;
    APValue Result = evaluate(Return->getRetValue());
    Parameters = std::move(Outer);
    return Result;
  }

  const ASTContext &Ctx;
  llvm::DenseMap<const VarDecl *, APValue> Parameters;
  unsigned Steps = 0;
};

} // namespace

static bool isLongDouble(QualType T) { return T->isSpecificBuiltinType(BuiltinType::LongDouble); }

std::optional<Value> Lowerer::foldLongDouble(const clang::Expr *E) {
  if (std::optional<Value> Constant = fold(E))
    return Constant;
  return constant(Evaluator(Ctx).evaluate(E), E->getType());
}

bool Lowerer::declareLongDouble(Place Object, const VarDecl *V) {
  if (!isLongDouble(V->getType()) || !V->getType().isConstQualified())
    return false;
  APValue Known = Evaluator(Ctx).evaluate(V->getInit());
  if (!Known.isFloat())
    return false;
  llvm::APInt Bits = Known.getFloat().bitcastToAPInt();
  Object.MayAlias = true;
  for (unsigned Word = 0; Word < Bits.getNumWords(); ++Word)
    storeRaw(offsetPlace(Object, 8ULL * Word, Ctx.CharTy),
             B.constant(Type::U64, Bits.getRawData()[Word]));
  return true;
}

/// `X * Factor` as the x87 rounds it: to 64 bits, and then to a double. The first rounding matters
/// only where it ends halfway between two doubles.
static const Expr *roundedTwice(Builder &B, const Expr *Product, const Expr *Error) {
  auto Times = [&](const Expr *E, double By) { return B.binary(Op::Mul, E, B.number(E->Ty, By)); };
  const Expr *Half = Times(Product, 0.5);
  const Expr *ToMiddle = B.binary(Op::Sub, B.binary(Op::Add, Half, Times(Error, 0.75)), Half);
  const Expr *Distance = B.call(Intrinsic::Fabs, ToMiddle);
  const Expr *IsHalfway =
      B.logicalAnd(B.binary(Op::Gt, Distance, uint64_t{0}),
                   B.binary(Op::Ge, B.call(Intrinsic::Fabs, Error), Times(Distance, 1 - 0x1p-11)));
  return B.select(IsHalfway, B.binary(Op::Add, Product, ToMiddle), Product);
}

/// `Product + Error` with its last bit set if it is inexact, so that it rounds to a float but once.
static const Expr *roundedToOdd(Builder &B, const Expr *Product, const Expr *Error) {
  const Expr *Bits = B.bitcast(Product, Type::U64);
  const Expr *Differ = B.binary(Op::Shr, B.binary(Op::Xor, Bits, B.bitcast(Error, Type::U64)), 63);
  const Expr *Odd = B.bitcast(B.binary(Op::Or, B.binary(Op::Sub, Bits, Differ), 1), Type::F64);
  return B.select(B.binary(Op::Gt, B.call(Intrinsic::Fabs, Error), uint64_t{0}), Odd, Product);
}

std::optional<std::pair<Place, Value>> Lowerer::scaleByLongDouble(const BinaryOperator *E) {
  std::optional<Type> Ty = simpleType(Ctx, E->getLHS()->getType());
  if (E->getOpcode() != BO_MulAssign || !isLongDouble(E->getRHS()->getType()) || !Ty ||
      !isFloat(*Ty))
    return std::nullopt;
  APValue Known = Evaluator(Ctx).evaluate(E->getRHS());
  if (!Known.isFloat() || &Known.getFloat().getSemantics() != &APFloat::x87DoubleExtended())
    return std::nullopt;
  // With such a whole number, the error of the product is a double, and a float's needs no
  // rounding.
  APFloat &Number = Known.getFloat();
  bool IsInexact = false;
  Number.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &IsInexact);
  bool IsPowerOfTwo = Number.getExactLog2Abs() != INT_MIN;
  if (IsInexact || !Number.isInteger() || (!IsPowerOfTwo && llvm::ilogb(Number) >= 40))
    return std::nullopt;

  Place Target = place(E->getLHS());
  const Expr *X = B.convert(load(Target).Low, Type::F64);
  const Expr *Factor = B.number(Type::F64, Number.convertToDouble());
  const Expr *Product = hold(B.binary(Op::Mul, X, Factor), "product");
  if (!IsPowerOfTwo) {
    const Expr *Error = hold(B.call(Intrinsic::Fma, {X, Factor, B.negate(Product)}), "error");
    Product = *Ty == Type::F64 ? roundedTwice(B, Product, Error) : roundedToOdd(B, Product, Error);
  }
  return std::pair(Target, store(Target, {B.convert(Product, *Ty)}));
}

} // namespace parloop
