// The CPU works in place, where most writes cannot be undone. So a launch tests its exits and its
// doubtful addresses with probes: the loop cut down to those. FindRanges only keeps the range of
// each access, which is quick and usually enough. Inspect shows the runtime every address.
#include "compiler/analysis/Liveness.h"
#include "compiler/cpu/Schedule.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/Speculation.h"

using namespace llvm;

namespace parloop::cpu {

/// Steps of inner loops in one iteration, after which a probe leaves the loop to the host.
static constexpr unsigned ProbeFuel = 1U << 26;

static abi::NativeAccess &entryOf(Context &C, const Expr *Place) {
  return C.Plan.Accesses[Place->Access.Number - 1];
}

/// Whether its type alone keeps \p Place from reading anything that the loop has written.
static bool isNeverWritten(Context &C, const Expr *Place) {
  abi::AliasClass Own = entryOf(C, Place).Class;
  return all_of(C.Shapes, [&](const AccessShape *A) {
    abi::AliasClass Other = entryOf(C, A->Place).Class;
    return !A->writes() ||
           (Own != Other && Own != abi::AliasClass::Any && Other != abi::AliasClass::Any);
  });
}

static void markReadsAfterWrites(Context &C, ArrayRef<Stmt> List, bool &Written) {
  auto Writes = [](const Stmt &S) { return S.writesMemory() && S.Place->Mem->holdsProgramData(); };
  for (const Stmt &S : List) {
    Written |= S.isLoop() && findStmt(S, Writes);
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Load) && E->Mem->holdsProgramData())
        entryOf(C, E).MayFollowWrite = Written;
    });
    Written |= Writes(S);
    markReadsAfterWrites(C, S.Body, Written);
    markReadsAfterWrites(C, S.Other, Written);
  }
}

static void finish(Context &C, Stmts &Body, bool MayRunAway) {
  walk(Body, [](Stmt &S) {
    if (S.is(Stmt::Kind::Exit))
      S = Stmt::stop(abi::FirstExit + S.ExitIndex);
  });
  if (MayRunAway) {
    harden(C.B, Body);
    limitLoops(C.Loop, C.Status, Body[0], ProbeFuel, {Stmt::stop(abi::TooLong)});
  }
  rangeGrids(C, Body, [](unsigned) { return true; });
}

/// Keeps the range of one access. Where the offset is a multiple of a 32-bit index, it is that of
/// the index, so that a vector holds twice as many.
static void track(Context &C, const Expr *Place, const Expr *Offset, Stmts &Before, Stmts &Here,
                  Stmts &After) {
  Builder &B = C.B;
  const Expr *Index = Offset, *Scale = B.constant(Type::I64, 1);
  if (Offset->is(Op::Mul) && Offset->operand(0)->is(Op::Convert) &&
      Offset->operand(1)->is(Op::Const) && isUInt<16>(Offset->operand(1)->Imm) &&
      is_contained({Type::I32, Type::U32}, Offset->operand(0)->operand(0)->Ty)) {
    Index = Offset->operand(0)->operand(0);
    Scale = Offset->operand(1);
  }
  unsigned Width = 8 * sizeOf(Index->Ty);
  uint64_t Highest = isSigned(Index->Ty) ? maxIntN(Width) : maxUIntN(Width);
  unsigned Word = 2 * (Place->Access.Number - 1);
  for (auto [Id, Start] : {std::pair{Intrinsic::Min, Highest}, {Intrinsic::Max, ~Highest}}) {
    Var *Extreme = B.variable(infoOf(Id).Name, Index->Ty);
    Before.push_back(Stmt::assign(Extreme, B.constant(Index->Ty, Start)));
    Here.push_back(Stmt::assign(Extreme, B.call(Id, {B.read(Extreme), Index})));
    After.push_back(Stmt::store(C.word(C.Record, Type::I64, Word++),
                                B.binary(Op::Mul, B.convert(B.read(Extreme), Type::I64), Scale)));
  }
}

