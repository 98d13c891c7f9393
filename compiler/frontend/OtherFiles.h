#ifndef PARLOOP_COMPILER_FRONTEND_OTHERFILES_H
#define PARLOOP_COMPILER_FRONTEND_OTHERFILES_H

#include "compiler/frontend/SourceFile.h"
#include "compiler/ir/Expr.h"

#include "llvm/ADT/StringSet.h"

#include <map>
#include <set>

namespace llvm {
class FunctionType;
} // namespace llvm

namespace parloop {

/// A rough name for the type of a function, which saves reading files that have none like it.
std::string signatureOf(const llvm::FunctionType &T);

/// What the program's other files define. Before the link it has none, and only notes what a loop
/// asks for. Each file keeps its own AST, and is parsed when it is first needed.
class OtherFiles {
public:
  /// \p Job is null before the link.
  OtherFiles(clang::CompilerInstance &Clang, const link::Job *Job) : Own(Clang), Job(Job) {}

  /// Null unless this is the link, and the loop has waited for it.
  const link::WaitingLoop *waitingLoop(uint32_t Index) const;
  /// Without \p MayFollow, the loop is answered as it was before the link.
  void startLoop(bool MayFollow);

  /// Whether the link could supply a body for \p Function, which has none in its file.
  bool maySupply(const clang::FunctionDecl *Function) const;
  /// That body, or null.
  const clang::FunctionDecl *definitionOf(const clang::FunctionDecl *Function);
  /// \p Method and \p Class as they are in each other file that derives from the class.
  std::vector<std::pair<const clang::CXXMethodDecl *, const clang::CXXRecordDecl *>>
  overridersOf(const clang::CXXMethodDecl *Method, const clang::CXXRecordDecl *Class);
  /// For each other file that may take the address of a function of type \p T, its AST.
  std::vector<clang::ASTContext *> pointingTo(const clang::ASTContext &Ctx, clang::QualType T);

  /// It is the same for the declarations of one function, variable or class in all files.
  const void *identityOf(const clang::NamedDecl *D);
  /// An expression of this file with the value that link::Export describes. It is null if \p D is
  /// another file's, and that cannot export it.
  const clang::Expr *valueOf(link::Export::Kind Is, const clang::NamedDecl *D);
  /// Notes that the stub evaluates \p Source, which may be from valueOf.
  void use(const clang::Expr *Source);
  /// A place in \p Ctx, as one that this file's diagnostics can show.
  Site siteOf(const clang::ASTContext &Ctx, clang::SourceRange Range);
  SourceFile &fileOf(const clang::ASTContext &Ctx);

  SourceFile Own;
  const link::Job *const Job;
  std::set<link::Export> Imports;

  // Of the current loop:
  std::set<std::string> Wanted;
  /// The symbols of the functions that it has followed, if the dynamic linker may bind them anew.
  std::set<std::string> Overridable;
  /// Why a file or a function that it wants cannot be used, each as a sentence.
  std::set<std::string> Problems;
  /// Some file that it uses has been compiled with -fno-strict-aliasing.
  bool RelaxesAliasing = false;

private:
  /// Null if it cannot be read.
  SourceFile *fileAt(uint32_t Index);
  std::vector<SourceFile *> offering(const std::string &Key, const clang::ASTContext &Asker);
  clang::SourceLocation copyOf(const clang::SourceManager &From, clang::SourceLocation Where);

  bool IsFollowing = false;
  /// By Job::Units.
  std::map<uint32_t, std::unique_ptr<SourceFile>> Files;
  std::map<uint32_t, std::string> Unreadable;
  llvm::DenseMap<const clang::ASTContext *, uint32_t> Indices;
  llvm::StringSet<> Identities;
  llvm::DenseMap<const clang::Expr *, link::Export> Offered;
  llvm::DenseMap<const char *, clang::FileID> CopiedTexts;
};

} // namespace parloop

#endif
