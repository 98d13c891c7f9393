// What comes before and after the steps of a tile. Each result runs the nest's prologue twice: at
// first for the values that it carries, and at the end for all else, so that nothing more stays in
// registers.
#include "compiler/gpu/tune/Tile.h"
#include "compiler/gpu/tune/Unfolder.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop::gpu {

/// Loops over a thread's results are unrolled up to this cost.
static constexpr unsigned MaxUnrolledCost = 2000;
static constexpr unsigned MaxEarlyLoads = 4;

namespace {

class KernelBuilder {
public:
  explicit KernelBuilder(const Tile &T) : T(T), B(T.B), C(T.C), Shape(T.Shape) {}

  Variant run() {
    Variant V;
    Stmts Body = T.Layout.Setup;
    Lengths Counts = start(Body);
    append(Body, takeSteps(T, Counts));
    // Threads beyond the edge have read what others are about to write.
    Body.push_back(Stmt::barrier(Fence::AllMemory));
    append(Body, T.Layout.Setup);
    finish(Body);
    for (Axis Along : {Columns, Rows})
      Body = overGroups(T.Corner[Along], {T.Sides[Along].Level, Shape.Size[Along]}, std::move(Body),
                        V);
    if (!C.Batch.empty()) {
      Collapsed Batch = collapse(B, C.Batch);
      Var *Layer = B.variable("layer", Type::U32);
      Stmts Each = {Stmt::assign(Batch.Level.Index, B.convert(B.read(Layer), Type::U64))};
      append(Each, std::move(Batch.Indices));
      append(Each, std::move(Body));
      Body = overGroups(Layer, {Batch.Level}, std::move(Each), V);
    }
    V.Body = {Stmt::effect(B.call(Intrinsic::FixGroupSize, T.number(Shape.threads())))};
    append(V.Body, std::move(Body));
    V.Launch.Layout = abi::Layout::Tiles;
    V.Launch.Shape = {Shape.threads()};
    V.Launch.Speedup = Shape.Speedup;
    V.Applies = B.logicalAnd(T.N.Applies, C.Applies);
    V.Length = C.Length->Invariant ? B.convert(C.Length, Type::U64) : nullptr;
    V.Name = formatv("tiles{0}", Shape.Size[Rows]);
    V.Techniques = {formatv("tiles of {0} by {1} in group memory{2}", Shape.Size[Rows],
                            Shape.Size[Columns], T.HasFragments ? ", for the matrix units" : "")};
    return V;
  }

private:
  /// Spreads \p Over along the next dimension of the grid.
  Stmts overGroups(Var *First, Variant::Extent Over, Stmts Body, Variant &V) const {
    auto Scaled = [&](Intrinsic Function) {
      return B.binary(Op::Mul, workItem(B, Function, V.Extents.size()), Over.Step);
    };
    Stmts List;
    appendCountedLoop(B, List, First, T.plus(Over.Level.First, Scaled(Intrinsic::GroupId)),
                      Over.Level.End, Scaled(Intrinsic::NumGroups), std::move(Body));
    V.Extents.insert(V.Extents.begin(), Over);
    return List;
  }

  /// \p Parts of the nest's body, with branches in place of Nest::Active.
  Stmts guarded(ArrayRef<ArrayRef<Stmt>> Parts) const {
    Nest Copy = {.Levels = {}, .Body = {}, .Active = T.N.Active};
    for (ArrayRef<Stmt> Part : Parts)
      append_range(Copy.Body, Part);
    return guardedBody(Copy);
  }

  /// How many of the loops over a thread's results may be unrolled around \p Body.
  unsigned unrolling(ArrayRef<Stmt> Body) const {
    unsigned Cost = costOf(Body).GpuInstructions;
    if (hasLoop(Body) || Cost * Shape.Lanes[T.inner()] > MaxUnrolledCost)
      return 0;
    return Cost * Shape.results() > MaxUnrolledCost ? 1 : 2;
  }

  /// Arrays like the carried ones, for loops that stay rolled. Those would keep the carried ones
  /// out of registers.
  SmallVector<Memory *, 2> spareArrays() const {
    SmallVector<Memory *, 2> Arrays;
    for (const Var *V : C.Carried)
      Arrays.push_back(T.registers(V->Name + "_results", V->Ty, Shape.results()));
    return Arrays;
  }

  Stmts copy(ArrayRef<Memory *> To, ArrayRef<Memory *> From) const {
    Stmts Each = T.loadCarried(From);
    append(Each, T.storeCarried(To));
    return T.forResults(Each, {}, {});
  }

