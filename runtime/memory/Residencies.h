#ifndef PARLOOP_RUNTIME_MEMORY_RESIDENCIES_H
#define PARLOOP_RUNTIME_MEMORY_RESIDENCIES_H

#include "runtime/memory/Residency.h"

#include <list>

namespace parloop::runtime {

/// What all the program's threads have on devices.
class Residencies {
public:
  explicit Residencies(Profile &Records) : Records(Records) {}

  Residency &add() { return All.emplace_back(Records); }
  /// Writes back what it has first.
  void remove(Residency &Data);
  /// Writes back what all threads have on \p Target, or on any device if that is null.
  void evacuate(const Accelerator *Target, const Cause &Reason);
  /// Likewise, in the middle of a launch by the thread that has \p Data.
  void makeRoom(Accelerator &Target, Residency &Data, const Cause &Reason);

private:
  Profile &Records;
  std::list<Residency> All;
};

} // namespace parloop::runtime

#endif
