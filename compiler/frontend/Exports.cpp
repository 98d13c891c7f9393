#include "compiler/frontend/Exports.h"

#include "compiler/frontend/HiddenSymbols.h"
#include "compiler/frontend/NodeBuilder.h"

#include "clang/AST/Attr.h"
#include "clang/Frontend/CompilerInstance.h"

using namespace clang;

namespace parloop {
namespace {

using Kind = link::Export::Kind;

class ExportBuilder : NodeBuilder {
public:
  ExportBuilder(ASTContext &Ctx, SourceLocation At) : NodeBuilder(Ctx) { Where = At; }

  const Expr *value(Kind Is, const NamedDecl *Named) {
    if (Is == Kind::Tables)
      return virtualTablesOf(llvm::cast<CXXRecordDecl>(Named)->getDefinition());
    auto *D = const_cast<ValueDecl *>(llvm::cast<ValueDecl>(Named->getMostRecentDecl()));
    if (Is == Kind::IsInitialized)
      return isInitialized(llvm::cast<VarDecl>(D));
    if (Is == Kind::Result)
      return call(llvm::cast<FunctionDecl>(D), {});
    return DeclRefExpr::Create(Ctx, {}, {}, D, false, Where, D->getType().getNonReferenceType(),
                               VK_LValue, nullptr, nullptr,
                               Is == Kind::Constant ? NOUR_Constant : NOUR_None);
  }

  const Expr *import(const link::Export &Needed, bool IsOfThread) {
    FunctionDecl *F = accessor(Needed);
    if (Needed.Is != Kind::IsInitialized && !IsOfThread)
      F->addAttr(ConstAttr::CreateImplicit(Ctx));
    Expr *Word = call(F, {});
    if (Needed.Is == Kind::IsInitialized)
      return asInitializationTest(Ctx, Word);
    if (IsOfThread)
      return Word;
    Expr *Pointer = cast(Word, Ctx.getPointerType(Ctx.CharTy), CK_IntegralToPointer);
    return UnaryOperator::Create(Ctx, Pointer, UO_Deref, Ctx.CharTy, VK_LValue, OK_Ordinary, Where,
                                 false, {});
  }

  /// Without \p D, it is a stand-in.
  FunctionDecl *define(const link::Export &Needed, const NamedDecl *D) {
    FunctionDecl *F = accessor(Needed);
    if (!D)
      F->addAttr(WeakAttr::CreateImplicit(Ctx));
    Expr *Word = D ? slotValue(value(Needed.Is, D)) : integer(0, Ctx.getSizeType());
    F->addAttr(NoDebugAttr::CreateImplicit(Ctx));
    F->setBody(block(ReturnStmt::Create(Ctx, Where, Word, nullptr)));
    return F;
  }

private:
  FunctionDecl *accessor(const link::Export &Needed) {
    FunctionDecl *F = declare(Needed.symbol(), Ctx.getSizeType(), {});
    F->addAttr(VisibilityAttr::CreateImplicit(Ctx, VisibilityAttr::Hidden));
    return F;
  }
};

} // namespace

const Expr *exportedValue(Kind Is, const NamedDecl *D) {
  return ExportBuilder(D->getASTContext(), D->getLocation()).value(Is, D);
}

const Expr *importedValue(ASTContext &Ctx, const link::Export &Needed, bool IsOfThread) {
  return ExportBuilder(Ctx, {}).import(Needed, IsOfThread);
}

bool defineExport(SourceFile &File, const link::Export &Needed) {
  const auto &All = File.declarations();
  const NamedDecl *D = Needed.Ordinal < All.size() ? All[Needed.Ordinal] : nullptr;
  if (!D || D->getLocation().getRawEncoding() != Needed.Location)
    return false;
  ExportBuilder Builder(D->getASTContext(), D->getLocation());
  File.Clang.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Builder.define(Needed, D)));
  return true;
}

void defineStandIn(SourceFile &File, const link::Export &Needed) {
  ExportBuilder Builder(File.Clang.getASTContext(), {});
  File.Clang.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Builder.define(Needed, nullptr)));
}

} // namespace parloop
