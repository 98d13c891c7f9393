// Calls, which are all inlined.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/Attr.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace parloop {

/// Guesses from its name what \p Callee does. The loop is refused either way; only the message
/// differs.
static Reason whyOpaque(const FunctionDecl *Callee) {
  std::string Spelling = Callee->getQualifiedNameAsString();
  StringRef Name = Spelling;
  auto HasAny = [Name](std::initializer_list<StringRef> Words) {
    return llvm::any_of(Words, [Name](StringRef Word) { return Name.contains(Word); });
  };
  bool TakesStream = llvm::any_of(Callee->parameters(), [](const ParmVarDecl *Parameter) {
    std::string Spelled = Parameter->getType().getCanonicalType().getAsString();
    return StringRef(Spelled).contains("stream<") || StringRef(Spelled).contains("FILE");
  });
  bool IsInMemory = HasAny({"sprintf", "snprintf", "swprintf", "sscanf", "swscanf"});
  if (!IsInMemory &&
      (TakesStream || HasAny({"printf", "scanf", "puts", "putchar", "getchar", "stream<"}) ||
       Name == "read" || Name == "write"))
    return Reason::InputOutput;
  return HasAny({"__sync_", "__atomic_"}) ? Reason::VolatileOrAtomic : Reason::OpaqueCall;
}

/// With its class, but without namespaces and template arguments.
static std::string plainName(const FunctionDecl *Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Function);
  if (!Method || !Method->getParent()->getIdentifier())
    return Function->getNameAsString();
  std::string Class = Method->getParent()->getName().str();
  return isa<CXXConstructorDecl>(Method)  ? Class
         : isa<CXXDestructorDecl>(Method) ? "~" + Class
                                          : Class + "::" + Method->getNameAsString();
}

const FunctionDecl *Lowerer::definitionOf(const FunctionDecl *Callee, size_t ArgumentCount) {
  std::string Name = Callee->getNameAsString();
  const FunctionDecl *Definition = nullptr;
  if (StringRef(Name).starts_with("__builtin_") && StringRef(Name).contains("_va_")) {
    refuse(Reason::UnsupportedConstruct, "a function that reads variable arguments");
    return nullptr;
  }
  if (!Callee->getBody(Definition) && Others.definitionOf(Callee))
    Definition = Callee;
  // The linker may choose another body for these.
  if (!Definition || Callee->isWeak() || Callee->isMultiVersion() ||
      Callee->isReplaceableGlobalAllocationFunction() || Definition->isInvalidDecl() ||
      (Definition->hasAttr<GNUInlineAttr>() && Callee->getBuiltinID())) {
    Reason Why = whyOpaque(Callee);
    const FunctionDecl *Named =
        Current->LibraryEntry && isLibrary(Callee) ? Current->LibraryEntry : Callee;
    refuse(Why, Why == Reason::VolatileOrAtomic ? "an atomic operation" : plainName(Named));
    if (!isLibrary(Callee) || Others.maySupply(Callee))
      IR.Obstacles.back().Second = Others.siteOf(Callee->getASTContext(), Callee->getLocation());
    return nullptr;
  }
  if (Definition->getNumParams() != ArgumentCount &&
      !(Definition->isVariadic() && Definition->getNumParams() < ArgumentCount)) {
    refuse(Reason::UnsupportedConstruct,
           "a call of '" + Name + "' with other arguments than it takes");
    return nullptr;
  }
  if (Current->Depth >= MaxCallDepth && !Aborted)
    Aborted = Refusal{Reason::TooDeep, {}, Here};
  return Aborted ? nullptr : Definition;
}

/// Whether a function that is defined without a prototype finds \p Argument where it looks for
/// \p Parameter.
static bool isPassedAlike(const ASTContext &Ctx, QualType Argument, QualType Parameter) {
  std::optional<Type> From = simpleType(Ctx, Argument), To = simpleType(Ctx, Parameter);
  return From && To && isFloat(*From) == isFloat(*To) && sizeOf(*From) >= sizeOf(*To);
}

