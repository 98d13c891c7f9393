#include "compiler/frontend/host/Outliner.h"

#include "parloop/abi/Encoding.h"
#include "parloop/abi/Launch.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop::host {

std::function<Stmt *(VarDecl *)> outline(CompilerInstance &Clang, const MarkedLoop &Marked,
                                         LocalVariables &Locals, const HostBody &Body,
                                         abi::HostLoop Description) {
  auto Builder = std::make_shared<Outliner>(Clang, Marked, Locals, std::move(Description));
  Builder->emitRoutine(Body);
  return [Builder](VarDecl *Result) { return Builder->makeCall(Result); };
}

Outliner::Outliner(CompilerInstance &Clang, const MarkedLoop &Marked, LocalVariables &Locals,
                   abi::HostLoop Description)
    : NodeBuilder(Clang.getASTContext()), Clang(Clang), Marked(Marked), Parts(Marked.Loop),
      Locals(Locals), Description(std::move(Description)) {
  Where = Marked.Loop->getBeginLoc();
  for (const Stmt *Part :
       std::array<const Stmt *, 4>{Parts.Condition, Parts.Step, Parts.Element, Parts.Body})
    LoopUses.add(Part);
  // In a lambda, only its own names say that a variable is captured.
  for (SmallVector<const Stmt *> Pending = {Marked.Loop}; !Pending.empty();) {
    const Stmt *S = Pending.pop_back_val();
    if (const auto *Name = dyn_cast_or_null<DeclRefExpr>(S); Name && !Name->isNonOdrUse())
      Names.try_emplace(llvm::cast<ValueDecl>(Name->getDecl()->getCanonicalDecl()), Name);
    if (const auto *Lambda = dyn_cast_or_null<LambdaExpr>(S))
      llvm::append_range(Pending, Lambda->capture_inits());
    else if (S)
      llvm::append_range(Pending, S->children());
  }
}

void Outliner::replace(Stmt *&Slot, Stmt *By) {
  Undo.emplace_back([&Slot, Old = Slot] { Slot = Old; });
  Slot = By;
}

/// For a node that has parents which cannot be found: types, and OpenMP's helpers.
void Outliner::overwrite(const Expr *Node, Expr *By) {
  std::array<char, sizeof(ImplicitCastExpr)> Old;
  void *Bytes = const_cast<Expr *>(Node);
  std::memcpy(Old.data(), Bytes, Old.size());
  Undo.emplace_back([Bytes, Old] { std::memcpy(Bytes, Old.data(), Old.size()); });
  QualType T = Node->getType();
  ExprValueKind Kind = Node->getValueKind();
  new (Bytes) ImplicitCastExpr(ImplicitCastExpr::OnStack, T, CK_NoOp, By, Kind, {});
}

/// Whether only the stub can tell which object this global is: its thread's, or OpenMP's copy.
bool Outliner::hasCopies(const VarDecl *V) const {
  return V->getTLSKind() != VarDecl::TLS_None ||
         (Names.contains(V) && Locals.uses().isInRegion(Marked.Loop));
}

