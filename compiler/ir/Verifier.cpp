#include "compiler/ir/Verifier.h"

#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop {

static StringRef faultOf(const Stmt &S) {
  if (S.Target && S.Target->Role != Var::Kind::Local)
    return "an assignment to an argument";
  if (S.Target && S.Target->Ty != S.Value->Ty)
    return "an assignment of another type";
  if (S.writesMemory() && !S.Place->is(Op::Load))
    return "a store to something that is no place";
  if (S.is(Stmt::Kind::Store) && S.Place->Ty != S.Value->Ty)
    return "a store of another type";
  if ((S.is(Stmt::Kind::If) || S.is(Stmt::Kind::Loop)) && S.Value->Ty != Type::Bool)
    return "a condition that is not a truth value";
  if (S.is(Stmt::Kind::Effect) && !isCallWith(S.Value, IntrinsicInfo::HasEffects))
    return "an effect that has none";
  return {};
}

StringRef verify(ArrayRef<Stmt> List) {
  if (findEscape(List))
    return "a jump without a target";
  const Stmt *Faulty = findStmt(List, [](const Stmt &S) { return !faultOf(S).empty(); });
  return Faulty ? faultOf(*Faulty) : StringRef();
}

} // namespace parloop
