#ifndef PARLOOP_COMPILER_FRONTEND_DIGEST_H
#define PARLOOP_COMPILER_FRONTEND_DIGEST_H

#include "clang/Lex/PPCallbacks.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace parloop {

/// A hash of what a compilation reads. It covers the tokens and their lines, and not the text,
/// since a compiler cache hands out the old object after a change to a comment or an unused macro.
class Digest : public clang::PPCallbacks {
public:
  /// Call it before the parse. The preprocessor owns the result.
  static const Digest &watch(clang::CompilerInstance &Clang);

  uint64_t value() const;

  /// If the file uses `__DATE__` or `__TIME__`: the `-source-date-epoch` that gives them again.
  std::optional<uint64_t> Epoch;

private:
  explicit Digest(clang::CompilerInstance &Clang) : Clang(Clang) {}

  void add(const clang::Token &Next);
  void PragmaDirective(clang::SourceLocation, clang::PragmaIntroducerKind) override;
  void EmbedDirective(clang::SourceLocation, llvm::StringRef, bool, clang::OptionalFileEntryRef,
                      const clang::LexEmbedParametersResult &) override {
    MissesTokens = true;
  }
  void MacroExpands(const clang::Token &Name, const clang::MacroDefinition &Macro,
                    clang::SourceRange, const clang::MacroArgs *) override;

  clang::CompilerInstance &Clang;
  uint64_t Tokens = 0;
  /// Then the text counts after all.
  bool MissesTokens = false;
};

} // namespace parloop

#endif
