// Lets vector loops call the vector forms of runtime/entry/VectorMaths.cpp.
//
// The vectoriser is offered placeholders that take a mask. Calls of the real forms then replace
// them, and are skipped where no lane wants a result, so that a rare costly branch stays cheap.
#ifndef PARLOOP_COMPILER_CPU_VECTORMATHS_H
#define PARLOOP_COMPILER_CPU_VECTORMATHS_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

namespace parloop::cpu {

/// Calls a function of the runtime or of the C library.
llvm::CallInst *pureCall(llvm::IRBuilder<> &IR, const llvm::Twine &Name, llvm::Type *Result,
                         llvm::ArrayRef<llvm::Value *> Operands);

/// Applies the function \p Scalar to the lanes of \p Mask, by placeholders of up to \p MostBits.
llvm::Value *callVectorForms(llvm::IRBuilder<> &IR, llvm::StringRef Scalar,
                             llvm::ArrayRef<llvm::Value *> Operands, llvm::Value *Mask,
                             unsigned MostBits);

/// Offers placeholders for vectors of up to \p MostBits bits.
void offerVectorForms(llvm::CallInst &Call, unsigned MostBits);

/// Replaces the placeholders that the vectoriser has chosen.
struct CallVectorMaths : llvm::PassInfoMixin<CallVectorMaths> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &);
};

} // namespace parloop::cpu

#endif
