#include "compiler/transforms/nest/Normalize.h"
#include "compiler/transforms/nest/Survey.h"

using namespace llvm;

namespace parloop {

/// Visits the loads that evaluating \p E is sure to make, the outermost first, until \p Visit takes
/// one.
static void walkSureLoads(const Expr *E, function_ref<bool(const Expr *)> Visit) {
  if (!E || !E->HasLoad || (E->is(Op::Load) && Visit(E)))
    return;
  for (const Expr *Operand : E->is(Op::Select) ? E->Operands.take_front() : E->Operands)
    walkSureLoads(Operand, Visit);
}

namespace {

class Hoister {
public:
  Hoister(const LoopIR &IR, Nest &N) : B(IR.B), N(N), Fixed(formulasFor(IR)) {}

  void hoistFrom(Stmt &Loop, Stmts &Before) {
    SetVector<Var *> Assigned = assignedIn(Loop);
    auto Varies = [&](const Expr *E) {
      return Assigned.contains(E->Variable) ||
             (E->is(Op::Load) && (!Fixed.isFixed(E->Mem) || N.Checks.isChecked(E)));
    };
    const Expr *Runs = B.convert(Loop.Value, Type::Bool);
    Formulas Known(B);
    DenseMap<const Expr *, const Expr *> Held;
    auto ValueOf = [&](const Expr *E) -> const Expr *& { return Held[Known.expand(E)->Canonical]; };
    auto Take = [&](const Expr *Load) {
      const Expr *Plain = Known.expand(Load);
      if (Load->Ty != Type::Ptr || contains(Plain, Varies))
        return false;
      if (!ValueOf(Load))
        ValueOf(Load) =
            hold(B, Runs->Invariant ? Plain : B.select(Runs, Plain, B.constant(Type::Ptr, 0)),
                 "row", Before);
      return true;
    };
    for (Stmt &S : Loop.Body) {
      if (findEscape(S))
        break;
      if (!S.isLoop())
        for (const Expr *E : {S.Value, S.Place ? S.Place->operand(0) : nullptr})
          walkSureLoads(E, Take);
      if (!S.is(Stmt::Kind::Assign))
        Known.enter(S);
      Stmts One = {std::move(S)};
      rewriteExprs(B, One, [&](const Expr *E) {
        const Expr *Value = E->is(Op::Load) && E->Ty == Type::Ptr ? ValueOf(E) : nullptr;
        return Value ? Value : E;
      });
      S = std::move(One[0]);
      Known.pass(S);
    }
    if (Runs->Invariant && any_of(Held.values(), std::identity()))
      N.Applies = B.logicalAnd(N.Applies, Runs);
  }

private:
  Builder &B;
  Nest &N;
  Formulas Fixed;
};

} // namespace

void hoistPointers(const LoopIR &IR, Nest &N) {
  Hoister Pointers(IR, N);
  transform(N.Body, [&](Stmt S, Stmts &Out) {
    if (S.is(Stmt::Kind::For))
      Pointers.hoistFrom(S, Out);
    Out.push_back(std::move(S));
  });
}

} // namespace parloop
