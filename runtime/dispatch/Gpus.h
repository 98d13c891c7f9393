#ifndef PARLOOP_RUNTIME_DISPATCH_GPUS_H
#define PARLOOP_RUNTIME_DISPATCH_GPUS_H

#include "runtime/dispatch/Chooser.h"
#include "runtime/dispatch/Settings.h"
#include "runtime/execute/gpu/GpuExecutor.h"

#include <list>

namespace parloop::runtime {

/// The drivers' devices and their executors. For `auto`, it starts the best GPU and builds kernels
/// on other threads, while the program carries on.
class Gpus {
public:
  Gpus(const Settings &Chosen, std::span<const Backend> Backends, Processors &Cores,
       Residencies &Threads);
  ~Gpus() { Worker.cancel(); }

  /// Waits if a driver is starting.
  DeviceList &list();
  GpuExecutor &executorFor(Accelerator &Target);
  /// Starts the best GPU now, if there is one.
  void warmUp();

  // These never wait.

  /// Begins to start the best GPU, unless that would disturb the program.
  void startInBackground();
  bool isStarted() const { return Starting || Best; }
  /// The devices whose drivers have been loaded, but none while one is starting.
  std::vector<Accelerator *> started() {
    return poll() || !Starting ? Devices.loaded() : std::vector<Accelerator *>();
  }
  /// Has the loop's kernels built, as soon as there is a GPU to build them for.
  /// A launch of it uses \p Bytes.
  void wantKernels(const Request &Like, std::uint64_t Bytes);
  /// Whether it is known that there is no GPU to use.
  bool hasNone() { return Devices.IsInherited || (poll() && !Best); }
  /// Null until it has started.
  Accelerator *best() { return poll() ? Best : nullptr; }
  Background &worker() { return Worker; }
  GpuState state();
  GpuState stateFor(const Loop &Marked);
  /// Whether the best GPU is still running a kernel that has been abandoned.
  bool isOccupied() { return poll() && Best && Best->isOccupied(); }

  // Any thread may call these at any time.

  /// Stops the other threads, before the process forks or exits.
  void quiesce() { Worker.cancel(); }
  bool startedDriver() const { return Devices.startedDriver(); }

  bool isExiting() const { return Devices.Exiting; }
  /// To be called by the thread that runs the exit handlers.
  void noteExiting() { Devices.Exiting = Accelerator::RunsExitHandlers = true; }
  void noteInherited() { Devices.IsInherited = true; }
  bool isInherited() const { return Devices.IsInherited; }

  void setExitWatch(void (*Watch)()) { Worker.WatchExit = Watch; }

private:
  void start();
  /// Returns whether the start is over.
  bool poll();

  const GpuOptions &Options;
  Processors &Cores;
  Residencies &Threads;
  DeviceList Devices;
  std::map<const Accelerator *, GpuExecutor> Executors;
  Background Worker;

  std::shared_ptr<Background::Job> Starting, Pinning;
  /// These belong to the job while there is one.
  Accelerator *Best = nullptr;
  bool HasSearched = false;

  /// A launch of each loop whose kernels are wanted and not yet built, with its bytes. Only its
  /// values and findings are still valid.
  std::list<std::pair<Request, std::uint64_t>> Wanted;
  /// When to ask again whether the program has started a driver that it has its own use for.
  double NextTry = 0;
};

} // namespace parloop::runtime

#endif
