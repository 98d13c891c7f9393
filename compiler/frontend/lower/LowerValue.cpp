// Expressions that yield values.
#include "compiler/frontend/lower/Lowerer.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop {

std::optional<Value> Lowerer::constant(const APValue &V, QualType T) {
  std::optional<Type> Part = partType(T);
  auto Bits = [&](const llvm::APFloat &Float) {
    return B.constant(*Part, Float.bitcastToAPInt().getZExtValue());
  };
  if (!Part)
    return std::nullopt;
  if (V.isInt()) {
    llvm::APSInt Wide = V.getInt().extOrTrunc(128);
    return Value{B.constant(*Part, Wide.extractBitsAsZExtValue(64, 0)),
                 isPair(T) ? B.constant(*Part, Wide.extractBitsAsZExtValue(64, 64)) : nullptr};
  }
  if (V.isFloat())
    return Value{Bits(V.getFloat())};
  if (V.isComplexFloat())
    return Value{Bits(V.getComplexFloatReal()), Bits(V.getComplexFloatImag())};
  if (V.isLValue() && V.isNullPointer())
    return Value{B.constant(Type::Ptr, 0)};
  return std::nullopt;
}

std::optional<Value> Lowerer::fold(const clang::Expr *E) {
  clang::Expr::EvalResult Result;
  if (!partType(E->getType()) || E->isValueDependent() || !E->EvaluateAsRValue(Result, Ctx) ||
      Result.HasSideEffects || Result.HasUndefinedBehavior)
    return std::nullopt;
  return constant(Result.Val, E->getType());
}

const Expr *Lowerer::condition(const clang::Expr *E) {
  return convert({value(E), E->getType()}, Ctx.BoolTy).Low;
}

void Lowerer::discard(const clang::Expr *E) {
  E = unwrap(E);
  if (isa<DeclRefExpr>(E) && !E->getType().isVolatileQualified())
    return;
  if (E->isGLValue() || isAggregate(E->getType()))
    place(E);
  else
    value(E);
}

Value Lowerer::value(const clang::Expr *E) {
  E = unwrap(E);
  Visit Visiting(*this, E);
  QualType T = E->getType();
  if (!Visiting)
    return temporaries(T);
  if (!T->isVoidType() && !partType(T))
    return refuse(Reason::UnsupportedType, T.getAsString(Ctx.getPrintingPolicy()), T);
  Value Result = E->isGLValue() ? loadFrom(E) : valueOfAny(E);
  if (!Result.Low)
    return temporaries(T);
  // Passes recurse over expressions, so keep them shallow.
  const Expr *Product = Result.Low->is(Op::Neg) ? Result.Low->operand(0) : Result.Low;
  if (Result.Low->Size > 48 && Product->is(Op::Mul) && !Result.High) { // It may yet be fused.
    const Expr *Short = B.rebuild(Product, {hold(Product->operand(0)), hold(Product->operand(1))});
    return {Product == Result.Low ? Short : B.negate(Short)};
  }
  return Result.Low->Size > 48 || Result.High ? hold(Result) : Result;
}

const clang::Expr *Lowerer::lastOf(const StmtExpr *E) {
  ArrayRef<const clang::Stmt *> Body(E->getSubStmt()->body_begin(), E->getSubStmt()->body_end());
  if (E->getType()->isVoidType() || !isa<clang::Expr>(Body.back())) {
    statement(E->getSubStmt());
    if (!E->getType()->isVoidType())
      unsupported(E);
    return nullptr;
  }
  size_t Outer = Cleanups.size();
  sequence(Body.drop_back());
  if (Cleanups.size() > Outer)
    refuse(Reason::UnsupportedConstruct, "an object with a destructor in a statement expression");
  return cast<clang::Expr>(Body.back());
}

