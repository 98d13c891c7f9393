// The target-neutral pipeline.
#ifndef PARLOOP_COMPILER_TRANSFORMS_PIPELINE_H
#define PARLOOP_COMPILER_TRANSFORMS_PIPELINE_H

#include "compiler/ir/PassRunner.h"

namespace parloop {

/// Takes \p IR from Stage::Lowered to Stage::Numbered, or refuses it.
Outcome parallelize(LoopIR &IR, PassRunner &Runner);

std::vector<llvm::StringRef> neutralPassNames();

} // namespace parloop

#endif
