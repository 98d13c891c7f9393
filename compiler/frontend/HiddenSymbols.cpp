#include "compiler/frontend/HiddenSymbols.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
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

static constexpr StringRef InitializedNote = "parloop.initialized", FirstNote = "parloop.first";

/// `__builtin_annotation(Operand, Note) == 1`, which is false until the pass has answered.
static Expr *ask(ASTContext &Ctx, Expr *Operand, StringRef Note) {
  SourceLocation Where = Operand->getExprLoc();
  QualType Word = Ctx.getSizeType(), T = Ctx.getFunctionType(Word, {}, {});
  FunctionDecl *Annotate =
      FunctionDecl::Create(Ctx, Ctx.getTranslationUnitDecl(), {}, {},
                           &Ctx.Idents.get("__builtin_annotation"), T, nullptr, SC_Extern);
  Annotate->addAttr(BuiltinAttr::CreateImplicit(Ctx, Builtin::BI__builtin_annotation));
  Expr *Callee = ImplicitCastExpr::Create(
      Ctx, Ctx.getPointerType(T), CK_FunctionToPointerDecay,
      DeclRefExpr::Create(Ctx, {}, {}, Annotate, false, Where, T, VK_LValue), nullptr, VK_PRValue,
      {});
  Expr *Text = StringLiteral::Create(Ctx, Note, StringLiteralKind::Ordinary, false,
                                     Ctx.getStringLiteralArrayType(Ctx.CharTy, Note.size()), Where);
  return BinaryOperator::Create(
      Ctx, CallExpr::Create(Ctx, Callee, {Operand, Text}, Word, VK_PRValue, Where, {}),
      IntegerLiteral::Create(Ctx, llvm::APInt(64, 1), Word, Where), BO_EQ, Ctx.BoolTy, VK_PRValue,
      OK_Ordinary, Where, {});
}

const Expr *isInitialized(const VarDecl *V) {
  ASTContext &Ctx = V->getASTContext();
  QualType T = V->getType().getNonReferenceType();
  Expr *Name = DeclRefExpr::Create(Ctx, {}, {}, const_cast<VarDecl *>(V), false, V->getLocation(),
                                   T, VK_LValue);
  Expr *Address = UnaryOperator::Create(Ctx, Name, UO_AddrOf, Ctx.getPointerType(T), VK_PRValue,
                                        OK_Ordinary, V->getLocation(), false, {});
  return ask(Ctx,
             ImplicitCastExpr::Create(Ctx, Ctx.getSizeType(), CK_PointerToIntegral, Address,
                                      nullptr, VK_PRValue, {}),
             InitializedNote);
}

const Expr *asInitializationTest(ASTContext &Ctx, Expr *Word) {
  return ask(Ctx, Word, "parloop.imported");
}

bool testsInitialization(const Expr *E) {
  const auto *Test = dyn_cast<BinaryOperator>(E);
  const auto *Call = Test ? dyn_cast<CallExpr>(Test->getLHS()) : nullptr;
  return Call && Call->getBuiltinCallee() == Builtin::BI__builtin_annotation;
}

Expr *isFirstTime(ASTContext &Ctx, SourceLocation Where) {
  return ask(Ctx, IntegerLiteral::Create(Ctx, llvm::APInt(64, 0), Ctx.getSizeType(), Where),
             FirstNote);
}

static llvm::Value *readGuard(llvm::IRBuilder<> &B, llvm::Value *Address) {
  Address = cast<llvm::Operator>(Address)->getOperand(0);
  if (auto *Reference = dyn_cast<llvm::LoadInst>(Address))
    Address = Reference->getPointerOperand();
  auto *Static = dyn_cast<llvm::GlobalVariable>(Address->stripPointerCasts());
  if (!Static || !Static->getName().starts_with("_Z"))
    return B.getFalse();
  llvm::GlobalVariable *Guard =
      Static->getParent()->getNamedGlobal(("_ZGV" + Static->getName().drop_front(2)).str());
  // Clang may have worked the value out, or else the function's code is in another file.
  if (!Guard)
    return B.getInt1(Static->isConstant() ||
                     (Static->hasInitializer() && !Static->getInitializer()->isNullValue()));
  llvm::LoadInst *Byte = B.CreateLoad(B.getInt8Ty(), Guard);
  Byte->setAtomic(llvm::AtomicOrdering::Acquire);
  return B.CreateTrunc(Byte, B.getInt1Ty());
}

static void answer(llvm::CallInst &Question) {
  StringRef Note;
  llvm::getConstantStringInfo(Question.getArgOperand(1), Note);
  if (Note != InitializedNote && Note != FirstNote)
    return;
  llvm::IRBuilder<> B(&Question);
  llvm::Value *Answer = nullptr;
  if (Note == InitializedNote) {
    Answer = readGuard(B, Question.getArgOperand(0));
  } else {
    auto *Fresh = new llvm::GlobalVariable(*Question.getModule(), B.getInt8Ty(), false,
                                           llvm::GlobalValue::InternalLinkage, B.getInt8(1), Note);
    Answer = B.CreateAtomicRMW(llvm::AtomicRMWInst::Xchg, Fresh, B.getInt8(0), {},
                               llvm::AtomicOrdering::Monotonic);
  }
  Question.replaceAllUsesWith(B.CreateZExt(Answer, Question.getType()));
  Question.eraseFromParent();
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
      else if (F.getIntrinsicID() == llvm::Intrinsic::annotation)
        for (llvm::User *Question : llvm::make_early_inc_range(F.users()))
          answer(*cast<llvm::CallInst>(Question));
    return llvm::PreservedAnalyses::none();
  }
};

} // namespace

void resolveHiddenSymbols(llvm::PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager &Passes, auto) { Passes.addPass(ResolveHiddenSymbols()); });
}

} // namespace parloop
