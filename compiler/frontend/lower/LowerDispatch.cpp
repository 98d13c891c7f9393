// Indirect calls, which test their target against those that the file can see:
//
//   if (f == &rectify) y = rectify(x); else if (f == &logistic) y = logistic(x); else exit;
//
// A virtual call tests the object's virtual pointer, which also tells how to adjust `this`.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/RecordLayout.h"
#include "clang/AST/VTableBuilder.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop {

/// The statements that the targets of one call may add to the first.
static constexpr unsigned MostGuessed = 40'000;
/// Targets that call no others are repeated at each recursive call, up to this size in all.
static constexpr unsigned MostRepeated = 2500;

static Place virtualPointerAt(const ASTContext &Ctx, const Expr *Object) {
  return {Object, Ctx.getUIntPtrType(), 8};
}

// It is an integer, so that it is never taken for a pointer into the loop's data.
const Expr *Lowerer::addressAt(AddressPoint Point) {
  const Expr *Start = Outside.virtualTables(Point.Class);
  const Expr *Address = B.argument(Start->Variable->Name, B.binary(Op::Add, Start, Point.InTables));
  Address->Variable->IsUnique = true;
  return Address;
}

void Lowerer::setVirtualPointers(const CXXRecordDecl *Class) {
  if (!Class->isDynamicClass())
    return;
  if (Class->getNumVBases() || !virtualTables(Ctx)) {
    refuse(Reason::UnsupportedConstruct, "a new object of a class with a virtual base");
    return;
  }
  exitIf(B.binary(Op::Eq, Outside.virtualTables(Class), uint64_t{0}),
         "the virtual table of '" + Class->getName() + "' is not found");
  for (AddressPoint Point : addressPointsOf(Class))
    storeRaw(virtualPointerAt(Ctx, B.field(Current->This, Point.InObject, "", 0)),
             addressAt(Point));
}

const Expr *Lowerer::toVirtualBase(const Expr *Object, int64_t InTable) {
  const Expr *Table = B.convert(loadRaw(Type::U64, virtualPointerAt(Ctx, Object)), Type::Ptr);
  return B.index(Object, loadRaw(Type::I64, {B.field(Table, InTable, "", 0), Ctx.LongTy, 8}));
}

const Expr *Lowerer::virtualBase(const Expr *Object, const CXXRecordDecl *Class,
                                 const CXXRecordDecl *Base) {
  if (Class->isEffectivelyFinal())
    return B.field(Object, Ctx.getASTRecordLayout(Class).getVBaseClassOffset(Base).getQuantity(),
                   "", 0);
  if (ItaniumVTableContext *Tables = virtualTables(Ctx))
    return toVirtualBase(Object, Tables->getVirtualBaseOffsetOffset(Class, Base).getQuantity());
  return refuse(Reason::UnsupportedConstruct, "a virtual base class", Ctx.VoidPtrTy).Low;
}

const Expr *Lowerer::dynamicCast(const CastExpr *E, Place From) {
  bool IsReference = E->isGLValue();
  QualType To = IsReference ? E->getType() : E->getType()->getPointeeType();
  auto Cases =
      Choice.visibleIn(Ctx).ofCast(From.Ty->getAsCXXRecordDecl(), To->getAsCXXRecordDecl());
  Cases.resize(std::min(Cases.size(), Choice.mostTargets()));
  if (Cases.empty())
    return refuse(Reason::UnsupportedConstruct, "this 'dynamic_cast'", Ctx.VoidPtrTy).Low;
  const Expr *Object = hold(From.Address), *Null = B.constant(Type::Ptr, 0);
  auto Cast = [&] {
    const Expr *Table = loadRaw(Type::U64, virtualPointerAt(Ctx, Object));
    const Expr *IsKnown = B.boolean(false), *Result = Null;
    for (auto [Point, Offset] : Cases) {
      const Expr *Matches = B.binary(Op::Eq, Table, addressAt(Point));
      if (Offset || !IsReference)
        IsKnown = hold(B.logicalOr(IsKnown, Matches));
      if (Offset)
        Result = hold(B.select(Matches, B.field(Object, *Offset, "", 0), Result));
    }
    exitIf(B.logicalNot(IsKnown), IsReference ? "a 'dynamic_cast' fails or meets an unknown class"
                                              : "a 'dynamic_cast' meets an unknown class");
    return Value{Result};
  };
  return choose(IsReference ? B.boolean(true) : B.convert(Object, Type::Bool), Ctx.VoidPtrTy, Cast,
                [&] { return Value{Null}; })
      .Low;
}

