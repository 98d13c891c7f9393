// Lets MPI calls move only their buffers.
//
// A receive may complete during any later call, but the program must not use its bytes before it
// has waited for it. An upload in between may include those bytes, since launches copy more than
// they use. So they are claimed again by each call that may complete the request.
#include "runtime/entry/hooks/Hooks.h"

#include <cstring>
#include <dlfcn.h>

using namespace parloop;
using namespace parloop::runtime;

namespace {

/// A handle is a pointer or an int, and either fits the register of a 64-bit argument.
struct Library {
  using Extent = int (*)(std::uint64_t Datatype, std::int64_t *Lowest, std::int64_t *Size);

  Extent Stride = nullptr, Span = nullptr;
  int (*QueryThread)(int *Level) = nullptr;
  /// The size of an MPI_Request, or 0 if the library is of no known kind.
  std::uint64_t HandleSize = 0, NullRequest = 0;
};

} // namespace

/// Asked at load time, since dlsym waits for whichever thread is in dlopen.
static const Library Mpi = [] {
  Library Found = {
      reinterpret_cast<Library::Extent>(dlsym(RTLD_DEFAULT, "PMPI_Type_get_extent")),
      reinterpret_cast<Library::Extent>(dlsym(RTLD_DEFAULT, "PMPI_Type_get_true_extent")),
      reinterpret_cast<int (*)(int *)>(dlsym(RTLD_DEFAULT, "PMPI_Query_thread"))};
  // Open MPI's handles are pointers. Those of MPICH and its derivatives are ints.
  if (void *Null = dlsym(RTLD_DEFAULT, "ompi_request_null")) {
    Found.HandleSize = sizeof Null;
    Found.NullRequest = addressOf(Null);
  } else if (dlsym(RTLD_DEFAULT, "MPIR_Dup_fn")) {
    Found.HandleSize = sizeof(int);
    Found.NullRequest = 0x2c000000;
  }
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
    withLock([&](Residency &Own) { Own.claim(Bytes, Why, causeOf(Where, "")); });
}

void parloop_host_message(const void *Buffer, std::uint64_t Count, std::uint64_t Datatype,
                          std::uint64_t Why, abi::Site Where) noexcept {
  if (auto Bytes = isFromOneThread() ? bytesOf(Buffer, Count, Datatype) : std::nullopt)
    claim(*Bytes, static_cast<Intent>(Why), Where);
  else
    parloop_host_barrier(Where);
}

static std::uint64_t handleAt(const void *Requests, std::uint64_t Index) {
  const char *Address = static_cast<const char *>(Requests) + Index * Mpi.HandleSize;
  std::uint64_t Pointer = 0;
  std::uint32_t Number = 0;
  if (Mpi.HandleSize == sizeof Pointer)
    std::memcpy(&Pointer, Address, sizeof Pointer);
  else
    std::memcpy(&Number, Address, sizeof Number);
  return Pointer | Number;
}

void parloop_host_posted(const void *Request, const void *Buffer, std::uint64_t Count,
                         std::uint64_t Datatype, abi::Site Where) noexcept {
  if (Mpi.HandleSize == 0 || !isFromOneThread())
    return;
  if (std::optional<ByteRange> Bytes = bytesOf(Buffer, Count, Datatype))
    withLock([&](Residency &Data) { Data.Known.Requests[handleAt(Request, 0)] = *Bytes; });
  else
    parloop_host_barrier(Where);
}

void parloop_host_requests(const void *Requests, std::uint64_t Count, abi::Site Where) noexcept {
  if (Mpi.HandleSize == 0 || Count > INT32_MAX || !isFromOneThread())
    return parloop_host_barrier(Where);
  claim(rangeOf(Requests, Count * Mpi.HandleSize), Intent::Write, Where);
  for (std::uint64_t Index = 0; Index < Count && residentData(); ++Index) {
    std::uint64_t Handle = handleAt(Requests, Index);
    if (Handle == Mpi.NullRequest)
      continue;
    const auto &Posted = residentData()->Known.Requests;
    auto Found = Posted.find(Handle);
    if (Found == Posted.end())
      return parloop_host_barrier(Where);
    claim(Found->second, Intent::Write, Where);
  }
}
