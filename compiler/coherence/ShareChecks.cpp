#include "compiler/coherence/ShareChecks.h"

#include "llvm/Analysis/LoopInfo.h"

#include <deque>

using namespace llvm;

namespace parloop::coherence {

/// Visits the instructions in order, with a State that a block takes over from its only
/// predecessor.
template <typename State>
static void walk(Pending &Unchecked, function_ref<void(Instruction &, Effects &, State &)> Visit) {
  DenseSet<BasicBlock *> Busy;
  for (Instruction *I : Unchecked.keys())
    Busy.insert(I->getParent());
  DenseMap<BasicBlock *, State> AtEnd;
  BasicBlock *Block = nullptr;
  for (auto &[I, E] : Unchecked) {
    if (std::exchange(Block, I->getParent()) != I->getParent()) {
      BasicBlock *Before = Block->getSinglePredecessor();
      for (unsigned Steps = 0; Before && !Busy.contains(Before) && Steps < 4; ++Steps)
        Before = Before->getSinglePredecessor();
      State Inherited = AtEnd.lookup(Before);
      AtEnd[Block] = std::move(Inherited);
    }
    Visit(*I, E, AtEnd[Block]);
  }
}

void shareFilter(Pending &Unchecked, const LoopInfo &Loops, HookBuilder &B) {
  DenseMap<const Loop *, Value *> BeforeLoop;
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    auto IsPending = [&](Instruction &I) { return Unchecked.contains(&I); };
    auto Has = [&](auto Test) {
      return any_of(L->blocks(), [&](BasicBlock *Block) { return any_of(*Block, Test); });
    };
    Value *Filter = BeforeLoop.lookup(L->getParentLoop());
    if (!Filter && !B.Frame.IsTight && L->getLoopPreheader() && Has(IsPending) && !Has(isCall)) {
      B.SetInsertPoint(L->getLoopPreheader()->getTerminator());
      Filter = B.loadTable();
    }
    BeforeLoop[L] = Filter;
  }
  walk<Instruction *>(Unchecked, [&](Instruction &I, Effects &E, Instruction *&Latest) {
    const Loop *Around = Loops.getLoopFor(I.getParent());
    E.Filter = BeforeLoop.lookup(Around);
    if (!E.Filter && !E.Touches.empty()) {
      // A value may leave a loop only through a phi, in case the loop is copied.
      if (!Latest || Loops.getLoopFor(Latest->getParent()) != Around) {
        B.SetInsertPoint(&I);
        Latest = B.loadTable();
      }
      E.Filter = Latest;
    }
    if (isCall(I))
      Latest = nullptr;
  });
}

void joinNeighbours(Pending &Unchecked, HookBuilder &B) {
  struct Leader {
    Touch *Check;
    Instruction *At;
    int64_t Offset, Size;
  };
  using Leaders = SmallDenseMap<Value *, Leader *>;
  std::deque<Leader> All;
  walk<Leaders>(Unchecked, [&](Instruction &I, Effects &E, Leaders &ByBase) {
    if (E.Does != Action::None || E.MayRunOnDevice)
      ByBase.clear();
    if (!isa<LoadInst, StoreInst>(I) || E.Does != Action::None || E.Touches.size() != 1)
      return;
    Touch &T = E.Touches[0];
    APInt Distance(64, 0);
    Value *Base = T.Address->stripAndAccumulateConstantOffsets(I.getDataLayout(), Distance, true);
    if (!Distance.isSignedIntN(48))
      return;
    Leader Own = {&T, &I, Distance.getSExtValue(), cast<ConstantInt>(T.Size)->getSExtValue()};
    Leader *&Found = ByBase[Base];
    Leader &Earlier = Found ? *Found : Own;
    Touch &Joint = *Earlier.Check;
    int64_t Begin = std::min(Earlier.Offset, Own.Offset);
    int64_t Size = std::max(Earlier.Offset + Earlier.Size, Own.Offset + Own.Size) - Begin;
    // A write that may not happen must not take bytes from the device.
    bool MayNotWrite = Earlier.At->getParent() != I.getParent() && T.Why != Intent::Read &&
                       Joint.Why == Intent::Read;
    if (!Found || MayNotWrite || Size > static_cast<int64_t>(abi::MaxFilteredSize)) {
      Found = &All.emplace_back(Own);
      return;
    }
    B.SetInsertPoint(Earlier.At);
    if (Begin != Earlier.Offset)
      Joint.Address = B.CreatePtrAdd(Joint.Address, B.getInt64(Begin - Earlier.Offset));
    Joint.Size = B.getInt64(Size);
    if (Joint.Why != Intent::Read || T.Why != Intent::Read)
      Joint.Why = Intent::Write;
    Earlier.Offset = Begin;
    Earlier.Size = Size;
    E.Touches.clear();
  });
}

} // namespace parloop::coherence
