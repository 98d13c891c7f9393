#include "compiler/coherence/SignalHandlers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace parloop::coherence {

static constexpr StringLiteral Installers[] = {"signal",      "sigaction",  "sigset",
                                               "sysv_signal", "bsd_signal", "__sysv_signal"};

namespace {

/// One activation of a function. The handler's own has no call.
struct Frame {
  const CallBase *Call = nullptr;
  const Frame *Caller = nullptr;
};

/// Where a pointer leads.
struct Place {
  const Value *Object;
  std::optional<int64_t> Offset;
};

/// Proves one handler harmless, by following its calls with their actual arguments.
class Prover {
public:
  Prover(Function &Handler, EffectAnalysis &Analysis)
      : Handler(Handler), Layout(Handler.getDataLayout()), Analysis(Analysis) {}

  bool isHarmless(Function &F, const Frame &In);

  SmallVector<Function *> Reached;
  decltype(EffectAnalysis::SignalFlags) Flags;

private:
  Place resolve(const Value *Pointer, const Frame &In);
  bool isPrivate(const Value *Pointer, const Frame &In);
  bool isHarmless(Instruction &I, const Frame &In);
  bool isHarmlessAccess(Instruction &I, const Value *Pointer, const Frame &In);
  bool isHarmlessCall(CallBase &Call, const Frame &In);
  bool isHarmlessLibraryCall(CallBase &Call, StringRef Name, const Frame &In);

  Function &Handler;
  const DataLayout &Layout;
  EffectAnalysis &Analysis;
  /// A harmless handler is short. This also ends the search in one that is recursive.
  unsigned InstructionsLeft = 2000;
};

} // namespace

/// The value of a local variable that is assigned once, as a parameter is without optimisation.
static const Value *onlyValueOf(const Value *Variable) {
  const Value *Stored = nullptr;
  if (!isa<AllocaInst>(Variable))
    return nullptr;
  for (const User *By : Variable->users()) {
    const auto *Store = dyn_cast<StoreInst>(By);
    if (Store && Store->getPointerOperand() == Variable && !Stored)
      Stored = Store->getValueOperand();
    else if (!isa<LoadInst, LifetimeIntrinsic>(By))
      return nullptr;
  }
  return Stored;
}

Place Prover::resolve(const Value *Pointer, const Frame &In) {
  constexpr unsigned MostSteps = 32;
  Place Found = {Pointer, 0};
  const Frame *Current = &In;
  for (unsigned Step = 0; Step < MostSteps && Found.Object->getType()->isPointerTy(); ++Step) {
    int64_t Offset = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Found.Object, Offset, Layout);
    Found.Object = getUnderlyingObject(Base);
    Found.Offset =
        Found.Offset && Found.Object == Base ? std::optional(*Found.Offset + Offset) : std::nullopt;
    const auto *Load = dyn_cast<LoadInst>(Found.Object);
    if (const Value *Stored = Load ? onlyValueOf(Load->getPointerOperand()) : nullptr) {
      Found.Object = Stored;
    } else if (const auto *Parameter = dyn_cast<Argument>(Found.Object);
               Parameter && Current->Call) {
      Found.Object = Current->Call->getArgOperand(Parameter->getArgNo());
      Current = Current->Caller;
    } else {
      break;
    }
  }
  return Found;
}

/// Whether it leads to memory that no marked loop can use.
bool Prover::isPrivate(const Value *Pointer, const Frame &In) {
  const Value *Object = resolve(Pointer, In).Object;
  if (isa<GlobalVariable>(Object))
    return !Analysis.mayBeOnDevice(Object) || is_contained({"stdout", "stderr"}, Object->getName());
  if (const auto *Call = dyn_cast<CallBase>(Object))
    return Call->getCalledOperand()->getName() == "__errno_location";
  if (const auto *Parameter = dyn_cast<Argument>(Object))
    return Parameter->getParent() == &Handler;
  return isa<AllocaInst, ConstantPointerNull>(Object);
}

static bool isOutsideArrays(Type *T, uint64_t Offset, const DataLayout &Layout) {
  while (auto *Structure = dyn_cast<StructType>(T)) {
    if (Structure->isOpaque() || Offset >= Layout.getTypeAllocSize(T))
      return false;
    const StructLayout *Fields = Layout.getStructLayout(Structure);
    unsigned Index = Fields->getElementContainingOffset(Offset);
    Offset -= Fields->getElementOffset(Index);
    T = Structure->getElementType(Index);
  }
  return T->isIntegerTy();
}

bool Prover::isHarmlessAccess(Instruction &I, const Value *Pointer, const Frame &In) {
  auto [Object, Offset] = resolve(Pointer, In);
  const auto *Variable = dyn_cast<GlobalVariable>(Object);
  if (!(I.isVolatile() || I.isAtomic()) || !Variable || !Offset ||
      !isOutsideArrays(Variable->getValueType(), *Offset, Layout))
    return isPrivate(Pointer, In);
  if (!isa<LoadInst>(I)) {
    const auto *Store = dyn_cast<StoreInst>(&I);
    const auto *Number = Store ? dyn_cast<ConstantInt>(Store->getValueOperand()) : nullptr;
    Flags[{Variable, *Offset}] = Number && Number->isZero();
  }
  return true;
}

