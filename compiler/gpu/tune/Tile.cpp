#include "compiler/gpu/tune/Tile.h"

#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop::gpu {

Tile::Tile(const LoopIR &IR, const Nest &N, const Contraction &C, const TileShape &Shape,
           bool HasFragments)
    : IR(IR), B(IR.B), N(N), C(C), Shape(Shape), HasFragments(HasFragments),
      Layout(B, C, Shape, HasFragments),
      Sides{collapse(B, C.Sides[Rows]), collapse(B, C.Sides[Columns])},
      Corner{B.variable("top", Type::U32), B.variable("left", Type::U32)},
      Lane{B.variable("u", Type::U32), B.variable("v", Type::U32)} {
  for (const Var *V : C.Carried)
    Carried.push_back(registers(V->Name + "_tile", V->Ty, Shape.results()));
}

Memory *Tile::registers(const Twine &Name, Type Ty, unsigned Count) const {
  return B.memory(Name, Memory::Kind::Private, uint64_t{Count} * sizeOf(Ty));
}

void Tile::repeat(Stmts &List, Var *Counter, const Expr *Count, bool Unrolls, Stmts Body) const {
  appendCountedLoop(B, List, Counter, number(0), Count, number(1), std::move(Body));
  List.back().Unrolling = Unrolls ? Stmt::Unroll::Fully : Stmt::Unroll::Never;
}

Stmts Tile::enter(Axis Along, const Expr *Index) const {
  const Nest::Level &Level = Sides[Along].Level;
  const Expr *At =
      B.call(Intrinsic::Min, {plus(B.read(Corner[Along]), Index), B.binary(Op::Sub, Level.End, 1)});
  Stmts List = {Stmt::assign(Level.Index, B.convert(At, Type::U64))};
  append(List, Sides[Along].Indices);
  return List;
}

const Expr *Tile::result() const {
  return plus(B.binary(Op::Mul, B.read(Lane[Rows]), Shape.Lanes[Columns]), B.read(Lane[Columns]));
}

Stmts Tile::forResults(ArrayRef<Stmts> Phases, Order How, ArrayRef<Var *> Results) const {
  auto AppendLoop = [&](Stmts &List, Axis Along, bool Unrolls, Stmts Body) {
    const Expr *Index = Layout.indexOf(Along, B.read(Lane[Along]));
    Stmts Whole = enter(Along, Index);
    append(Whole, std::move(Body));
    if (How.SkipsEdge) {
      const Expr *At = plus(B.read(Corner[Along]), Index);
      Whole[0].Value = B.convert(At, Type::U64);
      Whole = {Stmt::branch(B.binary(Op::Lt, At, Sides[Along].Level.End), std::move(Whole))};
    }
    repeat(List, Lane[Along], number(Shape.Lanes[Along]), Unrolls, std::move(Whole));
  };
  Stmts Line, List;
  for (const Stmts &Phase : Phases) {
    Stmts Loop;
    AppendLoop(Loop, inner(), How.Unrolled > 0, Phase);
    append(Line, freshCopy(B, Loop, Results));
  }
  AppendLoop(List, static_cast<Axis>(1 - inner()), How.Unrolled > 1, std::move(Line));
  removeDeadCode(List, Results, 0);
  return freshCopy(B, List, Results);
}

Stmts Tile::loadCarried(ArrayRef<Memory *> Arrays) const {
  Stmts List;
  for (auto [V, Array] : zip(C.Carried, Arrays))
    List.push_back(Stmt::assign(V, B.element(V->Ty, Array, result())));
  return List;
}

Stmts Tile::storeCarried(ArrayRef<Memory *> Arrays) const {
  Stmts List;
  for (auto [V, Array] : zip(C.Carried, Arrays))
    List.push_back(Stmt::store(B.element(V->Ty, Array, result()), B.read(V)));
  return List;
}

} // namespace parloop::gpu
