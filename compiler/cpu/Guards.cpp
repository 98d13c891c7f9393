#include "compiler/cpu/Guards.h"

#include "compiler/ir/Intrinsics.h"

#include "parloop/abi/Windows.h"

using namespace llvm;

namespace parloop::cpu {

static constexpr uint64_t Fuel = 1 << 24;

void stopAtExits(Stmts &Body, function_ref<bool(unsigned)> IsKept) {
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Exit))
      Out.push_back(std::move(S));
    else if (IsKept(S.ExitIndex))
      Out.push_back(Stmt::stop(abi::FirstExit + S.ExitIndex));
  });
}

namespace {

/// Members of a group that lie at constant distances from each other.
struct Cluster {
  SpanGroup::Member Lowest;
  int64_t End = 0;
  unsigned Base = 0;
  /// U64s. The position of the index fits the window if it is less than Count beyond Begin.
  const Expr *Begin = nullptr, *Count = nullptr;
};

} // namespace

static const Expr *subtractOrZero(Builder &B, const Expr *From, const Expr *Amount) {
  return B.binary(Op::Sub, B.call(Intrinsic::Max, {From, Amount}), Amount);
}

static SmallVector<Cluster> clustersOf(Context &C, const SpanGroup &Group) {
  Builder &B = C.B;
  SmallVector<Cluster> Clusters;
  for (const SpanGroup::Member &Own : Group.Members) {
    int64_t End = Own.Fixed + sizeOf(Own.Place->Ty);
    auto *Found = find_if(Clusters, [&](const Cluster &Other) {
      return Other.Lowest.Place->Mem == Own.Place->Mem && Other.Lowest.Shift == Own.Shift;
    });
    if (Found == Clusters.end())
      Found = &Clusters.emplace_back(Cluster{Own, End});
    Found->Lowest.Fixed = std::min(Found->Lowest.Fixed, Own.Fixed);
    Found->End = std::max(Found->End, End);
  }
  for (Cluster &Own : Clusters) {
    Own.Base = C.Bases.lookup(Own.Lowest.Place->Mem);
    const Expr *Size = C.word(C.Windows, Type::U64, 2 * Own.Base + 1);
    Own.Begin = B.binary(Op::Sub, C.word(C.Windows, Type::U64, 2 * Own.Base),
                         Group.offset(B, Own.Lowest, B.constant(Group.Index->Ty, 0)));
    Own.Count = subtractOrZero(B, Size, B.constant(Type::U64, Own.End - Own.Lowest.Fixed - 1));
  }
  return Clusters;
}

static Stmt compareExactly(Context &C, const SpanGroup &Group, const Cluster &Own) {
  Builder &B = C.B;
  const Expr *Size =
      B.binary(Op::Add, Group.Extra, static_cast<uint64_t>(Own.End - Own.Lowest.Fixed));
  const Expr *First = Group.offset(B, Own.Lowest, Group.Index);
  Stmts Report;
  for (const Expr *Value : {B.constant(Type::U64, Own.Base), First, Size})
    Report.push_back(Stmt::store(C.word(C.Missed, Type::U64, Report.size()), Value));
  Report.push_back(Stmt::stop(abi::MissedWindow));
  bool IsPaged = Own.Lowest.Place->Mem->Space == Memory::Kind::Paged;
  for (unsigned Row = IsPaged ? abi::NativeWindowRows - 1 : 0; Row != 0; --Row) {
    uint64_t At = 2 * (Row * C.Bases.size() + Own.Base);
    const Expr *Room =
        subtractOrZero(B, C.word(C.Windows, Type::U64, At + 1), B.binary(Op::Sub, Size, 1));
    const Expr *Within = B.binary(Op::Sub, First, C.word(C.Windows, Type::U64, At));
    Report = {Stmt::branch(B.binary(Op::Ge, Within, Room), std::move(Report))};
  }
  const Expr *Distance = B.binary(Op::Sub, Group.position(B, Group.Index), Own.Begin);
  const Expr *Count =
      Group.Extra->isConst(0) ? Own.Count : subtractOrZero(B, Own.Count, Group.Extra);
  return Stmt::branch(B.binary(Op::Ge, Distance, Count), std::move(Report));
}

