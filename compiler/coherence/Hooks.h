#ifndef PARLOOP_COMPILER_COHERENCE_HOOKS_H
#define PARLOOP_COMPILER_COHERENCE_HOOKS_H

#include "compiler/coherence/Effects.h"
#include "compiler/coherence/MarkedLines.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace parloop::coherence {

/// Emits the calls of abi/Coherence.h. Methods that branch split the block at the insertion point,
/// which must be an instruction, and leave the builder before that instruction.
///
/// Checks must not enlarge stack frames, or recursion that the plain build survives would overflow.
/// So the runtime is called through helpers that preserve the caller's registers. Without
/// optimisation every value that outlives a block gets a stack slot of its own, so there all the
/// branches go into helpers too.
class HookBuilder : public llvm::IRBuilder<> {
public:
  using Values = llvm::ArrayRef<llvm::Value *>;

  explicit HookBuilder(llvm::Module &M) : IRBuilder(M.getContext()), M(M), Marked(M) {}

  /// An ordinary call of the runtime. Integer arguments are widened to 64 bits.
  llvm::CallInst *callRuntime(llvm::StringRef Name, Values Arguments, llvm::Type *Result = nullptr);
  /// Likewise, for code that may run in a process without the runtime.
  void callRuntimeIfLoaded(llvm::StringRef Name, Values Arguments);
  /// Like callRuntime, but it preserves registers.
  llvm::Value *sharedHook(llvm::StringRef Name, Values Arguments, llvm::Type *Result = nullptr);
  /// Likewise, through a helper for each choice of the constant arguments.
  llvm::Value *hook(llvm::StringRef Name, Values Arguments, llvm::Type *Result = nullptr);
  /// Likewise, but only if something is on a device. Returns its result, or \p Otherwise.
  llvm::Value *hookIfResident(llvm::StringRef Name, Values Arguments,
                              llvm::Value *Otherwise = nullptr);
  /// The abi::Site of the current debug location.
  llvm::Constant *site(const llvm::Twine &Cause = "");

  /// The abi::Binding. Plain code may use only this, the next two, and barrier().
  llvm::GlobalVariable *binding();
  llvm::Value *isBound();
  llvm::Value *isAnyResident();
  /// Null if this thread has nothing on a device.
  llvm::Value *loadFilter();
  /// Likewise, but then an empty filter. It holds until the next call that may launch.
  llvm::Instruction *loadTable();
  /// Runs what \p Emit emits only if \p Condition holds. Returns its value, or \p Otherwise.
  llvm::Value *rarely(llvm::Value *Condition, llvm::function_ref<llvm::Value *()> Emit,
                      llvm::Value *Otherwise = nullptr);
  /// Likewise, if \p Filter is not null. The code stays on the straight path.
  llvm::Value *withFilter(llvm::Value *Filter, llvm::function_ref<llvm::Value *()> Emit,
                          llvm::Value *Otherwise = nullptr);

  /// Whether one of the above has made \p I.
  bool hasMade(const llvm::Instruction &I) const { return I.hasMetadata(OwnLoad); }

  /// \p Table, if given, is from loadTable().
  void check(const Touch &T, llvm::Value *Table = nullptr);
  /// Likewise, in less code that is slower.
  void checkByCall(const Touch &T);
  /// For a `memmove`, or with a null \p From a `memset`: the result of parloop_host_copy.
  llvm::Value *offerCopy(llvm::Value *To, llvm::Value *From, llvm::Value *Size,
                         bool IsOutsideHoistedChecks);
  /// What to call in place of \p Function.
  llvm::Value *findClone(llvm::Value *Function, const llvm::Twine &Cause);
  /// A barrier, unless the caller of this function resumes.
  void checkReturn(const llvm::Twine &Cause);
  void barrier(const llvm::Twine &Cause);

  llvm::Value *word(llvm::Value *Integer) { return CreateZExtOrTrunc(Integer, getInt64Ty()); }
  llvm::Value *word(Intent Why) { return getInt64(static_cast<uint64_t>(Why)); }

  /// How to keep the frame of the function that is being checked small.
  struct FramePlan {
    const llvm::Function *Of = nullptr;
    /// Checks share no work with each other, since whatever they shared would be kept in the frame
    /// across its recursive calls.
    bool Recomputes = false;
    /// Sites are passed in a callee-saved register. That costs one slot, where in unoptimised code
    /// each argument that a check displaces from its register would cost one.
    bool ReservesRegister = false;
    /// No value is kept for a whole loop just to make its checks faster.
    bool IsTight = false;
    /// Checks are ordinary calls, which unoptimised code compiles several times as fast.
    bool SpillsAcrossChecks = false;
  } Frame;

private:
  using Body = llvm::function_ref<llvm::Value *(Values)>;

  /// Calls a helper function, whose code \p Emit emits once for each \p Name.
  llvm::Value *callHelper(const llvm::Twine &Name, Values Arguments, llvm::Type *Result, Body Emit);
  /// Likewise, with a helper for each choice of the arguments that are constant integers.
  llvm::Value *callSpecialised(const llvm::Twine &Name, Values Arguments, llvm::Type *Result,
                               Body Emit);
  FramePlan plan() const { return GetInsertBlock()->getParent() == Frame.Of ? Frame : FramePlan(); }
  /// A copy of \p Address that the back end computes afresh here, if the plan says so.
  llvm::Value *recompute(llvm::Value *Address);
  llvm::LoadInst *loadBinding(size_t Offset);
  llvm::LoadInst *loadThreadPointer(size_t OffsetField);
  /// Runs what \p Usual emits if \p Condition holds, and else what \p Rare does.
  llvm::Value *either(llvm::Value *Condition, llvm::function_ref<llvm::Value *()> Usual,
                      llvm::function_ref<llvm::Value *()> Rare);
  llvm::Value *isFiltered(llvm::Value *Size);
  llvm::Value *isRecent(llvm::Value *Address);
  llvm::Value *passesEdge(llvm::Value *Address, llvm::Value *Size, Intent Why);
  void testFilter(Values Access, llvm::Value *Table);
  llvm::Value *lookUpClone(llvm::Value *Function, llvm::Value *Site);

  llvm::Module &M;
  const unsigned OwnLoad = Context.getMDKindID("parloop.own");
  MarkedLines Marked;
  llvm::StringMap<llvm::Constant *> Sites;
  llvm::StringMap<llvm::Function *> Helpers;
};

/// Whether the back end will make a call of it, as far as is known.
inline bool isCall(const llvm::Instruction &I) {
  return llvm::isa<llvm::CallBase>(I) && !llvm::isa<llvm::IntrinsicInst>(I);
}

/// The name without its parameters, for people.
std::string displayName(const llvm::Value &Symbol);

} // namespace parloop::coherence

#endif
