#include "compiler/frontend/lower/Captures.h"

#include "compiler/frontend/OpenMPLoop.h"
#include "compiler/frontend/OpenMPUses.h"
#include "compiler/frontend/lower/Workspaces.h"

#include "parloop/abi/Launch.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace parloop {

using Kind = link::Export::Kind;

std::optional<Type> simpleType(const ASTContext &Ctx, QualType T) {
  if (T->isAtomicType() || T->isBitIntType())
    return std::nullopt;
  if (T->isPointerType() || T->isReferenceType() || T->isNullPtrType())
    return Type::Ptr;
  if (T->isMemberDataPointerType())
    return Type::I64;
  if (T->isSpecificBuiltinType(BuiltinType::Float))
    return Type::F32;
  if (T->isSpecificBuiltinType(BuiltinType::Double))
    return Type::F64;
  if (!T->isIntegralOrEnumerationType() || Ctx.getTypeSize(T) > 64)
    return std::nullopt;
  if (T->hasBooleanRepresentation())
    return Type::Bool;
  return integerType(Ctx.getTypeSize(T) / 8, T->isSignedIntegerOrEnumerationType());
}

Captures::Captures(LoopIR &IR, const MarkedLoop &Marked, LocalVariables &Locals, OtherFiles &Others,
                   std::vector<const clang::Expr *> &Sources)
    : IR(IR), Marked(Marked), Parts(Marked.Loop), Locals(Locals), Others(Others), Sources(Sources),
      InRegion(!Marked.OpenMP && Locals.uses().isInRegion(Marked.Loop)) {
  LoopUses.add(Parts.ConditionVariable);
  LoopUses.add(Parts.Condition);
  LoopUses.add(Parts.Step);
  LoopUses.add(Parts.Element);
  LoopUses.add(Parts.Body);
  if (!IR.Options.IsSearch)
    return;
  // The stub has this itself, so it has no source.
  Capture &State = add(nullptr, "search", sizeof(abi::SearchState) / 8);
  State.ByValue = true;
  State.Size = sizeof(abi::SearchState);
  State.Address = IR.B.argument(State.Name, IR.B.hostValue(Op::SlotAddress, Type::Ptr, State.Slot));
}

Capture &Captures::add(const clang::Expr *Source, StringRef Name, unsigned Slots) {
  Sources.push_back(Source);
  Capture &C = IR.Captures.emplace_back(Capture{.Name = Name.str(), .Slot = NextSlot});
  NextSlot += Slots;
  return C;
}

const Expr *Captures::expression(const clang::Expr *Source, const void *Identity, StringRef Name,
                                 Type Ty) {
  if (const Expr *Before = Known.lookup(Identity))
    return Before;
  Capture &C = add(Source, Name, 1);
  C.IsObject = Source->isGLValue();
  // The members of a derived class, which some target of a virtual call uses, may not be there.
  if (isa<CXXThisExpr>(Source) && Source->getType()->getPointeeCXXRecordDecl()->isPolymorphic())
    C.Size = Marked.Function->getASTContext()
                 .getTypeSizeInChars(Source->getType()->getPointeeType())
                 .getQuantity();
  return Known[Identity] = C.Address = IR.B.argument(Name, IR.B.hostValue(Op::Slot, Ty, C.Slot));
}

bool Captures::isOfMarkedFile(const ASTContext &Ctx) const {
  return &Ctx == &Marked.Function->getASTContext();
}

const clang::Expr *Captures::sourceOf(Kind Is, const NamedDecl *D) {
  if (const clang::Expr *Source = Others.valueOf(Is, D))
    return Source;
  Refused = {Reason::UnsupportedConstruct, "'" + D->getNameAsString() + "' of another file"};
  return IntegerLiteral::Create(Marked.Function->getASTContext(), llvm::APInt(32, 0),
                                Marked.Function->getASTContext().IntTy, {});
}

const Expr *Captures::valueOf(Kind Is, const NamedDecl *D, const Twine &Name, Type Ty) {
  const void *Identity = static_cast<const char *>(Others.identityOf(D)) + static_cast<int>(Is);
  const Expr *Before = Known.lookup(Identity);
  return Before ? Before : expression(sourceOf(Is, D), Identity, Name.str(), Ty);
}

const Expr *Captures::text(const StringLiteral *Literal, const ASTContext &Ctx) {
  if (isOfMarkedFile(Ctx) || Known.contains(Literal))
    return expression(Literal, Literal, "text", Type::Ptr);
  // Literals need not be distinct objects, nor the same one each time, so a copy will do.
  const ASTContext &Own = Marked.Function->getASTContext();
  unsigned Width = Literal->getCharByteWidth();
  QualType T = Own.getStringLiteralArrayType(Own.getIntTypeForBitwidth(8 * Width, false),
                                             Literal->getLength());
  return expression(StringLiteral::Create(Own, Literal->getBytes(),
                                          Width == 1   ? StringLiteralKind::Ordinary
                                          : Width == 2 ? StringLiteralKind::UTF16
                                                       : StringLiteralKind::UTF32,
                                          false, T, Marked.Where),
                    Literal, "text", Type::Ptr);
}

