// The tables through which kernels follow host pointers; abi/Kernel.h has their format.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_PAGETABLE_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_PAGETABLE_H

#include "runtime/memory/Image.h"

namespace parloop::runtime {

/// Requires that \p Memory has room for all the pages.
std::vector<std::uint64_t> buildPageTable(const RangeSet &Pages, const Image &Memory);

RangeSet decodePageMisses(std::span<const std::uint64_t> Words);

} // namespace parloop::runtime

#endif
