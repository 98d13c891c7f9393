// The loop itself, in its general and its fast form, and the merging of reductions.
#include "compiler/cpu/Schedule.h"

#include "compiler/schedule/DeviceCode.h"
#include "compiler/schedule/Shares.h"

using namespace llvm;

namespace parloop::cpu {

/// A shorter inner level is not worth dividing, and may be unrolled if it is not.
static constexpr uint64_t MaxUnrangedCount = 16;
/// Chunks of the innermost level are whole turns of the widest vector loop.
static constexpr unsigned VectorGrain = 64;

Context::Context(Kernel &K, const Trace &T, const AccessesByMemory &Accesses, NativeLoop &Result)
    : K(K), B(K.B), T(T), Accesses(Accesses), Plan(Result.Plan), Values(Result.Values),
      Task(B.memory("task", Memory::Kind::Runtime)),
      Record(B.memory("record", Memory::Kind::Runtime)),
      Status(B.memory("status", Memory::Kind::Runtime)), Liberties(K.Liberties) {
  // Left to LLVM, what is fused might differ between a vector loop and its tail. And the guards of
  // reordered sums must see the infinities that the original never has.
  if (!Liberties.allowReassoc()) {
    Liberties.setAllowContract(false);
    Liberties.setNoInfs(false);
    Liberties.setNoNaNs(false);
  }
  for (const auto &[Mem, List] : Accesses)
    for (const AccessShape &A : List) {
      Shapes.resize(std::max<size_t>(Shapes.size(), A.Place->Access.Number));
      Shapes[A.Place->Access.Number - 1] = &A;
    }
  walk(ArrayRef(K.Body), [&](const Stmt &S) {
    if (S.is(Stmt::Kind::Grid))
      Grids.push_back(&S);
  });
  Plan.Accesses.resize(Shapes.size());
  Plan.Levels.resize(Grids.size());
  // Exits alone cause no speculation here, since they are tested first.
  Plan.Speculates = K.Speculates && (K.Exits.empty() || !K.Reductions.empty());
}

unsigned Context::argument(const Expr *Value) {
  if (!is_contained(Values, Value))
    Values.push_back(Value);
  return find(Values, Value) - Values.begin();
}

Polynomial Context::strideOf(const AccessShape &A, unsigned Label) const {
  return A.Offset.coefficientOf(B.read(T.Loops.at(Label).Iteration));
}

const Expr *Context::word(Memory *Mem, Type Ty, uint64_t Position) const {
  return B.load(Ty, B.constant(Type::I64, 8 * Position), {}, Mem);
}

const Expr *Context::rangeBegin(unsigned Level) const {
  return word(Task, Type::U64, offsetof(abi::Task, Begin) / 8 + Level);
}

const Expr *Context::rangeEnd(unsigned Level) const {
  return word(Task, Type::U64, offsetof(abi::Task, End) / 8 + Level);
}

/// How the `int` \p E moves with \p Grid, if it is a counter that is sure not to wrap.
static std::optional<Induction> asCounter(Builder &B, const Stmt &Grid, const Expr *E) {
  if (E->Ty != Type::I32 || !E->is(Op::Convert) || !mentions(E, Grid.Target))
    return std::nullopt;
  auto At = [&](uint64_t N) { return B.substitute(E, Grid.Target, B.constant(Type::U64, N)); };
  const Expr *Count = Grid.Value;
  if (Count->Variable && Count->Variable->Definition)
    Count = Count->Variable->Definition;
  Induction Moves;
  if (Count->is(Op::TripCount) && Count->operand(0)->Ty == Type::I32) {
    Moves = {Count->operand(0), B.convert(Count->operand(2), Type::I32)};
  } else if (Count->is(Op::Const) && isUInt<31>(Count->Imm) && At(0)->is(Op::Const) &&
             At(1)->is(Op::Const)) {
    Moves = {At(0), B.wrapping(Op::Sub, At(1), At(0))};
    auto Trips = static_cast<int64_t>(Count->Imm);
    if (!isInt<32>(Moves.Start->signedValue() + Trips * Moves.Step->signedValue()))
      return std::nullopt;
  } else {
    return std::nullopt;
  }
  return inductionAt(B, Moves, B.read(Grid.Target)) == E ? std::optional(Moves) : std::nullopt;
}

// A Grid computes its counters with wrapping arithmetic, which hides from LLVM that addresses are
// consecutive. So they become variables of their own again.
void rangeGrids(Context &C, Stmts &List, function_ref<bool(unsigned)> IsRanged) {
  Builder &B = C.B;
  transform(List, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Grid))
      return Out.push_back(std::move(S));
    bool Ranged = IsRanged(S.Number);
    const Expr *Index = B.read(S.Target);
    Var *End = B.variable("end", Type::U64);
    Out.push_back(Stmt::assign(End, Ranged ? C.rangeEnd(S.Number) : S.Value));
    Out.push_back(
        Stmt::assign(S.Target, Ranged ? C.rangeBegin(S.Number) : B.constant(Type::U64, 0)));
    Stmts Steps = {Stmt::assign(S.Target, B.binary(Op::Add, Index, 1))};
    DenseMap<const Expr *, Var *> Counters;
    rewriteExprs(B, S.Body, [&](const Expr *E) {
      std::optional<Induction> Moves = asCounter(B, S, E);
      if (!Moves)
        return E;
      Var *&Counter = Counters[E];
      if (!Counter) {
        Counter = B.variable("counter", E->Ty);
        Out.push_back(Stmt::assign(Counter, E));
        Steps.push_back(Stmt::assign(Counter, B.binary(Op::Add, B.read(Counter), Moves->Step)));
      }
      return B.read(Counter);
    });
    Out.push_back(Stmt::loop(S.Label, B.binary(Op::Lt, Index, B.read(End)), std::move(S.Body),
                             std::move(Steps)));
  });
}

