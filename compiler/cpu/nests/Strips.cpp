// Vectors across an independent level, around whatever loops the body has.
//
//   for i                              for strips of i, in lanes
//     for j: f += g(p[i], p[j])          own = p[i]
//     out[i] = f                         for j: f += g(own, p[j])      one load serves all lanes
//                                        out[i] = f
//
// A loop that goes down the columns of a matrix would leave each row after a few cache lines. So
// all the strips of a tile take a few of its iterations in turn.
#include "compiler/analysis/Reductions.h"
#include "compiler/cpu/lanes/LaneEmitter.h"
#include "compiler/cpu/nests/Forms.h"
#include "compiler/cpu/nests/Strides.h"
#include "compiler/transforms/nest/Survey.h"

using namespace llvm;

namespace parloop::cpu {

/// How much faster vectors are, and what one lane's share of a scattered access costs.
static constexpr double VectorGain = 8, ScatteredTicks = 40;
static constexpr double UsualTrips = 32;
/// LLVM unrolls no more iterations than this, and then vectorises the loop around them.
static constexpr double MaxUnrolledTrips = 9;
/// It unrolls two loops of up to so many, and finds the vectors in what is left.
static constexpr unsigned MaxUnrolledSide = 12;
/// A branch with more work than this is worth skipping.
static constexpr unsigned CostlyTicks = 100;
static constexpr unsigned MinLanes = 8;
/// If an inner loop could have the vectors, threads need strips enough too.
static constexpr unsigned MinPoints = 1024;
/// An inner loop this long makes better use of them than lanes that each have their own bounds.
static constexpr unsigned LongTrips = 128;
/// A tile reads this many rows at a time, and this much of each.
static constexpr unsigned StreamedRows = 8, StreamedBytes = 8192, StreamOverhead = 256;

double likelyTrips(const Stmt &Loop) {
  bool IsKnown = Loop.is(Stmt::Kind::For) && Loop.Value->is(Op::Const);
  return IsKnown ? std::min(static_cast<double>(Loop.Value->Imm), UsualTrips) : UsualTrips;
}

namespace {

/// What the body would do with one level in the lanes.
struct Estimate {
  Estimate(Builder &B, const Stmts &Body, Var *Index) : B(B), Along(B, Body, Index) {
    add(Body, 1);
  }

  double ticks() const { return Scalar / VectorGain + ScatteredTicks * Scattered; }
  bool pays(bool MustGain) const {
    bool IsNested = MostTrips > MaxUnrolledTrips;
    return (IsNested || Bends || Skips || !MustGain) &&
           ticks() < Scalar * (IsNested && HasInnerVectors ? 2 / VectorGain : 0.6);
  }
  /// Independent vectors hide the latency of a chain, while they fit the registers.
  unsigned vectors(unsigned Registers) const {
    if (MostTrips == 1 || CallsMaths)
      return 1;
    unsigned Fit = bit_floor(std::max(Registers / (Carried + 3), 1U));
    return std::min(Fit, Bends || Diverges || MostTicks > CostlyTicks ? 2U : 4U);
  }

  Builder &B;
  Strides Along;
  double Scalar = 0, Scattered = 0, MostTrips = 1;
  /// The most of any access that differs between lanes, to program data.
  double AccessTrips = 0;
  /// Of an innermost loop: the varying variables that it is given, and the ticks of its body.
  unsigned Carried = 0, MostTicks = 0;
  bool Bends = false, Skips = false, Diverges = false, CallsMaths = false;
  /// LLVM is likely to vectorise the innermost loops as they are.
  bool HasInnerVectors = true;

private:
  void addAccess(const Expr *Place, double Trips) {
    if (!Place->Mem->holdsProgramData()) {
      Scattered += Along.Lanes.varies(Place) ? Trips : 0;
      return;
    }
    Scattered += Along.scatters(Place) ? Trips : 0;
    AccessTrips = std::max(AccessTrips, Along.Lanes.varies(Place) ? Trips : 0);
    Bends |= !Along.scatters(Place) && Along.bends(Place);
  }

  void addInnermost(const Stmt &Loop) {
    VarSet Given = exposedIn(Loop);
    SetVector<const Var *> Held;
    walk(ArrayRef(Loop), [&](const Stmt &S) {
      walkOperands(S, [&](const Expr *E) {
        if (E->is(Op::Read) && Along.Lanes.varies(E) && Given.test(E->Variable->Id))
          Held.insert(E->Variable);
      });
    });
    Carried = std::max<unsigned>(Carried, Held.size());
    MostTicks = std::max(MostTicks, costOf(Loop.Body).CpuTicks);
    if (!Loop.is(Stmt::Kind::For) || likelyTrips(Loop) < UsualTrips / 2) {
      HasInnerVectors = false;
      return;
    }
    Strides Own(B, Loop.Body, Loop.Target);
    walkAccesses(Loop.Body, [&](const Expr *Place, const Stmt *) {
      HasInnerVectors &= !Own.scatters(Place) && !Own.bends(Place);
    });
    for (Var *V : assignedIn(Loop.Body))
      HasInnerVectors &= !Given.test(V->Id) || combinerOf(B, Loop.Body, B.read(V));
  }

