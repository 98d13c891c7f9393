// Shows that iterations touch different memory, where the body is not lowered.
//
//   out[i] = f(in[i + 1])    two containers own different elements, unless they are one
//   rows[i].resize(n)        and so do the containers in those elements
//   c[i * n + j], j < n      each iteration stays within one stride
//   p[i] = q[i + 1]          pointers may lead anywhere that has their type, so a launch tests them
#include "compiler/frontend/host/HostBody.h"

#include "compiler/frontend/host/Library.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace parloop::host {
namespace {

enum class Relation : uint8_t {
  Apart,
  Conflict,
  ThroughPointers, ///< That depends on where a pointer leads.
};

class Checker {
public:
  Checker(const MarkedLoop &Marked, LocalVariables &Locals, bool StrictAliasing, HostBody &Body)
      : Marked(Marked), Locals(Locals), StrictAliasing(StrictAliasing), Body(Body),
        Ctx(Marked.Function->getASTContext()) {}

  /// Of a write and another access, in different iterations.
  bool areApart(const Place &Written, const Place &Other, bool IsAlwaysWritten = false);

private:
  Number extreme(Number N, bool IsHigh) const;
  bool areOwn(const Number &A, const Number &B) const;
  Relation compare(ArrayRef<Step> A, ArrayRef<Step> B) const;
  bool isOutOfReach(const Place &Target, const Place &From) const;
  bool staysOutOf(const Place &From, const Place &Target, bool IsInArray);
  std::optional<Region> regionOf(const Place &At, size_t Position) const;
  void addHazard(Hazard New);
  bool areRowsApart(const Place &Written, const Place &Other);

  const MarkedLoop &Marked;
  LocalVariables &Locals;
  const bool StrictAliasing;
  HostBody &Body;
  ASTContext &Ctx;
};

} // namespace

static bool isPositive(const Number &N) {
  return N.IsExact && !N.Terms.empty() &&
         llvm::all_of(N.Terms, [](const auto &Term) { return Term.second > 0; });
}

/// Over the inner loops. Their strides are extents, which are positive if those loops run at all.
Number Checker::extreme(Number N, bool IsHigh) const {
  while (std::optional<unsigned> Id = innermostOf(N, Body.Seen)) {
    Number Stride = N.coefficientOf(*Id);
    bool Ascends = isPositive(Stride);
    if (N.degreeOf(*Id) > 1 || (!Ascends && !isPositive(Stride * Number::constant(-1))))
      return Number::inexact(Variation::Data);
    const auto &[Low, High] = *Body.Seen.Symbols[*Id].Range;
    N = N.substitute(*Id, Ascends == IsHigh ? High : Low);
  }
  return N;
}

/// Whether two subscripts differ whenever their iterations do.
bool Checker::areOwn(const Number &A, const Number &B) const {
  if (!A.IsExact || !B.IsExact || A.degreeOf(Number::Iteration) != 1)
    return false;
  Number Stride = A.coefficientOf(Number::Iteration);
  if (!isPositive(Stride))
    Stride = Stride * Number::constant(-1);
  // A stride that is out of any array's reach is meant to wrap around.
  constexpr int64_t MaxScale = 1 << 24;
  if (llvm::any_of(Stride.Terms, [](const auto &Term) { return Term.second > MaxScale; }))
    return false;
  Number Ahead = Stride - (extreme(A, true) - extreme(B, false));
  Number Behind = Stride - (extreme(B, true) - extreme(A, false));
  auto IsSure = [](const Number &Room) { return Room.asConstant() > 0; };
  return !innermostOf(Stride, Body.Seen) && isPositive(Stride) && isPositive(Ahead) &&
         isPositive(Behind) && !Ahead.degreeOf(Number::Iteration) &&
         !Behind.degreeOf(Number::Iteration) &&
         A.coefficientOf(Number::Iteration) == B.coefficientOf(Number::Iteration) &&
         extreme(A, false).coefficientOf(Number::Iteration) == A.coefficientOf(Number::Iteration) &&
         (IsSure(Ahead) || IsSure(Behind));
}

