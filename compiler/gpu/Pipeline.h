// The GPU's back end: from a parallel loop to kernels, their images and their strategies.
#ifndef PARLOOP_COMPILER_GPU_PIPELINE_H
#define PARLOOP_COMPILER_GPU_PIPELINE_H

#include "compiler/gpu/Options.h"
#include "compiler/ir/PassRunner.h"
#include "compiler/llvm/Jobs.h"
#include "compiler/plan/PlanBuilder.h"
#include "compiler/transforms/nest/Nest.h"

namespace parloop::gpu {

/// What there is to tell the user, and what the plan still lacks.
struct Report {
  /// The loops of a nest that get threads, and those that do not.
  struct Shape {
    std::vector<std::string> Counters;
    std::vector<OrderedLoop> Ordered;
  };

  /// One for each part of the body; none if the loop is not tuned.
  std::vector<Shape> Nests;
  /// What the tuned kernels do.
  std::vector<std::string> Techniques;
  /// The kernels in the form Options::Printed.
  std::string Printed;
  std::vector<std::pair<abi::ImageFormat, Job>> Images;
};

/// Adds the kernels, scratch buffers and strategies of \p Loop to \p Plans.
Outcome compile(const ParallelLoop &Loop, const Options &Opts, PassRunner &Runner,
                PlanBuilder &Plans, Report &Result);

/// Waits for the images of \p Made. Those that are text are compressed.
llvm::Error addImages(const Report &Made, abi::Plan &Plan);

std::vector<llvm::StringRef> passNames();

} // namespace parloop::gpu

#endif
