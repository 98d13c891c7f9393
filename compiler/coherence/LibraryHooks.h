#ifndef PARLOOP_COMPILER_COHERENCE_LIBRARYHOOKS_H
#define PARLOOP_COMPILER_COHERENCE_LIBRARYHOOKS_H

#include "compiler/coherence/Hooks.h"

namespace parloop::coherence {

/// Emits the calls of abi/Objects.h, in one function.
class LibraryHooks {
public:
  explicit LibraryHooks(HookBuilder &B) : B(B) {}

  /// Surrounds \p I, a library call or a volatile or atomic access, with the hooks for \p Use.
  /// Returns \p I, or the invoke that has replaced it, and leaves the builder before that.
  llvm::Instruction *surround(llvm::Instruction &I, const LibraryUse &Use,
                              const llvm::Twine &Cause);
  /// Emits one hook at the insertion point, where something must be on a device.
  llvm::Value *report(const ObjectUse &Use, llvm::Value *Site,
                      abi::CxxLibrary Layout = abi::CxxLibrary::Gnu);

private:
  llvm::SmallVector<llvm::Value *> argumentsFor(const ObjectUse &Use, llvm::Value *Site,
                                                abi::CxxLibrary Layout);
  void reportIfResident(llvm::ArrayRef<ObjectUse> Uses, llvm::Value *Site, abi::CxxLibrary Layout);
  void reportFormat(llvm::CallBase &Call, const LibraryUse::FormatUse &Use, llvm::Value *Site);
  llvm::Instruction *catchExceptions(llvm::CallBase &Call);

  HookBuilder &B;
  /// A landing pad that writes everything back and resumes.
  llvm::BasicBlock *Unwind = nullptr;
};

/// Unless it is inlined, libstdc++'s `std::stoi` passes `strtol` to a helper, and `std::to_string`
/// `vsnprintf`. Gives the helper a function of this file instead, which can be checked.
void wrapPassedFunctions(llvm::Module &M);

/// The first instruction that runs once \p I has completed.
llvm::Instruction *pointAfter(llvm::Instruction &I);

} // namespace parloop::coherence

#endif
