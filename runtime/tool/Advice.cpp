#include "runtime/tool/Advice.h"
#include "runtime/profile/Causes.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cmath>
#include <dlfcn.h>

namespace parloop::runtime {

/// What takes less than this share of the time, and of the bytes, gets no advice.
static constexpr double Notable = 0.1;
/// A loop whose launches keep less of a GPU busy leaves it mostly idle.
static constexpr double MostlyIdle = 0.25;

static constexpr std::string_view UnknownCall = "unknown call to ", KnownCall = "call to ";
static constexpr std::string_view HoldResident =
    "if it does not use the loops' arrays, hold them with parloop::resident or parloop_keep.";

std::string percent(double Part, double Whole) {
  return concat(std::lround(Whole == 0 ? 0 : 100 * Part / Whole), "%");
}

/// Whether the user cannot be expected to recompile it. This command has the C library too.
static bool belongsToSystem(const std::string &Function) {
  return dlsym(RTLD_DEFAULT, Function.c_str()) ||
         std::ranges::any_of(std::array{"std::", "__", "_Unwind_", "operator new",
                                        "operator delete", "omp_", "GOMP_", "MPI_", "cblas_",
                                        "LAPACKE_", "cuda"},
                             [&](const char *Prefix) { return Function.starts_with(Prefix); });
}

namespace {

struct Remedy {
  std::string_view Cause;
  /// What forces the copies.
  std::string_view Subject;
  std::string_view Advice;
};

} // namespace

static constexpr std::string_view DoesNotFit =
    "The data does not fit the device. Raise PARLOOP_MEMORY_LIMIT if it is set, or do more work on "
    "each part in turn.";
static constexpr std::string_view MarkIt =
    "If that is a loop with no mark, make it [[parallel]]; otherwise touch less of the array, or "
    "less often.";
static constexpr std::string_view OneDevice = "Run the loops that share this data on one device.";
static constexpr std::string_view FreeFirst =
    "Free the arrays that are no longer needed before that.";

static constexpr Remedy Remedies[] = {
    {"launch", "the loop",
     "It does little work for each byte; give the device more steps between copies."},
    {"launch in chunks", "the loop", DoesNotFit},
    {"device memory is full", "the loop", DoesNotFit},
    {"signal handler", "a signal handler, after the loop",
     "Let the handler only set a volatile flag, and act on that between steps."},
    {"shared mapping", "a shared mapping, in the loop",
     "Map it with MAP_PRIVATE, or work on a copy."},
    {"host read", "a host read", MarkIt},
    {"host access nearby", "the host's use of memory beside an array",
     "Allocate the array by itself."},
    {"host write", "a host write", MarkIt},
    {"sequential run", "sequential runs of the marked loop",
     "Its warning or its line in this report says why it does not run in parallel."},
    {"loop that only the host can run", "the loop",
     "Only the host can run it; --explain says why."},
    {"change of device", "a change of device", OneDevice},
    {"launch on the CPU", "a launch on the CPU", OneDevice},
    {"trial on the GPU", "a trial of the GPU",
     "Name a device in PARLOOP_DEVICE to do without trials."},
    {"atomics", "the atomics of the loop", "Update plain variables, if no other thread uses them."},
    {"row pointers read by the launch", "reading the row pointers of the loop",
     "Set up the rows once, on the host."},
    {"copy on the device", "a copy on the device", "Copy only what the loops use."},
    {"return from main", "the return from main", FreeFirst},
    {"unknown call to exit", "exit", FreeFirst},
    {"exit", "exit", FreeFirst},
    {"exception", "an exception", "Do not throw in every step."},
    {"unknown call through a pointer", "a call through a pointer",
     "Compile the function's file with parloop, or if it is a library's, call it by name."},
};

/// By what follows the name of a known call or access.
static constexpr std::pair<std::string_view, std::string_view> Details[] = {
    {because::OtherThreads, "Do that less often, or when the program's other threads have ended."},
    {because::ProgramsCode,
     "Use the library's own function, stream buffer and locale, or make the call less often."},
    {because::Allocator, "Allocate before the time loop, or use the system's allocator."},
    {because::MappedFile, "Read the file into memory, or make the call less often."},
    {because::Format, "Use only the standard conversions, and no %n in printing."},
    {because::VeryMany, "Checking them would have taken longer; make fewer between launches."},
};

/// What forces the copies, and what to do about it.
static std::string adviseOn(const CauseRow &Row) {
  std::string_view Cause = Row.Cause;
  std::string At = Row.Place.empty() ? "" : " at " + Row.Place;
  if (const auto *Known = std::ranges::find(Remedies, Cause, &Remedy::Cause);
      Known != std::end(Remedies))
    return concat(Known->Subject, At, ". ", Known->Advice);
  bool IsUnknown = Cause.starts_with(UnknownCall), IsKnown = Cause.starts_with(KnownCall);
  Cause.remove_prefix(IsUnknown ? UnknownCall.size() : IsKnown ? KnownCall.size() : 0);
  for (auto [Detail, Advice] : Details)
    if (Cause.ends_with(Detail))
      return concat(Cause.substr(0, Cause.size() - Detail.size()), At, Detail, ". ", Advice);
  if (IsKnown)
    return concat(Cause, At, ", which uses that data. Pass it less, or call it less often.");
  if (IsUnknown && belongsToSystem(std::string(Cause)))
    return concat(Cause, At, ". Call it less often, or ", HoldResident);
  if (IsUnknown)
    return concat(Cause, At, ". Call it less often, or compile its file with parloop. Or, ",
                  HoldResident);
  if (Cause.starts_with("return from "))
    return concat("the ", Cause, At,
                  ". Compile its caller with parloop, or hold a parloop::resident there.");
  return concat("'", Cause, "'", At, ". Move that out of the loop that repeats, if you can.");
}

/// Why a loop that did not fall back ran as it was written, and what to do about it.
static std::string explainSequential(const LoopRow &Row) {
  // The other reasons are for choosing between the threads and a GPU.
  auto Weight = [](const auto &Choice) {
    return std::pair(Choice.first.find("GPU") == std::string::npos, Choice.second);
  };
  if (Row.Choices.empty())
    return ", since PARLOOP_DEVICE, PARLOOP_VERIFY or the program asked for that, or it was too "
           "small.";
  const std::string &Reason = std::ranges::max_element(Row.Choices, {}, Weight)->first;
  return concat(", since ", Reason, ". ",
                Reason.find("too small") != std::string::npos
                    ? "Mark a loop around it, so that a launch has more work."
                    : "PARLOOP_DEVICE=cpu overrules that.");
}

static std::string times(std::uint64_t Count) {
  return Count == 1 ? "once" : concat(Count, " times");
}

std::vector<std::string> advise(const Summary &Run) {
  std::multimap<double, std::string, std::greater<>> Findings;
  auto IsNotable = [&](double Seconds) { return Seconds > 0 && Seconds >= Notable * Run.Seconds; };
  auto Note = [&](double Seconds, const auto &...Parts) {
    Findings.emplace(Seconds, concat(percent(Seconds, Run.Seconds), " of the time is ", Parts...));
  };
  for (const CauseRow &Row : Run.Causes) {
    auto IsMuch = [&](std::uint64_t Bytes) {
      return Bytes > 0 && static_cast<double>(Bytes) >= Notable * static_cast<double>(Run.Bytes);
    };
    // Data must come down once in any case.
    bool IsRepeated = Row.Forgotten > Run.PeakBytes && IsMuch(Row.Forgotten);
    if (IsNotable(Row.Seconds) || IsRepeated)
      Note(Row.Seconds, "copies forced by ", adviseOn(Row));
    else if (IsMuch(Row.Hidden))
      Findings.emplace(0, concat("Without the causes before it, copies would still be forced by ",
                                 adviseOn(Row)));
  }
  double Building = 0, Sequential = 0;
  for (const LoopRow &Row : Run.Loops) {
    double Original = Row.secondsOf(Activity::Original);
    Building += Row.secondsOf(Activity::Build);
    Sequential += Original;
    if (double Seconds = Row.secondsOf(Activity::Inspector); IsNotable(Seconds))
      Note(Seconds, "inspecting the addresses of ", Row.Place,
           ". Change its index arrays less often, or add [[parloop::independent]] if iterations "
           "never conflict.");
    if (double Seconds = Row.secondsOf(Activity::Kernel);
        IsNotable(Seconds) && Row.BusyShare < MostlyIdle)
      Note(Seconds, "launches of ", Row.Place, " that leave ", percent(1 - Row.BusyShare, 1),
           " of the device idle. The last had ", Row.Grid,
           " threads; --explain says why its inner loops get none.");
    for (const auto &[Reason, Count] : Row.Fallbacks)
      Findings.emplace(Original, concat(Row.Place, " fell back ", times(Count), ": ", Reason, "."));
    if (Row.SequentialRuns != 0 && Row.Fallbacks.empty() &&
        (Row.ParallelRuns == 0 || IsNotable(Original)))
      Findings.emplace(Original, concat(Row.Place, " ran sequentially ", times(Row.SequentialRuns),
                                        explainSequential(Row)));
  }
  if (IsNotable(Building))
    Note(Building, "building kernels. A run pays that once, and drivers keep what they have built "
                   "for the next.");

  std::vector<std::string> Lines;
  for (auto &[Seconds, Line] : Findings)
    Lines.push_back(std::move(Line));
  if (Run.UnrecordedRuns != 0)
    Lines.push_back(concat("Marked loops that reached no launch ran sequentially ",
                           times(Run.UnrecordedRuns),
                           ", and are not timed. The compiler refused them with a warning, or they "
                           "ran inside another marked loop."));
  if (!Findings.empty() && std::ranges::any_of(Run.Causes, &CauseRow::LacksLine))
    Lines.emplace_back("To see the lines in files with no marked loop, compile those with -g.");
  if (Lines.empty() && std::ranges::any_of(Run.Loops, &LoopRow::SequentialRuns))
    Lines.push_back(concat("Sequential runs took ", percent(Sequential, Run.Seconds),
                           " of the time, and the rest goes to the parallel ones."));
  if (Lines.empty())
    Lines.emplace_back("Nothing to mend: the time goes to the loops themselves.");
  return Lines;
}

} // namespace parloop::runtime
