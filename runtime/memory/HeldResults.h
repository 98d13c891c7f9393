#ifndef PARLOOP_RUNTIME_MEMORY_HELDRESULTS_H
#define PARLOOP_RUNTIME_MEMORY_HELDRESULTS_H

#include "runtime/support/ByteRange.h"

#include <deque>
#include <mutex>
#include <vector>

namespace parloop::runtime {

/// The results of a launch, kept from the host so that the original loop can run after it.
class HeldResults {
public:
  struct Piece {
    ByteRange Host;
    std::vector<char> New;
    /// Empty if the launch wrote all of it. Otherwise it wrote at least where the two differ.
    std::vector<char> Old;
  };

  /// Several threads may call it at once.
  void note(ByteRange Host, const char *New, const char *Old) {
    std::lock_guard Lock(Mutex);
    Pieces.push_back({Host, {New, New + Host.size()}, {Old, Old ? Old + Host.size() : Old}});
  }

  std::deque<Piece> Pieces;
  std::vector<std::uint64_t> Outputs; ///< The bits of each of Plan::Outputs.

private:
  std::mutex Mutex;
};

} // namespace parloop::runtime

#endif
