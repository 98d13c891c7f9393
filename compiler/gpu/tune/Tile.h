// One tile, as the parts of its kernel see it.
#ifndef PARLOOP_COMPILER_GPU_TUNE_TILE_H
#define PARLOOP_COMPILER_GPU_TUNE_TILE_H

#include "compiler/gpu/tune/TileShape.h"
#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

struct Tile {
  Tile(const LoopIR &IR, const Nest &N, const Contraction &C, const TileShape &Shape,
       bool HasFragments);

  const Expr *number(uint64_t Value) const { return B.constant(Type::U32, Value); }
  const Expr *plus(const Expr *L, const Expr *R) const { return B.binary(Op::Add, L, R); }
  /// A private array of \p Count elements.
  Memory *registers(const llvm::Twine &Name, Type Ty, unsigned Count) const;
  /// Appends a loop of \p Counter from 0 to \p Count, which is unrolled or is never to be.
  void repeat(Stmts &List, Var *Counter, const Expr *Count, bool Unrolls, Stmts Body) const;

  /// Assigns the levels of the row or the column \p Index. Beyond the edge it repeats the last, so
  /// that only what is there is loaded.
  Stmts enter(Axis Along, const Expr *Index) const;
  /// Which of the thread's results Lane is.
  const Expr *result() const;

  /// How to go through a thread's results.
  struct Order {
    /// Of the two loops, from the inside.
    unsigned Unrolled = 2;
    bool SkipsEdge = false;
  };
  /// Runs the \p Phases for each of the thread's results, and keeps only what leads to memory or to
  /// \p Results. A phase is done for a whole line of results before the next begins.
  Stmts forResults(llvm::ArrayRef<Stmts> Phases, Order How, llvm::ArrayRef<Var *> Results) const;
  /// The axis along which such a line runs.
  Axis inner() const { return C.Sides[Columns].size() > C.Sides[Rows].size() ? Rows : Columns; }
  /// Copy the carried variables of the result Lane from and to their arrays.
  Stmts loadCarried(llvm::ArrayRef<Memory *> Arrays) const;
  Stmts storeCarried(llvm::ArrayRef<Memory *> Arrays) const;

  const LoopIR &IR;
  Builder &B;
  const Nest &N;
  const Contraction &C;
  const TileShape &Shape;
  const bool HasFragments;
  const TileLayout Layout;
  const std::array<Collapsed, 2> Sides;
  /// The first row and column of the tile, and which of a thread's own it is at.
  const std::array<Var *, 2> Corner, Lane;
  /// For each carried variable, the thread's copies.
  llvm::SmallVector<Memory *, 2> Carried;
};

/// How many steps the results of a tile take.
struct Lengths {
  /// The same in all threads. Results that do not exist do not count.
  const Expr *Shortest, *Longest;
  /// If the tile is ragged: the most that any result takes at a position along an axis.
  std::function<const Expr *(Axis, const Expr *Position)> At = nullptr;
};

/// Takes all results through their steps, a round of TileShape::Depth at a time. While the group
/// works on what it has staged in its own memory, it fetches the next round's operands.
Stmts takeSteps(const Tile &T, const Lengths &Counts);

/// The whole kernel.
///
/// Requires: if the tile has fragments, the step adds the product of two doubles to a third.
Variant buildTileKernel(const Tile &T);

} // namespace parloop::gpu

#endif
