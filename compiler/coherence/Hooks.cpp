#include "compiler/coherence/Hooks.h"

#include "parloop/abi/Plan.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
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

static void hideFromSanitizers(GlobalVariable &Variable) {
  GlobalValue::SanitizerMetadata Unchecked;
  Unchecked.NoAddress = Unchecked.NoHWAddress = true;
  Variable.setSanitizerMetadata(Unchecked);
}

CallInst *HookBuilder::callRuntime(StringRef Name, Values Arguments, Type *Result) {
  auto Widened =
      map_to_vector(Arguments, [&](Value *V) { return V->getType()->isIntegerTy() ? word(V) : V; });
  FunctionType *Signature = signatureOf(Widened, Result ? Result : getVoidTy());
  CallInst *Call = CreateCall(M.getOrInsertFunction(Name, Signature), Widened);
  Call->setDoesNotThrow();
  return Call;
}

void HookBuilder::callRuntimeIfLoaded(StringRef Name, Values Arguments) {
  auto *Hook =
      cast<Function>(M.getOrInsertFunction(Name, signatureOf(Arguments, getVoidTy())).getCallee());
  Hook->setLinkage(GlobalValue::ExternalWeakLinkage);
  rarely(CreateIsNotNull(Hook), [&] { return callRuntime(Name, Arguments); });
}

