#ifndef PARLOOP_COMPILER_GPU_TUNE_BATCH_H
#define PARLOOP_COMPILER_GPU_TUNE_BATCH_H

#include "compiler/gpu/tune/Alignment.h"

namespace parloop::gpu {

/// Whether \p A is an update that iterations could gather in a variable, if it does not move.
bool isMergeable(const LoopAccess &A);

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
  Batch(const LoopIR &IR, const WindowChecks &Checks, Var *Index, llvm::ArrayRef<Stmt> Body,
        const Formulas &Outside, llvm::ArrayRef<Var *> Results);

  /// Batches of Width consecutive iterations, which start Phase before a multiple of Width.
  struct Packing {
    unsigned Width = 1, Phase = 0;
  };

  /// One that makes the accesses wide; of width 1 if they do not lend themselves.
  Packing packing(bool MayShift) const;
  /// \p Wanted, or less where the code would grow too long.
  unsigned affordable(unsigned Wanted) const;
  /// Whether some update goes to one place in all iterations, so that a batch makes it once.
  bool mergesUpdates() const;

  /// The iteration \p At alone.
  Stmts one(const Expr *At) const;
  /// The iterations from \p First up to \p End, of which there is one at least, in a loop.
  Stmts some(const Expr *First, const Expr *End) const;
  /// The iterations `First + u * Stride`.
  Stmts strided(const Expr *First, unsigned Width, const Expr *Stride) const;
  /// The iterations from \p First. Adds the alignment that they need to \p Applies.
  Stmts wide(const Expr *First, Packing How, const Expr *&Applies) const;

private:
  bool moves(const LoopAccess &A) const;
  bool canLoadEarly(const LoopAccess &A) const;
  bool canStoreLate(const LoopAccess &A) const;
  bool canMerge(const LoopAccess &A) const;
  bool isAligned(const LoopAccess &A, Packing How) const;
  const Expr *placeAt(const LoopAccess &A, const Expr *Iteration) const;
  Memory *partFor(const LoopAccess &A, unsigned Width) const;
  /// For an access, the private array that holds its element of each iteration.
  using Parts = llvm::DenseMap<const Expr *, Memory *>;
  void compute(Stmts &List, const Expr *First, const Expr *Count, const Expr *Stride,
               const Parts &Held) const;

  const LoopIR &IR;
  Builder &B;
  const WindowChecks &Checks;
  Var *Index;
  llvm::ArrayRef<Stmt> Body;
  std::vector<Var *> Results;
  std::vector<LoopAccess> Accesses;
};

} // namespace parloop::gpu

#endif
