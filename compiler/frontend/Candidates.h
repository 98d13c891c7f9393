#ifndef PARLOOP_COMPILER_FRONTEND_CANDIDATES_H
#define PARLOOP_COMPILER_FRONTEND_CANDIDATES_H

#include "clang/AST/Decl.h"
#include "clang/AST/Stmt.h"

namespace parloop {

/// Whether a `goto` from outside may enter \p Loop, past its stub.
bool isEnteredByJump(const clang::FunctionDecl *Function, const clang::Stmt *Loop);

/// A quick look at a loop with no mark, to spare most of them the real analysis. It is false for
/// one that plainly is too short to gain, cannot be counted, or always prints.
bool isCandidate(const clang::FunctionDecl *Function, const clang::Stmt *S);

} // namespace parloop

#endif
