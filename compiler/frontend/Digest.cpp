#include "compiler/frontend/Digest.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTReader.h"
#include "llvm/Support/xxhash.h"

#include <ctime>

using namespace clang;

namespace parloop {

const Digest &Digest::watch(CompilerInstance &Clang) {
  auto *Made = new Digest(Clang);
  Preprocessor &PP = Clang.getPreprocessor();
  PP.addPPCallbacks(std::unique_ptr<PPCallbacks>(Made));
  // There can be only one watcher of tokens, and source-based coverage needs it.
  Made->MissesTokens = Clang.getCodeGenOpts().CoverageMapping;
  if (!Made->MissesTokens)
    PP.setTokenWatcher([Made](const Token &Next) { Made->add(Next); });
  return *Made;
}

void Digest::add(const Token &Next) {
  uint64_t Word = Next.getKind();
  if (Next.is(tok::eod))
    Clang.getPreprocessor().setPreprocessToken(false);
  else if (Next.is(tok::identifier))
    Word = llvm::xxh3_64bits(Next.getIdentifierInfo()->getName());
  else if (Next.isLiteral() && Next.getLiteralData())
    Word = llvm::xxh3_64bits(StringRef(Next.getLiteralData(), Next.getLength()));
  if (Next.isAtStartOfLine())
    Word += uint64_t{Clang.getSourceManager().getExpansionLineNumber(Next.getLocation())} << 32;
  Tokens = (std::rotl(Tokens, 23) + Word) * 0x9E3779B97F4A7C15;
}

/// The parser does not get a pragma's tokens, so ask for them until the end of its line.
void Digest::PragmaDirective(SourceLocation, PragmaIntroducerKind) {
  Clang.getPreprocessor().setPreprocessToken(true);
}

void Digest::MacroExpands(const Token &Name, const MacroDefinition &Macro, SourceRange,
                          const MacroArgs *) {
  if (Epoch || !Macro.getMacroInfo()->isBuiltinMacro() ||
      !llvm::is_contained({"__DATE__", "__TIME__"}, Name.getIdentifierInfo()->getName()))
    return;
  // Clang shows the clock in local time, and an epoch in UTC.
  std::time_t Now = std::time(nullptr);
  Epoch =
      Clang.getPreprocessorOpts().SourceDateEpoch.value_or(Now + std::localtime(&Now)->tm_gmtoff);
}

uint64_t Digest::value() const {
  SourceManager &Sources = Clang.getSourceManager();
  IntrusiveRefCntPtr<ASTReader> Reader = Clang.getASTReader();
  // A sum, since the files come in no fixed order.
  uint64_t Sum = Tokens;
  if (MissesTokens)
    for (const auto &[File, Content] :
         llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
      // The sources of a precompiled header are read only if some message quotes them.
      if (std::optional<StringRef> Text = Content->getBufferDataIfLoaded();
          Text && !(Reader && Sources.isLoadedFileID(Sources.translateFile(File))))
        Sum += llvm::xxh3_64bits(*Text);
  if (Reader)
    for (const serialization::ModuleFile &Module : Reader->getModuleManager())
      Sum += llvm::xxh3_64bits(Module.Data);
  return Sum;
}

} // namespace parloop
