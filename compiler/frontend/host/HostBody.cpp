#include "compiler/frontend/host/HostBody.h"

#include "compiler/frontend/host/Library.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace parloop::host {

/// Of what each chunk gets a copy of.
static constexpr int64_t MaxCopiedBytes = 16 << 20, MaxReducedBytes = 64 << 10;

namespace {

using Accesses = SmallVector<const Access *>;

class Sorter {
public:
  Sorter(const MarkedLoop &Marked, LocalVariables &Locals, const LoopOptions &Options,
         HostBody &Body)
      : Marked(Marked), Locals(Locals), Options(Options), Body(Body), Seen(Body.Seen),
        Ctx(Marked.Function->getASTContext()) {
    LoopParts Parts(Marked.Loop);
    for (const Stmt *Part :
         std::array<const Stmt *, 4>{Parts.Condition, Parts.Step, Parts.Element, Parts.Body})
      LoopUses.add(Part);
  }

  void run();

private:
  void addCounters();
  void sortOut(const Access &Write);
  std::optional<Variable> prepare(Variable::Role Is, const Place &At, const Accesses &Uses) const;
  bool add(std::optional<Variable> V, const Accesses &Uses);
  bool addTemporary(const Place &At, const Accesses &Uses);
  bool addScratch(const Place &At, const Accesses &Uses);
  bool addBuffer(const Place &Pointer, const Accesses &Uses);
  bool addReduction(const Place &At, Accesses Uses);
  bool makeAtomic(const Accesses &Uses);
  void doubtOverflow(const Accesses &Updates);
  bool mayTrust(const Access &Write, const Accesses &Uses) const;
  void checkCompanions();
  void checkTest();
  void lockLookups();
  Accesses overlapping(const Place &At) const;
  bool isDead(const Place &At) const;
  int64_t sizeOf(QualType T) const;
  void refuse(Reason Why, const Access &Write, const Access *Other = nullptr);

  const MarkedLoop &Marked;
  LocalVariables &Locals;
  VariableUses LoopUses;
  const LoopOptions &Options;
  HostBody &Body;
  Effects &Seen;
  const ASTContext &Ctx;
  /// The accesses that go to a chunk's own variables, and the writes that have been looked at.
  llvm::DenseSet<const Access *> Private, Sorted;
};

} // namespace

void Sorter::refuse(Reason Why, const Access &Write, const Access *Other) {
  if (!Body.Refused)
    Body.Refused = Refusal{Why, Write.At.name(), siteOf(Write), Other ? siteOf(*Other) : Site()};
}

/// Or -1, if it is not a constant.
int64_t Sorter::sizeOf(QualType T) const {
  return T.isNull() || T->isIncompleteType() || !T->isConstantSizeType()
             ? -1
             : Ctx.getTypeSizeInChars(T).getQuantity();
}

Accesses Sorter::overlapping(const Place &At) const {
  Accesses Found;
  for (const Access &A : Seen.Accesses)
    if (overlap(A.At, At))
      Found.push_back(&A);
  return Found;
}

bool Sorter::isDead(const Place &At) const {
  const auto *V = dyn_cast_or_null<VarDecl>(At.root().Declaration);
  if (!V || At.Steps.size() != 1 || At.root().Is != Step::Named || !V->hasLocalStorage() ||
      V->getDeclContext() != Marked.Function)
    return false;
  if (V->getType()->isScalarType() && Locals.uses().escaping(V) == LoopUses.escaping(V) &&
      !Locals.isReadAfter(Marked.Loop, V))
    return true;
  const auto *Made = dyn_cast_or_null<CXXConstructExpr>(V->getInit());
  return Locals.uses().all(V) == LoopUses.all(V) && !isa<ParmVarDecl>(V) &&
         (!V->hasInit() || (Made && Made->getConstructor()->isTrivial() && !Made->getNumArgs() &&
                            !Made->requiresZeroInitialization()));
}

