// OpenMP directives in the body, where running their loop in order is one of their meanings.
#include "compiler/frontend/lower/Lowerer.h"

#include "compiler/frontend/OpenMPLoop.h"
#include "compiler/frontend/OpenMPUses.h"

#include "clang/AST/OpenMPClause.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace parloop {

/// Whether a loop that runs in order, on the variables themselves, already does what \p Clause
/// says.
static bool changesNothing(const OMPClause *Clause, const ASTContext &Ctx) {
  if (const auto *Reduction = dyn_cast<OMPReductionClause>(Clause))
    return Reduction->getModifier() != OMPC_REDUCTION_inscan &&
           llvm::none_of(Reduction->reduction_ops(), [](const clang::Expr *Combiner) {
             return isa<CallExpr>(Combiner->IgnoreImplicit()); // The user has declared it.
           });
  if (const auto *Default = dyn_cast<OMPDefaultClause>(Clause))
    return Default->getDefaultKind() == llvm::omp::OMP_DEFAULT_shared ||
           Default->getDefaultKind() == llvm::omp::OMP_DEFAULT_none;
  return isa<OMPSafelenClause, OMPSimdlenClause, OMPAlignedClause, OMPNontemporalClause,
             OMPCollapseClause, OMPOrderClause, OMPIfClause, OMPLastprivateClause, OMPSharedClause,
             OMPScheduleClause, OMPNumThreadsClause, OMPFullClause, OMPPartialClause>(Clause) &&
         !hasSideEffects(Clause, Ctx);
}

/// The variable that an item of a `private` clause names, if its copy needs no constructor.
static const VarDecl *plainVariable(const clang::Expr *Item) {
  const auto *Name = dyn_cast<DeclRefExpr>(Item);
  const auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return V && V->getType().isTrivialType(V->getASTContext()) ? V : nullptr;
}

static bool isLastPrivate(const OMPExecutableDirective *S, const VarDecl *V) {
  return llvm::any_of(S->getClausesOfKind<OMPLastprivateClause>(), [V](const auto *List) {
    return llvm::is_contained(llvm::map_range(List->varlist(), plainVariable), V);
  });
}

void Lowerer::directive(const OMPExecutableDirective *S) {
  bool IsHint = isa<OMPSimdDirective, OMPUnrollDirective, OMPParallelForDirective,
                    OMPParallelForSimdDirective>(S);
  SmallVector<const VarDecl *> Private;
  for (const OMPClause *Clause : S->clauses()) {
    if (const auto *List = dyn_cast<OMPPrivateClause>(Clause))
      llvm::append_range(Private, llvm::map_range(List->varlist(), plainVariable));
    else
      IsHint = IsHint && changesNothing(Clause, Ctx);
  }
  if (isa<OMPParallelForDirective>(S))
    for (const clang::Expr *Counter : cast<OMPLoopDirective>(S)->counters())
      if (const auto *V = cast<VarDecl>(Counter->getReferencedDeclOfCallee());
          !isDeclaredIn(S, V) && !isLastPrivate(S, V) && !llvm::is_contained(Private, V))
        Private.push_back(plainVariable(Counter));
  if (!IsHint || llvm::is_contained(Private, nullptr)) {
    refuse(Reason::UnsupportedConstruct, "this OpenMP directive");
    return;
  }
  SmallVector<const Expr *> Hidden;
  for (const VarDecl *V : Private) {
    Hidden.push_back(Current->Addresses.lookup(V));
    Current->Addresses[V] = allocate(V->getType(), V->getName()).Address;
  }
  statement(S->getRawStmt());
  for (auto [V, Address] : llvm::zip(Private, Hidden))
    Current->Addresses[V] = Address;
}

// The iterations run as if in order, and the stub holds the lock against other threads.
void Lowerer::criticalDirective(const clang::Stmt *S) {
  const auto *Section = cast<OMPCriticalDirective>(S);
  OpenMPLoop *Around = Outside.openMP();
  if (!Around)
    return directive(Section);
  Around->SharesUpdates = true;
  Around->Locks.insert(Section->getDirectiveName().getAsString());
  if (Around->Locks.size() > 1)
    refuse(Reason::UnsupportedConstruct, "'critical' sections of two names");
  statement(Section->getAssociatedStmt());
}

void Lowerer::privatize(const OpenMPLoop &Directive) {
  for (const OpenMPLoop::Private &Own : Directive.Privates) {
    auto *V = const_cast<VarDecl *>(Own.Variable);
    QualType T = V->getType().getNonReferenceType();
    if (Own.Copy) {
      declare(Own.Copy);
      const Expr *Address = Current->Addresses[Own.Copy];
      Current->Addresses[V] = Address;
      continue;
    }
    Place Copy = allocate(T, V->getName());
    if (Own.StartsAsOriginal) {
      bool IsCaptured = V->hasLocalStorage() && V->getDeclContext() != Outside.markedFunction();
      copyValue(Copy, variable(DeclRefExpr::Create(Ctx, {}, {}, V, IsCaptured, V->getLocation(), T,
                                                   VK_LValue)));
    }
    Current->Addresses[V] = Copy.Address;
  }
}

} // namespace parloop
