// Faster forms of a kernel, for the launches that allow them. All of them assume independent
// levels and disjoint arrays; the main kernel is there for every other launch.
#ifndef PARLOOP_COMPILER_TUNE_TUNE_H
#define PARLOOP_COMPILER_TUNE_TUNE_H

#include "compiler/ir/Kernel.h"

namespace parloop {

struct Variant {
  Stmts Body;
  /// All but its Length.
  abi::GridRule Launch;
  const Expr *Applies = nullptr;
  const Expr *Length = nullptr;
  /// Ends the kernel's name.
  std::string Suffix;
  /// For --explain.
  std::vector<std::string> Techniques;
};

/// The best first. Reductions into cells are left for combineReductions. Each runs the iterations
/// of the marked loop from \p First up to \p End.
///
/// Requires: accesses are numbered.
std::vector<Variant> tuneKernel(Kernel &K, const Expr *First, const Expr *End);

} // namespace parloop

#endif
