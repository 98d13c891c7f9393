// The dispatcher's records of a loop, of one launch, and of the thread that makes it.
#ifndef PARLOOP_RUNTIME_DISPATCH_ATTEMPT_H
#define PARLOOP_RUNTIME_DISPATCH_ATTEMPT_H

#include "runtime/device/DeviceList.h"
#include "runtime/dispatch/Backoff.h"
#include "runtime/dispatch/Chooser.h"
#include "runtime/dispatch/Rivalry.h"
#include "runtime/dispatch/Settings.h"
#include "runtime/dispatch/Shortcut.h"
#include "runtime/execute/verify/Verification.h"
#include "runtime/memory/Handlers.h"
#include "runtime/support/Signals.h"

namespace parloop::runtime {

/// A thread of the program, while it has the runtime locked.
class Caller {
public:
  virtual ~Caller() = default;

  /// Whether another thread is waiting for the lock.
  virtual bool isAwaited() const { return false; }
  /// Lets those threads in, and runs the deferred signal handlers. It may never return, or unwind
  /// the stack. Afterwards signals are deferred.
  virtual void yield() {}

  Residency *Data = nullptr;
  /// Its code keeps track of what is on a device.
  bool IsChecked = false;
  /// The device that the program has chosen for now, if any.
  const DeviceChoice *Scoped = nullptr;
  SignalDeferral Signals{hasIntrusiveHandler};
  /// Where its launch has run. The text lasts as long as the process.
  const char *LastPlace = SequentialLabel;
};

/// A loop, and what has been learned about where to run it.
struct Site {
  Site(abi::Plan Plan, LoopRecord &Record)
      : Marked(std::move(Plan), Record), IsFixed(roundsDifferently(Marked.Plan)) {}

  Loop Marked;
  DeviceChoice Device;
  /// The device that it names, once that has been found.
  Accelerator *Named = nullptr;
  /// The last launch that was tried could not run in parallel. The marks inside the loop then apply
  /// also to those that `auto` does not try.
  bool WasRefused = false;
  Rivalry Rival;
  /// For the launches that a GPU has refused, with the last reason.
  Backoff AfterGpu{2, 1024};
  std::string LastRefusal;
  /// The CPU has refused the last of those too, so the cause is in the loop's data.
  bool WasRefusedByAll = false;

  /// For a search: how far its last two runs went, and where the last has run.
  std::array<std::uint64_t, 2> Reaches = {};
  const char *LastPlace = SequentialLabel;

  // For `auto`.
  const bool IsFixed; ///< As roundsDifferently().
  History Past;
  Shortcut *Quick = nullptr;
  bool SuitsNoGpu = false;
  /// For those that the CPU has refused. A GPU can take seconds to find the same conflict.
  Backoff AfterCpu{256, 256};
  /// The bytes whose addresses only an inspector can tell: the most that have been guessed, how
  /// many were last sent to the GPU, and whether the last launch found them there.
  std::uint64_t GuessedBytes = 0, InspectedBytes = 0;
  bool FoundInspectedBytes = false;
};

/// A launch on its way to a device.
struct Attempt : Request {
  Attempt(Site &Where, std::uint64_t *Slots, Caller &By)
      : Request(Where.Marked, Slots, *By.Data, By.IsChecked), Where(Where), By(By) {}

  bool isExit(std::string_view Cause) const { return std::ranges::count(Plan.Exits, Cause) != 0; }
  /// Whether a search would rather try fewer iterations than have these run elsewhere.
  bool shrinksFor(std::string_view Cause) const {
    return ShrinksForAll || (ShrinksForExits && isExit(Cause));
  }

  Site &Where;
  Caller &By;
  /// Given if the choice of device was that of `auto`.
  std::optional<Why> Reason;
  /// What the devices that it has passed over had against it, and whether one of them was there
  /// and should have run it.
  std::string Problems;
  bool HasDetoured = false;
  /// A GPU has refused it for what the loop does, and not for a lack of its own.
  bool WasRefused = false;
  /// The stub is to give it to the loop's host routine.
  bool IsHandedOver = false;
  /// Set if the launch is only compared with the original loop, which runs after it.
  std::unique_ptr<Verification> Check;
  /// `auto` wants the time of the original loop.
  bool TimesOriginal = false;
  bool ShrinksForExits = false, ShrinksForAll = false;
  /// Such a refusal, which has not been reported, and the device that gave it.
  std::optional<std::string> Stop;
  std::string_view StoppedOn = CpuLabel;
};

} // namespace parloop::runtime

#endif
