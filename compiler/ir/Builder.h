#ifndef PARLOOP_COMPILER_IR_BUILDER_H
#define PARLOOP_COMPILER_IR_BUILDER_H

#include "compiler/ir/Expr.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Allocator.h"

#include <deque>

namespace parloop {

/// Owns the variables, memories and expressions of one loop. Expressions are checked, folded and
/// shared as they are made, so equal ones are the same pointer.
class Builder {
public:
  Var *variable(const llvm::Twine &Name, Type Ty, Var::Kind Role = Var::Kind::Local);
  /// Reads the argument that the host computes as \p Definition.
  const Expr *argument(const llvm::Twine &Name, const Expr *Definition);
  Memory *memory(const llvm::Twine &Name, Memory::Kind Space, uint64_t Size = 0);
  unsigned label() { return ++LastLabel; }
  /// Higher than the Id of every variable so far.
  unsigned nextVariableId() const { return Variables.size() + 1; }

  const Expr *constant(Type Ty, uint64_t Bits);
  /// \p Value as a number of any type.
  const Expr *number(Type Ty, double Value);
  const Expr *boolean(bool Value) { return constant(Type::Bool, Value); }
  /// A zero that nothing looks at, so that a Select may give its other side instead.
  const Expr *unused(Type Ty);
  const Expr *read(Var *V);
  const Expr *object(Memory *Private);
  const Expr *load(Type Ty, const Expr *Address, Expr::AccessInfo Access = {},
                   Memory *Mem = nullptr);
  /// Loads element \p Position of an array of \p Ty.
  const Expr *element(Type Ty, Memory *Mem, const Expr *Position);
  const Expr *field(const Expr *Pointer, uint64_t Offset, llvm::StringRef Name, uint64_t Extent);
  const Expr *index(const Expr *Pointer, const Expr *Bytes);
  const Expr *binary(Op Code, const Expr *L, const Expr *R);
  const Expr *binary(Op Code, const Expr *L, uint64_t R) {
    return binary(Code, L, constant(L->Ty, R));
  }
  /// Like binary, but integers of any types wrap, and the result has the type of \p L.
  const Expr *wrapping(Op Code, const Expr *L, const Expr *R);
  const Expr *negate(const Expr *Float);
  const Expr *logicalNot(const Expr *E);
  const Expr *logicalAnd(const Expr *L, const Expr *R) { return select(L, R, boolean(false)); }
  const Expr *logicalOr(const Expr *L, const Expr *R) { return select(L, boolean(true), R); }
  /// To Bool too, by comparing with zero.
  const Expr *convert(const Expr *E, Type To);
  /// The same bytes as another type of the same size.
  const Expr *bitcast(const Expr *E, Type To);
  const Expr *select(const Expr *Condition, const Expr *Then, const Expr *Else);
  const Expr *call(Intrinsic Id, llvm::ArrayRef<const Expr *> Operands = {});
  /// The addition or subtraction \p Sum as a call of \p Id, which is Fma or MulAdd. Its operand
  /// \p Side is a product, or the negation of one.
  const Expr *fuse(Intrinsic Id, const Expr *Sum, unsigned Side);
  /// Slot, SlotAddress, Learned or TripCount.
  const Expr *hostValue(Op Code, Type Ty, uint64_t Imm, llvm::ArrayRef<const Expr *> Operands = {});

  /// \p E with other operands.
  const Expr *rebuild(const Expr *E, llvm::ArrayRef<const Expr *> Operands);
  /// Rebuilds \p E from the leaves up, passing each node through \p Replace.
  const Expr *rewrite(const Expr *E, llvm::function_ref<const Expr *(const Expr *)> Replace);
  const Expr *substitute(const Expr *E, const Var *V, const Expr *Value);

private:
  const Expr *make(Op Code, Type Ty, llvm::ArrayRef<const Expr *> Operands, Expr Rest = {});
  const Expr *foldConstants(Op Code, const Expr *L, const Expr *R);
  const Expr *foldIdentity(Op Code, const Expr *L, const Expr *R);
  const Expr *convertConstant(const Expr *E, Type To);

  llvm::BumpPtrAllocator Arena;
  llvm::FoldingSet<Expr> Expressions;
  std::deque<Var> Variables;
  std::deque<Memory> Memories;
  llvm::DenseMap<const Expr *, Var *> Arguments;
  unsigned LastLabel = 0;
};

/// The value of a float constant.
double floatValue(const Expr *Constant);

} // namespace parloop

#endif
