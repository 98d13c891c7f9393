#ifndef PARLOOP_COMPILER_COHERENCE_SIGNALHANDLERS_H
#define PARLOOP_COMPILER_COHERENCE_SIGNALHANDLERS_H

#include "compiler/coherence/Hooks.h"

namespace parloop::coherence {

/// The functions that may run as signal handlers while data stays on a device.
struct HarmlessHandlers {
  llvm::SmallVector<llvm::Function *> Handlers;
  /// The handlers and all that they call. These must keep their plain bodies, since a check may
  /// copy, which is not safe in the middle of `malloc`.
  llvm::DenseSet<llvm::Function *> Reached;
};

/// Finds the functions of a handler's type that use no data that a marked loop can, and that either
/// return or end the process at once.
///
///   void stop(int) { interrupted = 1; }               harmless, if the flag is volatile or atomic
///   void quit(int) { write(2, "bye", 3); _exit(1); }  harmless
///   void save(int) { write(file, state, size); }      not: it reads the program's data
///   void done(int) { exit(0); }                       not: exit handlers may do so
///
/// It may miss a harmless one. Also gives \p Analysis the flags that they raise.
HarmlessHandlers findHarmlessHandlers(llvm::Module &M, EffectAnalysis &Analysis);

/// Tells the runtime of each call that installs a handler, for the sake of other threads.
void reportInstallations(llvm::Module &M, HookBuilder &B);

} // namespace parloop::coherence

#endif
