#ifndef PARLOOP_COMPILER_CPU_BACKEND_H
#define PARLOOP_COMPILER_CPU_BACKEND_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
class PassBuilder;
class TargetMachine;
class Triple;
} // namespace llvm

namespace parloop::cpu {

/// Marks a function that is seldom run or does little, and is not worth vectorising.
inline constexpr llvm::StringLiteral PlainAttribute = "parloop-plain";

/// This thread's machine, or null if there is no back end for \p Host.
llvm::TargetMachine *machineFor(const llvm::Triple &Host);

/// Keeps the vectoriser from miscompiling the original loops too, which `auto` may well run.
void guardOriginalLoops(llvm::PassBuilder &Builder);

/// Optimises \p Routines, whatever the user's own -O level, and prints them.
llvm::Expected<std::string> emitAssembly(llvm::Module &Routines);

} // namespace parloop::cpu

#endif
