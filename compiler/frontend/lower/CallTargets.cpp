#include "compiler/frontend/lower/CallTargets.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/CXXInheritance.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/RecordLayout.h"
#include "clang/AST/VTableBuilder.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace parloop {

/// Functions whose address this file never takes only fill a list up to this length.
static constexpr size_t MostFarFetched = 16;
static constexpr unsigned MostAttempts = 12;

ItaniumVTableContext *virtualTables(ASTContext &Ctx) {
  auto *Tables = dyn_cast<ItaniumVTableContext>(Ctx.getVTableContext());
  return Tables && Tables->isPointerLayout() ? Tables : nullptr;
}

/// Those of the subobjects of class \p Base, or of all.
static SmallVector<AddressPoint> pointsIn(const CXXRecordDecl *Class, const CXXRecordDecl *Base) {
  const VTableLayout &Layout = virtualTables(Class->getASTContext())->getVTableLayout(Class);
  SmallVector<AddressPoint> Points;
  for (const auto &[Part, At] : Layout.getAddressPoints())
    if (!Base || declaresSameEntity(Part.getBase(), Base))
      Points.push_back({Class, 8 * (Layout.getVTableOffset(At.VTableIndex) + At.AddressPointIndex),
                        Part.getBaseOffset().getQuantity()});
  std::ranges::sort(Points, {}, &AddressPoint::InObject);
  Points.erase(std::ranges::unique(Points, {}, &AddressPoint::InObject).begin(), Points.end());
  return Points;
}

SmallVector<AddressPoint> addressPointsOf(const CXXRecordDecl *Class) {
  return pointsIn(Class, nullptr);
}

class VisibleTargets::Finder : public DynamicRecursiveASTVisitor {
public:
  explicit Finder(VisibleTargets &Found) : Found(Found) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  bool TraverseTypeLoc(TypeLoc, bool) override { return true; }

