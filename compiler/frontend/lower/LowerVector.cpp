// The operators of GCC's and Clang's vector types, and the built-ins that all targets have.
#include "compiler/frontend/lower/VectorLowerer.h"
#include "compiler/ir/Intrinsics.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;

namespace parloop {

static QualType scalarOf(QualType T) {
  return T->isVectorType() ? T->castAs<VectorType>()->getElementType() : T;
}

static unsigned laneCount(QualType T) {
  return T->isVectorType() ? T->castAs<VectorType>()->getNumElements() : 1;
}

bool isLaneVector(QualType T) {
  if (!T->isVectorType())
    return false;
  const auto *Lane = scalarOf(T)->getAs<BuiltinType>();
  return Lane &&
         !llvm::is_contained({BuiltinType::Bool, BuiltinType::Int128, BuiltinType::UInt128,
                              BuiltinType::LongDouble, BuiltinType::Float128},
                             Lane->getKind()) &&
         (Lane->isInteger() || Lane->isFloatingPoint());
}

Lanes makeLanes(size_t Count, llvm::function_ref<const Expr *(unsigned)> Lane) {
  return llvm::map_to_vector<8>(llvm::seq<unsigned>(Count), Lane);
}

const Expr *maskOf(Builder &B, const Expr *Condition, Type Ty) {
  Type Bits = isFloat(Ty) ? wrappingType(Ty) : Ty;
  return B.bitcast(B.select(Condition, B.constant(Bits, ~0ULL), B.constant(Bits, 0)), Ty);
}

const Expr *topBitOf(Builder &B, const Expr *Lane) {
  const Expr *Signed = B.bitcast(Lane, integerType(sizeOf(Lane->Ty), true));
  return B.binary(Op::Lt, B.convert(Signed, Type::I64), uint64_t{0});
}

const Expr *laneAt(Builder &B, ArrayRef<const Expr *> From, const Expr *Position) {
  if (From.size() == 1)
    return From[0];
  size_t Half = llvm::PowerOf2Ceil(From.size()) / 2;
  return B.select(B.convert(B.binary(Op::And, B.convert(Position, Type::U32), Half), Type::Bool),
                  laneAt(B, From.drop_front(Half), Position),
                  laneAt(B, From.take_front(Half), Position));
}

const Expr *saturate(Builder &B, const Expr *Wide, Type Narrow) {
  unsigned Bits = 8 * sizeOf(Narrow) - isSigned(Narrow);
  uint64_t Most = llvm::maskTrailingOnes<uint64_t>(Bits);
  const Expr *Low = B.constant(Type::I64, isSigned(Narrow) ? ~Most : 0);
  const Expr *Raised = B.call(Intrinsic::Max, {B.convert(Wide, Type::I64), Low});
  return B.convert(B.call(Intrinsic::Min, {Raised, B.constant(Type::I64, Most)}), Narrow);
}

/// The IR has no arithmetic narrower than 32 bits.
static const Expr *promoted(Builder &B, const Expr *E) {
  return sizeOf(E->Ty) < 4 ? B.convert(E, Type::I32) : E;
}

Type VectorLowerer::laneType(QualType T) const { return *L.partType(scalarOf(T)); }

Lanes VectorLowerer::zeros(QualType T) { return Lanes(laneCount(T), B.constant(laneType(T), 0)); }

Lanes VectorLowerer::held(Lanes Values) {
  for (const Expr *&Lane : Values)
    Lane = L.hold(Lane);
  return Values;
}

SmallVector<Place> VectorLowerer::placesIn(Place Whole) {
  // The compiler lets a vector alias anything.
  Whole.MayAlias = true;
  SmallVector<Place> Places;
  for (uint64_t I = 0; I < laneCount(Whole.Ty); ++I)
    Places.push_back(L.offsetPlace(Whole, I * sizeOf(laneType(Whole.Ty)), scalarOf(Whole.Ty)));
  return Places;
}

SmallVector<Place> VectorLowerer::places(const clang::Expr *E) {
  const auto *Swizzle = dyn_cast<ExtVectorElementExpr>(E->IgnoreParens());
  if (!Swizzle)
    return placesIn(L.place(E));
  SmallVector<Place> All =
      Swizzle->isArrow() ? placesIn(L.pointee(Swizzle->getBase())) : places(Swizzle->getBase());
  SmallVector<uint32_t> Chosen;
  Swizzle->getEncodedElementAccess(Chosen);
  // The upper half of three lanes has one that does not exist.
  return llvm::map_to_vector(
      Chosen, [&](uint32_t I) { return I < All.size() ? All[I] : L.allocate(All[0].Ty, "lane"); });
}

Lanes VectorLowerer::load(ArrayRef<Place> From) {
  return makeLanes(From.size(), [&](unsigned I) { return L.load(From[I]).Low; });
}

void VectorLowerer::store(ArrayRef<Place> To, const Lanes &Values) {
  for (auto [Where, Lane] : llvm::zip(To, Values))
    L.store(Where, {Lane});
}

Lanes VectorLowerer::reinterpret(const Lanes &From, QualType T) {
  Type Ty = laneType(T);
  unsigned Old = sizeOf(From[0]->Ty), New = sizeOf(Ty);
  Type Wide = wrappingType(Old > New ? From[0]->Ty : Ty);
  auto BitsOf = [&](unsigned I) {
    return I < From.size() ? B.convert(B.bitcast(From[I], integerType(Old, false)), Wide)
                           : B.constant(Wide, 0);
  };
  if (From[0]->Ty == Ty && From.size() == laneCount(T))
    return From;
  return held(makeLanes(laneCount(T), [&](unsigned I) {
    const Expr *Bits = B.binary(Op::Shr, BitsOf(I * New / Old), 8ULL * (I * New % Old));
    for (unsigned Part = 1; Part < New / Old; ++Part)
      Bits = B.binary(Op::Or, Bits,
                      B.binary(Op::Shl, BitsOf(I * New / Old + Part), 8ULL * Old * Part));
    return B.bitcast(B.convert(Bits, integerType(New, false)), Ty);
  }));
}

Lanes VectorLowerer::converted(const clang::Expr *E, QualType To) {
  Lanes From = lanes(E);
  return held(makeLanes(From.size(), [&](unsigned I) {
    return L.convert({{From[I]}, scalarOf(E->getType())}, scalarOf(To)).Low;
  }));
}

std::optional<Lanes> VectorLowerer::castOf(const CastExpr *E) {
  const clang::Expr *Source = E->getSubExpr();
  QualType From = Source->getType();
  if (!isLaneVector(From) && (!L.partType(From) || L.isPair(From)))
    return std::nullopt;
  switch (E->getCastKind()) {
  case CK_LValueToRValue:
  case CK_NoOp:
    return lanes(Source);
  case CK_BitCast:
  case CK_LValueToRValueBitCast:
    return reinterpret(lanes(Source), E->getType());
  case CK_VectorSplat:
    return Lanes(laneCount(E->getType()), converted(Source, E->getType())[0]);
  default:
    return std::nullopt;
  }
}

Lanes VectorLowerer::arithmetic(const BinaryOperator *E, const Lanes &X, const Lanes &Y) {
  BinaryOperatorKind Code = E->isCompoundAssignmentOp()
                                ? BinaryOperator::getOpForCompoundAssignment(E->getOpcode())
                                : E->getOpcode();
  QualType Element = scalarOf(E->getLHS()->getType());
  Type Ty = laneType(E->getType());
  if (isShortFloat(Element) || X.size() != laneCount(E->getType()) ||
      (!BinaryOperator::isShiftOp(Code) && sizeOf(X[0]->Ty) != sizeOf(Y[0]->Ty)) ||
      isFloat(X[0]->Ty) != isFloat(Y[0]->Ty)) {
    L.unsupported(E);
    return zeros(E->getType());
  }
  FPOptions FP = E->getFPFeaturesInEffect(Ctx.getLangOpts());
  return makeLanes(X.size(), [&](unsigned I) {
    const Expr *Left = X[I], *Right = Y[I % Y.size()];
    if (E->isLogicalOp()) {
      Left = B.convert(Left, Type::Bool), Right = B.convert(Right, Type::Bool);
      return L.hold(
          maskOf(B, Code == BO_LAnd ? B.logicalAnd(Left, Right) : B.logicalOr(Left, Right), Ty));
    }
    // Lanes wrap, whatever their sign.
    bool Wraps = BinaryOperator::isAdditiveOp(Code) || Code == BO_Mul || Code == BO_Shl;
    if (!isFloat(Left->Ty)) {
      Right = promoted(B, BinaryOperator::isShiftOp(Code) ? Right : B.convert(Right, Left->Ty));
      Left = Wraps ? B.convert(Left, wrappingType(Left->Ty)) : promoted(B, Left);
    }
    const Expr *Result = L.arithmetic(Code, {{Left}, Element}, {{Right}, Element}, FP).Low;
    if (E->isComparisonOp())
      return L.hold(maskOf(B, Result, Ty));
    // A product may yet be fused.
    if (isFloat(Ty) && Code == BO_Mul)
      return B.binary(Op::Mul, L.hold(Left), L.hold(Right));
    return L.hold(B.convert(Result, Ty));
  });
}

std::pair<Place, Lanes> VectorLowerer::assign(const BinaryOperator *E) {
  const clang::Expr *Target = E->getLHS();
  Lanes New = lanes(E->getRHS());
  Lowerer::Visit Visiting(L, Target);
  bool IsSwizzle = isa<ExtVectorElementExpr>(Target->IgnoreParens());
  Place Whole = IsSwizzle ? L.allocate(Target->getType(), "swizzle") : L.place(Target);
  SmallVector<Place> To = IsSwizzle ? places(Target) : placesIn(Whole);
  New = held(E->isCompoundAssignmentOp() ? arithmetic(E, load(To), New) : New);
  store(To, New);
  if (IsSwizzle)
    store(placesIn(Whole), New);
  return {Whole, New};
}

std::optional<Lanes> VectorLowerer::unary(const UnaryOperator *E) {
  UnaryOperatorKind Code = E->getOpcode();
  if (!E->isArithmeticOp() || isShortFloat(scalarOf(E->getSubExpr()->getType())))
    return std::nullopt;
  Lanes X = lanes(E->getSubExpr());
  return makeLanes(X.size(), [&](unsigned I) {
    if (Code == UO_LNot)
      return maskOf(B, B.logicalNot(B.convert(X[I], Type::Bool)), laneType(E->getType()));
    if (Code == UO_Plus || isFloat(X[I]->Ty))
      return Code == UO_Plus ? X[I] : B.negate(X[I]);
    return B.wrapping(Op::Sub, B.constant(X[I]->Ty, Code == UO_Not ? ~0ULL : 0), X[I]);
  });
}

std::optional<Lanes> VectorLowerer::compute(const clang::Expr *E) {
  QualType T = E->getType();
  if (E->isGLValue() || isa<ExtVectorElementExpr>(E))
    return load(places(E));
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return castOf(Cast);
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return builtin(Call);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return unary(Unary);
  if (const auto *Convert = dyn_cast<ConvertVectorExpr>(E))
    return converted(Convert->getSrcExpr(), T);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E); Binary && !Binary->isCommaOp()) {
    if (Binary->isAssignmentOp())
      return assign(Binary).second;
    Lanes X = lanes(Binary->getLHS());
    return arithmetic(Binary, X, lanes(Binary->getRHS()));
  }
  if (const auto *List = dyn_cast<InitListExpr>(E)) {
    Lanes All;
    for (const clang::Expr *Item : List->inits())
      All.append(held(lanes(Item)));
    All.resize(laneCount(T), B.constant(laneType(T), 0));
    return All;
  }
  if (const auto *Shuffle = dyn_cast<ShuffleVectorExpr>(E)) {
    Lanes From = held(lanes(Shuffle->getExpr(0))), Second = held(lanes(Shuffle->getExpr(1)));
    if (Shuffle->getNumSubExprs() == 2)
      return held(makeLanes(Second.size(), [&](unsigned I) { return laneAt(B, From, Second[I]); }));
    From.append(Second);
    return makeLanes(laneCount(T), [&](unsigned I) {
      llvm::APSInt Position = Shuffle->getExpr(I + 2)->EvaluateKnownConstInt(Ctx);
      return From[Position.isAllOnes() ? 0 : Position.getZExtValue()];
    });
  }
  const auto *Choice = dyn_cast<ConditionalOperator>(E);
  if (!Choice || !Choice->getCond()->getType()->isVectorType())
    return std::nullopt;
  Lanes Test = lanes(Choice->getCond()), Then = lanes(Choice->getTrueExpr());
  Lanes Else = lanes(Choice->getFalseExpr());
  return held(makeLanes(Then.size(), [&](unsigned I) {
    bool TestsSign = Choice->getCond()->getType()->isExtVectorType();
    return B.select(TestsSign ? topBitOf(B, Test[I]) : B.convert(Test[I], Type::Bool), Then[I],
                    Else[I]);
  }));
}

