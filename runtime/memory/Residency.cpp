// The bookkeeping of a Residency. Its copies are in Copies.cpp and OnDevice.cpp.
#include "runtime/memory/Residency.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostState.h"

namespace parloop::runtime {

static constexpr ByteRange Everywhere = {0, UINT64_MAX};

/// Enters a device on the host's behalf, when no other device can take over from it.
static void visit(Accelerator &Home, const auto &Work) {
  try {
    ThreadStateGuard Thread;
    DeviceScope Scope(*Home.Driver);
    Work();
  } catch (const DeviceError &Error) {
    throw Home.lostData(Error.Reason);
  }
}

void Residency::forget(const RangeSet &Ranges) {
  if (!Present.overlaps(Ranges))
    return;
  Inspected.noteChange(Ranges);
  for (RangeSet *Set : {&Masked, &Stale, &Twinned, &Present})
    *Set -= Ranges;
  noteLoss(Ranges.hull());
  Layout.prune(Ranges.hull(), Present);
  if (!Present.empty())
    return;
  // With nothing present, no barrier or clock will be reported.
  endEpoch();
  Home->finish();
}

std::optional<RangeSet> Residency::lostSince(State Then) const {
  if (Then.Owner != Identity || Then.Version != state().Version ||
      Losses - Then.Losses > LatestLosses.size())
    return std::nullopt;
  std::vector<ByteRange> Hulls;
  for (std::uint64_t Loss = Then.Losses; Loss < Losses; ++Loss)
    Hulls.push_back(LatestLosses[Loss % LatestLosses.size()]);
  return RangeSet(std::move(Hulls));
}

/// Unknown code may run from now on.
void Residency::endEpoch() {
  Shared.forget();
  Requests.clear();
  Receiving = {};
}

void Residency::noteForgotten(const RangeSet &Ranges, const Cause &Reason) {
  if (CopyRecord *Record = Ranges.empty() ? nullptr : Records.copiesFor(Reason)) {
    Record->BytesForgotten += Ranges.bytes();
    Forgotten[Record] |= Ranges;
  }
}

void Residency::claim(const RangeSet &Ranges, Intent Why, const Cause &Reason) {
  if (!tracked(Why).overlaps(Ranges))
    return;
  visit(*Home, [&] {
    if (Why == Intent::Read || Why == Intent::Write)
      download(Ranges, /*KeepsTwins=*/Why == Intent::Read, Reason);
    if (Why == Intent::Read)
      return;
    if (Why != Intent::Discard && Records.Timed)
      noteForgotten(Ranges & Present, Reason);
    forget(Ranges);
  });
}

/// A copy takes about as long to start as to carry 256 KiB. So a few claims take just what they
/// need, a scan doubles its step, and many scattered claims work up to that size.
void Residency::claimAround(ByteRange Range, Intent Why, const Cause &Reason) {
  constexpr std::uint64_t Line = 64, Large = 256 << 10;
  constexpr unsigned FewMisses = 64;
  std::span<const ByteRange> Hit = tracked(Why).overlapping(Range);
  if (Hit.empty())
    return;
  if (Why == Intent::Discard || Range.size() >= Large)
    return claim(Range, Why, Reason);

  std::span<const Segment> Around = Layout.overlapping(Range);
  ByteRange Limits = Around.front().Host.hull(Around.back().Host);
  ByteRange Window = Why == Intent::Read ? alignOutwards(Range, Line) : Range;
  if (++Misses > FewMisses)
    Window = alignOutwards(Range, Line << std::min((Misses - FewMisses) / 8, 12U));
  if (Misses > 1 && Hit[0].Begin >= Range.Begin && Hit[0].Begin > Limits.Begin) {
    auto Before = tracked(Why).overlapping({Limits.Begin, Hit[0].Begin});
    std::uint64_t Passed = Hit[0].Begin - (Before.empty() ? Limits.Begin : Before.back().End);
    std::uint64_t Trusted = std::max(Range.size(), Line) << std::min(Misses - 2, 30U);
    Window.End = std::max(Window.End, Hit[0].Begin + std::min(Passed, Trusted));
  }
  if (Why == Intent::Overwrite)
    claim(Range, Why, Reason);
  claim(Window.intersect(Limits), Why == Intent::Read ? Why : Intent::Write, Reason);
}

void Residency::barrier(const Cause &Reason) {
  LaunchedSinceBarrier = false;
  endEpoch();
  claim(Present - kept(), Intent::Write, Reason);
}

void Residency::wait() {
  if (Home && Home->isBusy())
    visit(*Home, [&] { Home->finish(); });
}

void Residency::evacuate(const Cause &Reason) {
  if (!Home || Evacuated || (Present.empty() && Inspected.empty()))
    return;
  visit(*Home, [&] {
    Home->finish();
    store(Stale, /*KeepsTwins=*/false, Reason);
    noteForgotten(Present, Reason);
    Layout.clear();
    Inspected.clear();
  });
  Evacuated = true;
}

void Residency::resume() {
  if (!std::exchange(Evacuated, false))
    return;
  Present = Stale = Masked = Twinned = {};
  endEpoch();
}

void Residency::release(ByteRange Range, const Cause &Reason) {
  if (auto Found = std::ranges::find(Kept, Range); Found != Kept.end())
    Kept.erase(Found);
  claim(RangeSet(Range) - kept(), Intent::Write, Reason);
}

void Residency::beginLaunch(Accelerator &Target, const Cause &Reason) {
  if (Home != &Target) {
    evacuate(Reason.because("change of device"));
    resume();
    Pages.open();
    Home = &Target;
    Layout.clear();
  }
  Misses = 0;
  HasSwept = false;
  LaunchedSinceBarrier = true;
}

void Residency::endLaunch(const Cause &Reason) {
  // Room that was made for nothing is given back.
  for (; !Rearranged.empty(); Rearranged.pop_back())
    if (Rearranged.back() == Everywhere || !Present.overlaps(Rearranged.back()))
      visit(*Home, [&] { Layout.prune(Rearranged.back(), Present); });
  if (Arrivals.empty())
    return;
  RangeSet Arrived = std::exchange(Arrivals, {}) & Present;
  if (!Arrived.empty())
    claim(Shared.within(Arrived), Intent::Write, Reason.because("shared mapping"));
  if (!LaunchedSinceBarrier)
    Shared.forget();
}

void Residency::place(ByteRange Hull, std::uint64_t Alignment) {
  Rearranged.push_back(Hull);
  Layout.place(*Home, Hull, Alignment, {Present, Twinned});
}

void Residency::pack(const RangeSet &Runs) {
  Rearranged.push_back(Everywhere);
  Layout.pack(*Home, Runs, {Present, Twinned});
}

void Residency::addPresent(const RangeSet &Ranges) {
  RangeSet New = Ranges - Present;
  Pages.mark(New, Intent::Write);
  Arrivals |= New;
  Present |= New;
}

void Residency::noteWrites(const RangeSet &Exact, const RangeSet &Inexact, unsigned Granule,
                           Usage &Used, Classes Written) {
  RangeSet All = Exact | Inexact, New = All - Stale;
  Inspected.noteChange(All, Written);
  Layout.forEachPart(All, [&](const Segment &S, ByteRange) { S.Store->Writer = &Used; });
  Layout.forEachPart(Inexact, [&](const Segment &S, ByteRange) {
    S.Store->Granule = std::min(S.Store->Granule, Granule);
  });
  addPresent(New);
  Pages.mark(New, Intent::Read);
  Stale |= New;
  Masked |= New - Exact;
  Masked -= Exact;
  Twinned -= Exact;
}

} // namespace parloop::runtime
