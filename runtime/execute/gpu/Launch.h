#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_LAUNCH_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_LAUNCH_H

#include "runtime/execute/Loop.h"
#include "runtime/memory/Image.h"

namespace parloop::runtime {

/// How a launch has run on a device.
struct Course {
  std::string_view Kernel;
  Grid Threads;
  std::uint64_t Chunks = 0; ///< 0 if it has run whole.
};

/// One attempt to run a loop on one device: its data there, and the buffers of abi/Kernel.h.
class Launch {
public:
  Launch(const Loop &Marked, Verdict &Checked, Kernels &Code, Accelerator &Target, Residency &Data);
  Launch(const Launch &) = delete;

  /// Runs the loop and stores its outputs. If the caller is checked code, the kernel may still be
  /// queued and its arrays stay on the device. If this throws anything but FatalError, no value of
  /// the program has changed.
  Course run(Tuning Effort, bool CallerIsChecked);

  /// Makes room for Needed.
  void arrange();
  /// Queues a kernel, with whichever buffers its parameters name.
  void start(const abi::Kernel &Signature, const Kernel &Handle, const Grid &Threads,
             Activity What = Activity::Kernel);
  /// Queues the kernel that combines the first GroupCount partials, if the loop has one.
  void combinePartials();
  /// Makes the status buffer, and the partials for that many groups.
  void makeResultBuffers(std::uint64_t Groups);
  /// Waits for the queue, and reads the status. Throws Refusal if the loop has taken an exit.
  void awaitResults();
  /// These return a new buffer.
  Lease zeroed(std::uint64_t Size);
  Lease filled(std::span<const std::byte> Bytes);
  /// Waits. Returns the abi::Stop, and leaves all the words in StatusWords.
  std::uint32_t readStatus();

  const Loop &Marked;
  const abi::Plan &Plan;
  const Findings &Found;
  Kernels &Code;
  Accelerator &Target;
  Verdict &Checked;
  Residency &Data;

  Iterations Part;
  std::uint64_t GroupCount = 0;
  std::vector<std::uint64_t> StatusWords;
  Reach Needed;
  Image Memory;
  Lease Status, Partials, Windows, Shadow, PageTable, PageMisses;

private:
  /// What a launch can take over from the last one with the same verdict.
  enum class Reuse : std::uint8_t { None, Part, All };

  Reuse reusePreparation(bool CallerIsChecked);
  void prepare(Tuning Effort);
  void commit(Reuse Reused, bool CallerIsChecked);
  void consultInspector(Answer &Known);
  Argument argumentFor(abi::Param P) const;
};

} // namespace parloop::runtime

#endif
