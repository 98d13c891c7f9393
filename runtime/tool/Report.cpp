#include "runtime/tool/Report.h"
#include "runtime/support/Text.h"
#include "runtime/tool/Advice.h"

#include <algorithm>

namespace parloop::runtime {

static std::string milliseconds(double Seconds) {
  char Text[32];
  std::snprintf(Text, sizeof Text, "%.*f", Seconds < 0.01 ? 3 : 1, 1e3 * Seconds);
  return Seconds == 0 ? "-" : Text;
}

static std::string bytes(std::uint64_t Count) { return Count == 0 ? "-" : describeBytes(Count); }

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

static std::string listLoops(const Summary &Run) {
  std::vector<std::vector<std::string>> Rows = {{"Loop", "Share", "Total ms", "Kernel", "Copies",
                                                 "Build", "Inspector", "Sequential", "Copied",
                                                 "Runs"}};
  for (const LoopRow &Row : Run.Loops)
    Rows.push_back({Row.Place, percent(Row.total(), Run.Seconds), milliseconds(Row.total()),
                    milliseconds(Row.secondsOf(Activity::Kernel)), milliseconds(Row.copies()),
                    milliseconds(Row.secondsOf(Activity::Build)),
                    milliseconds(Row.secondsOf(Activity::Inspector)),
                    milliseconds(Row.secondsOf(Activity::Original)), bytes(Row.Bytes), Row.Runs});
  return layOut(Rows);
}

static std::string listCauses(const Summary &Run) {
  std::vector<std::vector<std::string>> Rows = {
      {"Copies at", "Total ms", "Copied", "Forgotten", "Hidden", "Cause"}};
  for (const CauseRow &Row : Run.Causes)
    Rows.push_back({Row.Place.empty() ? "-" : Row.Place, milliseconds(Row.Seconds),
                    bytes(Row.Copied), bytes(Row.Forgotten), bytes(Row.Hidden), Row.Cause});
  return layOut(Rows);
}

std::string reportOn(const std::string &Path) {
  Summary Run = readProfile(Path);
  std::string Text = Run.Loops.empty() ? "No marked loop reached a launch." : listLoops(Run);
  if (!Run.Causes.empty())
    Text += '\n' + listCauses(Run);
  if (!Run.Loops.empty() || Run.UnrecordedRuns != 0)
    for (const std::string &Line : advise(Run))
      Text += '\n' + Line;
  return Text;
}

} // namespace parloop::runtime
