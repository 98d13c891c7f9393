// Takes out of counted inner loops what need not be done in every iteration: loading the bound, the
// checks of a row, whose two ends are enough, and the atomic updates of one element.
#include "compiler/analysis/Dependence.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/gpu/Program.h"
#include "compiler/gpu/tune/Batch.h"
#include "compiler/transforms/Overflow.h"
#include "compiler/transforms/parallelize/Grids.h"

using namespace llvm;

namespace parloop::gpu {

/// Whether a store in \p Loop might change what \p E loads, through any base.
static bool mayChange(const LoopIR &IR, const Stmt &Loop, const Expr *E) {
  return contains(E, [&](const Expr *Load) {
    return Load->is(Op::Load) && findStmt(Loop, [&](const Stmt &S) {
             if (!S.writesMemory() || !S.Place->Mem->holdsProgramData())
               return false;
             return !IR.Options.StrictAliasing ||
                    abi::mayAlias(aliasClassOf(Load), aliasClassOf(S.Place));
           });
  });
}

namespace {

/// The accesses that every iteration of an inner loop makes, at offsets that are known before it.
class CountedLoop {
public:
  CountedLoop(const Program &P, const Stmt &Loop) : B(P.B) {
    LoopSummary Summary = P.Loop.T.Loops.lookup(Loop.Label);
    Summary.Inductions.remove_if([](const auto &Entry) { return !Entry.second.Step->Invariant; });
    Count = countOnDevice(B, Loop, Summary);
    // Up to the largest 64-bit number, the count would wrap to 0.
    bool MayWrap = Count && !Count->Invariant && Loop.Value->is(Op::Le) &&
                   sizeOf(Loop.Value->operand(0)->Ty) == 8;
    if (MayWrap || (Count && mayChange(P.IR, Loop, Count)))
      Count = nullptr;
    if (!Count || jumpsTo(Loop.Body, Loop.Label))
      return;
    for (const auto &[V, Moves] : saveStarts(B, Summary, Starts))
      Body.push_back(Stmt::assign(V, inductionAt(B, Moves, B.read(Index))));
    First = Body.size();
    Body.insert(Body.end(), Loop.Body.begin(), Loop.Body.end());
    SetVector<Var *> Assigned = assignedIn(Loop);
    for (const LoopAccess &A : accessesIn(Body, Formulas(B)))
      if (A.Always && A.Offset &&
          none_of(Assigned, [&](const Var *V) { return mentions(A.Offset, V); }))
        Accesses.push_back(A);
  }

  /// \p Offset in one iteration, as it can be computed just before the loop.
  const Expr *at(const Expr *Offset, const Expr *Iteration) const {
    Offset = B.substitute(Offset, Index, Iteration);
    for (const Stmt &Start : Starts)
      Offset = B.substitute(Offset, Start.Target, Start.Value);
    return Offset;
  }
  /// Where the statement that makes \p Write is in the loop's body.
  size_t positionOf(const LoopAccess &Write) const { return Write.Writer - &Body[First]; }

  Builder &B;
  Var *Index = B.variable("index", Type::U64);
  const Expr *Count = nullptr;
  std::vector<LoopAccess> Accesses;

private:
  Stmts Starts, Body;
  size_t First = 0;
};

/// Accesses through one window that move together, as the members of a record do.
struct Row {
  const Window *Within;
  const Expr *Offset;
  int64_t Stride, Lowest = 0, Highest = 0;
};

} // namespace

static const Expr *heldCount(const CountedLoop &Counted, Stmts &Out) {
  return Counted.Count->Invariant ? Counted.Count : hold(Counted.B, Counted.Count, "length", Out);
}

static Stmt whenRuns(Builder &B, const Expr *Count, Stmts List) {
  const Expr *Runs = B.convert(Count, Type::Bool);
  return Runs->isConst(1) && List.size() == 1 ? List[0] : Stmt::branch(Runs, std::move(List));
}

void hoistBounds(Program &P) {
  P.Source.Body = P.IR.Body;
  transform(P.Source.Body, [&](Stmt S, Stmts &Out) {
    if (S.is(Stmt::Kind::Loop) && S.Value->HasLoad && CountedLoop(P, S).Count &&
        S.Value->operand(1)->HasLoad)
      S.Value = P.B.binary(S.Value->Code, S.Value->operand(0),
                           hold(P.B, S.Value->operand(1), "bound", Out));
    Out.push_back(std::move(S));
  });
}

void mergeUpdates(Program &P) {
  Builder &B = P.B;
  transform(P.Source.Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Loop) ||
        !findStmt(S, [](auto &Inner) { return Inner.is(Stmt::Kind::Update); }))
      return Out.push_back(std::move(S));
    CountedLoop Counted(P, S);
    const Expr *Count = nullptr;
    Stmts After;
    for (const LoopAccess &A : Counted.Accesses) {
      if (!isMergeable(A) || mentions(A.Offset, Counted.Index))
        continue;
      Count = Count ? Count : heldCount(Counted, Out);
      Stmt Update = *A.Writer;
      Var *Share = B.variable(A.Place->Mem->Name + "_share", A.Place->Ty);
      Out.push_back(Stmt::assign(Share, identityOf(B, Update.Combine, Share->Ty)));
      S.Body[Counted.positionOf(A)] = addToShare(P.IR, Update, Share);
      const Expr *Offset = Counted.at(A.Offset, B.constant(Type::U64, 0));
      // The loop may change what it is computed from.
      if (any_of(assignedIn(S), [&](const Var *V) { return mentions(Offset, V); }))
        Offset = hold(B, Offset, "offset", Out);
      Update.Place = B.rebuild(A.Place, Offset);
      Update.Value = B.read(Share);
      After.push_back(whenRuns(B, Count, {Update}));
    }
    Out.push_back(std::move(S));
    append(Out, std::move(After));
  });
}

