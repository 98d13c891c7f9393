#ifndef PARLOOP_COMPILER_FRONTEND_UNUSEDFUNCTIONS_H
#define PARLOOP_COMPILER_FRONTEND_UNUSEDFUNCTIONS_H

#include "clang/AST/Decl.h"
#include "llvm/ADT/DenseSet.h"

namespace parloop {

/// Those of \p Functions for which Clang will generate no code: inline functions and instances of
/// templates that only others of their kind refer to. Most loops of a header-only library lie in
/// such. It may miss some.
llvm::DenseSet<const clang::FunctionDecl *>
findUnusedFunctions(clang::ASTContext &Ctx, llvm::ArrayRef<clang::FunctionDecl *> Functions);

} // namespace parloop

#endif