/// What a thunk does to a covariant result.
Value Lowerer::adjustResult(Value Returned, const ReturnAdjustment &By) {
  if (By.isEmpty())
    return Returned;
  auto Adjusted = [&] {
    int64_t InTable = By.Virtual.Itanium.VBaseOffsetOffset;
    const Expr *Base = InTable ? toVirtualBase(Returned.Low, InTable) : Returned.Low;
    return Value{B.field(Base, By.NonVirtual, "", 0)};
  };
  return choose(B.convert(Returned.Low, Type::Bool), Ctx.VoidPtrTy, Adjusted,
                [&] { return Returned; });
}

/// Lowers a call of a library function, whose arguments have been evaluated.
Value Lowerer::callByName(const FunctionDecl *Callee, const Passed &Given) {
  SmallVector<clang::Expr *> Arguments;
  for (auto [Parameter, Address] : llvm::zip(Callee->parameters(), Given.Arguments)) {
    auto *Argument =
        new (Ctx) OpaqueValueExpr({}, Parameter->getType().getNonReferenceType(), VK_LValue);
    OpaqueValues[Argument] = {Address};
    Arguments.push_back(Argument);
  }
  auto *Unknown = new (Ctx) OpaqueValueExpr({}, Ctx.getPointerType(Callee->getType()), VK_PRValue);
  const CallExpr *Call =
      CallExpr::Create(Ctx, Unknown, Arguments, Callee->getCallResultType(), VK_PRValue, {}, {});
  if (std::optional<Value> Known = builtin(Call, Callee))
    return *Known;
  const FunctionDecl *Definition = definitionOf(Callee, Given.Arguments.size());
  return Definition ? inlineCall(Definition, nullptr, Given.Arguments, Given.Result) : Value();
}

bool Lowerer::canRefer(const ValueDecl *D) {
  const auto *V = dyn_cast<VarDecl>(D);
  // The address of a function, or of a static in it, makes Clang generate its code.
  if (!MayBeUnlinked || !(V ? V->isStaticLocal() || !V->hasDefinition() : isa<FunctionDecl>(D)))
    return true;
  refuse(Reason::UnsupportedConstruct,
         "'" + D->getNameAsString() + "' in a class of which this file makes no object");
  return false;
}

Value Lowerer::callTarget(const CallTarget &Target, const Passed &Given) {
  if (!isOfThisFile(Target.Function))
    return inFileOf(Target.Function, Given, [&](Lowerer &There, const Passed &With) {
      return There.callTarget(Target, With);
    });
  if (!Target.Function->isCXXInstanceMember())
    return callByName(Target.Function, Given);
  const auto *Method = cast<CXXMethodDecl>(Target.Function);
  if (Method->isVirtual() && Target.Points.empty())
    return callVirtual(Method, Method->getParent(), Given);
  const FunctionDecl *Definition = definitionOf(Method, Given.Arguments.size());
  if (!Definition)
    return {};
  llvm::SaveAndRestore Unsure(MayBeUnlinked, MayBeUnlinked || !Target.IsEmitted);
  const Expr *This = Target.ThisOffset ? B.field(Given.This, Target.ThisOffset, "", 0) : Given.This;
  return adjustResult(inlineCall(Definition, This, Given.Arguments, Given.Result), Target.Returned);
}

