#include "runtime/memory/Residencies.h"

namespace parloop::runtime {

void Residencies::remove(Residency &Data) {
  Data.evacuate({"", 0, "end of thread"});
  All.remove_if([&](const Residency &Other) { return &Other == &Data; });
}

void Residencies::evacuate(const Accelerator *Target, const Cause &Reason) {
  for (Residency &Data : All)
    if (!Target || Data.home() == Target)
      Data.evacuate(Reason);
}

// Everything goes. Like evicting the oldest, that at worst copies a device's worth for each one
// allocated; and it also undoes the merging of buffers.
void Residencies::makeRoom(Accelerator &Target, Residency &Data, const Cause &Reason) {
  Data.endLaunch(Reason);
  evacuate(&Target, Reason.because("device memory is full"));
  Data.resume();
}

} // namespace parloop::runtime
