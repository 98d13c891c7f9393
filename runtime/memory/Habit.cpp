#include "runtime/memory/Habit.h"

#include <bit>
#include <utility>

namespace parloop::runtime {

static constexpr std::uint64_t Line = 64;
// Costs are in bytes that the bus could have carried meanwhile. Those of misses are about four
// times the truth, so that they add a quarter to the copy that they lead to.
static constexpr std::uint64_t ReadCost = 1 << 20, WriteCost = 128 << 10, RangeCost = 1 << 10;
/// What the misses of any round may cost, and what they may cost on credit.
static constexpr std::uint64_t Allowance = 8 * ReadCost, LearningAllowance = 64 * ReadCost;

void Habit::beginRound() {
  RangeSet Again = Now.Taken & Last;
  Age = Again.bytes() > 2 * Usual.bytes() ? 0 : Age + 1;
  Usual = std::move(Again);
  if (!Now.TookUsual)
    UsualMisses = Now.IsWholesale ? std::nullopt : std::optional(Now.Calls);
  Last = std::exchange(Now, {}).Taken;
}

/// Nothing shows whether the host uses what it has been given. So ever fewer rounds go without.
bool Habit::trustsUsual() const {
  constexpr std::uint64_t LongestTrust = 64;
  return Age == 0 || !(std::has_single_bit(Age + 1) || (Age + 1) % LongestTrust == 0);
}

/// If the host already has the bytes just before or after these, it may be scanning the array.
ByteRange Habit::continueScan(ByteRange Wanted, const Array &Of) const {
  std::span<const ByteRange> Hit = Of.Missing.overlapping(Wanted);
  if (Now.Calls < 2)
    return {};
  std::uint64_t Trusted = std::min(Wanted.size(), ReadCost) + Line;
  Trusted <<= std::min<std::uint64_t>(Now.Calls - 2, 30);
  auto Step = [&](std::uint64_t Beside) {
    return std::min(Of.Missing.gapAround(Beside).intersect(Of.Limits).size(), Trusted);
  };
  if (std::uint64_t Edge = Hit.front().Begin; Edge >= Wanted.Begin && Edge > Of.Limits.Begin)
    return {Edge, Edge + Step(Edge - 1)};
  if (std::uint64_t Edge = Hit.back().End; Edge <= Wanted.End && Edge < Of.Limits.End)
    return {Edge - std::min(Edge, Step(Edge)), Edge};
  return {};
}

void Habit::noteMiss(const RangeSet &Wanted, bool IsScan) {
  if (Now.Excused < UsualMisses.value_or(0) && Last.overlaps(Wanted)) {
    ++Now.Excused;
    return;
  }
  // A scan soon ends by itself.
  if (constexpr std::uint64_t Discount = 4; IsScan && ++Now.Scans % Discount != 0)
    return;
  std::uint64_t Address = Wanted.hull().Begin;
  Now.Misses.insert(std::ranges::lower_bound(Now.Misses, Address), Address);
}

/// Not if the host has much of the array already, or is going from one column to the next.
bool Habit::isSparse(ByteRange Latest, const Array &Of) const {
  constexpr std::uint64_t SmallShare = 16;
  std::span<const ByteRange> Beside = Now.Taken.overlapping({Latest.Begin - Line, Latest.Begin});
  return Now.Taken.bytes() < Of.Size / SmallShare &&
         (Now.Listing == 0 || Beside.empty() || Beside[0].size() < Line / 2);
}

/// The longest aligned stretch whose misses have cost as much as it would, less what lies far from
/// all of them.
ByteRange Habit::findPaidStretch(ByteRange Around, const Array &Of, std::uint64_t &Credit) const {
  auto MissesIn = [&](ByteRange Stretch) {
    return std::span(std::ranges::lower_bound(Now.Misses, Stretch.Begin),
                     std::ranges::lower_bound(Now.Misses, Stretch.End));
  };
  auto CostIn = [&](ByteRange Stretch) {
    return MissesIn(Stretch).size() * (Of.IsRead ? ReadCost : WriteCost) + Now.Listing;
  };
  std::uint64_t Spent = CostIn(Everywhere);
  if (Spent <= Allowance)
    return {};
  if (Of.IsRead && Credit != 0 && Spent <= LearningAllowance && UsualMisses &&
      isSparse(Around, Of)) {
    --Credit;
    return {};
  }
  ByteRange Paid, Stretch;
  for (std::uint64_t Size = Allowance; Size != 0 && Stretch != Of.Limits; Size *= 2) {
    Stretch = alignOutwards(Around, Size).intersect(Of.Limits);
    if (CostIn(Stretch) >= std::max(std::min(Stretch.size(), Of.Size), Allowance))
      Paid = Stretch;
  }
  if (std::span Near = MissesIn(Paid); !Near.empty())
    Around = Around.hull({Near.front(), Near.back() + 1});
  std::uint64_t Margin = 3 * Around.size();
  return Paid.intersect({Around.Begin - std::min(Around.Begin, Margin), Around.End + Margin});
}

RangeSet Habit::widen(const RangeSet &Wanted, const Array &Of, std::uint64_t &Credit) {
  if (std::exchange(Round, Of.Round) != Of.Round)
    beginRound();
  ByteRange Hull = Wanted.hull().intersect(Of.Limits);
  RangeSet Taken;
  // A host loop may ask again and again for a column that it already has.
  bool IsMiss = Of.Missing.overlaps(Wanted);
  Now.Listing += (Wanted.count() - 1) * (IsMiss ? RangeCost : RangeCost / 4);
  if (IsMiss) {
    ++Now.Calls;
    ByteRange Ahead = Wanted.count() == 1 ? continueScan(Hull, Of) : ByteRange();
    Taken = (Of.IsRead && Wanted.count() == 1 ? alignOutwards(Hull, Line) : Wanted) | Ahead;
    // A write needs no copy by itself, but taking more than it overwrites does.
    bool WillCopy = Of.IsRead || !Ahead.empty() || Now.Calls * WriteCost > Allowance;
    if (WillCopy && trustsUsual() && Usual.overlaps(Wanted) && !std::exchange(Now.TookUsual, true))
      Taken |= Usual;
    else
      noteMiss(Wanted, !Ahead.empty());
  }
  ByteRange Paid = findPaidStretch(Hull, Of, Credit);
  Now.IsWholesale |= !Paid.empty();
  Taken = (Taken | Paid) & Of.Limits;
  Now.Taken |= Taken;
  return Taken;
}

} // namespace parloop::runtime
