#include "runtime/execute/cpu/Copies.h"
#include "runtime/execute/Updates.h"
#include "runtime/memory/Strided.h"
#include "runtime/support/HostMemory.h"

#include <atomic>
#include <bit>
#include <cmath>
#include <utility>

namespace parloop::runtime::cpu {

using abi::UpdateKind;

/// Copies of different arrays share no cache line, even where lines are fetched in pairs.
static constexpr std::uint64_t Padding = 128;
static constexpr std::uint64_t AlwaysCheap = 16 << 10, MostBytes = 256 << 20;
static constexpr std::uint64_t PieceBytes = 16 << 10;

/// Combines into the element at \p Address, but a term that would overflow it goes to \p Aside.
template <typename T>
static T combineOrSpill(UpdateKind Kind, T Old, T X, std::uint64_t Address, Spills *Aside) {
  T New = combine(Kind, Old, X);
  if constexpr (std::is_floating_point_v<T>)
    if (Aside && Kind == UpdateKind::Add && std::isinf(New) &&
        Aside->take(Address, sizeof(T), Old, X))
      return Old;
  return New;
}

Copies::Copies(const Job &Launch, ScratchMemory &Kept) : Launch(Launch), Kept(Kept) {
  Memory.swap(Kept);
  const abi::Plan &Plan = Launch.Plan;
  for (abi::UpdatedBase Updated : Plan.Native.Updated) {
    ByteRange Host;
    bool IsAtomic = false;
    for (std::size_t A = 0; A < Plan.Accesses.size(); ++A)
      if (Plan.Accesses[A].Base == Updated.Base) {
        Host = Host.hull(Launch.Hulls[A].value_or(ByteRange{0, UINT64_MAX}));
        IsAtomic |= Plan.Accesses[A].IsAtomic;
      }
    if (Host.size() > MostBytes)
      return;
    Host = alignOutwards(Host, sizeof(std::uint64_t));
    Arrays.push_back({Updated, Host, Share, IsAtomic, Pieces});
    Pieces += Host.size() / PieceBytes + 1;
    Share += Host.size() + Padding;
  }
  // Clearing and merging a byte take a few ticks; an atomic update takes hundreds.
  std::uint64_t Cheap = Share <= AlwaysCheap ? UINT64_MAX : Launch.Ticks / (Share - AlwaysCheap);
  Affordable = std::min<std::uint64_t>({Launch.Sharers, Cheap, MostBytes / (Share + 1)});
  if (Affordable < Launch.Sharers && bytesReached() <= std::min(Launch.Ticks, MostBytes))
    Affordable = Launch.Sharers;
  if (Affordable < Launch.Sharers)
    return;
  if (!Plan.SharedSums.empty() && !Plan.Native.FastSpills && !saveInputs()) {
    Affordable = 0;
    return;
  }
  // A processor prefetches anywhere in a page, and would take lines from under another thread.
  Share += HostPageSize;
  Bases.resize(Launch.Sharers * Plan.Bases.size());
  HasBases.resize(Launch.Sharers);
  Used.resize(Launch.Sharers * Pieces);
  try {
    Storage = Memory.reserve(Share * Launch.Sharers);
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): then there are none.
  }
}

Copies::~Copies() {
  Memory.trim();
  Memory.swap(Kept);
}

ByteRange Copies::reachOf(const Array &A, Iterations Part) const {
  ByteRange Reach;
  for (std::size_t Access = 0; Access < Launch.Hulls.size(); ++Access)
    if (Launch.Plan.Accesses[Access].Base == A.Updated.Base)
      Reach = Reach.hull(Launch.hullOf(Access, Part));
  return Reach;
}

/// By all the threads, if each keeps to its own stretch of the iterations.
std::uint64_t Copies::bytesReached() const {
  std::uint64_t Bytes = 0, Each = Launch.count(0) / Launch.Sharers + 1;
  for (std::uint64_t Thread = 0; Thread < Launch.Sharers; ++Thread)
    for (const Array &A : Arrays)
      Bytes += reachOf(A, {Thread * Each, (Thread + 1) * Each}).size();
  return Bytes;
}

/// Saves what the loop changes in place. Returns false if that may take in bytes of other threads.
bool Copies::saveInputs() {
  for (std::size_t A : Launch.writesInPlace()) {
    const Footprint &Print = Launch.Found.Footprints[A];
    const std::optional<ByteRange> &Hull = Launch.Hulls[A];
    std::optional<RangeSet> Runs = Print.Exact ? listRuns(Print) : std::nullopt;
    if (!Runs || !Hull || Hull->size() != Print.Hull.size())
      return false;
    // A dry run has moved the arrays.
    for (ByteRange Run : *Runs)
      Inputs |= ByteRange{Hull->Begin + (Run.Begin - Print.Hull.Begin),
                          Hull->Begin + (Run.End - Print.Hull.Begin)};
  }
  for (ByteRange Run : Inputs)
    Saved.insert(Saved.end(), pointerTo(Run.Begin), pointerTo(Run.End));
  return true;
}

void Copies::restoreInputs() const {
  const char *Next = Saved.data();
  for (ByteRange Run : Inputs)
    copyBytes(pointerTo(Run.Begin), std::exchange(Next, Next + Run.size()), Run.size());
}

char *Copies::copyOf(unsigned Thread, const Array &A) const {
  return Storage + Thread * Share + A.Offset;
}

std::uint64_t Copies::originalOf(std::uint64_t Address) const {
  std::uint64_t Offset = (Address - addressOf(Storage)) % Share;
  const Array &A = *std::prev(std::ranges::upper_bound(Arrays, Offset, {}, &Array::Offset));
  return A.Host.Begin + (Offset - A.Offset);
}

