#include "compiler/frontend/lower/Lowerer.h"

#include "compiler/frontend/Candidates.h"
#include "compiler/frontend/OpenMPLoop.h"
#include "compiler/frontend/lower/Lower.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop {

Outcome lowerLoop(LoopIR &IR, const MarkedLoop &Marked, LocalVariables &Locals,
                  TargetChoice &Choice, std::vector<const clang::Expr *> &Sources) {
  Captures Outside(IR, Marked, Locals, Choice.Others, Sources);
  Outcome Refused = Lowerer(IR, Marked.Function->getASTContext(), Outside, Choice).run(Marked);
  return Refused ? Refused : Outside.Refused;
}

static void forEachLabel(const clang::Stmt *S, llvm::function_ref<void(const LabelDecl *)> Visit) {
  if (const auto *Labelled = dyn_cast<LabelStmt>(S))
    Visit(Labelled->getDecl());
  for (const clang::Stmt *Child : S->children())
    if (Child && !isa<clang::Expr>(Child))
      forEachLabel(Child, Visit);
}

Outcome Lowerer::run(const MarkedLoop &Marked) {
  LoopParts Parts(Marked.Loop);
  if (Parts.TestsLast || Parts.ConditionVariable || isEnteredByJump(Marked.Function, Marked.Loop))
    return Refusal{Reason::NotCounted};
  if (Marked.OpenMP && !Marked.OpenMP->Obstacle.empty())
    return Refusal{Reason::UnsupportedConstruct, Marked.OpenMP->Obstacle};
  Parts.Init.clear();
  readFloatOptions(Marked.Function);
  Frame Root;
  Current = &Root;
  forEachLabel(Parts.Body, [&](const LabelDecl *Inner) { Root.Labels[Inner] = 0; });
  Here = toSite(Marked.Loop->getBeginLoc());
  IR.Label = B.label();
  IR.Body = nested([&] { loop(Parts, IR.Label); });
  Current = nullptr;
  return Aborted;
}

Lowerer::Visit::Visit(Lowerer &L, const clang::Stmt *S) : L(L), Outer(L.Here) {
  if (++L.SyntaxDepth > MaxSyntaxDepth && !L.Aborted)
    L.Aborted = Refusal{Reason::TooDeep, {}, L.Here};
  if (L.Current->LibraryCall || L.Aborted)
    return;
  // An operator's own place is enough, and finding the range of a long chain would walk all of it.
  const auto *Operator = dyn_cast<BinaryOperator>(S);
  SourceRange Range = Operator ? Operator->getOperatorLoc() : S->getSourceRange();
  if (Range.isValid())
    L.Here = L.Others.siteOf(L.Ctx, Range);
}

Lowerer::Visit::~Visit() {
  --L.SyntaxDepth;
  L.Here = Outer;
}

void Lowerer::emit(Stmt S) {
  if (++Emitted > MaxStatements && !Aborted)
    Aborted = Refusal{Reason::TooLarge};
  if (!S.Where)
    S.Where = Here;
  Out->push_back(std::move(S));
}

Stmts Lowerer::nested(llvm::function_ref<void()> Fill) {
  Stmts List;
  llvm::SaveAndRestore Into(Out, &List);
  Fill();
  return List;
}

const Expr *Lowerer::hold(const Expr *E, const Twine &Name) {
  if (E->Operands.empty())
    return E;
  Var *Temporary = B.variable(Name, E->Ty);
  Temporary->IsTemporary = true;
  emit(Stmt::assign(Temporary, E));
  return B.read(Temporary);
}

Value Lowerer::hold(Value V) {
  return {V.Low ? hold(V.Low) : nullptr, V.High ? hold(V.High) : nullptr};
}

Value Lowerer::temporaries(QualType T, const Twine &Name) {
  if (T.isNull() || T->isVoidType() || isAggregate(T))
    return {};
  Type Part = partType(T).value_or(Type::I32);
  return {B.read(B.variable(Name, Part)), isPair(T) ? B.read(B.variable(Name, Part)) : nullptr};
}

void Lowerer::assignTo(Value Temporaries, Value V) {
  // A value is missing where its expression never completes.
  if (Temporaries.Low && V.Low)
    emit(Stmt::assign(Temporaries.Low->Variable, V.Low));
  if (Temporaries.High && V.High)
    emit(Stmt::assign(Temporaries.High->Variable, V.High));
}

