// A window is a set of loads that are one function of the position, at shifted positions:
// `in[clamp(y + 1)][clamp(x - 2)]` is `in[clamp(y)][clamp(x)]` one row down and two to the left.
// The tile holds that function. Where the loop never asks for it, as in a corner or behind a guard,
// it may hold anything.
#include "compiler/gpu/tune/Halo.h"

#include "compiler/gpu/tune/Interior.h"
#include "compiler/gpu/tune/Jam.h"
#include "compiler/transforms/Speculation.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace parloop::gpu {

/// A group's threads. Each takes a column of rows, so their accesses meet no bank twice.
static constexpr unsigned Across = 128, Down = 2;
static constexpr unsigned MostRows = 16, FewestRows = 4, MaxTileBytes = 28 << 10;
/// Narrower windows are as well served by the cache.
static constexpr unsigned MinTapsAcross = 5;
/// How far apart two neighbouring taps of a window may be.
static constexpr int MaxGap = 2;

namespace {

struct Window {
  /// The load of its top left corner.
  const Expr *Corner;
  unsigned Height, Width;
  /// Every iteration loads all of it.
  bool IsFull;
};

class HaloStager {
public:
  HaloStager(const LoopIR &IR, const Nest &N)
      : IR(IR), B(IR.B), N(N), Shape(singleIteration(B, N)), Y(Shape.end()[-2].Position),
        X(Shape.back().Position) {}

  std::optional<Variant> run() {
    Jammed One = jam(IR, N, Shape, {.Clear = std::vector<Var *>()});
    findWindows(One.Loads);
    Rows = std::min(MostRows, affordable(One));
    while (Rows >= FewestRows && tileBytes() > MaxTileBytes)
      Rows /= 2;
    if (Windows.empty() || Rows < FewestRows)
      return std::nullopt;
    Shape.end()[-2].Width = Rows;

    V.Name = "halos";
    V.Techniques = {"tiles with their halos in group memory",
                    formatv("{0} iterations a thread", Rows)};
    V.Launch = {.Layout = abi::Layout::Tiles, .Shape = {Across, Down}, .Speedup = 3};
    V.Applies = N.Applies;
    for (const Nest::Level &L : N.Levels)
      V.Applies = B.logicalAnd(V.Applies, B.binary(Op::Lt, L.Count, 1U << 30));
    Stmts Body = {Stmt::assign(Y, plus(B.read(Top), B.binary(Op::Mul, local(1), Rows))),
                  Stmt::assign(X, plus(B.read(Left), local(0)))};
    Stmts Fills;
    // Clamps must stay, for the loads to be found in the tile. Guards are dearer, so they may go.
    Jamming How = {.Clear = {{Y, X}}};
    for (const Window &W : Windows)
      walk(W.Corner, [&](const Expr *E) {
        if (E->is(Op::Select) || E->is(Op::Rem) || E->is(Op::And) || E->is(Op::Call))
          erase_if(*How.Clear, [E](const Var *Position) { return mentions(E, Position); });
      });
    for (const Window &W : Windows)
      stage(W, Body, Fills, How);
    append(Body, std::move(Fills));
    Body.push_back(Stmt::barrier());
    Jammed Made = jam(IR, N, Shape, How);
    V.Applies = B.logicalAnd(V.Applies, holdsInMiddle(B, N, Shape, Made.Assumes));
    Body.push_back(Stmt::branch(B.binary(Op::Lt, B.read(X), N.Levels.back().End),
                                runBlock(IR, N, Shape, std::move(Made.Body), Made.Assumes)));
    Body.push_back(Stmt::barrier());

    SmallVector<Sweep, 3> Sweeps;
    if (N.Levels.size() == 3)
      Sweeps.push_back(byGroups(B, N.Levels[0], Shape[0].Position, 2, 1, V));
    Sweeps.push_back(byGroups(B, N.Levels.end()[-2], Top, 1, Down * Rows, V));
    Sweeps.push_back(byGroups(B, N.Levels.back(), Left, 0, Across, V));
    V.Body = overAll(B, Sweeps, std::move(Body));
    return std::move(V);
  }

private:
  const Expr *local(unsigned Dimension) { return workItem(B, Intrinsic::LocalId, Dimension); }
  const Expr *plus(const Expr *L, const Expr *R) { return B.binary(Op::Add, L, R); }

  const Expr *at(const Expr *Place, const Expr *Row, const Expr *Column) {
    return B.rewrite(Place, [&](const Expr *E) {
      return E->reads(Y) ? Row : E->reads(X) ? Column : E;
    });
  }