  const Expr *bitOfResult() const {
    return B.binary(Op::Shl, B.constant(Type::U64, 1), T.result());
  }
  Stmt setBit(Var *Mask, const Expr *Condition) const {
    const Expr *Bit = B.select(Condition, bitOfResult(), B.constant(Type::U64, 0));
    return Stmt::assign(Mask, B.binary(Op::Or, B.read(Mask), Bit));
  }
  const Expr *hasBit(Var *Mask) const {
    return B.convert(B.binary(Op::And, B.read(Mask), bitOfResult()), Type::Bool);
  }

  /// Runs the prologue without its stores, and then \p Note, for each result.
  void startResults(Stmts &Out, Stmts Note, ArrayRef<Var *> Results) {
    Stmts Each = {Stmt::assign(Exists, B.boolean(false))};
    for (Var *V : C.Carried)
      Each.push_back(Stmt::assign(V, B.constant(V->Ty, 0)));
    append(Each, guarded({C.purePrologue(), Stmt::assign(Exists, B.boolean(true))}));
    append(Each, std::move(Note));
    SmallVector<Var *> Kept(Results);
    if (C.IsPadded) {
      const Expr *Sum = B.read(C.Carried[0]), *Bits = B.bitcast(Sum, wrappingType(Sum->Ty));
      Out.push_back(Stmt::assign(Kept.emplace_back(MinusZeros), B.constant(Type::U64, 0)));
      Each.push_back(setBit(MinusZeros, B.binary(Op::Eq, Bits, B.number(Sum->Ty, -0.0)->Imm)));
    }
    removeDeadCode(Each, to_vector(concat<Var *const>(Kept, C.Carried)), 0);
    // What is noted of the lengths costs little once it is unrolled.
    bool Unrolls =
        !hasLoop(Each) && costOf(Each).GpuInstructions * Shape.results() <= 2 * MaxUnrolledCost;
    SmallVector<Memory *, 2> Arrays = Unrolls ? T.Carried : spareArrays();
    append(Each, T.storeCarried(Arrays));
    append(Out, T.forResults(Each, {.Unrolled = Unrolls ? 2 : unrolling(Each)}, Kept));
    if (!Unrolls)
      append(Out, copy(T.Carried, Arrays));
  }

  /// Gives each result its carried values. The threads of a ragged tile pool their lengths.
  Lengths start(Stmts &Out) {
    if (!C.IsRagged) {
      startResults(Out, {}, {});
      return {C.Length, C.Length};
    }
    unsigned Words = T.Layout.lengthWords();
    Memory *Pool = B.memory("lengths", Memory::Kind::Group, uint64_t{Words} * sizeof(uint32_t));
    auto Word = [Pool, &B = B](const Expr *At) { return B.element(Type::U32, Pool, At); };
    auto At = [Word, &T = T](Axis Along, const Expr *Position) {
      return Word(T.plus(Position, T.number(Along == Rows ? 0 : T.Shape.Size[Rows])));
    };
    auto Larger = [&](const Expr *L, const Expr *R) { return B.call(Intrinsic::Max, {L, R}); };
    // Even by 0, since PoCL 3.1 miscompiles a branch here.
    auto Raise = [](const Expr *Place, const Expr *Value) -> Stmt {
      return {.Is = Stmt::Kind::Update, .Combine = Combiner::Max, .Place = Place, .Value = Value};
    };
    for (unsigned First = 0; First < Words; First += Shape.threads()) {
      const Expr *Own = T.plus(T.Layout.Thread, T.number(First));
      Out.push_back(
          Stmt::branch(B.binary(Op::Lt, Own, Words), {Stmt::store(Word(Own), T.number(0))}));
    }
    Out.push_back(Stmt::barrier());

    // The last two words have the longest length, and the complement of the shortest.
    Var *Extremes[] = {B.variable("longest", Type::U32), B.variable("shortest", Type::U32)};
    auto IfExists = [&](const Expr *E) { return B.select(B.read(Exists), E, T.number(0)); };
    const Expr *Candidates[] = {IfExists(C.Length),
                                IfExists(B.binary(Op::Xor, C.Length, UINT32_MAX))};
    Stmts Note, Share, Read;
    for (Axis Along : Axes) {
      Memory *Mine = T.registers("own_lengths", Type::U32, Shape.Lanes[Along]);
      const Expr *Lane = B.read(T.Lane[Along]), *Own = B.element(Type::U32, Mine, Lane);
      appendUnrolled(B, Out, T.Lane[Along], Shape.Lanes[Along], {Stmt::store(Own, T.number(0))});
      Note.push_back(Stmt::store(Own, Larger(Own, Candidates[0])));
      appendUnrolled(B, Share, T.Lane[Along], Shape.Lanes[Along],
                     {Raise(At(Along, T.Layout.positionOf(Along, Lane)), Own)});
    }
    const Expr *Agreed[2] = {};
    for (unsigned Which = 0; Which < (C.Length->Invariant ? 1 : 2); ++Which) {
      Var *Own = Extremes[Which];
      const Expr *Position = T.number(Words - 2 + Which);
      Out.push_back(Stmt::assign(Own, T.number(0)));
      Note.push_back(Stmt::assign(Own, Larger(B.read(Own), Candidates[Which])));
      Share.push_back(Raise(Word(Position), B.read(Own)));
      Agreed[Which] =
          hold(B, B.call(Intrinsic::AgreedWord, {B.object(Pool), Position}), Own->Name, Read);
    }
    startResults(Out, std::move(Note), Extremes);
    append(Out, std::move(Share));
    Out.push_back(Stmt::barrier());
    append(Out, std::move(Read));
    if (!Agreed[1])
      return {Agreed[0], Agreed[0], At};
    return {B.call(Intrinsic::Min, {B.binary(Op::Xor, Agreed[1], UINT32_MAX), Agreed[0]}),
            Agreed[0], At};
  }

