// The target-neutral pipeline.
#ifndef PARLOOP_COMPILER_TRANSFORMS_PIPELINE_H
#define PARLOOP_COMPILER_TRANSFORMS_PIPELINE_H

#include "compiler/ir/PassRunner.h"
#include "compiler/transforms/simplify/FlattenRows.h"

namespace parloop {

/// Takes \p IR from Stage::Lowered to Stage::Numbered, or refuses it. With \p Flat, it becomes
/// the flat form, and is left unfinished if it has no tables.
Outcome parallelize(LoopIR &IR, PassRunner &Runner, FlatRows *Flat = nullptr);

std::vector<llvm::StringRef> neutralPassNames();

} // namespace parloop

#endif
