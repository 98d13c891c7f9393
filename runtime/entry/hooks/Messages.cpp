// Lets MPI calls move only their buffers.
//
// A receive may complete during any later call, but the program must not use its bytes before it
// has waited for it. So those are claimed again then, in case a generous copy has taken them in.
#include "runtime/entry/hooks/Hooks.h"

#include <dlfcn.h>

using namespace parloop;
using namespace parloop::runtime;

namespace {

/// A handle is a pointer or an int, and either fits the register of a 64-bit argument.
struct Library {
  using Extent = int (*)(std::uint64_t Datatype, std::int64_t *Lowest, std::int64_t *Size);

  Extent Stride = nullptr, Span = nullptr;
  int (*QueryThread)(int *Level) = nullptr;
};

} // namespace

/// Asked at load time, since dlsym waits for whichever thread is in dlopen.
static const Library Mpi = [] {
  Library Found = {
      reinterpret_cast<Library::Extent>(dlsym(RTLD_DEFAULT, "PMPI_Type_get_extent")),
      reinterpret_cast<Library::Extent>(dlsym(RTLD_DEFAULT, "PMPI_Type_get_true_extent")),
      reinterpret_cast<int (*)(int *)>(dlsym(RTLD_DEFAULT, "PMPI_Query_thread"))};
  dlerror();
  return Found;
}();

/// If several threads may call MPI, a message may be how one tells another that it has finished.
static bool isFromOneThread() {
  constexpr int Funneled = 1;
  int Level = 0;
  return Mpi.Stride && Mpi.Span && Mpi.QueryThread && Mpi.QueryThread(&Level) == 0 &&
         Level <= Funneled;
}

static std::optional<ByteRange> bytesOf(const void *Buffer, std::uint64_t Count,
                                        std::uint64_t Datatype) {
  std::int64_t Lowest = 0, Stride = 0, Span = 0;
  if (Count == 0)
    return ByteRange();
  if (Count > INT32_MAX || Mpi.Stride(Datatype, &Lowest, &Stride) != 0 ||
      Mpi.Span(Datatype, &Lowest, &Span) != 0 || Stride < 0 || Stride > INT32_MAX)
    return std::nullopt;
  return rangeOf(pointerTo(addressOf(Buffer) + Lowest), (Count - 1) * Stride + Span);
}

static void claim(ByteRange Bytes, Intent Why, abi::Site Where) {
  if (Residency *Data = residentData(); Data && Data->concerns(Bytes, Why))
    inTurn([&](Residency &Own) { Own.claim(Bytes, Why, causeOf(Where, "")); });
}

void parloop_host_message(const void *Buffer, std::uint64_t Count, std::uint64_t Datatype,
                          std::uint64_t Wish, const void *Request, abi::Site Where) noexcept {
  auto Why = static_cast<Intent>(Wish);
  std::optional<ByteRange> Bytes =
      isFromOneThread() ? bytesOf(Buffer, Count, Datatype) : std::nullopt;
  if (!Bytes)
    return parloop_host_barrier(Where);
  claim(*Bytes, Why, Where);
  // Otherwise the next unknown call would not be reported, and the record would outlive it.
  if (Residency *Data = residentData(); Request && Data && Data->needsBarrier())
    inTurn([&](Residency &Own) {
      Own.Requests.insert(addressOf(Request));
      Own.Receiving |= Why == Intent::Read ? ByteRange() : *Bytes;
    });
}

void parloop_host_requests(const void *Requests, std::uint64_t Count, abi::Site Where) noexcept {
  Residency *Data = residentData();
  if (!Data)
    return;
  for (std::uint64_t HandleSize : {sizeof(void *), sizeof(int)}) {
    std::uint64_t Known = 0;
    while (Known < Count && Data->Requests.contains(addressOf(Requests) + Known * HandleSize))
      ++Known;
    if (Known != Count)
      continue;
    // The program may have exchanged its handles, so these may stand for any of the receives.
    return inTurn([&](Residency &Own) {
      for (std::uint64_t I = 0; I < Count; ++I)
        Own.Requests.erase(addressOf(Requests) + I * HandleSize);
      RangeSet Received = Own.Requests.empty() ? std::exchange(Own.Receiving, {}) : Own.Receiving;
      Own.claim(Received, Intent::Write, causeOf(Where, ""));
    });
  }
  parloop_host_barrier(Where);
}
