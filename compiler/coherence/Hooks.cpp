#include "compiler/coherence/Hooks.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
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

static FunctionType *signatureOf(ArrayRef<Value *> Arguments, Type *Result) {
  return FunctionType::get(Result, map_to_vector(Arguments, [](Value *V) { return V->getType(); }),
                           /*isVarArg=*/false);
}

CallInst *HookBuilder::callRuntime(StringRef Name, Values Arguments, Type *Result) {
  auto Widened =
      map_to_vector(Arguments, [&](Value *V) { return V->getType()->isIntegerTy() ? word(V) : V; });
  FunctionType *Signature = signatureOf(Widened, Result ? Result : getVoidTy());
  CallInst *Call = CreateCall(M.getOrInsertFunction(Name, Signature), Widened);
  Call->setDoesNotThrow();
  return Call;
}

Value *HookBuilder::callHelper(const Twine &Name, CallingConv::ID Convention, Values Arguments,
                               Type *Result, Body Emit) {
  // A helper saves the vector registers of its own target, so that must be the caller's.
  Function *Caller = GetInsertBlock()->getParent();
  std::string Features = Caller->getFnAttribute("target-features").getValueAsString().str();
  StringRef Processor = Caller->getFnAttribute("target-cpu").getValueAsString();
  // LLVM would otherwise clear the upper halves of those registers just after restoring them.
  constexpr StringLiteral KeepUpperHalves = ",-vzeroupper";
  if (M.getTargetTriple().isX86() && !StringRef(Features).ends_with(KeepUpperHalves))
    Features += KeepUpperHalves;

  FunctionType *Signature = signatureOf(Arguments, Result ? Result : getVoidTy());
  std::string Key = (Name + " " + Processor + Features).str();
  bool UsesReserved =
      plan().ReservesRegister && Arguments.size() > 1 && Arguments.back()->getType()->isPointerTy();
  raw_string_ostream(Key) << *Signature << UsesReserved;
  Function *Helper = Helpers.lookup(Key);
  if (!Helper) {
    Helper = Function::createWithDefaultAttr(Signature, GlobalValue::InternalLinkage, 0,
                                             Name + ".helper", &M);
    Helpers[Key] = Helper;
    Helper->setCallingConv(Convention);
    // These attributes choose registers that hold none of the caller's own arguments.
    if (!Arguments.empty() && Arguments[0]->getType()->isPointerTy())
      Helper->addParamAttr(0, Attribute::Nest);
    if (UsesReserved)
      Helper->addParamAttr(Arguments.size() - 1, Attribute::SwiftSelf);
    Helper->addFnAttr("target-features", Features);
    if (!Processor.empty())
      Helper->addFnAttr("target-cpu", Processor);
    for (Attribute::AttrKind Kind :
         {Attribute::NoInline, Attribute::NoUnwind, Attribute::DisableSanitizerInstrumentation})
      Helper->addFnAttr(Kind);

    InsertPointGuard Resume(*this);
    SetInsertPoint(BasicBlock::Create(Context, "", Helper));
    SetCurrentDebugLocation({});
    ReturnInst *Return = Result ? CreateRet(PoisonValue::get(Result)) : CreateRetVoid();
    SetInsertPoint(Return);
    Value *Answer = Emit(SmallVector<Value *>(make_pointer_range(Helper->args())));
    if (Result)
      Return->setOperand(0, Answer);
  }
  CallInst *Call = CreateCall(Helper, Arguments);
  Call->setCallingConv(Convention);
  Call->setAttributes(Helper->getAttributes().removeFnAttributes(Context));
  return Call;
}

/// Each argument that is passed displaces a value of the caller from its register.
Value *HookBuilder::callSpecialised(const Twine &Name, Values Arguments, Type *Result, Body Emit) {
  std::string FullName = Name.str();
  SmallVector<Value *> Passed;
  for (Value *Argument : Arguments) {
    if (const auto *Number = dyn_cast<ConstantInt>(Argument)) {
      FullName += "." + std::to_string(Number->getZExtValue());
    } else {
      FullName += ".x";
      Passed.push_back(Argument);
    }
  }
  return callHelper(FullName, CallingConv::PreserveAll, Passed, Result, [&](Values Parameters) {
    return Emit(map_to_vector(Arguments, [&](Value *Argument) {
      return isa<ConstantInt>(Argument) ? Argument : Parameters.consume_front();
    }));
  });
}

Value *HookBuilder::branching(const Twine &Name, Values Arguments, Type *Result, Body Emit) {
  return GetInsertBlock()->getParent()->hasOptNone()
             ? callSpecialised(Name, Arguments, Result, Emit)
             : Emit(Arguments);
}

Value *HookBuilder::hook(StringRef Name, Values Arguments, Type *Result) {
  // Saving every register takes much code, so the specialised helpers share the one that does it.
  auto Save = [&](Values All) {
    return callHelper(Name, CallingConv::PreserveAll, All, Result,
                      [&](Values Parameters) { return callRuntime(Name, Parameters, Result); });
  };
  return any_of(Arguments, IsaPred<ConstantInt>) ? callSpecialised(Name, Arguments, Result, Save)
                                                 : Save(Arguments);
}

