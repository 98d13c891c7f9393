// What can be shown about the addresses of consecutive iterations.
#ifndef PARLOOP_COMPILER_GPU_TUNE_ALIGNMENT_H
#define PARLOOP_COMPILER_GPU_TUNE_ALIGNMENT_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

inline constexpr unsigned WideBytes = 16;

/// A condition for the host under which \p Divisor, a power of two up to 256, divides \p E whatever
/// its variables hold.
const Expr *whenDivisible(Builder &B, const Expr *E, unsigned Divisor);

/// The part of \p A's offset that counts elements, in the type in which it wraps. Null unless that
/// is provably \p Index plus something that does not change with it.
const Expr *subscriptOf(Builder &B, const LoopAccess &A, Var *Index);

/// A condition for the host under which \p A is one aligned run in any \p Width iterations that
/// start \p Phase before a multiple of \p Width. False if that cannot be.
const Expr *whenAligned(Builder &B, const LoopAccess &A, Var *Index, unsigned Width,
                        unsigned Phase);

/// Copies \p Count elements, in as few aligned pieces as there can be.
void appendWideCopy(Builder &B, Stmts &List, const Expr *To, const Expr *From, unsigned Count);

} // namespace parloop::gpu

#endif
