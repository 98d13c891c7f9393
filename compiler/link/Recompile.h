#ifndef PARLOOP_COMPILER_LINK_RECOMPILE_H
#define PARLOOP_COMPILER_LINK_RECOMPILE_H

#include "compiler/link/Inputs.h"

namespace parloop::link {

/// Compiles again the files whose loops wait for others, and those that must export to them.
///
/// Ensures: \p Arguments name the new objects and archives, which are in the folder \p Scratch, and
///          those that go are empty. A loop that still waits has had its warning.
/// Fails:   if a loop that is required to be parallel is not.
llvm::Error recompile(Command &Link, llvm::StringRef Plugin, llvm::StringRef Scratch,
                      std::vector<std::string> &Arguments);

} // namespace parloop::link

#endif
