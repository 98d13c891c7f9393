// Makes the routines of abi/Native.h, still as loop IR.
#ifndef PARLOOP_COMPILER_CPU_SCHEDULE_H
#define PARLOOP_COMPILER_CPU_SCHEDULE_H

#include "compiler/cpu/Native.h"

namespace parloop::cpu {

/// Has no Grid. An Exit returns its Number.
struct Routine {
  Stmts Body;
  /// Labels of loops whose iterations share no memory, other than private arrays outside Lanes.
  llvm::DenseSet<unsigned> ParallelLoops = {};
  llvm::DenseSet<const Memory *> Lanes = {};
  bool DisjointBases = false;
  bool AtomicUpdates = false;
};

/// What the steps below share.
struct Context {
  Context(Kernel &K, const Trace &T, const AccessesByMemory &Accesses, NativeLoop &Result);

  /// The position of the invariant \p Value among the arguments.
  unsigned argument(const Expr *Value);
  const AccessShape &shapeOf(const Expr *Place) const { return *Shapes[Place->Access.Number - 1]; }
  /// How far an access moves with each iteration of the loop called \p Label.
  Polynomial strideOf(const AccessShape &A, unsigned Label) const;
  const Expr *rangeBegin(unsigned Level) const;
  const Expr *rangeEnd(unsigned Level) const;
  const Expr *word(Memory *Mem, Type Ty, uint64_t Position) const;

  Kernel &K;
  Builder &B;
  const Trace &T;
  const AccessesByMemory &Accesses;
  abi::NativePlan &Plan;
  std::vector<const Expr *> &Values;
  std::vector<const AccessShape *> Shapes; ///< By number.
  std::vector<const Stmt *> Grids;         ///< By level.
  /// The abi::Task, and what two of its members point to.
  Memory *Task, *Record, *Status;
  /// A probe must compute the same bits as the loop, so these liberties may be withdrawn.
  bool MayFuse = true;
  llvm::FastMathFlags Liberties;
  llvm::DenseSet<const Var *> ExactSums;
};

/// Fills Plan.Costs and Plan.Uneven.
void estimateCosts(Context &C);

/// Fills the classes of Plan.Accesses.
void classifyAccesses(Context &C);

/// Fills the rest of Plan.Accesses. Both bodies are empty if no launch needs them.
void buildProbes(Context &C, Routine &Survey, Routine &Inspect);

Routine buildGeneral(Context &C);
/// Records its assumptions in the plan.
Routine buildFast(Context &C);
Routine buildCombine(Context &C, llvm::ArrayRef<const Var *> Results);

/// Reorders the independent levels of \p R for vectors and caches, and sets their tiles.
void tileLevels(Context &C, Routine &R);

/// Unrolls loops such as `for (a = i - 1; a <= i + 1; ++a)`.
void unrollWindows(Context &C, Stmts &List);

/// Lets LLVM reorder the plain sums of loops that it may vectorise, and guards them from overflow.
void reorderSums(Context &C, Routine &R);

/// Makes a Loop of each Grid, over the task's range if \p IsRanged says so of its level.
void rangeGrids(Context &C, Stmts &List, llvm::function_ref<bool(unsigned Level)> IsRanged);

} // namespace parloop::cpu

#endif
