// Checks what Builder cannot, so that a fault is blamed on the pass that made it.
#ifndef PARLOOP_COMPILER_IR_VERIFIER_H
#define PARLOOP_COMPILER_IR_VERIFIER_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

struct IRFault {
  std::string Text;         ///< Such as "a jump without a target".
  const Stmt *At = nullptr; ///< Null unless one statement is to blame, and can be printed.
};

/// Returns the first fault of \p Body, which is the loop \p IR or something made of it:
///
///  - a statement whose operands are missing or have the wrong types;
///  - a jump outside its target;
///  - something that the stage \p Reached does not allow;
///  - a read of a variable that no assignment can reach;
///  - a barrier that only some threads of a group may reach.
std::optional<IRFault> verify(const LoopIR &IR, llvm::ArrayRef<Stmt> Body, Stage Reached);

/// Visits each read of a local variable that no assignment can reach. No value passes between the
/// iterations of a For that is not serial.
void walkUndefinedReads(llvm::ArrayRef<Stmt> Body,
                        llvm::function_ref<void(Var *, const Stmt &Reader)> Visit);

} // namespace parloop

#endif
