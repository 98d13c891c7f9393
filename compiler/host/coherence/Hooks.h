#ifndef PARLOOP_COMPILER_HOST_COHERENCE_HOOKS_H
#define PARLOOP_COMPILER_HOST_COHERENCE_HOOKS_H

#include "compiler/host/coherence/Effects.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace parloop::coherence {

/// Emits the calls of abi/Coherence.h. Methods that branch split the block at the insertion point,
/// which must be an instruction, and leave the builder before that instruction.
class HookBuilder : public llvm::IRBuilder<> {
public:
  explicit HookBuilder(llvm::Module &M) : IRBuilder(M.getContext()), M(M) {}

  /// Integer arguments are widened to 64 bits.
  llvm::CallInst *hook(llvm::StringRef Name, llvm::ArrayRef<llvm::Value *> Arguments,
                       llvm::Type *Result = nullptr);
  /// The abi::Site of the current debug location.
  llvm::Constant *site(const llvm::Twine &Cause = "");

  llvm::Value *loadFilter();
  /// Runs what \p Emit emits only if something is on a device. Returns its value, or \p Otherwise.
  llvm::Value *ifResident(llvm::function_ref<llvm::Value *()> Emit,
                          llvm::Value *Otherwise = nullptr);

  /// Likewise, on any condition.
  llvm::Value *rarely(llvm::Value *Condition, llvm::function_ref<llvm::Value *()> Emit,
                      llvm::Value *Otherwise = nullptr);

  /// \p Filter, if given, is not null. The table never moves, so an old value is as good as any.
  void check(const Touch &T, llvm::Value *Filter = nullptr);
  /// Likewise, in less code that is slower while something is on a device.
  void checkByCall(const Touch &T);
  /// What to call in place of \p Function.
  llvm::Value *findClone(llvm::Value *Function, const llvm::Twine &Cause);
  void barrier(const llvm::Twine &Cause);

  llvm::Value *word(llvm::Value *Integer) { return CreateZExtOrTrunc(Integer, getInt64Ty()); }
  llvm::Value *word(Intent Why) { return getInt64(static_cast<uint64_t>(Why)); }

private:
  llvm::Value *report(const Touch &T);

  llvm::Module &M;
  llvm::StringMap<llvm::Constant *> Sites;
};

/// The name without its parameters, for people.
std::string displayName(const llvm::Value &Symbol);

} // namespace parloop::coherence

#endif
