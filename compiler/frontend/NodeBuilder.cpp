#include "compiler/frontend/NodeBuilder.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;

namespace parloop {

FunctionDecl *NodeBuilder::declare(StringRef Name, QualType Result, ArrayRef<QualType> Parameters,
                                   unsigned Builtin) {
  FunctionDecl *&F = Functions[Name];
  if (F)
    return F;
  QualType T = Ctx.getFunctionType(Result, Parameters, {});
  F = FunctionDecl::Create(Ctx, Ctx.getTranslationUnitDecl(), {}, {}, &Ctx.Idents.get(Name), T,
                           nullptr, SC_Extern);
  F->setParams(llvm::map_to_vector(Parameters, [&](QualType Parameter) {
    return ParmVarDecl::Create(Ctx, F, {}, {}, nullptr, Parameter, nullptr, SC_None, nullptr);
  }));
  F->setImplicit();
  F->addAttr(NoThrowAttr::CreateImplicit(Ctx));
  if (Builtin)
    F->addAttr(BuiltinAttr::CreateImplicit(Ctx, Builtin));
  else
    F->addAttr(AsmLabelAttr::CreateImplicit(Ctx, Name));
  return F;
}

VarDecl *NodeBuilder::variable(DeclContext *Function, StringRef Name, QualType T) {
  VarDecl *V = VarDecl::Create(Ctx, Function, Where, Where, &Ctx.Idents.get(Name), T,
                               Ctx.getTrivialTypeSourceInfo(T), SC_None);
  V->setImplicit();
  V->setIsUsed();
  V->addAttr(NoDebugAttr::CreateImplicit(Ctx));
  return V;
}

VarDecl *NodeBuilder::hiddenSymbol(StringRef Symbol) {
  VarDecl *V = variable(Ctx.getTranslationUnitDecl(), Symbol, Ctx.CharTy.withConst());
  V->setStorageClass(SC_Extern);
  V->addAttr(AsmLabelAttr::CreateImplicit(Ctx, Symbol));
  V->addAttr(VisibilityAttr::CreateImplicit(Ctx, VisibilityAttr::Hidden));
  return V;
}

Stmt *NodeBuilder::declaration(VarDecl *V) {
  return new (Ctx) DeclStmt(DeclGroupRef(V), Where, Where);
}

Expr *NodeBuilder::name(ValueDecl *D) {
  return DeclRefExpr::Create(Ctx, {}, {}, D, false, Where, D->getType(), VK_LValue);
}

Expr *NodeBuilder::valueOf(VarDecl *V) { return cast(name(V), V->getType(), CK_LValueToRValue); }

Expr *NodeBuilder::cast(Expr *E, QualType To, CastKind Kind) {
  return ImplicitCastExpr::Create(Ctx, To, Kind, E, nullptr, VK_PRValue, {});
}

Expr *NodeBuilder::integer(uint64_t Value, QualType T) {
  return IntegerLiteral::Create(Ctx, llvm::APInt(Ctx.getIntWidth(T), Value), T, Where);
}

Expr *NodeBuilder::addressOf(Expr *E) {
  Expr *Pointer = UnaryOperator::Create(Ctx, E, UO_AddrOf, Ctx.getPointerType(E->getType()),
                                        VK_PRValue, OK_Ordinary, Where, false, {});
  return cast(Pointer, Ctx.VoidPtrTy, CK_BitCast);
}

Expr *NodeBuilder::slotValue(const Expr *Source) {
  auto *E = const_cast<Expr *>(Source);
  E = E->isGLValue() ? addressOf(E) : E;
  return cast(E, Ctx.getSizeType(),
              E->getType()->isPointerType() ? CK_PointerToIntegral : CK_IntegralCast);
}

Expr *NodeBuilder::call(FunctionDecl *Callee, ArrayRef<Expr *> Arguments) {
  Expr *Pointer =
      cast(name(Callee), Ctx.getPointerType(Callee->getType()), CK_FunctionToPointerDecay);
  return CallExpr::Create(Ctx, Pointer, Arguments, Callee->getReturnType(), VK_PRValue, Where, {});
}

Expr *NodeBuilder::assign(Expr *Target, Expr *Value) {
  return BinaryOperator::Create(Ctx, Target, Value, BO_Assign, Target->getType(),
                                Ctx.getLangOpts().CPlusPlus ? VK_LValue : VK_PRValue, OK_Ordinary,
                                Where, {});
}

Expr *NodeBuilder::compare(Expr *Left, BinaryOperatorKind Code, Expr *Right) {
  return BinaryOperator::Create(Ctx, Left, Right, Code, Ctx.BoolTy, VK_PRValue, OK_Ordinary, Where,
                                {});
}

Expr *NodeBuilder::decrement(Expr *Target) {
  return UnaryOperator::Create(Ctx, Target, UO_PostDec, Target->getType(), VK_PRValue, OK_Ordinary,
                               Where, false, {});
}

Stmt *NodeBuilder::block(ArrayRef<Stmt *> List) {
  return CompoundStmt::Create(Ctx, List, {}, Where, Where);
}

Stmt *NodeBuilder::branch(Expr *Condition, bool When, Stmt *Then) {
  Condition = cast(Condition, Ctx.BoolTy, CK_IntegralToBoolean);
  if (!When)
    Condition = UnaryOperator::Create(Ctx, Condition, UO_LNot, Ctx.BoolTy, VK_PRValue, OK_Ordinary,
                                      Where, false, {});
  return IfStmt::Create(Ctx, Where, IfStatementKind::Ordinary, nullptr, nullptr, Condition, Where,
                        Where, Then);
}

Stmt *NodeBuilder::branch(Expr *Condition, Stmt *Then, Stmt *Else) {
  return IfStmt::Create(Ctx, Where, IfStatementKind::Ordinary, nullptr, nullptr, Condition, Where,
                        Where, Then, Where, Else);
}

QualType NodeBuilder::arrayOf(QualType Element, uint64_t Length) const {
  return Ctx.getConstantArrayType(Element, llvm::APInt(64, Length), nullptr,
                                  ArraySizeModifier::Normal, 0);
}

Expr *NodeBuilder::slot(VarDecl *Slots, unsigned Number) {
  QualType Word = Ctx.getSizeType();
  Expr *First = cast(name(Slots), Ctx.getPointerType(Word), CK_ArrayToPointerDecay);
  return new (Ctx)
      ArraySubscriptExpr(First, integer(Number, Word), Word, VK_LValue, OK_Ordinary, Where);
}

Expr *NodeBuilder::copy(const Expr *To, const Expr *From, uint64_t Bytes) {
  FunctionDecl *Memcpy =
      declare("__builtin_memcpy", Ctx.VoidPtrTy, {Ctx.VoidPtrTy, Ctx.VoidPtrTy, Ctx.getSizeType()},
              Builtin::BI__builtin_memcpy);
  return call(Memcpy, {addressOf(const_cast<Expr *>(To)), addressOf(const_cast<Expr *>(From)),
                       integer(Bytes, Ctx.getSizeType())});
}

Expr *NodeBuilder::text(StringRef Bytes) {
  return addressOf(StringLiteral::Create(Ctx, Bytes, StringLiteralKind::Ordinary, false,
                                         arrayOf(Ctx.CharTy.withConst(), Bytes.size() + 1), Where));
}

} // namespace parloop
