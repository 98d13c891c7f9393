#include "runtime/memory/ReadOnlyCache.h"

namespace parloop::runtime {

static RangeSet longRanges(const RangeSet &Ranges) {
  constexpr std::uint64_t Shortest = 1024;
  std::vector<ByteRange> Long;
  std::ranges::copy_if(Ranges, std::back_inserter(Long),
                       [](ByteRange Range) { return Range.size() >= Shortest; });
  return RangeSet(std::move(Long));
}

std::vector<const ReadOnlyCache::Piece *> ReadOnlyCache::overlapping(const RangeSet &Ranges) const {
  std::vector<const Piece *> Found;
  for (ByteRange Range : Ranges)
    for (auto Next = Pieces.upper_bound(Range.Begin);
         Next != Pieces.end() && Next->second.Host.Begin < Range.End; ++Next)
      if (Found.empty() || Found.back() != &Next->second)
        Found.push_back(&Next->second);
  return Found;
}

void ReadOnlyCache::drop(const std::vector<const Piece *> &Old) {
  for (const Piece *Next : Old) {
    HeldBytes -= Next->Host.size();
    Pieces.erase(std::uint64_t{Next->Host.End});
  }
}

void ReadOnlyCache::clear() {
  Pieces.clear();
  HeldBytes = 0;
  ReadOnly = {};
}

static bool hasDigest(ByteRange Host, Digest Expected, bool IsReadable) {
  if (IsReadable)
    return digestOf(pointerTo(Host.Begin), Host.size()) == Expected;
  char Copy[MostDigested];
  return copyIfReadable(Copy, Host) && digestOf(Copy, Host.size()) == Expected;
}

RangeSet ReadOnlyCache::restore(Accelerator &Home, const Placement &Layout, const RangeSet &Wanted,
                                const RangeSet &Certain) {
  std::vector<const Piece *> Found = empty() ? std::vector<const Piece *>() : overlapping(Wanted);
  if (Found.empty())
    return {};
  constexpr std::size_t PiecesPerThread = 32;
  std::vector<char> IsUnchanged(Found.size());
  Processors &Cores = Home.Copies.cores();
  Cores.pool().share(std::clamp<std::size_t>(Found.size() / PiecesPerThread, 1, Cores.threads()),
                     Found.size(), [&](unsigned, std::uint64_t Index) {
                       const Piece &Own = *Found[Index];
                       IsUnchanged[Index] =
                           hasDigest(Own.Host, Own.Bytes, Certain.contains(Own.Host));
                     });

  std::vector<Piece> Runs;
  std::vector<const Piece *> Changed;
  for (std::size_t Index = 0; Index < Found.size(); ++Index) {
    const Piece &Own = *Found[Index];
    if (!IsUnchanged[Index])
      Changed.push_back(&Own);
    else if (!Runs.empty() && Runs.back().Host.End == Own.Host.Begin &&
             Runs.back().Store == Own.Store && Runs.back().Origin == Own.Origin)
      Runs.back().Host.End = Own.Host.End;
    else
      Runs.push_back(Own);
  }
  ++(Changed.empty() ? Hits : Misses);
  drop(Changed);

  RangeSet Restored;
  for (const Piece &Run : Runs) {
    RangeSet Own = Wanted & Run.Host;
    Layout.forEachPart(Own, [&](const Segment &S, ByteRange Part) {
      Home.copy(S.buffer(), Part.Begin - S.Origin, **Run.Store, Part.Begin - Run.Origin,
                Part.size());
    });
    Restored |= Own;
  }
  Home.noteUnconfirmed();
  return Restored;
}

void ReadOnlyCache::beginUpload(Accelerator &Home, const RangeSet &Ranges, Mappings &Memory) {
  constexpr std::uint64_t Much = 64 << 20, FewMisses = 16, ManyBuffers = 1024;
  Arriving.clear();
  Chosen = {};
  if (Misses > Hits + FewMisses || Home.Buffers.leasedCount() > ManyBuffers)
    return;
  // Looking at the mappings takes as long as a small upload, so old answers serve for a while.
  if ((Uploaded += Ranges.bytes()) > Much) {
    Uploaded = 0;
    Writable = {};
  }
  RangeSet Asked = longRanges(Ranges - Writable);
  if (Asked.empty())
    return;
  RangeSet Found = longRanges(Memory.readOnly(Asked));
  Writable |= Asked - Found;
  // Much data is worth a second copy only once it has had to go up again.
  Chosen = HeldBytes + Found.bytes() <= Much ? Found : longRanges(Found & ReadOnly);
  ReadOnly |= Found;
  if (Home.Buffers.leasedBytes() + Chosen.bytes() > Home.Driver->Info.MemoryBytes / 4 * 3)
    Chosen = {};
}

void ReadOnlyCache::noteStaged(ByteRange Host, const char *Staged) {
  for (ByteRange Range : Chosen.overlapping(Host))
    for (ByteRange Rest = Range.intersect(Host); !Rest.empty();) {
      ByteRange Own = {Rest.Begin, std::min(Rest.End, Rest.Begin + MostDigested)};
      Digest Bytes = digestOf(Staged + (Own.Begin - Host.Begin), Own.size());
      Rest.Begin = Own.End;
      std::lock_guard Lock(Noting);
      Arriving.push_back({Own, Bytes});
    }
}

void ReadOnlyCache::endUpload(Accelerator &Home, const Placement &Layout) {
  if (Chosen.empty())
    return;
  std::shared_ptr<Lease> Store;
  try {
    Store = std::make_shared<Lease>(Home.Buffers.acquire(Chosen.bytes()));
  } catch (const DeviceError &Error) {
    if (Error.OutOfMemory)
      return;
    throw;
  }
  drop(overlapping(Chosen));
  std::ranges::sort(Arriving, {}, [](const Piece &Own) { return Own.Host.Begin; });
  auto Next = Arriving.begin();
  std::uint64_t Offset = 0;
  for (ByteRange Range : Chosen) {
    std::uint64_t Origin = Range.Begin - std::exchange(Offset, Offset + Range.size());
    Layout.forEachPart(Range, [&](const Segment &S, ByteRange Part) {
      Home.copy(**Store, Part.Begin - Origin, S.buffer(), Part.Begin - S.Origin, Part.size());
    });
    for (; Next != Arriving.end() && Range.contains(Next->Host); ++Next) {
      Pieces[Next->Host.End] = {Next->Host, Next->Bytes, Store, Origin};
      HeldBytes += Next->Host.size();
    }
  }
  Home.noteUnconfirmed();
}

} // namespace parloop::runtime