const Expr *Captures::resultOf(const FunctionDecl *Function, StringRef Name, Type Ty) {
  return valueOf(Kind::Result, Function, Name, Ty);
}

const Expr *Captures::function(const FunctionDecl *Function) {
  Function = Function->getMostRecentDecl();
  const Expr *Address =
      valueOf(Kind::Address, Function, Function->getIdentifier() ? Function->getName() : "function",
              Type::Ptr);
  Address->Variable->IsUnique = !Function->isWeak() && !Function->hasDefiningAttr();
  return Address;
}

const Expr *Captures::virtualTables(const CXXRecordDecl *Class) {
  return valueOf(Kind::Tables, Class, Class->getName().ltrim('_') + "_table", Type::U64);
}

bool Captures::mayBeShadowed(const VarDecl *V) const {
  return InRegion && !V->getType().isConstQualified() &&
         (isOfMarkedFile(V->getASTContext()) ? Locals.uses().all(V) : V->isExternallyVisible());
}

const Expr *Captures::isInitialized(const VarDecl *V) {
  MayStartLate = true;
  for (Capture &C : IR.Captures) {
    C.KnownValue = nullptr;
    C.OnlyInLoop = false;
  }
  return IR.B.convert(valueOf(Kind::IsInitialized, V, V->getNameAsString() + "_is_set", Type::U64),
                      Type::Bool);
}

static bool declares(ArrayRef<clang::Stmt *> Init, const VarDecl *V) {
  return llvm::any_of(Init, [V](const clang::Stmt *S) {
    return isa<DeclStmt>(S) && llvm::is_contained(cast<DeclStmt>(S)->decls(), V);
  });
}

bool Captures::isOwnLocal(const VarDecl *V) const {
  bool IsStubs =
      V->getDeclContext() == Marked.Function || (openMP() && isDeclaredIn(Marked.Function, V));
  return V->hasLocalStorage() && IsStubs && !V->isInitCapture() &&
         !V->getType()->isReferenceType() && !isa<DecompositionDecl>(V) &&
         !V->hasAttr<CleanupAttr>() && !V->hasAttr<BlocksAttr>();
}

// A copy keeps the variable's address out of the launch, so the original loop optimises as before.
bool Captures::canCopy(const VarDecl *V) const {
  if (Locals.uses().escaping(V) != LoopUses.escaping(V))
    return false;
  const ASTContext &Ctx = V->getASTContext();
  if (V->getType()->isScalarType())
    return true;
  // Only a library's iterator is trusted not to have given its address away when it was made.
  const CXXRecordDecl *Class = V->getType()->getAsCXXRecordDecl();
  return Class && declares(Parts.Init, V) && V->getType().isTriviallyCopyableType(Ctx) &&
         Ctx.getSourceManager().isInSystemHeader(Class->getLocation()) &&
         Ctx.getTypeSize(V->getType()) <= 128;
}

SmallVector<const VarDecl *> Captures::reusedVectors() const {
  SmallVector<const VarDecl *> Found;
  for (const Decl *D : Marked.Function->decls())
    if (const auto *V = dyn_cast<VarDecl>(D);
        V && V->getType()->isRecordType() && LoopUses.all(V) && isOwnLocal(V) &&
        V->getASTContext().getSourceManager().isBeforeInTranslationUnit(
            V->getLocation(), Parts.Body->getBeginLoc()) &&
        isEmptiedFirst(V, Parts.Body) && isWorkspace(V, Parts.Body))
      Found.push_back(V);
  return Found;
}

const Expr *Captures::valueFromHeader(const VarDecl *V) {
  const ASTContext &Ctx = V->getASTContext();
  if (Parts.Init.size() != 1)
    return nullptr;
  const clang::Expr *Start = nullptr;
  if (declares(Parts.Init, V)) {
    for (const Decl *D : cast<DeclStmt>(Parts.Init[0])->decls())
      if (const auto *Other = dyn_cast<VarDecl>(D);
          Other && Other->hasInit() && Other->getInit()->HasSideEffects(Ctx))
        return nullptr;
    Start = V->getInit();
  } else if (const auto *Assign = dyn_cast<BinaryOperator>(Parts.Init[0]);
             Assign && Assign->getOpcode() == BO_Assign) {
    const auto *Target = dyn_cast<DeclRefExpr>(Assign->getLHS());
    Start = Target && Target->getDecl() == V ? Assign->getRHS() : nullptr;
  }
  std::optional<Type> Ty = simpleType(Ctx, V->getType());
  clang::Expr::EvalResult Result;
  if (!Start || !Ty || !isInteger(*Ty) || !Start->EvaluateAsInt(Result, Ctx))
    return nullptr;
  // A `const` variable is no counter, and its initializer may have another value as a constant.
  return V->getType().isConstQualified() ? nullptr
                                         : IR.B.constant(*Ty, Result.Val.getInt().getZExtValue());
}

