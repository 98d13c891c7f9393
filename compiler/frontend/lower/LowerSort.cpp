// libc++ keeps `std::sort` of plain numbers in its compiled part. Any algorithm gives the same
// result, and Shell's needs no stack.
#include "compiler/frontend/lower/Lowerer.h"
#include "compiler/ir/Intrinsics.h"

using namespace clang;

namespace parloop {

bool Lowerer::sortsNumbers(const CallExpr *E, const FunctionDecl *Callee) {
  if (Callee->hasBody() || !Callee->isInStdNamespace() || !Callee->getIdentifier() ||
      Callee->getName() != "__sort" || E->getNumArgs() != 3 ||
      !E->getArg(0)->getType()->isPointerType())
    return false;
  QualType T = E->getArg(0)->getType()->getPointeeType();
  if (!T->isArithmeticType() || !simpleType(Ctx, T))
    return false;
  Place First = placeAt(hold(value(E->getArg(0)).Low), T);
  const Expr *Bytes = B.binary(Op::Distance, value(E->getArg(1)).Low, First.Address);
  const Expr *Count = hold(B.binary(Op::Div, Bytes, sizeInBytes(T)), "count");
  if (T->isFloatingType())
    exitIfUnordered(First, Count);

  Var *Gap = B.variable("gap", Type::I64), *Next = B.variable("k", Type::I64);
  const Expr *Apart = B.read(Gap), *One = B.constant(Type::I64, 1);
  const Expr *Smaller = B.binary(Op::Or, B.binary(Op::Shr, B.binary(Op::Mul, Apart, 3), 3), 1);
  Stmts Pass = {Stmt::assign(Gap, B.select(B.binary(Op::Lt, Apart, 12), One, Smaller))};
  appendCountedLoop(B, Pass, Next, Apart, Count, One,
                    nested([&] { insertInOrder(First, B.read(Next), Apart); }));
  emit(Stmt::assign(Gap, Count));
  emit(Stmt::loop(B.label(), B.binary(Op::Gt, Apart, 1), std::move(Pass), {}));
  return true;
}

// Where those end up depends on the algorithm.
void Lowerer::exitIfUnordered(Place First, const Expr *Count) {
  Var *Zeros = B.variable("zeros", Type::U32);
  emit(Stmt::assign(Zeros, B.constant(Type::U32, 0)));
  repeat(Count, [&](const Expr *Position) {
    const Expr *X = load(elementOf(First, Position)).Low;
    const Expr *Sign =
        B.select(B.call(Intrinsic::SignBit, X), B.constant(Type::U32, 1), B.constant(Type::U32, 2));
    const Expr *Seen = B.select(B.call(Intrinsic::IsNan, X), B.constant(Type::U32, 3),
                                B.select(B.convert(X, Type::Bool), B.constant(Type::U32, 0), Sign));
    emit(Stmt::assign(Zeros, B.binary(Op::Or, B.read(Zeros), Seen)));
  });
  exitIf(B.binary(Op::Eq, B.read(Zeros), 3), "a NaN, or zeros of both signs, are sorted");
}

void Lowerer::insertInOrder(Place First, const Expr *Position, const Expr *Gap) {
  Var *Hole = B.variable("hole", Type::I64);
  const Expr *At = B.read(Hole), *Before = B.binary(Op::Sub, At, Gap);
  Value Moved = load(elementOf(First, Position));
  unsigned Label = B.label();
  Stmts Shift = nested([&] {
    Value Other = load(elementOf(First, Before));
    emit(Stmt::branch(B.logicalNot(B.binary(Op::Lt, Moved.Low, Other.Low)),
                      {Stmt::jump(Stmt::Kind::Break, Label)}));
    store(elementOf(First, At), Other);
  });
  emit(Stmt::assign(Hole, Position));
  emit(
      Stmt::loop(Label, B.binary(Op::Ge, At, Gap), std::move(Shift), {Stmt::assign(Hole, Before)}));
  emit(Stmt::branch(B.binary(Op::Ne, At, Position),
                    nested([&] { store(elementOf(First, At), Moved); })));
}

} // namespace parloop
