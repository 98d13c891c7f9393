#include "compiler/cpu/Effort.h"

#include "compiler/analysis/Cost.h"

using namespace llvm;

namespace parloop::cpu {

/// Vectors do little for a body with so many branches, and LLVM takes long to find that out.
static bool isSprawling(const Context &C) {
  constexpr unsigned MaxBranches = 100;
  unsigned Branches = 0;
  walk(C.IR.Body, [&](const Stmt &S) { Branches += S.isLoop() || S.is(Stmt::Kind::If); });
  return Branches > MaxBranches;
}

/// Where Fast assumes nothing, General is only for processors without AVX2.
static Effort effortForGeneral(const Context &C) {
  bool FastAssumes = C.Fast.DisjointBases || !C.Plan.Updated.empty() ||
                     count_if(C.Levels, std::mem_fn(&abi::NativeLevel::Independent)) > 1;
  return FastAssumes ? Effort::Full : Effort::Plain;
}

/// Where the probes cannot be misled, Track is left with real conflicts, equal stores and
/// verification. Its time then goes to the runtime's visits.
static Effort effortForTrack(const Context &C) {
  auto Misleads = [](const abi::NativeAccess &A) {
    return A.IsProbed && A.Follows == abi::Precedence::Anything;
  };
  return C.FindRanges.Body.empty() || any_of(C.Plan.Accesses, Misleads) ? Effort::Plain
                                                                        : Effort::Least;
}

/// A long rehearsal is of a long iteration, beside all of which it takes no time.
static Effort effortForRehearse(const Context &C) {
  constexpr unsigned MaxShortCost = 5000;
  return costOf(C.Rehearse.Body).GpuInstructions > MaxShortCost ? Effort::Least : Effort::Plain;
}

Efforts chooseEfforts(const Context &C) {
  bool Sprawls = isSprawling(C);
  return {.General = Sprawls ? Effort::Plain : effortForGeneral(C),
          .FindRanges = Sprawls ? Effort::Plain : Effort::Full,
          .Track = effortForTrack(C),
          .Rehearse = effortForRehearse(C),
          .FastIsWidest = Sprawls};
}

} // namespace parloop::cpu
