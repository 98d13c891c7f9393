#include "compiler/frontend/host/Walker.h"

#include "compiler/frontend/host/Addresses.h"
#include "compiler/frontend/lower/LocalVariables.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop::host {

/// Of statements and expressions in one pass.
static constexpr unsigned MaxWork = 2'000'000, MaxDepth = 1000;

Effects findEffects(const MarkedLoop &Marked, bool MayPrint) {
  return Walker(Marked, MayPrint).run();
}

bool isCovered(const Place &At, const std::set<std::string> &Keys) {
  for (size_t Length = At.fixedLength(); Length != 0; --Length) {
    if (Keys.contains(At.prefix(Length).key()))
      return true;
    if (At.Steps[Length - 1].Is == Step::Pointee)
      break;
  }
  const RecordDecl *Record = At.type().isNull() ? nullptr : At.type()->getAsRecordDecl();
  const auto *Class = dyn_cast_or_null<CXXRecordDecl>(Record);
  if (!Record || !At.isFixed() || Record->field_empty() || (Class && Class->getNumBases() != 0))
    return false;
  return llvm::all_of(Record->fields(), [&](const FieldDecl *Field) {
    return isCovered(At.then({Step::Member, Field->getType(), Field}), Keys);
  });
}

void Walker::note(std::optional<Doubt> &First, const Twine &Clause) {
  if (!First)
    First = {Clause.str(), siteOf(Here)};
}

Place Walker::reach(Place At) {
  if (IsInRange || !Now.IsReached || llvm::none_of(At.Steps, std::mem_fn(&Step::hasIndex)))
    return At;
  bool IsAlike = At.root().Is == Step::Private && At.variation() <= Variation::Inner &&
                 llvm::none_of(llvm::drop_end(At.Steps), [](const Step &S) {
                   return libraryTypeOf(S.Ty) != LibraryType::None && !hasElementsInside(S.Ty);
                 });
  if (At.isOutside())
    Found.Unchecked.push_back({At, Access::Read, Here});
  else if (!IsAlike || At.key().empty())
    note(Found.MayFault, "use a subscript that is out of range");
  return At;
}

void Walker::refuse(Reason Why, const Twine &Subject, StringRef Hint) {
  if (Found.Refused)
    return;
  Found.Hint = Hint;
  Found.Refused = Refusal{Why, Subject.str(), siteOf(Here)};
}

bool Walker::mayGoOn() {
  if (++Work > MaxWork)
    refuse(Reason::TooLarge, "");
  if (Depth > MaxDepth)
    refuse(Reason::TooDeep, "");
  return !Found.Refused;
}

bool Walker::isConditional() const {
  for (const Frame *Active = Current; Active; Active = Active->Caller)
    if (Active->HasJumped)
      return true;
  return Conditions != 0;
}

Number Walker::invariant(const std::string &Key, Symbol Meaning) {
  auto [Known, IsNew] = SymbolIds.try_emplace(Key, Found.Symbols.size());
  if (IsNew)
    Found.Symbols.push_back(std::move(Meaning));
  return Number::symbol(Known->second, Variation::None);
}

/// What \p At holds if the iteration has not written it.
Value Walker::initialValue(const Place &At) {
  QualType T = At.type();
  Value V = {Number::inexact(At.isOutside() ? derivedFrom(At.variation()) : Variation::Data)};
  if (!T.isNull() && isPointerLike(T))
    V.Target = At.isOutside() ? At.then({Step::Pointee, elementTypeOf(T)})
                              : Place{{Step{.Ty = elementTypeOf(T)}}};
  else if (At.isOutside() && At.isFixed() && !T.isNull() && T->isIntegralOrEnumerationType())
    V.N = invariant(At.key(), {At});
  return V;
}

/// The entries of \p Stored that have the same root as \p At.
static auto sharingRoot(auto &Stored, const Place &At) {
  std::string Key = At.prefix(1).key();
  return llvm::make_range(Stored.lower_bound(Key), Stored.lower_bound(Key + "~"));
}

Value Walker::peek(const Place &From) {
  if (auto Known = Now.Stored.find(From.key()); Known != Now.Stored.end())
    return Known->second.Holds;
  Value V = initialValue(From);
  if (From.isOutside())
    for (const auto &[Key, Other] : sharingRoot(Now.Stored, From))
      if (overlap(Other.At, From))
        return V.joined(Other.Holds).forgotten();
  return V;
}

