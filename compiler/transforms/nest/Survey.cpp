#include "compiler/transforms/nest/Survey.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/parallelize/Grids.h"

using namespace llvm;

namespace parloop {

/// An access that is further than this from another along a loop is probably in another row.
static constexpr int64_t NearbyIterations = 8;
static constexpr unsigned MaxCornerIndices = 4;

Formulas formulasFor(const LoopIR &IR) {
  auto Unwritten = std::make_shared<DenseSet<const Memory *>>(from_range, IR.bases().keys());
  walk(IR.Body, [&](const Stmt &S) {
    if (S.Place)
      Unwritten->erase(S.Place->Mem);
  });
  return Formulas(IR.B, std::move(Unwritten));
}

bool Survey::Touch::commutes() const {
  return Writes && By->is(Stmt::Kind::Update) && By->Combine != Combiner::Set;
}

bool isUnrolled(const Stmt &Loop) {
  return Loop.is(Stmt::Kind::For) && Loop.Value->is(Op::Const) &&
         Loop.Value->Imm <= MaxUnrolledCount;
}

std::pair<const Expr *, const Expr *> splitCount(Builder &B, const Expr *Count) {
  if (!Count->Invariant && Count->is(Op::Select) && Count->operand(2)->isConst(0))
    return {Count->operand(0), Count->operand(1)};
  return {B.boolean(true), Count};
}

const Expr *largerOf(Builder &B, const Expr *X, const Expr *Y) {
  return X == Y ? X : B.select(B.binary(Op::Lt, X, Y), Y, X);
}

Survey::Survey(const LoopIR &IR, ArrayRef<Nest::Level> Levels, ArrayRef<Stmt> Body)
    : B(IR.B), Levels(Levels), Results(IR.liveOut()) {
  for (const Nest::Level &L : Levels)
    Indices.insert(L.Index);
  visit(Body, formulasFor(IR), {});
}

void Survey::visit(ArrayRef<Stmt> List, Formulas Known, const LoopPath &Around) {
  for (const Stmt &S : List) {
    LoopPath Inner = Around;
    if (S.is(Stmt::Kind::For)) {
      Counts[&S] = Known.expand(S.Value);
      Longest[&S] = guessLongest(Counts[&S], Around);
      Indices.insert(S.Target);
    }
    if (S.isLoop()) {
      Known.enter(S);
      Entries.try_emplace(&S, Known);
      Loops[&S] = Around;
      Inner.push_back(&S);
    }
    auto Add = [&](const Expr *Place, bool Writes) {
      Touches.push_back({Place, &S, Writes, Known.expand(Place->operand(0)),
                         S.is(Stmt::Kind::For) ? Around : Inner});
    };
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Load))
        Add(E, false);
    });
    if (S.Place)
      Add(S.Place, true);
    if (S.Place ? S.Place->Mem->holdsProgramData() : is_contained(Results, S.Target))
      Effects[&S] = Around;
    visit(S.Body, Known, Inner);
    visit(S.Other, Known, Inner);
    Known.pass(S);
  }
}

// Bounds are nearly always linear, and then a corner has the largest count. A band that is cut off
// at both ends is widest in the middle, and the rows of a chequerboard differ from their
// neighbours.
const Expr *Survey::guessLongest(const Expr *Count, const LoopPath &Around) const {
  SmallVector<std::pair<const Var *, const Expr *>> Ranges;
  for (const Nest::Level &L : Levels)
    Ranges.emplace_back(L.Index, L.Count);
  for (const Stmt *Outer : Around)
    if (const Expr *Length = longestOf(*Outer))
      Ranges.emplace_back(Outer->Target, Length);
  erase_if(Ranges, [&](const auto &Range) { return !mentions(Count, Range.first); });
  if (Ranges.size() > MaxCornerIndices)
    return nullptr;
  const Expr *Largest = nullptr;
  auto Try = [&](auto IndexAt) {
    const Expr *Here = Count;
    for (auto [Number, Range] : enumerate(Ranges))
      Here = B.substitute(Here, Range.first, IndexAt(Number, Range.second));
    Largest = Largest ? largerOf(B, Largest, Here) : Here;
  };
  for (unsigned Corner = 0; Corner < 1U << Ranges.size(); ++Corner)
    Try([&](size_t Number, const Expr *Length) {
      return Corner >> Number & 1 ? B.binary(Op::Sub, Length, 1) : B.constant(Type::U64, 0);
    });
  auto Has = [Length = splitCount(B, Count).second](Op Code) {
    return contains(Length, [Code](const Expr *E) { return E->is(Code) && !E->Invariant; });
  };
  if (Has(Op::Select))
    Try([&](size_t, const Expr *Length) { return B.binary(Op::Div, Length, 2); });
  if (Has(Op::And) || Has(Op::Rem))
    Try([&](size_t Number, const Expr *) { return B.constant(Type::U64, Number == 0); });
  if (!Largest->Invariant)
    return nullptr;
  return Ranges.empty() || Largest->is(Op::Const) ? Largest : B.argument("longest", Largest);
}

