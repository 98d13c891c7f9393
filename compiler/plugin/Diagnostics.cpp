#include "compiler/plugin/Diagnostics.h"

#include "compiler/plugin/EarlyPass.h"

#include "clang/Basic/DiagnosticFrontend.h"
#include "llvm/Remarks/Remark.h"
#include "llvm/Remarks/RemarkStreamer.h"

using namespace clang;

namespace parloop {

static constexpr StringRef PassName = "parloop";

unsigned Diagnostics::custom(DiagnosticsEngine::Level Level) const {
  return File.Clang.getDiagnostics().getCustomDiagID(Level, "%0");
}

void Diagnostics::report(unsigned Id, SourceLocation Where, const Message &M, bool NamesPass) {
  if (IsMuted || !Said.insert(std::to_string(Where.getRawEncoding()) + M.Text).second)
    return;
  DiagnosticsEngine &Engine = File.Clang.getDiagnostics();
  Engine.Report(Where, Id) << AddFlagValue(NamesPass ? PassName : "") << M.Text;
  for (const Message::Note &Note : M.Notes) {
    SourceRange Range = toRange(Note.Where);
    Engine.Report(Note.Where ? Range.getBegin() : Where, custom(DiagnosticsEngine::Note))
        << Note.Text << Range;
  }
}

void Diagnostics::record(const MarkedLoop &Marked, const Message &M, bool IsAccepted) {
  if (File.Clang.getCodeGenOpts().OptRecordFile.empty())
    return;
  const SourceManager &Sources = File.Clang.getSourceManager();
  PresumedLoc Place = Sources.getPresumedLoc(Sources.getFileLoc(Marked.Where));
  Records.push_back({IsAccepted, Marked.Function ? File.symbolOf(Marked.Function) : "",
                     Place.getFilename(), Place.getLine(), Place.getColumn(), M.Text});
}

void Diagnostics::error(SourceLocation Where, const Message &M) {
  report(custom(DiagnosticsEngine::Error), Where, M);
}

void Diagnostics::remark(SourceLocation Where, const Message &M) {
  report(custom(DiagnosticsEngine::Remark), Where, M);
}

void Diagnostics::accept(const MarkedLoop &Marked, const Message &M) {
  record(Marked, M, true);
  if (Opts.Explain)
    remark(Marked.Where, M);
  else if (File.Clang.getCodeGenOpts().OptimizationRemark.patternMatches(PassName))
    report(diag::remark_fe_backend_optimization_remark, Marked.Where, {M.Text, {}}, true);
}

void Diagnostics::refuse(const MarkedLoop &Marked, const Message &M) {
  if (Opts.RequireParallel)
    error(Marked.Where, M);
  else if (!Opts.Quiet && !File.Clang.getDiagnostics().isIgnored(
                              diag::warn_fe_backend_optimization_failure, Marked.Where))
    report(diag::warn_fe_backend_optimization_failure, Marked.Where, M);
  passOver(Marked, M, /*IsNews=*/false);
}

void Diagnostics::passOver(const MarkedLoop &Marked, const Message &M, bool IsNews) {
  record(Marked, M, false);
  if (File.Clang.getCodeGenOpts().OptimizationRemarkMissed.patternMatches(PassName))
    report(diag::remark_fe_backend_optimization_remark_missed, Marked.Where, M, true);
  else if (IsNews && !Opts.Quiet)
    remark(Marked.Where, M);
}

bool Diagnostics::wantsAccepted() const {
  const CodeGenOptions &Asked = File.Clang.getCodeGenOpts();
  return Opts.Explain || !Asked.OptRecordFile.empty() ||
         Asked.OptimizationRemark.patternMatches(PassName);
}

bool Diagnostics::wantsMissed() const {
  const CodeGenOptions &Asked = File.Clang.getCodeGenOpts();
  return !Asked.OptRecordFile.empty() || Asked.OptimizationRemarkMissed.patternMatches(PassName);
}

// `-w` is about the compiler's output, so it leaves the runtime's alone.
bool Diagnostics::isSilenced(const MarkedLoop &Marked) const {
  return Opts.Quiet || (!File.Clang.getDiagnosticOpts().IgnoreWarnings &&
                        File.Clang.getDiagnostics().isIgnored(
                            diag::warn_fe_backend_optimization_failure, Marked.Where));
}

struct Diagnostics::SaveRecords : llvm::PassInfoMixin<SaveRecords> {
  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) const {
    llvm::remarks::RemarkStreamer *Out = M.getContext().getMainRemarkStreamer();
    if (!Out || !Out->matchesFilter(PassName))
      return llvm::PreservedAnalyses::all();
    for (const Record &One : Records) {
      llvm::remarks::Remark Entry;
      Entry.RemarkType = One.IsAccepted ? llvm::remarks::Type::Passed : llvm::remarks::Type::Missed;
      Entry.PassName = PassName;
      Entry.RemarkName = One.IsAccepted ? "Parallel" : "NotParallel";
      Entry.FunctionName = One.Function;
      Entry.Loc = {One.File, One.Line, One.Column};
      Entry.Args.emplace_back().Key = "String";
      Entry.Args.back().Val = One.Text;
      Out->getSerializer().emit(Entry);
    }
    return llvm::PreservedAnalyses::all();
  }

  std::vector<Record> Records;
};

void Diagnostics::saveRecords() {
  if (!Records.empty())
    addEarlyPass(File.Clang, SaveRecords{{}, std::move(Records)});
}

} // namespace parloop
