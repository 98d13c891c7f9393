#include "compiler/transforms/search/Search.h"

#include "compiler/analysis/Reductions.h"
#include "compiler/analysis/Trace.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "parloop/abi/Launch.h"

using namespace llvm;

namespace parloop {

/// The count of a search without a bound.
static constexpr uint64_t Endless = 1ULL << 62;

Stmt leaveSearch(LoopIR &IR, const Twine &Clause, Site Where) {
  Stmt Leave = IR.exit(Clause, Where);
  IR.Exits.back().EndsSearch = true;
  return Leave;
}

static bool endsSearch(const LoopIR &IR, const Stmt &S) {
  return S.is(Stmt::Kind::Exit) && IR.Exits[S.ExitIndex].EndsSearch;
}

namespace {

class Limiter {
public:
  explicit Limiter(LoopIR &IR) : IR(IR), B(IR.B), Loop(IR.Body.front()) {}

  bool isSearch() const {
    if (IR.Search || findStmt(Loop, [this](const Stmt &S) { return endsSearch(IR, S); }))
      return true;
    SmallVector<const Expr *> Tests;
    if (!Loop.Value->isConst(1))
      Tests = conjunctsOf(Loop.Value);
    walk(ArrayRef(Loop), [&](const Stmt &S) {
      if (S.is(Stmt::Kind::If) && S.Body.size() == 1 && breaks(S.Body[0]))
        Tests.push_back(B.logicalNot(S.Value));
    });
    return Tests.size() > 1 || (Tests.size() == 1 && looksForSentinel(Tests[0]));
  }

  /// False for a counter that is out of step or a bound that may change, which countIterations
  /// refuses.
  bool hasCounters() {
    Inductions = traceLoop(IR).Loops[IR.Label].Inductions;
    SetVector<Var *> Assigned = assignedIn(Loop);
    return !Inductions.empty() && !contains(Loop.Value, [&](const Expr *E) {
      return (E->is(Op::Load) && E->operand(0)->Invariant) ||
             (Assigned.contains(E->Variable) && !Inductions.contains(E->Variable));
    });
  }

  void run() {
    // The original loop makes its last test itself, with whatever that changes.
    IR.Body.resize(1);
    spellTestsAsExits();
    const Expr *Remaining = takeBounds();
    (IR.Search ? *IR.Search : IR.Search.emplace()).Remaining = Remaining;

    const Expr *State = IR.Captures.front().Address;
    auto Member = [&](uint64_t Offset, StringRef Name) {
      return B.argument(Name, B.load(Type::U64, B.field(State, Offset, Name, sizeof(uint64_t))));
    };
    Var *Step = B.variable(Inductions.front().first->Name, Type::U64);
    Step->MayBeUninitialized = true;
    IR.Cells.push_back({.Variable = Step,
                        .Loaded = Member(offsetof(abi::SearchState, Done), "done"),
                        .Initial = B.constant(Type::U64, 0),
                        .DeadAfter = true});
    const Expr *Limit = Member(offsetof(abi::SearchState, Limit), "limit");
    Loop.Value = B.binary(Op::Lt, B.read(Step), B.argument("allowed", lesser(Limit, Remaining)));
    Loop.Other.push_back(Stmt::assign(Step, B.binary(Op::Add, B.read(Step), 1)));
  }

private:
  bool breaks(const Stmt &S) const { return S.is(Stmt::Kind::Break) && S.Label == IR.Label; }

  const Expr *lesser(const Expr *L, const Expr *R) {
    return B.select(B.binary(Op::Lt, L, R), L, R);
  }

  /// As `a[i] != 0` and `!isPrime(n)` do, but not `i < strlen(s)`.
  bool looksForSentinel(const Expr *Test) const {
    auto IsCell = [&](const Expr *E) {
      for (; E->is(Op::Convert); E = E->operand(0))
        ;
      return any_of(IR.Cells, [E](const Cell &C) { return E->reads(C.Variable); });
    };
    return (Test->HasLoad || Loop.Value->isConst(1)) &&
           !(isComparison(Test->Code) && any_of(Test->Operands, IsCell));
  }

  void spellTestsAsExits() {
    auto Leave = [&] { return leaveSearch(IR, "its condition fails", Loop.Where); };
    walk(IR.Body, [&](Stmt &S) {
      if (breaks(S))
        S = Leave();
    });
    for (const Expr *Test : reverse(conjunctsOf(Loop.Value)))
      if (!Test->isConst(1))
        Loop.Body.insert(Loop.Body.begin(), Stmt::branch(B.logicalNot(Test), {Leave()}));
  }

