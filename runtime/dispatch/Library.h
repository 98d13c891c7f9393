#ifndef PARLOOP_RUNTIME_DISPATCH_LIBRARY_H
#define PARLOOP_RUNTIME_DISPATCH_LIBRARY_H

#include "runtime/dispatch/Dispatcher.h"
#include "runtime/execute/library/GpuLibrary.h"

namespace parloop::runtime {

/// Sends the library's scans, compactions and sorts where a marked loop would go. Under `auto`,
/// they earn a move to the GPU together with the loops.
class Library {
public:
  Library(const Settings &Chosen, Processors &Cores, Gpus &Devices, Residencies &Threads,
          cpu::CpuExecutor &Cpu, Reporter &Report, Dispatcher &Loops)
      : Chosen(Chosen), Cores(Cores), Devices(Devices), Threads(Threads), Cpu(Cpu), Report(Report),
        Loops(Loops) {}

  /// As parloop_run_library. Throws FatalError if the program must stop.
  bool run(const library::Task &Call, Caller &By);
  /// Whether sequential code is quicker than any device, for data on the host.
  static bool isSmall(const library::Task &Call);

private:
  /// One kind of call.
  struct Site {
    LoopRecord &Record;
    DeviceChoice Device;
    History Past = {};
    bool SuitsNoGpu = false;
  };
  struct Attempt;

  Site &siteOf(const library::Task &Call);
  library::GpuLibrary &libraryOn(Accelerator &Target);
  bool decide(Attempt &Call);
  bool runWhereBest(Attempt &Call);
  std::optional<Outcome> tryGpu(Accelerator &Target, Attempt &Call, bool IsTimed);
  bool runOnCpu(Attempt &Call);
  bool keepSequential(Attempt &Call, std::string_view Cause);

  const Settings &Chosen;
  Processors &Cores;
  Gpus &Devices;
  Residencies &Threads;
  cpu::CpuExecutor &Cpu;
  Reporter &Report;
  Dispatcher &Loops;
  /// By line and the size of an element.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Site> Sites;
  std::map<const Accelerator *, library::GpuLibrary> Libraries;
  ScratchMemory Scratch;
};

} // namespace parloop::runtime

#endif