Value Lowerer::choose(const Expr *Condition, QualType T, llvm::function_ref<Value()> Then,
                      llvm::function_ref<Value()> Else) {
  Value Result = temporaries(T);
  if (Condition->is(Op::Const)) {
    Value Chosen = Condition->Imm ? Then() : Else();
    return Chosen.Low ? Chosen : Result;
  }
  Stmts First = nested([&] { assignTo(Result, Then()); });
  Stmts Second = nested([&] { assignTo(Result, Else()); });
  emit(Stmt::branch(Condition, std::move(First), std::move(Second)));
  return Result;
}

void Lowerer::repeat(const Expr *Count, llvm::function_ref<void(const Expr *)> Body) {
  Var *Counter = B.variable("k", Type::I64);
  Stmts Inner = nested([&] { Body(B.read(Counter)); });
  appendCountedLoop(B, *Out, Counter, B.constant(Type::I64, 0), B.convert(Count, Type::I64),
                    B.constant(Type::I64, 1), std::move(Inner));
}

void Lowerer::repeatOrUnroll(uint64_t Count, llvm::function_ref<void(const Expr *)> Body) {
  if (Count > 16)
    return repeat(B.constant(Type::I64, Count), Body);
  for (uint64_t I = 0; I < Count && !Aborted; ++I)
    Body(B.constant(Type::I64, I));
}

Place Lowerer::allocate(QualType T, const Twine &Name) {
  if (T->isIncompleteType()) {
    refuse(Reason::UnsupportedType, T.getAsString(Ctx.getPrintingPolicy()));
    return unknownPlace(T);
  }
  const Expr *Size = sizeInBytes(T);
  // Each call of a recursive function may want another size.
  if (!T->isConstantSizeType() && BeforeRecursion)
    return Cleanups
        .emplace_back(Cleanup{.Object = placeAt(allocateBlock(Size), T), .IsBlock = true})
        .Object;
  Memory *Object = B.memory(Name, Memory::Kind::Private, Size->Imm);
  Object->Loop = InnermostLoop;
  if (!T->isConstantSizeType())
    return placeAt(newBlock(Object, Size), T);
  ObjectsInUse.push_back(Object);
  return placeAt(B.object(Object), T);
}

void Lowerer::exitIf(const Expr *Condition, const Twine &Clause) {
  emit(Stmt::branch(Condition, {IR.exit(Clause, Here)}));
}

Value Lowerer::refuse(Reason Why, const Twine &Subject, QualType T) {
  IR.Obstacles.push_back({Why, Subject.str(), Here});
  emit({.Is = Stmt::Kind::Obstacle,
        .ObstacleIndex = static_cast<unsigned>(IR.Obstacles.size() - 1)});
  return temporaries(T);
}

Value Lowerer::unsupported(const clang::Stmt *S) {
  const auto *E = dyn_cast<clang::Expr>(S);
  QualType T = E && E->isPRValue() ? E->getType() : QualType();
  if (isa<AtomicExpr>(S))
    return refuse(Reason::VolatileOrAtomic, "an atomic operation", T);
  StringRef What = isa<AsmStmt>(S)      ? "inline assembly"
                   : isa<SwitchCase>(S) ? "a case label inside another statement"
                   : E                  ? "this kind of expression"
                                        : "this kind of statement";
  return refuse(Reason::UnsupportedConstruct, What, T);
}

Place Lowerer::unknownPlace(QualType T) { return {B.read(B.variable("t", Type::Ptr)), T}; }

bool isAggregate(QualType T) { return T->isRecordType() || T->isArrayType() || isLaneVector(T); }

bool isShortFloat(QualType T) {
  return T->isHalfType() || T->isFloat16Type() || T->isBFloat16Type();
}

const clang::Expr *unwrap(const clang::Expr *E) {
  for (;;) {
    E = E->IgnoreParens();
    if (const auto *Cleanups = dyn_cast<ExprWithCleanups>(E))
      E = Cleanups->getSubExpr();
    else if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
      E = Default->getExpr();
    else if (const auto *Argument = dyn_cast<SubstNonTypeTemplateParmExpr>(E))
      E = Argument->getReplacement();
    else if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E))
      E = Rewritten->getSemanticForm();
    else if (const auto *Pack = dyn_cast<PackIndexingExpr>(E))
      E = Pack->getSelectedExpr();
    else if (const auto *List = dyn_cast<InitListExpr>(E); List && List->isTransparent())
      E = List->getInit(0);
    else
      return E;
  }
}

} // namespace parloop
