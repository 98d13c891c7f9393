#ifndef PARLOOP_RUNTIME_MEMORY_READONLYCACHE_H
#define PARLOOP_RUNTIME_MEMORY_READONLYCACHE_H

#include "runtime/memory/Mappings.h"
#include "runtime/memory/Placement.h"
#include "runtime/support/Digest.h"

#include <mutex>

namespace parloop::runtime {

/// Second copies, on the device, of constant data and read-only mappings. They outlast a barrier,
/// so that those bytes need not cross the bus again.
///
/// Unknown code may map something else there, or unprotect, write and protect it, and the file may
/// change; the system keeps no sure record of that. So a copy is used only if the host's bytes
/// still have the digest of those that went up. Being read-only just makes that likely.
class ReadOnlyCache {
public:
  /// Copies into \p Layout the parts of \p Wanted that it has unchanged, and returns them. The host
  /// is known to be able to read \p Certain.
  RangeSet restore(Accelerator &Home, const Placement &Layout, const RangeSet &Wanted,
                   const RangeSet &Certain);

  /// Chooses what to keep of an upload of \p Ranges.
  void beginUpload(Accelerator &Home, const RangeSet &Ranges, Mappings &Memory);
  /// With each part of it, on any thread.
  void noteStaged(ByteRange Host, const char *Staged);
  /// Once it has arrived in \p Layout.
  void endUpload(Accelerator &Home, const Placement &Layout);

  bool empty() const { return Pieces.empty(); }
  void clear();

private:
  struct Piece {
    ByteRange Host;
    Digest Bytes;
    std::shared_ptr<Lease> Store = nullptr;
    /// The host address that corresponds to the start of the buffer.
    std::uint64_t Origin = 0;
  };

  std::vector<const Piece *> overlapping(const RangeSet &Ranges) const;
  void drop(const std::vector<const Piece *> &Old);

  /// By their ends.
  std::map<std::uint64_t, Piece> Pieces;
  std::uint64_t HeldBytes = 0;
  /// How often all that a launch wanted was unchanged, and how often not.
  std::uint64_t Hits = 0, Misses = 0;
  /// Earlier uploads, by what they were found to be, and how much has gone up since Writable was
  /// last emptied.
  RangeSet ReadOnly, Writable;
  std::uint64_t Uploaded = 0;

  RangeSet Chosen;
  std::mutex Noting;
  std::vector<Piece> Arriving;
};

} // namespace parloop::runtime

#endif