static bool hasPointer(ArrayRef<Step> Steps) {
  return llvm::any_of(Steps, [](const Step &S) { return S.Is == Step::Pointee; });
}

/// For the steps that follow one and the same object.
Relation Checker::compare(ArrayRef<Step> A, ArrayRef<Step> B) const {
  for (bool IsSame = true; !A.empty() && !B.empty();) {
    const Step &Left = A.front(), &Right = B.front();
    // Two pointers need not be a whole number of rows apart.
    if ((Left.Is == Step::Pointee || Right.Is == Step::Pointee) && (!IsSame || Left.Is != Right.Is))
      break;
    // The same `void *` may be cast to several types.
    if (Left.Is == Step::Pointee && !Left.Ty.isNull() && !Right.Ty.isNull() &&
        !Ctx.hasSameUnqualifiedType(Left.Ty, Right.Ty))
      return Relation::Conflict;
    bool IsFixed = Left.Index.isFixed() && Right.Index.isFixed();
    A = A.drop_front();
    B = B.drop_front();
    if (((IsFixed || Left.Is != Right.Is) && diverge(Left, Right)) ||
        (Left.hasIndex() && Left.Is == Right.Is && areOwn(Left.Index, Right.Index)))
      return hasPointer(A) || hasPointer(B) ? Relation::ThroughPointers : Relation::Apart;
    if (Left.Is != Right.Is || Left.Declaration != Right.Declaration)
      return Relation::Conflict;
    IsSame &= IsFixed && isSameStep(Left, Right);
  }
  return hasPointer(A) || hasPointer(B) ? Relation::ThroughPointers : Relation::Conflict;
}

/// The last step that may lead to any object of its type, or else the first.
static size_t anchorOf(const Place &At) {
  size_t Position = At.Steps.size() - 1;
  while (Position != 0 && At.Steps[Position].Is != Step::Pointee)
    --Position;
  return Position;
}

static bool mayBeSame(QualType A, QualType B, const ASTContext &Ctx) {
  if (A.isNull() || B.isNull() || A->isVoidType() || A->isCharType() || A->isStdByteType())
    return true;
  if (A->isIntegralOrEnumerationType() && B->isIntegralOrEnumerationType())
    return Ctx.getTypeSize(A) == Ctx.getTypeSize(B);
  const CXXRecordDecl *Left = A->getAsCXXRecordDecl(), *Right = B->getAsCXXRecordDecl();
  if (Left && Right && Left != Right && Left->hasDefinition() && Right->hasDefinition())
    return Left->isDerivedFrom(Right) || Right->isDerivedFrom(Left);
  return Ctx.hasSimilarType(A, B) || (A->isPointerType() && B->isPointerType());
}

/// Whether a part of \p Whole may be a \p T. With \p IsAway, only a part that it has allocated.
static bool mayHold(QualType Whole, QualType T, bool IsAway, const ASTContext &Ctx,
                    unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 8;
  if (Whole.isNull() || Depth == MaxDepth)
    return Depth != MaxDepth;
  auto Holds = [&](QualType Part, bool StillAway) {
    return (!StillAway && mayBeSame(T, Part, Ctx)) || mayHold(Part, T, StillAway, Ctx, Depth + 1);
  };
  if (hasElementsInside(Whole) || Whole->isAnyComplexType())
    return Holds(Whole->isAnyComplexType() ? complexPartOf(Whole) : elementTypeOf(Whole), IsAway);
  const RecordDecl *Record = Whole->getAsRecordDecl();
  if (!Record)
    return false;
  const auto *Template = dyn_cast<ClassTemplateSpecializationDecl>(Record);
  if (Template && isLibrary(Record) && !Whole.isTriviallyCopyableType(Ctx))
    return llvm::any_of(typeArgumentsOf(Whole), [&](QualType Part) { return Holds(Part, false); });
  const auto *Class = dyn_cast<CXXRecordDecl>(Record);
  return llvm::any_of(Record->fields(), [&](auto *F) { return Holds(F->getType(), IsAway); }) ||
         (Class && llvm::any_of(Class->bases(), [&](const CXXBaseSpecifier &Base) {
            return Holds(Base.getType(), IsAway);
          }));
}

