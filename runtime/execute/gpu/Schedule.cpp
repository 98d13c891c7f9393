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

/// It is all that a team has on a CPU, since PoCL compiles again for each shape.
static constexpr unsigned FewestTeamThreads = 4;

/// A tuned strategy assumes something.
static bool isTuned(const abi::Strategy &Way) { return Way.Assumes.Condition != abi::None; }

std::uint64_t scratchPerIteration(const Request &Call) {
  std::uint64_t Total = 0;
  for (const abi::ScratchBuffer &Buffer : Call.Plan.Scratch)
    Total += Buffer.IsPerIteration ? Call.Values[Buffer.Bytes] : 0;
  return Total;
}

/// What is taken to be true of a kernel before it has been built.
static Kernel usualKernel(const DeviceInfo &Info) {
  return {.SubGroupWidth = Info.IsGpu ? 32U : 1U};
}

static bool isAllowed(const Circumstances &Given, const abi::Strategy &Way) {
  const auto &[Call, Needed, Known, Info, Code, Effort, HasRoom] = Given;
  bool Tunes = Effort == Tuning::Always || (Effort == Tuning::Auto && Info.IsGpu);
  auto Fits = [&](const abi::Step &S) {
    std::uint64_t Threads = 1;
    for (std::size_t D = 0; D < S.Grid.Shape.size(); ++D)
      Threads *= S.Grid.Shape[D] <= Info.MaxShape[D] ? S.Grid.Shape[D] : abi::MaxGroupSize + 1;
    Kernel Own = Code.Kernels.empty() || !Code.Kernels[S.Code].Handle ? usualKernel(Info)
                                                                      : Code.Kernels[S.Code];
    // Teams need whole sub-groups.
    Threads = std::max<std::uint64_t>(
        Threads, hasTeams(S.Grid) ? std::max(Own.SubGroupWidth, FewestTeamThreads) : 1);
    return Own.LocalBytes <= Info.LocalBytes && Threads <= Own.MaxGroupSize;
  };
  bool AreUnbroken =
      !Needed || std::ranges::all_of(Needed->Pages, [](auto &Pages) { return Pages.count() <= 1; });
  return Way.Target == abi::Target::Gpu && (Tunes || !isTuned(Way)) &&
         (Way.Part == 0 || scratchPerIteration(Call) <= (HasRoom ? roomForScratch(Info) : 0)) &&
         std::ranges::all_of(Way.Steps, Fits) && (AreUnbroken || !Way.Assumes.UnbrokenWindows) &&
         assumptionsHold(Call.Plan, Way.Assumes, Call.Values, Call.found(), Known);
}

std::uint64_t allowedStrategies(const Circumstances &Given) {
  std::uint64_t Allowed = 0, Bit = 1;
  for (const abi::Strategy &Way : Given.Call.Plan.Strategies) {
    Allowed |= isAllowed(Given, Way) ? Bit : 0;
    Bit <<= 1;
  }
  return Allowed;
}

const abi::Strategy &chooseInspector(const Circumstances &Given) {
  const std::vector<abi::Strategy> &All = Given.Call.Plan.Inspectors;
  return *std::find_if(All.begin(), All.end() - 1,
                       [&](const abi::Strategy &Way) { return isAllowed(Given, Way); });
}

namespace {

/// Lays out one kernel, or gives nothing if the plain kernel would be as fast.
struct Planner {
  const Request &Call;
  const abi::Plan &Plan;
  std::span<const std::uint64_t> Counts;
  const Reach *Needed;
  const DeviceInfo &Info;
  const abi::GridRule &Rule;
  const Kernel &Code;
  bool Always;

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
    if (!Always && Steps > 1 && iterations() < Steps * Info.ComputeUnits * abi::MaxGroupSize)
      return std::nullopt;
    return byExtents(chooseSpreadGrid(Plan, Rule, Counts, Call.found(), Info, Code));
  }

