// What can be told about a loop's accesses before the launch gives them numbers. These answers
// choose between safe courses: the launch checks whatever runs.
#ifndef PARLOOP_COMPILER_ANALYSIS_ACCESSES_H
#define PARLOOP_COMPILER_ANALYSIS_ACCESSES_H

#include "compiler/analysis/Polynomial.h"
#include "compiler/analysis/Trace.h"

namespace parloop {

struct AccessShape {
  const Expr *Place = nullptr;
  abi::AccessKind Does = abi::AccessKind::Read;
  Polynomial Offset;
  /// How far it moves with each iteration of the marked loop.
  Polynomial Stride;
  /// It is a sum of iterations of counted loops, with fixed strides.
  bool Linear = false;
  /// It depends on data, or lies in a loop whose length does.
  bool Opaque = false;
  /// Every iteration of the marked loop makes it at the same addresses. This one is certain.
  bool Uniform = false;
  /// Nothing keeps it from happening but an exit or a test of the edges, such as `i > 0`.
  bool Usual = false;
  bool GuardedByData = false;
  /// The strides of the inner loops around it.
  llvm::SmallVector<Polynomial, 0> InnerStrides;

  bool writes() const { return Does != abi::AccessKind::Read; }
};

/// In order of execution.
using AccessesByMemory = llvm::MapVector<Memory *, std::vector<AccessShape>>;

/// Requires: the marked loop is a Grid, and memories are resolved.
AccessesByMemory describeAccesses(Kernel &K, const Trace &T);

} // namespace parloop

#endif
