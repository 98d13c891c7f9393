#include "runtime/check/TripCount.h"

namespace parloop::runtime::check {

using abi::Relation;

static bool holds(Int Counter, Relation Test, Int Bound) {
  switch (Test) {
  case Relation::Lt:
    return Counter < Bound;
  case Relation::Le:
    return Counter <= Bound;
  case Relation::Gt:
    return Counter > Bound;
  case Relation::Ge:
    return Counter >= Bound;
  case Relation::Ne:
    break;
  }
  return Counter != Bound;
}

std::optional<std::uint64_t> tripCount(Int Start, abi::Type CounterType, Relation Test, Int Bound,
                                       abi::Type BoundType, Int Step) {
  if (!holds(valueOf(static_cast<std::uint64_t>(Start), BoundType), Test, Bound))
    return 0;
  Range Both = rangeOf(CounterType).intersect(rangeOf(BoundType));
  bool Upward = Test == Relation::Ne ? Start < Bound : Test == Relation::Lt || Test == Relation::Le;
  if (!Both.contains(Start) || (Upward ? Step <= 0 : Step >= 0))
    return std::nullopt;

  bool Inclusive = Test == Relation::Le || Test == Relation::Ge;
  Int Count = ceilDiv(magnitude(Bound - Start) + Inclusive, magnitude(Step));
  Int Last = Start + Count * Step;
  if (!Both.contains(Last) || (Test == Relation::Ne && Last != Bound))
    return std::nullopt;
  return static_cast<std::uint64_t>(Count);
}

} // namespace parloop::runtime::check