SmallVector<const Expr *> Lowerer::passArguments(const FunctionDecl *Callee,
                                                 ArrayRef<const clang::Expr *> Arguments,
                                                 bool RightToLeft) {
  SmallVector<const Expr *> Addresses(Callee->getNumParams());
  for (size_t Step = 0; Step < Arguments.size(); ++Step) {
    size_t I = RightToLeft ? Arguments.size() - 1 - Step : Step;
    if (I >= Addresses.size()) {
      discard(Arguments[I]);
      continue;
    }
    const ParmVarDecl *Parameter = Callee->getParamDecl(I);
    if (Parameter->getType()->isReferenceType()) {
      Addresses[I] = place(Arguments[I]).Address;
      continue;
    }
    Place Object = allocate(Parameter->getType(), Parameter->getName());
    QualType Passed = Arguments[I]->getType();
    if (Ctx.getLangOpts().CPlusPlus || Callee->hasWrittenPrototype() ||
        Ctx.hasSameUnqualifiedType(Passed, Object.Ty))
      initialize(Object, Arguments[I]);
    else if (isPassedAlike(Ctx, Passed, Object.Ty))
      store(Object, convert({value(Arguments[I]), Passed}, Object.Ty));
    else
      refuse(Reason::UnsupportedConstruct,
             "a call of '" + Callee->getName() + "' with an argument of the wrong type");
    destroyLater(Object);
    Addresses[I] = Object.Address;
    if (Parameter->getType()->isFunctionPointerType())
      FirstTargets[Object.Address] = knownFunction(Arguments[I]);
  }
  return Addresses;
}

void Lowerer::initializeMembers(const CXXConstructorDecl *Constructor) {
  const CXXRecordDecl *Class = Constructor->getParent();
  if (Class->getNumVBases())
    return setVirtualPointers(Class);
  Place Object = placeAt(Current->This, Ctx.getCanonicalTagType(Class));
  if (Class->isUnion() && Constructor->isDefaulted() && Constructor->isCopyOrMoveConstructor()) {
    Place From = placeAt(Current->Arguments[0], Object.Ty);
    return copyObject(Object, &From);
  }
  SaveAndRestore Pending(PendingObject, Current->This);
  // The object gets its own class after its bases, and before its members.
  bool HasClass = Constructor->isDelegatingConstructor();
  auto SetClass = [&] {
    if (!std::exchange(HasClass, true))
      setVirtualPointers(Class);
  };
  for (const CXXCtorInitializer *Initializer : Constructor->inits()) {
    if (!Initializer->isBaseInitializer())
      SetClass();
    Place Part = Object;
    if (Initializer->isBaseInitializer()) {
      QualType Base(Initializer->getBaseClass(), 0);
      CharUnits Offset =
          Ctx.getASTRecordLayout(Class).getBaseClassOffset(Base->getAsCXXRecordDecl());
      Part = offsetPlace(Object, Offset.getQuantity(), Base);
    } else if (Initializer->isIndirectMemberInitializer()) {
      for (const NamedDecl *Link : Initializer->getIndirectMember()->chain())
        Part = member(Part, cast<FieldDecl>(Link));
    } else if (Initializer->isMemberInitializer()) {
      Part = member(Object, Initializer->getMember());
    }
    fullExpression([&] { initialize(Part, Initializer->getInit()); });
  }
  SetClass();
}

bool isLibrary(const FunctionDecl *Function) {
  return Function->isImplicit() ||
         Function->getASTContext().getSourceManager().isInSystemHeader(Function->getLocation());
}

Value Lowerer::inlineBody(const FunctionDecl *Callee, const Expr *This,
                          ArrayRef<const Expr *> Arguments, const Place *Result) {
  Frame Inner;
  Inner.Callee = Callee;
  Inner.Depth = Current->Depth + 1;
  if (isLibrary(Callee)) {
    Inner.LibraryCall = Here;
    Inner.LibraryEntry =
        Current->LibraryEntry || Callee->isImplicit() ? Current->LibraryEntry : Callee;
  }
  Inner.Arguments.assign(Arguments);
  Inner.This = This;
  Inner.ResultObject = Result;
  Inner.Result =
      temporaries(Callee->getReturnType(), Callee->getIdentifier() ? Callee->getName() : "t");
  Inner.ReturnLabel = scopeLabel();
  SaveAndRestore Name(Owner, This && !Current->LibraryCall ? ownerAt(This) : Owner);
  SaveAndRestore Enter(Current, &Inner);
  SaveAndRestore<const Expr *> NoObject(InitializedObject, nullptr);
  for (auto [Parameter, Address] : llvm::zip(Callee->parameters(), Arguments)) {
    Inner.Addresses[Parameter] = Address;
    bindArrayLengths(Parameter->getOriginalType());
  }
  emit(Stmt::block(Inner.ReturnLabel, nested([&] {
                     if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Callee))
                       initializeMembers(Constructor);
                     else if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(Callee))
                       setVirtualPointers(Destructor->getParent());
                     statement(Callee->getBody());
                   })));
  if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(Callee))
    destroyMembers(Destructor->getParent());
  return Inner.Result;
}

