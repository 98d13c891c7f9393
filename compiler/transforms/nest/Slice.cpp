// Each point of a new level runs the whole body, but only its own iteration of the level's loops.
// That is right if those loops pass no variable on, if all else is safe to repeat, and if no two
// points touch an element that one of them writes. The last is for the launch to check.
#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/nest/Normalize.h"
#include "compiler/transforms/nest/Survey.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop {

/// Every point may repeat this many instructions, however short the level's loops are.
static constexpr unsigned MaxRepeatedCost = 100, GuardCost = 60;

/// One less than the invariant \p Count, if that is not 0. Where it can, it is in terms of the
/// loop's own bounds, which then cancel in its counter.
static const Expr *lastIndexOf(Builder &B, const Expr *Count) {
  using enum abi::Relation;
  const Expr *Trips = Count->Variable ? Count->Variable->Definition : Count;
  auto Test = static_cast<abi::Relation>(Trips->Imm);
  bool Rises = Test == Lt || Test == Le;
  if (!Trips->is(Op::TripCount) || !Trips->operand(2)->is(Op::Const) || Test == Ne ||
      Trips->operand(2)->signedValue() != (Rises ? 1 : -1))
    return B.binary(Op::Sub, Count, 1);
  const Expr *Span =
      B.wrapping(Op::Sub, B.convert(Trips->operand(Rises), Type::U64), Trips->operand(!Rises));
  return B.binary(Op::Sub, Span, Test == Lt || Test == Gt);
}

/// Whether two counts are equal, or are invariants that probably are.
static bool lookEqual(Builder &B, const Expr *X, const Expr *Y) {
  return X == Y ||
         (X->Invariant && Y->Invariant &&
          (Polynomial::likely(lastIndexOf(B, X)) - Polynomial::likely(lastIndexOf(B, Y))).isZero());
}

static bool isExit(const Stmt &S) { return S.is(Stmt::Kind::Exit); }

/// The tests at the start of \p Body that earlier levels are long enough.
static ArrayRef<Stmt> leadingExits(ArrayRef<Stmt> Body) {
  return Body.take_while([](const Stmt &S) {
    return S.is(Stmt::Kind::If) && S.Other.empty() && all_of(S.Body, isExit);
  });
}

namespace {

class Slicer {
public:
  Slicer(const LoopIR &IR, Nest &N)
      : IR(IR), B(IR.B), N(N), Results(IR.liveOut()), Found(IR, N.Levels, N.Body),
        LoopResults(findLoopResults(B, N.Body, Results)) {}

  /// Returns false if there is no loop to slice.
  bool run() {
    N.Ordered.clear();
    if (Found.Effects.empty())
      return false;
    const auto &[Deepest, Around] = *max_element(
        Found.Effects, [](auto &X, auto &Y) { return X.second.size() < Y.second.size(); });
    for (const Stmt *Loop : Around)
      if (Loop->is(Stmt::Kind::For) && gather(*Loop) && (sliceReversed() || sliceChosen()))
        return true;
    for (const Stmt *Loop : Found.Loops.keys())
      N.Ordered.push_back(
          {Loop->Where, Loop->Target ? nameOfLevel(Loop->Target) : "", whyNot(*Loop)});
    return false;
  }

private:
  using Why = OrderedLoop::Reason;

  bool sliceChosen() {
    if (findObstacle())
      return false;
    slice();
    return true;
  }

  bool goesDown(const Stmt &Loop) const {
    for (const Survey::Touch &T : Found.Touches)
      if (Polynomial Stride = strideOf(T, Loop);
          T.Writes && is_contained(T.Around, &Loop) && !Stride.isZero())
        return Found.countOf(Loop)->Invariant && Stride.terms()[0].Coefficient < 0;
    return false;
  }

  /// A level has no order, so the loops that go down through memory may be turned round to agree.
  bool sliceReversed() {
    DenseMap<unsigned, Stmts> Turned;
    for (const Stmt *Loop : Chosen)
      if (goesDown(*Loop)) {
        const Expr *Last = lastIndexOf(B, Found.countOf(*Loop));
        Turned[Loop->Label] = iterationOf(*Loop, B.binary(Op::Sub, Last, B.read(Loop->Target)));
      }
    if (Turned.empty())
      return false;
    Nest Copy = N;
    walk(Copy.Body, [&](Stmt &S) {
      if (S.is(Stmt::Kind::For) && Turned.contains(S.Label))
        S.Body = Turned[S.Label];
    });
    Slicer Again(IR, Copy);
    for (const Stmt *Loop : Chosen)
      Again.Chosen.push_back(findStmt(
          Copy.Body, [Loop](const Stmt &S) { return S.isLoop() && S.Label == Loop->Label; }));
    if (!Again.sliceChosen())
      return false;
    N = std::move(Copy);
    return true;
  }

