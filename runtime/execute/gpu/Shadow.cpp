#include "runtime/execute/gpu/Shadow.h"

#include <bit>

namespace parloop::runtime {

static ByteRange bytesOfCell(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                             abi::NodeId Load) {
  const abi::Node &N = Plan.Nodes[Load];
  return {Values[N.A], Values[N.A] + abi::sizeOf(N.Ty)};
}

std::vector<bool> findSuspects(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                               const Findings &Found, const Reach &Needed) {
  auto IsPaged = [&](std::size_t I) { return isPaged(Plan, Plan.Accesses[I]); };
  auto MayTouch = [&](std::size_t I, ByteRange Range) {
    return IsPaged(I) ? Needed.Pages.overlaps(Range) : Needed.Extents[I].Hull.overlaps(Range);
  };
  std::vector<bool> Suspects(Plan.Accesses.size());
  auto Compare = [&](std::size_t A, std::size_t B) {
    if (IsPaged(B))
      std::swap(A, B);
    if (IsPaged(B) ? !Needed.Pages.empty() : MayTouch(A, Needed.Extents[B].Hull))
      Suspects[A] = Suspects[B] = true;
  };

  for (const Conflict &C : Found.Conflicts) {
    if (!C.IsCell)
      Compare(C.First, C.Second);
    else if (MayTouch(C.First, bytesOfCell(Plan, Values, C.Second)))
      Suspects[C.First] = true;
  }
  for (std::size_t Write = 0; Write < Suspects.size(); ++Write)
    if (Plan.Accesses[Write].Kind != abi::AccessKind::Read)
      for (std::size_t Read = 0; Read < Suspects.size(); ++Read)
        if (Plan.Accesses[Read].IsIndex)
          Compare(Write, Read);
  return Suspects;
}

namespace {

/// Host addresses whose shadow words are consecutive.
struct Area {
  ByteRange Host;
  std::uint64_t Shift = 0, Bias = 0;
};

} // namespace

/// The largest granule that the suspects which \p Matches accepts touch either whole or not at all.
static std::uint64_t shiftFor(const abi::Plan &Plan, const std::vector<bool> &Suspects,
                              auto Matches) {
  std::uint32_t Granule = 1U << abi::PageShift;
  for (std::size_t I = 0; I < Suspects.size(); ++I)
    if (Suspects[I] && Matches(I))
      Granule = std::min(Granule, Plan.Accesses[I].Size);
  return std::countr_zero(Granule);
}

/// Paged accesses go by their offset in the one buffer, so everything else must too.
static std::vector<Area> shadowBuffer(const abi::Plan &Plan, const std::vector<bool> &Suspects,
                                      const Image &Memory, std::span<abi::Window> Windows,
                                      std::uint64_t &Words) {
  std::uint64_t Shift = shiftFor(Plan, Suspects, [](std::size_t) { return true; });
  Words += Memory.packedSize() >> Shift;
  for (std::size_t I = 0; I < Suspects.size(); ++I) {
    if (Suspects[I] && isPaged(Plan, Plan.Accesses[I])) {
      Windows[I].Shadowed = 1;
      Windows[I].ShadowShift = Shift;
    }
  }
  std::vector<Area> Areas;
  for (const Segment &S : Memory.overlapping({0, UINT64_MAX}))
    Areas.push_back(
        {S.Host, Shift, ((S.Host.Begin - S.Origin) >> Shift) - (S.Host.Begin >> Shift)});
  return Areas;
}

static std::vector<Area> shadowHulls(const abi::Plan &Plan, const std::vector<bool> &Suspects,
                                     const Reach &Needed, std::uint64_t &Words) {
  RangeSet Hulls;
  for (std::size_t I = 0; I < Suspects.size(); ++I)
    if (Suspects[I])
      Hulls |= Needed.Extents[I].Hull;
  std::vector<Area> Areas;
  for (ByteRange Hull : Hulls) {
    std::uint64_t Shift = shiftFor(
        Plan, Suspects, [&](std::size_t I) { return Needed.Extents[I].Hull.overlaps(Hull); });
    Areas.push_back({Hull, Shift, Words - (Hull.Begin >> Shift)});
    Words += alignOutwards(Hull, 1ULL << Shift).size() >> Shift;
  }
  return Areas;
}

ShadowLayout layOutShadow(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                          const std::vector<bool> &Suspects, const Reach &Needed,
                          const Image &Memory, std::span<abi::Window> Windows) {
  ShadowLayout Layout;
  bool AnyPaged = false;
  for (std::size_t I = 0; I < Suspects.size(); ++I)
    AnyPaged |= Suspects[I] && isPaged(Plan, Plan.Accesses[I]);
  std::vector<Area> Areas = AnyPaged ? shadowBuffer(Plan, Suspects, Memory, Windows, Layout.Words)
                                     : shadowHulls(Plan, Suspects, Needed, Layout.Words);

  auto ForEachArea = [&](ByteRange Range, auto Visit) {
    auto Next =
        std::ranges::upper_bound(Areas, Range.Begin, {}, [](const Area &A) { return A.Host.End; });
    for (; Next != Areas.end() && Next->Host.overlaps(Range); ++Next)
      Visit(*Next, Range.intersect(Next->Host));
  };
  for (std::size_t I = 0; I < Suspects.size(); ++I) {
    if (!Suspects[I])
      continue;
    ForEachArea(Needed.Extents[I].Hull, [&](const Area &A, ByteRange) {
      Windows[I].Shadowed = 1;
      Windows[I].ShadowShift = A.Shift;
      Windows[I].ShadowBias = A.Bias;
    });
  }

  auto MarkCell = [&](abi::NodeId Load, abi::Shadow Value) {
    ForEachArea(bytesOfCell(Plan, Values, Load), [&](const Area &A, ByteRange Part) {
      std::uint64_t First = Part.Begin >> A.Shift, Last = (Part.End - 1) >> A.Shift;
      Layout.Marks.push_back({First + A.Bias, Last - First + 1, Value});
    });
  };
  for (abi::NodeId Id = 0; Id < Plan.SetupSize; ++Id)
    if (Plan.Nodes[Id].Code == abi::Op::Load)
      MarkCell(Id, abi::Shared);
  for (const abi::Output &Out : Plan.Outputs)
    MarkCell(Out.Load, abi::Forbidden);
  return Layout;
}

} // namespace parloop::runtime