Value Lowerer::inFileOf(const FunctionDecl *Callee, Passed Given,
                        llvm::function_ref<Value(Lowerer &, const Passed &)> Call) {
  Lowerer Other(IR, Callee->getASTContext(), Outside, Choice);
  Other.HostFuses = Other.canFuse(Callee);
  heed(FPOptions(Callee->getLangOpts()));
  Place Result;
  if (Given.Result) {
    Result = *Given.Result;
    Result.Ty = Callee->getReturnType();
    Given.Result = &Result;
  }
  std::swap<LoweringState>(*this, Other);
  Value Returned = Call(Other, Given);
  std::swap<LoweringState>(*this, Other);
  return Returned;
}

Value Lowerer::callMethod(const CallExpr *E, const CXXMethodDecl *Method, const Place *Result) {
  ArrayRef<const clang::Expr *> Arguments(E->getArgs(), E->getNumArgs());
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E);
  const auto *Member = dyn_cast<MemberExpr>(E->getCallee()->IgnoreParens());
  if (!Operator && !Member)
    return unsupported(E);
  const clang::Expr *Receiver = Operator ? Arguments.consume_front() : Member->getBase();
  auto Object = [&] { return Member && Member->isArrow() ? pointee(Receiver) : place(Receiver); };

  if (Method->isVirtual() && !(Member && Member->hasQualifier()) &&
      Method->getDevirtualizedMethod(Receiver, false) != Method) {
    Passed Given = {.Result = Result};
    if (!Operator || !Operator->isAssignmentOp())
      Given.This = hold(Object().Address);
    Given.Arguments = passArguments(Method, Arguments);
    if (!Given.This)
      Given.This = hold(Object().Address);
    return callVirtual(Method, Receiver->getBestDynamicClassType(), Given);
  }
  if ((Method->isCopyAssignmentOperator() || Method->isMoveAssignmentOperator()) &&
      (Method->isTrivial() || (Method->isDefaulted() && Method->getParent()->isUnion()))) {
    std::optional<Place> To = Operator ? std::nullopt : std::optional(Object());
    Place From = place(Arguments[0]);
    Visit Visiting(*this, Receiver);
    if (!To)
      To = Object();
    copyObject(*To, &From);
    return {To->Address};
  }

  const FunctionDecl *Definition = definitionOf(Method, Arguments.size());
  if (!Definition)
    return {};
  const Expr *This = Operator && Operator->isAssignmentOp() ? nullptr : Object().Address;
  SmallVector<const Expr *> Addresses = passArguments(Definition, Arguments);
  return inlineCall(Definition, This ? This : Object().Address, Addresses, Result);
}

const FunctionDecl *Lowerer::knownFunction(const clang::Expr *E) {
  for (E = unwrap(E); E != unwrap(E->IgnoreImpCasts()) || isa<UnaryOperator>(E);) {
    const auto *Unary = dyn_cast<UnaryOperator>(E);
    if (Unary && Unary->getOpcode() != UO_AddrOf && Unary->getOpcode() != UO_Deref)
      return nullptr;
    if (Unary &&
        !(Unary->getOpcode() == UO_Deref ? E : Unary->getSubExpr())->getType()->isFunctionType())
      return nullptr;
    E = unwrap(Unary ? Unary->getSubExpr() : E->IgnoreImpCasts());
  }
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  const auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  if (!V)
    return Name ? dyn_cast<FunctionDecl>(Name->getDecl()) : nullptr;
  const Expr *Address = Current->Addresses.lookup(V);
  if (!Address) {
    bool Fixed = V->getType().isConstQualified() && !V->getType().isVolatileQualified() &&
                 V->hasGlobalStorage() && !V->isWeak() && V->hasInit() &&
                 V->hasConstantInitialization();
    const APValue *Constant = Fixed ? V->evaluateValue() : nullptr;
    return Constant && Constant->isLValue()
               ? dyn_cast_or_null<FunctionDecl>(
                     Constant->getLValueBase().dyn_cast<const ValueDecl *>())
               : nullptr;
  }
  if (V->getType()->isFunctionReferenceType())
    return Functions.lookup(Address);
  if (!isa<ParmVarDecl>(V) || !V->getType()->isFunctionPointerType())
    return nullptr;
  VariableUses Uses;
  Uses.add(Current->Callee->getBody());
  return Uses.isAssigned(V) || Uses.escaping(V) || isa<CXXConstructorDecl>(Current->Callee)
             ? nullptr
             : FirstTargets.lookup(Address);
}