void Lowerer::bindCommon(const AbstractConditionalOperator *E) {
  if (const auto *Short = dyn_cast<BinaryConditionalOperator>(E)) {
    const clang::Expr *Common = Short->getCommon();
    bool ByAddress = Common->isGLValue() || isAggregate(Common->getType());
    Value Shared = ByAddress ? Value{place(Common).Address} : hold(value(Common));
    OpaqueValues[Short->getOpaqueValue()] = Shared;
  }
}

Value Lowerer::valueOfAny(const clang::Expr *E) {
  QualType T = E->getType();
  if (std::optional<Value> Member = memberPointerValue(E))
    return *Member;
  if (std::optional<Value> Scalar = scalarOfVectors(E))
    return *Scalar;
  if (const auto *Atomic = dyn_cast<AtomicExpr>(E))
    return atomic(Atomic);
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return castValue(Cast);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return binary(Binary);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return unary(Unary);
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return call(Call);
  if (const auto *This = dyn_cast<CXXThisExpr>(E))
    return {thisPointer(This)};
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return newExpression(New);
  if (const auto *Delete = dyn_cast<CXXDeleteExpr>(E))
    return deleteExpression(Delete);
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(E)) {
    bindCommon(Choice);
    return choose(
        condition(Choice->getCond()), T, [&] { return value(Choice->getTrueExpr()); },
        [&] { return value(Choice->getFalseExpr()); });
  }
  if (isa<CXXThrowExpr>(E)) {
    emit(IR.exit(exitClause(E), Here));
    return {};
  }
  if (const auto *Block = dyn_cast<StmtExpr>(E)) {
    const clang::Expr *Last = lastOf(Block);
    return Last ? value(Last) : Value();
  }
  if (const auto *Member = dyn_cast<MemberExpr>(E);
      Member && isa<FieldDecl>(Member->getMemberDecl()))
    return load(memberOf(Member));
  if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(E); Opaque && OpaqueValues.contains(Opaque))
    return OpaqueValues[Opaque];
  if (isa<ArrayInitIndexExpr>(E))
    return {B.convert(ArrayPosition, Type::U64)};
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(E)) {
    llvm::SaveAndRestore Object(InitializedObject, PendingObject);
    return value(Default->getExpr());
  }
  if (const auto *List = dyn_cast<InitListExpr>(E); List && List->getNumInits() > 0) {
    Value First = value(List->getInit(0));
    return List->getNumInits() == 2 ? Value{First.Low, value(List->getInit(1)).Low} : First;
  }
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(E);
      Size && Size->getKind() == UETT_SizeOf && Size->getTypeOfArgument()->isVariableArrayType()) {
    if (Size->isArgumentType())
      bindArrayLengths(Size->getArgumentType());
    else if (Size->getArgumentExpr()->HasSideEffects(Ctx))
      discard(Size->getArgumentExpr());
    return {B.convert(sizeInBytes(Size->getTypeOfArgument()), Type::U64)};
  }
  if (T->isVoidType() && isa<CXXScalarValueInitExpr, InitListExpr>(E))
    return {};
  if (std::optional<Value> Constant = fold(E))
    return *Constant;
  if (const auto *Constant = dyn_cast<ConstantExpr>(E); Constant && !Constant->hasAPValueResult())
    return value(Constant->getSubExpr());
  return unsupported(E);
}

Value Lowerer::loadFrom(const clang::Expr *E) {
  E = unwrap(E);
  Visit Visiting(*this, E);
  if (!Visiting)
    return temporaries(E->getType());
  if (isa<DeclRefExpr, MemberExpr>(E) && E->getType().isConstQualified())
    if (std::optional<Value> Constant = fold(E))
      return *Constant;
  // Loading on each side avoids a choice between addresses.
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
    return choose(
        condition(Choice->getCond()), E->getType(), [&] { return value(Choice->getTrueExpr()); },
        [&] { return value(Choice->getFalseExpr()); });
  if (const auto *Binary = dyn_cast<BinaryOperator>(E); Binary && Binary->isAssignmentOp())
    return assignment(Binary).second;
  if (const auto *Unary = dyn_cast<UnaryOperator>(E); Unary && Unary->isIncrementDecrementOp())
    return increment(Unary).second;
  return load(place(E));
}

