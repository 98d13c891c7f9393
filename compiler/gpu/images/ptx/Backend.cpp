#include "compiler/gpu/images/ptx/Backend.h"

#include "compiler/llvm/LongFunctions.h"
#include "compiler/llvm/Machine.h"
#include "parloop/abi/Kernel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <mutex>

using namespace llvm;

namespace parloop::ptx {
namespace {

std::unique_ptr<TargetMachine> createMachine() {
  static std::once_flag Registered;
  std::call_once(Registered, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  Triple Nvptx(TargetTriple);
  std::string Unused;
  TargetOptions Options;
  // Fuses a library's `mad` and nothing else. Other arithmetic is printed with an explicit rounding
  // mode, which forbids ptxas to fuse it.
  Options.AllowFPOpFusion = FPOpFusion::Standard;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(Nvptx, Unused)
          ->createTargetMachine(Nvptx, TargetProcessor, TargetFeatures, Options, std::nullopt,
                                std::nullopt, CodeGenOptLevel::Aggressive));
}

bool isKernel(const Function &F) { return F.getCallingConv() == CallingConv::PTX_Kernel; }

/// Any number of registers fits abi::MaxGroupSize threads. The driver's linker takes that bound as
/// leave to use up to three times as many, which pays only if a thread has large arrays of its own.
/// Groups of a fixed size wait for their threads often, so enough of them must fit at once.
void allowRegisters(Function &Kernel) {
  constexpr uint64_t LargeBytes = 256, HugeBytes = 512, ResidentThreads = 512;
  uint64_t Bytes = 0, Largest = 0;
  for (const Instruction &I : Kernel.getEntryBlock())
    if (const auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->getAllocatedType()->isArrayTy()) {
      uint64_t Size = Kernel.getDataLayout().getTypeAllocSize(Local->getAllocatedType());
      Bytes += Size;
      Largest = std::max(Largest, Size);
    }
  if (const MDNode *Shape = Kernel.getMetadata("reqd_work_group_size")) {
    uint64_t Threads = mdconst::extract<ConstantInt>(Shape->getOperand(0))->getZExtValue();
    Kernel.addFnAttr("nvvm.maxntid", utostr(Threads));
    Kernel.addFnAttr("nvvm.minctasm",
                     utostr(ResidentThreads / (Largest >= HugeBytes ? 2 : 1) / Threads));
  } else if (Bytes >= LargeBytes) {
    Kernel.addFnAttr("nvvm.maxntid", utostr(abi::MaxGroupSize));
  }
}

/// Clang makes each kernel a call of its \p Body.
void moveBody(Function &Kernel, Function &Body) {
  BasicBlock &Call = Kernel.getEntryBlock();
  Call.dropAllReferences();
  Call.eraseFromParent();
  Kernel.splice(Kernel.end(), &Body);
  for (auto [Theirs, Own] : zip_equal(Body.args(), Kernel.args()))
    Theirs.replaceAllUsesWith(&Own);
  Body.eraseFromParent();
}

/// Leaves the kernels as the only visible symbols, each with its body inside it.
void prepareFunctions(Module &Kernels) {
  for (Function &F : make_early_inc_range(Kernels))
    if (StringRef Name = F.getName(); Name.consume_front("__clang_ocl_kern_imp_")) {
      Function &Kernel = *Kernels.getFunction(Name);
      moveBody(Kernel, F);
      allowRegisters(Kernel);
    } else if (!isKernel(F) && !F.isDeclaration()) {
      F.setLinkage(GlobalValue::InternalLinkage);
    }
  for (GlobalVariable &Variable : Kernels.globals())
    if (!Variable.isDeclaration())
      Variable.setLinkage(GlobalValue::InternalLinkage);
}

/// libdevice asks how it is being compiled. LLVM's own pass answers "no" to the questions that it
/// does not know, and gives the architecture and "do not flush denormals" for the rest.
void askForPreciseMath(Module &Kernels) {
  for (StringRef Name : {"__nvvm_reflect", "llvm.nvvm.reflect"}) {
    Function *Reflect = Kernels.getFunction(Name);
    if (!Reflect)
      continue;
    for (User *Caller : make_early_inc_range(Reflect->users())) {
      auto &Call = cast<CallInst>(*Caller);
      StringRef Question;
      if (getConstantStringInfo(Call.getArgOperand(0), Question) &&
          Question.starts_with("__CUDA_PREC_")) {
        Call.replaceAllUsesWith(ConstantInt::get(Call.getType(), 1));
        Call.eraseFromParent();
      }
    }
  }
}

/// Inlines what is short, at any depth.
void inlineHelpers(Function &Kernel) {
  constexpr unsigned MaxInstructions = 100;
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(Kernel))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  while (!Calls.empty()) {
    CallBase *Call = Calls.pop_back_val();
    Function *Callee = Call->getCalledFunction();
    if (!Callee || Callee->isDeclaration() || Callee->hasFnAttribute(Attribute::NoInline))
      continue;
    InlineFunctionInfo Found;
    if (Callee->hasOneUse() || Callee->getInstructionCount() <= MaxInstructions) {
      InlineFunction(*Call, Found);
      Calls.append(Found.InlinedCallSites);
    } else {
      Call->setIsNoInline();
    }
  }
}

/// Does the little that \p Rare need, and has all later passes skip them.
void leaveToDriver(Module &Kernels, ArrayRef<std::string> Rare, PassContext &Runner) {
  // A library's branches for other architectures must go first, since little would remove them
  // later.
  ModulePassManager Reflect;
  cantFail(Runner.Builder.parsePassPipeline(Reflect, "nvvm-reflect"));
  Reflect.run(Kernels, Runner.Modules);
  FunctionPassManager Tidy;
  cantFail(Runner.Builder.parsePassPipeline(Tidy, "sroa,early-cse,simplifycfg"));
  for (const std::string &Name : Rare) {
    Function &Kernel = *Kernels.getFunction(Name);
    inlineHelpers(Kernel);
    promoteVariables(Kernel);
    Tidy.run(Kernel, Runner.Functions);
    Kernel.addFnAttr(Attribute::NoInline);
    Kernel.addFnAttr(Attribute::OptimizeNone);
  }
}

void optimise(Module &Kernels, TargetMachine &Machine, ArrayRef<std::string> Rare) {
  TimeTraceScope Timing("optimise-ptx");
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Tuning.LoopInterleaving = Tuning.SLPVectorization = false;
  PassContext Runner(Machine, Tuning);
  if (!Rare.empty())
    leaveToDriver(Kernels, Rare, Runner);
  Runner.Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(Kernels, Runner.Modules);
}

/// ptxas 13.0 takes an unsigned comparison to settle the signed one of the same two values, and
/// skips its branch. So the unsigned one becomes a signed one of values that it cannot match.
void separateComparisons(Function &F) {
  DenseSet<std::pair<Value *, Value *>> Signed;
  SmallVector<ICmpInst *> Unsigned;
  for (Instruction &I : instructions(F))
    if (auto *Test = dyn_cast<ICmpInst>(&I); Test && Test->isSigned())
      Signed.insert({Test->getOperand(0), Test->getOperand(1)});
    else if (Test && Test->isUnsigned())
      Unsigned.push_back(Test);
  for (ICmpInst *Test : Unsigned) {
    Value *Left = Test->getOperand(0), *Right = Test->getOperand(1);
    unsigned Bits = Left->getType()->isIntegerTy() ? Left->getType()->getIntegerBitWidth() : 0;
    if (!is_contained({16U, 32U, 64U}, Bits) ||
        (!Signed.contains({Left, Right}) && !Signed.contains({Right, Left})))
      continue;
    IRBuilder<> Before(Test);
    Type *Ty = Left->getType();
    StringRef Class = Bits == 16 ? "h" : Bits == 32 ? "r" : "l";
    InlineAsm *FlipSign =
        InlineAsm::get(FunctionType::get(Ty, {Ty}, false),
                       formatv("xor.b{0} $0, $1, {1:x};", Bits, 1ULL << (Bits - 1)).str(),
                       ("=" + Class + "," + Class).str(), false);
    for (Use &Operand : Test->operands())
      Operand.set(Before.CreateCall(FlipSign, Operand.get()));
    Test->setPredicate(Test->getSignedPredicate());
    Test->setSameSign(false);
  }
}

/// A store from a wider register should keep its low bits. If a float instruction has set the
/// register, ptxas 13.0 converts the number instead. So the bits go through a register that fits.
std::string narrowStores(StringRef Ptx) {
  SmallVector<StringRef, 0> Lines;
  Ptx.split(Lines, '\n');
  auto Operands = [](StringRef Line) { return getToken(Line).second.trim().rtrim(';'); };
  DenseSet<StringRef> Floats;
  for (size_t Known = SIZE_MAX; std::exchange(Known, Floats.size()) != Floats.size();)
    for (StringRef Line : Lines) {
      StringRef Code = getToken(Line).first;
      auto [Target, Source] = Operands(Line).split(", ");
      bool Copies = Code.starts_with("mov.") || Code.starts_with("selp.");
      if (Code.contains(".f32") || Code.contains(".f64") ||
          (Copies && any_of(split(Source, ", "), [&](StringRef R) { return Floats.contains(R); })))
        Floats.insert(Target);
    }
  std::string Text;
  for (StringRef Line : Lines) {
    StringRef Code = getToken(Line).first;
    auto [Address, Source] = Operands(Line).rsplit(", ");
    unsigned Stored = 0, Held = Source.starts_with("%rd") ? 64 : 32;
    if (Code.starts_with("st.") && Floats.contains(Source) && !Source.starts_with("%rs") &&
        !Code.rsplit('.').second.drop_front().getAsInteger(10, Stored) && Stored < Held)
      Text += formatv("\t{{ .reg .b{0} low; cvt.u{0}.u{1} low, {2}; {3} {4}, low; }",
                      std::max(Stored, 16U), Held, Source, Code, Address);
    else
      Text += Line;
    Text += '\n';
  }
  Text.pop_back();
  return Text;
}

/// Finds what the driver would refuse to load, or the printer would abort on.
Error checkSymbols(const Module &Kernels) {
  for (const GlobalObject &Symbol : Kernels.global_objects()) {
    StringRef Name = Symbol.getName();
    if (Name.starts_with("llvm."))
      continue;
    if (Symbol.isDeclaration() && !Symbol.use_empty())
      return createStringError("no definition of '" + demangle(Name) + "' for PTX");
    if (!Symbol.hasLocalLinkage() && !isASCII(Name))
      return createStringError("PTX cannot spell the name '" + Name + "'");
  }
  return Error::success();
}

} // namespace

Expected<std::string> emitPtx(Module &Kernels, ArrayRef<std::string> Rare) {
  std::string Log;
  prepareFunctions(Kernels);
  askForPreciseMath(Kernels);
  if (raw_string_ostream Out(Log); verifyModule(Kernels, &Out))
    return createStringError(Log);
  // A machine numbers its calls, so one that was kept would make the text depend on earlier loops.
  std::unique_ptr<TargetMachine> Machine = createMachine();
  optimise(Kernels, *Machine, Rare);
  for (Function &F : Kernels)
    separateComparisons(F);
  if (Error Fault = checkSymbols(Kernels))
    return Fault;
  TimeTraceScope Timing("print-ptx");
  Expected<std::string> Ptx = emitFile(Kernels, *Machine, CodeGenFileType::AssemblyFile);
  if (Ptx)
    *Ptx = narrowStores(*Ptx);
  return Ptx;
}

} // namespace parloop::ptx
