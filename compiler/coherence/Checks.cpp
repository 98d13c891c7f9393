#include "compiler/coherence/Checks.h"

#include "compiler/coherence/Exits.h"
#include "compiler/coherence/HoistChecks.h"
#include "compiler/coherence/LibraryHooks.h"
#include "compiler/coherence/Messages.h"
#include "compiler/coherence/ShareChecks.h"
#include "compiler/coherence/ShareSlots.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace parloop::coherence {

AttributeList withoutMemoryClaims(LLVMContext &Context, AttributeList Attributes,
                                  unsigned Parameters) {
  AttributeMask Claims;
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoSync, Attribute::NoFree, Attribute::NoCallback,
        Attribute::WillReturn, Attribute::Speculatable, Attribute::Builtin, Attribute::AllocKind,
        Attribute::AllocatedPointer, Attribute::NoAlias, Attribute::Captures, Attribute::ReadNone,
        Attribute::ReadOnly, Attribute::WriteOnly, Attribute::Writable, Attribute::Initializes,
        Attribute::DeadOnUnwind, Attribute::DeadOnReturn})
    Claims.addAttribute(Kind);
  Claims.addAttribute("alloc-family");
  Attributes = Attributes.removeFnAttributes(Context, Claims).removeRetAttributes(Context, Claims);
  for (unsigned Index = 0; Index < Parameters; ++Index)
    Attributes = Attributes.removeParamAttributes(Context, Index, Claims);
  return Attributes;
}

bool mayLaunchDirectly(const Instruction &I, Action Does) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  // Unknown code may end by jumping to a followed function, which then returns here.
  if (Does == Action::Barrier)
    return !Call->isInlineAsm() && !isa<IntrinsicInst>(Call) && !Call->doesNotReturn();
  return Does == Action::Launch || Does == Action::DynamicCall;
}

bool CloneSet::mayLaunch(const Instruction &I, Action Does) const {
  return Does == Action::LocalCall ? MayLaunch.contains(localCallee(cast<CallBase>(I)))
                                   : mayLaunchDirectly(I, Does);
}

bool CloneSet::mayLaunchAfterAll(const CallBase &Call, Action Does) const {
  // A function such as `pubsync` may jump to a method of the program's own class.
  if (Does == Action::Library)
    return Call.getCalledOperand()->getName().contains("basic_streambuf");
  return Does == Action::LocalCall && Replaceable.contains(localCallee(Call));
}

Instruction *gatherAllocas(Function &F) {
  Instruction *First = nullptr;
  for (Instruction &I : make_early_inc_range(F.getEntryBlock())) {
    auto *Slot = dyn_cast<AllocaInst>(&I);
    if (!Slot || !Slot->isStaticAlloca())
      First = First ? First : &I;
    else if (First)
      Slot->moveBefore(First->getIterator());
  }
  return First;
}

Value *checkedLaunch(CallBase &Launch) {
  std::string Name = (Launch.getCalledOperand()->getName() + "_checked").str();
  return Launch.getModule()->getOrInsertFunction(Name, Launch.getFunctionType()).getCallee();
}

namespace {

class Checker {
public:
  Checker(Function &F, const CheckedPart *Part, const CloneSet &Clones, EffectAnalysis &Analysis,
          HookBuilder &B)
      : F(F), Part(Part), Clones(Clones), Analysis(Analysis), B(B) {}

  void run();

private:
  bool isChecked(BasicBlock *Block) const { return !Part || Part->Blocks.contains(Block); }
  Instruction *collectFrame();
  Pending collectEffects(SmallVectorImpl<ReturnInst *> &Returns);
  DenseSet<Instruction *> findBesideLaunches(const Pending &Unchecked, const LoopInfo &Loops);
  void act(Instruction &I, const Effects &E);
  void redirect(CallBase &Call, Value *Callee);
  void allocate(CallBase &Call, const Effects &E);
  void guardNew(CallBase &Call);
  void offerToDevice(MemIntrinsic &Call, bool IsOutsideHoistedChecks);
  void pollSignalFlag(LoadInst &Poll, bool IsRaisedByZero);
  void passStaticGuard(LoadInst &Test);
  void discardStackUpTo(Value *Top);

