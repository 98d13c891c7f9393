#include "runtime/memory/Strided.h"
#include "runtime/support/HostMemory.h"

namespace parloop::runtime {

/// Runs are joined across gaps shorter than \p Bridged.
static std::optional<RangeSet> walkRuns(const Footprint &Exact, std::uint64_t Bridged,
                                        std::uint64_t MostRanges) {
  std::vector<ByteRange> Ranges = {{Exact.Hull.Begin, Exact.Hull.Begin + Exact.Run}};
  for (Dimension D : Exact.Dimensions) {
    std::size_t Count = Ranges.size();
    if (Count == 1 && D.Stride < Ranges[0].size() + Bridged) {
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

std::optional<RangeSet> coverRuns(const Footprint &Exact) {
  // A gap of less than a page cannot hold one.
  return walkRuns(Exact, HostPageSize, 1 << 16);
}

std::optional<RangeSet> listRuns(const Footprint &Exact) {
  // A range costs about as much to keep track of as 64 bytes do to compare with their snapshot.
  return walkRuns(Exact, 1, std::clamp<std::uint64_t>(Exact.Hull.size() / 64, 64, 1 << 18));
}

} // namespace parloop::runtime
