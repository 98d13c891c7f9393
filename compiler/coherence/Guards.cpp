#include "compiler/coherence/Guards.h"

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

namespace {

class Emitter {
public:
  Emitter(Pending &Unchecked, HookBuilder &B) : Unchecked(Unchecked), B(B) {}

  void emit(const Guard &G);

private:
  Value *scratch(Value *Filter, size_t Offset) {
    return B.CreatePtrAdd(Filter, B.getInt64(abi::FilterSize + Offset));
  }
  Value *askRuntime(const Guard &G, Value *Filter);
  Value *askUnlessSafe(const Guard &G, Value *Filter);

  Pending &Unchecked;
  HookBuilder &B;
  /// For the outermost loop: the filter, and a point before the loop that runs if that is not null.
  Value *NestFilter = nullptr;
  Instruction *NestStart = nullptr;
  /// How many safe ranges the loops in it have taken.
  unsigned SafeRanges = 0;
};

} // namespace

Value *Emitter::askRuntime(const Guard &G, Value *Filter) {
  for (auto [Index, Word] : enumerate(G.Words)) {
    Value *Field = scratch(Filter, offsetof(abi::Scratch, Accesses) + Index * sizeof(uint64_t));
    // Volatile, or the back end would gather them into vectors that it keeps on the stack.
    B.CreateStore(Word, Field, /*isVolatile=*/true)->setNoSanitizeMetadata();
  }
  Value *Count = B.getInt64(G.Words.size() / WordsPerAccess);
  return B.CreateIsNotNull(B.hook("parloop_host_loop", {Count, B.site()}, B.getInt32Ty()));
}

Value *Emitter::askUnlessSafe(const Guard &G, Value *Filter) {
  constexpr size_t Begin = offsetof(abi::SafeRange, Begin), End = offsetof(abi::SafeRange, End);
  constexpr unsigned Most = abi::Scratch::MaxSafeRanges;
  unsigned First = std::exchange(SafeRanges, SafeRanges + G.Hulls.size());
  Value *IsSafe = nullptr;
  for (auto [Index, H] : enumerate(G.Hulls)) {
    size_t Slot = (H.Why != Intent::Read ? Most : 0) + (First + Index) % Most;
    size_t Offset = offsetof(abi::Scratch, Safe) + Slot * sizeof(abi::SafeRange);
    {
      // A launch before the nest may have made the old range unsafe.
      IRBuilderBase::InsertPointGuard Resume(B);
      B.SetInsertPoint(NestStart);
      B.CreateStore(B.getInt64(0), scratch(NestFilter, Offset + End))->setNoSanitizeMetadata();
    }
    auto Load = [&](size_t Field) {
      LoadInst *Address = B.CreateLoad(B.getInt64Ty(), scratch(Filter, Offset + Field));
      Address->setNoSanitizeMetadata();
      return Address;
    };
    // The range of an access that does not happen may be poison.
    Value *Inside = B.CreateFreeze(B.CreateAnd(
        {H.Sound, B.CreateICmpUGE(H.Begin, Load(Begin)), B.CreateICmpULE(H.End, Load(End))}));
    IsSafe = IsSafe ? B.CreateAnd(IsSafe, Inside) : Inside;
  }
  auto Ask = [&] {
    Value *Answer = askRuntime(G, Filter);
    for (auto [Index, H] : enumerate(G.Hulls))
      B.hook("parloop_host_safe_range",
             {H.Begin, B.word(H.Why), B.getInt64((First + Index) % Most)});
    return Answer;
  };
  return B.rarely(B.CreateNot(IsSafe), Ask, B.getTrue());
}

void Emitter::emit(const Guard &G) {
  Instruction *Enter = G.Preheader->getTerminator();
  B.SetInsertPoint(Enter);
  B.SetCurrentDebugLocation(G.Place);
  if (G.UsesRandom)
    B.hookIfResident("parloop_host_random", {B.site("unknown call to rand")});
  Value *Filter = B.loadFilter(), *IsSafe = nullptr;
  if (!G.Hulls.empty()) {
    IsSafe = B.withFilter(Filter, [&] { return askUnlessSafe(G, Filter); }, B.getTrue());
  } else {
    auto Ask = [&] {
      Value *Answer = G.Words.empty() ? B.getTrue() : askRuntime(G, Filter);
      if (!G.IsNested) {
        NestFilter = Filter;
        NestStart = &*B.GetInsertPoint();
        SafeRanges = 0;
      }
      return Answer;
    };
    IsSafe = B.rarely(B.CreateIsNotNull(Filter), Ask, B.getTrue());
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

void emitGuards(ArrayRef<Guard> Guards, Pending &Unchecked, HookBuilder &B) {
  Emitter Loops(Unchecked, B);
  for (const Guard &G : Guards)
    Loops.emit(G);
}

} // namespace parloop::coherence
