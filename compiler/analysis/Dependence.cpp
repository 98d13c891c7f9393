#include "compiler/analysis/Dependence.h"

using namespace llvm;

namespace parloop {

/// Pairs beyond this are left to the launch, so that long bodies do not take quadratic time.
static constexpr size_t MaxCompared = 64;

/// Whether the loop surely has two iterations that are \p Distance apart. With an unknown count
/// only short distances are believed, since a long one may be a row pitch that the loop never
/// covers.
static bool isWithinLoop(int64_t Distance, const Expr *Count, const AccessShape &Write) {
  auto Size = static_cast<uint64_t>(std::abs(Distance));
  if (Count->is(Op::Const))
    return Size < Count->Imm;
  return Size <= (Write.InnerStrides.empty() ? 4 : 1);
}

Outcome findPlainDependence(ArrayRef<AccessShape> Accesses, const Expr *Count) {
  if (Count->isConst(0) || Count->isConst(1))
    return std::nullopt;
  Accesses = Accesses.take_front(MaxCompared);
  for (const AccessShape &Write : Accesses) {
    if (Write.Does != abi::AccessKind::Write || !Write.Linear || !Write.Usual)
      continue;
    const std::string &Name = Write.Place->Mem->Name;
    if (Write.Uniform)
      return Refusal{Reason::SharedElement, Name, Write.Place->Access.Where};
    for (const AccessShape &Other : Accesses) {
      if (!Other.Linear || !Other.Usual)
        continue;
      std::optional<int64_t> Distance = (Write.Offset - Other.Offset).dividedBy(Write.Stride);
      if (Distance && *Distance && isWithinLoop(*Distance, Count, Write))
        return Refusal{Reason::CarriedElement,    Name,      Write.Place->Access.Where,
                       Other.Place->Access.Where, *Distance, Other.writes()};
    }
  }
  return std::nullopt;
}

static bool allAtOnePlace(ArrayRef<AccessShape> Accesses) {
  return all_of(Accesses, [&](const AccessShape &A) {
    return (A.Offset - Accesses.front().Offset).isZero();
  });
}

bool needsInspector(const AccessesByMemory &All) {
  return any_of(All, [](const auto &Entry) {
    const auto &[Mem, Accesses] = Entry;
    bool Written = any_of(Accesses, [](const AccessShape &A) { return A.writes(); });
    bool Apart = allAtOnePlace(Accesses) && !Accesses.front().Stride.isZero();
    return Mem->Space == Memory::Kind::Paged || any_of(Accesses, [&](const AccessShape &A) {
             return A.Opaque || (Written && (!A.Linear || (A.GuardedByData && !Apart)));
           });
  });
}

bool isProvedIndependent(const LoopIR &IR, const AccessesByMemory &All) {
  auto IsWritten = [](const auto &Entry) {
    return any_of(Entry.second, [](const AccessShape &A) { return A.writes(); });
  };
  auto IsObject = [&](const auto &Entry) {
    return Entry.first->Capture >= 0 && IR.Captures[Entry.first->Capture].IsObject;
  };
  if (IR.writesReachableCells() || needsInspector(All))
    return false;
  if (none_of(All, IsWritten))
    return true;
  return all_of(All, IsObject) && all_of(make_filter_range(All, IsWritten), [](const auto &Entry) {
           const AccessShape &First = Entry.second.front();
           return allAtOnePlace(Entry.second) && First.InnerStrides.empty() &&
                  First.Stride.terms().size() == 1 && First.Stride.terms()[0].Factors.empty();
         });
}

} // namespace parloop
