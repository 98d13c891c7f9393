#include "compiler/cpu/GuardVectorizer.h"

#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace parloop::cpu {

static bool areTrusted(ArrayRef<const SCEVPredicate *> Tests, bool Lenient) {
  return all_of(Tests, [Lenient](const SCEVPredicate *Test) {
    const auto *Wrap = dyn_cast<SCEVWrapPredicate>(Test);
    unsigned Bits = Wrap ? Wrap->getExpr()->getType()->getScalarSizeInBits() : 0;
    return Bits == 32 || (Lenient && (Bits == 0 || Bits > 32));
  });
}

static bool countsSafely(Loop &L, ScalarEvolution &Evolution, bool Lenient) {
  SmallVector<const SCEVPredicate *> Tests;
  Evolution.getPredicatedSymbolicMaxBackedgeTakenCount(&L, Tests);
  for (PHINode &Phi : L.getHeader()->phis())
    if (Evolution.isSCEVable(Phi.getType()))
      Evolution.convertSCEVToAddRecWithPredicates(Evolution.getSCEV(&Phi), &L, Tests);
  return areTrusted(Tests, Lenient);
}

static void keepScalar(Loop &L) { addStringMetadataToLoop(&L, "llvm.loop.isvectorized", 1); }

static void guard(Loop &L, LoopInfo &Loops, ScalarEvolution &Evolution, bool Lenient) {
  if (!countsSafely(L, Evolution, Lenient))
    return keepScalar(L);
  LoopBlocksRPO Order(&L);
  Order.perform(&Loops);
  SmallVector<Instruction *> Accesses;
  for (BasicBlock *Block : Order)
    for (Instruction &I : *Block)
      if (isa<LoadInst, StoreInst>(I))
        Accesses.push_back(&I);

  bool Stored = false, FollowsStore = false, Strided = false;
  for (Instruction *Access : Accesses) {
    FollowsStore |= Stored;
    Stored |= isa<StoreInst>(Access);
    Value *Address = getLoadStorePointerOperand(Access);
    SmallVector<const SCEVPredicate *> Tests;
    const SCEVAddRecExpr *Moves =
        Evolution.convertSCEVToAddRecWithPredicates(Evolution.getSCEV(Address), &L, Tests);
    if (!Moves || Moves->getLoop() != &L)
      continue;
    if (!areTrusted(Tests, Lenient)) {
      Access->replaceUsesOfWith(Address, IRBuilder<>(Access).CreateFreeze(Address));
      continue;
    }
    // A step that is not constant becomes so where the vectoriser tries a stride of 1.
    const SCEV *Step = Moves->getStepRecurrence(Evolution);
    if (const auto *Product = dyn_cast<SCEVMulExpr>(Step))
      Step = Product->getOperand(0);
    const auto *Bytes = dyn_cast<SCEVConstant>(Step);
    Strided |= Bytes && Bytes->getAPInt().abs().ugt(
                            Access->getDataLayout().getTypeStoreSize(getLoadStoreType(Access)));
  }
  if (FollowsStore && Strided && !Lenient)
    for (Instruction *Access : Accesses)
      Access->setMetadata(LLVMContext::MD_access_group, nullptr);
}

PreservedAnalyses GuardVectorizer::run(Function &F, FunctionAnalysisManager &Analyses) {
  auto Launches = [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && Call->getCalledOperand()->getName().starts_with("parloop_launch");
  };
  if (IsForOriginals && none_of(instructions(F), Launches))
    return PreservedAnalyses::all();
  LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (L->isInnermost())
      guard(*L, Loops, Analyses.getResult<ScalarEvolutionAnalysis>(F), IsForOriginals);
  }
  PreservedAnalyses Kept;
  Kept.preserveSet<CFGAnalyses>();
  return Kept;
}

} // namespace parloop::cpu