  std::uint64_t innerLength(std::uint64_t Rows) const {
    constexpr std::uint64_t Guess = 32;
    if (Rule.Length != abi::None)
      return Call.Values[Rule.Length];
    if (Rule.LengthAccess == abi::None || !Needed)
      return Guess;
    std::uint64_t Bytes =
        Needed->Pages.empty() ? 0 : Needed->coverOf(Plan, Rule.LengthAccess).bytes();
    Bytes = std::max(Bytes, Needed->Extents[Rule.LengthAccess].Hull.size());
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
    // Three quarters of a wave of groups is quicker than one and a half.
    while (Rows * Team < residentGroups() * GroupSize * 3 / 4 && Team < Largest &&
           Team * Share <= Pieces)
      Team *= 2;
    if (!Info.IsGpu)
      Team = FewestTeamThreads;
    bool Gains = Team > 1 || (Rule.Width > 1 && Pieces > 0);
    if (!Always && !Gains)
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

/// Whether what would run in its place has fewer levels.
static bool isLastResort(const abi::Plan &Plan, const abi::Strategy &Way) {
  return (Way.Part != 0 || Way.Assumes.IndependentNests != 0) &&
         std::none_of(
             &Way + 1, std::to_address(Plan.Strategies.end()), [&](const abi::Strategy &Later) {
               return Later.Target == abi::Target::Gpu && isTuned(Later) && Later.Part == Way.Part;
             });
}

static std::optional<Mapping> mapThreads(const Circumstances &Given, const abi::Strategy &Way,
                                         const Kernel &Code, bool Always) {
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
  return Planner{Call, Call.Plan, Counts, Given.Needed, Given.Info, First.Grid, Code, Always}.map();
}

/// Nothing if it is not worthwhile; otherwise, for tiles, how much it would gain.
static std::optional<double> appraise(const Circumstances &Given, const abi::Strategy &Way) {
  bool Always = Given.Effort == Tuning::Always || isLastResort(Given.Call.Plan, Way);
  std::optional<Mapping> Threads = mapThreads(Given, Way, usualKernel(Given.Info), Always);
  return Threads ? std::optional(Threads->Speedup) : std::nullopt;
}

static Choice listStrategies(const abi::Plan &Plan, std::uint64_t Allowed, unsigned Part) {
  Choice All;
  for (; Allowed != 0; Allowed &= Allowed - 1)
    if (const abi::Strategy &Way = Plan.Strategies[std::countr_zero(Allowed)]; Way.Part == Part)
      All.push_back(&Way);
  return All;
}

/// Only tilings are weighed against each other. Otherwise the first that is worthwhile will do.
static const abi::Strategy *chooseFor(unsigned Part, const Circumstances &Given,
                                      std::uint64_t Allowed) {
  auto IsTiling = [](const abi::Strategy *Way) {
    return Way->Steps[0].Grid.Layout == abi::Layout::Tiles;
  };
  const abi::Strategy *Best = nullptr;
  double Highest = 0;
  for (const abi::Strategy *Way : listStrategies(Given.Call.Plan, Allowed, Part)) {
    if (Best && !(IsTiling(Best) && IsTiling(Way)))
      break;
    if (std::optional<double> Gain = appraise(Given, *Way); Gain && (!Best || *Gain > Highest)) {
      Best = Way;
      Highest = *Gain;
    }
  }
  return Best;
}

// Teams, records and atomic updates add in an order that depends on the grid, and matrix units in
// one of their own. What a kernel has found out about windows and exits holds for it alone.
std::vector<Choice> findRivals(const Circumstances &Given, std::uint64_t Allowed,
                               const Choice &Guess) {
  constexpr double Close = 0.6;
  constexpr std::size_t MostRivals = 5;
  const abi::Plan &Plan = Given.Call.Plan;
  std::vector<Choice> Rivals = {Guess};
  if (Given.Effort != Tuning::Auto || Plan.ReordersFloats || Plan.hasInspector() ||
      Given.Call.found().MayExit || !Plan.SharedSums.empty())
    return Rivals;
  for (std::size_t Position = 0; Position < Guess.size(); ++Position) {
    const abi::GridRule &Own = Guess[Position]->Steps[0].Grid;
    double Least = Close * appraise(Given, *Guess[Position]).value_or(0);
    for (const abi::Strategy *Way : listStrategies(Plan, Allowed, Guess[Position]->Part)) {
      const abi::GridRule &Other = Way->Steps[0].Grid;
      if (Way != Guess[Position] && isTuned(*Way) && !hasTeams(Own) && !hasTeams(Other) &&
          usesMatrixUnits(Plan, Own) == usesMatrixUnits(Plan, Other) &&
          appraise(Given, *Way).value_or(-1) >= Least && Rivals.size() < MostRivals)
        Rivals.emplace_back(Guess)[Position] = Way;
    }
  }
  return Rivals;
}

/// Leaves no more threads than run at once, and than have room for their private arrays.
static void fitToPool(const Circumstances &Given, const abi::Step &Iterate, Mapping &Chosen) {
  const abi::Plan &Plan = Given.Call.Plan;
  if (std::ranges::none_of(Plan.Kernels[Iterate.Code].Params, [&](abi::Param P) {
        return P.Kind == abi::ParamKind::Scratch && Plan.Scratch[P.Index].IsPool;
      }))
    return;
  Grid &Threads = Chosen.Threads;
  std::uint64_t Most = roomForScratch(Given.Info) / Given.Call.Values[Plan.PoolBytes];
  std::uint64_t GroupSize = Threads.Shape[0] * Threads.Shape[1] * Threads.Shape[2];
  // Smaller groups spread few threads over more compute units.
  bool MayShrink = Iterate.Grid.Layout == abi::Layout::Spread && Iterate.Grid.Shape.empty();
  for (; MayShrink && GroupSize > abi::PoolLanes && Most / GroupSize < Given.Info.ComputeUnits;
       GroupSize /= 2) {
    std::size_t D = std::ranges::max_element(Threads.Shape) - Threads.Shape.begin();
    Threads.Shape[D] /= 2;
    Threads.Groups[D] = std::min(2 * Threads.Groups[D], Given.Info.MaxGroups[D]);
    Chosen.IterationsPerGroup /= D == Chosen.Dimension ? 2 : 1;
  }
  Chosen.ResidentGroups = std::clamp<std::uint64_t>(Most / GroupSize, 1, Chosen.ResidentGroups);
  Threads.Groups = limitGroups(Threads.Groups, Chosen.ResidentGroups);
  Chosen.PooledThreads =
      divideUp(Threads.groupCount() * GroupSize, abi::PoolLanes) * abi::PoolLanes;
}

Schedule layOut(const Circumstances &Given, const Choice &Chosen) {
  std::vector<Schedule> Parts;
  for (const abi::Strategy *Way : Chosen) {
    const Kernel &Code = Given.Code.Kernels[Way->Steps[0].Code];
    Parts.push_back({Way, mapThreads(Given, *Way, Code, /*Always=*/true).value_or(Mapping())});
    fitToPool(Given, Way->Steps[0], Parts.back().Iterate);
  }
  return {Parts.back().Strategy, Parts.back().Iterate, {Parts.begin(), Parts.end() - 1}};
}

Choice chooseStrategies(const Circumstances &Given, std::uint64_t Allowed) {
  Choice Parts;
  for (unsigned Part = 1; Part <= Given.Call.Plan.Parts; ++Part)
    Parts.push_back(chooseFor(Part, Given, Allowed));
  if (!Parts.empty() && std::ranges::count(Parts, nullptr) == 0)
    return Parts;
  if (const abi::Strategy *Whole = chooseFor(0, Given, Allowed))
    return {Whole};
  throw DeviceError{concat("its kernel needs more than the device's ",
                           describeBytes(Given.Info.LocalBytes), " of local memory")};
}

} // namespace parloop::runtime