/// Gives \p Loop back its test, which slicing has put into the body with the loads that it needs.
static void restoreTest(Builder &B, Stmt &Loop, Stmts &Before) {
  SetVector<Var *> Varying = assignedIn(Loop);
  while (Loop.Value->isConst(1) && !Loop.Body.empty()) {
    Stmt First = Loop.Body.front();
    auto SetsTarget = [&](const Stmt &S) { return S.Target == First.Target; };
    // Taking the same extreme again changes nothing.
    bool IsIdempotent =
        First.is(Stmt::Kind::Assign) &&
        (First.Value->calls(Intrinsic::Min) || First.Value->calls(Intrinsic::Max)) &&
        First.Value->operand(0)->reads(First.Target);
    const Expr *Input = IsIdempotent ? First.Value->operand(1) : First.Value;
    if (First.is(Stmt::Kind::Assign) && !findStmt(ArrayRef(Loop.Body).drop_front(), SetsTarget) &&
        !findStmt(Loop.Other, SetsTarget) &&
        none_of(Varying, [&](const Var *V) { return mentions(Input, V); })) {
      Varying.remove(First.Target);
      Before.push_back(std::move(First));
    } else if (First.is(Stmt::Kind::If) && First.Other.empty() && First.Body.size() == 1 &&
               First.Body[0].is(Stmt::Kind::Break) && First.Body[0].Label == Loop.Label) {
      Loop.Value = B.logicalNot(First.Value);
    } else {
      return;
    }
    Loop.Body.erase(Loop.Body.begin());
  }
}

/// The rows of a sparse matrix are too short for vectors, but each starts where the last one ended.
/// So if the loop that ends \p Grid needs only its own counter, it runs once for many rows.
/// \p Before assigns the variables that gather the ranges.
static void joinRows(Builder &B, Stmt &Grid, Stmts &Before, Stmts &After) {
  Stmts &Rows = Grid.Body;
  if (Rows.empty() || !Rows.back().is(Stmt::Kind::Loop))
    return;
  Stmt Loop = Rows.back();
  Stmts Joined(Rows.begin(), Rows.end() - 1);
  restoreTest(B, Loop, Joined);
  Var *Counter = Loop.Value->is(Op::Lt) ? Loop.Value->operand(0)->Variable : nullptr;
  if (!Counter || !isInteger(Counter->Ty) || Loop.Other.size() != 1 ||
      Loop.Other[0].Target != Counter ||
      Loop.Other[0].Value != B.binary(Op::Add, B.read(Counter), 1) ||
      findStmt(Loop.Body,
               [&](const Stmt &S) { return S.isJump() || S.Place || S.Target == Counter; }))
    return;
  const Expr *At = B.read(Counter), *End = Loop.Value->operand(1);
  SetVector<Var *> Results = assignedIn(Before), Inner = assignedIn(Loop);
  VarSet Needed = exposedIn(Loop.Body);
  bool ReadsPrivate = false;
  walkAccesses(Loop, [&](const Expr *Place, const Stmt *) {
    ReadsPrivate |= !Place->Mem->holdsProgramData();
  });
  if (ReadsPrivate || any_of(Inner, [&](const Var *V) { return mentions(End, V); }) ||
      any_of(assignedIn(Grid),
             [&](Var *V) { return V != Counter && Needed.test(V->Id) && !Results.contains(V); }))
    return;

  Var *From = B.variable("from", Counter->Ty), *To = B.variable("to", Counter->Ty);
  Var *Each = B.variable(Counter->Name, Counter->Ty);
  rewriteExprs(B, Loop.Body, [&](const Expr *E) { return E == At ? B.read(Each) : E; });
  Stmts Run;
  appendCountedLoop(B, Run, Each, B.read(From), B.read(To), B.constant(Each->Ty, 1), Loop.Body);
  After.insert(After.begin(), Run.begin(), Run.end());
  Run.push_back(Stmt::assign(From, At));
  Joined.push_back(
      Stmt::branch(Loop.Value, {Stmt::branch(B.binary(Op::Ne, At, B.read(To)), std::move(Run)),
                                Stmt::assign(To, End)}));
  for (Var *V : {From, To})
    Before.push_back(Stmt::assign(V, B.constant(V->Ty, 0)));
  Rows = std::move(Joined);
}

