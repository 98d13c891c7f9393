// Keeps drivers, and the compilers inside them, from changing what the program can observe.
#ifndef PARLOOP_RUNTIME_HOSTSTATE_H
#define PARLOOP_RUNTIME_HOSTSTATE_H

#include <array>
#include <cfenv>
#include <csignal>
#include <string>

namespace parloop::runtime {

/// How this thread's arithmetic differs from a device's, as a clause; null if it does not.
const char *unusualFloatMode();

/// Gives this thread the default floating-point environment, which the threads that a driver starts
/// inherit, and hides the driver's leaks from LeakSanitizer. Cheap enough for every launch.
class ThreadStateGuard {
public:
  ThreadStateGuard();
  ThreadStateGuard(const ThreadStateGuard &) = delete;
  ~ThreadStateGuard();

private:
  std::fenv_t Floats;
};

/// Holds back signals from other processes and timers. Threads started meanwhile never get them, so
/// they still reach a thread of the program.
class SignalBlocker {
public:
  SignalBlocker();
  SignalBlocker(const SignalBlocker &) = delete;
  ~SignalBlocker();

private:
  sigset_t Mask;
};

/// Restores signal handlers, the signal stack, the locale and the state of rand(). It takes tens of
/// microseconds, so it is for calls that may start a driver or run its compiler.
class ProcessStateGuard {
public:
  ProcessStateGuard();
  ProcessStateGuard(const ProcessStateGuard &) = delete;
  ~ProcessStateGuard();

private:
  static constexpr int StandardSignals = 32;

  SignalBlocker Blocker;
  std::array<struct sigaction, StandardSignals> Handlers = {};
  stack_t SignalStack = {};
  std::string Locale;
  char *RandomState;
  alignas(int) char SpareRandomState[128] = {};
};

} // namespace parloop::runtime

#endif
