#ifndef PARLOOP_COMPILER_TUNE_BATCH_H
#define PARLOOP_COMPILER_TUNE_BATCH_H

#include "compiler/tune/Nest.h"

namespace parloop {

inline constexpr unsigned WideBytes = 16;

/// Runs several iterations of a loop in one thread, with all their loads issued first.
///
///   float a_part[4], c_part[4];
///   *(float4 *)a_part = *(float4 *)&a[first];
///   for (u = 0; u < 4; ++u) c_part[u] = 2 * a_part[u];
///   *(float4 *)&c[first] = *(float4 *)c_part;
///
/// Requires: no iteration touches what another writes, and memories do not overlap.
class Batch {
public:
  /// \p Results are the variables that \p Body leaves for others.
  Batch(Builder &B, Var *Index, llvm::ArrayRef<Stmt> Body, const Formulas &Outside,
        llvm::ArrayRef<Var *> Results);

  /// How many consecutive iterations fill wide accesses; 1 if the accesses do not lend themselves.
  unsigned wideWidth() const;
  /// \p Wanted, or less where the code would grow too long.
  unsigned affordable(unsigned Wanted) const;
  /// Whether some update goes to one place in all iterations, so that a batch makes it once.
  bool mergesUpdates() const;

  /// The iteration \p At alone.
  Stmts one(const Expr *At) const;
  /// The iterations `First + u * Stride`.
  Stmts strided(const Expr *First, unsigned Width, const Expr *Stride) const;
  /// The iterations from \p First, a multiple of \p Width. Adds what that needs to \p Applies.
  Stmts wide(const Expr *First, unsigned Width, const Expr *&Applies) const;

private:
  bool moves(const LoopAccess &A) const;
  bool canLoadEarly(const LoopAccess &A) const;
  bool canStoreLate(const LoopAccess &A) const;
  bool canMerge(const LoopAccess &A) const;
  const Expr *whenWide(const LoopAccess &A, unsigned Width) const;
  Stmts build(const Expr *First, unsigned Width, const Expr *Stride, const Expr **Applies) const;

  Builder &B;
  Var *Index;
  llvm::ArrayRef<Stmt> Body;
  std::vector<Var *> Results;
  std::vector<LoopAccess> Accesses;
};

/// Copies \p Count elements, in as few aligned pieces as there can be.
void appendWideCopy(Builder &B, Stmts &List, const Expr *To, const Expr *From, unsigned Count);

} // namespace parloop

#endif
