#include "runtime/HostState.h"

#include <algorithm>
#include <chrono>
#include <clocale>
#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): null without the tool.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_disable();
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_enable();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace parloop::runtime {

const char *unusualFloatMode() {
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
  if (Flushes)
    return "this thread flushes denormals to zero (linking with -ffast-math turns that on)";
  return Traps ? "floating-point exceptions are set to trap" : nullptr;
}

ThreadStateGuard::ThreadStateGuard() {
  std::fegetenv(&Floats);
  std::fesetenv(FE_DFL_ENV);
  if (__lsan_disable)
    __lsan_disable();
}

ThreadStateGuard::~ThreadStateGuard() {
  if (__lsan_enable)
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

ProcessStateGuard::ProcessStateGuard() : Locale(std::setlocale(LC_ALL, nullptr)) {
  programLibraries();
  for (int Signal = 1; Signal < StandardSignals; ++Signal)
    sigaction(Signal, nullptr, &Handlers[Signal]);
  sigaltstack(nullptr, &SignalStack);
  // Drivers name temporary files at random, so the seed must differ each time.
  auto Now = std::chrono::steady_clock::now().time_since_epoch().count();
  RandomState = initstate(Now ^ getpid(), SpareRandomState, sizeof SpareRandomState);
}

ProcessStateGuard::~ProcessStateGuard() {
  setstate(RandomState);
  if (Locale != std::setlocale(LC_ALL, nullptr))
    std::setlocale(LC_ALL, Locale.c_str());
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

} // namespace parloop::runtime
