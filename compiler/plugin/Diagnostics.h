#ifndef PARLOOP_COMPILER_PLUGIN_DIAGNOSTICS_H
#define PARLOOP_COMPILER_PLUGIN_DIAGNOSTICS_H

#include "compiler/frontend/SourceFile.h"
#include "compiler/frontend/lower/MarkedLoop.h"
#include "compiler/plugin/Wording.h"

#include "llvm/ADT/StringSet.h"

namespace parloop {

/// Gives messages as Clang does those about `#pragma clang loop`: warnings in -Wpass-failed,
/// remarks under -Rpass, and optimization records. It says nothing twice, however often a template
/// is instantiated.
class Diagnostics {
public:
  Diagnostics(SourceFile &File, const Options &Opts) : File(File), Opts(Opts) {}

  void error(clang::SourceLocation Where, const Message &M);
  /// For what an option such as `--suggest` has asked for.
  void remark(clang::SourceLocation Where, const Message &M);
  /// The loop runs in parallel.
  void accept(const MarkedLoop &Marked, const Message &M);
  /// It does not, though it has the attribute.
  void refuse(const MarkedLoop &Marked, const Message &M);
  /// It does not, and nobody has asked that it should. Shown under -Rpass-missed, or if \p IsNews.
  void passOver(const MarkedLoop &Marked, const Message &M, bool IsNews);

  /// Whether anything would come of accept() and of passOver().
  bool wantsAccepted() const;
  bool wantsMissed() const;
  /// Whether the user has turned off the warning for this loop, and so the runtime's too.
  bool isSilenced(const MarkedLoop &Marked) const;
  /// Has the records written with LLVM's own.
  void saveRecords();

  bool IsMuted = false;

private:
  struct Record {
    bool IsAccepted;
    std::string Function, File;
    unsigned Line, Column;
    std::string Text;
  };
  struct SaveRecords;

  void report(unsigned Id, clang::SourceLocation Where, const Message &M, bool NamesPass = false);
  void record(const MarkedLoop &Marked, const Message &M, bool IsAccepted);
  unsigned custom(clang::DiagnosticsEngine::Level Level) const;

  SourceFile &File;
  const Options &Opts;
  llvm::StringSet<> Said;
  std::vector<Record> Records;
};

} // namespace parloop

#endif
