#ifndef PARLOOP_RUNTIME_SUPPORT_FLOATSTATE_H
#define PARLOOP_RUNTIME_SUPPORT_FLOATSTATE_H

#include <cfenv>

namespace parloop::runtime {

/// Gives this thread the default floating-point environment for its own lifetime, and then restores
/// the program's, flags included. On x86-64 it leaves out the x87 unit, which is slow to save.
class FloatStateGuard {
public:
#ifdef __x86_64__
  FloatStateGuard() : Saved(__builtin_ia32_stmxcsr()) {
    if ((Saved & ~Flags) != Default)
      __builtin_ia32_ldmxcsr(Default);
  }
  ~FloatStateGuard() {
    if (__builtin_ia32_stmxcsr() != Saved)
      __builtin_ia32_ldmxcsr(Saved);
  }
#else
  FloatStateGuard() {
    std::fegetenv(&Saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~FloatStateGuard() { std::fesetenv(&Saved); }
#endif
  FloatStateGuard(const FloatStateGuard &) = delete;

private:
#ifdef __x86_64__
  static constexpr unsigned Default = 0x1F80, Flags = 0x3F;
  unsigned Saved;
#else
  std::fenv_t Saved;
#endif
};

} // namespace parloop::runtime

#endif
