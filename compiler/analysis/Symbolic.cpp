#include "compiler/analysis/Symbolic.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace parloop {

static constexpr unsigned MaxValueSize = 20'000;

/// What jump() is on the way to the step of a loop.
static unsigned continueLabel(unsigned Label) { return ~Label; }

const Expr *SymbolicRun::valueOf(Var *V) const {
  const Expr *Known = Values.lookup(V);
  return Known ? Known : V ? B.read(V) : B.constant(Type::U32, 0);
}

const Expr *SymbolicRun::evaluate(const Expr *E) {
  if (E->is(Op::Read))
    return valueOf(E->Variable);
  if (!E->is(Op::Select))
    return interpret(
        B.rebuild(E, map_to_vector(E->Operands, [this](const Expr *P) { return evaluate(P); })));
  const Expr *Condition = evaluate(E->operand(0));
  if (Condition->is(Op::Const))
    return evaluate(E->operand(Condition->Imm ? 1 : 2));
  auto Side = [&](const Expr *Holds, unsigned Position) {
    SaveAndRestore Within(Path, B.logicalAnd(Path, Holds));
    return evaluate(E->operand(Position));
  };
  const Expr *Then = Side(Condition, 1);
  return B.select(Condition, Then, Side(B.logicalNot(Condition), 2));
}

bool SymbolicRun::branch(const Expr *Condition, function_ref<bool()> Then,
                         function_ref<bool()> Else) {
  if (Condition->is(Op::Const))
    return Condition->Imm ? Then() : Else();
  auto Side = [&](const Expr *Holds, function_ref<bool()> Run) {
    SaveAndRestore Within(Path, B.logicalAnd(Path, Holds));
    return Run();
  };
  Values.try_emplace(nullptr, jump());
  auto First = Values;
  if (!Side(Condition, Then))
    return false;
  std::swap(First, Values);
  if (!Side(B.logicalNot(Condition), Else))
    return false;
  for (auto [V, Value] : First)
    Values.try_emplace(V, V && !startsUnused(V) ? B.read(V) : Value);
  for (auto &[V, Value] : Values) {
    const Expr *Other = First.lookup(V);
    Value = B.select(Condition, Other ? Other : startsUnused(V) ? Value : B.read(V), Value);
    if (Value->Size > MaxValueSize)
      return false;
  }
  return true;
}

void SymbolicRun::arriveAt(unsigned Label) {
  auto Without = [&](auto &Self, const Expr *E) -> const Expr * {
    if (E->is(Op::Select))
      return B.select(E->operand(0), Self(Self, E->operand(1)), Self(Self, E->operand(2)));
    return B.select(B.binary(Op::Eq, E, Label), B.constant(Type::U32, 0), E);
  };
  const Expr *Remaining = Without(Without, jump());
  Values[nullptr] = Remaining;
}

bool SymbolicRun::runIteration(const Stmt &Loop) {
  auto Pass = [&] {
    if (!run(Loop.Body))
      return false;
    arriveAt(continueLabel(Loop.Label));
    return branch(goesOn(), [&] { return run(Loop.Other); }, [] { return true; });
  };
  return branch(evaluate(Loop.Value), Pass,
                [&] { return run(Stmt::jump(Stmt::Kind::Break, Loop.Label)); });
}

bool SymbolicRun::run(ArrayRef<Stmt> List) {
  while (!List.empty()) {
    const Stmt &S = List.consume_front();
    bool Ran = true;
    if (S.is(Stmt::Kind::Assign)) {
      const Expr *Value = evaluate(S.Value);
      Values[S.Target] = Value;
      Ran = Value->Size <= MaxValueSize;
    } else if (S.is(Stmt::Kind::If)) {
      Ran = branch(evaluate(S.Value), [&] { return run(S.Body); }, [&] { return run(S.Other); });
    } else if (S.is(Stmt::Kind::Block)) {
      Ran = run(S.Body);
      arriveAt(S.Label);
    } else if (S.isJump()) {
      Values[nullptr] =
          B.constant(Type::U32, S.is(Stmt::Kind::Break) ? S.Label : continueLabel(S.Label));
    } else {
      Ran = runOther(S);
    }
    if (!Ran)
      return false;
    if (!jump()->isConst(0))
      return branch(
          goesOn(),
          [&] {
            Values[nullptr] = B.constant(Type::U32, 0);
            return run(List);
          },
          [] { return true; });
  }
  return true;
}

} // namespace parloop
