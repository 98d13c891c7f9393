#ifndef PARLOOP_RUNTIME_PROFILE_TIMELINE_H
#define PARLOOP_RUNTIME_PROFILE_TIMELINE_H

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <string>
#include <string_view>

namespace parloop::runtime {

/// In seconds, on a clock that all the processes of a machine share.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Interval {
  static Interval since(double Start) { return {Start, now() - Start}; }

  double Start = 0, Seconds = 0;
};

enum class Activity : std::uint8_t { Kernel, Inspector, Build, ToDevice, ToHost, Original };
inline constexpr std::array ActivityNames = {"kernel",    "inspector", "build",
                                             "to_device", "to_host",   "sequential"};

/// What happened when, for PARLOOP_TRACE.
class Timeline {
public:
  /// Later events are only counted. Viewers cannot open many more.
  static constexpr std::size_t MostEvents = 1'000'000;

  /// The strings are not copied.
  void add(Activity What, Interval When, std::string_view Place, std::string_view Lane,
           std::string_view Detail);
  /// In the Trace Event Format.
  void write(std::FILE *File) const;

private:
  struct Event {
    Activity What;
    int Thread;
    Interval When;
    std::string_view Place, Lane, Detail;
  };

  std::deque<Event> Events;
  std::uint64_t Dropped = 0;
};

} // namespace parloop::runtime

#endif
