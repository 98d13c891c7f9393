#include "compiler/plugin/LinkStage.h"

#include "compiler/frontend/Exports.h"
#include "compiler/plugin/EarlyPass.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <set>

using namespace clang;

namespace parloop {

bool canRecord(CompilerInstance &Clang) {
  const FrontendOptions &Front = Clang.getFrontendOpts();
  const CodeGenOptions &Back = Clang.getCodeGenOpts();
  bool IsObject = Front.ProgramAction == frontend::EmitObj ||
                  (Front.ProgramAction == frontend::EmitBC && Back.PrepareForLTO);
  return IsObject && !Back.DisableLLVMPasses && Back.SplitDwarfOutput.empty() &&
         Back.CoverageNotesFile.empty() && Front.ModuleOutputPath.empty() &&
         Front.Plugins.size() == 1 && Back.PassPlugins.empty() &&
         !Clang.getDiagnosticOpts().VerifyDiagnostics && Front.Inputs.size() == 1 &&
         Front.Inputs[0].isFile() && Front.Inputs[0].getKind().getFormat() == InputKind::Source &&
         llvm::sys::fs::is_regular_file(Front.Inputs[0].getFile());
}

/// Less whatever writes another file, or differs between two builds of the same object.
static std::vector<std::string> argumentsOf(CompilerInstance &Clang, const Digest &Read) {
  CompilerInvocation Again(Clang.getInvocation());
  if (Read.Epoch)
    Again.getPreprocessorOpts().SourceDateEpoch = Read.Epoch;
  Again.getDependencyOutputOpts() = {};
  Again.getDiagnosticOpts().DiagnosticSerializationFile.clear();
  Again.getDiagnosticOpts().DiagnosticLogFile.clear();
  Again.getDiagnosticOpts().MessageLength = 0;
  Again.getDiagnosticOpts().ShowColors = false;
  FrontendOptions &Front = Again.getFrontendOpts();
  Front.Plugins.clear();
  for (std::string *Path : {&Front.OutputFile, &Front.TimeTracePath, &Front.StatsFile})
    Path->clear();
  CodeGenOptions &Back = Again.getCodeGenOpts();
  for (std::string *Path : {&Back.ObjectFilenameForDebug, &Back.OptRecordFile,
                            &Back.StackUsageOutput, &Back.ThinLinkBitcodeFile})
    Path->clear();
  return Again.getCC1CommandLine();
}

/// Takes out the prefix that `-ffile-prefix-map` hides.
static void hideRoot(link::Unit &Record, const CodeGenOptions &Options) {
  for (const auto &[Mapped, Shown] : Options.DebugPrefixMap) {
    StringRef Root = StringRef(Mapped).rtrim('/');
    if (!Root.starts_with("/") ||
        (!Record.Directory.starts_with(Root) && !Record.Source.starts_with(Root)))
      continue;
    return Record.replaceInPaths(Root, link::RootMarker);
  }
}

static std::vector<std::string> classesOf(SourceFile &File) {
  std::set<std::string> Symbols;
  auto Add = [&](const CXXRecordDecl *Class) {
    if (Class->isPolymorphic() && Class->isExternallyVisible())
      Symbols.insert(File.symbolOf(Class));
    return true;
  };
  for (const CXXRecordDecl *Class : llvm::make_first_range(File.Clang.getSema().VTablesUsed))
    if (Class->hasDefinition() && !Class->isAbstract() && !Class->isInStdNamespace()) {
      Add(Class);
      Class->forallBases(Add);
    }
  return {Symbols.begin(), Symbols.end()};
}

namespace {

/// Whether \p Use gives the function's address to the program, and not to a virtual table, a list
/// of initializers or the unwinder.
bool isPointerTo(const llvm::Use &Use) {
  const llvm::User *By = Use.getUser();
  if (const auto *Call = dyn_cast<llvm::CallBase>(By))
    return !Call->isCallee(&Use) && Call->getCalledOperand()->getName() != "__cxa_atexit";
  if (const auto *Global = dyn_cast<llvm::GlobalValue>(By))
    return isa<llvm::GlobalVariable>(Global) && !Global->getName().starts_with("_ZT") &&
           !Global->getName().starts_with("llvm.");
  return !isa<llvm::Constant>(By) || llvm::any_of(By->uses(), isPointerTo);
}

struct EmbedRecord : llvm::PassInfoMixin<EmbedRecord> {
  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    std::set<std::string> Signatures;
    bool HasSymbols = false;
    for (const llvm::Function &F : M) {
      HasSymbols |=
          !F.isDeclarationForLinker() && !F.isDiscardableIfUnused() && F.getName() != "main";
      if (llvm::any_of(F.uses(), isPointerTo))
        Signatures.insert(signatureOf(*F.getFunctionType()));
    }
    llvm::append_range(Record.Offers, Signatures);
    if (!HasSymbols && Record.Offers.empty() && Record.Loops.empty())
      return llvm::PreservedAnalyses::all();
    llvm::embedBufferInModule(M, llvm::MemoryBufferRef(link::encode(Record), ""),
                              link::UnitSection);
    llvm::GlobalValue::SanitizerMetadata Unchecked;
    Unchecked.NoAddress = Unchecked.NoHWAddress = true;
    for (llvm::GlobalVariable &Global : M.globals())
      if (Global.getSection() == link::UnitSection)
        Global.setSanitizerMetadata(Unchecked);
    return llvm::PreservedAnalyses::all();
  }

  link::Unit Record;
};

} // namespace

void recordUnit(SourceFile &File, const Digest &Read, std::vector<link::WaitingLoop> Loops) {
  CompilerInstance &Clang = File.Clang;
  llvm::ErrorOr<std::string> Directory = Clang.getVirtualFileSystem().getCurrentWorkingDirectory();
  const SourceManager &Sources = Clang.getSourceManager();
  link::Unit Record = {Directory ? *Directory : "",
                       Clang.getFrontendOpts().Inputs[0].getFile().str(),
                       argumentsOf(Clang, Read),
                       Read.value(),
                       llvm::xxh3_64bits(Sources.getBufferData(Sources.getMainFileID())),
                       classesOf(File),
                       std::move(Loops)};
  hideRoot(Record, Clang.getCodeGenOpts());
  addEarlyPass(Clang, EmbedRecord{{}, std::move(Record)});
}

bool startJob(SourceFile &File, const Digest &Read, const link::Job &Job) {
  return Read.value() == Job.Units[Job.Own].Digest &&
         llvm::all_of(Job.Exports,
                      [&](const link::Export &One) { return defineExport(File, One); });
}

llvm::Error finishJob(OtherFiles &Others) {
  std::vector<link::Export> Imports(Others.Imports.begin(), Others.Imports.end());
  for (const link::Export &Needed : Imports)
    defineStandIn(Others.Own, Needed);
  return link::writeFile(Others.Job->ImportsPath, link::encode(Imports));
}

} // namespace parloop
