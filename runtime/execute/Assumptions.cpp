#include "runtime/execute/Assumptions.h"

namespace parloop::runtime {

bool commute(const abi::Access &A, const abi::Access &B) {
  return A.Kind == abi::AccessKind::Update && B.Kind == A.Kind && A.Family == B.Family;
}

static bool basesOverlap(const abi::Plan &Plan, const abi::Assumptions &Assumes,
                         std::span<const std::uint64_t> Values, const AreApart &Apart) {
  auto Coincide = [&](abi::BasePair Pair) {
    return std::ranges::count(Assumes.MayCoincide, Pair) != 0 &&
           Values[Plan.Bases[Pair.Written].Address] == Values[Plan.Bases[Pair.Read].Address];
  };
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    if (Plan.Accesses[I].Kind == abi::AccessKind::Read)
      continue;
    for (std::size_t J = 0; J < Plan.Accesses.size(); ++J)
      if (abi::BasePair Pair = {Plan.Accesses[I].Base, Plan.Accesses[J].Base};
          Pair.Written != Pair.Read && !commute(Plan.Accesses[I], Plan.Accesses[J]) &&
          !Apart(I, J) && !Coincide(Pair))
        return true;
  }
  return false;
}

bool assumptionsHold(const abi::Plan &Plan, const abi::Assumptions &Assumes,
                     std::span<const std::uint64_t> Values, const Findings &Found,
                     const Separation &Known) {
  if ((Assumes.Condition != abi::None && !Values[Assumes.Condition]) ||
      (Assumes.NoPlainExits && Found.MayExitPlainly))
    return false;
  for (std::size_t Level = 1; Level < Plan.Grid.size(); ++Level)
    if (((Assumes.IndependentLevels >> Level & 1) && !Known.Levels[Level]) ||
        (Assumes.NonEmptyLevels && Values[Plan.Grid[Level]] == 0))
      return false;
  return (!Assumes.DisjointBases || !basesOverlap(Plan, Assumes, Values, Known.Apart)) &&
         claimsHold(Plan, Values, Found, Assumes.IndependentNests);
}

} // namespace parloop::runtime