/// Fails unless the loop itself names the place wherever it is used, and the stub can find it.
std::optional<Variable> Sorter::prepare(Variable::Role Is, const Place &At,
                                        const Accesses &Uses) const {
  Variable V = {Is, At};
  for (const Access *A : Uses) {
    if (A->At.Steps.size() < At.Steps.size() || !A->At.Steps[At.Steps.size() - 1].Spelling)
      return std::nullopt;
    V.Spellings.insert(A->At.Steps[At.Steps.size() - 1].Spelling);
  }
  // A pointer that the loop may never follow may be null.
  bool IsSafe = llvm::none_of(At.Steps, [](const Step &S) { return S.hasIndex(); }) ||
                !llvm::all_of(Uses, [](const Access *A) { return A->IsConditional; }) ||
                (At.Steps.size() == 2 && Is == Variable::Reduction && Uses[0]->Part &&
                 Uses[0]->Part->Is != Update::Extreme);
  if (!IsSafe || !isAddressable(At, Marked, Seen) || At.type().isVolatileQualified())
    return std::nullopt;
  return V;
}

bool Sorter::add(std::optional<Variable> V, const Accesses &Uses) {
  if (!V)
    return false;
  Private.insert_range(Uses);
  Body.Variables.push_back(std::move(*V));
  return true;
}

void Sorter::addCounters() {
  bool IsCounted = false;
  for (const Counter &C : Seen.Counters) {
    Accesses Uses = overlapping(C.At);
    // `count++` needs no stepping through the loop.
    if (llvm::all_of(Uses, [](const Access *A) { return A->Part && A->Does == Access::Modify; }))
      continue;
    std::optional<Variable> V = prepare(Variable::Counter, C.At, Uses);
    QualType T = C.At.type();
    if (!V || !(T.isTriviallyCopyableType(Ctx) || (isPointerLike(T) && !T.isDestructedType())))
      continue;
    V->Changes.insert_range(C.Steps);
    bool IsTested = llvm::any_of(Uses, [](const Access *A) { return A->IsInTest; });
    if (!IsTested && sizeOf(C.At.type()) < 4)
      Body.doubt("'" + C.At.name() + "' may wrap around", siteOf(*Uses[0]));
    IsCounted |= IsTested;
    add(V, Uses);
  }
  if (!IsCounted)
    Body.Refused = Refusal{Reason::NotCounted};
}

bool Sorter::addTemporary(const Place &At, const Accesses &Uses) {
  std::optional<Variable> V = prepare(Variable::Temporary, At, Uses);
  if (!V || llvm::any_of(Uses, [](const Access *A) { return A->IsExposed; }))
    return false;
  bool IsAlwaysSet = isCovered(At, Seen.AlwaysSet);
  if (!At.type().isTriviallyCopyableType(Ctx)) {
    V->Is = Variable::Container;
    if (!IsAlwaysSet || !isSelfContained(At.type()) || !emptyConstructorOf(At.type()) ||
        hasOwnOrder(At.type()))
      return false;
    // It keeps its buckets when it is cleared.
    if (At.type()->getAsRecordDecl()->getName().starts_with("unordered_"))
      Body.doubt("the order of '" + At.name() + "' depends on earlier iterations",
                 siteOf(*Uses[0]));
    return add(V, Uses);
  }
  auto IgnoresEnd = [&](const Access *A) {
    const Number &Index = A->At.last().Index;
    return A->Does == Access::Read &&
           (A->HasFixedLength || A->At.Steps.size() == At.Steps.size() || Index.asConstant() > 0 ||
            llvm::any_of(Index.Terms, [&](const auto &Term) {
              return llvm::any_of(Term.first, [&](unsigned Id) {
                return Seen.Symbols[Id].Range && Seen.Symbols[Id].Range->second.isFixed();
              });
            }));
  };
  if (auto Reader = llvm::find_if(Uses, IgnoresEnd);
      Reader != Uses.end() && llvm::any_of(Uses, [](const Access *A) { return A->IsText; }))
    Body.doubt("it may read past the string in '" + At.name() + "'", siteOf(**Reader));
  V->IsDead = isDead(At);
  bool AreAllSeen = llvm::all_of(Uses, [&](const Access *A) {
    return A->Does != Access::Overwrite || (A->Via && A->At.Steps.size() == At.Steps.size());
  });
  for (const Access *A : Uses) {
    if (AreAllSeen && !V->IsDead && A->Does == Access::Overwrite)
      V->Changes.insert(A->Via);
    if (A->IsCompanion && A->Part)
      V->How = A->Part;
  }
  if (V->How && llvm::all_of(Uses, [](const Access *A) { return A->IsCompanion; }))
    V->Is = Variable::Companion;
  int64_t Size = sizeOf(At.type());
  return (AreAllSeen || IsAlwaysSet || V->IsDead) && Size >= 0 && Size <= MaxCopiedBytes &&
         add(V, Uses);
}