/// Whether it is the type of the nodes of a list or a tree.
static bool isLinked(QualType T) {
  const RecordDecl *Node = T.isNull() ? nullptr : T->getAsRecordDecl();
  return Node && llvm::any_of(Node->fields(), [&](const FieldDecl *Field) {
           QualType Link(Field->getType()->getBaseElementTypeUnsafe(), 0);
           return Link->isPointerType() &&
                  declaresSameEntity(Link->getPointeeType()->getAsRecordDecl(), Node);
         });
}

void Walker::record(const Place &At, Access::Kind Does, const Expr *Via) {
  // Its type alone may keep any node apart from all that the loop writes.
  bool IsInNode =
      At.root().Is == Step::Unknown && Does == Access::Read && !IsInTest && isLinked(At.root().Ty);
  if (At.root().Is == Step::Unknown) {
    if (!IsInNode)
      doubt("it uses a pointer that cannot be followed");
    note(Found.MayFault, "follow a pointer that is not valid");
    Found.MayPassNumber |= Does != Access::Read;
  }
  if ((!At.isOutside() && !IsInNode) || !Now.IsReached)
    return;
  if (!At.type().isNull() &&
      (At.type().isVolatileQualified() || libraryTypeOf(At.type()) == LibraryType::Synchronizer)) {
    Found.Synchronizes = true;
    doubt("it makes a volatile or atomic access");
    // Only a sum, whose old value nothing looks at, comes out the same in any order.
    if (At.type()->isAtomicType() && Via && Mentions.contains(bare(Via)))
      return;
  }
  Access A = {At, Does, Here, Current->Caller ? nullptr : Via};
  for (const Expr *Name : {Via, At.last().Spelling})
    if (auto Known = Mentions.find(Name ? bare(Name) : nullptr); Known != Mentions.end())
      std::tie(A.Part, A.IsCompanion) = Known->second;
  A.IsExposed = Does != Access::Overwrite && !isCovered(At, Now.Defined);
  A.IsConditional = isConditional();
  A.IsInTest = IsInTest;
  Found.Accesses.push_back(std::move(A));
}

Value Walker::load(const Place &From, const Expr *Via) {
  record(From, Access::Read, Via);
  if (isSameStep(From.root(), Errno.root()) && !Now.Stored.contains(Errno.key()))
    doubt("it reads 'errno', which an earlier iteration may have set");
  return peek(From);
}

void Walker::store(const Place &To, const Value &V, const Expr *Via, Access::Kind Does) {
  record(To, Does, Via);
  // An address that outlives the iteration must be that of the program's own variable.
  if (To.isOutside() && V.Target && V.Target->isFixed() && To.variation() != Variation::None &&
      V.Target->Steps.size() == 1) {
    Place Kept = *V.Target;
    Kept.Steps[0].Spelling = nullptr;
    record(Kept, Access::Read, nullptr);
  }
  if (To.root().Is == Step::Private)
    OldestWritten = std::min(OldestWritten, To.root().Identity);
  std::string Key = To.key();
  bool IsAnyPrivate = To.root().Is == Step::Private && !To.root().Identity;
  if (To.root().Is != Step::Unknown)
    for (auto &[OtherKey, Other] : sharingRoot(Now.Stored, To))
      if (IsAnyPrivate
              ? Other.At.root().Is == Step::Private &&
                    (To.type().isNull() || !To.type()->isScalarType() || To.type()->isCharType() ||
                     Ctx.hasSimilarType(To.type(), Other.At.type()))
              : overlap(Other.At, To))
        Other.Holds = Other.Holds.forgotten();
  if (!Key.empty())
    Now.Stored[Key] = {To, V};
  if (Does == Access::Overwrite && To.isOutside() && To.isFixed())
    Now.Defined.insert(Key);
  for (State *Thrown : Catching)
    if (auto Old = Thrown->Stored.find(Key);
        Old != Thrown->Stored.end() && !Old->second.Holds.isSame(V))
      Old->second.Holds = Old->second.Holds.joined(V).forgotten();
  // The destructor may find any state that its object has had.
  if (To.Steps.size() > 1 && overlap(To, To.prefix(1)) &&
      (To.type().isNull() || !To.type()->isFloatingType()))
    if (auto Object = Destructible.extract(To.root().Identity)) {
      destroy(Object.mapped());
      Destructible.insert(std::move(Object));
    }
}

void Walker::change(const Place &To, const Expr *Via, Access::Kind Does) {
  Value Unknown = initialValue(To).forgotten();
  Unknown.N = Number::inexact(Variation::Data);
  store(To, Unknown, Via, Does);
}

