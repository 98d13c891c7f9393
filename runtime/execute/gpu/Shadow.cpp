#include "runtime/execute/gpu/Shadow.h"
#include "parloop/abi/Shadow.h"
#include "runtime/execute/gpu/Windows.h"

#include <bit>

namespace parloop::runtime {

static bool mayTouch(const abi::Plan &Plan, const Reach &Needed, std::size_t Access,
                     ByteRange Range) {
  return isPaged(Plan, Plan.Accesses[Access]) ? Needed.coverOf(Plan, Access).overlaps(Range)
                                              : Needed.Extents[Access].Hull.overlaps(Range);
}

AreApart apartIn(const abi::Plan &Plan, const Reach &Needed) {
  // Two paged windows may be long lists, and many pairs of accesses share them.
  using Pairs = std::map<std::pair<std::uint32_t, std::uint32_t>, bool>;
  return [&Plan, &Needed, Known = Pairs()](std::size_t A, std::size_t B) mutable {
    if (Needed.Rows && Needed.Rows->areInterleaved(Plan.Accesses[A].Base, Plan.Accesses[B].Base))
      return true;
    if (isPaged(Plan, Plan.Accesses[B]))
      std::swap(A, B);
    if (!isPaged(Plan, Plan.Accesses[B]))
      return !mayTouch(Plan, Needed, A, Needed.Extents[B].Hull);
    auto [Found, IsNew] = Known.try_emplace({Plan.Accesses[A].Window, Plan.Accesses[B].Window});
    if (IsNew)
      Found->second = !Needed.coverOf(Plan, A).overlaps(Needed.coverOf(Plan, B));
    return Found->second;
  };
}

std::vector<Conflict> findSuspects(const Request &Call, const Reach &Needed) {
  AreApart Apart = apartIn(Call.Plan, Needed);
  std::vector<Conflict> Suspects;
  for (const Conflict &C : Call.found().Conflicts)
    if (C.IsCell ? mayTouch(Call.Plan, Needed, C.First, bytesOfCell(Call, C.Second))
                 : !Apart(C.First, C.Second))
      Suspects.push_back(C);
  if (!Suspects.empty() && !Call.Plan.Promised)
    for (auto [A, B] : Call.found().InnerDoubts)
      if (!Apart(A, B))
        Suspects.push_back({A, B});
  return Suspects;
}

double countOwners(const Request &Call, Sharing By) {
  auto Count = static_cast<double>(By == Sharing::Bases ? Call.Plan.Bases.size() : 1);
  for (abi::NodeId Level :
       std::span(Call.Plan.Grid).first(By <= Sharing::Positions ? Call.Plan.Grid.size() : 1))
    Count *= static_cast<double>(Call.Values[Level]);
  return Count;
}

namespace {

/// Host addresses whose shadow words are consecutive.
struct Area {
  ByteRange Host;
  std::uint64_t Shift = 0, Bias = 0;
};

struct ShadowPlanner {
  const Request &Call;
  const abi::Plan &Plan;
  const std::vector<bool> &Claimed;
  Sharing By;
  std::span<abi::AccessState> States;
  ShadowLayout Layout = {};
  std::vector<Area> Areas = {};

  /// The largest granule that the accesses which \p Matches accepts touch whole or not at all.
  std::uint64_t shiftFor(auto Matches) const {
    // A word has room for 4 bytes of what was stored.
    std::uint32_t Granule = By == Sharing::EqualStores ? 4 : 8;
    for (std::size_t I = 0; I < Claimed.size(); ++I)
      if (Claimed[I] && Matches(I))
        Granule = std::min(Granule, Plan.Accesses[I].Size);
    return std::countr_zero(Granule);
  }

