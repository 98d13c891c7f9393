// The loop itself, in its general and its fast form, and the merging of reductions.
#include "compiler/cpu/Schedule.h"

#include "compiler/analysis/Dependence.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/plan/Updates.h"
#include "compiler/transforms/Partials.h"

using namespace llvm;

namespace parloop::cpu {

/// A shorter inner level is not worth dividing, and may be unrolled if it is not.
static constexpr uint64_t MaxUnrangedCount = 16;
/// Chunks of the innermost level are whole iterations of the widest vector loop.
static constexpr unsigned VectorGrain = 64;

static FloatFreedom findFreedom(const LoopIR &IR) {
  FloatFreedom Allowed = {.FastMath = IR.Floats.FastMath};
  // Left to LLVM, what is fused might differ between a vector loop and its tail. And the guards of
  // reordered sums must see the infinities that the original never has.
  if (!Allowed.FastMath.allowReassoc()) {
    Allowed.FastMath.setAllowContract(false);
    Allowed.FastMath.setNoInfs(false);
    Allowed.FastMath.setNoNaNs(false);
  }
  return Allowed;
}

Context::Context(const ParallelLoop &Loop, PlanBuilder &Plans)
    : Loop(Loop), IR(Loop.IR), B(IR.B), T(Loop.T), Accesses(Loop.Accesses), Bases(IR.bases()),
      Plans(Plans), Plan(Plans.Plan.Native),
      // PARLOOP_VERIFY tests what the user has promised.
      NeedsChecks(IR.speculates() || IR.Options.Promised || needsInspector(Accesses)),
      Floats(findFreedom(IR)), Task(B.memory("task", Memory::Kind::Runtime)),
      Record(B.memory("record", Memory::Kind::Runtime)),
      Status(B.memory("status", Memory::Kind::Runtime)),
      Windows(B.memory("windows", Memory::Kind::Runtime)),
      Missed(B.memory("missed", Memory::Kind::Runtime)),
      Watched(B.memory("watched", Memory::Kind::Runtime)) {
  for (const auto &[Mem, List] : Accesses)
    for (const AccessShape &A : List) {
      Shapes.resize(std::max<size_t>(Shapes.size(), A.Place->Access.Number));
      Shapes[A.Place->Access.Number - 1] = &A;
    }
  walk(ArrayRef(IR.Body), [&](const Stmt &S) {
    if (S.is(Stmt::Kind::For))
      Grids.push_back(&S);
  });
  Plan.Accesses.resize(Shapes.size());
  Levels.resize(Grids.size());
  Plan.Speculates = IR.HasSpeculativeReduction;
}

unsigned Context::argument(const Expr *Value) {
  if (!is_contained(Arguments, Value)) {
    Arguments.push_back(Value);
    Plan.Arguments.push_back(Plans.setupNode(Value));
  }
  return find(Arguments, Value) - Arguments.begin();
}

bool Context::isWritten(Memory *Mem) const {
  return any_of(Accesses.find(Mem)->second, [](const AccessShape &A) { return A.writes(); });
}

Polynomial Context::strideOf(const AccessShape &A, unsigned Label) const {
  return A.Offset.coefficientOf(B.read(T.Loops.at(Label).Iteration));
}

const Expr *Context::word(Memory *Mem, Type Ty, uint64_t Position) const {
  return B.load(Ty, B.constant(Type::I64, 8 * Position), {}, Mem);
}

const Expr *Context::visit(const Expr *Place, const Expr *Offset, const Expr *Operand,
                           Stmts &Out) const {
  const Expr *Base = Place->Mem->Address, *Number = B.constant(Type::U64, Place->Access.Number - 1);
  const Expr *Address = hold(B, Base ? B.wrapping(Op::Add, Offset, Base) : Offset, "address", Out);
  const Expr *Call = B.call(Intrinsic::Visit, {Number, B.read(IR.loop().Target), Address, Operand});
  // The runtime knows why, so the routine has nothing to add.
  Out.push_back(Stmt::branch(
      B.convert(B.element(Type::U8, Watched, Number), Type::Bool),
      {Stmt::assign(Address->Variable, Call),
       Stmt::branch(B.binary(Op::Eq, Address, uint64_t{0}), {Stmt::stop(abi::GaveUp)})}));
  return Address;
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

// A For computes its counters with wrapping arithmetic, which hides from LLVM that addresses are
// consecutive. So they become variables of their own again.
/// Whether \p Loop looks like SIMD code, whose lanes may alias anything, for records so wide that
/// vectors across iterations would need gathers. Joining its own lanes again is many times as fast.
static bool hasOwnVectors(const Stmt &Loop) {
  constexpr size_t MostInterleaved = 8;
  DenseMap<const Memory *, DenseSet<const Expr *>> Lanes;
  bool IsWide = false;
  walkAccesses(Loop.Body, [&](const Expr *Place, const Stmt *) {
    if (isFloat(Place->Ty) && Place->Access.MayAlias && Place->Mem->holdsProgramData() &&
        Lanes[Place->Mem].insert(Place->Canonical).second)
      IsWide |= Lanes[Place->Mem].size() > MostInterleaved;
  });
  auto IsCostly = [](const Expr *E) {
    return E->is(Op::Call) && infoOf(E->callee()).OnHost == IntrinsicInfo::HostForm::Vector;
  };
  return IsWide && !findStmt(Loop.Body,
                             [&](const Stmt &S) { return S.Value && contains(S.Value, IsCostly); });
}

void rangeGrids(Context &C, Stmts &List, function_ref<bool(unsigned)> IsRanged) {
  Builder &B = C.B;
  transform(List, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::For))
      return Out.push_back(std::move(S));
    bool Ranged = IsRanged(S.Level);
    const Expr *Index = B.read(S.Target);
    Var *End = B.variable("end", Type::U64);
    Out.push_back(Stmt::assign(End, Ranged ? C.rangeEnd(S.Level) : S.Value));
    Out.push_back(
        Stmt::assign(S.Target, Ranged ? C.rangeBegin(S.Level) : B.constant(Type::U64, 0)));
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
    if (hasOwnVectors(Out.back()))
      Out.back().Unrolling = Stmt::Unroll::Never;
  });
}

