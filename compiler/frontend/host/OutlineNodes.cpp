#include "compiler/frontend/host/Outliner.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;

namespace parloop::host {

VarDecl *Outliner::local(StringRef Name, QualType T, Expr *Init) {
  VarDecl *V = variable(Routine, Name, T);
  if (Init)
    V->setInit(Init);
  return V;
}

Expr *Outliner::use(VarDecl *V) {
  return DeclRefExpr::Create(Ctx, {}, {}, V, false, Where, V->getType().getNonReferenceType(),
                             VK_LValue);
}

Expr *Outliner::load(Expr *Place) {
  return cast(Place, Place->getType().getUnqualifiedType(), CK_LValueToRValue);
}

Expr *Outliner::powerOfTwo(int Exponent, QualType T) {
  llvm::APFloat One = llvm::APFloat::getOne(Ctx.getFloatTypeSemantics(T));
  return FloatingLiteral::Create(Ctx, scalbn(One, Exponent, llvm::APFloat::rmTowardZero), true, T,
                                 Where);
}

Expr *Outliner::objectAt(Expr *Address, QualType T) {
  Address = cast(Address, Ctx.getPointerType(T),
                 Address->getType()->isPointerType() ? CK_BitCast : CK_IntegralToPointer);
  return UnaryOperator::Create(Ctx, Address, UO_Deref, T, VK_LValue, OK_Ordinary, Where, false, {});
}

Expr *Outliner::wordOf(Expr *Address) {
  return cast(Address, Ctx.getSizeType(), CK_PointerToIntegral);
}

Expr *Outliner::inState(uint64_t Offset, QualType T) {
  return objectAt(operation(valueOf(State), BO_Add, word(Offset)), T);
}

/// The result has the type of \p Left.
Expr *Outliner::operation(Expr *Left, BinaryOperatorKind Code, Expr *Right) {
  return BinaryOperator::Create(Ctx, Left, Right, Code, Left->getType(), VK_PRValue, OK_Ordinary,
                                Where, {});
}

/// From an integer.
Expr *Outliner::convert(Expr *E, QualType To) {
  return cast(E, To,
              To->isBooleanType()    ? CK_IntegralToBoolean
              : To->isFloatingType() ? CK_IntegralToFloating
                                     : CK_IntegralCast);
}

Expr *Outliner::choose(Expr *Condition, Expr *Then, Expr *Else) {
  return new (Ctx) ConditionalOperator(Condition, Where, Then, Where, Else, Then->getType(),
                                       Then->getValueKind(), OK_Ordinary);
}

Expr *Outliner::sequence(Expr *First, Expr *Second) {
  return BinaryOperator::Create(Ctx, First, Second, BO_Comma, Second->getType(),
                                Second->getValueKind(), Second->getObjectKind(), Where, {});
}

Stmt *Outliner::loop(Expr *Condition, Expr *Step, Stmt *Body) {
  return new (Ctx) ForStmt(Ctx, nullptr, Condition, nullptr, Step, Body, Where, Where, Where);
}

Stmt *Outliner::forEach(QualType Whole, QualType Element, llvm::function_ref<Stmt *(Expr *)> Each) {
  if (sizeOf(Whole) == sizeOf(Element))
    return Each(word(0));
  VarDecl *Offset = local("offset", Ctx.getSizeType(), word(0));
  return block({declaration(Offset), loop(compare(valueOf(Offset), BO_LT, word(sizeOf(Whole))),
                                          assign(name(Offset), operation(valueOf(Offset), BO_Add,
                                                                         word(sizeOf(Element)))),
                                          Each(valueOf(Offset)))});
}

Stmt *Outliner::leave(Expr *Value) { return ReturnStmt::Create(Ctx, Where, Value, nullptr); }

Expr *Outliner::callLibrary(StringRef Name, QualType Result, ArrayRef<Expr *> Arguments) {
  return call(
      declare(Name, Result, llvm::map_to_vector(Arguments, [](Expr *E) { return E->getType(); })),
      Arguments);
}

} // namespace parloop::host
