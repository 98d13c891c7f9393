#include "compiler/gpu/tune/TileShape.h"

#include "compiler/gpu/tune/Alignment.h"

namespace parloop::gpu {

static constexpr unsigned Warp = 32;

TileLayout::TileLayout(Builder &B, const Contraction &C, const TileShape &Shape, bool HasFragments)
    : Thread(B.read(B.variable("thread", Type::U32))), B(B), Shape(Shape),
      HasFragments(HasFragments) {
  const Expr *Member = modulo(Thread, Warp);
  if (HasFragments) {
    Runs = {1, 2};
    Threads = {8, 4};
    Own = {over(Member, 4), modulo(Member, 4)};
  } else {
    unsigned Run = 4;
    for (const Contraction::Operand &O : C.Operands)
      Run = std::min(Run, WideBytes / sizeOf(O.StandIn->Ty));
    // NVIDIA's wide loads from group memory take half the time where threads read in pairs.
    Runs = {Run, Run};
    Threads = {4, 8};
    Own = {plus(times(over(Member, 16), 2), modulo(Member, 2)), modulo(over(Member, 2), 8)};
  }
  auto Span = [&](Axis Along) { return Threads[Along] * Shape.Lanes[Along]; };
  unsigned Across = Shape.Size[Columns] / Span(Columns);
  Start = {times(over(Thread, Warp * Across), Span(Rows)),
           times(modulo(over(Thread, Warp), Across), Span(Columns))};
  Setup = {Stmt::assign(Thread->Variable, B.call(Intrinsic::FreshLocalId))};
  for (Axis Along : Axes) {
    llvm::StringRef Name = Along == Rows ? "row" : "column";
    Own[Along] = hold(B, Own[Along], "own_" + Name, Setup);
    Start[Along] = hold(B, Start[Along], "warp_" + Name, Setup);
  }
}

const Expr *TileLayout::modulo(const Expr *L, unsigned R) const {
  return R == 1 ? B.constant(Type::U32, 0) : B.binary(Op::Rem, L, R);
}

const Expr *TileLayout::indexOf(Axis Along, const Expr *Lane) const {
  return plus(plus(Start[Along], Own[Along]), times(Lane, Threads[Along]));
}

const Expr *TileLayout::positionOf(Axis Along, const Expr *Lane) const {
  unsigned Run = Runs[Along];
  return plus(plus(Start[Along], times(Own[Along], Run)),
              plus(times(over(Lane, Run), Threads[Along] * Run), modulo(Lane, Run)));
}

const Expr *TileLayout::indexAt(Axis Along, const Expr *Position) const {
  unsigned Run = Runs[Along], Block = Threads[Along] * Run;
  if (Run == 1)
    return Position;
  return plus(
      times(over(Position, Block), Block),
      plus(times(modulo(Position, Run), Threads[Along]), over(modulo(Position, Block), Run)));
}

// The padding puts what threads store together, and what they load together, in different banks.
TileLayout::Lines TileLayout::linesOf(const Contraction::Operand &O) const {
  unsigned Size = Shape.Size[O.Along];
  if (HasFragments && O.FollowsSteps)
    return {FragmentDepth, FragmentDepth * (Size + llvm::divideCeil(Warp / 2, Shape.Depth))};
  return {1, Size + (HasFragments ? FragmentDepth : Runs[O.Along])};
}

unsigned TileLayout::stagedLength(const Contraction::Operand &O) const {
  auto [Steps, Pitch] = linesOf(O);
  return 2 * Shape.Depth / Steps * Pitch;
}

const Expr *TileLayout::slotOf(const Contraction::Operand &O, Element At) const {
  auto [Steps, Pitch] = linesOf(O);
  return plus(times(over(At.Step, Steps), Pitch),
              plus(times(At.Position, Steps), modulo(At.Step, Steps)));
}

// Adjacent threads go along the fast direction, then along the slow one, and repeat that pattern.
TileLayout::Element TileLayout::fetched(const Contraction::Operand &O, const Expr *Part) const {
  unsigned Length = O.FollowsSteps ? Shape.Depth : Shape.Size[O.Along];
  unsigned Adjacent = O.FollowsSteps ? std::min(Shape.Depth, Warp / 2)
                                     : std::max(Warp, Shape.threads() / Shape.Depth);
  const Expr *Fast =
      plus(modulo(Thread, Adjacent), times(modulo(Part, Length / Adjacent), Adjacent));
  const Expr *Slow = plus(over(Thread, Adjacent),
                          times(over(Part, Length / Adjacent), Shape.threads() / Adjacent));
  return O.FollowsSteps ? Element{Fast, Slow} : Element{Slow, Fast};
}

const Expr *TileLayout::inFirstThread(const Expr *E) const {
  for (const Stmt &S : Setup)
    E = B.substitute(E, S.Target, B.constant(Type::U32, 0));
  return E;
}

TileLayout::Element TileLayout::inFragment(Axis Along, const Expr *Number) const {
  return {Own[Columns], plus(plus(Start[Along], Own[Rows]), times(Number, 8))};
}

} // namespace parloop::gpu
