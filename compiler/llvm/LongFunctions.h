// Keeps the time that LLVM takes over a long body in proportion to its length.
#ifndef PARLOOP_COMPILER_LLVM_LONGFUNCTIONS_H
#define PARLOOP_COMPILER_LLVM_LONGFUNCTIONS_H

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/OptBisect.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace parloop {

/// Some passes take quadratic time over a function with more.
inline constexpr size_t ManyBlocks = 300;

/// For each variable, SROA scans the blocks that use it and visits all those that follow. If \p F
/// is long, this promotes the short-lived variables first, and looks only where each is live.
void promoteVariables(llvm::Function &F);

/// Has the back end skip its quadratic passes in functions that have a very long block.
class LongBlockGate final : public llvm::OptPassGate {
public:
  explicit LongBlockGate(const llvm::Module &M);

  bool isEnabled() const override { return !Long.empty(); }
  bool shouldRunPass(llvm::StringRef Pass, llvm::StringRef Unit) const override;

private:
  /// As the pass manager describes them.
  llvm::StringSet<> Long;
};

} // namespace parloop

#endif