Value Lowerer::call(const CallExpr *E, const Place *Result) {
  SaveAndRestore Innermost(InnermostCall, E);
  // No valid program gets here, so the test that leads here is not worth keeping.
  if (E->getBuiltinCallee() == Builtin::BI__builtin_unreachable)
    return {};
  if (std::string Clause = exitClause(E); !Clause.empty()) {
    emit(IR.exit(Clause, Here));
    return {};
  }
  if (std::optional<Value> Nothing = destructorCall(E))
    return *Nothing;
  const FunctionDecl *Callee = E->getDirectCallee();
  if (!Callee && (Callee = knownFunction(E->getCallee())) &&
      (Callee->isNoReturn() || !isOfThisFile(Callee)))
    Callee = nullptr;
  if (!Callee)
    return callPointer(E, Result);
  // Covers std::numeric_limits, built-ins such as __builtin_inf, and literals such as `2.0i`.
  auto IsLongDouble = [this](const clang::Expr *Argument) {
    return Argument->getType()->isRealFloatingType() && !partType(Argument->getType());
  };
  // A recursive function needs a stack, but `factorial(5)` need not run at all.
  bool MayBeConstant = Callee->isConstexpr() && E->getType()->isIntegerType() &&
                       llvm::all_of(E->arguments(), [this](const clang::Expr *Argument) {
                         return Argument->isIntegerConstantExpr(Ctx);
                       });
  if (E->isPRValue() && (Callee->isConsteval() || MayBeConstant ||
                         (Callee->isConstexpr() && llvm::all_of(E->arguments(), IsLongDouble)))) {
    if (std::optional<Value> Constant = fold(E))
      return *Constant;
    clang::Expr::EvalResult Object;
    if (Result && E->getNumArgs() && E->EvaluateAsRValue(Object, Ctx) && !Object.HasSideEffects) {
      initializeFromConstant(*Result, Object.Val);
      return {};
    }
  }
  if (std::optional<Value> Block = allocationFunction(Callee, E))
    return *Block;
  if (std::optional<Value> Known = builtin(E, Callee))
    return *Known;
  if (sortsNumbers(E, Callee))
    return {};

  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  if (Method && Method->isImplicitObjectMemberFunction())
    return callMethod(E, Method, Result);
  ArrayRef<const clang::Expr *> Arguments(E->getArgs(), E->getNumArgs());
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E);
  const auto *Member = dyn_cast<MemberExpr>(E->getCallee()->IgnoreParenImpCasts());
  if (Method && Method->isStatic() && Operator)
    discard(Arguments.consume_front());
  else if (Method && Member && Member->getBase()->HasSideEffects(Ctx))
    discard(Member->getBase());
  else if (E->getCallee()->HasSideEffects(Ctx))
    return unsupported(E);
  // Where the declaration has no prototype, another file's definition must fit the arguments.
  if (!Callee->getType()->isFunctionProtoType() && !Callee->hasBody() && !Callee->hasAttrs() &&
      Callee->isExternallyVisible())
    Callee = shapeOf(
        Ctx.getFunctionType(Callee->getReturnType(),
                            llvm::map_to_vector(Arguments, std::mem_fn(&clang::Expr::getType)), {}),
        Callee->getName(), Callee->getLocation());
  const FunctionDecl *Definition = definitionOf(Callee, Arguments.size());
  if (!Definition)
    return {};
  return inlineCall(Definition, nullptr,
                    passArguments(Definition, Arguments, Operator && Operator->isAssignmentOp()),
                    Result);
}

} // namespace parloop
