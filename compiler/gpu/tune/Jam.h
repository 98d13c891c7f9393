#ifndef PARLOOP_COMPILER_GPU_TUNE_JAM_H
#define PARLOOP_COMPILER_GPU_TUNE_JAM_H

#include "compiler/gpu/tune/Blocks.h"

namespace parloop::gpu {

/// A block of iterations as one thread's statements.
struct Jammed {
  Stmts Body;
  /// Body is right only where this holds. It reads nothing but positions and invariants.
  const Expr *Assumes = nullptr;
  struct Load {
    const Expr *Place;
    bool Always;
  };
  /// What has been loaded into variables, outside any loop.
  std::vector<Load> Loads;
  /// How many loads the iterations want, before any are shared.
  unsigned Wanted = 0;
  /// Of Body, without the addresses of its loads, which iterations mostly share.
  unsigned Cost = 0;
  /// Whether an iteration uses what its neighbour in another row has loaded for its own window.
  bool Overlaps = false;
};

/// For a block that reads a tile.
struct Jamming {
  /// The positions that are assumed to be clear of the edges, whatever their sides' widths.
  std::optional<std::vector<Var *>> Clear = {};
  /// Places, each with another that has its value and may be loaded anywhere.
  std::vector<std::pair<const Expr *, const Expr *>> Copies = {};
};

/// Unrolls a block of \p N with its short inner loops, and loads each element once.
///
///   in_1 = in[y - 1][x], in_2 = in[y][x], in_3 = in[y + 1][x], in_4 = in[y + 2][x];
///   out[y][x] = in_1 + in_2 + in_3;
///   out[y + 1][x] = in_2 + in_3 + in_4;
///
/// Along a level of several steps, the block is assumed to be clear of the edges. Longer inner
/// loops stay, but run for all the iterations together.
///
/// Requires: \p N has no Active and no Effect, and the strides of \p Shape are 1.
/// Ensures:  each iteration does its arithmetic in its own order, and no other element is written.
///           The iterations give their results to reductions one after another.
Jammed jam(const LoopIR &IR, const Nest &N, const Block &Shape, const Jamming &How = {});

/// How many iterations like \p One a block may have, for its registers and the time to compile it.
unsigned affordable(const Jammed &One);

} // namespace parloop::gpu

#endif
