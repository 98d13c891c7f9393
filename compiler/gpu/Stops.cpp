// After a miss, an exit or a conflict, threads may work on values that the original loop never
// sees. Their accesses are safe whatever the values, but their inner loops must be made to end.
//
// A thread leaves by a jump over all that follows, since the trace does not cover what it would do
// after a loop that was cut short. It must still reach every barrier.
#include "compiler/gpu/Program.h"
#include "compiler/ir/Taint.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned StepsBetweenPolls = 1024, MaxShortCount = 1 << 16;
/// Where one thread runs many work-items in turn, the one that would raise the stop may never get
/// its turn. So an iteration gives up after this many steps, which would take a GPU a minute.
static constexpr unsigned Fuel = 1U << 31;
/// A search must expect endless iterations, and loses little by trying fewer.
static constexpr unsigned FuelOfSearch = 1U << 26;
/// The inspector goes on after a miss, to find more. But it may be waiting for a store that missed.
static constexpr unsigned FuelAfterMiss = 1U << 22;

namespace {

class StopRaiser {
public:
  StopRaiser(Program &P, Procedure &Kernel)
      : P(P), B(P.B), Body(Kernel.Body), MayMiss(assignedIn(Body).contains(P.Missed)),
        NotesExits(findStmt(Body, notesExit)), Inspects(P.inspects(Kernel)),
        Polls(Inspects || NotesExits ||
              findStmt(Body, [](const Stmt &S) { return S.is(Stmt::Kind::Exit); })) {}

  void run() {
    if (!Polls && !MayMiss && !findStmt(Body, missesRow))
      return;
    if (MayMiss)
      findLoopsAfterMisses();
    // The flag is cleared first, and must be in scope to the end.
    Stmts Start(Body.begin(), Body.begin() + MayMiss);
    Body.erase(Body.begin(), Body.begin() + MayMiss);
    if (findStmt(Body, waitsForGroup))
      betweenBarriers(Body);
    else
      Body = region(std::move(Body));
    SetVector<Var *> Assigned = assignedIn(Body);
    for (Var *V : {Exit, Steps, Left})
      if (Assigned.contains(V))
        Start.push_back(Stmt::assign(V, B.constant(V->Ty, 0)));
    Body.insert(Body.begin(), Start.begin(), Start.end());
  }

private:
  /// A tuned kernel has this in place of an exit.
  static bool notesExit(const Stmt &S) { return raises(S) && !missesRow(S); }
  /// The accesses of a row that is outside its window are not checked again, so it must not run.
  static bool missesRow(const Stmt &S) {
    return raises(S) && S.Value->operand(1)->isConst(abi::Missed);
  }
  static bool raises(const Stmt &S) {
    return S.is(Stmt::Kind::Effect) && S.Value->calls(Intrinsic::RaiseStop);
  }

  static bool decidesEnd(const Taint &Wrong, const Stmt &Loop) {
    DenseSet<unsigned> Inner;
    return Wrong.reaches(Loop.Value) || findStmt(Loop, [&](const Stmt &S) {
             if (&S != &Loop && (S.isLoop() || S.is(Stmt::Kind::Block)))
               Inner.insert(S.Label);
             bool GoesOn = S.is(Stmt::Kind::Continue) && S.Label == Loop.Label;
             return S.isJump() && !GoesOn && !Inner.contains(S.Label) && Wrong.controls(S);
           });
  }

  /// What is wrong in \p List after a miss there. A store that is skipped may spoil any load.
  Taint missesIn(ArrayRef<Stmt> List) const {
    bool SkipsStores =
        findStmt(List, [&](const Stmt &S) { return S.Place && P.windowOf(S.Place); });
    return Taint(List, [this, SkipsStores](const Expr *E) {
      return E->is(Op::Load) && E->Mem->holdsProgramData() && (SkipsStores || P.windowOf(E));
    });
  }

  // A test inside a loop keeps it from being unrolled, and one before it is enough if its length is
  // settled by then.
  void findLoopsAfterMisses() {
    Taint Wrong = missesIn(Body);
    walk(ArrayRef(Body), [&](const Stmt &S) {
      if (S.is(Stmt::Kind::Loop) && !isShort(S) && decidesEnd(Wrong, S))
        TestsEachStep[S.Label] = decidesEnd(missesIn(S), S);
    });
  }

  bool isShort(const Stmt &Loop) const {
    auto Found = P.Loop.T.Loops.find(Loop.Label);
    const Expr *Count = Found == P.Loop.T.Loops.end() ? nullptr : Found->second.Count;
    return Loop.Unrolling == Stmt::Unroll::Fully ||
           (Count && Count->is(Op::Const) && Count->Imm <= MaxShortCount);
  }

  const Expr *hasStopped() {
    return B.logicalOr(MayMiss ? B.read(P.Missed) : B.boolean(false),
                       NotesExits ? B.convert(B.read(Exit), Type::Bool) : B.boolean(false));
  }

