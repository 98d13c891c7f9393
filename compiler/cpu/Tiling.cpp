// Puts the level with unit strides innermost, and cuts a transposition into tiles.
#include "compiler/cpu/Schedule.h"

using namespace llvm;

namespace parloop::cpu {

static constexpr unsigned MinLanes = 32;
/// A square of this side fits the first cache even when its rows fall into the same sets.
static constexpr unsigned TransposeTile = 16, TransposeLanes = 256;

static bool isUnit(const Polynomial &Stride, const AccessShape &A) {
  return Stride.terms().size() == 1 && Stride.terms()[0].Factors.empty() &&
         std::abs(Stride.terms()[0].Coefficient) == sizeOf(A.Place->Ty);
}

namespace {

class Tiler {
public:
  Tiler(Context &C, Routine &R) : C(C), B(C.B), R(R), Body(R.Body) {}

  void run() {
    while (Levels.size() < C.Grids.size() && C.Levels[Levels.size()].Ranged)
      Levels.push_back(C.Grids[Levels.size()]);
    bool UsesPrivate = false;
    walkAccesses(Body, [&](const Expr *Place, const Stmt *) {
      UsesPrivate |= !Place->Mem->holdsProgramData();
    });
    if (UsesPrivate)
      return;
    const Stmt *Innermost = Levels.back();
    for (const Stmt *&Level : drop_end(Levels))
      if (unitStrides(*Level) > unitStrides(*Levels.back()))
        std::swap(Level, Levels.back());
    Lane = Levels.back();
    Row = Levels.size() > 1 ? Levels.end()[-2] : nullptr;
    stripLevels();

    if (hasLoop(Body) || !Row)
      return;
    if (any_of(C.Shapes, [&](const AccessShape *A) { return isAcross(*A); })) {
      C.Levels[Row->Level].Tile = C.Levels[Row->Level].Grain = TransposeTile;
      C.Levels[Lane->Level].Tile = TransposeLanes;
    } else if (Lane == Innermost) {
      return;
    }
    C.Levels[Lane->Level].Grain = MinLanes;
    R.Body = within(Levels, std::move(Body));
  }

private:
  unsigned unitStrides(const Stmt &Level) const {
    unsigned Score = 0;
    for (const AccessShape *A : C.Shapes)
      Score += isUnit(C.strideOf(*A, Level.Label), *A) * (1 + A->writes());
    return Score;
  }

  bool jumpsAlongLanes(const AccessShape &A) const {
    Polynomial Stride = C.strideOf(A, Lane->Label);
    return !A.Linear || (!Stride.isZero() && !isUnit(Stride, A));
  }

  bool isAcross(const AccessShape &A) const {
    return jumpsAlongLanes(A) && isUnit(C.strideOf(A, Row->Label), A);
  }

  /// Leaves one iteration of the innermost level. What lies between the levels may be repeated.
  void stripLevels() {
    transform(Body, [&](Stmt S, Stmts &Out) {
      if (!S.is(Stmt::Kind::For))
        return Out.push_back(std::move(S));
      if (S.Level < Levels.size())
        return append(Out, std::move(S.Body));
      appendInOrder(B, Out, std::move(S));
    });
  }

  static Stmts within(ArrayRef<const Stmt *> Nest, Stmts Inside) {
    for (const Stmt *Level : reverse(Nest))
      Inside = {{.Is = Stmt::Kind::For,
                 .Level = Level->Level,
                 .Label = Level->Label,
                 .Target = Level->Target,
                 .Value = Level->Value,
                 .Body = std::move(Inside)}};
    return Inside;
  }

  Context &C;
  Builder &B;
  Routine &R;
  Stmts Body;
  SmallVector<const Stmt *, abi::MaxGridLevels> Levels;
  const Stmt *Lane = nullptr, *Row = nullptr;
};

} // namespace

void tileLevels(Context &C) {
  if (C.Fast.MayInterchange)
    Tiler(C, C.Fast).run();
}

} // namespace parloop::cpu
