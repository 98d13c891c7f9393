// The routines of abi/Native.h, still as loop IR, and the passes that make them.
#ifndef PARLOOP_COMPILER_CPU_SCHEDULE_H
#define PARLOOP_COMPILER_CPU_SCHEDULE_H

#include "compiler/plan/PlanBuilder.h"

namespace parloop::cpu {

struct Routine : Procedure {
  explicit Routine(std::string Name) : Procedure{std::move(Name)} {}

  /// Labels of loops whose iterations share no memory, other than private arrays.
  llvm::DenseSet<unsigned> ParallelLoops;
  bool DisjointBases = false;
  bool AtomicUpdates = false;
  /// It hands the runtime any term that would overflow a shared sum.
  bool Spills = false;
  /// Its ranged levels may run in any order.
  bool MayInterchange = false;
  /// Labels of loops `for (lane = 0; lane < Width; ++lane)` whose iterations are the lanes of one
  /// vector. Width is a power of two, up to 64, and what they assign is dead afterwards.
  llvm::DenseSet<unsigned> LaneLoops;
  /// The conditions of branches in those that usually hold in all lanes.
  llvm::DenseSet<const Expr *> UsualTests;
  /// The `int`s that follow from the index of one level, and wrap in none of its iterations.
  llvm::DenseSet<const Expr *> Counters;
  /// The offsets of memories in abi::Task::Scratch.
  llvm::DenseMap<const Memory *, uint64_t> Scratch;
};

/// The loop as its normalised nests, for vectors of one width.
struct NestRoutine : Routine {
  NestRoutine(std::string Name, unsigned VectorBits)
      : Routine(std::move(Name)), VectorBits(VectorBits) {}

  struct Level {
    const Expr *Count;
    abi::NativeLevel Cut;
  };

  unsigned VectorBits;
  std::vector<std::vector<Level>> Steps;
  /// Invariants, under which it is right, and better than Fast.
  const Expr *Condition = nullptr, *Gains = nullptr;
  /// What a launch must also find.
  uint8_t IndependentLevels = 0;
  std::vector<Claim> Claims;
  uint64_t ScratchBytes = 0;
};

/// What the routines may do to floats. A probe must compute the same bits as the loop, so whatever
/// feeds an address or an exit is restricted.
struct FloatFreedom {
  bool MayFuse = true;
  llvm::FastMathFlags FastMath;
  /// The variables that a probe computes too, whose sums must keep their order.
  llvm::DenseSet<const Var *> ExactSums = {};
};

/// What the CPU's pipeline works on.
struct Context {
  Context(const ParallelLoop &Loop, PlanBuilder &Plans);

  std::vector<const Procedure *> procedures() const {
    return {&General, &Fast,      &Combine,     &FindRanges, &ListSpans,
            &Track,   &FastNests, &WidestNests, &Rehearse};
  }

  /// Beside the nests, Fast runs only odd shapes, which are not worth compiling it twice for.
  bool needsWidest() const { return WidestNests.Body.empty(); }

  /// The position of the invariant \p Value among the arguments.
  unsigned argument(const Expr *Value);
  const AccessShape &shapeOf(const Expr *Place) const { return *Shapes[Place->Access.Number - 1]; }
  abi::NativeAccess &traitsOf(const Expr *Place) { return Plan.Accesses[Place->Access.Number - 1]; }
  bool isWritten(Memory *Mem) const;
  /// How far an access moves with each iteration of the loop called \p Label.
  Polynomial strideOf(const AccessShape &A, unsigned Label) const;
  const Expr *rangeBegin(unsigned Level) const;
  const Expr *rangeEnd(unsigned Level) const;
  const Expr *word(Memory *Mem, Type Ty, uint64_t Position) const;
  /// Appends a call of abi::Task::Visit for \p Place at \p Offset, a U64, if that is watched.
  /// Returns a read of its result, or else of the address.
  const Expr *visit(const Expr *Place, const Expr *Offset, const Expr *Operand, Stmts &Out) const;

