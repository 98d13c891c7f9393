#ifndef PARLOOP_COMPILER_LINK_RECOMPILE_H
#define PARLOOP_COMPILER_LINK_RECOMPILE_H

#include "compiler/link/Inputs.h"

namespace parloop::link {

/// Stands for an argument that goes. No real one is like it, though one may be empty.
inline constexpr std::string_view Omitted("\0", 1);

/// Says that the loops which wait in a file stay sequential. \p Problem is a sentence.
void warnOfLoops(const Unit &Record, llvm::StringRef Problem);

/// Compiles again the files whose loops wait for others, and those that must export to them.
///
/// Ensures: \p Arguments name the new objects and archives, which are in the folder \p Scratch, and
///          those that go are Omitted. A loop that still waits has had its warning.
/// Fails:   if a loop that is required to be parallel is not.
llvm::Error recompile(Command &Link, llvm::StringRef Plugin, llvm::StringRef Scratch,
                      std::vector<std::string> &Arguments);

} // namespace parloop::link

#endif
