// Runs a contraction as a BLAS runs a matrix product (Goto and van de Geijn, 2008).
//
//   for each point: what comes before
//   for each block of the depth
//     pack the operands of the rows, and of the columns, into panels
//     for a few rows, for two vectors of columns
//       for each depth in the block: the kernel, in registers
//   for each point: what comes after
//
// Only the packing sees the operands as the user wrote them, so their layout hardly matters. It
// reads only what some point of the tile reads in the original loop, and pads with zeros.
#include "compiler/cpu/nests/Contraction.h"
#include "compiler/cpu/nests/Forms.h"
#include "compiler/cpu/nests/Strides.h"

using namespace llvm;

namespace parloop::cpu {

/// A few rows of a block stay in the first cache, and all its columns in the second.
static constexpr unsigned BlockDepth = 256, TileRows = 480, TileVectors = 24;
static constexpr unsigned KernelVectors = 2;
/// A kernel with more work than this for all its rows has no need of more.
static constexpr unsigned KernelTicks = 800;
/// So many streams do not evict each other, whatever their distance.
static constexpr unsigned TransposedColumns = 8;
/// Packing an element takes as long as the kernel does with it for so many rows or columns.
static constexpr unsigned CopyOverhead = 16, TransposeOverhead = 48;
static constexpr unsigned MinColumns = 8, ManyColumns = 1024;
/// Matrices with so few rows are not worth packing.
static constexpr unsigned MaxUnpackedRows = 12;
/// The narrowest vector maths has so many floats.
static constexpr unsigned MinLanes = 4;

/// Whether a vector across \p Index can load the operands of \p Of.
static bool liesAlong(Builder &B, const Contraction &Loop, Side Of, Var *Index) {
  Strides Along(B, {}, Index);
  bool Moves = false, Scatters = false;
  for (const Contraction::Operand &Own : Loop.Operands)
    walk(Own.Value, [&](const Expr *E) {
      if (Own.Of == Of && E->is(Op::Load)) {
        Moves |= Along.Lanes.varies(E);
        Scatters |= Along.scatters(E);
      }
    });
  return (Moves || Of == OfColumn) && !Scatters;
}

namespace {

class Panels {
public:
  Panels(Tile &T, const Segment &Part, Contraction Found)
      : T(T), B(T.B), Part(Part), Loop(std::move(Found)), Width(T.Columns.Grain),
        Height(T.Rows.Grain), RowLanes(std::max(bit_ceil(Height), MinLanes)),
        RowsAreAcross(liesAlong(B, Loop, OfRow, T.Rows.Levels.back().Index) && Height > 1),
        Depth{.Levels = Loop.Depth, .Most = BlockDepth}, K(B.variable("depth", Type::U64)) {
    if (Loop.Guard) {
      Taken = B.variable("taken", Type::Bool);
      // AVX-512 masks its arithmetic for nothing.
      if (T.VectorBits < 512)
        T.UsualTests.insert(B.read(Taken));
      Loop.Operands.push_back({B.boolean(true), Taken, Loop.GuardOf});
      Needed = T.scratch("needed", 4ULL * BlockDepth);
    }
    for (const Contraction::Operand &Own : Loop.Operands) {
      uint64_t Points = Own.Of == OfColumn ? T.Columns.Most : T.Rows.Most / Height * RowLanes;
      Packed[Own.Held] = T.scratch(Own.Held->Name, Points * RowPitch * sizeOf(Own.Held->Ty));
    }
  }

  Stmts build() {
    Stmts Out, Each;
    if (Part.IsGuarded)
      findActive(Out);
    const Expr *Total = totalDepth(Out);
    Var *Block = B.variable("block", Type::U64);
    const Expr *Rest = B.binary(Op::Sub, Total, B.read(Block));
    T.enter(Depth, B.read(Block), B.call(Intrinsic::Min, {Rest, T.number(BlockDepth)}), Each);
    if (Needed)
      append(Each, clear(Needed, Depth.Size));
    Stmts First = packRows(), Second = packColumns();
    if (Loop.GuardOf == OfColumn)
      std::swap(First, Second);
    append(Each, std::move(First));
    append(Each, std::move(Second));
    append(Each, multiply());
    append(Out, T.count(Block, Total, BlockDepth, std::move(Each)));
    return Out;
  }

private:
  /// Of the panel of a row that lies along the depth. The excess spreads rows over the sets.
  static constexpr unsigned RowPitch = BlockDepth + 16;

