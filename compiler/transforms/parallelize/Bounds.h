// Tests of the marked loop that say how many iterations there are, but not in so many words.
#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_BOUNDS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_BOUNDS_H

#include "compiler/analysis/Trace.h"

namespace parloop {

/// Gives the marked loop a counter of its own where the host can work out the count, from a test
/// that runs a loop or has several parts:
///
///   i < strlen(text)              the string is a cell, so the launch checks that nothing writes
///   it i < product(shape)            the loop is unrolled, and each element that it reads is a
///   cell i < n && i < m                the lesser count
///   !(p == p_end && q == q_end)   either count, with an exit if they differ
///
/// Returns the trace of the loop so changed, in which the counter starts from 0.
std::optional<Trace> workOutCount(LoopIR &IR);

} // namespace parloop

#endif
