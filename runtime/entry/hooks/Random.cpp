// Lets a program draw random numbers, if their state cannot be on a device.
#include "runtime/entry/hooks/Objects.h"
#include "runtime/memory/Libraries.h"

using namespace parloop;
using namespace parloop::runtime;

void parloop_host_random(abi::Site Where) noexcept {
  Residency *Data = launchedData();
  if (!Data || Data->Known.HasPrivateRandomState)
    return;
  if (mayHaveMovedRandomState())
    parloop_host_barrier(Where);
  else
    Data->Known.HasPrivateRandomState = true;
}
