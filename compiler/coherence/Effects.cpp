#include "compiler/coherence/Effects.h"

#include "compiler/coherence/Messages.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace parloop::coherence {

Function *localCallee(const CallBase &Call) {
  auto *Symbol = dyn_cast<GlobalValue>(Call.getCalledOperand());
  if (!Symbol || Symbol->isInterposable())
    return nullptr;
  bool SameEverywhere = Symbol->hasLinkOnceODRLinkage() || Symbol->hasWeakODRLinkage() ||
                        Symbol->hasAvailableExternallyLinkage();
  if (!Symbol->isDSOLocal() && !SameEverywhere)
    return nullptr;
  auto *F = dyn_cast<Function>(Symbol->stripPointerCastsAndAliases());
  return F && !F->isDeclaration() && F->getFunctionType() == Call.getFunctionType() ? F : nullptr;
}

static bool dependsOnItsFrame(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  // Assembly may define labels, which a copy would define again.
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return StringRef(Assembly->getAsmString()).contains(':');
  switch (Call->getIntrinsicID()) {
  case Intrinsic::returnaddress:
  case Intrinsic::addressofreturnaddress:
  case Intrinsic::frameaddress:
  case Intrinsic::localescape:
    return true;
  default:
    return Call->isMustTailCall() || Call->cannotDuplicate();
  }
}

bool canClone(const Function &F) {
  // The linker may discard a local function along with its group.
  if (F.isDeclaration() || F.isInterposable() || (F.hasLocalLinkage() && F.hasComdat()))
    return false;
  // The loader calls an ifunc resolver before the runtime has been loaded.
  if (any_of(F.users(), IsaPred<GlobalIFunc>))
    return false;
  if (F.isPresplitCoroutine() || F.hasFnAttribute(Attribute::Naked) ||
      F.hasFnAttribute(Attribute::ReturnsTwice) || F.getCallingConv() == CallingConv::X86_INTR)
    return false;
  return none_of(F, [](const BasicBlock &Block) { return Block.hasAddressTaken(); }) &&
         none_of(instructions(F), dependsOnItsFrame);
}

EffectAnalysis::EffectAnalysis(Module &M) {
  for (const Function &F : M)
    if (canClone(F))
      Clonable.insert(&F);
}

static bool findEscape(const Value *Object) {
  SmallSetVector<const Value *, 8> Pointers;
  Pointers.insert(Object);
  for (size_t Next = 0; Next < Pointers.size(); ++Next) {
    for (const Use &U : Pointers[Next]->uses()) {
      const User *By = U.getUser();
      if (isa<GEPOperator, PHINode, SelectInst>(By))
        Pointers.insert(By);
      else if (isa<StoreInst>(By) ? U.getOperandNo() != StoreInst::getPointerOperandIndex()
                                  : !isa<LoadInst, ICmpInst, MemIntrinsic, LifetimeIntrinsic>(By))
        return true;
    }
  }
  return false;
}

bool EffectAnalysis::escapes(const Value *Object) {
  auto [Known, IsNew] = Escapes.try_emplace(Object);
  if (IsNew)
    Known->second = findEscape(Object);
  return Known->second;
}

bool EffectAnalysis::mayBeOnDevice(const Value *Address) {
  const Value *Object = getUnderlyingObject(Address);
  if (const auto *Global = dyn_cast<GlobalVariable>(Object))
    return !Global->isConstant() &&
           (!Global->hasLocalLinkage() || Global->hasSection() || escapes(Global));
  return !isa<AllocaInst>(Object) || escapes(Object);
}

/// The device must not make a copy that involves an object whose other accesses go unchecked.
bool EffectAnalysis::mayRunOnDevice(const MemIntrinsic &Call) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Call.getRawDest(), Objects, nullptr, /*MaxLookup=*/0);
  if (const auto *Copy = dyn_cast<MemTransferInst>(&Call))
    getUnderlyingObjects(Copy->getRawSource(), Objects, nullptr, /*MaxLookup=*/0);
  else if (!PatternMatch::match(cast<MemSetInst>(Call).getValue(), PatternMatch::m_Zero()))
    return false;
  const auto *Size = dyn_cast<ConstantInt>(Call.getLength());
  return (!Size || Size->getZExtValue() >= abi::MinDeviceCopy) &&
         all_of(Objects, [this](const Value *Object) { return mayBeOnDevice(Object); });
}

static Value *bytesOf(const Instruction &I, TypeSize Size) {
  return Size.isScalable() ? nullptr : ConstantInt::get(Type::getInt64Ty(I.getContext()), Size);
}

