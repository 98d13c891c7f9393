#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_PTXFUSION_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_PTXFUSION_H

#include <span>
#include <string>
#include <string_view>

namespace parloop::runtime::cuda {

struct FusedPart {
  /// A module with one kernel, as LLVM prints it.
  std::string_view Ptx;
  /// The kernel's parameters for the range of iterations.
  unsigned FirstArgument = 0, EndArgument = 0;
};

inline constexpr const char *FusedName = "parloop_fused";

/// A module with a kernel of that name, which takes the arguments of all \p Parts and then a U64,
/// the length. Group G runs each part as a grid of one group, on the iterations from `G * length`
/// to `(G + 1) * length` that are before its end, and waits for its threads in between.
std::string fuse(std::span<const FusedPart> Parts);

} // namespace parloop::runtime::cuda

#endif
