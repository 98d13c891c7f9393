#include "runtime/memory/Answers.h"

namespace parloop::runtime {

Answer &Answers::find(const abi::Plan &Plan, const std::vector<std::uint64_t> &Key) {
  constexpr std::size_t MostRemembered = 64;
  auto Known = std::ranges::find_if(
      Recent, [&](const Answer &A) { return A.Plan == &Plan && A.Key == Key; });
  if (Known != Recent.end()) {
    Recent.splice(Recent.begin(), Recent, Known);
    return Recent.front();
  }
  if (Recent.size() == MostRemembered) {
    Recent.pop_back();
    ++Version;
  }
  Answer &New = Recent.emplace_front();
  New.Plan = &Plan;
  New.Key = Key;
  return New;
}

void Answers::noteChange(const RangeSet &Changed, Classes Written) {
  // Each of them may cost the inspector one more round.
  constexpr std::size_t MostUnsteady = 8;
  for (Answer &A : Recent) {
    if (!A.IsCurrent || (A.IndexClasses & Written) == 0 || !A.Indices.overlaps(Changed))
      continue;
    A.IsCurrent = false;
    ++Version;
    RangeSet Hit = A.Indices & Changed;
    if (A.Unsteady.count() + Hit.count() > MostUnsteady)
      A.Unsteady = Hit.count() > MostUnsteady ? Hit.hull() : Hit;
    else
      A.Unsteady |= Hit;
  }
}

void Answers::clear() {
  Recent.clear();
  ++Version;
}

} // namespace parloop::runtime
