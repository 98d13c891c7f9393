#include "runtime/execute/gpu/Variants.h"
#include "runtime/execute/gpu/Grid.h"

#include <bit>

namespace parloop::runtime {

static constexpr std::uint64_t WarpSize = 32;

static bool basesOverlap(const abi::Plan &Plan, const Reach &Needed) {
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    if (Plan.Accesses[I].Kind == abi::AccessKind::Read)
      continue;
    for (std::size_t J = 0; J < Plan.Accesses.size(); ++J)
      if (Plan.Accesses[I].Base != Plan.Accesses[J].Base &&
          Needed.Extents[I].Hull.overlaps(Needed.Extents[J].Hull))
        return true;
  }
  return false;
}

/// A bit for each variant that may run.
static std::uint64_t allowedVariants(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                                     const Findings &Found, const Reach &Needed) {
  std::uint64_t Allowed = 0;
  for (std::size_t I = 0; I < Plan.Variants.size(); ++I)
    Allowed |= Values[Plan.Variants[I].Applies] << I;
  for (std::size_t Level = 1; Level < Plan.Grid.size(); ++Level)
    if (!Found.Independent[Level] || Values[Plan.Grid[Level]] == 0)
      return 0;
  return Allowed && !basesOverlap(Plan, Needed) ? Allowed : 0;
}

namespace {

/// Lays out one variant, or gives nothing if the main kernel would be as fast.
struct Planner {
  const abi::Plan &Plan;
  std::span<const std::uint64_t> Values;
  const Findings &Found;
  const Reach &Needed;
  const DeviceInfo &Info;
  const abi::Variant &Tuned;
  const Kernel &Code;
  bool Always;

  std::uint64_t iterations() const {
    double Total = 1;
    for (abi::NodeId Count : Plan.Grid)
      Total *= static_cast<double>(Values[Count]);
    return static_cast<std::uint64_t>(std::min(Total, 0x1p62));
  }

  std::uint64_t residentGroups() const {
    return std::uint64_t(Info.ComputeUnits) * Code.ResidentGroups;
  }

  std::optional<Grid> spread() const {
    // A launch that cannot fill the device needs its threads more than longer ones.
    std::uint64_t Steps = std::ranges::max(Tuned.Steps);
    if (!Always && iterations() < Steps * Info.ComputeUnits * abi::MaxGroupSize)
      return std::nullopt;
    return chooseMainGrid(Plan, Values, Found, Info, Code, Tuned.Steps);
  }

  std::uint64_t innerLength(std::uint64_t Rows) const {
    constexpr std::uint64_t Guess = 32;
    if (Tuned.HasLength)
      return Values[Tuned.Length];
    if (Tuned.Layout != abi::Layout::RowTeams)
      return Guess;
    std::uint64_t Bytes = Needed.Extents[Tuned.LengthAccess].Hull.size();
    return Bytes / Plan.Accesses[Tuned.LengthAccess].Size / Rows;
  }

  std::optional<Grid> teams() const {
    std::uint64_t GroupSize = largestGroup(Info, Code);
    std::uint64_t Rows = iterations(), Pieces = innerLength(Rows) / Tuned.Width;
    bool AlongRows = Tuned.Layout == abi::Layout::RowTeams;
    // Along a row, a team is what makes accesses adjacent. Otherwise it only fills the device.
    std::uint64_t Team =
        AlongRows ? std::bit_floor(std::clamp<std::uint64_t>(Pieces / 4, 1, WarpSize)) : 1;
    std::uint64_t Largest = AlongRows ? GroupSize : GroupSize / 8, Share = AlongRows ? 2 : 16;
    while (Rows * Team < residentGroups() * GroupSize && Team < Largest && Team * Share <= Pieces)
      Team *= 2;
    if (!Info.IsGpu)
      Team = 4; // PoCL compiles again for each shape.
    bool Gains = Team > 1 || Tuned.GainsAlone || (Tuned.Width > 1 && Pieces > 0);
    if (GroupSize < WarpSize || (!Always && !Gains))
      return std::nullopt;

    Grid Threads = {.Dimensions = 2, .Shape = {Team, GroupSize / Team, 1}};
    if (!AlongRows)
      std::swap(Threads.Shape[0], Threads.Shape[1]);
    std::uint64_t Limit =
        Plan.PartialWords || !Info.IsGpu ? residentGroups() : INT32_MAX / GroupSize;
    Threads.Groups[0] = std::min({divideUp(Rows, GroupSize / Team), Limit, Info.MaxGroups[0]});
    return Threads;
  }

  std::optional<Grid> tiles() const {
    constexpr std::uint64_t Side = abi::TileGroupSide;
    Grid Threads = {.Dimensions = static_cast<unsigned>(Plan.Grid.size()),
                    .Shape = {Side, Side, 1}};
    double Covered = 1;
    for (unsigned Level = 0; Level < Threads.Dimensions; ++Level) {
      unsigned D = Threads.Dimensions - 1 - Level;
      std::uint64_t Tiles = divideUp(Values[Plan.Grid[Level]], Tuned.Steps[Level]);
      Threads.Groups[D] = std::min({Tiles, Info.MaxGroups[D], std::uint64_t{UINT16_MAX}});
      Covered *= static_cast<double>(Tiles * Tuned.Steps[Level]);
    }
    // A tile is several times as fast as plain threads, which makes up for some waste.
    double Busy = std::min(1.0, static_cast<double>(Threads.groupCount()) / Info.ComputeUnits);
    double Useful = Busy * static_cast<double>(iterations()) / Covered;
    if (Code.MaxGroupSize < Side * Side || Info.MaxShape[1] < Side || (!Always && Useful < 0.15))
      return std::nullopt;
    return Threads;
  }

  std::optional<Grid> grid() const {
    if (Tuned.Layout == abi::Layout::Spread)
      return spread();
    return Tuned.Layout == abi::Layout::Tiles ? tiles() : teams();
  }
};

} // namespace

const Schedule &Scheduler::choose(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                                  const Findings &Found, const Reach &Needed,
                                  const DeviceInfo &Info, const Kernels &Code, Tuning Effort) {
  bool Always = Effort == Tuning::Always;
  bool Tunes = Always || (Effort == Tuning::Auto && Info.IsGpu);
  std::uint64_t AllowedNow = Tunes ? allowedVariants(Plan, Values, Found, Needed) : 0;
  // Where an inspector measures the rows, they may change while the findings do not.
  if (ChosenFrom == &Code && Allowed == AllowedNow && (!Allowed || Plan.Inspector.Name.empty()))
    return Chosen;
  ChosenFrom = &Code;
  Allowed = AllowedNow;
  for (std::size_t I = 0; I < Plan.Variants.size(); ++I) {
    Planner Layout = {Plan,  Values, Found, Needed, Info, Plan.Variants[I], Code.Variants[I],
                      Always};
    if (std::optional<Grid> Threads = Allowed >> I & 1 ? Layout.grid() : std::nullopt)
      return Chosen = {&Plan.Variants[I].Code, &Code.Variants[I], *Threads};
  }
  return Chosen = {&Plan.Main, &Code.Main, chooseMainGrid(Plan, Values, Found, Info, Code.Main)};
}

} // namespace parloop::runtime
