#ifndef PARLOOP_RUNTIME_DISPATCH_ROUTER_H
#define PARLOOP_RUNTIME_DISPATCH_ROUTER_H

#include "runtime/dispatch/Attempt.h"
#include "runtime/dispatch/Gpus.h"
#include "runtime/dispatch/Reporter.h"

namespace parloop::runtime {

/// Pauses a long launch on the CPU for the program's signal handlers and its other threads.
class Courtesy : public Supervisor {
public:
  explicit Courtesy(Attempt &Call) : Call(Call) {}

  bool wantsPause(double Fraction, double Seconds) override;
  bool pause(std::optional<Iterations> Rest) override;

protected:
  Attempt &Call;

private:
  double LastYield = 0;
  bool Yields = false;
};

/// Takes a launch to the device that has been chosen, and on to the next if that cannot run it. It
/// stores the outputs and reports. The functions throw Refusal if the original loop must run.
class Router {
public:
  Router(Gpus &Devices, cpu::CpuExecutor &Cpu, Reporter &Report)
      : Devices(Devices), Cpu(Cpu), Report(Report) {}

  /// Without a \p Watcher, it uses a Courtesy. It may hand the launch over instead.
  Outcome runOnCpu(Attempt &Call, Supervisor *Watcher = nullptr);
  /// Only to time it: its results are dropped. It may decline.
  Outcome runWithoutEffect(Attempt &Call, Supervisor &Watcher);
  /// On \p Target, or else on the CPU.
  void runOnNamed(Accelerator &Target, Attempt &Call);
  /// On the first GPU that can, or else on the CPU.
  void runOnBest(Attempt &Call);

  /// Tries the GPUs in order of preference, and returns nothing if none can. \p Work is \p Call, or
  /// the rest of it.
  std::optional<Outcome> offerToGpus(Attempt &Call, Request &Work);
  /// Likewise for one device.
  std::optional<Outcome> tryGpu(Accelerator &Target, Attempt &Call, Request &Work);

private:
  static void admitSignals(Attempt &Call, const Request &Work);
  Outcome execute(Executor &Device, Attempt &Call, Request &Work);
  Outcome executeOnGpu(Executor &Device, Attempt &Call, Request &Work);
  void fallBackToCpu(Attempt &Call);

  Gpus &Devices;
  cpu::CpuExecutor &Cpu;
  Reporter &Report;
};

} // namespace parloop::runtime

#endif
