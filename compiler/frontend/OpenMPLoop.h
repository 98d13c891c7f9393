// An OpenMP directive, seen as a marked loop.
//
// OpenMP lets any team have one thread, and lets any iteration have a thread to itself. So the loop
// in order, with fresh private variables in each iteration, is one of the directive's meanings.
#ifndef PARLOOP_COMPILER_FRONTEND_OPENMPLOOP_H
#define PARLOOP_COMPILER_FRONTEND_OPENMPLOOP_H

#include "compiler/ir/LoopIR.h"

#include "clang/AST/StmtOpenMP.h"

#include <set>

namespace parloop {

struct OpenMPLoop {
  struct Private {
    const clang::VarDecl *Variable = nullptr;
    /// Clang's declaration of the copy, with its constructor. Null if any bytes will do.
    const clang::VarDecl *Copy = nullptr;
    bool StartsAsOriginal = false;
  };

  /// \p Directive may hold others, each the whole body of the one before.
  explicit OpenMPLoop(clang::OMPExecutableDirective *Directive);

  /// Refuses if the loop does more with a variable than its `reduction` clause says. \p Sources are
  /// those of the captures of \p IR.
  Outcome checkReductions(const LoopIR &IR, llvm::ArrayRef<const clang::Expr *> Sources) const;

  clang::OMPExecutableDirective *Original;
  clang::ForStmt *Loop = nullptr;
  clang::SourceLocation Where; ///< Of the loop's own pragma.
  /// The clause that keeps it an OpenMP loop, if any.
  std::string Obstacle;
  std::vector<Private> Privates;
  /// Set if the counter is declared outside, and must keep its value.
  clang::VarDecl *KeptCounter = nullptr;
  /// Set if the counter is declared outside, and gets its last value if the loop runs at all.
  clang::VarDecl *LastCounter = nullptr;
  /// Set if the region declares the counter, ahead of the loop.
  clang::VarDecl *RegionCounter = nullptr;
  /// Each scalar of a `reduction` clause, with its operator.
  std::vector<std::pair<const clang::VarDecl *, Combiner>> Reductions;
  /// The operands of `if` and of `num_threads`. One thread may be all that the loop is safe with.
  std::vector<clang::Expr *> Conditions, ThreadCounts;

  // Lowering adds to these.
  /// Iterations may update the same bytes, so the directive is no promise that they do not.
  bool SharesUpdates = false;
  /// The names of the `critical` sections.
  std::set<std::string> Locks;

private:
  /// Whether the clauses give certain iterations to one thread, which runs them in order.
  bool HasChunks = false;

  void checkPrivates();
  void checkTarget();
  bool isPrivate(const clang::VarDecl *V) const;
  const clang::ASTContext &context() const;
  void addClause(const clang::OMPClause *Clause, std::vector<const clang::VarDecl *> &Shared);
  void addReduction(const clang::OMPReductionClause *Clause);
  void addCounters(const clang::OMPLoopDirective *Directive,
                   llvm::ArrayRef<const clang::VarDecl *> Shared);
  const clang::VarDecl *variableIn(const clang::Expr *Item);
};

/// The `for` of a directive that starts a team and shares one loop among it, or null.
clang::ForStmt *sharedLoopOf(const clang::OMPExecutableDirective *Directive);

using Replacer = llvm::function_ref<clang::Stmt *(clang::OMPExecutableDirective *)>;
/// \p Directive, with \p Replace applied to it if it has a shared loop. A `parallel` region of
/// several loops is first split into one region for each.
clang::Stmt *replaceSharedLoops(clang::OMPExecutableDirective *Directive,
                                const clang::FunctionDecl *Function, Replacer Replace);

/// Lets the initialization and the test of the loop be evaluated outside its region too.
void detachHeader(clang::ForStmt *Loop, const clang::FunctionDecl *Function);

} // namespace parloop

#endif
