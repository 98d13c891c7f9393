#include "runtime/check/Twins.h"

namespace parloop::runtime::check {

using abi::Op;

bool TwinFinder::areOpposite(const abi::Node &First, const abi::Node &Second) const {
  if (First.Code != Op::Assume || Second.Code != Op::Assume || First.Imm != Second.Imm)
    return false;
  auto Negates = [&](abi::NodeId One, abi::NodeId Other) {
    const abi::Node &A = Plan.Nodes[One], &B = Plan.Nodes[Other];
    if (A.Code == Op::Not)
      return A.A == Other;
    return A.Code == Op::Lt && B.Code == Op::Le && A.A == B.B && A.B == B.A &&
           !abi::isFloat(Plan.Nodes[A.A].Ty);
  };
  return Negates(First.A, Second.A) || Negates(Second.A, First.A);
}

void TwinFinder::add(SureWrite Write) {
  // The search for twins is quadratic.
  if (constexpr std::size_t MostWrites = 64; Scopes.back().Writes.size() < MostWrites)
    Scopes.back().Writes.push_back(std::move(Write));
}

void TwinFinder::addAccess(std::uint32_t Index, const Affine &Address) {
  const abi::Access &A = Plan.Accesses[Index];
  const abi::Base &Own = Plan.Bases[A.Base];
  if (Scopes.back().isBranch() && A.Kind == abi::AccessKind::Write && !A.IsAtomic && !Own.Paged &&
      !Own.IsScratch)
    add({Address, {Index}});
}

void TwinFinder::close() {
  Scope Closed = std::move(Scopes.back());
  Scopes.pop_back();
  Scope &Outer = Scopes.back();
  if (Outer.InnerOpening && areOpposite(*Outer.InnerOpening, *Closed.Opening))
    for (SureWrite &First : Outer.InnerWrites) {
      const abi::Access &A = Plan.Accesses[First.Accesses[0]];
      auto Second = std::ranges::find_if(Closed.Writes, [&](const SureWrite &Other) {
        const abi::Access &B = Plan.Accesses[Other.Accesses[0]];
        return A.Base == B.Base && A.Size == B.Size && First.Address.hasSameTerms(Other.Address) &&
               First.Address.Constant == Other.Address.Constant;
      });
      if (Second == Closed.Writes.end())
        continue;
      First.Accesses.insert(First.Accesses.end(), Second->Accesses.begin(), Second->Accesses.end());
      Sites.addTwins(First.Accesses, First.Address);
      add(std::move(First));
    }
  Outer.InnerOpening = Closed.Opening;
  Outer.InnerWrites = std::move(Closed.Writes);
}

} // namespace parloop::runtime::check
