// Ways to make the calls in the body of a Recursion fewer and cheaper, before it becomes a loop.
#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_RECURSIVECALLS_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_RECURSIVECALLS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

inline bool calls(const Stmt &S, const Recursion &R) {
  return S.is(Stmt::Kind::Call) && S.Label == R.Label;
}

/// Turns the body's objects into variables, where it can.
void simplifyBody(LoopIR &IR, const Recursion &R, Stmts &Body);

/// Takes out, and returns, the reads of the arguments that every call passes on as they are. The
/// loop can then see where they come from.
Stmts hoistFixedArguments(const Recursion &R, Stmts &Body);

/// The calls after which the body only returns their result. Each has null, or the integer that it
/// adds to that.
using TailCalls = llvm::DenseMap<const Stmt *, const Expr *>;
TailCalls findTailCalls(Builder &B, const Recursion &R, llvm::ArrayRef<Stmt> Body);

/// Code that does the work of a call if a short test shows that it needs no further one, and
/// otherwise reaches its one Call. The leaves of a tree then cost little, and where the first call
/// is sure to be a leaf, the rest is dead. It is just the Call if the body has no such test.
Stmts findBaseCase(LoopIR &IR, const Recursion &R, llvm::ArrayRef<Stmt> Body);
/// \p BaseCase with variables and labels of its own, and \p Otherwise in place of its Call.
Stmt tryBaseCase(Builder &B, const Recursion &R, Stmts BaseCase, Stmt Otherwise);

} // namespace parloop

#endif
