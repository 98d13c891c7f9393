#include "compiler/frontend/host/Walker.h"

#include "clang/AST/Attr.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace parloop::host {

/// Past this much work or this depth, calls are no longer followed.
static constexpr unsigned MaxFollowedWork = 60'000, MaxFollowedDepth = 500;

Walker::Argument Walker::evaluate(const Expr *E) {
  if (!E->isGLValue() && !E->getType()->isRecordType())
    return {E, std::nullopt, value(E)};
  Place At = place(E);
  return {E, At, peek(At)};
}

bool Walker::takeTurn(bool IsFinal) {
  ++Departures;
  // Waiting before a function that seldom prints would serialise all of its work.
  bool IsSure = Conditions == OuterConditions;
  for (const Frame *Active = Current; Active->Caller; Active = Active->Caller)
    IsSure &= !Active->HasJumped;
  if (IsSure && Outermost)
    Found.Turns[Outermost] |= IsFinal;
  return IsSure && Outermost;
}

void Walker::noteThrow(const Expr *E) {
  ++Departures;
  if (Handlers == 0 && !Found.Throws)
    Found.Throws = Here ? Here : E;
}

/// For a `throw`, or a call that does not return.
void Walker::leave(const Expr *E, StringRef Name) {
  if (Name.contains("throw")) {
    noteThrow(E);
  } else if (Name.contains("longjmp") || Name == "pthread_exit" || Name == "thrd_exit") {
    refuse(Reason::LeavesEarly, Name);
  } else if (!Name.contains("unreachable")) {
    takeTurn(/*IsFinal=*/true);
    bool RunsHandlers =
        !Name.contains("assert") && !isOneOf(Name, "abort terminate __builtin_trap");
    (RunsHandlers ? Found.Exits : Found.Aborts) = true;
    if (RunsHandlers && !Found.Turns.lookup(Outermost))
      doubt("a function in it calls '" + Name + "'");
  }
  Now.IsReached = false;
}

Value Walker::opaqueCall(const Twine &What, ArrayRef<Argument> Arguments) {
  doubt("it calls " + What);
  Found.IsLight = false;
  Variation Most = Variation::Inner;
  for (const Argument &A : Arguments)
    Most = std::max({Most, A.Given.variation(), A.At ? A.At->variation() : Variation::None});
  for (const Argument &A : Arguments) {
    QualType T = A.Source->getType();
    bool IsReference = A.Source->isGLValue();
    const Place *Object = A.Given.Target ? &*A.Given.Target : A.At ? &*A.At : nullptr;
    if (Object && !Object->isOutside() && !isa<StringLiteral>(bare(A.Source)))
      Found.MayPassNumber = true;
    else if (T->isIntegerType() && A.Given.N.Varies != Variation::Counter)
      Found.MayPassNumber |= A.Source->isValueDependent() || !A.Source->isEvaluatable(Ctx);
    if (!IsReference && !A.Given.Target)
      continue;
    Place At = IsReference ? *A.At : *A.Given.Target;
    if (!IsReference)
      T = elementTypeOf(T);
    if (libraryTypeOf(T) == LibraryType::Stream) {
      if (At.isOutside() && At.isFixed())
        takeTurn(/*IsFinal=*/false);
    } else if (libraryTypeOf(T) == LibraryType::Synchronizer) {
      Found.Synchronizes = true;
    } else if (At.root().Is != Step::Unknown) {
      size_t Before = Found.Accesses.size();
      At = IsReference ? At : At.anywhere();
      if (T.isNull() || T.isConstQualified())
        record(At, Access::Read, nullptr);
      else if (At.isOutside() && !T->isScalarType())
        record(At, Access::Lend, nullptr); // Its pointers most likely stay as they are.
      else
        change(At, nullptr, Access::Lend);
      for (Access &New : llvm::drop_begin(Found.Accesses, Before)) {
        New.IsOpaque = true;
        New.CallVaries = Most >= Variation::Data;
      }
    }
  }
  return {Number::inexact(derivedFrom(Most))};
}

