#include "compiler/gpu/tune/Contraction.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/gpu/tune/Operands.h"
#include "compiler/gpu/tune/Unfolder.h"
#include "compiler/transforms/Speculation.h"

using namespace llvm;

namespace parloop::gpu {

/// Fewer steps than this are better unrolled.
static constexpr unsigned MinSteps = 8;

/// How far \p Offset is likely to move with \p Index, for comparing: how many unknown sizes
/// multiply it, and what constant.
static std::pair<size_t, uint64_t> spacingOf(Builder &B, const Expr *Offset, Var *Index) {
  Offset = B.rewrite(Offset, [](const Expr *E) { return E->is(Op::Rem) ? E->operand(0) : E; });
  Polynomial Stride = Polynomial::likely(Offset).coefficientOf(B.read(Index));
  if (Stride.isZero())
    return {SIZE_MAX, !mentions(Offset, Index)};
  std::pair<size_t, uint64_t> Largest;
  for (const Polynomial::Term &T : Stride.terms())
    Largest = std::max(Largest, {T.Factors.size(), AbsoluteValue(T.Coefficient)});
  return Largest;
}

namespace {

class Finder {
public:
  Finder(const LoopIR &IR, const Nest &N, const Stmt &Loop) : IR(IR), B(IR.B), N(N), Loop(Loop) {}

  std::optional<Contraction> run(bool CountsDown) {
    C.Loop = &Loop;
    C.Prologue = {N.Body.data(), &Loop};
    C.Epilogue = {&Loop + 1, std::to_address(N.Body.end())};
    C.CountsDown = CountsDown;
    C.Applies = B.boolean(true);
    if (!canDelayStores() || !flatten(Loop, Body) || findEscape(Body) || !unfoldPrologue() ||
        !countSteps() || !unfoldStep() || !sortLevels())
      return std::nullopt;
    // What each result has loaded for itself is better kept than loaded in every step.
    Before.Values.remove_if([this](const auto &Entry) {
      return Entry.second->HasLoad && movesWith(Entry.second, C.Sides[Rows]) &&
             movesWith(Entry.second, C.Sides[Columns]);
    });
    if (!unfoldStep() || !extractOperands(B, N.Checks, Next, SureLoads, C) || !orderLevels())
      return std::nullopt;
    return std::move(C);
  }

private:
  /// Tiles run the prologue without its stores first, and again with them after the steps. Only the
  /// epilogue may use a reduction's variables, since only it runs once for each result.
  bool canDelayStores() const {
    ArrayRef<Stmt> UpToEnd(N.Body.data(), &Loop + 1);
    DenseSet<const Memory *> Written;
    bool ReadsBack = false;
    for (const Stmt &S : UpToEnd) {
      auto NoteWrite = [&](const Expr *Place, const Stmt *Writer) {
        if (Writer && Place->Mem->Space != Memory::Kind::Private)
          Written.insert(Place->Mem);
      };
      if (hasLoop(S))
        walkAccesses(S, NoteWrite);
      walkAccesses(S, [&](const Expr *Place, const Stmt *Writer) {
        ReadsBack |= !Writer && Written.contains(Place->Mem);
        NoteWrite(Place, Writer);
      });
    }
    SetVector<Var *> InLoop = assignedIn(Loop);
    return !ReadsBack && none_of(IR.liveOut(), [&](Var *V) { return InLoop.contains(V); }) &&
           !findStmt(Loop, [](const Stmt &S) { return S.hasSideEffect(); }) &&
           !findStmt(UpToEnd, [](const Stmt &S) { return S.hasSideEffect() && !S.writesMemory(); });
  }