  const Expr *plus(const Expr *X, const Expr *Y) const { return B.binary(Op::Add, X, Y); }
  const Expr *times(const Expr *X, uint64_t By) const { return B.binary(Op::Mul, X, By); }
  const Expr *flag(Memory *Flags, const Expr *At) const { return B.element(Type::U32, Flags, At); }
  Stmt raise(Memory *Flags, const Expr *At) const {
    return Stmt::store(flag(Flags, At), B.constant(Type::U32, 1));
  }
  Stmts onlyIf(Memory *Flags, const Expr *At, Stmts Inside) const {
    return Flags ? Stmts{Stmt::branch(B.convert(flag(Flags, At), Type::Bool), std::move(Inside))}
                 : Inside;
  }
  Stmts clear(Memory *Flags, const Expr *Count) const {
    return T.count(K, Count, 1, {Stmt::store(flag(Flags, B.read(K)), B.constant(Type::U32, 0))});
  }
  const Axis &axisOf(Side Of) const { return Of == OfRow ? T.Rows : T.Columns; }

  /// Of the piece of the tile that the registers hold.
  const Expr *piece() const {
    const Expr *Strips = B.binary(Op::Div, T.paddedSize(T.Columns), Width);
    return plus(B.binary(Op::Mul, B.binary(Op::Div, B.read(T.Row), Height), Strips),
                B.binary(Op::Div, B.read(T.Strip), Width));
  }

  void findActive(Stmts &Out) {
    Stmts Mark;
    for (Side Of : {OfRow, OfColumn}) {
      Used[Of] = T.scratch("used", 4ULL * axisOf(Of).Most);
      append(Out, clear(Used[Of], axisOf(Of).Size));
      Mark.push_back(raise(Used[Of], Of == OfRow ? B.read(T.Row) : T.column()));
    }
    Used[OfPoint] = T.scratch("used", 4ULL * T.Rows.Most * T.Columns.Most / Height / Width);
    const Expr *Points = B.binary(Op::Mul, T.paddedSize(T.Rows), T.paddedSize(T.Columns));
    append(Out, clear(Used[OfPoint], B.binary(Op::Div, Points, uint64_t{Height} * Width)));
    Mark.push_back(raise(Used[OfPoint], piece()));
    append(Out, T.sweep(Part, std::move(Mark)));
  }

  const Expr *totalDepth(Stmts &Out) {
    const Expr *Total = T.number(1);
    for (const Nest::Level &L : Loop.Depth) {
      Total = B.binary(Op::Mul, Total, L.Count);
      if (Loop.Depth.size() > 1)
        T.require(B.logicalAnd(fitsIn31Bits(B, L.Count), fitsIn31Bits(B, Total)));
    }
    if (Loop.CountOf == OfNeither)
      return hold(B, Total, "total", Out);
    const Expr *Longest = hold(B, T.number(0), "total", Out);
    Stmts Each = T.locate(axisOf(Loop.CountOf), B.read(K));
    Each.push_back(Stmt::assign(Longest->Variable, B.call(Intrinsic::Max, {Longest, Total})));
    append(Out, T.count(K, axisOf(Loop.CountOf).Size, 1, std::move(Each)));
    return Longest;
  }

  /// Stores at \p At the operands of one row or column at one depth, or zeros unless it \p Exists.
  Stmts pack(Side Of, const Expr *Point, const Expr *AtDepth, const Expr *Exists,
             const Expr *At) const {
    Stmts Out, Compute, Store;
    for (const Contraction::Operand &Own : Loop.Operands)
      if (Own.Of == Of) {
        Out.push_back(Stmt::assign(Own.Held, B.constant(Own.Held->Ty, 0)));
        Compute.push_back(Stmt::assign(Own.Held, Own.Value));
        Store.push_back(
            Stmt::store(B.element(Own.Held->Ty, Packed.lookup(Own.Held), At), B.read(Own.Held)));
      }
    Stmts Inside = T.locate(axisOf(Of), Point);
    append(Inside, T.locate(Depth, AtDepth));
    if (Loop.GuardOf == Of) {
      Compute.push_back(raise(Needed, AtDepth));
      Inside.push_back(Stmt::branch(Loop.Guard, std::move(Compute)));
    } else {
      append(Inside, onlyIf(Needed, AtDepth, std::move(Compute)));
    }
    Inside = onlyIf(Used[Of], Point, std::move(Inside));
    SmallVector<const Expr *, 2> Tests = conjunctsOf(Exists);
    for (const Expr *Test : reverse(Tests))
      Inside = {Stmt::branch(Test, std::move(Inside))};
    append(Out, std::move(Inside));
    append(Out, std::move(Store));
    return Out;
  }

