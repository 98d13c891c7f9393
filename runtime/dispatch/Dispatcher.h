#ifndef PARLOOP_RUNTIME_DISPATCH_DISPATCHER_H
#define PARLOOP_RUNTIME_DISPATCH_DISPATCHER_H

#include "parloop/abi/Launch.h"
#include "runtime/dispatch/AutoPolicy.h"

namespace parloop::runtime {

/// Checks each launch, and sends it where the settings, the program or `auto` want it.
class Dispatcher {
public:
  Dispatcher(const Settings &Chosen, Processors &Cores, Gpus &Devices, cpu::CpuExecutor &Cpu,
             Reporter &Report)
      : Chosen(Chosen), Devices(Devices), Cpu(Cpu), Report(Report), Routes(Devices, Cpu, Report),
        Auto(Routes, Devices, Cores, Report, Chosen.MemoryLimit) {
    Cpu.PrefersNests = Chosen.Gpu.Effort == Tuning::Always;
  }

  /// As parloop_launch. Throws FatalError if the program must stop.
  int launch(const char *EncodedPlan, std::uint64_t *Slots, Caller &By);
  /// As parloop_original_ran. Likewise.
  void noteOriginalRan(int Ticket, const std::uint64_t *Slots, double When);
  /// Ends a launch of any kind, and writes back what the caller could not keep track of.
  void settle(Residency &Data, bool CallerIsChecked, const Cause &Reason) const;

  /// Lets Shortcut::applies know of a loop that has not been launched yet. Needs no lock.
  void introduce(const char *EncodedPlan) const;
  /// Throws FatalError if it is not there.
  Accelerator &namedDevice(const DeviceChoice &Wanted);
  AutoPolicy &policy() { return Auto; }

private:
  class Search;
  /// An original loop that is running, and whose end will be reported.
  struct Original {
    int Ticket;
    Site &Where;
    double Start;
    std::unique_ptr<Verification> Check;
    std::optional<std::uint64_t> TimedTicks;
  };

  Site &findSite(const char *EncodedPlan);
  Shortcut *addShortcut(const char *EncodedPlan, const abi::Plan &Plan) const;
  Accelerator &namedDevice(const DeviceChoice &Wanted, Site &Where);
  abi::LaunchResult checkAndRun(const DeviceChoice &Wanted, Attempt &Call);
  /// Likewise, but starts again with more room for as long as a private array overflows.
  abi::LaunchResult runWithRoom(const DeviceChoice &Wanted, Attempt &Call);
  abi::LaunchResult decide(Attempt &Call);
  /// Ends the launch, and returns what its stub is to be told.
  int conclude(Attempt &Call, abi::LaunchResult Result);
  int search(Site &Where, std::uint64_t *Slots, Caller &By);
  abi::LaunchResult refuse(Attempt &Call, std::string_view Reason);
  bool runAsWanted(const DeviceChoice &Wanted, Attempt &Call);

  const Settings &Chosen;
  Gpus &Devices;
  cpu::CpuExecutor &Cpu;
  Reporter &Report;
  Router Routes;
  AutoPolicy Auto;
  std::map<std::array<std::uint64_t, 2>, Site> Sites; ///< By abi::Header::Id.
  std::list<Original> Originals;                      ///< The oldest first.
  int LastTicket = 0;
  std::uint64_t Draws = 0;
};

/// Says that \p What was compiled for another \p Version of the ABI.
FatalError wrongVersion(std::string_view What, std::uint64_t Version);

} // namespace parloop::runtime

#endif
