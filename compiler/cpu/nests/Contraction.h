// Takes apart a loop in which each point combines something of its row with something of its
// column.
#ifndef PARLOOP_COMPILER_CPU_NESTS_CONTRACTION_H
#define PARLOOP_COMPILER_CPU_NESTS_CONTRACTION_H

#include "compiler/cpu/nests/Tile.h"

namespace parloop::cpu {

/// What a value depends on, beyond the batch and the depth.
enum Side : uint8_t { OfNeither, OfRow, OfColumn, OfPoint };

/// for each Depth: if (Guard) { each Held = its Value; Kernel }
struct Contraction {
  struct Operand {
    const Expr *Value;
    Var *Held;
    Side Of; ///< A row or a column.
  };

  /// Their counts are invariant, unless there is only one.
  llvm::SmallVector<Nest::Level, 3> Depth = {};
  Side CountOf = OfNeither;
  /// It has the test of the count, if that is of a side.
  const Expr *Guard = nullptr;
  Side GuardOf = OfNeither;
  /// Wherever the guard holds, the original loop reads all that these do.
  llvm::SmallVector<Operand> Operands = {};
  /// Assignments and branches, which are harmless with any values.
  Stmts Kernel = {};
};

/// Of the blocked \p Part of \p T, whose axes have their levels.
std::optional<Contraction> matchContraction(const Tile &T, const Segment &Part);

} // namespace parloop::cpu

#endif
