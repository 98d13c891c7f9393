#include "compiler/frontend/SourceFile.h"

#include "compiler/frontend/Digest.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace clang;

namespace parloop {

static constexpr StringRef ReadingAction = "parloop_read";

bool isOnlyRead(const CompilerInstance &Clang) {
  return Clang.getFrontendOpts().ActionName == ReadingAction;
}

SourceFile::SourceFile(CompilerInstance &Clang)
    : Clang(Clang), Mangler(Clang.getASTContext().createMangleContext()) {}

SourceFile::~SourceFile() {
  Mangler.reset();
  if (Parse)
    Parse->EndSourceFile();
}

llvm::Expected<std::unique_ptr<SourceFile>> SourceFile::read(const link::Unit &Record) {
  IntrusiveRefCntPtr<llvm::vfs::FileSystem> Files = llvm::vfs::createPhysicalFileSystem();
  if (Files->setCurrentWorkingDirectory(Record.Directory) || !Files->exists(Record.Source))
    return llvm::createStringError("is no longer where it was compiled");
  auto Changed = [] { return llvm::createStringError("has changed since it was compiled"); };

  SmallVector<const char *> Arguments = {"-w"};
  for (const std::string &Argument : Record.Arguments)
    Arguments.push_back(Argument.c_str());
  DiagnosticOptions NoOptions;
  DiagnosticsEngine Ignored(DiagnosticIDs::create(), NoOptions, new IgnoringDiagConsumer);
  auto Invocation = std::make_shared<CompilerInvocation>();
  if (!CompilerInvocation::CreateFromArgs(*Invocation, Arguments, Ignored))
    return Changed();
  Invocation->getFrontendOpts().ActionName = ReadingAction;

  auto Clang = std::make_unique<CompilerInstance>(std::move(Invocation));
  Clang->createVirtualFileSystem(Files);
  Clang->createDiagnostics(new IgnoringDiagConsumer);
  auto Parse = std::make_unique<SyntaxOnlyAction>();
  if (!Clang->createTarget() || !Parse->BeginSourceFile(*Clang, Clang->getFrontendOpts().Inputs[0]))
    return Changed();
  const Digest &Read = Digest::watch(*Clang);
  bool HasFailed = llvm::errorToBool(Parse->Execute());
  auto File = std::make_unique<SourceFile>(*Clang);
  File->Owned = std::move(Clang);
  File->Parse = std::move(Parse);
  if (HasFailed || File->Clang.getDiagnostics().hasErrorOccurred() || Read.value() != Record.Digest)
    return Changed();
  // Before lowering adds any.
  File->declarations();
  return File;
}

bool SourceFile::replacesLibraryCalls() const {
  return Clang.getCodeGenOpts().OptimizationLevel != 0 && !Clang.getLangOpts().NoBuiltin;
}

std::string SourceFile::symbolOf(const NamedDecl *D) {
  std::string Symbol;
  llvm::raw_string_ostream Out(Symbol);
  // Of the variants of a constructor or a destructor, only this one is always there.
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(D))
    Mangler->mangleName(GlobalDecl(Constructor, Ctor_Base), Out);
  else if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(D))
    Mangler->mangleName(GlobalDecl(Destructor, Dtor_Base), Out);
  else if (const auto *Class = dyn_cast<CXXRecordDecl>(D))
    Mangler->mangleCXXVTable(Class, Out);
  else if (Mangler->shouldMangleDeclName(D))
    Mangler->mangleName(GlobalDecl(D), Out);
  else
    Out << D->getName();
  return Symbol;
}

std::string SourceFile::nameOf(QualType FunctionType) {
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Mangler->mangleCanonicalTypeName(
      Clang.getASTContext().getFunctionTypeWithExceptionSpec(FunctionType.getCanonicalType(), {}),
      Out);
  return Name;
}

namespace {

struct DeclarationFinder : DynamicRecursiveASTVisitor {
  explicit DeclarationFinder(llvm::SetVector<const NamedDecl *> &Found) : Found(Found) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  bool TraverseTypeLoc(TypeLoc, bool) override { return true; }

  bool TraverseDecl(Decl *D) override {
    const auto *Context = dyn_cast_or_null<DeclContext>(D);
    return (Context && Context->isDependentContext()) ||
           DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitNamedDecl(NamedDecl *D) override {
    if (isa<FunctionDecl, VarDecl, BindingDecl, CXXRecordDecl>(D) && !isa<ParmVarDecl>(D))
      Found.insert(cast<NamedDecl>(D->getCanonicalDecl()));
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *E) override {
    if (isa<TemplateParamObjectDecl>(E->getDecl()))
      Found.insert(cast<NamedDecl>(E->getDecl()->getCanonicalDecl()));
    return true;
  }

  llvm::SetVector<const NamedDecl *> &Found;
};

} // namespace

const llvm::SetVector<const NamedDecl *> &SourceFile::declarations() {
  if (Declarations.empty())
    DeclarationFinder(Declarations).TraverseDecl(Clang.getASTContext().getTranslationUnitDecl());
  return Declarations;
}

/// The definition of \p D, if another file may use it without having its own.
static const NamedDecl *sharedDefinition(const NamedDecl *D) {
  if (D->isTemplated() || D->isInvalidDecl())
    return nullptr;
  if (const auto *Class = dyn_cast<CXXRecordDecl>(D))
    return Class->hasDefinition() && Class->isPolymorphic() && Class->isExternallyVisible()
               ? Class->getDefinition()
               : nullptr;
  const FunctionDecl *Body = nullptr;
  if (const auto *Function = dyn_cast<FunctionDecl>(D); !Function || !Function->hasBody(Body))
    return nullptr;
  bool IsEmitted =
      Body->isUsed() || !isDiscardableGVALinkage(D->getASTContext().GetGVALinkageForFunction(Body));
  return IsEmitted && Body->isExternallyVisible() && !Body->isMultiVersion() ? Body : nullptr;
}

const NamedDecl *SourceFile::find(StringRef Symbol) {
  if (BySymbol.empty())
    for (const NamedDecl *D : declarations())
      if (const NamedDecl *Definition = sharedDefinition(D))
        BySymbol.try_emplace(symbolOf(Definition), Definition);
  return BySymbol.lookup(Symbol);
}

} // namespace parloop
