// Runs a search as ordinary launches, the stages, over ever more of its next iterations. Each
// either finishes and stores its variables, or changes nothing. Once the iteration that ends the
// search is known, or has been narrowed down by bisection, the original loop takes over just before
// it.
#include "runtime/dispatch/Dispatcher.h"
#include "runtime/execute/Cost.h"

#include <bit>

namespace parloop::runtime {

using abi::SearchState;

/// If the original loop keeps handing a search back, its exits are not rare.
static constexpr std::uint64_t MostHandovers = 4;

namespace {

/// The sizes of stages on one kind of device. The times are those of the original loop.
struct Pace {
  double FirstSeconds;
  std::uint64_t FewestIterations;
  /// Until a stage is this long, a launch costs more than running past the match.
  double AmpleSeconds;
  /// The original loop is as quick as further bisection, for iterations of known and unknown
  /// length.
  double BriefSeconds;
  std::uint64_t FewUneven;
};

} // namespace

static constexpr Pace OnCpu = {64e-6, 16, 1e-3, 20e-6, 4}, OnGpu = {250e-6, 1024, 50e-3, 60e-6, 64};

class Dispatcher::Search {
public:
  Search(Dispatcher &Owner, Site &Where, std::uint64_t *Slots, Caller &By)
      : Owner(Owner), Where(Where), Plan(Where.Marked.Plan), Slots(Slots), By(By),
        State(*reinterpret_cast<SearchState *>(Slots)),
        Wanted(By.Scoped ? *By.Scoped : Where.Device) {}

  int run();

private:
  /// The next \p Count iterations, or as many as there are.
  Attempt stage(std::uint64_t Count) {
    State.Limit = Count;
    return {Where, Slots, By};
  }

  const Pace &pace() const {
    return !Wanted.Named.empty() || (Wanted.isAuto() && !By.Data->present().empty()) ? OnGpu
                                                                                     : OnCpu;
  }

  std::uint64_t iterationsIn(double Seconds) const {
    return static_cast<std::uint64_t>(Seconds / IterationSeconds) + 1;
  }

  /// Than the first match.
  bool hasOtherResults() const { return Plan.StatusWords > 2; }

  std::uint64_t nextLength() const;
  bool isNarrow(bool IsExit) const;
  void skip(std::uint64_t Count);
  void advance(std::uint64_t Count);
  int finish(std::uint64_t Reach, std::uint64_t Limit);
  int handOver(std::uint64_t Count);
  std::optional<int> runStage();
  std::optional<int> noteStop(Attempt &Call);
  std::optional<int> noteMatch(Attempt &Call, std::uint64_t Before);

