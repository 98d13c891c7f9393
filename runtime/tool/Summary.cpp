#include "runtime/tool/Summary.h"
#include "runtime/profile/Json.h"
#include "runtime/support/Text.h"

#include <cstring>

namespace parloop::runtime {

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

/// Older profiles lack some fields.
static std::uint64_t countIn(const Json &Entry, const char *Field) {
  return Entry.contains(Field) ? countIn(Entry[Field]) : 0;
}

static std::map<std::string, std::uint64_t> countsIn(const Json &Entries) {
  std::map<std::string, std::uint64_t> Counts;
  for (const auto &[Key, Count] : Entries.items())
    Counts[printable(Key)] += countIn(Count);
  return Counts;
}

static LoopRow loopIn(const Json &Entry) {
  LoopRow Row;
  Row.Place = placeIn(Entry);
  for (const auto &[Where, Count] : Entry.at("runs").items()) {
    (Where == "sequential" ? Row.SequentialRuns : Row.ParallelRuns) += countIn(Count);
    if (countIn(Count) != 0)
      Row.Runs += concat(Row.Runs.empty() ? "" : ", ", countIn(Count), " ", printable(Where));
  }
  for (std::size_t What = 0; What < ActivityNames.size(); ++What)
    Row.Seconds[What] = secondsIn(Entry.at(concat(ActivityNames[What], "_seconds")));
  Row.Grid = printable(Entry.value("grid", ""));
  Row.BusyShare = std::clamp(Entry.value("busy_share", 1.0), 0.0, 1.0);
  Row.Bytes = countIn(Entry.at("bytes_to_device")) + countIn(Entry.at("bytes_to_host"));
  Row.Fallbacks = countsIn(Entry.at("fallbacks"));
  Row.Choices = countsIn(Entry.value("choices", Json::object()));
  return Row;
}

static Summary summarize(const Json &Whole) {
  Summary Result;
  std::map<std::pair<std::string, std::string>, CauseRow> Causes;
  auto RowFor = [&](const Json &Copy) -> CauseRow & {
    CauseRow New = {printable(Copy.at("cause")), placeIn(Copy)};
    New.LacksLine = !New.Place.empty() && countIn(Copy, "line") == 0;
    return Causes.try_emplace({New.Place, New.Cause}, New).first->second;
  };
  for (const Json &Entry : Whole.at("loops").get_ref<const Json::array_t &>()) {
    const LoopRow &Row = Result.Loops.emplace_back(loopIn(Entry));
    Result.Seconds += Row.total();
    Result.Bytes += Row.Bytes;
    for (const Json &Copy : Entry.at("copies"))
      RowFor(Copy).Seconds += secondsIn(Copy.at("seconds"));
  }
  for (const Json &Copy : Whole.value("copies", Json::array())) {
    CauseRow &Row = RowFor(Copy);
    Row.Copied += countIn(Copy, "bytes_to_device") + countIn(Copy, "bytes_to_host");
    Row.Forgotten += countIn(Copy, "bytes_forgotten");
    Row.Hidden += countIn(Copy, "bytes_hidden");
  }
  Result.UnrecordedRuns = countIn(Whole, "unrecorded_runs");
  Result.PeakBytes = countIn(Whole, "peak_device_bytes");
  for (const auto &Entry : Causes)
    Result.Causes.push_back(Entry.second);
  std::ranges::sort(Result.Causes, std::greater(), [](const CauseRow &Row) {
    return std::tie(Row.Seconds, Row.Hidden, Row.Place, Row.Cause);
  });
  std::ranges::sort(Result.Loops, {}, [](const LoopRow &Row) {
    return std::pair(-Row.total(), std::string_view(Row.Place));
  });
  return Result;
}

Summary readProfile(const std::string &Path) {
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

} // namespace parloop::runtime