  bool TraverseDecl(Decl *D) override {
    if (const auto *Context = dyn_cast_or_null<DeclContext>(D);
        Context && Context->isDependentContext())
      return true;
    if (const auto *F = dyn_cast_or_null<FunctionDecl>(D)) {
      if (!F->doesThisDeclarationHaveABody() || F->isConsteval())
        return true;
      bool IsExported = Found.Ctx.GetGVALinkageForFunction(F) == GVA_StrongExternal;
      if (!IsExported && !F->isUsed())
        return true;
      Found.HasMain |= F->isMain();
      if (IsExported && !F->isCXXInstanceMember())
        Found.Exported.insert(F->getCanonicalDecl());
    }
    return DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitCXXRecordDecl(CXXRecordDecl *Class) override {
    if (Class->isCompleteDefinition() && !Class->isInvalidDecl() && Class->isPolymorphic() &&
        !Class->isAbstract())
      Found.Classes.insert(Class);
    return true;
  }

  bool VisitCallExpr(CallExpr *E) override {
    if (const auto *Name = dyn_cast<DeclRefExpr>(E->getCallee()->IgnoreParenImpCasts()))
      Callees.insert(Name);
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *E) override {
    const auto *F = dyn_cast<FunctionDecl>(E->getDecl());
    if (!Callees.erase(E) && F && !E->isNonOdrUse() && !F->isImmediateFunction() &&
        !F->isDependentContext())
      Found.Taken.insert(F->getCanonicalDecl());
    return true;
  }

private:
  VisibleTargets &Found;
  llvm::DenseSet<const DeclRefExpr *> Callees;
};

void VisibleTargets::search() {
  if (!std::exchange(IsSearched, true))
    Finder(*this).TraverseDecl(Ctx.getTranslationUnitDecl());
}

static bool isSameOrDerived(const CXXRecordDecl *Class, const CXXRecordDecl *Base) {
  return declaresSameEntity(Class, Base) || (Class->hasDefinition() && Class->isDerivedFrom(Base));
}

std::vector<CallTarget> VisibleTargets::ofPointer(QualType T, const CXXRecordDecl *Class) {
  search();
  auto Fits = [&](const FunctionDecl *F) {
    const auto *Owner = F->isCXXInstanceMember() ? cast<CXXMethodDecl>(F)->getParent() : nullptr;
    if (Class && Owner ? !isSameOrDerived(Class, Owner) && !isSameOrDerived(Owner, Class)
                       : Class != Owner)
      return false;
    return Ctx.getLangOpts().CPlusPlus
               ? Ctx.hasSameFunctionTypeIgnoringExceptionSpec(T, F->getType())
               : Ctx.typesAreCompatible(T, F->getType());
  };
  std::vector<CallTarget> Targets;
  for (const FunctionDecl *F : llvm::make_filter_range(Taken, Fits))
    Targets.push_back({F});
  // A program's main file mostly picks its own functions.
  if (!HasMain || Targets.empty())
    for (const FunctionDecl *F : Exported)
      if (Targets.size() < MostFarFetched && !Taken.contains(F) && !F->isMain() && Fits(F))
        Targets.push_back({F});
  return Targets;
}

ArrayRef<const FunctionDecl *> VisibleTargets::taken() {
  search();
  return Taken.getArrayRef();
}

static bool isMadeHere(const CXXRecordDecl *Class) {
  return llvm::any_of(Class->ctors(), [](const CXXConstructorDecl *C) { return C->isUsed(); });
}

SmallVector<const CXXRecordDecl *> VisibleTargets::derivedFrom(const CXXRecordDecl *Base) {
  if (!virtualTables(Ctx))
    return {};
  search();
  SmallVector<const CXXRecordDecl *> Derived(llvm::make_filter_range(
      Classes, [&](const CXXRecordDecl *Other) { return isSameOrDerived(Other, Base); }));
  moveToFront(Derived, isMadeHere);
  return Derived;
}

/// Reads the tables as the call and the thunk would.
static CallTarget targetAt(AddressPoint Point, const CXXMethodDecl *Method) {
  ItaniumVTableContext &Tables = *virtualTables(Method->getASTContext());
  const VTableLayout &Layout = Tables.getVTableLayout(Point.Class);
  const auto *Destructor = dyn_cast<CXXDestructorDecl>(Method->getCanonicalDecl());
  uint64_t Slot = Point.InTables / 8 +
                  Tables.getMethodVTableIndex(Destructor ? GlobalDecl(Destructor, Dtor_Complete)
                                                         : GlobalDecl(Method->getCanonicalDecl()));
  const VTableComponent &Entry = Layout.vtable_components()[Slot];
  if (Entry.getKind() != VTableComponent::CK_FunctionPointer &&
      Entry.getKind() != VTableComponent::CK_CompleteDtorPointer)
    return {};
  CallTarget Target = {Entry.getFunctionDecl()->getCanonicalDecl(), {Point}};
  for (const auto &[At, Thunk] : Layout.vtable_thunks()) {
    if (At != Slot)
      continue;
    Target.Returned = Thunk.Return;
    Target.ThisOffset = Thunk.This.NonVirtual;
    int64_t Stored = Thunk.This.Virtual.Itanium.VCallOffsetOffset;
    if (!Stored)
      break;
    SmallVector<AddressPoint> All = addressPointsOf(Point.Class);
    auto *Moved =
        std::ranges::find(All, Point.InObject + Target.ThisOffset, &AddressPoint::InObject);
    if (Moved == All.end())
      return {};
    Target.ThisOffset +=
        Layout.vtable_components()[(Moved->InTables + Stored) / 8].getVCallOffset().getQuantity();
  }
  return Target;
}

std::vector<CallTarget> VisibleTargets::ofMethod(const CXXMethodDecl *Method,
                                                 const CXXRecordDecl *Class) {
  std::vector<CallTarget> Targets;
  for (const CXXRecordDecl *Complete : derivedFrom(Class))
    for (AddressPoint Point : pointsIn(Complete, Method->getParent())) {
      CallTarget New = targetAt(Point, Method);
      if (!New.Function || (!New.Function->hasBody() && !Others.definitionOf(New.Function)))
        continue;
      New.IsEmitted =
          isMadeHere(Complete) || !New.Function->hasBody() ||
          Ctx.GetGVALinkageForFunction(New.Function->getDefinition()) == GVA_StrongExternal;
      auto Same = llvm::find_if(Targets, [&](const CallTarget &Old) {
        return Old.Function == New.Function && Old.ThisOffset == New.ThisOffset &&
               Old.Returned == New.Returned;
      });
      Same == Targets.end() ? Targets.push_back(std::move(New)) : Same->Points.push_back(Point);
    }
  return Targets;
}

/// Where an object of \p Class has its \p Base, if that is public and there is only one.
static std::optional<int64_t> offsetOfBase(const CXXRecordDecl *Class, const CXXRecordDecl *Base) {
  if (declaresSameEntity(Class, Base))
    return 0;
  ASTContext &Ctx = Class->getASTContext();
  CXXBasePaths Paths;
  if (!Class->isDerivedFrom(Base, Paths) || Paths.isAmbiguous(Ctx.getCanonicalTagType(Base)) ||
      Paths.front().Access != AS_public)
    return std::nullopt;
  CharUnits Offset;
  for (const CXXBasePathElement &Step : Paths.front()) {
    const CXXRecordDecl *Next = Step.Base->getType()->getAsCXXRecordDecl();
    Offset = Step.Base->isVirtual()
                 ? Ctx.getASTRecordLayout(Class).getVBaseClassOffset(Next)
                 : Offset + Ctx.getASTRecordLayout(Step.Class).getBaseClassOffset(Next);
  }
  return Offset.getQuantity();
}

std::vector<std::pair<AddressPoint, std::optional<int64_t>>>
VisibleTargets::ofCast(const CXXRecordDecl *From, const CXXRecordDecl *To) {
  std::vector<std::pair<AddressPoint, std::optional<int64_t>>> Cases;
  for (const CXXRecordDecl *Complete : derivedFrom(From)) {
    std::optional<int64_t> Target = offsetOfBase(Complete, To ? To : Complete);
    // Private and repeated bases have rules of their own, which are left to the original loop.
    if (!offsetOfBase(Complete, From) || (!Target && isSameOrDerived(Complete, To)))
      continue;
    for (AddressPoint Point : pointsIn(Complete, From))
      Cases.emplace_back(Point, Target ? std::optional(*Target - Point.InObject) : std::nullopt);
  }
  return Cases;
}

std::vector<CallTarget> TargetChoice::ofPointer(ASTContext &Ctx, QualType T,
                                                const CXXRecordDecl *Class) {
  std::vector<CallTarget> Targets = visibleIn(Ctx).ofPointer(T, Class);
  if (Class)
    return Targets;
  llvm::DenseSet<const void *> Known;
  for (const CallTarget &Target : Targets)
    Known.insert(Others.identityOf(Target.Function));
  for (ASTContext *Other : Others.pointingTo(Ctx, T)) {
    std::string Wanted = Others.fileOf(Ctx).nameOf(T);
    for (const FunctionDecl *F : visibleIn(*Other).taken())
      if (!F->isCXXInstanceMember() && F->getType()->isFunctionProtoType() &&
          Others.fileOf(*Other).nameOf(F->getType()) == Wanted &&
          Known.insert(Others.identityOf(F)).second)
        Targets.push_back({F});
  }
  return Targets;
}

std::vector<CallTarget> TargetChoice::ofMethod(const CXXMethodDecl *Method,
                                               const CXXRecordDecl *Class) {
  std::vector<CallTarget> Targets = visibleIn(Class->getASTContext()).ofMethod(Method, Class);
  for (auto [Same, Base] : Others.overridersOf(Method, Class)) {
    llvm::DenseSet<const void *> Known;
    for (const CallTarget &Target : Targets)
      for (AddressPoint Point : Target.Points)
        Known.insert(Others.identityOf(Point.Class));
    for (CallTarget &Target : visibleIn(Base->getASTContext()).ofMethod(Same, Base)) {
      llvm::erase_if(Target.Points, [&](AddressPoint Point) {
        return Known.contains(Others.identityOf(Point.Class));
      });
      if (!Target.Points.empty())
        Targets.push_back(std::move(Target));
    }
  }
  return Targets;
}

void TargetChoice::narrow(std::vector<CallTarget> &Targets) const {
  // Each address that is tested is a parameter of the kernel.
  size_t Room = MostTargets;
  llvm::erase_if(Targets, [&](CallTarget &Target) {
    if (!Room || RuledOut.contains(Target.Function))
      return true;
    Target.Points.truncate(std::min(Target.Points.size(), Room));
    Room -= std::max<size_t>(Target.Points.size(), 1);
    return false;
  });
}

void TargetChoice::note(const CallTarget &Target, ArrayRef<Stmt> Code, Site Where, size_t Count) {
  if (Count < 2)
    return;
  MostNoted = std::max(MostNoted, Count);
  walk(Code, [&](const Stmt &S) {
    if (S.Where && S.Where.Begin != Where.Begin)
      Owners[S.Where.Begin].insert(Target.Function->getCanonicalDecl());
  });
}

bool TargetChoice::learnFrom(Refusal &Why) {
  if (First && Why.Why == Reason::IndirectCall)
    Why = *First;
  if (!First && MostNoted)
    First = Why;
  if (++Attempts >= MostAttempts)
    return false;
  size_t Before = RuledOut.size(), Noted = std::exchange(MostNoted, 0);
  for (Site Where : {Why.First, Why.Second})
    if (RuledOut.size() == Before)
      RuledOut.insert_range(Owners.lookup(Where.Begin));
  Owners.clear();
  if (RuledOut.size() != Before)
    return true;
  if (!Noted ||
      !llvm::is_contained({Reason::TooLarge, Reason::TooDeep, Reason::TooManyArguments}, Why.Why))
    return false;
  MostTargets = Noted / 2;
  return true;
}

} // namespace parloop
