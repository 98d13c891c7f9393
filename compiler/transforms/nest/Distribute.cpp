// Loop distribution. Each part is the body with only some of its effects, and with what those need.
// A value that a loop has worked out, or that a store might overwrite, is not computed again but
// passed on through a scratch array, and so are large private arrays:
//
//   for i                                for i, for c: d[i][c] = distance(i, c)
//     for c                              for i
//       d = distance(i, c)                 for c: if (d[i][c] < best) ...
//       if (d < best) ...
//
// The body is first cut as finely as its dependences allow. Neighbours are then fused again, unless
// that would cost a level to one that needs it.
#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/nest/Normalize.h"
#include "compiler/transforms/nest/Survey.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop {

static constexpr unsigned MaxEffects = 32, MaxParts = 8;
/// A private array that is filled by a shorter loop is better kept in registers.
static constexpr uint64_t MinExpandedCount = 16;
/// So many iterations occupy a GPU without any further level.
static constexpr uint64_t EnoughIterations = 32'768;
/// Then a part gains only with this many points for each, and this many steps for each value that
/// it passes on.
static constexpr uint64_t MinPoints = 32, MinSteps = 16;

namespace {

/// Some of the effects, by their numbers.
using Group = uint32_t;

class Distributor {
public:
  Distributor(const LoopIR &IR, const Nest &N) : IR(IR), B(IR.B), Work(N) {}

  std::optional<Distribution> run(bool MayUseScratch) {
    if (MayUseScratch) {
      expandPrivateArrays();
      cutValues();
    }
    walk(Work.Body, [&](Stmt &S) { S.Label = S.Label ? S.Label : B.label(); });
    Found.emplace(IR, Work.Levels, Work.Body);
    if (!numberEffects())
      return std::nullopt;
    orderEffects();
    std::vector<Piece> Pieces = fuse();
    if (Pieces.size() < 2 || Pieces.size() > MaxParts)
      return std::nullopt;
    return assemble(Pieces);
  }

private:
  /// A store to scratch, and the statement after it that loads the value back.
  struct Cut {
    const Memory *Mem;
    unsigned Store, Reload;
  };
  struct Piece {
    Group Effects = 0;
    /// The levels that it would be a pity to lose.
    size_t Needed = 0;
    const Expr *Gains = nullptr;
  };

  /// A new array with \p Size bytes for each iteration of \p Around. Returns their offset.
  std::pair<Memory *, const Expr *> addScratch(StringRef Name, const Expr *Size,
                                               const Survey &Sizes, ArrayRef<const Stmt *> Around) {
    const Expr *Offset = B.constant(Type::U64, 0), *Stride = Size;
    const Expr *AllFit = fitsIn31Bits(B, Size);
    auto Add = [&](Var *Index, const Expr *Count) {
      Offset = B.binary(Op::Add, B.binary(Op::Mul, B.read(Index), Stride), Offset);
      Stride = B.binary(Op::Mul, Stride, Count);
      AllFit = B.logicalAnd(AllFit, B.logicalAnd(fitsIn31Bits(B, Count), fitsIn31Bits(B, Stride)));
    };
    for (const Stmt *Loop : reverse(Around))
      Add(Loop->Target, Sizes.longestOf(*Loop));
    for (const Nest::Level &L : reverse(drop_begin(Work.Levels)))
      Add(L.Index, L.Count);
    Memory *Mem = B.memory(Name, Memory::Kind::Host);
    Mem->Address = B.constant(Type::Ptr, 0);
    Scratch[Mem] = {Stride, AllFit};
    Offset = B.binary(Op::Add, B.binary(Op::Mul, B.read(Work.Levels[0].Index), Stride), Offset);
    return {Mem, B.convert(Offset, Type::I64)};
  }

