#include "compiler/frontend/Attributes.h"
#include "compiler/frontend/host/Walker.h"
#include "compiler/frontend/lower/LocalVariables.h"
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/Attr.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace parloop::host {

void Walker::noteUpdate(const Stmt *S) {
  auto [Known, IsNew] = Found.Updates.try_emplace(S);
  if (!IsNew || !(Known->second = matchUpdate(S, Ctx)))
    return;
  if (!Current->Caller)
    Found.OwnUpdates.insert(&*Known->second);
  // The statements under `if (x < low)` are its own, whatever else they look like.
  for (const Expr *Name : Known->second->Mentions)
    Mentions.try_emplace(Name, &*Known->second, false);
  for (const Expr *Name : Known->second->Companions)
    Mentions.try_emplace(Name, &*Known->second, true);
}

void Walker::discard(const Expr *E) {
  if (const auto *Comma = dyn_cast<BinaryOperator>(bare(E)); Comma && Comma->isCommaOp()) {
    discard(Comma->getLHS());
    return discard(Comma->getRHS());
  }
  noteUpdate(E);
  SaveAndRestore Unused(Discarded, bare(E));
  if (E->isGLValue())
    place(E);
  else
    value(E);
}

void Walker::jump(State *To, StringRef Keyword) {
  if (!To)
    return refuse(Reason::LeavesEarly, Keyword);
  join(*To, Now);
  Now.IsReached = false;
  Current->HasJumped = true;
}

/// The counter of `for (j = a; j < b; ++j)` and the like, with a symbol that knows its range.
std::optional<Walker::Contents> Walker::innerCounter(const LoopParts &Inner, const State &Before) {
  const auto *Test = Inner.Condition ? dyn_cast<BinaryOperator>(bare(Inner.Condition)) : nullptr;
  const auto *Step = Inner.Step ? dyn_cast<UnaryOperator>(bare(Inner.Step)) : nullptr;
  if (!Test || !Test->isRelationalOp() || !Step || !Step->isIncrementDecrementOp() ||
      Test->HasSideEffects(Ctx, /*IncludePossibleEffects=*/false))
    return std::nullopt;
  const auto *Name = dyn_cast<DeclRefExpr>(bare(Test->getLHS()));
  bool Ascends = Test->getOpcode() == BO_LT || Test->getOpcode() == BO_LE;
  if (!Name || !Name->getType()->isIntegerType() || Ascends != Step->isIncrementOp() ||
      bare(Step->getSubExpr())->getReferencedDeclOfCallee() != Name->getDecl())
    return std::nullopt;
  Place At = variable(Name);
  auto Start = Before.Stored.find(At.key());
  if (Start == Before.Stored.end())
    return std::nullopt;
  bool IsStrict = Test->getOpcode() == BO_LT || Test->getOpcode() == BO_GT;
  Number First = Start->second.Holds.N;
  Number Last = value(Test->getRHS()).N + Number::constant(!IsStrict ? 0 : Ascends ? -1 : 1);
  if (!First.IsExact || !Last.IsExact)
    return std::nullopt;
  Number Own = invariant(llvm::utohexstr(reinterpret_cast<uintptr_t>(Step)) + First.key() + ".." +
                             Last.key(),
                         {.Range = Ascends ? std::pair(First, Last) : std::pair(Last, First)});
  Own.Varies = std::max(Variation::Inner, First.Varies);
  return Contents{At, {Own}};
}

/// Whether it is `for (...; j < v.size(); ++j)`, with a body that leaves `j` alone.
static bool countsElements(const LoopParts &Inner) {
  const auto *Test = Inner.Condition ? dyn_cast<BinaryOperator>(bare(Inner.Condition)) : nullptr;
  const auto *Step = Inner.Step ? dyn_cast<UnaryOperator>(bare(Inner.Step)) : nullptr;
  if (!Test || Test->getOpcode() != BO_LT || !Step || !Step->isIncrementOp())
    return false;
  const auto *Name = dyn_cast<DeclRefExpr>(bare(Test->getLHS()));
  const auto *Size = dyn_cast<CXXMemberCallExpr>(bare(Test->getRHS()->IgnoreCasts()));
  VariableUses Body;
  Body.add(Inner.Body);
  return Name && Size && Size->getMethodDecl() && isLibrary(Size->getRecordDecl()) &&
         bare(Step->getSubExpr())->getReferencedDeclOfCallee() == Name->getDecl() &&
         !Body.isAssigned(Name->getDecl()) && !Body.escaping(Name->getDecl());
}

/// Runs the body until what is known at its top holds for every pass.
void Walker::loop(const Stmt *S) {
  LoopParts Inner(const_cast<Stmt *>(S));
  Found.IsLight = false;
  for (const Stmt *Init : Inner.Init)
    statement(Init);
  State Before = Now, Top = Now, Exits, Continues;
  size_t Recorded = Found.Accesses.size();
  SaveAndRestore Breaks(Current->Breaks, &Exits), Continued(Current->Continues, &Continues);
  SaveAndRestore Inside(Conditions, Conditions + 1);
  bool HasJumped = Current->HasJumped, IsCounted = true, IsBounded = false;
  auto Test = [&] {
    statement(Inner.ConditionVariable);
    if (Inner.Condition) {
      value(Inner.Condition);
      join(Exits, Now);
    }
  };
  for (bool HasSettled = false; !HasSettled && mayGoOn();) {
    Found.Accesses.resize(Recorded);
    Exits = Continues = unreached();
    Now = Top;
    if (!Inner.TestsLast)
      Test();
    std::optional<Contents> Own = IsCounted ? innerCounter(Inner, Before) : std::nullopt;
    if (Own)
      Now.Stored[Own->At.key()] = *Own;
    IsBounded = Own.has_value();
    {
      SaveAndRestore Implicit(IsInRange, true);
      statement(Inner.Element);
    }
    statement(Inner.Body);
    join(Now, Continues);
    HasSettled = !Own || !Now.IsReached || peek(Own->At).isSame(Own->Holds);
    IsCounted &= HasSettled;
    statement(Inner.Step);
    if (Inner.TestsLast)
      Test();
    // The objects of one pass are gone by the next.
    std::erase_if(Now.Stored, [&](const auto &Entry) {
      const Place &At = Entry.second.At;
      return (!At.isOutside() || !At.isFixed()) && !Top.Stored.contains(Entry.first);
    });
    join(Now, Top);
    HasSettled &= llvm::equal(Now.Stored, Top.Stored, [](const auto &A, const auto &B) {
      return A.second.Holds.isSame(B.second.Holds);
    });
    Top = Now;
  }
  if (!(IsCounted && IsBounded) && !isa<CXXForRangeStmt>(S) && !countsElements(Inner))
    note(Found.MayHang, "never end one of its loops");
  Now = Exits;
  Current->HasJumped = HasJumped || Current->Returns.IsReached || !Current->Labels.empty();
}

void Walker::declare(const VarDecl *V) {
  if (!V->hasLocalStorage()) {
    // Whichever iteration comes first gives it its value.
    if (V->isStaticLocal() && V->hasInit() &&
        !V->getInit()->isConstantInitializer(Ctx, V->getType()->isReferenceType()))
      branch([&] {
        size_t Recorded = Found.Accesses.size();
        initialize(fresh(V->getType()), V->getInit());
        for (SmallVector<const Stmt *> Pending = {V->getInit()}; !Pending.empty();) {
          const Stmt *S = Pending.pop_back_val();
          const auto *Name = dyn_cast_or_null<DeclRefExpr>(S);
          if (Name ? Bindings.contains(Name->getDecl()) && !Name->isNonOdrUse()
                   : isa_and_nonnull<CXXThisExpr>(S) && !Current->This.isOutside())
            refuse(Reason::CarriedVariable, V->getName());
          if (S)
            llvm::append_range(Pending, S->children());
        }
        if (Found.Accesses.size() != Recorded || !Ctx.getLangOpts().ThreadsafeStatics)
          doubt("'" + V->getName() + "' is initialised by the first iteration to reach it");
      });
    return;
  }
  for (const auto *Array = Ctx.getAsVariableArrayType(V->getType()); Array;
       Array = Ctx.getAsVariableArrayType(Array->getElementType()))
    value(Array->getSizeExpr());
  if (V->hasAttr<CleanupAttr>())
    doubt("'" + V->getName() + "' has a clean-up function");
  if (V->getType()->isReferenceType()) {
    Bindings[V] = V->hasInit() ? place(V->getInit()) : fresh(V->getType().getNonReferenceType());
  } else {
    Place Own = Bindings[V] = fresh(V->getType());
    if (V->hasInit())
      initialize(Own, V->getInit());
    else if (V->getType()->isScalarType())
      Now.Stored[Own.key()] = {Own, {}};
    destroy(Own);
    if (V->getType().isDestructedType() && libraryTypeOf(V->getType()) == LibraryType::None)
      Destructible[Own.root().Identity] = Own;
  }
  if (const auto *Whole = dyn_cast<DecompositionDecl>(V))
    for (const BindingDecl *Part : Whole->flat_bindings()) {
      if (const VarDecl *Holder = Part->getHoldingVar())
        declare(Holder);
      Bindings[Part] = place(Part->getBinding());
    }
}

void Walker::tryBlock(const CXXTryStmt *S) {
  bool CatchesAll = !S->getHandler(S->getNumHandlers() - 1)->getExceptionDecl();
  SaveAndRestore Inside(Conditions, Conditions + 1);
  State Thrown = Now;
  {
    SaveAndRestore Caught(Handlers, Handlers + CatchesAll);
    Catching.push_back(&Thrown);
    statement(S->getTryBlock());
    Catching.pop_back();
  }
  // The block may have been left at any point.
  for (auto &[Key, Own] : Thrown.Stored)
    if (auto Later = Now.Stored.find(Key);
        Later != Now.Stored.end() && !Later->second.Holds.isSame(Own.Holds))
      Own.Holds = Own.Holds.joined(Later->second.Holds).forgotten();
  join(Thrown, Now);
  State End = Now;
  for (unsigned Index = 0; Index < S->getNumHandlers(); ++Index) {
    Now = Thrown;
    if (const VarDecl *Exception = S->getHandler(Index)->getExceptionDecl())
      Bindings[Exception] = fresh(Exception->getType().getNonReferenceType());
    statement(S->getHandler(Index)->getHandlerBlock());
    join(End, Now);
  }
  Now = End;
}

void Walker::compound(const CompoundStmt *S) {
  // Once an iteration has waited to end the process, it runs alone, and may do anything.
  std::string Clause = Current->Caller ? "" : exitClause(S);
  bool IsFinal =
      !Clause.empty() && !StringRef(Clause).contains("thrown") && isa<Expr>(S->body_front());
  std::optional<Doubt> Before = Found.FirstDoubt;
  std::pair Risks = {Found.MayHang, Found.MayFault};
  size_t Unchecked = Found.Unchecked.size();
  bool WasLight = Found.IsLight;
  for (const Stmt *Child : S->body())
    statement(Child);
  if (!IsFinal)
    return;
  Found.FirstDoubt = Before;
  std::tie(Found.MayHang, Found.MayFault) = Risks;
  Found.Unchecked.resize(Unchecked);
  Found.IsLight = WasLight;
  Found.Turns[cast<Expr>(S->body_front())] = true;
}

void Walker::statement(const Stmt *S) {
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (!S || !mayGoOn())
    return;
  if (const auto *E = dyn_cast<Expr>(S))
    return discard(E);
  switch (S->getStmtClass()) {
  case Stmt::DeclStmtClass:
    for (const Decl *D : cast<DeclStmt>(S)->decls())
      if (const auto *V = dyn_cast<VarDecl>(D))
        declare(V);
    return;
  case Stmt::IfStmtClass: {
    const auto *If = cast<IfStmt>(S);
    noteUpdate(If);
    statement(If->getInit());
    statement(If->getConditionVariableDeclStmt());
    if (std::optional<const Stmt *> Taken = If->getNondiscardedCase(Ctx))
      return statement(*Taken);
    size_t Tested = Found.Accesses.size();
    if (If->getCond())
      value(If->getCond());
    return decide(Tested, [&] { statement(If->getThen()); }, [&] { statement(If->getElse()); });
  }
  case Stmt::ForStmtClass:
  case Stmt::CXXForRangeStmtClass:
  case Stmt::WhileStmtClass:
  case Stmt::DoStmtClass:
    return loop(S);
  case Stmt::SwitchStmtClass: {
    const auto *Switch = cast<SwitchStmt>(S);
    statement(Switch->getInit());
    statement(Switch->getConditionVariableDeclStmt());
    value(Switch->getCond());
    State Entry = Now, Exits = Now;
    for (const SwitchCase *Case = Switch->getSwitchCaseList(); Case;
         Case = Case->getNextSwitchCase())
      Exits.IsReached &= !isa<DefaultStmt>(Case);
    SaveAndRestore Inside(Conditions, Conditions + 1);
    SaveAndRestore Breaks(Current->Breaks, &Exits);
    SaveAndRestore<const State *> Cases(Current->Switch, &Entry);
    Now.IsReached = false;
    statement(Switch->getBody());
    return join(Now, Exits);
  }
  case Stmt::CaseStmtClass:
  case Stmt::DefaultStmtClass:
    if (!Current->Switch)
      return refuse(Reason::UnsupportedConstruct, "a case label of a 'switch' around it");
    join(Now, *Current->Switch);
    return statement(cast<SwitchCase>(S)->getSubStmt());
  case Stmt::BreakStmtClass:
    return jump(Current->Breaks, "break");
  case Stmt::ContinueStmtClass:
    return jump(Current->Continues, "continue");
  case Stmt::ReturnStmtClass:
    if (const Expr *E = cast<ReturnStmt>(S)->getRetValue(); E && Current->Caller) {
      Value V = E->isGLValue() ? Value{.Target = place(E)} : value(E);
      Current->Result = Current->Result ? Current->Result->joined(V) : V;
    }
    return jump(Current->Caller ? &Current->Returns : nullptr, "return");
  case Stmt::GotoStmtClass: {
    const auto *Goto = cast<GotoStmt>(S);
    const SourceManager &Sources = Ctx.getSourceManager();
    SourceLocation Label = Goto->getLabel()->getLocation();
    bool IsBackwards = Sources.isBeforeInTranslationUnit(Label, Goto->getGotoLoc());
    if (!IsBackwards ||
        (!Current->Caller && Sources.isBeforeInTranslationUnit(Label, Parts.Body->getBeginLoc())))
      return jump(&Current->Labels.try_emplace(Goto->getLabel(), unreached()).first->second, "");
    doubt("it jumps backwards");
    State Ignored = unreached();
    return jump(&Ignored, "");
  }
  case Stmt::LabelStmtClass:
    if (auto Known = Current->Labels.find(cast<LabelStmt>(S)->getDecl());
        Known != Current->Labels.end())
      join(Now, std::exchange(Known->second, unreached()));
    return statement(cast<LabelStmt>(S)->getSubStmt());
  case Stmt::CXXTryStmtClass:
    return tryBlock(cast<CXXTryStmt>(S));
  case Stmt::AttributedStmtClass:
    for (const Attr *A : cast<AttributedStmt>(S)->getAttrs())
      Found.HasMarks |=
          isa<AnnotateAttr>(A) && cast<AnnotateAttr>(A)->getAnnotation() == ParallelMark;
    return statement(cast<AttributedStmt>(S)->getSubStmt());
  case Stmt::NullStmtClass:
    return;
  case Stmt::CompoundStmtClass:
    return compound(cast<CompoundStmt>(S));
  case Stmt::GCCAsmStmtClass: {
    const auto *Assembly = cast<GCCAsmStmt>(S);
    doubt("it has inline assembly");
    for (const Expr *Input : Assembly->inputs())
      value(Input);
    for (unsigned Index = 0; Index < Assembly->getNumOutputs(); ++Index)
      change(place(Assembly->getOutputExpr(Index)), Assembly->getOutputExpr(Index),
             Assembly->isOutputPlusConstraint(Index) ? Access::Modify : Access::Overwrite);
    if (!Assembly->isAsmGoto())
      return;
    break;
  }
  default:
    if (const auto *Directive = dyn_cast<OMPExecutableDirective>(S)) {
      if (isa<OMPAtomicDirective>(S) || (Current->Caller && !isa<OMPSimdDirective>(S))) {
        Found.Synchronizes = true;
        return doubt("it has an OpenMP directive");
      }
      Found.Synchronizes |= isa<OMPCriticalDirective>(S);
      if (isa<OMPSimdDirective, OMPCriticalDirective>(S) &&
          !Directive->hasClausesOfKind<OMPPrivateClause>() &&
          !Directive->hasClausesOfKind<OMPLinearClause>())
        return statement(Directive->getRawStmt());
    }
  }
  if (Current->Caller)
    doubt("it calls a function that cannot be followed");
  else
    refuse(Reason::UnsupportedConstruct, "this kind of statement");
}

} // namespace parloop::host
