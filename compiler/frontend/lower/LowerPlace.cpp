// Expressions that designate objects.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/Attr.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop {

static bool hasMayAlias(QualType T) {
  for (const auto *Alias = T->getAs<TypedefType>(); Alias;
       Alias = Alias->desugar()->getAs<TypedefType>())
    if (Alias->getDecl()->hasAttr<MayAliasAttr>())
      return true;
  return T->getAsTagDecl() && T->getAsTagDecl()->hasAttr<MayAliasAttr>();
}

Place Lowerer::placeAt(const Expr *Address, QualType T) const {
  QualType Element = T->isArrayType() ? Ctx.getBaseElementType(T) : T;
  bool Sized = !Element->isIncompleteType() && !Element->isFunctionType();
  uint64_t Alignment = Sized ? Ctx.getTypeAlignInChars(Element).getQuantity() : 1;
  return {Address, T, Alignment, hasMayAlias(T)};
}

Place Lowerer::offsetPlace(Place Whole, uint64_t Offset, QualType T, StringRef Name) {
  uint64_t Extent = T->isIncompleteType() ? 0 : Ctx.getTypeSizeInChars(T).getQuantity();
  return {B.field(Whole.Address, Offset, Name, Extent),
          Whole.Ty.isVolatileQualified() ? T.withVolatile() : T,
          llvm::MinAlign(Whole.Alignment, Offset), Whole.MayAlias || hasMayAlias(T)};
}

Place Lowerer::elementOf(Place First, const Expr *Position) {
  const Expr *Size = sizeInBytes(First.Ty);
  First.Address = B.index(First.Address, B.binary(Op::Mul, B.convert(Position, Type::I64), Size));
  First.Alignment = std::min(First.Alignment, placeAt(First.Address, First.Ty).Alignment);
  if (Size->is(Op::Const))
    First.Alignment = llvm::MinAlign(First.Alignment, Size->Imm);
  return First;
}

Place Lowerer::referent(Place Slot) {
  if (!Slot.Ty->isReferenceType())
    return Slot;
  return placeAt(loadRaw(Type::Ptr, Slot), Slot.Ty.getNonReferenceType());
}

Place Lowerer::member(Place Record, const FieldDecl *Field) {
  Record.MayAlias |= Field->getParent()->isUnion();
  if (Field->isBitField()) {
    Record.Ty =
        Record.Ty.isVolatileQualified() ? Field->getType().withVolatile() : Field->getType();
    Record.BitField = Field;
    return Record;
  }
  StringRef Name = Field->getName();
  if (const auto *Closure = dyn_cast<CXXRecordDecl>(Field->getParent());
      Closure && Closure->isLambda()) {
    const LambdaCapture &Captured = Closure->captures_begin()[Field->getFieldIndex()];
    Name = Captured.capturesVariable() ? Captured.getCapturedVar()->getName() : "_this";
  }
  return offsetPlace(Record, Ctx.getFieldOffset(Field) / 8, Field->getType(),
                     Name.empty() ? "_" : Name);
}

/// The field of \p Callee's closure that captures \p V, or `this` if that is null.
static const FieldDecl *captureField(const FunctionDecl *Callee, const ValueDecl *V) {
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  if (!Method || !Method->getParent()->isLambda() || !Method->isImplicitObjectMemberFunction())
    return nullptr;
  llvm::DenseMap<const ValueDecl *, FieldDecl *> Fields;
  FieldDecl *This = nullptr;
  Method->getParent()->getCaptureFields(Fields, This);
  return V ? Fields.lookup(V) : This;
}

const Expr *Lowerer::thisPointer(const CXXThisExpr *E) {
  if (InitializedObject)
    return InitializedObject;
  if (!Current->Callee)
    return Outside.expression(E, &Outside, "this", Type::Ptr);
  if (const FieldDecl *Field = captureField(Current->Callee, nullptr)) {
    Place Slot = member(placeAt(Current->This, Ctx.getCanonicalTagType(Field->getParent())), Field);
    return Field->getType()->isPointerType() ? loadRaw(Type::Ptr, Slot) : Slot.Address;
  }
  return Current->This ? Current->This : unsupported(E).Low;
}