// Records are merged in order, so a position need only say whether there was a change.
static void keepRecord(Context &C, Stmts &Body) {
  Builder &B = C.B;
  Stmts Start;
  if (C.IR.Position)
    Start.push_back(Stmt::assign(C.IR.Position, B.constant(Type::U64, 1)));
  for (const Reduction &R : C.IR.Reductions) {
    startPartial(B, R, Start);
    for (Var *V : R.state())
      Body.push_back(
          Stmt::store(recordWord(C.IR, C.Record, B.constant(Type::I64, 0), V), B.read(V)));
  }
  Body.insert(Body.begin(), Start.begin(), Start.end());
}

void combineRecords(Context &C) {
  Builder &B = C.B;
  Routine *Iterating[] = {&C.General, &C.Fast, &C.Track, &C.FastNests, &C.WidestNests};
  for (Routine *R : Iterating)
    R->Reached = Stage::Routine;
  C.Combine.Reached = Stage::Routine;
  if (C.IR.Reductions.empty())
    return;
  for (Routine *R : Iterating)
    if (!R->Body.empty())
      keepRecord(C, R->Body);
  C.Plan.RecordWords = recordWords(C.IR);

  Var *Chunk = B.variable("chunk", Type::U64);
  auto Theirs = [&](Var *V) { return recordWord(C.IR, C.Record, B.read(Chunk), V); };
  Stmts &Body = C.Combine.Body, Merge, Report;
  for (const Reduction &R : C.IR.Reductions) {
    startPartial(B, R, Body);
    mergePartial(B, R, Theirs, MergeOrder::Sequential, Merge);
    reportResult(C.IR, R, C.Status, Report);
  }
  appendCountedLoop(B, Body, Chunk, B.constant(Type::U64, 0), C.rangeEnd(0),
                    B.constant(Type::U64, 1), std::move(Merge));
  append(Body, std::move(Report));
}

