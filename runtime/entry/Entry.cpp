// The library's launch functions, and its life in the process: threads, fork and exit.
//
// No object here has a destructor, so loops may be launched before main and after it.
#include "parloop/abi/Launch.h"
#include "runtime/dispatch/Runtime.h"
#include "runtime/entry/Process.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostState.h"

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
/// Whether some thread has its turn. Only a hint.
static std::atomic<bool> Busy;
static pthread_key_t ThreadKey;
static thread_local bool HoldsMutex;
static thread_local Residency *ThreadData;
/// Launches that have been turned away without a turn. Each thread adds its own in its next one.
static std::uint64_t Unrecorded;
[[gnu::tls_model("initial-exec")]] static thread_local std::uint64_t ThreadUnrecorded;

// NOLINTNEXTLINE(readability-identifier-naming): a C symbol.
__thread const std::uint8_t *parloop_filter;
__thread Residency *parloop::runtime::IdleData;
__thread ScopedDevice *parloop::runtime::ThreadScope;
__thread const char *parloop::runtime::ThreadLastPlace;

namespace {

/// Launches take turns. A cancelled thread must not unwind through one.
class Turn {
public:
  Turn() {
    HoldsMutex = true;
    IdleData = nullptr;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &Cancellation);
    pthread_mutex_lock(&Mutex);
    Busy.store(true, std::memory_order_relaxed);
    Unrecorded += std::exchange(ThreadUnrecorded, 0);
    if (ThreadData)
      ThreadData->resume();
  }
  Turn(const Turn &) = delete;
  ~Turn() {
    if (ThreadData)
      ThreadData->resume();
    parloop_filter = ThreadData ? ThreadData->filter() : nullptr;
    Busy.store(false, std::memory_order_relaxed);
    pthread_mutex_unlock(&Mutex);
    pthread_setcancelstate(Cancellation, nullptr);
    IdleData = ThreadData;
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
  IdleData = ThreadData = nullptr;
  parloop_filter = nullptr;
  WatchedSetups = 0;
  Unrecorded = ThreadUnrecorded = 0;
  Busy = false;
  pthread_mutex_init(&Mutex, nullptr);
}

[[noreturn]] static void stop(const FatalError &Error) {
  static std::atomic<bool> Stopping;
  printLine(Error.Message);
  // An exit handler, or another thread, may well fail in the same way.
  if (Stopping.exchange(true) || Error.LostData) {
    std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  }
  if (parloop_filter)
    inTurn([](Residency &Data) { Data.evacuate({"", 0, "exit"}); });
  std::exit(EXIT_FAILURE);
}

static void orStop(const auto &Work) {
  try {
    Work();
  } catch (const FatalError &Error) {
    stop(Error);
  } catch (const std::bad_alloc &) {
    stop({"parloop: error: the host is out of memory", /*LostData=*/true});
  }
}

/// Also waits for the launch of any other thread, which a driver's destructors would crash, and
/// saves its results from them.
static void noteExit() {
  if (HoldsMutex)
    return;
  orStop([] {
    Turn Mine;
    if (Instance && Instance->startedDriver() && !std::exchange(Instance->Exiting, true))
      Instance->evacuate(nullptr, {"", 0, "exit"});
  });
}

/// A thread ends with data on the device only if it kept some, or was cancelled in a library call.
static void noteThreadEnd(void *) {
  orStop([] {
    Turn Mine;
    if (!ThreadData)
      return;
    if (parloop_filter)
      ThreadData->claim(threadStack(), Intent::Discard, {});
    Instance->removeThread(*std::exchange(ThreadData, nullptr));
  });
}

[[gnu::constructor]] static void watchProcess() {
  pthread_atfork(nullptr, nullptr, startAfreshInChild);
  pthread_key_create(&ThreadKey, noteThreadEnd);
}

/// The loader runs this after the exit handlers and destructors of all that depends on the library.
[[gnu::destructor]] static void finishProfile() {
  std::optional<Turn> Mine;
  if (!HoldsMutex)
    Mine.emplace();
  try {
    if (Instance && !IsForkedChild)
      Instance->reportUnusedExceptions();
    if (Instance)
      writeOutputs(Instance->profile(), Instance->settings().Outputs, IsForkedChild);
    else
      writeOutputs({}, readOutputPaths(), IsForkedChild);
  } catch (const std::exception &Error) {
    std::fprintf(stderr, "parloop: warning: cannot write the profile: %s\n", Error.what());
  }
}

/// Requires a turn.
static Residency &threadData() {
  if (!Instance) {
    Instance = new Runtime(readSettings());
    Instance->InheritedDriver = InheritedDriver;
  }
  if (!ThreadData) {
    ThreadData = &Instance->addThread();
    pthread_setspecific(ThreadKey, ThreadData);
  }
  Instance->Scoped = ThreadScope ? &ThreadScope->Device : nullptr;
  return *ThreadData;
}

/// Exit handlers run in reverse, so this one comes before any that a driver has just registered.
static void watchDrivers() {
  if (std::exchange(WatchedSetups, Instance->driverSetups()) != Instance->driverSetups())
    std::atexit(noteExit);
}

void parloop::runtime::inTurn(const std::function<void(Residency &)> &Work) noexcept {
  if (HoldsMutex)
    return;
  orStop([&] {
    Turn Mine;
    Work(threadData());
  });
}

void parloop::runtime::withRuntime(
    const std::function<void(Runtime &, Residency &)> &Work) noexcept {
  inTurn([&](Residency &Data) {
    Work(*Instance, Data);
    watchDrivers();
  });
}

std::uint64_t parloop::runtime::unrecordedRuns() { return Unrecorded; }

static int launchInTurn(const char *Plan, std::uint64_t *Slots, bool CallerIsChecked) {
  Turn Mine;
  Residency &Data = threadData();
  int Result = Instance->launch(Plan, Slots, Data, CallerIsChecked);
  ThreadLastPlace = Instance->LastPlace;
  watchDrivers();
  return Result;
}

static int turnAway() {
  ThreadLastPlace = SequentialLabel;
  // So that the thread takes a last turn as it ends.
  if (ThreadUnrecorded++ == 0 && !ThreadData)
    pthread_setspecific(ThreadKey, &ThreadKey);
  return parloop::abi::RunOriginal;
}

static int launch(const char *Plan, std::uint64_t *Slots, bool CallerIsChecked) noexcept {
  if (!parloop_filter && !ThreadScope &&
      choice::Shortcut::applies(Plan, Slots, Busy.load(std::memory_order_relaxed)))
    return turnAway();
  // A signal handler has interrupted a launch, and can safely do no more than run its own loop.
  if (HoldsMutex)
    return turnAway();
  try {
    return launchInTurn(Plan, Slots, CallerIsChecked);
  } catch (const FatalError &Error) {
    stop(Error);
  } catch (const std::bad_alloc &) {
    int Errno = errno;
    if (parloop_filter)
      inTurn([](Residency &Data) { Data.barrier({}); });
    std::fputs("parloop: warning: a loop runs sequentially: the host is out of memory\n", stderr);
    errno = Errno;
    return turnAway();
  }
}

int parloop_launch(const char *Plan, std::uint64_t *Slots) noexcept {
  return launch(Plan, Slots, /*CallerIsChecked=*/false);
}

int parloop_launch_checked(const char *Plan, std::uint64_t *Slots) noexcept {
  return launch(Plan, Slots, /*CallerIsChecked=*/true);
}

void parloop_not_launched() noexcept { turnAway(); }

void parloop_original_ran(int Ticket, const std::uint64_t *Slots) noexcept {
  double When = now();
  inTurn([&](Residency &) { Instance->noteOriginalRan(Ticket, Slots, When); });
}

void parloop_check_version(std::uint64_t Version, const char *File) noexcept {
  if (Version != parloop::abi::Version)
    orStop([&] { throw wrongVersion(File, Version); });
}