  void expandPrivateArrays() {
    Survey Before(IR, Work.Levels, Work.Body);
    DenseMap<const Memory *, std::pair<Memory *, const Expr *>> Expanded;
    for (const Survey::Touch &T : Before.Touches) {
      const Memory *Mem = T.Place->Mem;
      auto FillsIt = [&](const Stmt *L) {
        return L->Target && mentions(T.Offset, L->Target) &&
               !(L->Value->is(Op::Const) && L->Value->Imm < MinExpandedCount);
      };
      if (Mem->holdsProgramData() || !T.Writes || Expanded.contains(Mem) ||
          none_of(T.Around, FillsIt))
        continue;
      ArrayRef<const Stmt *> Scope = T.Around;
      while (!Scope.empty() && Scope.back()->Label != Mem->Loop)
        Scope = Scope.drop_back();
      if (all_of(Scope, [&](const Stmt *L) { return L->Target && Before.countOf(*L)->Invariant; }))
        Expanded[Mem] = addScratch(Mem->Name, paddedBytesOf(B, Mem), Before, Scope);
    }
    for (auto [Mem, Start] : Expanded.values())
      WerePrivate.insert(Mem);
    rewriteExprs(B, Work.Body, [&](const Expr *E) {
      auto [Mem, Start] = Expanded.lookup(E->is(Op::Load) ? E->Mem : nullptr);
      return Mem ? B.load(E->Ty, B.binary(Op::Add, Start, E->operand(0)), E->Access, Mem) : E;
    });
  }

  void cutValues() {
    Survey Before(IR, Work.Levels, Work.Body);
    DenseMap<unsigned, SmallVector<Var *>> LoopResults =
        findLoopResults(B, Work.Body, IR.liveOut());
    auto Copy = [&](auto &Self, ArrayRef<Stmt> List, LoopPath Around) -> Stmts {
      Stmts Out;
      for (const Stmt &S : List) {
        Out.push_back(S);
        if (!S.isLoop() || Before.longestOf(S)) {
          LoopPath Inner = Around;
          if (S.isLoop())
            Inner.push_back(&S);
          Out.back().Body = Self(Self, S.Body, Inner);
          Out.back().Other = Self(Self, S.Other, Inner);
        }
        if (S.is(Stmt::Kind::For) && !isUnrolled(S))
          for (Var *V : LoopResults.lookup(S.Label))
            cut(V, Before, Around, Out);
        else if (S.is(Stmt::Kind::Assign) && !is_contained(IR.liveOut(), S.Target) &&
                 loadsWhatLoopOverwrites(S, ArrayRef(&S + 1, List.end())))
          cut(S.Target, Before, Around, Out);
      }
      return Out;
    };
    Stmts Body = Copy(Copy, Work.Body, {});
    Work.Body = std::move(Body);
  }

  /// As in `f = a[i][k]; for j: a[i][j] -= f * a[k][j]`.
  static bool loadsWhatLoopOverwrites(const Stmt &Load, ArrayRef<Stmt> Later) {
    return Load.Value->HasLoad && any_of(Later, [&](const Stmt &Loop) {
             return Loop.is(Stmt::Kind::For) && !assignedIn(Loop).contains(Load.Target) &&
                    findStmt(Loop, [&](const Stmt &S) {
                      return S.Place && S.Place->Mem->holdsProgramData() &&
                             contains(Load.Value,
                                      [&](const Expr *E) { return E->Mem == S.Place->Mem; });
                    });
           });
  }

  void cut(Var *V, const Survey &Sizes, const LoopPath &Around, Stmts &Out) {
    if (V->Ty == Type::Ptr)
      return;
    auto [Mem, Offset] =
        addScratch(V->Name + "_kept", B.constant(Type::U64, sizeOf(V->Ty)), Sizes, Around);
    const Expr *Place = B.load(V->Ty, Offset, {}, Mem);
    Cut &New = Cuts.emplace_back(Cut{Mem, B.label(), B.label()});
    for (const Stmt *Loop : Around)
      if (!Sizes.countOf(*Loop)->Invariant) {
        Out.push_back(Stmt::branch(B.binary(Op::Ge, B.read(Loop->Target), Sizes.longestOf(*Loop)),
                                   {{.Is = Stmt::Kind::Exit}}));
        Owners[Out.back().Label = B.label()] = New.Store;
      }
    Out.push_back(Stmt::store(Place, B.read(V)));
    Out.back().Label = New.Store;
    Out.push_back(Stmt::assign(V, Place));
    Out.back().Label = New.Reload;
  }