void classifyAccesses(Context &C) {
  auto ClassOf = [](const AccessShape &A) { return aliasClassOf(A.Place); };
  for (const auto &[Mem, List] : C.Accesses)
    if (C.IR.Options.StrictAliasing &&
        (all_equal(map_range(List, ClassOf)) ||
         none_of(List, [](const AccessShape &A) { return A.writes(); })))
      for (const AccessShape &A : List)
        C.Plan.Accesses[A.Place->Access.Number - 1].Class = ClassOf(A);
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

static void listUpdatedBases(Context &C) {
  MapVector<Memory *, abi::UpdatedBase> Found;
  walkAccesses(C.IR.Body, [&](const Expr *Place, const Stmt *Writer) {
    if (Writer && Writer->is(Stmt::Kind::Update) && Writer->Combine != Combiner::Set)
      Found[Place->Mem] = {C.Bases.lookup(Place->Mem), static_cast<uint8_t>(toAbi(Place->Ty)),
                           toUpdateKind(Writer->Combine)};
  });
  append_range(C.Plan.Updated, make_second_range(Found));
}

bool isUnderstood(const Context &C) {
  return none_of(C.Shapes,
                 [](const AccessShape *A) { return A->Place->Mem->Space == Memory::Kind::Paged; });
}

static bool hasUpdates(const Context &C) {
  return findStmt(C.IR.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Update); });
}

/// A guess at whether the launch could run a chunk again, if a thread's copy of a sum overflows. It
/// can afford to save one element for each inner loop, which then keeps its vectors.
static bool looksRepeatable(const Context &C) {
  bool IsNest = hasLoop(C.IR.loop().Body);
  return all_of(C.Shapes, [&](const AccessShape *A) {
    if (A->Does != abi::AccessKind::Write)
      return true;
    auto Writes = [](const AccessShape &Other) { return Other.writes(); };
    auto IsZero = [](const Polynomial &Stride) { return Stride.isZero(); };
    return isUnderstood(C) && !A->Opaque &&
           (all_of(C.Accesses.find(A->Place->Mem)->second, Writes) ||
            (IsNest && all_of(A->InnerStrides, IsZero)));
  });
}

void chooseLevels(Context &C) {
  Routine &R = C.Fast;
  C.General.AtomicUpdates = true;
  listUpdatedBases(C);
  C.General.Spills = C.Track.Spills = !C.Plans.Plan.SharedSums.empty();
  R.Spills = C.Plan.FastSpills = C.General.Spills && !looksRepeatable(C);
  bool Understood = isUnderstood(C), Updates = hasUpdates(C);
  bool Ordered = any_of(C.IR.Reductions, [](const Reduction &Kept) { return Kept.ChangedAt; });
  R.DisjointBases = Understood && hasLoop(C.IR.loop().Body);

  bool Divisible = true;
  for (auto [Level, Grid] : zip(C.Levels, C.Grids)) {
    bool IsMarked = Grid->Level == 0;
    bool IsShort = Grid->Value->is(Op::Const) && Grid->Value->Imm <= MaxUnrangedCount;
    Level.Independent = IsMarked || (Understood && !Updates && looksIndependent(C, *Grid));
    Divisible &= IsMarked || (Level.Independent && !IsShort && !Ordered);
    Level.Ranged = Divisible;
    if (!hasLoop(Grid->Body))
      Level.Grain = VectorGrain;
    if (Level.Independent && !Updates)
      R.ParallelLoops.insert(Grid->Label);
  }
  R.MayInterchange = Understood && !Updates && C.IR.Reductions.empty() && !C.Plan.TestsExits;
}

void rangeLevels(Context &C) {
  rangeGrids(C, C.General.Body, [](unsigned Level) { return Level == 0; });
  rangeGrids(C, C.Fast.Body, [&](unsigned Level) { return C.Levels[Level].Ranged; });
}

} // namespace parloop::cpu
