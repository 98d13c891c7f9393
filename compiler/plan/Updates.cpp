#include "compiler/plan/Updates.h"

#include <map>

namespace parloop {

abi::UpdateKind toUpdateKind(Combiner Combine) {
  switch (Combine) {
  case Combiner::Add:
    return abi::UpdateKind::Add;
  case Combiner::Mul:
    return abi::UpdateKind::Mul;
  case Combiner::And:
    return abi::UpdateKind::And;
  case Combiner::Or:
    return abi::UpdateKind::Or;
  case Combiner::Xor:
    return abi::UpdateKind::Xor;
  case Combiner::Min:
    return abi::UpdateKind::Min;
  case Combiner::Max:
    return abi::UpdateKind::Max;
  case Combiner::Lower:
    return abi::UpdateKind::Lower;
  case Combiner::Higher:
    return abi::UpdateKind::Higher;
  case Combiner::Set:
    break;
  }
  llvm_unreachable("it combines nothing");
}

void describeUpdates(const LoopIR &IR, abi::Plan &Plan) {
  std::map<std::tuple<Combiner, Type, bool, const Expr *>, uint32_t> Families;
  walk(IR.Body, [&](const Stmt &S) {
    if (!S.is(Stmt::Kind::Update) || !S.Place->Access.Number)
      return;
    abi::Access &A = Plan.Accesses[S.Place->Access.Number - 1];
    A.IsAtomic = S.Place->Access.IsAtomic;
    A.Sets = S.Combine == Combiner::Set;
    if (!A.Sets)
      A.Combine = toUpdateKind(S.Combine);
    A.Family =
        Families
            .try_emplace({S.Combine, S.Place->Ty, A.IsAtomic, A.Sets ? S.Value : nullptr}, A.Base)
            .first->second;
  });
}

} // namespace parloop
