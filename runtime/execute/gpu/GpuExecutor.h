#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_GPUEXECUTOR_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_GPUEXECUTOR_H

#include "runtime/device/DeviceList.h"
#include "runtime/execute/gpu/Launch.h"
#include "runtime/memory/Residencies.h"
#include "runtime/support/Background.h"

namespace parloop::runtime {

/// Runs loops on one device of a driver: whole if their data fits, and otherwise in chunks.
class GpuExecutor final : public Executor {
public:
  GpuExecutor(Accelerator &Target, const DeviceList &Devices, Residencies &Threads,
              Background &Builder, const GpuOptions &Options)
      : Target(Target), Devices(Devices), Threads(Threads), Builder(Builder), Options(Options) {}

  /// Builds the loop's kernels first, or waits for them.
  Outcome run(Request &Call) override;

  /// Has those that \p Like is likely to want built on another thread, unless some have been.
  /// Requires an open device.
  void buildInBackground(const Request &Like);
  /// Whether run() is likely to begin, or fail, without building.
  bool isBuilt(const Loop &Marked);
  /// Whether the device will never run the loop.
  bool hasFailed(const Loop &Marked) {
    return isBuilt(Marked) && !entryFor(Marked).Code.Failure.empty();
  }

  Accelerator &Target;

private:
  struct Entry {
    explicit Entry(const abi::Plan &Plan) : Inputs(Plan) {}

    const PreparationInputs Inputs;
    /// These belong to the job while there is one.
    Program Code;
    Interval BuildTime;
    std::shared_ptr<Background::Job> Building;
  };

  Entry &entryFor(const Loop &Marked) {
    return Programs.try_emplace(&Marked, Marked.Plan).first->second;
  }
  Choice guessChoice(const Request &Like, const Program &Code) const;
  void build(const abi::Plan &Plan, const Choice &Wanted, Entry &Into);
  Outcome runAsGiven(Request &Call);
  Outcome runWithRoom(Request &Call, Entry &Own);

  const DeviceList &Devices;
  Residencies &Threads;
  Background &Builder;
  const GpuOptions &Options;
  std::map<const Loop *, Entry> Programs;
};

} // namespace parloop::runtime

#endif
