// Scratch behind a pointer, whose type says nothing of its size.
#include "compiler/frontend/host/HostBody.h"

#include "compiler/frontend/host/Library.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace parloop::host {

/// \p D, if it is a local variable that keeps the value which it starts with.
static const VarDecl *asStable(const Decl *D, const MarkedLoop &Marked, LocalVariables &Locals) {
  const auto *V = dyn_cast_or_null<VarDecl>(D);
  if (!V || !V->hasLocalStorage() || V->getDeclContext() != Marked.Function ||
      !V->getType()->isScalarType() || V->getType().isVolatileQualified())
    return nullptr;
  bool MayChange = Locals.uses().isAssigned(V) || Locals.uses().escaping(V);
  return V->getType().isConstQualified() || !MayChange ? V : nullptr;
}

/// The factors of the size of the block that \p Pointer was made to lead to, with the size of an
/// element in \p Bytes. Empty if that is not in sight.
static SmallVector<const Expr *, 2> sizeFactors(const Place &Pointer, const MarkedLoop &Marked,
                                                LocalVariables &Locals, int64_t &Bytes) {
  const VarDecl *V = asStable(Pointer.root().Declaration, Marked, Locals);
  if (!V || Pointer.Steps.size() != 1 || !V->hasInit() || isa<ParmVarDecl>(V))
    return {};
  const Expr *Made = V->getInit()->IgnoreParenCasts();
  Bytes = 1;
  if (const auto *New = dyn_cast<CXXNewExpr>(Made);
      New && New->getArraySize() && New->getNumPlacementArgs() == 0) {
    Bytes = V->getASTContext().getTypeSizeInChars(New->getAllocatedType()).getQuantity();
    return {*New->getArraySize()};
  }
  const auto *Call = dyn_cast<CallExpr>(Made);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !isOneOf(Callee->getNameAsString(), "malloc calloc"))
    return {};
  return {Call->arg_begin(), Call->arg_end()};
}

/// \p E as it was worked out earlier, if it would give the same when the loop starts.
static Number numberOf(const Expr *E, const MarkedLoop &Marked, LocalVariables &Locals,
                       Effects &Seen) {
  const ASTContext &Ctx = Marked.Function->getASTContext();
  if (Expr::EvalResult Known;
      E->EvaluateAsInt(Known, Ctx) && Known.Val.getInt().isRepresentableByInt64())
    return Number::constant(Known.Val.getInt().getExtValue());
  E = E->IgnoreParens();
  if (!E->getType()->isIntegerType())
    return Number::inexact(Variation::Data);
  if (const auto *Cast = dyn_cast<CastExpr>(E); Cast && Ctx.getTypeSize(E->getType()) >= 32)
    return numberOf(Cast->getSubExpr(), Marked, Locals, Seen);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E);
      Binary && (Binary->isAdditiveOp() || Binary->getOpcode() == BO_Mul)) {
    Number Left = numberOf(Binary->getLHS(), Marked, Locals, Seen);
    Number Right = numberOf(Binary->getRHS(), Marked, Locals, Seen);
    return Binary->getOpcode() == BO_Mul   ? Left * Right
           : Binary->getOpcode() == BO_Add ? Left + Right
                                           : Left - Right;
  }
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  const VarDecl *V = Name ? asStable(Name->getDecl(), Marked, Locals) : nullptr;
  if (!V)
    return Number::inexact(Variation::Data);
  Seen.Symbols.push_back({Place{{Step{Step::Named, V->getType(), V}}}});
  return Number::symbol(Seen.Symbols.size() - 1, Variation::None);
}

std::optional<Region> extentOf(const Place &Pointer, ArrayRef<const Access *> Uses,
                               const MarkedLoop &Marked, LocalVariables &Locals, Effects &Seen) {
  const ASTContext &Ctx = Marked.Function->getASTContext();
  Region Bytes = {Pointer.then({Step::Pointee, Ctx.CharTy})};
  int64_t Each = 0;
  SmallVector<const Expr *, 2> Factors = sizeFactors(Pointer, Marked, Locals, Each);
  Number Size = Number::constant(Each);
  for (const Expr *Factor : Factors)
    Size = Size * numberOf(Factor, Marked, Locals, Seen);
  if (!Factors.empty() && Size.IsExact) {
    Bytes.Corners = {Number(), Size - Number::constant(1)};
    return Bytes;
  }
  // An iteration reads only what it has written, so a read that cannot be bounded needs no bounds.
  for (const Access *A : Uses) {
    std::optional<Region> Own =
        regionOf(A->At.prefix(Pointer.Steps.size() + 1), /*WithCorners=*/true, Marked, Seen);
    if (!Own && A->Does != Access::Read)
      return std::nullopt;
    if (!Own)
      continue;
    Number Element = Number::constant(Ctx.getTypeSizeInChars(Own->Within.type()).getQuantity());
    for (const Number &Corner : Own->Corners) {
      Bytes.Corners.push_back(Corner * Element);
      Bytes.Corners.push_back(Corner * Element + Element - Number::constant(1));
    }
  }
  return Bytes;
}

static unsigned countReleases(const Stmt *S, const Decl *Pointer) {
  const Expr *Released = nullptr;
  if (const auto *Delete = dyn_cast_or_null<CXXDeleteExpr>(S))
    Released = Delete->getArgument();
  if (const auto *Call = dyn_cast_or_null<CallExpr>(S);
      Call && Call->getNumArgs() == 1 && Call->getDirectCallee() &&
      Call->getDirectCallee()->getNameAsString() == "free")
    Released = Call->getArg(0);
  if (const auto *Name = Released ? dyn_cast<DeclRefExpr>(Released->IgnoreParenCasts()) : nullptr)
    return Name->getDecl() == Pointer;
  unsigned Count = 0;
  if (S)
    for (const Stmt *Child : S->children())
      Count += countReleases(Child, Pointer);
  return Count;
}

bool isBlank(const Place &Pointer, const MarkedLoop &Marked, LocalVariables &Locals,
             const VariableUses &LoopUses) {
  const ValueDecl *V = Pointer.root().Declaration;
  int64_t Unused = 0;
  return sizeFactors(Pointer, Marked, Locals, Unused).size() == 1 &&
         Locals.uses().all(V) == LoopUses.all(V) + countReleases(Marked.Function->getBody(), V);
}

} // namespace parloop::host