  /// Where row \p Offset of the few from T.Row is packed.
  const Expr *rowAt(const Expr *Offset, const Expr *AtDepth) const {
    if (!RowsAreAcross)
      return plus(plus(times(B.read(T.Row), RowPitch), AtDepth), times(Offset, RowPitch));
    const Expr *Panel = times(B.binary(Op::Div, B.read(T.Row), Height), BlockDepth);
    return plus(times(plus(Panel, AtDepth), RowLanes), Offset);
  }

  const Expr *columnAt(const Expr *Strip, const Expr *Offset) const {
    return plus(plus(times(Strip, BlockDepth), times(B.read(K), Width)), Offset);
  }

  Stmts packRows() {
    const Expr *Row = B.read(T.Row), *Lane = B.read(T.Lane), *All = T.paddedSize(T.Rows);
    if (RowsAreAcross) {
      const Expr *Exists =
          B.binary(Op::And, T.laneExists(T.Rows, Row), B.binary(Op::Lt, Lane, Height));
      Stmts Some = pack(OfRow, plus(Row, Lane), B.read(K), Exists, rowAt(Lane, B.read(K)));
      return T.count(K, Depth.Size, 1,
                     T.count(T.Row, All, Height, T.inLanes(RowLanes, std::move(Some))));
    }
    const Expr *AtDepth = plus(B.read(K), Lane);
    const Expr *Exists =
        B.logicalAnd(B.binary(Op::Lt, Row, T.Rows.Size), T.laneExists(Depth, B.read(K)));
    Stmts Some = pack(OfRow, Row, AtDepth, Exists, rowAt(T.number(0), AtDepth));
    return T.count(T.Row, All, 1, T.count(K, Depth.Size, Width, T.inLanes(Width, std::move(Some))));
  }

  Stmts packColumns() {
    const Expr *Strip = B.read(T.Strip), *Lane = B.read(T.Lane), *All = T.paddedSize(T.Columns);
    if (liesAlong(B, Loop, OfColumn, T.Columns.Levels.back().Index)) {
      Stmts Some = pack(OfColumn, T.column(), B.read(K), T.laneExists(T.Columns, Strip),
                        columnAt(Strip, Lane));
      return T.count(K, Depth.Size, 1,
                     T.count(T.Strip, All, Width, T.inLanes(Width, std::move(Some))));
    }
    const Expr *Within = B.binary(Op::Rem, Strip, Width);
    Stmts One = pack(OfColumn, T.column(), B.read(K), B.binary(Op::Lt, T.column(), T.Columns.Size),
                     columnAt(B.binary(Op::Sub, Strip, Within), plus(Within, Lane)));
    Stmts Some;
    appendUnrolled(B, Some, T.Lane, TransposedColumns, std::move(One));
    return T.count(T.Strip, All, TransposedColumns, T.count(K, Depth.Size, 1, std::move(Some)));
  }

  Stmts unpack(Side Of, const Expr *At, Stmts Inside) const {
    Stmts Out;
    for (const Contraction::Operand &Own : Loop.Operands)
      if (Own.Of == Of)
        Out.push_back(Stmt::assign(Own.Held, B.element(Own.Held->Ty, Packed.lookup(Own.Held), At)));
    append(Out,
           Loop.GuardOf == Of ? Stmts{Stmt::branch(B.read(Taken), std::move(Inside))} : Inside);
    return Out;
  }

