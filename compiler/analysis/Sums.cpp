#include "compiler/analysis/Sums.h"

#include "compiler/analysis/Accumulation.h"
#include "compiler/analysis/Polynomial.h"

using namespace llvm;

namespace parloop {

bool rounds(Combiner Combine, Type Ty) {
  return isFloat(Ty) && (Combine == Combiner::Add || Combine == Combiner::Mul);
}

bool mayReorder(const Kernel &K, Combiner Combine, Type Ty) {
  return !rounds(Combine, Ty) || K.Liberties.allowReassoc() ||
         (!K.StrictFP && Combine == Combiner::Add);
}

const Expr *floatSetBy(Builder &B, const Stmt &S) {
  const Expr *Set = S.is(Stmt::Kind::Store)    ? S.Place
                    : S.is(Stmt::Kind::Assign) ? B.read(S.Target)
                                               : nullptr;
  return Set && isFloat(Set->Ty) ? Set : nullptr;
}

/// Whether two places of one memory may overlap, as members of one record do not.
static bool mayOverlap(const Expr *First, const Expr *Second) {
  Polynomial Gap = Polynomial::exact(Second->operand(0)) - Polynomial::exact(First->operand(0));
  if (Gap.terms().size() != 1 || !Gap.terms()[0].Factors.empty())
    return true;
  int64_t Bytes = Gap.terms()[0].Coefficient;
  return Bytes < sizeOf(First->Ty) && Bytes > -int64_t{sizeOf(Second->Ty)};
}

std::optional<Combiner> plainCombiner(Builder &B, const Stmt &Loop, const Expr *Old) {
  auto MayBeOld = [Old](const Expr *E) {
    return Old->Mem ? E->is(Op::Load) && E->Mem == Old->Mem && mayOverlap(Old, E) : E == Old;
  };
  std::optional<Combiner> Common;
  bool IsUsedOtherwise = findStmt(Loop, [&](const Stmt &S) {
    const Expr *Set = floatSetBy(B, S);
    if (!Set || !MayBeOld(Set))
      return (S.Value && contains(S.Value, MayBeOld)) || (S.Place && contains(S.Place, MayBeOld));
    std::optional<Accumulation> Parts = matchAccumulation(B, S.Value, Set);
    return !Parts || !rounds(Parts->Combine, Set->Ty) || contains(Parts->Operand, MayBeOld) ||
           std::exchange(Common, Parts->Combine).value_or(Parts->Combine) != Parts->Combine;
  });
  return IsUsedOtherwise ? std::nullopt : Common;
}

} // namespace parloop
