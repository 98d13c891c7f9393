// The shapes of OpenMP regions that come down to loops.
#include "compiler/frontend/OpenMPLoop.h"

#include "clang/AST/ASTContext.h"

using namespace clang;
using namespace llvm::omp;

namespace parloop {

/// Whether \p S only declares variables that start with no value.
static bool declaresTemporaries(const clang::Stmt *S) {
  const auto *Declaration = dyn_cast<DeclStmt>(S);
  return Declaration && llvm::all_of(Declaration->decls(), [](const Decl *D) {
           const auto *V = dyn_cast<VarDecl>(D);
           return V && V->hasLocalStorage() && !V->hasInit() &&
                  V->getType()->isConstantSizeType() && !V->getType()->isVariablyModifiedType();
         });
}

/// The statements of a region, less those that declare temporaries and the barriers.
static SmallVector<const clang::Stmt *> workOf(const OMPExecutableDirective *Region) {
  const clang::Stmt *Body = Region->getRawStmt()->IgnoreContainers();
  const auto *Block = dyn_cast<CompoundStmt>(Body);
  if (!Block)
    return {Body};
  return SmallVector<const clang::Stmt *>(
      llvm::make_filter_range(Block->body(), [](const clang::Stmt *S) {
        return !declaresTemporaries(S) && !isa<NullStmt, OMPBarrierDirective>(S);
      }));
}

static bool isSharedLoop(const clang::Stmt *S) {
  return isa<OMPForDirective, OMPForSimdDirective, OMPGenericLoopDirective>(S);
}

/// \p Around is the directive that holds \p Directive, if any.
static ForStmt *loopUnder(const OMPExecutableDirective *Directive, OpenMPDirectiveKind Around) {
  OpenMPDirectiveKind Kind = Directive->getDirectiveKind();
  if (!Directive->hasAssociatedStmt() || isOpenMPTaskLoopDirective(Kind))
    return nullptr;
  if (isOpenMPLoopDirective(Kind)) {
    bool IsShared = isOpenMPParallelDirective(Kind) || isOpenMPTeamsDirective(Kind) ||
                    (Around == OMPD_parallel && isSharedLoop(Directive)) ||
                    (isOpenMPTeamsDirective(Around) &&
                     (isOpenMPDistributeDirective(Kind) || Kind == OMPD_loop));
    // Each team would run all of it.
    if (isOpenMPTeamsDirective(Around) && Kind != OMPD_loop && !isOpenMPDistributeDirective(Kind))
      return nullptr;
    if (Around == OMPD_parallel && !isSharedLoop(Directive))
      return nullptr;
    return IsShared ? dyn_cast<ForStmt>(
                          const_cast<clang::Stmt *>(Directive->getRawStmt()->IgnoreContainers()))
                    : nullptr;
  }
  bool MayHoldLoop =
      Around == OMPD_unknown
          ? llvm::is_contained({OMPD_parallel, OMPD_target, OMPD_teams, OMPD_target_teams}, Kind)
          : Around == OMPD_target && (Kind == OMPD_teams || Kind == OMPD_parallel);
  if (!MayHoldLoop)
    return nullptr;
  SmallVector<const clang::Stmt *> Work = workOf(Directive);
  const auto *Inner = Work.size() == 1 ? dyn_cast<OMPExecutableDirective>(Work[0]) : nullptr;
  return Inner ? loopUnder(Inner, Kind) : nullptr;
}

ForStmt *sharedLoopOf(const OMPExecutableDirective *Directive) {
  return loopUnder(Directive, OMPD_unknown);
}

/// Whether the first mention of \p V in \p S is as the target of a plain assignment; empty if there
/// is none.
static std::optional<bool> isAssignedFirst(const clang::Stmt *S, const VarDecl *V) {
  if (const auto *Name = dyn_cast<DeclRefExpr>(S); Name && Name->getDecl() == V)
    return false;
  if (const auto *Directive = dyn_cast<OMPExecutableDirective>(S))
    return Directive->hasAssociatedStmt() ? isAssignedFirst(Directive->getRawStmt(), V)
                                          : std::nullopt;
  if (const auto *Assign = dyn_cast<BinaryOperator>(S);
      Assign && Assign->getOpcode() == BO_Assign) {
    if (std::optional<bool> InValue = isAssignedFirst(Assign->getRHS(), V))
      return InValue;
    const clang::Expr *Target = Assign->getLHS()->IgnoreParenImpCasts();
    while (const auto *Element = dyn_cast<ArraySubscriptExpr>(Target)) {
      if (!V->getType()->isArrayType())
        break;
      Target = Element->getBase()->IgnoreParenImpCasts();
    }
    if (const auto *Name = dyn_cast<DeclRefExpr>(Target); Name && Name->getDecl() == V)
      return true;
  }
  for (const clang::Stmt *Child : S->children())
    if (std::optional<bool> Found = Child ? isAssignedFirst(Child, V) : std::nullopt)
      return Found;
  return std::nullopt;
}

/// Whether a thread might take a value of its own from one of \p Loops to a later one.
static bool carriesPrivates(const OMPExecutableDirective *Region, const CompoundStmt *Block,
                            ArrayRef<const clang::Stmt *> Loops) {
  SmallVector<const Decl *> Privates;
  for (const clang::Stmt *S : llvm::make_filter_range(Block->body(), declaresTemporaries))
    llvm::append_range(Privates, cast<DeclStmt>(S)->decls());
  for (const OMPClause *Clause : Region->clauses()) {
    if (const auto *List = dyn_cast<OMPPrivateClause>(Clause))
      for (const clang::Expr *Item : List->varlist())
        Privates.push_back(Item->getReferencedDeclOfCallee());
    else if (!isa<OMPSharedClause, OMPDefaultClause, OMPIfClause, OMPNumThreadsClause,
                  OMPProcBindClause>(Clause))
      if (const auto *Copied = dyn_cast<OMPFirstprivateClause>(Clause);
          !Copied || !llvm::all_of(Copied->varlist(), [&](const clang::Expr *Item) {
            return isOnlyReadIn(Block,
                                dyn_cast_or_null<VarDecl>(Item->getReferencedDeclOfCallee()));
          }))
        return true;
  }
  return llvm::any_of(Privates, [&](const Decl *D) {
    const auto *V = dyn_cast_or_null<VarDecl>(D);
    bool IsUsed = false;
    for (const clang::Stmt *Loop : Loops) {
      std::optional<bool> First = V ? isAssignedFirst(Loop, V) : false;
      if (First == false && IsUsed)
        return true;
      IsUsed |= First.has_value();
    }
    return false;
  });
}

SmallVector<OMPExecutableDirective *> splitRegion(ASTContext &Ctx,
                                                  OMPExecutableDirective *Directive) {
  auto *Region = dyn_cast<OMPParallelDirective>(Directive);
  auto *Block = Region ? dyn_cast<CompoundStmt>(Region->getRawStmt()) : nullptr;
  if (!Block || Region->hasCancel())
    return {Directive};
  SmallVector<const clang::Stmt *> Loops = workOf(Region);
  if (Loops.size() < 2 || !llvm::all_of(Loops, isSharedLoop) ||
      carriesPrivates(Region, Block, Loops))
    return {Directive};

  CapturedStmt *Whole = Region->getInnermostCapturedStmt();
  CapturedDecl *Outlined = Whole->getCapturedDecl();
  SmallVector<OMPExecutableDirective *> Parts;
  for (const clang::Stmt *Loop : Loops) {
    SmallVector<clang::Stmt *> Own(llvm::make_filter_range(
        Block->body(), [&](const clang::Stmt *S) { return S == Loop || declaresTemporaries(S); }));
    auto *Body = CompoundStmt::Create(Ctx, Own, {}, Block->getBeginLoc(), Block->getEndLoc());
    CapturedDecl *Function =
        CapturedDecl::Create(Ctx, Outlined->getDeclContext(), Outlined->getNumParams());
    for (auto [Position, Parameter] : llvm::enumerate(Outlined->parameters()))
      Function->setParam(Position, Parameter);
    Function->setContextParam(Outlined->getContextParamPosition(), Outlined->getContextParam());
    Function->setNothrow();
    Function->setBody(Body);
    CapturedStmt *Captured =
        CapturedStmt::Create(Ctx, Body, CR_OpenMP, llvm::to_vector(Whole->captures()),
                             llvm::to_vector(Whole->capture_inits()), Function,
                             const_cast<RecordDecl *>(Whole->getCapturedRecordDecl()));
    Parts.push_back(OMPParallelDirective::Create(Ctx, Region->getBeginLoc(), Region->getEndLoc(),
                                                 Region->clauses(), Captured, nullptr, false));
  }
  return Parts;
}

// Inside the region, code generation finds a captured local as it does any other.
static void detach(clang::Stmt *&S, const FunctionDecl *Function) {
  auto *Name = dyn_cast<DeclRefExpr>(S);
  auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  if (V && Name->refersToEnclosingVariableOrCapture() &&
      (V->hasGlobalStorage() || V->getDeclContext() == Function || isa<CapturedDecl>(V->getDeclContext())))
    S = DeclRefExpr::Create(V->getASTContext(), {}, {}, V, false, Name->getLocation(),
                            Name->getType(), VK_LValue, nullptr, nullptr, Name->isNonOdrUse());
  for (clang::Stmt *&Child : S->children())
    if (Child)
      detach(Child, Function);
}

void detachInitialization(ForStmt *Loop, const FunctionDecl *Function) {
  clang::Stmt *Init = Loop->getInit();
  detach(Init, Function);
}

} // namespace parloop
