// The functions of abi/Library.h.
#include "runtime/entry/RuntimeLock.h"
#include "runtime/entry/api/Api.h"

using namespace parloop;
using namespace parloop::runtime;

/// Needs no lock.
static bool isTooShort(const library::Task &Call) {
  const Runtime *Current = currentRuntime();
  return Library::isSmall(Call) && Current && !parloop_filter && !ThreadScope &&
         Current->Chosen.Device.isAuto() && !Current->Chosen.watchesLaunches();
}

static bool run(const abi::LibraryCall &Given, bool CallerIsChecked) {
  library::Task Call = {Given};
  ThreadLastPlace = SequentialLabel;
  if (RuntimeLock::isHeld() || isTooShort(Call))
    return false;
  try {
    RuntimeLock Lock;
    Lock.IsChecked = CallerIsChecked;
    bool Ran = enter(Lock).Algorithms.run(Call, Lock);
    ThreadLastPlace = Lock.LastPlace;
    watchDrivers();
    return Ran;
  } catch (const FatalError &Error) {
    stop(Error);
  } catch (const std::bad_alloc &) {
    if (parloop_filter)
      withLock([](Residency &Data) { Data.barrier({}); });
    return false;
  }
}

int parloop_run_library(const abi::LibraryCall *Call) noexcept { return run(*Call, false); }
int parloop_run_library_checked(const abi::LibraryCall *Call) noexcept { return run(*Call, true); }
