#include "compiler/gpu/tune/Alignment.h"
#include "compiler/gpu/tune/Tile.h"
#include "compiler/transforms/Speculation.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop::gpu {

/// A round that is longer than this is not unrolled.
static constexpr unsigned MaxUnrolledCost = 2100;

namespace {

/// Where an operand is on its way.
struct Buffers {
  const Contraction::Operand &Operand;
  /// The thread's share of the next round, the group's two rounds, and what the thread's results
  /// need in one step.
  Memory *Next, *Staged, *Mine;
  /// In a ragged tile: Lengths::At for each element of Next.
  Memory *Ends;
};

class StepBuilder {
public:
  StepBuilder(const Tile &T, const Lengths &Counts)
      : T(T), B(T.B), C(T.C), Layout(T.Layout), Counts(Counts), Depth(T.Shape.Depth) {
    for (const Contraction::Operand &O : C.Operands) {
      const std::string &Name = O.StandIn->Name;
      Type Ty = O.StandIn->Ty;
      Operands.push_back({O, T.registers(Name + "_next", O.Raw->Ty, Layout.fetches(O.Along)),
                          B.memory(Name + "_staged", Memory::Kind::Group,
                                   uint64_t{Layout.stagedLength(O)} * sizeOf(Ty)),
                          T.registers(Name + "_mine", Ty, T.Shape.Lanes[O.Along]),
                          T.registers(Name + "_ends", Type::U32, Layout.fetches(O.Along))});
    }
  }

  Stmts run() {
    Stmts List;
    if (C.IsRagged)
      List = forFetches([&](const Buffers &O, TileLayout::Element At) -> Stmts {
        return {Stmt::store(part(O.Ends, Type::U32), Counts.At(O.Operand.Along, At.Position))};
      });
    const Expr *Full = B.binary(Op::Div, Counts.Longest, Depth);
    const Expr *HasRest = B.convert(B.binary(Op::Rem, Counts.Longest, Depth), Type::Bool);
    Rounds = hold(B, T.plus(Full, B.convert(HasRest, Type::U32)), "rounds", List);
    const Expr *Whole = wholeRounds();
    List.push_back(Stmt::assign(Round, T.number(0)));
    append(List, fetch(B.read(Round)));
    if (C.CountsDown) {
      appendRounds(List, B.binary(Op::Sub, Rounds, Whole), carefulSteps(), true);
      appendRounds(List, Rounds, wholeSteps(), true);
    } else {
      if (!Whole->isConst(0))
        appendRounds(List, Whole, wholeSteps(), true);
      appendRounds(List, Rounds, carefulSteps(), Varies || T.HasFragments || !Unrolls);
    }
    return List;
  }

private:
  /// How many rounds may go by wholeSteps. All results take all their steps.
  const Expr *wholeRounds() const {
    if (!Unrolls && !Varies && !T.HasFragments)
      return T.number(0);
    const Expr *Count = B.binary(Op::Div, Counts.Shortest, Depth);
    return T.HasFragments ? B.select(B.call(Intrinsic::HasMatrixUnits), Count, T.number(0)) : Count;
  }

  Stmts wholeSteps() {
    return T.HasFragments ? multiplyFragments() : plainSteps(T.number(Depth), Unrolls, false);
  }

  Stmts carefulSteps() {
    const Expr *Left = B.binary(Op::Sub, Counts.Longest, B.binary(Op::Mul, B.read(Round), Depth));
    const Expr *All = T.number(Depth);
    return plainSteps(C.CountsDown ? All : B.call(Intrinsic::Min, {Left, All}), false, Varies);
  }

  /// Goes on with \p Work up to the round \p End. Unless it \p Fetches, that is one round at most.
  void appendRounds(Stmts &List, const Expr *End, Stmts Work, bool Fetches) {
    const Expr *Next = T.plus(B.read(Round), T.number(1));
    const Expr *GoesOn = B.binary(Op::Lt, B.read(Round), End);
    Stmts Body = stage();
    Body.push_back(Stmt::barrier());
    if (Fetches)
      append(Body, fetch(Next));
    append(Body, std::move(Work));
    if (!Fetches)
      return List.push_back(Stmt::branch(GoesOn, std::move(Body)));
    List.push_back(Stmt::loop(B.label(), GoesOn, std::move(Body), {Stmt::assign(Round, Next)}));
    List.back().Unrolling = Stmt::Unroll::Never;
  }

