// Statements and declarations.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/Attr.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace parloop {

static bool mayJump(const clang::Stmt *S) {
  return S && (isa<BreakStmt, ContinueStmt, GotoStmt, ReturnStmt, LabelStmt, SwitchCase>(S) ||
               (!isa<clang::Expr>(S) && llvm::any_of(S->children(), mayJump)));
}

std::string exitClause(const clang::Stmt *S) {
  if (const auto *Block = dyn_cast<CompoundStmt>(S)) {
    for (const auto &[Position, Child] : llvm::enumerate(Block->body()))
      if (std::string Clause = isa<clang::Expr>(Child) ? exitClause(Child) : ""; !Clause.empty())
        return llvm::any_of(llvm::make_range(Block->body_begin(), Block->body_begin() + Position),
                            mayJump)
                   ? ""
                   : Clause;
    return "";
  }
  const auto *E = dyn_cast<clang::Expr>(S);
  if (E && isa<CXXThrowExpr>(unwrap(E)))
    return "an exception is thrown";
  const auto *Call = E ? dyn_cast<CallExpr>(unwrap(E)) : nullptr;
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->isNoReturn())
    return "";
  std::string Name = Callee->getNameAsString();
  if (StringRef(Name).contains("assert"))
    return "an assertion fails";
  return StringRef(Name).contains("throw") ? "an exception is thrown" : "'" + Name + "' is called";
}

static bool hasLabel(const clang::Stmt *S) {
  return S && (isa<LabelStmt, SwitchCase>(S) ||
               (!isa<clang::Expr>(S) && llvm::any_of(S->children(), hasLabel)));
}

void Lowerer::statement(const clang::Stmt *S) {
  if (!S)
    return;
  // Templates often return early for a small size, ahead of much code for large ones. Code after a
  // label may still use a variable whose declaration is skipped.
  if (!Out->empty() && Out->back().isJump() && !hasLabel(S)) {
    if (isa<DeclStmt>(S))
      nested([&] { statement(S); });
    return;
  }
  if (const auto *E = dyn_cast<clang::Expr>(S))
    return fullExpression([&] { discard(E); });
  Visit Visiting(*this, S);
  if (!Visiting)
    return;
  // What these declare belongs to the scope around them.
  if (isa<DeclStmt, LabelStmt, AttributedStmt>(S))
    return statementInScope(S);
  scope([&] { statementInScope(S); });
}

