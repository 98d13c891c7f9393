// Makes the routines that run the loop as its normalised nests.
#include "compiler/cpu/lanes/Divergence.h"
#include "compiler/cpu/nests/Forms.h"
#include "compiler/transforms/nest/Normalize.h"
#include "compiler/transforms/simplify/Simplify.h"

#include <cmath>

using namespace llvm;

namespace parloop::cpu {

/// A longer body has work enough for one lane, and would take long to compile.
static constexpr unsigned MaxStatements = 400;
/// Fewer iterations than this cannot be shared evenly among the threads.
static constexpr uint64_t FewPoints = 64;
static constexpr double MaxUnrolledCount = 8;

void walkSureParts(const Expr *E, function_ref<void(const Expr *)> Visit) {
  Visit(E);
  for (const Expr *Operand : E->is(Op::Select) ? E->Operands.take_front() : E->Operands)
    walkSureParts(Operand, Visit);
}

/// Makes an assignment of \p S, if it is a branch that only chooses a subscript or a test.
static void makeSelection(Stmt &S, const Formulas &Known) {
  auto IsFormula = [](const Stmts &Side) {
    return Side.size() == 1 && Side[0].is(Stmt::Kind::Assign) && !Side[0].Value->HasLoad &&
           !isFloat(Side[0].Value->Ty);
  };
  if (!S.is(Stmt::Kind::If) || S.Value->HasLoad || !IsFormula(S.Body))
    return;
  Var *Chosen = S.Body[0].Target;
  const Expr *Otherwise = S.Other.empty() ? Known.of(Chosen) : nullptr;
  if (IsFormula(S.Other) && S.Other[0].Target == Chosen)
    Otherwise = S.Other[0].Value;
  if (Otherwise)
    S = Stmt::assign(Chosen, Known.builder().select(S.Value, S.Body[0].Value, Otherwise));
}

/// Spells addresses and tests in terms of the indices, so that each says what it depends on.
static void expandFormulas(Stmts &List, Formulas Known) {
  for (Stmt &S : List) {
    makeSelection(S, Known);
    if (S.is(Stmt::Kind::Loop))
      Known.enter(S);
    const Stmt Original = {.Is = S.Is, .Target = S.Target, .Value = S.Value};
    for (const Expr **E : {&S.Value, &S.Place})
      *E = *E ? Known.expand(*E) : nullptr;
    if (S.is(Stmt::Kind::For))
      Known.enter(S);
    expandFormulas(S.Body, Known);
    expandFormulas(S.Other, Known);
    Known.pass(S.is(Stmt::Kind::Assign) ? Original : S);
  }
}

static double ticksOf(ArrayRef<Stmt> List) {
  double Ticks = 0;
  for (const Stmt &S : List)
    Ticks += ownCostOf(S).CpuTicks +
             (S.isLoop() ? likelyTrips(S) : 1) * (ticksOf(S.Body) + ticksOf(S.Other));
  return Ticks;
}

/// Whether the loop can run without a test on the way, and keeps no order in a result.
static bool isPlain(Context &C) {
  unsigned Statements = 0;
  walk(C.Fast.Body, [&](const Stmt &) { ++Statements; });
  return Statements <= MaxStatements && !C.Plan.TestsExits && !C.Plan.Speculates && !C.IR.Position;
}

/// Formulas that follow the pointers to rows.
static Formulas followingRows(const Context &C) {
  auto Tables = std::make_shared<Formulas::Memories>();
  for (const AccessShape *A : C.Shapes)
    if (A->Place->Ty == Type::Ptr && !C.isWritten(A->Place->Mem))
      Tables->insert(A->Place->Mem);
  return Formulas(C.B, std::move(Tables));
}

/// Unrolls the loops that are short, and makes variables of the private arrays that they subscript.
/// In a nest that has been blocked by hand, those are the sums.
static void unrollArrays(Builder &B, Stmts &Body) {
  auto IsPrivate = [](const Expr *E) { return E->is(Op::Load) && !E->Mem->holdsProgramData(); };
  Stmts Unrolled = Body;
  transform(Unrolled, [&](Stmt S, Stmts &Out) {
    bool Subscripts = false;
    if (S.is(Stmt::Kind::For) && likelyTrips(S) <= MaxUnrolledCount && !hasLoop(S.Body) &&
        !findStmt(S.Body, std::mem_fn(&Stmt::isJump)))
      walkAccesses(S.Body, [&](const Expr *Place, const Stmt *) {
        Subscripts |= IsPrivate(Place) && mentions(Place, S.Target);
      });
    if (!Subscripts)
      return Out.push_back(std::move(S));
    for (uint64_t Number = 0; Number < S.Value->Imm; ++Number) {
      Stmts Copy = S.Body;
      rewriteExprs(B, Copy, [&](const Expr *E) {
        return E->reads(S.Target) ? B.constant(Type::U64, Number) : E;
      });
      append(Out, std::move(Copy));
    }
  });
  DenseMap<const Memory *, Type> Types;
  DenseMap<const Expr *, const Expr *> Variables;
  bool AreFixed = true;
  replacePlaces(B, Unrolled, [&](const Expr *Place) -> const Expr * {
    if (!IsPrivate(Place))
      return nullptr;
    AreFixed &= Place->operand(0)->is(Op::Const) &&
                Types.insert({Place->Mem, Place->Ty}).first->second == Place->Ty;
    const Expr *&Read = Variables[Place->Canonical];
    if (!Read)
      Read = B.read(B.variable(Place->Mem->Name, Place->Ty));
    Read->Variable->MayBeUninitialized = true;
    return Read;
  });
  if (AreFixed)
    Body = std::move(Unrolled);
}

/// Has the launch test that the counters of the levels do not wrap, so that no vector need.
static void boundCounters(Builder &B, NestRoutine &R, const Nest &N, const Stmts &Body) {
  for (const Nest::Level &L : N.Levels) {
    Divergence Along({}, L.Index);
    walkAccesses(Body, [&](const Expr *Place, const Stmt *) {
      walk(Place, [&](const Expr *E) {
        if (E->Ty != Type::I32 || !E->is(Op::Convert) || !Along.stepOf(E).value_or(0))
          return;
        const Expr *Start = B.substitute(E, L.Index, B.constant(Type::U64, 0));
        if (!Start->Invariant || !isInt<16>(*Along.stepOf(E)) || !R.Counters.insert(E).second)
          return;
        const Expr *Way = B.binary(Op::Mul, B.binary(Op::Sub, L.Count, 1), *Along.stepOf(E));
        const Expr *Last = B.wrapping(Op::Add, B.convert(Start, Type::I64), Way);
        R.Condition = B.logicalAnd(
            R.Condition, B.binary(Op::Eq, B.convert(B.convert(Last, Type::I32), Type::I64), Last));
      });
    });
  }
}

/// What the forms start from.
static Stmts prepare(Context &C, const Nest &N) {
  Stmts Body = guardedBody(N);
  // Once its temporaries are gone, a branch may turn out to be a formula too.
  expandFormulas(Body, followingRows(C));
  removeDeadCode(Body, C.IR.liveOut(), 0);
  expandFormulas(Body, followingRows(C));
  walk(Body, [&](Stmt &S) {
    if (int64_t Width = S.is(Stmt::Kind::For) ? windowWidth(C, S) : 0; Width > 0)
      S.Value = C.B.constant(Type::U64, Width);
  });
  unrollArrays(C.B, Body);
  removeDeadCode(Body, C.IR.liveOut(), 0);
  return Body;
}

/// The nest as it stands, for LLVM to vectorise its inner loops.
static void formLoops(Tile &T, const Routine &R, ArrayRef<Nest::Level> Levels, Stmts Body) {
  T.Batch.Levels.assign(Levels.begin(), Levels.end());
  rangeGrids(T.C, Body, [](unsigned) { return false; });
  reorderSumsIn(T.C, R, Body);
  T.Segments = {{std::move(Body)}};
  T.build(nullptr);
}

namespace {

/// From the least gain over Fast to the most.
enum class Form : uint8_t { Plain, Strips, Panels };

} // namespace

/// The check of the grid cannot see that the points of an iteration stay in one row behind a
/// pointer. A claim can, so one takes its place.
static void claimGridLevels(const LoopIR &IR, Nest &Whole) {
  for (Nest::Level &L : drop_begin(Whole.Levels))
    L.GridLevel.reset();
  Nest Guarded = Whole;
  Guarded.Body = guardedBody(Whole);
  if (std::optional<Claim> Apart = claimLevels(IR, Guarded))
    Whole.Claims.push_back(std::move(*Apart));
}

/// Packing is repaid over many rows. So where a launch has one or two, as for a vector times a
/// matrix, \p Panels runs as strips instead, which cut the nest in the same way.
static void addFewRows(Tile &Panels, const Nest &N, const Stmts &Body) {
  constexpr uint64_t FewRows = 2;
  Builder &B = Panels.B;
  const Expr *AreFew = B.binary(Op::Le, Panels.Rows.All.Level.Count, FewRows);
  if (AreFew->isConst(0) || !Panels.Batch.Levels.empty() || Panels.Columns.Levels.size() != 1 ||
      !Panels.C.IR.Reductions.empty())
    return;
  Tile Strips(Panels.C, Panels.VectorBits);
  if (!formStrips(Strips, N.Levels, Body, /*MustGain=*/true) ||
      !Strips.Columns.has(Panels.Columns.Levels[0].Index) ||
      Strips.Columns.Most < Panels.Columns.Most)
    return;
  Panels.Body = {Stmt::branch(AreFew, std::move(Strips.Body), std::move(Panels.Body))};
  Panels.require(Strips.Condition);
  Panels.LaneLoops.insert_range(Strips.LaneLoops);
  Panels.UsualTests.insert_range(Strips.UsualTests);
  for (const auto &Own : Strips.Scratch)
    Panels.Scratch.insert(Own);
  Panels.ScratchBytes = std::max(Panels.ScratchBytes, Strips.ScratchBytes);
}

static Form addStep(Context &C, NestRoutine &R, const Nest &N, const Stmts &Body) {
  std::optional<Tile> T;
  auto Fresh = [&]() -> Tile & { return T.emplace(C, R.VectorBits); };
  Form Chosen = Form::Plain;
  if (formPanels(Fresh(), N.Levels, Body) && T->mayApply())
    Chosen = Form::Panels;
  else if (formStrips(Fresh(), N.Levels, Body, /*MustGain=*/true) && T->mayApply())
    Chosen = Form::Strips;
  else if (!formStrips(Fresh(), N.Levels, Body, /*MustGain=*/false) || !T->mayApply())
    formLoops(Fresh(), R, N.Levels, Body);

  if (Chosen == Form::Panels)
    addFewRows(*T, N, Body);

  Builder &B = C.B;
  boundCounters(B, R, N, Body);
  const Expr *Step = C.word(C.Task, Type::U64, offsetof(abi::Task, Step) / 8);
  R.Body.push_back(Stmt::branch(B.binary(Op::Eq, Step, R.Steps.size()), std::move(T->Body)));
  std::vector<NestRoutine::Level> &Cuts = R.Steps.emplace_back();
  for (const Axis *Along : T->Ranged)
    Cuts.push_back({Along->All.Level.Count,
                    {.Ranged = true,
                     .Tile = Along->Most,
                     .Grain = Along->Grain,
                     .Overhead = Along->Overhead}});
  R.Condition = B.logicalAnd(R.Condition, B.logicalAnd(N.Applies, T->Condition));
  R.Gains = B.logicalAnd(R.Gains, T->Gains);
  R.IndependentLevels |= gridLevelsOf(N);
  append_range(R.Claims, N.Claims);
  R.LaneLoops.insert_range(T->LaneLoops);
  R.UsualTests.insert_range(T->UsualTests);
  R.Scratch.insert_range(T->Scratch);
  R.ScratchBytes = std::max(R.ScratchBytes, T->ScratchBytes);
  return Chosen;
}

/// Fills \p R with a step for each of \p Parts. Returns the form in which most time is spent.
static Form addSteps(Context &C, NestRoutine &R, ArrayRef<Nest> Parts) {
  R = NestRoutine(R.Name, R.VectorBits);
  R.Condition = R.Gains = C.B.boolean(true);
  R.DisjointBases = true;
  R.Spills = C.Fast.Spills;
  std::pair<double, Form> Longest = {0, Form::Plain};
  for (const Nest &N : Parts) {
    Stmts Body = prepare(C, N);
    double Ticks = ticksOf(Body) * std::pow(likelyTrips({}), N.Levels.size());
    Longest = std::max(Longest, {Ticks, addStep(C, R, N, Body)});
  }
  return R.Condition->isConst(0) ? Form::Plain : Longest.second;
}

/// An invariant: Fast would leave threads idle, since it cannot divide all the levels of \p N.
static const Expr *isTooNarrow(Context &C, const Nest &N) {
  Builder &B = C.B;
  const Expr *Divided = B.constant(Type::U64, 1), *Others = Divided;
  for (const Nest::Level &L : N.Levels) {
    const Expr *&Points = L.GridLevel && C.Levels[*L.GridLevel].Ranged ? Divided : Others;
    Points = B.binary(Op::Mul, Points, L.Count);
  }
  return B.logicalAnd(B.binary(Op::Ge, Others, FewPoints), B.binary(Op::Lt, Divided, FewPoints));
}

void scheduleNests(Context &C) {
  // The checks of updates tell only the iterations of the marked loop apart.
  bool Updates = !C.Plan.Updated.empty(), HasRows = !isUnderstood(C);
  if (!isPlain(C) || (Updates && (C.Grids.size() > 1 || HasRows)))
    return;
  auto [Whole, Split] = normalize(C.Loop, C.Fast.Body, C.rangeBegin(0), C.rangeEnd(0), {},
                                  Updates ? Splitting::Never : Splitting::WithoutScratch);
  if (Updates && Whole.Levels.size() > 1)
    return;
  if (HasRows)
    claimGridLevels(C.IR, Whole);
  // Nests compare no reads, so they need a probe. That, or another pass over the data for each
  // part, is repaid only by a contraction.
  bool NeedsProbe = any_of(C.Plan.Accesses, std::mem_fn(&abi::NativeAccess::IsCompared));
  for (NestRoutine *R : {&C.FastNests, &C.WidestNests}) {
    Form Chosen = addSteps(C, *R, Whole);
    if (Chosen != Form::Panels && Split) {
      NestRoutine Parts = *R;
      if (addSteps(C, Parts, Split->Parts) == Form::Panels)
        std::tie(*R, Chosen) = std::pair(std::move(Parts), Form::Panels);
    }
    if (Chosen == Form::Plain)
      R->Gains = C.B.logicalAnd(R->Gains, isTooNarrow(C, Whole));
    // What gains only threads is not worth compiling twice.
    if ((NeedsProbe && Chosen != Form::Panels) || R->Condition->isConst(0) ||
        R->Gains->isConst(0) || (Chosen == Form::Plain && (R == &C.WidestNests || HasRows)))
      R->Body.clear();
  }
}

} // namespace parloop::cpu
