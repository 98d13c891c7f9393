#include "compiler/gpu/tune/Streams.h"

#include "compiler/gpu/tune/NormalForms.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop::gpu {

/// For how many steps an element may stay in a variable.
static constexpr int MaxLag = 8;

namespace {

/// An access that comes to the record of some other one Lag steps later, and touches it at Gap.
struct Follower {
  const LoopAccess *Access;
  int Lag = 0;
  int64_t Gap = 0;
};

using Followers = SmallVector<Follower>;

class StreamFinder {
public:
  StreamFinder(Builder &B, const Stmt &Loop) : B(B), Loop(Loop), Forms(B) {
    Made.Applies = B.binary(Op::Ge, Loop.Value, MaxLag);
  }

  /// \p All are regular, and are all the accesses to their memory if one of them writes.
  void add(SmallVector<const LoopAccess *> All) {
    const auto *Write = find_if(All, [](const LoopAccess *A) { return A->Writer; });
    if (Write != All.end()) {
      const LoopAccess &First = **Write;
      Followers Record = takeFollowers(First, All);
      if (All.empty() && keepApart(First, Record))
        addMembers(Record);
      return;
    }
    while (!All.empty())
      addMembers(takeFollowers(*All[0], All));
  }

  StreamedLoop finish() {
    Made.Step = Loop.Body;
    replacePlaces(B, Made.Step, [&](const Expr *Place) { return Variables.lookup(Place); });
    append(Made.Step, std::move(Shifts));
    return std::move(Made);
  }

private:
  const Expr *at(const Expr *Offset, const Expr *Step) {
    return B.substitute(Offset, Loop.Target, Step);
  }

  std::optional<Follower> follow(const LoopAccess &Leader, const LoopAccess &A) {
    Polynomial Ahead = Polynomial::exact(Forms.normalize(Leader.Offset));
    std::optional<Follower> Best;
    for (int Lag = -MaxLag / 2; Lag <= MaxLag / 2; ++Lag) {
      const Expr *Later = at(A.Offset, B.binary(Op::Add, B.read(Loop.Target), Lag));
      auto [Rest, Gap] = Forms.sumOf(Polynomial::exact(Forms.normalize(Later)) - Ahead, Type::I64);
      // If several lags will do, a record starts at the leader.
      if (Rest->isConst(0) && isInt<16>(Gap) &&
          (!Best || static_cast<uint64_t>(Gap) < static_cast<uint64_t>(Best->Gap)))
        Best = {&A, Lag, Gap};
    }
    return Best;
  }

  Followers takeFollowers(const LoopAccess &Leader, SmallVectorImpl<const LoopAccess *> &All) {
    Followers Found;
    erase_if(All, [&](const LoopAccess *A) {
      std::optional<Follower> Own = A == &Leader ? Follower{A} : follow(Leader, *A);
      if (Own)
        Found.push_back(*Own);
      return Own.has_value();
    });
    return Found;
  }

  /// The size of the invariant by which \p E multiplies its one factor that moves, which replaces
  /// \p E. Null if it has no such form.
  const Expr *takeScale(const Expr *&E) {
    auto Moves = [&](const Expr *Factor) { return mentions(Factor, Loop.Target); };
    Type Ty = integerType(sizeOf(E->Ty), true);
    Polynomial Whole = Polynomial::exact(E);
    E = nullptr;
    for (const Polynomial::Term &T : Whole.terms())
      for (const Expr *Factor : make_filter_range(T.Factors, Moves))
        if (const Expr *Other = std::exchange(E, Factor); Other && Other != Factor)
          return nullptr;
    const Expr *Scale = E ? B.convert(Whole.coefficientOf(E).toExpr(B, Ty), Type::I64) : nullptr;
    if (!Scale || !Scale->Invariant)
      return nullptr;
    const Expr *Size = B.convert(Scale, Type::U64);
    return B.select(B.binary(Op::Lt, Scale, uint64_t{0}),
                    B.binary(Op::Sub, B.constant(Type::U64, 0), Size), Size);
  }

  /// Whether members of \p Record can meet only where they are the same, given what it adds to the
  /// assumptions: the records of two steps are apart, even if a 32-bit subscript wraps.
  bool keepApart(const LoopAccess &Leader, const Followers &Record) {
    int64_t Begin = 0, End = 0;
    for (const Follower &F : Record) {
      Type Ty = F.Access->Place->Ty;
      Begin = std::min(Begin, F.Gap);
      End = std::max(End, F.Gap + sizeOf(Ty));
      for (const Follower &Other : Record) {
        bool Meets = Other.Gap >= F.Gap && Other.Gap < F.Gap + sizeOf(Ty);
        if (Meets && (Other.Gap != F.Gap || Other.Access->Place->Ty != Ty ||
                      (F.Access->Writer && Other.Access->Writer && F.Lag != Other.Lag)))
          return false;
      }
    }
    const Expr *Moving = Forms.normalize(Leader.Offset), *Stride = takeScale(Moving);
    if (!Stride)
      return false;
    const Expr *Holds = fitsIn31Bits(B, Stride);
    if (Moving->is(Op::Convert) && isArithmeticInteger(Moving->operand(0)->Ty)) {
      const Expr *Inner = takeScale(Moving = Moving->operand(0));
      if (!Inner)
        return false;
      const Expr *Way = B.binary(Op::Mul, Inner, B.binary(Op::Add, Loop.Value, 2 * MaxLag));
      Holds = B.logicalAnd(Holds, B.binary(Op::Le, Way, UINT32_MAX));
      Stride = B.binary(Op::Mul, Stride, Inner);
    }
    Holds = B.logicalAnd(Holds, B.binary(Op::Ge, Stride, End - Begin));
    if (!Moving->reads(Loop.Target) || Holds->isConst(0))
      return false;
    Made.Applies = B.logicalAnd(Made.Applies, Holds);
    return true;
  }

