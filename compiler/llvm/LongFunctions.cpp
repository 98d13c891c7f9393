#include "compiler/llvm/LongFunctions.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace parloop {

void promoteVariables(Function &F) {
  // The updater compares each new phi with the others of its block, so it is the slower of the two
  // where hundreds of variables are live throughout.
  constexpr unsigned MaxLife = 100;
  if (F.size() < ManyBlocks)
    return;
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Own = dyn_cast<AllocaInst>(&I);
        Own && !Own->getAllocatedType()->isAggregateType() && isAllocaPromotable(Own))
      Variables.push_back(Own);
  for (AllocaInst *Own : Variables) {
    SmallVector<Instruction *> Uses, Markers;
    unsigned First = UINT_MAX, Last = 0;
    bool IsPlain = true;
    for (User *Next : Own->users()) {
      auto *Use = cast<Instruction>(Next);
      if (Use->isLifetimeStartOrEnd()) {
        Markers.push_back(Use);
        continue;
      }
      IsPlain &= isa<LoadInst, StoreInst>(Use) && getLoadStoreType(Use) == Own->getAllocatedType();
      Uses.push_back(Use);
      First = std::min(First, Use->getParent()->getNumber());
      Last = std::max(Last, Use->getParent()->getNumber());
    }
    if (!IsPlain || Uses.empty() || Last - First > MaxLife)
      continue;
    for (Instruction *Marker : Markers)
      Marker->eraseFromParent();
    SSAUpdater Values;
    LoadAndStorePromoter(Uses, Values).run(Uses);
    Own->eraseFromParent();
  }
}

/// Unrolled tiles have many accesses to group memory, and need every pass.
static bool isLong(const BasicBlock &Block) {
  constexpr int MaxAccesses = 600;
  return count_if(Block, [](const Instruction &I) {
           return isa<LoadInst, StoreInst>(I) &&
                  getLoadStoreAddressSpace(&I) != NVPTXAS::ADDRESS_SPACE_SHARED;
         }) > MaxAccesses;
}

LongBlockGate::LongBlockGate(const Module &M) {
  for (const Function &F : M)
    if (any_of(F, isLong))
      Long.insert(("function (" + F.getName() + ")").str());
}

bool LongBlockGate::shouldRunPass(StringRef Pass, StringRef Unit) const {
  constexpr StringRef Quadratic[] = {"machine-scheduler", "slsr", "load-store-vectorizer"};
  return !is_contained(Quadratic, Pass) || !Long.contains(Unit);
}

} // namespace parloop