  void claim(std::size_t Access, std::uint64_t Shift, std::uint64_t Bias) const {
    const abi::Access &A = Plan.Accesses[Access];
    abi::ClaimRule Rule = abi::claimRuleOf(A.Kind, A.Family, By == Sharing::EqualStores);
    bool ByBase = By == Sharing::Bases;
    abi::AccessState &Own = States[Access];
    Own.Claim = Rule.First + (ByBase ? Rule.PerOwner * A.Base : 0);
    Own.ClaimStep = Rule.PerOwner * (ByBase ? Plan.Bases.size() : 1);
    Own.ShadowShift = Shift;
    Own.ShadowBias = Bias;
    Own.Owners = By <= Sharing::Positions    ? abi::ByPosition
                 : By == Sharing::Iterations ? abi::ByIteration
                                             : abi::ByEqualStores;
  }

  /// Paged accesses go by their offset in the one buffer, so everything else must too.
  void shadowBuffer(const Image &Memory) {
    std::uint64_t Shift = shiftFor([](std::size_t) { return true; });
    Layout.Words = Memory.packedSize() >> Shift;
    for (std::size_t I = 0; I < Claimed.size(); ++I)
      if (Claimed[I] && isPaged(Plan, Plan.Accesses[I]))
        claim(I, Shift, 0);
    for (const Segment &S : Memory.overlapping({0, UINT64_MAX}))
      Areas.push_back(
          {S.Host, Shift, ((S.Host.Begin - S.Origin) >> Shift) - (S.Host.Begin >> Shift)});
  }

  void shadowHulls(const Reach &Needed) {
    RangeSet Hulls;
    for (std::size_t I = 0; I < Claimed.size(); ++I)
      if (Claimed[I])
        Hulls |= Needed.Extents[I].Hull;
    for (ByteRange Hull : Hulls) {
      std::uint64_t Shift =
          shiftFor([&](std::size_t I) { return Needed.Extents[I].Hull.overlaps(Hull); });
      Areas.push_back({Hull, Shift, Layout.Words - (Hull.Begin >> Shift)});
      Layout.Words += alignOutwards(Hull, 1ULL << Shift).size() >> Shift;
    }
  }

  void forEachArea(ByteRange Range, auto Visit) const {
    auto Next =
        std::ranges::upper_bound(Areas, Range.Begin, {}, [](const Area &A) { return A.Host.End; });
    for (; Next != Areas.end() && Next->Host.overlaps(Range); ++Next)
      Visit(*Next, Range.intersect(Next->Host));
  }

  void markCell(abi::NodeId Load, abi::Shadow Value) {
    forEachArea(bytesOfCell(Call, Load), [&](const Area &A, ByteRange Part) {
      std::uint64_t First = Part.Begin >> A.Shift, Last = (Part.End - 1) >> A.Shift;
      Layout.Marks.push_back({First + A.Bias, Last - First + 1, Value});
    });
  }
};

} // namespace

ShadowLayout layOutShadow(const Request &Call, const std::vector<bool> &Claimed, Sharing By,
                          const Reach &Needed, const Image &Memory,
                          std::span<abi::AccessState> States) {
  const abi::Plan &Plan = Call.Plan;
  ShadowPlanner Planner = {Call, Plan, Claimed, By, States};
  bool AnyPaged = false;
  for (std::size_t I = 0; I < Claimed.size(); ++I)
    AnyPaged |= Claimed[I] && isPaged(Plan, Plan.Accesses[I]);
  AnyPaged ? Planner.shadowBuffer(Memory) : Planner.shadowHulls(Needed);
  for (std::size_t I = 0; I < Claimed.size(); ++I)
    if (Claimed[I])
      Planner.forEachArea(Needed.Extents[I].Hull,
                          [&](const Area &A, ByteRange) { Planner.claim(I, A.Shift, A.Bias); });
  for (abi::NodeId Id = 0; Id < Plan.SetupSize; ++Id)
    if (Plan.Nodes[Id].Code == abi::Op::Load)
      Planner.markCell(Id, abi::Shared);
  for (const abi::Output &Out : Plan.Outputs)
    Planner.markCell(Out.Load, abi::Forbidden);
  return std::move(Planner.Layout);
}

} // namespace parloop::runtime
