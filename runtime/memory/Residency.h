#ifndef PARLOOP_RUNTIME_MEMORY_RESIDENCY_H
#define PARLOOP_RUNTIME_MEMORY_RESIDENCY_H

#include "runtime/memory/Answers.h"
#include "runtime/memory/Epoch.h"
#include "runtime/memory/Filter.h"
#include "runtime/memory/Habit.h"
#include "runtime/memory/HiddenCauses.h"
#include "runtime/memory/Placement.h"
#include "runtime/memory/ReadOnlyCache.h"
#include "runtime/profile/Profile.h"

namespace parloop::runtime {

using abi::Intent;
class HeldResults;

/// What one thread has on a device, byte by byte.
///
///   not present   only the host has it
///   present       both have it
///   stale         only the device has it; a masked byte may or may not have been written there
///
/// The snapshot of a masked byte is a snapshot of what was uploaded, which shows whether it
/// changed. No other thread can use those bytes without synchronising, and that is a barrier.
/// Methods that copy to the host throw FatalError if the device fails, since it holds the only
/// copy.
class Residency {
public:
  explicit Residency(Profile &Records) : Records(Records) {}

  // The owning thread may call these without the lock.

  /// The value for parloop_filter.
  const std::uint8_t *filter() const {
    return Present.empty() && !Hidden.isWatching() ? nullptr : Pages.table();
  }
  /// Whether the host must call claim() before it uses \p Range. Something must be present.
  bool concerns(ByteRange Range, Intent Why) const {
    return Pages.mayHold(Range, Why) && tracked(Why).overlaps(Range);
  }
  /// After a needless call, spares the next access near \p Address one, or returns what the host
  /// should claim to that end.
  ByteRange relax(std::uint64_t Address, Intent Why) {
    return Pages.relax(Address, Why, tracked(Why));
  }
  /// See parloop_host_safe_range.
  void findSafeRange(std::uint64_t Address, Intent Why, std::uint64_t Index) {
    Pages.setSafeRange(Index, Why, tracked(Why).gapAround(Address));
  }
  bool needsBarrier() const { return LaunchedSinceBarrier; }
  /// How many have begun.
  std::uint64_t launches() const { return Launches; }
  const RangeSet &present() const { return Present; }
  const RangeSet &stale() const { return Stale; }
  /// The bytes that the host must claim first.
  const RangeSet &tracked(Intent Why) const { return Why == Intent::Read ? Stale : Present; }
  /// A check was hoisted out of a host loop, which may use those bytes until the next launch.
  void noteHoistedCheck() { HasHoistedCheck = true; }
  /// Whether copyOnDevice() would spare the bus. See parloop_host_copy.
  bool gainsFromCopy(ByteRange To, ByteRange From, bool IsOutsideHoistedChecks) const;
  /// Null before the first launch.
  const Accelerator *home() const { return Home; }

  // The host's side.

  /// Makes \p Ranges ready for the host, and copies no other byte.
  void claim(const RangeSet &Ranges, Intent Why, const Cause &Reason);
  /// Likewise, but takes more where that spares later claims; see Habit.
  void claimAround(const RangeSet &Ranges, Intent Why, const Cause &Reason);
  /// Copies \p From, or if that is empty, fills with zeros. Returns false if there is no room.
  bool copyOnDevice(ByteRange To, ByteRange From, const Cause &Reason);
  /// Writes back and forgets all but the Kept ranges.
  void barrier(const Cause &Reason);
  /// Waits for the queued kernels.
  void wait();
  /// Writes back everything and frees the device's memory. Any thread may call it, with the lock.
  void evacuate(const Cause &Reason);
  /// The owner must call this whenever it takes the lock.
  void resume();

  /// The ranges for which the program has taken charge of unchecked code.
  void keep(ByteRange Range) { Kept.push_back(Range); }
  void release(ByteRange Range, const Cause &Reason);
  RangeSet kept() const { return RangeSet(Kept); }

  // A launch's side; the device must have been entered.