Value *HookBuilder::hookIfResident(StringRef Name, Values Arguments, Value *Otherwise) {
  Type *Result = Otherwise ? Otherwise->getType() : nullptr;
  SmallVector<Value *> Inputs(Arguments);
  if (Otherwise)
    Inputs.push_back(Otherwise);
  return branching(Name + ".if", Inputs, Result, [&](Values Own) {
    return rarely(
        CreateIsNotNull(loadFilter()),
        [&] { return hook(Name, Own.take_front(Arguments.size()), Result); },
        Otherwise ? Own.back() : nullptr);
  });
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

Value *HookBuilder::recompute(Value *Address) {
  if (!plan().Recomputes)
    return Address;
  // Starting from the base lets the access itself keep its offset in its addressing mode.
  int64_t Offset = 0;
  Value *Base = GetPointerBaseWithConstantOffset(Address, Offset, M.getDataLayout());
  auto *Opaque =
      InlineAsm::get(signatureOf(Base, Base->getType()), "", "=r,0", /*hasSideEffects=*/true);
  return CreatePtrAdd(CreateCall(Opaque, Base), getInt64(Offset));
}

Value *HookBuilder::filterAddress() {
  GlobalVariable *Filter = M.getOrInsertGlobal("parloop_filter", getPtrTy());
  Filter->setThreadLocalMode(GlobalValue::InitialExecTLSModel);
  if (!plan().Recomputes || !M.getTargetTriple().isX86_64())
    return CreateThreadLocalAddress(Filter);
  // The same instruction as above, but one that the back end cannot reuse.
  constexpr unsigned ThreadSegment = 257;
  return CreateCall(InlineAsm::get(signatureOf({}, getPtrTy(ThreadSegment)),
                                   "movq parloop_filter@GOTTPOFF(%rip), $0", "=r",
                                   /*hasSideEffects=*/true));
}

Value *HookBuilder::loadFilter() {
  LoadInst *Load = CreateLoad(getPtrTy(), filterAddress());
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

Value *HookBuilder::withFilter(Value *Filter, function_ref<Value *()> Emit, Value *Otherwise) {
  BasicBlock *Head = GetInsertBlock();
  Value *Result = rarely(CreateIsNotNull(Filter), Emit, Otherwise);
  Head->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                     MDBuilder(Context).createBranchWeights(3, 1));
  return Result;
}

void HookBuilder::checkByCall(const Touch &T) {
  if (T.Address->getType()->isVectorTy())
    return check(T);
  if (!T.Size) {
    hookIfResident("parloop_host_string", {T.Address, site()});
    return;
  }
  Value *Size = T.Count ? CreateMul(word(T.Size), word(T.Count)) : word(T.Size);
  hookIfResident("parloop_host_access", {T.Address, Size, word(T.Why), site()});
}

void HookBuilder::check(const Touch &T, Value *Filter) {
  if (auto *Lanes = dyn_cast<FixedVectorType>(T.Address->getType())) {
    // The address of a lane that is masked off may be poison.
    for (unsigned Lane = 0; Lane < Lanes->getNumElements(); ++Lane)
      check({CreateFreeze(CreateExtractElement(T.Address, Lane)), T.Size, T.Why}, Filter);
    return;
  }
  auto *Size = dyn_cast_or_null<ConstantInt>(T.Size);
  if (!Size || T.Count || Size->getZExtValue() > abi::MaxFilteredSize)
    return checkByCall(T);

  auto Test = [&](Value *Table, Values Given) {
    SmallVector<Value *> Access(Given);
    Access[0] = recompute(Given[0]);
    Value *Page = CreateLShr(CreatePtrToInt(Access[0], getInt64Ty()), abi::FilterShift);
    LoadInst *Bits =
        CreateLoad(getInt8Ty(), CreatePtrAdd(Table, CreateAnd(Page, abi::FilterSize - 1)));
    Bits->setNoSanitizeMetadata();
    return rarely(CreateIsNotNull(CreateAnd(Bits, abi::filterBit(T.Why))),
                  [&] { return hook("parloop_host_access", Access); });
  };
  std::array<Value *, 4> Access = {T.Address, word(Size), word(T.Why), site()};
  if (Filter) {
    Test(Filter, Access);
    return;
  }
  branching("parloop_check", Access, nullptr, [&](Values Own) {
    Value *Table = loadFilter();
    return withFilter(Table, [&] { return Test(Table, Own); });
  });
}

Value *HookBuilder::findClone(Value *Function, const Twine &Cause) {
  return branching("parloop_find_clone", {Function, site(Cause)}, getPtrTy(),
                   [&](Values Own) { return lookUpClone(Own[0], Own[1]); });
}

Value *HookBuilder::lookUpClone(Value *Function, Value *Site) {
  Function = recompute(Function);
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
  // Every call of unchecked code comes here, and is about to lose the vector registers anyway.
  auto Ask = [&] {
    constexpr StringLiteral Name = "parloop_host_callee";
    return callHelper(Name, CallingConv::PreserveMost, {Function, Site}, getPtrTy(),
                      [&](Values Own) { return callRuntime(Name, Own, getPtrTy()); });
  };
  return rarely(IsOther, Ask, Load(Pair, getInt64(1), AtomicOrdering::Monotonic));
}

void HookBuilder::barrier(const Twine &Cause) {
  hookIfResident("parloop_host_barrier", {site(Cause)});
}

} // namespace parloop::coherence
