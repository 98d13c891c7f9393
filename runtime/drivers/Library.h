#ifndef PARLOOP_RUNTIME_DRIVERS_LIBRARY_H
#define PARLOOP_RUNTIME_DRIVERS_LIBRARY_H

#include "runtime/support/DriverLibraries.h"
#include "runtime/support/Errors.h"
#include "runtime/support/Text.h"

#include <dlfcn.h>

namespace parloop::runtime {

/// A driver's shared library. It is never closed, since its threads may still run.
class Library {
public:
  explicit Library(const char *File) : File(File), Handle(dlopen(File, RTLD_NOW | RTLD_LOCAL)) {
    if (!Handle)
      throw DeviceError{concat("no driver (", dlerror(), ")")};
    DriverLoadScope::isolate();
  }

  template <typename Function> bool tryBind(Function *&Pointer, const char *Symbol) const {
    Pointer = reinterpret_cast<Function *>(dlsym(Handle, Symbol));
    if (!Pointer)
      dlerror(); // Or the program would take this error for its own.
    return Pointer != nullptr;
  }

  void bind(auto *&Pointer, const char *Symbol) const {
    if (!tryBind(Pointer, Symbol))
      throw DeviceError{concat("the driver is too old (", File, " lacks ", Symbol, ")")};
  }

private:
  const char *File;
  void *Handle;
};

} // namespace parloop::runtime

#endif