/// Under the promise, what each iteration writes before it reads must be all that it reads.
bool Sorter::addScratch(const Place &At, const Accesses &Uses) {
  std::optional<Variable> V = prepare(Variable::Temporary, At, Uses);
  if (!V)
    return false;
  const Access *First = *llvm::find_if(
      Uses, [&](const Access *A) { return A->At.last().Is != Step::Header || A == Uses.back(); });
  bool IsArray = hasElementsInside(At.type());
  V->IsDead = isDead(At) && !At.type()->isScalarType();
  bool IsFilled = First->Does == Access::Overwrite && First->At.Steps.size() > At.Steps.size() &&
                  First->At.Steps[At.Steps.size()].Is == Step::Element &&
                  llvm::any_of(Uses, [](const Access *A) { return A->Does != Access::Overwrite; });
  // A function that is given a variable without a value can only be meant to fill it.
  bool IsFilledByCall = isDead(At) && First->Does != Access::Read && !First->Part &&
                        (V->IsDead || First->Does == Access::Lend);
  if (!IsFilled && !IsFilledByCall)
    return false;
  bool HasElements = !IsArray && libraryTypeOf(At.type()) == LibraryType::Sequence;
  if (HasElements) {
    V->Is = Variable::Elements;
    return startsWithPointer(At.type(), /*WithEnd=*/true) &&
           elementTypeOf(At.type()).isTriviallyCopyableType(Ctx) &&
           llvm::all_of(Uses,
                        [&](const Access *A) {
                          return A->Does == Access::Read || A->At.Steps.size() > At.Steps.size();
                        }) &&
           add(V, Uses);
  }
  int64_t Size = sizeOf(At.type());
  return At.type().isTriviallyCopyableType(Ctx) &&
         (Size < 0 ? V->IsDead && At.type()->isVariableArrayType() : Size <= MaxCopiedBytes) &&
         add(V, Uses);
}

/// Likewise, where \p Uses are all that lies behind \p Pointer.
bool Sorter::addBuffer(const Place &Pointer, const Accesses &Uses) {
  size_t Length = Pointer.Steps.size();
  QualType Element = Pointer.type().isNull() ? QualType() : Pointer.type()->getPointeeType();
  if (Element.isNull() || !Pointer.type()->isPointerType() || Element->isIncompleteType() ||
      !Element.isTriviallyCopyableType(Ctx))
    return false;
  for (const Access *A : Uses)
    if (A->At.Steps.size() <= Length ||
        llvm::any_of(llvm::drop_begin(A->At.Steps, Length + 1),
                     [](const Step &S) { return S.Is == Step::Pointee; }))
      return false;
  const Access &First = *Uses[0];
  bool IsFilled = First.Does == Access::Overwrite &&
                  llvm::any_of(Uses, [](const Access *A) { return A->Does != Access::Overwrite; });
  Accesses All = overlapping(Pointer);
  if ((!IsFilled &&
       (First.Does == Access::Read || First.Part || !isBlank(Pointer, Marked, Locals, LoopUses))) ||
      llvm::any_of(All, [](const Access *A) { return A->Does != Access::Read; }))
    return false;
  All.append(Uses);
  std::optional<Variable> V = prepare(Variable::Buffer, Pointer, All);
  std::optional<Region> Extent = extentOf(Pointer, Uses, Marked, Locals, Seen);
  if (!V || !Extent)
    return false;
  V->Extent = *Extent;
  return add(V, All);
}

