// Initialization of objects.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/ComparisonCategories.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace parloop {

Place Lowerer::materialize(const clang::Expr *E, bool IsExtended) {
  Place Temporary = allocate(E->getType().getUnqualifiedType(), "temporary");
  initialize(Temporary, E);
  size_t Before = Cleanups.size();
  destroyLater(Temporary);
  if (Cleanups.size() > Before)
    Cleanups.back().IsExtended = IsExtended;
  return Temporary;
}

void Lowerer::initialize(Place To, const clang::Expr *E) {
  if (To.Ty->isReferenceType())
    storeRaw(To, place(E).Address);
  else if (isAggregate(To.Ty))
    initializeAggregate(To, unwrap(E));
  else
    store(To, value(E));
}

static Place firstElement(const ASTContext &Ctx, Place Array) {
  Array.Ty = Ctx.getAsArrayType(Array.Ty)->getElementType();
  return Array;
}

static uint64_t lengthOf(const ASTContext &Ctx, QualType Array) {
  const ConstantArrayType *Fixed = Ctx.getAsConstantArrayType(Array);
  return Fixed ? Fixed->getZExtSize() : 0;
}

static uint64_t baseOffset(const ASTContext &Ctx, const CXXRecordDecl *Class, QualType Base) {
  return Ctx.getASTRecordLayout(Class).getBaseClassOffset(Base->getAsCXXRecordDecl()).getQuantity();
}

void Lowerer::initializeList(Place To, ArrayRef<clang::Expr *> Items, const clang::Expr *Filler,
                             const FieldDecl *UnionMember) {
  if (To.Ty->isArrayType()) {
    Place First = firstElement(Ctx, To);
    for (const auto &[Position, Item] : llvm::enumerate(Items))
      initialize(elementOf(First, B.constant(Type::I64, Position)), Item);
    if (Filler)
      repeatOrUnroll(lengthOf(Ctx, To.Ty) - Items.size(), [&](const Expr *Position) {
        fullExpression([&] {
          initialize(elementOf(First, B.binary(Op::Add, Position, Items.size())), Filler);
        });
      });
    return;
  }
  SaveAndRestore Object(PendingObject, To.Address);
  const RecordDecl *Record = To.Ty->getAsRecordDecl();
  if (Record->isUnion()) {
    copyObject(To, nullptr);
    if (UnionMember && !Items.empty())
      initialize(member(To, UnionMember), Items[0]);
    return;
  }
  zeroPadding(To);
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
    for (const CXXBaseSpecifier &Base : Class->bases())
      initialize(offsetPlace(To, baseOffset(Ctx, Class, Base.getType()), Base.getType()),
                 Items.consume_front());
  for (const FieldDecl *Field : Record->fields())
    if (!Field->isUnnamedBitField() && !Items.empty())
      initialize(member(To, Field), Items.consume_front());
}

void Lowerer::construct(Place To, const CXXConstructExpr *E) {
  if (To.Ty->isArrayType()) {
    if (E->getConstructor()->isTrivial() && !E->requiresZeroInitialization())
      return;
    return repeatOrUnroll(lengthOf(Ctx, To.Ty), [&](const Expr *Position) {
      fullExpression([&] { construct(elementOf(firstElement(Ctx, To), Position), E); });
    });
  }
  const CXXConstructorDecl *Constructor = E->getConstructor();
  if (E->requiresZeroInitialization())
    copyObject(To, nullptr);
  if (Constructor->isTrivial()) {
    if (Constructor->isCopyOrMoveConstructor()) {
      Place From = place(E->getArg(0));
      copyObject(To, &From);
    }
    return;
  }
  if (E->isElidable() && Ctx.getLangOpts().ElideConstructors) {
    const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E->getArg(0)->IgnoreImpCasts());
    if (Temporary && Ctx.hasSameUnqualifiedType(Temporary->getType(), To.Ty))
      return initialize(To, Temporary->getSubExpr());
  }
  if (const FunctionDecl *Definition = definitionOf(Constructor, E->getNumArgs()))
    inlineCall(Definition, To.Address, passArguments(Definition, {E->getArgs(), E->getNumArgs()}),
               nullptr);
}

