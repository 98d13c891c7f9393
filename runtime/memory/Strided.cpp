#include "runtime/memory/Strided.h"
#include "runtime/memory/HostMemory.h"

#include <cstring>

namespace parloop::runtime {

using Dimensions = std::span<const Dimension>;

/// From the first byte of the first run to the last byte of the last.
static std::uint64_t spanOf(std::uint64_t Run, Dimensions Steps) {
  for (Dimension D : Steps)
    Run += D.Stride * (D.Count - 1);
  return Run;
}

std::optional<RangeSet> coverRuns(const Footprint &Exact) {
  constexpr std::uint64_t MostRanges = 1 << 16;
  std::vector<ByteRange> Ranges = {{Exact.Hull.Begin, Exact.Hull.Begin + Exact.Run}};
  for (Dimension D : Exact.Dimensions) {
    std::size_t Count = Ranges.size();
    // A gap of less than a page cannot hold one.
    if (Count == 1 && D.Stride < Ranges[0].size() + HostPageSize) {
      Ranges[0].End += D.Stride * (D.Count - 1);
      continue;
    }
    if (D.Count > MostRanges / Count)
      return std::nullopt;
    for (std::uint64_t Step = 1; Step < D.Count; ++Step)
      for (std::size_t I = 0; I < Count; ++I)
        Ranges.push_back({Ranges[I].Begin + Step * D.Stride, Ranges[I].End + Step * D.Stride});
  }
  return RangeSet(std::move(Ranges));
}

static void storeRun(ByteRange Run, ByteRange Host, const char *Copy) {
  Run = Run.intersect(Host);
  char *To = pointerTo(Run.Begin);
  const char *From = Copy + (Run.Begin - Host.Begin);
  if (Run.size() == 4)
    std::memcpy(To, From, 4);
  else if (Run.size() == 8)
    std::memcpy(To, From, 8);
  else
    copyBytes(To, From, Run.size());
}

/// Requires that the span from \p First overlaps \p Host.
static void storeSteps(std::uint64_t First, std::uint64_t Run, Dimensions Steps, ByteRange Host,
                       const char *Copy) {
  Dimension Outer = Steps.back();
  Dimensions Inner = Steps.first(Steps.size() - 1);
  std::uint64_t FirstEnd = First + spanOf(Run, Inner);
  std::uint64_t Index = FirstEnd > Host.Begin ? 0 : (Host.Begin - FirstEnd) / Outer.Stride + 1;
  std::uint64_t End = std::min(Outer.Count, (Host.End - 1 - First) / Outer.Stride + 1);
  for (std::uint64_t At = First + Index * Outer.Stride; Index < End; ++Index, At += Outer.Stride) {
    if (Inner.empty())
      storeRun({At, At + Run}, Host, Copy);
    else
      storeSteps(At, Run, Inner, Host, Copy);
  }
}

void storeRuns(const Footprint &Exact, ByteRange Host, const char *Copy) {
  if (!Exact.Hull.overlaps(Host))
    return;
  if (Exact.Dimensions.empty())
    storeRun(Exact.Hull, Host, Copy);
  else
    storeSteps(Exact.Hull.Begin, Exact.Run, Exact.Dimensions, Host, Copy);
}

} // namespace parloop::runtime
