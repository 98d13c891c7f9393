// The structured statements of the loop IR, and ways to walk them.
#ifndef PARLOOP_COMPILER_IR_STMT_H
#define PARLOOP_COMPILER_IR_STMT_H

#include "compiler/ir/Builder.h"

#include "llvm/ADT/SetVector.h"

#include <vector>

namespace parloop {

struct Stmt;
using Stmts = std::vector<Stmt>;

/// How an atomic update or a reduction combines two values. On floats, Min and Max are `fmin` and
/// `fmax`, while Lower and Higher take the new value if it compares so.
enum class Combiner : uint8_t { Add, Mul, And, Or, Xor, Min, Max, Lower, Higher, Set };

struct Stmt {
  enum class Kind : uint8_t {
    Assign, ///< Target = Value.
    Store,  ///< Place = Value, where Place is spelled as the Load that would read it.
    Update, ///< Place = Place Combine Value, atomically. A float may gain a double.
    Effect, ///< Evaluates Value, a call with side effects.
    If,     ///< if (Value) Body else Other.
    Loop,   ///< for (; Value; Other) Body.
    /// Runs Body for each Target from 0 to Value - 1, on any threads. Its grid level is Number.
    Grid,
    Block,    ///< Runs Body once.
    Break,    ///< Leaves the enclosing loop or block called Label.
    Continue, ///< Ends this pass through the Body of the enclosing loop called Label.
    /// Gives up the launch for Kernel::Exits[Number], so that the host runs the original loop.
    Exit,
    /// Kernel::Obstacles[Number] refuses the loop, unless this turns out to be dead or cold.
    Obstacle,
  };

  Kind Is = Kind::Block;
  Combiner Combine = Combiner::Add;
  /// Loop: what the device's compiler is told.
  enum class Unroll : uint8_t { AsItLikes, Fully, Never } Unrolling = Unroll::AsItLikes;
  uint8_t Lanes = 1; ///< Store: it copies this many elements at once, all aligned.
  /// Assign and Store, on the CPU: it extends a sum or product whose order is free.
  bool Reorders = false;
  unsigned Label = 0;
  unsigned Number = 0;
  Var *Target = nullptr;
  const Expr *Place = nullptr;
  const Expr *Value = nullptr;
  Stmts Body = {}, Other = {};
  Site Where = {};
  /// Grid: Target starts from this, and not from 0. Set only in kernels that are ready to print.
  const Expr *Start = nullptr;

  static Stmt assign(Var *Target, const Expr *Value, Site Where = {});
  static Stmt store(const Expr *Place, const Expr *Value);
  static Stmt effect(const Expr *Call);
  static Stmt branch(const Expr *Condition, Stmts Then, Stmts Else = {});
  static Stmt loop(unsigned Label, const Expr *Condition, Stmts Body, Stmts Step);
  static Stmt block(unsigned Label, Stmts Body);
  static Stmt jump(Kind Is, unsigned Label, Site Where = {});

  bool is(Kind K) const { return Is == K; }
  bool isLoop() const { return Is == Kind::Loop || Is == Kind::Grid; }
  bool isJump() const { return Is == Kind::Break || Is == Kind::Continue; }
  bool writesMemory() const { return Is == Kind::Store || Is == Kind::Update; }
};

/// Appends `for (Counter = From; Counter < To; Counter += By) Body`.
void appendCountedLoop(Builder &B, Stmts &List, Var *Counter, const Expr *From, const Expr *To,
                       const Expr *By, Stmts Body);
void append(Stmts &List, Stmts More);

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

} // namespace parloop

#endif
