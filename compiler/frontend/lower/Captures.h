#ifndef PARLOOP_COMPILER_FRONTEND_LOWER_CAPTURES_H
#define PARLOOP_COMPILER_FRONTEND_LOWER_CAPTURES_H

#include "compiler/frontend/OtherFiles.h"
#include "compiler/frontend/lower/LocalVariables.h"
#include "compiler/frontend/lower/MarkedLoop.h"
#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Gives slots to what a loop uses from outside, and remembers how the stub is to fill them.
class Captures {
public:
  Captures(LoopIR &IR, const MarkedLoop &Marked, LocalVariables &Locals, OtherFiles &Others,
           std::vector<const clang::Expr *> &Sources);

  /// The address of a variable. \p InLoop is false if a called function names it.
  const Expr *variable(const clang::DeclRefExpr *Name, bool InLoop);
  /// The value of `this` or of a `sizeof`.
  const Expr *expression(const clang::Expr *Source, const void *Identity, llvm::StringRef Name,
                         Type Ty);
  /// The address of a literal in \p Ctx.
  const Expr *text(const clang::StringLiteral *Literal, const clang::ASTContext &Ctx);
  /// What \p Function returns when the stub calls it.
  const Expr *resultOf(const clang::FunctionDecl *Function, llvm::StringRef Name, Type Ty);
  const Expr *function(const clang::FunctionDecl *Function);
  /// Their address as a U64, or 0 if the program has none.
  const Expr *virtualTables(const clang::CXXRecordDecl *Class);
  /// Whether a function-local static has been initialized. If not, the stub may run the first
  /// iteration before the launch.
  const Expr *isInitialized(const clang::VarDecl *V);
  /// Whether the stub might get OpenMP's private copy of a global that a called function means.
  bool mayBeShadowed(const clang::VarDecl *V) const;
  /// Whether the marked loop is under an OpenMP directive.
  bool isInRegion() const { return InRegion; }

  const clang::FunctionDecl *markedFunction() const { return Marked.Function; }
  /// Null unless the marked loop is an OpenMP one.
  OpenMPLoop *openMP() const { return Marked.OpenMP.get(); }

  /// The vectors from outside that might as well be declared in the body.
  llvm::SmallVector<const clang::VarDecl *> reusedVectors() const;

  Outcome Refused;

private:
  const clang::Expr *sourceOf(link::Export::Kind Is, const clang::NamedDecl *D);
  /// A declaration has one of these for each \p Is.
  const Expr *valueOf(link::Export::Kind Is, const clang::NamedDecl *D, const llvm::Twine &Name,
                      Type Ty);
  bool isOfMarkedFile(const clang::ASTContext &Ctx) const;
  Capture &add(const clang::Expr *Source, llvm::StringRef Name, unsigned Slots);
  bool isOwnLocal(const clang::VarDecl *V) const;
  bool canCopy(const clang::VarDecl *V) const;
  const Expr *valueFromHeader(const clang::VarDecl *V);

  LoopIR &IR;
  const MarkedLoop &Marked;
  LoopParts Parts;
  LocalVariables &Locals;
  OtherFiles &Others;
  VariableUses LoopUses;
  std::vector<const clang::Expr *> &Sources;
  llvm::DenseMap<const void *, const Expr *> Known;
  unsigned NextSlot = 0;
  bool InRegion, MayStartLate = false;
};

/// The IR type of an integer of up to 64 bits, a float, a double or a data pointer.
std::optional<Type> simpleType(const clang::ASTContext &Ctx, clang::QualType T);

} // namespace parloop

#endif