Value Lowerer::castValue(const CastExpr *E) {
  const clang::Expr *Source = E->getSubExpr();
  QualType T = E->getType();
  if (const auto *Written = dyn_cast<ExplicitCastExpr>(E))
    bindArrayLengths(Written->getTypeAsWritten());
  switch (E->getCastKind()) {
  case CK_LValueToRValue:
    return loadFrom(Source);
  case CK_NoOp:
  case CK_UserDefinedConversion:
  case CK_ConstructorConversion:
    return value(Source);
  case CK_ToVoid:
    discard(Source);
    return {};
  case CK_ArrayToPointerDecay:
  case CK_FunctionToPointerDecay:
    return {place(Source).Address};
  case CK_NullToPointer:
    if (Source->HasSideEffects(Ctx))
      discard(Source);
    return {B.constant(Type::Ptr, 0)};
  case CK_LValueToRValueBitCast: {
    Place Result = allocate(T, "bits");
    copyBytes(Result, place(Source), sizeInBytes(T), false);
    return load(Result);
  }
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
  case CK_BaseToDerived: {
    Place From = pointee(Source);
    auto Moved = [&] { return Value{convertClass(From, E, T->getPointeeType()).Address}; };
    if (E->getCastKind() == CK_UncheckedDerivedToBase || isa<CXXThisExpr>(Source->IgnoreParens()))
      return Moved();
    const Expr *Exists = B.convert(From.Address, Type::Bool);
    if (!E->path_empty() && (*E->path_begin())->isVirtual()) // That reads the object.
      return choose(Exists, T, Moved, [&] { return Value{From.Address}; });
    return {hold(B.select(Exists, Moved().Low, From.Address))};
  }
  case CK_PointerToBoolean:
    // As in `assert(ok && "why")`.
    if (isa<StringLiteral>(Source->IgnoreParenImpCasts()))
      return {B.boolean(true)};
    return convert({value(Source), Source->getType()}, T);
  case CK_Dynamic:
    return {dynamicCast(E, pointee(Source))};
  case CK_AddressSpaceConversion:
    return unsupported(E);
  case CK_BitCast:
    return Source->getType()->isPointerType() && T->isPointerType() ? value(Source)
                                                                    : unsupported(E);
  default:
    // Constants are often written in long double.
    if (std::optional<Value> Constant =
            partType(Source->getType()) ? std::nullopt : foldLongDouble(E))
      return *Constant;
    return convert({value(Source), Source->getType()}, T);
  }
}

std::pair<Place, Value> Lowerer::increment(const UnaryOperator *E) {
  Visit Visiting(*this, E->getSubExpr());
  Place Target = place(E->getSubExpr());
  QualType T = Target.Ty.getAtomicUnqualifiedType();
  Value Old = load(Target);
  if (E == DeferredIncrement || !partType(T))
    return {Target, Old};
  QualType Wide = T->isPointerType()               ? T
                  : isShortFloat(T)                ? Ctx.FloatTy
                  : Ctx.isPromotableIntegerType(T) ? Ctx.getPromotedIntegerType(T)
                                                   : T;
  QualType StepType = T->isPointerType() ? Ctx.IntTy : Wide;
  Value One = convert({{B.constant(Type::I32, 1)}, Ctx.IntTy}, StepType);
  Value New = arithmetic(E->isIncrementOp() ? BO_Add : BO_Sub, {convert({Old, T}, Wide), Wide},
                         {One, StepType}, E->getFPFeaturesInEffect(Ctx.getLangOpts()));
  New = store(Target, convert({New, Wide}, T));
  return {Target, E->isPrefix() ? New : Old};
}