/// Whether the pointer or the reference in \p From cannot have been given the address of \p Target.
bool Checker::isOutOfReach(const Place &Target, const Place &From) const {
  const auto *V = dyn_cast_or_null<VarDecl>(Target.root().Declaration);
  const auto *Source = dyn_cast_or_null<VarDecl>(From.root().Declaration);
  // A constant table has no address in it that the program has worked out.
  if (Source && Source->hasGlobalStorage() &&
      Ctx.getBaseElementType(Source->getType()).isConstQualified() && Source->hasInit() &&
      Source->getInit()->isConstantInitializer(Ctx, false) && anchorOf(From) != 0 &&
      !hasPointer(ArrayRef(From.Steps).take_front(anchorOf(From))) && V &&
      Target.root().Is == Step::Named && !hasPointer(Target.Steps) &&
      (V->hasLocalStorage() || !V->getType().isTriviallyCopyableType(Ctx)))
    return true;
  if (!V || Target.root().Is != Step::Named || hasPointer(Target.Steps))
    return false;
  bool StaysConst = llvm::none_of(Target.Steps, [](const Step &S) {
    return isLibraryClass(S.Ty, "unique_ptr") ||
           (S.Is == Step::Member && cast<FieldDecl>(S.Declaration)->isMutable());
  });
  if (StaysConst && Ctx.getBaseElementType(V->getType()).isConstQualified())
    return true;
  if (!V->hasLocalStorage() || V->getDeclContext() != Marked.Function)
    return false;
  // The caller knows nothing of this function's variables.
  bool IsFromCaller = From.isOutside() && anchorOf(From) <= 1 &&
                      (!Source || isa<ParmVarDecl>(Source)) &&
                      (!Source || !Locals.uses().isAssigned(Source) || anchorOf(From) == 0) &&
                      (anchorOf(From) == 0 || (Source && !Locals.uses().escaping(Source)));
  return Locals.uses().escaping(V) == 0 ||
         (IsFromCaller && V->getType().isTriviallyCopyableType(Ctx));
}

/// The block of memory that has step \p Position of \p At in it.
std::optional<Region> Checker::regionOf(const Place &At, size_t Position) const {
  while (Position != 0 &&
         (!At.Steps[Position].hasIndex() || hasElementsInside(At.Steps[Position - 1].Ty)))
    --Position;
  bool IsVector = Position != 0 && At.Steps[Position].Is == Step::Element &&
                  startsWithPointer(At.Steps[Position - 1].Ty, true);
  return host::regionOf(At.prefix(Position + 1), Position != 0 && !IsVector, Marked, Body.Seen);
}

void Checker::addHazard(Hazard New) {
  if (llvm::none_of(Body.Hazards, [&](const Hazard &H) {
        return (H.First == New.First && H.Second == New.Second) ||
               (H.First == New.Second && H.Second == New.First);
      }))
    Body.Hazards.push_back(std::move(New));
}

