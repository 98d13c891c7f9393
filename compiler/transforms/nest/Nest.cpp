#include "compiler/transforms/nest/Nest.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

const Expr *fitsIn31Bits(Builder &B, const Expr *Count) {
  return B.binary(Op::Le, Count, INT32_MAX);
}

void WindowChecks::propagateValues(Builder &B, Stmts &List) const {
  parloop::propagateValues(B, List, [this](const Expr *Load) { return wayOf(Load) != 0; });
}

std::string nameOfLevel(const Var *Index) {
  return StringRef(Index->Name).rsplit("_index").first.str();
}

void addLevel(Builder &B, Nest &N, Nest::Level New) {
  const Expr *Total = New.Count;
  for (const Nest::Level &L : N.Levels)
    Total = B.binary(Op::Mul, Total, L.Count);
  N.Applies = B.logicalAnd(N.Applies, fitsIn31Bits(B, New.Count));
  if (!N.Levels.empty())
    N.Applies = B.logicalAnd(N.Applies, fitsIn31Bits(B, Total));
  N.Levels.push_back(New);
}

uint8_t gridLevelsOf(const Nest &N) {
  uint8_t Bits = 0;
  for (const Nest::Level &L : N.Levels)
    if (L.GridLevel.value_or(0) != 0)
      Bits |= 1U << L.GridLevel.value_or(0);
  return Bits;
}

Nest flattenGrid(const LoopIR &IR, Stmts Body, const Expr *First, const Expr *End) {
  Builder &B = IR.B;
  Nest N = {.Levels = {}, .Body = std::move(Body), .Applies = B.boolean(true)};
  const Expr *Position = B.constant(Type::U64, 0);
  walk(N.Body, [&](const Stmt &S) {
    if (!S.isGridLevel())
      return;
    bool IsMarked = N.Levels.empty();
    addLevel(B, N,
             {S.Target, S.Value, IsMarked ? B.convert(First, Type::U32) : B.constant(Type::U32, 0),
              B.convert(IsMarked ? End : S.Value, Type::U32),
              IsMarked ? B.constant(Type::U64, 1) : nullptr, S.Level});
    Position = B.binary(Op::Add, B.binary(Op::Mul, Position, S.Value), B.read(S.Target));
  });
  // What comes before an inner level may be repeated, and nothing comes after it.
  transform(N.Body, [](Stmt S, Stmts &Out) {
    S.isGridLevel() ? append(Out, std::move(S.Body)) : Out.push_back(std::move(S));
  });
  if (IR.Position)
    N.Body.insert(N.Body.begin(), Stmt::assign(IR.Position, B.binary(Op::Add, Position, 1)));
  return N;
}

Stmts guardedBody(const Nest &N) {
  if (!N.Active)
    return N.Body;
  Stmts Rest;
  for (const Stmt &S : reverse(N.Body))
    if (S.Target == N.Active)
      Rest = {Stmt::branch(S.Value, std::move(Rest))};
    else
      Rest.insert(Rest.begin(), S);
  return Rest;
}

// The reciprocal errs by less than 2^-63, which cannot carry a 31-bit dividend past an integer.
const Expr *quotientOf(Builder &B, const Expr *Dividend, const Expr *Divisor) {
  if (Divisor->is(Op::Const) || !Divisor->Invariant)
    return Divisor->isConst(0) ? Divisor : B.binary(Op::Div, Dividend, Divisor);
  const Expr *Inverse =
      B.binary(Op::Div, B.constant(Type::U64, 1ULL << 63), B.convert(Divisor, Type::U64));
  const Expr *Doubled = B.convert(B.binary(Op::Mul, Dividend, 2), Type::U64);
  return B.convert(
      B.call(Intrinsic::MulHi, {Doubled, B.argument("reciprocal", B.binary(Op::Add, Inverse, 1))}),
      Type::U32);
}

Collapsed collapse(Builder &B, ArrayRef<Nest::Level> Levels) {
  if (Levels.size() == 1)
    return {Levels[0], {}};
  const Expr *One = B.constant(Type::U64, 1), *Zero = B.constant(Type::U32, 0), *Others = One;
  const Nest::Level *Cut = nullptr;
  for (const Nest::Level &L : Levels)
    if (L.PerIteration)
      Cut = &L;
    else
      Others = B.binary(Op::Mul, Others, L.Count);
  Collapsed All = {{B.variable("position", Type::U64), Others, Zero, B.convert(Others, Type::U32)},
                   {}};
  auto Length = [&](const Nest::Level &L) { return B.binary(Op::Sub, L.End, L.First); };
  bool Leads = Cut == Levels.begin();
  if (Nest::Level &Own = All.Level; Cut) {
    Own.Count = B.binary(Op::Mul, Cut->Count, Others);
    Own.PerIteration = B.binary(Op::Mul, Cut->PerIteration, Others);
    Own.First = Leads ? B.binary(Op::Mul, Cut->First, Own.End) : Zero;
    Own.End = B.binary(Op::Mul, Leads ? Cut->End : Length(*Cut), Own.End);
  }
  const Expr *Rest = B.convert(B.read(All.Level.Index), Type::U32);
  for (const Nest::Level &L : reverse(Levels.drop_front())) {
    const Expr *Outer = hold(B, quotientOf(B, Rest, Length(L)), "outer", All.Indices);
    const Expr *Own = B.binary(Op::Sub, Rest, B.binary(Op::Mul, Outer, Length(L)));
    All.Indices.push_back(
        Stmt::assign(L.Index, B.convert(B.binary(Op::Add, Own, L.First), Type::U64)));
    Rest = Outer;
  }
  All.Indices.push_back(Stmt::assign(Levels[0].Index, B.convert(Rest, Type::U64)));
  return All;
}

Stmts asLoop(Builder &B, const Nest &N) {
  Stmts Body = guardedBody(N);
  for (uint8_t Level = N.Levels.size(); Level-- > 0;)
    Body = {{.Is = Stmt::Kind::For,
             .Level = Level,
             .Label = B.label(),
             .Target = N.Levels[Level].Index,
             .Value = N.Levels[Level].Count,
             .Body = std::move(Body)}};
  return Body;
}

Stmts freshCopy(Builder &B, ArrayRef<Stmt> List, ArrayRef<Var *> Results) {
  VarSet Inherited = exposedIn(List);
  DenseMap<const Var *, Var *> Renamed;
  for (Var *V : assignedIn(List))
    if (!Inherited.test(V->Id) && !is_contained(Results, V))
      (Renamed[V] = B.variable(V->Name, V->Ty))->IsUser = V->IsUser;
  Stmts Copy(List.begin(), List.end());
  DenseMap<unsigned, unsigned> Labels;
  walk(Copy, [&](Stmt &S) {
    S.Target = Renamed.lookup_or(S.Target, S.Target);
    if (S.isLoop() || S.is(Stmt::Kind::Block))
      Labels[S.Label] = B.label();
    S.Label = Labels.lookup_or(S.Label, S.Label);
  });
  rewriteExprs(B, Copy, [&](const Expr *E) {
    return Renamed.contains(E->Variable) ? B.read(Renamed[E->Variable]) : E;
  });
  return Copy;
}

void appendUnrolled(Builder &B, Stmts &List, Var *Counter, unsigned Count, Stmts Body) {
  appendCountedLoop(B, List, Counter, B.constant(Counter->Ty, 0), B.constant(Counter->Ty, Count),
                    B.constant(Counter->Ty, 1), std::move(Body));
  List.back().Unrolling = Stmt::Unroll::Fully;
}

} // namespace parloop
