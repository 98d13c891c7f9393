#ifndef PARLOOP_COMPILER_CPU_NATIVE_H
#define PARLOOP_COMPILER_CPU_NATIVE_H

#include "compiler/cpu/Pipeline.h"
#include "compiler/cpu/Schedule.h"

#include "llvm/Support/Error.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace parloop::cpu {

/// Translates the routines of \p C into LLVM's IR, and makes the job that prints them as assembly
/// text for the user's object file.
llvm::Error emitRoutines(Context &C, llvm::TargetMachine &Machine, NativeLoop &Result);

} // namespace parloop::cpu

#endif