Place Lowerer::variable(const DeclRefExpr *E) {
  const ValueDecl *D = E->getDecl();
  if (const Expr *Address = Current->Addresses.lookup(D))
    return placeAt(Address, E->getType());
  if (const FieldDecl *Field = captureField(Current->Callee, D))
    return referent(
        member(placeAt(Current->This, Ctx.getCanonicalTagType(Field->getParent())), Field));
  const auto *Binding = dyn_cast<BindingDecl>(D);
  if (Binding && Current->Addresses.contains(Binding->getDecomposedDecl()))
    return place(Binding->getBinding());

  const auto *V = dyn_cast<VarDecl>(D);
  bool InLoop = !Current->Callee;
  if (!E->isNonOdrUse() && !canRefer(D))
    return unknownPlace(E->getType());
  if (const auto *Function = dyn_cast<FunctionDecl>(D);
      Function && !Function->isCXXInstanceMember()) {
    const Expr *Address = Outside.function(Function);
    Functions[Address] = Function->getCanonicalDecl();
    return placeAt(Address, E->getType());
  }
  if (V && !InLoop && Outside.mayBeShadowed(V)) {
    refuse(Reason::UnsupportedConstruct,
           "'" + V->getName() + "', which OpenMP may have made private");
    return unknownPlace(E->getType());
  }
  if (V && Outside.openMP() && (V->getTLSKind() || V->hasAttr<OMPThreadPrivateDeclAttr>())) {
    refuse(Reason::UnsupportedConstruct,
           "'" + V->getName() + "', of which each thread has its own");
    return unknownPlace(E->getType());
  }
  if (D->getKind() == Decl::OMPCapturedExpr && !(InLoop && Outside.isInRegion())) {
    refuse(Reason::UnsupportedConstruct, "a member in an OpenMP clause");
    return unknownPlace(E->getType());
  }
  // The stub takes the address before the loop, which must not run an initializer.
  bool Reachable = isa<TemplateParamObjectDecl>(D) ||
                   (Binding && (InLoop || Binding->getDeclContext()->isFileContext()) &&
                    !E->refersToBitField()) ||
                   (V && (InLoop || V->hasGlobalStorage() || E->isNonOdrUse()) &&
                    !(V->getTLSKind() == VarDecl::TLS_Dynamic &&
                      !(V->hasDefinition() && (!V->hasInit() || V->hasConstantInitialization()))) &&
                    !(V->getStorageClass() == SC_Register && V->hasAttr<AsmLabelAttr>()));
  if (Reachable)
    return placeAt(Outside.variable(E, InLoop), E->getType());
  refuse(isa<FunctionDecl>(D) ? Reason::IndirectCall : Reason::UnsupportedConstruct,
         "'" + D->getNameAsString() + "'");
  return unknownPlace(E->getType());
}

Place Lowerer::memberOf(const MemberExpr *E) {
  if (const auto *Field = dyn_cast<FieldDecl>(E->getMemberDecl()))
    return referent(member(E->isArrow() ? pointee(E->getBase()) : place(E->getBase()), Field));
  if (E->getBase()->HasSideEffects(Ctx))
    discard(E->getBase());
  return variable(DeclRefExpr::Create(Ctx, {}, {}, E->getMemberDecl(), false, E->getExprLoc(),
                                      E->getType(), VK_LValue, nullptr, nullptr, E->isNonOdrUse()));
}

Place Lowerer::pointee(const clang::Expr *E) {
  E = unwrap(E);
  QualType T = E->getType()->getPointeeType();
  // The place says more than the pointer type: whether it is in a packed record or in a union.
  if (const auto *Cast = dyn_cast<CastExpr>(E);
      Cast && Cast->getCastKind() == CK_ArrayToPointerDecay) {
    Place Array = place(Cast->getSubExpr());
    Array.Ty = T;
    return Array;
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(E); Unary && Unary->getOpcode() == UO_AddrOf)
    return place(Unary->getSubExpr());
  Place Target = placeAt(value(E).Low, T);
  Target.Alignment = std::max(Target.Alignment, alignmentGiven(E));
  return Target;
}

