// Matches two or three levels around one counted loop of invariant length, which stores nothing and
// has a load that is the same along each of the two innermost levels:
//
//   for i, for j { s = 0; for k: s += a[i][k] * b[k][j]; c[i][j] = s; }
//
// A group of 16 by 16 threads takes a square tile of the two innermost levels. It goes through the
// inner loop a few steps at a time: while it works on what it has staged in its own memory, it
// fetches the next steps' operands into registers.
#include "compiler/gpu/tune/Tiles.h"
#include "compiler/analysis/Liveness.h"
#include "compiler/gpu/tune/Batch.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned Side = 16;
static constexpr unsigned MaxCarriedBytes = 32, MaxStagedBytes = 32'768, MaxStepCost = 60;

namespace {

/// A load of the inner loop that one row, or one column, of the tile has in common.
struct Operand {
  LoopAccess Access;
  unsigned Axis = 0; ///< 0 for rows.
  Memory *Fetched = nullptr, *Staged = nullptr, *Mine = nullptr;
};

class TileBuilder {
public:
  TileBuilder(const LoopIR &IR, const Nest &N, const Stmt &Loop)
      : B(IR.B), N(N), Loop(Loop), Axes(ArrayRef(N.Levels).take_back(2)),
        Prologue(N.Body.data(), &Loop), Epilogue(&Loop + 1, std::to_address(N.Body.end())) {}

  std::optional<Variant> run() {
    Formulas Known(B);
    for (const Stmt &S : Prologue)
      Known.pass(S);
    Known.enter(Loop);
    if (!sortVariables(Known) || !findOperands(Known))
      return std::nullopt;

    Stmts Body = overLanes(Prologue, false);
    append(Body, steps());
    append(Body, overLanes(Epilogue, true));
    for (unsigned Axis : {1, 0})
      Body = overGroups(Corner[Axis], Axes[Axis], 1 - Axis, tile(), std::move(Body));
    Variant V;
    if (N.Levels.size() == 3) {
      Var *Layer = B.variable("layer", Type::U32);
      Body.insert(Body.begin(),
                  Stmt::assign(N.Levels[0].Index, B.convert(B.read(Layer), Type::U64)));
      Body = overGroups(Layer, N.Levels[0], 2, 1, std::move(Body));
      V.Extents.push_back({N.Levels[0]});
    }
    for (const Nest::Level &L : Axes)
      V.Extents.push_back({L, tile()});
    V.Launch.Shape = {Side, Side};
    V.Launch.Speedup = 7;
    V.Launch.Layout = abi::Layout::Tiles;
    V.Body = std::move(Body);
    V.Applies = B.logicalAnd(N.Applies, B.binary(Op::Ne, Loop.Value, uint64_t{0}));
    V.Length = Loop.Value;
    V.Name = "tiles";
    V.Techniques = {formatv("tiles of {0} by {0} in group memory", tile()),
                    formatv("{0} by {0} results in each thread's registers", Lanes)};
    return V;
  }

private:
  unsigned tile() const { return Side * Lanes; }
  /// Rows of the staged tile are padded, so that a column's elements are in different banks.
  unsigned pitch() const { return tile() + Run; }
  const Expr *number(uint64_t Value) const { return B.constant(Type::U32, Value); }
  const Expr *plus(const Expr *L, const Expr *R) const { return B.binary(Op::Add, L, R); }
  const Expr *times(const Expr *L, uint64_t R) const { return B.binary(Op::Mul, L, R); }

  /// Threads beyond the edge repeat the last index, so that they load only what is there.
  const Expr *clamped(const Expr *Index, const Expr *Count) const {
    return B.convert(B.call(Intrinsic::Min, {Index, B.binary(Op::Sub, Count, 1)}), Type::U64);
  }

  bool usesOnly(const Expr *E, function_ref<bool(const Var *)> Allowed) const {
    return !contains(E, [&](const Expr *P) {
      return P->is(Op::Read) && !P->Invariant && !Allowed(P->Variable);
    });
  }

