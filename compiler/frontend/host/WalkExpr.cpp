#include "compiler/frontend/host/Walker.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace parloop::host {

/// \p E without the wrappers that change nothing at run time.
static const Expr *unwrapped(const Expr *E) {
  for (;;) {
    E = E->IgnoreParens();
    if (const auto *Full = dyn_cast<ExprWithCleanups>(E))
      E = Full->getSubExpr();
    else if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
      E = Default->getExpr();
    else if (const auto *Member = dyn_cast<CXXDefaultInitExpr>(E))
      E = Member->getExpr();
    else if (const auto *Argument = dyn_cast<SubstNonTypeTemplateParmExpr>(E))
      E = Argument->getReplacement();
    else if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E))
      E = Rewritten->getSemanticForm();
    else if (const auto *List = dyn_cast<InitListExpr>(E); List && List->isTransparent())
      E = List->getInit(0);
    else
      return E;
  }
}

static bool isInLibrary(const Expr *E, const ASTContext &Ctx) {
  const SourceManager &Sources = Ctx.getSourceManager();
  return E->getExprLoc().isInvalid() ||
         Sources.isInSystemHeader(Sources.getExpansionLoc(E->getExprLoc()));
}

Place Walker::variable(const DeclRefExpr *E) {
  const auto *D = cast<ValueDecl>(E->getDecl()->getCanonicalDecl());
  if (auto Known = Bindings.find(D); Known != Bindings.end())
    return Known->second;
  const auto *V = dyn_cast<VarDecl>(D);
  bool IsReference = !V || V->getType()->isReferenceType();
  if (!isa<VarDecl, BindingDecl>(D) || (E->isNonOdrUse() && !IsReference))
    return fresh(E->getType());
  // The stub cannot name a variable that the loop or a function in it declares.
  bool IsInBody = V && V->isStaticLocal() && V->getDeclContext() == Marked.Function &&
                  Ctx.getSourceManager().isBeforeInTranslationUnit(Marked.Loop->getBeginLoc(),
                                                                   V->getLocation());
  Step Root = {IsReference ? Step::Referred : Step::Named, E->getType(), D};
  if (!Current->Caller && !IsInBody)
    Found.Named.insert(D);
  Root.Spelling = Current->Caller || IsInBody ? nullptr : E;
  return {{Root}};
}

Place Walker::member(const Place &Record, const FieldDecl *Field) {
  Place Slot = Record.then({Step::Member, Field->getType(), Field});
  if (!Field->getType()->isReferenceType())
    return Slot;
  record(Slot, Access::Read, nullptr);
  if (auto Known = Now.Stored.find(Slot.key()); Known != Now.Stored.end())
    return pointee(Known->second.Holds, Field->getType().getNonReferenceType());
  QualType T = Field->getType().getNonReferenceType();
  return Slot.isOutside() ? Slot.then({Step::Pointee, T}) : Place{{Step{.Ty = T}}};
}

Place Walker::pointee(const Value &Pointer, QualType T) {
  Place At = Pointer.Target.value_or(Place());
  if (At.type().isNull() || At.type()->isVoidType() || !At.isOutside())
    At.Steps.back().Ty = T;
  return At;
}

Place Walker::place(const Expr *E) {
  E = unwrapped(E);
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (!mayGoOn())
    return fresh(E->getType());
  SaveAndRestore Where(Here, isInLibrary(E, Ctx) ? Here : E);
  Place At = placeOfAny(E);
  if (!Current->Caller && At.isOutside() && At.Steps.size() > 1 &&
      (isa<MemberExpr, ArraySubscriptExpr>(E) ||
       (isa<CallExpr>(E) && At.last().hasIndex() && !At.last().Spelling)))
    At.Steps.back().Spelling = E;
  return At;
}

