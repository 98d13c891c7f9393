#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_COPIES_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_COPIES_H

#include "runtime/execute/cpu/Job.h"
#include "runtime/execute/cpu/Spills.h"
#include "runtime/support/RangeSet.h"

namespace parloop::runtime::cpu {

/// Gives each thread its own copy of the arrays that a loop updates, such as a histogram's bins.
/// Only the pieces that a thread's iterations may reach are cleared and merged, which for a mesh
/// are few.
class Copies {
public:
  /// Makes none if the arrays are too large for that to beat atomics, or if nothing could be done
  /// about a copy that overflows. It borrows \p Kept.
  Copies(const Job &Launch, ScratchMemory &Kept);
  Copies(const Copies &) = delete;
  ~Copies();

  bool exist() const { return Storage != nullptr; }
  /// How many of the launch's threads could have copies.
  unsigned affordable() const { return Affordable; }
  /// The bases for \p Thread, which alone may ask, and is about to run \p Part.
  const std::uint64_t *basesOf(unsigned Thread, Iterations Part);
  /// The element that \p Address, in some thread's copy, stands for.
  std::uint64_t originalOf(std::uint64_t Address) const;
  /// Adds the copies to the arrays, and touches only the elements that were updated. What would
  /// overflow a sum goes to \p Aside if the routine spills too. Otherwise it undoes what it must
  /// and returns false, and the iterations must run again.
  bool merge(Spills &Aside);

private:
  struct Array {
    abi::UpdatedBase Updated;
    ByteRange Host;
    std::uint64_t Offset = 0; ///< In a thread's share of the storage.
    bool IsAtomic = false;
    std::uint64_t FirstPiece = 0;
  };

  ByteRange reachOf(const Array &A, Iterations Part) const;
  std::uint64_t bytesReached() const;
  bool saveInputs();
  void restoreInputs() const;
  char *copyOf(unsigned Thread, const Array &A) const;
  void sharePieces(const Array &A, auto Visit) const;
  bool gather(const Array &A, Spills *Aside) const;

  const Job &Launch;
  std::vector<Array> Arrays;
  std::uint64_t Share = 0;
  unsigned Affordable = 0;
  /// Another launch may run while this one is paused, and must find other memory.
  ScratchMemory &Kept, Memory;
  char *Storage = nullptr;
  std::vector<std::uint64_t> Bases;
  std::vector<std::uint8_t> HasBases;
  /// By thread and by piece: whether that has been cleared.
  std::vector<std::uint8_t> Used;
  std::uint64_t Pieces = 0;
  /// What a second run must find as it was, and its bytes.
  RangeSet Inputs;
  std::vector<char> Saved;
};

} // namespace parloop::runtime::cpu

#endif
