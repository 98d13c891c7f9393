#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_PARTITION_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_PARTITION_H

#include "runtime/check/Check.h"

#include <span>

namespace parloop::runtime::cpu {

/// Some iterations of each grid level.
using Box = std::array<Iterations, abi::MaxGridLevels>;

/// Cuts a grid into boxes. Their numbers follow the sequential order of their first iterations.
class Partition {
public:
  /// Aims at \p Wanted chunks, and cuts an inner level only if the outer ones give too few.
  Partition(std::span<const std::uint64_t> Counts, std::span<const abi::NativeLevel> Levels,
            std::uint64_t Wanted);
  /// Likewise for the levels of a nest, whose counts are among \p Values. Each chunk is one tile.
  /// Levels with an overhead are cut so that the chunks are about square.
  static Partition ofNest(std::span<const std::uint64_t> Values, std::uint64_t MarkedCount,
                          std::span<const abi::NativeLevel> Levels, std::uint64_t Wanted);

  std::uint64_t chunks() const { return Cuts[0].Pieces * Cuts[1].Pieces * Cuts[2].Pieces; }

  /// How many chunks from \p Chunk on complete the iterations of the marked loop that earlier ones
  /// began.
  std::uint64_t chunksToBoundary(std::uint64_t Chunk) const;
  /// The last chunk up to \p Chunk that begins an iteration of level 0.
  std::uint64_t boundaryBefore(std::uint64_t Chunk) const { return Chunk - Chunk % innerPieces(); }
  /// The part of the grid \p Whole that is in \p Chunk.
  Box boxOf(std::uint64_t Chunk, Box Whole) const;
  /// A box that is as long on each level as any chunk is.
  Box largest(Box Whole) const;
  std::uint64_t firstIteration(std::uint64_t Chunk) const {
    return Cuts[0].start(Chunk / innerPieces()) / PerIteration;
  }
  /// The iterations of the marked loop in \p Chunk. Not for a nest.
  Iterations markedPart(std::uint64_t Chunk) const {
    return boxOf(Chunk, {Iterations{0, Cuts[0].Count}})[0];
  }

  /// Calls \p Code for each tile of \p Chunk, with the ranges set in \p Call.
  std::uint32_t run(std::uint64_t Chunk, abi::Routine Code, abi::Task &Call) const;

private:
  struct Cut {
    std::uint64_t Count = 1, Grain = 1, Grains = 1, Pieces = 1, Tile = UINT64_MAX;

    std::uint64_t start(std::uint64_t Piece) const;
  };

  std::uint64_t innerPieces() const { return Cuts[1].Pieces * Cuts[2].Pieces; }

  void multiplyPieces(std::span<const abi::NativeLevel> Levels, std::uint64_t Factor);

  Cut Cuts[abi::MaxGridLevels];
  /// The iterations of level 0 for each one of the marked loop.
  std::uint64_t PerIteration = 1;
};

} // namespace parloop::runtime::cpu

#endif
