// Settles what the launch check could not, while the loop runs on a GPU.
//
// A launch tries the cheapest way that may work. If a run stops, it is undone, and the guard says
// what to try next:
//
//   unwatched   An earlier launch has shown that the same indices stay inside, so nothing can stop.
//   watched     The ordinary kernels, whose windows are apart from all that might conflict.
//   inspected   The inspector, which reports its misses, and claims the suspects.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_GUARD_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_GUARD_H

#include "runtime/execute/gpu/Inspector.h"

namespace parloop::runtime {

/// The answers on which a launch has relied, each with its version.
using Premises = std::vector<std::pair<std::shared_ptr<Answer>, std::uint64_t>>;

class Guard {
public:
  /// Fills in the open extents of \p Needed. Throws Refusal if nothing could check them.
  Guard(Bindings &Arguments, Reach &Needed, Program &Code);
  Guard(const Guard &) = delete;

  /// Whether the next run may stop, and whether it is the inspector's.
  bool isWatched() const { return Inspects || (MayStop && !isTried()); }
  bool inspects() const { return Inspects; }
  /// What the next run may assume, and for the inspector, what it is to show.
  Separation separation() const;
  /// Makes and binds what the next run needs, once the data has its place.
  void prepare(const Image &Memory, std::vector<WindowPlace> &Places);
  /// Says how the next ordinary run is made. Until then, any run that may stop is watched.
  void choose(const Choice &Chosen);
  /// After a run that stopped. Throws Refusal if there is nothing more to try.
  void noteStop(std::uint32_t Stop);

  /// Whether the next launch could do without the inspector, if nothing changes in between.
  bool outlastsLaunch() const;
  /// After the inspector has finished and been undone: the next run is an ordinary one.
  void endInspection();
  /// After a run that finished, and before its writes are recorded. Returns what must stay as it is
  /// for the next launch to be unwatched, if that can be.
  std::optional<Premises> remember();

private:
  /// Some abi::Dependencies, taken together.
  struct Inputs {
    std::vector<std::uint64_t> Key;
    std::set<std::uint32_t> Reads;
    bool IsRepeatable = true;
  };

  void add(Inputs &To, const abi::Dependencies &More) const;
  std::shared_ptr<Answer> ask(Answer::Question What, const Inputs &Given) const;
  std::pair<RangeSet, Classes> indicesOf(const Inputs &Given) const;
  bool survivesWrites(const Inputs &Given) const;
  bool isTried() const { return StaysInside && !Ordinary.empty() && Coverage->TriedBy == Ordinary; }
  void findLastWindows();
  void findCoverage();
  void examineSuspects();
  void rememberCoverage();
  bool suits(Sharing Way) const;
  void shareFrom(Sharing Way);
  void bindPageTable(const Image &Memory);

  Bindings &Arguments;
  Request &Call;
  const abi::Plan &Plan;
  Reach &Needed;
  Program &Code;
  Windows Open;
  std::optional<Inspector> Buffers;
  Choice Ordinary;

  /// By access.
  std::vector<bool> Claimed;
  std::set<std::pair<std::size_t, std::size_t>> SuspectPairs;
  Sharing By = Sharing::Bases;
  Inputs OfWindows, OfSuspects;
  std::shared_ptr<Answer> LastWindows, Coverage, Distinctness;
  bool MayStop = false, StaysInside = false, Inspects = false;
  /// Some open access has no window that the ordinary kernels could compare it with.
  bool HasUnchecked = false;
  bool HasInspected = false;
  unsigned Rounds = 0;
};

} // namespace parloop::runtime

#endif
