// Each thread reduces its own iterations, each group its threads by a tree, and the finishing
// kernel the groups. The order is fixed by the grid, so the bits are the same on every run.
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/Partials.h"

#include "compiler/gpu/Program.h"
#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop::gpu {

/// Variables that go through the group's memory at one time.
static constexpr unsigned BatchSize = 4;

namespace {

class TreeBuilder {
public:
  TreeBuilder(Program &P, Memory *Partials)
      : IR(P.IR), B(P.B), Buffers(P.Buffers), Partials(Partials) {
    for (const Reduction &R : IR.Reductions)
      for (Var *V : R.state())
        SlotSize = std::max(SlotSize, sizeOf(V->Ty));
  }

  /// \p Body, after which each group leaves its record among the partial results.
  Stmts around(Stmts Body) {
    Stmts Whole = start(), Publish;
    append(Whole, std::move(Body));
    for (const Reduction &R : IR.Reductions)
      for (Var *V : R.state())
        Publish.push_back(Stmt::store(partial(V, B.call(Intrinsic::GroupIndex)), B.read(V)));
    reduceGroup(Whole, std::move(Publish));
    return Whole;
  }

  Stmts finish() {
    Var *Group = B.variable("group", Type::U32);
    Stmts Whole = start(), Gather, Report;
    for (const Reduction &R : IR.Reductions) {
      mergePartial(
          B, R, [&](Var *V) { return partial(V, B.read(Group)); }, MergeOrder::Any, Gather);
      for (Var *V : R.state())
        Report.push_back(Stmt::store(partial(V, B.constant(Type::U32, 0)), B.read(V)));
      reportResult(IR, R, Buffers.status(), Report);
    }
    appendCountedLoop(B, Whole, Group, B.read(Lane),
                      B.convert(Buffers.input(RuntimeInput::GroupCount), Type::U32), laneCount(),
                      std::move(Gather));
    reduceGroup(Whole, std::move(Report));
    return Whole;
  }

private:
  const Expr *laneCount() { return B.call(Intrinsic::LaneCount); }
  const Expr *partial(Var *V, const Expr *Group) { return recordWord(IR, Partials, Group, V); }

  Stmts start() {
    Stmts List = {Stmt::assign(Lane, B.call(Intrinsic::LaneIndex))};
    for (const Reduction &R : IR.Reductions)
      startPartial(B, R, List);
    return List;
  }

  void reduceBatch(ArrayRef<Reduction> Batch, Stmts &Out) {
    DenseMap<const Var *, unsigned> Rows;
    auto Slot = [&](Var *V, const Expr *Column) {
      uint64_t Row = Rows.try_emplace(V, Rows.size()).first->second;
      Shared->Size = std::max(Shared->Size, (Row + 1) * abi::MaxGroupSize * SlotSize);
      const Expr *Position = B.binary(Op::Add, Column, Row * abi::MaxGroupSize);
      return B.load(V->Ty, B.binary(Op::Mul, B.convert(Position, Type::I64), SlotSize), {}, Shared);
    };
    Var *Span = B.variable("span", Type::U32);
    Stmts Offer, Step;
    for (const Reduction &R : Batch) {
      for (Var *V : R.state())
        Offer.push_back(Stmt::store(Slot(V, B.read(Lane)), B.read(V)));
      mergePartial(
          B, R, [&](Var *V) { return Slot(V, B.binary(Op::Add, B.read(Lane), B.read(Span))); },
          MergeOrder::Any, Step);
    }
    append(Step, Offer);
    append(Out, Offer);
    Out.push_back(Stmt::assign(Span, B.binary(Op::Div, laneCount(), 2)));
    Out.push_back(
        Stmt::loop(B.label(), B.binary(Op::Gt, B.read(Span), uint64_t{0}),
                   {Stmt::barrier(),
                    Stmt::branch(B.binary(Op::Lt, B.read(Lane), B.read(Span)), std::move(Step))},
                   {Stmt::assign(Span, B.binary(Op::Div, B.read(Span), 2))}));
  }

  /// Leaves the group's results in its first thread, which then runs \p First.
  void reduceGroup(Stmts &Out, Stmts First) {
    for (ArrayRef<Reduction> Rest = IR.Reductions; !Rest.empty();) {
      size_t Count = 0;
      for (size_t Rows = 0; Count < Rest.size(); ++Count)
        if ((Rows += Rest[Count].state().size()) > BatchSize && Count > 0)
          break;
      reduceBatch(Rest.take_front(Count), Out);
      Rest = Rest.drop_front(Count);
      if (!Rest.empty())
        Out.push_back(Stmt::barrier());
    }
    Out.push_back(Stmt::branch(B.binary(Op::Eq, B.read(Lane), uint64_t{0}), std::move(First)));
  }

  const LoopIR &IR;
  Builder &B;
  RuntimeBuffers &Buffers;
  Memory *Partials;
  Var *Lane = B.variable("lane", Type::U32);
  Memory *Shared = B.memory("shared", Memory::Kind::Group);
  unsigned SlotSize = 1;
};

} // namespace

void combineReductions(Program &P) {
  SmallVector<Procedure *> Iterating = P.iteratingKernels();
  for (Procedure *Kernel : Iterating)
    Kernel->Reached = Stage::Kernel;
  if (P.IR.Reductions.empty())
    return;
  uint32_t Bytes = sizeof(uint64_t) * recordWords(P.IR);
  for (Tuned &Kernel : P.Variants)
    if (!P.reduces(Kernel))
      erase(Iterating, &Kernel);
  TreeBuilder Trees(P, P.Buffers.declareScratch("partials", {.BytesPerGroup = Bytes}));
  for (Procedure *Kernel : Iterating)
    Kernel->Body = Trees.around(std::move(Kernel->Body));
  P.Finish.Body = Trees.finish();
  P.Finish.Reached = Stage::Kernel;
}

} // namespace parloop::gpu
