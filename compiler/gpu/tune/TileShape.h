#ifndef PARLOOP_COMPILER_GPU_TUNE_TILESHAPE_H
#define PARLOOP_COMPILER_GPU_TUNE_TILESHAPE_H

#include "compiler/gpu/tune/Contraction.h"

namespace parloop::gpu {

/// The sizes of a tile, by Axis.
struct TileShape {
  std::array<unsigned, 2> Size;
  /// The rows and the columns of one thread's results.
  std::array<unsigned, 2> Lanes;
  /// How many steps are staged at once.
  unsigned Depth;
  /// As in abi::GridRule.
  float Speedup;

  unsigned results() const { return Lanes[Rows] * Lanes[Columns]; }
  unsigned threads() const { return Size[Rows] * Size[Columns] / results(); }
};

/// Which thread of a group does what in a tile. All the expressions are U32s.
///
/// A row or a column has an *index* in the tile, and a *position* where its operands are staged. A
/// thread's positions come in runs, for wide loads. Its indices alternate with its neighbours', so
/// that they store adjacent results together.
class TileLayout {
public:
  /// With \p HasFragments, threads have the results that Intrinsic::MultiplyFragments gives them.
  TileLayout(Builder &B, const Contraction &C, const TileShape &Shape, bool HasFragments);

  /// Of the thread's \p Lane-th row or column.
  const Expr *indexOf(Axis Along, const Expr *Lane) const;
  const Expr *positionOf(Axis Along, const Expr *Lane) const;
  const Expr *indexAt(Axis Along, const Expr *Position) const;
  /// How many of its lanes are adjacent in the staged operand.
  unsigned adjacentLanes() const { return HasFragments ? 1 : Runs[Columns]; }

  struct Element {
    const Expr *Step, *Position;
  };
  /// The elements that hold two rounds of an operand, and where one of the first round is.
  unsigned stagedLength(const Contraction::Operand &O) const;
  const Expr *slotOf(const Contraction::Operand &O, Element At) const;
  /// What a ragged tile needs to pool its lengths: a word for each row and column, and two more.
  unsigned lengthWords() const { return Shape.Size[Rows] + Shape.Size[Columns] + 2; }

  /// How many elements of an operand each thread fetches in a round, and which.
  unsigned fetches(Axis Along) const { return Shape.Size[Along] * Shape.Depth / Shape.threads(); }
  Element fetched(const Contraction::Operand &O, const Expr *Part) const;
  /// What the thread brings to the \p Number-th 8 rows or columns of a product of fragments.
  Element inFragment(Axis Along, const Expr *Number) const;

  /// \p E as the group's first thread sees it.
  const Expr *inFirstThread(const Expr *E) const;

  /// The steps that one product of fragments takes.
  static constexpr unsigned FragmentDepth = 4;

  const Expr *const Thread;
  /// Assigns the variables that all these expressions read. Each phase of a kernel repeats it, so
  /// that the next has no values of its own waiting in registers.
  Stmts Setup;

private:
  /// An operand is staged in lines of Pitch elements. Each holds Steps steps of every position.
  struct Lines {
    unsigned Steps, Pitch;
  };
  Lines linesOf(const Contraction::Operand &O) const;

  const Expr *plus(const Expr *L, const Expr *R) const { return B.binary(Op::Add, L, R); }
  const Expr *times(const Expr *L, unsigned R) const { return B.binary(Op::Mul, L, R); }
  const Expr *over(const Expr *L, unsigned R) const { return B.binary(Op::Div, L, R); }
  const Expr *modulo(const Expr *L, unsigned R) const;

  Builder &B;
  TileShape Shape;
  bool HasFragments;
  /// A warp is a rectangle of Threads, among which this thread is Own. Its results begin at Start.
  std::array<unsigned, 2> Runs, Threads;
  std::array<const Expr *, 2> Own, Start;
};

} // namespace parloop::gpu

#endif
