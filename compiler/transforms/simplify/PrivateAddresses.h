#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_PRIVATEADDRESSES_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_PRIVATEADDRESSES_H

#include "compiler/ir/Stmt.h"

namespace parloop {

/// Removes the uses of a private object's address that would keep it from becoming variables, as an
/// expression template's evaluator has them:
///
///   (uintptr_t)&e.result & 15                  0, since the object may as well be aligned
///   &e.result != input                         true
///   e.data = e.result; ... e.data[0]           e.result[0], and the store goes
///
/// Requires: memories are not resolved.
void foldPrivateAddresses(Builder &B, Stmts &List);

} // namespace parloop

#endif
