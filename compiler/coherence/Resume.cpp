#include "compiler/coherence/Resume.h"

#include "compiler/coherence/CopyBlocks.h"
#include "compiler/coherence/LibraryHooks.h"
#include "compiler/coherence/ShareSlots.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace parloop::coherence {

/// The return that follows \p Call and passes on its result, perhaps from the next block.
static const ReturnInst *returnAfter(const CallInst &Call) {
  const Instruction *Next = Call.getNextNode();
  while (isa<LifetimeIntrinsic>(Next))
    Next = Next->getNextNode();
  if (const auto *Jump = dyn_cast<BranchInst>(Next); Jump && Jump->isUnconditional())
    Next = &*Jump->getSuccessor(0)->getFirstNonPHIIt();
  const auto *Return = dyn_cast<ReturnInst>(Next);
  const Value *Result = Return ? Return->getReturnValue() : nullptr;
  if (Result && Return->getParent() != Call.getParent())
    Result = Result->DoPHITranslation(Return->getParent(), Call.getParent());
  return !Result || Result == &Call ? Return : nullptr;
}

static bool fitsRegister(Type *T) {
  return T->isPointerTy() || T->isFloatTy() || T->isDoubleTy() ||
         (T->isIntegerTy() && T->getIntegerBitWidth() <= 64);
}

/// These are the conditions of x86-64 and AArch64 for a sibling call, with room to spare.
bool becomesJump(const CallBase &Call) {
  const auto *Plain = dyn_cast<CallInst>(&Call);
  if (!Plain || !Plain->isTailCall() || !returnAfter(*Plain))
    return false;
  const Function &F = *Call.getFunction();
  for (Attribute::AttrKind Kind :
       {Attribute::OptimizeNone, Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
        Attribute::SanitizeMemory, Attribute::SanitizeThread, Attribute::SanitizeType,
        Attribute::SanitizeRealtime, Attribute::SafeStack, Attribute::StackAlignment})
    if (F.hasFnAttribute(Kind))
      return false;
  for (StringRef Name : {"disable-tail-calls", "instrument-function-exit-inlined", "stackrealign"})
    if (F.hasFnAttribute(Name))
      return false;
  auto IsOrdinary = [](CallingConv::ID ID) {
    return ID == CallingConv::C || ID == CallingConv::Fast;
  };
  auto RealignsStack = [](const Instruction &I) {
    return isa<AllocaInst>(I) && cast<AllocaInst>(I).getAlign() > 16;
  };
  const auto *Named = dyn_cast<GlobalValue>(Call.getCalledOperand());
  if (!IsOrdinary(F.getCallingConv()) || !IsOrdinary(Call.getCallingConv()) || F.isVarArg() ||
      F.hasStructRetAttr() || Call.hasStructRetAttr() || Call.hasByValArgument() ||
      Call.hasOperandBundles() || (Named && Named->hasExternalWeakLinkage()) ||
      any_of(instructions(F), RealignsStack))
    return false;

  Type *Result = Call.getType();
  bool IsPair = Result->isStructTy() && Result->getStructNumElements() == 2 &&
                all_of(Result->subtypes(), fitsRegister);
  if (!Result->isVoidTy() && !fitsRegister(Result) && !IsPair)
    return false;
  for (Attribute::AttrKind Kind : {Attribute::ZExt, Attribute::SExt, Attribute::InReg})
    if (!F.getReturnType()->isVoidTy() &&
        F.getAttributes().hasRetAttr(Kind) != Call.getAttributes().hasRetAttr(Kind))
      return false;
  constexpr unsigned IntegerRegisters = 6, FloatRegisters = 8;
  unsigned Floats =
      count_if(Call.args(), [](Value *V) { return V->getType()->isFloatingPointTy(); });
  return all_of(Call.args(), [](Value *V) { return fitsRegister(V->getType()); }) &&
         Floats <= FloatRegisters && Call.arg_size() - Floats <= IntegerRegisters;
}

/// Adds all that \p Set leads to, other than by an exception.
static void addSuccessors(Blocks &Set) {
  for (size_t Next = 0; Next < Set.size(); ++Next)
    for (BasicBlock *Successor : successors(Set[Next]))
      if (!Successor->isEHPad())
        Set.insert(Successor);
}

/// Returns the second half of the block, which has no phis.
static BasicBlock *splitBefore(Instruction *Point) {
  return Point->getParent()->splitBasicBlock(Point);
}