  /// The number that a result has for the \p Step-th step of the round \p Which.
  const Expr *numberOf(const Expr *Which, const Expr *Step) const {
    const Expr *Taken = T.plus(B.binary(Op::Mul, Which, Depth), Step);
    if (!C.CountsDown)
      return Taken;
    return B.binary(Op::Sub, B.binary(Op::Sub, B.binary(Op::Mul, Rounds, Depth), 1), Taken);
  }

  Stmts enterStep(const Expr *Number) const {
    Stmts List = {Stmt::assign(Steps.Level.Index, B.convert(Number, Type::U64))};
    append(List, Steps.Indices);
    return List;
  }

  const Expr *part(Memory *Array, Type Ty) const { return B.element(Ty, Array, B.read(Part)); }

  /// Runs what \p Make gives for each element of each operand that the thread fetches.
  Stmts forFetches(function_ref<Stmts(const Buffers &, TileLayout::Element)> Make) {
    Stmts List;
    for (const Buffers &O : Operands) {
      Stmts Loop;
      appendUnrolled(B, Loop, Part, Layout.fetches(O.Operand.Along),
                     Make(O, Layout.fetched(O.Operand, B.read(Part))));
      removeDeadCode(Loop, {}, 0);
      append(List, freshCopy(B, Loop, {}));
    }
    return List;
  }

  /// Tests in \p Out all the guards of \p E that are safe to test. A load then has one predicate,
  /// and not a branch for each.
  const Expr *withEagerGuards(const Expr *E, Stmts &Out) const {
    if (!E->is(Op::Select))
      return E;
    auto IsTest = [](const Expr *Part) {
      return isComparison(Part->Code) && !Part->HasLoad && !contains(Part, mayTrap);
    };
    DenseMap<const Expr *, const Expr *> Held;
    return B.rewrite(E, [&](const Expr *Part) {
      if (!IsTest(Part) || Part->Invariant)
        return Part;
      const Expr *&Known = Held[Part];
      return Known ? Known : Known = hold(B, Part, "passes", Out);
    });
  }

  Stmts fetch(const Expr *Which) {
    return forFetches([&](const Buffers &O, TileLayout::Element At) {
      const Expr *Number = numberOf(Which, At.Step), *Value = O.Operand.Fetched;
      if (C.IsRagged)
        Value = B.select(B.binary(Op::Lt, Number, part(O.Ends, Type::U32)), Value,
                         B.constant(Value->Ty, 0));
      else
        Number = B.call(Intrinsic::Min, {Number, B.binary(Op::Sub, Counts.Longest, 1)});
      Stmts List = T.enter(O.Operand.Along, Layout.indexAt(O.Operand.Along, At.Position));
      append(List, enterStep(Number));
      Value = withEagerGuards(Value, List);
      List.push_back(Stmt::store(part(O.Next, Value->Ty), Value));
      return List;
    });
  }

  /// Rounds use the two halves in turn, so one barrier for each is enough. \p At is as far from
  /// the thread's \p First element in all threads, which lets an instruction hold that distance.
  const Expr *staged(const Buffers &O, TileLayout::Element First, TileLayout::Element At) const {
    const Expr *Half =
        B.binary(Op::Mul, B.binary(Op::Rem, B.read(Round), 2), Layout.stagedLength(O.Operand) / 2);
    const Expr *Base = T.plus(Half, Layout.slotOf(O.Operand, First));
    const Expr *Distance = Layout.inFirstThread(Layout.slotOf(O.Operand, At));
    return B.element(O.Operand.StandIn->Ty, O.Staged,
                     T.plus(B.convert(Base, Type::I32), B.convert(Distance, Type::I32)));
  }

  Stmts stage() {
    return forFetches([&](const Buffers &O, TileLayout::Element At) -> Stmts {
      Var *Raw = O.Operand.Raw;
      return {Stmt::store(staged(O, Layout.fetched(O.Operand, T.number(0)), At),
                          B.substitute(O.Operand.Value, Raw, part(O.Next, Raw->Ty)))};
    });
  }

