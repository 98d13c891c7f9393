// Nothing can be undone in place, so exits and doubtful addresses are tried out first.
//
// Both probes are the loop cut down to its exits and addresses. The survey only keeps the range of
// each access, which is quick and usually enough. The inspection shows the runtime every address.
#include "compiler/analysis/Dependence.h"
#include "compiler/analysis/Liveness.h"
#include "compiler/cpu/Schedule.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/schedule/DeviceCode.h"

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

static void markLateAccesses(Context &C, ArrayRef<Stmt> List, bool &Written) {
  auto Writes = [](const Stmt &S) { return S.writesMemory() && S.Place->Mem->holdsProgramData(); };
  for (const Stmt &S : List) {
    Written |= S.isLoop() && findStmt(S, Writes);
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Load) && E->Mem->holdsProgramData())
        entryOf(C, E).MayFollowWrite = Written;
    });
    Written |= Writes(S);
    markLateAccesses(C, S.Body, Written);
    markLateAccesses(C, S.Other, Written);
  }
}

static void forEachSteeringRead(ArrayRef<Stmt> Body, function_ref<void(const Expr *)> Visit) {
  walkAccesses(Body, [&](const Expr *Place, const Stmt *StandIn) {
    if (!StandIn && Place->Mem->holdsProgramData())
      Visit(Place);
  });
}

static void withdrawLiberties(Context &C, ArrayRef<Stmt> Probe) {
  walk(Probe, [&](const Stmt &S) {
    C.ExactSums.insert(S.Target);
    walkOperands(S, [&](const Expr *E) {
      C.MayFuse &= !E->calls(Intrinsic::MulAdd);
      if (isFloat(E->Ty))
        C.Liberties.clear();
    });
  });
}

static void finish(Context &C, Stmts &Body, bool MayRunAway) {
  walk(Body, [](Stmt &S) { S.Number += S.is(Stmt::Kind::Exit) ? abi::FirstExit : 0; });
  if (MayRunAway) {
    harden(C.B, Body);
    RuntimeBuffers Buffers(C.B);
    limitLoops(C.B, Buffers, Body[0], countedLoops(C.K), ProbeFuel,
               {{.Is = Stmt::Kind::Exit, .Number = abi::TooLong}});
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
/// \p Before assigns the variables that gather the survey's results.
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

static Routine buildSurvey(Context &C) {
  Kernel &K = C.K;
  bool WritesCells = any_of(K.Cells, [&](const Cell &Written) {
    const Capture *Within = K.captureAt(Written.Loaded->Variable->Definition->operand(0));
    return !Within || !Within->ByValue;
  });
  bool WritesArrays = any_of(C.Shapes, [](const AccessShape *A) { return A->writes(); });
  for (const AccessShape *A : C.Shapes)
    entryOf(C, A->Place).HasRange = (!A->Linear || A->Place->Mem->Space == Memory::Kind::Paged) &&
                                    (C.Plan.Speculates || WritesCells || WritesArrays);
  Stmts Body =
      sliceToVisits(K, true, [&](const Expr *Place) { return entryOf(C, Place).HasRange; }).Body;
  bool MayRunAway = !C.Plan.ProbesFaithfully;
  forEachSteeringRead(Body, [&](const Expr *Place) {
    entryOf(C, Place).ReadByFindRanges = true;
    MayRunAway |= !isNeverWritten(C, Place);
  });

  Stmts Before, After;
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Effect))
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
  return {std::move(Before)};
}

/// \p Probe has the loops that only steering reads control.
static bool isHarmless(Kernel &K, ArrayRef<Stmt> Probe) {
  return !findStmt(K.Body, [&](const Stmt &S) {
    bool Harms =
        S.isLoop() && !findStmt(Probe, [&](const Stmt &Own) { return Own.Label == S.Label; });
    Harms |= S.Place && !S.Place->Mem->holdsProgramData();
    walkOperands(S, [&](const Expr *E) {
      Harms |= (E->is(Op::Div) || E->is(Op::Rem)) && isInteger(E->Ty) && !E->operand(1)->Invariant;
    });
    return Harms;
  });
}

void buildProbes(Context &C, Routine &Survey, Routine &Inspect) {
  Kernel &K = C.K;
  Builder &B = C.B;
  // PARLOOP_VERIFY inspects what the user has promised.
  if (K.Exits.empty() && !K.Speculates && !K.Promised && !needsInspector(C.Accesses))
    return;
  bool Written = false;
  markLateAccesses(C, K.loop().Body, Written);
  auto [Body, VisitsMore] = sliceToVisits(K, true, [](const Expr *) { return true; });
  C.Plan.ProbesFaithfully = !K.Speculates && !VisitsMore;
  C.Plan.VisitsMore = VisitsMore;
  forEachSteeringRead(Body, [&](const Expr *Place) { entryOf(C, Place).ReadByInspect = true; });
  C.Plan.IsHarmless = isHarmless(K, Body);
  withdrawLiberties(C, Body);

  const Expr *Iteration = B.read(Body[0].Target);
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Effect))
      return Out.push_back(std::move(S));
    const Expr *Address = S.Place->operand(0);
    if (const Expr *Base = S.Place->Mem->Address)
      Address = B.index(Base, Address);
    const Expr *Accepted =
        B.call(Intrinsic::Visit, {B.constant(Type::U64, S.Place->Access.Number - 1), Iteration,
                                  B.convert(Address, Type::U64)});
    // The runtime knows why, so the routine has nothing to add.
    Out.push_back(Stmt::branch(B.logicalNot(Accepted),
                               {{.Is = Stmt::Kind::Exit, .Number = 0U - abi::FirstExit}}));
  });
  finish(C, Body, true);
  Inspect.Body = std::move(Body);
  Survey = buildSurvey(C);
}

} // namespace parloop::cpu