Lanes VectorLowerer::lanes(const clang::Expr *E) {
  E = unwrap(E);
  QualType T = E->getType();
  if (!isLaneVector(T)) {
    // It refuses a vector of any other lanes.
    return Lanes(laneCount(T), L.value(E).Low);
  }
  Lowerer::Visit Visiting(L, E);
  if (!Visiting)
    return zeros(T);
  std::optional<Lanes> Direct = compute(E);
  return Direct ? *Direct : load(placesIn(L.materialize(E)));
}

static const Expr *integerFunction(Builder &B, StringRef Name, const Expr *X, const Expr *Y) {
  Type Ty = X->Ty;
  X = promoted(B, X), Y = promoted(B, Y);
  if (Name == "abs")
    return B.convert(
        B.select(B.binary(Op::Lt, X, uint64_t{0}), B.wrapping(Op::Sub, B.constant(X->Ty, 0), X), X),
        Ty);
  if (Name == "min" || Name == "max")
    return B.convert(B.call(Name == "min" ? Intrinsic::Min : Intrinsic::Max, {X, Y}), Ty);
  Op Code = llvm::StringSwitch<Op>(Name)
                .Cases({"add", "add_sat"}, Op::Add)
                .Case("sub_sat", Op::Sub)
                .Case("mul", Op::Mul)
                .Case("and", Op::And)
                .Case("or", Op::Or)
                .Default(Op::Xor);
  if (!Name.ends_with("_sat"))
    return B.convert(B.wrapping(Code, X, Y), Ty);
  return saturate(B, B.binary(Code, B.convert(X, Type::I64), B.convert(Y, Type::I64)), Ty);
}