  /// The reductions count as one effect, the last.
  bool numberEffects() {
    for (const Stmt *S : Found->Effects.keys())
      if (S->Place)
        Numbers[S->Label] = EffectCount++;
    HasReductions = EffectCount != Found->Effects.size();
    for (const Stmt *S : Found->Effects.keys())
      if (!S->Place)
        Numbers[S->Label] = EffectCount;
    EffectCount += HasReductions;
    return EffectCount >= 2 && EffectCount <= MaxEffects;
  }

  bool has(Group G, unsigned Label) const { return G >> Numbers.lookup(Label) & 1; }

  /// The body with only the effects in \p G. It loads back only the values that others have cut.
  Nest extract(Group G, Group Unwanted = 0) const {
    Nest Part = Work;
    DenseSet<unsigned> Reloads;
    for (const Cut &C : Cuts)
      if (has(G, C.Store))
        Reloads.insert(C.Reload);
    transform(Part.Body, [&](Stmt S, Stmts &Out) {
      unsigned Label = Owners.lookup_or(S.Label, S.Label);
      if (Numbers.contains(Label) ? has(G & ~Unwanted, Label) : !Reloads.contains(Label))
        Out.push_back(std::move(S));
    });
    for (hash_code Before = 0;
         std::exchange(Before, fingerprint(Part.Body)) != fingerprint(Part.Body);) {
      removeDeadCode(Part.Body, IR.liveOut(), 0);
      DenseSet<const Memory *> Read;
      walkAccesses(Part.Body, [&](const Expr *Place, const Stmt *Writer) {
        if (!Writer)
          Read.insert(Place->Mem);
      });
      transform(Part.Body, [&](Stmt S, Stmts &Out) {
        if (!S.Place || S.Place->Mem->holdsProgramData() || Read.contains(S.Place->Mem))
          Out.push_back(std::move(S));
      });
    }
    return Part;
  }

  bool isCut(const Memory *Mem) const {
    return any_of(Cuts, [Mem](const Cut &C) { return C.Mem == Mem; });
  }

  static LoopPath commonLoops(const Survey::Touch &X, const Survey::Touch &Y) {
    return {X.Around.begin(), std::ranges::mismatch(X.Around, Y.Around).in1};
  }

  /// Whether the accesses to \p Mem in \p Loops seem to meet only within one of their iterations.
  bool looksIndependent(const LoopPath &Loops, const Memory *Mem) {
    return Work.Levels.size() + Loops.size() <= abi::MaxNestLevels &&
           all_of(Loops, [&](const Stmt *L) {
             auto [Known, IsNew] = Guesses.try_emplace({L, Mem});
             if (IsNew)
               Known->second = L->Target && Found->countOf(*L)->Invariant &&
                               Found->guess(L, Mem, /*Alone=*/true) == Survey::Guess::Independent;
             return Known->second;
           });
  }

  /// Visits the pairs of accesses that may conflict, the earlier in the text first.
  void forEachPair(function_ref<void(const Survey::Touch &, const Survey::Touch &)> Visit) const {
    for (auto [Position, X] : enumerate(Found->Touches))
      for (const Survey::Touch &Y : drop_begin(Found->Touches, Position + 1))
        if (X.Place->Mem == Y.Place->Mem && X.Place->Mem->holdsProgramData() &&
            (X.Writes || Y.Writes) && !X.commutes())
          Visit(X, Y);
  }

  void orderEffects() {
    for (unsigned Number = 0; Number < EffectCount; ++Number)
      walk(ArrayRef(extract(1U << Number).Body),
           [&](const Stmt &S) { Users[S.Label] |= S.isJump() ? 0 : 1U << Number; });
    Earlier.assign(EffectCount, 0);
    auto Order = [&](Group First, Group Second) {
      for (unsigned Number = 0; Number < EffectCount; ++Number)
        Earlier[Number] |= Second >> Number & 1 ? First : 0;
    };
    forEachPair([&](const Survey::Touch &X, const Survey::Touch &Y) {
      Order(Users[X.By->Label], Users[Y.By->Label]);
      if (!isCut(X.Place->Mem) && !looksIndependent(commonLoops(X, Y), X.Place->Mem))
        Order(Users[Y.By->Label], Users[X.By->Label]);
    });
    // A sum whose steps some effect looks at must not become a plain one in another part.
    for (const Stmt *Loop : Found->Loops.keys()) {
      VarSet Carried = exposedIn(Loop->Body);
      walk(ArrayRef(Loop->Body), [&](const Stmt &S) {
        if (S.Target && isFloat(S.Target->Ty) && Carried.test(S.Target->Id))
          Order(Users[S.Label], Users[S.Label]);
      });
    }
    if (HasReductions)
      Earlier.back() = UINT32_MAX >> (32 - EffectCount);
    for (unsigned Via = 0; Via < EffectCount; ++Via)
      for (Group &Own : Earlier)
        Own |= Own >> Via & 1 ? Earlier[Via] : 0;
  }

