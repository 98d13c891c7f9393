#ifndef PARLOOP_RUNTIME_MEMORY_IMAGE_H
#define PARLOOP_RUNTIME_MEMORY_IMAGE_H

#include "runtime/Usage.h"
#include "runtime/device/Accelerator.h"
#include "runtime/memory/Reach.h"

namespace parloop::runtime {

/// The device's copy of the host ranges that a launch reaches.
///
/// A segment is a stretch of host addresses laid out unchanged in a buffer. All the accesses of a
/// base lie in one segment, and segments never overlap, so aliases stay aliases. Only the ranges
/// that are needed get copied: the rest of a segment may not even be mapped on the host.
class Image {
public:
  struct Segment {
    ByteRange Host;
    Buffer Memory;
    /// The host address that corresponds to the start of the buffer, modulo 2^64.
    std::uint64_t Origin = 0;
  };

  Image(const abi::Plan &Plan, Accelerator &Target, Usage &Used)
      : Plan(Plan), Target(Target), Used(Used) {}
  Image(const Image &) = delete;
  ~Image() { Target.Twins.trim(); }

  /// Makes room for \p Needed. Segments that stay the same keep their contents.
  void arrange(const Reach &Needed);
  /// Copies up what an inspector reads. Throws Refusal if any of it is no longer readable.
  void uploadSteering(const Reach &Needed);
  /// Likewise for the main kernel.
  void uploadInputs(const Reach &Needed);
  /// Copies down the bytes that the main kernel wrote, and no others. Throws FatalError if the
  /// device fails after some have been stored.
  void writeBack();

  /// Null if the base has no bytes.
  const Segment *segmentOfBase(std::uint32_t Base) const;
  std::span<const Segment> overlapping(ByteRange Host) const;
  /// The bytes in use in the one buffer of a loop with a paged base.
  std::uint64_t packedSize() const { return PackedSize; }

private:
  void arrangeApart(std::vector<ByteRange> Hulls);
  void arrangePacked(const RangeSet &Hulls);
  Transfer route(const RangeSet &Ranges, bool SpanGaps) const;
  void upload(const RangeSet &Ranges, const RangeSet &Certain);
  void forEachTwin(ByteRange Host, auto Visit) const;

  const abi::Plan &Plan;
  Accelerator &Target;
  Usage &Used;

  std::vector<ByteRange> BaseHulls;
  std::vector<Segment> Segments; ///< Ascending.
  std::vector<Lease> Leases;     ///< One for each segment, or one for all if packed.
  std::uint64_t PackedSize = 0;
  RangeSet Present;

  // What the main kernel writes: every byte, known runs, or who knows which bytes.
  RangeSet Overwritten;
  std::vector<const Footprint *> Strided;
  RangeSet Twinned;
  RangeSet Written; ///< Covers all three.
  /// For each twinned range, a copy of what was uploaded, to tell afterwards what has changed.
  std::vector<char *> Twins;
  /// Every write covers whole aligned elements of this size.
  unsigned Granule = 8;
};

} // namespace parloop::runtime

#endif
