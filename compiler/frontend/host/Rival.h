// A loop that has a plan may get a host routine as well. That runs a launch which takes an exit,
// and competes with the plan's code for the CPU, which is at its worst on irregular bodies: its
// recursion is a loop with stacks, and it checks the program's pointers at each launch.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_RIVAL_H
#define PARLOOP_COMPILER_FRONTEND_HOST_RIVAL_H

#include "compiler/frontend/host/HostBody.h"
#include "compiler/ir/LoopIR.h"
#include "parloop/abi/HostLoop.h"
#include "parloop/abi/Plan.h"

namespace parloop::host {

/// Returns the body if a routine is worth its compile time, and says in \p Description when that
/// may run. \p Captured is what the stub passes to the \p Plan of \p IR.
std::optional<HostBody> findRival(const MarkedLoop &Marked, LocalVariables &Locals,
                                  const LoopIR &IR, const abi::Plan &Plan,
                                  llvm::ArrayRef<const Expr *> Captured,
                                  abi::HostLoop &Description);

} // namespace parloop::host

#endif
