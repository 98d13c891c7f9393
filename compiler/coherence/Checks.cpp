#include "compiler/coherence/Checks.h"

#include "compiler/coherence/HoistChecks.h"
#include "compiler/coherence/LibraryHooks.h"
#include "compiler/coherence/Messages.h"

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

namespace {

class Checker {
public:
  Checker(Function &F, const CloneSet &Clones, EffectAnalysis &Analysis, HookBuilder &B)
      : F(F), Clones(Clones), Analysis(Analysis), B(B) {}

  void run(bool StartsResident);

private:
  Instruction *collectFrame();
  DenseSet<Instruction *> findSeldom(const Pending &Unchecked);
  void joinNeighbours(Pending &Unchecked);
  void act(Instruction &I, const Effects &E);
  void redirect(CallBase &Call, Value *Callee);
  void allocate(CallBase &Call, const Effects &E);
  void guardNew(CallBase &Call);
  void offerToDevice(MemIntrinsic &Call, bool IsOutsideHoistedChecks);
  void pollSignalFlag(LoadInst &Poll, bool IsRaisedByZero);
  void passStaticGuard(LoadInst &Test);
  void discardStackUpTo(Value *Top);

  Function &F;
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

/// Gathers the fixed allocas at the top, where splitting the block leaves them fixed. Returns the
/// instruction after them.
Instruction *Checker::collectFrame() {
  const DataLayout &Layout = F.getDataLayout();
  for (Argument &Parameter : F.args())
    if (Type *Copied = Parameter.getParamByValType())
      Frame.push_back({&Parameter, B.getInt64(Layout.getTypeAllocSize(Copied)), Intent::Discard});
  Instruction *First = nullptr;
  for (Instruction &I : make_early_inc_range(F.getEntryBlock())) {
    auto *Slot = dyn_cast<AllocaInst>(&I);
    if (!Slot || !Slot->isStaticAlloca()) {
      First = First ? First : &I;
      continue;
    }
    if (First)
      Slot->moveBefore(First->getIterator());
    if (!Analysis.escapes(Slot))
      continue;
    B.SetInsertPoint(Slot);
    Value *Size = B.CreateTypeSize(B.getInt64Ty(), *Slot->getAllocationSize(Layout));
    Frame.push_back({Slot, Size, Intent::Discard});
  }
  return First;
}

/// The instructions that run about as often as a launch does. Their checks should be short rather
/// than fast.
DenseSet<Instruction *> Checker::findSeldom(const Pending &Unchecked) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  // Null stands for the function.
  SmallPtrSet<Loop *, 8> Launching;
  for (const auto &[I, E] : Unchecked)
    if (E.Does == Action::Launch ||
        (E.Does == Action::LocalCall && Clones.Launching.contains(localCallee(cast<CallBase>(*I)))))
      for (Loop *L = Loops.getLoopFor(I->getParent()); Launching.insert(L).second && L;)
        L = L->getParentLoop();
  DenseSet<Instruction *> Seldom;
  for (Instruction *I : Unchecked.keys())
    if (Launching.contains(Loops.getLoopFor(I->getParent())))
      Seldom.insert(I);
  return Seldom;
}

/// Lets one check stand for the nearby accesses that follow it, such as the fields of a structure.
void Checker::joinNeighbours(Pending &Unchecked) {
  struct Leader {
    Touch *Check;
    Instruction *At;
    int64_t Offset, Size;
  };
  SmallDenseMap<Value *, Leader> Leaders;
  BasicBlock *Block = nullptr;
  for (auto &[I, E] : Unchecked) {
    if (std::exchange(Block, I->getParent()) != I->getParent() || E.Does != Action::None ||
        E.MayRunOnDevice)
      Leaders.clear();
    if (!isa<LoadInst, StoreInst>(I) || E.Touches.empty())
      continue;
    Touch &T = E.Touches[0];
    APInt Distance(64, 0);
    Value *Base = T.Address->stripAndAccumulateConstantOffsets(F.getDataLayout(), Distance, true);
    if (!Distance.isSignedIntN(48))
      continue;
    Leader Own = {&T, I, Distance.getSExtValue(), cast<ConstantInt>(T.Size)->getSExtValue()};
    auto [Found, IsFirst] = Leaders.try_emplace(Base, Own);
    Leader &Earlier = Found->second;
    int64_t Begin = std::min(Earlier.Offset, Own.Offset);
    int64_t Size = std::max(Earlier.Offset + Earlier.Size, Own.Offset + Own.Size) - Begin;
    if (IsFirst || Size > static_cast<int64_t>(abi::MaxFilteredSize)) {
      Earlier = Own;
      continue;
    }
    Touch &Joint = *Earlier.Check;
    B.SetInsertPoint(Earlier.At);
    if (Begin != Earlier.Offset)
      Joint.Address = B.CreatePtrAdd(Joint.Address, B.getInt64(Begin - Earlier.Offset));
    Joint.Size = B.getInt64(Size);
    if (Joint.Why != Intent::Read || T.Why != Intent::Read)
      Joint.Why = Intent::Write;
    Earlier.Offset = Begin;
    Earlier.Size = Size;
    E.Touches.clear();
  }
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
  Value *From = Copy ? Copy->getRawSource() : ConstantPointerNull::get(B.getPtrTy());
  Value *Size = Call.getLength();
  Value *IsDone = B.hookIfResident(
      "parloop_host_copy",
      {Call.getRawDest(), From, B.word(Size), B.getInt64(IsOutsideHoistedChecks), B.site()},
      B.getInt32(0));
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
  Module &M = *F.getParent();
  switch (E.Does) {
  case Action::None:
    return;
  case Action::Launch: {
    std::string Name = (Call->getCalledOperand()->getName() + "_checked").str();
    return redirect(*Call, M.getOrInsertFunction(Name, Call->getFunctionType()).getCallee());
  }
  case Action::Message:
    return prepareMessage(*Call, B);
  case Action::LocalCall:
    return redirect(*Call, Clones.CloneOf.lookup(localCallee(*Call)));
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

void Checker::run(bool StartsResident) {
  if (!F.hasOptNone())
    normalizeLoops(F);
  Instruction *First = collectFrame();
  Pending Unchecked;
  SmallVector<ReturnInst *> Returns;
  for (Instruction &I : instructions(F)) {
    if (Effects E = Analysis.of(I); !E.empty()) {
      GrowsStack |= E.Does == Action::GrowStack;
      Unchecked[&I] = std::move(E);
    }
    if (auto *Return = dyn_cast<ReturnInst>(&I))
      Returns.push_back(Return);
  }
  DenseSet<Instruction *> Seldom = findSeldom(Unchecked);
  bool Calls = any_of(Unchecked.values(), [](const Effects &E) {
    return E.Does == Action::LocalCall || E.Does == Action::DynamicCall;
  });
  constexpr size_t FewChecks = 8;
  B.Frame = {&F, Calls && !F.doesNotRecurse() && !F.hasOptNone(),
             F.hasOptNone() && Unchecked.size() > FewChecks};
  // Entry marks a point before all other checks, which the steps below will not move or erase.
  B.SetInsertPoint(First);
  Value *Filter = StartsResident && !B.Frame.Recomputes ? B.loadFilter() : nullptr;
  Instruction *Entry = B.CreateStackSave();

  if (!F.hasOptNone()) {
    auto MayLaunch = [&](Instruction &I, Action Does) {
      return Does == Action::Launch || Does == Action::DynamicCall ||
             (Does == Action::LocalCall &&
              Clones.MayLaunch.contains(localCallee(cast<CallBase>(I))));
    };
    hoistChecks(F, Unchecked, MayLaunch, B);
    joinNeighbours(Unchecked);
  }

  // Backwards, so that each split moves few instructions.
  for (auto &[I, E] : reverse(Unchecked)) {
    B.SetInsertPoint(I);
    if (E.MayRunOnDevice) {
      offerToDevice(cast<MemIntrinsic>(*I), Seldom.contains(I));
      continue;
    }
    for (const Touch &T : E.Touches)
      Seldom.contains(I) ? B.checkByCall(T) : B.check(T, Filter ? Filter : E.Filter);
    act(*I, E);
  }
  for (ReturnInst *Return : Returns) {
    B.SetInsertPoint(Return);
    for (const Touch &T : Frame)
      B.check(T, Filter);
    if (GrowsStack)
      discardStackUpTo(Entry);
  }
  // An upload may have included this part of the stack, which calls have since written unchecked.
  B.SetInsertPoint(Entry);
  for (const Touch &T : Frame)
    if (!hasLifetime(T.Address))
      B.check(T, Filter);
  if (Entry->use_empty())
    Entry->eraseFromParent();
}

void addChecks(Function &Clone, bool StartsResident, const CloneSet &Clones,
               EffectAnalysis &Analysis, HookBuilder &B) {
  Checker(Clone, Clones, Analysis, B).run(StartsResident);
}

} // namespace parloop::coherence
