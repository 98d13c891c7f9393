#include "runtime/execute/cpu/Doubts.h"

namespace parloop::runtime::cpu {

// Types do not help here: a store may give memory a new one, after its old value has been read.
std::vector<Doubt> listDoubts(const Job &Launch) {
  const abi::Plan &Plan = Launch.Plan;
  std::vector<Doubt> Doubts;
  for (const Conflict &C : Launch.Found.Conflicts) {
    if (!C.IsCell) {
      if (Launch.mayOverlap(C.First, C.Second))
        Doubts.push_back({C.First, C.Second, Launch.updates(C.First) || Launch.updates(C.Second)});
      continue;
    }
    ByteRange Cell = bytesOfCell(Plan, Launch.Values, C.Second);
    if (Launch.hullOf(C.First).overlaps(Cell))
      Doubts.push_back({C.First, C.First, true, Cell});
  }
  return Doubts;
}

/// Whether \p Read may get what \p Write stores, which their types can rule out.
static bool mayFeed(const Job &Launch, std::size_t Write, std::size_t Read) {
  const std::vector<abi::NativeAccess> &Traits = Launch.Plan.Native.Accesses;
  abi::AliasClass X = Traits[Write].Class, Y = Traits[Read].Class;
  bool TypesDiffer = !abi::mayAlias(X, Y);
  return Launch.writes(Write) && !TypesDiffer && Launch.mayOverlap(Write, Read);
}

std::vector<Doubt> listStaleReads(const Job &Launch) {
  const std::vector<abi::NativeAccess> &Traits = Launch.Plan.Native.Accesses;
  IndependentLevels Levels = Launch.independentLevels();
  bool AreLevelsApart =
      std::ranges::all_of(std::span(Levels).first(Launch.Plan.Grid.size()), std::identity());
  abi::Precedence Harmless =
      AreLevelsApart ? abi::Precedence::OtherLevels : abi::Precedence::Nothing;
  std::vector<Doubt> Doubts;
  for (std::uint32_t Read = 0; Read < Traits.size(); ++Read)
    if (Traits[Read].IsProbed && Traits[Read].Follows > Harmless)
      for (std::uint32_t Write = 0; Write < Traits.size(); ++Write)
        if (mayFeed(Launch, Write, Read))
          Doubts.push_back({Read, Write, true});
  return Doubts;
}

bool areProbedReadsUnwritten(const Job &Launch) {
  const std::vector<abi::NativeAccess> &Traits = Launch.Plan.Native.Accesses;
  for (std::size_t Read = 0; Read < Traits.size(); ++Read)
    for (std::size_t Write = 0; Traits[Read].IsProbed && Write < Traits.size(); ++Write)
      if (mayFeed(Launch, Write, Read))
        return false;
  return std::ranges::none_of(Launch.Found.Conflicts, [&](const Conflict &C) {
    return C.IsCell && Traits[C.First].IsProbed;
  });
}

std::uint64_t widestProof(const Job &Launch) { return 64 * (Launch.Ticks + (1 << 16)); }

bool isSafeToRead(const Job &Launch, std::size_t Access) {
  const std::optional<ByteRange> &Hull = Launch.Hulls[Access];
  if (Hull && Launch.Found.Footprints[Access].Exact && !Launch.Found.MayExit && !Launch.Plan.Search)
    return true;
  return Hull && Hull->size() <= widestProof(Launch) && Launch.proveReadable(*Hull);
}

} // namespace parloop::runtime::cpu