  bool isLevel(const Var *V) const {
    return any_of(N.Levels, [V](const Nest::Level &L) { return L.Index == V; });
  }

  bool sortVariables(const Formulas &Known) {
    VarSet Needed = exposedIn(Loop);
    Needed |= exposedIn(Epilogue);
    unsigned Bytes = 0;
    for (Var *V : assignedIn({Prologue.begin(), Epilogue.begin()})) {
      if (!Needed.test(V->Id))
        continue;
      if (Known.of(V) && usesOnly(Known.of(V), [this](const Var *Used) { return isLevel(Used); })) {
        Recomputed.push_back(Stmt::assign(V, Known.of(V)));
      } else {
        Carried[V] = nullptr;
        Bytes += sizeOf(V->Ty);
      }
    }
    // A thread keeps Lanes * Lanes copies of what is carried, which must fit its registers.
    Lanes = Bytes <= 8 ? 8 : 4;
    // A wide load holds two doubles, and half the depth keeps their staged tiles at the same size.
    if (Bytes == 8 && Carried.size() == 1) {
      Run = 2;
      Depth = 4;
    }
    for (auto &[V, Array] : Carried)
      Array =
          B.memory(V->Name + "_tile", Memory::Kind::Private, 1ULL * Lanes * Lanes * sizeOf(V->Ty));
    return Bytes <= MaxCarriedBytes;
  }

  bool findOperands(const Formulas &Known) {
    uint64_t Bytes = 0;
    bool Has[2] = {};
    for (const LoopAccess &A : accessesIn(Loop.Body, Known)) {
      if (!A.Always || !A.Offset || !mentions(A.Offset, Loop.Target) ||
          !usesOnly(A.Offset, [this](const Var *V) { return isLevel(V) || V == Loop.Target; }) ||
          mentions(A.Offset, Axes[0].Index) == mentions(A.Offset, Axes[1].Index))
        continue;
      const auto *Same = find_if(Operands, [&](const Operand &O) {
        return O.Access.Offset == A.Offset && O.Access.Place->Mem == A.Place->Mem &&
               O.Access.Place->Ty == A.Place->Ty;
      });
      if (Same == Operands.end()) {
        uint64_t Size = sizeOf(A.Place->Ty);
        const std::string &Name = A.Place->Mem->Name;
        Same = &Operands.emplace_back(
            Operand{A, mentions(A.Offset, Axes[1].Index),
                    B.memory(Name + "_next", Memory::Kind::Private, fetches() * Size),
                    B.memory(Name + "_staged", Memory::Kind::Group, 2 * Size * Depth * pitch()),
                    B.memory(Name + "_mine", Memory::Kind::Private, Lanes * Size)});
        Bytes += Same->Staged->Size;
      }
      Has[Same->Axis] = true;
      Replacements[A.Place] = B.element(A.Place->Ty, Same->Mine, B.read(Lane[Same->Axis]));
    }
    return Has[0] && Has[1] && Bytes <= MaxStagedBytes;
  }

  unsigned fetches() const { return tile() * Depth / (Side * Side); }

  /// Where in the tile a thread's \p Number-th row or column is.
  const Expr *withinTile(unsigned Axis, const Expr *Number) const {
    const Expr *Own = times(workItem(B, Intrinsic::LocalId, 1 - Axis), Run);
    return plus(plus(Own, times(B.binary(Op::Div, Number, Run), Side * Run)),
                B.binary(Op::Rem, Number, Run));
  }