  const Expr *mine(const Buffers &O, const Expr *Lane) const {
    return B.element(O.Operand.StandIn->Ty, O.Mine, Lane);
  }

  /// \p Count steps, one by one. With \p Tests, each result takes only its own.
  Stmts plainSteps(const Expr *Count, bool IsUnrolled, bool Tests) {
    Var *Step = B.variable("step", Type::U32);
    const Expr *Number = numberOf(B.read(Round), B.read(Step));
    Stmts One = enterStep(Number), Each = T.loadCarried(T.Carried);
    for (const Buffers &O : Operands) {
      Axis Along = O.Operand.Along;
      unsigned Run = Layout.adjacentLanes();
      for (unsigned Lane = 0; Lane < T.Shape.Lanes[Along]; Lane += Run)
        appendWideCopy(B, One, mine(O, T.number(Lane)),
                       staged(O, {T.number(0), Layout.positionOf(Along, T.number(0))},
                              {B.read(Step), Layout.positionOf(Along, T.number(Lane))}),
                       Run);
      Each.push_back(Stmt::assign(O.Operand.StandIn, mine(O, B.read(T.Lane[Along]))));
    }
    append(Each, Tests ? Stmts{Stmt::branch(B.binary(Op::Lt, Number, C.Length), C.Step)} : C.Step);
    append(Each, T.storeCarried(T.Carried));
    append(One, T.forResults(Each, {}, {}));
    removeDeadCode(One, {}, 0);
    Stmts List;
    T.repeat(List, Step, Count, IsUnrolled, freshCopy(B, One, {}));
    return List;
  }

  /// A whole round, on the matrix units.
  Stmts multiplyFragments() {
    const Buffers &Left = Operands[Operands[0].Operand.Along],
                  &Right = Operands[Operands[1].Operand.Along];
    unsigned Height = T.Shape.Lanes[Rows], Width = T.Shape.Lanes[Columns];
    Var *U = B.variable("u", Type::U32), *V = B.variable("v", Type::U32);
    auto Twice = [&](const Expr *E) { return B.binary(Op::Mul, E, 2); };
    Stmts List;
    for (unsigned Step = 0; Step < Depth; Step += TileLayout::FragmentDepth) {
      Stmts Some, Line;
      for (auto [O, Count] : {std::pair{&Left, Height}, {&Right, Width / 2}}) {
        TileLayout::Element At = Layout.inFragment(O->Operand.Along, B.read(U));
        At.Step = T.plus(At.Step, T.number(Step));
        appendUnrolled(
            B, Some, U, Count,
            {Stmt::store(mine(*O, B.read(U)),
                         staged(*O, Layout.inFragment(O->Operand.Along, T.number(0)), At))});
      }
      const Expr *Upper = Twice(B.read(U));
      const Expr *Product =
          B.call(Intrinsic::MultiplyFragments,
                 {B.object(T.Carried[0]), T.plus(B.binary(Op::Mul, Upper, Width), Twice(B.read(V))),
                  T.number(Width), mine(Left, Upper), mine(Left, T.plus(Upper, T.number(1))),
                  mine(Right, B.read(V))});
      appendUnrolled(B, Line, V, Width / 2, {Stmt::effect(Product)});
      appendUnrolled(B, Some, U, Height / 2, std::move(Line));
      append(List, freshCopy(B, Some, {}));
    }
    return List;
  }

  const Tile &T;
  Builder &B;
  const Contraction &C;
  const TileLayout &Layout;
  const Lengths &Counts;
  const unsigned Depth;
  const Collapsed Steps = collapse(B, C.Steps);
  SmallVector<Buffers, 2> Operands;
  const bool Varies = !C.Length->Invariant;
  const bool Unrolls =
      Depth * T.Shape.results() * costOf(C.Step).GpuInstructions <= MaxUnrolledCost;
  const Expr *Rounds = nullptr;
  Var *Round = B.variable("round", Type::U32);
  Var *Part = B.variable("part", Type::U32);
};

} // namespace

Stmts takeSteps(const Tile &T, const Lengths &Counts) { return StepBuilder(T, Counts).run(); }

} // namespace parloop::gpu