Place Walker::placeOfAny(const Expr *E) {
  QualType T = E->getType();
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E))
    E = Temporary->getSubExpr();
  if (E->isPRValue()) {
    Place Own = fresh(T);
    initialize(Own, E);
    return Own;
  }
  if (const auto *Name = dyn_cast<DeclRefExpr>(E))
    return variable(Name);
  if (const auto *Access = dyn_cast<MemberExpr>(E)) {
    const Expr *Base = Access->getBase();
    Place Record =
        Access->isArrow() ? pointee(value(Base), Base->getType()->getPointeeType()) : place(Base);
    if (Access->isArrow() && !isa<CXXThisExpr>(bare(Base)))
      reach(Record);
    if (const auto *Field = dyn_cast<FieldDecl>(Access->getMemberDecl()))
      return member(Record, Field);
    return {{Step{Step::Named, T, cast<ValueDecl>(Access->getMemberDecl()->getCanonicalDecl())}}};
  }
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E)) {
    if (Subscript->getBase()->getType()->isVectorType()) {
      Place Whole = place(Subscript->getBase());
      return Whole.then({.Is = Step::Element, .Ty = T, .Index = value(Subscript->getIdx()).N});
    }
    Value Base = value(Subscript->getBase());
    return reach(pointee(arithmetic(BO_Add, Base, value(Subscript->getIdx()), T), T));
  }
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return pointee(call(Call), T);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
    if (Unary->isIncrementDecrementOp())
      return assignment(E).first;
    if (Unary->getOpcode() == UO_Real || Unary->getOpcode() == UO_Imag)
      return place(Unary->getSubExpr())
          .then({.Is = Step::Element,
                 .Ty = T,
                 .Index = Number::constant(Unary->getOpcode() == UO_Imag)});
    Place At = reach(pointee(value(Unary->getSubExpr()), T));
    if (!Current->Caller && At.last().hasIndex())
      At.Steps.back().Spelling = E;
    return At;
  }
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    if (Binary->isAssignmentOp())
      return assignment(E).first;
    if (Binary->isCommaOp()) {
      discard(Binary->getLHS());
      return place(Binary->getRHS());
    }
  }
  if (const auto *Cast = dyn_cast<CastExpr>(E)) {
    Place At = place(Cast->getSubExpr());
    // What the library returns as const is taken for a copy.
    if (At.root().Is == Step::Private && Cast->getSubExpr()->getType().isConstQualified() &&
        !T.isConstQualified() && isa<ExplicitCastExpr>(Cast))
      doubt("it casts 'const' away");
    if (Cast->getCastKind() == CK_Dynamic)
      noteThrow(E);
    if (Cast->getCastKind() != CK_LValueBitCast)
      return At;
    Place Reinterpreted = {
        {Step{At.root().Is == Step::Private ? Step::Private : Step::Unknown, T}}};
    return Reinterpreted;
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
    value(Choice->getCond());
    Value Then, Else;
    branch([&] { Then.Target = place(Choice->getTrueExpr()); },
           [&] { Else.Target = place(Choice->getFalseExpr()); });
    Place Either = *Then.joined(Else).Target;
    // Where it is lost which of them is meant, both may be used in any way.
    if (Either.root().Is == Step::Unknown)
      for (const Place &Side : {*Then.Target, *Else.Target})
        record(Side, T.isConstQualified() ? Access::Read : Access::Modify, nullptr);
    return Either;
  }
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E)) {
    Place Own = fresh(T);
    initialize(Own, Literal->getInitializer());
    return Own;
  }
  if (const auto *Common = dyn_cast<OpaqueValueExpr>(E); Common && Opaque[Common].At)
    return *Opaque[Common].At;
  if (isa<StringLiteral, PredefinedExpr, CXXTypeidExpr, ConstantExpr>(E))
    return fresh(T);
  operandsOf(E);
  return {{Step{.Ty = T}}};
}

/// For an expression that only works on the values of its operands.
Value Walker::operandsOf(const Expr *E) {
  Variation Most = Variation::Inner;
  for (const Stmt *Child : E->children())
    if (const auto *Operand = dyn_cast_or_null<Expr>(Child))
      Most = std::max(Most, derivedFrom(value(Operand).variation()));
  if (const auto *List = dyn_cast<InitListExpr>(E); List && List->hasArrayFiller())
    value(List->getArrayFiller());
  Value V = {Number::inexact(Most)};
  if (isPointerLike(E->getType()))
    V.Target = Place{{Step{.Ty = elementTypeOf(E->getType())}}};
  return V;
}

