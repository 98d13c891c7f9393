// Stops a Clang of another version before the plugin registers anything with it. Its classes are
// laid out differently, so going on would end in a crash or in wrong code.
#include "compiler/Config.h"

#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <cstdlib>

// Weak, since LLVM has had it only from version 16 on.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] void LLVMGetVersion(unsigned *Major, unsigned *Minor, unsigned *Patch);

[[gnu::constructor(101)]] static void checkClangVersion() {
  unsigned Major = 0, Minor = 0;
  if (LLVMGetVersion)
    LLVMGetVersion(&Major, &Minor, nullptr);
  if (Major == LLVM_VERSION_MAJOR && Minor == LLVM_VERSION_MINOR)
    return;
  std::fprintf(stderr, "error: this parloop plugin loads only into Clang %d.%d; use %s\n",
               LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, parloop::config::Clang);
  std::_Exit(EXIT_FAILURE);
}
