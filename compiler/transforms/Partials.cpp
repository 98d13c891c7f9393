#include "compiler/transforms/Partials.h"

#include "compiler/analysis/Reductions.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/Overflow.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop {

/// Whether the initial value would count more than once if every thread started from it.
static bool startsFromNothing(const Reduction &R) {
  return R.Is == Reduction::Kind::Fold && !infoOf(R.Combine).IsIdempotent;
}

static bool isComplexProduct(const Reduction &R) {
  return R.Is == Reduction::Kind::Fold && R.Variables.size() == 2;
}

void startPartial(Builder &B, const Reduction &R, Stmts &Out) {
  for (auto [V, Initial] : zip(R.Variables, R.Initials))
    Out.push_back(
        Stmt::assign(V, startsFromNothing(R) ? identityOf(B, R.Combine, V->Ty) : Initial));
  if (isComplexProduct(R))
    Out.back().Value = B.constant(R.Variables[1]->Ty, 0);
  for (Var *V : {R.ChangedAt, R.Scale})
    if (V)
      Out.push_back(Stmt::assign(V, B.constant(V->Ty, 0)));
}

static void fold(Builder &B, const Reduction &R, OtherPartial Other, Stmts &Out) {
  Var *V = R.Variables[0];
  if (R.Scale)
    Out.push_back(Stmt::assign(R.Scale, B.binary(Op::Add, B.read(R.Scale), Other(R.Scale))));
  if (isComplexProduct(R))
    return multiplyComplex(B, R, Other(V), Other(R.Variables[1]), Out);
  if (R.Scale && R.Combine == Combiner::Mul)
    return multiplyScaled(B, R, Other(V), Out);
  Out.push_back(Stmt::assign(V, combine(B, R.Combine, B.read(V), Other(V))));
}

const Expr *beatsRecord(Builder &B, const Reduction &R, OtherPartial Other, const Expr *IfEqual) {
  const Expr *Beats = IfEqual;
  for (size_t Position = R.TieBreaks.size() + 1; Position-- > 0;) {
    Var *Key = R.Variables[Position];
    Op Better = isLess(Position ? R.TieBreaks[Position - 1] : R.Beats) ? Op::Lt : Op::Gt;
    const Expr *Theirs = Other(Key), *Mine = B.read(Key);
    if (Beats->is(Op::Const))
      Beats = B.binary(Beats->Imm ? inverted(swapped(Better)) : Better, Theirs, Mine);
    else
      Beats = B.select(B.binary(Op::Eq, Theirs, Mine), Beats, B.binary(Better, Theirs, Mine));
  }
  return Beats;
}

/// Whether the other record is the one that the sequential loop would keep.
static const Expr *prefersOther(Builder &B, const Reduction &R, OtherPartial Other) {
  const Expr *Mine = B.read(R.ChangedAt), *Theirs = Other(R.ChangedAt);
  if (R.Is == Reduction::Kind::Last)
    return B.binary(Op::Gt, Theirs, Mine);
  bool KeepsFirst = R.Beats == Op::Lt || R.Beats == Op::Gt;
  // A record that never changed holds the initial key, at position 0.
  return beatsRecord(B, R, Other, B.binary(KeepsFirst ? Op::Lt : Op::Gt, Theirs, Mine));
}

/// Likewise, if the other comes later in the sequential order.
static const Expr *prefersLater(Builder &B, const Reduction &R, OtherPartial Other) {
  const Expr *HasChanged = B.convert(Other(R.ChangedAt), Type::Bool);
  if (R.Is == Reduction::Kind::Last)
    return HasChanged;
  return B.logicalAnd(HasChanged,
                      beatsRecord(B, R, Other, B.boolean(R.Beats == Op::Le || R.Beats == Op::Ge)));
}

void mergePartial(Builder &B, const Reduction &R, OtherPartial Other, MergeOrder Order,
                  Stmts &Out) {
  if (R.Is == Reduction::Kind::Fold)
    return fold(B, R, Other, Out);
  Stmts Adopt;
  for (Var *V : R.state())
    Adopt.push_back(Stmt::assign(V, Other(V)));
  Out.push_back(
      Stmt::branch(Order == MergeOrder::Any ? prefersOther(B, R, Other) : prefersLater(B, R, Other),
                   std::move(Adopt)));
}

static void includeInitial(Builder &B, const Reduction &R, Memory *Status, Stmts &Out) {
  if (!startsFromNothing(R))
    return;
  Var *V = R.Variables[0];
  const Expr *Initial = R.Initials[0];
  if (R.Scale && R.Combine == Combiner::Mul) {
    isComplexProduct(R) ? multiplyComplex(B, R, Initial, R.Initials[1], Out)
                        : multiplyScaled(B, R, Initial, Out);
    const Expr *Overflows = B.boolean(false);
    for (Var *Part : R.Variables) {
      // The original loop has rules of its own for a complex infinity or NaN.
      const Expr *WasFinite =
          isComplexProduct(R) ? B.boolean(true)
                              : B.call(Intrinsic::IsFinite, hold(B, B.read(Part), "mantissa", Out));
      Out.push_back(Stmt::assign(Part, recoverProduct(B, R, Part)));
      Overflows = B.logicalOr(
          Overflows,
          B.logicalAnd(WasFinite, B.logicalNot(B.call(Intrinsic::IsFinite, B.read(Part)))));
    }
    const Expr *Stop = B.load(Type::U32, B.constant(Type::I64, 0), {}, Status);
    return Out.push_back(
        Stmt::branch(Overflows, {Stmt::store(Stop, B.constant(Type::U32, abi::ProductOverflows))}));
  }
  Out.push_back(Stmt::assign(V, combine(B, R.Combine, Initial, B.read(V))));
  if (R.Scale)
    Out.push_back(
        Stmt::assign(V, recoverSum(B, B.read(V), addScaled(B, B.read(R.Scale), Initial))));
}

void reportResult(const LoopIR &IR, const Reduction &R, Memory *Status, Stmts &Out) {
  Builder &B = IR.B;
  includeInitial(B, R, Status, Out);
  for (Var *V : R.Variables) {
    const Expr *Offset = B.constant(Type::I64, sizeof(uint64_t) * IR.statusWordOf(V));
    Out.push_back(Stmt::store(B.load(V->Ty, Offset, {}, Status), B.read(V)));
  }
}

static SmallVector<Var *> stateOf(const LoopIR &IR) {
  SmallVector<Var *> State;
  for (const Reduction &R : IR.Reductions)
    State.append(R.state());
  return State;
}

unsigned recordWords(const LoopIR &IR) { return stateOf(IR).size(); }

const Expr *recordWord(const LoopIR &IR, Memory *Records, const Expr *Record, const Var *V) {
  Builder &B = IR.B;
  SmallVector<Var *> State = stateOf(IR);
  const Expr *First = B.binary(Op::Mul, B.convert(Record, Type::I64), State.size());
  const Expr *Word = B.binary(Op::Add, First, find(State, V) - State.begin());
  return B.load(V->Ty, B.binary(Op::Mul, Word, sizeof(uint64_t)), {}, Records);
}

} // namespace parloop
