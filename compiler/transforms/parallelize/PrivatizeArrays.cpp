#include "compiler/transforms/parallelize/Parallelize.h"
#include "compiler/transforms/parallelize/Privatizer.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

/// Whether anything but the loop's own accesses could see the array.
static bool isVisibleAfter(LoopIR &IR, const Memory *Mem) {
  const Var *Pointer = Mem->Address->Variable;
  const Expr *Loaded = Pointer && Pointer->Definition->is(Op::Load) ? Pointer->Definition : nullptr;
  const Capture *Whole = IR.captureAt(Loaded ? Loaded->operand(0) : Mem->Address);
  if (!Whole || !(Loaded ? Whole->IsWorkspace : Whole->OnlyInLoop))
    return true;
  // A pointer into it may outlive the loop, or be the base of other accesses.
  auto LeadsThere = [&](const Expr *E) {
    const Expr *From = E->Variable ? E->Variable->Definition : nullptr;
    return E == Whole->Address ||
           (Loaded && From && From->is(Op::Load) && IR.captureAt(From->operand(0)) == Whole);
  };
  std::function<bool(const Expr *)> Leaks = [&](const Expr *E) {
    return E && !E->is(Op::Distance) && !isComparison(E->Code) &&
           (LeadsThere(E) || any_of(E->Operands, Leaks));
  };
  MapVector<Memory *, unsigned> Bases = IR.bases();
  return findStmt(IR.Body, [&](const Stmt &S) { return Leaks(S.Value) || Leaks(S.Place); }) ||
         any_of(Bases.keys(),
                [&](const Memory *Other) { return Other != Mem && Leaks(Other->Address); }) ||
         any_of(IR.Cells, [&](const Cell &C) {
           return Leaks(C.address()) || (!C.DeadAfter && Leaks(C.Final));
         });
}

static bool mayBeScratch(const Memory *Mem, ArrayRef<AccessShape> Accesses) {
  auto Fits = [Mem](const AccessShape &A) {
    return !Mem->Size || sizeOf(A.Place->Ty) <= Mem->Size;
  };
  auto Has = [&](abi::AccessKind Kind) {
    return any_of(Accesses, [Kind](const AccessShape &A) { return A.Does == Kind; });
  };
  return Mem->Space == Memory::Kind::Host && Has(abi::AccessKind::Write) &&
         Has(abi::AccessKind::Read) && all_of(Accesses, Fits) &&
         all_of(Accesses, [](const AccessShape &A) { return A.Stride.isZero(); });
}

void privatizeArrays(LoopIR &IR) {
  // Each array is described afresh, since redirecting one changes the places of others.
  for (DenseSet<const Memory *> Seen;;) {
    Trace T = traceLoop(IR);
    AccessesByMemory All = describeAccesses(IR, T);
    auto *Next = find_if(All, [&](const auto &Entry) {
      return mayBeScratch(Entry.first, Entry.second) && Seen.insert(Entry.first).second;
    });
    if (Next == All.end())
      break;
    ScratchArray Array = {Next->first, Next->second, isVisibleAfter(IR, Next->first)};
    // A plain fill leaves the tuners the least to deal with.
    if (privatizeByFill(IR, T, Array, /*OnlyIfCovered=*/true) ||
        privatizeByRehearsal(IR, T, Array) ||
        privatizeByFill(IR, T, Array, /*OnlyIfCovered=*/false) || privatizeByFlags(IR, Array))
      IR.Privatized.push_back(Array.Mem->Name);
  }
  if (!IR.Privatized.empty())
    cleanUp(IR);
}

} // namespace parloop
