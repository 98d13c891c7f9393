#include "compiler/cpu/Spans.h"

#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop::cpu {

/// Their product leaves room for sums in 64 bits. A longer loop counts as this long, which takes it
/// through more memory than a program has.
static constexpr uint64_t MaxSteps = 1ULL << 42;
static constexpr int64_t MaxSlope = 1 << 16;
static constexpr unsigned MaxFormulaSize = 64;

namespace {

/// If Guard holds, Place is about to be accessed at offsets from First to Extra more.
struct Span {
  const Expr *Place, *Guard, *First, *Extra;
};

/// A statement, and the spans that go before it.
struct Item {
  SmallVector<Span, 2> Spans;
  Stmt Itself;
};

using Slope = std::optional<int64_t>;

/// What changes from one pass through a loop to the next.
class Motion {
public:
  Motion(Builder &B, const Stmt &Loop) : B(B), Loop(Loop), Assigned(assignedIn(Loop)) {
    DenseMap<const Var *, unsigned> Assignments;
    walk(ArrayRef(Loop), [&](const Stmt &S) {
      ++Assignments[S.Target];
      if (S.writesMemory())
        Stored.insert(S.Place->Mem);
    });
    for (const Stmt &S : Loop.Other)
      if (S.is(Stmt::Kind::Assign) && Assignments[S.Target] == 1 && !isFloat(S.Target->Ty))
        addCounter(S);
  }

  bool isFixed(const Expr *E) const {
    return !contains(E, [this](const Expr *Part) {
      if (!Part->is(Op::Load))
        return Assigned.contains(Part->Variable) || isCallWith(Part, IntrinsicInfo::HasEffects);
      // A store through another base may be what makes such an address valid.
      return Stored.contains(Part->Mem) || Unsafe.contains(Part->Access.Number) ||
             (HasStored && Part->operand(0)->HasLoad);
    });
  }

  /// How much \p E grows with each pass: exactly, or if it has 64 bits modulo 2^64.
  Slope slopeOf(const Expr *E) const {
    if (isFixed(E))
      return 0;
    if (E->is(Op::Read))
      return Steps.contains(E->Variable) ? Slope(Steps.at(E->Variable)) : std::nullopt;
    if (isFloat(E->Ty) || E->Operands.empty() || isFloat(E->operand(0)->Ty))
      return std::nullopt;
    if (E->is(Op::Convert))
      return sizeOf(E->Ty) == 8 || preservesValue(E->operand(0)->Ty, E->Ty) ? slopeOf(E->operand(0))
                                                                            : std::nullopt;
    Slope Sum = sizeOf(E->Ty) == 8 || isSigned(E->Ty) ? slopeOfArithmetic(E) : std::nullopt;
    return Sum && std::abs(*Sum) <= MaxSlope ? Sum : std::nullopt;
  }

  /// How many passes follow the first, as a U64, given that the first test holds; null if unknown.
  const Expr *furtherPasses(bool MayWrap) const;

  /// The numbers of the reads that may not be made before the loop.
  DenseSet<unsigned> Unsafe;
  bool HasStored = false;

private:
  void addCounter(const Stmt &Step);
  Slope slopeOfArithmetic(const Expr *E) const;

  Builder &B;
  const Stmt &Loop;
  SetVector<Var *> Assigned;
  DenseSet<const Memory *> Stored;
  DenseMap<const Var *, int64_t> Steps;
};

class Placer {
public:
  Placer(Context &C, const SpanOptions &Options) : C(C), B(C.B), Options(Options) {}

  Stmts place(Stmts List, const Stmt *Loop) { return emit(collect(std::move(List), Loop), Loop); }

private:
  void addSpans(const Expr *E, const Expr *Guard, SmallVectorImpl<Span> &Spans);
  std::vector<Item> collect(Stmts List, const Stmt *Loop);
  void collectLoop(Item &Around);
  void hoist(const Stmt &Loop, Motion &Moves, std::vector<Item> &Body, SmallVectorImpl<Span> &Out);
  Stmts emit(std::vector<Item> Items, const Stmt *Loop);

  Context &C;
  Builder &B;
  const SpanOptions &Options;
};

} // namespace

