#ifndef PARLOOP_COMPILER_GPU_TUNE_UNFOLDER_H
#define PARLOOP_COMPILER_GPU_TUNE_UNFOLDER_H

#include "compiler/ir/Stmt.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace parloop::gpu {

/// Follows assignments and branches, and has each variable as one expression of what held at the
/// start. Unlike Formulas it keeps loads, so no store may change what they read.
///
///   t = a[k]; if (t > 0) s = s + t;   gives   s = a[k] > 0 ? s + a[k] : s
class Unfolder {
public:
  explicit Unfolder(Builder &B) : B(B) {}

  void pass(llvm::ArrayRef<Stmt> List) { pass(List, true); }
  /// Null if it is too large, or depends on a loop or on private memory.
  const Expr *expand(const Expr *E) const;

  /// Null where expand would give that.
  llvm::MapVector<Var *, const Expr *> Values;
  /// The canonical form of each load that the statements make whichever way they go.
  llvm::DenseSet<const Expr *> SureLoads;
  /// If set, every node that is made goes through it.
  std::function<const Expr *(const Expr *)> Simplify;

private:
  void pass(llvm::ArrayRef<Stmt> List, bool IsSure);
  void passBranch(const Stmt &S, const Expr *Condition);

  Builder &B;
};

/// Adds the canonical form of each load in \p E that no Select may skip.
void addSureLoads(const Expr *E, llvm::DenseSet<const Expr *> &Loads);

} // namespace parloop::gpu

#endif