/// For `a[i][j]` and `a[k][j]`, where a launch can tell whether any `i` is `k`.
bool Checker::areRowsApart(const Place &Written, const Place &Other) {
  auto [Left, Right] = std::ranges::mismatch(Written.Steps, Other.Steps, isSameStep);
  size_t Length = Left - Written.Steps.begin() + 1;
  if (Left == Written.Steps.end() || Right == Other.Steps.end() || !Left->hasIndex() ||
      Left->Is != Right->Is || !Right->Index.isFixed() || Left->Ty.isNull() || Right->Ty.isNull() ||
      !Left->Index.degreeOf(Number::Iteration) ||
      !Ctx.hasSameUnqualifiedType(Left->Ty, Right->Ty) || Left->Ty->isScalarType())
    return false;
  std::optional<Region> Rows = host::regionOf(Written.prefix(Length), true, Marked, Body.Seen);
  std::optional<Region> Row = host::regionOf(Other.prefix(Length), true, Marked, Body.Seen);
  if (!Rows || !Row || hasPointer(ArrayRef(Written.Steps).drop_front(Length)) ||
      hasPointer(ArrayRef(Other.Steps).drop_front(Length)))
    return false;
  addHazard(
      {*Rows, *Row, "an iteration changes the element of '" + Other.name() + "' that all use"});
  return true;
}

/// Whether the last pointer or reference in \p From leads to no part of \p Target that matters.
/// With \p IsInArray, it is known to lead to an array.
bool Checker::staysOutOf(const Place &From, const Place &Target, bool IsInArray) {
  size_t Anchor = anchorOf(From);
  if (From.Steps[Anchor].Is == Step::Named || isOutOfReach(Target, From))
    return true;
  QualType T = StrictAliasing ? From.Steps[Anchor].Ty : QualType();
  // The values in the nodes of a map are in no array.
  auto IsOfNodes = [&](QualType Own) {
    return IsInArray && !T.isNull() && T->isArithmeticType() && !T->isCharType() &&
           isLibraryClass(Own, "map multimap unordered_map unordered_multimap") &&
           llvm::none_of(typeArgumentsOf(Own), [&](QualType Part) {
             return mayHold(Part, T, /*IsAway=*/false, Ctx) && !isLibraryClass(Part, "allocator");
           });
  };
  if (llvm::any_of(llvm::drop_begin(Target.Steps, anchorOf(Target)),
                   [&](const Step &S) { return IsOfNodes(S.Ty); }))
    return true;
  if (mayHold(Target.type(), T, /*IsAway=*/true, Ctx))
    return false;
  for (size_t Position = anchorOf(Target); Position < Target.Steps.size(); ++Position) {
    QualType Own = Target.Steps[Position].Ty;
    bool IsLast = Position + 1 == Target.Steps.size();
    bool TypesDiffer =
        !mayBeSame(T, Own, Ctx) && !(IsLast && mayHold(Own, T, /*IsAway=*/false, Ctx));
    // A store may give a block of the heap a new type, so pointers are compared if they can be.
    bool MayChangeType = From.Steps[Anchor].Is == Step::Pointee && !T.isNull() &&
                         Target.Steps[Position].Is == Step::Pointee && !Own.isNull() &&
                         T->isScalarType() && Own->isScalarType();
    if (Target.Steps[Position].Is == Step::Header || (TypesDiffer && !MayChangeType))
      continue;
    if (!T.isNull() && !Own.isNull() && Ctx.hasSameUnqualifiedType(T, Own) &&
        compare(ArrayRef(From.Steps).drop_front(Anchor + 1),
                ArrayRef(Target.Steps).drop_front(Position + 1)) == Relation::Apart)
      continue;
    std::optional<Region> First = regionOf(From, Anchor), Second = regionOf(Target, Position);
    if (First && Second && First->Within.key() != Second->Within.key())
      addHazard({*First, *Second, "'" + From.name() + "' and '" + Target.name() + "' overlap"});
    else if (!TypesDiffer)
      return false;
  }
  return true;
}

