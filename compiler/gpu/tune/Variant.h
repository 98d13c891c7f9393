#ifndef PARLOOP_COMPILER_GPU_TUNE_VARIANT_H
#define PARLOOP_COMPILER_GPU_TUNE_VARIANT_H

#include "compiler/transforms/nest/Nest.h"

namespace parloop::gpu {

/// A faster kernel for a Nest, for the launches that allow it. It may still have serial Fors, and
/// reductions into cells are left for combineReductions.
struct Variant : Procedure {
  /// As abi::Extent.
  struct Extent {
    Nest::Level Level;
    unsigned Step = 1;
  };

  /// All but its Extents and its Length.
  abi::GridRule Launch;
  std::vector<Extent> Extents;
  /// What else it assumes, as an invariant.
  const Expr *Applies = nullptr;
  const Expr *Length = nullptr;
  /// Otherwise it assumes that each paged window is one run of pages.
  bool UsesPageTable = false;
  /// Beyond those of its nest.
  std::vector<Claim> Claims;
  /// For --explain.
  std::vector<std::string> Techniques;
};

/// A work-item function such as `get_local_id`, as U32.
inline const Expr *workItem(Builder &B, Intrinsic Function, unsigned Dimension) {
  return B.convert(B.call(Function, B.constant(Type::I32, Dimension)), Type::U32);
}

} // namespace parloop::gpu

#endif