std::optional<Lanes> VectorLowerer::elementwise(StringRef Name, const CallExpr *E) {
  QualType Element = scalarOf(E->getArg(0)->getType());
  Type Ty = laneType(Element);
  bool Reduces = Name.consume_front("reduce_");
  if ((!Reduces && !Name.consume_front("elementwise_")) || isShortFloat(Element) ||
      (!isInteger(Ty) && (Reduces || !isFloat(Ty))))
    return std::nullopt;
  std::optional<Intrinsic> Id = findIntrinsic(llvm::StringSwitch<StringRef>(Name)
                                                  .Case("abs", "fabs")
                                                  .Case("min", "fmin")
                                                  .Case("max", "fmax")
                                                  .Cases({"nearbyint", "roundeven"}, "rint")
                                                  .Default(Name));
  bool IsKnown = isFloat(Ty) ? Id && infoOf(*Id).has(IntrinsicInfo::InLibm) && Name != "ldexp"
                 : Name.ends_with("_sat")
                     ? sizeOf(Ty) < 8
                     : llvm::is_contained<StringRef>(
                           {"abs", "min", "max", "add", "mul", "and", "or", "xor"}, Name);
  if (!IsKnown)
    return std::nullopt;
  SmallVector<Lanes, 3> Arguments;
  for (const clang::Expr *Argument : E->arguments())
    Arguments.push_back(held(lanes(Argument)));
  if (Reduces) {
    const Expr *Total = Arguments[0][0];
    for (const Expr *Lane : llvm::drop_begin(Arguments[0]))
      Total = L.hold(integerFunction(B, Name, Total, Lane));
    return Lanes{Total};
  }
  L.heed(E->getFPFeaturesInEffect(Ctx.getLangOpts()));
  return held(makeLanes(Arguments[0].size(), [&](unsigned I) {
    Lanes Operands = makeLanes(Arguments.size(), [&](unsigned A) { return Arguments[A][I]; });
    return isFloat(Ty) ? L.libraryCall(*Id, Operands)
                       : integerFunction(B, Name, Operands.front(), Operands.back());
  }));
}

