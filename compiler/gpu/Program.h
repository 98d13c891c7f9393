// The kernels of one loop, and the passes that make them. abi/Kernel.h says how they are launched.
#ifndef PARLOOP_COMPILER_GPU_PROGRAM_H
#define PARLOOP_COMPILER_GPU_PROGRAM_H

#include "compiler/analysis/ParallelLoop.h"
#include "compiler/gpu/Options.h"
#include "compiler/gpu/RuntimeBuffers.h"
#include "compiler/gpu/tune/Variant.h"
#include "compiler/transforms/nest/Normalize.h"

namespace parloop::gpu {

/// The addresses that the reads, or the writes, of one base may use.
struct Window {
  uint32_t Number = 0;
  /// As in abi::ParamKind. A paged window may do without them, and has its page table alone.
  const Expr *Begin = nullptr, *Size = nullptr, *Bias = nullptr;
};

struct CheckedAccess {
  const Window *Within = nullptr;
  bool MayBeMisaligned = false;
  /// All kernels but the inspector check it before its inner loop.
  bool IsHoisted = false;
};

/// A nest that the tuners start from.
struct Candidate {
  Nest Of;
  /// As in abi::Strategy.
  uint8_t Part = 0;
  /// The nest as a loop, to print and verify.
  Procedure View;
  /// As in abi::Assumptions, for kernels in which an iteration has one thread.
  std::vector<std::pair<Memory *, Memory *>> MayCoincide;
  /// Few launches take it, so it gets fewer kernels.
  bool IsRare = false;
};

struct Tuned : Variant {
  const Candidate *From = nullptr;
};

/// What the GPU's pipeline works on.
struct Program {
  Program(const ParallelLoop &Loop, const Options &Opts)
      : Loop(Loop), IR(Loop.IR), B(IR.B), Opts(Opts), Buffers(IR) {
    NestInspector.Name = "inspect_nest";
  }

  std::vector<const Procedure *> procedures() const;
  /// Those that run iterations of the loop.
  llvm::SmallVector<Procedure *> iteratingKernels();
  /// Whether it runs the whole body or the last part, which has the reductions.
  bool reduces(const Tuned &Kernel) const {
    return Kernel.From->Part == 0 || Kernel.From->Part + 1U == Candidates.size();
  }
  bool inspects(const Procedure &Kernel) const {
    return &Kernel == &Inspector || &Kernel == &NestInspector;
  }
  const Window *windowOf(const Expr *Place) const {
    return Checked.lookup(Place->Access.Number).Within;
  }

  const ParallelLoop &Loop;
  const LoopIR &IR;
  Builder &B;
  const Options &Opts;
  RuntimeBuffers Buffers;

  /// The loop from which Main and the variants are made.
  Procedure Source = {"source"};
  /// Main is right for any launch.
  Procedure Main = {"main"}, Finish = {"finish"}, Unspill = {"unspill"}, Inspector = {"inspect"};
  /// The inspector over the levels of the whole nest, if that has more than the grid.
  Tuned NestInspector;
  /// The best first.
  std::vector<Tuned> Variants;

  std::deque<Window> Windows;
  /// By the number of an access.
  llvm::DenseMap<unsigned, CheckedAccess> Checked;
  /// The numbers of the accesses that are abi::Access::IsIndex.
  llvm::DenseSet<unsigned> IndexAccesses;
  /// Then no tuner may reorder a sum of floats, or what one kernel has found would not hold for
  /// another.
  bool FloatSumsFeedAddresses = false;
  /// Set by a thread that has missed a window, in any kernel but the inspector.
  Var *Missed = B.variable("missed", Type::Bool);
  /// The parts, if any, and then the whole. Empty if the loop is not to be tuned.
  std::deque<Candidate> Candidates;
};

/// Gives windows to the accesses whose addresses depend on data, and finds the index accesses.
void chooseWindows(Program &P);
/// Copies the loop into Source, where a bound that an inner loop cannot change is loaded once.
void hoistBounds(Program &P);
/// Has an inner loop update an element once, after it has gathered its terms in a variable.
void mergeUpdates(Program &P);
/// Copies Source into the inspector, if a launch may need one. Then has Source check the ends of
/// each row before its inner loop, and raise abi::Missed.
void hoistChecks(Program &P);
/// Hardens the inspector, and a copy of Source in Main.
void guardSpeculation(Program &P);
/// \p Body, made safe for the values that it may meet after a miss or beyond an exit.
Stmts hardened(const Program &P, Stmts Body);
/// Spreads the grid levels of those two over threads.
void mapToThreads(Program &P);

/// Makes the candidates.
void normalizeNests(Program &P);
/// Each adds the variants of one tuner.
void offerTiles(Program &P);
void offerTeams(Program &P);
void offerSpreads(Program &P);
/// Makes NestInspector, which is yet to be instrumented.
void spreadInspector(Program &P);

/// Has the inspector report its misses and claim shadow words, as abi/Kernel.h describes.
void instrumentInspector(Program &P);
/// Has Main and the variants compare addresses with their windows.
void checkWindows(Program &P);
/// Turns exits into stops, and ends the inner loops that might run for ever after a stop.
void raiseStops(Program &P);

/// Sends the huge terms of shared sums to the spills buffer, and makes Unspill, which adds them.
///
/// Requires: no huge term goes into a partial sum.
void spillHugeTerms(Program &P);

/// Wraps each iterating kernel in the start and the merging of the reductions, and makes Finish.
///
/// Ensures: they are all at Stage::Kernel.
void combineReductions(Program &P);

/// Moves the private arrays of LoopIR::Pool to scratch buffers, where neighbouring threads have
/// their elements side by side.
void interleavePool(Program &P);

} // namespace parloop::gpu

#endif
