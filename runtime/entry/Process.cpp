// The library's life in the process: threads, fork and exit.
//
// No object here has a destructor, so loops may be launched before main and after it.
#include "runtime/entry/Process.h"
#include "runtime/dispatch/Runtime.h"
#include "runtime/entry/RuntimeLock.h"
#include "runtime/support/DriverLibraries.h"
#include "runtime/support/Threads.h"

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

namespace parloop::runtime {

__thread ScopedDevice *ThreadScope;
__thread const char *ThreadLastPlace;
__thread std::uint64_t ThreadUnrecorded;

static std::atomic<Runtime *> Instance;
static bool IsForkedChild, InheritedDriver;
/// Whether the runtime will hear of the main thread's end. It does not if another loaded it.
static bool WatchesMainThread;
static unsigned WatchedCalls;
static pthread_key_t ThreadKey;
/// The sum of ThreadUnrecorded. Each thread adds its own when it next takes the lock.
static std::uint64_t Unrecorded;

Runtime *currentRuntime() { return Instance.load(std::memory_order_acquire); }
std::uint64_t unrecordedRuns() { return Unrecorded; }
void watchThreadEnd() { pthread_setspecific(ThreadKey, &ThreadKey); }

int passOverForLackOfMemory() {
  int Errno = errno;
  if (parloop_filter)
    withLock([](Residency &Data) { Data.barrier({}); });
  std::fputs("parloop: warning: a loop runs sequentially: the host is out of memory\n", stderr);
  errno = Errno;
  return passOver();
}

void stop(const FatalError &Error) {
  static std::atomic<bool> Stopping;
  printLine(Error.Message);
  // An exit handler, or another thread, may well fail in the same way.
  if (Stopping.exchange(true) || Error.LostData) {
    std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  }
  if (parloop_filter)
    withLock([](Residency &Data) { Data.evacuate({"", 0, "exit"}); });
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

/// A driver that is halfway through starting can survive neither a fork nor its own exit handlers.
static void quiesce() {
  if (Runtime *Current = currentRuntime())
    Current->Devices.quiesce();
}

/// Also waits for the launch of any other thread, which a driver's destructors would crash, and
/// saves its results from them.
static void noteExit() {
  quiesce();
  if (RuntimeLock::isHeld())
    return;
  orStop([] {
    RuntimeLock Lock;
    Runtime *Current = currentRuntime();
    if (!Current || Current->Devices.isExiting())
      return;
    Current->Devices.quiesce();
    if (!Current->Devices.startedDriver())
      return;
    Current->Devices.noteExiting();
    Current->Threads.evacuate(nullptr, {"", 0, "exit"});
  });
}

/// Exit handlers run in reverse, so this one comes before any that a driver has registered so far.
/// Before them all, `exit` destroys the thread_local objects of its thread.
static void watchExit() {
  static thread_local struct Sentinel {
    ~Sentinel() { quiesce(); }
  } Watch;
  std::atexit(noteExit);
}

void watchDrivers() {
  if (std::exchange(WatchedCalls, guardedCalls()) != guardedCalls())
    std::atexit(noteExit);
}

/// A process ends with its last thread, and those of the runtime and of its drivers never end. So
/// once the main thread has left, this ends the process when the program's others have too.
static void *awaitLastThread(void *) {
  using namespace std::chrono_literals;
  for (std::chrono::milliseconds Pause = 1ms;;
       Pause = std::min<decltype(Pause)>(2 * Pause, 100ms)) {
    std::this_thread::sleep_for(Pause);
    // A thread in the runtime may have the mask of one of ours for a moment.
    if (RuntimeLock::isBusy() || !areProgramThreadsGone())
      continue;
    bool IsOver = false;
    RuntimeLock::whileLocked([&] { IsOver = areProgramThreadsGone(); });
    if (IsOver) {
      quiesce();
      std::exit(EXIT_SUCCESS);
    }
  }
}

static void watchLastThread() {
  static std::atomic<pid_t> Watched;
  if (pthread_t Thread;
      Watched.exchange(getpid()) != getpid() && startThread(Thread, awaitLastThread, nullptr))
    pthread_detach(Thread);
}

/// A thread ends with data on the device only if it kept some, or was cancelled in a library call.
static void noteThreadEnd(void *) {
  orStop([] {
    RuntimeLock Lock;
    Unrecorded += std::exchange(ThreadUnrecorded, 0);
    if (!ThreadData)
      return;
    if (parloop_filter)
      ThreadData->claim(threadStack(), Intent::Discard, {});
    currentRuntime()->Threads.remove(*std::exchange(ThreadData, nullptr));
  });
  if (gettid() == getpid())
    watchLastThread();
}

/// The parent's runtime is abandoned, not locked beforehand: it may be in the middle of a launch
/// whose driver is itself forking, to run a linker.
static void startAfreshInChild() {
  IsForkedChild = true;
  Runtime *Parents = currentRuntime();
  InheritedDriver |= Parents && Parents->Devices.startedDriver();
  if (RuntimeLock::isHeld())
    return;
  // Still reachable, for the sake of leak checkers.
  [[gnu::used]] static Runtime *volatile Abandoned;
  if (!Abandoned)
    Abandoned = Parents;
  Instance = nullptr;
  Unrecorded = ThreadUnrecorded = 0;
  RuntimeLock::reset();
  WatchesMainThread = true;
  watchThreadEnd();
}

[[gnu::constructor]] static void watchProcess() {
  pthread_atfork(quiesce, nullptr, startAfreshInChild);
  pthread_key_create(&ThreadKey, noteThreadEnd);
  WatchesMainThread = gettid() == getpid();
  AfterDriverExitHandler = [] { std::atexit(quiesce); };
  watchThreadEnd();
}

/// The loader runs this after the exit handlers and destructors of all that depends on the library.
[[gnu::destructor]] static void finishProfile() {
  quiesce();
  std::optional<RuntimeLock> Lock;
  if (!RuntimeLock::isHeld())
    Lock.emplace();
  try {
    Runtime *Current = currentRuntime();
    Profile Empty;
    (Current ? Current->profile() : Empty).UnrecordedRuns = Unrecorded + ThreadUnrecorded;
    if (!Current)
      return writeOutputs(Empty, readOutputPaths(), IsForkedChild);
    Current->Devices.noteExiting();
    if (!IsForkedChild)
      Current->Report.reportUnusedExceptions();
    writeOutputs(Current->profile(), Current->Chosen.Outputs, IsForkedChild);
  } catch (const std::exception &Error) {
    std::fprintf(stderr, "parloop: warning: cannot write the profile: %s\n", Error.what());
  }
}

Runtime &enter(RuntimeLock &Lock) {
  Runtime *Current = currentRuntime();
  if (!Current) {
    Current = new Runtime(readSettings());
    Current->Devices.setExitWatch(watchExit);
    if (InheritedDriver)
      Current->Devices.noteInherited();
    Instance.store(Current, std::memory_order_release);
    if (!WatchesMainThread && gettid() != getpid())
      watchLastThread();
  }
  if (!ThreadData) {
    ThreadData = &Current->Threads.add();
    watchThreadEnd();
  }
  Unrecorded += std::exchange(ThreadUnrecorded, 0);
  Lock.Data = ThreadData;
  Lock.Scoped = ThreadScope ? &ThreadScope->Device : nullptr;
  return *Current;
}

void withLock(const std::function<void(Residency &)> &Work) noexcept {
  if (RuntimeLock::isHeld())
    return;
  orStop([&] {
    RuntimeLock Lock;
    enter(Lock);
    Work(*Lock.Data);
  });
}

void withRuntime(const std::function<void(Runtime &, Residency &)> &Work) noexcept {
  withLock([&](Residency &Data) {
    Work(*currentRuntime(), Data);
    watchDrivers();
  });
}

} // namespace parloop::runtime
