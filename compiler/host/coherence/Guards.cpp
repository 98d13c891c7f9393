#include "compiler/host/coherence/Guards.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace parloop::coherence {

/// Returns the copy of the header. Values leave the loop only through the phis of its exits.
static BasicBlock *copyLoop(ArrayRef<BasicBlock *> Blocks) {
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Copied;
  for (BasicBlock *Block : Blocks) {
    Copied.push_back(CloneBasicBlock(Block, Copies, ".unchecked", Block->getParent()));
    Copies[Block] = Copied.back();
  }
  remapInstructionsInBlocks(Copied, Copies);
  for (auto [Block, Copy] : zip(Blocks, Copied)) {
    for (BasicBlock *Exit : successors(Block)) {
      if (Copies.count(Exit))
        continue;
      for (PHINode &Phi : Exit->phis()) {
        Value *Result = Phi.getIncomingValueForBlock(Block), *Own = Copies.lookup(Result);
        Phi.addIncoming(Own ? Own : Result, Copy);
      }
    }
  }
  return Copied[0];
}

static Value *allocateWords(Function &F, size_t Count) {
  IRBuilder<> Top(&F.getEntryBlock().front());
  return Top.CreateAlloca(ArrayType::get(Top.getInt64Ty(), Count));
}

namespace {

struct Emitter {
  Value *word(Value *Array, size_t Index) {
    return B.CreateConstGEP1_64(B.getInt64Ty(), Array, Index);
  }
  Value *sweep(const Guard &G);
  Value *sweepUnlessClear(const Guard &G);
  void emit(const Guard &G);

  Function &F;
  Pending &Unchecked;
  HookBuilder &B;
  Value *Table;
  /// Runs before the outermost loop, and after any launch that came before it.
  Instruction *NestStart = nullptr;
};

} // namespace

Value *Emitter::sweep(const Guard &G) {
  for (auto [Index, Word] : enumerate(G.Sweeps))
    B.CreateStore(Word, word(Table, Index));
  Value *Count = B.getInt64(G.Sweeps.size() / SweepWords);
  return B.CreateIsNotNull(B.hook("parloop_host_sweep", {Table, Count, B.site()}, B.getInt32Ty()));
}

Value *Emitter::sweepUnlessClear(const Guard &G) {
  Value *Clearings = allocateWords(F, 2 * G.Hulls.size()), *IsClear = nullptr;
  IRBuilder<>(NestStart).CreateMemSet(Clearings, B.getInt8(0), 16 * G.Hulls.size(), Align(8));
  for (auto [Index, H] : enumerate(G.Hulls)) {
    auto End = [&](size_t Which) { return B.CreateLoad(B.getInt64Ty(), word(Clearings, Which)); };
    Value *Inside = B.CreateAnd({H.Sound, B.CreateICmpUGE(H.Begin, End(2 * Index)),
                                 B.CreateICmpULE(H.End, End(2 * Index + 1))});
    // The range of an access that does not happen may be poison.
    Inside = B.CreateFreeze(Inside);
    IsClear = IsClear ? B.CreateAnd(IsClear, Inside) : Inside;
  }
  auto Ask = [&] {
    Value *IsSafe = sweep(G);
    for (auto [Index, H] : enumerate(G.Hulls))
      B.hook("parloop_host_clearing", {H.Begin, B.word(H.Why), word(Clearings, 2 * Index)});
    return IsSafe;
  };
  return B.rarely(
      B.CreateNot(IsClear), [&] { return B.ifResident(Ask, B.getTrue()); }, B.getTrue());
}

void Emitter::emit(const Guard &G) {
  Instruction *Enter = G.Preheader->getTerminator();
  B.SetInsertPoint(Enter);
  B.SetCurrentDebugLocation(G.Place);
  Value *IsSafe = nullptr;
  if (!G.Hulls.empty()) {
    IsSafe = sweepUnlessClear(G);
  } else {
    Value *Filter = B.loadFilter();
    if (!G.IsNested)
      NestStart = cast<Instruction>(Filter);
    if (!G.Sweeps.empty())
      IsSafe = B.rarely(B.CreateIsNotNull(Filter), [&] { return sweep(G); }, B.getTrue());
    if (!G.IsComplete)
      IsSafe = B.CreateIsNull(Filter);
    for (BasicBlock *Block : G.Copied)
      for (Instruction &I : *Block)
        if (auto *Found = Unchecked.find(&I); Found != Unchecked.end())
          Found->second.Filter = Filter;
  }
  if (G.Copied.empty())
    return;
  B.CreateCondBr(IsSafe, copyLoop(G.Copied), G.Copied[0]);
  Enter->eraseFromParent();
}

void emitGuards(Function &F, ArrayRef<Guard> Guards, Pending &Unchecked, HookBuilder &B) {
  size_t Words = 0;
  for (const Guard &G : Guards)
    Words = std::max(Words, G.Sweeps.size());
  Emitter Loops = {F, Unchecked, B, Words ? allocateWords(F, Words) : nullptr};
  for (const Guard &G : Guards)
    Loops.emit(G);
}

} // namespace parloop::coherence
