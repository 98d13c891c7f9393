// The library's entry point, and its life in the process: threads, fork and exit.
//
// No object here has a destructor, so loops may be launched before main and after it.
#include "parloop/abi/Launch.h"
#include "runtime/Errors.h"
#include "runtime/Runtime.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <unistd.h>

using namespace parloop::runtime;

static pthread_mutex_t Mutex = PTHREAD_MUTEX_INITIALIZER;
static Runtime *Instance;
static bool IsForkedChild, InheritedDriver;
static unsigned WatchedSetups;
static thread_local bool HoldsMutex;

namespace {

/// Launches take turns. A cancelled thread must not unwind through one.
class Turn {
public:
  Turn() {
    HoldsMutex = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &Cancellation);
    pthread_mutex_lock(&Mutex);
  }
  Turn(const Turn &) = delete;
  ~Turn() {
    pthread_mutex_unlock(&Mutex);
    pthread_setcancelstate(Cancellation, nullptr);
    HoldsMutex = false;
    errno = Errno;
  }

private:
  int Errno = errno, Cancellation = 0;
};

} // namespace

/// The parent's runtime is abandoned, not locked beforehand: it may be in the middle of a launch
/// whose driver is itself forking, to run a linker.
static void startAfreshInChild() {
  IsForkedChild = true;
  InheritedDriver |= Instance && Instance->startedDriver();
  if (HoldsMutex)
    return;
  // Still reachable, for the sake of leak checkers.
  [[gnu::used]] static Runtime *volatile Abandoned;
  if (Instance && !Abandoned)
    Abandoned = Instance;
  Instance = nullptr;
  WatchedSetups = 0;
  pthread_mutex_init(&Mutex, nullptr);
}

/// Also waits for the launch of any other thread, which a driver's destructors would crash.
static void noteExit() {
  if (HoldsMutex)
    return;
  Turn Mine;
  if (Instance && Instance->startedDriver())
    Instance->Exiting = true;
}

[[gnu::constructor]] static void watchForks() {
  pthread_atfork(nullptr, nullptr, startAfreshInChild);
}

/// The loader runs this after the exit handlers and destructors of all that depends on the library.
[[gnu::destructor]] static void finishProfile() {
  std::optional<Turn> Mine;
  if (!HoldsMutex)
    Mine.emplace();
  try {
    if (Instance)
      writeProfile(Instance->profile(), Instance->settings().ProfilePath, IsForkedChild);
    else
      writeProfile({}, readProfilePath(), IsForkedChild);
  } catch (const std::exception &Error) {
    std::fprintf(stderr, "parloop: warning: cannot write the profile: %s\n", Error.what());
  }
}

[[noreturn]] static void stop(const FatalError &Error) {
  static std::atomic<bool> Stopping;
  printLine(Error.Message);
  // An exit handler, or another thread, may well fail in the same way.
  if (Stopping.exchange(true)) {
    std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  }
  std::exit(EXIT_FAILURE);
}

static bool launchInTurn(const char *Plan, std::uint64_t *Slots) {
  Turn Mine;
  if (!Instance) {
    Instance = new Runtime(readSettings());
    Instance->InheritedDriver = InheritedDriver;
  }
  bool Ran = Instance->launch(Plan, Slots);
  // Exit handlers run in reverse, so this one comes before any that a driver has just registered.
  if (std::exchange(WatchedSetups, Instance->driverSetups()) != Instance->driverSetups())
    std::atexit(noteExit);
  return Ran;
}

[[gnu::visibility("default")]] int parloop_launch(const char *Plan, std::uint64_t *Slots) noexcept {
  // A signal handler has interrupted a launch, and can safely do no more than run its own loop.
  if (HoldsMutex)
    return 0;
  try {
    return launchInTurn(Plan, Slots);
  } catch (const FatalError &Error) {
    stop(Error);
  } catch (const std::bad_alloc &) {
    int Errno = errno;
    std::fputs("parloop: warning: a loop runs sequentially: the host is out of memory\n", stderr);
    errno = Errno;
    return 0;
  }
}