std::optional<Lanes> VectorLowerer::builtin(const CallExpr *E) {
  auto HasLanes = [this](const clang::Expr *Part) {
    QualType T = Part->getType();
    return isLaneVector(T) || T->isVoidType() || simpleType(Ctx, T);
  };
  if (!E->getBuiltinCallee() || !HasLanes(E) || !llvm::all_of(E->arguments(), HasLanes))
    return std::nullopt;
  StringRef Name = E->getDirectCallee()->getName();
  if (Name.consume_front("__builtin_ia32_"))
    return x86Builtin(Name, E);
  if (!Name.consume_front("__builtin_") || E->getNumArgs() == 0)
    return std::nullopt;
  if (Name == "nondeterministic_value")
    return zeros(E->getType());
  if (Name == "nontemporal_load")
    return load(placesIn(L.pointee(E->getArg(0))));
  if (Name != "nontemporal_store")
    return elementwise(Name, E);
  Lanes Values = lanes(E->getArg(0));
  store(placesIn(L.pointee(E->getArg(1))), Values);
  return Lanes();
}

bool Lowerer::initializeVector(Place To, const clang::Expr *E) {
  VectorLowerer Vectors(*this);
  std::optional<Lanes> Values = isLaneVector(To.Ty) ? Vectors.compute(E) : std::nullopt;
  if (Values)
    Vectors.store(Vectors.placesIn(To), *Values);
  return Values.has_value();
}