  void add(ArrayRef<Stmt> List, double Trips) {
    MostTrips = std::max(MostTrips, Trips);
    for (const Stmt &S : List) {
      Scalar += Trips * ownCostOf(S).CpuTicks;
      walkOperands(S, [&](const Expr *E) {
        if (E->is(Op::Load))
          addAccess(E, Trips);
        else if (Along.Lanes.varies(E) && !hasVectorForm(E) && !E->is(Op::Rem))
          Scattered += Trips * 2;
        CallsMaths |= E->is(Op::Call) && Along.Lanes.varies(E) &&
                      infoOf(E->callee()).OnHost == IntrinsicInfo::HostForm::Vector;
      });
      if (S.is(Stmt::Kind::Update))
        Scattered += Trips;
      else if (S.Place)
        addAccess(S.Place, Trips);
      if (S.is(Stmt::Kind::If) && Along.Lanes.varies(S.Value))
        Skips |= std::max(costOf(S.Body).CpuTicks, costOf(S.Other).CpuTicks) > CostlyTicks;
      Diverges |= S.isLoop() && Along.Lanes.splits(S.Label);
      if (S.isLoop() && !hasLoop(S.Body))
        addInnermost(S);
      for (const Stmts *Inner : {&S.Body, &S.Other})
        add(*Inner, S.isLoop() ? Trips * likelyTrips(S) : Trips);
    }
  }
};

} // namespace

/// Whether each iteration of \p Loop takes the lanes to another row of some matrix.
static bool streams(Builder &B, const Strides &Along, const Stmt &Loop) {
  if (!Loop.is(Stmt::Kind::For) || !Loop.Value->Invariant || likelyTrips(Loop) < UsualTrips ||
      hasLoop(Loop.Body) || findEscape(Loop.Body))
    return false;
  Strides Down(B, Loop.Body, Loop.Target);
  bool Found = false;
  walkAccesses(Loop.Body, [&](const Expr *Place, const Stmt *) {
    Found |= Along.Lanes.varies(Place) && Down.scatters(Place) && !Down.bends(Place);
  });
  return Found;
}

static Stmts stream(Tile &T, const Segment &Part) {
  Builder &B = T.B;
  const Stmt &Loop = Part.Body[0];
  Var *Block = B.variable("block", Type::U64);
  const Expr *End =
      B.call(Intrinsic::Min, {B.binary(Op::Add, B.read(Block), StreamedRows), Loop.Value});
  Stmts Some;
  appendCountedLoop(B, Some, Loop.Target, B.read(Block), End, T.number(1), Loop.Body);
  return T.count(Block, Loop.Value, StreamedRows, T.sweep(Part, std::move(Some)));
}

/// The level with which the body would be quickest, if any pays.
static const Nest::Level *chooseLevel(const Tile &T, ArrayRef<Nest::Level> Levels,
                                      const Stmts &Body, bool MustGain) {
  const Nest::Level *Best = nullptr;
  double Least = 0;
  for (const Nest::Level &L : Levels) {
    if (L.Count->is(Op::Const) && L.Count->Imm < MinLanes)
      continue;
    Tile Trial(T.C, T.VectorBits);
    Stmts Copy = Body;
    readOnce(Trial, Copy, L.Index);
    Estimate Guess(T.B, Copy, L.Index);
    if (MustGain && L.Count->is(Op::Const) && L.Count->Imm <= MaxUnrolledSide &&
        Guess.MostTrips <= MaxUnrolledSide && !Guess.Bends && !Guess.Skips)
      continue;
    if (Guess.pays(MustGain) && (!Best || Guess.ticks() <= Least)) {
      Best = &L;
      Least = Guess.ticks();
    }
  }
  return Best;
}

bool formStrips(Tile &T, ArrayRef<Nest::Level> Levels, const Stmts &Original, bool MustGain) {
  // Fast can reorder only its grid levels, so it would be left with the wrong one innermost.
  if (!Levels.back().GridLevel && Estimate(T.B, Original, Levels.back().Index).Scattered != 0)
    MustGain = false;
  const Nest::Level *Across = chooseLevel(T, Levels, Original, MustGain);
  if (!Across)
    return false;
  Estimate Guess(T.B, Original, Across->Index);
  unsigned Native = T.lanesOfVector(Original);
  T.Width = Native * Guess.vectors(T.VectorBits / 16);
  while (Across->Count->is(Op::Const) && T.Width > Native && T.Width / 2 >= Across->Count->Imm)
    T.Width /= 2;
  bool HasRival = Guess.HasInnerVectors && Guess.MostTrips > MaxUnrolledTrips;
  T.expectAtLeast(*Across, HasRival ? std::max(T.Width / 2, MinLanes) : MinLanes);
  if (HasRival)
    T.expectAtLeast(Levels, MinPoints);
  if (HasRival && Guess.Diverges) {
    Survey Found(T.C.IR, Levels, Original);
    for (const Stmt *Loop : Found.Loops.keys())
      if (const Expr *Longest = Found.longestOf(*Loop); Longest && !hasLoop(Loop->Body))
        T.Gains = T.B.logicalAnd(T.Gains, T.B.binary(Op::Lt, Longest, LongTrips));
  }

  Stmts Body = Original;
  if (!interleaveArrays(T, Body))
    return false;
  readOnce(T, Body, Across->Index);
  T.CopiesWholeVectors = Estimate(T.B, Body, Across->Index).AccessTrips == Guess.MostTrips;
  // The copies last for only one strip.
  bool MayStream = T.Scratch.empty();
  T.split(std::move(Body),
          [&](const Stmt &S) { return MayStream && streams(T.B, Guess.Along, S); });
  T.Columns = {.Levels = {*Across}, .Grain = T.Width};
  if (any_of(T.Segments, [](const Segment &Part) { return Part.IsBlocked; })) {
    T.Columns.Most = StreamedBytes * 8 / T.VectorBits * Native;
    T.Columns.Overhead = StreamOverhead;
  }
  for (const Nest::Level &L : Levels)
    if (&L != Across)
      T.Batch.Levels.push_back(L);
  T.build([&](const Segment &Part) { return stream(T, Part); });
  return true;
}

} // namespace parloop::cpu