/// The elements of \p Piece of an array of \p Bytes.
template <typename T> static Iterations elementsOf(std::uint64_t Piece, std::uint64_t Bytes) {
  return {Piece * PieceBytes / sizeof(T), std::min(Bytes, (Piece + 1) * PieceBytes) / sizeof(T)};
}

const std::uint64_t *Copies::basesOf(unsigned Thread, Iterations Part) {
  std::size_t Count = Launch.Plan.Bases.size();
  std::uint64_t *Own = Bases.data() + Thread * Count;
  // Threads share these lines, so they write them only once.
  bool IsFirst = !HasBases[Thread];
  if (IsFirst) {
    HasBases[Thread] = true;
    std::copy_n(Launch.Common.Bases, Count, Own);
  }
  for (const Array &A : Arrays) {
    char *Copy = copyOf(Thread, A);
    if (IsFirst)
      Own[A.Updated.Base] += addressOf(Copy) - A.Host.Begin;
    ByteRange Reach = A.Host.size() <= PieceBytes ? A.Host : reachOf(A, Part).intersect(A.Host);
    for (std::uint64_t Piece = (Reach.Begin - A.Host.Begin) / PieceBytes;
         !Reach.empty() && A.Host.Begin + Piece * PieceBytes < Reach.End; ++Piece) {
      std::uint8_t &IsClear = Used[Thread * Pieces + A.FirstPiece + Piece];
      if (IsClear)
        continue;
      IsClear = true;
      withType(abi::Type{A.Updated.ElementType}, [&]<typename T>(T) {
        Iterations Elements = elementsOf<T>(Piece, A.Host.size());
        std::fill_n(reinterpret_cast<T *>(Copy) + Elements.First, Elements.size(),
                    identityOf<T>(A.Updated.Kind));
      });
    }
  }
  return Own;
}

/// Has the threads call \p Visit for each piece of \p A that is in use, with its range of elements,
/// the first copy that has it, and a function that gives each further one and then null.
void Copies::sharePieces(const Array &A, auto Visit) const {
  withType(abi::Type{A.Updated.ElementType}, [&]<typename T>(T) {
    std::uint64_t Count = (A.Host.size() + PieceBytes - 1) / PieceBytes;
    Launch.Threads.share(Launch.Sharers, Count, [&](unsigned, std::uint64_t Piece) {
      auto Next = [&, Thread = 0U]() mutable -> T * {
        while (Thread * Pieces < Used.size())
          if (Used[Thread++ * Pieces + A.FirstPiece + Piece])
            return reinterpret_cast<T *>(copyOf(Thread - 1, A));
        return nullptr;
      };
      auto [Begin, End] = elementsOf<T>(Piece, A.Host.size());
      if (T *Total = Next())
        Visit(Begin, End, Total, Next);
    });
  });
}

template <typename T> static bool isUntouched(UpdateKind Kind, T Element) {
  using Bytes = std::array<char, sizeof(T)>;
  return std::bit_cast<Bytes>(Element) == std::bit_cast<Bytes>(identityOf<T>(Kind));
}

/// Folds all copies of \p A into the first. Returns false if adding that to the
/// array would make a new infinity or NaN.
bool Copies::gather(const Array &A, Spills *Aside) const {
  UpdateKind Kind = A.Updated.Kind;
  std::atomic<bool> StaysFinite = true;
  sharePieces(A, [&]<typename T>(std::uint64_t Begin, std::uint64_t End, T *Total, auto Next) {
    while (const T *Copy = Next())
      for (std::uint64_t I = Begin; I < End; ++I)
        if (!isUntouched(Kind, Copy[I]))
          Total[I] = combineOrSpill(Kind, Total[I], Copy[I], A.Host.Begin + I * sizeof(T), Aside);
    const auto *Target = reinterpret_cast<const T *>(pointerTo(A.Host.Begin));
    bool IsSum = std::is_floating_point_v<T> && Kind == UpdateKind::Add;
    for (std::uint64_t I = Begin; IsSum && I < End; ++I)
      if (!isUntouched(Kind, Total[I]) && !std::isfinite(Target[I] + Total[I]) &&
          !std::isnan(Target[I]) && Target[I] + Total[I] != Target[I])
        StaysFinite.store(false, std::memory_order_relaxed);
  });
  return StaysFinite;
}

bool Copies::merge(Spills &Aside) {
  Spills *Spilling = Launch.Plan.Native.FastSpills ? &Aside : nullptr;
  bool StaysFinite = true;
  for (const Array &A : Arrays)
    StaysFinite &= gather(A, Spilling);
  // The order may be to blame. The arrays are still as they were, so one thread can start again.
  if (!StaysFinite && !Spilling && !Launch.Plan.SharedSums.empty()) {
    restoreInputs();
    return false;
  }
  for (const Array &A : Arrays)
    sharePieces(A, [&]<typename T>(std::uint64_t Begin, std::uint64_t End, T *Total, auto) {
      auto *Target = reinterpret_cast<T *>(pointerTo(A.Host.Begin));
      UpdateKind Kind = A.Updated.Kind;
      for (std::uint64_t I = Begin; I < End; ++I) {
        if (isUntouched(Kind, Total[I]))
          continue;
        auto Merged = [&](T Old) {
          return combineOrSpill(Kind, Old, Total[I], addressOf(Target + I), Spilling);
        };
        if (A.IsAtomic)
          changeAtomically(Target[I], Merged);
        else
          Target[I] = Merged(Target[I]);
      }
    });
  return true;
}

} // namespace parloop::runtime::cpu
