#include "compiler/transforms/parallelize/Parallelize.h"

using namespace llvm;

namespace parloop {

/// The load in the comparison \p Test that \p Chosen repeats, if it follows a stored pointer.
static const Expr *findRepeated(const Expr *Test, const Expr *Chosen) {
  bool IsPaged = Chosen->is(Op::Load) && Chosen->Mem->Space == Memory::Kind::Paged;
  for (const Expr *Side :
       IsPaged &&isOrdering(Test->Code) ? Test->Operands : ArrayRef<const Expr *>())
    if (same(Side, Chosen))
      return Side;
  return nullptr;
}

void shareLoads(LoopIR &IR) {
  Builder &B = IR.B;
  transform(IR.Body, [&](Stmt S, Stmts &Out) {
    const Expr *Load = nullptr;
    if (S.is(Stmt::Kind::If) && !S.Body.empty() && S.Body[0].is(Stmt::Kind::Assign))
      Load = findRepeated(S.Value, S.Body[0].Value);
    else if (S.is(Stmt::Kind::Assign) && S.Value->is(Op::Select))
      for (const Expr *Chosen : S.Value->Operands.drop_front())
        Load = Load ? Load : findRepeated(S.Value->operand(0), Chosen);
    if (Load) {
      const Expr *Value = hold(B, Load, "candidate", Out);
      S.Value = B.rewrite(S.Value, [&](const Expr *E) { return same(E, Load) ? Value : E; });
      if (!S.Body.empty())
        S.Body[0].Value = Value;
    }
    Out.push_back(std::move(S));
  });
}

} // namespace parloop
