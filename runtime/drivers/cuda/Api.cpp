#include "runtime/drivers/cuda/Api.h"
#include "runtime/drivers/Library.h"

namespace parloop::runtime::cuda {

Api Api::load() {
  Library Driver(DriverFile);
  Api Cu;
#define PARLOOP_BIND(NAME, SYMBOL, ...) Driver.bind(Cu.NAME, #SYMBOL);
  PARLOOP_CUDA_FUNCTIONS(PARLOOP_BIND)
#undef PARLOOP_BIND
#define PARLOOP_BIND(NAME, SYMBOL, ...) Cu.IsRecent &= Driver.tryBind(Cu.NAME, #SYMBOL);
  PARLOOP_CUDA_RECENT_FUNCTIONS(PARLOOP_BIND)
#undef PARLOOP_BIND
  return Cu;
}

void Api::launch(const KernelCall &Call, Handle Stream, bool StartsEarly) const {
  auto [Groups, Shape, SharedBytes] = Call.Size;
  LaunchOptions Options = {Call.Size, Stream, &EarlyStart, 1};
  check(StartsEarly
            ? LaunchKernelEx(&Options, Call.Function, Call.Arguments, nullptr)
            : LaunchKernel(Call.Function, Groups[0], Groups[1], Groups[2], Shape[0], Shape[1],
                           Shape[2], SharedBytes, Stream, Call.Arguments, nullptr),
        "launch the kernel");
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
