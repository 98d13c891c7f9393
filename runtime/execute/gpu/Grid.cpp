#include "runtime/execute/gpu/Grid.h"
#include "runtime/support/Text.h"

#include <bit>
#include <cmath>
#include <tuple>

namespace parloop::runtime {

/// By dimension, so the innermost level comes first.
using Sizes = std::array<std::uint64_t, 3>;

/// Keeps thread numbers well inside 32 bits. Longer loops give each thread several iterations.
static constexpr std::uint64_t MostThreads = 1 << 30;
// On a CPU, a thread runs its iterations one after another; an odd number of groups keeps them out
// of a single cache set. PoCL compiles a kernel again for 65,536 threads or more.
static constexpr std::uint64_t CpuGroupSize = 64, CpuGroups = 1021, CpuReducingGroups = 127;

static double product(const Sizes &S) {
  return static_cast<double>(S[0]) * static_cast<double>(S[1]) * static_cast<double>(S[2]);
}

std::uint64_t largestGroup(const DeviceInfo &Info, const Kernel &Code) {
  return std::bit_floor(
      std::min<std::uint64_t>(Code.MaxGroupSize, Info.IsGpu ? abi::MaxGroupSize : CpuGroupSize));
}

/// For each access that happens, how far it moves from one thread to the next, by dimension.
using Strides = std::vector<std::pair<const abi::Access *, std::array<double, 3>>>;

/// The compiler orders extents that are no grid levels so that the last has adjacent elements.
static Strides stridesOf(const abi::Plan &Plan, const abi::GridRule &Rule, const Findings &Found) {
  constexpr double Far = 1 << 20;
  Strides All;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    if (Found.Footprints[I].Hull.empty())
      continue;
    auto &[Access, Moves] = All.emplace_back(&Plan.Accesses[I], std::array<double, 3>());
    for (std::size_t D = Rule.Extents.size(); const abi::Extent &Along : Rule.Extents) {
      double Guess = --D == 0 ? Access->Size : Far;
      Moves[D] =
          Along.Step *
          (Along.GridLevel == abi::None
               ? Guess
               : std::fabs(static_cast<double>(Found.Footprints[I].GridStrides[Along.GridLevel])));
    }
  }
  return All;
}

/// About how many aligned blocks of memory a box of threads touches, over all accesses.
static double blocksTouched(const Strides &Accesses, const Sizes &Box, double BlockSize) {
  double Total = 0;
  for (const auto &[Access, Moves] : Accesses) {
    double Run = Access->Size, Runs = 1;
    std::array<std::pair<double, double>, 3> Steps = {};
    for (unsigned D = 0; D < 3; ++D)
      Steps[D] = {Moves[D], Box[D]};
    std::ranges::sort(Steps);
    for (auto [Stride, Count] : Steps) {
      if (Stride <= std::max(Run, BlockSize))
        Run += Stride * (Count - 1);
      else
        Runs *= Count;
    }
    double Weight = Access->Kind == abi::AccessKind::Read ? 1 : 2;
    Total += Weight * Runs * std::ceil(Run / BlockSize);
  }
  return Total;
}

/// Whether the loop looks like a stencil whose threads do not each hold several planes.
static bool sharesNeighbours(const abi::Plan &Plan, const abi::GridRule &Rule) {
  return Rule.Extents[0].Step == 1 && std::ranges::any_of(Plan.Accesses, [&](const abi::Access &A) {
           return std::ranges::count(Plan.Accesses, A.Base, &abi::Access::Base) > 3;
         });
}

/// How much more than its own share a group reads.
static double haloOf(bool ReadsNeighbours, const Sizes &Counts, const Sizes &Group) {
  double Halo = 0;
  for (unsigned D = 1; D < 3 && ReadsNeighbours && Counts[2] > 1; ++D)
    Halo += 2.0 / static_cast<double>(Group[D]);
  return Halo;
}

/// Lower is better: first the memory traffic of a warp for each useful thread, then that of a whole
/// group, which shares a cache, then the distance from the usual shape.
static auto costOfShape(bool ReadsNeighbours, const Strides &Accesses, const Sizes &Counts,
                        const Sizes &Shape, std::uint64_t SubGroup) {
  constexpr double Sector = 32, Line = 128;
  Sizes Warp, Group;
  double Waste = 1;
  for (std::uint64_t D = 0, Lanes = SubGroup; D < 3; ++D) {
    Group[D] = std::min(Shape[D], Counts[D]);
    Warp[D] = std::min(Group[D], Lanes);
    Lanes /= std::min(Shape[D], Lanes);
    Waste *= static_cast<double>(divideUp(Counts[D], Shape[D])) * static_cast<double>(Shape[D]) /
             static_cast<double>(Counts[D]);
  }
  double Traffic =
      1 + blocksTouched(Accesses, Warp, Sector) + 2 * blocksTouched(Accesses, Warp, Line);
  // A few idle threads at the edges should not decide.
  return std::tuple(Traffic * std::round(Waste * 4), haloOf(ReadsNeighbours, Counts, Group),
                    blocksTouched(Accesses, Group, Sector) / product(Group),
                    std::abs(std::countr_zero(Shape[0]) - 6), Shape[2]);
}