/// Whether \p Part might take its \p Target out of range only because the order has changed.
static bool mayOverflow(const Update &Part, QualType Target, const ASTContext &Ctx) {
  if (QualType Real = complexPartOf(Target); !Real.isNull())
    Target = Real;
  if (!Target->isRealFloatingType() || (Part.Is != Update::Sum && Part.Is != Update::Product) ||
      Part.Store->getFPFeaturesInEffect(Ctx.getLangOpts()).getAllowFPReassociate())
    return false;
  if (Part.Is == Update::Product)
    return true;
  if (isa<UnaryOperator>(Part.Store))
    return false;
  // No loop is long enough to add up terms of a narrower type to that.
  const auto *Add = dyn_cast<CompoundAssignOperator>(Part.Store);
  if (!Add)
    return true;
  QualType Term = Add->getRHS()->IgnoreParenImpCasts()->getType();
  if (Term->isRealFloatingType())
    return Ctx.getFloatingTypeOrder(Term, Target) >= 0;
  return !Term->isIntegerType() || Ctx.getTypeSize(Term) > 64 || Ctx.getTypeSize(Target) < 32;
}

static bool areAlike(const Accesses &Uses) {
  return llvm::all_of(Uses, [&](const Access *A) {
    return A->Part && !A->IsCompanion && A->Part->isLike(*Uses[0]->Part) &&
           A->At.Steps.size() == Uses[0]->At.Steps.size();
  });
}

bool Sorter::addReduction(const Place &At, Accesses Uses) {
  Accesses Updates(llvm::make_filter_range(
      Uses, [](const Access *A) { return A->At.last().Is != Step::Header; }));
  if (Updates.empty() || !areAlike(Updates))
    return false;
  const Update *How = Updates[0]->Part;
  const Place &Target = Updates[0]->At;
  std::optional<Variable> V = prepare(Variable::Reduction, At, Uses);
  bool IsWhole = Target.Steps.size() == At.Steps.size();
  for (size_t Index = At.Steps.size(); Index < Target.Steps.size(); ++Index)
    if (Target.Steps[Index].Is != Step::Element || !hasElementsInside(Target.Steps[Index - 1].Ty))
      return false;
  int64_t Size = sizeOf(At.type());
  if (!V || Size < 0 || Size > MaxReducedBytes || (!IsWhole && How->Is == Update::Extreme))
    return false;
  V->How = How;
  V->Element = Target.type();
  for (const Access *A : Updates) {
    if (Seen.DecideEffects.contains(A->Part))
      return false;
    if (Seen.DecideReads.contains(A->Part))
      Body.doubt("'" + At.name() + "' decides what it may read", siteOf(*A));
    if (A->Part->MayWrap)
      Body.doubt("'" + At.name() + "' cannot hold all that it is compared with", siteOf(*A));
    // A number becomes 0 or 1 only if it is assigned.
    bool BecomesTruth = (How->Is == Update::All || How->Is == Update::Any) &&
                        !Target.type()->isBooleanType() &&
                        (!IsWhole || llvm::all_of(Updates, std::mem_fn(&Access::IsConditional)));
    if (How->Is != Update::Extreme && !BecomesTruth)
      continue;
    // The chunk notes that it has assigned it, which a function would not.
    if (!IsWhole || !Seen.OwnUpdates.contains(A->Part))
      return false;
    V->Changes.insert(A->Part->Store);
  }
  if (V->rounds() && Options.StrictFP)
    refuse(Reason::StrictOrder, *Updates[0]);
  V->Spills =
      IsWhole && How->Is == Update::Sum && Target.type()->isRealFloatingType() && Size >= 4 &&
      llvm::all_of(Updates, [&](const Access *A) { return Seen.OwnUpdates.contains(A->Part); }) &&
      llvm::any_of(Updates,
                   [&](const Access *A) { return mayOverflow(*A->Part, Target.type(), Ctx); });
  if (!V->Spills)
    doubtOverflow(Updates);
  else
    for (const Access *A : Updates)
      V->Changes.insert(A->Part->Store);
  return add(V, Uses);
}

