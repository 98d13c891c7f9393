// A stub cannot name another file's statics, nor make that file emit its inline functions and its
// virtual tables. So that file gets a hidden function for each, which returns the value.
#ifndef PARLOOP_COMPILER_FRONTEND_EXPORTS_H
#define PARLOOP_COMPILER_FRONTEND_EXPORTS_H

#include "compiler/frontend/SourceFile.h"

namespace parloop {

/// The value in the file of \p D, as an lvalue where it is an address.
const clang::Expr *exportedValue(link::Export::Kind Is, const clang::NamedDecl *D);
/// The same in the file of \p Ctx.
const clang::Expr *importedValue(clang::ASTContext &Ctx, const link::Export &Needed);

/// Hands the function to code generation. Returns false if \p File has no such declaration.
bool defineExport(SourceFile &File, const link::Export &Needed);

} // namespace parloop

#endif
