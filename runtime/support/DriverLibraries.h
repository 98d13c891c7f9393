// Tells the shared libraries that drivers load from the program's, and keeps them away from the C
// library's process-wide state.
//
// Some drivers' compilers call `srand`, `rand`, `setlocale` or `sigaction`. Saving and restoring
// that state around the driver would disturb the program's other threads. So the drivers' own
// imports of those functions are bound to stand-ins instead, and the program's are left alone.
#ifndef PARLOOP_RUNTIME_SUPPORT_DRIVERLIBRARIES_H
#define PARLOOP_RUNTIME_SUPPORT_DRIVERLIBRARIES_H

#include <functional>
#include <link.h>

namespace parloop::runtime {

/// Calls \p Visit for the program and for each library that is loaded. It must not load any.
void forEachLibrary(const std::function<void(const dl_phdr_info &)> &Visit);

/// The libraries that are loaded during its lifetime count as a driver's, and are isolated when it
/// ends. So are those that they load later.
class DriverLoadScope {
public:
  DriverLoadScope();
  DriverLoadScope(const DriverLoadScope &) = delete;
  ~DriverLoadScope();

  /// Isolates those that have been loaded so far.
  static void isolate();
};

/// Called whenever a driver has registered an exit handler on one of the runtime's threads.
extern void (*AfterDriverExitHandler)();

bool belongsToDriver(const void *Address);

} // namespace parloop::runtime

#endif
