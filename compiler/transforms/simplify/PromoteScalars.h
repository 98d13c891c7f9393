#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_PROMOTESCALARS_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_PROMOTESCALARS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Takes scalars at fixed host addresses out of memory: `this->n` and a vector's data pointer
/// become arguments, and `*total` becomes a cell. The launch checks that nothing else reaches them.
///
/// Each run uncovers the addresses that hang on those of the last.
class ScalarPromoter {
public:
  explicit ScalarPromoter(LoopIR &IR) : IR(IR) {}

  void run();
  /// Refuses if the kernel still needs the address of a variable of which it has only a copy.
  Outcome checkCopies() const;

private:
  /// An address, as a root and a constant offset.
  using Location = std::pair<const Expr *, int64_t>;

  LoopIR &IR;
  /// Whether each promoted location is written. Accesses that are uncovered later have been moved
  /// as if they were unrelated, so they stay in memory, where the launch notices them.
  llvm::DenseMap<Location, bool> Promoted;
  unsigned Elements = 0;
};

/// The argument that the host loads from the invariant \p Address.
const Expr *loadOnHost(Builder &B, Type Ty, const Expr *Address);

} // namespace parloop

#endif
