#include "runtime/device/Stager.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostMemory.h"

#include <atomic>
#include <utility>

namespace parloop::runtime {

/// One thread copies about 8 GB/s, and the bus carries 55.
static constexpr unsigned MostThreads = 12;
static constexpr std::uint64_t BytesPerThread = 1 << 20;
/// Finding a piece in the host's memory takes as long as copying this much.
static constexpr std::uint64_t BytesPerPiece = 256;

/// The bus is idle while the first chunk of an upload is filled, and while the last of a download
/// is stored. So chunks start this small and grow, and a download takes them backwards.
static constexpr std::uint64_t FirstChunkSize = 256 << 10;

/// How much of the last chunk is in use.
std::uint64_t Transfer::filled() const {
  const Strip &Last = Chunks.back().Strips.back();
  return Last.Position + Last.Size;
}

void Transfer::add(ByteRange Host, Buffer Memory, std::uint64_t Offset, bool SpansGap) {
  constexpr std::uint64_t ShortGap = 256, Alignment = 16;
  while (!Host.empty()) {
    if (Chunks.empty() || filled() + ShortGap >= Room ||
        Chunks.back().Strips.size() == Channel::MostStrips) {
      Chunks.emplace_back().Strips.push_back({Memory, Offset});
      Room = std::min(ChunkSize, (FirstChunkSize + Bytes / 2) & -HostPageSize);
    }
    auto &[Pieces, Strips] = Chunks.back();
    if (const Strip &Last = Strips.back();
        Last.Memory.Handle != Memory.Handle ||
        Offset - (Last.Offset + Last.Size) > (SpansGap ? ShortGap : 0))
      Strips.push_back({Memory, Offset, 0, (filled() + Alignment - 1) & -Alignment});
    Strip &Own = Strips.back();
    std::uint64_t Position = Own.Position + (Offset - Own.Offset);
    std::uint64_t Size = std::min(Host.size(), Room - Position);
    Pieces.push_back({{Host.Begin, Host.Begin + Size}, Position});
    ++PieceCount;
    Host.Begin += Size;
    Offset += Size;
    Bytes += Offset - Own.Offset - Own.Size;
    Own.Size = Offset - Own.Offset;
  }
}

Stager::Stager(Device &Driver, Processors &Cores)
    : Driver(Driver), MaxLanes(Driver.Info.IsGpu ? std::min(Cores.usable(), MostThreads) : 1),
      Cores(Cores) {}

unsigned Stager::openLanes(std::uint64_t Bytes) {
  auto Wanted = std::clamp<std::uint64_t>(Bytes / BytesPerThread, 1, MaxLanes);
  try {
    while (Lanes.size() < Wanted)
      Lanes.push_back(
          {Driver.openChannel(Transfer::ChunkSize), Driver.openChannel(Transfer::ChunkSize)});
  } catch (const DeviceError &) {
    if (Lanes.empty())
      throw;
    Wanted = MaxLanes = Lanes.size();
  }
  return Wanted;
}

/// After one failure the next is no news, but the channel must still come to rest.
static void settle(Channel &Failed) {
  try {
    Failed.wait();
  } catch (const DeviceError &) { // NOLINT(bugprone-empty-catch)
  }
}

CopyCost Stager::share(const Transfer &Ranges, Activity Direction,
                       const std::function<void(Lane &, const NextChunk &)> &Pump) {
  std::size_t Count = Ranges.Chunks.size();
  if (Count == 0)
    return {};
  bool Backwards = Direction == Activity::ToHost;
  unsigned Sharers = openLanes(
      std::min(Ranges.Bytes + Ranges.PieceCount * BytesPerPiece, Count * Transfer::ChunkSize));
  double Start = now();
  std::atomic<std::size_t> Taken = 0;
  NextChunk Next = [&] {
    std::size_t Index = Taken++;
    return Index < Count ? &Ranges.Chunks[Backwards ? Count - 1 - Index : Index] : nullptr;
  };
  std::atomic<bool> Failed = false;
  std::exception_ptr Failure;
  Cores.pool().share(Sharers, Sharers, [&](unsigned Thread, std::uint64_t) {
    std::optional<DeviceScope> Scope;
    try {
      if (Taken >= Count)
        return;
      Scope.emplace(Driver);
      Pump(Lanes[Thread], Next);
    } catch (...) {
      Taken = Count;
      for (auto &Used : Lanes[Thread])
        settle(*Used);
      if (!Failed.exchange(true))
        Failure = std::current_exception();
    }
  });
  if (Failure)
    std::rethrow_exception(Failure);
  CopyCost Cost = {Direction, Ranges.bytes(), Interval::since(Start)};
  Seconds += Cost.When.Seconds;
  if (Cost.Bytes >= MaxLanes * BytesPerThread) {
    TimedBytes += static_cast<double>(Cost.Bytes);
    TimedSeconds += Cost.When.Seconds;
  }
  for (Lane &Channels : Lanes)
    for (auto &Used : Channels)
      Cost.BusSeconds += std::exchange(Used->BusSeconds, 0);
  // Copies that wait for each other count the same time twice.
  Cost.BusSeconds = std::min(Cost.BusSeconds, Cost.When.Seconds);
  return Cost;
}

CopyCost Stager::upload(const Transfer &Ranges, const Mover &Fill) {
  return share(Ranges, Activity::ToDevice, [&](Lane &Channels, const NextChunk &Next) {
    for (unsigned Side = 0; const Transfer::Chunk *C = Next(); Side ^= 1) {
      Channel &Free = *Channels[Side];
      Free.wait();
      for (const Transfer::Piece &P : C->Pieces)
        Fill(P.Host, Free.data() + P.Position);
      Free.startSend(C->Strips);
    }
    for (auto &Used : Channels)
      Used->wait();
  });
}

CopyCost Stager::download(const Transfer &Ranges, const Mover &Store) {
  return share(Ranges, Activity::ToHost, [&](Lane &Channels, const NextChunk &Next) {
    auto Request = [&](unsigned Side) {
      const Transfer::Chunk *C = Next();
      if (C)
        Channels[Side]->startFetch(C->Strips);
      return C;
    };
    const Transfer::Chunk *Coming = Request(0);
    for (unsigned Side = 0; Coming; Side ^= 1) {
      Channels[Side]->wait();
      const Transfer::Chunk &Arrived = *Coming;
      Coming = Request(Side ^ 1);
      for (const Transfer::Piece &P : Arrived.Pieces)
        Store(P.Host, Channels[Side]->data() + P.Position);
    }
  });
}

static Transfer transferOf(std::span<const std::byte> Bytes, Buffer Memory, std::uint64_t Offset) {
  Transfer Whole;
  Whole.add({addressOf(Bytes.data()), addressOf(Bytes.data()) + Bytes.size()}, Memory, Offset,
            false);
  return Whole;
}

CopyCost Stager::write(Buffer To, std::uint64_t Offset, std::span<const std::byte> Bytes) {
  return upload(transferOf(Bytes, To, Offset), [](ByteRange Host, char *Staged) {
    copyBytes(Staged, pointerTo(Host.Begin), Host.size());
  });
}

CopyCost Stager::read(Buffer From, std::span<std::byte> Bytes, std::uint64_t Offset) {
  return download(transferOf(Bytes, From, Offset), [](ByteRange Host, char *Staged) {
    copyBytes(pointerTo(Host.Begin), Staged, Host.size());
  });
}

} // namespace parloop::runtime
