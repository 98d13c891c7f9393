// How a Residency moves bytes across the bus.
#include "runtime/memory/HeldResults.h"
#include "runtime/memory/Residency.h"
#include "runtime/support/Errors.h"

#include <atomic>

namespace parloop::runtime {

/// Calls \p Visit with each part of \p Host that is in \p Snapshotted, and its place in the
/// snapshot. The snapshot must exist, since several threads come here at once.
static void forEachSnapshot(const Segment &S, const RangeSet &Snapshotted, ByteRange Host,
                            auto Visit) {
  for (ByteRange Range : Snapshotted.overlapping(Host)) {
    ByteRange Part = Range.intersect(Host);
    Visit(Part, S.Store->snapshot() + (Part.Begin - S.Origin));
  }
}

/// Returns the parts of \p Wanted that have become present without crossing the bus.
RangeSet Residency::restoreConstants(const RangeSet &Wanted, const RangeSet &Certain, Usage &Used,
                                     const Cause &Reason) {
  if (Constants.empty())
    return {};
  double Start = now();
  RangeSet Restored = Constants.restore(*Home, Layout, Wanted, Certain);
  addPresent(Restored);
  if (const CopyRecord *Record = Restored.empty() ? nullptr : Records.copiesFor(Reason)) {
    Interval When = {Start, now() - Start};
    Used.spend(Activity::ToDevice, When, {}, Record->Text);
    Used.Forced[Record] += When.Seconds;
    blameUpload(Restored, Used, Record, When.Seconds);
  }
  return Restored;
}

/// A few words, such as a source term, can go behind the queued kernels without a wait.
bool Residency::uploadInQueue(const RangeSet &Ranges, const RangeSet &Certain, Usage &Used) {
  constexpr std::uint64_t FewBytes = 64, Word = sizeof(std::uint64_t);
  if (Records.Timed || Ranges.count() > FewBytes || Ranges.bytes() > FewBytes ||
      !(Ranges - Certain).empty())
    return false;
  bool IsQueued = true;
  Layout.forEachPart(Ranges, [&](const Segment &S, ByteRange Part) {
    for (; IsQueued && !Part.empty(); Part.Begin += Word) {
      std::uint64_t Bits = 0, Size = std::min(Part.size(), Word);
      copyBytes(reinterpret_cast<char *>(&Bits), pointerTo(Part.Begin), Size);
      IsQueued = Home->store(S.buffer(), Part.Begin - S.Origin, Bits, Size);
    }
  });
  if (IsQueued) {
    addPresent(Ranges);
    Used.BytesToDevice += Ranges.bytes();
  }
  return IsQueued;
}

void Residency::upload(const RangeSet &Inputs, const RangeSet &Inexact, const RangeSet &Certain,
                       Usage &Used, const Cause &Reason) {
  // The snapshot for the later comparison is taken from the bytes being uploaded.
  // Another thread may have changed the host's by the time of the comparison.
  RangeSet NewSnapshots = Inexact - Stale - Snapshotted, Ranges = (Inputs - Present) | NewSnapshots;
  if (Ranges.empty())
    return;
  Known.Threads.survey();
  Ranges -= restoreConstants(Ranges - Inexact, Certain, Used, Reason);
  if (Ranges.empty() || (NewSnapshots.empty() && uploadInQueue(Ranges, Certain, Used)))
    return;
  Ranges |= anticipate(Ranges);
  Constants.beginUpload(*Home, Ranges, Known.Memory);
  Layout.forEachPart(NewSnapshots, [](const Segment &S, ByteRange) { S.Store->snapshot(); });

  Transfer Route;
  const Segment *Last = nullptr;
  std::uint64_t LastEnd = 0;
  Layout.forEachPart(Ranges, [&](const Segment &S, ByteRange Part) {
    Route.add(Part, S.buffer(), Part.Begin - S.Origin,
              /*SpansGap=*/Last == &S && !Present.overlaps(ByteRange{LastEnd, Part.Begin}));
    Last = &S;
    LastEnd = Part.End;
  });

  Home->finish();
  CopyCost Cost;
  try {
    Cost = Home->Copies.upload(Route, [&](ByteRange Host, char *Staged) {
      if (Certain.contains(Host))
        copyBytes(Staged, pointerTo(Host.Begin), Host.size());
      else if (!copyIfReadable(Staged, Host))
        throw Refusal{"memory that it may reach was unmapped during the launch"};
      Constants.noteStaged(Host, Staged);
      forEachSnapshot(Layout.overlapping(Host)[0], NewSnapshots, Host,
                      [&](ByteRange Part, char *Snapshot) {
                        copyBytes(Snapshot, Staged + (Part.Begin - Host.Begin), Part.size());
                      });
    });
  } catch (...) {
    forget(Ranges);
    throw;
  }
  addPresent(Ranges);
  Snapshotted |= NewSnapshots;
  Constants.endUpload(*Home, Layout);
  if (const CopyRecord *Record = Records.noteCopy(Used, Cost, Reason))
    blameUpload(Ranges, Used, Record, Cost.When.Seconds);
}

/// The profile charges a second upload of the same bytes to whatever made the device forget them.
void Residency::blameUpload(const RangeSet &Ranges, Usage &Used, const CopyRecord *Launch,
                            double Seconds) {
  double EachByte = Seconds / static_cast<double>(Ranges.bytes());
  for (auto &[Culprit, Lost] : Forgotten) {
    if (!Lost.overlaps(Ranges))
      continue;
    double Share = EachByte * static_cast<double>((Lost & Ranges).bytes());
    Used.Forced[Culprit] += Share;
    Used.Forced[Launch] = std::max(Used.Forced[Launch] - Share, 0.0);
    Lost -= Ranges;
  }
}

void Residency::deliver(ByteRange Host, const char *New, const char *Old, unsigned Granule) {
  if (Withheld)
    Withheld->note(Host, New, Old);
  else if (Old)
    storeChanges(pointerTo(Host.Begin), New, Old, Host.size(), Granule);
  else
    copyBytes(pointerTo(Host.Begin), New, Host.size());
}

/// Changes none of the sets: another thread may evacuate while the owner reads them without a lock.
void Residency::store(const RangeSet &Ranges, bool KeepsSnapshots, const Cause &Reason) {
  if (Ranges.empty())
    return;
  bool HasMasks = Masked.overlaps(Ranges);
  RangeSet Whole = HasMasks ? Ranges - Masked : RangeSet();
  std::map<Usage *, Transfer> Routes;
  Layout.forEachPart(Ranges, [&](const Segment &S, ByteRange Part) {
    Routes[S.Store->Writer].add(Part, S.buffer(), Part.Begin - S.Origin, /*SpansGap=*/true);
  });

  std::atomic<bool> Stored = false;
  Stager::Mover Store = [&](ByteRange Host, char *Staged) {
    Stored = true;
    if (!HasMasks)
      return deliver(Host, Staged);
    for (ByteRange Range : Whole.overlapping(Host)) {
      ByteRange Part = Range.intersect(Host);
      deliver(Part, Staged + (Part.Begin - Host.Begin));
    }
    const Segment &S = Layout.overlapping(Host)[0];
    forEachSnapshot(S, Masked, Host, [&](ByteRange Part, char *Snapshot) {
      const char *New = Staged + (Part.Begin - Host.Begin);
      deliver(Part, New, Snapshot, S.Store->Granule);
      if (KeepsSnapshots)
        copyBytes(Snapshot, New, Part.size());
    });
  };
  Home->finish();
  try {
    for (auto &[Used, Route] : Routes)
      Records.noteCopy(*Used, Home->Copies.download(Route, Store), Reason);
  } catch (const DeviceError &Error) {
    if (Stored)
      throw Home->lostData(Error.Reason);
    throw;
  }
}

void Residency::download(const RangeSet &Ranges, bool KeepsSnapshots, const Cause &Reason) {
  RangeSet Wanted = Ranges & Stale;
  if (Wanted.empty())
    return;
  store(Wanted, KeepsSnapshots, Reason);
  if (!KeepsSnapshots)
    Snapshotted -= Wanted;
  Masked -= Wanted;
  Stale -= Wanted;
  noteLoss(Wanted.hull());
}

} // namespace parloop::runtime