/// How many values of the index, from 0 on, are in the window.
static const Expr *limitOf(Builder &B, const SpanGroup &Group, const Cluster &Own) {
  const Expr *Room =
      subtractOrZero(B, Own.Count, B.binary(Op::Sub, B.constant(Type::U64, 0), Own.Begin));
  return B.binary(Op::Div, B.call(Intrinsic::Min, {Room, B.constant(Type::U64, INT64_MAX)}),
                  Group.Scale);
}

// A window usually begins before its base, so one unsigned comparison with a limit does for a whole
// group. Only an index that fails it is compared with each window.
void compareWithWindows(Context &C, const SpanGroup &Group, Stmts *Before, Stmts &Here) {
  Builder &B = C.B;
  Stmts Exactly;
  const Expr *Limit = nullptr;
  for (const Cluster &Own : clustersOf(C, Group)) {
    Exactly.push_back(compareExactly(C, Group, Own));
    const Expr *Next = limitOf(B, Group, Own);
    Limit = Limit ? B.call(Intrinsic::Min, {Limit, Next}) : Next;
  }
  if (!Before || Group.Members[0].Place->Mem->Space == Memory::Kind::Paged)
    return append(Here, std::move(Exactly));
  const Expr *Index = B.convert(Group.Index, Type::U64);
  if (!Group.Extra->isConst(0))
    Index = B.call(Intrinsic::Max, {Index, B.binary(Op::Add, Index, Group.Extra)});
  Here.push_back(
      Stmt::branch(B.binary(Op::Ge, Index, hold(B, Limit, "limit", *Before)), std::move(Exactly)));
}

// With exits, even a fixed bound may be one that the original loop never gets near.
bool endsSoon(Context &C, const Stmt &Loop) {
  const Expr *Count = C.T.Loops.lookup(Loop.Label).Count;
  if (Count && (C.IR.Exits.empty() || (Count->is(Op::Const) && Count->Imm < Fuel)))
    return true;
  if (Count && Count->Variable && Count->Variable->Definition)
    Count = Count->Variable->Definition;
  bool HasNarrowCounter = Count && Count->is(Op::TripCount) && sizeOf(Count->operand(0)->Ty) <= 4;
  return !hasLoop(Loop.Body) && (HasNarrowCounter || isBrief(C.B, Loop));
}

void pollInLoops(Context &C, Stmts &Body, bool UsesFuel) {
  Builder &B = C.B;
  Var *Steps = B.variable("steps", Type::U64);
  const Expr *Stop = B.call(Intrinsic::ReadStop, B.object(C.Status));
  const Expr *HasStopped = B.binary(Op::Ne, Stop, uint64_t{abi::Finished}), *Hopeless = HasStopped;
  if (UsesFuel)
    Hopeless = B.logicalOr(B.binary(Op::Gt, B.read(Steps), Fuel), Hopeless);
  bool Polls = false;
  auto MayTakeSeconds = [&](const Stmt &S) {
    const Expr *Count = C.T.Loops.lookup(S.Label).Count;
    return S.is(Stmt::Kind::Loop) && !(Count && Count->is(Op::Const)) && endsSoon(C, S);
  };
  transform(Body, [&](Stmt S, Stmts &Out) {
    bool IsMarked = S.is(Stmt::Kind::Loop) && S.Label == C.IR.Label;
    if (IsMarked && UsesFuel && Polls)
      S.Body.insert(S.Body.begin(), Stmt::assign(Steps, B.constant(Type::U64, 0)));
    // An inner loop may take seconds without polling, and a chunk has many of them.
    if (IsMarked && findStmt(S.Body, MayTakeSeconds))
      S.Body.insert(S.Body.begin(), Stmt::branch(HasStopped, {Stmt::stop(abi::GaveUp)}));
    if (S.is(Stmt::Kind::Loop) && !IsMarked && !endsSoon(C, S)) {
      Polls = true;
      S.Body.insert(S.Body.begin(), Stmt::branch(Hopeless, {Stmt::stop(abi::GaveUp)}));
      if (UsesFuel)
        S.Body.insert(S.Body.begin(), Stmt::assign(Steps, B.binary(Op::Add, B.read(Steps), 1)));
    }
    Out.push_back(std::move(S));
  });
}

} // namespace parloop::cpu
