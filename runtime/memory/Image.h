#ifndef PARLOOP_RUNTIME_MEMORY_IMAGE_H
#define PARLOOP_RUNTIME_MEMORY_IMAGE_H

#include "runtime/memory/Reach.h"
#include "runtime/memory/Residency.h"

namespace parloop::runtime {

/// The part of a thread's data on the device that one launch reaches. All the accesses of a base
/// lie in one segment.
class Image {
public:
  Image(const abi::Plan &Plan, Accelerator &Target, Residency &Data, Usage &Used)
      : Plan(Plan), Target(Target), Data(Data), Used(Used) {}

  /// Makes room for \p Needed.
  void arrange(const Reach &Needed);
  /// Copies up what is missing. Throws Refusal if any of it is no longer readable.
  void uploadInputs(Traffic OfKernel);
  /// Gives up its record of that.
  Traffic takeTraffic() { return std::exchange(Moved, {}); }

  /// Saves what the kernel may overwrite and the host does not have.
  void takeBackup();
  /// Records that the kernel has run, or will.
  void commit();
  /// Gives up what it wrote. Returns false if the only copy of something went with that.
  bool undo();
  /// Copies its results to the host, or if that throws DeviceError, gives them up.
  void writeBack();

  /// Null if the base has no bytes.
  const Segment *segmentOfBase(std::uint32_t Base) const;
  /// Only the segments of this launch, cut down to what it reaches.
  std::span<const Segment> overlapping(ByteRange Host) const;
  /// The size of the one buffer of a loop with a paged base.
  std::uint64_t packedSize() const { return Segments.empty() ? 0 : Segments[0].buffer().Size; }

private:
  struct Saved {
    Buffer From;
    std::uint64_t Offset, Size;
    Lease Copy;
  };

  Cause cause() const { return {Plan.File, Plan.Line, "launch"}; }
  RangeSet written() const { return Moved.Exact | Moved.Inexact; }

  const abi::Plan &Plan;
  Accelerator &Target;
  Residency &Data;
  Usage &Used;

  std::vector<ByteRange> BaseHulls;
  std::vector<Segment> Segments; ///< Ascending.
  /// One for the made-up addresses of each table whose rows move. Segments has its runs.
  std::vector<Segment> Joined;

  Traffic Moved;
  /// The part of what it writes that only the device had before the launch.
  RangeSet AtRisk;
  std::vector<Saved> Backup;
};

} // namespace parloop::runtime

#endif
