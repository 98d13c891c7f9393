#include "compiler/cpu/Backend.h"

#include "compiler/cpu/AvoidGathers.h"
#include "compiler/cpu/GuardVectorizer.h"
#include "compiler/cpu/VectorMaths.h"
#include "compiler/llvm/LongFunctions.h"
#include "compiler/llvm/Machine.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TimeProfiler.h"

#include <map>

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
static constexpr StringLiteral VectorizeLoops =
    "loop-vectorize,loop-load-elim,instcombine<no-verify-fixpoint>,simplifycfg<no-keep-loops>";
static constexpr StringLiteral VectorizeBlocks = "slp-vectorizer";
static constexpr StringLiteral Finish = "vector-combine,early-cse,loop-unroll<O2>,loop-mssa(licm)";

TargetMachine *machineFor(const Triple &Host, CodeGenOptLevel Level) {
  std::string Problem;
  const Target *Found = TargetRegistry::lookupTarget(Host, Problem);
  if (!Found || !Host.isOSBinFormatELF() || !Host.isArch64Bit() || !Host.isLittleEndian())
    return nullptr;
  // It keeps its tables for each instruction set, which take as long to make as a short routine.
  static thread_local std::map<CodeGenOptLevel, std::unique_ptr<TargetMachine>> Machines;
  std::unique_ptr<TargetMachine> &Machine = Machines[Level];
  if (!Machine || Machine->getTargetTriple() != Host) {
    TargetOptions Options;
    Options.FunctionSections = Options.DataSections = true;
    Machine.reset(
        Found->createTargetMachine(Host, "", "", Options, Reloc::PIC_, std::nullopt, Level));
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

static unsigned vectorBits(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  Type *Ty = Store ? Store->getAccessType() : I.getType();
  return Ty->isVectorTy() ? I.getDataLayout().getTypeSizeInBits(Ty).getKnownMinValue() : 0;
}

/// The stores and the arithmetic on floats outside the loops that count as vectorised.
static size_t countScalarWork(Function &F, const LoopInfo &Loops) {
  size_t Count = 0;
  for (BasicBlock &Block : F)
    if (const Loop *L = Loops.getLoopFor(&Block);
        !L || !getBooleanLoopAttribute(L, "llvm.loop.isvectorized"))
      Count += count_if(Block, [](Instruction &I) { return isa<StoreInst, FPMathOperator>(I); });
  return Count;
}

/// Whether the widest instructions would do anything for \p F that narrower ones cannot. Much
/// arithmetic on floats gains from their registers alone.
static bool gainsFromWidth(Function &F) {
  constexpr unsigned NarrowBits = 128;
  constexpr int ManyFloats = 64;
  return any_of(instructions(F), [](Instruction &I) { return vectorBits(I) > NarrowBits; }) ||
         count_if(instructions(F), IsaPred<FPMathOperator>) >= ManyFloats;
}

namespace {

class Optimiser {
public:
  explicit Optimiser(TargetMachine &Machine) : Runner(Machine) {}

  void run(Function &F) {
    promoteVariables(F);
    run(F, Tidy);
    if (F.hasFnAttribute(PlainAttribute))
      return;
    run(F, Prepare);
    rationGathers(F, Runner.Functions);
    vectorize(F);
    run(F, Finish);
    run(F, ExpandGathers());
    run(F, CallVectorMaths());
    run(F, "adce");
  }

private:
  template <typename Pass> void run(Function &F, Pass Own) {
    FunctionPassManager Passes;
    if constexpr (std::is_convertible_v<Pass, StringRef>)
      cantFail(Runner.Builder.parsePassPipeline(Passes, Own));
    else
      Passes.addPass(std::move(Own));
    Passes.run(F, Runner.Functions);
  }

  // The vectoriser of blocks is the slowest pass, and takes quadratic time over the scattered loads
  // of a loop that has vectors already. All that it could find there is in the last iterations.
  void vectorize(Function &F) {
    constexpr size_t FewOperations = 4, ManyVectors = 1500;
    auto ScalarWork = [&] {
      return countScalarWork(F, Runner.Functions.getResult<LoopAnalysis>(F));
    };
    size_t All = ScalarWork();
    run(F, GuardVectorizer());
    size_t KeptScalar = All - ScalarWork();
    run(F, VectorizeLoops);
    size_t Vectors = count_if(instructions(F), vectorBits);
    if (Vectors < ManyVectors && F.size() < ManyBlocks &&
        (Vectors == 0 || KeptScalar + ScalarWork() >= FewOperations))
      run(F, VectorizeBlocks);
  }

  PassContext Runner;
};

} // namespace

static void optimise(Module &Routines, TargetMachine &Machine) {
  TimeTraceScope Timing("optimise-cpu");
  for (Function &F : make_early_inc_range(Routines)) {
    if (F.isDeclaration())
      continue;
    Optimiser(Machine).run(F);
    if (F.hasFnAttribute(NarrowerAttribute) && !gainsFromWidth(F)) {
      F.replaceAllUsesWith(
          Routines.getFunction(F.getFnAttribute(NarrowerAttribute).getValueAsString()));
      F.eraseFromParent();
    }
  }
}

Expected<std::string> emitAssembly(Module &Routines, CodeGenOptLevel Level) {
  TargetMachine &Machine = *machineFor(Routines.getTargetTriple(), Level);
  std::string Log;
  if (raw_string_ostream Out(Log); verifyModule(Routines, &Out))
    return createStringError(Log);
  optimise(Routines, Machine);

  TimeTraceScope Timing("print-cpu");
  return emitFile(Routines, Machine, CodeGenFileType::AssemblyFile);
}

} // namespace parloop::cpu
