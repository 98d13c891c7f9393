#ifndef PARLOOP_RUNTIME_DISPATCH_RUNTIME_H
#define PARLOOP_RUNTIME_DISPATCH_RUNTIME_H

#include "runtime/dispatch/Settings.h"
#include "runtime/drivers/DeviceList.h"
#include "runtime/execute/cpu/Cpu.h"
#include "runtime/execute/gpu/Launch.h"
#include "runtime/execute/verify/Verification.h"
#include "runtime/support/HostState.h"

namespace parloop::runtime {

inline constexpr const char *SequentialLabel = "sequential", *CpuLabel = "cpu";
inline constexpr const char *ForkedReason =
    "this process was forked after a device driver had started";

/// Decides where each launch runs, and tells the user. One thread uses it at a time.
class Runtime {
public:
  using Printer = std::function<void(std::string Line)>;

  explicit Runtime(Settings Given, DeviceFinder Find = findInstalledDevices,
                   Printer Print = printLine);

  /// As parloop_launch, or parloop_launch_checked, for the thread that has \p Data. Throws
  /// FatalError if the program must stop.
  int launch(const char *EncodedPlan, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked);
  /// As parloop_original_ran. Likewise.
  void noteOriginalRan(int Ticket, const std::uint64_t *Slots, double When);

  Residency &addThread() { return Threads.emplace_back(Records); }
  /// Writes back what it has first.
  void removeThread(Residency &Data);
  /// Writes back what all threads have on \p Target, or on any device if that is null.
  void evacuate(const Accelerator *Target, const Cause &Reason);

  /// Says which loops PARLOOP_DEVICE names in vain.
  void reportUnusedExceptions() const;

  const Settings &settings() const { return Chosen; }
  Profile &profile();
  DeviceList &devices() { return Devices; }
  cpu::Cpu &processors() { return Processors; }
  /// What the program or the user has asked for, where no loop is named.
  const DeviceChoice &wantedDevice() const { return Scoped ? *Scoped : Chosen.Device; }
  bool startedDriver() const { return Devices.startedDriver(); }
  /// Grows whenever a driver may have registered exit handlers.
  unsigned driverSetups() const { return DriverSetups; }

  // For whatever else runs on a device. These throw DeviceError.

  /// Loads the driver if need be.
  const std::vector<std::unique_ptr<Accelerator>> &devicesOf(Backend Kind);
  /// Null if the device is not there.
  Accelerator *findDevice(Backend Kind, std::optional<unsigned> Index);
  /// Those that `auto` may use, the best first.
  std::vector<Accelerator *> gpusOf(Backend Kind);
  /// Opens the device, and runs \p Work in it with the guards that a driver's compiler needs.
  void setUp(Accelerator &Target, const std::function<void()> &Work);
  /// Throws if the driver cannot be called now.
  void checkUsable(const Accelerator &Target) const;
  /// Writes back all that any thread has on the device.
  void makeRoom(Accelerator &Target, Residency &Data, const Cause &Reason);
  /// Ends a launch, and writes back what the caller could not keep track of.
  void settle(Residency &Data, bool CallerIsChecked, const Cause &Reason) const;
  /// Counts a launch that has run, and logs it. \p Before is the record's bytes as it began.
  void noteRun(LoopRecord &Record, const Accelerator &Target, const Course &Ran,
               std::pair<std::uint64_t, std::uint64_t> Before);

  /// The device that the calling thread has chosen for now, if any.
  const DeviceChoice *Scoped = nullptr;
  /// Where the last launch has run. The text lasts as long as the process.
  const char *LastPlace = SequentialLabel;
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
  /// An original loop that is running, and whose end will be reported.
  struct Original {
    int Ticket;
    Loop &Marked;
    double Start;
    std::unique_ptr<Verification> Check;
    std::optional<std::uint64_t> RacedTicks;
  };

  Loop &findLoop(const char *EncodedPlan);
  Accelerator &namedDevice(const DeviceChoice &Wanted);
  bool decide(Loop &Marked, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked);
  bool runAsWanted(const DeviceChoice &Wanted, const Request &Call);
  bool rehearse(const DeviceChoice &Wanted, const Request &Call);
  bool runOnNamed(Accelerator &Target, const Request &Call);
  bool offerToGpus(const Request &Call);
  bool runAsAsked(Loop &Marked);
  bool tryDevice(Accelerator &Target, const Request &Call, Detours &Passed);
  Course runOn(Accelerator &Target, const Request &Call);
  Course runWithRoom(Accelerator &Target, const Request &Call, Kernels &Code);
  bool runSequentially(Loop &Marked, std::string_view Reason);
  void announce(Loop &Marked, std::string_view Instead, std::string_view Problems);
  void warn(const Loop &Marked, std::string_view Message);
  void logLaunch(const LoopRecord &Record, std::string_view Message);

  // In choice/Dispatch.cpp.
  bool runWhereFastest(Loop &Marked, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked);
  choice::Demand describeDemand(const Request &Call, std::uint64_t Ticks, bool Repeats);
  bool mayHaveGpu(Backend Kind) const;
  bool runOnGpu(const Request &Call, const choice::Demand &Wanted, choice::Why Reason);
  /// \p Reason is given if the choice was that of `auto`.
  bool runOnCpu(const Request &Call, std::optional<choice::Why> Reason);
  bool runInChild(const Request &Call);
  bool runAnywhere(const Request &Call, unsigned Seed);
  bool keepOriginal(Loop &Marked, choice::Why Reason);
  void noteChoice(Loop &Marked, choice::Why Reason);

  Settings Chosen;
  DeviceList Devices;
  Printer Print;
  Profile Records;
  std::map<std::array<std::uint64_t, 2>, Loop> Loops; ///< By abi::Header::Id.
  std::list<Residency> Threads;
  unsigned DriverSetups = 0;
  std::list<Original> Originals; ///< The oldest first.
  int LastTicket = 0;
  /// Of the launch under way, if its original loop is to run as well.
  std::unique_ptr<Verification> Rehearsed;
  /// Its guessed length, if `auto` wants the time of its original loop.
  std::optional<std::uint64_t> RacedTicks;
  cpu::Cpu Processors;
  std::vector<std::uint64_t> CpuStatus;
  choice::Chooser Choices;
  const bool UsesInstalledDevices;
  std::uint64_t Draws = 0;
  /// The end of this launch's line in the log, and why the GPUs last failed to run a loop.
  std::string Because, GpuProblems;
};

/// Says that \p What was compiled for another \p Version of the ABI.
FatalError wrongVersion(std::string_view What, std::uint64_t Version);

} // namespace parloop::runtime

#endif