void Walker::join(State &Into, const State &Other) {
  if (!Other.IsReached)
    return;
  if (!Into.IsReached) {
    Into = Other;
    return;
  }
  std::erase_if(Into.Defined, [&](const std::string &Key) { return !Other.Defined.contains(Key); });
  for (auto &[Key, Own] : Into.Stored)
    if (!Other.Stored.contains(Key) && Own.At.Steps.size() + Own.At.isOutside() > 1)
      Own.Holds = Own.Holds.joined(initialValue(Own.At));
  for (const auto &[Key, Theirs] : Other.Stored) {
    auto [Own, IsNew] = Into.Stored.try_emplace(Key, Theirs);
    if (!IsNew)
      Own->second.Holds = Own->second.Holds.joined(Theirs.Holds);
    else if (Theirs.At.Steps.size() + Theirs.At.isOutside() > 1)
      Own->second.Holds = Theirs.Holds.joined(initialValue(Theirs.At));
  }
}

void Walker::branch(llvm::function_ref<void()> Then, llvm::function_ref<void()> Else) {
  llvm::SaveAndRestore Inside(Conditions, Conditions + 1);
  State Other = Now;
  Then();
  std::swap(Other, Now);
  if (Else)
    Else();
  join(Now, Other);
}

void Walker::decide(size_t Tested, llvm::function_ref<void()> Then,
                    llvm::function_ref<void()> Else) {
  SmallVector<const Update *, 1> Deciders;
  for (const Access &A : llvm::drop_begin(Found.Accesses, Tested))
    if (A.Part && !A.IsCompanion &&
        llvm::is_contained({Update::All, Update::Any, Update::Extreme}, A.Part->Is))
      Deciders.push_back(A.Part);
  size_t Recorded = Found.Accesses.size();
  unsigned Older = Privates, Departed = Departures;
  unsigned Earlier = std::exchange(OldestWritten, UINT_MAX);
  branch(Then, Else);
  for (const Update *Own : Deciders) {
    if (OldestWritten <= Older || Departures != Departed)
      Found.DecideEffects.insert(Own);
    for (const Access &A : llvm::drop_begin(Found.Accesses, Recorded))
      if (A.Does != Access::Read && !A.IsOpaque && A.Part != Own)
        Found.DecideEffects.insert(Own);
      else if (Own->Is != Update::Extreme && !(A.At.isOutside() && A.At.isFixed()))
        Found.DecideReads.insert(Own);
  }
  OldestWritten = std::min(OldestWritten, Earlier);
}

/// The integer, or the position of a pointer or an iterator.
static Number *positionOf(Value &V) {
  if (!V.Target)
    return &V.N;
  return V.Target->last().hasIndex() ? &V.Target->Steps.back().Index : nullptr;
}

/// Runs an iteration in which the places with these keys are counters.
void Walker::iterate(const Strides &Assumed) {
  State Entry = Initial;
  for (const Counter &C : Found.Counters) {
    Now = Initial;
    Value V = peek(C.At);
    Number &Position = *positionOf(V);
    Position =
        Position + Assumed.at(C.At.key()) * Number::symbol(Number::Iteration, Variation::Counter);
    Entry.Stored[C.At.key()] = {C.At, V};
  }
  Now = std::move(Entry);
  Found.Accesses.clear();
  Found.Turns.clear();
  Found.FirstDoubt = Found.MayHang = Found.MayFault = std::nullopt;
  Found.Unchecked.clear();
  Found.Lookups.clear();
  Found.Streams.clear();
  Found.MayPassNumber = false;
  Found.DecideEffects.clear();
  Found.DecideReads.clear();
  Work = 0;
  State Continues = unreached();
  Current->Continues = &Continues;
  Current->HasJumped = false;
  IsInTest = true;
  value(Parts.Condition);
  IsInTest = false;
  IsInRange = true;
  statement(Parts.Element);
  IsInRange = false;
  statement(Parts.Body);
  if (llvm::any_of(Current->Labels, [](const auto &Label) { return Label.second.IsReached; }))
    refuse(Reason::LeavesEarly, "goto");
  join(Now, Continues);
  Current->Continues = nullptr;
  Current->HasJumped = false;
  statement(Parts.Step);
  Found.AlwaysSet = Now.Defined;
}

