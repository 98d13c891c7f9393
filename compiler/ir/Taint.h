#ifndef PARLOOP_COMPILER_IR_TAINT_H
#define PARLOOP_COMPILER_IR_TAINT_H

#include "compiler/ir/Stmt.h"

#include "llvm/ADT/DenseSet.h"

#include <functional>

namespace parloop {

/// Finds all that depends on some values, through data or through control.
///
/// It ignores the order of statements, and takes each variable and each memory as a whole, so it
/// may err towards tainted. It takes different memories to be apart.
class Taint {
public:
  /// Values are tainted if \p IsSource accepts their node, or a statement in \p Sources sets them.
  ///
  /// Requires: memories are resolved, and \p Body outlives this.
  Taint(llvm::ArrayRef<Stmt> Body, std::function<bool(const Expr *)> IsSource,
        llvm::DenseSet<const Stmt *> Sources = {});

  bool reaches(const Expr *E) const;
  /// Whether a tainted value decides if \p S runs, or how often.
  bool controls(const Stmt &S) const { return Controlled.contains(&S); }
  /// Whether it decides that, or what \p S writes, or where.
  bool affects(const Stmt &S) const;

private:
  void spread(llvm::ArrayRef<Stmt> List, bool IsControlled);

  std::function<bool(const Expr *)> IsSource;
  llvm::DenseSet<const Stmt *> Sources, Controlled;
  /// Variables and memories.
  llvm::DenseSet<const void *> Holders;
  /// The loops and blocks that a controlled jump leaves.
  llvm::DenseSet<unsigned> Left;
};

} // namespace parloop

#endif
