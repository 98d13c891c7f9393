#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_POINTERTARGETS_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_POINTERTARGETS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// What a pointer may point into, over the whole loop.
struct Target {
  /// The invariant pointer from which it is derived wherever it points into host memory. Null if it
  /// has several, or none.
  const Expr *Root = nullptr;
  bool Anywhere = false;                       ///< In host memory.
  const Expr *Via = nullptr;                   ///< The array of pointers that it was loaded from.
  unsigned Depth = 0;                          ///< Through how many stored pointers, up to three.
  llvm::SmallVector<Memory *, 1> Objects = {}; ///< The private ones.

  bool operator==(const Target &) const = default;

  bool mayBeHost() const { return Root || Anywhere; }
  /// The private object that it is sure to point into, or null.
  Memory *object() const { return Objects.size() == 1 && !mayBeHost() ? Objects[0] : nullptr; }
  Target join(const Target &Other) const;
};

/// Follows pointers through variables and private objects, whatever the order of the statements.
///
/// Requires: memories are not resolved.
class PointerTargets {
public:
  explicit PointerTargets(llvm::ArrayRef<Stmt> Body);

  Target of(const Expr *E) const;
  /// The private object that the load or place \p Access is sure to lie in, or null.
  Memory *objectOf(const Expr *Access) const { return of(Access->operand(0)).object(); }
  /// The variable or the private object that \p S is sure to set, or null.
  const void *holderOf(const Stmt &S) const;
  /// Of the pointers in a variable or a private object.
  Target heldBy(const void *Holder) const { return Holds.lookup(Holder); }
  /// Whether its address is used as a number, so that any pointer made from one may lead to it.
  bool isExposed(const Memory *Object) const { return llvm::is_contained(Forged.Objects, Object); }

private:
  Target loadedFrom(const Expr *Pointer) const;
  void expose(const Expr *E);
  bool flow(const Stmt &S);

  llvm::DenseMap<const void *, Target> Holds;
  /// Of a pointer that is made from a number.
  Target Forged = {nullptr, true};
};

} // namespace parloop

#endif
