// A stub cannot name another file's statics, nor make that file emit its inline functions and its
// virtual tables. So that file gets a hidden function for each, which returns the value.
#ifndef PARLOOP_COMPILER_FRONTEND_EXPORTS_H
#define PARLOOP_COMPILER_FRONTEND_EXPORTS_H

#include "compiler/frontend/SourceFile.h"

namespace parloop {

/// The value in the file of \p D, as an lvalue where it is an address.
const clang::Expr *exportedValue(link::Export::Kind Is, const clang::NamedDecl *D);
/// The same in the file of \p Ctx. If it \p IsOfThread, it is a bare call, which host/Rival.cpp
/// takes for a value that differs between threads.
const clang::Expr *importedValue(clang::ASTContext &Ctx, const link::Export &Needed,
                                 bool IsOfThread);

/// Hands the function to code generation. Returns false if \p File has no such declaration.
bool defineExport(SourceFile &File, const link::Export &Needed);
/// Gives an importing file a weak definition. A mere reference would make the linker take the
/// exporter from its archive sooner, and so change the order of the program's initializers.
void defineStandIn(SourceFile &File, const link::Export &Needed);

} // namespace parloop

#endif
