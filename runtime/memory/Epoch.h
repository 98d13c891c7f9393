#ifndef PARLOOP_RUNTIME_MEMORY_EPOCH_H
#define PARLOOP_RUNTIME_MEMORY_EPOCH_H

#include "runtime/memory/Mappings.h"
#include "runtime/memory/OtherThreads.h"

#include <array>
#include <map>
#include <optional>

namespace parloop::runtime {

/// What a thread has found out about the process since it last ran unknown code. Only unknown code
/// and a few known calls can change these facts, so each is looked up once, however many launches
/// follow.
struct Epoch {
  Mappings Memory;
  OtherThreads Threads;
  /// The value of HandlerInstallations when the signal handlers were last examined.
  std::optional<std::uint64_t> HandlersExamined;
  /// Whether `rand` is known to keep its state inside the C library.
  bool HasPrivateRandomState = false;
  struct Descriptor {
    int Number;
    bool MayLinkThreads;
    /// Of a regular file; otherwise 0.
    std::uint64_t Inode;
  };
  /// Some that were written, and then some that were read.
  std::array<std::array<std::optional<Descriptor>, 16>, 2> Descriptors;
  /// The text that `strtok` is going through, if that is known.
  std::optional<ByteRange> Tokens;
  /// The handle of each MPI request that was posted, and the bytes that it receives. A completed
  /// one can stay, since its handle comes back only by being posted again.
  std::map<std::uint64_t, ByteRange> Requests;
};

} // namespace parloop::runtime

#endif
