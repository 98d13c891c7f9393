#ifndef PARLOOP_COMPILER_LINK_MODULE_H
#define PARLOOP_COMPILER_LINK_MODULE_H

#include "compiler/link/Unit.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace parloop::link {

/// The global symbols of an object file, of bitcode or of a shared library. Each list is empty if
/// the bytes are none of those.
struct Symbols {
  struct Defined {
    std::string Name;
    bool IsWeak = false, IsFunction = false;
  };

  explicit Symbols(llvm::MemoryBufferRef Bytes);

  std::vector<Defined> Definitions;
  /// Those that make a linker search archives, so no weak ones.
  std::vector<std::string> References;
};

/// The record in an object file or in bitcode, if that is as the compiler wrote it.
std::optional<Unit> readUnit(llvm::MemoryBufferRef Bytes);

} // namespace parloop::link

#endif