static Stmts buildRangeProbe(Context &C) {
  const LoopIR &IR = C.IR;
  bool WritesCells = IR.writesReachableCells();
  bool WritesArrays = any_of(C.Shapes, [](const AccessShape *A) { return A->writes(); });
  for (const AccessShape *A : C.Shapes)
    entryOf(C, A->Place).HasRange = (!A->Linear || A->Place->Mem->Space == Memory::Kind::Paged) &&
                                    (C.Plan.Speculates || WritesCells || WritesArrays);
  Stmts Body =
      sliceToVisits(IR, true, [&](const Expr *Place) { return entryOf(C, Place).HasRange; }).Body;
  bool MayRunAway = !C.Plan.ProbesFaithfully;
  walkIndexReads(Body, [&](const Expr *Place) {
    entryOf(C, Place).ReadByFindRanges = true;
    MayRunAway |= !isNeverWritten(C, Place);
  });

  Stmts Before, After;
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Visit))
      return Out.push_back(std::move(S));
    const Expr *Offset = S.Place->operand(0);
    if (!Out.empty() && Out.back().is(Stmt::Kind::Assign) && Offset->reads(Out.back().Target))
      Offset = Out.back().Value;
    track(C, S.Place, Offset, Before, Out, After);
  });
  if (!MayRunAway)
    joinRows(C.B, Body[0], Before, After);
  finish(C, Body, MayRunAway);
  append(Before, std::move(Body));
  append(Before, std::move(After));
  return Before;
}

/// \p Probe has the loops that only index reads control.
static bool isHarmless(const LoopIR &IR, ArrayRef<Stmt> Probe) {
  return !findStmt(IR.Body, [&](const Stmt &S) {
    bool Harms =
        S.isLoop() && !findStmt(Probe, [&](const Stmt &Own) { return Own.Label == S.Label; });
    Harms |= S.Place && !S.Place->Mem->holdsProgramData();
    walkOperands(S, [&](const Expr *E) {
      Harms |= (E->is(Op::Div) || E->is(Op::Rem)) && isInteger(E->Ty) && !E->operand(1)->Invariant;
    });
    return Harms;
  });
}

void buildProbes(Context &C) {
  Builder &B = C.B;
  C.Inspect.Reached = C.FindRanges.Reached = Stage::Routine;
  if (!C.Addresses)
    return;
  bool Written = false;
  markReadsAfterWrites(C, C.IR.loop().Body, Written);

  Stmts &Body = C.Inspect.Body = C.Addresses->Body;
  C.Plan.VisitsMore = C.Addresses->VisitsMore;
  C.Plan.ProbesFaithfully = !C.IR.speculates() && !C.Plan.VisitsMore;
  walkIndexReads(Body, [&](const Expr *Place) { entryOf(C, Place).ReadByInspect = true; });
  C.Plan.IsHarmless = isHarmless(C.IR, Body);
  const Expr *Iteration = B.read(Body[0].Target);
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Visit))
      return Out.push_back(std::move(S));
    const Expr *Address = S.Place->operand(0);
    if (const Expr *Base = S.Place->Mem->Address)
      Address = B.index(Base, Address);
    const Expr *Accepted =
        B.call(Intrinsic::Visit, {B.constant(Type::U64, S.Place->Access.Number - 1), Iteration,
                                  B.convert(Address, Type::U64)});
    // The runtime knows why, so the routine has nothing to add.
    Out.push_back(Stmt::branch(B.logicalNot(Accepted), {Stmt::stop(abi::Finished)}));
  });
  finish(C, Body, true);
  C.FindRanges.Body = buildRangeProbe(C);
}

} // namespace parloop::cpu