void Lowerer::compareThreeWay(Place To, const BinaryOperator *E) {
  const ComparisonCategoryInfo &Category = Ctx.CompCategories.getInfoForType(E->getType());
  Place Field = member(To, *Category.Record->field_begin());
  Operand L = {hold(value(E->getLHS())), E->getLHS()->getType()};
  Operand R = {hold(value(E->getRHS())), E->getRHS()->getType()};
  auto Outcome = [&](const ComparisonCategoryInfo::ValueInfo *Info) {
    return constant(APValue(Info->getIntValue()), Field.Ty)->Low;
  };
  const Expr *Result =
      Outcome(Category.isPartial() ? Category.getUnordered() : Category.getGreater());
  for (auto [Code, Info] :
       {std::pair{BO_GT, Category.getGreater()}, std::pair{BO_EQ, Category.getEqualOrEquiv()},
        std::pair{BO_LT, Category.getLess()}})
    if (const Expr *Holds = arithmetic(Code, L, R, FPOptions()).Low)
      Result = B.select(Holds, Outcome(Info), Result);
  store(Field, {Result});
}

void Lowerer::initializeFromConstant(Place To, const APValue &V) {
  if (V.isStruct()) {
    const RecordDecl *Record = To.Ty->getAsRecordDecl();
    if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
      for (const auto &[Position, Base] : llvm::enumerate(Class->bases()))
        initializeFromConstant(
            offsetPlace(To, baseOffset(Ctx, Class, Base.getType()), Base.getType()),
            V.getStructBase(Position));
    for (const FieldDecl *Field : Record->fields())
      if (!Field->isUnnamedBitField())
        initializeFromConstant(member(To, Field), V.getStructField(Field->getFieldIndex()));
  } else if (V.isArray()) {
    for (unsigned I = 0; I < V.getArraySize() && !Aborted; ++I)
      initializeFromConstant(elementOf(firstElement(Ctx, To), B.constant(Type::I64, I)),
                             I < V.getArrayInitializedElts() ? V.getArrayInitializedElt(I)
                                                             : V.getArrayFiller());
  } else if (V.isVector()) {
    Place First = offsetPlace(To, 0, To.Ty->castAs<VectorType>()->getElementType());
    for (unsigned I = 0; I < V.getVectorLength(); ++I)
      initializeFromConstant(elementOf(First, B.constant(Type::I64, I)), V.getVectorElt(I));
  } else if (std::optional<Value> Scalar = constant(V, To.Ty)) {
    store(To, *Scalar);
  } else {
    refuse(Reason::UnsupportedConstruct, "this kind of constant");
  }
}

void Lowerer::initializeFromCast(Place To, const CastExpr *E) {
  switch (E->getCastKind()) {
  case CK_NoOp:
  case CK_LValueToRValue:
  case CK_UserDefinedConversion:
  case CK_ConstructorConversion:
    return initialize(To, E->getSubExpr());
  case CK_LValueToRValueBitCast:
    return copyBytes(To, place(E->getSubExpr()), sizeInBytes(To.Ty), false);
  default:
    unsupported(E);
  }
}

