#include "compiler/cpu/nests/Tile.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/Partials.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace parloop::cpu {

static constexpr uint64_t LineBytes = 64, MaxUnrolledCount = 4;

Tile::Tile(Context &C, unsigned VectorBits)
    : C(C), B(C.B), VectorBits(VectorBits), Row(B.variable("row", Type::U64)),
      Strip(B.variable("strip", Type::U64)), Lane(B.variable("lane", Type::U64)),
      Active(B.variable("active", Type::Bool)), Condition(B.boolean(true)), Gains(Condition) {}

Memory *Tile::scratch(const Twine &Name, uint64_t Bytes) {
  Memory *New = B.memory(Name, Memory::Kind::Runtime, Bytes);
  Scratch[New] = ScratchBytes;
  ScratchBytes += alignTo(Bytes, LineBytes);
  return New;
}

void Tile::expectAtLeast(ArrayRef<Nest::Level> Levels, uint64_t Points) {
  const Expr *All = number(1);
  for (const Nest::Level &L : Levels)
    All = B.binary(Op::Mul, All, L.Count);
  Gains = B.logicalAnd(Gains, B.binary(Op::Ge, All, Points));
}

unsigned Tile::lanesOfVector(ArrayRef<Stmt> List) const {
  unsigned Size = 4;
  walk(List, [&](const Stmt &S) {
    walkOperands(S, [&](const Expr *E) {
      if (isFloat(E->Ty) || (E->is(Op::Load) && E->Ty != Type::Ptr))
        Size = std::max(Size, sizeOf(E->Ty));
    });
  });
  return VectorBits / 8 / Size;
}

Stmts Tile::count(Var *Counter, const Expr *To, uint64_t By, Stmts Inside) const {
  Stmts Out;
  appendCountedLoop(B, Out, Counter, number(0), To, number(By), std::move(Inside));
  Out.back().Unrolling = Stmt::Unroll::Never;
  return Out;
}

Stmts Tile::inLanes(unsigned Count, Stmts Inside) {
  Stmts Out = count(Lane, number(Count), 1, std::move(Inside));
  LaneLoops.insert(Out.back().Label);
  return Out;
}

void keepLoops(Context &C, Stmts &List) {
  DenseSet<unsigned> Short;
  walk(List, [&](const Stmt &S) {
    if (S.is(Stmt::Kind::For) && S.Value->is(Op::Const) && S.Value->Imm <= MaxUnrolledCount)
      Short.insert(S.Label);
  });
  rangeGrids(C, List, [](unsigned) { return false; });
  walk(List, [&](Stmt &S) {
    if (S.isLoop() && !Short.contains(S.Label))
      S.Unrolling = Stmt::Unroll::Never;
  });
}

void Tile::enter(Axis &Along, const Expr *First, const Expr *Size, Stmts &Out) {
  SmallVector<Nest::Level, 3> Whole;
  for (const Nest::Level &L : Along.Levels)
    Whole.push_back({L.Index, L.Count, B.constant(Type::U32, 0), B.convert(L.Count, Type::U32)});
  Along.All = collapse(B, Whole);
  Along.First = hold(B, First, "first", Out);
  Along.Size = hold(B, Size, "size", Out);
  if (Along.Most == 0 || Whole.size() == 1)
    return;
  // Vectors cannot divide.
  Var *Position = B.variable("position", Type::U64);
  Stmts Fill = locate(Along, B.read(Position));
  for (const Nest::Level &L : Whole) {
    Memory *Table = Along.Tables.emplace_back(scratch(L.Index->Name, 4ULL * Along.Most));
    Fill.push_back(Stmt::store(B.element(Type::U32, Table, B.read(Position)),
                               B.convert(B.read(L.Index), Type::U32)));
  }
  append(Out, count(Position, Along.Size, 1, std::move(Fill)));
}

