// The structured statements of the loop IR, and ways to walk them.
#ifndef PARLOOP_COMPILER_IR_STMT_H
#define PARLOOP_COMPILER_IR_STMT_H

#include "compiler/ir/Builder.h"
#include "compiler/ir/Combiner.h"

#include "llvm/ADT/SetVector.h"

#include <vector>

namespace parloop {

struct Stmt;
using Stmts = std::vector<Stmt>;

/// How the iterations of a For are run.
enum class ForKind : uint8_t {
  /// In any order, on any threads. It is the grid level Stmt::Level.
  Parallel,
  /// In order, by one thread, unless a tuner proves that it may share them out.
  Serial,
  /// Spread over the GPU's threads along Stmt::Dimension, from Stmt::Start.
  Threads,
};

/// What the threads of a group can see of each other's stores after a barrier.
enum class Fence : uint8_t { GroupMemory, AllMemory };

/// Each kind says which members it uses. The others keep their defaults.
struct Stmt {
  enum class Kind : uint8_t {
    Assign, ///< Target = Value.
    Store,  ///< Place = Value, where Place is spelled as the Load that would read it.
    Update, ///< Place = Place Combine Value, atomically. The Value for a float may be a double.
    Effect, ///< Evaluates Value, a call with side effects.
    /// Waits for all threads of the group, which must all reach it. See Fences.
    Barrier,
    If,       ///< if (Value) Body else Other.
    Loop,     ///< for (; Value; Other) Body.
    For,      ///< Runs Body for each Target from 0 to Value - 1, in the way that Runs says.
    Block,    ///< Runs Body once.
    Break,    ///< Leaves the enclosing loop or block called Label.
    Continue, ///< Ends this pass through the Body of the enclosing loop called Label.
    /// Gives up the launch for LoopIR::Exits[ExitIndex], so that the host runs the original loop.
    Exit,
    /// LoopIR::Obstacles[ObstacleIndex] refuses the loop, unless this is dead or leads to an exit.
    Obstacle,
    Call,   ///< Runs the enclosing block called Label, which is a Recursion, once more.
    Return, ///< Ends a CPU routine with Stop.
  };

  Kind Is = Kind::Block;
  Combiner Combine = Combiner::Add;
  Fence Fences = Fence::GroupMemory;
  ForKind Runs = ForKind::Parallel;
  uint8_t Level = 0, Dimension = 0;
  /// Loop: what the device's compiler is told.
  enum class Unroll : uint8_t { Default, Fully, Never } Unrolling = Unroll::Default;
  uint8_t Lanes = 1; ///< Store: it copies this many elements at once, all aligned.
  /// Assign and Store, on the CPU: LLVM may reassociate the root operation of Value.
  bool Reassociates = false;
  unsigned Label = 0;
  unsigned ExitIndex = 0, ObstacleIndex = 0;
  uint32_t Stop = abi::Finished; ///< An abi::Stop.
  Var *Target = nullptr;
  const Expr *Place = nullptr;
  const Expr *Value = nullptr;
  Stmts Body = {}, Other = {};
  Site Where = {};
  const Expr *Start = nullptr; ///< Null for 0.

  static Stmt assign(Var *Target, const Expr *Value, Site Where = {});
  static Stmt store(const Expr *Place, const Expr *Value);
  static Stmt effect(const Expr *Call);
  static Stmt barrier(Fence Fences = Fence::GroupMemory) {
    return {.Is = Kind::Barrier, .Fences = Fences};
  }
  static Stmt branch(const Expr *Condition, Stmts Then, Stmts Else = {});
  static Stmt loop(unsigned Label, const Expr *Condition, Stmts Body, Stmts Step);
  static Stmt block(unsigned Label, Stmts Body);
  static Stmt jump(Kind Is, unsigned Label, Site Where = {});
  static Stmt stop(uint32_t Stop) { return {.Is = Kind::Return, .Stop = Stop}; }

