// A nest seen as a batch of matrices of results, each of which goes through the same steps.
#ifndef PARLOOP_COMPILER_GPU_TUNE_CONTRACTION_H
#define PARLOOP_COMPILER_GPU_TUNE_CONTRACTION_H

#include "compiler/transforms/nest/Nest.h"

#include <array>

namespace parloop::gpu {

/// Results that are adjacent in memory are in adjacent columns, where that can be told.
enum Axis : uint8_t { Rows, Columns };
inline constexpr Axis Axes[] = {Rows, Columns};

///   for n, for o, for y, for x {                 rows: o    columns: n, y, x
///     s = bias[o];                               prologue
///     for c, for dy, for dx:                     steps
///       s += w[o][c][dy][dx] * in[n][c][y + dy][x + dx];
///     out[n][o][y][x] = max(s, 0);               epilogue
///   }
struct Contraction {
  /// What all results of one row, or of one column, have in common in a step.
  struct Operand {
    Axis Along;
    /// In terms of the levels and the steps. It may be evaluated for any step that some result of
    /// its row or column takes.
    const Expr *Fetched;
    /// Its value, in terms of Raw, which holds Fetched. This part can wait until a load has
    /// arrived.
    const Expr *Value;
    Var *Raw;
    /// What Step reads it from.
    Var *StandIn;
    /// Its consecutive steps are closer in memory than its consecutive rows or columns.
    bool FollowsSteps = false;
  };

  /// The prologue, without its stores to anything but private memory.
  Stmts purePrologue() const;

  /// The last of each list moves fastest.
  llvm::SmallVector<Nest::Level, 3> Batch, Steps;
  std::array<llvm::SmallVector<Nest::Level, 3>, 2> Sides;

  /// The parts of the nest's body. The steps read nothing that the prologue stores.
  llvm::ArrayRef<Stmt> Prologue, Epilogue;
  const Stmt *Loop = nullptr;
  /// How many steps a result takes, as a U32 in terms of the levels. Steps are numbered from 0.
  const Expr *Length = nullptr;
  /// The loops end alike and start at different places, so they are numbered from the end.
  bool CountsDown = false;
  /// Some results do not exist, or take fewer steps than others. Step is then harmless on any
  /// values.
  bool IsRagged = false;

  /// What each result keeps from its prologue on.
  llvm::SmallVector<Var *, 2> Carried;
  llvm::SmallVector<Operand, 2> Operands;
  /// Assigns to Carried, from those, the stand-ins, the levels and the steps.
  Stmts Step;
  /// The one sum of products has guards, which have become zeros in its operands. It is wrong if it
  /// is a NaN, or if it is zero and began as -0.
  bool IsPadded = false;

  /// An invariant under which the steps' counts and their product are between 1 and 2^31.
  const Expr *Applies = nullptr;
};

/// Gives nothing unless some loads of an inner loop stay put along some levels, and others along
/// other levels. The result points into \p N.
std::optional<Contraction> findContraction(const LoopIR &IR, const Nest &N);

} // namespace parloop::gpu

#endif