  Why whyNot(const Stmt &Loop) {
    if (!Loop.is(Stmt::Kind::For))
      return Why::NotCounted;
    Chosen = {&Loop};
    if (std::optional<Why> Own = findOwnObstacle(Loop))
      return *Own;
    for (const Memory *Mem : writtenMemories())
      if (Found.guess(Chosen, Mem, /*Alone=*/true) != Survey::Guess::Independent)
        return Why::SharesElements;
    return Why::SharesBody;
  }

  const Stmt *chosenIn(const LoopPath &Around) const {
    const auto *Own = find_if(Around, [this](const Stmt *L) { return is_contained(Chosen, L); });
    return Own == Around.end() ? nullptr : *Own;
  }

  Polynomial strideOf(const Survey::Touch &T, const Stmt &Loop) const {
    return Polynomial::likely(T.Offset).coefficientOf(B.read(Loop.Target));
  }

  /// The For around \p T that goes through its array as a chosen one does, or else is as long.
  const Stmt *findPartner(const Survey::Touch &T) const {
    const auto Like = find_if(Found.Touches, [&](const Survey::Touch &Other) {
      return (Other.Writes || !T.Place->Mem->holdsProgramData()) &&
             Other.Place->Mem == T.Place->Mem && chosenIn(Other.Around);
    });
    for (const Stmt *Loop : T.Around) {
      if (!Loop->is(Stmt::Kind::For))
        continue;
      if (Like == Found.Touches.end()
              ? lookEqual(B, Found.countOf(*Loop), Found.countOf(*Chosen[0])) &&
                    !strideOf(T, *Loop).isZero()
              : std::abs(strideOf(T, *Loop)
                             .dividedBy(strideOf(*Like, *chosenIn(Like->Around)))
                             .value_or(0)) == 1)
        return Loop;
    }
    bool HasOne = Like == Found.Touches.end() && T.Around.size() == 1 && T.Around[0]->Target;
    return HasOne ? T.Around[0] : nullptr;
  }

  /// Chooses \p First, and a loop around each other effect. Returns false if one has none.
  bool gather(const Stmt &First) {
    Chosen = {&First};
    // The loops that fill a private array for the chosen ones must join them.
    for (size_t Before = 0; Before != Chosen.size();) {
      Before = Chosen.size();
      for (const Survey::Touch &T : Found.Touches) {
        bool IsPrivate = !T.Place->Mem->holdsProgramData();
        if (chosenIn(T.Around) || (IsPrivate ? !isSliced(T.Place->Mem) : !T.Writes))
          continue;
        const Stmt *Partner = findPartner(T);
        if (!Partner || any_of(Chosen, [&](const Stmt *Old) {
              return is_contained(Found.Loops.lookup(Old), Partner);
            }))
          return false;
        Chosen.push_back(Partner);
      }
    }
    return all_of(Found.Effects.values(), [this](const LoopPath &P) { return chosenIn(P); });
  }

  /// Whether the private array \p Mem outlasts the iterations of a chosen loop that writes it, or
  /// that goes through it after another loop has.
  bool isSliced(const Memory *Mem) const {
    bool IsFilled = any_of(Found.Touches, [&](const Survey::Touch &T) {
      return T.Place->Mem == Mem && T.Writes && !T.Around.empty() && !isUnrolled(*T.Around.back());
    });
    return any_of(Found.Touches, [&](const Survey::Touch &T) {
      const Stmt *Loop =
          T.Place->Mem == Mem && (T.Writes || IsFilled) ? chosenIn(T.Around) : nullptr;
      return Loop &&
             !findStmt(*Loop, [&](const Stmt &S) { return S.isLoop() && S.Label == Mem->Loop; });
    });
  }

  SetVector<const Memory *> writtenMemories() const {
    SetVector<const Memory *> Written;
    for (const Survey::Touch &T : Found.Touches)
      if (T.Writes && T.Place->Mem->holdsProgramData())
        Written.insert(T.Place->Mem);
    return Written;
  }

  std::optional<Why> findOwnObstacle(const Stmt &Loop) const {
    if (isUnrolled(Loop))
      return Why::Short;
    if (!Found.longestOf(Loop))
      return Why::LengthFromData;
    VarSet Exposed = exposedIn(Loop.Body);
    auto IsCarried = [&](Var *V) { return Exposed.test(V->Id) && !is_contained(Results, V); };
    if (LoopResults.contains(Loop.Label) || any_of(assignedIn(Loop.Body), IsCarried) ||
        findEscape(Loop.Body))
      return Why::CarriesVariable;
    return std::nullopt;
  }