void Sorter::doubtOverflow(const Accesses &Updates) {
  for (const Access *A : Updates)
    if (mayOverflow(*A->Part, A->At.type(), Ctx))
      Body.doubt(std::string(A->Part->Is == Update::Sum ? "the sum '" : "the product '") +
                     A->At.name() + "' might overflow in another order",
                 siteOf(*A));
}

bool Sorter::makeAtomic(const Accesses &Uses) {
  Accesses Updates(llvm::make_filter_range(
      Uses, [](const Access *A) { return A->At.last().Is != Step::Header; }));
  if (Updates.empty() || !areAlike(Updates) || !llvm::all_of(Updates, [&](const Access *A) {
        QualType T = A->At.type();
        return A->Via && A->Does == Access::Modify && A->Via->getObjectKind() == OK_Ordinary &&
               isa<CompoundAssignOperator, UnaryOperator>(A->Part->Store) && T->isRealType() &&
               !T->isBooleanType() && sizeOf(T) <= 8;
      }))
    return false;
  if (Updates[0]->At.type()->isFloatingType() && Options.StrictFP)
    refuse(Reason::StrictOrder, *Updates[0]);
  doubtOverflow(Updates);
  for (const Access *A : Updates)
    Body.Atomic.insert(A->Via);
  Sorted.insert_range(Updates);
  return true;
}

/// Whether the promise may well be true of a write that does not seem to move with the iteration.
bool Sorter::mayTrust(const Access &Write, const Accesses &Uses) const {
  // It may be in the slot that OpenMP gave to one thread.
  if (Seen.ThreadNumber)
    return false;
  // Each thread has its own, which a function keeps to save allocating it.
  const auto *V = dyn_cast_or_null<VarDecl>(Write.At.root().Declaration);
  if (V && V->getTLSKind() != VarDecl::TLS_None && !Write.At.root().Spelling)
    return V->getType()->isArrayType() || libraryTypeOf(V->getType()) == LibraryType::Sequence;
  // `if (i == 0) a[0] = ...; else a[i] = ...`
  if (Write.Does != Access::Lend)
    return Write.At.isFixed() && Write.IsConditional && llvm::any_of(Uses, [](const Access *A) {
             return A->Does != Access::Read && A->At.variation() == Variation::Counter;
           });
  // `update(mesh, i)` presumably changes its own part, unless the loop then looks for the result in
  // the same place each time.
  bool IsVariable =
      Write.At.root().Is == Step::Named &&
      llvm::none_of(Write.At.Steps, [](const Step &S) { return S.Is == Step::Pointee; });
  if (Write.At.type().isNull() || (!IsVariable && Write.At.type()->isRecordType()))
    return true;
  return Write.CallVaries && !(Write.At.type()->isScalarType() && !Write.At.last().hasIndex()) &&
         llvm::none_of(Uses, [&](const Access *A) {
           return A > &Write && !A->IsOpaque && A->At.variation() <= Variation::Inner &&
                  A->At.last().Is != Step::Header;
         });
}