  Stmts multiply() {
    SetVector<Var *> Assigned = assignedIn(Loop.Kernel);
    SmallVector<Var *> State = T.stateOf(Part);
    erase(State, T.Active);
    Stmts Registers, Step, Save;
    for (unsigned Offset = 0; Offset < Height; ++Offset) {
      DenseMap<const Var *, Var *> Own;
      for (Var *V : State) {
        const Expr *Place = T.placeOf(V, plus(B.read(T.Row), T.number(Offset)));
        const Expr *Held = hold(B, Place, V->Name, Registers);
        Own[V] = Held->Variable;
        if (Assigned.contains(V))
          Save.push_back(Stmt::store(Place, Held));
      }
      Stmts Kernel = Loop.Kernel;
      walk(Kernel, [&](Stmt &S) { S.Target = Own.lookup_or(S.Target, S.Target); });
      rewriteExprs(B, Kernel, [&](const Expr *E) {
        return Own.contains(E->Variable) ? B.read(Own[E->Variable]) : E;
      });
      append(Step, unpack(OfRow, rowAt(T.number(Offset), B.read(K)), std::move(Kernel)));
    }
    Step = unpack(OfColumn, columnAt(B.read(T.Strip), B.read(T.Lane)), std::move(Step));
    append(Registers, T.count(K, Depth.Size, 1, std::move(Step)));
    append(Registers, std::move(Save));
    Stmts Piece = onlyIf(Used[OfPoint], piece(), T.inLanes(Width, std::move(Registers)));
    return T.count(T.Row, T.Rows.Size, Height,
                   T.count(T.Strip, T.Columns.Size, Width, std::move(Piece)));
  }

