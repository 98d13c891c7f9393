// Each thread reduces its own iterations, each group its threads by a tree, and the finishing
// kernel the groups. The order is fixed by the grid, so the bits are the same on every run.
#include "compiler/ir/Intrinsics.h"
#include "compiler/schedule/DeviceCode.h"
#include "compiler/schedule/Shares.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop {

/// Variables that go through the group's memory at one time.
static constexpr unsigned BatchSize = 4;

namespace {

class TreeBuilder {
public:
  TreeBuilder(Kernel &K, RuntimeBuffers &Buffers) : K(K), B(K.B), Buffers(Buffers) {
    for (const Reduction &R : K.Reductions)
      for (Var *V : R.state()) {
        Words.try_emplace(V, Words.size());
        SlotSize = std::max(SlotSize, sizeOf(V->Ty));
      }
    Shared = B.memory("shared", Memory::Kind::Group);
  }

  void run(DeviceCode &Code) {
    Code.PartialWords = Words.size();
    Stmts Main = start();
    append(Main, std::move(Code.Main));
    Stmts Publish;
    for (const Reduction &R : K.Reductions)
      for (Var *V : R.state())
        Publish.push_back(Stmt::store(partial(V, B.call(Intrinsic::GroupIndex)), B.read(V)));
    reduceGroup(Main, std::move(Publish));
    Code.Main = std::move(Main);

    Var *Group = B.variable("group", Type::U32);
    Stmts Gather, Report;
    for (const Reduction &R : K.Reductions) {
      merge(R, Gather, [&](Var *V) { return partial(V, B.read(Group)); });
      for (Var *V : R.state())
        Report.push_back(Stmt::store(partial(V, B.constant(Type::U32, 0)), B.read(V)));
      includeInitial(B, R, Report);
      for (Var *V : R.Variables) {
        Code.Results.push_back(V);
        const Expr *Word = B.constant(Type::I64, 8 * Code.Results.size());
        Report.push_back(Stmt::store(
            B.load(V->Ty, Word, {}, Buffers.memory(abi::ParamKind::Status)), B.read(V)));
      }
    }
    Code.Finish = start();
    appendCountedLoop(B, Code.Finish, Group, B.read(Lane),
                      B.convert(Buffers.buffer(abi::ParamKind::GroupCount), Type::U32), laneCount(),
                      std::move(Gather));
    reduceGroup(Code.Finish, std::move(Report));
  }

private:
  using Source = function_ref<const Expr *(Var *)>;

  const Expr *laneCount() { return B.call(Intrinsic::LaneCount); }
  Stmt barrier() { return Stmt::effect(B.call(Intrinsic::WaitForGroup)); }

  const Expr *partial(Var *V, const Expr *Group) {
    const Expr *First = B.binary(Op::Mul, B.convert(Group, Type::I64), Words.size());
    return B.load(V->Ty, B.binary(Op::Mul, B.binary(Op::Add, First, Words[V]), 8), {},
                  Buffers.memory(abi::ParamKind::Partials));
  }

  Stmts start() {
    Stmts List = {Stmt::assign(Lane, B.call(Intrinsic::LaneIndex))};
    for (const Reduction &R : K.Reductions)
      startShare(B, R, List);
    return List;
  }

  /// Whether the other record is the one that the sequential loop would keep.
  const Expr *prefersOther(const Reduction &R, Source Other) {
    const Expr *Mine = B.read(R.ChangedAt), *Theirs = Other(R.ChangedAt);
    if (R.Is == Reduction::Kind::Last)
      return B.binary(Op::Gt, Theirs, Mine);
    const Expr *Key = B.read(R.Variables[0]), *OtherKey = Other(R.Variables[0]);
    bool KeepsFirst = R.Beats == Op::Lt || R.Beats == Op::Gt;
    Op Better = R.Beats == Op::Lt || R.Beats == Op::Le ? Op::Lt : Op::Gt;
    // A record that never changed holds the initial key, at position 0.
    return B.select(B.binary(Op::Eq, OtherKey, Key),
                    B.binary(KeepsFirst ? Op::Lt : Op::Gt, Theirs, Mine),
                    B.binary(Better, OtherKey, Key));
  }

  void merge(const Reduction &R, Stmts &Out, Source Other) {
    if (R.Is == Reduction::Kind::Fold)
      return foldShare(B, R, Other, Out);
    Stmts Adopt;
    for (Var *V : R.state())
      Adopt.push_back(Stmt::assign(V, Other(V)));
    Out.push_back(Stmt::branch(prefersOther(R, Other), std::move(Adopt)));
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
      merge(R, Step,
            [&](Var *V) { return Slot(V, B.binary(Op::Add, B.read(Lane), B.read(Span))); });
    }
    append(Step, Offer);
    append(Out, Offer);
    Out.push_back(Stmt::assign(Span, B.binary(Op::Div, laneCount(), 2)));
    Out.push_back(Stmt::loop(
        B.label(), B.binary(Op::Gt, B.read(Span), uint64_t{0}),
        {barrier(), Stmt::branch(B.binary(Op::Lt, B.read(Lane), B.read(Span)), std::move(Step))},
        {Stmt::assign(Span, B.binary(Op::Div, B.read(Span), 2))}));
  }

  /// Leaves the group's results in its first thread, which then runs \p First.
  void reduceGroup(Stmts &Out, Stmts First) {
    for (ArrayRef<Reduction> Rest = K.Reductions; !Rest.empty();) {
      size_t Count = 0;
      for (size_t Rows = 0; Count < Rest.size(); ++Count)
        if ((Rows += Rest[Count].state().size()) > BatchSize && Count > 0)
          break;
      reduceBatch(Rest.take_front(Count), Out);
      Rest = Rest.drop_front(Count);
      if (!Rest.empty())
        Out.push_back(barrier());
    }
    Out.push_back(Stmt::branch(B.binary(Op::Eq, B.read(Lane), uint64_t{0}), std::move(First)));
  }

  Kernel &K;
  Builder &B;
  RuntimeBuffers &Buffers;
  DenseMap<const Var *, unsigned> Words;
  Var *Lane = B.variable("lane", Type::U32);
  Memory *Shared;
  unsigned SlotSize = 1;
};

} // namespace

void combineReductions(Kernel &K, RuntimeBuffers &Buffers, DeviceCode &Code) {
  TreeBuilder(K, Buffers).run(Code);
}

} // namespace parloop
