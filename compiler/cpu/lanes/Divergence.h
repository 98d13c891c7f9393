// What differs between the lanes of a vector, when each runs one iteration of a loop.
#ifndef PARLOOP_COMPILER_CPU_LANES_DIVERGENCE_H
#define PARLOOP_COMPILER_CPU_LANES_DIVERGENCE_H

#include "compiler/analysis/Liveness.h"

#include <optional>

namespace parloop::cpu {

/// A value is uniform if it is the same in all the lanes that are running. So the counter of a loop
/// is, even if lanes leave that loop at different times, unless they look at it afterwards.
///
/// It may err towards varying.
class Divergence {
public:
  /// Lanes run \p Body with consecutive values of \p Lane.
  ///
  /// Requires: no variable is carried from one lane to the next, no lane writes what another
  /// reads, and \p Body outlives this.
  Divergence(llvm::ArrayRef<Stmt> Body, const Var *Lane);

  bool varies(const Var *V) const { return Varying.contains(V); }
  bool varies(const Expr *E) const;
  /// Whether lanes that are waiting still need the value that \p Assignment replaces.
  bool blends(const Stmt &Assignment) const { return Blended.contains(&Assignment); }
  /// Whether lanes may part ways at the loop or the block called \p Label.
  bool splits(unsigned Label) const { return Split.contains(Label); }
  /// By how much the integer \p E is sure to grow from lane to lane, modulo its range.
  std::optional<int64_t> stepOf(const Expr *E) const;
  std::optional<int64_t> stepOf(const Var *V) const;
  /// If \p E clamps or wraps a subscript at an edge, the operand that it is elsewhere. A guess.
  const Expr *awayFromEdges(const Expr *E) const;

private:
  void visit(llvm::ArrayRef<Stmt> List, const VarSet &After, const VarSet &Waiting);
  void visitInside(const Stmt &S, const VarSet &After, VarSet Waiting);
  void splitEscapes(const Stmt &S);

  llvm::DenseSet<const Var *> Varying;
  llvm::DenseSet<const Stmt *> Blended;
  llvm::DenseSet<unsigned> Split;
  llvm::DenseMap<const Var *, int64_t> Steps;
};

} // namespace parloop::cpu

#endif
