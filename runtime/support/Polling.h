#ifndef PARLOOP_RUNTIME_SUPPORT_POLLING_H
#define PARLOOP_RUNTIME_SUPPORT_POLLING_H

#include <chrono>
#include <sched.h>

namespace parloop::runtime {

inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// After this, a polling thread offers its processor to any other that wants it.
inline constexpr std::chrono::microseconds BusyTime(50);

/// Returns false if \p IsReady is still false after \p SpinTime, or without \p Spins almost at
/// once.
template <typename Test>
bool pollUntil(Test IsReady, bool Spins, std::chrono::microseconds SpinTime) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point Start;;) {
    for (int Poll = 0; Poll < 32; ++Poll) {
      if (IsReady())
        return true;
      relax();
    }
    Clock::time_point Now = Clock::now();
    if (Start == Clock::time_point())
      Start = Now;
    if (!Spins || Now - Start > SpinTime)
      return false;
    if (Now - Start > BusyTime)
      sched_yield();
  }
}

} // namespace parloop::runtime

#endif