bool canResume(const Function &F) {
  // These values could not pass through a phi, or these edges be split.
  return none_of(instructions(F), [](const Instruction &I) {
    const auto *Slot = dyn_cast<AllocaInst>(&I);
    return I.getType()->isTokenTy() || isa<CallBrInst>(I) ||
           (Slot && !Slot->isStaticAlloca() && any_of(I.users(), IsaPred<LifetimeIntrinsic>));
  });
}

namespace {

class Resumer {
public:
  Resumer(Function &F, const CloneSet &Clones, EffectAnalysis &Analysis, HookBuilder &B)
      : F(F), Clones(Clones), Analysis(Analysis), B(B) {}

  CheckedPart run(bool TestsOnEntry);

private:
  void sortCalls();
  Instruction *skipSpills(Instruction *Point);
  SmallVector<BasicBlock *> splitBeforeLoops(Blocks &Copied);
  void branchToEither(BasicBlock *From, BasicBlock *Plain, BasicBlock *Copy, bool IsFromPlain);
  void finishPlainCalls();

  Function &F;
  const CloneSet &Clones;
  EffectAnalysis &Analysis;
  HookBuilder &B;
  /// The calls after which the plain code may turn to the copy, and those that are not worth it.
  SmallVector<CallBase *> Resumed, Doubtful, Exceptional;
};

} // namespace

/// Finds every call that could leave data on a device.
void Resumer::sortCalls() {
  Blocks Ordinary;
  Ordinary.insert(&F.getEntryBlock());
  addSuccessors(Ordinary);
  SmallVector<CallInst *> Jumps;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Call->doesNotReturn())
      continue;
    Action Does = Analysis.of(I).Does;
    bool MayLaunch = Clones.mayLaunch(I, Does);
    if (!MayLaunch && !Clones.mayLaunchAfterAll(*Call, Does))
      continue;
    // After a jump the callee returns to this function's caller, and asks about that instead.
    if (Does != Action::Launch && becomesJump(*Call))
      Jumps.push_back(cast<CallInst>(Call));
    else if (!Ordinary.contains(I.getParent()))
      Exceptional.push_back(Call);
    else
      (MayLaunch ? Resumed : Doubtful).push_back(Call);
  }
  for (CallInst *Call : Jumps)
    if (auto *Return = const_cast<ReturnInst *>(returnAfter(*Call));
        Return->getParent() != Call->getParent())
      FoldReturnIntoUncondBranch(Return, Return->getParent(), Call->getParent());
  EliminateUnreachableBlocks(F);
}

/// Unoptimised code stores its parameters and results at once. That needs no check if no launch
/// can reach the variable, or if its life has just begun.
Instruction *Resumer::skipSpills(Instruction *Point) {
  for (; F.hasOptNone(); Point = Point->getNextNode()) {
    auto *Store = dyn_cast<StoreInst>(Point);
    if (!Store || !Store->isSimple() || !isa<AllocaInst>(Store->getPointerOperand()))
      break;
    bool IsParameter = isa<Argument>(Store->getValueOperand()) &&
                       Point->getParent()->isEntryBlock() &&
                       none_of(make_range(F.front().begin(), Point->getIterator()), isCall);
    if (!IsParameter && Analysis.escapes(Store->getPointerOperand()))
      break;
  }
  return Point;
}

/// Returns a new block just before each outermost loop of \p Copied. A way into the middle of a
/// loop would hide it from the back end.
SmallVector<BasicBlock *> Resumer::splitBeforeLoops(Blocks &Copied) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  SmallVector<BasicBlock *> Starts;
  for (Loop *L : Loops) {
    BasicBlock *Before = L->getLoopPredecessor();
    if (!Before || !Copied.contains(Before) || L->getHeader()->isEHPad())
      continue;
    if (!L->getLoopPreheader())
      Copied.insert(Before = SplitBlockPredecessors(L->getHeader(), Before, ""));
    Starts.push_back(splitBefore(Before->getTerminator()));
    Copied.insert(Starts.back());
  }
  return Starts;
}

