#ifndef PARLOOP_RUNTIME_MEMORY_INPUTS_H
#define PARLOOP_RUNTIME_MEMORY_INPUTS_H

#include "runtime/memory/Reach.h"

namespace parloop::runtime {

/// The bytes whose values from before the launch it may read. That leaves out those that it is sure
/// to have written first:
///
///   p[i] = e[i];  if (p[i] < 0) ...                      at the same address
///   for (j) c[i][j] = 0;  for (k) for (j) c[i][j] += ...  in an earlier inner loop
RangeSet findInputs(const abi::Plan &Plan, const Reach &Needed);

} // namespace parloop::runtime

#endif
