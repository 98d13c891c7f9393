// One marked loop on its way from Clang's AST to device code.
#ifndef PARLOOP_COMPILER_IR_KERNEL_H
#define PARLOOP_COMPILER_IR_KERNEL_H

#include "compiler/ir/Refusal.h"
#include "compiler/ir/Stmt.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/FMF.h"

namespace parloop {

/// Something from outside the loop that the launch stub puts into the slots.
struct Capture {
  std::string Name;
  unsigned Slot = 0;
  /// The slots hold a copy of its bytes, not its address. Nothing else can reach such a variable.
  bool ByValue = false;
  /// It is a variable itself, not something that a reference or `this` points to.
  bool IsObject = false;
  bool DeadAfter = false;  ///< The program does not read what the loop leaves in it.
  bool OnlyInLoop = false; ///< A local array that only this run of the loop names.
  uint64_t Size = 0;       ///< 0 if unknown.
  const Expr *Address = nullptr;
  const Expr *KnownValue = nullptr; ///< The constant that the loop's header gives it.
};

/// A scalar at a fixed host address that the loop writes. A variable stands in for it.
struct Cell {
  Var *Variable = nullptr;
  const Expr *Loaded = nullptr;  ///< The Argument that reads it.
  const Expr *Initial = nullptr; ///< The same value, perhaps as a constant.
  bool DeadAfter = false;
  /// Its value after the loop, if the host can compute that; otherwise a Reduction gives it.
  const Expr *Final = nullptr;
};

/// Cells that each thread accumulates for itself, and that are combined after the loop.
struct Reduction {
  enum class Kind : uint8_t {
    Fold, ///< One variable, by Combine.
    Best, ///< A key and what goes with it, replaced by any candidate that Beats the key.
    Last, ///< One variable that keeps the value it was last given.
  };

  Kind Is = Kind::Fold;
  Combiner Combine = Combiner::Add;
  Op Beats = Op::Lt;
  std::vector<Var *> Variables = {};
  std::vector<const Expr *> Initials = {};
  /// Best and Last: the position in the sequential order of the last change, or 0.
  Var *ChangedAt = nullptr;
  /// What keeps a Fold of floats from overflowing. Beside a sum it is the same sum scaled down, and
  /// beside a product a further binary exponent.
  Var *Scale = nullptr;

  /// All that a thread keeps.
  llvm::SmallVector<Var *> state() const;
};

struct ExitReason {
  std::string Clause;
  Site Where;
};

struct Kernel {
  Builder B;
  std::string Name;
  bool StrictFP = false;
  /// What the user's options and pragmas allow in every operation of the loop.
  llvm::FastMathFlags Liberties;
  /// No option or pragma forbids fusing.
  bool MayContract = false;
  /// The original loop is compiled for a processor that can fuse.
  bool HostFuses = false;
  /// Some arithmetic may round otherwise than in the original loop, whatever it calls.
  bool RoundsDifferently = false;
  /// LLVM replaces the library calls that it knows in the original loop.
  bool HostOptimizes = false;
  bool Promised = false;
  bool StrictAliasing = true;
  std::string HostTriple;

  /// The marked loop: a Loop, and a Grid once its iterations stand alone.
  Stmts Body;
  unsigned Label = 0;

  std::vector<Capture> Captures;
  std::vector<Cell> Cells;
  std::vector<Reduction> Reductions;
  std::vector<ExitReason> Exits;
  std::vector<Refusal> Obstacles;
  /// The Site::Begin of each place where a whole object is copied or cleared, or where a misaligned
  /// float is stored.
  llvm::DenseSet<uint64_t> PiecewiseStores;
  /// Names of the outside arrays of which each iteration gets its own copy.
  std::vector<std::string> Privatized;
  /// The user's name for the counter of each grid level.
  std::vector<std::string> Counters;
  /// Within the grid: one more than the position of the iteration in the sequential order.
  Var *Position = nullptr;
  /// Threads may evaluate what the original loop never reaches.
  bool Speculates = false;
  /// The inspector repeats a float sum, so the kernel must get the same bits.
  bool SumsSteer = false;

  Stmt &loop() { return Body.back(); }
  const Stmt &loop() const { return Body.back(); }
  Stmt exit(const llvm::Twine &Clause, Site Where);
  /// The cells whose values matter after the loop.
  std::vector<Var *> liveOut() const;
  /// The memories that hold program data, each with its index in the plan.
  llvm::MapVector<Memory *, unsigned> bases() const;
  /// The capture that \p Address is a fixed part of.
  const Capture *captureAt(const Expr *Address) const;
};

/// A pointer without the members and constant subscripts at its end, and their sum.
std::pair<const Expr *, int64_t> splitConstantOffset(const Expr *Pointer);
/// The array that \p Pointer points into: everything before its first subscript.
const Expr *arrayOf(const Expr *Pointer);
/// What the user would call the thing at an invariant address.
std::string nameAt(const Expr *Address);

} // namespace parloop

#endif