void Lowerer::statementInScope(const clang::Stmt *S) {
  switch (S->getStmtClass()) {
  case clang::Stmt::NullStmtClass:
    return;
  case clang::Stmt::CompoundStmtClass: {
    // A block that ends by throwing or aborting is just an exit, since the host then runs all of
    // it.
    if (std::string Clause = exitClause(S); !Clause.empty())
      return emit(IR.exit(Clause, Here));
    const auto *Block = cast<CompoundStmt>(S);
    return sequence({Block->body_begin(), Block->body_end()});
  }
  case clang::Stmt::AttributedStmtClass:
    return statement(cast<AttributedStmt>(S)->getSubStmt());
  case clang::Stmt::LabelStmtClass:
    return statement(cast<LabelStmt>(S)->getSubStmt());
  case clang::Stmt::CXXTryStmtClass: // A throw hands the whole loop back, handlers and all.
    return statement(cast<CXXTryStmt>(S)->getTryBlock());
  case clang::Stmt::DeclStmtClass:
    for (const Decl *D : cast<DeclStmt>(S)->decls()) {
      if (const auto *V = dyn_cast<VarDecl>(D))
        fullExpression([&] { declare(V); });
      else if (const auto *Alias = dyn_cast<TypedefNameDecl>(D))
        bindArrayLengths(Alias->getUnderlyingType());
    }
    return;
  case clang::Stmt::IfStmtClass:
    return ifStatement(cast<IfStmt>(S));
  case clang::Stmt::ForStmtClass:
  case clang::Stmt::CXXForRangeStmtClass:
  case clang::Stmt::WhileStmtClass:
  case clang::Stmt::DoStmtClass:
    return loop(LoopParts(const_cast<clang::Stmt *>(S)), B.label());
  case clang::Stmt::SwitchStmtClass:
    return switchStatement(cast<SwitchStmt>(S));
  case clang::Stmt::BreakStmtClass:
  case clang::Stmt::ContinueStmtClass:
    if (cast<LoopControlStmt>(S)->hasLabelTarget())
      break;
    if (isa<BreakStmt>(S))
      return jump(Stmt::Kind::Break, Current->BreakLabel, "break");
    return jump(Stmt::Kind::Continue, Current->ContinueLabel, "continue");
  case clang::Stmt::GotoStmtClass:
    if (unsigned Label = Current->Labels.lookup(cast<GotoStmt>(S)->getLabel()))
      return jump(Stmt::Kind::Break, Label, "goto");
    if (!Current->Callee && !Current->Labels.contains(cast<GotoStmt>(S)->getLabel()))
      return jump(Stmt::Kind::Break, 0, "goto");
    refuse(Reason::UnsupportedConstruct, "a 'goto' that goes backwards or enters a block");
    return;
  case clang::Stmt::GCCAsmStmtClass: {
    // An `asm` that is only a comment or a compiler fence, as libraries have, does nothing here.
    const auto *Asm = cast<GCCAsmStmt>(S);
    std::string Text = Asm->getAsmString();
    if (vectorAssembly(Asm))
      return;
    if (Asm->children().empty() &&
        (Text.empty() || (Text[0] == '#' && Text.find('\n') == std::string::npos)))
      return;
    break;
  }
  case clang::Stmt::OMPCriticalDirectiveClass:
    return criticalDirective(S);
  case clang::Stmt::OMPAtomicDirectiveClass:
    return atomicDirective(S);
  case clang::Stmt::ReturnStmtClass:
    return returnStatement(cast<ReturnStmt>(S));
  default:
    if (const auto *Directive = dyn_cast<OMPExecutableDirective>(S))
      return directive(Directive);
  }
  unsupported(S);
}

void Lowerer::jump(Stmt::Kind Is, unsigned Label, StringRef Keyword, const VarDecl *Spared) {
  if (Label) {
    unwindTo(Label, Spared);
    return emit(Stmt::jump(Is, Label));
  }
  emit(IR.exit("a '" + Keyword + "' ends it", Here));
  IR.Exits.back().EndsSearch = true;
}

// A forward goto leaves a block that ends just before its label.
void Lowerer::sequence(ArrayRef<const clang::Stmt *> List) {
  auto LabelsOf = [](const clang::Stmt *S) {
    SmallVector<const LabelDecl *, 1> Labels;
    for (; isa<LabelStmt>(S); S = cast<LabelStmt>(S)->getSubStmt())
      Labels.push_back(cast<LabelStmt>(S)->getDecl());
    return Labels;
  };
  for (const clang::Stmt *S : List)
    for (const LabelDecl *Label : LabelsOf(S))
      Current->Labels[Label] = B.label();
  // A jump cannot pass the declaration of an object with a destructor, so it keeps all that this
  // list has made so far.
  auto KeepObjects = [&](ArrayRef<const clang::Stmt *> Later) {
    for (const clang::Stmt *S : Later)
      for (const LabelDecl *Label : LabelsOf(S))
        CleanupsAt[Current->Labels[Label]] = Cleanups.size();
  };
  auto Labelled = llvm::to_vector(
      llvm::make_filter_range(List, [](const clang::Stmt *S) { return isa<LabelStmt>(S); }));
  size_t Start = Out->size();
  for (const clang::Stmt *S : List) {
    for (const LabelDecl *Label : LabelsOf(S)) {
      auto First = Out->begin() + static_cast<ptrdiff_t>(Start);
      Stmts Before(std::make_move_iterator(First), std::make_move_iterator(Out->end()));
      Out->resize(Start);
      emit(Stmt::block(Current->Labels[Label], std::move(Before)));
      Current->Labels[Label] = 0;
    }
    KeepObjects(Labelled);
    statement(S);
  }
}

