#ifndef PARLOOP_COMPILER_ANALYSIS_FORMULAS_H
#define PARLOOP_COMPILER_ANALYSIS_FORMULAS_H

#include "compiler/ir/Stmt.h"

namespace parloop {

/// Follows a list of statements, and knows the variables that are plain functions of others.
class Formulas {
public:
  explicit Formulas(Builder &B) : B(&B) {}

  void pass(const Stmt &S);
  /// Forgets what \p S assigns.
  void enter(const Stmt &S);
  const Expr *expand(const Expr *E) const;
  const Expr *of(const Var *V) const { return Known.lookup(V); }

  Builder &builder() const { return *B; }

private:
  Builder *B;
  llvm::DenseMap<const Var *, const Expr *> Known;
};

} // namespace parloop

#endif