  Function &F;
  const CheckedPart *Part;
  const CloneSet &Clones;
  EffectAnalysis &Analysis;
  HookBuilder &B;
  LibraryHooks Library{B};
  /// The fixed parts of the frame that a launch could use.
  SmallVector<Touch> Frame;
  bool GrowsStack = false;
};

} // namespace

static std::string describeCall(const CallBase &Call) {
  if (Call.isInlineAsm())
    return "inline assembly";
  const Value *Callee = Call.getCalledOperand();
  return isa<GlobalValue>(Callee) ? "unknown call to " + displayName(*Callee)
                                  : "unknown call through a pointer";
}

static std::string describeBarrier(const Instruction &I) {
  if (I.isAtomic() || I.isVolatile())
    return I.isAtomic() ? "atomic operation" : "volatile access";
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return describeCall(*Call);
  return isa<ResumeInst>(I) ? "exception" : "unknown access";
}

/// Returns the instruction after the fixed allocas.
Instruction *Checker::collectFrame() {
  const DataLayout &Layout = F.getDataLayout();
  for (Argument &Parameter : F.args())
    if (Type *Copied = Parameter.getParamByValType())
      Frame.push_back({&Parameter, B.getInt64(Layout.getTypeAllocSize(Copied)), Intent::Discard});
  Instruction *First = gatherAllocas(F);
  for (Instruction &I : instructions(F)) {
    auto *Slot = dyn_cast<AllocaInst>(&I);
    if (!Slot || !Analysis.escapes(Slot))
      continue;
    B.SetInsertPoint(Slot);
    if (Slot->isStaticAlloca())
      Frame.push_back({Slot, B.CreateTypeSize(B.getInt64Ty(), *Slot->getAllocationSize(Layout)),
                       Intent::Discard});
    else
      GrowsStack = true;
  }
  return First;
}

/// Virtual tables are constant.
static bool readsVirtualTable(const Instruction &I) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  const auto *Table =
      Load ? dyn_cast<LoadInst>(Load->getPointerOperand()->stripInBoundsConstantOffsets())
           : nullptr;
  const MDNode *Type = Table ? Table->getMetadata(LLVMContext::MD_tbaa) : nullptr;
  return Type && Type->isTBAAVtableAccess();
}

Pending Checker::collectEffects(SmallVectorImpl<ReturnInst *> &Returns) {
  Pending Unchecked;
  for (BasicBlock &Block : F) {
    if (!isChecked(&Block))
      continue;
    for (Instruction &I : Block)
      if (Effects E = Analysis.of(I); !E.empty() && !readsVirtualTable(I) && !B.hasMade(I))
        Unchecked[&I] = std::move(E);
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      Returns.push_back(Return);
  }
  return Unchecked;
}

/// The instructions whose innermost loop, or else whose function, reaches a launch in this file. No
/// check is hoisted past them, here or in a caller.
DenseSet<Instruction *> Checker::findBesideLaunches(const Pending &Unchecked,
                                                    const LoopInfo &Loops) {
  // Null stands for the function.
  SmallPtrSet<Loop *, 8> Launching;
  if (Clones.Launching.contains(&F))
    Launching.insert(nullptr);
  for (const auto &[I, E] : Unchecked)
    if (E.Does == Action::Launch ||
        (E.Does == Action::LocalCall && Clones.Launching.contains(localCallee(cast<CallBase>(*I)))))
      for (Loop *L = Loops.getLoopFor(I->getParent()); Launching.insert(L).second && L;)
        L = L->getParentLoop();
  DenseSet<Instruction *> Beside;
  for (Instruction *I : Unchecked.keys())
    if (Launching.contains(Loops.getLoopFor(I->getParent())))
      Beside.insert(I);
  return Beside;
}

