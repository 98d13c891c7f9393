#include "compiler/transforms/simplify/PromoteScalars.h"

#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace parloop {

/// Further elements of arrays stay loads, to leave room among the kernel's parameters.
static constexpr unsigned MaxPromotedElements = 32;

namespace {

/// The arrays that the loop indexes with something that varies.
class IndexedArrays {
public:
  explicit IndexedArrays(ArrayRef<Stmt> List) {
    walkAccesses(List, [&](const Expr *Place, const Stmt *Writer) {
      const Expr *Array = arrayOf(Place->operand(0));
      if (!Place->operand(0)->Invariant && Array->Invariant)
        ByRoot[splitConstantOffset(Array).first][Array] |= Writer != nullptr;
    });
  }

  /// The one that holds \p Address, and whether the loop writes it at varying places.
  std::pair<const Expr *, bool> around(const Expr *Address) const {
    auto [Root, Offset] = splitConstantOffset(arrayOf(Address));
    auto Found = ByRoot.find(Root);
    if (Found == ByRoot.end())
      return {};
    for (auto [Array, Written] : Found->second) {
      int64_t Begin = splitConstantOffset(Array).second;
      if (Offset >= Begin &&
          (!Array->Extent || static_cast<uint64_t>(Offset - Begin) < Array->Extent))
        return {Array, Written};
    }
    return {};
  }

private:
  DenseMap<const Expr *, SmallMapVector<const Expr *, bool, 2>> ByRoot;
};

struct Candidate {
  const Expr *Place = nullptr;
  bool Written = false, Mixed = false, IsAtomic = false;
  const Expr *Variable = nullptr;
};

} // namespace

const Expr *loadOnHost(Builder &B, Type Ty, const Expr *Address) {
  std::string Name = nameAt(Address);
  if (Address->is(Op::Index) && Address->operand(1)->is(Op::Const))
    Name += "[" + std::to_string(Address->operand(1)->signedValue() / sizeOf(Ty)) + "]";
  else if (Address->Name.contains("finish") || Address->Name.contains("end"))
    Name += Address->Name.starts_with("_") ? ".end" : "";
  return B.argument(Name, B.load(Ty, Address));
}

void ScalarPromoter::run() {
  IndexedArrays Indexed(IR.Body);
  DenseMap<const Expr *, bool> StartsWithStore;
  MapVector<Location, Candidate> Candidates;
  walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *Writer) {
    const Expr *Address = Place->operand(0);
    if (!arrayOf(Address)->Invariant)
      return;
    auto [Array, WrittenAnywhere] = Indexed.around(Address);
    bool Scratch = Array && StartsWithStore.try_emplace(Array, Writer).first->second;
    if (!Address->Invariant || ((WrittenAnywhere || Scratch) && Place->Ty != Type::Ptr))
      return;
    Candidate &C = Candidates[splitConstantOffset(Address)];
    C.Mixed |= C.Place && sizeOf(C.Place->Ty) != sizeOf(Place->Ty);
    bool Retypes =
        C.Place && Place->Ty != Type::Bool &&
        (C.Place->Ty == Type::Bool || (C.Place->Access.MayAlias && !Place->Access.MayAlias));
    if (!C.Place || Retypes)
      C.Place = Place;
    C.Written |= Writer != nullptr;
    C.IsAtomic |= Place->Access.IsAtomic;
  });
  DenseSet<const Expr *> Escaping;
  walkEscapingRoots(IR.Body, [&](const Expr *Root) { Escaping.insert(Root); });

  for (auto &[Where, C] : Candidates) {
    const Expr *Address = C.Place->operand(0);
    const Capture *Within = IR.captureAt(Address);
    bool IsCopy = Within && Within->ByValue;
    auto Earlier = Promoted.find(Where);
    // No other thread can reach a copy.
    if (C.Mixed || (C.IsAtomic && !IsCopy) || Where.first->is(Op::Const) ||
        (IsCopy && Escaping.contains(Where.first)) ||
        (Earlier != Promoted.end() && (Earlier->second || C.Written)))
      continue;
    bool IsElement = arrayOf(Address) != Address || (!IsCopy && isFloat(C.Place->Ty));
    // The array is on the device anyway, and only integers and pointers decide where accesses go.
    if (!C.Written && isFloat(C.Place->Ty) && Indexed.around(Address).first)
      continue;
    if (IsElement && !C.Written && C.Place->Ty != Type::Ptr && Elements++ >= MaxPromotedElements)
      continue;
    Promoted[Where] = C.Written;
    const Expr *Loaded = loadOnHost(IR.B, C.Place->Ty, Address);
    bool Known =
        Within && Where.second == 0 && Within->KnownValue && Within->KnownValue->Ty == Loaded->Ty;
    C.Variable = Known ? Within->KnownValue : Loaded;
    if (!C.Written)
      continue;
    Var *Variable = IR.B.variable(Loaded->Variable->Name, Loaded->Ty);
    Variable->IsUser = true;
    IR.Cells.push_back({Variable, Loaded, C.Variable, IsCopy && Within->DeadAfter});
    C.Variable = IR.B.read(Variable);
  }
  replacePlaces(IR.B, IR.Body, [&](const Expr *Place) -> const Expr * {
    const Expr *Variable = Candidates.lookup(splitConstantOffset(Place->operand(0))).Variable;
    return Variable && sizeOf(Variable->Ty) == sizeOf(Place->Ty) ? Variable : nullptr;
  });
}

Outcome ScalarPromoter::checkCopies() const {
  Outcome Result;
  walk(ArrayRef(IR.Body), [&](const Stmt &S) {
    walkOperands(S, [&](const Expr *E) {
      const Expr *Definition = E->Variable ? E->Variable->Definition : nullptr;
      if (!Result && Definition && Definition->is(Op::SlotAddress))
        Result = Refusal{Reason::AddressEscapes, E->Variable->Name, S.Where};
    });
  });
  return Result;
}

} // namespace parloop