/// The back end computes these afresh in each block, which it could not do through a phi.
static void recomputeCheapOperands(Instruction &I) {
  for (Use &Operand : I.operands()) {
    auto *Source = dyn_cast<Instruction>(Operand);
    if (!Source || Source->getParent() == I.getParent())
      continue;
    auto *Address = dyn_cast<GetElementPtrInst>(Source);
    if (isa<ICmpInst>(Source) || (Address && Address->hasAllConstantIndices() &&
                                  (Address == getLoadStorePointerOperand(&I) ||
                                   isa<AllocaInst>(Address->getPointerOperand())))) {
      Operand = Source->clone();
      cast<Instruction>(Operand)->insertBefore(I.getIterator());
      if (Source->use_empty())
        Source->eraseFromParent();
    }
  }
}

/// Ends \p From with a choice between \p Plain and its \p Copy.
void Resumer::branchToEither(BasicBlock *From, BasicBlock *Plain, BasicBlock *Copy,
                             bool IsFromPlain) {
  Instruction *Jump = From->getTerminator();
  B.SetInsertPoint(Jump);
  if (IsFromPlain)
    B.CreateCondBr(B.isAnyResident(), Copy, Plain,
                   MDBuilder(F.getContext()).createUnlikelyBranchWeights());
  else
    B.CreateCondBr(B.CreateIsNotNull(B.loadFilter()), Copy, Plain);
  Jump->eraseFromParent();
}

void Resumer::finishPlainCalls() {
  // Before the file is bound, nothing would tell this code that a launch has left data behind.
  for (CallBase *Call : Resumed)
    if (Analysis.of(*Call).Does == Action::Launch) {
      B.SetInsertPoint(Call);
      Call->setCalledOperand(
          B.CreateSelect(B.isBound(), checkedLaunch(*Call), Call->getCalledOperand()));
    }
  for (CallBase *Call : Doubtful) {
    B.SetInsertPoint(pointAfter(*Call));
    auto Barrier = [&] {
      return B.barrier("return from " + displayName(*Call->getCalledOperand())), nullptr;
    };
    F.hasOptNone() ? Barrier() : B.rarely(B.isAnyResident(), Barrier);
  }
  SmallVector<Instruction *> Points =
      map_to_vector(Exceptional, [](CallBase *Call) { return pointAfter(*Call); });
  for (BasicBlock &Block : F)
    if (Block.isEHPad())
      Points.push_back(&*Block.getFirstInsertionPt());
  for (Instruction *Point : Points) {
    B.SetInsertPoint(Point);
    B.barrier("exception");
  }
}

CheckedPart Resumer::run(bool TestsOnEntry) {
  EliminateUnreachableBlocks(F);
  if (F.hasOptNone())
    shareSlots(F);
  Instruction *First = gatherAllocas(F);
  sortCalls();
  Blocks Copied;
  for (CallBase *Call : reverse(Resumed))
    Copied.insert(splitBefore(skipSpills(pointAfter(*Call))));
  BasicBlock *Body = TestsOnEntry ? splitBefore(skipSpills(First)) : nullptr;
  if (Body)
    Copied.insert(Body);
  SmallVector<BasicBlock *> Resumptions(Copied.getArrayRef());
  addSuccessors(Copied);
  // The ways back take room in the frame.
  SmallVector<BasicBlock *> LoopStarts;
  if (!Clones.Recursive.contains(&F))
    LoopStarts = splitBeforeLoops(Copied);
  if (!F.hasOptNone())
    for (BasicBlock *Block : Copied)
      for (Instruction &I : make_range(Block->getFirstNonPHIIt(), Block->end()))
        recomputeCheapOperands(I);

  BlockCopies Copies(Copied, ".checked");
  for (BasicBlock *Start : LoopStarts)
    branchToEither(Copies[Start->getSinglePredecessor()], Start, Copies[Start],
                   /*IsFromPlain=*/false);
  for (BasicBlock *Next : Resumptions)
    branchToEither(Next->getSinglePredecessor(), Next, Copies[Next], /*IsFromPlain=*/true);
  Copies.repairValues();
  finishPlainCalls();

  CheckedPart Part = {{}, Body ? Copies[Body] : nullptr};
  for (BasicBlock *Block : Copied)
    Part.Blocks.insert(Copies[Block]);
  return Part;
}

CheckedPart addCheckedPart(Function &F, bool TestsOnEntry, const CloneSet &Clones,
                           EffectAnalysis &Analysis, HookBuilder &B) {
  return Resumer(F, Clones, Analysis, B).run(TestsOnEntry);
}

} // namespace parloop::coherence
