#include "compiler/cpu/Backend.h"

#include "compiler/cpu/AvoidGathers.h"
#include "compiler/cpu/GuardVectorizer.h"
#include "compiler/cpu/VectorMaths.h"
#include "compiler/llvm/Machine.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace parloop::cpu {

// The routines have no calls to inline and no objects to take apart, so a small part of -O3 does as
// well as the whole.
static constexpr StringLiteral Tidy = "sroa,early-cse,simplifycfg";
static constexpr StringLiteral Prepare =
    "instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>),simplifycfg,"
    "loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,"
    "simplifycfg<hoist-common-insts;sink-common-insts>,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),adce";
static constexpr StringLiteral Vectorize =
    "loop-vectorize,loop-load-elim,instcombine<no-verify-fixpoint>,simplifycfg<no-keep-loops>,slp-"
    "vectorizer,"
    "vector-combine,early-cse,loop-unroll<O2>,loop-mssa(licm)";

TargetMachine *machineFor(const Triple &Host) {
  std::string Problem;
  const Target *Found = TargetRegistry::lookupTarget(Host, Problem);
  if (!Found || !Host.isOSBinFormatELF() || !Host.isArch64Bit() || !Host.isLittleEndian())
    return nullptr;
  // It keeps its tables for each instruction set, which take as long to make as a short routine.
  static thread_local std::unique_ptr<TargetMachine> Machine;
  if (!Machine || Machine->getTargetTriple() != Host) {
    TargetOptions Options;
    Options.FunctionSections = Options.DataSections = true;
    Machine.reset(Found->createTargetMachine(Host, "", "", Options, Reloc::PIC_, std::nullopt,
                                             CodeGenOptLevel::Default));
  }
  return Machine.get();
}

void guardOriginalLoops(PassBuilder &Builder) {
  Builder.registerVectorizerStartEPCallback([](FunctionPassManager &Passes, OptimizationLevel) {
    GuardVectorizer Guard;
    Guard.IsForOriginals = true;
    Passes.addPass(std::move(Guard));
  });
}

/// For each variable, SROA visits all the blocks that follow its assignments, which in a long body
/// takes quadratic time. This visits only those where it is live.
static void promoteVariables(Function &F) {
  constexpr size_t ManyBlocks = 300;
  if (F.size() < ManyBlocks)
    return;
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Own = dyn_cast<AllocaInst>(&I);
        Own && !Own->getAllocatedType()->isArrayTy() && isAllocaPromotable(Own))
      Variables.push_back(Own);
  for (AllocaInst *Own : Variables) {
    SmallVector<Instruction *> Uses;
    for (User *Next : Own->users())
      Uses.push_back(cast<Instruction>(Next));
    SSAUpdater Values;
    LoadAndStorePromoter(Uses, Values).run(Uses);
    Own->eraseFromParent();
  }
}

static void optimise(Module &Routines, TargetMachine &Machine) {
  TimeTraceScope Timing("optimise-cpu");
  PassContext Runner(Machine);
  FunctionPassManager Always, Scalar, Vector;
  cantFail(Runner.Builder.parsePassPipeline(Always, Tidy));
  cantFail(Runner.Builder.parsePassPipeline(Scalar, Prepare));
  Vector.addPass(GuardVectorizer());
  cantFail(Runner.Builder.parsePassPipeline(Vector, Vectorize));
  Vector.addPass(ExpandGathers());
  Vector.addPass(CallVectorMaths());
  cantFail(Runner.Builder.parsePassPipeline(Vector, "adce"));
  for (Function &F : Routines) {
    if (F.isDeclaration())
      continue;
    promoteVariables(F);
    Always.run(F, Runner.Functions);
    if (F.hasFnAttribute(PlainAttribute))
      continue;
    Scalar.run(F, Runner.Functions);
    rationGathers(F, Runner.Functions);
    Vector.run(F, Runner.Functions);
  }
}

Expected<std::string> emitAssembly(Module &Routines) {
  TargetMachine &Machine = *machineFor(Routines.getTargetTriple());
  std::string Log;
  if (raw_string_ostream Out(Log); verifyModule(Routines, &Out))
    return createStringError(Log);
  optimise(Routines, Machine);

  TimeTraceScope Timing("print-cpu");
  return emitFile(Routines, Machine, CodeGenFileType::AssemblyFile);
}

} // namespace parloop::cpu