  Tile &T;
  Builder &B;
  const Segment &Part;
  Contraction Loop;
  /// The columns and the rows in the registers.
  const unsigned Width, Height;
  const unsigned RowLanes;
  /// A panel has its rows side by side, rather than one after another.
  const bool RowsAreAcross;
  Axis Depth;
  Var *K;
  /// The operand that says whether the guard holds.
  Var *Taken = nullptr;
  DenseMap<const Var *, Memory *> Packed;
  /// Flags: the depths at which it holds anywhere; the rows, columns and pieces with active points.
  Memory *Needed = nullptr, *Used[OfPoint + 1] = {};
};

} // namespace

/// Sorts \p Levels by the loads in the Fors of \p Body, with \p Across as the last of the columns.
static bool chooseAxes(Tile &T, ArrayRef<Nest::Level> Levels, const Nest::Level &Across,
                       const Stmts &Body) {
  SmallVector<const Expr *> Loads;
  walk(Body, [&](const Stmt &S) {
    if (S.is(Stmt::Kind::For) && !hasLoop(S.Body))
      walkAccesses(S.Body, [&](const Expr *Place, const Stmt *) {
        if (mentions(Place, S.Target))
          Loads.push_back(Place);
      });
  });
  T.Batch = T.Rows = T.Columns = {};
  for (const Nest::Level &L : Levels) {
    unsigned Sides = OfNeither;
    for (const Expr *Load : Loads)
      if (mentions(Load, L.Index))
        Sides |= mentions(Load, Across.Index) ? OfColumn : OfRow;
    // The marked loop must come first in its axis.
    bool IsColumn = Sides == OfColumn && !Across.PerIteration;
    if (&L != &Across)
      (Sides == OfRow ? T.Rows : IsColumn ? T.Columns : T.Batch).Levels.push_back(L);
    else if (Sides == OfNeither)
      return false;
  }
  T.Columns.Levels.push_back(Across);
  return !T.Rows.Levels.empty();
}

/// Blocks the Fors that are contractions along the axes of \p T.
static bool findContractions(Tile &T, const Stmts &Body) {
  DenseSet<unsigned> Unfit;
  for (size_t Before = SIZE_MAX; std::exchange(Before, Unfit.size()) != Unfit.size();) {
    T.split(Body, [&](const Stmt &S) { return S.is(Stmt::Kind::For) && !Unfit.contains(S.Label); });
    for (const Segment &Part : T.Segments)
      if (Part.IsBlocked && !matchContraction(T, Part))
        Unfit.insert(Part.Body[0].Label);
  }
  // Any other loop would run in lanes, whether or not that suits it.
  auto IsLong = [](const Stmt &S) { return S.isLoop() && likelyTrips(S) > MinColumns; };
  return any_of(T.Segments, [](const Segment &Part) { return Part.IsBlocked; }) &&
         none_of(T.Segments, [&](const Segment &Part) {
           return !Part.IsBlocked && findStmt(Part.Body, IsLong);
         });
}

/// Sizes the registers and the tile. Returns false if the counts are known to be too small.
static bool chooseShape(Tile &T) {
  unsigned Native = T.VectorBits, Height = TileRows, Operands = 1;
  bool Transposes = false, HasRival = false;
  for (const Segment &Part : T.Segments) {
    if (!Part.IsBlocked)
      continue;
    Contraction Loop = *matchContraction(T, Part);
    Native = std::min(Native, T.lanesOfVector(Loop.Kernel));
    auto Columns = count_if(Loop.Operands, [](const auto &Own) { return Own.Of == OfColumn; });
    Operands = std::max<unsigned>(Operands, Columns);
    // Three quarters of the registers, of which there is one for each 16 bits of their width.
    unsigned Vectors = KernelVectors * std::max<size_t>(T.stateOf(Part).size() - Part.IsGuarded, 1);
    Height = std::min({Height, T.VectorBits / 16 * 3 / 4 / Vectors,
                       KernelTicks / std::max(costOf(Loop.Kernel).CpuTicks, 1U)});
    Transposes |= !liesAlong(T.B, Loop, OfColumn, T.Columns.Levels.back().Index);
    HasRival |= liesAlong(T.B, Loop, OfColumn, Loop.Depth.back().Index);
    if (Loop.Depth[0].Count->Invariant)
      T.expectAtLeast(Loop.Depth, MinColumns / 2);
  }
  T.Width = Native;
  T.Rows.Grain = std::max(Height, 1U);
  T.Rows.Most = TileRows / T.Rows.Grain * T.Rows.Grain;
  T.Rows.Overhead = Transposes ? TransposeOverhead : CopyOverhead;
  T.Columns.Grain = KernelVectors * Native;
  T.Columns.Most = alignTo(TileVectors * Native / Operands, T.Columns.Grain);
  T.Columns.Overhead = CopyOverhead;
  // The loop as it was written may be a good sum of vectors.
  T.expectAtLeast(T.Columns.Levels, HasRival ? MinColumns : MinColumns / 2);
  if (HasRival)
    T.expectAtLeast(T.Rows.Levels, MinColumns);
  // With the columns innermost it has vectors already, and a row or two gain only threads.
  if (const Nest::Level &Across = T.Columns.Levels.back(); !HasRival && !Across.GridLevel) {
    const Expr *Before = T.Gains;
    T.expectAtLeast(T.Rows.Levels, MinColumns / 2);
    T.Gains = T.B.select(T.B.binary(Op::Lt, Across.Count, ManyColumns), T.Gains, Before);
  }
  auto AreBelow = [](const Axis &Along, uint64_t Count) {
    return all_of(Along.Levels, [Count](const Nest::Level &L) {
      return L.Count->is(Op::Const) && L.Count->Imm < Count;
    });
  };
  bool HasFewRows = AreBelow(T.Rows, MinColumns) || (AreBelow(T.Rows, MaxUnpackedRows + 1) &&
                                                     AreBelow(T.Columns, MaxUnpackedRows + 1));
  return T.mayApply() && !HasFewRows;
}

bool formPanels(Tile &T, ArrayRef<Nest::Level> Levels, const Stmts &Body) {
  bool HasArrays = false;
  walkAccesses(
      Body, [&](const Expr *Place, const Stmt *) { HasArrays |= !Place->Mem->holdsProgramData(); });
  if (HasArrays || Levels.size() < 2 || !hasLoop(Body))
    return false;
  // The columns had best be the level along which the results lie.
  SmallVector<const Nest::Level *> Candidates;
  for (const Nest::Level &L : Levels) {
    Strides Along(T.B, Body, L.Index);
    bool Scatters =
        findStmt(Body, [&](const Stmt &S) { return S.Place && Along.scatters(S.Place); });
    Candidates.insert(Scatters ? Candidates.end() : Candidates.begin(), &L);
  }
  for (const Nest::Level *Across : Candidates) {
    T.Gains = T.B.boolean(true);
    if (!chooseAxes(T, Levels, *Across, Body) || !findContractions(T, Body) || !chooseShape(T))
      continue;
    T.build(
        [&](const Segment &Part) { return Panels(T, Part, *matchContraction(T, Part)).build(); });
    return true;
  }
  return false;
}

} // namespace parloop::cpu
