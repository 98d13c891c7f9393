#ifndef PARLOOP_COMPILER_GPU_TUNE_INTERIOR_H
#define PARLOOP_COMPILER_GPU_TUNE_INTERIOR_H

#include "compiler/gpu/tune/NormalForms.h"
#include "compiler/ir/Stmt.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace parloop::gpu {

/// Simplifies integers for a thread that is far from the edges of a nest, and gathers the tests
/// that this takes. A wrong guess only makes such a test fail.
///
///   y + 2 < n ? y + 2 : n - 1    becomes y + 2,         if y + 2 < n
///   (y - 1 + n) % n              becomes y - 1,         if 0 <= y - 1 < n
///   (long)(int)(x + 1u)          becomes (long)x + 1,   if x + 1 does not wrap
class Interior : public NormalForms {
public:
  struct Axis {
    Var *Position;
    const Expr *Count;
    /// The thread may be at an edge, so tests of this position stay.
    bool KeepsEdges;
  };

  /// \p Sizes are the counts of the inner loops, whose arguments are taken to be small.
  Interior(Builder &B, llvm::ArrayRef<Axis> Axes, llvm::ArrayRef<const Expr *> Sizes);

  /// \p E, or something plainer. Its operands have been simplified.
  const Expr *simplify(const Expr *E);
  /// The constant that \p Count would be if no axis kept its edges, which is assumed to bound it.
  std::optional<uint64_t> boundOf(const Expr *Count);
  /// \p IsGuarded says that the offset may be nonsense where the access is not made.
  Displaced split(const Expr *Offset, bool IsGuarded);

  /// Whether \p E follows from the positions, and is harmless to evaluate anywhere.
  bool isPositional(const Expr *E) const;
  /// The positional test of all that has been assumed.
  const Expr *assumptions() const;

private:
  /// `X + c Relation Bound` holds, without wrapping, for each c from Lowest to Highest.
  struct Range {
    int64_t Lowest, Highest;
  };
  using RangeKey = std::tuple<const Expr *, unsigned, const Expr *>;

  const Axis *soleAxis(const Polynomial &P, int64_t &Slope) const;
  std::optional<int> likelySign(const Expr *L, const Expr *R) const;
  const Expr *decide(const Expr *Comparison);
  const Expr *unwrap(const Expr *Dividend, const Expr *Period);
  const Expr *widen(const Expr *E, bool IsGuarded);
  void assume(const Expr *Test) { Tests.insert(Test); }
  void assume(const Expr *L, Op Relation, const Expr *Bound);

  llvm::SmallVector<Axis, 3> Axes;
  llvm::DenseSet<const Expr *> Small;
  llvm::MapVector<RangeKey, Range> Ranges;
  llvm::SetVector<const Expr *> Tests;
};

} // namespace parloop::gpu

#endif