void Motion::addCounter(const Stmt &Step) {
  const Expr *Old = B.read(Step.Target), *Test = Loop.Value;
  Slope By = (Polynomial::exact(Step.Value) - Polynomial::exact(Old)).asInteger();
  if (!By || Old->Ty == Type::Bool)
    return;
  By = SignExtend64(*By, 8 * sizeOf(Old->Ty));
  bool CannotOverflow = isSigned(Old->Ty) && isArithmetic(Step.Value->Code);
  bool StopsFirst =
      ((Test->is(Op::Lt) && By == 1) || (Test->is(Op::Gt) && By == -1)) && Test->operand(0) == Old;
  if (*By >= -MaxSlope && *By <= MaxSlope && (sizeOf(Old->Ty) == 8 || CannotOverflow || StopsFirst))
    Steps[Step.Target] = *By;
}

Slope Motion::slopeOfArithmetic(const Expr *E) const {
  if (E->is(Op::Field))
    return slopeOf(E->operand(0));
  if (E->is(Op::Mul)) {
    bool IsLeft = E->operand(0)->is(Op::Const);
    const Expr *Factor = E->operand(!IsLeft);
    if (!Factor->is(Op::Const) || !isInt<32>(Factor->signedValue()))
      return std::nullopt;
    Slope Inner = slopeOf(E->operand(IsLeft));
    return Inner ? Slope(*Inner * Factor->signedValue()) : Inner;
  }
  bool Adds = E->is(Op::Add) || E->is(Op::Index);
  if (!Adds && !E->is(Op::Sub) && !E->is(Op::Distance))
    return std::nullopt;
  Slope Left = slopeOf(E->operand(0)), Right = slopeOf(E->operand(1));
  return Left && Right ? Slope(Adds ? *Left + *Right : *Left - *Right) : std::nullopt;
}

const Expr *Motion::furtherPasses(bool MayWrap) const {
  const Expr *Test = Loop.Value;
  auto Breaks = [&](const Stmt &S) { return S.is(Stmt::Kind::Break) && S.Label == Loop.Label; };
  if ((!isOrdering(Test->Code) && !Test->is(Op::Ne)) || isFloat(Test->operand(0)->Ty) ||
      findStmt(Loop, Breaks) || findEscape(Loop))
    return nullptr;
  bool IsSwapped = isFixed(Test->operand(0));
  const Expr *Counter = Test->operand(IsSwapped), *Bound = Test->operand(!IsSwapped);
  Op Relation = IsSwapped ? swapped(Test->Code) : Test->Code;
  int64_t Step = slopeOf(Counter).value_or(0);
  if (Step == 0 || !isFixed(Bound) || (Relation != Op::Ne && isLess(Relation) != (Step > 0)))
    return nullptr;
  bool IsStrict = Relation != Op::Le && Relation != Op::Ge;
  uint64_t Stride = std::abs(Step);
  bool MeetsBound = Relation == Op::Ne || (IsStrict && Stride == 1);
  if (!MeetsBound && Counter->Ty != Type::Ptr && (MayWrap || !isSigned(Counter->Ty)))
    return nullptr;

  const Expr *From = B.convert(Counter, Type::U64), *To = B.convert(Bound, Type::U64);
  const Expr *Gap = Step > 0 ? B.binary(Op::Sub, To, From) : B.binary(Op::Sub, From, To);
  const Expr *Most = B.constant(Type::U64, MaxSteps);
  const Expr *Passes = B.binary(Op::Div, B.binary(Op::Sub, Gap, uint64_t{IsStrict}), Stride);
  if (sizeOf(Counter->Ty) == 8 || Relation == Op::Ne)
    Passes = B.call(Intrinsic::Min, {Passes, Most});
  if (Relation != Op::Ne || Stride == 1)
    return Passes;
  return B.select(B.binary(Op::Eq, B.binary(Op::Rem, Gap, Stride), uint64_t{0}), Passes, Most);
}

bool isBrief(Builder &B, const Stmt &Loop) {
  return Motion(B, Loop).furtherPasses(/*MayWrap=*/true) && sizeOf(Loop.Value->operand(0)->Ty) <= 4;
}

