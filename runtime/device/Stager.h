// Moves bytes between the host and a device through pinned memory. Drivers never see the program's
// addresses: they copy ordinary memory at a fifth of the bus's speed, and cannot skip any byte.
#ifndef PARLOOP_RUNTIME_DEVICE_STAGER_H
#define PARLOOP_RUNTIME_DEVICE_STAGER_H

#include "runtime/device/Device.h"
#include "runtime/profile/Profile.h"
#include "runtime/support/ByteRange.h"
#include "runtime/support/Processors.h"

#include <functional>

namespace parloop::runtime {

/// Host ranges and their places on a device, packed into chunks that each cross in one copy.
class Transfer {
public:
  static constexpr std::uint64_t ChunkSize = 2 << 20;

  /// With \p SpansGap, the range may share a strip with one that ends just before it, and an upload
  /// clobbers the bytes between them.
  void add(ByteRange Host, Buffer Memory, std::uint64_t Offset, bool SpansGap);
  /// What crosses the bus, gaps included.
  std::uint64_t bytes() const { return Bytes; }

private:
  friend class Stager;

  struct Piece {
    ByteRange Host;
    std::uint64_t Position; ///< In its chunk.
  };
  struct Chunk {
    std::vector<Piece> Pieces;
    std::vector<Strip> Strips;
  };

  std::uint64_t filled() const;

  std::uint64_t Bytes = 0, PieceCount = 0;
  std::uint64_t Room = 0; ///< The most that the last chunk may hold.
  std::vector<Chunk> Chunks;
};

/// Every copy is over when its call returns. No queued command may use the same buffer.
class Stager {
public:
  /// Moves the bytes of one range into or out of pinned memory. Several threads call it at once.
  using Mover = std::function<void(ByteRange Host, char *Staged)>;

  Stager(Device &Driver, Processors &Cores);

  CopyCost upload(const Transfer &Ranges, const Mover &Fill);
  CopyCost download(const Transfer &Ranges, const Mover &Store);
  /// Allocates now what the first large copy would.
  void warmUp() { openLanes(UINT64_MAX); }

  Processors &cores() const { return Cores; }
  /// The time of all the copies so far.
  double seconds() const { return Seconds; }
  /// In bytes a second, as measured.
  double rate() const { return TimedBytes / TimedSeconds; }

  // For memory that is sure to be there.
  CopyCost write(Buffer To, std::uint64_t Offset, std::span<const std::byte> Bytes);
  CopyCost read(Buffer From, std::span<std::byte> Bytes, std::uint64_t Offset = 0);

private:
  /// A thread works on one channel while the other is on the bus.
  using Lane = std::array<std::unique_ptr<Channel>, 2>;
  using NextChunk = std::function<const Transfer::Chunk *()>;

  unsigned openLanes(std::uint64_t Bytes);
  CopyCost share(const Transfer &Ranges, Activity Direction,
                 const std::function<void(Lane &, const NextChunk &)> &Pump);

  Device &Driver;
  unsigned MaxLanes;
  std::vector<Lane> Lanes;
  Processors &Cores;
  double Seconds = 0;
  /// Of the large copies, which start from a guess that is soon outweighed.
  double TimedBytes = 20e6, TimedSeconds = 1e-3;
};

} // namespace parloop::runtime

#endif
