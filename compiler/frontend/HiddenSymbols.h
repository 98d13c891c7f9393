// Virtual tables and the guards of static variables have no names in the source. The stub refers to
// them through placeholders, which an LLVM pass replaces once Clang has generated the file's code.
#ifndef PARLOOP_COMPILER_FRONTEND_HIDDENSYMBOLS_H
#define PARLOOP_COMPILER_FRONTEND_HIDDENSYMBOLS_H

#include "clang/AST/DeclCXX.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace parloop {

/// An lvalue at the start of the virtual tables of \p Class. It never makes Clang or the linker
/// look for them: its address is null if the program has none.
const clang::Expr *virtualTablesOf(const clang::CXXRecordDecl *Class);

/// A bool that tells whether the function-local static \p V has been initialized.
const clang::Expr *isInitialized(const clang::VarDecl *V);
/// The same, from a \p Word with its value that another file has worked out.
const clang::Expr *asInitializationTest(clang::ASTContext &Ctx, clang::Expr *Word);
/// Whether either has made \p E.
bool testsInitialization(const clang::Expr *E);
/// A bool that is true only the first time that any thread evaluates it.
clang::Expr *isFirstTime(clang::ASTContext &Ctx, clang::SourceLocation Where);

/// Adds the pass. Where it does not run, as with -save-temps, nothing is found.
void resolveHiddenSymbols(llvm::PassBuilder &Builder);

} // namespace parloop

#endif
