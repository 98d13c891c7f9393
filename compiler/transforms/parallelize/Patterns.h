// Recognises a scratch array that every iteration uses in the same way.
#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_PATTERNS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_PATTERNS_H

#include "compiler/analysis/Trace.h"

namespace parloop {

/// \p Scope, cut down to the order in which it touches \p Array, as the body of a Rehearsal. There
/// is none if an address depends on anything but arguments, or if the first write may be skipped.
///
/// Where data decides whether an access happens, a read counts as made, and a write as both a read
/// and a write. So a rehearsal may find a dependence that is not there, but never misses one.
std::optional<Stmts> findPattern(Builder &B, const Trace &T, llvm::ArrayRef<Stmt> Scope,
                                 const Memory *Array, unsigned Granule);

} // namespace parloop

#endif