Value Walker::arithmetic(BinaryOperatorKind Code, const Value &L, const Value &R, QualType T) {
  if (L.Target.has_value() != R.Target.has_value() && (Code == BO_Add || Code == BO_Sub)) {
    Place At = L.Target ? *L.Target : *R.Target;
    Number Offset = (L.Target ? R : L).N * Number::constant(Code == BO_Add ? 1 : -1);
    if (Offset.Varies == Variation::Data)
      note(Found.MayFault, "use a subscript that is out of range");
    Step &Last = At.Steps.back();
    Last.Spelling = nullptr;
    if (Last.hasIndex())
      Last.Index = Last.Index + Offset;
    else if (Offset.asConstant() != 0)
      At = {{Step{At.root().Is == Step::Private ? Step::Private : Step::Unknown, At.type()}}};
    return {.Target = At};
  }
  Variation Most = std::max(L.variation(), R.variation());
  if (L.Target || R.Target || !T->isIntegralOrEnumerationType())
    return {Number::inexact(derivedFrom(Most))};
  if ((Code == BO_Div || Code == BO_Rem) && R.N.Varies >= Variation::Data)
    Found.Divides = Here;
  if (Code == BO_Add || Code == BO_Sub || Code == BO_Mul)
    return {Code == BO_Add ? L.N + R.N : Code == BO_Sub ? L.N - R.N : L.N * R.N};
  if (std::optional<int64_t> Bits = R.N.asConstant(); Code == BO_Shl && Bits >= 0 && Bits < 32)
    return {L.N * Number::constant(int64_t{1} << *Bits)};
  if (L.N.isFixed() && R.N.isFixed())
    return {invariant("(" + L.N.key() + BinaryOperator::getOpcodeStr(Code).str() + "," + R.N.key() +
                      ")")};
  return {Number::inexact(derivedFrom(Most))};
}

/// Arithmetic on narrower integers wraps too soon to be taken for a polynomial.
static Value narrowed(Value V, QualType T, const ASTContext &Ctx) {
  std::optional<int64_t> Known = V.N.asConstant();
  if (T->isIntegralOrEnumerationType() && Ctx.getIntWidth(T) < 32 && !(Known >= 0 && Known < 128))
    V.N = Number::inexact(std::max(V.N.Varies, Variation::Inner));
  return V;
}

std::pair<Place, Value> Walker::assignment(const Expr *E) {
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  const Expr *Left = Binary ? Binary->getLHS() : Unary->getSubExpr();
  Value Right = Binary ? value(Binary->getRHS()) : Value{Number::constant(1)};
  Place To = place(Left);
  if (Binary && Binary->getOpcode() == BO_Assign) {
    store(To, Right, Left, Access::Overwrite);
    return {To, Right};
  }
  Value Old = peek(To);
  BinaryOperatorKind Code = Binary ? BinaryOperator::getOpForCompoundAssignment(Binary->getOpcode())
                            : Unary->isIncrementOp() ? BO_Add
                                                     : BO_Sub;
  bool IsWhole = !Binary || !Binary->getRHS()->getType()->isFloatingType();
  Value New = arithmetic(Code, Old, Right, IsWhole ? Left->getType() : Ctx.DoubleTy);
  // A narrow counter that wrapped would never end the loop.
  store(To, Unary ? New : narrowed(New, Left->getType(), Ctx), Left, Access::Modify);
  return {To, Unary && Unary->isPostfix() ? Old : New};
}

Value Walker::binary(const BinaryOperator *E) {
  if (E->isAssignmentOp())
    return assignment(E).second;
  if (E->isCommaOp()) {
    discard(E->getLHS());
    return value(E->getRHS());
  }
  size_t Tested = Found.Accesses.size();
  Value L = value(E->getLHS()), R;
  if (E->isLogicalOp())
    decide(Tested, [&] { R = value(E->getRHS()); });
  else
    R = value(E->getRHS());
  return arithmetic(E->getOpcode(), L, R, E->getType());
}

Value Walker::castValue(const CastExpr *E) {
  const Expr *From = E->getSubExpr();
  QualType T = E->getType();
  switch (E->getCastKind()) {
  case CK_ArrayToPointerDecay:
    return {.Target = place(From).then({Step::Element, T->getPointeeType()})};
  case CK_FunctionToPointerDecay:
  case CK_BuiltinFnToFnPtr:
  case CK_NullToPointer:
    return {};
  case CK_ToVoid:
    discard(From);
    return {};
  case CK_IntegralCast:
    return narrowed(value(From), T, Ctx);
  case CK_BitCast: {
    Value V = value(From);
    if (!V.Target || T->isVoidPointerType() || !T->isPointerType())
      return V;
    QualType Was = V.Target->type(), Is = T->getPointeeType();
    if (Was.isNull() || Was->isVoidType())
      V.Target->Steps.back().Ty = Is;
    else if (!Ctx.hasSameUnqualifiedType(Was, Is))
      V.Target = V.Target->root().Is == Step::Private ? Place{{Step{Step::Private, Is}}}
                                                      : V.Target->anywhere();
    if (V.Target->isOutside() && !Ctx.hasSameUnqualifiedType(V.Target->type(), Is))
      doubt("it casts a pointer to another type");
    return V;
  }
  case CK_LValueToRValue:
  case CK_NoOp:
  case CK_ConstructorConversion:
  case CK_UserDefinedConversion:
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
  case CK_BaseToDerived:
  case CK_Dynamic:
    return value(From);
  default:
    return operandsOf(E);
  }
}

