// Adds the pass to the end of Clang's optimiser, before the sanitizers.
#include "compiler/coherence/Clones.h"
#include "compiler/frontend/Attributes.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace clang;

namespace parloop::coherence {
namespace {

/// Whether the runtime could be in the same process. Kernels, for one, are compiled here too.
bool isForHost(const llvm::Triple &Target) {
  llvm::Triple Host(llvm::sys::getProcessTriple());
  return Target.getArch() == Host.getArch() && Target.getOS() == Host.getOS() && !Target.isX32();
}

struct KeepDataOnDevicePass : llvm::PassInfoMixin<KeepDataOnDevicePass> {
  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    keepDataOnDevice(M, Kind);
    // Other files have little compile time to spare; -fverify-intermediate-code covers them.
    if (Kind.NeedsRuntime && llvm::verifyModule(M, &llvm::errs()))
      M.getContext().emitError("parloop: internal error: the checks of host code are malformed");
    return llvm::PreservedAnalyses::none();
  }

  FileKind Kind;
};

void addPass(llvm::PassBuilder &Builder, FileKind Kind) {
  Builder.registerOptimizerLastEPCallback([Kind](llvm::ModulePassManager &Passes,
                                                 llvm::OptimizationLevel Level,
                                                 llvm::ThinOrFullLTOPhase) {
    Passes.addPass(KeepDataOnDevicePass{{}, Kind});
    if (Level != llvm::OptimizationLevel::O0)
      Passes.addPass(llvm::GlobalDCEPass());
  });
}

class Registrar : public ASTConsumer {
public:
  explicit Registrar(CompilerInstance &Clang) : Clang(Clang) {}

  void HandleTranslationUnit(ASTContext &) override {
    CodeGenOptions &Options = Clang.getCodeGenOpts();
    FileKind Kind = {Clang.getPreprocessor().isMacroDefined(MarkedMacro),
                     Options.PrepareForLTO != 0};
    if (isForHost(Clang.getTarget().getTriple()))
      Options.PassBuilderCallbacks.emplace_back(
          [Kind](llvm::PassBuilder &Builder) { addPass(Builder, Kind); });
  }

private:
  CompilerInstance &Clang;
};

/// The profile names lines, so they are tracked as for optimisation remarks, which adds nothing to
/// the object. That must be decided before parsing, and costs time that other files should not pay.
void trackLinesIfMarked(CompilerInstance &Clang) {
  SourceManager &Sources = Clang.getSourceManager();
  StringRef Text = Sources.getBufferDataOrNone(Sources.getMainFileID()).value_or("");
  CodeGenOptions &Options = Clang.getCodeGenOpts();
  if (Options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo && Text.contains("[[parallel"))
    Options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
}

class RegisterAction : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override {
    return true;
  }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang, StringRef) override {
    trackLinesIfMarked(Clang);
    return std::make_unique<Registrar>(Clang);
  }
};

const FrontendPluginRegistry::Add<RegisterAction> AddRegister("parloop_coherence", "");

} // namespace
} // namespace parloop::coherence
