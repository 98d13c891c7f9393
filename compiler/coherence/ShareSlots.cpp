#include "compiler/coherence/ShareSlots.h"

#include "compiler/coherence/Hooks.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace parloop::coherence {

void shareSlots(Function &F) {
  for (BasicBlock &Block : F)
    while (auto *Phi = dyn_cast<PHINode>(&Block.front()))
      DemotePHIToStack(Phi);

  // Instructions are numbered, and short-lived values take turns in slots of this type.
  Type *Word = Type::getInt64Ty(F.getContext());
  SmallVector<std::pair<AllocaInst *, size_t>> BusyUntil;
  SmallVector<Instruction *> All(make_pointer_range(instructions(F)));
  DenseMap<const Value *, size_t> Number;
  SmallVector<size_t> CallsBefore;
  size_t Calls = 0;
  for (auto [Index, I] : enumerate(All)) {
    Number[I] = Index;
    CallsBefore.push_back(std::exchange(Calls, Calls + isCall(*I)));
  }
  for (auto [Index, I] : enumerate(All)) {
    if (I->use_empty() || (isa<AllocaInst>(I) && cast<AllocaInst>(I)->isStaticAlloca()))
      continue;
    if (I->isUsedOutsideOfBlock(I->getParent())) {
      DemoteRegToStack(*I);
      continue;
    }
    size_t Last = Index;
    for (const User *By : I->users())
      Last = std::max(Last, Number.lookup(By));
    if (CallsBefore[Last] == CallsBefore[Index])
      continue;
    bool IsWord = F.getDataLayout().getTypeAllocSize(I->getType()) <= sizeof(uint64_t);
    AllocaInst *Own = DemoteRegToStack(*I);
    if (!IsWord)
      continue;
    auto *Free = find_if(BusyUntil, [&](auto &Slot) { return Slot.second <= Index; });
    if (Free == BusyUntil.end()) {
      Own->setAllocatedType(Word);
      Own->setAlignment(Align(sizeof(uint64_t)));
      BusyUntil.emplace_back(Own, Last);
    } else {
      Own->replaceAllUsesWith(Free->first);
      Own->eraseFromParent();
      Free->second = Last;
    }
  }
}

} // namespace parloop::coherence