bool Checker::areApart(const Place &Written, const Place &Other, bool IsAlwaysWritten) {
  if (isSameStep(Written.root(), Other.root()))
    if (Relation Known =
            compare(ArrayRef(Written.Steps).drop_front(), ArrayRef(Other.Steps).drop_front());
        Known != Relation::ThroughPointers)
      return Known == Relation::Apart || areRowsApart(Written, Other);
  // Of two paths from one variable, the one without a pointer has been compared already.
  bool HasOneRoot = isSameStep(Written.root(), Other.root());
  // Each iteration has another element, so there are several.
  const Number &Index = Written.Steps[anchorOf(Written)].Index;
  bool IsInArray = IsAlwaysWritten && areOwn(Index, Index);
  return ((HasOneRoot && !hasPointer(Written.Steps)) || staysOutOf(Written, Other, IsInArray)) &&
         ((HasOneRoot && !hasPointer(Other.Steps)) || staysOutOf(Other, Written, false));
}

/// How many iterations after \p A is reached \p B is the same place, or 0 if that is not plain.
static int64_t distanceOf(const Place &A, const Place &B) {
  constexpr int64_t Furthest = 16;
  auto [Left, Right] = std::ranges::mismatch(A.Steps, B.Steps, isSameStep);
  if (Left == A.Steps.end() || Right == B.Steps.end() || !Left->hasIndex() || Left->Is != Right->Is)
    return 0;
  Number Stride = Left->Index.coefficientOf(Number::Iteration), Gap = Left->Index - Right->Index;
  auto [RestOfA, RestOfB] =
      std::ranges::mismatch(Left + 1, A.Steps.end(), Right + 1, B.Steps.end(), isSameStep);
  if (!Gap.IsExact || Stride.Terms.empty() ||
      (RestOfA != A.Steps.end() && RestOfB != B.Steps.end()))
    return 0;
  for (int64_t Distance = -Furthest; Distance <= Furthest; ++Distance)
    if (Gap.Terms == (Stride * Number::constant(Distance)).Terms)
      return Distance;
  return 0;
}

void checkNeighbours(ArrayRef<const Access *> Data, HostBody &Body) {
  for (const Access *Write : Data) {
    if (Write->Does == Access::Read || Write->IsOpaque || Write->IsConditional)
      continue;
    for (const Access *Other : Data)
      if (int64_t Distance = distanceOf(Write->At, Other->At); Distance && !Body.Refused)
        Body.Refused =
            Refusal{Reason::CarriedElement, Write->At.name(), siteOf(*Write),
                    siteOf(*Other),         Distance,         Other->Does != Access::Read};
  }
}

void checkIndependence(const MarkedLoop &Marked, LocalVariables &Locals,
                       ArrayRef<const Access *> Data, bool StrictAliasing, HostBody &Body) {
  constexpr size_t MaxPairs = 1'000'000;
  Checker Check(Marked, Locals, StrictAliasing, Body);
  auto Fail = [&](const Place &Written, const Place &Other, const Access *At) {
    std::string Clause = Written.name() == Other.name()
                             ? "its iterations may share elements of '" + Written.name() + "'"
                             : "'" + Other.name() + "' may overlap '" + Written.name() + "'";
    Body.Unchecked = {Clause, At && At->Where ? toSite(At->Where->getSourceRange()) : Site()};
  };
  size_t Pairs = 0;
  for (const Access *Write : Data)
    for (const Access *Other : Write->Does == Access::Read ? ArrayRef<const Access *>() : Data)
      if (!(Body.Atomic.contains(Write->Via) && Body.Atomic.contains(Other->Via) &&
            overlap(Write->At, Other->At)) &&
          (++Pairs > MaxPairs || !Check.areApart(Write->At, Other->At, !Write->IsConditional)))
        return Fail(Write->At, Other->At, Other);
  // The program's own copy of a variable is out of date while the loop runs.
  for (const Variable &V : Body.Variables) {
    for (const Access *Other : Data)
      if (!Check.areApart(V.At, Other->At))
        return Fail(V.At, Other->At, Other);
    for (const Variable &Other : Body.Variables)
      if (&Other < &V && !Check.areApart(V.At, Other.At))
        return Fail(V.At, Other.At, nullptr);
  }
}

} // namespace parloop::host
