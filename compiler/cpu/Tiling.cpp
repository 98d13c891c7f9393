// Puts the level with unit strides innermost, even inside the sequential loops that it contains.
//
//   for i, for j                       for i, for j: s[i][j] = 0
//     s = 0                            for k
//     for k: s += a[i][k] * b[k][j]      for i, for j: s[i][j] += a[i][k] * b[k][j]
//     c[i][j] = s                      for i, for j: c[i][j] = s[i][j]
//
// The runtime hands out tiles, so `s` stays in the first cache and each row of `b` serves several
// rows of `c`. Every iteration still does the same operations in the same order.
#include "compiler/analysis/Liveness.h"
#include "compiler/cpu/Schedule.h"

using namespace llvm;

namespace parloop::cpu {

static constexpr unsigned MaxLaneBytes = 16'384, MaxLanes = 256, MinLanes = 32, TileRows = 8;
/// A square of this side fits the first cache even when its rows fall into the same sets.
static constexpr unsigned TransposeTile = 16, TransposeLanes = 256;
/// LLVM unrolls a loop this short, and then vectorises the one around it.
static constexpr uint64_t MaxUnrolledCount = 8;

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

    if (sinkLevels())
      return;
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

  /// Replaces by their values the variables that follow from the counters alone.
  void inlineCounters() {
    DenseMap<const Var *, unsigned> Assignments;
    walk(Body, [&](Stmt &S) { ++Assignments[S.Target]; });
    auto Varies = [&](const Expr *E) { return E->Variable && Assignments.contains(E->Variable); };
    for (size_t Position = 0; Position < Body.size();) {
      Stmt S = Body[Position];
      if (!S.is(Stmt::Kind::Assign) || Assignments[S.Target] != 1 || S.Value->HasLoad ||
          isFloat(S.Value->Ty) || S.Value->Size > 32 || contains(S.Value, Varies)) {
        ++Position;
        continue;
      }
      Body.erase(Body.begin() + static_cast<ptrdiff_t>(Position));
      rewriteExprs(B, Body, [&](const Expr *E) { return E->reads(S.Target) ? S.Value : E; });
    }
  }

  bool isUniform(const Expr *E) const {
    return !E->HasLoad && !contains(E, [this](const Expr *Part) {
      const Var *V = Part->Variable;
      return V && V->Role != Var::Kind::Argument && !Uniform.contains(V);
    });
  }

  bool isUniform(const Stmt &S) const {
    return S.is(Stmt::Kind::Assign) && Uniform.contains(S.Target) && isUniform(S.Value);
  }

  /// Whether all lanes can go through the loop \p S in step.
  bool isShared(const Stmt &S) const {
    if (!S.is(Stmt::Kind::Loop) || !C.T.Loops.contains(S.Label))
      return false;
    const Expr *Count = C.T.Loops.at(S.Label).Count;
    return !(Count && Count->is(Op::Const) && Count->Imm <= MaxUnrolledCount) &&
           isUniform(S.Value) && !findEscape(S.Body) &&
           all_of(S.Other, [this](const Stmt &Step) { return isUniform(Step); });
  }

  /// Drops from Uniform whatever \p List assigns lane by lane.
  void narrowUniform(ArrayRef<Stmt> List) {
    for (const Stmt &S : List)
      if (isShared(S))
        narrowUniform(S.Body);
      else if (!isUniform(S))
        for (const Var *V : assignedIn(S))
          Uniform.erase(V);
  }

  bool gainsFromLanes() const {
    bool AnyUnit = false, AnyJump = false;
    for (const Stmt &S : Body)
      if (isShared(S))
        walkAccesses(S, [&](const Expr *Place, const Stmt *) {
          const AccessShape &A = C.shapeOf(Place);
          AnyUnit |= isUnit(C.strideOf(A, Lane->Label), A) && !C.strideOf(A, S.Label).isZero();
          AnyJump |= jumpsAlongLanes(A);
        });
    return AnyUnit && !AnyJump;
  }

