#include "compiler/cpu/lanes/Divergence.h"

#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop::cpu {

Divergence::Divergence(ArrayRef<Stmt> Body, const Var *Lane) : Varying{Lane} {
  for (size_t Before = 0; Before != Varying.size() + Split.size();) {
    Before = Varying.size() + Split.size();
    visit(Body, {}, {});
  }
  DenseMap<const Var *, unsigned> Assignments;
  walk(Body, [&](const Stmt &S) { ++Assignments[S.Target]; });
  Steps[Lane] = 1;
  walk(Body, [&](const Stmt &S) {
    if (S.is(Stmt::Kind::Assign) && varies(S.Target) && Assignments[S.Target] == 1 && !blends(S))
      if (std::optional<int64_t> Step = stepOf(S.Value))
        Steps[S.Target] = *Step;
  });
}

bool Divergence::varies(const Expr *E) const {
  return !E->Invariant && (varies(E->Variable) || any_of(E->Operands, [this](const Expr *Operand) {
                             return varies(Operand);
                           }));
}

/// \p After has all that may be live after \p List, and \p Waiting all that idle lanes may need.
void Divergence::visit(ArrayRef<Stmt> List, const VarSet &After, const VarSet &Waiting) {
  while (!List.empty()) {
    const Stmt &S = List.consume_front();
    if (S.Target && Waiting.test(S.Target->Id))
      Blended.insert(&S);
    if (blends(S) || (S.is(Stmt::Kind::Assign) && varies(S.Value)))
      Varying.insert(S.Target);
    if (!S.Body.empty() || !S.Other.empty() || S.isLoop())
      visitInside(S, After | exposedIn(List), Waiting);
  }
}

void Divergence::visitInside(const Stmt &S, const VarSet &After, VarSet Waiting) {
  if (S.isLoop() && varies(S.Value))
    Split.insert(S.Label);
  bool Splits = S.is(Stmt::Kind::If) ? varies(S.Value) : splits(S.Label);
  if (Splits) {
    splitEscapes(S);
    Waiting |= After;
  }
  VarSet AfterOther = S.isLoop() ? After | exposedIn(S) : After, Other = exposedIn(S.Other);
  VarSet AfterBody = S.isLoop() ? AfterOther | Other : After;
  auto Continues = [&](const Stmt &Jump) {
    return Jump.is(Stmt::Kind::Continue) && Jump.Label == S.Label;
  };
  bool WaitForOther = Splits && (!S.isLoop() || findStmt(S.Body, Continues));
  visit(S.Body, AfterBody, WaitForOther ? Waiting | AfterBody | Other : Waiting);
  visit(S.Other, AfterOther, Waiting);
}

void Divergence::splitEscapes(const Stmt &S) {
  DenseSet<unsigned> Inside;
  walk(ArrayRef(S), [&](const Stmt &Inner) {
    if (!Inner.isJump())
      Inside.insert(Inner.Label);
    else if (!Inside.contains(Inner.Label))
      Split.insert(Inner.Label);
  });
}

std::optional<int64_t> Divergence::stepOf(const Var *V) const {
  auto Found = Steps.find(V);
  return Found == Steps.end() ? std::nullopt : std::optional(Found->second);
}

std::optional<int64_t> Divergence::stepOf(const Expr *E) const {
  if (!isInteger(E->Ty))
    return std::nullopt;
  if (!varies(E))
    return 0;
  if (E->is(Op::Read))
    return stepOf(E->Variable);
  if (E->is(Op::Convert))
    return sizeOf(E->Ty) <= sizeOf(E->operand(0)->Ty) ? stepOf(E->operand(0)) : std::nullopt;
  if (!E->is(Op::Add) && !E->is(Op::Sub) && !E->is(Op::Mul))
    return std::nullopt;
  const Expr *X = E->operand(0), *Y = E->operand(1);
  if (E->is(Op::Mul) && X->is(Op::Const))
    std::swap(X, Y);
  std::optional<int64_t> Left = stepOf(X), Right = stepOf(Y);
  if (E->is(Op::Mul))
    Right = Y->is(Op::Const) ? std::optional(Y->signedValue()) : std::nullopt;
  if (!Left || !Right || !isInt<24>(*Left) || !isInt<24>(*Right))
    return std::nullopt;
  return E->is(Op::Mul) ? *Left * *Right : E->is(Op::Add) ? *Left + *Right : *Left - *Right;
}

const Expr *Divergence::awayFromEdges(const Expr *E) const {
  if (E->is(Op::Rem) || E->is(Op::And)) {
    // A small modulus leaves no long runs.
    const Expr *By = E->operand(1);
    return varies(By) || (By->is(Op::Const) && By->Imm < 63) ? nullptr : E->operand(0);
  }
  const Expr *Plainest = nullptr;
  if (E->is(Op::Select) || E->calls(Intrinsic::Min) || E->calls(Intrinsic::Max))
    for (const Expr *Side : E->Operands.take_back(2))
      if (varies(Side) && (!Plainest || Side->Size <= Plainest->Size))
        Plainest = Side;
  return Plainest;
}

} // namespace parloop::cpu