  /// The first effect that waits for none outside \p Done and its own cycle, with that cycle.
  Group nextCycle(Group Done) const {
    for (unsigned Number = 0; Number < EffectCount; ++Number) {
      Group Cycle = 1U << Number;
      for (unsigned Other = 0; Other < EffectCount; ++Other)
        Cycle |= (Earlier[Number] >> Other & Earlier[Other] >> Number & 1) << Other;
      if (!(Done & Cycle) && !(Earlier[Number] & ~(Done | Cycle)))
        return Cycle;
    }
    return 0;
  }

  Nest sliced(Nest Part) const {
    walk(Part.Body, [](Stmt &S) {
      if (!S.isLoop() && !S.isJump() && !S.is(Stmt::Kind::Block))
        S.Label = 0;
    });
    tidy(IR, Part);
    sliceLoops(IR, Part);
    return Part;
  }

  /// Teams share a lone loop through a row as well as a level would, and spare the scratch.
  bool suitsTeams(const Nest &Part) const {
    Survey Own(IR, Part.Levels, Part.Body);
    return all_of(Own.Touches, [&](const Survey::Touch &T) {
      auto IsElsewhere = [&](const Survey::Touch &Other) {
        return Other.Place->Mem == T.Place->Mem && Other.Offset != T.Offset &&
               Other.Around == T.Around;
      };
      return count_if(T.Around, [](const Stmt *L) { return !isUnrolled(*L); }) < 2 &&
             !WerePrivate.contains(T.Place->Mem) &&
             (!T.Writes || none_of(Own.Touches, IsElsewhere));
    });
  }

  Piece measure(Group G) const {
    Nest Part = extract(G), Sliced = sliced(Part);
    if (Sliced.Levels.size() == Work.Levels.size() || suitsTeams(Part))
      return {G, 0, B.boolean(false)};
    const Expr *Iterations = B.constant(Type::U64, 1), *Points = Iterations, *Steps = Iterations;
    for (const Nest::Level &L : Sliced.Levels) {
      const Expr *&Product = L.GridLevel ? Iterations : Points;
      Product = B.binary(Op::Mul, Product, L.Count);
    }
    Survey Own(IR, Sliced.Levels, Sliced.Body);
    for (const Stmt *Loop : Own.Loops.keys())
      if (const Expr *Longest = Own.longestOf(*Loop))
        Steps = B.binary(Op::Mul, Steps, Longest);
    bool Passes = any_of(Cuts, [&](const Cut &C) { return has(G, C.Store); });
    const Expr *IsLarge = B.logicalAnd(B.binary(Op::Ge, Points, MinPoints),
                                       B.binary(Op::Ge, Steps, Passes ? MinSteps : 0));
    return {G, Sliced.Levels.size(),
            B.select(B.binary(Op::Lt, Iterations, EnoughIterations), B.binary(Op::Gt, Points, 1),
                     IsLarge)};
  }

  std::vector<Piece> fuse() const {
    std::vector<Piece> Pieces;
    for (Group Done = 0, Next = 0; (Next = nextCycle(Done)); Done |= Next) {
      Piece New = measure(Next);
      if (!Pieces.empty()) {
        Piece &Old = Pieces.back();
        Piece Both = {Old.Effects | Next, std::max(Old.Needed, New.Needed),
                      B.logicalOr(Old.Gains, New.Gains)};
        if (Both.Needed == 0 || sliced(extract(Both.Effects)).Levels.size() >= Both.Needed) {
          Old = Both;
          continue;
        }
      }
      Pieces.push_back(New);
    }
    return Pieces;
  }