void Lowerer::ifStatement(const IfStmt *S) {
  if (S->isConsteval())
    return statement(S->isNegatedConsteval() ? S->getThen() : S->getElse());
  statement(S->getInit());
  statement(S->getConditionVariableDeclStmt());
  if (std::optional<const clang::Stmt *> Kept = S->getNondiscardedCase(Ctx))
    return statement(*Kept);
  auto Branch = [this](const clang::Stmt *Body) {
    scope([&] { statement(Body); });
    return Value();
  };
  choose(
      fullCondition(S->getCond()), {}, [&] { return Branch(S->getThen()); },
      [&] { return Branch(S->getElse()); });
}

/// The `i--` of a test such as `i-- > 0` or `n--`.
static const UnaryOperator *postfixInTest(const clang::Expr *Test, const ASTContext &Ctx) {
  Test = Test->IgnoreParenImpCasts();
  if (const auto *Compare = dyn_cast<BinaryOperator>(Test);
      Compare && Compare->isComparisonOp() && Compare->getRHS()->isEvaluatable(Ctx))
    Test = Compare->getLHS()->IgnoreParenImpCasts();
  const auto *Postfix = dyn_cast<UnaryOperator>(Test);
  return Postfix && Postfix->isPostfix() && isa<DeclRefExpr>(Postfix->getSubExpr()) ? Postfix
                                                                                    : nullptr;
}

static SmallVector<const clang::Expr *, 2> operandsOfAnd(const clang::Expr *Test) {
  const auto *And = dyn_cast<BinaryOperator>(Test->IgnoreParenImpCasts());
  if (!And || And->getOpcode() != BO_LAnd)
    return {Test};
  SmallVector<const clang::Expr *, 2> Operands = operandsOfAnd(And->getLHS());
  Operands.append(operandsOfAnd(And->getRHS()));
  return Operands;
}

void Lowerer::loop(const LoopParts &Parts, unsigned Label) {
  for (const clang::Stmt *S : Parts.Init)
    statement(S);
  bool IsMarked = Label == IR.Label;
  // Such a test becomes `i > 0`, with the decrement after it whichever way it went.
  const UnaryOperator *Postfix =
      Parts.Condition && !Parts.TestsLast ? postfixInTest(Parts.Condition, Ctx) : nullptr;
  unsigned After = Postfix ? scopeLabel() : Label;
  size_t Outer = CleanupsAt[Label] = Cleanups.size();

  SaveAndRestore InLoop(InnermostLoop, Label);
  SaveAndRestore Break(Current->BreakLabel, IsMarked ? 0 : After);
  SaveAndRestore Continue(Current->ContinueLabel, Label);
  auto Test = [&] {
    statement(Parts.ConditionVariable);
    if (!Parts.Condition)
      return;
    SaveAndRestore Defer(DeferredIncrement, Postfix);
    // A search's bound must stand apart from its other tests.
    using Tests = SmallVector<const clang::Expr *, 2>;
    for (const clang::Expr *Own :
         IsMarked ? operandsOfAnd(Parts.Condition) : Tests{Parts.Condition}) {
      const Expr *Ends = B.logicalNot(fullCondition(Own));
      emit(Stmt::branch(Ends, nested([&] { jump(Stmt::Kind::Break, Label, "break"); })));
    }
  };
  Stmts Body = nested([&] {
    scope([&] {
      if (!Parts.TestsLast)
        Test();
      if (Parts.Step && Cleanups.size() > Outer)
        refuse(Reason::UnsupportedConstruct, "an object with a destructor in the test of a 'for'");
      statement(Postfix);
      statement(Parts.Element);
      for (const VarDecl *V : IsMarked ? Outside.reusedVectors() : SmallVector<const VarDecl *>()) {
        // An empty vector is three null pointers.
        Place Own = allocate(V->getType(), V->getName());
        copyObject(Own, nullptr);
        Current->Addresses[V] = Own.Address;
        destroyLater(Own, V);
        IR.Privatized.push_back(V->getNameAsString());
      }
      if (IsMarked && Outside.openMP())
        privatize(*Outside.openMP());
      statement(Parts.Body);
    });
  });
  Stmts Step = nested([&] { Parts.TestsLast ? Test() : statement(Parts.Step); });
  Stmt Loop = Stmt::loop(Label, B.boolean(true), std::move(Body), std::move(Step));
  if (!Postfix)
    return emit(std::move(Loop));
  emit(Stmt::block(After, nested([&] {
                     emit(std::move(Loop));
                     statement(Postfix);
                   })));
}