void Checker::redirect(CallBase &Call, Value *Callee) {
  Call.setCalledOperand(Callee);
  Call.setAttributes(withoutMemoryClaims(F.getContext(), Call.getAttributes(), Call.arg_size()));
  for (unsigned Kind :
       {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias, LLVMContext::MD_tbaa,
        LLVMContext::MD_access_group, LLVMContext::MD_callees, LLVMContext::MD_prof})
    Call.setMetadata(Kind, nullptr);
  if (auto *Plain = dyn_cast<CallInst>(&Call); Plain && (!Frame.empty() || GrowsStack))
    Plain->setTailCall(false);
}

/// Launches copy more than they use, so the new block may have gone to the device while it was
/// free.
void Checker::allocate(CallBase &Call, const Effects &E) {
  B.SetInsertPoint(Call.getNextNode());
  Value *Size = B.CreateSelect(B.CreateIsNull(&Call), B.getInt64(0), B.word(E.Size));
  B.checkByCall({&Call, Size, Intent::Discard, E.Count});
  B.SetInsertPoint(&Call);
}

void Checker::guardNew(CallBase &Call) {
  Value *Original = Call.getCalledOperand();
  std::string Name = (Original->getName() + "RKSt9nothrow_t").str();
  Module &M = *F.getParent();
  Value *NoThrow = M.getNamedValue(Name);
  if (!NoThrow) {
    SmallVector<Type *> Parameters(Call.getFunctionType()->params());
    Parameters.push_back(B.getPtrTy());
    NoThrow = Function::Create(FunctionType::get(B.getPtrTy(), Parameters, false),
                               GlobalValue::ExternalWeakLinkage, Name, M);
  }
  Value *Alignment = Call.arg_size() == 2 ? Call.getArgOperand(1) : B.getInt64(0);
  Value *Site = B.site(describeCall(Call));
  redirect(Call,
           B.hookIfResident("parloop_host_new",
                            {Original, NoThrow, Call.getArgOperand(0), Alignment, Site}, Original));
}

void Checker::offerToDevice(MemIntrinsic &Call, bool IsOutsideHoistedChecks) {
  auto *Copy = dyn_cast<MemTransferInst>(&Call);
  Value *Size = Call.getLength();
  Value *IsDone = B.offerCopy(Call.getRawDest(), Copy ? Copy->getRawSource() : nullptr, Size,
                              IsOutsideHoistedChecks);
  Call.setLength(
      B.CreateSelect(B.CreateIsNull(IsDone), Size, Constant::getNullValue(Size->getType())));
}

/// While a signal's flag is down, it cannot be how another thread says that it has changed data.
void Checker::pollSignalFlag(LoadInst &Poll, bool IsRaisedByZero) {
  B.SetInsertPoint(Poll.getNextNode());
  B.rarely(IsRaisedByZero ? B.CreateIsNull(&Poll) : B.CreateIsNotNull(&Poll), [&] {
    B.barrier(describeBarrier(Poll));
    return nullptr;
  });
}

/// The test synchronises with the thread that initialised the variable, but only until this thread
/// has seen it succeed once.
void Checker::passStaticGuard(LoadInst &Test) {
  auto *Seen = new GlobalVariable(*F.getParent(), B.getInt8Ty(), /*isConstant=*/false,
                                  GlobalValue::InternalLinkage, B.getInt8(0), "parloop.seen");
  Seen->setThreadLocal(true);
  B.rarely(B.CreateIsNotNull(B.loadFilter()), [&] {
    Value *Flag = B.CreateThreadLocalAddress(Seen);
    return B.rarely(B.CreateIsNull(B.CreateLoad(B.getInt8Ty(), Flag)), [&] {
      B.CreateStore(B.Insert(Test.clone()), Flag);
      return Library.report({abi::Object::Lock}, B.site("first use of a static variable"));
    });
  });
}

void Checker::discardStackUpTo(Value *Top) {
  Value *Bottom = B.CreateStackSave();
  B.check({Bottom, B.CreatePtrDiff(B.getInt8Ty(), Top, Bottom), Intent::Discard});
}