  std::optional<Distribution> assemble(ArrayRef<Piece> Pieces) {
    Distribution Result = {.Parts = {}, .Gains = B.boolean(false), .Scratch = {}};
    DenseMap<unsigned, Group> PartsOf;
    SetVector<Memory *> Used;
    for (auto [Number, Own] : enumerate(reverse(Pieces))) {
      Group Unwanted = 0;
      for (const Cut &C : Cuts)
        Unwanted |= !PartsOf.contains(C.Reload) << Numbers.lookup(C.Store);
      Nest Part = extract(Own.Effects, Unwanted);
      walk(ArrayRef(Part.Body),
           [&](const Stmt &S) { PartsOf[S.Label] |= S.isJump() ? 0 : 1U << Number; });
      walkAccesses(Part.Body, [&](const Expr *Place, const Stmt *) { Used.insert(Place->Mem); });
      Result.Gains = B.logicalOr(Result.Gains, Own.Gains);
      if (!Part.Body.empty())
        Result.Parts.insert(Result.Parts.begin(), sliced(std::move(Part)));
    }
    if (Result.Parts.size() < 2)
      return std::nullopt;

    // A loop with accesses from several parts must not let them meet across its iterations.
    MapVector<const Stmt *, SetVector<const Memory *>> Divided;
    forEachPair([&](const Survey::Touch &X, const Survey::Touch &Y) {
      Group First = PartsOf.lookup(X.By->Label), Second = PartsOf.lookup(Y.By->Label);
      LoopPath Loops = commonLoops(X, Y);
      if (First && Second && !has_single_bit(First | Second) && !Loops.empty() &&
          !isCut(X.Place->Mem))
        Divided[Loops.back()].insert(X.Place->Mem);
    });
    Nest &Lead = Result.Parts[0];
    for (const auto &[Loop, Memories] : Divided) {
      LoopPath Chain = Found->Loops.lookup(Loop);
      Chain.push_back(Loop);
      if (!all_of(Memories, [&](const Memory *Mem) { return looksIndependent(Chain, Mem); }))
        return std::nullopt;
      Lead.Claims.push_back(
          claimLoops(IR, Work, Chain, Memories.getArrayRef(), Work.Levels.size()));
    }
    for (Memory *Mem : Used)
      if (auto [Bytes, Fits] = Scratch.lookup(Mem); Bytes) {
        Result.Scratch[Mem] = Bytes;
        Lead.Applies = B.logicalAnd(Lead.Applies, Fits);
      }
    return Result;
  }

  const LoopIR &IR;
  Builder &B;
  /// Each statement of its body has a label, by which it is known in the copies.
  Nest Work;
  std::optional<Survey> Found;
  /// The bytes of each scratch array for one iteration, and whether computing them is safe.
  DenseMap<const Memory *, std::pair<const Expr *, const Expr *>> Scratch;
  DenseSet<const Memory *> WerePrivate;
  std::vector<Cut> Cuts;
  /// By label: the number of an effect, the store that an exit guards, and who needs a statement.
  DenseMap<unsigned, unsigned> Numbers, Owners;
  DenseMap<unsigned, Group> Users;
  unsigned EffectCount = 0;
  bool HasReductions = false;
  /// For each effect, those that must run before it or in the same part.
  std::vector<Group> Earlier;
  DenseMap<std::pair<const Stmt *, const Memory *>, bool> Guesses;
};

} // namespace

std::optional<Distribution> distribute(const LoopIR &IR, const Nest &N, bool MayUseScratch) {
  auto IsWorthSlicing = [](const Stmt &S) { return S.is(Stmt::Kind::For) && !isUnrolled(S); };
  // An exit would have to stop all the parts.
  if (IR.Position || !findStmt(N.Body, IsWorthSlicing) ||
      findStmt(N.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Effect); }))
    return std::nullopt;
  // After a missed window, a later part works on wrong values, and might never end.
  Survey Found(IR, N.Levels, N.Body);
  if (any_of(Found.Touches, [&](const Survey::Touch &T) { return N.Checks.isChecked(T.Place); }) &&
      any_of(Found.Loops.keys(), [&](const Stmt *Loop) { return !Found.longestOf(*Loop); }))
    return std::nullopt;
  return Distributor(IR, N).run(MayUseScratch);
}

} // namespace parloop