  /// Makes a stream of \p Source, from which \p Readers take their values.
  void addStream(const Follower &Source, ArrayRef<Follower> Readers) {
    const LoopAccess &A = *Source.Access;
    StringRef Name = A.Place->Mem->Name;
    SmallVector<Var *> Recent = {B.variable(Name + (A.Writer ? "_out" : "_in"), A.Place->Ty)};
    (A.Writer ? Made.Outputs : Made.Inputs).push_back({B.rebuild(A.Place, A.Offset), Recent[0]});
    for (const Follower &F : Readers) {
      size_t Age = F.Lag - Source.Lag;
      while (Recent.size() <= Age) {
        const Expr *Needed = at(F.Access->Offset, B.constant(Type::U64, Age - Recent.size()));
        Made.Start.push_back(Stmt::assign(B.variable(Name + "_last", A.Place->Ty),
                                          B.rebuild(F.Access->Place, Needed)));
        Shifts.insert(Shifts.begin(),
                      Stmt::assign(Made.Start.back().Target, B.read(Recent.back())));
        Recent.push_back(Made.Start.back().Target);
      }
      Variables[F.Access->Place] = B.read(Recent[Age]);
    }
  }

  void addMembers(const Followers &Record) {
    SmallMapVector<std::pair<int64_t, Type>, Followers, 4> Members;
    for (const Follower &F : Record)
      Members[{F.Gap, F.Access->Place->Ty}].push_back(F);
    for (const Followers &Member : Members.values()) {
      const Follower *Write = find_if(Member, [](const Follower &F) { return F.Access->Writer; });
      Followers Old, New;
      for (const Follower &F : Member)
        (Write != Member.end() && std::pair(F.Lag, &F) >= std::pair(Write->Lag, Write) ? New : Old)
            .push_back(F);
      if (!Old.empty())
        addStream(*min_element(Old, [](auto &L, auto &R) { return L.Lag < R.Lag; }), Old);
      if (!New.empty())
        addStream(*Write, New);
    }
  }

  Builder &B;
  const Stmt &Loop;
  NormalForms Forms;
  DenseMap<const Expr *, const Expr *> Variables;
  /// Ages the variables at the end of a step, the oldest first.
  Stmts Shifts;
  StreamedLoop Made;
};

/// Passes private arrays off as program data, whose accesses the analyses report and tell apart.
class Disguise {
public:
  explicit Disguise(Builder &B) : B(B) {}

  const Expr *hide(const Expr *E) {
    if (!E->is(Op::Load) || E->Mem->Space != Memory::Kind::Private)
      return E;
    Memory *&Public = Publics[E->Mem];
    Public = Public ? Public : B.memory(E->Mem->Name, Memory::Kind::Host);
    Originals.push_back(E);
    return B.load(
        E->Ty, E->operand(0),
        {.Where = {}, .Number = FirstNumber + static_cast<unsigned>(Originals.size()) - 1}, Public);
  }
  static bool isHidden(const Expr *E) { return E->Access.Number >= FirstNumber; }
  const Expr *reveal(const Expr *E) const {
    return isHidden(E) ? B.rebuild(Originals[E->Access.Number - FirstNumber], E->Operands) : E;
  }

private:
  static constexpr unsigned FirstNumber = 1U << 30;

  Builder &B;
  DenseMap<const Memory *, Memory *> Publics;
  std::vector<const Expr *> Originals;
};

} // namespace

StreamedLoop findStreams(const WindowChecks &Checks, Stmt Loop, const Formulas &Known,
                         function_ref<bool(const Expr *)> IsWanted) {
  Builder &B = Known.builder();
  Disguise Private(B);
  rewriteExprs(B, Loop.Body, [&](const Expr *E) { return Private.hide(E); });
  std::vector<LoopAccess> Accesses = accessesIn(Loop.Body, Known);
  auto IsRegular = [&](const LoopAccess *A) {
    return A->Always && A->Offset && !Checks.isChecked(A->Place) &&
           (!A->Writer || A->Writer->is(Stmt::Kind::Store)) && mentions(A->Offset, Loop.Target) &&
           count_if(Accesses, [A](auto &Other) { return Other.Place == A->Place; }) == 1 &&
           (Private.isHidden(A->Place) || IsWanted(A->Offset));
  };
  MapVector<const Memory *, SmallVector<const LoopAccess *>> ByMemory;
  for (const LoopAccess &A : Accesses)
    ByMemory[A.Place->Mem].push_back(&A);
  StreamFinder Finder(B, Loop);
  for (SmallVector<const LoopAccess *> &All : ByMemory.values()) {
    if (none_of(All, [](const LoopAccess *A) { return A->Writer; }))
      erase_if(All, std::not_fn(IsRegular));
    if (all_of(All, IsRegular))
      Finder.add(All);
  }
  StreamedLoop Made = Finder.finish();
  auto Reveal = [&](const Expr *E) { return Private.reveal(E); };
  rewriteExprs(B, Made.Start, Reveal);
  rewriteExprs(B, Made.Step, Reveal);
  for (Stream &S : concat<Stream>(Made.Inputs, Made.Outputs))
    S.Place = Reveal(S.Place);
  return Made;
}

} // namespace parloop::gpu
