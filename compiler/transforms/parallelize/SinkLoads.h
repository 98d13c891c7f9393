#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_SINKLOADS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_SINKLOADS_H

#include "compiler/ir/Stmt.h"

namespace parloop {

/// Loads from \p Mem where the value is used, so that each store shows what it makes of its
/// element:
///
///   re = z[k].re; im = z[k].im;         z[k].re = z[k].re + x;
///   z[k].re = re + x;             =>    z[k].im = z[k].im + y;
///   z[k].im = im + y;
///
/// Returns whether it has changed anything. It leaves dead assignments behind.
///
/// Requires: no access through another memory overlaps one through \p Mem. The launch checks that
/// of
///           updates.
bool sinkLoads(Builder &B, Stmts &List, const Memory *Mem);

} // namespace parloop

#endif