void Checker::act(Instruction &I, const Effects &E) {
  auto *Call = dyn_cast<CallBase>(&I);
  auto Tell = [&](StringRef Hook, SmallVector<Value *> Arguments) {
    Arguments.push_back(B.site(describeCall(*Call)));
    B.hookIfResident(Hook, Arguments);
  };
  switch (E.Does) {
  case Action::None:
    return;
  case Action::Launch:
    return redirect(*Call, checkedLaunch(*Call));
  case Action::Message:
    return prepareMessage(*Call, B);
  case Action::LocalCall:
    if (Function *Checked = Clones.CheckedFormOf.lookup(localCallee(*Call)))
      return redirect(*Call, Checked);
    [[fallthrough]];
  case Action::DynamicCall:
    if (!E.Library.empty())
      Call = cast<CallBase>(Library.surround(I, E.Library, describeCall(*Call)));
    return redirect(*Call, B.findClone(Call->getCalledOperand(), describeCall(*Call)));
  case Action::Barrier:
    return B.barrier(describeBarrier(I));
  case Action::StaticGuard:
    return passStaticGuard(cast<LoadInst>(I));
  case Action::SignalFlag:
    return pollSignalFlag(cast<LoadInst>(I), E.IsRaisedByZero);
  case Action::Clock:
    B.hookIfResident("parloop_host_clock", {});
    return;
  case Action::Random:
    return Tell("parloop_host_random", {});
  case Action::Library:
    Library.surround(I, E.Library,
                     Call ? "call to " + displayName(*Call->getCalledOperand())
                          : describeBarrier(I));
    return;
  case Action::Allocate:
    allocate(*Call, E);
    return Tell("parloop_host_heap",
                {Call->getCalledOperand(),
                 E.Subject ? E.Subject : ConstantPointerNull::get(B.getPtrTy()),
                 B.word(Intent::Write)});
  case Action::Free:
    return Tell("parloop_host_heap",
                {Call->getCalledOperand(), E.Subject, B.word(Intent::Discard)});
  case Action::New:
    return guardNew(*Call);
  case Action::GrowStack: {
    auto &Slot = cast<AllocaInst>(I);
    B.SetInsertPoint(Slot.getNextNode());
    TypeSize Element = F.getDataLayout().getTypeAllocSize(Slot.getAllocatedType());
    return B.check(
        {&Slot, B.CreateTypeSize(B.getInt64Ty(), Element), Intent::Discard, Slot.getArraySize()});
  }
  case Action::ShrinkStack:
    if (GrowsStack)
      discardStackUpTo(E.Subject);
    return;
  }
}

static bool hasLifetime(Value *Slot) { return any_of(Slot->users(), IsaPred<LifetimeIntrinsic>); }

