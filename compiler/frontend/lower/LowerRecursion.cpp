// Functions that call themselves. Each is inlined once, as a Recursion, and takes its arguments and
// gives its result through objects that are set just for the moment of a call.
#include "compiler/frontend/lower/Lowerer.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop {

/// Whether a call may pass a copy of a \p T. Any other stays where it is, and its address is
/// passed.
static bool isCopied(QualType T) {
  const RecordDecl *Record = T->getAsRecordDecl();
  return !T->isReferenceType() && (!Record || Record->canPassInRegisters());
}

Lowerer::Activation *Lowerer::findActive(CallKey Key, bool IsLibrary) {
  for (Activation &Outer : llvm::reverse(Active)) {
    if (Outer.Key == Key)
      return &Outer;
    // A wrapper such as std::function is on the way to every target. It is inlined again, so that
    // only the targets that lead back to it pay for recursion.
    if (IsLibrary && Outer.IsDispatch)
      break;
  }
  return nullptr;
}

/// The type of the object in which a \p T is passed.
static QualType passedAs(const ASTContext &Ctx, QualType T) {
  return isCopied(T) ? T.getUnqualifiedType() : Ctx.VoidPtrTy;
}

/// The parameters that come before those of the source.
enum : unsigned { ThisParameter, ResultParameter, FirstParameter };

void Lowerer::copyValue(Place To, Place From) {
  if (isAggregate(To.Ty))
    copyObject(To, &From);
  else
    store(To, load(From));
}

Value Lowerer::callRecursion(unsigned Index, const FunctionDecl *Shape, const Passed &Given,
                             llvm::function_ref<void()> Run) {
  auto Send = [&](unsigned Position, QualType T, const Expr *Address) {
    Place To = placeAt(B.read(IR.Recursions[Index].Parameters[Position]), passedAs(Ctx, T));
    isCopied(T) ? copyValue(To, placeAt(Address, To.Ty)) : storeRaw(To, Address);
  };
  QualType T = Shape->getReturnType(), Address = Ctx.getLValueReferenceType(Ctx.CharTy);
  if (Given.This)
    Send(ThisParameter, Address, Given.This);
  if (Given.Result && !isCopied(T))
    Send(ResultParameter, Address, Given.Result->Address);
  for (auto [Position, Parameter] : llvm::enumerate(Shape->parameters()))
    Send(FirstParameter + Position, Parameter->getType(), Given.Arguments[Position]);
  Run();
  Place Returned = placeAt(B.read(IR.Recursions[Index].Result), passedAs(Ctx, T));
  if (Given.Result && isCopied(T))
    copyObject(*Given.Result, &Returned);
  return T->isVoidType() || isAggregate(T) ? Value() : load(Returned);
}

Value Lowerer::enterAgain(Activation &Outer, const FunctionDecl *Shape, const Passed &Given) {
  if (!Outer.Recursion) {
    // Whoever made the activation will start again.
    Outer.IsEnteredAgain = true;
    return refuse(Reason::Recursion, Shape->getNameAsString(), Shape->getReturnType());
  }
  ++RecursiveCalls;
  return callRecursion(*Outer.Recursion, Shape, Given, [&] {
    emit({.Is = Stmt::Kind::Call, .Label = IR.Recursions[*Outer.Recursion].Label});
  });
}

void Lowerer::lowerRecursion(const Recursion &R, const FunctionDecl *Shape, const Passed &Given,
                             llvm::function_ref<Value(const Passed &)> Body) {
  auto Pointer = [&](unsigned Position) {
    return loadRaw(Type::Ptr, placeAt(B.read(R.Parameters[Position]), Ctx.VoidPtrTy));
  };
  QualType T = Shape->getReturnType();
  Passed Inside = {Given.This ? Pointer(ThisParameter) : nullptr};
  Place Result;
  if (Given.Result) {
    Result = isCopied(T) ? allocate(T, "result") : placeAt(Pointer(ResultParameter), T);
    Inside.Result = &Result;
  }
  for (auto [Position, Parameter] : llvm::enumerate(Shape->parameters())) {
    if (!isCopied(Parameter->getType())) {
      Inside.Arguments.push_back(Pointer(FirstParameter + Position));
      continue;
    }
    Place Own = allocate(Parameter->getType().getUnqualifiedType(), Parameter->getName());
    copyValue(Own, placeAt(B.read(R.Parameters[FirstParameter + Position]), Own.Ty));
    Inside.Arguments.push_back(Own.Address);
  }
  Value Returned = Body(Inside);
  Place To = placeAt(B.read(R.Result), passedAs(Ctx, T));
  if (Given.Result && isCopied(T))
    copyObject(To, &Result);
  else if (Returned.Low)
    store(To, Returned);
}

