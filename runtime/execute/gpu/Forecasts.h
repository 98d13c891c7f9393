#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_FORECASTS_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_FORECASTS_H

#include "runtime/execute/gpu/Steps.h"

namespace parloop::runtime {

/// Null unless the whole launch is one kernel that may be fused with others. It holds for as long
/// as the verdict, the schedule and the \p Bases do.
std::shared_ptr<const Sweep> findSweep(const Request &Call, const Schedule &Chosen,
                                       std::span<const BasePlace> Bases);

/// \p Fusible is what findSweep has given.
Forecast forecast(const Request &Call, const Schedule &Chosen, const DeviceInfo &Info,
                  const std::shared_ptr<const Sweep> &Fusible);

} // namespace parloop::runtime

#endif
