// Runs all the iterations of a short loop at once, one in each lane of a vector, as ISPC does.
//
// LLVM vectorises only innermost loops. Here the body may have any loops and jumps: what is the
// same in all lanes stays scalar, and the rest runs under a mask. Code is reached only while some
// lane wants it, unless it is cheap and harmless, so a uniform load or division is one that the
// original makes too.
#ifndef PARLOOP_COMPILER_CPU_LANES_LANEEMITTER_H
#define PARLOOP_COMPILER_CPU_LANES_LANEEMITTER_H

#include "compiler/cpu/Emitter.h"
#include "compiler/cpu/lanes/Divergence.h"

namespace parloop::cpu {

/// Whether vectors have an operation for the root of \p E, which is not a load.
bool hasVectorForm(const Expr *E);
/// Whether elements that are \p Gap apart in consecutive lanes can be reached by one access.
constexpr bool isNarrowGap(int64_t Gap) { return Gap == -1 || (Gap >= 1 && Gap <= 4); }

/// Emits Routine::LaneLoops so, and all else as its base does.
class LaneEmitter final : public Emitter {
public:
  using Emitter::Emitter;

private:
  /// In each running lane, an integer is First plus so many steps, if Holds.
  struct Progression {
    Value *First, *Holds;
  };

  // Statements.
  using Emitter::emit;
  void emit(const Stmt &S) override;
  void laneLoop(const Stmt &S);
  void assign(const Stmt &S);
  void varyingBranch(const Stmt &S);
  void maskedBranch(const Stmt &S, Value *Test);
  void maskedBlock(const Stmt &S);
  void maskedLoop(const Stmt &S);
  void maskedJump(const Stmt &S);
  void emitUntilIdle(llvm::ArrayRef<Stmt> List);
  void rejoin(const Stmt &S, Value *Before, Value *Others);
  void leaveIfIdle(Block *To);
  bool mayRunIdle(const Expr *E) const;
  bool mayRunIdle(llvm::ArrayRef<Stmt> List) const;

  // Expressions.
  Value *value(const Expr *E) override;
  Value *mathsCall(Intrinsic Id, llvm::ArrayRef<Value *> Operands) override;
  Value *maskedSelection(const Expr *E);
  Value *remainder(const Expr *E);
  Value *vectorOf(const Var *V);
  Value *either(Value *Condition, llvm::function_ref<Value *()> Usual,
                llvm::function_ref<Value *()> Rare);
  Value *eachLane(llvm::ArrayRef<const Expr *> Operands, llvm::ArrayRef<Value *> Vectors,
                  llvm::function_ref<Value *()> Scalar);
  Value *slot(llvm::Type *Ty);
  Value *mask();
  void setMask(Value *Lanes) { IR.CreateStore(Lanes, Mask); }
  Value *any(Value *Lanes) { return IR.CreateOrReduce(Lanes); }
  Value *steps(Type Ty, int64_t Step);

  // Accesses.
  Value *access(const Expr *Place, const Stmt *Writer);
  Value *accessSpan(const Expr *Place, Value *First, int64_t Gap, Value *Stored);
  bool hasMasks(Type Ty) const;
  std::optional<int64_t> likelyStep(const Expr *E) const;
  Progression progression(const Expr *E, int64_t Step);
  Progression widenedProgression(const Expr *E, int64_t Step);
  Value *follow(const Expr *E, const Expr *Moves, Value *Moved);
  Value *accessEach(const Expr *Place, const Stmt *Writer, Value *Stored);

  std::optional<Divergence> Lanes;
  /// The addresses of the varying variables, and of lane 0 of those with a known step.
  llvm::DenseMap<const Var *, Value *> Vectors, Firsts;
  /// Of the first varying value of each integer.
  llvm::DenseMap<const Var *, std::optional<int64_t>> LikelySteps;
  /// The address of the running lanes, and by label, of those that have jumped.
  Value *Mask = nullptr;
  llvm::DenseMap<unsigned, Value *> Broken, Continued;
  /// Where to go once no lane is running.
  Block *Idle = nullptr;
  /// While a single lane is emitted: its number, and what it has of some expressions.
  Value *OneLane = nullptr;
  llvm::DenseMap<const Expr *, Value *> OfLane;
  /// Where such vectors are taken apart, by type and operand. Sharing them keeps the frame small.
  llvm::DenseMap<std::pair<llvm::Type *, size_t>, Value *> Rooms;
};

} // namespace parloop::cpu

#endif