  /// Appends \p List without the headers of its Fors, which become the steps. What comes before an
  /// inner one is then run in every step, so it must give the same each time.
  bool flatten(ArrayRef<Stmt> List, Stmts &Out) {
    if (!hasLoop(List)) {
      append_range(Out, List);
      return true;
    }
    Stmts Head(List.begin(), List.end() - 1);
    const Stmt &Last = List.back();
    bool IsFor = Last.is(Stmt::Kind::For);
    if (hasLoop(Head) || (!IsFor && (!Last.is(Stmt::Kind::If) || !Last.Other.empty())))
      return false;
    append_range(Out, Head);
    SetVector<Var *> Inside = assignedIn(Last.Body);
    if (any_of(assignedIn(Head), [&](Var *V) { return Inside.contains(V); }))
      return false;
    if (!IsFor)
      Head.push_back(Stmt::branch(Last.Value, {}));
    VarSet Inherited = exposedIn(Head);
    if (any_of(assignedIn(List), [&](const Var *V) { return Inherited.test(V->Id); }))
      return false;
    if (!IsFor)
      return flatten(Last.Body, Out.emplace_back(Head.back()).Body);
    C.Steps.push_back(
        {Last.Target, Last.Value, B.constant(Type::U32, 0), B.convert(Last.Value, Type::U32)});
    return flatten(Last.Body, Out);
  }

  bool isIndex(const Var *V) const {
    auto Has = [V](const Nest::Level &L) { return L.Index == V; };
    return any_of(N.Levels, Has) || any_of(C.Steps, Has);
  }

  /// Leaves in Before the variables that are functions of the levels all through the loop.
  bool unfoldPrologue() {
    Before.pass(C.Prologue);
    Count = Before.expand(Loop.Value);
    C.IsRagged = N.Active && assignedIn(C.Prologue).contains(N.Active);
    SetVector<Var *> Changed = assignedIn(Loop);
    auto IsUnfit = [this](const Expr *E) {
      if (E->is(Op::Load))
        return C.IsRagged && N.Checks.isChecked(E);
      return E->is(Op::Read) && !E->Invariant && !isIndex(E->Variable);
    };
    Before.Values.remove_if([&](const auto &Entry) {
      return !Entry.second || Changed.contains(Entry.first) || contains(Entry.second, IsUnfit);
    });
    return Count && !Count->HasLoad && !contains(Count, IsUnfit) &&
           (Count->Invariant || !contains(Count, mayTrap));
  }

  /// The count, where it is not 0.
  const Expr *span() const {
    const Expr *Span = Count;
    while (Span->is(Op::Select) && Span->operand(2)->isConst(0))
      Span = Span->operand(1);
    return Span;
  }

  /// An invariant under which a count that is linear in the levels fits in 32 bits, or never ends.
  const Expr *whenShort() const {
    // No conversion to 32 bits or more changes an index.
    const Expr *Span = B.rewrite(span(), [this](const Expr *E) {
      bool Widens = E->is(Op::Convert) && sizeOf(E->Ty) == 8 && E->operand(0)->is(Op::Convert);
      const Expr *Narrow = Widens ? E->operand(0) : nullptr;
      return Narrow && sizeOf(Narrow->Ty) == 4 && isInteger(Narrow->Ty) &&
                     isIndex(Narrow->operand(0)->Variable)
                 ? B.convert(Narrow->operand(0), E->Ty)
                 : E;
    });
    const Expr *Fixed = Span, *Range = B.constant(Type::U64, 0);
    for (const Nest::Level &L : N.Levels)
      Fixed = B.substitute(Fixed, L.Index, B.constant(Type::U64, 0));
    Polynomial Moving = Polynomial::exact(Span) - Polynomial::exact(Fixed);
    for (const Polynomial::Term &T : Moving.terms()) {
      const auto *Level = find_if(N.Levels, [&](const Nest::Level &L) {
        return T.Factors.size() == 1 && T.Factors[0]->reads(L.Index);
      });
      if (Level == N.Levels.end() || !isInt<16>(T.Coefficient))
        return B.boolean(false);
      Range =
          B.binary(Op::Add, Range, B.binary(Op::Mul, Level->Count, AbsoluteValue(T.Coefficient)));
    }
    return B.logicalAnd(fitsIn31Bits(B, Range),
                        B.binary(Op::Le, B.convert(Fixed, Type::I64), INT32_MAX));
  }

