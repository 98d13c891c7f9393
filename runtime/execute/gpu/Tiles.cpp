#include "runtime/execute/gpu/Tiles.h"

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

double speedupOfTiles(const abi::GridRule &Rule, std::span<const std::uint64_t> Counts,
                      std::uint64_t, const DeviceInfo &Info) {
  double Groups = 1, Useful = 1;
  for (std::size_t Level = 0; Level < Counts.size(); ++Level) {
    std::uint64_t Step = Rule.Extents[Level].Step, Tiles = divideUp(Counts[Level], Step);
    Groups *= static_cast<double>(Tiles);
    Useful *= static_cast<double>(Counts[Level]) / static_cast<double>(Tiles * Step);
  }
  return Rule.Speedup * Useful * std::min(1.0, Groups / Info.ComputeUnits);
}

} // namespace parloop::runtime