namespace {
/// The statements that follow one or more labels of a switch.
struct Arm {
  SmallVector<const SwitchCase *, 1> Labels;
  SmallVector<const clang::Stmt *> Code;
  const Expr *Matches = nullptr;
  Stmts Body;
};
} // namespace

static SmallVector<Arm, 0> armsOf(const SwitchStmt *S) {
  SmallVector<Arm, 0> Arms(1);
  auto Add = [&](const clang::Stmt *Child) {
    if (isa<SwitchCase>(Child))
      Arms.emplace_back();
    for (; isa<SwitchCase>(Child); Child = cast<SwitchCase>(Child)->getSubStmt())
      Arms.back().Labels.push_back(cast<SwitchCase>(Child));
    Arms.back().Code.push_back(Child);
  };
  if (const auto *Block = dyn_cast<CompoundStmt>(S->getBody()))
    llvm::for_each(Block->body(), Add);
  else
    Add(S->getBody());
  return Arms;
}

// Arms that fall into each other form a run; the runs become one chain of `else if`, the default's
// last, so that the analyses see that exactly one is taken.
void Lowerer::switchStatement(const SwitchStmt *S) {
  statement(S->getInit());
  statement(S->getConditionVariableDeclStmt());
  if (!simpleType(Ctx, S->getCond()->getType())) {
    unsupported(S);
    return;
  }
  const Expr *Key = nullptr;
  fullExpression([&] { Key = hold(value(S->getCond()).Low, "choice"); });
  auto Bound = [&](const clang::Expr *E) {
    return B.constant(Key->Ty, E->EvaluateKnownConstInt(Ctx).extOrTrunc(64).getZExtValue());
  };
  unsigned Label = scopeLabel();
  SaveAndRestore Break(Current->BreakLabel, Label);

  SmallVector<Arm, 0> Arms = armsOf(S);
  if (Arms.size() > MaxSyntaxDepth / 2)
    Aborted = Refusal{Reason::TooDeep, {}, Here};
  const Arm *Default = nullptr;
  for (Arm &A : Arms) {
    A.Matches = B.boolean(false);
    for (const SwitchCase *Marker : A.Labels) {
      const auto *Case = dyn_cast<CaseStmt>(Marker);
      if (!Case) {
        Default = &A;
        continue;
      }
      const Expr *Low = Bound(Case->getLHS());
      A.Matches =
          B.logicalOr(A.Matches->Size > 32 ? hold(A.Matches) : A.Matches,
                      Case->getRHS() ? B.logicalAnd(B.binary(Op::Ge, Key, Low),
                                                    B.binary(Op::Le, Key, Bound(Case->getRHS())))
                                     : B.binary(Op::Eq, Key, Low));
    }
    A.Body = nested([&] { scope([&] { sequence(A.Code); }); });
  }

  Stmts Chain;
  SmallVector<std::pair<const Expr *, Stmts>, 0> Runs;
  for (Arm *First = Arms.begin(); First != Arms.end() && !Aborted;) {
    Arm *Last = First;
    while (Last + 1 != Arms.end() && fallsThrough(Last->Body))
      ++Last;
    Stmts Run;
    const Expr *Entered = B.boolean(false);
    for (Arm *A = First; A <= Last; ++A) {
      Entered = hold(B.logicalOr(Entered, A->Matches));
      const Expr *Reached = Entered;
      if (Default && First <= Default && Default <= A) {
        Reached = B.boolean(true);
        for (const Arm *Later = A + 1; Later <= Last; ++Later)
          Reached = hold(B.logicalAnd(Reached, B.logicalNot(Later->Matches)));
      }
      Run.push_back(Stmt::branch(A == Last ? B.boolean(true) : Reached, std::move(A->Body)));
    }
    if (Default && First <= Default && Default <= Last)
      Chain = std::move(Run);
    else
      Runs.emplace_back(Entered, std::move(Run));
    First = Last + 1;
  }
  // If the default cannot be reached, the last run needs no test.
  const auto *Call = Default ? dyn_cast<CallExpr>(Default->Code[0]) : nullptr;
  if (Call && Call->getBuiltinCallee() == Builtin::BI__builtin_unreachable && !Runs.empty() &&
      llvm::all_of(Chain, [](const Stmt &Part) { return Part.Body.empty(); }))
    Chain = Runs.pop_back_val().second;
  for (auto &[Entered, Run] : llvm::reverse(Runs)) {
    Stmt Link = Stmt::branch(Entered, std::move(Run), std::move(Chain));
    Chain.clear();
    Chain.push_back(std::move(Link));
  }
  emit(Stmt::block(Label, std::move(Chain)));
}

