// The part of a nest that one call of a routine runs, and the loops that go over it.
#ifndef PARLOOP_COMPILER_CPU_NESTS_TILE_H
#define PARLOOP_COMPILER_CPU_NESTS_TILE_H

#include "compiler/cpu/Schedule.h"
#include "compiler/transforms/nest/Nest.h"

namespace parloop::cpu {

/// Some levels that are counted as one, of which the tile has Size iterations from First.
struct Axis {
  llvm::SmallVector<Nest::Level, 3> Levels = {};
  /// The runtime is told these. Loops go on to a multiple of Grain.
  unsigned Most = 0, Grain = 1, Overhead = 0;
  Collapsed All = {};
  const Expr *First = nullptr, *Size = nullptr;
  /// By level, its index at each position, if there are several.
  llvm::SmallVector<Memory *, 3> Tables = {};

  bool has(const Var *Index) const {
    return llvm::any_of(Levels, [Index](const Nest::Level &L) { return L.Index == Index; });
  }
};

/// A run of the body's statements. The whole tile finishes one before it starts the next.
struct Segment {
  Stmts Body = {};
  /// Body is one For, which the tile goes through a few iterations at a time.
  bool IsBlocked = false;
  /// It runs only where Tile::Active is true.
  bool IsGuarded = false;
};

/// Consecutive columns go to the lanes of a vector. A variable that one segment leaves for another
/// has a place for each row and column. The batch is simply looped over.
class Tile {
public:
  Tile(Context &C, unsigned VectorBits);

  /// Cuts \p Body around the Fors that \p IsBlocked accepts.
  void split(Stmts Body, llvm::function_ref<bool(const Stmt &)> IsBlocked);
  /// Makes Body, with what \p Blocked gives for each such segment.
  ///
  /// Requires: Width and the axes are chosen.
  void build(llvm::function_ref<Stmts(const Segment &)> Blocked);
  /// A loop over the tile that runs \p Inside in place of \p Part.
  Stmts sweep(const Segment &Part, Stmts Inside);
  /// The variables that the blocked \p Part takes from their places and puts back.
  llvm::SmallVector<Var *> stateOf(const Segment &Part) const;
  const Expr *placeOf(Var *V, const Expr *InRow);

  /// Starts the loops over \p Along from \p First.
  void enter(Axis &Along, const Expr *First, const Expr *Size, Stmts &Out);
  /// Assigns the indices of the levels, for a \p Position that is less than the size.
  Stmts locate(const Axis &Along, const Expr *Position) const;
  /// Whether the position \p From plus the lane is.
  const Expr *laneExists(const Axis &Along, const Expr *From);
  const Expr *paddedSize(const Axis &Along) const;
  const Expr *column() const { return B.binary(Op::Add, B.read(Strip), B.read(Lane)); }
  const Expr *number(uint64_t Value) const { return B.constant(Type::U64, Value); }

  Stmts count(Var *Counter, const Expr *To, uint64_t By, Stmts Inside) const;
  Stmts inLanes(unsigned Count, Stmts Inside);
  Memory *scratch(const llvm::Twine &Name, uint64_t Bytes);
  bool mayApply() const { return !Condition->isConst(0) && !Gains->isConst(0); }
  void require(const Expr *Test) { Condition = B.logicalAnd(Condition, Test); }
  void expectAtLeast(llvm::ArrayRef<Nest::Level> Levels, uint64_t Points);
  /// How many of the widest float in \p List a register holds.
  unsigned lanesOfVector(llvm::ArrayRef<Stmt> List) const;

  Context &C;
  Builder &B;
  const unsigned VectorBits;
  Axis Batch, Rows, Columns;
  /// The lanes of a sweep.
  unsigned Width = 1;
  /// Whole vectors are worth a copy of the code, which has no masks.
  bool CopiesWholeVectors = true;
  /// The counters of a sweep. Strip is the column of lane 0.
  Var *Row, *Strip, *Lane;
  Var *Active;
  std::vector<Segment> Segments;

  // The results.
  Stmts Body;
  /// Invariants, under which it is right, and better than Fast.
  const Expr *Condition, *Gains;
  /// The marked loop's first.
  std::vector<const Axis *> Ranged;
  llvm::MapVector<Memory *, uint64_t> Scratch;
  uint64_t ScratchBytes = 0;
  llvm::DenseSet<unsigned> LaneLoops;
  llvm::DenseSet<const Expr *> UsualTests;

private:
  Stmts guarded(const Segment &Part, Stmts Inside) const;
  void reduceInLanes();

  llvm::DenseMap<const Var *, Memory *> Places;
  /// Each lane has a partial result of each reduction.
  llvm::MapVector<Var *, const Expr *> Partials;
};

/// Keeps LLVM from unrolling or vectorising the loops of \p List, but for the shortest. They become
/// Loops.
void keepLoops(Context &C, Stmts &List);

} // namespace parloop::cpu

#endif