  /// Replaces each run of statements that differ between lanes by what \p Wrap makes of it.
  Stmts mapSegments(ArrayRef<Stmt> List, function_ref<Stmts(ArrayRef<Stmt>)> Wrap) {
    Stmts Out;
    while (!List.empty()) {
      ArrayRef<Stmt> Segment =
          List.take_until([this](const Stmt &S) { return isShared(S) || isUniform(S); });
      if (Segment.empty()) {
        Out.push_back(List.consume_front());
        Out.back().Body = mapSegments(Out.back().Body, Wrap);
      } else {
        append(Out, Wrap(Segment));
        List = List.drop_front(Segment.size());
      }
    }
    return Out;
  }

  bool sinkLevels() {
    inlineCounters();
    Uniform.insert_range(assignedIn(Body));
    for (size_t Before = 0; Before != Uniform.size();) {
      Before = Uniform.size();
      narrowUniform(Body);
    }
    if (findEscape(Body) || !gainsFromLanes())
      return false;

    // A variable needs a place for each lane if one segment leaves it for another.
    MapVector<Var *, Memory *> Kept;
    unsigned Bytes = 0;
    mapSegments(Body, [&](ArrayRef<Stmt> Segment) {
      VarSet Exposed = exposedIn(Segment);
      for (Var *V : assignedIn(Body))
        if (Exposed.test(V->Id) && !Uniform.contains(V) && Kept.insert({V, nullptr}).second)
          Bytes += sizeOf(V->Ty);
      return Stmts();
    });
    unsigned Rows = Row ? TileRows : 1;
    unsigned Lanes = bit_floor(MaxLaneBytes / (Rows * std::max(Bytes, 4U)));
    Lanes = std::min(Lanes, Row ? MaxLanes : 4 * MaxLanes);
    if (Lanes < MinLanes)
      return false;
    for (auto &[V, Array] : Kept) {
      Array = B.memory(V->Name, Memory::Kind::Private, uint64_t{Rows} * Lanes * sizeOf(V->Ty));
      R.Lanes.insert(Array);
    }

    auto InTile = [&](const Stmt *Level) {
      return B.binary(Op::Sub, B.read(Level->Target), C.rangeBegin(Level->Level));
    };
    const Expr *Position = InTile(Lane);
    if (Row) {
      Position = B.binary(Op::Add, B.binary(Op::Mul, InTile(Row), Lanes), Position);
      C.Levels[Row->Level].Tile = C.Levels[Row->Level].Grain = Rows;
    }
    C.Levels[Lane->Level].Tile = Lanes;
    C.Levels[Lane->Level].Grain = MinLanes;
    ArrayRef<const Stmt *> Tiled = ArrayRef(Levels).take_back(2);
    Body = mapSegments(Body, [&](ArrayRef<Stmt> Segment) {
      SetVector<Var *> Assigned = assignedIn(Segment);
      Stmts Inside;
      for (auto [V, Array] : Kept)
        Inside.push_back(Stmt::assign(V, B.element(V->Ty, Array, Position)));
      append_range(Inside, Segment);
      for (auto [V, Array] : Kept)
        if (Assigned.contains(V))
          Inside.push_back(Stmt::store(B.element(V->Ty, Array, Position), B.read(V)));
      return within(Tiled, std::move(Inside));
    });
    R.Body = within(ArrayRef(Levels).drop_back(Tiled.size()), std::move(Body));
    return true;
  }

  Context &C;
  Builder &B;
  Routine &R;
  Stmts Body;
  SmallVector<const Stmt *, abi::MaxGridLevels> Levels;
  const Stmt *Lane = nullptr, *Row = nullptr;
  /// The variables that are the same in every lane.
  DenseSet<const Var *> Uniform;
};

} // namespace

void tileLevels(Context &C) {
  if (C.Fast.MayInterchange)
    Tiler(C, C.Fast).run();
}

} // namespace parloop::cpu