Outliner::Capture &Outliner::capture(const ValueDecl *D, const Expr *Name) {
  auto [Known, IsNew] = Captures.try_emplace(D);
  Capture &C = Known->second;
  if (!IsNew)
    return C;
  C.Slot = SlotCount++;
  Expr *Slot = operation(valueOf(Slots), BO_Add, word(8 * C.Slot));
  if (!D) {
    QualType T = Name ? Name->getType() : llvm::cast<CXXMethodDecl>(Marked.Function)->getThisType();
    C.Source = CXXThisExpr::Create(Ctx, Where, T, /*IsImplicit=*/true);
    C.Alias =
        local("__this", T, cast(load(objectAt(Slot, Ctx.getSizeType())), T, CK_IntegralToPointer));
    return C;
  }
  const auto *Own = dyn_cast_or_null<DeclRefExpr>(Name ? Name : Names.lookup(D));
  QualType T = Own ? Own->getType() : D->getType().getNonReferenceType();
  // A directive of OpenMP in the loop makes its names look captured.
  bool IsCaptured = Own && Own->refersToEnclosingVariableOrCapture() &&
                    (D->getDeclContext() != Marked.Function || !HasHint ||
                     (isa<VarDecl>(D) && llvm::cast<VarDecl>(D)->isInitCapture()));
  C.Source =
      DeclRefExpr::Create(Ctx, {}, {}, const_cast<ValueDecl *>(D), IsCaptured, Where, T, VK_LValue);
  // A copy keeps the variable's address out of the call, so the original loop optimises as before.
  const auto *V = dyn_cast<VarDecl>(D);
  bool IsOwn = V && V->hasLocalStorage() && V->getDeclContext() == Marked.Function && !IsCaptured &&
               !V->getType()->isReferenceType() && !T.isVolatileQualified() && !T->isAtomicType() &&
               !T->isVariablyModifiedType();
  bool IsWritten = llvm::any_of(Body->Variables, [&](const Variable &Private) {
    return Private.At.Steps.size() == 1 && Private.At.root().Declaration == D;
  });
  bool IsIterator = IsOwn && V->isImplicit() && T.isTriviallyCopyableType(Ctx);
  if (IsOwn && (T->isScalarType() || IsIterator) &&
      Locals.uses().escaping(V) == LoopUses.escaping(V) &&
      (IsWritten || IsIterator || (!LoopUses.escaping(V) && !LoopUses.isAssigned(V))) &&
      Ctx.getTypeAlign(T) <= 64) {
    C.CopiedBytes = sizeOf(T);
    C.IsCopiedBack = IsWritten;
    SlotCount = C.Slot + llvm::divideCeil(C.CopiedBytes, 8);
    C.Alias = local(D->getName(), T.getUnqualifiedType());
  } else {
    C.Alias = local(D->getName(), Ctx.getLValueReferenceType(T),
                    objectAt(load(objectAt(Slot, Ctx.getSizeType())), T));
  }
  if (!IsWritten && !D->isImplicit())
    C.Alias->dropAttrs();
  return C;
}

/// An outside array's length was worked out where it was declared, and only the stub knows it.
void Outliner::visitLengths(QualType T) {
  for (; !T.isNull() && T->isVariablyModifiedType();
       T = T->isArrayType() ? T->getAsArrayTypeUnsafe()->getElementType() : T->getPointeeType()) {
    const auto *Array = dyn_cast_or_null<VariableArrayType>(T->getAsArrayTypeUnsafe());
    Stmt *Length = Array ? Array->getSizeExpr() : nullptr;
    if (!Length)
      continue;
    if (Ctx.getSourceManager().isBeforeInTranslationUnit(Length->getBeginLoc(),
                                                         Parts.Body->getBeginLoc()))
      Lengths.insert(Array->getSizeExpr());
    else
      visit(Length);
  }
}

/// Adds what the routine does before and after some expressions of the body.
void Outliner::wrap(Stmt *&Slot) {
  auto *Original = dyn_cast<Expr>(Slot), *E = Original;
  if (!E)
    return;
  QualType T = E->getType();
  if (auto Turn = Body->Seen.Turns.find(E); Turn != Body->Seen.Turns.end())
    E = sequence(callLibrary("parloop_await_turn", Ctx.VoidTy, {word(Turn->second)}), E);
  if (Body->Locked.contains(Original)) {
    Stmt *&Key = *std::next(Original->child_begin(), 2);
    visit(Key);
    auto *Given = llvm::cast<Expr>(Key);
    replace(Key, objectAt(callLibrary("parloop_lock_keys", Ctx.VoidPtrTy, {addressOf(Given)}),
                          Given->getType()));
    Visited.insert(Key);
    E = objectAt(callLibrary("parloop_unlock_keys", Ctx.VoidPtrTy, {addressOf(E)}), T);
  }
  if (Body->Saved.contains(Original))
    E = objectAt(callLibrary("parloop_save_bytes", Ctx.VoidPtrTy, {addressOf(E), word(sizeOf(T))}),
                 T);
  if (Body->Atomic.contains(Original))
    E = objectAt(addressOf(E), Ctx.getAtomicType(T.getUnqualifiedType()));
  for (const Copy &Own : Copies) {
    if (!Own.Changed || !Own.Of->Changes.contains(Original))
      continue;
    if (Own.Of->Is != Variable::Reduction)
      E = sequence(noteChange(Own), E);
    else
      E = sequence(sequence(E, noteChange(Own)),
                   Original->isGLValue() ? use(Own.Alias) : load(use(Own.Alias)));
  }
  if (E != Original)
    replace(Slot, E);
}