void Lowerer::returnStatement(const ReturnStmt *S) {
  const clang::Expr *Result = S->getRetValue();
  const VarDecl *InPlace = S->getNRVOCandidate();
  if (InPlace && !InPlace->isNRVOVariable())
    InPlace = nullptr;
  if (Current->Callee && Result && !InPlace)
    fullExpression([&] {
      if (Current->ResultObject)
        initialize(*Current->ResultObject, Result);
      else if (Current->Callee->getReturnType()->isReferenceType())
        assignTo(Current->Result, {place(Result).Address});
      else
        assignTo(Current->Result, value(Result));
    });
  jump(Stmt::Kind::Break, Current->ReturnLabel, "return", InPlace);
}

void Lowerer::declare(const VarDecl *V) {
  bindArrayLengths(V->getType());
  if (!V->hasLocalStorage()) {
    bool RunsCode = Ctx.getLangOpts().CPlusPlus && V->isStaticLocal() &&
                    ((V->hasInit() && !V->hasConstantInitialization()) || V->needsDestruction(Ctx));
    if (RunsCode && (V->getTLSKind() || isa<DecompositionDecl>(V)))
      refuse(Reason::UnsupportedConstruct,
             "the static variable '" + V->getName() + "', which is initialized on first use");
    else if (RunsCode && canRefer(V))
      exitIf(B.logicalNot(Outside.isInitialized(V)),
             "the static variable '" + V->getName() + "' is initialized");
    return;
  }
  SaveAndRestore Name(Owner,
                      Current->LibraryCall || !V->getIdentifier() ? Owner : V->getNameAsString());
  const clang::Expr *Init = V->getInit();
  if (V->getType()->isReferenceType()) {
    const Expr *Address = place(Init).Address;
    Current->Addresses[V] = Address;
  } else {
    bool IsResult = V->isNRVOVariable() && Current->ResultObject;
    Place Object = IsResult ? *Current->ResultObject : allocate(V->getType(), V->getName());
    if (Object.Address->is(Op::Object) && !IsResult)
      Object.Address->Mem->IsUser = !Current->Callee && !V->isImplicit();
    Current->Addresses[V] = Object.Address;
    // A constant takes Clang's value, since `is_constant_evaluated` is true in its initializer.
    const APValue *Constant =
        Init && V->getType()->isArithmeticType() && V->isUsableInConstantExpressions(Ctx)
            ? V->evaluateValue()
            : nullptr;
    if (std::optional<Value> Known = Constant ? constant(*Constant, V->getType()) : std::nullopt)
      store(Object, *Known);
    else if (Init && !declareLongDouble(Object, V))
      initialize(Object, Init);
    destroyLater(Object, V);
  }
  if (const auto *Whole = dyn_cast<DecompositionDecl>(V))
    for (const BindingDecl *Part : Whole->flat_bindings())
      if (const VarDecl *Holder = Part->getHoldingVar())
        declare(Holder);
}

} // namespace parloop
