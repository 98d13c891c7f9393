#include "runtime/execute/gpu/Capabilities.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime {

void requireCapabilities(const DeviceInfo &Info, Capabilities Needed) {
  if (Needed.Double && !Info.HasDouble)
    throw DeviceError{"the device has no double"};
  if (Needed.Denormals && !Info.KeepsDenormals)
    throw DeviceError{"the device flushes denormal floats to zero"};
  if (Needed.ExactDivision && !Info.DividesExactly && !Info.HasDouble)
    throw DeviceError{"the device cannot round divisions and square roots correctly"};
  if (Needed.LongAtomics && !Info.HasLongAtomics)
    throw DeviceError{"the device has no 64-bit atomics"};
}

} // namespace parloop::runtime