void Outliner::visit(Stmt *&Slot) {
  if (auto *Hint = dyn_cast_or_null<OMPSimdDirective>(Slot)) {
    HasHint = true;
    replace(Slot, Hint->getRawStmt());
  }
  if (auto *This = dyn_cast_or_null<CXXThisExpr>(Slot))
    return replace(Slot, valueOf(capture(nullptr, This).Alias));
  Stmt *S = Slot;
  if (!S || (isa<Expr>(S) && Lengths.contains(llvm::cast<Expr>(S))))
    return;
  wrap(Slot);
  if (!Visited.insert(S).second)
    return;
  if (const auto *E = dyn_cast<Expr>(S))
    visitLengths(E->getType());
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(S))
    visitLengths(Size->getTypeOfArgument());
  if (const auto *Name = dyn_cast<DeclRefExpr>(S))
    Uses.insert(Name);
  if (const auto *Handler = dyn_cast<CXXCatchStmt>(S))
    Declared.insert(Handler->getExceptionDecl());
  if (const auto *Declaration = dyn_cast<DeclStmt>(S))
    for (const Decl *D : Declaration->decls()) {
      Declared.insert(D);
      if (const auto *Whole = dyn_cast<DecompositionDecl>(D))
        Declared.insert_range(Whole->flat_bindings());
      if (const auto *V = dyn_cast<ValueDecl>(D))
        visitLengths(V->getType());
      if (const auto *Alias = dyn_cast<TypedefNameDecl>(D))
        visitLengths(Alias->getUnderlyingType());
    }
  if (const auto *Common = dyn_cast<OpaqueValueExpr>(S)) {
    Stmt *Source = Common->getSourceExpr();
    if (!isa_and_nonnull<CXXThisExpr>(Source))
      visit(Source);
  }
  const auto *Lambda = dyn_cast<LambdaExpr>(S);
  for (Stmt *&Child : S->children())
    if (!Lambda || Child != Lambda->getBody())
      visit(Child);
}

FunctionDecl *Outliner::declareRoutine() {
  QualType Word = Ctx.getSizeType(), Bytes = Ctx.getPointerType(Ctx.CharTy);
  const IdentifierInfo *Parent = Marked.Function->getIdentifier();
  std::string Name;
  for (unsigned Number = 0; Name.empty() || Ctx.Idents.find(Name) != Ctx.Idents.end(); ++Number)
    Name = ((Parent ? Parent->getName() : "loop") + abi::HostRoutineInfix +
            Twine(Description.Line) + "." + Twine(Number))
               .str();
  auto *F =
      FunctionDecl::Create(Ctx, Ctx.getTranslationUnitDecl(), Where, Where, &Ctx.Idents.get(Name),
                           Ctx.getFunctionType(Word, {Bytes, Bytes, Word, Word}, {}), nullptr,
                           SC_Static, Marked.Function->UsesFPIntrin());
  SmallVector<ParmVarDecl *> Parameters;
  for (auto [V, T] : {std::pair(&Slots, Bytes), {&State, Bytes}, {&Count, Word}, {&Task, Word}}) {
    Parameters.push_back(
        ParmVarDecl::Create(Ctx, F, Where, Where, nullptr, T, nullptr, SC_None, nullptr));
    Parameters.back()->setScopeInfo(0, Parameters.size() - 1);
    *V = Parameters.back();
  }
  F->setParams(Parameters);
  F->setImplicit();
  F->addAttr(AsmLabelAttr::CreateImplicit(Ctx, Name));
  // This has its code generated at once.
  F->addAttr(UsedAttr::CreateImplicit(Ctx));
  for (const Attr *A : Marked.Function->attrs())
    if (isa<TargetAttr, NoSanitizeAttr, OptimizeNoneAttr, StrictFPAttr, MinVectorWidthAttr>(A))
      F->addAttr(A->clone(Ctx));
  Memo = variable(Ctx.getTranslationUnitDecl(), Name + ".memo", Ctx.VoidPtrTy);
  Memo->setStorageClass(SC_Static);
  Memo->addAttr(AsmLabelAttr::CreateImplicit(Ctx, Memo->getName()));
  Memo->setInit(cast(integer(0, Ctx.IntTy), Ctx.VoidPtrTy, CK_NullToPointer));
  return F;
}