  Dispatcher &Owner;
  Site &Where;
  const abi::Plan &Plan;
  std::uint64_t *Slots;
  Caller &By;
  SearchState &State;
  const DeviceChoice &Wanted;
  std::uint64_t Remaining = 0;
  double IterationSeconds = 0;
  /// If not 0, a stage of this many has stopped, or would.
  std::uint64_t Doubtful = 0;
  /// If not 0, the match comes just after this many.
  std::uint64_t BeforeMatch = 0;
};

std::uint64_t Dispatcher::Search::nextLength() const {
  if (BeforeMatch != 0 || Doubtful != 0)
    return BeforeMatch != 0 ? BeforeMatch : (Doubtful + 1) / 2;
  const Pace &Sizes = pace();
  std::uint64_t Length =
      std::max({Sizes.FewestIterations, iterationsIn(Sizes.FirstSeconds), State.Done / 4,
                std::min(7 * State.Done, iterationsIn(Sizes.AmpleSeconds))});
  // It probably goes as far as the last two did. But the bits of a sum depend on the stages.
  if (std::uint64_t Usual = std::ranges::min(Where.Reaches);
      Usual > State.Done && !Plan.ReordersFloats)
    Length = std::max(Length, Usual - State.Done);
  // Nor much further, if they ended soon.
  if (std::uint64_t Furthest = std::ranges::max(Where.Reaches);
      Furthest != 0 && State.Done == 0 && !Where.IsFixed && !Plan.ReordersFloats)
    Length = std::min(Length, std::max(Sizes.FewestIterations, 8 * Furthest));
  return std::min<std::uint64_t>(Length, abi::Search::NoMatch / 2);
}

bool Dispatcher::Search::isNarrow(bool IsExit) const {
  if (!IsExit)
    return Doubtful <= 2;
  std::uint64_t Brief = iterationsIn(pace().BriefSeconds);
  return Doubtful <= (Plan.Native.Uneven ? std::min(Brief, pace().FewUneven) : Brief);
}

/// For iterations that do nothing but step the counters.
void Dispatcher::Search::skip(std::uint64_t Count) {
  Attempt Call = stage(Count);
  Call.evaluate();
  Call.storeOutputs({});
  advance(Count);
}

void Dispatcher::Search::advance(std::uint64_t Count) {
  State.Done += Count;
  Remaining -= Count;
  Doubtful -= std::min(Doubtful, Count);
}

int Dispatcher::Search::finish(std::uint64_t Reach, std::uint64_t Limit) {
  Where.Reaches = {Where.Reaches[1], Reach};
  Where.LastPlace = By.LastPlace;
  State.Limit = Limit;
  return abi::RunOriginal;
}

/// One of the next \p Count iterations should end the search.
int Dispatcher::Search::handOver(std::uint64_t Count) {
  // Next time, the first stage should take in the match only if it would not have to be repeated.
  std::uint64_t Reach = std::bit_floor(State.Done);
  if (Plan.Search.MatchWord != 0 && !hasOtherResults())
    Reach = (State.Done | (std::max<std::uint64_t>(Reach / 8, 1) - 1)) + 1;
  State.Done += Count;
  ++State.Handovers;
  return finish(Reach, Count);
}

std::optional<int> Dispatcher::Search::noteStop(Attempt &Call) {
  bool IsExit = Call.isExit(*Call.Stop);
  if (IsExit && Call.Checked->Refusal.empty())
    Owner.Report.noteStop(Where.Marked, Call.StoppedOn, *Call.Stop);
  Where.WasRefused = false;
  BeforeMatch = 0;
  Doubtful = Call.iterations();
  return isNarrow(IsExit) ? std::optional(handOver(Doubtful)) : std::nullopt;
}

std::optional<int> Dispatcher::Search::noteMatch(Attempt &Call, std::uint64_t Before) {
  if (!Call.ShrinksForExits) {
    State.Limit = SearchState::NoLimit;
    return Owner.refuse(Call, "it goes on after several iterations that seemed to end it");
  }
  Doubtful = 0;
  // Its other results include iterations after the match.
  if (hasOtherResults() && Before != 0) {
    BeforeMatch = Before;
    return std::nullopt;
  }
  skip(Before);
  return handOver(1);
}

/// Returns what the stub is to be told, if it is time for that.
std::optional<int> Dispatcher::Search::runStage() {
  Attempt Call = stage(nextLength());
  Call.ShrinksForExits = State.Handovers < MostHandovers;
  // Any other refusal is blamed on iterations past the match, until the original loop gets by them.
  Call.ShrinksForAll = State.Handovers == 0;
  abi::LaunchResult Decided = Owner.decide(Call);
  bool IsVerified = Call.Check && !Call.Stop;
  std::optional<std::uint32_t> Match =
      Decided == abi::Launched || IsVerified ? Call.matchIn(Call.Status) : std::nullopt;
  if (Match || Call.Stop) {
    Call.Check = nullptr;
    Owner.settle(Call.Data, Call.CallerIsChecked, Call.Marked.cause());
    return Match ? noteMatch(Call, *Match) : noteStop(Call);
  }
  std::uint64_t Count = Call.iterations();
  // The original loop may end at any time, so its time says nothing.
  Call.TimesOriginal = false;
  int Result = Owner.conclude(Call, Decided);
  if (Decided == abi::Launched) {
    bool WasDoubtful = Doubtful != 0;
    advance(Count);
    if (BeforeMatch != 0 || (WasDoubtful && isNarrow(/*IsExit=*/false)))
      return handOver(std::max<std::uint64_t>(Doubtful, 1));
    // With a limit, the original loop asks for no more of the device's data than it may need.
    return Remaining == 0 ? std::optional(finish(State.Done, 1)) : std::nullopt;
  }
  if (Decided == abi::Refused)
    State.Limit = SearchState::NoLimit;
  else if (IsVerified || (Doubtful == 0 && BeforeMatch == 0))
    State.Done += State.Limit = Count;
  else
    handOver(std::max(Doubtful, BeforeMatch + 1));
  return Result;
}

int Dispatcher::Search::run() {
  if (State.Done != 0)
    By.LastPlace = Where.LastPlace;
  Attempt Sample = stage(SearchState().Limit);
  if (!Sample.evaluate() || Sample.iterations() == 0 || Wanted.Sequential) {
    Attempt Whole = stage(SearchState::NoLimit);
    return Owner.conclude(Whole, Owner.decide(Whole));
  }
  Remaining = Sample.Values[Plan.Search.Remaining];
  if (Plan.Search.IsIdle != abi::None && Sample.Values[Plan.Search.IsIdle]) {
    skip(Remaining);
    Owner.settle(Sample.Data, Sample.CallerIsChecked, Sample.Marked.cause());
    State.Limit = 1;
    return abi::RunOriginal;
  }
  IterationSeconds = secondsOf(Sample.ticks() + 1) / static_cast<double>(Sample.iterations());
  for (;;)
    if (std::optional<int> Result = runStage())
      return *Result;
}

int Dispatcher::search(Site &Where, std::uint64_t *Slots, Caller &By) {
  return Search(*this, Where, Slots, By).run();
}

} // namespace parloop::runtime
