#include "runtime/execute/gpu/Tiles.h"

#include <cmath>

namespace parloop::runtime {

Grid chooseTileGrid(const abi::GridRule &Rule, std::span<const std::uint64_t> Counts,
                    const DeviceInfo &Info) {
  Grid Threads = {.Dimensions = static_cast<unsigned>(std::max(Counts.size(), Rule.Shape.size()))};
  std::ranges::copy(Rule.Shape, Threads.Shape.begin());
  for (std::size_t Level = 0; Level < Counts.size(); ++Level) {
    std::size_t D = Counts.size() - 1 - Level;
    Threads.Groups[D] =
        std::min(divideUp(Counts[Level], Rule.Extents[Level].Step), Info.MaxGroups[D]);
  }
  return Threads;
}

// The launch lasts as long as the compute unit with the most tiles.
double speedupOfTiles(const abi::GridRule &Rule, std::span<const std::uint64_t> Counts,
                      std::uint64_t Length, const DeviceInfo &Info) {
  // Beginning and ending a tile take as long as this many steps.
  constexpr double Overhead = 8;
  // A unit with n threads is busy for n / (n + WaitingThreads) of its time.
  constexpr double WaitingThreads = 32, MostThreads = 512;
  double Tiles = 1, Results = 1, Area = 1, Threads = 1;
  for (std::size_t Level = 0; Level < Counts.size(); ++Level) {
    std::uint64_t Step = Rule.Extents[Level].Step;
    Tiles *= static_cast<double>(divideUp(Counts[Level], Step));
    Results *= static_cast<double>(Counts[Level]);
    Area *= static_cast<double>(Step);
  }
  for (std::uint32_t Side : Rule.Shape)
    Threads *= Side;
  double Turns = std::ceil(Tiles / Info.ComputeUnits);
  auto Busy = [](double Count) { return Count / (Count + WaitingThreads); };
  double Useful = Results / (Turns * Info.ComputeUnits * Area);
  if (auto Steps = static_cast<double>(Length); Length != 0)
    Useful *= Steps / (Steps + Overhead);
  return Rule.Speedup * Useful * Busy(std::min(Turns * Threads, MostThreads)) / Busy(MostThreads);
}

} // namespace parloop::runtime
