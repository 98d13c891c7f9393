#ifndef PARLOOP_RUNTIME_LAUNCH_H
#define PARLOOP_RUNTIME_LAUNCH_H

#include "runtime/Loop.h"
#include "runtime/memory/Image.h"

namespace parloop::runtime {

/// One attempt to run a loop on one device: its data there, and the buffers of abi/Kernel.h.
class Launch {
public:
  Launch(const Loop &Marked, const Findings &Found, const Kernels &Code, Accelerator &Target);
  Launch(const Launch &) = delete;
  ~Launch();

  /// Runs the loop and stores its results. If this throws anything but FatalError, no byte of the
  /// program has changed.
  void run(Scheduler &Schedules, Tuning Effort);

  /// Queues a kernel, with whichever buffers its parameters name.
  void start(const abi::Kernel &Signature, const Kernel &Handle, const Grid &Threads);
  /// Returns the seconds that the queued kernels took.
  double finish();
  /// These return a new buffer, whose old one must be idle.
  Lease zeroed(std::uint64_t Size);
  Lease filled(std::span<const std::byte> Bytes);
  /// Returns the abi::Stop, and leaves all the words in StatusWords.
  std::uint32_t readStatus();

  const Loop &Marked;
  const abi::Plan &Plan;
  const Findings &Found;
  const Kernels &Code;
  Accelerator &Target;

  Reach Needed;
  Image Memory;
  Lease Status, Partials, Windows, Shadow, PageTable, PageMisses;

private:
  Argument argumentFor(abi::Param P) const;

  std::vector<std::uint64_t> StatusWords;
  std::uint32_t GroupCount = 0;
  bool Queued = false;
};

} // namespace parloop::runtime

#endif
