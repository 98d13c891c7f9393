#ifndef PARLOOP_RUNTIME_EXECUTE_LIBRARY_GPULIBRARY_H
#define PARLOOP_RUNTIME_EXECUTE_LIBRARY_GPULIBRARY_H

#include "runtime/execute/Executor.h"
#include "runtime/execute/library/Task.h"
#include "runtime/support/Background.h"

namespace parloop::runtime::library {

/// The library's kernels on one device. Each program is built when it is first wanted.
class GpuLibrary {
public:
  GpuLibrary(Accelerator &Target, Background &Builder) : Target(Target), Builder(Builder) {}

  /// Whether run() would not have to build, because that has been done or has failed.
  bool isBuilt(const Task &Call);
  void buildInBackground(const Task &Call);
  /// Leaves the output on the device, perhaps with the kernels still queued unless it \p Waits. If
  /// it throws DeviceError, no value of the program has changed.
  Outcome run(const Task &Call, Residency &Data, Usage &Used, bool Waits);

private:
  struct Program;
  class Launch;
  struct Entry {
    std::vector<Kernel> Kernels;
    std::string Failure;
    std::shared_ptr<Background::Job> Building;
    bool HasRun = false;
  };

  static const Program &programFor(const Task &Call);
  void build(const Program &Wanted, Entry &Into) noexcept;

  Accelerator &Target;
  Background &Builder;
  std::map<const Program *, Entry> Entries;
};

} // namespace parloop::runtime::library

#endif
