// When an iteration throws or exits, later ones are already running, on values that the original
// loop never gets to. Nothing can stop them, and there are no signal handlers of ours. So without
// the promise, they must be sure to end and not to fault, and what they write must be undone.
#include "compiler/frontend/host/HostBody.h"

#include "compiler/frontend/host/Library.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace parloop::host {

static bool hasTry(const Stmt *S) {
  return S && (isa<CXXTryStmt>(S) || llvm::any_of(S->children(), hasTry));
}

/// Whether the address is made from the program's data: a pointer in an element, or a subscript.
static bool isLedByData(const Place &At) {
  ArrayRef<Step> Varying = ArrayRef(At.Steps).drop_front(At.fixedLength());
  if (Varying.empty())
    return false;
  const Step &First = Varying.front();
  return (First.Index.Varies == Variation::Data &&
          isa_and_nonnull<ArraySubscriptExpr, CXXOperatorCallExpr>(First.Spelling)) ||
         llvm::any_of(Varying.drop_front(), [](const Step &S) { return S.Is == Step::Pointee; });
}

static bool canSave(const Expr *Target, const ASTContext &Ctx) {
  if (!Target || Target->getObjectKind() != OK_Ordinary || !Target->isLValue())
    return false;
  QualType T = Target->getType();
  return T.isTriviallyCopyableType(Ctx) && !T->isIncompleteType() && T->isConstantSizeType() &&
         libraryTypeOf(T) != LibraryType::View;
}

/// Has each launch check that the element \p At is there in all iterations. Fails if none could.
static bool addExtent(const Place &At, const MarkedLoop &Marked, HostBody &Body) {
  const Step *First = llvm::find_if(At.Steps, std::mem_fn(&Step::hasIndex));
  size_t Length = First - At.Steps.begin() + 1;
  // An array inside the element has the same size in every iteration.
  for (size_t Next = Length; Next < At.Steps.size(); ++Next)
    if (const Step &Own = At.Steps[Next];
        Own.hasIndex() && (!hasElementsInside(At.Steps[Next - 1].Ty) || !Own.Index.IsExact ||
                           Own.Index.Varies > Variation::Inner))
      return false;
  std::optional<Region> Found =
      regionOf(At.prefix(Length), /*WithCorners=*/true, Marked, Body.Seen);
  if (Found && !llvm::is_contained(Body.Extents, *Found))
    Body.Extents.push_back(*Found);
  return Found.has_value();
}

void checkLeaving(const MarkedLoop &Marked, ArrayRef<const Access *> Data, HostBody &Body) {
  const FunctionDecl *F = Marked.Function;
  const ASTContext &Ctx = F->getASTContext();
  const Effects &Seen = Body.Seen;
  const auto *Prototype = F->getType()->getAs<FunctionProtoType>();
  bool IsFatal = !Ctx.getLangOpts().CXXExceptions ||
                 ((F->isMain() || (Prototype && Prototype->isNothrow())) && !hasTry(F->getBody()));
  Body.MayBeCaught = Seen.Throws && !IsFatal;
  if (Marked.Promised || (!Seen.Throws && !Seen.Exits))
    return;
  StringRef Leaves = Seen.Throws ? "it may throw" : "it may exit";
  auto Fear = [&](const Twine &Clause, Site Where) {
    Body.doubt(Leaves + ", and later iterations might " + Clause, Where);
  };
  if (Seen.MayHang)
    Fear(Seen.MayHang->Clause, Seen.MayHang->Where);
  // Otherwise the process is about to abort.
  if (!Body.MayBeCaught && !Seen.Exits)
    return;

  bool CanUndo = !(Seen.Throws && Seen.Exits) && Body.Atomic.empty() &&
                 llvm::none_of(Body.Variables, [](auto &V) { return V.Is == Variable::Container; });
  for (const Access *A : Data)
    if (A->Does != Access::Read) {
      CanUndo &= canSave(A->Via, Ctx);
      Body.Saved.insert(A->Via);
    }
  if (!CanUndo) {
    Body.doubt(Leaves + ", and what later iterations have done by then could not be undone",
               siteOf(Seen.Throws));
    Body.Saved.clear();
  }
  for (const Access &A : Seen.Accesses)
    if (isLedByData(A.At))
      Fear("not find '" + A.At.name() + "' valid", siteOf(A));
  for (const Access &A : Seen.Unchecked)
    if (!addExtent(A.At, Marked, Body))
      Fear("not find '" + A.At.name() + "' valid", siteOf(A));
  if (Seen.Divides)
    Fear("divide by zero", siteOf(Seen.Divides));
  if (Seen.MayFault)
    Fear(Seen.MayFault->Clause, Seen.MayFault->Where);
}

} // namespace parloop::host