static bool usesLibcxx(CompilerInstance &Clang) {
  return Clang.getPreprocessor().isMacroDefined("_LIBCPP_VERSION") ||
         llvm::any_of(Clang.getHeaderSearchOpts().UserEntries,
                      [](const auto &Entry) { return StringRef(Entry.Path).ends_with("c++/v1"); });
}

/// Destroys an `exception_ptr`. The library's functions go by their symbols, since the file need
/// not include <exception>.
Expr *Outliner::release(Expr *Exception) {
  return callLibrary(usesLibcxx(Clang) ? "_ZNSt13exception_ptrD1Ev"
                                       : "_ZNSt15__exception_ptr13exception_ptrD1Ev",
                     Ctx.VoidTy, {cast(Exception, Ctx.VoidPtrTy, CK_BitCast)});
}

Stmt *Outliner::catchAll(Stmt *Tried, ArrayRef<Stmt *> Handler) {
  Stmt *Catch = new (Ctx) CXXCatchStmt(Where, nullptr, block(Handler));
  return CXXTryStmt::Create(Ctx, Where, llvm::cast<CompoundStmt>(block(Tried)), Catch);
}

Stmt *Outliner::keepingExceptions(Stmt *Loop) {
  if (!MayThrow)
    return Loop;
  Expr *Current = addressOf(name(declare("_ZSt17current_exceptionv", Ctx.VoidTy, {})));
  return catchAll(Loop,
                  callLibrary("parloop_keep_exception", Ctx.VoidTy, {valueOf(State), Current}));
}

void Outliner::emitRoutine(const HostBody &Analyzed) {
  llvm::SaveAndRestore During(Body, &Analyzed);
  MayThrow = Ctx.getLangOpts().CXXExceptions;
  Description.IsLight = Body->Seen.IsLight;
  Description.TakesTurns = !Body->Seen.Turns.empty();
  Description.IsUndoable = !Body->Saved.empty();
  Routine = declareRoutine();
  layOut();

  SmallVector<Stmt *> Inner = {Parts.Body};
  if (Parts.Element)
    Inner.insert(Inner.begin(), Parts.Element);
  Stmt *Loop = loop(countDown(), Parts.Step, block(Inner));
  Loop = AttributedStmt::Create(Ctx, Where, Marked.Mark->getAttrs(), Loop);
  Stmt *Stepping = advance();
  visit(Loop);
  visit(Stepping);
  auto Is = [&](abi::HostStep Which, BinaryOperatorKind Code = BO_EQ) {
    return compare(valueOf(Task), Code, word(uint64_t(Which)));
  };
  using enum abi::HostStep;
  Stmts Steps = {branch(Is(Start), true, start()), branch(Is(Check), true, check()),
                 branch(Is(Merge), true, merge()), branch(Is(Merge, BO_GE), true, drop())};

  std::vector<std::pair<const Expr *, Expr *>> Aliases;
  for (const Copy &Own : Copies)
    for (const Expr *Spelling : Own.Of->Spellings)
      if (!isa<DeclRefExpr>(Spelling))
        Aliases.emplace_back(Spelling, use(Own.Alias));
  for (const DeclRefExpr *Name : Uses) {
    const auto *D = llvm::cast<ValueDecl>(Name->getDecl()->getCanonicalDecl());
    const auto *V = dyn_cast<VarDecl>(D);
    auto Own = llvm::find_if(Copies, [&](const Copy &C) {
      return C.Of->At.Steps.size() == 1 && C.Of->At.root().Declaration == D;
    });
    bool NeedsSlot = V ? V->hasLocalStorage() || hasCopies(V) : isa<BindingDecl>(D);
    if (Name->isNonOdrUse() == NOUR_Unevaluated || D->getDeclContext() == Routine)
      continue;
    if (Own != Copies.end())
      Aliases.emplace_back(Name, use(Own->Alias));
    else if (NeedsSlot && !Declared.contains(D) && !Name->isNonOdrUse())
      Aliases.emplace_back(Name, use(capture(D, Name).Alias));
    else if (V && Name->refersToEnclosingVariableOrCapture() && !Name->isNonOdrUse())
      Aliases.emplace_back(Name, use(const_cast<VarDecl *>(V)));
  }
  Stmt *Chunk = run(Loop);

  Stmts All;
  for (const Expr *Length : Lengths) {
    QualType Row = Ctx.getVariableArrayType(Ctx.CharTy, const_cast<Expr *>(Length),
                                            ArraySizeModifier::Normal, 0);
    Capture &C = Captures[Length] = {.Slot = SlotCount++};
    C.Source = new (Ctx) UnaryExprOrTypeTraitExpr(UETT_SizeOf, Ctx.getTrivialTypeSourceInfo(Row),
                                                  Ctx.getSizeType(), Where, Where);
    Expr *Slot = objectAt(operation(valueOf(Slots), BO_Add, word(8 * C.Slot)), Ctx.getSizeType());
    Aliases.emplace_back(Length, convert(load(Slot), Length->getType()));
    All.push_back(declaration(local("row", Ctx.getPointerType(Row))));
  }
  for (const auto &[Key, C] : Captures) {
    if (C.Alias)
      All.push_back(declaration(C.Alias));
    if (C.CopiedBytes)
      All.push_back(copy(use(C.Alias),
                         objectAt(operation(valueOf(Slots), BO_Add, word(8 * C.Slot)), Ctx.CharTy),
                         C.CopiedBytes));
  }
  All.append(Steps);
  for (const Copy &Own : Copies)
    if (QualType T = Own.Of->At.type(); Own.Of->Is == Variable::Counter)
      All.append({declaration(Own.Alias), copy(use(Own.Alias), inState(Own.Offset, T), sizeOf(T))});
  All.append({branch(compare(Is(Finish), BO_LOr, Is(Advance)), true, Stepping),
              branch(compare(Is(Run), BO_LOr, Is(RunLast)), true, Chunk), leave(word(0))});
  Routine->setBody(block(All));

  for (auto [Node, By] : Aliases)
    overwrite(Node, By);
  Clang.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Memo));
  // From version 5.0 on, OpenMP puts off every function until it knows which are for its devices.
  unsigned OpenMP = Clang.getLangOpts().OpenMP;
  Clang.getLangOpts().OpenMP = std::min(OpenMP, 45U);
  Clang.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Routine));
  Clang.getLangOpts().OpenMP = OpenMP;
  for (const auto &Step : llvm::reverse(Undo))
    Step();
  // It has been generated, and must never be again.
  Routine->setBody(nullptr);
}

