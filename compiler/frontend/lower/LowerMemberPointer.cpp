// Pointers to members, as the Itanium ABI has them. One to data is an offset, or -1. One to a
// function is its address, or 1 more than its offset in the virtual table, and what to add to
// `this`.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/RecordLayout.h"
#include "clang/AST/VTableBuilder.h"
#include "clang/Basic/TargetInfo.h"

using namespace clang;

namespace parloop {

const Expr *Lowerer::functionAddress(const FunctionDecl *Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Function);
  if (Method && Method->isImplicitObjectMemberFunction() &&
      (Ctx.getTargetInfo().getCXXABI() != TargetCXXABI::GenericItanium || !virtualTables(Ctx)))
    return refuse(Reason::UnsupportedType, "pointer to member function", Ctx.VoidPtrTy).Low;
  if (Method && Method->isVirtual())
    return B.constant(Type::Ptr,
                      1 + 8 * virtualTables(Ctx)->getMethodVTableIndex(Method->getCanonicalDecl()));
  return Outside.function(Function);
}

Place Lowerer::objectOf(const BinaryOperator *E) {
  return E->getOpcode() == BO_PtrMemI ? pointee(E->getLHS()) : place(E->getLHS());
}

Place Lowerer::pointedMember(const BinaryOperator *E) {
  Place Object = objectOf(E);
  Place Member = placeAt(B.index(Object.Address, value(E->getRHS()).Low), E->getType());
  Member.Alignment = std::min(Member.Alignment, Object.Alignment);
  Member.MayAlias |= Object.MayAlias || Object.Ty->isUnionType();
  return Member;
}

Value Lowerer::convertMemberPointer(const CastExpr *E) {
  if (E->getCastKind() == CK_NullToMemberPointer) {
    if (E->getSubExpr()->HasSideEffects(Ctx))
      discard(E->getSubExpr());
    const Expr *Zero = B.constant(Type::U64, 0);
    return isPair(E->getType()) ? Value{Zero, Zero} : Value{B.constant(Type::I64, -1)};
  }
  Value From = hold(value(E->getSubExpr()));
  const Expr *IsSet = B.binary(Op::Ne, From.Low, From.High ? 0 : ~uint64_t{0});
  if (E->getCastKind() == CK_MemberPointerToBoolean)
    return {IsSet};
  if (E->getCastKind() == CK_ReinterpretMemberPointer)
    return From;
  bool Up = E->getCastKind() == CK_DerivedToBaseMemberPointer;
  const CXXRecordDecl *Class = (Up ? E->getSubExpr() : E)
                                   ->getType()
                                   ->castAs<MemberPointerType>()
                                   ->getMostRecentCXXRecordDecl();
  uint64_t Offset = 0;
  for (const CXXBaseSpecifier *Step : E->path()) {
    const CXXRecordDecl *Base = Step->getType()->getAsCXXRecordDecl();
    Offset += Ctx.getASTRecordLayout(Class).getBaseClassOffset(Base).getQuantity();
    Class = Base;
  }
  const Expr *Moved = B.binary(Up ? Op::Sub : Op::Add, From.High ? From.High : From.Low, Offset);
  return From.High ? Value{From.Low, Moved} : Value{B.select(IsSet, Moved, From.Low)};
}

std::optional<Value> Lowerer::memberPointerValue(const clang::Expr *E) {
  if (const auto *Cast = dyn_cast<CastExpr>(E);
      Cast && llvm::is_contained({CK_NullToMemberPointer, CK_MemberPointerToBoolean,
                                  CK_ReinterpretMemberPointer, CK_DerivedToBaseMemberPointer,
                                  CK_BaseToDerivedMemberPointer},
                                 Cast->getCastKind()))
    return convertMemberPointer(Cast);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_AddrOf && E->getType()->isMemberPointerType()) {
    const ValueDecl *Member = cast<DeclRefExpr>(Unary->getSubExpr()->IgnoreParens())->getDecl();
    const auto *Method = dyn_cast<CXXMethodDecl>(Member);
    if (!Method)
      return Value{B.constant(Type::I64, Ctx.getFieldOffset(Member) / 8)};
    if (!canRefer(Method))
      return Value();
    const Expr *Address = functionAddress(Method);
    Functions[Address] = Method->getCanonicalDecl();
    return Value{B.convert(Address, Type::U64), B.constant(Type::U64, 0)};
  }
  const auto *Test = dyn_cast<BinaryOperator>(E);
  if (!Test || !Test->isEqualityOp() || !Test->getLHS()->getType()->isMemberFunctionPointerType())
    return std::nullopt;
  Value L = hold(value(Test->getLHS())), R = hold(value(Test->getRHS()));
  const Expr *Same =
      B.logicalAnd(B.binary(Op::Eq, L.Low, R.Low), B.logicalOr(B.binary(Op::Eq, L.Low, uint64_t{0}),
                                                               B.binary(Op::Eq, L.High, R.High)));
  return Value{Test->getOpcode() == BO_EQ ? Same : B.logicalNot(Same)};
}

} // namespace parloop
