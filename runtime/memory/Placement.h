#ifndef PARLOOP_RUNTIME_MEMORY_PLACEMENT_H
#define PARLOOP_RUNTIME_MEMORY_PLACEMENT_H

#include "runtime/device/Accelerator.h"
#include "runtime/memory/MovedRows.h"
#include "runtime/profile/Usage.h"

namespace parloop::runtime {

/// A device buffer that holds program data.
class Block {
public:
  static constexpr unsigned WidestGranule = 8;

  Block(Accelerator &Home, std::uint64_t Size, bool Packed)
      : Memory(Home.Buffers.acquire(Size)), Packed(Packed), Home(Home) {}
  Block(const Block &) = delete;
  ~Block();

  /// Host memory of the same size and layout, made on first use. It holds what the device held
  /// before a kernel whose writes are not known exactly, to tell afterwards what has changed.
  char *snapshot();

  const Lease Memory;
  /// It holds runs of pages or of rows side by side, rather than one stretch of addresses.
  const bool Packed;
  /// It holds the result of a reduction, and keeps its place while the host resets that.
  bool IsReserved = false;
  /// Every such write has covered whole aligned elements of this size.
  unsigned Granule = WidestGranule;
  /// Of the loop that last wrote it, which is charged for copying it back.
  Usage *Writer = nullptr;
  /// The numbers of the last launches that have added to it and written it.
  std::uint64_t ArrivedAt = 0, WrittenAt = 0;
  /// How many small pieces have gone up since it was last filled.
  std::uint64_t ScatteredPieces = 0;

private:
  Accelerator &Home;
  ScratchMemory SnapshotMemory;
  char *Snapshot = nullptr;
};

/// A stretch of host addresses laid out unchanged in a buffer. Only what is needed gets copied: the
/// rest may not even be mapped on the host.
struct Segment {
  ByteRange Host;
  std::shared_ptr<Block> Store;
  /// The host address that corresponds to the start of the buffer, modulo 2^64.
  std::uint64_t Origin = 0;

  Buffer buffer() const { return *Store->Memory; }
};

/// Those of the \p Ascending segments that overlap \p Host.
std::span<const Segment> segmentsOverlapping(std::span<const Segment> Ascending, ByteRange Host);

/// Where host addresses lie on a device. No address has two places, so aliases stay aliases.
class Placement {
public:
  /// What must survive when a segment moves: bytes on the device, and in the snapshot.
  struct Contents {
    const RangeSet &Present, &Snapshotted;
  };

  /// Puts all of \p Hull in one segment, whose origin is a multiple of \p Alignment.
  void place(Accelerator &Home, ByteRange Hull, std::uint64_t Alignment, Contents Kept);
  /// Puts all of \p Pages in one packed block.
  void pack(Accelerator &Home, RangeSet Pages, Contents Kept);
  /// Puts the runs of \p Rows in one packed block, as their made-up addresses lie. Returns a
  /// segment that has those addresses.
  Segment join(Accelerator &Home, const MovedRows &Rows, Contents Kept);
  /// Drops the segments within reach of \p Near that hold nothing \p Present, unless they are
  /// reserved.
  void prune(ByteRange Near, const RangeSet &Present);
  void dropReserved();
  void clear();

  std::span<const Segment> overlapping(ByteRange Host) const {
    return segmentsOverlapping(Segments, Host);
  }
  /// Calls \p Visit with each segment that \p Ranges overlap, and each part that lies in it.
  void forEachPart(const RangeSet &Ranges, auto Visit) const {
    // Either list may be very long, so the shorter one leads.
    if (std::span<const Segment> Near = overlapping(Ranges.hull()); Near.size() < Ranges.count()) {
      for (const Segment &S : Near)
        for (ByteRange Range : Ranges.overlapping(S.Host))
          Visit(S, Range.intersect(S.Host));
      return;
    }
    for (ByteRange Range : Ranges)
      for (const Segment &S : overlapping(Range))
        Visit(S, Range.intersect(S.Host));
  }
  /// Grows whenever an address changes or loses its place.
  std::uint64_t version() const { return Version; }

private:
  std::shared_ptr<Block> allocate(Accelerator &Home, std::uint64_t Size, bool Packed) const;
  void cutAt(const std::vector<Segment> &New);
  void replace(Accelerator &Home, std::vector<Segment> New, Contents Kept);

  std::vector<Segment> Segments; ///< Ascending.
  std::uint64_t Version = 0;
};

} // namespace parloop::runtime

#endif
