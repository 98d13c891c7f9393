// The functions of abi/Launch.h, which the stubs of marked loops call.
#include "parloop/abi/Launch.h"
#include "runtime/dispatch/Runtime.h"
#include "runtime/entry/Process.h"
#include "runtime/entry/RuntimeLock.h"
#include "runtime/execute/host/HostRun.h"

using namespace parloop;
using namespace parloop::runtime;

static int launchLocked(const char *Plan, std::uint64_t *Slots, bool CallerIsChecked,
                        RuntimeLock::Deferred &Later) {
  RuntimeLock Lock(&Later);
  Lock.IsChecked = CallerIsChecked;
  int Result = enter(Lock).Launches.launch(Plan, Slots, Lock);
  ThreadLastPlace = Lock.LastPlace;
  watchDrivers();
  return Result;
}

/// Whether a loop that has never been launched is too short to wait for another thread's.
[[gnu::noinline]] static bool isTooShortToWait(const char *Plan, std::uint64_t *Slots) {
  Runtime *Current = currentRuntime();
  if (!Current)
    return false;
  int Errno = errno;
  Current->Launches.introduce(Plan);
  errno = Errno;
  return Shortcut::applies(Plan, Slots, /*Busy=*/true);
}

[[gnu::noinline]] static int launchOrStop(const char *Plan, std::uint64_t *Slots,
                                          bool CallerIsChecked, RuntimeLock::Deferred &Later) {
  // A signal handler has interrupted a launch, and can safely do no more than run its own loop.
  if (RuntimeLock::isHeld())
    return passOver();
  try {
    if (mayPassOver() && RuntimeLock::isBusy() && isTooShortToWait(Plan, Slots))
      return passOver();
    return launchLocked(Plan, Slots, CallerIsChecked, Later);
  } catch (const FatalError &Error) {
    Later.deliver();
    stop(Error);
  } catch (const std::bad_alloc &) {
    return passOverForLackOfMemory();
  }
}

[[gnu::noinline]] static int launch(const char *Plan, std::uint64_t *Slots, bool CallerIsChecked) {
  RuntimeLock::Deferred Later;
  Later.hold();
  int Result = launchOrStop(Plan, Slots, CallerIsChecked, Later);
  Later.deliver();
  return Result;
}

/// Or else the cores are all busy with a loop around this one.
static bool isTooShort(const char *Plan, std::uint64_t *Slots) {
  return (mayPassOver() && Shortcut::applies(Plan, Slots, RuntimeLock::isBusy())) ||
         HostRun::isInside();
}

int parloop_launch(const char *Plan, std::uint64_t *Slots) {
  return isTooShort(Plan, Slots) ? passOver() : launch(Plan, Slots, /*CallerIsChecked=*/false);
}

int parloop_launch_checked(const char *Plan, std::uint64_t *Slots) {
  return isTooShort(Plan, Slots) ? passOver() : launch(Plan, Slots, /*CallerIsChecked=*/true);
}

void parloop_not_launched() noexcept { passOver(); }

void parloop_not_linked(const char *Loop) noexcept {
  if (RuntimeLock::isHeld() || HostRun::isInside())
    return parloop_not_launched();
  withRuntime([&](Runtime &Current, Residency &) {
    HostSite Site(Loop, Current);
    Current.Report.noteRefusal(Site.subject(), Site.Loop.Cause);
  });
  ThreadLastPlace = SequentialLabel;
}

void parloop_original_ran(int Ticket, const std::uint64_t *Slots) noexcept {
  if (Ticket == abi::Refused)
    return;
  double When = now();
  withRuntime([&](Runtime &Current, Residency &) {
    Current.Launches.noteOriginalRan(Ticket, Slots, When);
  });
}

void parloop_check_version(std::uint64_t Version, const char *File) noexcept {
  if (Version != abi::Version)
    stop(wrongVersion(File, Version));
}
