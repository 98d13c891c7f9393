// The loop keeps the number of bytes that the fill has reached. Its exits usually follow from the
// counters, so a launch can rule them out, and the array belongs to the loop around the fill.
#include "compiler/analysis/Inductions.h"
#include "compiler/transforms/nest/Survey.h"
#include "compiler/transforms/parallelize/Grids.h"
#include "compiler/transforms/parallelize/Privatizer.h"

using namespace llvm;

namespace parloop {

namespace {

/// All but Outer and LastCount are guesses, which the code must test as it runs.
struct Fill {
  /// The store, which goes from the invariant offset Start in steps of Stride bytes.
  const Expr *Place = nullptr, *Start = nullptr;
  int64_t Stride = 0;
  /// The label of the loop whose iterations each fill it and use it.
  unsigned Scope = 0;
  /// If its values are needed afterwards: the loops from the marked one to Scope, and the number of
  /// elements that the very last fill stores.
  LoopCounts Outer;
  const Expr *LastCount = nullptr;
};

class FillPrivatizer final : Privatizer {
public:
  FillPrivatizer(LoopIR &IR, const ScratchArray &Array, const Fill &How)
      : Privatizer(IR, Array), How(How) {}

  void run() {
    Copy->Loop = How.Scope;
    makeRoom();
    redirectAll();
    const Expr *IsLast = isLastPass(How.Outer);
    walk(IR.Body, [&](Stmt &S) {
      if (!S.isLoop() || S.Label != How.Scope)
        return;
      S.Body.insert(S.Body.begin(), Stmt::assign(Filled, B.constant(Type::U64, 0)));
      if (How.LastCount)
        append(S.Body, copyOut(IsLast));
    });
  }

private:
  const Expr *locate(const Expr *Place, const Expr *Offset, const Expr *Stored,
                     Stmts &Out) override {
    const Expr *Distance = How.Stride > 0
                               ? B.wrapping(Op::Sub, B.convert(Offset, Type::U64), How.Start)
                               : B.wrapping(Op::Sub, B.convert(How.Start, Type::U64), Offset);
    if (Stored && Place == How.Place) {
      checkRoom(Place, Offset, Out);
      Out.push_back(Stmt::branch(B.binary(Op::Ne, Distance, B.read(Filled)), {OutOfOrder}));
      Out.push_back(Stmt::assign(Filled, B.binary(Op::Add, B.read(Filled), Step)));
      return Offset;
    }
    Out.push_back(Stmt::branch(B.binary(Op::Ge, Distance, B.read(Filled)), {Unwritten}));
    if (Step != sizeOf(Place->Ty))
      Out.push_back(
          Stmt::branch(B.convert(B.binary(Op::Rem, Distance, Step), Type::Bool), {Unwritten}));
    return Offset;
  }

  /// The last fill leaves what the original would, if no other has gone further.
  Stmts copyOut(const Expr *IsLast) {
    const Expr *Longest = B.binary(Op::Mul, How.LastCount, Step);
    Var *Element = B.variable("element", Type::U64);
    const Expr *Offset =
        B.wrapping(Op::Add, How.Start, B.binary(Op::Mul, B.read(Element), How.Stride));
    Stmt Uneven = fault(WritesUnevenly);
    Stmts Last = {Stmt::branch(B.binary(Op::Lt, B.read(Filled), Longest), {Uneven})};
    appendCountedLoop(B, Last, Element, B.constant(Type::U64, 0), How.LastCount,
                      B.constant(Type::U64, 1),
                      {setOriginal(How.Place, Offset, B.load(How.Place->Ty, Offset, {}, Copy))});
    return {Stmt::branch(B.binary(Op::Gt, B.read(Filled), Longest), {Uneven}),
            Stmt::branch(IsLast, std::move(Last))};
  }

