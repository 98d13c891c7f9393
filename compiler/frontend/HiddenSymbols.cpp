#include "compiler/frontend/HiddenSymbols.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

using namespace clang;

namespace parloop {

// Only code generation knows how it numbers lambdas and local classes. So it is made to mangle the
// class, as the parameter of a weak function.
static constexpr StringRef TablesName = "parloop_tables", TablesPrefix = "_Z14parloop_tablesP";

const Expr *virtualTablesOf(const CXXRecordDecl *Class) {
  ASTContext &Ctx = Class->getASTContext();
  QualType Pointer = Ctx.getPointerType(Ctx.getCanonicalTagType(Class));
  QualType T = Ctx.getFunctionType(Ctx.VoidTy, Pointer, {});
  // Linkage follows the type as written, and a class without any would keep it from being weak.
  TypeSourceInfo *Written = Ctx.getTrivialTypeSourceInfo(Ctx.getFunctionType(Ctx.VoidTy, {}, {}));
  FunctionDecl *F = FunctionDecl::Create(Ctx, Ctx.getTranslationUnitDecl(), {}, {},
                                         &Ctx.Idents.get(TablesName), T, Written, SC_Extern);
  F->setParams(ParmVarDecl::Create(Ctx, F, {}, {}, nullptr, Pointer, nullptr, SC_None, nullptr));
  F->addAttr(WeakAttr::CreateImplicit(Ctx));
  return DeclRefExpr::Create(Ctx, {}, {}, F, false, Class->getLocation(), T, VK_LValue);
}

static void resolveTables(llvm::Function &Placeholder) {
  llvm::Module &M = *Placeholder.getParent();
  StringRef Class = Placeholder.getName().drop_front(TablesPrefix.size()).split('.').first;
  std::string Name = ("_ZTV" + Class).str();
  llvm::GlobalValue *Tables = M.getNamedValue(Name);
  if (!Tables)
    Tables = new llvm::GlobalVariable(M, llvm::Type::getInt8Ty(M.getContext()), /*isConstant=*/true,
                                      llvm::GlobalValue::ExternalWeakLinkage, nullptr, Name);
  Placeholder.replaceAllUsesWith(Tables);
  Placeholder.eraseFromParent();
}

namespace {

struct ResolveHiddenSymbols : llvm::PassInfoMixin<ResolveHiddenSymbols> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    for (llvm::Function &F : llvm::make_early_inc_range(M))
      if (F.getName().starts_with(TablesPrefix))
        resolveTables(F);
    return llvm::PreservedAnalyses::none();
  }
};

} // namespace

void resolveHiddenSymbols(llvm::PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager &Passes, auto) { Passes.addPass(ResolveHiddenSymbols()); });
}

} // namespace parloop
