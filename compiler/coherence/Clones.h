#ifndef PARLOOP_COMPILER_COHERENCE_CLONES_H
#define PARLOOP_COMPILER_COHERENCE_CLONES_H

namespace llvm {
class Module;
} // namespace llvm

namespace parloop::coherence {

/// Lets data stay on the device between the launches of a finished module.
///
///   void step() { launch(); a[0] = 1; }
///
/// becomes
///
///   static void step.checked() { launch_checked(); check(&a[0]); a[0] = 1; }
///   void step() { step.checked(); write everything back; }
///
/// Ensures: every symbol means what it meant. Each function that can be called from elsewhere has
///          its clone in the runtime's registry, which also learns of harmless signal handlers.
void keepDataOnDevice(llvm::Module &M);

} // namespace parloop::coherence

#endif
