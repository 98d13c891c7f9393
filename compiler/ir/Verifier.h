#ifndef PARLOOP_COMPILER_IR_VERIFIER_H
#define PARLOOP_COMPILER_IR_VERIFIER_H

#include "compiler/ir/Stmt.h"

namespace parloop {

/// Checks what Builder cannot: that statements agree with the types of their operands, and that
/// every jump is inside its target. Returns the first fault, or nothing.
llvm::StringRef verify(llvm::ArrayRef<Stmt> List);

} // namespace parloop

#endif