  const Expr *shifted(const Expr *Place, int64_t Rise, int64_t Run) {
    return B.rewrite(Place, [&](const Expr *E) {
      if (E->reads(Y) || E->reads(X))
        return B.binary(Op::Add, E, E->reads(Y) ? Rise : Run);
      // A long counter moves in its own type.
      if (E->is(Op::Convert) && sizeOf(E->Ty) == 8)
        for (auto [Position, By] : {std::pair{Y, Rise}, {X, Run}})
          if (By != 0 && E->operand(0) == B.binary(Op::Add, B.read(Position), By))
            return B.wrapping(Op::Add, B.convert(B.read(Position), E->Ty),
                              B.constant(Type::I64, By));
      return E;
    });
  }

  bool canStage(const Expr *Place) const {
    auto IsUnknown = [&](const Expr *E) {
      if (E->is(Op::Read) && !E->Invariant)
        return none_of(Shape, [E](const Side &S) { return E->reads(S.Position); });
      return mayTrap(E) && !E->operand(1)->Invariant;
    };
    return Place->Mem->Space == Memory::Kind::Host && mentions(Place, X) && mentions(Place, Y) &&
           !contains(Place, IsUnknown) &&
           !findStmt(N.Body, [&](const Stmt &S) { return S.Place && S.Place->Mem == Place->Mem; });
  }

  /// Whether a signed sum in \p Place might wrap at a shifted position, where no tap does.
  bool mayWrap(const Expr *Place) const {
    auto IsPosition = [this](const Expr *E) { return E->reads(Y) || E->reads(X); };
    return contains(Place, [&](const Expr *E) {
      if (!E->is(Op::Convert) || sizeOf(E->Ty) != 8 || E->operand(0)->Ty != Type::I32)
        return false;
      return !IsPosition(B.convert(E->operand(0), Type::U32)) &&
             Polynomial::exact(E->operand(0)).hasFactor(IsPosition);
    });
  }

  void findWindows(ArrayRef<Jammed::Load> Loads) {
    SmallVector<Interior::Axis, 3> Axes;
    for (auto [L, S] : zip(N.Levels, Shape))
      Axes.push_back({S.Position, L.Count, /*KeepsEdges=*/true});
    Interior Forms(B, Axes, {});
    auto Plain = [&](const Expr *Place) {
      auto [Base, By] = Forms.split(Place->operand(0), /*IsGuarded=*/true);
      return B.load(Place->Ty, B.binary(Op::Add, Base, By), {}, Place->Mem);
    };
    DenseMap<const Expr *, bool> Others;
    for (auto [Place, Always] : Loads)
      if (canStage(Place))
        Others[Plain(Place)] |= Always;
    for (const Expr *Place : map_range(Loads, std::mem_fn(&Jammed::Load::Place))) {
      unsigned Certain = 0;
      auto Take = [&](const Expr *Tap) {
        Certain += Others.lookup(Tap);
        return Others.erase(Tap);
      };
      if (Others.size() < MinTapsAcross || !Take(Plain(Place)))
        continue;
      SmallVector<std::pair<int, int>> Taps = {{0, 0}};
      std::set<std::pair<int, int>> Tried;
      std::set<int> Rises = {0}, Runs = {0};
      while (!Taps.empty()) {
        auto [Row, Column] = Taps.pop_back_val();
        for (int Rise = Row - MaxGap; Rise <= Row + MaxGap; ++Rise)
          for (int Run = Column - MaxGap; Run <= Column + MaxGap; ++Run)
            if (Tried.emplace(Rise, Run).second && Take(Plain(shifted(Place, Rise, Run)))) {
              Taps.emplace_back(Rise, Run);
              Rises.insert(Rise);
              Runs.insert(Run);
            }
      }
      unsigned Height = *Rises.rbegin() - *Rises.begin() + 1,
               Width = *Runs.rbegin() - *Runs.begin() + 1;
      if (Runs.size() >= MinTapsAcross)
        Windows.push_back({shifted(Place, *Rises.begin(), *Runs.begin()), Height, Width,
                           Certain == Height * Width && !mayWrap(Place)});
    }
  }

  unsigned heightOf(const Window &W) const { return Down * Rows + W.Height - 1; }
  static unsigned widthOf(const Window &W) { return Across + W.Width - 1; }
  uint64_t bytesOf(const Window &W) const {
    return uint64_t{heightOf(W)} * widthOf(W) * sizeOf(W.Corner->Ty);
  }
  uint64_t tileBytes() const {
    return sum_of(map_range(Windows, [&](auto &W) { return bytesOf(W); }));
  }

