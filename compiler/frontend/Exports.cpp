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

  const Expr *import(const link::Export &Needed) {
    Expr *Word = call(accessor(Needed), {});
    if (Needed.Is == Kind::IsInitialized)
      return asInitializationTest(Ctx, Word);
    if (Needed.Is == Kind::Result)
      return Word;
    Expr *Pointer = cast(Word, Ctx.getPointerType(Ctx.CharTy), CK_IntegralToPointer);
    return UnaryOperator::Create(Ctx, Pointer, UO_Deref, Ctx.CharTy, VK_LValue, OK_Ordinary, Where,
                                 false, {});
  }

  FunctionDecl *define(const link::Export &Needed, const NamedDecl *D) {
    FunctionDecl *F = accessor(Needed);
    F->addAttr(NoDebugAttr::CreateImplicit(Ctx));
    F->setBody(block(ReturnStmt::Create(Ctx, Where, slotValue(value(Needed.Is, D)), nullptr)));
    return F;
  }

private:
  FunctionDecl *accessor(const link::Export &Needed) {
    FunctionDecl *F = declare(Needed.symbol(), Ctx.getSizeType(), {});
    F->addAttr(VisibilityAttr::CreateImplicit(Ctx, VisibilityAttr::Hidden));
    if (Needed.Is != Kind::IsInitialized && Needed.Is != Kind::Result)
      F->addAttr(ConstAttr::CreateImplicit(Ctx));
    return F;
  }
};

} // namespace

const Expr *exportedValue(Kind Is, const NamedDecl *D) {
  return ExportBuilder(D->getASTContext(), D->getLocation()).value(Is, D);
}

const Expr *importedValue(ASTContext &Ctx, const link::Export &Needed) {
  return ExportBuilder(Ctx, {}).import(Needed);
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

} // namespace parloop
