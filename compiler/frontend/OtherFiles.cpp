#include "compiler/frontend/OtherFiles.h"

#include "compiler/frontend/Exports.h"
#include "compiler/frontend/lower/Captures.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "llvm/IR/DerivedTypes.h"

using namespace clang;

namespace parloop {

/// Each file that is searched for the targets of an indirect call is parsed, and stays in memory.
static constexpr size_t MostSearched = 32;

/// All that a call must know of a type: its kind of value or, for a record, its size.
static auto passingOf(const ASTContext &Ctx, QualType T) {
  std::optional<Type> Simple = simpleType(Ctx, T);
  bool HasSize = !Simple && !T->isIncompleteType();
  return std::tuple(Simple, T->isReferenceType(), T->isVoidType(), T->isRecordType(),
                    !Simple && T->isFloatingType(), T->isAnyComplexType(),
                    HasSize ? Ctx.getTypeSize(T) : 0);
}

/// Whether a call of \p Declared means the same as one of \p Defined, which another file has.
static bool isCalledAlike(const FunctionDecl *Declared, const FunctionDecl *Defined) {
  auto Agree = [&](QualType A, QualType B) {
    return passingOf(Declared->getASTContext(), A) == passingOf(Defined->getASTContext(), B);
  };
  return Declared->isVariadic() == Defined->isVariadic() &&
         Declared->isCXXInstanceMember() == Defined->isCXXInstanceMember() &&
         Agree(Declared->getReturnType(), Defined->getReturnType()) &&
         std::ranges::equal(Declared->parameters(), Defined->parameters(), Agree,
                            &ParmVarDecl::getType, &ParmVarDecl::getType);
}

std::string signatureOf(const llvm::FunctionType &T) {
  std::string Letters = "*";
  for (const llvm::Type *Part : T.subtypes())
    Letters += Part->isVoidTy() ? 'v' : Part->isPointerTy() ? 'p' : Part->isIntegerTy() ? 'i' : 'f';
  return Letters;
}

/// The same from the source. It may differ where the ABI splits or joins values.
static std::string signatureOf(const FunctionProtoType &T) {
  std::string Letters = "*";
  auto Add = [&](QualType Part) {
    Letters += Part->isVoidType()                    ? 'v'
               : Part->isIntegralOrEnumerationType() ? 'i'
               : Part->isFloatingType()              ? 'f'
                                                     : 'p';
  };
  Add(T.getReturnType());
  llvm::for_each(T.param_types(), Add);
  return Letters;
}

const link::WaitingLoop *OtherFiles::waitingLoop(uint32_t Index) const {
  if (!Job)
    return nullptr;
  const std::vector<link::WaitingLoop> &Loops = Job->Units[Job->Own].Loops;
  auto Found = std::ranges::find(Loops, Index, &link::WaitingLoop::Index);
  return Found == Loops.end() ? nullptr : &*Found;
}

void OtherFiles::startLoop(bool MayFollow) {
  IsFollowing = MayFollow;
  Wanted.clear();
  Overridable.clear();
  Problems.clear();
  RelaxesAliasing = false;
}

/// Whether \p D belongs to the compiler or to the system's libraries. A folder that the user names
/// with `-isystem` may well hold the headers of a library that is built with the program.
static bool isOfSystem(const NamedDecl *D, StringRef ResourceDir) {
  for (const DeclContext *Outer = D->getDeclContext(); Outer; Outer = Outer->getParent())
    if (const auto *Space = dyn_cast<NamespaceDecl>(Outer);
        Space && (Space->isStdNamespace() || Space->getName().starts_with("__")))
      return true;
  const SourceManager &Sources = D->getASTContext().getSourceManager();
  SourceLocation Where = Sources.getFileLoc(D->getLocation());
  return Where.isInvalid() || Sources.isInExternCSystemHeader(Where) ||
         Sources.getFilename(Where).starts_with(ResourceDir);
}

bool OtherFiles::maySupply(const FunctionDecl *Function) const {
  return !Function->hasBody() && Function->isExternallyVisible() && !Function->isImplicit() &&
         !Function->getBuiltinID() && !Function->isWeak() && !Function->isMultiVersion() &&
         !Function->isReplaceableGlobalAllocationFunction() &&
         !isOfSystem(Function->getFirstDecl(), Own.Clang.getHeaderSearchOpts().ResourceDir);
}

SourceFile &OtherFiles::fileOf(const ASTContext &Ctx) {
  return &Ctx == &Own.Clang.getASTContext() ? Own : *Files.at(Indices.at(&Ctx));
}

SourceFile *OtherFiles::fileAt(uint32_t Index) {
  if (Index == Job->Own)
    return &Own;
  auto [Entry, IsNew] = Files.try_emplace(Index);
  std::unique_ptr<SourceFile> &File = Entry->second;
  if (IsNew)
    if (llvm::Error Fault = SourceFile::read(Job->Units[Index]).moveInto(File))
      Unreadable[Index] = "'" + Job->Units[Index].Source + "' " + toString(std::move(Fault));
  if (!File) {
    Problems.insert(Unreadable[Index]);
    return nullptr;
  }
  Indices[&File->Clang.getASTContext()] = Index;
  RelaxesAliasing |= File->Clang.getCodeGenOpts().RelaxedAliasing;
  return File.get();
}

const FunctionDecl *OtherFiles::definitionOf(const FunctionDecl *Function) {
  if (!maySupply(Function))
    return nullptr;
  std::string Symbol = fileOf(Function->getASTContext()).symbolOf(Function);
  Wanted.insert(Symbol);
  if (!IsFollowing)
    return nullptr;
  auto Entry = std::ranges::lower_bound(Job->Definitions, Symbol, {}, &link::Definition::Symbol);
  SourceFile *File =
      Entry != Job->Definitions.end() && Entry->Symbol == Symbol ? fileAt(Entry->Owner) : nullptr;
  const auto *Defined = File ? dyn_cast_or_null<FunctionDecl>(File->find(Symbol)) : nullptr;
  if (!Defined)
    return nullptr;
  const char *Problem = nullptr;
  if (Defined->isWeak())
    Problem = "' so that another definition may replace it";
  else if (!isCalledAlike(Function, Defined))
    Problem = "' with other types than it is declared with";
  if (!Problem && Job->IsShared && Defined->getVisibility() == DefaultVisibility &&
      !Defined->isTemplateInstantiation() && !Defined->isInlined())
    Overridable.insert(Symbol);
  if (!Problem)
    return Defined;
  Problems.insert("'" + Job->Units[Entry->Owner].Source + "' defines '" +
                  Function->getNameAsString() + Problem);
  return nullptr;
}

std::vector<SourceFile *> OtherFiles::offering(const std::string &Key, const ASTContext &Asker) {
  Wanted.insert(Key);
  std::vector<SourceFile *> Found;
  for (uint32_t Index = 0; IsFollowing && Index < Job->Units.size(); ++Index)
    // The marked loop's own file may pass anything to its callees.
    if (Index == Job->Own ||
        (Found.size() < MostSearched && llvm::is_contained(Job->Units[Index].Offers, Key)))
      if (SourceFile *File = fileAt(Index); File && File != &fileOf(Asker))
        Found.push_back(File);
  return Found;
}

std::vector<ASTContext *> OtherFiles::pointingTo(const ASTContext &Ctx, QualType T) {
  std::vector<ASTContext *> Found;
  if (const auto *Prototype = T->getAs<FunctionProtoType>())
    for (SourceFile *File : offering(signatureOf(*Prototype), Ctx))
      Found.push_back(&File->Clang.getASTContext());
  return Found;
}

std::vector<std::pair<const CXXMethodDecl *, const CXXRecordDecl *>>
OtherFiles::overridersOf(const CXXMethodDecl *Method, const CXXRecordDecl *Class) {
  if (!Class->isExternallyVisible() ||
      isOfSystem(Class, Own.Clang.getHeaderSearchOpts().ResourceDir))
    return {};
  SourceFile &Here = fileOf(Class->getASTContext());
  std::string Symbol = Here.symbolOf(Class);
  std::vector<std::pair<const CXXMethodDecl *, const CXXRecordDecl *>> Found;
  for (SourceFile *File : offering(Symbol, Class->getASTContext())) {
    const auto *Same = dyn_cast_or_null<CXXRecordDecl>(File->find(Symbol));
    const auto *Parent =
        dyn_cast_or_null<CXXRecordDecl>(File->find(Here.symbolOf(Method->getParent())));
    if (Same && Parent)
      for (const CXXMethodDecl *Other : Parent->methods())
        if (Other->isVirtual() && File->symbolOf(Other) == Here.symbolOf(Method))
          Found.emplace_back(Other, Same);
  }
  return Found;
}

const void *OtherFiles::identityOf(const NamedDecl *D) {
  const auto *V = dyn_cast<VarDecl>(D);
  bool HasSymbol = V ? V->hasGlobalStorage() : isa<FunctionDecl, CXXRecordDecl>(D);
  if (!IsFollowing || !HasSymbol || !D->isExternallyVisible())
    return D->getCanonicalDecl();
  return &*Identities.insert(fileOf(D->getASTContext()).symbolOf(D)).first;
}

const clang::Expr *OtherFiles::valueOf(link::Export::Kind Is, const NamedDecl *D) {
  SourceFile &File = fileOf(D->getASTContext());
  if (&File == &Own)
    return exportedValue(Is, D);
  const auto *First = cast<NamedDecl>(D->getCanonicalDecl());
  ArrayRef<const NamedDecl *> All = File.declarations().getArrayRef();
  const auto *Place = llvm::find(All, First);
  if (Place == All.end())
    return nullptr;
  link::Export Needed = {Indices.at(&D->getASTContext()), Is,
                         static_cast<uint32_t>(Place - All.begin()),
                         First->getLocation().getRawEncoding()};
  const auto *V = dyn_cast<VarDecl>(D);
  bool IsOfThread = Is == link::Export::Kind::Result || (V && V->getTLSKind() != VarDecl::TLS_None);
  const clang::Expr *Source = importedValue(Own.Clang.getASTContext(), Needed, IsOfThread);
  Offered[Source] = Needed;
  return Source;
}

void OtherFiles::use(const clang::Expr *Source) {
  if (auto Entry = Offered.find(Source); Entry != Offered.end())
    Imports.insert(Entry->second);
}

SourceLocation OtherFiles::copyOf(const SourceManager &From, SourceLocation Where) {
  if (Where.isInvalid())
    return Where;
  auto [File, Offset] = From.getDecomposedLoc(From.getFileLoc(Where));
  llvm::MemoryBufferRef Text = From.getBufferOrFake(File);
  SourceManager &Sources = Own.Clang.getSourceManager();
  FileID &Copy = CopiedTexts[Text.getBufferStart()];
  if (Copy.isInvalid())
    Copy = Sources.createFileID(
        llvm::MemoryBuffer::getMemBufferCopy(Text.getBuffer(), Text.getBufferIdentifier()));
  return Sources.getComposedLoc(Copy, Offset);
}

Site OtherFiles::siteOf(const ASTContext &Ctx, SourceRange Range) {
  const SourceManager &From = Ctx.getSourceManager();
  if (&From == &Own.Clang.getSourceManager())
    return toSite(Range);
  return toSite({copyOf(From, Range.getBegin()), copyOf(From, Range.getEnd())});
}

} // namespace parloop