static Sizes chooseGpuShape(bool ReadsNeighbours, const Strides &Accesses, const Sizes &Counts,
                            const DeviceInfo &Info, std::uint64_t GroupSize,
                            std::uint64_t SubGroup) {
  // Smaller groups spread a short loop over more compute units.
  while (GroupSize > SubGroup &&
         product(Counts) < static_cast<double>(GroupSize * Info.ComputeUnits))
    GroupSize /= 2;
  // A level that is not spread has a count of 1, so it gets one thread.
  Sizes Most;
  for (unsigned D = 0; D < 3; ++D)
    Most[D] =
        std::min(std::bit_ceil(std::min(Counts[D], GroupSize)), std::bit_floor(Info.MaxShape[D]));
  GroupSize = std::min(GroupSize, Most[0] * Most[1] * Most[2]);

  std::vector<Sizes> Shapes;
  for (std::uint64_t X = 1; X <= Most[0]; X *= 2)
    for (std::uint64_t Y = 1; Y <= Most[1] && X * Y <= GroupSize; Y *= 2)
      if (GroupSize / X / Y <= Most[2])
        Shapes.push_back({X, Y, GroupSize / X / Y});
  return std::ranges::min(Shapes, {}, [&](const Sizes &S) {
    return costOfShape(ReadsNeighbours, Accesses, Counts, S, SubGroup);
  });
}

/// Depends only on which extents are spread, since PoCL compiles again for each shape.
static Sizes chooseCpuShape(std::span<const std::uint64_t> Iterations, const DeviceInfo &Info,
                            std::uint64_t GroupSize) {
  Sizes Shape = {1, 1, 1};
  for (std::size_t D = 0; D < Iterations.size(); ++D) {
    std::size_t Level = Iterations.size() - 1 - D;
    std::uint64_t Wanted = Level == 0 ? GroupSize : Iterations[Level] != 0 ? 4 : 1;
    Shape[D] = std::min({Wanted, GroupSize, std::bit_floor(Info.MaxShape[D])});
    GroupSize /= Shape[D];
  }
  return Shape;
}

Sizes limitGroups(const Sizes &Wanted, std::uint64_t Limit) {
  constexpr std::uint64_t MostTries = 2048;
  Sizes Best = {};
  double FewestRounds = INFINITY;
  std::uint64_t Widest = std::min(Wanted[0], Limit);
  for (std::uint64_t X = Widest; X > 0 && Widest - X < MostTries && FewestRounds > 1; --X) {
    std::uint64_t Y = std::min(Wanted[1], Limit / X), Z = std::min(Wanted[2], Limit / X / Y);
    double Rounds =
        product({divideUp(Wanted[0], X), divideUp(Wanted[1], Y), divideUp(Wanted[2], Z)});
    if (Rounds < FewestRounds) {
      FewestRounds = Rounds;
      Best = {X, Y, Z};
    }
  }
  return Best;
}

Grid chooseSpreadGrid(const abi::Plan &Plan, const abi::GridRule &Rule,
                      std::span<const std::uint64_t> Iterations, const Findings &Found,
                      const DeviceInfo &Info, const Kernel &Code) {
  Grid Result;
  Result.Dimensions = Iterations.size();
  Sizes Counts = {1, 1, 1};
  for (unsigned Level = 0; Level < Result.Dimensions; ++Level)
    Counts[Result.Dimensions - 1 - Level] =
        divideUp(std::max<std::uint64_t>(Iterations[Level], 1), Rule.Extents[Level].Step);

  std::uint64_t GroupSize = largestGroup(Info, Code);
  if (!Rule.Shape.empty())
    std::ranges::copy(Rule.Shape, Result.Shape.begin());
  else if (Info.IsGpu)
    Result.Shape = chooseGpuShape(sharesNeighbours(Plan, Rule), stridesOf(Plan, Rule, Found),
                                  Counts, Info, GroupSize, Code.SubGroupWidth);
  else
    Result.Shape = chooseCpuShape(Iterations, Info, GroupSize);

  std::uint64_t Resident = std::uint64_t(Info.ComputeUnits) * Code.ResidentGroups;
  double OuterGroups = 1;
  Sizes Wanted = {1, 1, 1};
  for (unsigned D = Result.Dimensions; D-- > 0;) {
    // Its threads would repeat the work outside this level, to fill a device that is already full.
    if (Rule.Shape.empty() && Result.Shape[D] == 1 &&
        OuterGroups >= static_cast<double>(4 * Resident))
      continue;
    Wanted[D] = std::min(divideUp(Counts[D], Result.Shape[D]), Info.MaxGroups[D]);
    OuterGroups *= static_cast<double>(Wanted[D]);
  }

  // Each group of a reduction ends by combining its results, so there should be few of them.
  bool Reduces = hasGroupRecords(Plan) ||
                 std::ranges::count(Plan.Accesses, abi::AccessKind::Update, &abi::Access::Kind);
  std::uint64_t Limit = Reduces ? Resident : MostThreads / GroupSize;
  if (!Info.IsGpu)
    Limit = Reduces ? CpuReducingGroups : CpuGroups;
  Result.Groups = limitGroups(Wanted, Limit);
  return Result;
}

Grid chooseOneGroup(const DeviceInfo &Info, const Kernel &Code) {
  return {.Shape = {std::min(largestGroup(Info, Code), std::bit_floor(Info.MaxShape[0])), 1, 1}};
}

double busyShare(const Grid &Threads, const DeviceInfo &Info) {
  double Groups = product(Threads.Groups) / Info.ComputeUnits;
  return std::min(
      {1.0, Groups, Info.IsGpu ? Groups * product(Threads.Shape) / abi::MaxGroupSize : 1});
}

std::string describeGrid(const Grid &Threads) {
  auto Join = [&](const Sizes &Parts) {
    std::string Text = concat(Parts[0]);
    for (unsigned D = 1; D < Threads.Dimensions; ++D)
      Text += concat("x", Parts[D]);
    return Text;
  };
  if (Threads.AnyShape)
    return Join(Threads.Groups) + " threads";
  return concat(Join(Threads.Groups), " groups of ", Join(Threads.Shape));
}

} // namespace parloop::runtime
