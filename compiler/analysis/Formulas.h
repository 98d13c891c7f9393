#ifndef PARLOOP_COMPILER_ANALYSIS_FORMULAS_H
#define PARLOOP_COMPILER_ANALYSIS_FORMULAS_H

#include "compiler/ir/Stmt.h"

#include "llvm/ADT/DenseSet.h"

#include <memory>

namespace parloop {

/// Follows a list of statements, and knows the variables that are plain functions of others.
class Formulas {
public:
  using Memories = llvm::DenseSet<const Memory *>;

  /// Nothing writes \p Fixed, so a formula may load from those.
  explicit Formulas(Builder &B, std::shared_ptr<const Memories> Fixed = nullptr)
      : B(&B), Fixed(std::move(Fixed)) {}

  void pass(const Stmt &S);
  /// Forgets what \p S assigns.
  void enter(const Stmt &S);
  const Expr *expand(const Expr *E) const;
  const Expr *of(const Var *V) const { return Known.lookup(V); }
  bool isFixed(const Memory *Mem) const { return Fixed && Fixed->contains(Mem); }

  Builder &builder() const { return *B; }

private:
  Builder *B;
  std::shared_ptr<const Memories> Fixed;
  llvm::DenseMap<const Var *, const Expr *> Known;
};

} // namespace parloop

#endif
