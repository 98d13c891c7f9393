#ifndef PARLOOP_COMPILER_FRONTEND_SOURCEFILE_H
#define PARLOOP_COMPILER_FRONTEND_SOURCEFILE_H

#include "compiler/link/Unit.h"

#include "clang/AST/Mangle.h"
#include "llvm/ADT/SetVector.h"

namespace clang {
class CompilerInstance;
class FrontendAction;
} // namespace clang

namespace parloop {

/// Whether \p Clang only parses a file for the loops of another, so that plugins have no work.
bool isOnlyRead(const clang::CompilerInstance &Clang);

/// A parsed file, with its declarations under the names by which other files know them.
class SourceFile {
public:
  explicit SourceFile(clang::CompilerInstance &Clang);
  /// Parses the source of an object. The error is a clause, such as "has changed".
  static llvm::Expected<std::unique_ptr<SourceFile>> read(const link::Unit &Record);
  ~SourceFile();

  /// Of a function or a variable, or of a class's virtual tables.
  std::string symbolOf(const clang::NamedDecl *D);
  /// A name for the type of a function that is the same in all files.
  std::string nameOf(clang::QualType FunctionType);
  /// The function that has a body here, or the polymorphic class; null if there is none.
  const clang::NamedDecl *find(llvm::StringRef Symbol);
  /// All that a loop could need of this file, in an order that is the same at each compilation.
  const llvm::SetVector<const clang::NamedDecl *> &declarations();

  /// Whether LLVM replaces the calls that it knows.
  bool replacesLibraryCalls() const;

  clang::CompilerInstance &Clang;

private:
  std::unique_ptr<clang::CompilerInstance> Owned;
  std::unique_ptr<clang::FrontendAction> Parse;
  std::unique_ptr<clang::MangleContext> Mangler;
  llvm::SetVector<const clang::NamedDecl *> Declarations;
  llvm::StringMap<const clang::NamedDecl *> BySymbol;
};

} // namespace parloop

#endif
