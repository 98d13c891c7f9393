#include "compiler/coherence/LibraryHooks.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace parloop::coherence {

static constexpr StringLiteral ObjectHook = "parloop_host_object";

Instruction *pointAfter(Instruction &I) {
  auto *Invoke = dyn_cast<InvokeInst>(&I);
  if (!Invoke)
    return I.getNextNode();
  BasicBlock *Next = Invoke->getNormalDest();
  if (!Next->getSinglePredecessor())
    Next = SplitEdge(Invoke->getParent(), Next);
  return &*Next->getFirstInsertionPt();
}

static Function *wrap(Function &Library) {
  Module &M = *Library.getParent();
  std::string Name = (Library.getName() + ".passed").str();
  if (Function *Made = M.getFunction(Name))
    return Made;
  Function *Wrapper = Function::createWithDefaultAttr(Library.getFunctionType(),
                                                      GlobalValue::InternalLinkage, 0, Name, &M);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Wrapper));
  B.CreateRet(B.CreateCall(&Library, SmallVector<Value *>(make_pointer_range(Wrapper->args()))));
  return Wrapper;
}

void wrapPassedFunctions(Module &M) {
  for (Function &Helper : M) {
    if (!Helper.getName().starts_with("_ZN9__gnu_cxx6__stoa") &&
        !Helper.getName().starts_with("_ZN9__gnu_cxx12__to_xstring"))
      continue;
    for (User *By : Helper.users())
      if (auto *Call = dyn_cast<CallBase>(By))
        for (Use &Argument : Call->args())
          if (auto *Passed = dyn_cast<Function>(Argument); Passed && Passed->isDeclaration())
            Argument = wrap(*Passed);
  }
}

SmallVector<Value *> LibraryHooks::argumentsFor(const ObjectUse &Use, Value *Site,
                                                abi::CxxLibrary Layout) {
  Value *P = Use.P ? Use.P : ConstantPointerNull::get(B.getPtrTy());
  Value *Q = Use.Q ? Use.Q : B.getInt64(0);
  if (Use.Begin)
    Q = B.CreatePtrAdd(P, B.CreatePtrDiff(B.getInt8Ty(), Q, Use.Begin));
  Q = Q->getType()->isPointerTy() ? B.CreatePtrToInt(Q, B.getInt64Ty()) : B.word(Q);
  if (Use.Kind == abi::Object::Polled)
    Q = B.CreateOr(Q, divideCeil(Use.Q->getType()->getIntegerBitWidth(), 8) * (1ULL << 32));
  return {P, Q, B.getInt64(static_cast<uint64_t>(Use.Kind)),
          B.getInt64(static_cast<uint64_t>(Layout)), Site};
}

Value *LibraryHooks::report(const ObjectUse &Use, Value *Site, abi::CxxLibrary Layout) {
  return B.hook(ObjectHook, argumentsFor(Use, Site, Layout));
}

void LibraryHooks::reportIfResident(ArrayRef<ObjectUse> Uses, Value *Site, abi::CxxLibrary Layout) {
  for (const ObjectUse &Use : Uses)
    B.hookIfResident(ObjectHook, argumentsFor(Use, Site, Layout));
}

void LibraryHooks::reportFormat(CallBase &Call, const LibraryUse::FormatUse &Use, Value *Site) {
  Value *Text = Use.Text ? Use.Text : ConstantPointerNull::get(B.getPtrTy());
  Value *Kind = B.getInt64(static_cast<uint64_t>(Use.Kind));
  if (Use.List) {
    B.hookIfResident("parloop_host_format", {Text, Use.Format, Use.List, Kind, Site});
    return;
  }
  B.rarely(B.CreateIsNotNull(B.loadFilter()), [&] {
    SmallVector<Value *> Arguments = {Text, Kind, Site, Use.Format};
    append_range(Arguments, drop_begin(Call.args(), Call.getFunctionType()->getNumParams()));
    Type *Pointer = B.getPtrTy();
    auto *Signature = FunctionType::get(B.getVoidTy(), {Pointer, B.getInt64Ty(), Pointer, Pointer},
                                        /*isVarArg=*/true);
    B.CreateCall(Call.getModule()->getOrInsertFunction("parloop_host_variadic", Signature),
                 Arguments)
        ->setDoesNotThrow();
    return nullptr;
  });
}

/// Nothing may be on a device once the frame is gone, so an exception must stop here on its way.
Instruction *LibraryHooks::catchExceptions(CallBase &Call) {
  Function &F = *Call.getFunction();
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call)) {
    Invoke->getLandingPadInst()->setCleanup(true);
    return &Call;
  }
  if (F.doesNotThrow())
    return &Call;
  if (!Unwind) {
    if (!F.hasPersonalityFn())
      F.setPersonalityFn(cast<Constant>(
          F.getParent()
              ->getOrInsertFunction("__gxx_personality_v0",
                                    FunctionType::get(B.getInt32Ty(), /*isVarArg=*/true))
              .getCallee()));
    Unwind = BasicBlock::Create(F.getContext(), "unwind", &F);
    B.SetInsertPoint(Unwind);
    LandingPadInst *Pad = B.CreateLandingPad(StructType::get(B.getPtrTy(), B.getInt32Ty()), 0);
    Pad->setCleanup(true);
    B.SetInsertPoint(B.CreateResume(Pad));
    B.barrier("exception");
  }
  BasicBlock *Block = Call.getParent();
  changeToInvokeAndSplitBasicBlock(cast<CallInst>(&Call), Unwind);
  return Block->getTerminator();
}

Instruction *LibraryHooks::surround(Instruction &I, const LibraryUse &Use, const Twine &Cause) {
  Value *Site = B.site(Cause);
  auto *Call = dyn_cast<CallBase>(&I);
  auto Before = Use.Before;
  if (Use.StandardFile) {
    Value *File = B.CreateLoad(B.getPtrTy(),
                               I.getModule()->getOrInsertGlobal(Use.StandardFile, B.getPtrTy()));
    bool Reads = StringRef(Use.StandardFile) == "stdin";
    Before.push_back({Reads ? abi::Object::InFile : abi::Object::OutFile, File});
  }
  reportIfResident(Before, Site, Use.Layout);
  if (Use.Format)
    reportFormat(*Call, *Use.Format, Site);
  if (Value *Compare = Use.Comparator)
    Call->replaceUsesOfWith(Compare,
                            B.hookIfResident("parloop_host_comparator", {Compare, Site}, Compare));
  if (Use.SharedCounts) {
    Value *Release = Call->getCalledOperand();
    Call->setCalledOperand(
        B.hookIfResident("parloop_host_release", {Release, Use.SharedCounts, Site}, Release));
  }

  if (!Use.After.empty() || Use.WrittenResult != 0) {
    B.SetInsertPoint(pointAfter(I));
    B.SetCurrentDebugLocation(I.getDebugLoc());
    reportIfResident(Use.After, Site, Use.Layout);
    if (Use.WrittenResult != 0)
      B.checkByCall({&I, B.getInt64(Use.WrittenResult), Intent::Write});
  }
  Instruction *Result = Use.MayThrow && !Call->doesNotThrow() ? catchExceptions(*Call) : &I;
  B.SetInsertPoint(Result);
  return Result;
}

} // namespace parloop::coherence
