#include "compiler/frontend/Attributes.h"

#include "clang/AST/Attr.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace parloop {
namespace {

class LoopAttribute : public ParsedAttrInfo {
public:
  LoopAttribute(ArrayRef<Spelling> Names, StringRef Mark) : Mark(Mark) { Spellings = Names; }

  bool diagAppertainsToDecl(Sema &S, const ParsedAttr &A, const Decl *) const override {
    return misplaced(S, A);
  }

  bool diagAppertainsToStmt(Sema &S, const ParsedAttr &A, const Stmt *Marked) const override {
    while (const auto *Hinted = dyn_cast<AttributedStmt>(Marked))
      Marked = Hinted->getSubStmt();
    return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(Marked) || misplaced(S, A);
  }

  AttrHandling handleStmtAttribute(Sema &S, Stmt *, const ParsedAttr &A,
                                   Attr *&Result) const override {
    Preprocessor &PP = S.getPreprocessor();
    if (!PP.isMacroDefined(MarkedMacro))
      PP.appendDefMacroDirective(PP.getIdentifierInfo(MarkedMacro),
                                 PP.AllocateMacroInfo(S.getSourceManager().getFileLoc(A.getLoc())));
    Result = AnnotateAttr::Create(S.Context, Mark, nullptr, 0, A.getRange());
    return AttributeApplied;
  }

private:
  static bool misplaced(Sema &S, const ParsedAttr &A) {
    S.Diag(A.getLoc(),
           S.getDiagnostics().getCustomDiagID(
               DiagnosticsEngine::Error, "%0 applies only to a loop; put it just before 'for'"))
        << A;
    return false;
  }

  StringRef Mark;
};

constexpr ParsedAttrInfo::Spelling ParallelSpellings[] = {
    {ParsedAttr::AS_CXX11, "parallel"},
    {ParsedAttr::AS_C23, "parallel"},
    {ParsedAttr::AS_CXX11, "parloop::parallel"},
    {ParsedAttr::AS_C23, "parloop::parallel"}};
constexpr ParsedAttrInfo::Spelling IndependentSpellings[] = {
    {ParsedAttr::AS_CXX11, "parloop::independent"}, {ParsedAttr::AS_C23, "parloop::independent"}};

struct Parallel : LoopAttribute {
  Parallel() : LoopAttribute(ParallelSpellings, ParallelMark) {}
};

struct Independent : LoopAttribute {
  Independent() : LoopAttribute(IndependentSpellings, IndependentMark) {}
};

const ParsedAttrInfoRegistry::Add<Parallel> AddParallel("parallel", "");
const ParsedAttrInfoRegistry::Add<Independent> AddIndependent("parloop::independent", "");

} // namespace
} // namespace parloop
