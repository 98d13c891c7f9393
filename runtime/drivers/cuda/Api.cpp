#include "runtime/drivers/cuda/Api.h"
#include "runtime/drivers/Library.h"

namespace parloop::runtime::cuda {

Api::Api() {
  Library Driver(DriverFile);
#define PARLOOP_BIND(NAME, SYMBOL, ...) Driver.bind(NAME, #SYMBOL);
  PARLOOP_CUDA_FUNCTIONS(PARLOOP_BIND)
#undef PARLOOP_BIND
}

void Api::check(Result Code, const char *Action) const {
  if (Code == 0)
    return;
  if (Code == ErrorDeinitialized)
    throw DeviceError{ShutDownReason};
  const char *Text = nullptr;
  GetErrorString(Code, &Text);
  throw DeviceError{
      concat("cannot ", Action, " (CUDA error ", Code, ": ", Text ? Text : "unknown", ")"),
      Code == ErrorOutOfMemory};
}

} // namespace parloop::runtime::cuda
