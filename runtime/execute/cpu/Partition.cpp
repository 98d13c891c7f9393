#include "runtime/execute/cpu/Partition.h"

#include <algorithm>

namespace parloop::runtime::cpu {

static std::uint64_t divideUp(std::uint64_t X, std::uint64_t By) { return X / By + (X % By != 0); }

Partition::Partition(std::span<const std::uint64_t> Counts,
                     std::span<const abi::NativeLevel> Levels, std::uint64_t Wanted) {
  for (std::size_t I = 0; I < Levels.size() && Levels[I].Ranged; ++I) {
    Cut &Level = Cuts[I];
    // An empty inner level is still called, for the sake of what lies outside it.
    Level.Count = Counts[I];
    bool IsLast = I + 1 == Levels.size() || !Levels[I + 1].Ranged;
    // Iterations so heavy that a few are worth a thread matter more than whole vectors.
    Level.Grain = Levels[I].Grain;
    while (IsLast && Levels[I].Tile == 0 && Level.Grain > 1 &&
           Level.Count / Level.Grain < Wanted / 16)
      Level.Grain /= 2;
    Level.Grains = std::max<std::uint64_t>(divideUp(Level.Count, Level.Grain), 1);
    Level.Pieces = std::clamp<std::uint64_t>(Wanted, 1, Level.Grains);
    Wanted = 2 * Level.Pieces > Wanted ? 1 : divideUp(Wanted, Level.Pieces);
    if (Levels[I].Tile != 0)
      Level.Tile = Levels[I].Tile;
  }
}

std::uint64_t Partition::Cut::start(std::uint64_t Piece) const {
  if (Piece == 0 || Piece == Pieces)
    return Piece == 0 ? 0 : Count;
  return (Grains / Pieces * Piece + Grains % Pieces * Piece / Pieces) * Grain;
}

std::uint32_t Partition::run(std::uint64_t Chunk, abi::Routine Code, abi::Task &Call) const {
  std::uint64_t First[abi::MaxGridLevels], Last[abi::MaxGridLevels];
  auto StartTile = [&](unsigned Level, std::uint64_t At) {
    Call.Begin[Level] = At;
    Call.End[Level] = At + std::min(Last[Level] - At, Cuts[Level].Tile);
  };
  for (unsigned Level = abi::MaxGridLevels; Level-- != 0;) {
    const Cut &Along = Cuts[Level];
    std::uint64_t Piece = Along.Pieces == 1 ? 0 : Chunk % Along.Pieces;
    Chunk = Along.Pieces == 1 ? Chunk : Chunk / Along.Pieces;
    First[Level] = Along.start(Piece);
    Last[Level] = Along.start(Piece + 1);
    StartTile(Level, First[Level]);
  }
  // Outer levels move fastest: the tiles of a column read the same panel of a matrix product.
  for (unsigned Level = 0; Level < abi::MaxGridLevels;) {
    if (std::uint32_t Stop = Code(&Call))
      return Stop;
    for (Level = 0; Level < abi::MaxGridLevels && Call.End[Level] == Last[Level]; ++Level)
      StartTile(Level, First[Level]);
    if (Level < abi::MaxGridLevels)
      StartTile(Level, Call.End[Level]);
  }
  return abi::Finished;
}

} // namespace parloop::runtime::cpu
