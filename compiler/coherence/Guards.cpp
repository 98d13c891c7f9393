#include "compiler/coherence/Guards.h"

#include "llvm/Support/xxhash.h"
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

static Value *scratch(Value *Filter, size_t Offset, HookBuilder &B) {
  return B.CreatePtrAdd(Filter, B.getInt64(abi::FilterSize + Offset));
}

static Value *askRuntime(const Guard &G, Value *Filter, HookBuilder &B) {
  for (auto [Index, Word] : enumerate(G.Words)) {
    if (isa<Constant>(Word) && cast<Constant>(Word)->isNullValue())
      continue;
    Value *Field = scratch(Filter, offsetof(abi::Scratch, Accesses) + Index * sizeof(uint64_t), B);
    // Volatile, or the back end would gather them into vectors that it keeps on the stack.
    B.CreateStore(Word, Field, /*isVolatile=*/true)->setNoSanitizeMetadata();
  }
  Value *Count = B.getInt64(G.Words.size() / WordsPerAccess);
  return B.CreateIsNotNull(B.sharedHook("parloop_host_loop", {Count, B.site()}, B.getInt32Ty()));
}

/// The hulls use the safe ranges from \p First on.
static Value *askUnlessSafe(const Guard &G, Value *Filter, uint64_t First, HookBuilder &B) {
  constexpr size_t Begin = offsetof(abi::SafeRange, Begin), End = offsetof(abi::SafeRange, End);
  constexpr unsigned Most = abi::Scratch::MaxSafeRanges;
  Value *IsSafe = nullptr;
  for (auto [Index, H] : enumerate(G.Hulls)) {
    size_t Slot = (H.Why != Intent::Read ? Most : 0) + (First + Index) % Most;
    size_t Offset = offsetof(abi::Scratch, Safe) + Slot * sizeof(abi::SafeRange);
    auto Load = [&](size_t Field) {
      LoadInst *Address = B.CreateLoad(B.getInt64Ty(), scratch(Filter, Offset + Field, B));
      Address->setNoSanitizeMetadata();
      return Address;
    };
    // The range of an access that does not happen may be poison.
    Value *Inside = B.CreateFreeze(B.CreateAnd(
        {H.Sound, B.CreateICmpUGE(H.Begin, Load(Begin)), B.CreateICmpULE(H.End, Load(End))}));
    IsSafe = IsSafe ? B.CreateAnd(IsSafe, Inside) : Inside;
  }
  auto Ask = [&] {
    Value *Answer = askRuntime(G, Filter, B);
    for (auto [Index, H] : enumerate(G.Hulls))
      B.sharedHook("parloop_host_safe_range",
                   {H.Begin, B.word(H.Why), B.getInt64((First + Index) % Most)});
    return Answer;
  };
  return B.rarely(B.CreateNot(IsSafe), Ask, B.getTrue());
}

static void emitGuard(const Guard &G, uint64_t FirstSafeRange, HookBuilder &B) {
  Instruction *Enter = G.Preheader->getTerminator();
  B.SetInsertPoint(Enter);
  B.SetCurrentDebugLocation(G.Place);
  if (G.UsesRandom)
    B.hookIfResident("parloop_host_random", {B.site("unknown call to rand")});
  Value *Filter = B.loadFilter(), *IsSafe = B.getTrue();
  auto Ask = [&] {
    return G.Hulls.empty() ? askRuntime(G, Filter, B) : askUnlessSafe(G, Filter, FirstSafeRange, B);
  };
  if (!G.Words.empty())
    IsSafe = B.withFilter(Filter, Ask, B.getTrue());
  if (G.Copied.empty())
    return;
  B.CreateCondBr(G.IsComplete ? IsSafe : B.CreateIsNull(Filter), copyLoop(G.Copied), G.Copied[0]);
  Enter->eraseFromParent();
}

void emitGuards(ArrayRef<Guard> Guards, HookBuilder &B) {
  if (Guards.empty())
    return;
  // Functions start at different safe ranges, so that they seldom replace each other's.
  uint64_t Next = xxh3_64bits(Guards[0].Preheader->getParent()->getName());
  for (const Guard &G : Guards)
    emitGuard(G, std::exchange(Next, Next + G.Hulls.size()), B);
}

} // namespace parloop::coherence
