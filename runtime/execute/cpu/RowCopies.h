#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_ROWCOPIES_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_ROWCOPIES_H

#include "runtime/execute/cpu/Job.h"
#include "runtime/memory/Reach.h"

#include <deque>

namespace parloop::runtime::cpu {

/// Evenly spaced copies of the rows that a launch sees at made-up addresses.
class RowCopies {
public:
  /// Points \p Launch to them. Throws Refusal if the rows cannot be read.
  RowCopies(Job &Launch, const RowPlaces &Rows);

  /// Gives the program what the launch has written.
  void store() const;

private:
  struct Copy {
    const MovedRows *Of = nullptr;
    ScratchMemory Memory = {};
    /// The rows, and where it is not known what gets written, the rows as they were.
    char *New = nullptr, *Old = nullptr;
  };

  void shareParts(const RangeSet &Host, auto Visit) const;

  Job &Launch;
  Traffic Moved;
  std::deque<Copy> Copies;
  std::vector<std::uint64_t> Bases;
};

} // namespace parloop::runtime::cpu

#endif
