#include "runtime/profile/Timeline.h"
#include "runtime/profile/Json.h"
#include "runtime/support/Text.h"

#include <cerrno>
#include <map>
#include <unistd.h>

namespace parloop::runtime {

void Timeline::add(Activity What, Interval When, std::string_view Place, std::string_view Lane,
                   std::string_view Detail) {
  if (Events.size() == MostEvents)
    ++Dropped;
  else
    Events.push_back({What, gettid(), When, Place, Lane, Detail});
}

void Timeline::write(std::FILE *File) const {
  // Past the highest number that Linux gives a thread.
  constexpr int FirstDevice = 1 << 23;
  constexpr double Microseconds = 1e6;
  auto Naming = [](const char *Kind, int Thread, std::string_view Name) {
    return Json{{"ph", "M"},
                {"name", Kind},
                {"pid", getpid()},
                {"tid", Thread},
                {"args", {{"name", Name}}}};
  };
  auto Put = [&](const char *Before, const Json &Entry) {
    std::fprintf(File, "%s%s", Before, textOf(Entry).c_str());
  };

  Put("{\"traceEvents\": [\n", Naming("process_name", getpid(), program_invocation_short_name));
  std::map<std::string_view, int> Devices;
  for (const Event &E : Events) {
    int Thread = E.Thread;
    if (!E.Lane.empty()) {
      auto [Entry, IsNew] = Devices.try_emplace(E.Lane, FirstDevice + Devices.size());
      Thread = Entry->second;
      if (IsNew)
        Put(",\n", Naming("thread_name", Thread, E.Lane));
    }
    const char *Kind = ActivityNames[static_cast<unsigned>(E.What)];
    Put(",\n", {{"ph", "X"},
                {"name", concat(Kind, " ", E.Place.substr(E.Place.rfind('/') + 1))},
                {"cat", Kind},
                {"pid", getpid()},
                {"tid", Thread},
                {"ts", E.When.Start * Microseconds},
                {"dur", E.When.Seconds * Microseconds},
                {"args", {{"loop", E.Place}, {"detail", E.Detail}}}});
  }
  Put("\n],\n\"otherData\": ", {{"dropped_events", Dropped}});
  std::fputs("}\n", File);
}

} // namespace parloop::runtime