std::vector<Lowerer::Branch> Lowerer::lowerTargets(const Dispatch &Call,
                                                   ArrayRef<CallTarget> Targets,
                                                   const Passed &Given, Value Result) {
  std::vector<Branch> Lowered;
  const Expr *Tested = Call.MemberPointer ? Call.MemberPointer : Given.This;
  if (Call.IsVirtual)
    Tested = loadRaw(Type::U64, virtualPointerAt(Ctx, Given.This));
  unsigned Start = Emitted;
  for (const CallTarget &Target : Targets) {
    if (Aborted)
      break;
    // The limit is brought near, so that a huge target is given up early.
    unsigned Before = Emitted, Limit = std::min(Start + MostGuessed, MaxStatements);
    unsigned Skipped = Lowered.empty() ? 0 : MaxStatements - Limit;
    Emitted += Skipped;
    Active.back().IsEnteredAgain = false;
    Stmts Code = nested([&] { assignTo(Result, callTarget(Target, Given)); });
    Emitted -= Skipped;
    if (Aborted && Targets.size() > 1) {
      Aborted.reset();
      Emitted = Before;
      continue;
    }
    Choice.note(Target, Code, Here, Targets.size());
    const Expr *Matches = B.boolean(false);
    if (!Call.IsVirtual)
      Matches = B.binary(Op::Eq, Tested, functionAddress(Target.Function));
    for (AddressPoint Point : Target.Points)
      Matches = B.logicalOr(Matches, B.binary(Op::Eq, Tested, addressAt(Point)));
    Lowered.push_back(
        {&Target, Matches, std::move(Code), Emitted - Before, Active.back().IsEnteredAgain});
  }
  return Lowered;
}

void Lowerer::chain(std::vector<Branch> Lowered, Stmts Otherwise) {
  for (Branch &Next : llvm::reverse(Lowered)) {
    Stmt Link = Stmt::branch(Next.Matches, std::move(Next.Code), std::move(Otherwise));
    Link.Where = Here;
    Otherwise.clear();
    Otherwise.push_back(std::move(Link));
  }
  append(*Out, std::move(Otherwise));
}

// Targets may make the same call again, as the nodes of a tree do. Inlining each into all the
// others would explode, so together they form one recursive function. The leaves stay out of it.
Value Lowerer::dispatch(const Dispatch &Call, ArrayRef<CallTarget> Targets, const Passed &Given) {
  QualType T = Call.Shape->getReturnType();
  Value Result = temporaries(T);
  auto Unknown = [&] {
    return Stmts{
        IR.exit(Call.Subject + " leads to code that is not visible or cannot run here", Here)};
  };
  auto Test = [&](ArrayRef<CallTarget> Some, const Passed &With, Value Into, Stmts Otherwise) {
    Active.push_back({.IsDispatch = true});
    chain(lowerTargets(Call, Some, With, Into), std::move(Otherwise));
    Active.pop_back();
  };
  if (Activation *Outer = Call.MemberPointer ? nullptr : findActive(Call.Key)) {
    ArrayRef<CallTarget> Leaves = Outer->Leaves;
    Stmts Again = nested([&] { assignTo(Result, enterAgain(*Outer, Call.Shape, Given)); });
    Test(Leaves, Given, Result, std::move(Again));
    return Result;
  }

  Active.push_back({.Key = Call.Key, .IsDispatch = true});
  std::vector<Branch> Lowered = lowerTargets(Call, Targets, Given, Result);
  Active.pop_back();
  if (llvm::none_of(Lowered, [](const Branch &A) { return A.Recurs; })) {
    if (Lowered.empty())
      refuse(Reason::IndirectCall, Call.Subject);
    else
      chain(std::move(Lowered), Unknown());
    return Result;
  }

  std::vector<CallTarget> Leaves, Nodes;
  unsigned Repeated = 0;
  llvm::erase_if(Lowered, [&](const Branch &A) {
    bool IsLeaf = !A.Recurs && (Repeated += A.Size) <= MostRepeated;
    (IsLeaf ? Leaves : Nodes).push_back(*A.Target);
    Emitted -= IsLeaf ? 0 : A.Size;
    return !IsLeaf;
  });
  auto Body = [&](const Passed &Inside) {
    Value Own = temporaries(T);
    Test(Nodes, Inside, Own, Unknown());
    return Own;
  };
  Activation Tree = {.Key = Call.Key, .IsDispatch = true, .Leaves = Leaves};
  Stmts Rest = nested([&] { assignTo(Result, enterRecursion(Tree, Call.Shape, Given, Body)); });
  chain(std::move(Lowered), std::move(Rest));
  return Result;
}