/// Whether \p A is part of `k++`, `k += n` or `k = k - n`, where `n` needs nothing of the body.
bool Walker::isPlainStep(const Access &A, Counter &Into) const {
  if (!A.Via || A.IsConditional || !A.Where)
    return false;
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(A.Where);
  if (!isa<UnaryOperator, BinaryOperator>(A.Where) && !Call)
    return false;
  if (!A.IsInTest)
    Into.Steps.push_back(A.Where);
  VariableUses Body;
  Body.add(Parts.Body);
  for (SmallVector<const Stmt *> Pending = {A.Where}; !Pending.empty();) {
    const Stmt *S = Pending.pop_back_val();
    const auto *Name = dyn_cast_or_null<DeclRefExpr>(S);
    const auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()->getCanonicalDecl()) : nullptr;
    if (V && V != A.At.root().Declaration && (Bindings.contains(V) || Body.isAssigned(V)))
      return false;
    if (S)
      llvm::append_range(Pending, S->children());
  }
  return true;
}

/// The header's variables are outside, but it tells which container an iterator belongs to.
void Walker::readHeader(const VarDecl *V) {
  if (!V || !V->hasInit() || isa<DecompositionDecl>(V))
    return;
  if (V->getType()->isReferenceType()) {
    if (Place Referent = place(V->getInit()); Referent.isOutside() && Referent.isFixed()) {
      for (Step &Part : Referent.Steps)
        Part.Spelling = nullptr;
      Bindings[V] = Referent;
    }
    return;
  }
  Place Own = {{Step{Step::Named, V->getType(), V}}};
  Value Start = value(V->getInit());
  if (!Start.Target || !Start.Target->isOutside() || !positionOf(Start))
    return;
  if (!positionOf(Start)->isFixed())
    *positionOf(Start) = invariant(Own.key());
  if (Start.Target->isFixed())
    Initial.Stored[Own.key()] = {Own, Start};
}

/// After an iteration that has taken the \p Assumed strides, if any: finds the variables that have
/// moved by a fixed amount, and by how much.
Walker::Strides Walker::findCounters(const Strides *Assumed) {
  State End = std::exchange(Now, Initial);
  Strides Confirmed;
  Found.Counters.clear();
  for (auto [Key, Final] : End.Stored) {
    if (!Final.At.isOutside() || (Assumed && !Assumed->contains(Key)) ||
        llvm::any_of(Final.At.Steps, [](const Step &S) { return S.hasIndex(); }))
      continue;
    Value Start = peek(Final.At);
    if (!positionOf(Start) || !positionOf(Final.Holds) ||
        Start.Target.has_value() != Final.Holds.Target.has_value())
      continue;
    Number Stride =
        std::exchange(*positionOf(Final.Holds), *positionOf(Start)) - *positionOf(Start);
    if (Assumed)
      Stride = Stride - Assumed->at(Key) * Number::symbol(Number::Iteration, Variation::None);
    Stride.Varies = Variation::None;
    Counter C = {Final.At, {}};
    auto IsStepOrApart = [&](const Access &A) {
      return A.Does == Access::Read || !overlap(A.At, C.At) || isPlainStep(A, C);
    };
    if (!Stride.IsExact || Stride.Terms.empty() || (Assumed && Stride != Assumed->at(Key)) ||
        (Start.Target && Start.Target->key() != Final.Holds.Target->key()) ||
        !llvm::all_of(Found.Accesses, IsStepOrApart))
      continue;
    Confirmed[Key] = Stride;
    Found.Counters.push_back(std::move(C));
  }
  return Confirmed;
}

Effects Walker::run() {
  if (Parts.TestsLast || Parts.ConditionVariable || !Parts.Condition) {
    Found.Refused = Refusal{Reason::NotCounted};
    return std::move(Found);
  }
  Frame Root;
  Root.This = {{Step{Step::Referred}}};
  Current = &Root;

  for (const Stmt *S : Parts.Init)
    if (const auto *Declaration = dyn_cast<DeclStmt>(S))
      for (const Decl *D : Declaration->decls())
        readHeader(dyn_cast<VarDecl>(D));
  Found.Throws = nullptr;
  Found.IsLight = true;

  // At first a sum of `a[i]` looks like a counter too, so each pass weeds some out.
  iterate({});
  for (Strides Assumed, Next = findCounters(nullptr); !Found.Refused && Next != Assumed;) {
    iterate(Assumed = Next);
    Next = findCounters(&Assumed);
  }
  if (!Found.IsLight && replacesAllocator(Ctx))
    doubt("it may call the program's own allocator");
  if (Found.ThreadNumber && Found.MayPassNumber) {
    Here = Found.ThreadNumber;
    refuse(Reason::UnsupportedConstruct,
           "it may pass on the result of 'omp_get_thread_num', which is 0 on all of its threads",
           "declare the scratch in the loop's body");
  }
  Current = nullptr;
  return std::move(Found);
}

} // namespace parloop::host