Value Walker::makeClosure(const LambdaExpr *E) {
  std::map<const ValueDecl *, Place> Captured;
  for (const auto &[Capture, Init] : llvm::zip(E->captures(), E->capture_inits())) {
    if (!Init)
      continue;
    const ValueDecl *Name = Capture.capturesVariable() ? Capture.getCapturedVar() : nullptr;
    if (Capture.getCaptureKind() == LCK_This) {
      Captured[Name] = Current->This;
    } else if (Capture.getCaptureKind() == LCK_ByRef) {
      Captured[Name] = place(Init);
    } else {
      Captured[Name] = fresh(Init->getType());
      initialize(Captured[Name], Init);
    }
  }
  // Captures go by the class, so they fit only the last of several objects that are returned.
  bool HasReferences = llvm::any_of(E->captures(), [](const LambdaCapture &Own) {
    return Own.getCaptureKind() == LCK_ByRef || Own.getCaptureKind() == LCK_This;
  });
  if (HasReferences && Current->Callee &&
      Current->Callee->getReturnType()->getAsCXXRecordDecl() == E->getLambdaClass())
    doubt("it calls a function that returns a lambda with references");
  Closures[E->getLambdaClass()] = std::move(Captured);
  return {};
}

void Walker::initialize(const Place &To, const Expr *E) {
  E = unwrapped(E);
  if (!To.type().isNull() && To.type()->isReferenceType())
    return store(To, {.Target = place(E)}, nullptr, Access::Overwrite);
  if (const auto *Made = dyn_cast<CXXConstructExpr>(E)) {
    SaveAndRestore Where(Here, isInLibrary(E, Ctx) ? Here : E);
    if (Value V = construct(To, Made); V.Target)
      store(To, V, nullptr, Access::Overwrite);
    return;
  }
  const auto *List = dyn_cast<InitListExpr>(E);
  const RecordDecl *Record = List ? List->getType()->getAsRecordDecl() : nullptr;
  if (!Record || Record->isUnion() || Record->getNumFields() != List->getNumInits())
    return store(To, value(E), nullptr, Access::Overwrite);
  for (const auto &[Field, Item] : llvm::zip(Record->fields(), List->inits())) {
    SaveAndRestore Object(Current->This, isa<CXXDefaultInitExpr>(Item) ? To : Current->This);
    initialize(To.then({Step::Member, Field->getType(), Field}), Item);
  }
}

Value Walker::value(const Expr *E) {
  E = unwrapped(E);
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (!mayGoOn())
    return {};
  if (Expr::EvalResult Known;
      isa<IntegerLiteral, CharacterLiteral, DeclRefExpr, UnaryExprOrTypeTraitExpr, ConstantExpr>(
          E) &&
      E->getType()->isIntegralOrEnumerationType() && E->EvaluateAsInt(Known, Ctx) &&
      Known.Val.getInt().isRepresentableByInt64())
    return {Number::constant(Known.Val.getInt().getExtValue())};
  SaveAndRestore Where(Here, isInLibrary(E, Ctx) ? Here : E);
  // Only the chosen side is read.
  if (E->isGLValue() && !isa<AbstractConditionalOperator>(E))
    return E->refersToBitField()
               ? Value{Number::inexact(derivedFrom(load(place(E), E).variation()))}
               : load(place(E), E);
  return valueOfAny(E);
}

