#include "runtime/check/Overlap.h"

namespace parloop::runtime::check {

namespace {

/// The accesses meet if `formA - formB` lies in Meeting. Each has its own copy of every variable
/// that the equal counters do not fix.
class OverlapTest {
public:
  OverlapTest(const Touch &First, const Touch &Second, Pairing Pairs, const Constraints &Known)
      : A(First.Moves), B(Second.Moves), Meeting(Second.Bytes - First.Bytes), Pairs(Pairs),
        Known(Known) {}

  bool boxesAreApart() const;
  /// \p Lead bounds A's counter minus B's at the differing level.
  Answer solve(Solver &Engine, Range Lead) const;

private:
  /// \p Sides is as for Constraints::addFacts, with A's holes first.
  Answer solveCase(Solver &Engine, Range Lead, std::optional<unsigned> Sides) const;
  bool isShared(VarId Var) const { return Known[Var].Level <= Pairs.EqualLevels; }

  const Shape &A, &B;
  Range Meeting;
  Pairing Pairs;
  const Constraints &Known;
};

} // namespace

/// Settles the usual case without the solver: both move by one stride with the differing counter,
/// and nothing else moves them far enough to make up for a step.
bool OverlapTest::boxesAreApart() const {
  if (!Pairs.Differing)
    return false;
  VarId CounterA = A.Counters[*Pairs.Differing], CounterB = B.Counters[*Pairs.Differing];
  if (A.Where.box(CounterA).hull(B.Where.box(CounterB)).single())
    return true;
  std::int64_t Stride = A.Form.coefficient(CounterA);
  if (Stride == 0 || Stride != B.Form.coefficient(CounterB))
    return false;

  auto Rest = [&](const Shape &S, VarId Counter, const Shape &Other) {
    Range Sum = Range::only(0);
    for (const Term &T : S.Form)
      if (T.Var != Counter && !(isShared(T.Var) && Other.Form.coefficient(T.Var) == T.Coefficient))
        Sum = Sum + S.Where.box(T.Var) * T.Coefficient;
    return Sum;
  };
  Range Steps = (Meeting - Rest(A, CounterA, B) + Rest(B, CounterB, A)).preimage(Stride);
  return Steps.empty() || Steps == Range::only(0);
}

Answer OverlapTest::solve(Solver &Engine, Range Lead) const {
  Answer Found = solveCase(Engine, Lead, std::nullopt);
  unsigned Holes = Known.countHoles(A.Where) + Known.countHoles(B.Where);
  if (Found == Answer::No || Holes == 0)
    return Found;
  for (unsigned Sides = 0; Sides < 1U << Holes; ++Sides)
    if (solveCase(Engine, Lead, Sides) != Answer::No)
      return Answer::Maybe;
  return Answer::No;
}

Answer OverlapTest::solveCase(Solver &Engine, Range Lead, std::optional<unsigned> Sides) const {
  Engine.reset();
  ColumnMap ColumnsA, ColumnsB;
  for (unsigned I = 0; I < A.Where.VarCount; ++I)
    ColumnsA[I] = Engine.addColumn({A.Where.Lows[I], A.Where.Highs[I]});
  for (unsigned I = 0; I < B.Where.VarCount; ++I) {
    VarId Var = B.Where.Vars[I];
    unsigned Snapshot = A.Where.indexOf(Var);
    ColumnsB[I] =
        isShared(Var) && Snapshot < A.Where.VarCount ? ColumnsA[Snapshot] : Engine.addColumn({});
    Engine.narrow(ColumnsB[I], {B.Where.Lows[I], B.Where.Highs[I]});
  }

  auto AddDifference = [&](const Affine &FormA, const Affine &FormB, Range Allowed) {
    Solver::Row Row = {.Allowed = Allowed};
    if (addTerms(Row, FormA, 1, A.Where, ColumnsA) && addTerms(Row, FormB, -1, B.Where, ColumnsB))
      Engine.add(Row);
    else
      Engine.relax();
  };
  auto RelateCounters = [&](unsigned Level, Range Allowed) {
    AddDifference(Affine::variable(A.Counters[Level]), Affine::variable(B.Counters[Level]),
                  Allowed);
  };
  AddDifference(A.Form, B.Form, Meeting);
  for (unsigned Level = 0; Level < std::min({Pairs.EqualLevels, A.GridDepth, B.GridDepth}); ++Level)
    RelateCounters(Level, Range::only(0));
  if (Pairs.Differing)
    RelateCounters(*Pairs.Differing, Lead);
  Known.addFacts(A.Where, ColumnsA, Sides);
  Known.addFacts(B.Where, ColumnsB, Sides ? *Sides >> Known.countHoles(A.Where) : Sides);
  return Engine.solve();
}

Answer overlap(const Touch &A, const Touch &B, Pairing Pairs, const Constraints &Known,
               Solver &Engine) {
  if (!(A.Moves.Span + A.Bytes).overlaps(B.Moves.Span + B.Bytes))
    return Answer::No;
  if (Pairs.Differing >= std::min(A.Moves.GridDepth, B.Moves.GridDepth))
    Pairs.Differing.reset();
  OverlapTest Test(A, B, Pairs, Known);
  if (Test.boxesAreApart())
    return Answer::No;
  if (Engine.exhausted())
    return Answer::Maybe;

  Answer Ahead = Test.solve(Engine, Range::atLeast(1));
  bool Symmetric = &A.Moves == &B.Moves && A.Bytes == B.Bytes;
  if (!Pairs.Differing || Symmetric || Ahead == Answer::Yes)
    return Ahead;
  return std::max(Ahead, Test.solve(Engine, Range::atMost(-1)));
}

} // namespace parloop::runtime::check