Place Lowerer::subscript(const ArraySubscriptExpr *E) {
  if (!E->getBase()->getType()->isPointerType() || !simpleType(Ctx, E->getIdx()->getType())) {
    unsupported(E);
    return unknownPlace(E->getType());
  }
  const Expr *Position = E->getIdx() == E->getLHS() ? value(E->getIdx()).Low : nullptr;
  Place First = pointee(E->getBase());
  return elementOf(First, Position ? Position : value(E->getIdx()).Low);
}

Place Lowerer::convertClass(Place From, const CastExpr *E, QualType To) {
  bool Down = E->getCastKind() == CK_BaseToDerived;
  const CXXRecordDecl *Class = (Down ? To : From.Ty)->getAsCXXRecordDecl();
  int64_t Offset = 0;
  for (const CXXBaseSpecifier *Step : E->path()) {
    const CXXRecordDecl *Base = Step->getType()->getAsCXXRecordDecl();
    // Only the first step of a path can be virtual.
    if (Step->isVirtual())
      From = placeAt(virtualBase(From.Address, Class, Base), Step->getType());
    else
      Offset += Ctx.getASTRecordLayout(Class).getBaseClassOffset(Base).getQuantity();
    Class = Base;
  }
  const Expr *Address =
      Offset ? B.field(From.Address, Down ? -Offset : Offset, "", 0) : From.Address;
  if (Down)
    return placeAt(Address, To);
  return {Address, To, llvm::MinAlign(From.Alignment, Offset), From.MayAlias};
}

Place Lowerer::castPlace(const CastExpr *E) {
  switch (E->getCastKind()) {
  case CK_NoOp:
  case CK_UserDefinedConversion:
  case CK_ConstructorConversion: {
    Place Same = place(E->getSubExpr());
    Same.Ty = E->getType();
    return Same;
  }
  case CK_LValueBitCast: {
    Place Other = placeAt(place(E->getSubExpr()).Address, E->getType());
    Other.MayAlias = true;
    return Other;
  }
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
  case CK_BaseToDerived:
    return convertClass(place(E->getSubExpr()), E, E->getType());
  case CK_Dynamic:
    return placeAt(dynamicCast(E, place(E->getSubExpr())), E->getType());
  default:
    unsupported(E);
    return unknownPlace(E->getType());
  }
}

