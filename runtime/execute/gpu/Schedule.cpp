#include "runtime/execute/gpu/Schedule.h"
#include "runtime/execute/gpu/Tiles.h"

#include <bit>
#include <cmath>

namespace parloop::runtime {

Grid Mapping::gridFor(std::uint64_t Count) const {
  Grid Fewer = Threads;
  // A range may begin in the middle of a group's iterations.
  double Needed = std::ceil(static_cast<double>(Count) / IterationsPerGroup) + 1;
  if (Needed < static_cast<double>(Fewer.Groups[Dimension]))
    Fewer.Groups[Dimension] = static_cast<std::uint64_t>(Needed);
  return Fewer;
}

std::uint64_t Mapping::iterationsToFill() const {
  std::uint64_t Along = divideUp(ResidentGroups, Threads.groupCount() / Threads.Groups[Dimension]);
  return static_cast<std::uint64_t>(std::ceil(static_cast<double>(Along) * IterationsPerGroup));
}

/// A tuned strategy assumes something.
static bool isTuned(const abi::Strategy &Way) { return Way.Assumes.Condition != abi::None; }

std::uint64_t scratchPerIteration(const Request &Call) {
  std::uint64_t Total = 0;
  for (const abi::ScratchBuffer &Buffer : Call.Plan.Scratch)
    Total += Buffer.IsPerIteration ? Call.Values[Buffer.Bytes] : 0;
  return Total;
}

std::uint64_t allowedStrategies(const Circumstances &Given) {
  const auto &[Call, Needed, Known, Info, Code, Effort, ScratchBytes] = Given;
  bool Tunes = Effort == Tuning::Always || (Effort == Tuning::Auto && Info.IsGpu);
  auto Fits = [&](const abi::Step &S) {
    std::uint64_t Threads = 1;
    for (std::size_t D = 0; D < S.Grid.Shape.size(); ++D)
      Threads *= S.Grid.Shape[D] <= Info.MaxShape[D] ? S.Grid.Shape[D] : abi::MaxGroupSize + 1;
    return Code.Kernels[S.Code].LocalBytes <= Info.LocalBytes &&
           Threads <= Code.Kernels[S.Code].MaxGroupSize && S.Grid.Capability <= Info.Capability;
  };
  bool AreUnbroken =
      std::ranges::all_of(Needed.Pages, [](auto &Pages) { return Pages.count() <= 1; });
  std::uint64_t Allowed = 0, Bit = 1;
  for (const abi::Strategy &Way : Call.Plan.Strategies) {
    if (Way.Target == abi::Target::Gpu && (Tunes || !isTuned(Way)) &&
        (Way.Part == 0 || scratchPerIteration(Call) <= ScratchBytes) &&
        std::ranges::all_of(Way.Steps, Fits) && (AreUnbroken || !Way.Assumes.UnbrokenWindows) &&
        assumptionsHold(Call.Plan, Way.Assumes, Call.Values, Call.found(), Known))
      Allowed |= Bit;
    Bit <<= 1;
  }
  return Allowed;
}

namespace {

/// Lays out one kernel, or gives nothing if the plain kernel would be as fast.
struct Planner {
  const Request &Call;
  const abi::Plan &Plan;
  std::span<const std::uint64_t> Counts;
  const Reach &Needed;
  const DeviceInfo &Info;
  const abi::GridRule &Rule;
  const Kernel &Code;
  bool Always;
  /// What would run instead has fewer levels.
  bool IsLastResort;

  std::uint64_t iterations() const {
    double Total = 1;
    for (std::uint64_t Count : Counts)
      Total *= static_cast<double>(Count);
    return static_cast<std::uint64_t>(std::min(Total, 0x1p62));
  }

  std::uint64_t residentGroups() const {
    return std::uint64_t(Info.ComputeUnits) * Code.ResidentGroups;
  }

  /// For a layout that gives each extent a dimension.
  Mapping byExtents(const Grid &Threads) const {
    auto Marked = std::ranges::find_if(Rule.Extents, &abi::Extent::HasMarked);
    auto Dimension = static_cast<unsigned>(Rule.Extents.end() - Marked - 1);
    std::uint64_t Takers = Rule.Layout == abi::Layout::Tiles ? 1 : Threads.Shape[Dimension];
    return {Threads, Dimension,
            static_cast<double>(Takers * Marked->Step) /
                static_cast<double>(Call.Values[Marked->Count]),
            residentGroups()};
  }

  std::optional<Mapping> spread() const {
    // A launch that cannot fill the device needs its threads more than longer ones.
    std::uint64_t Steps = 1;
    for (const abi::Extent &Along : Rule.Extents)
      Steps *= Along.Step;
    if (!Always && !IsLastResort && Steps > 1 &&
        iterations() < Steps * Info.ComputeUnits * abi::MaxGroupSize)
      return std::nullopt;
    return byExtents(chooseSpreadGrid(Plan, Rule, Counts, Call.found(), Info, Code));
  }

  std::uint64_t innerLength(std::uint64_t Rows) const {
    constexpr std::uint64_t Guess = 32;
    if (Rule.Length != abi::None)
      return Call.Values[Rule.Length];
    if (Rule.LengthAccess == abi::None)
      return Guess;
    std::uint64_t Bytes =
        Needed.Pages.empty() ? 0 : Needed.coverOf(Plan, Rule.LengthAccess).bytes();
    Bytes = std::max(Bytes, Needed.Extents[Rule.LengthAccess].Hull.size());
    return Bytes / Plan.Accesses[Rule.LengthAccess].Size / Rows;
  }

