#include "runtime/drivers/cuda/Graphs.h"

#include <algorithm>
#include <utility>

namespace parloop::runtime::cuda {

static constexpr std::size_t MostGraphs = 256, FewestNodes = 3;

bool Graphs::build(Graph &Into, std::span<const Command> Commands) {
  Into.Commands.assign(Commands.begin(), Commands.end());
  Into.Nodes.resize(Commands.size());
  if (Cu.GraphCreate(&Into.Template, 0) != 0)
    return false;
  for (std::size_t I = 0; I < Commands.size(); ++I) {
    KernelCall Call = Commands[I].call(Pointers);
    Edge Order = Commands[I].StartsEarly ? EarlyEdge : Edge();
    if (Cu.GraphAddKernelNode(&Into.Nodes[I], Into.Template, nullptr, 0, &Call) != 0 ||
        (I != 0 && Cu.GraphAddDependencies(Into.Template, &Into.Nodes[I - 1], &Into.Nodes[I],
                                           &Order, 1) != 0))
      return false;
  }
  return Cu.GraphInstantiate(&Into.Executable, Into.Template, 0) == 0;
}

// The launches of the graph that are already queued keep their arguments.
bool Graphs::update(Graph &Known, std::span<const Command> Commands) {
  for (std::size_t I = 0; I < Commands.size(); ++I) {
    if (Known.Commands[I] == Commands[I])
      continue;
    KernelCall Call = Commands[I].call(Pointers);
    if (Cu.GraphExecKernelNodeSetParams(Known.Executable, Known.Nodes[I], &Call) != 0)
      return false;
    Known.Commands[I] = Commands[I];
  }
  return true;
}

// The driver keeps what a queued launch still needs.
void Graphs::destroy(Graph &Old) const {
  if (Old.Executable)
    Cu.GraphExecDestroy(std::exchange(Old.Executable, nullptr));
  if (Old.Template)
    Cu.GraphDestroy(std::exchange(Old.Template, nullptr));
}

bool Graphs::replay(std::span<const Command> Commands, Handle Stream) {
  if (Commands.size() < FewestNodes || !Cu.IsRecent)
    return false;
  if (ByKernels.size() > MostGraphs) {
    Graph Oldest = ByKernels.takeOldest();
    Patience += Oldest.Executable != nullptr;
    destroy(Oldest);
  }
  std::vector<Handle> Kernels(Commands.size());
  std::ranges::transform(Commands, Kernels.begin(), &Command::Function);
  Graph &Own = ByKernels.use(std::move(Kernels));
  if (!Own.Executable && ++Own.Sightings != Patience)
    return false;
  if (!(Own.Executable ? update(Own, Commands) : build(Own, Commands))) {
    destroy(Own);
    return false;
  }
  Cu.check(Cu.GraphLaunch(Own.Executable, Stream), "launch the kernels");
  return true;
}

} // namespace parloop::runtime::cuda