  /// Whether each point would use one element of the private array that \p T touches.
  bool keepsToOwnElement(const Survey::Touch &T) const {
    const Expr *Index = B.read(chosenIn(T.Around)->Target);
    const Expr *Subscript =
        T.Offset->is(Op::Mul) && T.Offset->operand(1)->isConst(sizeOf(T.Place->Ty))
            ? T.Offset->operand(0)
            : T.Offset;
    if (Subscript == T.Offset && sizeOf(T.Place->Ty) != 1)
      return false;
    while (Subscript->is(Op::Convert) && sizeOf(Subscript->Ty) >= 4 && isInteger(Subscript->Ty))
      Subscript = Subscript->operand(0);
    return Subscript == Index && all_of(Found.Touches, [&](const Survey::Touch &Other) {
             return Other.Place->Mem != T.Place->Mem || Other.Place->Ty == T.Place->Ty;
           });
  }

  bool findObstacle() const {
    unsigned Inside = 0;
    for (const Stmt *Loop : Chosen) {
      if (findOwnObstacle(*Loop))
        return true;
      Inside += costOf(*Loop).GpuInstructions;
    }
    for (const auto &[Loop, Around] : Found.Loops)
      if (!isUnrolled(*Loop) && !chosenIn(Around) &&
          !findStmt(*Loop, [this](const Stmt &S) { return is_contained(Chosen, &S); }))
        return true;
    // The guards of earlier levels look dearer than they are, since they spell out their bounds.
    unsigned Guards = GuardCost * count_if(N.Levels, [](auto &L) { return !L.GridLevel; });
    if (costOf(N.Body).GpuInstructions - Inside > std::max(MaxRepeatedCost + Guards, Inside))
      return true;
    for (const Survey::Touch &T : Found.Touches) {
      if (!T.Place->Mem->holdsProgramData() && isSliced(T.Place->Mem) && !keepsToOwnElement(T))
        return true;
      // Threads would queue up to update one element.
      if (T.commutes() && !mentions(T.Offset, chosenIn(T.Around)->Target))
        return true;
    }
    return any_of(writtenMemories(), [this](const Memory *Mem) {
      return Found.guess(Chosen, Mem, /*Alone=*/false) != Survey::Guess::Independent;
    });
  }

