// What a host instruction means for data that is on a device.
#ifndef PARLOOP_COMPILER_COHERENCE_EFFECTS_H
#define PARLOOP_COMPILER_COHERENCE_EFFECTS_H

#include "compiler/coherence/LibraryUse.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/IntrinsicInst.h"

namespace parloop::coherence {

using abi::Intent;

/// Bytes that are about to be used.
struct Touch {
  llvm::Value *Address = nullptr; ///< A pointer, or a vector of them.
  llvm::Value *Size = nullptr;    ///< Null for a string.
  Intent Why = Intent::Read;
  llvm::Value *Count = nullptr; ///< If set, multiplies the size.
};

enum class Action : std::uint8_t {
  None,
  Launch,
  LocalCall,   ///< Of a function that can be cloned.
  DynamicCall, ///< Of a function that may have published a clone.
  Barrier,     ///< Anything may happen.
  StaticGuard, ///< Tests whether a static variable has been initialised.
  SignalFlag,  ///< Loads a flag that a signal handler raises.
  Clock,
  Random,   ///< Uses the state of `rand`.
  Message,  ///< An MPI call that isMessage() accepts.
  Library,  ///< Another known call, or a volatile or atomic access.
  Allocate, ///< The result has Size times Count bytes. The subject, if any, is the old block.
  New,
  Free,        ///< The subject.
  GrowStack,   ///< A dynamic alloca.
  ShrinkStack, ///< Back to the subject.
};

struct Effects {
  Action Does = Action::None;
  llvm::SmallVector<Touch, 2> Touches; ///< Reads come first.
  llvm::Value *Subject = nullptr, *Size = nullptr, *Count = nullptr;
  /// For that action, and for a DynamicCall that may lead into the C++ library.
  LibraryUse Library = {};
  /// The address of the filter, if it has been loaded already.
  llvm::Value *Filter = nullptr;
  /// It is a call for parloop_host_copy.
  bool MayRunOnDevice = false;
  bool IsRaisedByZero = false; ///< For a SignalFlag.

  bool empty() const { return Does == Action::None && Touches.empty(); }
};

/// The function that \p Call is sure to run, or one that means the same; null if there is none.
llvm::Function *localCallee(const llvm::CallBase &Call);

/// Whether a second copy of the body would behave as the first does.
bool canClone(const llvm::Function &F);

/// Whether other files may take a C function of this name for the library's.
bool isLibraryName(llvm::StringRef Symbol);
/// For a call of the declared function \p Symbol; empty if nothing is known about it.
std::optional<Effects> libraryEffects(llvm::CallBase &Call, llvm::StringRef Symbol);
/// For an indirect call; empty unless it looks like one that the inline parts of streams make.
std::optional<Effects> virtualLibraryEffects(llvm::CallBase &Call);

/// Answers err towards a barrier.
class EffectAnalysis {
public:
  explicit EffectAnalysis(llvm::Module &M);

  Effects of(llvm::Instruction &I);
  /// Whether a launch could have been given an address in this alloca, argument or global.
  bool escapes(const llvm::Value *Object);
  /// Whether a marked loop could use the bytes at \p Address. Others may be uploaded along with
  /// them, but it does not matter if those go stale.
  bool mayBeOnDevice(const llvm::Value *Address);

  /// The variable and offset of each flag that a signal handler raises, and whether zero raises it.
  llvm::DenseMap<std::pair<const llvm::Value *, int64_t>, bool> SignalFlags;

private:
  Effects ofCall(llvm::CallBase &Call);
  std::optional<Effects> ofSignalFlag(llvm::Instruction &I) const;
  Effects ofVolatileOrAtomic(llvm::Instruction &I);
  bool mayRunOnDevice(const llvm::MemIntrinsic &Call);

  llvm::DenseSet<const llvm::Function *> Clonable;
  llvm::DenseMap<const llvm::Value *, bool> Escapes;
};

} // namespace parloop::coherence

#endif