/// The loop, once the probes have shown that it takes no exit.
static Stmts withoutExits(Context &C) {
  Stmts Body = C.K.Body;
  transform(Body, [](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Exit))
      Out.push_back(std::move(S));
  });
  if (C.Plan.Speculates)
    harden(C.B, Body);
  return Body;
}

// Records are merged in order, so a position need only say whether there was a change.
static void keepRecord(Context &C, Stmts &Body) {
  Builder &B = C.B;
  Stmts Start;
  if (C.K.Position)
    Start.push_back(Stmt::assign(C.K.Position, B.constant(Type::U64, 1)));
  unsigned Words = 0;
  for (const Reduction &R : C.K.Reductions) {
    startShare(B, R, Start);
    for (Var *V : R.state())
      Body.push_back(Stmt::store(C.word(C.Record, V->Ty, Words++), B.read(V)));
  }
  Body.insert(Body.begin(), Start.begin(), Start.end());
  C.Plan.RecordWords = Words;
}

Routine buildCombine(Context &C, ArrayRef<const Var *> Results) {
  Builder &B = C.B;
  if (C.K.Reductions.empty())
    return {};
  Var *Chunk = B.variable("chunk", Type::U64);
  const Expr *First = B.binary(Op::Mul, B.convert(B.read(Chunk), Type::I64), C.Plan.RecordWords);
  Stmts Body, Merge, Report;
  unsigned Words = 0;
  for (const Reduction &R : C.K.Reductions) {
    DenseMap<const Var *, const Expr *> Theirs;
    for (Var *V : R.state())
      Theirs[V] =
          B.load(V->Ty, B.binary(Op::Mul, B.binary(Op::Add, First, Words++), 8), {}, C.Record);
    startShare(B, R, Body);
    includeInitial(B, R, Report);
    Stmts Adopt;
    for (Var *V : R.Variables) {
      Adopt.push_back(Stmt::assign(V, Theirs[V]));
      if (const auto *Word = find(Results, V); Word != Results.end())
        Report.push_back(
            Stmt::store(C.word(C.Status, V->Ty, 1 + (Word - Results.begin())), B.read(V)));
    }
    Var *Key = R.Variables[0];
    if (R.Is == Reduction::Kind::Fold) {
      foldShare(B, R, [&](Var *V) { return Theirs[V]; }, Merge);
      continue;
    }
    const Expr *Wins = B.convert(Theirs[R.ChangedAt], Type::Bool);
    if (R.Is == Reduction::Kind::Best)
      Wins = B.logicalAnd(Wins, B.binary(R.Beats, Theirs[Key], B.read(Key)));
    Merge.push_back(Stmt::branch(Wins, std::move(Adopt)));
  }
  appendCountedLoop(B, Body, Chunk, B.constant(Type::U64, 0), C.rangeEnd(0),
                    B.constant(Type::U64, 1), std::move(Merge));
  append(Body, std::move(Report));
  return {std::move(Body)};
}