Value Lowerer::enterRecursion(Activation Own, const FunctionDecl *Shape, const Passed &Given,
                              llvm::function_ref<Value(const Passed &)> Body) {
  // The depth of a recursion inside another lasts for all of the outer one's calls.
  llvm::SaveAndRestore Outermost(BeforeRecursion, BeforeRecursion ? BeforeRecursion : Out);
  llvm::SaveAndRestore Loop(LoopOfRecursion, LoopOfRecursion ? LoopOfRecursion : InnermostLoop);
  auto Declare = [&](QualType T, const Twine &Name) {
    Var *Pointer = B.variable(Name, Type::Ptr);
    emit(Stmt::assign(Pointer, allocate(T->isVoidType() ? Ctx.CharTy : T, Name).Address));
    return Pointer;
  };
  size_t Mark = ObjectsInUse.size();
  Recursion R = {.Name = Shape->getNameAsString(), .Label = B.label(), .Where = Here};
  {
    llvm::SaveAndRestore Early(Out, BeforeRecursion);
    llvm::SaveAndRestore Around(InnermostLoop, LoopOfRecursion);
    R.Depth = Declare(Ctx.IntTy, "depth");
    storeRaw(placeAt(B.read(R.Depth), Ctx.IntTy), B.constant(Type::I32, 0));
  }
  R.Parameters = {Declare(Ctx.VoidPtrTy, "self"), Declare(Ctx.VoidPtrTy, "result")};
  for (const ParmVarDecl *Parameter : Shape->parameters())
    R.Parameters.push_back(Declare(passedAs(Ctx, Parameter->getType()),
                                   Parameter->getName().empty() ? "t" : Parameter->getName()));
  R.Result = Declare(passedAs(Ctx, Shape->getReturnType()), "result");
  ObjectsInUse.resize(Mark);
  Own.Recursion = IR.Recursions.size();
  IR.Recursions.push_back(R);
  return callRecursion(*Own.Recursion, Shape, Given, [&] {
    Active.push_back(Own);
    emit(Stmt::block(R.Label, nested([&] { lowerRecursion(R, Shape, Given, Body); })));
    Active.pop_back();
    IR.Recursions[*Own.Recursion].Objects.assign(ObjectsInUse.begin() + Mark, ObjectsInUse.end());
    ObjectsInUse.resize(Mark);
  });
}

/// The call operator that \p Invoker, to which a lambda converts, stands for.
static const FunctionDecl *operatorBehind(const CXXMethodDecl *Invoker) {
  const CXXMethodDecl *Operator = Invoker->getParent()->getLambdaCallOperator();
  const TemplateArgumentList *Arguments = Invoker->getTemplateSpecializationArgs();
  void *Position = nullptr;
  return Arguments ? Operator->getDescribedFunctionTemplate()->findSpecialization(
                         Arguments->asArray(), Position)
                   : Operator;
}

// Only its body tells that a function is recursive, and then it is lowered again.
Value Lowerer::inlineCall(const FunctionDecl *Callee, const Expr *This,
                          ArrayRef<const Expr *> Arguments, const Place *Result) {
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
      Method && Method->isLambdaStaticInvoker()) {
    Callee = definitionOf(operatorBehind(Method), Arguments.size());
    return Callee ? inlineCall(Callee, B.constant(Type::Ptr, 0), Arguments, Result) : Value();
  }
  Passed Given = {This, SmallVector<const Expr *>(Arguments), Result};
  if (const FunctionDecl *Elsewhere = Others.definitionOf(Callee))
    return inFileOf(Elsewhere, Given, [&](Lowerer &There, const Passed &With) {
      return There.inlineCall(Elsewhere, With.This, With.Arguments, With.Result);
    });
  CallKey Key = {Callee, nullptr};
  if (Activation *Outer = findActive(Key, isLibrary(Callee)))
    return enterAgain(*Outer, Callee, Given);
  auto Body = [&](const Passed &With) {
    size_t Mark = ObjectsInUse.size();
    unsigned Calls = RecursiveCalls;
    Value Returned = inlineBody(Callee, With.This, With.Arguments, With.Result);
    if (RecursiveCalls == Calls)
      ObjectsInUse.resize(Mark);
    return Returned;
  };
  if (!Recursive.contains(Callee)) {
    size_t Start = Out->size();
    unsigned Before = Emitted;
    Active.push_back({Key});
    Value Returned = Body(Given);
    if (!Active.pop_back_val().IsEnteredAgain)
      return Returned;
    Recursive.insert(Callee);
    Out->resize(Start);
    Emitted = Before;
  }
  return enterRecursion({Key}, Callee, Given, Body);
}

} // namespace parloop