Place Lowerer::place(const clang::Expr *E) {
  E = unwrap(E);
  Visit Visiting(*this, E);
  QualType T = E->getType();
  if (!Visiting)
    return unknownPlace(T);
  // In C, a function is no lvalue.
  if (E->isPRValue() && !T->isFunctionType())
    return materialize(E);

  if (const auto *Name = dyn_cast<DeclRefExpr>(E))
    return variable(Name);
  if (const auto *Member = dyn_cast<MemberExpr>(E))
    return memberOf(Member);
  if (std::optional<Place> Lane = laneOf(E))
    return *Lane;
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    return subscript(Element);
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return castPlace(Cast);
  if (const auto *Call = dyn_cast<CallExpr>(E)) {
    const Expr *Address = call(Call).Low;
    return Address ? placeAt(Address, T) : unknownPlace(T);
  }
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E))
    return materialize(Temporary->getSubExpr(), Temporary->getStorageDuration() == SD_Automatic);
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E))
    return materialize(Literal->getInitializer());
  if (const auto *Constant = dyn_cast<ConstantExpr>(E); Constant && !Constant->hasAPValueResult())
    return place(Constant->getSubExpr());
  if (isa<StringLiteral, PredefinedExpr>(E)) {
    const auto *Text =
        isa<StringLiteral>(E) ? cast<StringLiteral>(E) : cast<PredefinedExpr>(E)->getFunctionName();
    return placeAt(Outside.text(Text, Ctx), T);
  }
  if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(E); Opaque && OpaqueValues.contains(Opaque))
    return placeAt(OpaqueValues[Opaque].Low, T);
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(E)) {
    llvm::SaveAndRestore Object(InitializedObject, PendingObject);
    return place(Default->getExpr());
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
    if (Unary->getOpcode() == UO_Deref)
      return pointee(Unary->getSubExpr());
    if (Unary->isIncrementDecrementOp())
      return increment(Unary).first;
    if (Unary->getOpcode() == UO_Real || Unary->getOpcode() == UO_Imag) {
      bool Second = Unary->getOpcode() == UO_Imag;
      return offsetPlace(place(Unary->getSubExpr()), Second ? Ctx.getTypeSize(T) / 8 : 0, T);
    }
  }
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    if (Binary->isAssignmentOp())
      return assignment(Binary).first;
    if (Binary->isPtrMemOp())
      return pointedMember(Binary);
    if (Binary->isCommaOp()) {
      discard(Binary->getLHS());
      return place(Binary->getRHS());
    }
  }
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(E);
      Choice && E->isOrdinaryOrBitFieldObject() && !E->refersToBitField() &&
      E->getObjectKind() != OK_BitField) {
    bindCommon(Choice);
    Place Result = placeAt(nullptr, T);
    auto AddressOf = [&](const clang::Expr *Side) {
      if (!Side->isGLValue())
        return value(Side);
      Place Chosen = place(Side);
      Result.Alignment = std::min(Result.Alignment, Chosen.Alignment);
      Result.MayAlias |= Chosen.MayAlias;
      return Value{Chosen.Address};
    };
    Result.Address = choose(
                         condition(Choice->getCond()), Ctx.VoidPtrTy,
                         [&] { return AddressOf(Choice->getTrueExpr()); },
                         [&] { return AddressOf(Choice->getFalseExpr()); })
                         .Low;
    return Result;
  }
  unsupported(E);
  return unknownPlace(T);
}

const Expr *Lowerer::sizeInBytes(QualType T) {
  if (const VariableArrayType *Array = Ctx.getAsVariableArrayType(T)) {
    if (const Expr *Length = Current->ArrayLengths.lookup(Array->getSizeExpr()))
      return B.binary(Op::Mul, Length, sizeInBytes(Array->getElementType()));
    if (Current->Callee || !Array->getSizeExpr())
      return refuse(Reason::UnsupportedConstruct, "this variable-length array", Ctx.LongTy).Low;
    // The length that counts is the one from when the type was declared.
    auto *Size = new (Ctx) UnaryExprOrTypeTraitExpr(UETT_SizeOf, Ctx.getTrivialTypeSourceInfo(T),
                                                    Ctx.getSizeType(), {}, {});
    const Expr *Element = sizeInBytes(Array->getElementType());
    const Expr *Bytes = Outside.expression(Size, Array->getSizeExpr(), "row_bytes", Type::I64);
    const Expr *Length = B.argument("row_length", B.binary(Op::Div, Bytes, Element));
    return B.binary(Op::Mul, Length, Element);
  }
  if (T->isVoidType() || T->isFunctionType() || T->isIncompleteType())
    return B.constant(Type::I64, 1);
  return B.constant(Type::I64, Ctx.getTypeSizeInChars(T).getQuantity());
}

void Lowerer::bindArrayLengths(QualType T) {
  while (T->isVariablyModifiedType()) {
    const clang::Type *Spelled = T.getTypePtr();
    // These were evaluated where they were declared.
    if (isa<TypedefType, TypeOfExprType, DecltypeType, DeducedType>(Spelled))
      return;
    if (const auto *Array = dyn_cast<VariableArrayType>(Spelled); Array && Array->getSizeExpr()) {
      const Expr *Length = hold(B.convert(value(Array->getSizeExpr()).Low, Type::I64), "length");
      Current->ArrayLengths[Array->getSizeExpr()] = Length;
    }
    if (const auto *Array = dyn_cast<ArrayType>(Spelled))
      T = Array->getElementType();
    else if (isa<PointerType, ReferenceType>(Spelled))
      T = Spelled->getPointeeType();
    else if (Spelled->isFunctionType())
      return;
    else
      T = T.getSingleStepDesugaredType(Ctx);
  }
}

} // namespace parloop
