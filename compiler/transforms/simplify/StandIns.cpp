#include "compiler/transforms/simplify/StandIns.h"

#include "compiler/transforms/simplify/Simplify.h"

#include <bit>

using namespace llvm;

namespace parloop {

bool makeStandIns(LoopIR &IR) {
  Builder &B = IR.B;
  if (IR.Body.empty() || IR.Body.front().Label != IR.Label || IR.Options.IsSearch)
    return false;
  Stmt &Loop = IR.Body.front();
  DenseSet<const Expr *> Needed;
  walkEscapingRoots(Loop.Body, [&](const Expr *Root) { Needed.insert(Root); });
  walkEscapingRoots(Loop.Other, [&](const Expr *Root) { Needed.erase(Root); });
  walkAccesses(Loop.Body, [&](const Expr *Place, const Stmt *Writer) {
    if (Writer)
      Needed.erase(splitConstantOffset(Place->operand(0)).first);
  });
  bool Any = false;
  for (const Capture &C : IR.Captures) {
    if (!C.ByValue || !Needed.contains(C.Address) || C.Size > 8 || !std::has_single_bit(C.Size))
      continue;
    Memory *Own = B.memory(C.Name, Memory::Kind::Private, C.Size);
    Own->Loop = IR.Label;
    rewriteExprs(B, Loop.Body, [&](const Expr *E) { return E == C.Address ? B.object(Own) : E; });
    Type Bits = integerType(C.Size, false);
    const Expr *Original = B.load(Bits, C.Address, {Loop.Where, /*MayAlias=*/true});
    const Expr *Copy = B.load(Bits, B.object(Own), {Loop.Where, /*MayAlias=*/true});
    Loop.Body.insert(Loop.Body.begin(), Stmt::store(Copy, Original));
    Stmt Exit = IR.exit("'" + C.Name + "' is changed through a reference", Loop.Where);
    Loop.Other.insert(Loop.Other.begin(), Stmt::branch(B.binary(Op::Ne, Copy, Original), {Exit}));
    Any = true;
  }
  return Any;
}

} // namespace parloop
