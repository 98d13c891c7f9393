#ifndef PARLOOP_RUNTIME_LAUNCH_H
#define PARLOOP_RUNTIME_LAUNCH_H

#include "runtime/Loop.h"
#include "runtime/memory/Image.h"

namespace parloop::runtime {

/// One attempt to run a loop on one device: its data there, and the buffers of abi/Kernel.h.
class Launch {
public:
  Launch(const Loop &Marked, Verdict &Checked, Kernels &Code, Accelerator &Target, Residency &Data);
  Launch(const Launch &) = delete;

  /// Runs the loop and stores its outputs. If the caller is checked code, the kernel may still be
  /// queued and its arrays stay on the device. If this throws anything but FatalError, no value of
  /// the program has changed.
  void run(Tuning Effort, bool CallerIsChecked);

  /// Makes room for Needed.
  void arrange();
  /// Queues a kernel, with whichever buffers its parameters name.
  void start(const abi::Kernel &Signature, const Kernel &Handle, const Grid &Threads,
             double &Seconds);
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

  Reach Needed;
  Image Memory;
  Lease Status, Partials, Windows, Shadow, PageTable, PageMisses;

private:
  bool isPrepared() const;
  void prepare(Tuning Effort);
  void consultInspector(Answer &Known);
  void awaitResults();
  Argument argumentFor(abi::Param P) const;

  Verdict &Checked;
  Residency &Data;
  std::vector<std::uint64_t> StatusWords;
};

} // namespace parloop::runtime

#endif