  bool countSteps() {
    if (!Count->Invariant) {
      C.IsRagged = true;
      C.Length = B.convert(Count, Type::U32);
      C.Applies = N.ShortLoops.contains(Loop.Label) ? C.Applies : whenShort();
      return C.Steps.size() == 1 && !C.Applies->isConst(0);
    }
    C.Steps[0].Count = Count;
    C.Steps[0].End = B.convert(Count, Type::U32);
    const Expr *Total = B.constant(Type::U64, 1);
    for (const Nest::Level &L : C.Steps) {
      if (!L.Count->Invariant)
        return false;
      Total = B.binary(Op::Mul, Total, L.Count);
      C.Applies = B.logicalAnd(C.Applies, fitsIn31Bits(B, L.Count));
      if (Total != L.Count)
        C.Applies = B.logicalAnd(C.Applies, fitsIn31Bits(B, Total));
    }
    C.Applies = B.logicalAnd(C.Applies, B.convert(Total, Type::Bool));
    C.Length = B.convert(Total, Type::U32);
    return !C.CountsDown && !(Total->is(Op::Const) && Total->Imm < MinSteps);
  }

  /// Spells integer arithmetic as a part that the steps leave alone plus one that the levels do, if
  /// it can. A fetch then costs one addition, and what cancels is gone.
  const Expr *regroup(const Expr *E) const {
    auto Mixes = [this](const Expr *P) { return movesWith(P, C.Steps) && movesWith(P, N.Levels); };
    if (!isInteger(E->Ty) || E->HasLoad || !is_contained({Op::Add, Op::Sub, Op::Mul}, E->Code) ||
        none_of(E->Operands, Mixes))
      return E;
    Polynomial Whole = Polynomial::exact(E);
    if (Whole.hasFactor(Mixes))
      return E;
    const Expr *AtStart = E;
    for (const Nest::Level &L : C.Steps)
      AtStart = B.substitute(AtStart, L.Index, B.constant(Type::U64, 0));
    Polynomial Fixed = Polynomial::exact(AtStart);
    return B.wrapping(Op::Add, Fixed.toExpr(B, E->Ty), (Whole - Fixed).toExpr(B, E->Ty));
  }

  /// Finds the carried variables, and the Next value of each.
  bool unfoldStep() {
    Unfolder After = Before;
    After.Simplify = [this](const Expr *E) { return regroup(E); };
    if (C.CountsDown) {
      C.Steps[0].Index = FromEnd;
      After.Values[Loop.Target] = B.binary(Op::Sub, B.binary(Op::Sub, span(), 1), B.read(FromEnd));
    }
    After.pass(Body);
    SureLoads = After.SureLoads;

    VarSet Needed = exposedIn(C.Epilogue);
    SetVector<Var *> Carried;
    for (Var *V : assignedIn(Body))
      if (Needed.test(V->Id))
        Carried.insert(V);
    Next.clear();
    for (size_t Done = 0; Done < Carried.size(); ++Done) {
      const Expr *Value = Next.emplace_back(After.expand(B.read(Carried[Done])));
      if (!Value)
        return false;
      walk(Value, [&](const Expr *E) {
        if (E->is(Op::Read) && !E->Invariant && !isIndex(E->Variable))
          Carried.insert(E->Variable);
      });
    }
    C.Carried.assign(Carried.begin(), Carried.end());
    return !Carried.empty();
  }

  /// Takes the two loads that split the levels so that the fewest others move along both axes.
  bool sortLevels() {
    SetVector<const Expr *> Loads;
    for (const Expr *Value : Next)
      walk(Value, [&](const Expr *E) {
        if (E->is(Op::Load) && movesWith(E, C.Steps))
          Loads.insert(E->Canonical);
      });
    SmallVector<unsigned> Masks;
    for (const Expr *Load : Loads) {
      unsigned &Mask = Masks.emplace_back(0);
      for (auto [Position, L] : enumerate(N.Levels))
        Mask |= static_cast<unsigned>(mentions(Load, L.Index)) << Position;
    }
    unsigned Best[2] = {};
    std::pair<int64_t, int> Fewest = {INT64_MAX, 0};
    for (unsigned One : Masks)
      for (unsigned Other : Masks) {
        unsigned Own = One & ~Other, Others = Other & ~One;
        std::pair<int64_t, int> Score = {
            count_if(Masks, [&](unsigned Mask) { return (Mask & Own) && (Mask & Others); }),
            -popcount(One | Other)};
        if (Own && Others && Score < Fewest) {
          Fewest = Score;
          Best[Rows] = Own;
          Best[Columns] = Others;
        }
      }
    for (auto [Position, L] : enumerate(N.Levels)) {
      const auto *Side = find_if(Best, [&](unsigned Mask) { return Mask >> Position & 1; });
      (Side == std::end(Best) ? C.Batch : C.Sides[Side - Best]).push_back(L);
    }
    return Best[Rows] != 0;
  }