Stmts Tile::locate(const Axis &Along, const Expr *Position) const {
  Stmts Out;
  for (auto [L, Table] : zip(Along.Levels, Along.Tables))
    Out.push_back(
        Stmt::assign(L.Index, B.convert(B.element(Type::U32, Table, Position), Type::U64)));
  if (!Out.empty() || Along.Levels.empty())
    return Out;
  Out.push_back(Stmt::assign(Along.All.Level.Index, B.binary(Op::Add, Along.First, Position)));
  append(Out, Along.All.Indices);
  return Out;
}

const Expr *Tile::laneExists(const Axis &Along, const Expr *From) {
  const Expr *Test = B.binary(Op::Lt, B.convert(B.read(Lane), Type::I32),
                              B.convert(B.binary(Op::Sub, Along.Size, From), Type::I32));
  if (CopiesWholeVectors)
    UsualTests.insert(Test);
  return Test;
}

const Expr *Tile::paddedSize(const Axis &Along) const {
  const Expr *Beyond = B.binary(Op::Add, Along.Size, Along.Grain - 1);
  return B.binary(Op::Mul, B.binary(Op::Div, Beyond, Along.Grain), Along.Grain);
}

/// Whether \p List has such a For at its top, or under the branches that end it.
static bool reaches(ArrayRef<Stmt> List, function_ref<bool(const Stmt &)> IsBlocked) {
  return any_of(List, IsBlocked) ||
         (!List.empty() && List.back().is(Stmt::Kind::If) && List.back().Other.empty() &&
          reaches(List.back().Body, IsBlocked));
}

void Tile::split(Stmts Whole, function_ref<bool(const Stmt &)> IsBlocked) {
  Segments.assign(1, {});
  for (ArrayRef<Stmt> List = Whole; !List.empty();) {
    const Stmt &S = List.consume_front();
    bool IsGuarded = Segments.back().IsGuarded;
    if (IsBlocked(S)) {
      Segments.push_back({{S}, true, IsGuarded});
      Segments.push_back({{}, false, IsGuarded});
    } else if (List.empty() && reaches(S, IsBlocked)) {
      Segments.back().Body.push_back(Stmt::assign(Active, S.Value));
      Segments.push_back({{}, false, true});
      List = S.Body;
    } else {
      Segments.back().Body.push_back(S);
    }
  }
  erase_if(Segments, [](const Segment &Part) { return Part.Body.empty(); });
}

Stmts Tile::guarded(const Segment &Part, Stmts Inside) const {
  return Part.IsGuarded ? Stmts{Stmt::branch(B.read(Active), std::move(Inside))} : Inside;
}

SmallVector<Var *> Tile::stateOf(const Segment &Part) const {
  VarSet Wanted = exposedIn(guarded(Part, Part.Body));
  SetVector<Var *> Own = assignedIn(Part.Body), Assigned;
  for (const Segment &Other : Segments) {
    if (&Other <= &Part) {
      Assigned.insert_range(assignedIn(Other.Body));
      continue;
    }
    VarSet Later = exposedIn(guarded(Other, Other.Body));
    for (const Var *V : Own)
      if (Later.test(V->Id))
        Wanted.set(V->Id);
  }
  return filter_to_vector(Assigned, [&](Var *V) {
    return Wanted.test(V->Id) && !Partials.contains(V) && Segments.size() + Part.IsBlocked > 1;
  });
}

// Rows are a little further apart than their length, which keeps them out of each other's sets.
const Expr *Tile::placeOf(Var *V, const Expr *InRow) {
  uint64_t Pitch = Columns.Most + LineBytes / sizeOf(V->Ty);
  Memory *&Array = Places[V];
  if (!Array)
    Array = scratch(V->Name, std::max(Rows.Most, 1U) * Pitch * sizeOf(V->Ty));
  return B.element(V->Ty, Array, B.binary(Op::Add, B.binary(Op::Mul, InRow, Pitch), column()));
}

/// \p Inside, with each of \p Kept taken from its place, and put back if it changes.
static Stmts keeping(Builder &B, ArrayRef<std::pair<Var *, const Expr *>> Kept, Stmts Inside,
                     function_ref<bool(Var *)> HasValue) {
  SetVector<Var *> Assigned = assignedIn(Inside);
  for (auto [V, Place] : Kept) {
    Inside.insert(Inside.begin(), Stmt::assign(V, HasValue(V) ? Place : B.constant(V->Ty, 0)));
    if (Assigned.contains(V))
      Inside.push_back(Stmt::store(Place, B.read(V)));
  }
  return Inside;
}