  /// How many iterations pass \p Test, which is made as each starts; or null.
  const Expr *countOf(const Expr *Test, bool HasBound) {
    if (Test->Invariant)
      return B.select(Test, B.constant(Type::U64, Endless), B.constant(Type::U64, 0));
    // A launch is refused if the counter could wrap on the way to any of its bounds.
    if (Test->HasLoad || (HasBound && !Test->is(Op::Lt) && !Test->is(Op::Gt)))
      return nullptr;
    Loop.Value = Test;
    return traceLoop(IR).Loops[IR.Label].Count;
  }

  /// Removes the exits whose iteration the host can work out, and returns the first of those.
  const Expr *takeBounds() {
    const Expr *Count = B.constant(Type::U64, Endless);
    bool HasBound = false;
    for (size_t Next = 0; Next < Loop.Body.size() && !findEscape(Loop.Body[Next]); ++Next) {
      Stmt &S = Loop.Body[Next];
      if (!S.is(Stmt::Kind::If) || S.Body.size() != 1 || !endsSearch(IR, S.Body[0]) ||
          !S.Other.empty() ||
          any_of(assignedIn(ArrayRef(Loop.Body).take_front(Next)),
                 [&](const Var *V) { return mentions(S.Value, V); }))
        continue;
      const Expr *Own = countOf(B.logicalNot(S.Value), HasBound);
      if (!Own)
        continue;
      HasBound |= !S.Value->Invariant;
      Count = Count->isConst(Endless) ? Own : lesser(Count, Own);
      Loop.Body.erase(Loop.Body.begin() + static_cast<ptrdiff_t>(Next--));
    }
    return Count;
  }

  LoopIR &IR;
  Builder &B;
  Stmt &Loop;
  MapVector<Var *, Induction> Inductions;
};

} // namespace

Outcome limitSearch(LoopIR &IR) {
  if (IR.Body.empty() || !IR.Body.front().is(Stmt::Kind::Loop))
    return std::nullopt;
  Limiter Search(IR);
  if ((!IR.Options.IsSearch && !Search.isSearch()) || !Search.hasCounters())
    return std::nullopt;
  if (!IR.Options.IsSearch)
    return Refusal{Reason::LeavesEarly};
  Search.run();
  return std::nullopt;
}

/// Whether an iteration that the original loop never reaches would leave no trace, and end.
static bool isHarmless(const LoopIR &IR) {
  Trace T = traceLoop(IR);
  return !findStmt(IR.loop().Body, [&](const Stmt &S) {
    if (S.isLoop())
      return T.isOpaque(T.Loops.at(S.Label));
    return S.is(Stmt::Kind::Call) || S.is(Stmt::Kind::Effect) ||
           (S.writesMemory() && S.Place->Mem->Space != Memory::Kind::Private);
  });
}

void locateMatch(LoopIR &IR) {
  auto Ends = [&](const Stmt &S) { return endsSearch(IR, S); };
  if (!IR.Search || !findStmt(IR.Body, Ends) || !isHarmless(IR))
    return;
  Builder &B = IR.B;
  Stmt &Grid = IR.loop();
  Var *Match = IR.Search->Match = B.variable("first_match", Type::U32);
  Match->MayBeUninitialized = true;
  // Only a minimum that every iteration takes can be vectorised.
  Var *Own = B.variable("match", Type::U32);
  const Expr *None = B.constant(Type::U32, abi::Search::NoMatch);
  unsigned Next = B.label();
  transform(Grid.Body, [&](Stmt S, Stmts &Out) {
    if (Ends(S))
      append(Out, {Stmt::assign(Own, B.convert(B.read(Grid.Target), Type::U32), S.Where),
                   Stmt::jump(Stmt::Kind::Break, Next)});
    else
      Out.push_back(std::move(S));
  });
  Grid.Body = {Stmt::assign(Own, None), Stmt::block(Next, std::move(Grid.Body)),
               Stmt::assign(Match, combine(B, Combiner::Min, B.read(Match), B.read(Own)))};
  IR.Reductions.push_back({.Combine = Combiner::Min, .Variables = {Match}, .Initials = {None}});
  IR.HasSpeculativeReduction = true;
  cleanUp(IR);
}

} // namespace parloop
