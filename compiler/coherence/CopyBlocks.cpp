#include "compiler/coherence/CopyBlocks.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SSAUpdaterBulk.h"

using namespace llvm;

namespace parloop::coherence {

BlockCopies::BlockCopies(const Blocks &Originals, const Twine &Suffix) : Originals(Originals) {
  if (Originals.empty())
    return;
  Function &F = *Originals[0]->getParent();
  SmallVector<BasicBlock *> New;
  for (BasicBlock &Block : F) {
    if (!Originals.contains(&Block))
      continue;
    New.push_back(CloneBasicBlock(&Block, Copies, Suffix));
    Copies[&Block] = New.back();
    for (BasicBlock *Next : successors(&Block))
      if (!Originals.contains(Next))
        for (PHINode &Phi : Next->phis())
          Phi.addIncoming(Phi.getIncomingValueForBlock(&Block), New.back());
  }
  for (BasicBlock *Block : New) {
    Block->insertInto(&F);
    for (Instruction &I : *Block)
      I.dropDbgRecords();
    for (PHINode &Phi : Block->phis())
      Phi.removeIncomingValueIf(
          [&](unsigned Index) { return !Originals.contains(Phi.getIncomingBlock(Index)); },
          /*DeletePHIIfEmpty=*/false);
  }
  remapInstructionsInBlocks(New, Copies);
}

void BlockCopies::redirect(BasicBlock *From, BasicBlock *To) {
  for (PHINode &Phi : To->phis())
    while (Phi.getBasicBlockIndex(From) >= 0)
      cast<PHINode>(Copies[&Phi])
          ->addIncoming(Phi.removeIncomingValue(From, /*DeletePHIIfEmpty=*/false), From);
  From->getTerminator()->replaceSuccessorWith(To, (*this)[To]);
}

void BlockCopies::repairValues() {
  if (Originals.empty())
    return;
  SSAUpdaterBulk Updater;
  for (BasicBlock *Block : Originals)
    for (Instruction &I : *Block) {
      auto *Copy = cast_or_null<Instruction>(Copies.lookup(&I));
      if (!Copy)
        continue;
      std::optional<unsigned> Variable;
      for (Instruction *Form : {&I, Copy})
        for (Use &U : Form->uses()) {
          auto *User = cast<Instruction>(U.getUser());
          auto *Phi = dyn_cast<PHINode>(User);
          if ((Phi ? Phi->getIncomingBlock(U) : User->getParent()) == Form->getParent())
            continue;
          if (!Variable) {
            Variable = Updater.AddVariable("", I.getType());
            Updater.AddAvailableValue(*Variable, Block, &I);
            Updater.AddAvailableValue(*Variable, Copy->getParent(), Copy);
          }
          Updater.AddUse(*Variable, &U);
        }
    }
  DominatorTree Dominators(*Originals[0]->getParent());
  Updater.RewriteAllUses(&Dominators);
}

} // namespace parloop::coherence