void classifyAccesses(Context &C) {
  using enum abi::AliasClass;
  auto ClassOf = [](const AccessShape &A) {
    Type Ty = A.Place->Ty;
    if (A.Place->Access.MayAlias || sizeOf(Ty) == 1)
      return Any;
    if (isFloat(Ty))
      return Ty == Type::F32 ? Float : Double;
    return sizeOf(Ty) == 2 ? Int16 : sizeOf(Ty) == 4 ? Int32 : Int64;
  };
  for (const auto &[Mem, List] : C.Accesses)
    if (C.K.StrictAliasing && (all_equal(map_range(List, ClassOf)) ||
                               none_of(List, [](const AccessShape &A) { return A.writes(); })))
      for (const AccessShape &A : List)
        C.Plan.Accesses[A.Place->Access.Number - 1].Class = ClassOf(A);
}

Routine buildGeneral(Context &C) {
  Routine R = {.Body = withoutExits(C), .AtomicUpdates = true};
  rangeGrids(C, R.Body, [](unsigned Level) { return Level == 0; });
  reorderSums(C, R);
  keepRecord(C, R.Body);
  return R;
}

/// A guess at what the launch will find. If it is wrong, the general form runs.
static bool looksIndependent(Context &C, const Stmt &Grid) {
  return all_of(C.Shapes, [&](const AccessShape *Write) {
    if (Write->Does != abi::AccessKind::Write)
      return true;
    Polynomial Stride = C.strideOf(*Write, Grid.Label);
    return !Stride.isZero() &&
           all_of(C.Accesses.find(Write->Place->Mem)->second, [&](const AccessShape &Other) {
             return Other.Linear &&
                    (Write->Offset - Other.Offset).dividedBy(Stride).value_or(0) == 0;
           });
  });
}

/// Returns false if some update cannot go to a copy.
static bool listUpdatedBases(Context &C) {
  MapVector<Memory *, unsigned> Bases = C.K.bases();
  MapVector<Memory *, abi::UpdatedBase> Found;
  walkAccesses(C.K.Body, [&](const Expr *Place, const Stmt *Writer) {
    if (Writer && Writer->is(Stmt::Kind::Update) && Writer->Combine != Combiner::Set)
      Found[Place->Mem] = {Bases[Place->Mem], static_cast<uint8_t>(toAbi(Place->Ty)),
                           static_cast<abi::UpdateKind>(Writer->Combine)};
  });
  if (any_of(Found.keys(), [](const Memory *Mem) { return Mem->Space == Memory::Kind::Paged; }))
    return false;
  append_range(C.Plan.Updated, make_second_range(Found));
  return true;
}

Routine buildFast(Context &C) {
  Routine R = {.Body = withoutExits(C), .AtomicUpdates = !listUpdatedBases(C)};
  bool Understood = none_of(C.Shapes, [](const AccessShape *A) {
    return A->Opaque || A->Place->Mem->Space == Memory::Kind::Paged;
  });
  bool HasInnerLoop = findStmt(C.K.loop().Body, [](const Stmt &S) { return S.isLoop(); });
  bool Updates = findStmt(R.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Update); });
  bool Ordered = any_of(C.K.Reductions, [](const Reduction &Kept) { return Kept.ChangedAt; });
  R.DisjointBases = C.Plan.AssumesDisjoint = Understood && HasInnerLoop;

  bool Divisible = true;
  for (auto [Level, Grid] : zip(C.Plan.Levels, C.Grids)) {
    bool IsMarked = Grid->Number == 0;
    bool IsShort = Grid->Value->is(Op::Const) && Grid->Value->Imm <= MaxUnrangedCount;
    Level.Independent = IsMarked || (Understood && !Updates && looksIndependent(C, *Grid));
    Divisible &= IsMarked || (Level.Independent && !IsShort && !Ordered);
    Level.Ranged = Divisible;
    if (!findStmt(Grid->Body, [](const Stmt &S) { return S.isLoop(); }))
      Level.Grain = VectorGrain;
    if (Level.Independent && !Updates)
      R.ParallelLoops.insert(Grid->Label);
  }
  if (Understood && !Updates && C.K.Reductions.empty())
    tileLevels(C, R);
  unrollWindows(C, R.Body);
  rangeGrids(C, R.Body, [&](unsigned Level) { return C.Plan.Levels[Level].Ranged; });
  reorderSums(C, R);
  keepRecord(C, R.Body);
  return R;
}

} // namespace parloop::cpu
