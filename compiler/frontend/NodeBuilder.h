#ifndef PARLOOP_COMPILER_FRONTEND_NODEBUILDER_H
#define PARLOOP_COMPILER_FRONTEND_NODEBUILDER_H

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"

namespace parloop {

/// Makes nodes of the AST by hand: Sema has finished, and would only add diagnostics about our
/// code.
class NodeBuilder {
protected:
  explicit NodeBuilder(clang::ASTContext &Ctx) : Ctx(Ctx) {}

  clang::FunctionDecl *declare(llvm::StringRef Name, clang::QualType Result,
                               llvm::ArrayRef<clang::QualType> Parameters, unsigned Builtin = 0);
  clang::VarDecl *variable(clang::DeclContext *Function, llvm::StringRef Name, clang::QualType T);
  /// A symbol that the link defines in the same program or library.
  clang::VarDecl *hiddenSymbol(llvm::StringRef Symbol);
  clang::Stmt *declaration(clang::VarDecl *V);
  clang::Expr *name(clang::ValueDecl *D);
  clang::Expr *valueOf(clang::VarDecl *V);
  clang::Expr *cast(clang::Expr *E, clang::QualType To, clang::CastKind Kind);
  clang::Expr *integer(uint64_t Value, clang::QualType T);
  clang::Expr *addressOf(clang::Expr *E);
  /// As a word: the address of an lvalue, or else the value.
  clang::Expr *slotValue(const clang::Expr *Source);
  clang::Expr *call(clang::FunctionDecl *Callee, llvm::ArrayRef<clang::Expr *> Arguments);
  clang::Expr *assign(clang::Expr *Target, clang::Expr *Value);
  clang::Expr *compare(clang::Expr *Left, clang::BinaryOperatorKind Code, clang::Expr *Right);
  clang::Expr *decrement(clang::Expr *Target);
  clang::Stmt *block(llvm::ArrayRef<clang::Stmt *> List);
  clang::Stmt *branch(clang::Expr *Condition, bool When, clang::Stmt *Then);
  clang::Stmt *branch(clang::Expr *Condition, clang::Stmt *Then, clang::Stmt *Else);
  clang::Expr *slot(clang::VarDecl *Slots, unsigned Number);
  clang::Expr *copy(const clang::Expr *To, const clang::Expr *From, uint64_t Bytes);
  /// The address of a constant with these bytes.
  clang::Expr *text(llvm::StringRef Bytes);
  clang::QualType arrayOf(clang::QualType Element, uint64_t Length) const;

  clang::ASTContext &Ctx;
  clang::SourceLocation Where;

private:
  llvm::StringMap<clang::FunctionDecl *> Functions;
};

} // namespace parloop

#endif
