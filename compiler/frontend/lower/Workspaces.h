// Variables from before a loop whose memory nothing but that loop looks at.
#ifndef PARLOOP_COMPILER_FRONTEND_LOWER_WORKSPACES_H
#define PARLOOP_COMPILER_FRONTEND_LOWER_WORKSPACES_H

#include "clang/AST/Decl.h"

namespace parloop {

/// Whether the local \p V owns memory of its own, and outside \p Loop its function only allocates,
/// sizes and frees that. It is a `std::vector` or a pointer from `malloc` or `new`.
bool isWorkspace(const clang::VarDecl *V, const clang::Stmt *Loop);

/// Whether \p V is a `std::vector` that \p Body empties before any other use, and whose capacity it
/// does not ask for. Then a new vector would do as well.
bool isEmptiedFirst(const clang::VarDecl *V, const clang::Stmt *Body);

} // namespace parloop

#endif