Value Lowerer::unary(const UnaryOperator *E) {
  const clang::Expr *Source = E->getSubExpr();
  QualType T = E->getType();
  if (E->isIncrementDecrementOp())
    return increment(E).second;
  switch (E->getOpcode()) {
  case UO_AddrOf:
    return {place(Source).Address};
  case UO_Plus:
    return value(Source);
  case UO_Minus:
    return negate({value(Source), T});
  case UO_LNot:
    return convert({{B.logicalNot(condition(Source))}, Ctx.BoolTy}, T);
  case UO_Not: {
    Value V = value(Source);
    if (T->isAnyComplexType())
      return {V.Low, B.negate(V.High)};
    return {B.binary(Op::Xor, V.Low, ~0ULL), V.High ? B.binary(Op::Xor, V.High, ~0ULL) : nullptr};
  }
  case UO_Real:
  case UO_Imag:
    if (!Source->getType()->isAnyComplexType())
      return unsupported(E);
    return {E->getOpcode() == UO_Real ? value(Source).Low : value(Source).High};
  default:
    return unsupported(E);
  }
}

std::pair<Place, Value> Lowerer::assignment(const BinaryOperator *E) {
  QualType T = E->getLHS()->getType().getAtomicUnqualifiedType();
  if (isLaneVector(T))
    return {assignVector(E), {}};
  if (auto Scaled = scaleByLongDouble(E))
    return *Scaled;
  if (isAggregate(T)) {
    Place From = place(E->getRHS());
    Visit Visiting(*this, E->getLHS());
    Place Target = place(E->getLHS());
    copyObject(Target, &From);
    return {Target, {}};
  }
  const auto *Compound = dyn_cast<CompoundAssignOperator>(E);
  bool InFloat = Compound && isShortFloat(E->getRHS()->getType()) &&
                 isShortFloat(Compound->getComputationLHSType());
  Operand Right = InFloat ? Operand{{widened(E->getRHS())}, Ctx.FloatTy}
                          : Operand{value(E->getRHS()), E->getRHS()->getType()};
  Visit Visiting(*this, E->getLHS());
  Place Target = place(E->getLHS());
  if (!Compound)
    return {Target, store(Target, Right.V)};

  QualType LeftType =
      InFloat ? Ctx.FloatTy : Compound->getComputationLHSType().getAtomicUnqualifiedType();
  QualType ResultType = InFloat ? Ctx.FloatTy : Compound->getComputationResultType();
  Operand Left = {convert({load(Target), T}, LeftType), LeftType};
  Value Result = arithmetic(BinaryOperator::getOpForCompoundAssignment(E->getOpcode()), Left, Right,
                            E->getFPFeaturesInEffect(Ctx.getLangOpts()));
  return {Target, store(Target, convert({Result, ResultType}, T))};
}

Value Lowerer::binary(const BinaryOperator *E) {
  const clang::Expr *Left = E->getLHS(), *Right = E->getRHS();
  QualType T = E->getType();
  if (E->isAssignmentOp())
    return assignment(E).second;
  if (E->isCommaOp()) {
    discard(Left);
    return value(Right);
  }
  if (E->isLogicalOp()) {
    bool IsOr = E->getOpcode() == BO_LOr;
    auto Decided = [&] { return Value{B.boolean(IsOr)}; };
    auto Second = [&] { return Value{condition(Right)}; };
    const Expr *First = condition(Left);
    return convert({IsOr ? choose(First, Ctx.BoolTy, Decided, Second)
                         : choose(First, Ctx.BoolTy, Second, Decided),
                    Ctx.BoolTy},
                   T);
  }
  if (E->isPtrMemOp())
    return unsupported(E);
  if (isShortFloat(T))
    return convert({{widened(E)}, Ctx.FloatTy}, T);
  Operand L = {value(Left), Left->getType()};
  Operand R = {value(Right), Right->getType()};
  Value Result = arithmetic(E->getOpcode(), L, R, E->getFPFeaturesInEffect(Ctx.getLangOpts()));
  return E->isComparisonOp() && Result.Low ? convert({Result, Ctx.BoolTy}, T) : Result;
}

} // namespace parloop
