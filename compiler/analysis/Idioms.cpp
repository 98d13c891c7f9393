#include "compiler/analysis/Idioms.h"

#include "compiler/analysis/Reductions.h"

using namespace llvm;

namespace parloop {
namespace {

/// A variable and those that are computed from it.
class Family {
public:
  Family(ArrayRef<Stmt> Body, const Var *Root) : Members{Root} {
    walk(Body, [&](const Stmt &S) {
      if (S.is(Stmt::Kind::Assign) && reaches(S.Value))
        Members.insert(S.Target);
    });
  }

  bool reaches(const Expr *E) const {
    return contains(E, [this](const Expr *Part) { return Members.contains(Part->Variable); });
  }

private:
  DenseSet<const Var *> Members;
};

} // namespace

/// Whether \p List takes \p Cursor one step on in some iterations only. A test of the cursor
/// itself, as for room in a vector, does not count.
static bool stepsSometimes(ArrayRef<Stmt> List, const Family &Cursor, bool IsConditional) {
  return any_of(List, [&](const Stmt &S) {
    if (!S.is(Stmt::Kind::Assign)) {
      bool Chooses = IsConditional || (S.is(Stmt::Kind::If) && !Cursor.reaches(S.Value));
      return stepsSometimes(S.Body, Cursor, Chooses) || stepsSometimes(S.Other, Cursor, Chooses);
    }
    if ((!S.Value->is(Op::Add) && !S.Value->is(Op::Index)) || !Cursor.reaches(S.Value->operand(0)))
      return false;
    const Expr *Step = S.Value->operand(1);
    return Step->is(Op::Const) ? IsConditional : isTruthValue(Step, S.Target);
  });
}

static bool filtersWith(const LoopIR &IR, const Var *V) {
  Family Cursor(IR.Body, V);
  auto Appends = [&](const Stmt &S) { return S.Place && Cursor.reaches(S.Place->operand(0)); };
  return findStmt(IR.Body, Appends) && stepsSometimes(IR.loop().Body, Cursor, false);
}

static std::optional<Idiom> scanOfVariable(const LoopIR &IR, Var *V) {
  Family Total(IR.Body, V);
  std::optional<Accumulation> Step;
  std::optional<Idiom::Kind> Is;
  bool IsOther = false;
  DenseSet<const Stmt *> InStep;
  walk(ArrayRef(IR.Body), [&](const Stmt &S) {
    if (unguarded(&S)->Target == V && !InStep.contains(&S)) {
      IsOther |= Step.has_value();
      Step = matchStep(IR.B, S);
      if (Step)
        InStep.insert(unguarded(&S));
      IsOther |= Step ? Total.reaches(Step->Operand) : S.Target == V;
    } else if (S.Place && !Is && (Total.reaches(S.Value) || Total.reaches(S.Place))) {
      Is = Step ? Idiom::Kind::InclusiveScan : Idiom::Kind::ExclusiveScan;
    }
  });
  return Step && Is && !IsOther ? std::optional(Idiom{*Is, Step->Combine}) : std::nullopt;
}

static std::optional<Idiom> scanOfElements(const LoopIR &IR, const Refusal &Why) {
  std::optional<Idiom> Found;
  walk(ArrayRef(IR.Body), [&](const Stmt &S) {
    if (!S.is(Stmt::Kind::Store) || S.Place->Access.Where.Begin != Why.First.Begin)
      return;
    walk(S.Value, [&](const Expr *Earlier) {
      if (Earlier->is(Op::Load) && Earlier->Access.Where.Begin == Why.Second.Begin)
        if (std::optional<Accumulation> Step = matchAccumulation(IR.B, S.Value, Earlier))
          Found = {Idiom::Kind::InclusiveScan, Step->Combine};
    });
  });
  return Found;
}

std::optional<Idiom> findIdiom(const LoopIR &IR, const Refusal &Why) {
  if (IR.Body.empty())
    return std::nullopt;
  if (Why.Why == Reason::CarriedElement)
    return Why.Distance == 1 && !Why.SecondWrites ? scanOfElements(IR, Why) : std::nullopt;
  for (const Cell &C : IR.Cells) {
    bool IsCause = Why.Why == Reason::CarriedVariable && Why.Subject == C.Variable->Name;
    bool MayGrow = (Why.Why == Reason::Allocation || Why.Why == Reason::UnsupportedConstruct) &&
                   C.Variable->Ty == Type::Ptr;
    if ((IsCause || MayGrow) && filtersWith(IR, C.Variable))
      return Idiom{Idiom::Kind::Filter};
    if (std::optional<Idiom> Scan = IsCause ? scanOfVariable(IR, C.Variable) : std::nullopt)
      return Scan;
  }
  return std::nullopt;
}

} // namespace parloop
