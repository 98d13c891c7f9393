// Turns counted loops into grid levels.
#include "compiler/transforms/parallelize/Grids.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/parallelize/Bounds.h"
#include "compiler/transforms/parallelize/Parallelize.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop {

static std::string counterOf(const Stmt &Loop, const MapVector<Var *, Induction> &Inductions) {
  for (const Var *V : Inductions.keys())
    if (mentions(Loop.Value, V))
      return V->Name;
  return "i";
}

Stmt toFor(Builder &B, Stmt Loop, const MapVector<Var *, Induction> &Inductions, const Expr *Count,
           ForKind Runs) {
  Var *Iteration = B.variable(counterOf(Loop, Inductions) + "_index", Type::U64);
  Stmts Body;
  for (const auto &[V, Moves] : Inductions)
    Body.push_back(Stmt::assign(V, inductionAt(B, Moves, B.read(Iteration)), Loop.Where));
  unsigned Next = B.label();
  walk(Loop.Body, [&](Stmt &S) {
    if (S.is(Stmt::Kind::Continue) && S.Label == Loop.Label)
      S = Stmt::jump(Stmt::Kind::Break, Next);
  });
  Body.push_back(Stmt::block(Next, std::move(Loop.Body)));
  append(Body, std::move(Loop.Other));
  return {.Is = Stmt::Kind::For,
          .Runs = Runs,
          .Label = Loop.Label,
          .Target = Iteration,
          .Value = Count,
          .Body = std::move(Body),
          .Where = Loop.Where};
}

MapVector<Var *, Induction> saveStarts(Builder &B, const LoopSummary &Summary, Stmts &Out) {
  MapVector<Var *, Induction> Inductions;
  for (auto [V, Moves] : Summary.Inductions) {
    Var *First = B.variable(V->Name + "_first", V->Ty);
    Out.push_back(Stmt::assign(First, B.read(V)));
    Inductions[V] = {B.read(First), Moves.Step};
  }
  return Inductions;
}

static void makeGrid(LoopIR &IR, Stmt &Loop, const MapVector<Var *, Induction> &Inductions,
                     const LoopSummary &Summary) {
  IR.Counters.push_back(counterOf(Loop, Inductions));
  Loop = toFor(IR.B, std::move(Loop), Inductions, Summary.Count, ForKind::Parallel);
  Loop.Level = IR.Counters.size() - 1;
}

static Refusal whyUncounted(const Stmt &Loop, const LoopSummary &Summary) {
  SetVector<Var *> Stepped = assignedIn(Loop.Other);
  for (Var *V : assignedIn(Loop)) {
    if (!mentions(Loop.Value, V) || Summary.Inductions.contains(V))
      continue;
    auto Assigns = [V](const Stmt &S) { return S.Target == V; };
    Site Where = findStmt(Loop, Assigns)->Where;
    bool IsCounter = Stepped.contains(V) || Summary.Inductions.empty();
    return {IsCounter ? Reason::IrregularStep : Reason::ChangingBound, V->Name, Where};
  }
  Refusal Why = {Reason::NotCounted};
  walk(Loop.Value, [&](const Expr *E) {
    if (E->is(Op::Load) && E->operand(0)->Invariant)
      Why = {Reason::ChangingBound, nameAt(E->operand(0)), E->Access.Where};
  });
  return Why;
}

const Expr *inIteration(Builder &B, const LoopSummary &Loop, const Expr *E, const Expr *Number) {
  return B.rewrite(E, [&](const Expr *Part) {
    const Var *V = Part->Variable;
    if (V == Loop.Iteration)
      return Number;
    bool Defined = V && V->Role == Var::Kind::Symbol && V->Definition;
    return Defined ? inIteration(B, Loop, V->Definition, Number) : Part;
  });
}

/// Works out afresh what the last iteration has left in a variable, as with `j = i++`.
static void recomputeLaggingCounters(LoopIR &IR, const LoopSummary &Summary) {
  Builder &B = IR.B;
  Stmt &Grid = IR.loop();
  const Expr *Index = B.read(Grid.Target);
  VarSet Carried = exposedIn(Grid.Body);
  for (const Cell &C : IR.Cells) {
    if (!Carried.test(C.Variable->Id) || !C.Final || !Summary.Ends.contains(C.Variable))
      continue;
    const Expr *Left =
        inIteration(B, Summary, Summary.Ends.lookup(C.Variable), B.binary(Op::Sub, Index, 1));
    // An exit may have guarded a division.
    auto Divides = [](const Expr *E) {
      return (E->is(Op::Div) || E->is(Op::Rem)) && !E->operand(1)->is(Op::Const);
    };
    if (B.substitute(Left, Grid.Target, Summary.Count)->Invariant && !contains(Left, Divides))
      Grid.Body.insert(Grid.Body.begin(),
                       Stmt::assign(C.Variable,
                                    B.select(B.convert(Index, Type::Bool), Left, C.Initial),
                                    Grid.Where));
  }
}