Value Walker::valueOfAny(const Expr *E) {
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return castValue(Cast);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return binary(Binary);
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return call(Call);
  if (const auto *Made = dyn_cast<CXXConstructExpr>(E))
    return construct(fresh(E->getType()), Made);
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(E)) {
    if (const auto *Short = dyn_cast<BinaryConditionalOperator>(E))
      Opaque[Short->getOpaqueValue()] = evaluate(Short->getCommon());
    size_t Tested = Found.Accesses.size();
    Value Test = value(Choice->getCond()), Then, Else;
    decide(
        Tested, [&] { Then = value(Choice->getTrueExpr()); },
        [&] { Else = value(Choice->getFalseExpr()); });
    Value Either = Then.joined(Else);
    if (!Either.N.IsExact)
      Either.N.Varies = std::max(Either.N.Varies, derivedFrom(Test.variation()));
    return Either;
  }
  switch (E->getStmtClass()) {
  case Stmt::UnaryOperatorClass: {
    const auto *Unary = cast<UnaryOperator>(E);
    if (Unary->isIncrementDecrementOp())
      return assignment(E).second;
    if (Unary->getOpcode() == UO_AddrOf)
      return {.Target = place(Unary->getSubExpr())};
    if (Unary->getOpcode() == UO_Minus)
      return arithmetic(BO_Sub, {Number::constant(0)}, value(Unary->getSubExpr()), E->getType());
    return operandsOf(E);
  }
  case Stmt::CXXThisExprClass: {
    Place Object = Current->This;
    if (Object.type().isNull())
      Object.Steps.back().Ty = E->getType()->getPointeeType();
    if (!Current->Caller && Object.Steps.size() == 1 && Object.isOutside())
      Object.Steps[0].Spelling = E;
    return {.Target = Object};
  }
  case Stmt::LambdaExprClass:
    return makeClosure(cast<LambdaExpr>(E));
  case Stmt::CXXBindTemporaryExprClass:
    destroy(fresh(E->getType()));
    return value(cast<CXXBindTemporaryExpr>(E)->getSubExpr());
  case Stmt::CXXStdInitializerListExprClass:
    return {.Target =
                place(cast<CXXStdInitializerListExpr>(E)->getSubExpr()).then({Step::Element})};
  case Stmt::CXXNewExprClass: {
    const auto *New = cast<CXXNewExpr>(E);
    Found.IsLight = false;
    Place Object = fresh(New->getAllocatedType()).then({Step::Element, New->getAllocatedType()});
    for (const Expr *Extra : New->placement_arguments())
      if (Value At = value(Extra); At.Target)
        change(Object = pointee(At, New->getAllocatedType()), nullptr, Access::Overwrite);
    if (const FunctionDecl *Allocator = New->getOperatorNew();
        Allocator && !Allocator->isReservedGlobalPlacementOperator() &&
        (Allocator->hasBody() || !Allocator->isReplaceableGlobalAllocationFunction()))
      doubt("it calls the program's own 'operator new'");
    if (std::optional<const Expr *> Length = New->getArraySize();
        Length && value(*Length).variation() == Variation::Data)
      note(Found.MayFault, "allocate too little");
    if (New->hasInitializer())
      initialize(New->isArray() ? Object.anywhere() : Object, New->getInitializer());
    return {.Target = Object};
  }
  case Stmt::CXXDeleteExprClass: {
    const auto *Delete = cast<CXXDeleteExpr>(E);
    Place Object = pointee(value(Delete->getArgument()), Delete->getDestroyedType());
    destroy(Object);
    change(Object.anywhere(), nullptr, Access::Modify);
    return {};
  }
  case Stmt::CXXThrowExprClass:
    operandsOf(E);
    leave(E, "throw");
    return {};
  case Stmt::StmtExprClass: {
    const CompoundStmt *Block = cast<StmtExpr>(E)->getSubStmt();
    for (const Stmt *S : Block->body())
      if (S == Block->body_back() && isa<Expr>(S) && !E->getType()->isVoidType())
        return value(cast<Expr>(S));
      else
        statement(S);
    return {};
  }
  case Stmt::ArrayInitLoopExprClass:
    return value(cast<ArrayInitLoopExpr>(E)->getCommonExpr()->getSourceExpr());
  case Stmt::OpaqueValueExprClass:
    return Opaque[cast<OpaqueValueExpr>(E)].Given;
  case Stmt::UnaryExprOrTypeTraitExprClass:
  case Stmt::CXXNoexceptExprClass:
  case Stmt::ConstantExprClass:
    return {};
  case Stmt::AtomicExprClass:
    Found.Synchronizes = true;
    doubt("it makes an atomic access");
    return {Number::inexact(Variation::Data), operandsOf(E).Target};
  case Stmt::VAArgExprClass:
    change(place(cast<VAArgExpr>(E)->getSubExpr()->IgnoreImpCasts()), nullptr, Access::Modify);
    doubt("it reads variable arguments");
    return operandsOf(E);
  case Stmt::CoawaitExprClass:
  case Stmt::CoyieldExprClass:
  case Stmt::BlockExprClass:
  case Stmt::AddrLabelExprClass:
  case Stmt::PseudoObjectExprClass:
  case Stmt::CXXInheritedCtorInitExprClass:
    if (!Current->Caller)
      refuse(Reason::UnsupportedConstruct, "this kind of expression");
    doubt("it calls a function that cannot be followed");
    return {};
  default:
    return operandsOf(E);
  }
}

} // namespace parloop::host
