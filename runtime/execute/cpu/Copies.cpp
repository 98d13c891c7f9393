#include "runtime/execute/cpu/Copies.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/RangeSet.h"

#include <bit>
#include <cmath>
#include <limits>

namespace parloop::runtime::cpu {

using abi::UpdateKind;

/// Copies of different threads share no cache line, even where lines are fetched in pairs.
static constexpr std::uint64_t Padding = 128;
static constexpr std::uint64_t AlwaysCheap = 16 << 10, MostBytes = 256 << 20;
static constexpr std::uint64_t MergeChunk = 16 << 10;

/// Calls \p Visit with a zero of the type.
static void withType(std::uint8_t ElementType, auto Visit) {
  switch (static_cast<abi::Type>(ElementType)) {
  case abi::Type::Bool:
  case abi::Type::U8:
    return Visit(std::uint8_t{});
  case abi::Type::I8:
    return Visit(std::int8_t{});
  case abi::Type::I16:
    return Visit(std::int16_t{});
  case abi::Type::U16:
    return Visit(std::uint16_t{});
  case abi::Type::I32:
    return Visit(std::int32_t{});
  case abi::Type::U32:
    return Visit(std::uint32_t{});
  case abi::Type::I64:
    return Visit(std::int64_t{});
  case abi::Type::U64:
    return Visit(std::uint64_t{});
  case abi::Type::F32:
    return Visit(float{});
  case abi::Type::F64:
    return Visit(double{});
  }
}

template <typename T> static T identityOf(UpdateKind Kind) {
  using Limits = std::numeric_limits<T>;
  bool Lowers = Kind == UpdateKind::Min || Kind == UpdateKind::Lower;
  if (Kind == UpdateKind::Mul)
    return 1;
  if constexpr (std::is_floating_point_v<T>) {
    if (Kind == UpdateKind::Add)
      return -0.0;
    if (Kind == UpdateKind::Min || Kind == UpdateKind::Max)
      return Limits::quiet_NaN();
    return Lowers ? Limits::infinity() : -Limits::infinity();
  } else {
    if (Kind < UpdateKind::Min)
      return Kind == UpdateKind::And ? static_cast<T>(-1) : 0;
    return Lowers ? Limits::max() : Limits::min();
  }
}

template <typename T> static T combine(UpdateKind Kind, T Old, T X) {
  if constexpr (std::is_floating_point_v<T>) {
    if (Kind == UpdateKind::Add || Kind == UpdateKind::Mul)
      return Kind == UpdateKind::Add ? Old + X : Old * X;
    if (Kind == UpdateKind::Min || Kind == UpdateKind::Max)
      return Kind == UpdateKind::Min ? std::fmin(Old, X) : std::fmax(Old, X);
  } else if (Kind < UpdateKind::Min) {
    auto A = static_cast<std::uint64_t>(+Old), B = static_cast<std::uint64_t>(+X);
    const std::uint64_t Results[] = {A + B, A * B, A & B, A | B, A ^ B};
    return static_cast<T>(Results[static_cast<unsigned>(Kind)]);
  }
  return Kind == UpdateKind::Min || Kind == UpdateKind::Lower ? std::min(Old, X) : std::max(Old, X);
}

Copies::Copies(const Job &Launch) : Launch(Launch) {
  const abi::Plan &Plan = Launch.Plan;
  for (abi::UpdatedBase Updated : Plan.Native.Updated) {
    ByteRange Host;
    for (std::size_t A = 0; A < Plan.Accesses.size(); ++A)
      if (Plan.Accesses[A].Base == Updated.Base)
        Host = Host.hull(Launch.Hulls[A].value_or(ByteRange{0, UINT64_MAX}));
    if (Host.size() > MostBytes)
      return;
    Host = alignOutwards(Host, sizeof(std::uint64_t));
    Arrays.push_back({Updated, Host, Share});
    Share += Host.size() + Padding;
  }
  // Clearing and merging a byte take a few ticks; an atomic update takes hundreds.
  if (Share > AlwaysCheap + Launch.Ticks / Launch.Sharers || Share * Launch.Sharers > MostBytes)
    return;
  Bases.resize(Launch.Sharers * Plan.Bases.size());
  Used.resize(Launch.Sharers);
  Storage.reset(new (std::nothrow) char[Share * Launch.Sharers]);
}

char *Copies::copyOf(unsigned Thread, const Array &A) const {
  return Storage.get() + Thread * Share + A.Offset;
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
    withType(A.Updated.ElementType, [&]<typename T>(T) {
      std::fill_n(reinterpret_cast<T *>(Copy), A.Host.size() / sizeof(T),
                  identityOf<T>(A.Updated.Kind));
    });
  }
  return Own;
}

void Copies::merge() {
  for (const Array &A : Arrays) {
    withType(A.Updated.ElementType, [&]<typename T>(T) {
      using Bytes = std::array<char, sizeof(T)>;
      const auto Untouched = std::bit_cast<Bytes>(identityOf<T>(A.Updated.Kind));
      auto *Target = reinterpret_cast<T *>(pointerTo(A.Host.Begin));
      std::uint64_t Chunks = (A.Host.size() + MergeChunk - 1) / MergeChunk;
      Launch.Threads.share(Launch.Sharers, Chunks, [&](unsigned, std::uint64_t Chunk) {
        std::uint64_t End = std::min(A.Host.size(), (Chunk + 1) * MergeChunk) / sizeof(T);
        for (unsigned Thread = 0; Thread < Used.size(); ++Thread) {
          const auto *Copy = reinterpret_cast<const T *>(copyOf(Thread, A));
          for (std::uint64_t I = Chunk * MergeChunk / sizeof(T); Used[Thread] && I < End; ++I)
            if (std::bit_cast<Bytes>(Copy[I]) != Untouched)
              Target[I] = combine(A.Updated.Kind, Target[I], Copy[I]);
        }
      });
    });
  }
}

} // namespace parloop::runtime::cpu
