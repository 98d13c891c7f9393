// What the syntax alone tells of the variables and operands of an OpenMP directive.
#ifndef PARLOOP_COMPILER_FRONTEND_OPENMPUSES_H
#define PARLOOP_COMPILER_FRONTEND_OPENMPUSES_H

#include "clang/AST/StmtOpenMP.h"

namespace parloop {

/// Whether \p Test holds for \p S or for a part of it.
bool holds(const clang::Stmt *S, llvm::function_ref<bool(const clang::Stmt *)> Test);

bool isMentionedIn(const clang::Stmt *Code, const clang::VarDecl *V);
/// Whether \p Code plainly changes no byte of \p V, and keeps no address in it.
bool isOnlyReadIn(const clang::Stmt *Code, const clang::VarDecl *V);
bool isOnlyAddedTo(const clang::Stmt *Code, const clang::VarDecl *V);
/// Whether \p Code gives \p V no value but 0 and 1.
bool isOnlyFlagIn(const clang::Stmt *Code, const clang::VarDecl *V);
/// Whether nothing but its name, in \p Function, can change \p V.
bool hasNoAlias(const clang::FunctionDecl *Function, const clang::VarDecl *V);
/// Whether \p Code might read the value that \p V has before it. A store to an element, even in a
/// loop, is taken to fill an array.
bool mayReadEarlierValue(const clang::Stmt *Code, const clang::VarDecl *V);
/// Whether \p Function declares \p V, perhaps under a directive.
bool isDeclaredIn(const clang::FunctionDecl *Function, const clang::VarDecl *V);
bool isDeclaredIn(const clang::OMPExecutableDirective *Directive, const clang::VarDecl *V);

/// What the user wrote, which Clang may have moved into a variable of its own.
clang::Expr *asWritten(const clang::Expr *Operand);
/// Whether evaluating \p S once does as much as each thread's evaluating it.
bool isPure(const clang::Stmt *S, unsigned Depth = 0);
/// Whether it matters how often the operands of \p Clause are evaluated.
bool hasSideEffects(const clang::OMPClause *Clause, const clang::ASTContext &Ctx);

} // namespace parloop

#endif
