#ifndef PARLOOP_COMPILER_PLUGIN_PENDINGCODE_H
#define PARLOOP_COMPILER_PLUGIN_PENDINGCODE_H

#include "compiler/frontend/LaunchStub.h"
#include "compiler/plugin/FlatForm.h"

namespace parloop {

/// Keeps the plans of a file's loops while other threads make their images and routines.
class PendingCode {
public:
  explicit PendingCode(const Options &Opts);

  /// Starts the jobs of \p L, which is the launch of \p Loop.
  void start(const clang::Stmt *Loop, Launch &L, CompiledLoop Own,
             std::optional<CompiledFlatForm> Flat);
  /// Puts the code and the encoded plan in \p L, if jobs were started for it.
  llvm::Error finish(const clang::Stmt *Loop, Launch &L);

private:
  llvm::DenseMap<const clang::Stmt *, std::pair<CompiledLoop, std::optional<CompiledFlatForm>>>
      Loops;
  Workers Pool;
};

} // namespace parloop

#endif
