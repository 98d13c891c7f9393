#ifndef PARLOOP_COMPILER_IR_LOOPOPTIONS_H
#define PARLOOP_COMPILER_IR_LOOPOPTIONS_H

#include <string>

namespace parloop {

/// What the command line and the attributes say about one loop. No pass changes it.
struct LoopOptions {
  /// No bit of a floating-point result may change.
  bool StrictFP = false;
  bool StrictAliasing = true;
  /// The user promises that the iterations are independent.
  bool Promised = false;
  /// The original loop may take over before any iteration, and hand back before any other.
  bool IsSearch = false;
  /// LLVM replaces the library calls that it knows in the original loop.
  bool HostOptimizes = false;
  std::string HostTriple;
};

} // namespace parloop

#endif