void Placer::addSpans(const Expr *E, const Expr *Guard, SmallVectorImpl<Span> &Spans) {
  if (!E->HasLoad)
    return;
  if (E->is(Op::Select)) {
    const Expr *Condition = E->operand(0);
    addSpans(Condition, Guard, Spans);
    addSpans(E->operand(1), B.logicalAnd(Guard, Condition), Spans);
    return addSpans(E->operand(2), B.logicalAnd(Guard, B.logicalNot(Condition)), Spans);
  }
  for (const Expr *Operand : E->Operands)
    addSpans(Operand, Guard, Spans);
  if (E->is(Op::Load) && E->Mem->holdsProgramData() && Options.IsWanted(E))
    Spans.push_back({E, Guard, E->operand(0), B.constant(Type::U64, 0)});
}

std::vector<Item> Placer::collect(Stmts List, const Stmt *Loop) {
  std::vector<Item> Items;
  for (Stmt &S : List) {
    Item &Next = Items.emplace_back(Item{{}, std::move(S)});
    Stmt &Own = Next.Itself;
    for (const Expr *E : {Own.Value, Own.Place})
      if (E)
        addSpans(E, B.boolean(true), Next.Spans);
    if (Own.is(Stmt::Kind::Loop)) {
      collectLoop(Next);
      continue;
    }
    Own.Body = place(std::move(Own.Body), Loop);
    Own.Other = place(std::move(Own.Other), Loop);
  }
  return Items;
}

/// \p Around has the spans of the loop's test, and gets those that can go before the loop.
void Placer::collectLoop(Item &Around) {
  const Stmt Loop = Around.Itself;
  Stmt &New = Around.Itself;
  Motion Moves(B, Loop);
  std::vector<Item> Body = collect(std::move(New.Body), &Loop);
  if (!all_of(Around.Spans,
              [&](const Span &S) { return Moves.isFixed(S.Guard) && Moves.isFixed(S.First); })) {
    Stmt Ends = Stmt::branch(B.logicalNot(std::exchange(New.Value, B.boolean(true))),
                             {Stmt::jump(Stmt::Kind::Break, Loop.Label)});
    Body.insert(Body.begin(), {std::exchange(Around.Spans, {}), std::move(Ends)});
  } else if (!Options.KeepsIterations || Loop.Label != C.IR.Label) {
    hoist(Loop, Moves, Body, Around.Spans);
  }
  New.Body = emit(std::move(Body), &Loop);
  New.Other = place(std::move(New.Other), &Loop);
}

void Placer::hoist(const Stmt &Loop, Motion &Moves, std::vector<Item> &Body,
                   SmallVectorImpl<Span> &Out) {
  const Expr *Passes = Moves.furtherPasses(Options.MayWrap);
  DenseMap<const Var *, const Expr *> Known;
  auto Expand = [&](const Expr *E) {
    return B.rewrite(E, [&](const Expr *Part) { return Known.lookup_or(Part->Variable, Part); });
  };
  auto MovesOut = [&](const Span &S) {
    const Expr *Guard = Expand(S.Guard), *First = Expand(S.First), *Extra = Expand(S.Extra);
    Slope Step = Moves.slopeOf(First);
    if (!Step || (*Step != 0 && !Passes) || !Moves.isFixed(Guard) || !Moves.isFixed(Extra)) {
      Moves.Unsafe.insert(S.Place->Access.Number);
      return false;
    }
    if (*Step != 0) {
      const Expr *Length = B.binary(Op::Mul, Passes, static_cast<uint64_t>(std::abs(*Step)));
      Extra = B.binary(Op::Add, Extra, Length);
      First = *Step < 0 ? B.wrapping(Op::Sub, First, Length) : First;
    }
    Out.push_back({S.Place, B.logicalAnd(Loop.Value, Guard), First, Extra});
    return true;
  };
  for (auto &[Spans, S] : Body) {
    erase_if(Spans, MovesOut);
    if (findEscape(S))
      return;
    const Expr *Value = S.is(Stmt::Kind::Assign) ? Expand(S.Value) : nullptr;
    for (const Var *V : assignedIn(S))
      Known.erase(V);
    if (Value && Value->Size <= MaxFormulaSize)
      Known[S.Target] = Value;
    Moves.HasStored |= findStmt(S, [](const Stmt &Inner) {
                         return Inner.writesMemory() && Inner.Place->Mem->holdsProgramData();
                       }) != nullptr;
  }
}

