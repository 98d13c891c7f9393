#include "runtime/tool/Report.h"
#include "runtime/profile/Json.h"
#include "runtime/profile/Timeline.h"
#include "runtime/support/Text.h"

#include <cmath>
#include <cstring>
#include <numeric>

namespace parloop::runtime {

/// What takes less than this share of the time gets no advice.
static constexpr double Notable = 0.1;
/// A loop whose launches keep less of a GPU busy leaves it mostly idle.
static constexpr double MostlyIdle = 0.25;

namespace {

struct LoopRow {
  double secondsOf(Activity What) const { return Seconds[static_cast<unsigned>(What)]; }
  double copies() const { return secondsOf(Activity::ToDevice) + secondsOf(Activity::ToHost); }
  double total() const { return std::reduce(Seconds.begin(), Seconds.end()); }

  std::string Place, Runs, Grid;
  double BusyShare = 1;
  std::array<double, ActivityNames.size()> Seconds = {};
  std::uint64_t Bytes = 0;
  std::vector<std::pair<std::string, std::uint64_t>> Fallbacks;
};

struct Summary {
  std::vector<LoopRow> Loops;
  /// Seconds, by cause and place.
  std::map<std::pair<std::string, std::string>, double> Copies;
};

} // namespace

/// A file name must not be able to steer the terminal.
static std::string printable(std::string Text) {
  std::ranges::replace_if(Text, [](unsigned char C) { return C < ' ' || C == 0x7F; }, '?');
  return Text;
}

static std::uint64_t countIn(const Json &Value) {
  if (!Value.is_number_unsigned())
    throw std::range_error(concat(
        Value.is_primitive() ? textOf(Value).substr(0, 40) : Value.type_name(), " is not a count"));
  return Value;
}

static double secondsIn(const Json &Value) {
  if (double Seconds = Value; Seconds >= 0 && Seconds < 1e12)
    return Seconds;
  throw std::range_error(concat(textOf(Value), " is not a time"));
}

static std::string placeIn(const Json &Entry) {
  std::uint64_t Line = countIn(Entry.at("line"));
  return printable(Entry.at("file")) + (Line != 0 ? concat(":", Line) : "");
}

static Summary summarize(const Json &Whole) {
  Summary Result;
  for (const Json &Entry : Whole.at("loops").get_ref<const Json::array_t &>()) {
    LoopRow &Row = Result.Loops.emplace_back();
    Row.Place = placeIn(Entry);
    for (const auto &[Where, Count] : Entry.at("runs").items())
      if (countIn(Count) != 0)
        Row.Runs += concat(Row.Runs.empty() ? "" : ", ", countIn(Count), " ", printable(Where));
    for (std::size_t What = 0; What < ActivityNames.size(); ++What)
      Row.Seconds[What] = secondsIn(Entry.at(concat(ActivityNames[What], "_seconds")));
    Row.Grid = printable(Entry.value("grid", ""));
    Row.BusyShare = std::clamp(Entry.value("busy_share", 1.0), 0.0, 1.0);
    Row.Bytes = countIn(Entry.at("bytes_to_device")) + countIn(Entry.at("bytes_to_host"));
    for (const auto &[Reason, Count] : Entry.at("fallbacks").items())
      Row.Fallbacks.emplace_back(printable(Reason), countIn(Count));
    for (const Json &Copy : Entry.at("copies"))
      Result.Copies[{printable(Copy.at("cause")), placeIn(Copy)}] += secondsIn(Copy.at("seconds"));
  }
  std::ranges::sort(Result.Loops, {}, [](const LoopRow &Row) {
    return std::pair(-Row.total(), std::string_view(Row.Place));
  });
  return Result;
}

static Summary readProfile(const std::string &Path) {
  auto Fault = [&](const auto &...Parts) {
    return std::runtime_error(concat("'", Path, "' ", Parts...));
  };
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> File(std::fopen(Path.c_str(), "re"),
                                                        std::fclose);
  Json Whole = File ? Json::parse(File.get(), nullptr, /*allow_exceptions=*/false) : Json();
  if (!File || std::ferror(File.get()))
    throw Fault("cannot be read: ", std::strerror(errno));
  if (Whole.is_discarded())
    throw Fault("is not a parloop profile, or is damaged: it is not valid JSON");
  if (Whole.contains("traceEvents"))
    throw Fault("is a trace, not a profile; open it in Perfetto or chrome://tracing");
  if (!Whole.contains("format") || Whole["format"] != ProfileFormat)
    throw Fault("is not a parloop profile; run the program with PARLOOP_PROFILE=FILE to make one");
  std::uint64_t Version = 0;
  try {
    if ((Version = countIn(Whole.at("version"))) == ProfileVersion)
      return summarize(Whole);
  } catch (const std::exception &Error) {
    std::string_view What = Error.what();
    throw Fault("is a damaged profile: ",
                What.substr(What.starts_with('[') ? What.find(' ') + 1 : 0));
  }
  throw Fault("has version ", Version, " of the profile's format, but this parloop reads version ",
              ProfileVersion);
}

static std::string milliseconds(double Seconds) {
  char Text[32];
  std::snprintf(Text, sizeof Text, "%.*f", Seconds < 0.01 ? 3 : 1, 1e3 * Seconds);
  return Seconds == 0 ? "-" : Text;
}

static std::string percent(double Share) { return concat(std::lround(100 * Share), "%"); }

/// The first and the last column are text, and the others numbers.
static std::string layOut(const std::vector<std::vector<std::string>> &Rows) {
  auto WidthOf = [](const std::string &Cell) -> std::size_t {
    return std::ranges::count_if(Cell, [](char C) { return (C & 0xC0) != 0x80; });
  };
  std::vector<std::size_t> Widths(Rows[0].size());
  for (const auto &Row : Rows)
    for (std::size_t I = 0; I < Row.size(); ++I)
      Widths[I] = std::max(Widths[I], WidthOf(Row[I]));
  std::string Text;
  for (const auto &Row : Rows) {
    for (std::size_t I = 0; I + 1 < Row.size(); ++I) {
      std::string Padding(Widths[I] - WidthOf(Row[I]), ' ');
      Text += (I == 0 ? Row[I] + Padding : Padding + Row[I]) + "  ";
    }
    Text += Row.back() + '\n';
  }
  return Text;
}

/// What the copies are, and what to do about them.
static std::string adviseOnCopies(std::string_view Cause, const std::string &Place) {
  std::string At = Place.empty() ? "" : " at " + Place;
  if (Cause == "launch")
    return concat("copies for the loop", At,
                  ". It does little work for each byte; give the device more steps between copies, "
                  "or leave the choice to PARLOOP_DEVICE=auto.");
  if (Cause == "launch in chunks" || Cause == "device memory is full")
    return concat("copies for the loop", At,
                  ", because the data does not fit the device. Raise PARLOOP_MEMORY_LIMIT if it is "
                  "set, or do more work on each part in turn.");
  if (Cause == "signal handler")
    return concat(
        "copies after the loop", At,
        ", because a signal handler may use its data. Let the handler only set a volatile "
        "flag, and act on that between steps.");
  if (Cause.starts_with("unknown call to "))
    return concat("copies forced by ", Cause.substr(std::strlen("unknown call to ")), At,
                  ". Call it less often, or compile its file with -DPARLOOP_KEEP_DATA.");
  if (Cause.starts_with("return from "))
    return concat("copies forced by the ", Cause, At,
                  ". If its caller repeats it, compile the caller with -DPARLOOP_KEEP_DATA, or "
                  "hold a parloop::resident there.");
  if (Cause == "host read" || Cause == "host write")
    return concat("copies forced by a ", Cause, At,
                  ". Mark that loop [[parallel]] too, or touch less of the array.");
  if (Cause == "change of device" || Cause == "launch on the CPU")
    return concat("copies forced by a ", Cause, At,
                  ". Run the loops that share this data on one device.");
  return concat("copies forced by '", Cause, "'", At,
                ". Move that out of the loop that repeats, if you can.");
}

static std::string advise(const Summary &Run, double Total) {
  std::multimap<double, std::string, std::greater<>> Findings;
  auto Note = [&](double Seconds, const std::string &Text) {
    if (Seconds > 0 && Seconds >= Notable * Total)
      Findings.emplace(Seconds, concat(percent(Seconds / Total), " of the time is ", Text));
  };
  for (const auto &[Key, Seconds] : Run.Copies)
    Note(Seconds, adviseOnCopies(Key.first, Key.second));
  double Building = 0;
  for (const LoopRow &Row : Run.Loops) {
    Building += Row.secondsOf(Activity::Build);
    Note(Row.secondsOf(Activity::Inspector),
         concat("inspecting the addresses of ", Row.Place,
                ". Change its index arrays less often, or add [[parloop::independent]] if "
                "iterations never conflict."));
    if (Row.BusyShare < MostlyIdle)
      Note(Row.secondsOf(Activity::Kernel),
           concat("launches of ", Row.Place, " that leave ", percent(1 - Row.BusyShare),
                  " of the device idle. The last had ", Row.Grid,
                  " threads; --explain says why its inner loops get none."));
    for (const auto &[Reason, Count] : Row.Fallbacks)
      Findings.emplace(Row.secondsOf(Activity::Original),
                       concat(Row.Place, " fell back ",
                              Count == 1 ? "once" : concat(Count, " times"), ": ", Reason, "."));
  }
  Note(Building, "building kernels. A run pays that once, and drivers keep what they have built "
                 "for the next.");
  std::string Text;
  for (const auto &[Seconds, Line] : Findings)
    Text += '\n' + Line;
  return Text.empty() ? "\nNothing to mend: the time goes to the loops themselves." : Text;
}

std::string reportOn(const std::string &Path) {
  Summary Run = readProfile(Path);
  if (Run.Loops.empty())
    return "No marked loop reached a launch.";
  double Total = 0;
  for (const LoopRow &Row : Run.Loops)
    Total += Row.total();
  std::vector<std::vector<std::string>> Rows = {{"Loop", "Share", "Total ms", "Kernel", "Copies",
                                                 "Build", "Inspector", "Sequential", "Copied",
                                                 "Runs"}};
  for (const LoopRow &Row : Run.Loops)
    Rows.push_back({Row.Place, percent(Total == 0 ? 0 : Row.total() / Total),
                    milliseconds(Row.total()), milliseconds(Row.secondsOf(Activity::Kernel)),
                    milliseconds(Row.copies()), milliseconds(Row.secondsOf(Activity::Build)),
                    milliseconds(Row.secondsOf(Activity::Inspector)),
                    milliseconds(Row.secondsOf(Activity::Original)),
                    Row.Bytes == 0 ? "-" : describeBytes(Row.Bytes), Row.Runs});
  return layOut(Rows) + advise(Run, Total);
}

} // namespace parloop::runtime
