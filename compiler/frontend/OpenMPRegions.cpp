// The shapes of OpenMP regions that come down to loops.
#include "compiler/frontend/OpenMPLoop.h"

#include "compiler/frontend/OpenMPUses.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclOpenMP.h"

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

// Inside the region, code generation finds a captured local as it does any other.
static void detach(clang::Stmt *&S, const FunctionDecl *Function) {
  auto *Name = dyn_cast<DeclRefExpr>(S);
  auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  if (V && Name->refersToEnclosingVariableOrCapture() &&
      (V->hasGlobalStorage() || isDeclaredIn(Function, V)))
    S = DeclRefExpr::Create(V->getASTContext(), {}, {}, V, false, Name->getLocation(),
                            Name->getType(), VK_LValue, nullptr, nullptr, Name->isNonOdrUse());
  for (clang::Stmt *&Child : S->children())
    if (Child)
      detach(Child, Function);
}

namespace {

/// Turns `parallel { for; if (c) for; }` into `parallel { for } if (c) parallel { for }`.
class RegionSplitter {
public:
  RegionSplitter(OMPParallelDirective *Region, const FunctionDecl *Function, Replacer Replace)
      : Ctx(Function->getASTContext()), Region(Region), Function(Function), Replace(Replace) {}

  /// Null if the region holds anything else.
  clang::Stmt *run() {
    clang::Stmt *Body = Region->getRawStmt();
    return !Region->hasCancel() && collect(Body) && !Loops.empty() && !carriesPrivates()
               ? rebuild(Body)
               : nullptr;
  }

private:
  bool collect(clang::Stmt *S) {
    if (!S || isa<NullStmt, OMPBarrierDirective>(S))
      return true;
    if (isa<CompoundStmt>(S))
      return llvm::all_of(S->children(), [this](clang::Stmt *Child) { return collect(Child); });
    if (auto *If = dyn_cast<IfStmt>(S)) {
      if (If->getInit() || If->getConditionVariable() || If->isConsteval() ||
          !isPure(If->getCond()))
        return false;
      Tests.push_back(If->getCond());
      return collect(If->getThen()) && collect(If->getElse());
    }
    (isSharedLoop(S) ? Loops : Temporaries).push_back(S);
    return isSharedLoop(S) ? loopUnder(cast<OMPExecutableDirective>(S), OMPD_parallel) != nullptr
                           : declaresTemporaries(S);
  }

  /// Whether a thread might take a value of its own from one loop to a test or to a later loop, or
  /// the clauses cannot be repeated for each loop.
  bool carriesPrivates() const {
    auto VariableIn = [](const clang::Expr *Item) {
      return dyn_cast_or_null<VarDecl>(Item->getReferencedDeclOfCallee());
    };
    SmallVector<const VarDecl *> Privates;
    for (const clang::Stmt *S : Temporaries)
      for (const Decl *D : cast<DeclStmt>(S)->decls())
        Privates.push_back(cast<VarDecl>(D));
    for (const OMPClause *Clause : Region->clauses()) {
      if (hasSideEffects(Clause, Ctx))
        return true;
      if (const auto *List = dyn_cast<OMPPrivateClause>(Clause)) {
        llvm::append_range(Privates, llvm::map_range(List->varlist(), VariableIn));
      } else if (const auto *Copied = dyn_cast<OMPFirstprivateClause>(Clause)) {
        for (const clang::Expr *Item : Copied->varlist())
          if (const VarDecl *V = VariableIn(Item);
              !isOnlyReadIn(Region, V) || isa<OMPCapturedExprDecl>(V) || !hasNoAlias(Function, V) ||
              !V->getType().isTriviallyCopyableType(Ctx))
            return true;
      } else if (!isa<OMPSharedClause, OMPDefaultClause, OMPIfClause, OMPNumThreadsClause,
                      OMPProcBindClause>(Clause)) {
        return true;
      }
    }
    return llvm::any_of(Privates, [this](const VarDecl *V) {
      auto Mentions = [V](const clang::Stmt *S) { return isMentionedIn(S, V); };
      if (!V || llvm::any_of(Tests, Mentions))
        return true;
      auto Users = llvm::to_vector(llvm::make_filter_range(Loops, Mentions));
      return !Users.empty() && llvm::any_of(llvm::drop_begin(Users), [V](const clang::Stmt *Loop) {
        return mayReadEarlierValue(Loop, V);
      });
    });
  }

  clang::Stmt *rebuild(clang::Stmt *S) {
    if (isSharedLoop(S))
      return Replace(regionFor(S));
    if (auto *If = dyn_cast<IfStmt>(S)) {
      clang::Stmt *Test = If->getCond();
      detach(Test, Function);
      return IfStmt::Create(Ctx, If->getIfLoc(), If->getStatementKind(), nullptr, nullptr,
                            cast<clang::Expr>(Test), If->getLParenLoc(), If->getRParenLoc(),
                            rebuild(If->getThen()), If->getElseLoc(),
                            If->getElse() ? rebuild(If->getElse()) : nullptr);
    }
    SmallVector<clang::Stmt *> List;
    if (isa<CompoundStmt>(S))
      for (clang::Stmt *Child : S->children())
        List.push_back(rebuild(Child));
    return CompoundStmt::Create(Ctx, List, {}, S->getBeginLoc(), S->getEndLoc());
  }

  OMPExecutableDirective *regionFor(clang::Stmt *Loop) {
    SmallVector<clang::Stmt *> List = Temporaries;
    List.push_back(Loop);
    auto *Body = CompoundStmt::Create(Ctx, List, {}, Loop->getBeginLoc(), Loop->getEndLoc());
    CapturedStmt *Whole = Region->getInnermostCapturedStmt();
    CapturedDecl *Old = Whole->getCapturedDecl();
    CapturedDecl *New = CapturedDecl::Create(Ctx, Old->getDeclContext(), Old->getNumParams());
    for (auto [Position, Parameter] : llvm::enumerate(Old->parameters()))
      New->setParam(Position, Parameter);
    New->setContextParam(Old->getContextParamPosition(), Old->getContextParam());
    New->setNothrow();
    New->setBody(Body);
    CapturedStmt *Captured =
        CapturedStmt::Create(Ctx, Body, CR_OpenMP, llvm::to_vector(Whole->captures()),
                             llvm::to_vector(Whole->capture_inits()), New,
                             const_cast<RecordDecl *>(Whole->getCapturedRecordDecl()));
    return OMPParallelDirective::Create(Ctx, Region->getBeginLoc(), Region->getEndLoc(),
                                        Region->clauses(), Captured, nullptr, false);
  }

  ASTContext &Ctx;
  OMPParallelDirective *Region;
  const FunctionDecl *Function;
  Replacer Replace;
  SmallVector<clang::Stmt *> Loops, Temporaries, Tests;
};

} // namespace

clang::Stmt *replaceSharedLoops(OMPExecutableDirective *Directive, const FunctionDecl *Function,
                                Replacer Replace) {
  if (sharedLoopOf(Directive))
    return Replace(Directive);
  auto *Region = dyn_cast<OMPParallelDirective>(Directive);
  clang::Stmt *Split = Region ? RegionSplitter(Region, Function, Replace).run() : nullptr;
  return Split ? Split : Directive;
}

void detachHeader(ForStmt *Loop, const FunctionDecl *Function) {
  for (clang::Stmt *Part : {Loop->getInit(), cast<clang::Stmt>(Loop->getCond())})
    detach(Part, Function);
}

} // namespace parloop
