#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_LAUNCH_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_LAUNCH_H

#include "runtime/execute/gpu/Slices.h"
#include "runtime/memory/Image.h"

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

  std::vector<abi::NodeId> OfInspector, OfStrategies;
};

/// One attempt to run a loop on one device, with all its data there at once.
class Launch {
public:
  Launch(Request &Call, Accelerator &Target, Program &Code, const PreparationInputs &Inputs,
         const GpuOptions &Options);
  Launch(const Launch &) = delete;

  /// As Executor::run.
  Outcome run();

  // For the inspector, and for running in chunks.

  /// Makes room for Needed.
  void arrange();
  /// Forgets what earlier launches have prepared, and returns the places of the bases.
  std::vector<BasePlace> &resetPreparation();
  double sliceSeconds() const;
  /// A new buffer with those bytes.
  Lease filled(std::span<const std::byte> Bytes);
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
  void prepare();
  void consultInspector(Answer &Known);
  void chooseStrategy();
  std::optional<Outcome> tryFirstSlice(RangeRunner &Runner, Iterations &Part);
  void undo(std::string_view Reason);
  void commit(Reuse Reused);

  const PreparationInputs &Inputs;
  Residency &Data;
  Preparation &Ready;
  double InspectorSeconds = 0;
};

} // namespace parloop::runtime

#endif
