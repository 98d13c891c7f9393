#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_ARENA_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_ARENA_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// The code of an allocator within a private object, which is empty when an iteration starts.
///
/// Blocks have 16 bytes times a power of two, and each such class has a list of the free ones. So
/// an iteration needs a small multiple of the most that it holds at once.
class Arena {
public:
  Arena(LoopIR &IR, llvm::StringRef Name, Site Where);

  Memory *object() const { return Blocks; }
  Stmts start() const;
  /// Gives \p Offset the place of a new block.
  void allocate(Var *Offset, const Expr *Bytes, Stmts &Out) const;
  /// These require that \p Pointer is that of a block.
  void release(const Expr *Pointer, Stmts &Out) const;
  const Expr *bytesAt(const Expr *Pointer) const;

private:
  const Expr *unitOf(const Expr *Pointer) const;
  const Expr *entry(Memory *Table, const Expr *Position) const;
  const Expr *bit(const Expr *Class) const;

  Builder &B;
  const Capacity Room;
  Memory *const Blocks;
  /// For the first unit of each block: its class, or if it is free the next in its list.
  Memory *const Links;
  /// By class: the first free block, if its bit in HasFree is set.
  Memory *const Heads;
  Var *const HasFree, *const Top;
};

} // namespace parloop

#endif