Place Lowerer::assignVector(const BinaryOperator *E) {
  return VectorLowerer(*this).assign(E).first;
}

std::optional<Place> Lowerer::laneOf(const clang::Expr *E) {
  VectorLowerer Vectors(*this);
  if (const auto *Swizzle = dyn_cast<ExtVectorElementExpr>(E)) {
    QualType Whole = Swizzle->getBase()->getType();
    if (E->getType()->isVectorType() ||
        !isLaneVector(Swizzle->isArrow() ? Whole->getPointeeType() : Whole))
      return std::nullopt;
    return Vectors.places(E)[0];
  }
  const auto *Element = dyn_cast<ArraySubscriptExpr>(E);
  if (!Element || !isLaneVector(Element->getLHS()->getType()))
    return std::nullopt;
  Place First = Vectors.placesIn(place(Element->getLHS()))[0];
  return elementOf(First, value(Element->getRHS()).Low);
}

std::optional<Value> Lowerer::scalarOfVectors(const clang::Expr *E) {
  if (std::optional<Place> Lane = laneOf(E))
    return load(*Lane);
  const auto *Cast = dyn_cast<CastExpr>(E);
  bool IsBitCast = Cast && Cast->getCastKind() == CK_BitCast &&
                   isLaneVector(Cast->getSubExpr()->getType()) && !isPair(E->getType());
  if (!IsBitCast && !isa<CallExpr>(E))
    return std::nullopt;
  std::optional<Lanes> Result = VectorLowerer(*this).compute(E);
  if (!Result)
    return std::nullopt;
  return Result->empty() ? Value() : Value{Result->front()};
}

bool Lowerer::vectorAssembly(const GCCAsmStmt *S) { return VectorLowerer(*this).assembly(S); }

// Intrinsics such as `_mm_loadu_ps` read through a packed type, which would make them go byte by
// byte. The pointer that they were given is aligned as its own type says.
uint64_t Lowerer::alignmentGiven(const clang::Expr *Pointer) const {
  const auto *Name = dyn_cast<DeclRefExpr>(Pointer->IgnoreParenCasts());
  const auto *Parameter = Name ? dyn_cast<ParmVarDecl>(Name->getDecl()) : nullptr;
  const FunctionDecl *Callee =
      Parameter && InnermostCall ? InnermostCall->getDirectCallee() : nullptr;
  if (!Callee || Callee != Current->Callee || !Current->LibraryCall || !Callee->getIdentifier() ||
      !Callee->getName().starts_with("_mm"))
    return 1;
  QualType Given =
      InnermostCall->getArg(Parameter->getFunctionScopeIndex())->IgnoreParenCasts()->getType();
  const clang::Type *Element = Given->getPointeeOrArrayElementType();
  if (!Given->isPointerType() && !Given->isArrayType())
    return 1;
  return simpleType(Ctx, QualType(Element, 0)) ? Ctx.getTypeAlignInChars(Element).getQuantity() : 1;
}

} // namespace parloop
