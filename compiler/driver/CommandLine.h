#ifndef PARLOOP_COMPILER_DRIVER_COMMANDLINE_H
#define PARLOOP_COMPILER_DRIVER_COMMANDLINE_H

#include "compiler/plugin/Options.h"

#include <string>
#include <vector>

namespace parloop {

struct CommandLine {
  /// The driver's own options.
  Options Own;
  /// Everything to pass on to Clang, with response files expanded.
  std::vector<std::string> ForClang;
};

/// Turns a driver's arguments into Clang's: `--OPTION` becomes an option of the plugin, and the
/// plugin, the headers and the runtime are added from `lib` and `include` under \p Prefix.
llvm::Expected<CommandLine> translateCommandLine(llvm::ArrayRef<const char *> Arguments,
                                                 llvm::StringRef Prefix);

} // namespace parloop

#endif