Value *HookBuilder::callHelper(const Twine &Name, Values Arguments, Type *Result, Body Emit) {
  // A helper saves the vector registers of its own target, so that must be the caller's.
  Function *Caller = GetInsertBlock()->getParent();
  std::string Features = Caller->getFnAttribute("target-features").getValueAsString().str();
  StringRef Processor = Caller->getFnAttribute("target-cpu").getValueAsString();
  // LLVM would otherwise clear the upper halves of those registers just after restoring them.
  constexpr StringLiteral KeepUpperHalves = "-vzeroupper";
  if (M.getTargetTriple().isX86() && !StringRef(Features).ends_with(KeepUpperHalves))
    Features += (Features.empty() ? "" : ",") + KeepUpperHalves.str();

  FunctionType *Signature = signatureOf(Arguments, Result ? Result : getVoidTy());
  std::string Key = (Name + " " + Processor + Features).str();
  bool Preserves = !plan().SpillsAcrossChecks;
  CallingConv::ID Convention = Preserves ? CallingConv::PreserveAll : CallingConv::C;
  bool UsesReserved = Preserves && plan().ReservesRegister && Arguments.size() > 1 &&
                      Arguments.back()->getType()->isPointerTy();
  raw_string_ostream(Key) << *Signature << UsesReserved << Preserves;
  Function *Helper = Helpers.lookup(Key);
  if (!Helper) {
    Helper = Function::createWithDefaultAttr(Signature, GlobalValue::InternalLinkage, 0,
                                             Name + ".helper", &M);
    Helpers[Key] = Helper;
    Helper->setCallingConv(Convention);
    // These attributes choose registers that hold none of the caller's own arguments.
    if (Preserves && !Arguments.empty() && Arguments[0]->getType()->isPointerTy())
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
  return callHelper(FullName, Passed, Result, [&](Values Parameters) {
    return Emit(map_to_vector(Arguments, [&](Value *Argument) {
      return isa<ConstantInt>(Argument) ? Argument : Parameters.consume_front();
    }));
  });
}

Value *HookBuilder::sharedHook(StringRef Name, Values Arguments, Type *Result) {
  return callHelper(Name, Arguments, Result,
                    [&](Values Parameters) { return callRuntime(Name, Parameters, Result); });
}

Value *HookBuilder::hook(StringRef Name, Values Arguments, Type *Result) {
  // Saving every register takes much code, so the specialised helpers share the one that does it.
  auto Save = [&](Values All) { return sharedHook(Name, All, Result); };
  return any_of(Arguments, IsaPred<ConstantInt>) ? callSpecialised(Name, Arguments, Result, Save)
                                                 : Save(Arguments);
}

Value *HookBuilder::hookIfResident(StringRef Name, Values Arguments, Value *Otherwise) {
  Type *Result = Otherwise ? Otherwise->getType() : nullptr;
  SmallVector<Value *> Inputs(Arguments);
  if (Otherwise)
    Inputs.push_back(Otherwise);
  return callSpecialised(Name + ".if", Inputs, Result, [&](Values Own) {
    return withFilter(
        loadFilter(), [&] { return sharedHook(Name, Own.take_front(Arguments.size()), Result); },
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
  const DILocation *Loop = Cause.isTriviallyEmpty() ? Marked.loopAround(Place) : nullptr;
  Place = Loop ? Loop : Place;
  const DISubprogram *Enclosing = GetInsertBlock()->getParent()->getSubprogram();
  unsigned Line = Place ? Place->getLine() : 0;
  // -ffile-prefix-map does not apply to the name of the module.
  std::string Text(Place ? Place->getFilename() : sys::path::filename(M.getSourceFileName()));
  Text += '\0' + std::to_string(Line || !Enclosing ? Line : Enclosing->getLine());
  Text += '\0' + (Loop ? "sequential run" : Cause.str());
  Constant *&Site = Sites[Text];
  if (!Site) {
    GlobalVariable *String = CreateGlobalString(Text, "parloop.site", 0, &M);
    hideFromSanitizers(*String);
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

GlobalVariable *HookBuilder::binding() {
  std::string Name = "parloop_binding." + std::to_string(abi::Version);
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return Known;
  auto *Shape = ArrayType::get(getInt64Ty(), sizeof(abi::Binding) / sizeof(uint64_t));
  auto *Binding = new GlobalVariable(M, Shape, /*isConstant=*/false, GlobalValue::WeakODRLinkage,
                                     Constant::getNullValue(Shape), Name);
  Binding->setVisibility(GlobalValue::HiddenVisibility);
  Binding->setComdat(M.getOrInsertComdat(Name));
  hideFromSanitizers(*Binding);
  return Binding;
}

LoadInst *HookBuilder::loadBinding(size_t Offset) {
  LoadInst *Load =
      CreateLoad(getInt64Ty(), CreateConstInBoundsGEP1_64(getInt8Ty(), binding(), Offset));
  Load->setNoSanitizeMetadata();
  Load->setMetadata(OwnLoad, MDNode::get(Context, {}));
  return Load;
}

Value *HookBuilder::isBound() {
  return CreateIsNotNull(loadBinding(offsetof(abi::Binding, TableOffset)));
}

Value *HookBuilder::isAnyResident() {
  LoadInst *Flag = loadBinding(offsetof(abi::Binding, IsAnyResident));
  // Even a call that is declared to write nothing may change it.
  Flag->setVolatile(true);
  return CreateIsNotNull(Flag);
}

/// A thread-local variable of its own would make the file need the runtime, or room in the loader's
/// small static area.
LoadInst *HookBuilder::loadThreadPointer(size_t OffsetField) {
  constexpr unsigned ThreadSegment = 257;
  Value *Offset = loadBinding(OffsetField);
  // Without optimisation, a segment would send the whole block to the slow instruction selector.
  Value *Address =
      M.getTargetTriple().isX86_64() && !GetInsertBlock()->getParent()->hasOptNone()
          ? CreateIntToPtr(Offset, getPtrTy(ThreadSegment))
          : CreatePtrAdd(CreateIntrinsic(getPtrTy(), Intrinsic::thread_pointer, {}), Offset);
  LoadInst *Load = CreateLoad(getPtrTy(), Address);
  Load->setNoSanitizeMetadata();
  Load->setMetadata(OwnLoad, MDNode::get(Context, {}));
  return Load;
}

Value *HookBuilder::loadFilter() { return loadThreadPointer(offsetof(abi::Binding, FilterOffset)); }

Instruction *HookBuilder::loadTable() {
  return loadThreadPointer(offsetof(abi::Binding, TableOffset));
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

Value *HookBuilder::either(Value *Condition, function_ref<Value *()> Usual,
                           function_ref<Value *()> Rare) {
  Instruction *Next = &*GetInsertPoint(), *Then = nullptr, *Else = nullptr;
  DebugLoc Place = getCurrentDebugLocation();
  auto MoveTo = [&](Instruction *Point) {
    SetInsertPoint(Point);
    SetCurrentDebugLocation(Place);
  };
  SplitBlockAndInsertIfThenElse(Condition, Next, &Then, &Else,
                                MDBuilder(Context).createLikelyBranchWeights());
  MoveTo(Then);
  Value *First = Usual();
  MoveTo(Else);
  Value *Second = Rare();
  MoveTo(Next);
  if (!First)
    return nullptr;
  PHINode *Result = CreatePHI(First->getType(), 2);
  Result->addIncoming(First, Then->getParent());
  Result->addIncoming(Second, Else->getParent());
  return Result;
}

Value *HookBuilder::withFilter(Value *Filter, function_ref<Value *()> Emit, Value *Otherwise) {
  BasicBlock *Head = GetInsertBlock();
  Value *Result = rarely(CreateIsNotNull(Filter), Emit, Otherwise);
  Head->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                     MDBuilder(Context).createBranchWeights(3, 1));
  return Result;
}

/// Whether the filter can answer for it.
static bool isSmall(const Touch &T) {
  auto *Size = dyn_cast_or_null<ConstantInt>(T.Size);
  return Size && !T.Count && Size->getZExtValue() <= abi::MaxFilteredSize;
}

/// \p Access has the arguments of parloop_host_access.
void HookBuilder::testFilter(Values Access, Value *Table) {
  SmallVector<Value *> Own(Access);
  Own[0] = recompute(Access[0]);
  Value *Page = CreateLShr(CreatePtrToInt(Own[0], getInt64Ty()), abi::FilterShift);
  LoadInst *Bits =
      CreateLoad(getInt8Ty(), CreatePtrAdd(Table, CreateAnd(Page, abi::FilterSize - 1)));
  Bits->setNoSanitizeMetadata();
  auto Why = static_cast<Intent>(cast<ConstantInt>(Access[2])->getZExtValue());
  rarely(CreateIsNotNull(CreateAnd(Bits, abi::filterBit(Why))), [&] {
    return callSpecialised("parloop_access", Own, nullptr, [&](Values Passed) {
      return rarely(CreateNot(passesEdge(Passed[0], Passed[1], Why)),
                    [&] { return sharedHook("parloop_host_access", Passed); });
    });
  });
}

/// Whether an abi::Edge allows the access.
Value *HookBuilder::passesEdge(Value *Address, Value *Size, Intent Why) {
  constexpr unsigned Most = abi::Scratch::MaxEdges;
  Value *Begin = CreatePtrToInt(Address, getInt64Ty());
  Value *Index = CreateAnd(CreateLShr(Begin, abi::FilterShift), Most - 1);
  Value *Edge = CreateGEP(ArrayType::get(getInt8Ty(), sizeof(abi::Edge)), loadTable(), Index);
  auto Field = [&](size_t Offset) {
    size_t First = offsetof(abi::Scratch, Edges) + (Why != Intent::Read) * Most * sizeof(abi::Edge);
    return CreatePtrAdd(Edge, getInt64(abi::FilterSize + First + Offset));
  };
  auto Load = [&](size_t Offset) { return CreateLoad(getInt64Ty(), Field(Offset)); };
  Value *Left = CreateSub(Load(offsetof(abi::Edge, AccessesLeft)), getInt64(1));
  CreateStore(Left, Field(offsetof(abi::Edge, AccessesLeft)));
  return CreateAnd({CreateICmpUGE(Begin, Load(offsetof(abi::Edge, Range.Begin))),
                    CreateICmpULE(CreateAdd(Begin, Size), Load(offsetof(abi::Edge, Range.End))),
                    CreateICmpSGT(Left, getInt64(0))});
}

void HookBuilder::checkByCall(const Touch &T) {
  if (T.Address->getType()->isVectorTy())
    return check(T);
  if (!T.Size) {
    hookIfResident("parloop_host_string", {T.Address, site()});
    return;
  }
  Value *Size = T.Count ? CreateMul(word(T.Size), word(T.Count)) : word(T.Size);
  callSpecialised("parloop_check", {T.Address, Size, word(T.Why), site()}, nullptr,
                  [&](Values Own) {
                    if (isSmall(T))
                      testFilter(Own, loadTable());
                    else
                      either(
                          isFiltered(Own[1]), [&] { return testFilter(Own, loadTable()), nullptr; },
                          [&] { return sharedHook("parloop_host_access", Own); });
                    return nullptr;
                  });
}

Value *HookBuilder::isFiltered(Value *Size) {
  return CreateICmpULE(Size, getInt64(abi::MaxFilteredSize));
}

Value *HookBuilder::offerCopy(Value *To, Value *From, Value *Size, bool IsOutsideHoistedChecks) {
  std::array<Value *, 5> Arguments = {To, From ? From : getInt64(0), word(Size),
                                      getInt64(IsOutsideHoistedChecks), site()};
  return callSpecialised("parloop_copy", Arguments, getInt32Ty(), [&](Values Own) {
    auto Test = [&] {
      if (From)
        testFilter({Own[1], Own[2], word(Intent::Read), Own[4]}, loadTable());
      testFilter({Own[0], Own[2], word(Intent::Overwrite), Own[4]}, loadTable());
      return getInt32(0);
    };
    SmallVector<Value *> Passed(Own);
    if (!From)
      Passed[1] = ConstantPointerNull::get(getPtrTy());
    return either(isFiltered(Own[2]), Test,
                  [&] { return sharedHook("parloop_host_copy", Passed, getInt32Ty()); });
  });
}

void HookBuilder::check(const Touch &T, Value *Table) {
  if (auto *Lanes = dyn_cast<FixedVectorType>(T.Address->getType())) {
    // The address of a lane that is masked off may be poison.
    for (unsigned Lane = 0; Lane < Lanes->getNumElements(); ++Lane)
      check({CreateFreeze(CreateExtractElement(T.Address, Lane)), T.Size, T.Why}, Table);
  } else if (!isSmall(T) || GetInsertBlock()->getParent()->hasOptNone()) {
    checkByCall(T);
  } else {
    testFilter({T.Address, word(T.Size), word(T.Why), site()}, Table ? Table : loadTable());
  }
}

Value *HookBuilder::isRecent(Value *Address) {
  Value *Hash = CreateLShr(CreatePtrToInt(Address, getInt64Ty()), abi::RecentShift);
  Value *Table =
      M.getOrInsertGlobal("parloop_recent_code", ArrayType::get(getPtrTy(), abi::RecentSize));
  LoadInst *Entry = CreateLoad(
      getPtrTy(), CreateGEP(getPtrTy(), recompute(Table), CreateAnd(Hash, abi::RecentSize - 1)));
  Entry->setAtomic(AtomicOrdering::Unordered);
  Entry->setNoSanitizeMetadata();
  return CreateICmpEQ(Entry, Address);
}

Value *HookBuilder::findClone(Value *Function, const Twine &Cause) {
  auto LookUp = [&](Values Own) { return lookUpClone(Own[0], Own[1]); };
  std::array<Value *, 2> Arguments = {Function, site(Cause)};
  return GetInsertBlock()->getParent()->hasOptNone()
             ? callSpecialised("parloop_find_clone", Arguments, getPtrTy(), LookUp)
             : LookUp(Arguments);
}

Value *HookBuilder::lookUpClone(Value *Function, Value *Site) {
  Function = recompute(Function);
  auto ReadPrefix = [&] {
    constexpr int64_t Field = offsetof(abi::Prefix, CheckedForm) - sizeof(abi::Prefix);
    LoadInst *Distance =
        CreateAlignedLoad(getInt32Ty(), CreatePtrAdd(Function, getInt64(Field)), Align(1));
    Distance->setNoSanitizeMetadata();
    return CreatePtrAdd(Function, CreateSExt(Distance, getInt64Ty()));
  };
  return either(isRecent(Function), ReadPrefix,
                [&] { return sharedHook("parloop_host_callee", {Function, Site}, getPtrTy()); });
}

void HookBuilder::checkReturn(const Twine &Cause) {
  Value *Address = CreateIntrinsic(getPtrTy(), Intrinsic::returnaddress, getInt32(0));
  callSpecialised("parloop_return", {Address, site(Cause)}, nullptr, [&](Values Own) {
    return rarely(CreateNot(isRecent(Own[0])),
                  [&] { return sharedHook("parloop_host_return", Own); });
  });
}

void HookBuilder::barrier(const Twine &Cause) {
  constexpr StringLiteral Name = "parloop_host_barrier";
  callSpecialised(Name + ".if", site(Cause), nullptr, [&](Values Own) {
    return rarely(isAnyResident(),
                  [&] { return withFilter(loadFilter(), [&] { return sharedHook(Name, Own); }); });
  });
}

} // namespace parloop::coherence