void Lowerer::initializeAggregate(Place To, const clang::Expr *E) {
  Visit Visiting(*this, E);
  if (!Visiting || initializeVector(To, E))
    return;
  if (const auto *Text = dyn_cast<StringLiteral>(E)) {
    Place First = firstElement(Ctx, To);
    for (uint64_t I = 0, Length = lengthOf(Ctx, To.Ty); I < Length && !Aborted; ++I)
      store(elementOf(First, B.constant(Type::I64, I)),
            {B.constant(*partType(First.Ty), I < Text->getLength() ? Text->getCodeUnit(I) : 0)});
    return;
  }
  const auto *Member = dyn_cast<MemberExpr>(E);
  if (E->isGLValue() || Member) {
    Place From = Member ? memberOf(Member) : place(E);
    return copyObject(To, &From);
  }
  if (const auto *Constructor = dyn_cast<CXXConstructExpr>(E))
    return construct(To, Constructor);
  if (const auto *List = dyn_cast<InitListExpr>(E)) {
    if (List->isStringLiteralInit())
      return initialize(To, List->getInit(0));
    return initializeList(To, List->inits(), List->getArrayFiller(),
                          List->getInitializedFieldInUnion());
  }
  if (const auto *List = dyn_cast<CXXParenListInitExpr>(E))
    return initializeList(To, List->getInitExprs(), List->getArrayFiller(),
                          List->getInitializedFieldInUnion());
  if (const auto *Call = dyn_cast<CallExpr>(E)) {
    call(Call, &To);
    return;
  }
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return initializeFromCast(To, Cast);
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(E))
    return copyObject(To, nullptr);
  if (const auto *Bound = dyn_cast<CXXBindTemporaryExpr>(E))
    return initialize(To, Bound->getSubExpr());
  if (const auto *Lambda = dyn_cast<LambdaExpr>(E)) {
    for (auto [Field, Init] :
         llvm::zip(Lambda->getLambdaClass()->fields(), Lambda->capture_inits()))
      Init ? initialize(member(To, Field), Init) : void(unsupported(E));
    return;
  }
  if (const auto *List = dyn_cast<CXXStdInitializerListExpr>(E)) {
    Place Array = place(List->getSubExpr());
    const Expr *Length = B.constant(Type::U64, lengthOf(Ctx, Array.Ty));
    auto Field = To.Ty->getAsRecordDecl()->field_begin();
    store(member(To, *Field), {Array.Address});
    Place Second = member(To, *++Field);
    store(Second, {Second.Ty->isPointerType() ? elementOf(firstElement(Ctx, Array), Length).Address
                                              : Length});
    return;
  }
  if (const auto *Copy = dyn_cast<ArrayInitLoopExpr>(E)) {
    const Expr *Source = place(Copy->getCommonExpr()->getSourceExpr()).Address;
    OpaqueValues[Copy->getCommonExpr()] = {Source};
    return repeatOrUnroll(lengthOf(Ctx, To.Ty), [&](const Expr *Position) {
      SaveAndRestore At(ArrayPosition, Position);
      fullExpression(
          [&] { initialize(elementOf(firstElement(Ctx, To), Position), Copy->getSubExpr()); });
    });
  }
  if (const auto *Inherited = dyn_cast<CXXInheritedCtorInitExpr>(E)) {
    if (const FunctionDecl *Definition =
            definitionOf(Inherited->getConstructor(), Current->Arguments.size()))
      inlineCall(Definition, To.Address, Current->Arguments, nullptr);
    return;
  }
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(E)) {
    SaveAndRestore Object(InitializedObject, PendingObject);
    return initialize(To, Default->getExpr());
  }
  if (const auto *Constant = dyn_cast<ConstantExpr>(E))
    return Constant->hasAPValueResult() ? initializeFromConstant(To, Constant->getAPValueResult())
                                        : initialize(To, Constant->getSubExpr());
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E))
    return initialize(To, Literal->getInitializer());
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
    auto Side = [&](const clang::Expr *Chosen) {
      Chosen->getType()->isVoidType() ? discard(Chosen) : initialize(To, Chosen);
      return Value();
    };
    choose(
        condition(Choice->getCond()), {}, [&] { return Side(Choice->getTrueExpr()); },
        [&] { return Side(Choice->getFalseExpr()); });
    return;
  }
  if (const auto *Block = dyn_cast<StmtExpr>(E)) {
    if (const clang::Expr *Last = lastOf(Block))
      initialize(To, Last);
    return;
  }
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  if (Binary && Binary->getOpcode() == BO_Cmp)
    return compareThreeWay(To, Binary);
  if (Binary && Binary->isCommaOp()) {
    discard(Binary->getLHS());
    return initialize(To, Binary->getRHS());
  }
  if (Binary && Binary->getOpcode() == BO_Assign) {
    Place From = assignment(Binary).first;
    return copyObject(To, &From);
  }
  unsupported(E);
}

} // namespace parloop