  std::optional<Mapping> teams() const {
    std::uint64_t GroupSize = largestGroup(Info, Code), SubGroup = Code.SubGroupWidth;
    std::uint64_t Rows = iterations(), Pieces = innerLength(Rows) / Rule.Width;
    bool AlongRows = Rule.Layout == abi::Layout::RowTeams;
    // Along a row, a team is what makes accesses adjacent. Otherwise it only fills the device.
    std::uint64_t Team =
        AlongRows ? std::bit_floor(std::clamp<std::uint64_t>(Pieces / 4, 1, SubGroup)) : 1;
    std::uint64_t Largest = AlongRows ? GroupSize : GroupSize / 8, Share = AlongRows ? 2 : 16;
    while (Rows * Team < residentGroups() * GroupSize && Team < Largest && Team * Share <= Pieces)
      Team *= 2;
    if (!Info.IsGpu)
      Team = 4; // PoCL compiles again for each shape.
    bool Gains = Team > 1 || Rule.GainsAlone || (Rule.Width > 1 && Pieces > 0);
    if (GroupSize < std::max(SubGroup, Team) || (!Always && !Gains))
      return std::nullopt;

    Grid Threads = {.Dimensions = 2, .Shape = {Team, GroupSize / Team, 1}};
    if (!AlongRows)
      std::swap(Threads.Shape[0], Threads.Shape[1]);
    std::uint64_t Limit =
        hasGroupRecords(Plan) || !Info.IsGpu ? residentGroups() : INT32_MAX / GroupSize;
    std::uint64_t Teams = GroupSize / Team, RowsPerIteration = Call.Values[Rule.Extents[0].Count];
    Threads.Groups[0] = std::min({divideUp(Rows, Teams), Limit, Info.MaxGroups[0]});
    return Mapping{Threads, 0, static_cast<double>(Teams) / static_cast<double>(RowsPerIteration),
                   residentGroups()};
  }

  std::optional<Mapping> tiles() const {
    double Speedup =
        speedupOfTiles(Rule, Counts, Rule.Length == abi::None ? 0 : Call.Values[Rule.Length], Info);
    if (!Always && Speedup < 1)
      return std::nullopt;
    Mapping Tiled = byExtents(chooseTileGrid(Rule, Counts, Info));
    Tiled.Speedup = Speedup;
    return Tiled;
  }

  std::optional<Mapping> map() const {
    switch (Rule.Layout) {
    case abi::Layout::Spread:
      return spread();
    case abi::Layout::RowTeams:
    case abi::Layout::ColumnTeams:
      return teams();
    case abi::Layout::Tiles:
      return tiles();
    }
    return std::nullopt;
  }
};

} // namespace

static bool isLastResort(const abi::Plan &Plan, const abi::Strategy &Way) {
  return (Way.Part != 0 || Way.Assumes.IndependentNests != 0) &&
         std::none_of(
             &Way + 1, std::to_address(Plan.Strategies.end()), [&](const abi::Strategy &Later) {
               return Later.Target == abi::Target::Gpu && isTuned(Later) && Later.Part == Way.Part;
             });
}

static std::optional<Mapping> mapThreads(const Circumstances &Given, const abi::Strategy &Way) {
  const Request &Call = Given.Call;
  const abi::Step &First = Way.Steps[0];
  std::vector<std::uint64_t> Counts;
  for (const abi::Extent &Along : First.Grid.Extents)
    if (Along.HasMarked)
      Counts.push_back(Call.Values[Along.Count] * Call.Part.size());
    else if (Along.GridLevel == abi::None || Given.Known.Levels[Along.GridLevel])
      Counts.push_back(std::max<std::uint64_t>(Call.Values[Along.Count], 1));
    else
      Counts.push_back(0);
  return Planner{Call,
                 Call.Plan,
                 Counts,
                 Given.Needed,
                 Given.Info,
                 First.Grid,
                 Given.Code.Kernels[First.Code],
                 Given.Effort == Tuning::Always,
                 isLastResort(Call.Plan, Way)}
      .map();
}

Schedule scheduleInspector(const Circumstances &Given) {
  const abi::Strategy &Way = Given.Call.Plan.Inspector;
  return {&Way, mapThreads(Given, Way).value_or(Mapping())};
}

/// Only tilings are weighed against each other. Otherwise the first will do.
static std::optional<Schedule> chooseFor(unsigned Part, const Circumstances &Given,
                                         std::uint64_t Allowed) {
  std::optional<Schedule> Best;
  for (; Allowed != 0; Allowed &= Allowed - 1) {
    const abi::Strategy &Way = Given.Call.Plan.Strategies[std::countr_zero(Allowed)];
    if (Way.Part != Part || (Best && Way.Steps[0].Grid.Layout != abi::Layout::Tiles))
      continue;
    std::optional<Mapping> Threads = mapThreads(Given, Way);
    if (Threads && (!Best || Threads->Speedup > Best->Iterate.Speedup))
      Best = {&Way, *Threads};
  }
  return Best;
}

Schedule chooseSchedule(const Circumstances &Given, std::uint64_t Allowed) {
  std::vector<Schedule> Parts;
  while (Parts.size() < Given.Call.Plan.Parts) {
    std::optional<Schedule> Next = chooseFor(Parts.size() + 1, Given, Allowed);
    if (!Next)
      break;
    Parts.push_back(std::move(*Next));
    if (Parts.size() == Given.Call.Plan.Parts)
      return {Parts.back().Strategy, Parts.back().Iterate, {Parts.begin(), Parts.end() - 1}};
  }
  if (std::optional<Schedule> Whole = chooseFor(0, Given, Allowed))
    return *Whole;
  throw DeviceError{concat("its kernel needs more than the device's ",
                           describeBytes(Given.Info.LocalBytes), " of local memory")};
}

} // namespace parloop::runtime
