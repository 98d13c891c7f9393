// `[[parallel]]` and `[[parloop::independent]]`, which only leave marks in the AST.
#ifndef PARLOOP_COMPILER_FRONTEND_ATTRIBUTES_H
#define PARLOOP_COMPILER_FRONTEND_ATTRIBUTES_H

#include "llvm/ADT/StringRef.h"

namespace parloop {

inline constexpr llvm::StringLiteral ParallelMark = "parloop.parallel";
inline constexpr llvm::StringLiteral IndependentMark = "parloop.independent";
/// For what `--mark` finds: a loop, or an OpenMP directive.
inline constexpr llvm::StringLiteral FoundMark = "parloop.found";
/// Defined with the first mark. A macro is cheap to ask for, and a precompiled header keeps it.
inline constexpr llvm::StringLiteral MarkedMacro = "__parloop_marked__";

} // namespace parloop

#endif