  /// Whether the point's guard can go around the whole body, where tiles can skip it.
  bool sharesGuard() const {
    const Expr *Count = Found.countOf(*Chosen[0]);
    auto IsLocal = [this](const Expr *E) {
      return E->is(Op::Div) || E->is(Op::Rem) ||
             (E->is(Op::Read) && !E->Invariant &&
              none_of(N.Levels, [E](const Nest::Level &L) { return E->reads(L.Index); }));
    };
    // A level that is too short may lack just those points that would pass the guard.
    bool HidesExit = findStmt(ArrayRef(N.Body).drop_front(leadingExits(N.Body).size()), isExit) &&
                     any_of(N.Levels, [&](const Nest::Level &L) {
                       return !L.GridLevel && mentions(Count, L.Index);
                     });
    return !contains(Count, IsLocal) && !HidesExit &&
           all_of(Chosen, [&](const Stmt *Loop) { return Found.countOf(*Loop) == Count; }) &&
           !findStmt(N.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Effect); });
  }

  /// For loops that all start at some level's index and end at a fixed place, that index; else 0.
  /// The new level then counts from where the longest starts, so that a column stays a column.
  const Expr *findShift(const Expr *SharedCount) const {
    Polynomial Length = Polynomial::likely(splitCount(B, SharedCount).second);
    for (const Nest::Level &L : N.Levels)
      if (const Expr *Index = B.read(L.Index);
          !(Length - Polynomial::likely(B.binary(Op::Sub, B.constant(Type::U64, 0), Index)))
               .hasFactor([](const Expr *Factor) { return !Factor->Invariant; }))
        return Index;
    return B.constant(Type::U64, 0);
  }

  /// The body of \p Loop in the iteration \p Number, with its counters worked out anew.
  Stmts iterationOf(const Stmt &Loop, const Expr *Number) const {
    Stmts Body = Loop.Body;
    rewriteExprs(B, Body, [&](const Expr *E) { return E->reads(Loop.Target) ? Number : E; });
    // A shift or a reversal cancels against the counter's start.
    for (Stmt &S : Body)
      if (!Number->is(Op::Read) && S.is(Stmt::Kind::Assign) && isInteger(S.Target->Ty) &&
          sizeOf(S.Target->Ty) >= 4 && !S.Value->HasLoad)
        if (const Expr *Value = Found.knownAt(Loop).expand(S.Value); !Value->HasLoad)
          S.Value = Polynomial::exact(Value).toExpr(B, Value->Ty);
    return Body;
  }

  void slice() {
    const Expr *Count = Found.longestOf(*Chosen[0]);
    for (const Stmt *Loop : Chosen)
      if (const Expr *Own = Found.longestOf(*Loop); !lookEqual(B, Count, Own))
        Count = largerOf(B, Count, Own);
      else if (Own != Count)
        N.Applies = B.logicalAnd(N.Applies, B.binary(Op::Le, Own, Count));
    Var *Index = B.variable(Chosen[0]->Target->Name, Type::U64);
    const Expr *Shared = sharesGuard() ? Found.countOf(*Chosen[0]) : nullptr;
    const Expr *Shift = Shared ? findShift(Shared) : B.constant(Type::U64, 0);
    const Expr *Number = B.binary(Op::Sub, B.read(Index), Shift);
    auto Guarded = [&](const Expr *Own, Stmts Body) -> Stmts {
      if (lookEqual(B, Own, Count)) {
        if (Own != Count)
          N.Applies = B.logicalAnd(N.Applies, B.binary(Op::Eq, Own, Count));
        return Body;
      }
      auto [Runs, Length] = splitCount(B, Own);
      const Expr *End = B.binary(Op::Add, Length, Shift);
      const Expr *Inside = B.binary(Op::Lt, B.read(Index), End);
      if (!Shift->isConst(0))
        Inside = B.logicalAnd(B.binary(Op::Le, Shift, B.read(Index)), Inside);
      Stmts Both = {Stmt::branch(B.logicalAnd(Runs, Inside), std::move(Body))};
      if (!Own->Invariant)
        Both.insert(Both.begin(), Stmt::branch(B.logicalAnd(Runs, B.binary(Op::Lt, Count, End)),
                                               {{.Is = Stmt::Kind::Exit}}));
      return Both;
    };
    DenseMap<unsigned, Stmts> Iterations;
    for (const Stmt *Loop : Chosen)
      Iterations[Loop->Label] =
          Guarded(Shared ? Count : Found.countOf(*Loop), iterationOf(*Loop, Number));
    DenseMap<const Memory *, Var *> Elements;
    for (const Survey::Touch &T : Found.Touches)
      if (Memory *Mem = T.Place->Mem;
          !Mem->holdsProgramData() && !Elements.contains(Mem) && isSliced(Mem))
        (Elements[Mem] = B.variable(Mem->Name, T.Place->Ty))->MayBeUninitialized = true;

    size_t Unguarded = leadingExits(N.Body).size();
    transform(N.Body, [&](Stmt S, Stmts &Out) {
      bool IsChosen = S.is(Stmt::Kind::For) && Iterations.contains(S.Label);
      IsChosen ? append(Out, Iterations[S.Label]) : Out.push_back(std::move(S));
    });
    if (Shared) {
      Stmts Rest = ArrayRef(N.Body).drop_front(Unguarded);
      N.Body.resize(Unguarded);
      append(N.Body, Guarded(Shared, std::move(Rest)));
    }
    replacePlaces(B, N.Body, [&](const Expr *Place) {
      return Elements.contains(Place->Mem) ? B.read(Elements[Place->Mem]) : nullptr;
    });
    addLevel(B, N, {Index, Count, B.constant(Type::U32, 0), B.convert(Count, Type::U32)});
    // With no point at all, nothing would meet an exit.
    N.Applies = B.logicalAnd(N.Applies, B.convert(Count, Type::Bool));
  }

  const LoopIR &IR;
  Builder &B;
  Nest &N;
  std::vector<Var *> Results;
  Survey Found;
  DenseMap<unsigned, SmallVector<Var *>> LoopResults;
  /// The loops of the new level.
  SmallVector<const Stmt *> Chosen;
};

} // namespace

void sliceLoops(const LoopIR &IR, Nest &N) {
  // Ties and last values go by the position in the grid.
  while (!IR.Position && N.Levels.size() < abi::MaxNestLevels && hasLoop(N.Body) &&
         Slicer(IR, N).run())
    tidy(IR, N);
  if (!hasLoop(N.Body))
    N.Ordered.clear();
}

} // namespace parloop
