#ifndef PARLOOP_COMPILER_FRONTEND_LOWER_MARKEDLOOP_H
#define PARLOOP_COMPILER_FRONTEND_LOWER_MARKEDLOOP_H

#include "compiler/ir/Expr.h"

#include "clang/AST/StmtCXX.h"

namespace parloop {

/// Any of Clang's four loop statements, seen as `Init; for (; Condition; Step) { Element; Body }`.
struct LoopParts {
  explicit LoopParts(clang::Stmt *Loop);

  llvm::SmallVector<clang::Stmt *, 1> Init;
  clang::DeclStmt *ConditionVariable = nullptr;
  clang::Expr *Condition = nullptr;
  clang::Expr *Step = nullptr;
  clang::DeclStmt *Element = nullptr; ///< The variable of a range-based loop.
  clang::Stmt *Body = nullptr;
  bool TestsLast = false;
};

struct OpenMPLoop;

struct MarkedLoop {
  clang::AttributedStmt *Mark = nullptr;
  clang::Stmt *Loop = nullptr;
  clang::FunctionDecl *Function = nullptr;
  clang::SourceLocation Where; ///< Of the attribute.
  bool Promised = false;
  /// It has no attribute, so nobody expects it to be parallel.
  bool IsFound = false;
  std::shared_ptr<OpenMPLoop> OpenMP = {};
};

inline Site toSite(clang::SourceRange Range) {
  return {Range.getBegin().getRawEncoding(), Range.getEnd().getRawEncoding()};
}

inline clang::SourceRange toRange(Site Where) {
  return {clang::SourceLocation::getFromRawEncoding(Where.Begin),
          clang::SourceLocation::getFromRawEncoding(Where.End)};
}

} // namespace parloop

#endif