Outcome countIterations(LoopIR &IR) {
  Trace T = traceLoop(IR);
  Stmt &Loop = IR.Body.front();
  auto IsAssignment = [](const Stmt &S) { return S.is(Stmt::Kind::Assign); };
  if (!Loop.is(Stmt::Kind::Loop) || !all_of(drop_begin(IR.Body), IsAssignment))
    return Refusal{Reason::NotCounted};
  for (const Stmts *Part : {&Loop.Body, &Loop.Other})
    if (!Part->empty() && Part->back().is(Stmt::Kind::Exit) && !findEscape(*Part))
      return Refusal{Reason::AlwaysExits, IR.Exits[Part->back().ExitIndex].Clause,
                     IR.Exits[Part->back().ExitIndex].Where};
  if (!T.Loops[IR.Label].Count) {
    Refusal Why = whyUncounted(Loop, T.Loops[IR.Label]);
    std::optional<Trace> Recounted = workOutCount(IR);
    if (!Recounted)
      return Why;
    T = std::move(*Recounted);
  }
  LoopSummary &Summary = T.Loops[IR.Label];

  // What follows the loop is the decrement of a test such as `i-- > 0`.
  SetVector<Var *> Afterwards = assignedIn(ArrayRef(IR.Body).drop_front());
  for (Cell &C : IR.Cells) {
    const Expr *Final = T.Finals.lookup(C.Variable);
    if (!Final->Invariant && Afterwards.contains(C.Variable))
      return Refusal{Reason::NotCounted};
    if (!Final->Invariant)
      Final = inIteration(IR.B, Summary, Summary.Ends[C.Variable],
                          IR.B.binary(Op::Sub, Summary.Count, 1));
    C.Final = Final->Invariant ? Final : nullptr;
  }
  MapVector<Var *, Induction> Inductions = Summary.Inductions;
  Inductions.remove_if([](const auto &Entry) { return !Entry.second.Start->Invariant; });
  IR.Body.resize(1);
  makeGrid(IR, IR.loop(), Inductions, Summary);
  recomputeLaggingCounters(IR, Summary);
  cleanUp(IR);
  IR.Reached = Stage::Counted;
  return std::nullopt;
}

namespace {

class Joiner {
public:
  explicit Joiner(LoopIR &IR) : IR(IR), T(traceLoop(IR)) {
    for (const Var *V : IR.liveOut())
      Results.insert(V);
  }

  /// Joins the loop that ends \p List, if every thread may repeat what comes before it.
  Stmt *join(Stmts &List) {
    if (List.empty() ||
        findStmt(ArrayRef(List).drop_back(), [this](const Stmt &S) { return !isRepeatable(S); }))
      return nullptr;
    Stmt &Last = List.back();
    if (Last.is(Stmt::Kind::If) && Last.Other.empty())
      return join(Last.Body);
    if (!Last.is(Stmt::Kind::Loop) || !carriesNothing(Last) || writesOnePlace(Last))
      return nullptr;

    const LoopSummary &Summary = T.Loops[Last.Label];
    Stmt Loop = std::move(Last);
    List.pop_back();
    makeGrid(IR, Loop, saveStarts(IR.B, Summary, List), Summary);
    return &List.emplace_back(std::move(Loop));
  }

private:
  bool isRepeatable(const Stmt &S) const {
    return !S.isLoop() && !S.isJump() && !Results.contains(S.Target) &&
           !(S.writesMemory() && S.Place->Mem->holdsProgramData());
  }

  /// As in `c[i] += a[i][k]`, which no launch would find independent.
  bool writesOnePlace(const Stmt &Loop) const {
    const Var *Iteration = T.Loops.at(Loop.Label).Iteration;
    return any_of(T.Events, [&](const Event &E) {
      return E.Does == abi::AccessKind::Write && !T.isOpaque(E.Value) &&
             !dependsOn(E.Value, Iteration);
    });
  }

  bool carriesNothing(const Stmt &Loop) {
    LoopSummary &Summary = T.Loops[Loop.Label];
    if (!Summary.Count || (Summary.Count->is(Op::Const) && Summary.Count->Imm <= MaxUnrolledCount))
      return false;
    Summary.Inductions.remove_if([&](const auto &Entry) {
      return Results.contains(Entry.first) || !Entry.second.Step->Invariant;
    });
    VarSet Exposed = exposedIn(Loop);
    for (Var *V : assignedIn(Loop))
      if (Exposed.test(V->Id) && !Summary.Inductions.contains(V) && !Accumulators.contains(V))
        return false;
    DenseSet<unsigned> Inside;
    return !findStmt(Loop, [&](const Stmt &S) {
      if (S.isLoop())
        Inside.insert(S.Label);
      return S.writesMemory() && !S.Place->Mem->holdsProgramData() &&
             !Inside.contains(S.Place->Mem->Loop);
    });
  }

  LoopIR &IR;
  Trace T;
  DenseSet<const Var *> Results, Accumulators = IR.accumulators();
};

} // namespace

void joinInnerLoops(LoopIR &IR) {
  while (IR.Counters.size() < abi::MaxGridLevels) {
    Stmt *Innermost = nullptr;
    walk(IR.Body, [&](Stmt &S) { Innermost = S.is(Stmt::Kind::For) ? &S : Innermost; });
    if (!Joiner(IR).join(Innermost->Body))
      break;
    cleanUp(IR);
  }
}

} // namespace parloop