bool Prover::isHarmlessLibraryCall(CallBase &Call, StringRef Name, const Frame &In) {
  // The linker may pick another file's copy of an inline function, which resumes after this call.
  if (!Call.doesNotReturn() && Analysis.of(Call).Does == Action::DynamicCall)
    for (const Frame *Outer = &In; Outer->Call; Outer = Outer->Caller)
      if (localCallee(*Outer->Call)->isWeakForLinker())
        return false;
  // The handler that it installs must be harmless too.
  if (is_contained({"signal", "__sysv_signal"}, Name) && Call.arg_size() == 2) {
    const Value *Next = Call.getArgOperand(1);
    return Next == &Handler || isa<ConstantPointerNull>(Next) ||
           Operator::getOpcode(Next) == Instruction::IntToPtr;
  }
  auto IsPrivate = [&](const Value *V) { return !V->getType()->isPointerTy() || isPrivate(V, In); };
  // A signal that these raise has a handler of its own, which is judged by itself.
  if (is_contained({"_exit", "_Exit", "abort", "raise", "kill", "alarm", "write", "waitpid",
                    "psignal", "backtrace", "backtrace_symbols_fd"},
                   Name))
    return all_of(Call.args(), IsPrivate);
  std::optional<Effects> Known = libraryEffects(Call, Name);
  return Known && Known->Library.onlyPrints() && !Name.starts_with("parloop_") &&
         is_contained({Action::None, Action::Clock, Action::Library}, Known->Does) &&
         all_of(Known->Touches, [&](const Touch &T) { return IsPrivate(T.Address); });
}

bool Prover::isHarmlessCall(CallBase &Call, const Frame &In) {
  if (auto *Memory = dyn_cast<MemIntrinsic>(&Call)) {
    auto *Copy = dyn_cast<MemTransferInst>(Memory);
    return isPrivate(Memory->getRawDest(), In) && (!Copy || isPrivate(Copy->getRawSource(), In));
  }
  if (isa<IntrinsicInst>(Call))
    return isa<LifetimeIntrinsic>(Call) || Call.onlyAccessesInaccessibleMemory();
  if (Function *Callee = localCallee(Call))
    return isHarmless(*Callee, {&Call, &In});
  const auto *Named = dyn_cast<Function>(Call.getCalledOperand());
  return Named && Named->isDeclaration() && isHarmlessLibraryCall(Call, Named->getName(), In);
}

bool Prover::isHarmless(Instruction &I, const Frame &In) {
  if (InstructionsLeft == 0)
    return false;
  --InstructionsLeft;
  if (auto *Call = dyn_cast<CallBase>(&I))
    return isHarmlessCall(*Call, In);
  if (isa<LoadInst, StoreInst>(I))
    return isHarmlessAccess(I, getLoadStorePointerOperand(&I), In);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return isHarmlessAccess(I, I.getOperand(0), In);
  return isa<FenceInst>(I) || !I.mayReadOrWriteMemory();
}

bool Prover::isHarmless(Function &F, const Frame &In) {
  Reached.push_back(&F);
  SmallSetVector<BasicBlock *, 8> Blocks;
  Blocks.insert(&F.getEntryBlock());
  for (size_t Next = 0; Next < Blocks.size(); ++Next) {
    if (!all_of(*Blocks[Next], [&](Instruction &I) { return isHarmless(I, In); }))
      return false;
    // Harmless calls do not throw.
    for (BasicBlock *Successor : successors(Blocks[Next]))
      if (!Successor->isEHPad())
        Blocks.insert(Successor);
  }
  return true;
}

static bool mayBeHandler(const Function &F) {
  ArrayRef<Type *> Parameters = F.getFunctionType()->params();
  bool Fits = Parameters.size() == 1 || (Parameters.size() == 3 && Parameters[1]->isPointerTy() &&
                                         Parameters[2]->isPointerTy());
  return Fits && Parameters[0]->isIntegerTy(32) && F.getReturnType()->isVoidTy() &&
         !F.isDeclarationForLinker() && !F.isInterposable() &&
         !(F.hasLocalLinkage() && F.hasComdat()) &&
         (F.hasAddressTaken() || !F.isDiscardableIfUnused());
}

HarmlessHandlers findHarmlessHandlers(Module &M, EffectAnalysis &Analysis) {
  bool Installs = any_of(Installers, [&](StringRef Name) { return M.getFunction(Name); });
  HarmlessHandlers Found;
  for (Function &F : make_filter_range(M, mayBeHandler)) {
    Prover Proof(F, Analysis);
    if (!Proof.isHarmless(F, {}))
      continue;
    Found.Handlers.push_back(&F);
    Found.Reached.insert_range(Proof.Reached);
    // Otherwise it is more likely an ordinary function, whose flag is for another thread.
    if (Installs && F.hasAddressTaken())
      Analysis.SignalFlags.insert_range(Proof.Flags);
  }
  return Found;
}

void reportInstallations(Module &M, HookBuilder &B) {
  for (StringRef Name : Installers) {
    Function *Installer = M.getFunction(Name);
    if (!Installer || !Installer->isDeclaration())
      continue;
    for (User *By : Installer->users()) {
      auto *Call = dyn_cast<CallInst>(By);
      if (!Call || Call->getCalledOperand() != Installer || Call->isMustTailCall())
        continue;
      B.SetInsertPoint(Call->getNextNode());
      B.callRuntimeIfLoaded("parloop_host_handler_installed", {});
    }
  }
}

} // namespace parloop::coherence