Value Walker::follow(const FunctionDecl *Callee, const Place &This, ArrayRef<Argument> Arguments) {
  Frame Inner = {.Callee = Callee, .Caller = Current, .This = This};
  for (const Argument &A : Arguments)
    Inner.Arguments.push_back(A.At && A.Source && A.Source->isGLValue() ? Value{.Target = A.At}
                                                                        : A.Given);
  Inner.Arguments.push_back({.Target = This});
  // A recursion is followed until its arguments stand for all of its levels.
  for (const Frame *Active = Current; Active; Active = Active->Caller) {
    if (Active->Callee != Callee)
      continue;
    Found.IsLight = false;
    note(Found.MayHang, "never return from '" + Callee->getNameAsString() + "'");
    bool IsNew = false;
    for (auto [Own, Earlier] : llvm::zip(Inner.Arguments, Active->Arguments)) {
      Own = Earlier.joined(Own);
      IsNew |= !Own.isSame(Earlier);
    }
    if (!IsNew)
      return {Number::inexact(Variation::Data)};
    Inner.This = *Inner.Arguments.back().Target;
    break;
  }

  SaveAndRestore Names(Bindings);
  unsigned Older = Privates;
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  if (const CXXRecordDecl *Class = Method ? Method->getParent() : nullptr;
      Class && Class->isLambda() && Closures.contains(Class)) {
    for (const auto &[Name, At] : Closures[Class])
      (Name ? Bindings[Name] : Inner.This) = At;
  } else if (Class && Class->isLambda()) {
    for (const auto &[Capture, Field] : llvm::zip(Class->captures(), Class->fields()))
      if (Capture.getCaptureKind() == LCK_ByCopy)
        Bindings[Capture.getCapturedVar()] = member(This, Field);
      else if (Capture.getCaptureKind() == LCK_ByRef)
        Bindings.erase(Capture.getCapturedVar());
      else if (Capture.capturesThis())
        Inner.This = Class->getDeclContext() == Marked.Function
                         ? Place{{Step{Step::Referred}}}
                         : pointee(initialValue(member(This, Field)), {});
  }
  SaveAndRestore Enter(Current, &Inner);
  for (const auto &[Parameter, Given, A] :
       llvm::zip(Callee->parameters(), Inner.Arguments, Arguments)) {
    if (Parameter->getType()->isReferenceType()) {
      Bindings[Parameter] = pointee(Given, Parameter->getType().getNonReferenceType());
    } else if (A.At && !isPointerLike(Parameter->getType())) {
      Bindings[Parameter] = *A.At;
    } else {
      Place Own = Bindings[Parameter] = fresh(Parameter->getType());
      Now.Stored[Own.key()] = {Own, Given};
    }
  }
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Callee))
    for (const CXXCtorInitializer *Own : Constructor->inits()) {
      const FieldDecl *Field = Own->getAnyMember();
      initialize(Field ? This.then({Step::Member, Field->getType(), Field}) : This, Own->getInit());
    }
  statement(Callee->getBody());
  join(Now, Inner.Returns);
  std::erase_if(Now.Stored, [&](const auto &Entry) {
    const Step &Root = Entry.second.At.root();
    return Root.Is == Step::Private && Root.Identity > Older;
  });
  return Inner.Result.value_or(Value());
}

Value Walker::dispatch(const Expr *E, const FunctionDecl *Callee, std::optional<Argument> Object,
                       ArrayRef<Argument> Arguments) {
  std::string Name = Callee->getNameAsString();
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  if (Object && Method->isTrivial() &&
      (Method->isCopyAssignmentOperator() || Method->isMoveAssignmentOperator()) &&
      libraryTypeOf(Object->At->type()) != LibraryType::Bit) {
    store(*Object->At, load(*Arguments[0].At, Arguments[0].Source), Object->Source,
          Access::Overwrite);
    return {.Target = Object->At};
  }
  // The launch finds that it gives 0 to the caller, as it does to the runtime's threads.
  if (Name == "omp_get_thread_num") {
    Found.ThreadNumber = E;
    Found.CallsOpenMP |= !Callee->hasBody();
    if (!Callee->hasBody())
      return {Number::constant(0)};
  }
  if (Callee->hasAttr<ReturnsTwiceAttr>() && !Current->Caller)
    refuse(Reason::UnsupportedConstruct, "it calls '" + Name + "'",
           "move the body into a function");
  const FunctionDecl *Definition = nullptr;
  bool IsVisible = Callee->hasBody(Definition) && !Callee->isWeak() && !Callee->isMultiVersion() &&
                   !isLibrary(Callee) && !Callee->getBuiltinID();
  if (IsVisible && !Callee->isVariadic() && Definition->getNumParams() == Arguments.size() &&
      Work < MaxFollowedWork && Depth < MaxFollowedDepth)
    return follow(Definition, Object ? *Object->At : Place(), Arguments);
  if (Callee->isNoReturn()) {
    leave(E, Name);
    return {};
  }
  if (isLibrary(Callee))
    return libraryCall(E, Callee, Object, Arguments);
  if (MayPrint && !IsVisible && Callee->isExternC() && print(E, Name, Arguments))
    return {};
  if (CFunction Kind = classifyFunction(Callee, Name); Kind != CFunction::Unknown)
    return cFunction(Kind, Name, Arguments);
  if (StringRef(Name).starts_with("pthread_") || StringRef(Name).starts_with("omp_") ||
      StringRef(Name).starts_with("mtx_") || StringRef(Name).starts_with("__sync_")) {
    Found.Synchronizes = true;
    return opaqueCall("'" + Name + "'", {});
  }
  // The program's own `printf`.
  if (IsVisible && Callee->isVariadic() && Callee->getReturnType()->isVoidType())
    takeTurn(/*IsFinal=*/false);
  std::vector<Argument> All = Arguments.vec();
  if (Object)
    All.push_back(*Object);
  return opaqueCall("'" + Name + (IsVisible ? "', which cannot be followed" : "'"), All);
}