/// Whether a conversion to fewer than 32 bits may make \p Offset wrap as \p Index grows.
static bool wrapsEarly(const Expr *Offset, const Var *Index) {
  return contains(Offset,
                  [Index](const Expr *E) { return sizeOf(E->Ty) < 4 && mentions(E, Index); });
}

static void addToRows(SmallVectorImpl<Row> &Rows, Row New) {
  for (Row &Old : Rows) {
    Polynomial Difference = Polynomial::exact(New.Offset) - Polynomial::exact(Old.Offset);
    std::optional<int64_t> Gap = Difference.isZero() ? 0 : Difference.asInteger();
    if (Old.Within == New.Within && Gap && isInt<32>(*Gap)) {
      Old.Lowest = std::min(Old.Lowest, *Gap);
      Old.Highest = std::max(Old.Highest, *Gap);
      return;
    }
  }
  Rows.push_back(New);
}

/// Whether all of \p R is in its window. A subscript that wraps would leave it between the ends.
static const Expr *isInside(const CountedLoop &Counted, const Row &R, const Expr *Count,
                            Stmts &Out) {
  Builder &B = Counted.B;
  const Expr *Steps = B.binary(Op::Sub, Count, 1);
  auto FromBegin = [&](const Expr *Iteration, StringRef Name) {
    const Expr *Offset = B.convert(Counted.at(R.Offset, Iteration), Type::U64);
    return hold(B, B.binary(Op::Sub, Offset, R.Within->Begin), Name, Out);
  };
  const Expr *Low = FromBegin(B.constant(Type::U64, 0), "first"), *High = Low;
  const Expr *Inside = B.boolean(true);
  if (R.Stride != 0) {
    High = FromBegin(Steps, "last");
    const Expr *IsStraight = B.logicalAnd(
        B.binary(Op::Lt, Steps, 1ULL << 40),
        B.binary(Op::Eq, B.binary(Op::Sub, High, Low), B.binary(Op::Mul, Steps, R.Stride)));
    Inside = B.logicalOr(IsStraight, B.binary(Op::Eq, R.Within->Size, abi::UnlimitedWindow));
  }
  if (R.Stride < 0)
    std::swap(Low, High);
  for (const Expr *End : {B.binary(Op::Add, Low, R.Lowest), B.binary(Op::Add, High, R.Highest)})
    Inside = B.logicalAnd(Inside, B.binary(Op::Lt, End, R.Within->Size));
  return Inside;
}

void hoistChecks(Program &P) {
  Builder &B = P.B;
  if (needsInspector(P.Loop.Accesses))
    P.Inspector.Body = P.Source.Body;
  transform(P.Source.Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Loop) || P.Checked.empty())
      return Out.push_back(std::move(S));
    CountedLoop Counted(P, S);
    SmallVector<Row> Rows;
    for (const LoopAccess &A : Counted.Accesses) {
      auto Found = P.Checked.find(A.Place->Access.Number);
      std::optional<int64_t> Stride = strideOf(B, A.Offset, Counted.Index);
      if (Found == P.Checked.end() || Found->second.MayBeMisaligned || !Stride ||
          !isInt<20>(*Stride) || wrapsEarly(A.Offset, Counted.Index))
        continue;
      Found->second.IsHoisted = true;
      addToRows(Rows, {Found->second.Within, A.Offset, *Stride});
    }
    if (!Rows.empty()) {
      const Expr *Count = heldCount(Counted, Out), *Inside = B.boolean(true);
      Stmts Steps;
      for (const Row &R : Rows)
        Inside = B.logicalAnd(Inside, isInside(Counted, R, Count, Steps));
      Steps.push_back(Stmt::branch(B.logicalNot(Inside), {P.Buffers.raise(abi::Missed)}));
      Out.push_back(whenRuns(B, Count, std::move(Steps)));
    }
    Out.push_back(std::move(S));
  });
}

} // namespace parloop::gpu
