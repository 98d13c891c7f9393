#ifndef PARLOOP_COMPILER_PLAN_PLANPRINTER_H
#define PARLOOP_COMPILER_PLAN_PLANPRINTER_H

#include "parloop/abi/Plan.h"

#include "llvm/Support/raw_ostream.h"

namespace parloop {

/// Prints all of \p Plan but the bytes of its images. docs/architecture.md explains the notation.
void printPlan(llvm::raw_ostream &Out, const abi::Plan &Plan);

} // namespace parloop

#endif
