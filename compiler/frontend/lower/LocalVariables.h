#ifndef PARLOOP_COMPILER_FRONTEND_LOWER_LOCALVARIABLES_H
#define PARLOOP_COMPILER_FRONTEND_LOWER_LOCALVARIABLES_H

#include "clang/AST/Decl.h"
#include "llvm/ADT/DenseSet.h"

#include <memory>

namespace clang {
class AnalysisDeclContext;
class CFGBlock;
class LiveVariables;
} // namespace clang

namespace parloop {

/// How some code uses the variables that it names.
class VariableUses {
public:
  void add(const clang::Stmt *Code);
  unsigned all(const clang::ValueDecl *V) const { return All.lookup(V); }
  /// The uses that do more than read or assign the variable, and so may keep its address.
  unsigned escaping(const clang::ValueDecl *V) const { return all(V) - Direct.lookup(V); }
  bool isAssigned(const clang::ValueDecl *V) const { return Assigned.contains(V); }
  /// Whether it gives the length in an array type, where Clang's flow graph may not see it.
  bool isInType(const clang::ValueDecl *V) const { return InTypes.contains(V); }
  /// Whether \p S is under an OpenMP directive.
  bool isInRegion(const clang::Stmt *S) const;
  /// Whether control can move in ways that Clang's flow graph does not show.
  bool hasHiddenJumps() const { return HiddenJumps; }

private:
  void addLengths(clang::QualType T);
  void addDirectUses(const clang::Stmt *S);
  void addDirect(const clang::Expr *Place);

  llvm::DenseMap<const clang::ValueDecl *, unsigned> All, Direct;
  llvm::DenseSet<const clang::ValueDecl *> Assigned, InTypes;
  llvm::SmallVector<const clang::Stmt *, 0> Regions;
  bool HiddenJumps = false;
};

/// What a whole function does with its local variables; shared by its marked loops.
class LocalVariables {
public:
  explicit LocalVariables(const clang::FunctionDecl *Function);
  ~LocalVariables();

  const VariableUses &uses() const { return Uses; }
  /// For a scalar whose address is not kept. It may err towards true.
  bool isReadAfter(const clang::Stmt *Loop, const clang::VarDecl *V);
  /// Whether \p Loop may run more than once in the lifetime of \p V.
  bool mayRunAgain(const clang::Stmt *Loop, const clang::VarDecl *V) const;

private:
  const clang::FunctionDecl *Function;
  VariableUses Uses;
  std::unique_ptr<clang::AnalysisDeclContext> Analyses;
  clang::LiveVariables *Liveness = nullptr;
  llvm::DenseMap<const clang::Stmt *, const clang::CFGBlock *> LoopTests;
};

} // namespace parloop

#endif
