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
static constexpr std::uint64_t MergeChunk = 16 << 10;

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

Copies::Copies(const Job &Launch) : Launch(Launch) {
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
    Arrays.push_back({Updated, Host, Share, IsAtomic});
    Share += Host.size() + Padding;
  }
  // Clearing and merging a byte take a few ticks; an atomic update takes hundreds.
  std::uint64_t Cheap = Share <= AlwaysCheap ? UINT64_MAX : Launch.Ticks / (Share - AlwaysCheap);
  Affordable = std::min<std::uint64_t>({Launch.Sharers, Cheap, MostBytes / (Share + 1)});
  if (Affordable < Launch.Sharers)
    return;
  if (!Plan.SharedSums.empty() && !Plan.Native.FastSpills && !saveInputs()) {
    Affordable = 0;
    return;
  }
  // A processor prefetches anywhere in a page, and would take lines from under another thread.
  Share += HostPageSize;
  Bases.resize(Launch.Sharers * Plan.Bases.size());
  Used.resize(Launch.Sharers);
  Storage.reset(new (std::nothrow) char[Share * Launch.Sharers]);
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
  return Storage.get() + Thread * Share + A.Offset;
}

std::uint64_t Copies::originalOf(std::uint64_t Address) const {
  std::uint64_t Offset = (Address - addressOf(Storage.get())) % Share;
  const Array &A = *std::prev(std::ranges::upper_bound(Arrays, Offset, {}, &Array::Offset));
  return A.Host.Begin + (Offset - A.Offset);
}

const std::uint64_t *Copies::basesOf(unsigned Thread) {
  std::size_t Count = Launch.Plan.Bases.size();
  std::uint64_t *Own = Bases.data() + Thread * Count;
  if (Used[Thread])
    return Own;
  Used[Thread] = true;
  std::copy_n(Launch.Common.Bases, Count, Own);
  for (const Array &A : Arrays) {
    char *Copy = copyOf(Thread, A);
    Own[A.Updated.Base] += addressOf(Copy) - A.Host.Begin;
    withType(abi::Type{A.Updated.ElementType}, [&]<typename T>(T) {
      std::fill_n(reinterpret_cast<T *>(Copy), A.Host.size() / sizeof(T),
                  identityOf<T>(A.Updated.Kind));
    });
  }
  return Own;
}

/// Has the threads call \p Visit with the range of elements in each piece of \p A, and a zero of
/// their type.
void Copies::sharePieces(const Array &A, auto Visit) const {
  withType(abi::Type{A.Updated.ElementType}, [&]<typename T>(T Zero) {
    std::uint64_t Chunks = (A.Host.size() + MergeChunk - 1) / MergeChunk;
    Launch.Threads.share(Launch.Sharers, Chunks, [&](unsigned, std::uint64_t Chunk) {
      Visit(Chunk * MergeChunk / sizeof(T),
            std::min(A.Host.size(), (Chunk + 1) * MergeChunk) / sizeof(T), Zero);
    });
  });
}

template <typename T> static bool isUntouched(UpdateKind Kind, T Element) {
  using Bytes = std::array<char, sizeof(T)>;
  return std::bit_cast<Bytes>(Element) == std::bit_cast<Bytes>(identityOf<T>(Kind));
}

/// Folds all copies of \p A into that of the thread \p Into. Returns false if adding that to the
/// array would make a new infinity or NaN.
bool Copies::gather(const Array &A, unsigned Into, Spills *Aside) const {
  UpdateKind Kind = A.Updated.Kind;
  std::atomic<bool> StaysFinite = true;
  sharePieces(A, [&]<typename T>(std::uint64_t Begin, std::uint64_t End, T) {
    auto *Total = reinterpret_cast<T *>(copyOf(Into, A));
    for (unsigned Thread = Into + 1; Thread < Used.size(); ++Thread) {
      const auto *Copy = reinterpret_cast<const T *>(copyOf(Thread, A));
      for (std::uint64_t I = Begin; Used[Thread] && I < End; ++I)
        if (!isUntouched(Kind, Copy[I]))
          Total[I] = combineOrSpill(Kind, Total[I], Copy[I], A.Host.Begin + I * sizeof(T), Aside);
    }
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
  auto First = static_cast<unsigned>(std::ranges::find(Used, true) - Used.begin());
  if (First == Used.size())
    return true;
  Spills *Spilling = Launch.Plan.Native.FastSpills ? &Aside : nullptr;
  bool StaysFinite = true;
  for (const Array &A : Arrays)
    StaysFinite &= gather(A, First, Spilling);
  // The order may be to blame. The arrays are still as they were, so one thread can start again.
  if (!StaysFinite && !Spilling && !Launch.Plan.SharedSums.empty()) {
    restoreInputs();
    return false;
  }
  for (const Array &A : Arrays)
    sharePieces(A, [&]<typename T>(std::uint64_t Begin, std::uint64_t End, T) {
      auto *Target = reinterpret_cast<T *>(pointerTo(A.Host.Begin));
      const auto *Total = reinterpret_cast<const T *>(copyOf(First, A));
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
