#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_INSPECTOR_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_INSPECTOR_H

namespace parloop::runtime {

class Launch;
class RangeSet;

/// Runs the loop's inspector until it is known where every access goes, and then once more with
/// shadow words if some of them still might conflict.
///
/// Ensures: Attempt.Needed is complete and readable, and no two iterations conflict. Windows are
///          not padded into \p Unsteady.
/// Refuses: a conflict, an exit, or addresses that are unreadable or cannot be found in advance.
void inspect(Launch &Attempt, const RangeSet &Unsteady);

} // namespace parloop::runtime

#endif