  /// Begins an attempt on \p Target, to which data from another device comes through the host.
  void beginLaunch(Accelerator &Target, const Cause &Reason);
  /// Ends it, whatever came of it. Writes back what could be seen without a check: shared mappings,
  /// and everything but the kept ranges while the program IsExposedToHandlers.
  void endLaunch(const Cause &Reason);
  void place(ByteRange Hull, std::uint64_t Alignment);
  void pack(const RangeSet &Runs);
  Segment join(const MovedRows &Rows);
  const Placement &layout() const { return Layout; }
  /// Makes \p Inputs present, and prepares \p Inexact for a kernel that may write any of its bytes.
  /// Throws Refusal if a part outside \p Certain is no longer readable.
  void upload(const RangeSet &Inputs, const RangeSet &Inexact, const RangeSet &Certain, Usage &Used,
              const Cause &Reason);
  /// A kernel writes all of \p Exact, and whole elements of \p Granule bytes within \p Inexact.
  void noteWrites(const RangeSet &Exact, const RangeSet &Inexact, unsigned Granule, Usage &Used,
                  Classes Written = AllClasses);
  /// Throws DeviceError if the device fails before any byte is stored.
  void download(const RangeSet &Ranges, bool KeepsSnapshots, const Cause &Reason);
  void forget(const RangeSet &Ranges);
  /// Gives the host the bytes that a device has made: all, or the elements that differ from \p Old.
  /// Several threads may call it at once.
  void deliver(ByteRange Host, const char *New, const char *Old = nullptr, unsigned Granule = 1);

  /// While this stays the same, what a launch has prepared stays prepared.
  struct State {
    std::uint64_t Owner = 0, Version = 0, Losses = 0;
    bool operator==(const State &) const = default;
  };
  State state() const { return {Identity, Layout.version(), Losses}; }
  /// All bytes that have ceased to be present or stale since \p Then, and perhaps more. Empty if
  /// more than that has changed, or too often.
  std::optional<RangeSet> lostSince(State Then) const;

  /// A signal handler of the program may use its data, or leave without returning. It is brought up
  /// to date by each launch that leaves new data on the device.
  bool IsExposedToHandlers = false;
  Answers Inspected;
  Profile &Records;
  /// While this is set, it gets all results in place of the host.
  HeldResults *Withheld = nullptr;
  /// The owning thread may use it without the lock.
  Epoch Known;
  HiddenCauses Hidden;

private:
  void noteForgotten(const RangeSet &Ranges, const Cause &Reason);
  RangeSet restoreConstants(const RangeSet &Wanted, const RangeSet &Certain, Usage &Used,
                            const Cause &Reason);
  void blameUpload(const RangeSet &Ranges, Usage &Used, const CopyRecord *Launch, double Seconds);
  void noteLoss(ByteRange Hull) { LatestLosses[Losses++ % LatestLosses.size()] = Hull; }
  void endEpoch() { Known = {}; }
  void examineHandlers(bool HasNewData, const Cause &Reason);
  RangeSet widen(const RangeSet &Ranges, Intent Why);
  RangeSet anticipate(const RangeSet &Pieces) const;
  void shedFragments(std::uint64_t Near, const Cause &Reason);
  void addPresent(const RangeSet &Ranges);
  bool uploadInQueue(const RangeSet &Ranges, const RangeSet &Certain, Usage &Used);
  void store(const RangeSet &Ranges, bool KeepsSnapshots, const Cause &Reason);

  /// Identifies this object. Its address would not do, since a later one may reuse it.
  static inline std::uint64_t Created = 0;
  const std::uint64_t Identity = ++Created;
  Accelerator *Home = nullptr;
  Placement Layout;
  ReadOnlyCache Constants;

  /// Masked is part of Stale and of Snapshotted, and all are part of Present.
  RangeSet Present, Stale, Masked, Snapshotted;
  Filter Pages;
  /// How often Present or Stale has shrunk.
  std::uint64_t Losses = 0;
  std::array<ByteRange, 256> LatestLosses;
  /// By the start of the array, or 0 for scattered rows, and by whether the host reads.
  RecentMap<std::pair<std::uint64_t, bool>, Habit> Habits;
  std::uint64_t MissCredit = 1024;
  /// How many launches have begun, and how many ranges the host has discarded since the last.
  std::uint64_t Launches = 0, Discards = 0;
  /// The sets above are out of date, and the host has everything.
  bool Evacuated = false;
  bool LaunchedSinceBarrier = false, HasHoistedCheck = false;

  /// For the profile: what each cause has made the device give up.
  std::map<const CopyRecord *, RangeSet> Forgotten;
  std::vector<ByteRange> Kept;
  /// What the current launch has made present.
  RangeSet Arrivals;
  /// Where the current launch has made room.
  std::vector<ByteRange> Rearranged;
};

} // namespace parloop::runtime

#endif