Value Walker::call(const CallExpr *E) {
  const FunctionDecl *Callee = E->getDirectCallee();
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  ArrayRef<const Expr *> Sources(E->getArgs(), E->getNumArgs());
  const auto *Access = dyn_cast<MemberExpr>(E->getCallee()->IgnoreParens());
  const Expr *Receiver = nullptr;
  std::optional<Argument> Object;
  if (Method && isa<CXXOperatorCallExpr>(E) && !Method->isExplicitObjectMemberFunction())
    Receiver = Sources.consume_front();
  else if (Method && Access)
    Receiver = Access->getBase();
  if (Receiver && Access && Access->isArrow()) {
    Value Pointer = value(Receiver);
    Object = {Receiver, pointee(Pointer, Receiver->getType()->getPointeeType()), Pointer};
    if (!isa<CXXThisExpr>(bare(Receiver)))
      reach(*Object->At);
  } else if (Receiver) {
    Object = evaluate(Receiver);
  } else if (!Callee && !isa<CXXPseudoDestructorExpr>(E->getCallee()->IgnoreParens())) {
    operandsOf(E->getCallee());
  }
  if (Method && Method->isStatic())
    Object.reset();
  std::vector<Argument> Arguments;
  for (const Expr *Source : Sources)
    Arguments.push_back(evaluate(Source));

  SaveAndRestore Call(Outermost, Current->Caller ? Outermost : E);
  SaveAndRestore Around(OuterConditions, Current->Caller ? OuterConditions : Conditions);
  if (Object && Method->isVirtual() && !(Access && Access->hasQualifier()) && !isLibrary(Method))
    Callee = Method->getDevirtualizedMethod(Receiver, /*IsAppleKext=*/false);
  Value Result;
  if (Callee) {
    Result = dispatch(E, Callee, Object, Arguments);
  } else {
    if (Object)
      Arguments.push_back(*Object);
    Result = opaqueCall("a function through a pointer", Arguments);
  }
  if (!Result.Target && (E->isGLValue() || isPointerLike(E->getType())))
    Result.Target =
        Place{{Step{.Ty = E->isGLValue() ? E->getType() : elementTypeOf(E->getType())}}};
  else if (!E->isGLValue() && !isPointerLike(E->getType()))
    Result.Target.reset();
  return Result;
}

Value Walker::construct(const Place &To, const CXXConstructExpr *E) {
  std::vector<Argument> Arguments;
  for (const Expr *Source : E->arguments())
    Arguments.push_back(evaluate(Source));
  const CXXConstructorDecl *Constructor = E->getConstructor();
  if (Constructor->isTrivial())
    return Arguments.empty() ? Value() : load(*Arguments[0].At, Arguments[0].Source);
  SaveAndRestore<const Expr *> NoCall(Outermost, Current->Caller ? Outermost : nullptr);
  Value Result = dispatch(E, Constructor, Argument{E, To}, Arguments);
  return isPointerLike(E->getType()) ? Result : Value();
}

/// The time is too early, so all that counts is what the destructor touches.
void Walker::destroy(const Place &Object) {
  const CXXRecordDecl *Class =
      Object.type().isNull() ? nullptr
                             : Object.type()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->hasTrivialDestructor() || !Class->getDestructor())
    return;
  State Before = Now;
  SaveAndRestore Later(Conditions, Conditions + 1);
  SaveAndRestore<const Expr *> NoCall(Outermost, nullptr);
  if (isLibrary(Class)) {
    callBack(Class->getDestructor(), {}, std::nullopt);
    Now = std::move(Before);
    return;
  }
  if (const FunctionDecl *Definition = nullptr;
      Class->getDestructor()->hasBody(Definition) &&
      (Object.root().Is == Step::Private || !Class->getDestructor()->isVirtual()))
    follow(Definition, Object, {});
  else
    opaqueCall("the destructor of '" + Class->getName() + "'", {});
  for (const FieldDecl *Field : Class->fields())
    destroy(Object.then({Step::Member, Field->getType(), Field}));
  for (const CXXBaseSpecifier &Base : Class->bases()) {
    Place Part = Object;
    Part.Steps.back().Ty = Base.getType();
    destroy(Part);
  }
  Now = std::move(Before);
}

} // namespace parloop::host