  /// All of a thread's \p Fetches are under way before it \p Fills the tile with any.
  void stage(const Window &W, Stmts &Fetches, Stmts &Fills, Jamming &How) {
    Type Ty = W.Corner->Ty;
    Memory *Tile = B.memory(W.Corner->Mem->Name + "_tile", Memory::Kind::Group, bytesOf(W));
    auto Slot = [&](const Expr *Row, const Expr *Column) {
      const Expr *RowStart = B.binary(Op::Mul, B.convert(Row, Type::I32), widthOf(W));
      return B.element(Ty, Tile, plus(RowStart, B.convert(Column, Type::I32)));
    };
    // Beyond the nest, a full window repeats its last element, which is known to be there.
    auto Limited = [&](const Expr *Position, const Nest::Level &L, unsigned Size) {
      const Expr *Last = B.binary(Op::Add, L.End, uint64_t{Size} - 2);
      return W.IsFull ? B.call(Intrinsic::Min, {Position, Last}) : Position;
    };
    // The threads go through the columns from First, row by row.
    auto Copy = [&](unsigned First, unsigned Columns) {
      unsigned RowsAtOnce = Across * Down / Columns, Turns = divideCeil(heightOf(W), RowsAtOnce);
      const Expr *Row = local(1), *Column = local(0);
      if (Columns != Across) {
        const Expr *Number = plus(B.binary(Op::Mul, Row, Across), Column);
        Row = B.binary(Op::Div, Number, Columns);
        Column = B.binary(Op::Add, B.binary(Op::Rem, Number, Columns), First);
      }
      Var *Turn = B.variable("turn", Type::U32);
      const Expr *Lower = B.binary(Op::Mul, B.read(Turn), RowsAtOnce);
      const Expr *Held =
          B.element(Ty, B.memory("fetched", Memory::Kind::Private, uint64_t{Turns} * sizeOf(Ty)),
                    B.read(Turn));
      Stmts Fetch;
      const Expr *Place =
          at(W.Corner, Limited(plus(plus(B.read(Top), Row), Lower), N.Levels.end()[-2], W.Height),
             Limited(plus(B.read(Left), Column), N.Levels.back(), W.Width));
      Place = B.rebuild(Place, hold(B, Place->operand(0), "offset", Fetch));
      const Expr *IsSafe = W.IsFull ? B.boolean(true) : N.Checks.IsInBuffer(Place);
      Fetch.push_back(Stmt::store(Held, B.select(IsSafe, Place, B.constant(Ty, 0))));
      appendUnrolled(B, Fetches, Turn, Turns, std::move(Fetch));
      const Expr *Own = Slot(Row, Column), *Skip = B.binary(Op::Mul, B.convert(Lower, Type::I64),
                                                            uint64_t{widthOf(W)} * sizeOf(Ty));
      const Expr *RowsLeft =
          B.call(Intrinsic::Min, {B.constant(Type::U32, RowsAtOnce),
                                  B.binary(Op::Sub, B.constant(Type::U32, heightOf(W)), Lower)});
      const Expr *Exists = B.binary(Op::Lt, Row, RowsLeft);
      if (Columns == Across)
        Exists = B.logicalOr(B.binary(Op::Eq, RowsLeft, RowsAtOnce), Exists);
      appendUnrolled(
          B, Fills, Turn, Turns,
          {Stmt::branch(Exists, {Stmt::store(B.rebuild(Own, plus(Own->operand(0), Skip)), Held)})});
    };
    Copy(0, Across);
    Copy(Across, W.Width - 1);
    walk(W.Corner, [&](const Expr *E) {
      if (mayTrap(E))
        V.Applies = B.logicalAnd(V.Applies, B.binary(Op::Gt, E->operand(1), uint64_t{0}));
    });

    const Expr *Own =
        hold(B, Slot(B.binary(Op::Mul, local(1), Rows), local(0))->operand(0), "corner", Fills);
    for (unsigned Rise = 0; Rise < Rows + W.Height - 1; ++Rise)
      for (unsigned Run = 0; Run < W.Width; ++Run) {
        uint64_t By = (uint64_t{Rise} * widthOf(W) + Run) * sizeOf(Ty);
        How.Copies.emplace_back(shifted(W.Corner, Rise, Run),
                                B.load(Ty, B.binary(Op::Add, Own, By), {}, Tile));
      }
  }

  const LoopIR &IR;
  Builder &B;
  const Nest &N;
  Block Shape;
  Var *Y, *X, *Top = B.variable("top", Type::U32), *Left = B.variable("left", Type::U32);
  /// How many a thread takes.
  unsigned Rows = 0;
  SmallVector<Window> Windows;
  Variant V;
};

} // namespace

std::optional<Variant> stageHalos(const LoopIR &IR, const Nest &N) {
  return mayMiss(N) ? std::nullopt : HaloStager(IR, N).run();
}

} // namespace parloop::gpu
