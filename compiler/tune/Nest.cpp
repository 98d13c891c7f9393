#include "compiler/tune/Nest.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Polynomial.h"

using namespace llvm;

namespace parloop {

const Expr *fitsIn31Bits(Builder &B, const Expr *Count) {
  return B.binary(Op::Le, Count, INT32_MAX);
}

Nest flattenGrid(Kernel &K, const Expr *First, const Expr *End) {
  Builder &B = K.B;
  Nest N = {.Levels = {}, .Body = K.Body, .Applies = B.boolean(true)};
  const Expr *Position = B.constant(Type::U64, 0);
  walk(N.Body, [&](const Stmt &S) {
    if (!S.is(Stmt::Kind::Grid))
      return;
    bool IsMarked = N.Levels.empty();
    N.Levels.push_back({S.Target, S.Value,
                        IsMarked ? B.convert(First, Type::U32) : B.constant(Type::U32, 0),
                        B.convert(IsMarked ? End : S.Value, Type::U32)});
    N.Applies = B.logicalAnd(N.Applies, fitsIn31Bits(B, S.Value));
    Position = B.binary(Op::Add, B.binary(Op::Mul, Position, S.Value), B.read(S.Target));
  });
  // What comes before an inner level may be repeated, and nothing comes after it.
  transform(N.Body, [](Stmt S, Stmts &Out) {
    S.is(Stmt::Kind::Grid) ? append(Out, std::move(S.Body)) : Out.push_back(std::move(S));
  });
  if (K.Position)
    N.Body.insert(N.Body.begin(), Stmt::assign(K.Position, B.binary(Op::Add, Position, 1)));
  return N;
}

void Formulas::enter(const Stmt &S) {
  for (const Var *V : assignedIn(S)) {
    SmallVector<const Var *> Stale = {V};
    for (auto [User, Formula] : Known)
      if (mentions(Formula, V))
        Stale.push_back(User);
    for (const Var *User : Stale)
      Known.erase(User);
  }
}

void Formulas::pass(const Stmt &S) {
  bool IsPlain = S.is(Stmt::Kind::Assign) && !S.Value->HasLoad && !isFloat(S.Value->Ty);
  const Expr *Formula = IsPlain ? expand(S.Value) : nullptr;
  enter(S);
  if (Formula && Formula->Size < 200 && !mentions(Formula, S.Target))
    Known[S.Target] = Formula;
}

const Expr *Formulas::expand(const Expr *E) const {
  return B->rewrite(E, [this](const Expr *Part) { return Known.lookup_or(Part->Variable, Part); });
}

static void walkLoads(const Expr *E, bool Always, function_ref<void(const Expr *, bool)> Visit) {
  for (const auto &[Position, Operand] : enumerate(E->Operands))
    walkLoads(Operand, Always && !(E->is(Op::Select) && Position > 0), Visit);
  if (E->is(Op::Load))
    Visit(E, Always);
}

std::vector<LoopAccess> accessesIn(ArrayRef<Stmt> Body, Formulas Outside) {
  std::vector<LoopAccess> Found;
  SetVector<Var *> Assigned = assignedIn(Body);
  for (const Stmt &Top : Body) {
    if (!Top.is(Stmt::Kind::Assign))
      Outside.enter(Top);
    walk(ArrayRef(Top), [&](const Stmt &S) {
      auto Add = [&](const Expr *Place, bool Always) {
        if (!Place->Mem->holdsProgramData())
          return;
        const Expr *Offset = Outside.expand(Place->operand(0));
        bool Stable = !Offset->HasLoad && !contains(Offset, [&](const Expr *Part) {
          return Assigned.contains(Part->Variable);
        });
        Found.push_back(
            {Place, Place == S.Place ? &S : nullptr, Stable ? Offset : nullptr, Always});
      };
      for (const Expr *E : {S.Value, S.Place})
        if (E)
          walkLoads(E, &S == &Top && !S.isLoop(), Add);
    });
    Outside.pass(Top);
  }
  return Found;
}

std::optional<int64_t> strideOf(Builder &B, const Expr *Offset, Var *Index) {
  const Expr *Read = B.read(Index);
  Polynomial Whole = Polynomial::likely(Offset), Stride = Whole.coefficientOf(Read);
  if (Whole.hasFactor(
          [&](const Expr *Factor) { return Factor != Read && mentions(Factor, Index); }))
    return std::nullopt;
  return Stride.dividedBy(Polynomial::likely(B.constant(Type::I64, 1)));
}

unsigned costOf(ArrayRef<Stmt> List) {
  unsigned Cost = 0;
  walk(List, [&](const Stmt &S) {
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Call))
        Cost += infoOf(E->callee()).GpuCost;
      else if ((E->is(Op::Div) || E->is(Op::Rem)) && !E->operand(1)->is(Op::Const))
        Cost += 10;
      else
        Cost += !E->Invariant && !E->is(Op::Read) && !E->is(Op::Convert);
    });
    ++Cost;
  });
  return Cost;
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

const Expr *workItem(Builder &B, Intrinsic Function, unsigned Dimension) {
  return B.convert(B.call(Function, B.constant(Type::I32, Dimension)), Type::U32);
}

Stmt barrier(Builder &B, Intrinsic Wait) { return Stmt::effect(B.call(Wait)); }

} // namespace parloop
