#ifndef PARLOOP_COMPILER_FRONTEND_FINDMARKS_H
#define PARLOOP_COMPILER_FRONTEND_FINDMARKS_H

#include "compiler/frontend/lower/MarkedLoop.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace parloop {

/// The marks in instantiated code, each found once and after those around it.
struct Marks {
  void addFrom(clang::Decl *D);

  /// What else gets a mark as it is found.
  bool TakesOpenMP = false, TakesPlainLoops = false;

  llvm::MapVector<const clang::Stmt *, MarkedLoop> Loops;
  /// For a marked loop, the nearest one around it in its function.
  llvm::DenseMap<const clang::Stmt *, const clang::Stmt *> Parents;
  llvm::SetVector<clang::FunctionDecl *> Functions;
  /// Promises on loops that are not marked, and marks outside any function.
  llvm::SetVector<clang::SourceLocation> LonePromises, Homeless;
  /// The `omp for` directives that have got no mark.
  llvm::SetVector<clang::SourceLocation> LeftToOpenMP;
};

} // namespace parloop

#endif
