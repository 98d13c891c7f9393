// One marked loop on its way from Clang's AST to device code.
#ifndef PARLOOP_COMPILER_IR_LOOPIR_H
#define PARLOOP_COMPILER_IR_LOOPIR_H

#include "compiler/ir/LoopOptions.h"
#include "compiler/ir/Refusal.h"
#include "compiler/ir/Stage.h"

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
  bool DeadAfter = false;   ///< The program does not read what the loop leaves in it.
  bool OnlyInLoop = false;  ///< A local array that only this run of the loop names.
  bool IsWorkspace = false; ///< Likewise the memory that it owns and points to.
  uint64_t Size = 0;        ///< 0 if unknown.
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

  const Expr *address() const { return Loaded->Variable->Definition->operand(0); }
};

/// Cells that each thread accumulates for itself, and that are combined after the loop.
struct Reduction {
  enum class Kind : uint8_t {
    Fold, ///< One variable, by Combine; or the two parts of a complex product.
    /// An argmin or an argmax: a key and what goes with it, replaced by any candidate that Beats
    /// the key.
    Search,
    Last, ///< One variable that keeps the value it was last given.
  };

  Kind Is = Kind::Fold;
  Combiner Combine = Combiner::Add;
  Op Beats = Op::Lt;
  /// Search: Lt or Gt for each of the variables after the key that settle ties, in order.
  std::vector<Op> TieBreaks = {};
  std::vector<Var *> Variables = {};
  std::vector<const Expr *> Initials = {};
  /// Search and Last: the position in the sequential order of the last change, or 0.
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
  /// Set if it is taken when this array outgrows its capacity, which is LoopIR::Learned[Capacity].
  std::string Outgrown = {};
  unsigned Capacity = 0;
  bool EndsSearch = false; ///< The program does not fail there, but has found what it looks for.
};

/// As in abi::Search. Any may be null.
struct SearchParts {
  const Expr *Remaining = nullptr, *IsIdle = nullptr;
  Var *Match = nullptr;
};

/// A function that calls itself. Its body is the Block called Label, and reaches what is outside
/// only through the pointers here, so a Call in it changes none of its variables.
struct Recursion {
  std::string Name;
  unsigned Label = 0;
  /// Each points to the object in which a call passes one argument, which the body reads first.
  std::vector<Var *> Parameters = {};
  Var *Result = nullptr; ///< Points to the object that the body writes last.
  Var *Depth = nullptr;  ///< Points to an I32 that counts the suspended calls, from 0.
  /// The body's objects that may be in use during a Call.
  std::vector<Memory *> Objects = {};
  Site Where = {};
};

/// As abi::Capacity.
struct Capacity {
  const Expr *Bytes = nullptr;
  Stmt Overflow;
};

/// As abi::Rehearsal.
struct Rehearsal {
  Memory *Array = nullptr;
  Site Where;
  unsigned Granule = 1, FirstResult = 0;
  /// It reads only arguments and its own variables, and its only effects are calls of Touch.
  Stmts Body;
};

/// What the source allows in the floating-point arithmetic of a loop. Lowering finds it out.
struct FloatRules {
  /// What the user's options and pragmas allow in every operation.
  llvm::FastMathFlags FastMath;
  /// No option or pragma forbids fusing.
  bool MayContract = false;
  /// The original loop is compiled for a processor that can fuse.
  bool HostFuses = false;
  /// Some operation has a fast-maths flag, or is spelled otherwise than in the host's library. The
  /// IR does not say which, so any may round differently from the original loop.
  bool HasInexactArithmetic = false;
};

struct LoopIR {
  LoopIR(std::string Name, const LoopOptions &Options) : Name(std::move(Name)), Options(Options) {}

  /// Making an expression or a variable does not change the loop.
  mutable Builder B;
  const std::string Name;
  const LoopOptions &Options;
  FloatRules Floats;
  Stage Reached = Stage::Lowered;

  /// The marked loop: a Loop, and from Stage::Counted on a parallel For.
  Stmts Body;
  unsigned Label = 0;

  std::vector<Capture> Captures;
  std::vector<Cell> Cells;
  std::vector<Reduction> Reductions;
  std::vector<ExitReason> Exits;
  std::optional<SearchParts> Search;
  std::vector<Refusal> Obstacles;
  std::vector<Recursion> Recursions;
  /// The Site::Begin of each place where a whole object is copied or cleared, or where a misaligned
  /// float is stored.
  llvm::DenseSet<uint64_t> PiecewiseStores;
  /// Names of the outside arrays of which each iteration gets its own copy.
  std::vector<std::string> Privatized;
  /// As in abi::Plan.
  std::vector<uint64_t> Learned;
  std::vector<Rehearsal> Rehearsals;
  /// The private arrays that lie in the pool, each with its offset there, and the bytes of them
  /// all. Those are invariant U64s, and multiples of 16.
  llvm::MapVector<Memory *, const Expr *> Pool;
  const Expr *PoolBytes = nullptr;
  /// The user's name for the counter of each grid level.
  std::vector<std::string> Counters;
  /// Within the grid: one more than the position of the iteration in the sequential order.
  Var *Position = nullptr;
  /// A thread tests its own partial result of some reduction, and may then evaluate what the
  /// original loop skips.
  bool HasSpeculativeReduction = false;

  Stmt &loop() { return Body.back(); }
  const Stmt &loop() const { return Body.back(); }
  Stmt exit(const llvm::Twine &Clause, Site Where);
  /// A new argument whose value the runtime finds out.
  const Expr *learn(const llvm::Twine &Name, uint64_t Initial = 0);
  /// Room for the array \p Name, which grows until it is enough.
  Capacity capacity(llvm::StringRef Name, Site Where);
  /// The cells whose values matter after the loop.
  std::vector<Var *> liveOut() const;
  /// Whether threads may evaluate what the original loop never reaches.
  bool speculates() const { return HasSpeculativeReduction || !Exits.empty(); }
  /// Whether \p S adds to a float that iterations share, and no order of that may overflow.
  bool isSharedSum(const Stmt &S) const;
  /// Whether it writes a cell that an access could reach too.
  bool writesReachableCells() const;
  /// The variables of reductions that the loop also reads. Each thread has its own value of them.
  llvm::DenseSet<const Var *> accumulators() const;
  /// The variables of all reductions, as the status buffer holds them after its first word.
  std::vector<Var *> results() const;
  unsigned statusWordOf(const Var *Result) const;
  /// The memories that hold program data, each with its index in the plan.
  llvm::MapVector<Memory *, unsigned> bases() const;
  /// The capture that \p Address is a fixed part of.
  const Capture *captureAt(const Expr *Address) const;
};

/// The size of the private \p Object, as an invariant U64.
const Expr *bytesOf(Builder &B, const Memory *Object);
/// Likewise, rounded up to a multiple of 16.
const Expr *paddedBytesOf(Builder &B, const Memory *Object);
/// Gives it the invariant size \p Bytes, or a little more. One past MaxObjectBytes counts as 0.
void resize(Builder &B, Memory *Object, const Expr *Bytes);

/// A pointer without the members and constant subscripts at its end, and their sum.
std::pair<const Expr *, int64_t> splitConstantOffset(const Expr *Pointer);
/// The array that \p Pointer points into: everything before its first subscript.
const Expr *arrayOf(const Expr *Pointer);
/// What the user would call the thing at an invariant address.
std::string nameAt(const Expr *Address);

} // namespace parloop

#endif
