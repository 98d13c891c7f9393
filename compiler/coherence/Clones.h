#ifndef PARLOOP_COMPILER_COHERENCE_CLONES_H
#define PARLOOP_COMPILER_COHERENCE_CLONES_H

namespace llvm {
class Module;
} // namespace llvm

namespace parloop::coherence {

struct FileKind {
  /// It has a marked loop. Any other file must link and run without the runtime too.
  bool NeedsRuntime = false;
  /// The linker will optimise it together with other files.
  bool IsForLTO = false;
};

/// Lets data stay on the device while the code of a finished module runs. That code stays as it is
/// for as long as nothing is there, but for a test after each call that may launch.
///
///   float first(float *a) { return a[0]; }
///   void step() { launch(); print(first(a)); }
///
/// becomes
///
///   float first(float *a) { return a[0]; }
///   float first.checked(float *a) { check(&a[0]); return a[0]; }
///   void step() {
///     launch_checked();
///     if (!resident) return print(first(a));
///     print(first.checked(a));
///     write everything back, unless the caller has such a test too;
///   }
///
/// Ensures: every symbol means what it meant, and has an abi::Prefix if other code needs one.
void keepDataOnDevice(llvm::Module &M, FileKind Kind);

} // namespace parloop::coherence

#endif
