// Guesses how addresses move with one index. The emitter tests them, so a wrong guess is only slow.
#ifndef PARLOOP_COMPILER_CPU_NESTS_STRIDES_H
#define PARLOOP_COMPILER_CPU_NESTS_STRIDES_H

#include "compiler/cpu/lanes/Divergence.h"

namespace parloop::cpu {

class Strides {
public:
  /// \p Body must outlive this.
  Strides(Builder &B, llvm::ArrayRef<Stmt> Body, Var *Index);

  /// In elements, away from any edge at which the subscript is clamped or wraps.
  std::optional<int64_t> gapOf(const Expr *Place) const;
  /// Whether it has such edges.
  bool bends(const Expr *Place) const { return straightened(Place) != Place; }
  /// Whether lanes with consecutive indices would make the access one by one.
  bool scatters(const Expr *Place) const;

  const Divergence Lanes;

private:
  const Expr *straightened(const Expr *E) const;

  Builder &B;
  Var *Index;
  /// The first value of each varying integer. Later ones are taken to mend it at an edge.
  llvm::DenseMap<const Var *, const Expr *> Usual;
};

} // namespace parloop::cpu

#endif