namespace {

/// An address as a function of the index of some loops.
struct Line {
  const Survey::Touch *Of;
  bool IsInside;
  Polynomial Stride, Start;
  /// How it moves with the other loops around it, and with those whose indices may differ too.
  SmallVector<Polynomial, 2> Others, Free = {};
};

} // namespace

static bool looksDependent(const Line &Write, const Line &Other) {
  auto MovesAlike = [&](const Polynomial &Stride) {
    return std::abs(Stride.dividedBy(Write.Stride).value_or(0)) == 1;
  };
  if (Write.Stride.isZero() || any_of(Other.Others, MovesAlike))
    return true;
  Polynomial Gap = Other.Start - Write.Start;
  std::optional<int64_t> Steps = Gap.dividedBy(Write.Stride);
  // As in `a[t][i] = a[t - 1][i + 1]`.
  auto IsDiagonal = [&](const Polynomial &Across) {
    auto IsNear = [&](const Polynomial &Rest) {
      return std::abs(Rest.dividedBy(Across).value_or(INT32_MAX)) <= NearbyIterations;
    };
    return IsNear(Gap - Write.Stride) || IsNear(Write.Start - Other.Start - Write.Stride);
  };
  if ((Other.Stride - Write.Stride).isZero() && !Steps)
    return any_of(Other.Free, IsDiagonal);
  if ((Other.Stride - Write.Stride).isZero())
    return *Steps != 0 && std::abs(*Steps) <= NearbyIterations;
  // It stays on one element, as a pivot does, and that is probably among those that are written.
  auto Varies = [](const Expr *Factor) { return !Factor->Invariant; };
  return Other.Stride.isZero() &&
         (Steps ? *Steps >= 0 : !Gap.hasFactor(Varies) && Gap.quotient(Write.Stride));
}

Survey::Guess Survey::guess(ArrayRef<const Stmt *> Loops, const Memory *Mem, bool Alone) const {
  std::vector<Line> Lines;
  bool IsUnknown = false;
  for (const Touch &T : Touches) {
    const auto *Own = find_if(T.Around, [&](const Stmt *L) { return is_contained(Loops, L); });
    if (T.Place->Mem != Mem || (Alone && Own == T.Around.end()))
      continue;
    Polynomial Whole = Polynomial::likely(T.Offset);
    Line &New = Lines.emplace_back(Line{&T, Own != T.Around.end(), {}, Whole, {}});
    for (const Stmt *const &L : T.Around)
      if (L->Target && !is_contained(Loops, L)) {
        New.Others.push_back(Whole.coefficientOf(B.read(L->Target)));
        if (&L > Own || (!Alone && !L->isGridLevel()))
          New.Free.push_back(New.Others.back());
      }
    Var *Index = New.IsInside ? (*Own)->Target : nullptr;
    if (Index) {
      New.Stride = Whole.coefficientOf(B.read(Index));
      New.Start = Polynomial::likely(B.substitute(T.Offset, Index, B.constant(Type::U64, 0)));
    }
    IsUnknown |= Whole.hasFactor([&](const Expr *Factor) {
      return contains(Factor, [this](const Expr *E) { return isOpaque(E); }) ||
             (Index && !Factor->reads(Index) && mentions(Factor, Index));
    });
  }
  if (none_of(Lines, [](const Line &L) { return L.Of->Writes && !L.Of->commutes(); }))
    return Guess::Independent;
  if (IsUnknown)
    return Guess::Unknown;
  for (const Line &Write : Lines)
    if (Write.Of->Writes && any_of(Lines, [&](const Line &L) { return looksDependent(Write, L); }))
      return Guess::Dependent;
  return Guess::Independent;
}

// An assignment after the loop is dead unless something needs the value that it replaces.
DenseMap<unsigned, SmallVector<Var *>> findLoopResults(Builder &B, ArrayRef<Stmt> Body,
                                                       ArrayRef<Var *> Results) {
  Stmts Marked(Body.begin(), Body.end());
  DenseMap<const Expr *, unsigned> LoopOf;
  transform(Marked, [&](Stmt S, Stmts &Out) {
    Stmts Marks;
    for (Var *V : S.is(Stmt::Kind::For) ? assignedIn(S.Body) : SetVector<Var *>())
      if (!is_contained(Results, V)) {
        const Expr *Mark = B.read(B.variable("mark", Type::Bool));
        LoopOf[Mark] = S.Label;
        Marks.push_back(Stmt::branch(Mark, {Stmt::assign(V, B.read(B.variable("old", V->Ty)))}));
      }
    Out.push_back(std::move(S));
    append(Out, std::move(Marks));
  });
  DenseSet<const Stmt *> Dead = findDeadStatements(Marked, Results, 0);
  DenseMap<unsigned, SmallVector<Var *>> Found;
  auto Visit = [&](auto &Self, ArrayRef<Stmt> List) -> void {
    for (const Stmt &S : List) {
      if (Dead.contains(&S))
        continue;
      if (unsigned Label = LoopOf.lookup(S.Value))
        Found[Label].push_back(S.Body[0].Target);
      Self(Self, S.Body);
      Self(Self, S.Other);
    }
  };
  Visit(Visit, Marked);
  return Found;
}

} // namespace parloop