static Effects accessOf(const Instruction &I, Value *Address, Type *T, Intent Why) {
  Value *Size = bytesOf(I, I.getDataLayout().getTypeStoreSize(T));
  if (!Size || isa<ScalableVectorType>(Address->getType()))
    return {Action::Barrier, {}};
  // Storing a structure leaves its padding alone.
  if (Why == Intent::Overwrite && T->isAggregateType())
    Why = Intent::Write;
  return {Action::None, {{Address, Size, Why}}};
}

static Effects intrinsicEffects(IntrinsicInst &Call) {
  if (auto *Memory = dyn_cast<MemIntrinsic>(&Call); Memory && !Memory->isVolatile()) {
    Effects Result;
    if (auto *Copy = dyn_cast<MemTransferInst>(Memory))
      Result.Touches.push_back({Copy->getRawSource(), Copy->getLength(), Intent::Read});
    Result.Touches.push_back({Memory->getRawDest(), Memory->getLength(), Intent::Overwrite});
    return Result;
  }
  auto Operand = [&](unsigned Index) { return Call.getArgOperand(Index); };
  switch (Call.getIntrinsicID()) {
  case Intrinsic::masked_load:
    return accessOf(Call, Operand(0), Call.getType(), Intent::Read);
  case Intrinsic::masked_gather:
    return accessOf(Call, Operand(0), Call.getType()->getScalarType(), Intent::Read);
  case Intrinsic::masked_store:
    return accessOf(Call, Operand(1), Operand(0)->getType(), Intent::Write);
  case Intrinsic::masked_scatter:
    return accessOf(Call, Operand(1), Operand(0)->getType()->getScalarType(), Intent::Write);
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
    // The slot may be shared with a variable whose accesses are not checked.
    if (auto *Slot = dyn_cast<AllocaInst>(Operand(0)))
      if (std::optional<TypeSize> Size = Slot->getAllocationSize(Call.getDataLayout()))
        if (Value *Bytes = bytesOf(Call, *Size))
          return {Action::None, {{Slot, Bytes, Intent::Discard}}};
    return {Action::Barrier, {}};
  case Intrinsic::stackrestore:
    return {Action::ShrinkStack, {}, Operand(0)};
  case Intrinsic::readcyclecounter:
  case Intrinsic::readsteadycounter:
  case Intrinsic::x86_rdtsc:
  case Intrinsic::x86_rdtscp:
    return {Action::Clock, {}};
  case Intrinsic::vastart:
  case Intrinsic::vacopy: {
    // No target's `va_list` is larger.
    Value *Size = bytesOf(Call, TypeSize::getFixed(32));
    Effects Result;
    for (Value *List : Call.args())
      Result.Touches.push_back({List, Size, Intent::Write});
    return Result;
  }
  case Intrinsic::vaend:
  case Intrinsic::stacksave:
  case Intrinsic::prefetch:
  case Intrinsic::invariant_start:
  case Intrinsic::invariant_end:
    return {};
  default:
    return {Call.onlyAccessesInaccessibleMemory() ? Action::None : Action::Barrier, {}};
  }
}

/// Assembly with no instructions, which benchmarks use as a sink, uses only its operands.
static Effects assemblyEffects(CallBase &Call) {
  if (!StringRef(cast<InlineAsm>(Call.getCalledOperand())->getAsmString()).trim().empty())
    return {Action::Barrier, {}};
  Effects Result;
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    if (Type *Operand = Call.getParamElementType(Index))
      append_range(Result.Touches,
                   accessOf(Call, Call.getArgOperand(Index), Operand, Intent::Write).Touches);
  return Result;
}

