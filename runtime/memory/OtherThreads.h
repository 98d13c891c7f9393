#ifndef PARLOOP_RUNTIME_MEMORY_OTHERTHREADS_H
#define PARLOOP_RUNTIME_MEMORY_OTHERTHREADS_H

#include <array>
#include <cstdint>

namespace parloop::runtime {

/// What the program's other threads could have told this one since an Epoch began.
class OtherThreads {
public:
  /// To be called with the lock, before anything goes to the device. A later look would miss a
  /// thread that has changed some of it and ended.
  void survey();
  /// If not, none can start before this thread runs unknown code.
  bool mayExist() const { return !IsAlone; }
  /// As of this thread's last survey, in whichever epoch.
  static bool existedLately();
  /// Whether a flag of \p Size bytes that was read as \p Value is as the survey found it. It then
  /// says nothing about what has happened since. If not, later surveys look at it.
  bool isUnchanged(std::uint64_t Flag, std::uint32_t Size, std::uint32_t Value) const;

private:
  static constexpr unsigned MostFlags = 4;
  struct Sample {
    std::uint64_t Flag = 0;
    std::uint32_t Size = 0, Value = 0;
  };

  bool IsSurveyed = false, IsAlone = false;
  std::array<Sample, MostFlags> Samples;
  /// The flags that this thread has polled most recently.
  static thread_local std::array<Sample, MostFlags> Polled;
};

} // namespace parloop::runtime

#endif
