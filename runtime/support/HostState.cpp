#include "runtime/support/HostState.h"

#include <algorithm>
#include <chrono>
#include <clocale>
#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): null without the tool.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_disable();
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_enable();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace parloop::runtime {

const char *unusualFloatMode(bool MayFlush) {
#ifdef __x86_64__
  constexpr unsigned DenormalsAreZero = 0x40;
  unsigned Control = _mm_getcsr();
  bool Rounds = Control & _MM_ROUND_MASK;
  bool Flushes = Control & (_MM_FLUSH_ZERO_MASK | DenormalsAreZero);
  bool Traps = (Control & _MM_MASK_MASK) != _MM_MASK_MASK;
#else
  bool Rounds = std::fegetround() != FE_TONEAREST, Traps = fegetexcept() > 0;
  std::fenv_t Saved;
  std::feholdexcept(&Saved);
  volatile float Denormal = 0x1p-140F;
  volatile bool Flushes = Denormal * 2 == 0;
  std::fesetenv(&Saved);
#endif
  if (Rounds)
    return "the rounding mode is not round-to-nearest";
  if (Flushes && !MayFlush)
    return "this thread flushes denormals to zero (linking with -ffast-math turns that on)";
  return Traps ? "floating-point exceptions are set to trap" : nullptr;
}

bool checksForLeaks() { return __lsan_disable != nullptr; }

ThreadStateGuard::ThreadStateGuard() {
  std::fegetenv(&Floats);
  std::fesetenv(FE_DFL_ENV);
  if (checksForLeaks())
    __lsan_disable();
}

ThreadStateGuard::~ThreadStateGuard() {
  if (checksForLeaks())
    __lsan_enable();
  std::fesetenv(&Floats);
}

SignalBlocker::SignalBlocker() {
  sigset_t Blocked;
  sigfillset(&Blocked);
  for (int Fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT})
    sigdelset(&Blocked, Fault);
  pthread_sigmask(SIG_BLOCK, &Blocked, &Mask);
}

SignalBlocker::~SignalBlocker() { pthread_sigmask(SIG_SETMASK, &Mask, nullptr); }

/// The load addresses of the libraries that were there before any driver.
static const std::vector<std::uintptr_t> &programLibraries() {
  static const auto *Libraries = [] {
    auto *List = new std::vector<std::uintptr_t>;
    dl_iterate_phdr(
        [](dl_phdr_info *Info, std::size_t, void *Data) {
          static_cast<decltype(List)>(Data)->push_back(Info->dlpi_addr);
          return 0;
        },
        List);
    return List;
  }();
  return *Libraries;
}

/// Another thread of the program may install a handler at any time, and that one must stay.
static bool belongsToDriver(void (*Handler)(int)) {
  Dl_info Info;
  void *Map = nullptr;
  return dladdr1(reinterpret_cast<void *>(Handler), &Info, &Map, RTLD_DL_LINKMAP) &&
         std::ranges::count(programLibraries(), static_cast<link_map *>(Map)->l_addr) == 0;
}

SignalHandlerGuard::SignalHandlerGuard() {
  programLibraries();
  for (int Signal = 1; Signal < StandardSignals; ++Signal)
    sigaction(Signal, nullptr, &Handlers[Signal]);
  sigaltstack(nullptr, &SignalStack);
}

SignalHandlerGuard::~SignalHandlerGuard() {
  stack_t Stack = {};
  if (sigaltstack(nullptr, &Stack) == 0 && Stack.ss_sp != SignalStack.ss_sp)
    sigaltstack(&SignalStack, nullptr);
  for (int Signal = 1; Signal < StandardSignals; ++Signal) {
    struct sigaction Now = {};
    if (sigaction(Signal, nullptr, &Now) == 0 && Now.sa_handler != Handlers[Signal].sa_handler &&
        belongsToDriver(Now.sa_handler))
      sigaction(Signal, &Handlers[Signal], nullptr);
  }
}

