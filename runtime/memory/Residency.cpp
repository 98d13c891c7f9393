// The bookkeeping of a Residency. Its copies are in Copies.cpp and OnDevice.cpp, and its guesses at
// what the host will use next are in Prefetch.cpp.
#include "runtime/memory/Residency.h"
#include "runtime/memory/Handlers.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostState.h"

namespace parloop::runtime {

/// Runs \p Work in the device's context. A failure is fatal, since the device may hold the only
/// copy.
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
  for (RangeSet *Set : {&Masked, &Stale, &Snapshotted, &Present})
    *Set -= Ranges;
  noteLoss(Ranges.hull());
  Layout.prune(Ranges.hull(), Present);
  if (!Present.empty())
    return;
  Layout.dropReserved();
  // With nothing present, checked code stops reporting unknown calls and readings of the clock.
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

void Residency::noteForgotten(const RangeSet &Ranges, const Cause &Reason) {
  if (CopyRecord *Record = Ranges.empty() ? nullptr : Records.copiesFor(Reason)) {
    Record->BytesForgotten += Ranges.bytes();
    Forgotten[Record] |= Ranges;
  }
}

void Residency::claim(const RangeSet &Ranges, Intent Why, const Cause &Reason) {
  if (!tracked(Why).overlaps(Ranges))
    return;
  if (Records.Timed && Why != Intent::Read && Why != Intent::Discard &&
      Ranges.hull().contains(Present.hull()) && (Present - Ranges).empty())
    Hidden.beginWatching(Present, Stale);
  visit(*Home, [&] {
    if (Why == Intent::Read || Why == Intent::Write)
      download(Ranges, /*KeepsSnapshots=*/Why == Intent::Read, Reason);
    if (Why == Intent::Read)
      return;
    if (Why != Intent::Discard && Records.Timed)
      noteForgotten(Ranges & Present, Reason);
    forget(Ranges);
  });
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
  if (!Home || Evacuated || (Present.empty() && Inspected.empty() && Constants.empty()))
    return;
  visit(*Home, [&] {
    Home->finish();
    store(Stale, /*KeepsSnapshots=*/false, Reason);
    noteForgotten(Present, Reason);
    Layout.clear();
    Inspected.clear();
    Constants.clear();
  });
  Evacuated = true;
}

void Residency::resume() {
  if (!std::exchange(Evacuated, false))
    return;
  Present = Stale = Masked = Snapshotted = {};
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
  // Unknown calls are not reported between a barrier and the next launch, or with nothing present.
  if (!LaunchedSinceBarrier || Present.empty())
    endEpoch();
  ++Launches;
  Discards = 0;
  HasHoistedCheck = false;
  Pages.forgetSafeRanges();
  LaunchedSinceBarrier = true;
}

void Residency::endLaunch(const Cause &Reason) {
  constexpr std::uint64_t EventsPerLaunch = 1024;
  Hidden.countEvents(EventsPerLaunch);
  // Give back the room that was made for data that never arrived.
  for (; !Rearranged.empty(); Rearranged.pop_back())
    if (Rearranged.back() == Everywhere || !Present.overlaps(Rearranged.back()))
      visit(*Home, [&] { Layout.prune(Rearranged.back(), Present); });
  RangeSet Arrived = Arrivals.empty() ? RangeSet() : std::exchange(Arrivals, {}) & Present;
  examineHandlers(!Arrived.empty(), Reason);
  if (Present.overlaps(Arrived))
    claim(Known.Memory.shared(Arrived), Intent::Write, Reason.because("shared mapping"));
}

/// This thread installs a handler only by an unknown call, after which its data must arrive again.
/// Another thread may install one at any time, which shows in HandlerInstallations.
void Residency::examineHandlers(bool HasNewData, const Cause &Reason) {
  std::uint64_t Installations = HandlerInstallations.load(std::memory_order_acquire);
  if (Known.HandlersExamined ? *Known.HandlersExamined != Installations : HasNewData) {
    IsExposedToHandlers = hasIntrusiveHandler();
    Known.HandlersExamined = Installations;
  }
  if (IsExposedToHandlers && Known.HandlersExamined)
    claim(Present - kept(), Intent::Write, Reason.because("signal handler"));
}

void Residency::place(ByteRange Hull, std::uint64_t Alignment) {
  Rearranged.push_back(Hull);
  Layout.place(*Home, Hull, Alignment, {Present, Snapshotted});
}

void Residency::pack(const RangeSet &Runs) {
  Rearranged.push_back(Everywhere);
  Layout.pack(*Home, Runs, {Present, Snapshotted});
}

Segment Residency::join(const MovedRows &Rows) {
  Rearranged.push_back(Everywhere);
  return Layout.join(*Home, Rows, {Present, Snapshotted});
}

void Residency::addPresent(const RangeSet &Ranges) {
  RangeSet New = Ranges - Present;
  if (New.empty())
    return;
  Known.Threads.survey();
  Hidden.endWatching(Records);
  Pages.mark(New, Intent::Write);
  Layout.forEachPart(New, [&](const Segment &S, ByteRange) { S.Store->ArrivedAt = Launches; });
  Arrivals |= New;
  Present |= New;
}

void Residency::noteWrites(const RangeSet &Exact, const RangeSet &Inexact, unsigned Granule,
                           Usage &Used, Classes Written) {
  RangeSet All = Exact | Inexact, New = All - Stale;
  Inspected.noteChange(All, Written);
  Layout.forEachPart(All, [&](const Segment &S, ByteRange) {
    S.Store->Writer = &Used;
    S.Store->WrittenAt = Launches;
  });
  Layout.forEachPart(Inexact, [&](const Segment &S, ByteRange) {
    S.Store->Granule = std::min(S.Store->Granule, Granule);
  });
  addPresent(New);
  Pages.mark(New, Intent::Read);
  Stale |= New;
  Masked |= New - Exact;
  Masked -= Exact;
  Snapshotted -= Exact;
}

} // namespace parloop::runtime
