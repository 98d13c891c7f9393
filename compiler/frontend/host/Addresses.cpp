#include "compiler/frontend/host/Addresses.h"

#include "compiler/frontend/host/Library.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace parloop::host {

std::optional<uint64_t> offsetOf(const ValueDecl *Field, QualType Record) {
  const ASTContext &Ctx = Field->getASTContext();
  const RecordDecl *Class = Record.isNull() ? nullptr : Record->getAsRecordDecl();
  if (!Class || cast<FieldDecl>(Field)->isBitField())
    return std::nullopt;
  if (declaresSameEntity(Class, cast<FieldDecl>(Field)->getParent()))
    return Ctx.getFieldOffset(Field) / 8;
  if (const auto *Derived = dyn_cast<CXXRecordDecl>(Class))
    for (const CXXBaseSpecifier &Base : Derived->bases())
      if (std::optional<uint64_t> Inner = offsetOf(Field, Base.getType());
          Inner && !Base.isVirtual())
        return *Inner + Ctx.getASTRecordLayout(Class)
                            .getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
                            .getQuantity();
  return std::nullopt;
}

bool hasElementsInside(QualType T) { return T->isArrayType() || isLibraryClass(T, "array"); }

static bool isComputable(const Number &N, const MarkedLoop &Marked, const Effects &Seen) {
  return N.IsExact && llvm::all_of(N.Terms, [&](const auto &Term) {
           return llvm::all_of(Term.first, [&](unsigned Id) {
             const std::optional<Place> &Source = Seen.Symbols[Id].Source;
             // Nothing says that a pointer on the way to it is valid.
             return Id == Number::Iteration ||
                    (Source && isAddressable(*Source, Marked, Seen) &&
                     llvm::all_of(llvm::drop_begin(Source->Steps),
                                  [](const Step &S) { return S.Is == Step::Member; }));
           });
         });
}

bool isAddressable(const Place &At, const MarkedLoop &Marked, const Effects &Seen) {
  const auto *V = dyn_cast_or_null<VarDecl>(At.root().Declaration);
  bool IsNameable = At.root().Spelling || Seen.Named.contains(At.root().Declaration) ||
                    (V ? !V->isLocalVarDeclOrParm() ||
                             (V->getDeclContext() == Marked.Function && V->hasLocalStorage())
                       : !At.root().Declaration && !isLambdaCallOperator(Marked.Function));
  if (!At.isOutside() || !IsNameable || At.root().Ty.isNull())
    return false;
  for (const auto &[Before, Next] : llvm::zip(At.Steps, llvm::drop_begin(At.Steps))) {
    if (Next.Ty.isNull() || Next.Ty->isIncompleteType() || !Next.Ty->isConstantSizeType())
      return false;
    bool IsKnown = Next.Is == Step::Member
                       ? offsetOf(Next.Declaration, Before.Ty).has_value()
                       : Next.hasIndex() && isComputable(Next.Index, Marked, Seen) &&
                             (hasElementsInside(Before.Ty) || Before.Ty->isPointerType() ||
                              Before.Ty->isReferenceType() || startsWithPointer(Before.Ty, false));
    if (!IsKnown)
      return false;
  }
  return true;
}

std::optional<unsigned> innermostOf(const Number &N, const Effects &Seen) {
  std::optional<unsigned> Last;
  for (const auto &[Factors, Scale] : N.Terms)
    for (unsigned Id : Factors)
      if (Seen.Symbols[Id].Range)
        Last = std::max(Last.value_or(0), Id);
  return Last;
}

static bool addCorners(const Number &N, const Effects &Seen, std::vector<Number> &Corners) {
  constexpr size_t MaxCorners = 32;
  std::optional<unsigned> Id = innermostOf(N, Seen);
  if (!N.IsExact || N.degreeOf(Id.value_or(Number::Iteration)) > 1 || Corners.size() > MaxCorners)
    return false;
  if (!Id) {
    Corners.push_back(N);
    return true;
  }
  const auto &[Low, High] = *Seen.Symbols[*Id].Range;
  return addCorners(N.substitute(*Id, Low), Seen, Corners) &&
         addCorners(N.substitute(*Id, High), Seen, Corners);
}

std::optional<Region> regionOf(const Place &At, bool WithCorners, const MarkedLoop &Marked,
                               const Effects &Seen) {
  Region R = {At};
  Step &Last = R.Within.Steps.back();
  if (At.fixedLength() + 1 < At.Steps.size() || Last.Ty.isNull() || Last.Ty->isIncompleteType() ||
      !Last.Ty->isConstantSizeType() ||
      llvm::any_of(llvm::drop_end(At.Steps), std::mem_fn(&Step::hasIndex)))
    return std::nullopt;
  if (WithCorners && !addCorners(Last.Index, Seen, R.Corners))
    return std::nullopt;
  for (const Number &Corner : R.Corners) {
    Last.Index = Corner;
    if (!isAddressable(R.Within, Marked, Seen))
      return std::nullopt;
  }
  Last.Index = Number();
  return isAddressable(R.Within, Marked, Seen) ? std::optional(R) : std::nullopt;
}

} // namespace parloop::host