/// The value of a constant such as `std::strong_ordering::less`, which only wraps an integer.
static const Expr *wrappedConstant(Builder &B, const VarDecl *V) {
  const CXXRecordDecl *Class = V->getType()->getAsCXXRecordDecl();
  const VarDecl *Definition = V->getDefinition();
  if (!Class || !Definition || !Definition->isConstexpr() || Class->hasMutableFields() ||
      Class->isDynamicClass())
    return nullptr;
  const APValue *Known = Definition->evaluateValue();
  if (!Known || !Known->isStruct() || Known->getStructNumBases() != 0 ||
      Known->getStructNumFields() != 1 || !Known->getStructField(0).isInt() ||
      Class->field_begin()->isBitField())
    return nullptr;
  std::optional<Type> Ty = simpleType(V->getASTContext(), Class->field_begin()->getType());
  return Ty ? B.constant(*Ty, Known->getStructField(0).getInt().getZExtValue()) : nullptr;
}

static std::string nameOf(const ValueDecl *D) {
  // The hidden iterators of a range-based loop.
  if (D->isImplicit() && D->getName().starts_with("__"))
    return D->getName().starts_with("__end") ? "end" : "range";
  return D->getName().empty() ? "object" : D->getName().str();
}

const Expr *Captures::variable(const DeclRefExpr *Name, bool InLoop) {
  const ValueDecl *D = Name->getDecl();
  const void *Identity = Others.identityOf(D);
  if (const Expr *Before = Known.lookup(Identity))
    return Before;
  const ASTContext &Ctx = D->getASTContext();
  const auto *V = dyn_cast<VarDecl>(D);
  QualType T = Name->getType();
  // The stub is outside any OpenMP region that the name comes from.
  if (V && Name->refersToEnclosingVariableOrCapture() && (!InLoop || !InRegion) &&
      (V->hasGlobalStorage() || V->getDeclContext() == Marked.Function ||
       (openMP() && isDeclaredIn(Marked.Function, V))))
    Name = DeclRefExpr::Create(Ctx, {}, {}, const_cast<VarDecl *>(V), false, Name->getLocation(), T,
                               VK_LValue, nullptr, nullptr, Name->isNonOdrUse());
  bool HasSize = !T->isIncompleteType() && T->isConstantSizeType();
  uint64_t Size = HasSize ? Ctx.getTypeSizeInChars(T).getQuantity() : 0;
  bool Own = V && InLoop && isOwnLocal(V) && !Name->refersToEnclosingVariableOrCapture() &&
             !Name->isNonOdrUse();
  bool ByValue = Own && canCopy(V);

  const clang::Expr *Named =
      isOfMarkedFile(Ctx) ? Name
                          : sourceOf(Name->isNonOdrUse() ? Kind::Constant : Kind::Address, D);
  Capture &C = add(Named, nameOf(D), ByValue ? llvm::divideCeil(Size, 8) : 1);
  C.ByValue = ByValue;
  C.IsObject = V && !V->getType()->isReferenceType();
  C.Size = Size;
  C.KnownValue = V ? wrappedConstant(IR.B, V) : nullptr;
  if (IR.Options.IsSearch) {
    // The original loop goes on from its test.
    VariableUses Tested;
    Tested.add(Parts.Condition);
    C.DeadAfter =
        ByValue && !T.isConstQualified() && !Tested.all(V) && !Locals.isReadAfter(Marked.Loop, V);
  } else if (ByValue) {
    C.DeadAfter =
        declares(Parts.Init, V) || (!T.isConstQualified() && !Locals.isReadAfter(Marked.Loop, V));
    C.KnownValue = MayStartLate ? nullptr : valueFromHeader(V);
  } else if (Own && !MayStartLate && T->isArrayType() &&
             Ctx.getBaseElementType(T)->isScalarType()) {
    C.OnlyInLoop = Locals.uses().all(V) == LoopUses.all(V) && !Locals.mayRunAgain(Marked.Loop, V);
  }
  if (V && openMP() &&
      llvm::is_contained({openMP()->KeptCounter, openMP()->RegionCounter, openMP()->LastCounter},
                         V)) {
    C.DeadAfter = V != openMP()->LastCounter;
    if (!ByValue)
      Refused = {Reason::UnsupportedConstruct, "a counter that is global or has its address taken"};
  }
  C.IsWorkspace =
      Own && !MayStartLate && !Locals.mayRunAgain(Marked.Loop, V) && isWorkspace(V, Marked.Loop);
  Op Source = ByValue ? Op::SlotAddress : Op::Slot;
  const Expr *Address = IR.B.argument(C.Name, IR.B.hostValue(Source, Type::Ptr, C.Slot));
  // Until it is initialized, a static reference is null, so nothing may be taken for part of it.
  if (!V || !V->isStaticLocal() || C.IsObject)
    C.Address = Address;
  return Known[Identity] = Address;
}

} // namespace parloop
