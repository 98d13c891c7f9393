#ifndef PARLOOP_COMPILER_CPU_BACKEND_H
#define PARLOOP_COMPILER_CPU_BACKEND_H

#include "llvm/Support/CodeGen.h"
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
/// Names another function that does the same with narrower vectors, and stands in for this one if
/// that finds no use for its own.
inline constexpr llvm::StringLiteral NarrowerAttribute = "parloop-narrower";

/// This thread's machine, or null if there is no back end for \p Host.
llvm::TargetMachine *machineFor(const llvm::Triple &Host,
                                llvm::CodeGenOptLevel Level = llvm::CodeGenOptLevel::Default);

/// Keeps the vectoriser from miscompiling the original loops too, which `auto` may well run.
void guardOriginalLoops(llvm::PassBuilder &Builder);

/// Optimises \p Routines, whatever the user's own -O level, and prints them.
llvm::Expected<std::string> emitAssembly(llvm::Module &Routines, llvm::CodeGenOptLevel Level);

} // namespace parloop::cpu

#endif
