// The options of the plugin, which the drivers accept as `--NAME`.
#ifndef PARLOOP_COMPILER_PLUGIN_OPTIONS_H
#define PARLOOP_COMPILER_PLUGIN_OPTIONS_H

#include "compiler/gpu/Options.h"

#include "llvm/ADT/ArrayRef.h"

namespace parloop {

struct Options {
  gpu::Options Gpu;
  bool EmbedsCpu = false;
  /// The names of passes. Only the plugin knows which there are.
  std::vector<std::string> PrintAfter;
  bool PrintPlan = false;
  bool MarksOpenMP = false, MarksAll = false, Suggests = false;
  bool Explain = false;
  bool RequireParallel = false;
  bool Quiet = false;
  bool StrictFP = false;
  bool Help = false;
  bool Version = false;
};

/// Reads arguments such as `print-kernel=ptx`. An error lists what would have been valid.
llvm::Expected<Options> parseOptions(llvm::ArrayRef<std::string> Arguments);

/// The error for a \p Value that \p Option does not take.
llvm::Error refuseValue(llvm::StringRef Option, llvm::StringRef Value,
                        llvm::ArrayRef<llvm::StringRef> Valid);

/// A line for each option, spelled with \p Prefix.
std::string describeOptions(llvm::StringRef Prefix);

/// The name and version of the product, and the Clang that it was built for.
std::string describeVersion();

} // namespace parloop

#endif
