// OpenMP directives in the body, where running their loop in order is one of their meanings.
#include "compiler/frontend/lower/Lowerer.h"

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
  if (const auto *Early = OMPClauseWithPreInit::get(Clause); Early && Early->getPreInitStmt())
    for (const clang::Stmt *Value : Early->getPreInitStmt()->children())
      if (cast<clang::Expr>(Value)->HasSideEffects(Ctx))
        return false;
  return isa<OMPSafelenClause, OMPSimdlenClause, OMPAlignedClause, OMPNontemporalClause,
             OMPCollapseClause, OMPOrderClause, OMPIfClause, OMPLastprivateClause, OMPSharedClause,
             OMPScheduleClause, OMPNumThreadsClause, OMPFullClause, OMPPartialClause>(Clause) &&
         llvm::none_of(Clause->children(), [&](const clang::Stmt *Operand) {
           return Operand && cast<clang::Expr>(Operand)->HasSideEffects(Ctx);
         });
}

/// The variable that an item of a `private` clause names, if its copy needs no constructor.
static const VarDecl *plainVariable(const clang::Expr *Item) {
  const auto *Name = dyn_cast<DeclRefExpr>(Item);
  const auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return V && V->getType().isTrivialType(V->getASTContext()) ? V : nullptr;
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

} // namespace parloop
