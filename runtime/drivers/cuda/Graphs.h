#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_GRAPHS_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_GRAPHS_H

#include "runtime/drivers/cuda/Command.h"
#include "runtime/support/RecentMap.h"

namespace parloop::runtime::cuda {

/// Replays the sequences of kernels that keep coming back, each with one call of the driver.
/// Arguments and grids may differ from one time to the next.
class Graphs {
public:
  explicit Graphs(const Api &Cu) : Cu(Cu) {}

  /// Returns false if they are to be launched one by one. Throws DeviceError if it is not known
  /// whether they have been queued.
  bool replay(std::span<const Command> Commands, Handle Stream);

private:
  struct Graph {
    /// It is built when this reaches Patience.
    unsigned Sightings = 0;
    Handle Template = nullptr, Executable = nullptr;
    std::vector<Handle> Nodes;
    std::vector<Command> Commands; ///< What the nodes now hold.
  };

  bool build(Graph &Into, std::span<const Command> Commands);
  bool update(Graph &Known, std::span<const Command> Commands);
  void destroy(Graph &Old) const;

  const Api &Cu;
  RecentMap<std::vector<Handle>, Graph> ByKernels;
  /// It grows if graphs are dropped, since too many sequences take turns.
  unsigned Patience = 4;
  std::vector<void *> Pointers;
};

} // namespace parloop::runtime::cuda

#endif