/// These never publish a clone, so there is no point in asking.
static bool belongsToSystem(StringRef Name) {
  return any_of(std::array{"_ZSt", "_ZNSt", "_ZNKSt", "_ZNSo", "_ZNSi", "__", "pthread_"},
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

Effects EffectAnalysis::ofCall(CallBase &Call) {
  if (auto *Builtin = dyn_cast<IntrinsicInst>(&Call))
    return intrinsicEffects(*Builtin);
  auto *Named = dyn_cast<Function>(Call.getCalledOperand());
  if (Named && Named->isDeclaration()) {
    if (is_contained({"parloop_launch", "parloop_run_kernel", "parloop_run_library"},
                     Named->getName()))
      return {Action::Launch, {}};
    if (isMessage(Call))
      return {Action::Message, {}};
    if (std::optional<Effects> Known = libraryEffects(Call, Named->getName()))
      return *Known;
  }
  if (Call.isInlineAsm())
    return assemblyEffects(Call);
  if (std::optional<Effects> Known = virtualLibraryEffects(Call))
    return *Known;
  if (Call.doesNotAccessMemory() && Call.doesNotThrow())
    return {};
  if (Function *Callee = localCallee(Call))
    return {Clonable.contains(Callee) ? Action::LocalCall : Action::Barrier, {}};
  bool Opaque = Call.hasFnAttr(Attribute::ReturnsTwice) || Call.doesNotReturn() ||
                (Named && belongsToSystem(Named->getName()));
  return {Opaque ? Action::Barrier : Action::DynamicCall, {}};
}

static bool isStaticGuard(const Instruction &I) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  const auto *Guard = Load ? dyn_cast<GlobalVariable>(Load->getPointerOperand()) : nullptr;
  return Guard && Guard->getName().starts_with("_ZGV") && Load->getType()->isIntegerTy(8);
}

std::optional<Effects> EffectAnalysis::ofSignalFlag(Instruction &I) const {
  auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load || !Load->getType()->isIntegerTy())
    return std::nullopt;
  int64_t Offset = 0;
  const Value *Variable =
      GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, I.getDataLayout());
  auto Found = SignalFlags.find({Variable, Offset});
  if (Found == SignalFlags.end())
    return std::nullopt;
  Effects Result = {Action::SignalFlag, {}};
  Result.IsRaisedByZero = Found->second;
  return Result;
}

/// Such an access may be how threads synchronise, unless no other can see the variable.
Effects EffectAnalysis::ofVolatileOrAtomic(Instruction &I) {
  Effects Result = {Action::Library, {}};
  if (isa<FenceInst>(I)) {
    Result.Library.Before.push_back({abi::Object::Lock});
    return Result;
  }
  bool Loads = isa<LoadInst>(I);
  Value *Address = I.getOperand(isa<StoreInst>(I));
  Type *Accessed = Loads ? I.getType() : I.getOperand(!isa<StoreInst>(I))->getType();
  Result = accessOf(I, Address, Accessed, Loads ? Intent::Read : Intent::Write);
  const Value *Object = getUnderlyingObject(Address);
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  bool IsSink = Global && Global->hasLocalLinkage() && all_of(Global->users(), IsaPred<StoreInst>);
  if (Result.Does == Action::Barrier || ((IsSink || isa<AllocaInst>(Object)) && !escapes(Object)))
    return Result;
  Result.Does = Action::Library;
  if (Loads && Accessed->isIntegerTy() && Accessed->getIntegerBitWidth() <= 32)
    Result.Library.After.push_back({abi::Object::Polled, Address, &I});
  else
    Result.Library.Before.push_back({abi::Object::Lock, Address});
  return Result;
}

Effects EffectAnalysis::of(Instruction &I) {
  Effects Result;
  if (auto *Call = dyn_cast<CallBase>(&I)) {
    Result = ofCall(*Call);
    for (unsigned Index = 0; Index < Call->arg_size(); ++Index)
      if (Type *Copied = Call->getParamByValType(Index))
        append_range(Result.Touches,
                     accessOf(I, Call->getArgOperand(Index), Copied, Intent::Read).Touches);
  } else if (auto *Load = dyn_cast<LoadInst>(&I); Load && Load->isSimple()) {
    Result = accessOf(I, Load->getPointerOperand(), Load->getType(), Intent::Read);
  } else if (auto *Store = dyn_cast<StoreInst>(&I); Store && Store->isSimple()) {
    Result = accessOf(I, Store->getPointerOperand(), getLoadStoreType(Store), Intent::Overwrite);
  } else if (auto *Slot = dyn_cast<AllocaInst>(&I)) {
    if (!Slot->isStaticAlloca() && escapes(Slot))
      Result.Does = Action::GrowStack;
  } else if (isStaticGuard(I)) {
    Result.Does = Action::StaticGuard;
  } else if (std::optional<Effects> Poll = ofSignalFlag(I)) {
    Result = *Poll;
  } else if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst, FenceInst>(I)) {
    Result = ofVolatileOrAtomic(I);
  } else if (I.mayReadOrWriteMemory() || isa<ResumeInst>(I)) {
    Result.Does = Action::Barrier;
  }
  if (any_of(Result.Touches,
             [](Touch &T) { return T.Address->getType()->getPointerAddressSpace(); }))
    return {Action::Barrier, {}};
  erase_if(Result.Touches, [&](Touch &T) { return !mayBeOnDevice(T.Address); });
  if (const auto *Memory = dyn_cast<MemIntrinsic>(&I); Memory && Result.Does == Action::None)
    Result.MayRunOnDevice = mayRunOnDevice(*Memory);
  return Result;
}

} // namespace parloop::coherence
