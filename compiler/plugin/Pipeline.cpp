#include "compiler/plugin/Pipeline.h"

#include "compiler/analysis/Dependence.h"
#include "compiler/codegen/Spirv.h"
#include "compiler/ir/Verifier.h"
#include "compiler/schedule/Schedule.h"
#include "compiler/simplify/Simplify.h"

#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace parloop {

static Outcome checkPrivateMemory(Kernel &K) {
  SetVector<const Memory *> Objects;
  walkAccesses(K.Body, [&](const Expr *Place, const Stmt *) {
    if (Place->Mem->Space == Memory::Kind::Private)
      Objects.insert(Place->Mem);
  });
  uint64_t Total = 0;
  for (const Memory *Object : Objects)
    if ((Total += Object->Size) > MaxPrivateBytes)
      return Refusal{Reason::TooMuchPrivateMemory, Object->Name};
  for (const Reduction &R : K.Reductions)
    if (8 * (R.Variables.size() + 1) > MaxReductionBytes)
      return Refusal{Reason::TooMuchPrivateMemory, R.Variables.front()->Name};
  return std::nullopt;
}

static Outcome tidy(Kernel &K) {
  cleanUp(K);
  // A float steers little but exits.
  forwardStores(K.B, K.Body, /*OfFloats=*/!K.Exits.empty());
  return std::nullopt;
}

static constexpr std::pair<StringLiteral, Outcome (*)(Kernel &)> Passes[] = {
    {"simplify", simplifyKernel},
    {"count-iterations", countIterations},
    {"remove-working-copies", removeWorkingCopies},
    {"find-reductions", findReductions}, // Before bases: a pointer's first value is no root.
    {"resolve-bases", resolveBases},
    {"tidy", tidy},
    {"find-updates", findUpdates},
    {"privatize-arrays", privatizeArrays},
    {"refuse-plain-dependences", refusePlainDependences}, // Only what the two above have left.
    {"check-private-memory", checkPrivateMemory},
    {"join-inner-loops", joinInnerLoops},
    {"scale-reductions", scaleReductions},
    {"fuse-sums", fuseSums},
};

static Expected<std::string> translate(const std::string &OpenCL, KernelForm Form,
                                       const Options &Opts, CodeGenFileType Kind) {
  if (Form == KernelForm::OpenCL)
    return OpenCL;
  return Form == KernelForm::Ptx ? compileToPtx(OpenCL, Opts.Math) : compileToSpirv(OpenCL, Kind);
}

static Error addForms(const std::string &OpenCL, const Options &Opts, CompiledLoop &Result) {
  for (auto [Form, Format] : {std::pair{KernelForm::OpenCL, abi::ImageFormat::OpenCL},
                              {KernelForm::Ptx, abi::ImageFormat::Ptx},
                              {KernelForm::Spirv, abi::ImageFormat::Spirv}}) {
    std::string Bytes;
    if (Opts.embeds(Form)) {
      if (Error Fault = translate(OpenCL, Form, Opts, CodeGenFileType::ObjectFile).moveInto(Bytes))
        return Fault;
      Result.Plan.Images.push_back({Format, Bytes});
    }
    if (Opts.PrintKernel != Form)
      continue;
    Result.Printed = std::move(Bytes);
    if (Result.Printed.empty() || Form == KernelForm::Spirv)
      if (Error Fault =
              translate(OpenCL, Form, Opts, CodeGenFileType::AssemblyFile).moveInto(Result.Printed))
        return Fault;
  }
  return Error::success();
}

/// A driver may refuse to build a whole program over one kernel that needs too much.
static bool exceedsGroupMemory(const Variant &Tuned) {
  SetVector<const Memory *> Used;
  walk(ArrayRef(Tuned.Body), [&](const Stmt &S) {
    if (S.Place)
      Used.insert(S.Place->Mem);
    walkOperands(S, [&](const Expr *E) { Used.insert(E->Mem); });
  });
  uint64_t Total = 0;
  for (const Memory *Mem : Used)
    Total += Mem && Mem->Space == Memory::Kind::Group ? Mem->Size : 0;
  return Total > abi::MaxGroupBytes;
}

Outcome compileLoop(Kernel &K, const Options &Opts, Quoter Quote, CompiledLoop &Result) {
  for (const auto &[Name, Run] : Passes) {
    TimeTraceScope Timing(Name);
    if (Outcome Refused = Run(K))
      return Refused;
    if (StringRef Fault = verify(K.Body); !Fault.empty())
      return Refusal{Reason::KernelDoesNotBuild, ("the pass '" + Name + "' made " + Fault).str()};
  }

  TimeTraceScope Timing("generate-kernels");
  numberAccessesAndExits(K);
  Trace T = traceKernel(K);
  AccessesByMemory Accesses = describeAccesses(K, T);
  DeviceCode Code = buildDeviceCode(K, needsInspector(Accesses));
  erase_if(Code.Variants, exceedsGroupMemory);
  OpenCLProgram Program = printOpenCL(K, Code);
  for (const Signature *Printed : {&Program.Main, &Program.Finish, &Program.Inspector})
    if (8 * Printed->Parameters.size() > MaxArgumentBytes)
      return Refusal{Reason::TooManyArguments};
  NativeLoop Native = compileForCpu(K, T, Accesses, Code.Results, Opts.embeds(KernelForm::Cpu));
  Result = {buildPlan(K, T, Code, Program, Native, Quote), isProvedIndependent(K, Accesses),
            std::move(Native)};
  for (const Variant &Tuned : Code.Variants)
    append_range(Result.Techniques, Tuned.Techniques);
  Result.Plan.RequireParallel = Opts.RequireParallel;
  Result.Plan.Quiet = Opts.Quiet;
  if (Error Fault = addForms(Program.Text, Opts, Result))
    return Refusal{Reason::KernelDoesNotBuild, toString(std::move(Fault))};
  return std::nullopt;
}

} // namespace parloop
