#include "compiler/transforms/parallelize/Parallelize.h"

using namespace llvm;

namespace parloop {

static unsigned countUses(ArrayRef<Stmt> List, const Var *V) {
  unsigned Count = 0;
  walk(List, [&](const Stmt &S) { Count += S.Target == V || mentions(S, V); });
  return Count;
}

static bool copies(const Stmt &S, const Var *To, const Var *From) {
  return S.is(Stmt::Kind::Assign) && S.Target == To && S.Value->reads(From);
}

static void removeCopiesOf(LoopIR &IR, Var *Original, Stmts &List) {
  for (size_t Last = 0; Last < List.size(); ++Last) {
    removeCopiesOf(IR, Original, List[Last].Body);
    removeCopiesOf(IR, Original, List[Last].Other);
    const Var *Copy = List[Last].Target == Original ? List[Last].Value->Variable : nullptr;
    if (!Copy || Copy == Original || !copies(List[Last], Original, Copy) ||
        any_of(IR.Cells, [&](const Cell &C) { return C.Variable == Copy; }))
      continue;
    auto End = List.begin() + static_cast<ptrdiff_t>(Last);
    auto First =
        std::find_if(List.begin(), End, [&](Stmt &S) { return copies(S, Copy, Original); });
    if (First == End)
      continue;
    Stmts Between(First + 1, End);
    if (findEscape(Between) || countUses(Between, Original) != 0 ||
        countUses(Between, Copy) + 2 != countUses(IR.Body, Copy))
      continue;
    walk(Between, [&](Stmt &S) { S.Target = S.Target == Copy ? Original : S.Target; });
    rewriteExprs(IR.B, Between,
                 [&](const Expr *E) { return E->reads(Copy) ? IR.B.read(Original) : E; });
    List.insert(List.erase(First, End + 1), Between.begin(), Between.end());
    Last -= 2;
  }
}

void removeWorkingCopies(LoopIR &IR) {
  for (const Cell &C : IR.Cells)
    removeCopiesOf(IR, C.Variable, IR.loop().Body);
}

} // namespace parloop
