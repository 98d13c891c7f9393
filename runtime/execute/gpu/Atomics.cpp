#include "runtime/execute/gpu/Atomics.h"
#include "runtime/execute/Updates.h"
#include "runtime/memory/HeldResults.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostMemory.h"

#include <cstring>

namespace parloop::runtime {

static RangeSet bytesOfAtomics(const abi::Plan &Plan, const Reach &Needed) {
  RangeSet Bytes;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (Plan.Accesses[I].IsAtomic)
      Bytes |= Needed.coverOf(Plan, I);
  return Bytes;
}

void releaseAtomics(const Request &Call, const Reach &Needed) {
  const abi::Plan &Plan = Call.Plan;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    const abi::Access &Atomic = Plan.Accesses[I];
    for (std::size_t J = 0; Atomic.IsAtomic && J < Plan.Accesses.size(); ++J) {
      const abi::Access &Other = Plan.Accesses[J];
      bool IsAlike = Other.IsAtomic && Other.Family == Atomic.Family;
      if (Other.Kind != abi::AccessKind::Read && !IsAlike &&
          Needed.coverOf(Plan, I).overlaps(Needed.coverOf(Plan, J)))
        throw DeviceError{"its atomics lie among other data that it writes"};
    }
  }
  Call.Data.claim(bytesOfAtomics(Plan, Needed), Intent::Write,
                  Call.Marked.cause().because("atomics"));
}

/// What an element that is \p Now becomes by the updates that made \p New of \p Old.
template <typename T> static T replay(const abi::Access &A, T Now, T Old, T New) {
  using enum abi::UpdateKind;
  if (A.Sets || Now == Old)
    return New;
  if constexpr (std::is_integral_v<T>) {
    auto Bits = [](T Value) { return static_cast<std::uint64_t>(+Value); };
    if (A.Combine == Add)
      New = static_cast<T>(Bits(New) - Bits(Old));
    else if (A.Combine == Or || A.Combine == Xor)
      New = static_cast<T>(Bits(New) ^ Bits(Old));
    else if (A.Combine == And)
      New = static_cast<T>(Bits(New) | ~Bits(Old));
  } else if (A.Combine == Add && std::isfinite(Old)) {
    New -= Old;
  }
  return combine(A.Combine, Now, New);
}

static void apply(const abi::Access &A, const HeldResults::Piece &Piece) {
  withType(A.Ty, [&]<typename T>(T) {
    for (std::uint64_t At = -Piece.Host.Begin % sizeof(T); At + sizeof(T) <= Piece.Old.size();
         At += sizeof(T)) {
      if (std::memcmp(&Piece.Old[At], &Piece.New[At], sizeof(T)) == 0)
        continue;
      T Old, New;
      std::memcpy(&Old, &Piece.Old[At], sizeof(T));
      std::memcpy(&New, &Piece.New[At], sizeof(T));
      changeAtomically(*reinterpret_cast<T *>(pointerTo(Piece.Host.Begin + At)),
                       [&](T Now) { return replay(A, Now, Old, New); });
    }
  });
}

void publishAtomics(const Request &Call, const Reach &Needed) {
  const abi::Plan &Plan = Call.Plan;
  Residency &Data = Call.Data;
  if (Data.Withheld)
    return;
  Cause Reason = Call.Marked.cause().because("atomics");
  Data.claim(Data.stale() - bytesOfAtomics(Plan, Needed) - Data.kept(), Intent::Read, Reason);
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    if (!Plan.Accesses[I].IsAtomic)
      continue;
    HeldResults Changes;
    {
      struct Holding {
        ~Holding() { Data.Withheld = nullptr; }
        Residency &Data;
      } Scope = {Data};
      Data.Withheld = &Changes;
      Data.claim(Needed.coverOf(Plan, I), Intent::Write, Reason);
    }
    for (const HeldResults::Piece &Piece : Changes.Pieces)
      apply(Plan.Accesses[I], Piece);
  }
}

} // namespace parloop::runtime