namespace {

class LibraryStateGuard {
public:
  LibraryStateGuard() : Locale(std::setlocale(LC_ALL, nullptr)) {
    // Drivers name temporary files at random, so the seed must differ each time.
    auto Now = std::chrono::steady_clock::now().time_since_epoch().count();
    RandomState = initstate(Now ^ getpid(), SpareRandomState, sizeof SpareRandomState);
  }
  LibraryStateGuard(const LibraryStateGuard &) = delete;
  ~LibraryStateGuard() {
    setstate(RandomState);
    if (Locale != std::setlocale(LC_ALL, nullptr))
      std::setlocale(LC_ALL, Locale.c_str());
  }

private:
  std::string Locale;
  char *RandomState;
  alignas(int) char SpareRandomState[128] = {};
};

} // namespace

bool hasLostThreadLocals() {
  static thread_local bool Lost;
  if (!Lost) {
    static thread_local struct Sentinel {
      ~Sentinel() { Lost = true; }
    } Watch;
  }
  return Lost;
}

ByteRange threadStack() {
  pthread_attr_t Attributes;
  void *Bottom = nullptr;
  std::size_t Size = 0;
  if (pthread_getattr_np(pthread_self(), &Attributes) != 0)
    return {};
  pthread_attr_getstack(&Attributes, &Bottom, &Size);
  pthread_attr_destroy(&Attributes);
  auto Begin = reinterpret_cast<std::uintptr_t>(Bottom);
  return {Begin, Begin + Size};
}

/// Zero on a coroutine's stack, whose size is unknown.
static std::size_t freeStack() {
  ByteRange Stack = threadStack();
  std::size_t Free = reinterpret_cast<std::uintptr_t>(&Stack) - Stack.Begin;
  return Free < Stack.size() ? Free : 0;
}

static bool startThread(pthread_t &Thread, std::size_t StackSize, void *(*Main)(void *),
                        void *Data) {
  SignalBlocker Blocker;
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  pthread_attr_setstacksize(&Attributes, StackSize);
  bool Started = pthread_create(&Thread, &Attributes, Main, Data) == 0;
  pthread_attr_destroy(&Attributes);
  return Started;
}

static constexpr std::size_t EnoughStack = 2 << 20, LargeStack = 8 << 20;

void runGuarded(const std::function<void()> &Work) {
  std::exception_ptr Failure;
  auto Guarded = [&] {
    try {
      SignalBlocker Blocker;
      ThreadStateGuard Thread;
      SignalHandlerGuard Handlers;
      LibraryStateGuard Library;
      Work();
    } catch (...) {
      Failure = std::current_exception();
    }
  };
  auto *Main = +[](void *Data) -> void * {
    (*static_cast<decltype(Guarded) *>(Data))();
    return nullptr;
  };
  pthread_t Thread;
  if (freeStack() < EnoughStack && !holdsLoaderLock() &&
      startThread(Thread, LargeStack, Main, &Guarded))
    pthread_join(Thread, nullptr);
  else
    Guarded();
  if (Failure)
    std::rethrow_exception(Failure);
}

static bool isCalledByLoader() {
  bool Found = false;
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Result) {
        dl_find_object Object;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        bool InLoader =
            _dl_find_object(reinterpret_cast<void *>(_Unwind_GetIP(Frame)), &Object) == 0 &&
            Object.dlfo_link_map->l_addr == getauxval(AT_BASE);
        *static_cast<bool *>(Result) = InLoader;
        return InLoader ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &Found);
  return Found;
}

// The loader also calls constructors at the start of the program, without its lock. The only way to
// tell is to see whether another thread can take it.
bool holdsLoaderLock() {
  auto *TakeLock = +[](void *Address) -> void * {
    Dl_info Info;
    dladdr(Address, &Info);
    return nullptr;
  };
  pthread_t Thread;
  if (!isCalledByLoader() || !startThread(Thread, LargeStack, TakeLock, nullptr))
    return false;
  timespec Deadline = {};
  clock_gettime(CLOCK_REALTIME, &Deadline);
  Deadline.tv_sec += 1;
  if (pthread_timedjoin_np(Thread, nullptr, &Deadline) == 0)
    return false;
  pthread_detach(Thread);
  return true;
}

} // namespace parloop::runtime
