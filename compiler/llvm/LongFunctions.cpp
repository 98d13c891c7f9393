#include "compiler/llvm/LongFunctions.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace parloop {

/// Whether \p Own is only loaded and stored, whole.
static bool isVariable(const AllocaInst &Own) {
  return !Own.getAllocatedType()->isAggregateType() && isAllocaPromotable(&Own) &&
         all_of(Own.users(), [&](const User *Use) {
           return isa<LifetimeIntrinsic>(Use) || (isa<LoadInst, StoreInst>(Use) &&
                                                  getLoadStoreType(Use) == Own.getAllocatedType());
         });
}

/// Leaves no load or store of a variable after its first store in \p Block, but for the last store.
static void forwardStores(BasicBlock &Block, const SetVector<AllocaInst *> &Variables) {
  DenseMap<const AllocaInst *, StoreInst *> Latest;
  for (Instruction &I : make_early_inc_range(Block)) {
    auto *Own = dyn_cast_or_null<AllocaInst>(getLoadStorePointerOperand(&I));
    if (!Own || !Variables.contains(Own))
      continue;
    StoreInst *&Last = Latest[Own];
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      if (StoreInst *Dead = std::exchange(Last, Store))
        Dead->eraseFromParent();
    } else if (Last) {
      I.replaceAllUsesWith(Last->getValueOperand());
      I.eraseFromParent();
    }
  }
}

// The updater compares each new phi with the others of its block, so it is slower than SROA where
// hundreds of variables are live throughout.
static void promoteIfShortLived(AllocaInst &Own) {
  constexpr unsigned MaxBlocks = 100;
  SmallVector<Instruction *> Uses;
  unsigned First = UINT_MAX, Last = 0;
  for (User *Next : make_early_inc_range(Own.users())) {
    auto *Use = cast<Instruction>(Next);
    if (isa<LifetimeIntrinsic>(Use)) {
      Use->eraseFromParent();
      continue;
    }
    Uses.push_back(Use);
    First = std::min(First, Use->getParent()->getNumber());
    Last = std::max(Last, Use->getParent()->getNumber());
  }
  if (Uses.empty() || Last - First > MaxBlocks)
    return;
  SSAUpdater Values;
  LoadAndStorePromoter(Uses, Values).run(Uses);
  Own.eraseFromParent();
}

void promoteVariables(Function &F) {
  constexpr unsigned ManyInstructions = 10000;
  if (F.size() < ManyBlocks && F.getInstructionCount() < ManyInstructions)
    return;
  SetVector<AllocaInst *> Variables;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Own = dyn_cast<AllocaInst>(&I); Own && isVariable(*Own))
      Variables.insert(Own);
  for (BasicBlock &Block : F)
    forwardStores(Block, Variables);
  for (AllocaInst *Own : Variables)
    promoteIfShortLived(*Own);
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
  constexpr StringRef Quadratic[] = {"machine-scheduler", "slsr", "nary-reassociate",
                                     "load-store-vectorizer"};
  return !is_contained(Quadratic, Pass) || !Long.contains(Unit);
}

} // namespace parloop