  Stmts poll(const Stmts &Leave) {
    const Expr *Taken = B.read(Steps);
    const Expr *Due = B.binary(Op::Eq, B.binary(Op::Rem, Taken, StepsBetweenPolls), uint64_t{0});
    const Expr *IsWatched =
        B.convert(B.convert(P.Buffers.input(RuntimeInput::IsWatched), Type::U32), Type::Bool);
    const Expr *Stop = B.call(Intrinsic::ReadStop, B.object(P.Buffers.status()));
    const Expr *Limit = B.constant(Type::U32, P.IR.Search ? FuelOfSearch : Fuel);
    if (Inspects)
      Limit = B.select(B.convert(Stop, Type::Bool), B.constant(Type::U32, FuelAfterMiss), Limit);
    Stmts Look = {
        Stmt::branch(B.binary(Op::Ge, Taken, Limit), {P.Buffers.raise(abi::TooLong)}),
        Stmt::branch(B.logicalOr(hasStopped(), B.binary(Op::Gt, Stop, abi::Incomplete)), Leave)};
    return {Stmt::assign(Steps, B.binary(Op::Add, Taken, 1)),
            Stmt::branch(B.logicalAnd(Due, IsWatched), std::move(Look))};
  }

  /// \p List, which has no barrier, followed by raising what the thread has noted.
  Stmts region(Stmts List) {
    unsigned Done = B.label();
    Stmts Leave = {Stmt::jump(Stmt::Kind::Break, Done)};
    if (HasBarriers)
      Leave.insert(Leave.begin(), Stmt::assign(Left, B.boolean(true)));
    transform(List, [&](Stmt S, Stmts &Out) {
      if (S.is(Stmt::Kind::Exit)) {
        Out.push_back(P.Buffers.raise(abi::FirstExit + S.ExitIndex));
        return append(Out, Leave);
      }
      if (missesRow(S)) {
        Out.push_back(std::move(S));
        return append(Out, Leave);
      }
      if (notesExit(S))
        return Out.push_back(Stmt::assign(Exit, S.Value->operand(1)));
      if (S.is(Stmt::Kind::For) && S.Dimension == 0 && assignedIn(S).contains(Steps))
        S.Body.insert(S.Body.begin(), Stmt::assign(Steps, B.constant(Type::U32, 0)));
      Stmts Test;
      auto Found = TestsEachStep.find(S.Label);
      if (S.is(Stmt::Kind::Loop) && Polls && !isShort(S))
        Test = poll(Leave);
      else if (S.is(Stmt::Kind::Loop) && Found != TestsEachStep.end())
        (Found->second ? Test : Out).push_back(Stmt::branch(hasStopped(), Leave));
      S.Body.insert(S.Body.begin(), Test.begin(), Test.end());
      Out.push_back(std::move(S));
    });
    SetVector<Var *> Noted = assignedIn(List);
    HasLeft |= HasBarriers && jumpsTo(List, Done);
    if (jumpsTo(List, Done))
      List = {Stmt::block(Done, std::move(List))};
    if (Noted.contains(P.Missed))
      List.push_back(Stmt::branch(B.read(P.Missed), {P.Buffers.raise(abi::Missed)}));
    if (Noted.contains(Exit)) {
      const Expr *Raise =
          B.call(Intrinsic::RaiseStop, {B.object(P.Buffers.status()), B.read(Exit)});
      List.push_back(Stmt::branch(B.convert(B.read(Exit), Type::Bool), {Stmt::effect(Raise)}));
    }
    return List;
  }

  /// The statements that may be skipped without changing how often the group waits.
  static bool doesWork(const Stmt &S) {
    bool Works = hasLoop(S);
    walkAccesses(S,
                 [&](const Expr *Place, const Stmt *) { Works |= Place->Mem->holdsProgramData(); });
    return Works;
  }

  void makeRegions(Stmts &List) {
    Stmts Out;
    for (Stmt &S : List) {
      if (!findStmt(S, waitsForGroup)) {
        append(Out, region({std::move(S)}));
        continue;
      }
      // Once a team has shared its results, one thread's miss may mislead the others.
      Polls |= S.Body.empty() && (S.Value || S.Fences == Fence::AllMemory);
      makeRegions(S.Body);
      makeRegions(S.Other);
      Out.push_back(std::move(S));
    }
    List = std::move(Out);
  }

  void skipAfterLeaving(Stmts &List) {
    for (Stmt &S : List) {
      if (findStmt(S, waitsForGroup)) {
        skipAfterLeaving(S.Body);
        skipAfterLeaving(S.Other);
      } else if (doesWork(S)) {
        S = Stmt::branch(B.logicalNot(B.read(Left)), {std::move(S)});
      }
    }
  }

  void betweenBarriers(Stmts &List) {
    HasBarriers = true;
    makeRegions(List);
    if (HasLeft)
      skipAfterLeaving(List);
  }

  Program &P;
  Builder &B;
  Stmts &Body;
  const bool MayMiss, NotesExits, Inspects;
  /// Whether a thread's loops may go astray without a stop of its own.
  bool Polls;
  bool HasBarriers = false, HasLeft = false;
  /// By the label of each loop that a miss may prolong.
  DenseMap<unsigned, bool> TestsEachStep;
  Var *Exit = B.variable("exit_taken", Type::U32), *Steps = B.variable("steps", Type::U32);
  Var *Left = B.variable("has_left", Type::Bool);
};

} // namespace

void raiseStops(Program &P) {
  for (Procedure *Kernel : P.iteratingKernels())
    StopRaiser(P, *Kernel).run();
}

} // namespace parloop::gpu