  /// Runs \p List for each of a thread's results.
  Stmts overLanes(ArrayRef<Stmt> List, bool OnlyInside) {
    Stmts Inner;
    const Expr *Inside = B.boolean(true);
    for (unsigned Axis : {0, 1}) {
      const Expr *Index = plus(B.read(Corner[Axis]), withinTile(Axis, B.read(Lane[Axis])));
      Inside = B.logicalAnd(Inside, B.binary(Op::Lt, Index, Axes[Axis].End));
      Inner.push_back(Stmt::assign(Axes[Axis].Index, OnlyInside ? B.convert(Index, Type::U64)
                                                                : clamped(Index, Axes[Axis].End)));
    }
    auto Element = [&](Var *V) {
      return B.element(V->Ty, Carried[V], plus(times(B.read(Lane[0]), Lanes), B.read(Lane[1])));
    };
    append(Inner, Recomputed);
    for (Var *V : Carried.keys())
      Inner.push_back(Stmt::assign(V, Element(V)));
    Inner.insert(Inner.end(), List.begin(), List.end());
    for (Var *V : assignedIn(List))
      if (Carried.contains(V) && !OnlyInside)
        Inner.push_back(Stmt::store(Element(V), B.read(V)));
    removeDeadCode(Inner, {}, 0);
    if (OnlyInside)
      Inner = {Stmt::branch(Inside, std::move(Inner))};
    for (unsigned Axis : {1, 0})
      appendUnrolled(B, Inner, Lane[Axis], Lanes, std::exchange(Inner, {}));
    return freshCopy(B, Inner, {});
  }

  /// Visits a thread's share of an operand's tile, with adjacent threads on adjacent elements.
  void
  forEachFetch(Stmts &List, const Operand &O,
               function_ref<Stmt(const Expr *Register, const Expr *Step, const Expr *Row)> Do) {
    Var *Part = B.variable("part", Type::U32);
    const Expr *Thread =
        plus(times(workItem(B, Intrinsic::LocalId, 1), Side), workItem(B, Intrinsic::LocalId, 0));
    Type Ty = O.Access.Place->Ty;
    bool AlongSteps = strideOf(B, O.Access.Offset, Loop.Target).has_value();
    unsigned Minor = AlongSteps ? Depth : tile();
    const Expr *Fast = B.binary(Op::Rem, Thread, Minor);
    const Expr *Slow =
        plus(B.binary(Op::Div, Thread, Minor), times(B.read(Part), Side * Side / Minor));
    appendUnrolled(B, List, Part, fetches(),
                   {Do(B.element(Ty, O.Fetched, B.read(Part)), AlongSteps ? Fast : Slow,
                       AlongSteps ? Slow : Fast)});
  }

  Stmts fetch(const Expr *FirstStep) {
    Stmts List;
    for (const Operand &O : Operands)
      forEachFetch(List, O, [&](const Expr *Register, const Expr *Step, const Expr *Row) {
        const Expr *Offset =
            B.substitute(O.Access.Offset, Loop.Target,
                         clamped(plus(FirstStep, Step), B.convert(Loop.Value, Type::U32)));
        Offset = B.substitute(Offset, Axes[O.Axis].Index,
                              clamped(plus(B.read(Corner[O.Axis]), Row), Axes[O.Axis].End));
        return Stmt::store(Register, B.rebuild(O.Access.Place, Offset));
      });
    return List;
  }

  /// The staged tile is double-buffered, so one barrier a round is enough.
  const Expr *staged(const Operand &O, const Expr *Step, const Expr *Row) const {
    const Expr *Half = B.binary(Op::And, B.read(Done), Depth);
    return B.element(O.Access.Place->Ty, O.Staged, plus(times(plus(Half, Step), pitch()), Row));
  }

  Stmts oneStep(Var *Step) {
    Stmts List;
    for (const Operand &O : Operands)
      for (unsigned First = 0; First < Lanes; First += Run)
        appendWideCopy(B, List, B.element(O.Access.Place->Ty, O.Mine, number(First)),
                       staged(O, B.read(Step), withinTile(O.Axis, number(First))), Run);
    Stmts Body = {
        Stmt::assign(Loop.Target, B.convert(plus(B.read(Done), B.read(Step)), Type::U64))};
    Body.insert(Body.end(), Loop.Body.begin(), Loop.Body.end());
    rewriteExprs(B, Body, [&](const Expr *E) { return Replacements.lookup_or(E, E); });
    append(List, overLanes(Body, false));
    return List;
  }