Stmts Tile::sweep(const Segment &Part, Stmts Inside) {
  bool HasRows = !Rows.Levels.empty();
  SmallVector<std::pair<Var *, const Expr *>> State;
  for (Var *V : stateOf(Part))
    State.push_back({V, placeOf(V, HasRows ? B.read(Row) : number(0))});
  auto IsEarlier = [&](Var *V) {
    return any_of(ArrayRef(Segments.data(), &Part + Part.IsBlocked),
                  [V](const Segment &Other) { return assignedIn(Other.Body).contains(V); });
  };
  Stmts Point = locate(Rows, B.read(Row));
  append(Point, locate(Columns, column()));
  keepLoops(C, Inside);
  append(Point, guarded(Part, std::move(Inside)));
  const Expr *Exists = laneExists(Columns, B.read(Strip));
  if (HasRows) {
    // A contraction computes with the padding too, where a stray denormal would be slow.
    Point = {Stmt::branch(B.binary(Op::Lt, B.read(Row), Rows.Size),
                          {Stmt::branch(Exists, std::move(Point))})};
    Point = count(Strip, paddedSize(Columns), Width, keeping(B, State, Point, IsEarlier));
    Point = count(Row, paddedSize(Rows), 1, std::move(Point));
  } else {
    Point = {Stmt::branch(Exists, keeping(B, State, Point, IsEarlier))};
    Point = count(Strip, Columns.Size, Width, std::move(Point));
  }
  return inLanes(Width, keeping(B, Partials.getArrayRef(), Point, [](Var *) { return true; }));
}

void Tile::reduceInLanes() {
  Stmts Start, Merge;
  auto Theirs = [this](Var *V) { return Partials.lookup(V); };
  for (const Reduction &R : C.IR.Reductions) {
    startPartial(B, R, Start);
    mergePartial(B, R, Theirs, MergeOrder::Sequential, Merge);
  }
  Stmts Fill = Start;
  for (auto [V, Place] : Partials)
    Fill.push_back(Stmt::store(Place, B.read(V)));
  Fill = count(Lane, number(Width), 1, std::move(Fill));
  Body.insert(Body.begin(), Fill.begin(), Fill.end());
  append(Body, std::move(Start));
  append(Body, count(Lane, number(Width), 1, std::move(Merge)));
}

void Tile::build(function_ref<Stmts(const Segment &)> Blocked) {
  SmallVector<Axis *> Used;
  for (Axis *Along : {&Batch, &Rows, &Columns})
    if (!Along->Levels.empty())
      Used.insert(Along->Levels[0].PerIteration ? Used.begin() : Used.end(), Along);
  for (auto [Position, Along] : enumerate(Used)) {
    const Expr *First = C.rangeBegin(Position);
    enter(*Along, First, B.binary(Op::Sub, C.rangeEnd(Position), First), Body);
    require(B.convert(Along->All.Level.Count, Type::Bool));
    Ranged.push_back(Along);
  }
  bool HasLanes = !Columns.Levels.empty();
  for (const Reduction &R : C.IR.Reductions)
    for (Var *V : HasLanes ? R.state() : SmallVector<Var *>())
      Partials[V] = B.element(V->Ty, scratch(V->Name, 8ULL * Width), B.read(Lane));

  Var *Item = B.variable("item", Type::U64);
  Stmts Each = locate(Batch, B.read(Item));
  for (const Segment &Part : Segments)
    append(Each, Part.IsBlocked ? Blocked(Part) : HasLanes ? sweep(Part, Part.Body) : Part.Body);
  append(Body, Batch.Levels.empty() ? Each : count(Item, Batch.Size, 1, Each));
  if (!Partials.empty())
    reduceInLanes();
}

} // namespace parloop::cpu
