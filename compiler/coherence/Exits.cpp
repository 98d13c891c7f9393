#include "compiler/coherence/Exits.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace parloop::coherence {

void announceExit(Instruction &I, HookBuilder &B) {
  auto *Call = dyn_cast<CallBase>(&I);
  Value *Next = nullptr;
  if (Call && Call->getCalledOperand()->getName() == "exit")
    Next = Call->getCalledOperand();
  else if (isa<ReturnInst>(I) && I.getFunction()->getName() == "main")
    Next = B.CreateIntrinsic(B.getPtrTy(), Intrinsic::returnaddress, B.getInt32(0));
  if (Next)
    B.hookIfResident("parloop_host_exit", {Next, B.site()});
}

static bool onlyFrees(const Function &Destroy) {
  // It flushes the standard streams.
  if (Destroy.getName() == "_ZNSt8ios_base4InitD1Ev")
    return true;
  auto IsHarmless = [&](const Instruction &I) {
    if (const auto *Load = dyn_cast<LoadInst>(&I))
      return Load->getPointerOperand()->stripInBoundsConstantOffsets() == Destroy.getArg(0);
    const auto *Call = dyn_cast<CallBase>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    return !I.mayReadOrWriteMemory() ||
           (Callee && Callee->isDeclaration() &&
            is_contained({"free", "_ZdlPv", "_ZdlPvm", "_ZdaPv"}, Callee->getName()));
  };
  return !Destroy.isDeclaration() && !Destroy.isInterposable() && Destroy.arg_size() == 1 &&
         all_of(instructions(Destroy), IsHarmless);
}

void divertPlainDestructors(Module &M) {
  Function *Register = M.getFunction("__cxa_atexit");
  if (!Register || !Register->isDeclaration())
    return;
  for (User *U : make_early_inc_range(Register->users())) {
    auto *Call = dyn_cast<CallInst>(U);
    if (!Call || Call->getCalledOperand() != Register || Call->arg_size() != 3)
      continue;
    auto *Destroy = dyn_cast<Function>(Call->getArgOperand(0));
    auto *Object = dyn_cast<GlobalVariable>(Call->getArgOperand(1));
    if (!Destroy || !Object || !Object->getValueType()->isSized() || !onlyFrees(*Destroy))
      continue;
    IRBuilder<> B(Call);
    Type *Pointer = B.getPtrTy();
    Value *Size = B.getInt64(M.getDataLayout().getTypeAllocSize(Object->getValueType()));
    Call->replaceAllUsesWith(
        B.CreateCall(M.getOrInsertFunction("parloop_host_destructor", Call->getType(), Pointer,
                                           Pointer, Pointer, B.getInt64Ty()),
                     {Destroy, Object, Call->getArgOperand(2), Size}));
    Call->eraseFromParent();
  }
}

} // namespace parloop::coherence