  Stmts steps() {
    const Expr *Count = B.convert(Loop.Value, Type::U32);
    const Expr *Left = B.binary(Op::Sub, Count, B.read(Done));
    Stmts Round, Full, Rest;
    for (const Operand &O : Operands)
      forEachFetch(Round, O, [&](const Expr *Register, const Expr *Step, const Expr *Row) {
        return Stmt::store(staged(O, Step, Row), Register);
      });
    Round.push_back(Stmt::barrier());
    Full = fetch(plus(B.read(Done), number(Depth)));
    Var *Step = B.variable("step", Type::U32), *LastStep = B.variable("step", Type::U32);
    appendUnrolled(B, Full, Step, Depth, oneStep(Step));
    appendCountedLoop(B, Rest, LastStep, number(0), Left, number(1), oneStep(LastStep));
    Rest.back().Unrolling = Stmt::Unroll::Never;
    Round.push_back(Stmt::branch(B.binary(Op::Ge, Left, Depth), std::move(Full), std::move(Rest)));

    Stmts List = fetch(number(0));
    appendCountedLoop(B, List, Done, number(0), Count, number(Depth), std::move(Round));
    List.push_back(Stmt::barrier(Fence::AllMemory));
    return List;
  }

  Stmts overGroups(Var *First, const Nest::Level &Level, unsigned Dimension, unsigned Size,
                   Stmts Body) {
    Stmts List;
    appendCountedLoop(
        B, List, First, plus(Level.First, times(workItem(B, Intrinsic::GroupId, Dimension), Size)),
        Level.End, times(workItem(B, Intrinsic::NumGroups, Dimension), Size), std::move(Body));
    return List;
  }

  Builder &B;
  const Nest &N;
  const Stmt &Loop;
  ArrayRef<Nest::Level> Axes;
  ArrayRef<Stmt> Prologue, Epilogue;
  /// A thread has Lanes rows and columns, in runs of one wide load. Depth steps are staged at once.
  unsigned Lanes = 4, Run = 4, Depth = 8;
  Var *Corner[2] = {B.variable("top", Type::U32), B.variable("left", Type::U32)};
  Var *Lane[2] = {B.variable("u", Type::U32), B.variable("v", Type::U32)};
  Var *Done = B.variable("done", Type::U32);
  Stmts Recomputed;
  MapVector<Var *, Memory *> Carried;
  SmallVector<Operand, 2> Operands;
  DenseMap<const Expr *, const Expr *> Replacements;
};

} // namespace

std::vector<Variant> tileContraction(const LoopIR &IR, const Nest &N) {
  auto Loop = find_if(N.Body, [](const Stmt &S) { return S.is(Stmt::Kind::For); });
  if (N.Levels.size() < 2 || N.Levels.size() > 3 || N.Active || !IR.Reductions.empty() ||
      Loop == N.Body.end() || !Loop->Value->Invariant ||
      (Loop->Value->is(Op::Const) && Loop->Value->Imm < 8))
    return {};
  // The body is copied for each of a thread's results, so it must be short. Threads beyond the edge
  // run it too, so nothing may be stored before the end of the inner loop.
  ArrayRef<Stmt> UpToEnd(N.Body.data(), &*Loop + 1);
  auto IsOtherLoop = [&](const Stmt &S) { return S.isLoop() && &S != &*Loop; };
  if (findStmt(N.Body, IsOtherLoop) || costOf(Loop->Body).GpuInstructions > MaxStepCost ||
      costOf(N.Body).GpuInstructions > 3 * MaxStepCost ||
      findStmt(UpToEnd, [](const Stmt &S) { return S.hasSideEffect(); }))
    return {};
  std::optional<Variant> Made = TileBuilder(IR, N, *Loop).run();
  return Made ? std::vector{std::move(*Made)} : std::vector<Variant>();
}

} // namespace parloop::gpu
