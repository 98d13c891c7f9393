#ifndef PARLOOP_COMPILER_CPU_EMITTER_H
#define PARLOOP_COMPILER_CPU_EMITTER_H

#include "compiler/cpu/Schedule.h"
#include "compiler/ir/Intrinsics.h"

#include "llvm/IR/IRBuilder.h"

namespace parloop::cpu {

/// Translates one routine into an LLVM function.
class Emitter {
public:
  /// The runtime has vector maths of up to \p VectorBits bits for the function's target.
  Emitter(Context &C, const Routine &R, llvm::Function &F, unsigned VectorBits);

  Emitter(const Emitter &) = delete;
  virtual ~Emitter() = default;

  /// Returns the name of a function that the host has no version of, if there is one.
  std::string run();

protected:
  using Value = llvm::Value;
  using Block = llvm::BasicBlock;

  // Statements.
  void emit(llvm::ArrayRef<Stmt> List);
  virtual void emit(const Stmt &S);
  void branch(const Stmt &S);
  void loop(const Stmt &S);
  void closeLoop(Block *Top, Stmt::Unroll Unrolling, llvm::MDNode *Parallel = nullptr);
  void store(const Expr *Place, Value *Stored);
  void update(const Stmt &S);
  Value *updated(const Stmt &S, Value *Old, Value *Operand);
  Value *combined(Combiner Combine, Type Ty, Value *Old, Value *Operand);
  Value *assigned(const Stmt &S);
  Block *block() { return Block::Create(F.getContext(), "", &F); }
  void jump(Block *To, Block *ThenIn);

  // Expressions.
  virtual Value *value(const Expr *E);
  /// \p E, which is the same in all lanes.
  Value *scalar(const Expr *E);
  Value *binary(const Expr *E);
  Value *comparison(const Expr *E);
  Value *convert(Value *V, Type From, Type To);
  Value *selection(const Expr *E);
  Value *load(const Expr *Place);
  Value *address(const Expr *Place);
  void describe(llvm::Instruction *Access, const Expr *Place);
  Value *variable(const Var *V);
  Value *base(Memory *Mem);
  Value *taskMember(size_t Offset);
  llvm::Type *typeOf(Type Ty);
  llvm::Type *storedType(Type Ty) { return typeOf(Ty == Type::Bool ? Type::U8 : Ty); }

  // Calls.
  Value *call(const Expr *E);
  Value *expansion(const Expr *E, llvm::ArrayRef<Value *> Operands);
  Value *safeDivision(const Expr *E, Value *X, Value *Y);
  Value *power(Value *Base, Value *Exponent);
  static std::string symbolOf(Intrinsic Id, const llvm::Type *Ty);
  virtual Value *mathsCall(Intrinsic Id, llvm::ArrayRef<Value *> Operands);
  Value *runtimeCall(const Expr *E, llvm::SmallVectorImpl<Value *> &Operands);

  Context &C;
  const Routine &R;
  llvm::Function &F;
  unsigned VectorBits;
  /// Entry makes what the whole function uses.
  llvm::IRBuilder<> IR, Entry;
  llvm::DenseMap<const void *, Value *> Made;
  llvm::MapVector<const Memory *, llvm::Metadata *> Scopes;
  llvm::DenseMap<unsigned, Block *> Breaks, Continues;
  /// The access group of the innermost parallel loop.
  llvm::MDNode *Group = nullptr;
  /// If not 0, values are vectors of this many lanes.
  unsigned Width = 0;
  /// The code may run when no lane wants it, so that even scalars may overflow.
  bool MayBeIdle = false;
  std::string Missing;
};

} // namespace parloop::cpu

#endif