static const Expr *withoutCasts(const Expr *E) {
  while (E->is(Op::Convert) && sizeOf(E->operand(0)->Ty) == 8 && !isFloat(E->operand(0)->Ty))
    E = E->operand(0);
  return E;
}

/// A group with \p S as its only member.
static SpanGroup takeApart(Builder &B, const Span &S, const Expr *First) {
  SpanGroup::Member Own = {S.Place, B.constant(Type::U64, 0)};
  for (First = withoutCasts(First);;) {
    bool IsSum = First->is(Op::Add) || First->is(Op::Index);
    bool IsLeft = IsSum && First->operand(0)->Invariant;
    const Expr *Term = IsSum ? First->operand(!IsLeft) : nullptr;
    if (First->is(Op::Field) && isUInt<32>(First->Imm))
      Own.Fixed += static_cast<int64_t>(First->Imm);
    else if (Term && Term->is(Op::Const) && isInt<32>(Term->signedValue()))
      Own.Fixed += Term->signedValue();
    else if (Term && Term->Invariant)
      // The host computes it, since it may be needed where a division in it would trap.
      Own.Shift = B.wrapping(Op::Add, Own.Shift, B.argument("shift", Term));
    else
      break;
    First = withoutCasts(First->operand(IsLeft));
  }
  bool IsScaled = First->is(Op::Mul) && First->operand(1)->is(Op::Const) &&
                  !First->operand(1)->isConst(0) && isUInt<16>(First->operand(1)->Imm);
  const Expr *Index = IsScaled ? withoutCasts(First->operand(0)) : First;
  if (S.Extra->isConst(0) && Index->is(Op::Convert) &&
      is_contained({Type::I32, Type::U32}, Index->operand(0)->Ty))
    return {Index->operand(0), IsScaled ? First->operand(1)->Imm : 1, S.Extra, {Own}};
  return {B.convert(First, Type::I64), 1, S.Extra, {Own}};
}

/// Whether \p E may have another value after \p S.
static bool changes(const Stmt &S, const Expr *E) {
  return findStmt(S, [E](const Stmt &Inner) {
    auto IsOverwritten = [&](const Expr *Part) {
      return Part->is(Op::Load) &&
             (Part->Mem == Inner.Place->Mem ||
              (Part->Mem->holdsProgramData() && Inner.Place->Mem->holdsProgramData()));
    };
    return (Inner.Target && mentions(E, Inner.Target)) ||
           (Inner.writesMemory() && E->HasLoad && contains(E, IsOverwritten));
  });
}

