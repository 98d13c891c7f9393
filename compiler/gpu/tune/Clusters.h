#ifndef PARLOOP_COMPILER_GPU_TUNE_CLUSTERS_H
#define PARLOOP_COMPILER_GPU_TUNE_CLUSTERS_H

#include "compiler/gpu/tune/Variant.h"

#include <map>

namespace parloop::gpu {

/// Loads, or stores, that are at fixed distances. Each may move to the position of any other.
struct Cluster {
  const Expr *Base;
  bool Stores;
  /// The positions of their statements, by displacement.
  std::map<int64_t, size_t> Members = {};
  /// They may also move to the end.
  bool IsOpen = true;
};

/// The place of a statement that only moves a variable to or from memory; otherwise null.
const Expr *placeMovedBy(const Stmt &S);

/// The clusters of unchecked accesses at the top of \p Body, which jam has made.
llvm::MapVector<Memory *, std::vector<Cluster>> findClusters(const WindowChecks &Checks,
                                                             const Stmts &Body);

} // namespace parloop::gpu

#endif