  bool is(Kind K) const { return Is == K; }
  bool isLoop() const { return Is == Kind::Loop || Is == Kind::For; }
  bool isGridLevel() const { return Is == Kind::For && Runs == ForKind::Parallel; }
  bool isJump() const { return Is == Kind::Break || Is == Kind::Continue; }
  bool writesMemory() const { return Is == Kind::Store || Is == Kind::Update; }
  /// Whether it matters even if no variable is used afterwards, apart from what it contains.
  bool hasSideEffect() const;
  /// What it does to its Place.
  abi::AccessKind accessKind() const;
};

/// Appends `for (Counter = From; Counter < To; Counter += By) Body`.
void appendCountedLoop(Builder &B, Stmts &List, Var *Counter, const Expr *From, const Expr *To,
                       const Expr *By, Stmts Body);
/// Appends the For \p Counted as a Loop with the same label, which runs in order.
void appendInOrder(Builder &B, Stmts &List, Stmt Counted);
void append(Stmts &List, Stmts More);
/// Appends an assignment of \p E to a new variable, and returns a read of that.
const Expr *hold(Builder &B, const Expr *E, const llvm::Twine &Name, Stmts &Out);

/// Returns what replaces an expression, after appending the statements that this needs.
using Expander = llvm::function_ref<const Expr *(const Expr *, Stmts &Out)>;
/// Passes the operands of \p E through \p Expand. If \p KeepsLazy, a Select becomes an If, so that
/// the statements for each side run only where that side is chosen.
const Expr *expandOperands(Builder &B, const Expr *E, Expander Expand, Stmts &Out,
                           bool KeepsLazy = true);
/// Passes the test of \p Loop through \p Expand, and moves it to the top of the body.
void expandTest(Builder &B, Stmt &Loop, Expander Expand);

/// Visits every statement, parents first.
void walk(Stmts &List, llvm::function_ref<void(Stmt &)> Visit);
void walk(llvm::ArrayRef<Stmt> List, llvm::function_ref<void(const Stmt &)> Visit);
/// Visits every node, parents first.
void walk(const Expr *E, llvm::function_ref<void(const Expr *)> Visit);
/// Visits every node that \p S itself evaluates: of its Place, only the address.
void walkOperands(const Stmt &S, llvm::function_ref<void(const Expr *)> Visit);
/// Visits every load and place in order of execution, with the statement that writes a place.
void walkAccesses(llvm::ArrayRef<Stmt> List,
                  llvm::function_ref<void(const Expr *, const Stmt *Writer)> Visit);

/// Replaces each statement, children first, by what \p Replace appends.
void transform(Stmts &List, llvm::function_ref<void(Stmt, Stmts &Out)> Replace);
/// Applies Builder::rewrite to every expression, places included.
void rewriteExprs(Builder &B, Stmts &List, llvm::function_ref<const Expr *(const Expr *)> Replace);

/// The operands of a chain of `&&`.
llvm::SmallVector<const Expr *, 2> conjunctsOf(const Expr *Condition);

bool contains(const Expr *E, llvm::function_ref<bool(const Expr *)> Matches);
bool mentions(const Expr *E, const Var *V);
bool mentions(const Stmt &S, const Var *V);
const Stmt *findStmt(llvm::ArrayRef<Stmt> List, llvm::function_ref<bool(const Stmt &)> Matches);
/// The first jump in \p List to a label outside it.
const Stmt *findEscape(llvm::ArrayRef<Stmt> List);
bool jumpsTo(llvm::ArrayRef<Stmt> List, unsigned Label);
/// Whether control may reach the end of \p List. It may err towards true.
bool fallsThrough(llvm::ArrayRef<Stmt> List);
llvm::SetVector<Var *> assignedIn(llvm::ArrayRef<Stmt> List);
bool hasLoop(llvm::ArrayRef<Stmt> List);
/// Changes with the statements and their expressions, to tell whether a pass has done anything.
llvm::hash_code fingerprint(llvm::ArrayRef<Stmt> List);

} // namespace parloop

#endif
