#include "compiler/coherence/RareLaunches.h"

#include "compiler/coherence/CopyBlocks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace parloop::coherence {

/// Returns false if it has changed nothing.
static bool separate(Loop &L, function_ref<bool(Instruction &)> Launches) {
  constexpr size_t MostCopied = 100;
  BasicBlock *Header = L.getHeader();
  auto IsLaunch = [&](BasicBlock *Block) { return any_of(*Block, Launches); };
  auto AddRestOfIteration = [&](Blocks &Set, auto IsWanted) {
    for (size_t Next = 0; Next < Set.size(); ++Next)
      for (BasicBlock *Successor : successors(Set[Next]))
        if (L.contains(Successor) && Successor != Header && IsWanted(Successor))
          Set.insert(Successor);
  };
  Blocks After(from_range, make_filter_range(L.blocks(), IsLaunch)), Without;
  if (After.empty() || After.contains(Header) || Header->isEHPad() || !L.isSafeToClone())
    return false;
  AddRestOfIteration(After, [](BasicBlock *) { return true; });
  Without.insert(Header);
  AddRestOfIteration(Without, std::not_fn(IsLaunch));

  Blocks Shared(from_range, make_filter_range(
                                After, [&](BasicBlock *Block) { return Without.contains(Block); }));
  size_t Size = 0;
  for (BasicBlock *Block : Shared)
    Size += Block->isEHPad() ? MostCopied : Block->size();
  auto IsWithout = [&](BasicBlock *Block) { return Without.contains(Block); };
  if (Shared.empty() || Size >= MostCopied || none_of(predecessors(Header), IsWithout))
    return false;

  // The paths through a launch get their own copy of the iteration's end.
  BlockCopies Copies(Shared, ".launched");
  for (BasicBlock *From : After)
    if (!Shared.contains(From))
      for (BasicBlock *To : Blocks(from_range, successors(From)))
        if (Shared.contains(To))
          Copies.redirect(From, To);
  Copies.repairValues();
  Blocks Outer(from_range, make_filter_range(predecessors(Header), std::not_fn(IsWithout)));
  SplitBlockPredecessors(Header, Outer.getArrayRef(), ".outer");
  return true;
}

void separateRareLaunches(Function &F, function_ref<bool(Instruction &)> Launches) {
  // Each change spoils the analysis, and few functions have many such loops.
  constexpr unsigned MostLoops = 4;
  for (unsigned Count = 0; Count < MostLoops; ++Count) {
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    if (none_of(Loops.getLoopsInPreorder(), [&](Loop *L) { return separate(*L, Launches); }))
      return;
  }
}

} // namespace parloop::coherence
