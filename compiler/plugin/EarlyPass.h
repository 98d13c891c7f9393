#ifndef PARLOOP_COMPILER_PLUGIN_EARLYPASS_H
#define PARLOOP_COMPILER_PLUGIN_EARLYPASS_H

#include "clang/Frontend/CompilerInstance.h"
#include "llvm/Passes/PassBuilder.h"

namespace parloop {

/// Has \p Pass run on the file's module before LLVM's own passes do.
template <typename T> void addEarlyPass(clang::CompilerInstance &Clang, T Pass) {
  Clang.getCodeGenOpts().PassBuilderCallbacks.emplace_back([Pass](llvm::PassBuilder &Builder) {
    Builder.registerPipelineStartEPCallback(
        [Pass](llvm::ModulePassManager &Passes, auto) { Passes.addPass(T(Pass)); });
  });
}

} // namespace parloop

#endif