/// The blocks that may run more than once in a call. A checked part's cycles need not be loops.
static DenseSet<BasicBlock *> findRepeated(Function &F) {
  DenseSet<BasicBlock *> Repeated;
  for (auto Component = scc_begin(&F); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      Repeated.insert_range(*Component);
  return Repeated;
}

/// The instructions whose checks should be short rather than fast, since other work takes the time:
/// a launch, the loops of a long function, or a library call in the same block.
static DenseSet<Instruction *> findSeldom(const Pending &Unchecked,
                                          const DenseSet<BasicBlock *> &Repeated,
                                          const DenseSet<Instruction *> &BesideLaunches,
                                          bool IsLong) {
  DenseSet<BasicBlock *> Slow;
  for (const auto &[I, E] : Unchecked)
    if (isCall(*I) && (E.Does == Action::Library || E.Does == Action::Barrier))
      Slow.insert(I->getParent());
  DenseSet<Instruction *> Seldom;
  for (Instruction *I : Unchecked.keys())
    if (BasicBlock *Block = I->getParent();
        Slow.contains(Block) || (!Repeated.contains(Block) &&
                                 (BesideLaunches.contains(I) || (IsLong && !Repeated.empty()))))
      Seldom.insert(I);
  return Seldom;
}

void Checker::run() {
  DominatorTree Dominators;
  LoopInfo Loops;
  if (!F.hasOptNone() || Clones.Launching.contains(&F)) {
    Dominators.recalculate(F);
    Loops.analyze(Dominators);
  }
  if (!F.hasOptNone())
    normalizeLoops(Loops, Dominators, [&](BasicBlock *Block) { return isChecked(Block); });
  Instruction *First = collectFrame();
  SmallVector<ReturnInst *> Returns;
  Pending Unchecked = collectEffects(Returns);
  bool Calls = any_of(Unchecked.values(), [](const Effects &E) {
    return E.Does == Action::LocalCall || E.Does == Action::DynamicCall;
  });
  bool IsRecursive = Clones.Recursive.contains(&F);
  constexpr size_t FewChecks = 8;
  B.Frame = {.Of = &F,
             .Recomputes = (Part || Calls) && !F.doesNotRecurse() && !F.hasOptNone(),
             .ReservesRegister = F.hasOptNone() && Unchecked.size() > FewChecks,
             .IsTight = IsRecursive,
             .SpillsAcrossChecks = F.hasOptNone() && !Part && !IsRecursive};
  // These mark points before all other checks, which the steps below will not move or erase.
  B.SetInsertPoint(First);
  Instruction *StackTop = B.CreateStackSave(), *Entry = Part ? nullptr : StackTop;
  if (Part && Part->Entry) {
    B.SetInsertPoint(Part->Entry->getFirstInsertionPt());
    Entry = B.CreateStackSave();
  }

  DenseSet<Instruction *> BesideLaunches = findBesideLaunches(Unchecked, Loops), Seldom;
  if (Part && IsRecursive) {
    // It shares its frame with the plain code, and its calls go to the clone.
    Seldom.insert_range(Unchecked.keys());
  } else if (!F.hasOptNone()) {
    DenseSet<BasicBlock *> Repeated = findRepeated(F);
    constexpr size_t ManyChecks = 24;
    bool IsLong = Unchecked.size() > ManyChecks;
    Seldom = findSeldom(Unchecked, Repeated, BesideLaunches, IsLong && !IsRecursive);
    shareFilter(Unchecked, Loops, B);
    auto MayLaunch = [&](Instruction &I, Action Does) { return Clones.mayLaunch(I, Does); };
    hoistChecks(Loops, Dominators, Unchecked, Repeated, /*IsCalledOften=*/!IsLong && !IsRecursive,
                MayLaunch, B);
  }
  if (!F.hasOptNone())
    joinNeighbours(Unchecked, B);

  // Backwards, so that each split moves few instructions.
  for (auto &[I, E] : reverse(Unchecked)) {
    B.SetInsertPoint(I);
    if (E.MayRunOnDevice) {
      offerToDevice(cast<MemIntrinsic>(*I), BesideLaunches.contains(I));
      continue;
    }
    for (const Touch &T : E.Touches)
      Seldom.contains(I) ? B.checkByCall(T) : B.check(T, E.Filter);
    announceExit(*I, B);
    act(*I, E);
  }
  for (ReturnInst *Return : Returns) {
    B.SetInsertPoint(Return);
    for (const Touch &T : Frame)
      B.checkByCall(T);
    if (GrowsStack)
      discardStackUpTo(StackTop);
    announceExit(*Return, B);
    if (Part)
      B.checkReturn("return from " + displayName(F));
  }
  // An upload may have included this part of the stack, which calls have since written unchecked.
  if (Entry) {
    B.SetInsertPoint(Entry);
    for (const Touch &T : Frame)
      if (!hasLifetime(T.Address))
        B.checkByCall(T);
  }
  if (Entry && Entry != StackTop)
    Entry->eraseFromParent();
  if (StackTop->use_empty())
    StackTop->eraseFromParent();
  if (B.Frame.SpillsAcrossChecks)
    shareSlots(F);
}

void addChecks(Function &F, const CheckedPart *Part, const CloneSet &Clones,
               EffectAnalysis &Analysis, HookBuilder &B) {
  Checker(F, Part, Clones, Analysis, B).run();
}

} // namespace parloop::coherence
