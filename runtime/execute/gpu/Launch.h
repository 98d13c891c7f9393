#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_LAUNCH_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_LAUNCH_H

#include "runtime/execute/gpu/Guard.h"
#include "runtime/execute/gpu/Slices.h"

namespace parloop::runtime {

struct GpuOptions {
  Tuning Effort = Tuning::Auto;
  bool PrefersSpirv = false;
  /// The longest that one kernel should run; 0 for no limit. By default, there is one only on a
  /// device that may have a watchdog.
  std::optional<double> SliceSeconds = {};
};

/// The setup nodes on which a launch's preparation depends, beyond those of its verdict.
struct PreparationInputs {
  explicit PreparationInputs(const abi::Plan &Plan);

  std::vector<abi::NodeId> OfGuard, OfStrategies;
};

/// One attempt to run a loop on one device, with all its data there at once.
class Launch {
public:
  Launch(Request &Call, Accelerator &Target, Program &Code, const PreparationInputs &Inputs,
         const GpuOptions &Options);
  Launch(const Launch &) = delete;

  /// As Executor::run.
  Outcome run();

  // For running in chunks.

  /// Makes room for Needed.
  void arrange();
  /// Forgets what earlier launches have prepared.
  void resetPreparation();
  std::vector<BasePlace> &bases();
  std::vector<WindowPlace> &windows();
  double sliceSeconds() const;
  Circumstances circumstances(Separation Known) const;
  /// Builds what it chooses from the \p Allowed strategies, and drops those that turn out not to
  /// fit.
  Choice choose(const Circumstances &Given, std::uint64_t &Allowed);
  /// With the texts that the request wants.
  Outcome describe(const Schedule &Chosen, const Grid &Threads) const;

  Request &Call;
  const abi::Plan &Plan;
  Accelerator &Target;
  Program &Code;
  const GpuOptions &Options;
  Reach Needed;
  Image Memory;
  Bindings Arguments;

private:
  struct Preparation;
  /// What a launch can take over from the last one with the same verdict.
  enum class Reuse : std::uint8_t { None, Part, All };

  Reuse reusePreparation();
  void build(const Choice &Wanted);
  void takeTurn();
  void chooseStrategy(const Separation &Known);
  bool mustRepeat(Guard &Checks);
  std::optional<Outcome> tryFirstSlice(RangeRunner &Runner, const Mapping &Threads,
                                       Iterations &Part);
  std::optional<Forecast> expect(const Schedule &Chosen);
  std::uint32_t execute(const Schedule &Chosen, Reuse Reused, Outcome &Ran);
  Outcome runAfresh();
  Outcome runKernels();
  void passOnResults();
  void conclude(Guard &Checks);
  void undo(std::string_view Reason);
  void commit(Reuse Reused, bool MayReuse);

  const PreparationInputs &Inputs;
  Residency &Data;
  Preparation &Ready;
  Contest::Turn Turn;
};

} // namespace parloop::runtime

#endif
