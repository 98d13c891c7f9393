// The plugin's place in Clang: one consumer before code generation, and one after it.
//
// Clang generates code for an external function as soon as it is parsed, when its callees may have
// no bodies yet. So a function with a marked loop goes past code generation without its body, and
// is handed over again at the end of the file.
#include "compiler/frontend/Attributes.h"
#include "compiler/plugin/LinkStage.h"
#include "compiler/plugin/LoopCompiler.h"
#include "compiler/plugin/Pipeline.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace parloop {
namespace {

/// The bodies that code generation must not see yet. Clang makes our two consumers separately, so
/// they have nothing else to share.
thread_local std::vector<std::pair<FunctionDecl *, clang::Stmt *>> HiddenBodies;

/// Returns whether there was one.
bool reportIfError(const CompilerInstance &Clang, llvm::Error Fault) {
  if (!Fault)
    return false;
  DiagnosticsEngine &Diagnostics = Clang.getDiagnostics();
  Diagnostics.Report(Diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
      << toString(std::move(Fault));
  return true;
}

class BeforeCodeGen : public ASTConsumer {
public:
  BeforeCodeGen(CompilerInstance &Clang, Options Opts, std::optional<link::Job> Job)
      : Clang(Clang), Opts(std::move(Opts)), Job(std::move(Job)), Read(Digest::watch(Clang)) {
    // With -fopenmp-simd the directives start no threads, and there is no library to ask.
    Found.TakesOpenMP = this->Opts.MarksOpenMP && !Clang.getLangOpts().OpenMPSimd;
    Found.TakesPlainLoops = this->Opts.MarksAll || this->Opts.Suggests;
    // The first compilation has said all that parsing has to say.
    if (this->Job)
      Clang.getDiagnostics().setSuppressAllDiagnostics(true);
  }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    if (!isActive())
      return true;
    Found.Functions.clear();
    for (Decl *D : Group)
      Found.addFrom(D);
    for (FunctionDecl *F : Found.Functions)
      if (Clang.getASTContext().DeclMustBeEmitted(F)) {
        Hidden.insert(F);
        HiddenBodies.emplace_back(F, F->getBody());
        F->setBody(nullptr);
      }
    return true;
  }

  void HandleTranslationUnit(ASTContext &Ctx) override {
    if (Clang.getDiagnostics().hasUncompilableErrorOccurred())
      return;
    bool HasWork = isActive() || Job;
    Finished = true;
    OtherFiles Others(Clang, Job ? &*Job : nullptr);
    // The link explains this, and keeps the object that it has.
    if (Job && !startJob(Others.Own, Read, *Job))
      std::_Exit(EXIT_FAILURE);
    if (Job)
      Clang.getDiagnostics().setSuppressAllDiagnostics(false);
    if (hasSeenMark())
      Found.addFrom(Ctx.getTranslationUnitDecl());
    std::vector<link::WaitingLoop> Waiting;
    if (HasWork)
      Waiting = compileMarkedLoops(Opts, Found, Others);
    for (FunctionDecl *F : Hidden)
      Clang.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(F));
    if (Job)
      reportIfError(Clang, finishJob(Others));
    else if (canRecord(Clang))
      recordUnit(Others.Own, Read, std::move(Waiting));
  }

private:
  bool hasSeenMark() {
    return Found.TakesOpenMP || Found.TakesPlainLoops ||
           Clang.getPreprocessor().isMacroDefined(MarkedMacro);
  }

  /// A module keeps its macros to itself, so any template that it exports may have a mark.
  bool isActive() {
    return (hasSeenMark() || !Clang.getASTContext().local_imports().empty()) && !Finished &&
           !Clang.getDiagnostics().hasUncompilableErrorOccurred();
  }

  CompilerInstance &Clang;
  Options Opts;
  std::optional<link::Job> Job;
  const Digest &Read;
  Marks Found;
  llvm::SetVector<FunctionDecl *> Hidden;
  bool Finished = false;
};

class AfterCodeGen : public ASTConsumer {
public:
  bool HandleTopLevelDecl(DeclGroupRef) override {
    for (auto [F, Body] : std::exchange(HiddenBodies, {}))
      F->setBody(Body);
    return true;
  }
};

class RewriteAction : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &Clang, const std::vector<std::string> &Args) override {
    if (isOnlyRead(Clang))
      return false;
    ArrayRef<std::string> Given = Args;
    if (StringRef Path = Given.empty() ? "" : StringRef(Given.back());
        Path.consume_front(link::JobOption)) {
      Given = Given.drop_back();
      if (auto File = llvm::MemoryBuffer::getFile(Path))
        Job = link::decode<link::Job>((*File)->getBuffer());
    }
    if (reportIfError(Clang, parseOptions(Given).moveInto(Opts)) ||
        reportIfError(Clang, checkPassNames(Opts)))
      return false;
    if (Opts.Version)
      llvm::outs() << describeVersion() << "\n";
    if (Opts.Help)
      llvm::outs() << describeOptions("-fplugin-arg-parloop-");
    // A precompiled header keeps its marks for the files that include it.
    return Clang.getFrontendOpts().ProgramAction != frontend::GeneratePCH;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang, StringRef) override {
    return std::make_unique<BeforeCodeGen>(Clang, Opts, std::move(Job));
  }

  Options Opts;
  std::optional<link::Job> Job;
};

class RestoreAction : public PluginASTAction {
  ActionType getActionType() override { return AddAfterMainAction; }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override {
    return true;
  }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override {
    return std::make_unique<AfterCodeGen>();
  }
};

const FrontendPluginRegistry::Add<RewriteAction> AddRewrite("parloop", "run [[parallel]] loops");
const FrontendPluginRegistry::Add<RestoreAction> AddRestore("parloop_restore", "");

} // namespace
} // namespace parloop
