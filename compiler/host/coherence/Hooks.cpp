#include "compiler/host/coherence/Hooks.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace parloop::coherence {

std::string displayName(const Value &Symbol) {
  std::string Name = Symbol.getName().split('.').first.str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()))
    return Name;
  std::unique_ptr<char, decltype(&std::free)> Text(Demangler.getFunctionName(nullptr, nullptr),
                                                   std::free);
  return Text ? Text.get() : Name;
}

CallInst *HookBuilder::hook(StringRef Name, ArrayRef<Value *> Arguments, Type *Result) {
  auto Widened =
      map_to_vector(Arguments, [&](Value *V) { return V->getType()->isIntegerTy() ? word(V) : V; });
  auto *Signature = FunctionType::get(Result ? Result : getVoidTy(),
                                      map_to_vector(Widened, [](Value *V) { return V->getType(); }),
                                      /*isVarArg=*/false);
  CallInst *Call = CreateCall(M.getOrInsertFunction(Name, Signature), Widened);
  Call->setDoesNotThrow();
  return Call;
}

Constant *HookBuilder::site(const Twine &Cause) {
  // The user's line, rather than one that was inlined from the standard library.
  const DILocation *Place = getCurrentDebugLocation().get();
  while (Place && Place->getInlinedAt() &&
         (Place->getLine() == 0 || Place->getFilename().contains("/include/c++/") ||
          Place->getFilename().starts_with("/usr/include/")))
    Place = Place->getInlinedAt();
  const DISubprogram *Enclosing = GetInsertBlock()->getParent()->getSubprogram();
  unsigned Line = Place ? Place->getLine() : 0;
  std::string Text = (Place ? Place->getFilename() : StringRef(M.getSourceFileName())).str();
  Text += '\0' + std::to_string(Line || !Enclosing ? Line : Enclosing->getLine());
  Text += '\0' + Cause.str();
  Constant *&Site = Sites[Text];
  if (!Site) {
    GlobalVariable *String = CreateGlobalString(Text, "parloop.site", 0, &M);
    GlobalValue::SanitizerMetadata Unchecked;
    Unchecked.NoAddress = Unchecked.NoHWAddress = true;
    String->setSanitizerMetadata(Unchecked);
    Site = String;
  }
  return Site;
}

Value *HookBuilder::loadFilter() {
  GlobalVariable *Filter = M.getOrInsertGlobal("parloop_filter", getPtrTy());
  Filter->setThreadLocalMode(GlobalValue::InitialExecTLSModel);
  LoadInst *Load = CreateLoad(getPtrTy(), CreateThreadLocalAddress(Filter));
  Load->setNoSanitizeMetadata();
  return Load;
}

Value *HookBuilder::rarely(Value *Condition, function_ref<Value *()> Emit, Value *Otherwise) {
  Instruction *Next = &*GetInsertPoint();
  BasicBlock *Head = GetInsertBlock();
  DebugLoc Place = getCurrentDebugLocation();
  Instruction *Then = SplitBlockAndInsertIfThen(Condition, Next, /*Unreachable=*/false,
                                                MDBuilder(Context).createUnlikelyBranchWeights());
  SetInsertPoint(Then);
  SetCurrentDebugLocation(Place);
  Value *Result = Emit();
  SetInsertPoint(Next);
  SetCurrentDebugLocation(Place);
  if (!Otherwise)
    return nullptr;
  PHINode *Either = CreatePHI(Otherwise->getType(), 2);
  Either->addIncoming(Result, Then->getParent());
  Either->addIncoming(Otherwise, Head);
  return Either;
}

Value *HookBuilder::ifResident(function_ref<Value *()> Emit, Value *Otherwise) {
  return rarely(CreateIsNotNull(loadFilter()), Emit, Otherwise);
}

Value *HookBuilder::report(const Touch &T) {
  if (!T.Size)
    return hook("parloop_host_string", {T.Address, site()});
  Value *Size = T.Count ? CreateMul(word(T.Size), word(T.Count)) : T.Size;
  return hook("parloop_host_access", {T.Address, Size, word(T.Why), site()});
}

void HookBuilder::checkByCall(const Touch &T) {
  if (T.Address->getType()->isVectorTy())
    check(T);
  else
    ifResident([&] { return report(T); });
}

void HookBuilder::check(const Touch &T, Value *Filter) {
  if (auto *Lanes = dyn_cast<FixedVectorType>(T.Address->getType())) {
    // The address of a lane that is masked off may be poison.
    for (unsigned Lane = 0; Lane < Lanes->getNumElements(); ++Lane)
      check({CreateFreeze(CreateExtractElement(T.Address, Lane)), T.Size, T.Why}, Filter);
    return;
  }
  auto Call = [&] { return report(T); };
  auto *Size = dyn_cast_or_null<ConstantInt>(T.Size);
  if (!Size || T.Count || Size->getZExtValue() > abi::MaxFilteredSize) {
    ifResident(Call);
    return;
  }
  auto Filtered = [&] {
    Value *Page = CreateLShr(CreatePtrToInt(T.Address, getInt64Ty()), abi::FilterShift);
    LoadInst *Bits =
        CreateLoad(getInt8Ty(), CreatePtrAdd(Filter, CreateAnd(Page, abi::FilterSize - 1)));
    Bits->setNoSanitizeMetadata();
    return rarely(CreateIsNotNull(CreateAnd(Bits, abi::filterBit(T.Why))), Call);
  };
  if (Filter) {
    Filtered();
    return;
  }
  Filter = loadFilter();
  BasicBlock *Head = GetInsertBlock();
  rarely(CreateIsNotNull(Filter), Filtered);
  // Code that runs between launches finds the filter set, so it belongs on the straight path.
  Head->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                     MDBuilder(Context).createBranchWeights(3, 1));
}

Value *HookBuilder::findClone(Value *Function, const Twine &Cause) {
  auto Load = [&](Value *Array, Value *Index, AtomicOrdering Order) {
    LoadInst *Pointer = CreateLoad(getPtrTy(), CreateGEP(getPtrTy(), Array, Index));
    Pointer->setAtomic(Order);
    Pointer->setNoSanitizeMetadata();
    return Pointer;
  };
  Value *Hash = CreateLShr(CreatePtrToInt(Function, getInt64Ty()), abi::RecentCloneShift);
  Value *Table =
      M.getOrInsertGlobal("parloop_recent_clones", ArrayType::get(getPtrTy(), abi::RecentClones));
  Value *Pair = Load(Table, CreateAnd(Hash, abi::RecentClones - 1), AtomicOrdering::Acquire);
  GlobalVariable *Empty = M.getNamedGlobal("parloop.no.clone");
  if (!Empty) {
    Constant *Nulls = Constant::getNullValue(ArrayType::get(getPtrTy(), 2));
    Empty = new GlobalVariable(M, Nulls->getType(), /*isConstant=*/true,
                               GlobalValue::PrivateLinkage, Nulls, "parloop.no.clone");
  }
  Pair = CreateSelect(CreateIsNull(Pair), Empty, Pair);
  Value *IsOther = CreateICmpNE(Load(Pair, getInt64(0), AtomicOrdering::Monotonic), Function);
  auto Ask = [&] { return hook("parloop_host_callee", {Function, site(Cause)}, getPtrTy()); };
  return rarely(IsOther, Ask, Load(Pair, getInt64(1), AtomicOrdering::Monotonic));
}

void HookBuilder::barrier(const Twine &Cause) {
  ifResident([&] { return hook("parloop_host_barrier", {site(Cause)}); });
}

} // namespace parloop::coherence