  const Fill &How;
  const uint64_t Step = std::abs(How.Stride);
  Var *Filled = B.variable("filled", Type::U64);
  const Stmt Unwritten = fault(ReadsUnwritten), OutOfOrder = fault("{0} is not filled in order");
};

} // namespace

static bool isDirectlyIn(const Stmt *S, const Stmt *Loop) {
  return any_of(Loop->Body, [S](const Stmt &Own) { return &Own == S; });
}

/// Fills in Outer and LastCount, if the innermost of \p Loops is sure to run in the last iteration
/// of each of the others.
static bool findLastFill(Builder &B, const Trace &T, const LoopPath &Loops, Fill &Found) {
  const LoopSummary &Own = T.Loops.at(Loops.back()->Label);
  const Expr *Count = Own.Count || !Own.Complete ? Own.Count : unitTripCount(B, *Own.Counts);
  for (auto [Loop, Inner] : zip(Loops, drop_begin(Loops))) {
    const LoopSummary &Summary = T.Loops.at(Loop->Label);
    if (!Count || !Summary.Count || !isDirectlyIn(Inner, Loop) || findEscape(Loop->Body))
      return false;
    Count = inIteration(B, Summary, Count, B.binary(Op::Sub, Summary.Count, 1));
    Found.Outer.emplace_back(Loop->Label, Summary.Count);
  }
  Found.LastCount = Count;
  return Count->Invariant;
}

static std::optional<Fill> findFill(const LoopIR &IR, const Trace &T,
                                    ArrayRef<AccessShape> Accesses, bool KeepsValues) {
  Builder &B = IR.B;
  const AccessShape &First = Accesses.front();
  Survey All(IR, {}, IR.Body);
  auto Own =
      make_filter_range(All.Touches, [&](auto &A) { return A.Place->Mem == First.Place->Mem; });
  const Survey::Touch &Store = *Own.begin();
  const LoopPath &Loops = Store.Around;
  if (!First.Linear || !Store.Writes || Loops.size() < 2 || !isDirectlyIn(Store.By, Loops.back()))
    return std::nullopt;
  const Stmt *Scope = Loops.end()[-2];
  if (Loops.size() > 2 && !isDirectlyIn(Loops.back(), Scope))
    return std::nullopt;
  for (const Survey::Touch &A : Own)
    if (A.Place->Ty != First.Place->Ty || !is_contained(A.Around, Scope) ||
        (A.Place == Store.Place && &A != &Store))
      return std::nullopt;
  // Its values are copied out at the end of the body, before the step.
  if (KeepsValues && findStmt(Scope->Other, [&](const Stmt &S) {
        return S.Place && S.Place->Mem == First.Place->Mem;
      }))
    return std::nullopt;
  // Any other store must look as if it only changes what is there.
  for (const AccessShape &A : drop_begin(Accesses))
    if (A.writes() && none_of(Accesses, [&](const AccessShape &Other) {
          return &Other < &A && (Other.Offset - A.Offset).isZero();
        }))
      return std::nullopt;

  const Expr *Iteration = B.read(T.Loops.at(Loops.back()->Label).Iteration);
  std::optional<int64_t> Stride = First.Offset.coefficientOf(Iteration).asInteger();
  if (!Stride || !isInt<16>(*Stride) || std::abs(*Stride) < sizeOf(First.Place->Ty))
    return std::nullopt;
  const Expr *Start = (First.Offset - Polynomial::exact(B.binary(Op::Mul, Iteration, *Stride)))
                          .toExpr(B, Type::I64);
  Fill Found = {Store.Place, Start, *Stride, Scope->Label, {}};
  if (!Start->Invariant || (KeepsValues && !findLastFill(B, T, Loops, Found)))
    return std::nullopt;
  return Found;
}

/// The offsets of the first and the last element that \p A reaches, if one loop moves it by ones.
static std::optional<std::pair<Polynomial, Polynomial>> endsOf(Builder &B, const Trace &T,
                                                               const AccessShape &A) {
  if (!A.Linear || A.InnerStrides.size() > 1)
    return std::nullopt;
  for (const auto &[Label, Loop] : T.Loops) {
    Polynomial Moves = A.Offset.coefficientOf(B.read(Loop.Iteration));
    if (Moves.isZero())
      continue;
    std::optional<int64_t> Stride = Moves.asInteger();
    const std::optional<Counting> &C = Loop.Counts;
    if (!Stride || !C || !C->Step->is(Op::Const) || std::abs(C->Step->signedValue()) != 1)
      return std::nullopt;
    const Expr *Span = B.wrapping(Op::Sub, B.convert(C->Bound, Type::I64), C->Start);
    bool ReachesBound = C->Relation == abi::Relation::Le || C->Relation == abi::Relation::Ge;
    const Expr *Last =
        B.binary(Op::Sub, B.binary(Op::Mul, Span, C->Step->signedValue()), !ReachesBound);
    const Expr *Moved = B.binary(Op::Mul, B.convert(B.read(Loop.Iteration), Type::I64), *Stride);
    Polynomial First = A.Offset - Polynomial::likely(Moved);
    Polynomial Final = First - Polynomial::likely(B.binary(Op::Mul, Last, -*Stride));
    return *Stride > 0 ? std::pair(First, Final) : std::pair(Final, First);
  }
  return std::pair(A.Offset, A.Offset);
}

static bool looksCovered(Builder &B, const Trace &T, ArrayRef<AccessShape> Accesses) {
  auto Filled = endsOf(B, T, Accesses.front());
  return Filled && all_of(Accesses, [&](const AccessShape &A) {
           auto Own = endsOf(B, T, A);
           auto IsAtLeast = [](const Polynomial &X, const Polynomial &Y) {
             return (X - Y).isZero() || (X - Y).asInteger() >= 0;
           };
           return Own && IsAtLeast(Own->first, Filled->first) &&
                  IsAtLeast(Filled->second, Own->second);
         });
}

bool privatizeByFill(LoopIR &IR, const Trace &T, const ScratchArray &Array, bool OnlyIfCovered) {
  std::optional<Fill> How = findFill(IR, T, Array.Accesses, Array.KeepsValues);
  if (!How || (OnlyIfCovered && (std::abs(How->Stride) != sizeOf(How->Place->Ty) ||
                                 !looksCovered(IR.B, T, Array.Accesses))))
    return false;
  FillPrivatizer(IR, Array, *How).run();
  return true;
}

} // namespace parloop
