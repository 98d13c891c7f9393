#include "compiler/coherence/MarkedLines.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace parloop::coherence {

static auto keyOf(const DILocation &Place) {
  return std::tuple(Place.getFile(), Place.getLine(), Place.getColumn());
}

/// A stub's calls have the place at which their loop starts.
MarkedLines::MarkedLines(const Module &M) {
  DenseSet<std::tuple<DIFile *, unsigned, unsigned>> Stubs;
  for (StringRef Name : {"parloop_launch", "parloop_share", "parloop_not_launched"})
    if (const Function *Entry = M.getFunction(Name))
      for (const User *By : Entry->users())
        if (const auto *Call = dyn_cast<CallBase>(By); Call && Call->getDebugLoc())
          Stubs.insert(keyOf(*Call->getDebugLoc().get()));
  if (Stubs.empty())
    return;
  for (const Function &F : M)
    for (const BasicBlock &Block : F) {
      const MDNode *Id = Block.getTerminator()->getMetadata(LLVMContext::MD_loop);
      if (!Id || Id->getNumOperands() < 3)
        continue;
      Loop Own = {dyn_cast_or_null<DILocation>(Id->getOperand(1)),
                  dyn_cast_or_null<DILocation>(Id->getOperand(2))};
      if (Own.Start && Own.End && Stubs.erase(keyOf(*Own.Start)))
        Loops.push_back(Own);
    }
}

const DILocation *MarkedLines::loopAround(const DILocation *Place) const {
  for (; Place; Place = Place->getInlinedAt())
    for (auto [Start, End] : Loops)
      if (Place->getFile() == Start->getFile() && keyOf(*Start) <= keyOf(*Place) &&
          keyOf(*Place) <= keyOf(*End))
        return Start;
  return nullptr;
}

} // namespace parloop::coherence