Value Lowerer::callVirtual(const CXXMethodDecl *Method, const CXXRecordDecl *Class,
                           const Passed &Given) {
  std::vector<CallTarget> Targets = Choice.ofMethod(Method, Class);
  Choice.narrow(Targets);
  return dispatch({{Method->getCanonicalDecl(), Class->getCanonicalDecl()},
                   Method,
                   "the virtual function '" + Method->getNameAsString() + "'",
                   /*IsVirtual=*/true},
                  Targets, Given);
}

const FunctionDecl *Lowerer::shapeOf(QualType T, StringRef Name, SourceLocation Where) {
  FunctionDecl *F = FunctionDecl::Create(Ctx, Ctx.getTranslationUnitDecl(), Where, Where,
                                         &Ctx.Idents.get(Name), T, nullptr, SC_Extern);
  SmallVector<ParmVarDecl *> Parameters;
  for (QualType Own : T->castAs<FunctionProtoType>()->param_types())
    Parameters.push_back(
        ParmVarDecl::Create(Ctx, F, {}, {}, nullptr, Own, nullptr, SC_None, nullptr));
  F->setParams(Parameters);
  return F;
}

std::vector<CallTarget> Lowerer::targetsOf(const CallExpr *E, QualType T,
                                           const CXXRecordDecl *Class) {
  // Without a prototype, each target may want its arguments converted in another way.
  if (!T->isFunctionProtoType() && E->getNumArgs())
    return {};
  std::vector<CallTarget> Targets = Choice.ofPointer(Ctx, T, Class);
  llvm::erase_if(Targets, [&](const CallTarget &Target) {
    const FunctionDecl *F = Target.Function;
    const FunctionDecl *Definition = F->getDefinition() ? F->getDefinition() : F;
    return F->isVariadic() || F->isNoReturn() || Definition->getNumParams() != E->getNumArgs() ||
           (E->getNumArgs() && !F->getLangOpts().CPlusPlus && !Definition->hasWrittenPrototype()) ||
           !(F->hasBody() || (Class && cast<CXXMethodDecl>(F)->isVirtual()) || isLibrary(F) ||
             Others.definitionOf(F));
  });
  // What the loop itself names is the likeliest.
  moveToFront(Targets, [&](const CallTarget &Target) {
    return llvm::is_contained(llvm::make_second_range(Functions), Target.Function);
  });
  Choice.narrow(Targets);
  for (CallTarget &Target : Targets)
    if (const FunctionDecl *Definition = Target.Function->getDefinition())
      Target.Function = Definition;
  return Targets;
}

Value Lowerer::callPointer(const CallExpr *E, const Place *Result) {
  const clang::Expr *Callee = E->getCallee()->IgnoreParens();
  Dispatch Call = {.Subject = "a function pointer"};
  std::vector<CallTarget> Targets;
  const Expr *This = nullptr;
  if (Callee->getType()->isFunctionPointerType()) {
    QualType T = Callee->getType()->getPointeeType();
    This = hold(value(Callee).Low, "target");
    Call.Key = {T.getCanonicalType().getTypePtr(), nullptr};
    Targets = targetsOf(E, T, nullptr);
  } else if (const auto *Bound = dyn_cast<BinaryOperator>(Callee); Bound && Bound->isPtrMemOp()) {
    const auto *T = Bound->getRHS()->getType()->castAs<MemberPointerType>();
    This = objectOf(Bound).Address;
    Value Member = hold(value(Bound->getRHS()));
    This = hold(B.index(This, B.convert(Member.High, Type::I64)));
    Call.MemberPointer = B.convert(Member.Low, Type::Ptr);
    Call.Subject = "a pointer to a member function";
    Targets = targetsOf(E, T->getPointeeType(), T->getMostRecentCXXRecordDecl());
  }
  if (Targets.empty())
    return refuse(Reason::IndirectCall, Call.Subject);
  Call.Shape = isOfThisFile(Targets[0].Function) ? Targets[0].Function
                                                 : shapeOf(Callee->getType()->getPointeeType());
  Passed Given = {This, passArguments(Call.Shape, {E->getArgs(), E->getNumArgs()}), Result};
  return dispatch(Call, Targets, Given);
}

} // namespace parloop
