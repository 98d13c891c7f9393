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

/// Cuts the level of which that saves the largest share of a chunk's time.
void Partition::multiplyPieces(std::span<const abi::NativeLevel> Levels, std::uint64_t Factor) {
  Cut *Best = Cuts;
  double Least = 1;
  for (std::size_t I = 0; I < Levels.size(); ++I) {
    auto TimeWith = [&](std::uint64_t Pieces) {
      return static_cast<double>(divideUp(Cuts[I].Grains, Pieces) * Cuts[I].Grain +
                                 Levels[I].Overhead);
    };
    if (double Share = TimeWith(Cuts[I].Pieces * Factor) / TimeWith(Cuts[I].Pieces);
        Share < Least) {
      Best = &Cuts[I];
      Least = Share;
    }
  }
  Best->Pieces = std::min(Best->Pieces * Factor, Best->Grains);
}

Partition Partition::ofNest(std::span<const std::uint64_t> Values, std::uint64_t MarkedCount,
                            std::span<const abi::NativeLevel> Given, std::uint64_t Wanted) {
  std::uint64_t Counts[abi::MaxGridLevels] = {};
  abi::NativeLevel Copies[abi::MaxGridLevels];
  std::span Levels(Copies, std::ranges::copy(Given, Copies).out);
  for (std::size_t I = 0; I < Levels.size(); ++I)
    Counts[I] = Values[Levels[I].Count];
  std::uint64_t PerIteration = Counts[0] / MarkedCount;
  // A GPU can take over only between iterations of the marked loop.
  if (PerIteration > 1 && Levels[0].Tile == 0 && MarkedCount / 4 >= Wanted)
    Levels[0].Grain = PerIteration;
  bool IsSquare = std::ranges::any_of(Levels, &abi::NativeLevel::Overhead);
  Partition Boxes(Counts, Levels, IsSquare ? 1 : Wanted);
  Boxes.PerIteration = PerIteration;
  for (std::uint64_t Factor = 2; IsSquare && Wanted > 1; ++Factor)
    for (; Wanted % Factor == 0; Wanted /= Factor)
      Boxes.multiplyPieces(Levels, Factor);
  for (Cut &Along : Boxes.Cuts) {
    std::uint64_t Tiles = divideUp(divideUp(Along.Grains, Along.Pieces), Along.Tile / Along.Grain);
    Along.Pieces = std::min(Along.Pieces * Tiles, Along.Grains);
  }
  return Boxes;
}

std::uint64_t Partition::chunksToBoundary(std::uint64_t Chunk) const {
  std::uint64_t Piece = divideUp(Chunk, innerPieces());
  while (Cuts[0].start(Piece) % PerIteration != 0)
    ++Piece;
  return Piece * innerPieces() - Chunk;
}

std::uint64_t Partition::Cut::start(std::uint64_t Piece) const {
  if (Piece == 0 || Piece == Pieces)
    return Piece == 0 ? 0 : Count;
  return (Grains / Pieces * Piece + Grains % Pieces * Piece / Pieces) * Grain;
}

Box Partition::boxOf(std::uint64_t Chunk, Box Whole) const {
  for (unsigned Level = abi::MaxGridLevels; Level-- != 0;)
    if (const Cut &Along = Cuts[Level]; Along.Pieces != 1) {
      Whole[Level] = {Along.start(Chunk % Along.Pieces), Along.start(Chunk % Along.Pieces + 1)};
      Chunk /= Along.Pieces;
    }
  return Whole;
}

Box Partition::largest(Box Whole) const {
  for (unsigned Level = 0; Level < abi::MaxGridLevels; ++Level)
    if (const Cut &Along = Cuts[Level]; Along.Pieces != 1)
      Whole[Level] = {0, divideUp(Along.Grains, Along.Pieces) * Along.Grain};
  return Whole;
}

std::uint32_t Partition::run(std::uint64_t Chunk, abi::Routine Code, abi::Task &Call) const {
  Box Part = boxOf(Chunk, {{{0, Cuts[0].Count}, {0, Cuts[1].Count}, {0, Cuts[2].Count}}});
  auto StartTile = [&](unsigned Level, std::uint64_t At) {
    Call.Begin[Level] = At;
    Call.End[Level] = At + std::min(Part[Level].End - At, Cuts[Level].Tile);
  };
  for (unsigned Level = 0; Level < abi::MaxGridLevels; ++Level)
    StartTile(Level, Part[Level].First);
  // Outer levels move fastest, so a transposition goes along the rows that it reads across.
  for (unsigned Level = 0; Level < abi::MaxGridLevels;) {
    if (std::uint32_t Stop = Code(&Call))
      return Stop;
    for (Level = 0; Level < abi::MaxGridLevels && Call.End[Level] == Part[Level].End; ++Level)
      StartTile(Level, Part[Level].First);
    if (Level < abi::MaxGridLevels)
      StartTile(Level, Call.End[Level]);
  }
  return abi::Finished;
}

} // namespace parloop::runtime::cpu