void Sorter::sortOut(const Access &Write) {
  // The least that holds all the accesses which may meet this one.
  Place At = Write.At.prefix(Write.At.fixedLength());
  bool IsUpdate = Write.Part && !Write.IsCompanion;
  auto UsesOf = [&](const Place &Whole) {
    Accesses Uses;
    for (const Access &A : Seen.Accesses)
      if (overlap(A.At, Write.At) || overlap(A.At, Whole))
        Uses.push_back(&A);
    // A function that is given the object around a sum is promised not to use that.
    if (IsUpdate)
      llvm::erase_if(Uses, [&](const Access *A) {
        return A->IsOpaque && A->At.Steps.size() < Write.At.fixedLength();
      });
    return Uses;
  };
  Accesses Uses = UsesOf(At);
  for (size_t Length = 0; Length != At.Steps.size(); Uses = UsesOf(At)) {
    Length = At.Steps.size();
    for (const Access *A : Uses)
      At = At.prefix(std::ranges::mismatch(At.Steps, A->At.Steps, isSameStep).in1 -
                     At.Steps.begin());
  }
  // What a pointer leads to is no part of the pointer, and its size is unknown.
  bool IsWhole = llvm::none_of(llvm::drop_begin(Write.At.Steps, At.Steps.size()),
                               [](const Step &S) { return S.Is == Step::Pointee; });
  if (!IsWhole)
    llvm::erase_if(Uses, [&](const Access *A) { return !overlap(A->At, Write.At.anywhere()); });
  bool HasOwnElements =
      llvm::any_of(Uses, [](const Access *A) { return A->At.variation() == Variation::Counter; });
  if (Write.At.variation() == Variation::Data) {
    bool IsUpdated = !HasOwnElements && ((IsWhole && addReduction(At, Uses)) || makeAtomic(Uses));
    if (!IsUpdated && Seen.ThreadNumber)
      refuse(Reason::SharedElement, Write);
    return;
  }
  if (IsWhole && !HasOwnElements && (addTemporary(At, Uses) || addReduction(At, Uses)))
    return;
  if (makeAtomic(Uses))
    return;
  // What one run of the loop leaves in a block may be meant for the next.
  const auto *Root = dyn_cast_or_null<VarDecl>(At.root().Declaration);
  bool IsTrusted = mayTrust(Write, Uses);
  bool MayBeBuffer = !IsTrusted || (Root && Root->getDeclContext() == Marked.Function &&
                                    !Locals.mayRunAgain(Marked.Loop, Root));
  if ((!HasOwnElements && (IsWhole ? addScratch(At, Uses) : MayBeBuffer && addBuffer(At, Uses))) ||
      IsTrusted)
    return Body.doubt("every iteration may write the same part of '" + At.name() + "'",
                      siteOf(Write));
  auto Reader = llvm::find_if(Uses, [](const Access *A) { return A->IsExposed; });
  refuse(Write.At.last().hasIndex() && Write.Does == Access::Overwrite ? Reason::SharedElement
                                                                       : Reason::CarriedVariable,
         Write, Reader == Uses.end() ? nullptr : *Reader);
}

/// Whatever else `if (x < low)` does happens for other candidates in a chunk than in the whole
/// loop.
void Sorter::checkCompanions() {
  auto LeaderOf = [&](const Update *Part) -> const Variable * {
    for (const Variable &V : Body.Variables)
      if (V.Is == Variable::Reduction && V.Changes.contains(Part->Store))
        return &V;
    return nullptr;
  };
  for (Variable &V : Body.Variables)
    if (V.Is == Variable::Companion && !LeaderOf(V.How))
      V.Is = Variable::Temporary;
  for (const Access &Key : Seen.Accesses) {
    const Variable *Leader = Key.Part && !Key.IsCompanion ? LeaderOf(Key.Part) : nullptr;
    if (!Leader)
      continue;
    // Each assignment of the key must bring the same companions along.
    size_t Kept = llvm::count_if(Body.Variables, [&](const Variable &V) {
      return V.Is == Variable::Companion && LeaderOf(V.How) == Leader;
    });
    size_t Own = llvm::count_if(Body.Variables, [&](const Variable &V) {
      return V.Is == Variable::Companion && LeaderOf(V.How) == Leader &&
             llvm::any_of(Key.Part->Companions,
                          [&](const Expr *Name) { return V.Spellings.contains(Name); });
    });
    if (Own != Kept || Own != Key.Part->Companions.size())
      refuse(Reason::CarriedVariable, Key, &Key);
  }
}