Stmt *Outliner::makeCall(VarDecl *Result) {
  QualType Word = Ctx.getSizeType();
  VarDecl *Words = variable(Marked.Function, "__parloop_slots", arrayOf(Word, SlotCount));
  Stmts Before = {declaration(Words), assign(slot(Words, 0), word(0))}, After;
  for (const auto &[Key, C] : Captures) {
    Expr *Slot = slot(Words, C.Slot);
    if (C.IsCopiedBack)
      After.push_back(copy(C.Source, Slot, C.CopiedBytes));
    Expr *Source = C.Source->isGLValue() ? addressOf(C.Source) : C.Source;
    Before.push_back(
        C.CopiedBytes ? copy(Slot, C.Source, C.CopiedBytes)
                      : assign(Slot, Source->getType()->isPointerType() ? wordOf(Source) : Source));
  }
  abi::Encoder Bytes;
  Bytes(Description);
  Expr *First = addressOf(slot(Words, 0));
  Before.push_back(assign(name(Result), callLibrary("parloop_share", Ctx.IntTy,
                                                    {text(Bytes.bytes()), addressOf(name(Memo)),
                                                     addressOf(name(Routine)), First})));
  if (MayThrow) {
    FunctionDecl *Rethrow =
        declare(usesLibcxx(Clang) ? "_ZSt17rethrow_exceptionSt13exception_ptr"
                                  : "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
                Ctx.VoidTy, {Ctx.VoidPtrTy});
    Rethrow->dropAttr<NoThrowAttr>();
    Stmt *Again = new (Ctx) CXXThrowExpr(nullptr, Ctx.VoidTy, Where, false);
    After.push_back(branch(load(slot(Words, 0)), true,
                           catchAll(call(Rethrow, {First}), {release(First), Again})));
  }
  Before.push_back(branch(compare(valueOf(Result), BO_EQ, integer(abi::Launched, Ctx.IntTy)), true,
                          block(After)));
  return block(Before);
}

} // namespace parloop::host