  /// The offset of the outermost load in \p E that moves with the steps and along \p Along.
  const Expr *offsetIn(const Expr *E, Axis Along) const {
    const Expr *Found = nullptr;
    contains(E, [&](const Expr *Part) {
      if (Part->is(Op::Load) && movesWith(Part, C.Steps) && movesWith(Part, C.Sides[Along]))
        Found = Part->operand(0);
      return Found != nullptr;
    });
    return Found;
  }

  /// The offset of the first store that moves along both axes, or null.
  const Expr *offsetOfResult() const {
    for (const LoopAccess &A : accessesIn(N.Body, Formulas(B)))
      if (A.Writer && A.Offset && movesWith(A.Offset, C.Sides[Rows]) &&
          movesWith(A.Offset, C.Sides[Columns]))
        return A.Offset;
    return nullptr;
  }

  /// Puts what is adjacent in memory on adjacent threads. Fails if only the batch is, since plain
  /// threads then do better.
  bool orderLevels() {
    auto Closest = [this](const Expr *Offset, ArrayRef<Nest::Level> Levels) {
      std::pair<size_t, uint64_t> Least = {SIZE_MAX, 1};
      for (const Nest::Level &L : Levels)
        Least = std::min(Least, spacingOf(B, Offset, L.Index));
      return Least;
    };
    const Expr *Result = offsetOfResult();
    if (Result && Closest(Result, C.Sides[Rows]) < Closest(Result, C.Sides[Columns])) {
      std::swap(C.Sides[Rows], C.Sides[Columns]);
      for (Contraction::Operand &O : C.Operands)
        O.Along = static_cast<Axis>(1 - O.Along);
    }
    const Expr *Guides[2] = {nullptr, Result};
    for (Contraction::Operand &O : C.Operands) {
      const Expr *Offset = offsetIn(O.Fetched, O.Along);
      O.FollowsSteps = true;
      if (!Offset)
        continue;
      Guides[O.Along] = Guides[O.Along] ? Guides[O.Along] : Offset;
      auto Across = Closest(Offset, C.Sides[O.Along]);
      if (Closest(Offset, C.Batch) < std::min(Across, Closest(Offset, C.Steps)))
        return false;
      // The innermost of several loops is often too short to fill a fetch.
      O.FollowsSteps =
          all_of(ArrayRef(C.Steps).take_back(2),
                 [&](const Nest::Level &L) { return spacingOf(B, Offset, L.Index) <= Across; }) &&
          Closest(Offset, C.Steps.back()) < Across;
    }
    for (Axis Along : Axes)
      if (const Expr *Guide = Guides[Along])
        sort(C.Sides[Along], [&](const Nest::Level &L, const Nest::Level &R) {
          return std::pair(spacingOf(B, Guide, L.Index), R.Index->Id) >
                 std::pair(spacingOf(B, Guide, R.Index), L.Index->Id);
        });
    return true;
  }

  const LoopIR &IR;
  Builder &B;
  const Nest &N;
  const Stmt &Loop;
  Contraction C;
  /// One step, as statements.
  Stmts Body;
  Unfolder Before{B};
  /// That of Loop, in terms of the levels.
  const Expr *Count = nullptr;
  Var *FromEnd = B.variable("from_end", Type::U64);
  SmallVector<const Expr *, 2> Next;
  DenseSet<const Expr *> SureLoads;
};

} // namespace

Stmts Contraction::purePrologue() const {
  Stmts List(Prologue.begin(), Prologue.end());
  transform(List, [](Stmt S, Stmts &Out) {
    if (!S.writesMemory() || S.Place->Mem->Space == Memory::Kind::Private)
      Out.push_back(std::move(S));
  });
  return List;
}

std::optional<Contraction> findContraction(const LoopIR &IR, const Nest &N) {
  if (N.Levels.size() < 2)
    return std::nullopt;
  for (const Stmt &S : N.Body)
    for (bool CountsDown : {false, true})
      if (S.is(Stmt::Kind::For))
        if (std::optional<Contraction> Found = Finder(IR, N, S).run(CountsDown))
          return Found;
  return std::nullopt;
}

} // namespace parloop::gpu
