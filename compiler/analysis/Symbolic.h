#ifndef PARLOOP_COMPILER_ANALYSIS_SYMBOLIC_H
#define PARLOOP_COMPILER_ANALYSIS_SYMBOLIC_H

#include "compiler/ir/Stmt.h"

#include "llvm/ADT/MapVector.h"

namespace parloop {

/// Runs statements that write no memory on expressions, to find what they give each variable in
/// terms of the values before them, however their branches and jumps are spelled.
class SymbolicRun {
public:
  explicit SymbolicRun(Builder &B) : B(B), Path(B.boolean(true)) {}
  SymbolicRun(const SymbolicRun &) = default;
  virtual ~SymbolicRun() = default;

  /// Fails at a statement that it cannot follow, or if values grow too large.
  bool run(llvm::ArrayRef<Stmt> List);
  const Expr *valueOf(Var *V) const;
  const Expr *evaluate(const Expr *E);
  /// The label that a jump is on its way to, as a U32; 0 if there is none.
  const Expr *jump() const { return valueOf(nullptr); }

  /// A null key stands for jump().
  llvm::MapVector<Var *, const Expr *> Values;

protected:
  /// What stands for a node whose operands have been evaluated.
  virtual const Expr *interpret(const Expr *E) { return E; }
  /// Whether nothing looks at what \p V holds before the statements.
  virtual bool startsUnused(const Var *) const { return false; }
  /// Runs a loop or an exit.
  virtual bool runOther(const Stmt &) { return false; }

  bool branch(const Expr *Condition, llvm::function_ref<bool()> Then,
              llvm::function_ref<bool()> Else);
  /// Runs the test, the body and the step of \p Loop, and leaves it by a jump if the test fails.
  bool runIteration(const Stmt &Loop);
  /// Ends a jump to \p Label.
  void arriveAt(unsigned Label);
  const Expr *goesOn() const { return B.binary(Op::Eq, jump(), uint64_t{0}); }

  Builder &B;
  /// Whether control gets here.
  const Expr *Path;
};

} // namespace parloop

#endif