Stmts Placer::emit(std::vector<Item> Items, const Stmt *Loop) {
  struct Guarded {
    const Expr *Guard;
    SpanGroup Group;
    size_t Before;
    /// Whatever comes next is sure to run too, so it may join.
    bool TakesMembers = true;
  };
  std::vector<Guarded> Groups;
  SmallVector<size_t> Open;
  // The variables that only widen a value, which makes the better index.
  SmallVector<std::pair<const Var *, const Expr *>> Widened;
  for (auto [Position, Next] : enumerate(Items)) {
    for (const Span &S : Next.Spans) {
      const Expr *First = S.First;
      for (auto [V, Value] : Widened)
        First = mentions(First, V) ? B.substitute(First, V, Value) : First;
      SpanGroup Own = takeApart(B, S, First);
      auto IsAlike = [&](const SpanGroup &Other) {
        return same(Other.Index, Own.Index) && Other.Scale == Own.Scale &&
               same(Other.Extra, Own.Extra);
      };
      auto Covers = [&](size_t Number) {
        const Guarded &G = Groups[Number];
        return IsAlike(G.Group) && (G.Guard->isConst(1) || same(G.Guard, S.Guard)) &&
               any_of(G.Group.Members,
                      [&](auto &Other) { return Other.hasBytesOf(Own.Members[0]); });
      };
      const auto *Found = find_if(Open, [&](size_t Number) {
        const Guarded &G = Groups[Number];
        return (G.TakesMembers && same(G.Guard, S.Guard) && IsAlike(G.Group)) ||
               (Options.JoinsRepeats && Covers(Number));
      });
      if (Found != Open.end()) {
        Groups[*Found].Group.Members.push_back(Own.Members[0]);
        continue;
      }
      Open.push_back(Groups.size());
      Groups.push_back({S.Guard, std::move(Own), Position});
    }
    const Stmt &S = Next.Itself;
    bool MayLeave = findEscape(S) ||
                    findStmt(S, [](const Stmt &Inner) { return Inner.is(Stmt::Kind::Return); });
    erase_if(Open, [&](size_t Number) {
      Guarded &G = Groups[Number];
      G.TakesMembers &= !MayLeave;
      return changes(S, G.Guard) || changes(S, G.Group.Index) || changes(S, G.Group.Extra);
    });
    erase_if(Widened, [&](auto Entry) {
      return assignedIn(S).contains(Entry.first) || changes(S, Entry.second);
    });
    if (S.is(Stmt::Kind::Assign) && S.Value->is(Op::Convert) && sizeOf(S.Value->Ty) == 8 &&
        isInteger(S.Value->Ty) && !mentions(S.Value, S.Target))
      Widened.emplace_back(S.Target, S.Value);
  }

  Stmts Out;
  ArrayRef<Guarded> Rest = Groups;
  for (auto [Position, Next] : enumerate(Items)) {
    for (; !Rest.empty() && Rest.front().Before == Position; Rest = Rest.drop_front()) {
      const Expr *Guard = Rest.front().Guard;
      if (!Guard->isConst(1))
        Out.push_back(Stmt::branch(Guard, {}));
      Options.Emit(Rest.front().Group, Loop, Guard->isConst(1) ? Out : Out.back().Body);
    }
    Out.push_back(std::move(Next.Itself));
  }
  return Out;
}

void placeSpans(Context &C, Stmts &Body, const SpanOptions &Options) {
  Body = Placer(C, Options).place(std::move(Body), nullptr);
}

const Expr *SpanGroup::position(Builder &B, const Expr *Value) const {
  return B.binary(Op::Mul, B.convert(Value, Type::U64), Scale);
}

const Expr *SpanGroup::offset(Builder &B, const Member &Own, const Expr *Value) const {
  return B.binary(Op::Add, position(B, Value),
                  B.binary(Op::Add, Own.Shift, static_cast<uint64_t>(Own.Fixed)));
}

// Where the index has 32 bits, a vector holds twice as many of them as of the offsets.
Extremes::Extremes(Builder &B, const SpanGroup &Group, Stmts &Before, Stmts &Here) : Whole(Group) {
  Type Ty = Group.Index->Ty;
  uint64_t Highest = isSigned(Ty) ? maxIntN(8 * sizeOf(Ty)) : maxUIntN(8 * sizeOf(Ty));
  auto Keep = [&](Intrinsic Id, uint64_t Start, const Expr *Value) {
    Var *Extreme = B.variable(infoOf(Id).Name, Ty);
    Before.push_back(Stmt::assign(Extreme, B.constant(Ty, Start)));
    Here.push_back(Stmt::assign(Extreme, B.call(Id, {B.read(Extreme), Value})));
    return B.read(Extreme);
  };
  const Expr *Low = Keep(Intrinsic::Min, Highest, Group.Index);
  const Expr *High =
      Keep(Intrinsic::Max, ~Highest,
           Group.Extra->isConst(0) ? Group.Index : B.wrapping(Op::Add, Group.Index, Group.Extra));
  Exist = B.binary(Op::Le, Low, High);
  Whole.Index = B.convert(Group.position(B, Low), Type::I64);
  Whole.Scale = 1;
  Whole.Extra = B.binary(Op::Sub, Group.position(B, High), Group.position(B, Low));
}

} // namespace parloop::cpu