  const ParallelLoop &Loop;
  const LoopIR &IR;
  Builder &B;
  const Trace &T;
  const AccessesByMemory &Accesses;
  const llvm::MapVector<Memory *, unsigned> Bases;
  PlanBuilder &Plans;
  abi::NativePlan &Plan;
  /// Whether a launch may be left with doubts that only the real addresses can settle.
  const bool NeedsChecks;
  FloatFreedom Floats;
  std::vector<const AccessShape *> Shapes; ///< By number.
  std::vector<const Stmt *> Grids;         ///< By level.
  /// The abi::Task, and what its members point to.
  Memory *Task, *Record, *Status, *Windows, *Missed, *Watched;
  /// The position in Plan.Costs of each loop, by its label.
  llvm::DenseMap<unsigned, unsigned> CostOfLoop;

  Routine General{"general"}, Fast{"fast"}, Combine{"combine"};
  Routine FindRanges{"find_ranges"}, ListSpans{"list_spans"}, Track{"track"}, Rehearse{"rehearse"};
  NestRoutine FastNests{"fast_nests", 256}, WidestNests{"widest_nests", 512};
  /// What Fast does with each grid level.
  std::vector<abi::NativeLevel> Levels;

private:
  std::vector<const Expr *> Arguments;
};

/// Fills Plan.Costs and Plan.Uneven.
void estimateCosts(Context &C);
/// Adds the costs of FindRanges.
void estimateProbeCosts(Context &C);
/// Fills the classes of Plan.Accesses.
void classifyAccesses(Context &C);

/// Makes FindRanges and ListSpans, if a launch may need them and they could tell it anything.
///
/// Ensures: Floats lets the loop compute no address or exit otherwise than they do.
void buildProbes(Context &C);
/// Makes Rehearse, if the loop has rehearsals.
void buildRehearsals(Context &C);
/// Makes Track, if a launch may need it.
void buildTracker(Context &C);
/// Decides Plan.MayStage and Plan.TestsExits, and copies the loop into General and Fast.
void chooseChecks(Context &C);
/// Decides what Fast assumes.
///
/// Ensures: a level is Ranged only if all those around it are.
void chooseLevels(Context &C);
/// Makes FastNests and WidestNests, if the nests have better vectors or more levels than Fast.
///
/// Ensures: each point of a nest that gains does its own operations in their own order.
void scheduleNests(Context &C);
/// Reorders the independent levels of Fast for vectors and caches, and sets their tiles.
///
/// Ensures: each iteration does the same operations in the same order.
void tileLevels(Context &C);
/// Unrolls loops of Fast such as `for (a = i - 1; a <= i + 1; ++a)`.
void unrollWindows(Context &C);
/// Makes a Loop of each grid level of General and Fast, over the task's range if it is Ranged.
void rangeLevels(Context &C);
/// Lets LLVM reorder the plain sums of loops that it may vectorise, and guards them from overflow.
void reorderSums(Context &C);
void reorderSumsIn(Context &C, const Routine &R, Stmts &List);
/// Has General and Fast compare their indirect reads with windows, if Plan.MayStage.
void compareReads(Context &C);
/// Has the routines that iterate leave their partial results in a record, and makes Combine.
///
/// Ensures: every routine is at Stage::Routine.
void combineRecords(Context &C);

/// Whether the launch is likely to find out which bases and levels are apart. Rows behind pointers
/// often lie among each other.
bool isUnderstood(const Context &C);
/// How often \p Loop runs; 0 unless that is a constant and its bounds are not.
int64_t windowWidth(Context &C, const Stmt &Loop);
/// Whether \p Loop is known to be too short for vectors.
bool isShort(const Context &C, const Stmt &Loop);

/// Makes a Loop of each For in \p List, over the task's range if \p IsRanged says so of its level.
void rangeGrids(Context &C, Stmts &List, llvm::function_ref<bool(unsigned Level)> IsRanged);

} // namespace parloop::cpu

#endif
