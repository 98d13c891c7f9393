#ifndef PARLOOP_RUNTIME_RUNTIME_H
#define PARLOOP_RUNTIME_RUNTIME_H

#include "runtime/Loop.h"
#include "runtime/Settings.h"
#include "runtime/cpu/Cpu.h"
#include "runtime/device/DeviceList.h"

namespace parloop::runtime {

/// Decides where each launch runs, and tells the user. One thread uses it at a time.
class Runtime {
public:
  using Printer = std::function<void(std::string Line)>;

  explicit Runtime(Settings Chosen, DeviceFinder Find = findInstalledDevices,
                   Printer Print = printLine)
      : Chosen(std::move(Chosen)), Devices(Find), Print(std::move(Print)),
        Processors(this->Chosen.Cpu), UsesInstalledDevices(Find == findInstalledDevices) {
    Records.RecordsCauses = !this->Chosen.ProfilePath.empty();
  }

  /// As parloop_launch, or parloop_launch_checked, for the thread that has \p Data. Throws
  /// FatalError if the program must stop.
  bool launch(const char *EncodedPlan, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked);

  Residency &addThread() { return Threads.emplace_back(Records); }
  /// Writes back what it has first.
  void removeThread(Residency &Data);
  /// Writes back what all threads have on \p Target, or on any device if that is null.
  void evacuate(const Accelerator *Target, const Cause &Reason);

  /// Says which loops PARLOOP_DEVICE names in vain.
  void reportUnusedExceptions() const;

  const Settings &settings() const { return Chosen; }
  const Profile &profile() const { return Records; }
  bool startedDriver() const { return Devices.startedDriver(); }
  /// Grows whenever a driver may have registered exit handlers.
  unsigned driverSetups() const { return DriverSetups; }

  /// This is a forked child, and the drivers' threads stayed in the parent.
  bool InheritedDriver = false;
  /// The drivers' exit handlers may have run.
  bool Exiting = false;

private:
  struct Detours;
  /// One call of a loop.
  struct Request {
    Loop &Marked;
    Verdict &Checked;
    Residency &Data;
    bool CallerIsChecked;
    const std::uint64_t *Slots;
  };

  Loop *findLoop(const char *EncodedPlan);
  const std::vector<std::unique_ptr<Accelerator>> &devicesOf(Backend Kind);
  Accelerator &namedDevice(const DeviceChoice &Wanted);
  bool decide(Loop &Marked, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked);
  bool runOnNamed(Accelerator &Target, const Request &Call);
  bool offerToGpus(const Request &Call);
  bool runAsAsked(Loop &Marked);
  bool tryDevice(Accelerator &Target, const Request &Call, Detours &Passed);
  void runOn(Accelerator &Target, const Request &Call);
  void runWithRoom(Accelerator &Target, const Request &Call, Kernels &Code);
  void open(Accelerator &Target);
  bool runSequentially(Loop &Marked, std::string_view Reason);
  void announce(Loop &Marked, const Accelerator &Target, const Detours &Passed);
  void warn(const Loop &Marked, std::string_view Message);
  void logLaunch(const Loop &Marked, std::string_view Message);

  // In choice/Dispatch.cpp.
  bool runWhereFastest(Loop &Marked, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked);
  choice::Demand describeDemand(const Request &Call, std::uint64_t Ticks, bool Repeats);
  bool mayHaveGpu(Backend Kind) const;
  bool runOnGpu(const Request &Call, const choice::Demand &Wanted, choice::Why Reason);
  /// \p Reason is given if the choice was that of `auto`.
  bool runOnCpu(const Request &Call, std::optional<choice::Why> Reason);
  bool runInChild(const Request &Call);
  bool runAnywhere(const Request &Call);
  bool keepOriginal(Loop &Marked, choice::Why Reason);
  void noteChoice(Loop &Marked, choice::Why Reason);

  Settings Chosen;
  DeviceList Devices;
  Printer Print;
  Profile Records;
  std::map<std::array<std::uint64_t, 2>, Loop> Loops; ///< By abi::Header::Id.
  std::list<Residency> Threads;
  unsigned DriverSetups = 0;
  bool ToldWrongVersion = false;
  cpu::Cpu Processors;
  std::vector<std::uint64_t> CpuStatus;
  choice::Chooser Choices;
  const bool UsesInstalledDevices;
  std::uint64_t Draws = 0;
  /// The end of this launch's line in the log, and why the GPUs last failed to run a loop.
  std::string Because, GpuProblems;
};

} // namespace parloop::runtime

#endif
