#ifndef PARLOOP_RUNTIME_DISPATCH_RUNTIME_H
#define PARLOOP_RUNTIME_DISPATCH_RUNTIME_H

#include "runtime/dispatch/HostSite.h"
#include "runtime/dispatch/Library.h"
#include "runtime/drivers/Backends.h"

namespace parloop::runtime {

/// All that a process has of the runtime. One thread uses it at a time.
struct Runtime {
  explicit Runtime(Settings Given, std::span<const Backend> Backends = knownBackends(),
                   Reporter::Printer Print = printLine)
      : Chosen(std::move(Given)), Cores(Chosen.Cpu), Report(Chosen, Backends, std::move(Print)),
        Devices(Chosen, Backends, Cores, Threads), Threads(Report.Records), Cpu(Cores),
        Launches(Chosen, Cores, Devices, Cpu, Report),
        Algorithms(Chosen, Cores, Devices, Threads, Cpu, Report, Launches) {}
  ~Runtime() { Devices.quiesce(); }

  /// With its figures for the devices brought up to date.
  Profile &profile() {
    Profile &Records = Report.Records;
    for (const Accelerator *Target : Devices.started())
      Records.PeakDeviceBytes = std::max(Records.PeakDeviceBytes, Target->Buffers.peakBytes());
    return Records;
  }

  const Settings Chosen;
  Processors Cores;
  Reporter Report;
  Gpus Devices;
  Residencies Threads;
  cpu::CpuExecutor Cpu;
  Dispatcher Launches;
  Library Algorithms;
  std::list<HostSite> HostSites;
};

} // namespace parloop::runtime

#endif