/// The iterations are counted before any of them runs.
void Sorter::checkTest() {
  for (const Access &Tested : Seen.Accesses) {
    if (!Tested.IsInTest)
      continue;
    bool IsCounter = llvm::any_of(Body.Variables, [&](const Variable &V) {
      return V.Is == Variable::Counter && overlap(V.At, Tested.At);
    });
    Body.TestChangesCounter |= IsCounter && Tested.Does != Access::Read;
    if (IsCounter || Tested.Does == Access::Lend)
      continue;
    if (!Tested.At.isFixed() && !Body.Refused)
      Body.Refused = Refusal{Reason::NotCounted};
    for (const Access *A : overlapping(Tested.At))
      if (A->Does != Access::Read && A->Does != Access::Lend)
        refuse(Reason::ChangingBound, Tested);
  }
}

/// The promise says that a key which is only read is there. One that is written may well be new.
void Sorter::lockLookups() {
  for (const auto &[Call, Lookup] : Seen.Lookups) {
    Accesses Uses = overlapping(Lookup.At);
    if (llvm::all_of(Uses, [](const Access *A) { return A->Does == Access::Read; }))
      continue;
    bool AreAllLocked = llvm::all_of(Uses, [&](const Access *A) {
      return A->At.Steps.size() > Lookup.At.Steps.size() &&
             (A->At.Steps[Lookup.At.Steps.size()].Is != Step::Header ||
              Seen.Lookups.contains(A->Where));
    });
    if (!AreAllLocked || !isa_and_nonnull<CXXOperatorCallExpr>(Lookup.Via))
      refuse(Reason::CarriedVariable, Lookup);
    Body.Locked.insert(Call);
  }
}

void Sorter::run() {
  addCounters();
  for (const Access &A : Seen.Accesses) {
    const auto *V = dyn_cast_or_null<VarDecl>(A.At.root().Declaration);
    // Another thread would have another copy than the one that the program has set.
    if (V && V->getTLSKind() != VarDecl::TLS_None && !A.At.root().Spelling) {
      Accesses Uses = overlapping(A.At.prefix(1));
      if (llvm::all_of(Uses, [](const Access *Own) { return Own->Does == Access::Read; }) &&
          !V->getType().isConstQualified() && !Body.Refused) {
        Body.Refused =
            Refusal{Reason::UnsupportedConstruct,
                    "it reads '" + A.At.name() + "', of which each thread has its own", siteOf(A)};
        Seen.Hint = "read it before the loop, and pass the value on";
      }
      Body.doubt("each thread has its own '" + A.At.name() + "'", siteOf(A));
    }
    if (!Body.Refused && A.Does != Access::Read && A.At.variation() != Variation::Counter &&
        !Private.contains(&A) && !Sorted.contains(&A))
      sortOut(A);
  }
  lockLookups();
  checkCompanions();
  checkTest();
  if (Body.Refused)
    return;
  Accesses Data;
  for (const Access &A : Seen.Accesses)
    if (!Private.contains(&A))
      Data.push_back(&A);
  checkNeighbours(Data, Body);
  checkLeaving(Marked, Data, Body);
  if (!Marked.Promised && !Body.Unchecked)
    checkIndependence(Marked, Locals, Data, Options.StrictAliasing, Body);
}

bool Variable::rounds() const {
  return Is == Reduction && (How->Is == Update::Sum || How->Is == Update::Product) &&
         !Element->isIntegerType();
}

HostBody analyzeBody(const MarkedLoop &Marked, LocalVariables &Locals, const LoopOptions &Options,
                     bool MayPrint) {
  HostBody Body;
  Body.Seen = findEffects(Marked, MayPrint);
  Body.Refused = Body.Seen.Refused;
  Body.Unchecked = Body.Seen.FirstDoubt;
  if (!Body.Refused)
    Sorter(Marked, Locals, Options, Body).run();
  // A thread that holds a lock must not wait for its turn.
  if (Body.Seen.Synchronizes)
    Body.Seen.Turns.remove_if([](const auto &Turn) { return !Turn.second; });
  return Body;
}

} // namespace parloop::host
