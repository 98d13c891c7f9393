// Complex numbers and 128-bit integers, as pairs of values that a device has.
#include "compiler/frontend/lower/Lowerer.h"
#include "compiler/ir/Intrinsics.h"

#include <limits>

using namespace clang;

namespace parloop {

// Annex G of the C standard treats infinities specially. Outside products, those cases are left to
// the host.
static constexpr llvm::StringLiteral NotFinite = "complex arithmetic meets an infinity or a NaN";

static const Expr *isFinite(Builder &B, Value Z) {
  return B.logicalAnd(B.call(Intrinsic::IsFinite, Z.Low), B.call(Intrinsic::IsFinite, Z.High));
}

static Value plainProduct(Builder &B, Value L, Value R) {
  auto Times = [&](const Expr *X, const Expr *Y) { return B.binary(Op::Mul, X, Y); };
  return {B.binary(Op::Sub, Times(L.Low, R.Low), Times(L.High, R.High)),
          B.binary(Op::Add, Times(L.Low, R.High), Times(L.High, R.Low))};
}

Value Lowerer::complexArithmetic(Op Code, Value L, Value R, FPOptions FP) {
  // A real operand has no imaginary part, which differs from a zero one in its signs and NaNs.
  L = hold(L), R = hold(R);
  const Expr *Zero = B.number(L.Low->Ty, 0);
  auto Apply = [&](Op Operator, const Expr *X, const Expr *Y) {
    return floatArithmetic(Operator, X, Y, FP);
  };
  if (isComparison(Code)) {
    const Expr *Equal = B.logicalAnd(Apply(Op::Eq, L.Low, R.Low),
                                     Apply(Op::Eq, L.High ? L.High : Zero, R.High ? R.High : Zero));
    return {Code == Op::Eq ? Equal : B.logicalNot(Equal)};
  }
  if (Code == Op::Add || Code == Op::Sub) {
    const Expr *Imaginary = !R.High  ? L.High
                            : L.High ? Apply(Code, L.High, R.High)
                                     : (Code == Op::Add ? R.High : B.negate(R.High));
    return {Apply(Code, L.Low, R.Low), Imaginary};
  }
  if (!R.High)
    return {Apply(Code, L.Low, R.Low), Apply(Code, L.High, R.Low)};
  if (Code == Op::Div)
    return complexQuotient({L.Low, L.High ? L.High : Zero}, R);
  if (!L.High)
    return {Apply(Code, L.Low, R.Low), Apply(Code, L.Low, R.High)};
  Value Product = hold(plainProduct(B, L, R));
  bool IsFull =
      FP.getComplexRange() == LangOptions::CX_Full || FP.getComplexRange() == LangOptions::CX_None;
  return IsFull ? recoverInfinity(Product, L, R) : Product;
}

// By Annex G, an infinite factor or term makes the product infinite, where arithmetic gives NaNs.
Value Lowerer::recoverInfinity(Value Product, Value L, Value R) {
  Type Ty = Product.Low->Ty;
  auto Is = [&](Intrinsic Test, const Expr *X) { return B.call(Test, X); };
  auto EitherIsInfinite = [&](const Expr *X, const Expr *Y) {
    return B.logicalOr(Is(Intrinsic::IsInf, X), Is(Intrinsic::IsInf, Y));
  };
  // An infinite factor keeps only its direction, and NaNs count as zero.
  auto Direction = [&](Value Z) {
    const Expr *IsInfinite = hold(EitherIsInfinite(Z.Low, Z.High)), *Zero = B.number(Ty, 0);
    auto Part = [&](const Expr *X) {
      return B.select(Is(Intrinsic::IsInf, X), B.call(Intrinsic::Copysign, {B.number(Ty, 1), X}),
                      B.select(B.logicalOr(IsInfinite, Is(Intrinsic::IsNan, X)), Zero, X));
    };
    return std::pair(IsInfinite, hold(Value{Part(Z.Low), Part(Z.High)}));
  };
  Value Result = {B.read(B.variable("re", Ty)), B.read(B.variable("im", Ty))};
  assignTo(Result, Product);
  Stmts Recover = nested([&] {
    auto [LeftIsInfinite, Left] = Direction(L);
    auto [RightIsInfinite, Right] = Direction(R);
    const Expr *IsInfinite = B.logicalOr(LeftIsInfinite, RightIsInfinite);
    for (const Expr *X : {L.Low, L.High})
      IsInfinite = B.logicalOr(
          IsInfinite, EitherIsInfinite(B.binary(Op::Mul, X, R.Low), B.binary(Op::Mul, X, R.High)));
    Value Bearing = plainProduct(B, Left, Right);
    const Expr *Infinity = B.number(Ty, std::numeric_limits<double>::infinity());
    emit(Stmt::branch(IsInfinite, nested([&] {
                        assignTo(Result, {B.binary(Op::Mul, Infinity, Bearing.Low),
                                          B.binary(Op::Mul, Infinity, Bearing.High)});
                      })));
  });
  emit(Stmt::branch(
      B.logicalAnd(Is(Intrinsic::IsNan, Product.Low), Is(Intrinsic::IsNan, Product.High)),
      std::move(Recover)));
  return Result;
}

// Smith's method, in double. The host's library scales operands that are very large or small.
Value Lowerer::complexQuotient(Value L, Value R) {
  if (IR.Options.StrictFP)
    refuse(Reason::StrictMath, "complex division");
  IR.Floats.HasInexactArithmetic = true;
  auto Wide = [&](const Expr *E) { return hold(B.convert(E, Type::F64)); };
  auto Magnitude = [&](const Expr *E) { return B.call(Intrinsic::Fabs, E); };
  const Expr *LeftRe = Wide(L.Low), *LeftIm = Wide(L.High), *Re = Wide(R.Low), *Im = Wide(R.High);
  for (const Expr *Part : {LeftRe, LeftIm, Re, Im})
    exitIf(B.logicalNot(B.call(Intrinsic::IsModerate, Part)),
           "complex division meets an extreme value");
  const Expr *Steep = hold(B.binary(Op::Lt, Magnitude(Re), Magnitude(Im)));
  const Expr *Major = hold(B.select(Steep, Im, Re)), *Minor = hold(B.select(Steep, Re, Im));
  const Expr *Ratio = hold(B.binary(Op::Div, Minor, Major));
  auto Scaled = [&](const Expr *E) { return B.binary(Op::Mul, E, Ratio); };
  const Expr *Divisor = hold(B.binary(Op::Add, Scaled(Minor), Major));
  auto Finish = [&](const Expr *IfSteep, const Expr *Otherwise) {
    return hold(
        B.convert(B.binary(Op::Div, B.select(Steep, IfSteep, Otherwise), Divisor), L.Low->Ty));
  };
  Value Quotient = {
      Finish(B.binary(Op::Add, Scaled(LeftRe), LeftIm), B.binary(Op::Add, Scaled(LeftIm), LeftRe)),
      Finish(B.binary(Op::Sub, Scaled(LeftIm), LeftRe), B.binary(Op::Sub, LeftIm, Scaled(LeftRe)))};
  exitIf(B.logicalNot(isFinite(B, Quotient)), NotFinite);
  return Quotient;
}

std::optional<Value> Lowerer::complexFunction(StringRef Name, const CallExpr *E) {
  if (Name == "complex") {
    const Expr *Real = value(E->getArg(0)).Low;
    return Value{Real, value(E->getArg(1)).Low};
  }
  Name.consume_back("f");
  if (!llvm::is_contained<StringRef>(
          {"creal", "cimag", "conj", "cabs", "carg", "cexp", "clog", "csqrt"}, Name) ||
      !partType(E->getArg(0)->getType()))
    return std::nullopt;
  Value Z = hold(value(E->getArg(0)));
  Type Ty = Z.Low->Ty;
  if (Name == "creal" || Name == "cimag")
    return Value{Name == "creal" ? Z.Low : Z.High};
  if (Name == "conj")
    return Value{Z.Low, B.negate(Z.High)};
  if (Name == "cabs" || Name == "carg")
    return Value{Name == "cabs" ? libraryCall(Intrinsic::Hypot, {Z.Low, Z.High})
                                : libraryCall(Intrinsic::Atan2, {Z.High, Z.Low})};

  Value Result;
  if (Name == "cexp") {
    const Expr *Radius = hold(libraryCall(Intrinsic::Exp, Z.Low));
    Result = {B.binary(Op::Mul, Radius, libraryCall(Intrinsic::Cos, Z.High)),
              B.binary(Op::Mul, Radius, libraryCall(Intrinsic::Sin, Z.High))};
  } else if (Name == "clog") {
    const Expr *Radius =
        B.call(Intrinsic::LogHypot, {B.convert(Z.Low, Type::F64), B.convert(Z.High, Type::F64)});
    Result = {B.convert(Radius, Ty), libraryCall(Intrinsic::Atan2, {Z.High, Z.Low})};
  } else {
    const Expr *Sum = B.binary(Op::Add, B.call(Intrinsic::Fabs, Z.Low),
                               libraryCall(Intrinsic::Hypot, {Z.Low, Z.High}));
    const Expr *Major = hold(B.call(Intrinsic::Sqrt, B.binary(Op::Mul, Sum, B.number(Ty, 0.5))));
    const Expr *Minor = hold(B.select(
        B.binary(Op::Eq, Z.High, B.number(Ty, 0)), B.number(Ty, 0),
        B.binary(Op::Div, B.call(Intrinsic::Fabs, Z.High), B.binary(Op::Add, Major, Major))));
    const Expr *Left = B.binary(Op::Lt, Z.Low, B.number(Ty, 0));
    Result = {B.select(Left, Minor, Major),
              B.call(Intrinsic::Copysign, {B.select(Left, Major, Minor), Z.High})};
  }
  Result = hold(Result);
  exitIf(B.logicalNot(isFinite(B, Result)), NotFinite);
  return Result;
}

Value Lowerer::wideShift(Op Code, Value L, const Expr *Count, bool Signed) {
  Count = hold(B.convert(Count, Type::U64));
  const Expr *Zero = B.constant(Type::U64, 0);
  const Expr *Within = B.binary(Op::And, Count, 63), *Far = B.binary(Op::Ge, Count, 64);
  // In two steps, since one of 64 bits is undefined.
  auto Carried = [&](Op Direction, const Expr *Half) {
    return B.binary(Direction, B.binary(Direction, Half, 1), B.binary(Op::Xor, Within, 63));
  };
  if (Code == Op::Shl) {
    const Expr *Low = B.binary(Op::Shl, L.Low, Within);
    const Expr *High = B.binary(Op::Or, B.binary(Op::Shl, L.High, Within), Carried(Op::Shr, L.Low));
    return {B.select(Far, Zero, Low), B.select(Far, Low, High)};
  }
  const Expr *Top = B.convert(L.High, integerType(8, Signed));
  const Expr *High = B.convert(B.binary(Op::Shr, Top, Within), Type::U64);
  const Expr *Low = B.binary(Op::Or, B.binary(Op::Shr, L.Low, Within), Carried(Op::Shl, L.High));
  const Expr *Fill = Signed ? B.convert(B.binary(Op::Shr, Top, 63), Type::U64) : Zero;
  return {B.select(Far, High, Low), B.select(Far, Fill, High)};
}

Value Lowerer::wideQuotient(Op Code, Value L, Value R, bool Signed) {
  auto IsNegative = [&](Value X) {
    return Signed ? B.binary(Op::Lt, B.convert(X.High, Type::I64), uint64_t{0}) : B.boolean(false);
  };
  auto NegateIf = [&](const Expr *Condition, Value X) {
    Value Negated = negate({X, Ctx.Int128Ty});
    return hold(
        Value{B.select(Condition, Negated.Low, X.Low), B.select(Condition, Negated.High, X.High)});
  };
  Value Dividend = NegateIf(IsNegative(L), L), Divisor = NegateIf(IsNegative(R), R);
  auto Half = [&](unsigned Which) {
    return hold(
        B.call(Intrinsic::Divide128, {Dividend.Low, Dividend.High, Divisor.Low, Divisor.High,
                                      B.constant(Type::I32, (Code == Op::Rem ? 2 : 0) + Which)}));
  };
  return NegateIf(Code == Op::Rem ? IsNegative(L) : B.binary(Op::Ne, IsNegative(L), IsNegative(R)),
                  {Half(0), Half(1)});
}

Value Lowerer::wideArithmetic(Op Code, Value L, Value R, bool Signed) {
  L = hold(L), R = hold(R);
  auto Carry = [&](const Expr *X, const Expr *Y) {
    return B.convert(B.binary(Op::Lt, X, Y), Type::U64);
  };
  if (Code == Op::Shl || Code == Op::Shr)
    return wideShift(Code, L, R.Low, Signed);
  if (Code == Op::Div || Code == Op::Rem)
    return wideQuotient(Code, L, R, Signed);
  if (isComparison(Code)) {
    Type Top = integerType(8, Signed);
    return {B.select(B.binary(Op::Eq, L.High, R.High), B.binary(Code, L.Low, R.Low),
                     B.binary(Code, B.convert(L.High, Top), B.convert(R.High, Top)))};
  }
  const Expr *Low = hold(B.binary(Code, L.Low, R.Low));
  if (Code == Op::Mul)
    return {Low, B.binary(Op::Add, B.call(Intrinsic::MulHi, {L.Low, R.Low}),
                          B.binary(Op::Add, B.binary(Op::Mul, L.Low, R.High),
                                   B.binary(Op::Mul, L.High, R.Low)))};
  const Expr *High = B.binary(Code, L.High, R.High);
  if (Code == Op::Add || Code == Op::Sub)
    High = B.binary(Code, High, Code == Op::Add ? Carry(Low, L.Low) : Carry(L.Low, R.Low));
  return {Low, High};
}

} // namespace parloop