  /// Takes the loads before the first store out of \p List, and returns a phase that makes them.
  /// Each would otherwise wait for the store of the result before.
  Stmts loadEarly(Stmts &List) const {
    Stmts Early;
    unsigned Count = 0;
    for (Stmt &S : List) {
      if (&S == &List.back() && S.is(Stmt::Kind::If) && S.Other.empty() && Count == 0) {
        Early.push_back(Stmt::branch(S.Value, loadEarly(S.Body)));
        break;
      }
      if (S.is(Stmt::Kind::Assign) || S.writesMemory()) {
        DenseSet<const Expr *> Sure;
        addSureLoads(S.Value, Sure);
        S.Value = B.rewrite(S.Value, [&](const Expr *E) {
          if (!Sure.contains(E->Canonical) || E->Mem->Space == Memory::Kind::Private ||
              ++Count > MaxEarlyLoads)
            return E;
          Memory *Line = T.registers(E->Mem->Name + "_early", E->Ty, Shape.Lanes[T.inner()]);
          Early.push_back(Stmt::store(B.element(E->Ty, Line, B.read(T.Lane[T.inner()])), E));
          return Early.back().Place;
        });
      }
      if (findStmt(S, [](const Stmt &Inner) { return Inner.hasSideEffect(); }))
        break;
      Early.push_back(S);
    }
    return Early;
  }

  void finish(Stmts &Out) {
    std::vector<Var *> Results = T.IR.liveOut();
    auto Ending = [&](ArrayRef<Memory *> Arrays) {
      Stmts List = guarded({C.Prologue, T.loadCarried(Arrays), C.Epilogue});
      removeDeadCode(List, Results, 0);
      return List;
    };
    unsigned Unrolled = unrolling(Ending(T.Carried));
    SmallVector<Memory *, 2> Arrays = Unrolled == 2 ? T.Carried : spareArrays();
    if (Unrolled != 2)
      append(Out, copy(Arrays, T.Carried));
    Stmts Each = Ending(Arrays);

    Var *Wrong = B.variable("wrong", Type::U64);
    if (C.IsPadded) {
      const Expr *Sum = B.element(C.Carried[0]->Ty, Arrays[0], T.result());
      const Expr *IsZero = B.binary(Op::Eq, Sum, B.number(Sum->Ty, 0));
      Stmts Tested;
      const Expr *IsWrong = hold(
          B, B.logicalOr(B.call(Intrinsic::IsNan, Sum), B.logicalAnd(IsZero, hasBit(MinusZeros))),
          "is_wrong", Tested);
      Tested.push_back(setBit(Wrong, IsWrong));
      Tested.push_back(Stmt::branch(B.logicalNot(IsWrong), std::move(Each)));
      Each = std::move(Tested);
      Out.push_back(Stmt::assign(Results.emplace_back(Wrong), B.constant(Type::U64, 0)));
    }
    Stmts Early = Unrolled ? loadEarly(Each) : Stmts();
    // It only prepares the loads, so it must leave the results alone.
    removeDeadCode(Early, {}, 0);
    append(Out, T.forResults({Early, Each}, {Unrolled, true}, Results));
    if (!C.IsPadded)
      return;
    Stmts Again = {Stmt::branch(hasBit(Wrong), guardedBody(T.N))};
    Results.pop_back();
    Out.push_back(Stmt::branch(B.convert(B.read(Wrong), Type::Bool),
                               T.forResults(Again, {0, true}, Results)));
  }

  const Tile &T;
  Builder &B;
  const Contraction &C;
  const TileShape &Shape;
  /// The prologue has left the result active.
  Var *Exists = B.variable("exists", Type::Bool);
  /// A bit for each of the thread's padded sums that began as -0.
  Var *MinusZeros = B.variable("minus_zeros", Type::U64);
};

} // namespace

Variant buildTileKernel(const Tile &T) { return KernelBuilder(T).run(); }

} // namespace parloop::gpu
