// One sub-group, the walkers, runs the iterations. The whole group fetches and stores for it, since
// a walk is too slow for a few thousand walkers to keep the memory busy.
//
//   for each piece of the loop:
//     all: tiles = fetched;  wait;  fetched = the next piece of every row;
//     walkers: run the steps of this piece, on the tiles;  wait;
//     all: store the tiles;  wait;
#include "compiler/gpu/tune/Rows.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/gpu/tune/Blocks.h"
#include "compiler/gpu/tune/Streams.h"
#include "compiler/transforms/Overflow.h"
#include "compiler/transforms/Speculation.h"
#include "compiler/transforms/simplify/Simplify.h"

#include <bit>

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned SubgroupsPerGroup = 4;
/// A piece has at most this many bytes of an iteration's inputs, or of its outputs.
static constexpr unsigned PieceBytes = 512, MinDepth = 4, MaxDepth = 64;
/// A longer step hides the wait for memory, and would miss the threads that do not walk.
static constexpr unsigned MaxStepCost = 300;
static constexpr unsigned MinCount = 16, MaxUnrolledCost = 300, MaxUnrolledBytes = 64;
/// Elements that are no further apart share a sector of memory.
static constexpr int64_t NearBytes = 32;
/// With more iterations, adjacent threads that walk down columns need no help.
static constexpr uint64_t FewIterations = 1 << 15;

namespace {

class RowStager {
public:
  RowStager(const LoopIR &IR, const Nest &N, const Architecture &Hardware)
      : IR(IR), B(IR.B), N(N), Rows(Hardware.SubgroupWidth), Threads(Rows * SubgroupsPerGroup),
        Flat(collapse(B, N.Levels)) {}

  std::optional<Variant> run() {
    Applies = N.Applies;
    Stmts Body;
    const Expr *Own = B.binary(Op::Add, B.read(First), B.read(Walker));
    Body.push_back(Stmt::assign(Flat.Level.Index, B.convert(Own, Type::U64)));
    append(Body, Flat.Indices);
    // Sub-groups with the same number may share a scheduler, so groups choose different walkers.
    const Expr *Chosen = B.binary(
        Op::Rem,
        B.binary(Op::Shr, B.binary(Op::Mul, workItem(B, Intrinsic::GroupId, 0), 0x9E3779B9), 24),
        SubgroupsPerGroup);
    Exists = hold(B,
                  B.logicalAnd(B.binary(Op::Eq, B.binary(Op::Div, B.read(Member), Rows), Chosen),
                               B.binary(Op::Lt, Own, Flat.Level.End)),
                  "walks", Body);
    IsWalker = B.binary(Op::Eq, B.binary(Op::Div, B.read(Member), Rows), Chosen);
    add(N.Body, Exists, Formulas(B), Body);
    if (!Stores && !(WalksRows && Carries))
      return std::nullopt;

    Variant V;
    V.Name = "rows";
    V.Techniques = {"rows staged in group memory"};
    V.Applies = WalksRows
                    ? Applies
                    : B.logicalAnd(Applies, B.binary(Op::Le, Flat.Level.Count, FewIterations));
    // It gains even with too few rows to fill the device, so its speed-up is overstated.
    V.Launch = {.Layout = abi::Layout::Tiles, .Shape = {Threads}, .Speedup = 64};

    V.Body = {Stmt::assign(Member, workItem(B, Intrinsic::LocalId, 0)),
              Stmt::assign(Walker, B.binary(Op::Rem, B.read(Member), Rows))};
    append(V.Body, overAll(B, byGroups(B, Flat.Level, First, 0, Rows, V), std::move(Body)));
    return V;
  }

private:
  /// A stream's piece in the group's memory, with a row for each walker.
  struct Tile {
    Stream Of;
    unsigned Start;
    /// Adjacent threads copy adjacent steps, not adjacent iterations.
    bool AlongRows;
  };

  struct Staging {
    Var *Index;
    const Expr *Active;
    unsigned Depth;
    /// What walkers have told the group, and the statements with which they do.
    MapVector<const Expr *, Memory *> Told = {};
    Stmts Tell = {};
  };

  bool isNear(const Expr *Offset, Var *Index) const {
    std::optional<int64_t> Stride = strideOf(B, Offset, Index);
    return Stride && std::abs(*Stride) <= NearBytes;
  }

  /// A walker loads and stores its private arrays itself.
  static bool isOwn(const Stream &S) { return S.Place->Mem->Space == Memory::Kind::Private; }

  static unsigned bytesOf(ArrayRef<Stream> Streams) {
    unsigned Total = 0;
    for (const Stream &S : Streams)
      Total += isOwn(S) ? 0 : sizeOf(S.Value->Ty);
    return Total;
  }

  /// Inputs and outputs share their places, since a step is done with one before it has the other.
  std::vector<Tile> tilesFor(ArrayRef<Stream> Streams, const Staging &How) {
    std::vector<Tile> Tiles;
    SmallDenseMap<Type, unsigned> Used;
    for (const Stream &S : make_filter_range(Streams, std::not_fn(isOwn))) {
      Type Ty = S.Value->Ty;
      bool AlongRows = isNear(S.Place->operand(0), How.Index);
      Tiles.push_back({S, Used[Ty], AlongRows});
      Used[Ty] += Rows * (How.Depth + 1);
      Memory *&Pool = Pools[Ty];
      Pool = Pool ? Pool : B.memory("tiles", Memory::Kind::Group);
      Pool->Size = std::max<uint64_t>(Pool->Size, uint64_t{Used[Ty]} * sizeOf(Ty));
      WalksRows |= AlongRows && !isNear(S.Place->operand(0), N.Levels.back().Index);
    }
    return Tiles;
  }

  /// An odd length of row puts the walkers in different banks.
  const Expr *slot(const Tile &T, const Staging &How, const Expr *Row, const Expr *Step) {
    const Expr *At = B.binary(Op::Add, B.binary(Op::Mul, Row, How.Depth + 1), Step);
    Type Ty = T.Of.Value->Ty;
    return B.element(Ty, Pools[Ty], B.binary(Op::Add, B.convert(At, Type::I64), T.Start));
  }

  /// \p E as the walker of \p Row has it, apart from the loop's index.
  const Expr *seenFrom(const Expr *E, const Expr *Row, Staging &How) {
    const Expr *Iteration = B.binary(Op::Add, B.read(First), Row);
    if (E->Invariant || E->reads(How.Index))
      return E;
    if (E == Exists)
      return B.binary(Op::Lt, Iteration, Flat.Level.End);
    if (E->reads(Flat.Level.Index))
      return B.convert(Iteration, Type::U64);
    if (mentions(E, How.Index) || !contains(E, [&](const Expr *Part) {
          return mayTrap(Part) ||
                 (Part->is(Op::Read) && !Part->Invariant && !Part->reads(Flat.Level.Index));
        }))
      return B.rebuild(
          E, map_to_vector(E->Operands, [&](auto *Part) { return seenFrom(Part, Row, How); }));
    Memory *&Told = How.Told[E];
    if (!Told) {
      Told = B.memory("of_row", Memory::Kind::Group, uint64_t{Rows} * sizeOf(E->Ty));
      const Expr *Value = E == How.Active ? E : B.select(How.Active, E, B.constant(E->Ty, 0));
      How.Tell.push_back(Stmt::store(B.element(E->Ty, Told, B.read(Walker)), Value));
    }
    return B.element(E->Ty, Told, Row);
  }

  /// One element of a tile, as a thread copies it.
  struct Copy {
    const Expr *Slot, *Place, *Exists, *Turn;
  };

  /// Has the group do \p Move for each element of the piece of \p T from step \p From.
  void appendCopies(const Tile &T, Staging &How, const Expr *From, const Expr *Length, Stmts &Out,
                    function_ref<Stmt(const Copy &)> Move) {
    Var *Turn = B.variable("turn", Type::U32);
    unsigned Side = T.AlongRows ? How.Depth : Rows;
    const Expr *Step = B.binary(Op::Rem, B.read(Member), Side);
    const Expr *Row = B.binary(Op::Add, B.binary(Op::Div, B.read(Member), Side),
                               B.binary(Op::Mul, B.read(Turn), Threads / Side));
    if (!T.AlongRows)
      std::swap(Row, Step);
    const Expr *Offset = B.substitute(seenFrom(T.Of.Place->operand(0), Row, How), How.Index,
                                      B.convert(B.binary(Op::Add, From, Step), Type::U64));
    const Expr *Wanted =
        B.logicalAnd(B.binary(Op::Lt, Step, Length), seenFrom(How.Active, Row, How));
    appendUnrolled(
        B, Out, Turn, How.Depth / SubgroupsPerGroup,
        {Move({slot(T, How, Row, Step), B.rebuild(T.Of.Place, Offset), Wanted, B.read(Turn)})});
  }

  /// Runs the steps from \p Step on, \p Width at a time, as long as there are that many.
  Stmt walk(const StreamedLoop &Loop, ArrayRef<Tile> Inputs, ArrayRef<Tile> Outputs,
            const Staging &How, const Expr *From, const Expr *Length, Var *Step, unsigned Width) {
    Var *Lane = B.variable("u", Type::U32);
    const Expr *Own = B.binary(Op::Add, B.read(Step), B.read(Lane));
    const Expr *Index = B.convert(B.binary(Op::Add, From, Own), Type::U64);
    auto PlaceOf = [&](const Stream &S, ArrayRef<Tile> Tiles) {
      const Tile *Found = find_if(Tiles, [&](const Tile &T) { return T.Of.Value == S.Value; });
      return isOwn(S) ? B.substitute(S.Place, How.Index, Index)
                      : slot(*Found, How, B.read(Walker), Own);
    };
    Stmts Gather, Body, One = {Stmt::assign(How.Index, Index)};
    for (const Stream &S : Loop.Inputs) {
      Type Ty = S.Value->Ty;
      Memory *Part = B.memory(S.Value->Name, Memory::Kind::Private, uint64_t{Width} * sizeOf(Ty));
      Gather.push_back(Stmt::store(B.element(Ty, Part, B.read(Lane)), PlaceOf(S, Inputs)));
      One.push_back(Stmt::assign(S.Value, Gather.back().Place));
    }
    append(One, Loop.Step);
    for (const Stream &S : Loop.Outputs)
      One.push_back(Stmt::store(PlaceOf(S, Outputs), B.read(S.Value)));
    if (!Gather.empty())
      appendUnrolled(B, Body, Lane, Width, std::move(Gather));
    appendUnrolled(B, Body, Lane, Width, freshCopy(B, One, assignedIn(One).getArrayRef()));
    const Expr *Next = B.binary(Op::Add, B.read(Step), Width);
    Stmt Steps = Stmt::loop(B.label(), B.binary(Op::Le, Next, Length), std::move(Body),
                            {Stmt::assign(Step, Next)});
    Steps.Unrolling = Stmt::Unroll::Never;
    return Steps;
  }

  /// Then a team can share it, which is better.
  bool isReduction(const Stmt &Loop) const {
    VarSet Carried = exposedIn(Loop.Body);
    return all_of(assignedIn(Loop.Body), [&](Var *V) {
      if (!Carried.test(V->Id))
        return true;
      std::optional<Combiner> Combine = combinerOf(B, Loop.Body, B.read(V));
      return Combine && mayReorder(IR, *Combine, V->Ty);
    });
  }

  bool stage(const Stmt &Loop, const Expr *Active, const Formulas &Known, Stmts &Out) {
    unsigned Cost = costOf(Loop.Body).GpuInstructions;
    if ((Loop.Value->is(Op::Const) && Loop.Value->Imm < MinCount) || Cost > MaxStepCost)
      return false;
    // What iterations have in common is for the cache, or for tiles.
    bool SharesOperand = false;
    StreamedLoop Streamed = findStreams(N.Checks, Loop, Known, [&](const Expr *Offset) {
      size_t Levels = count_if(N.Levels, [&](auto &L) { return mentions(Offset, L.Index); });
      SharesOperand |= Levels > 0 && Levels < N.Levels.size();
      return Levels == N.Levels.size() && !contains(Offset, [&](const Expr *E) {
               return E->is(Op::Select) && mentions(E, Loop.Target);
             });
    });
    unsigned Bytes = std::max(bytesOf(Streamed.Inputs), bytesOf(Streamed.Outputs));
    if (Bytes == 0 || Bytes * MinDepth > PieceBytes)
      return false;
    // Private arrays take registers too.
    bool LoadsOwn = any_of(Streamed.Inputs, isOwn);
    Staging How = {
        Loop.Target, Active,
        std::min(LoadsOwn ? MaxDepth / 2 : MaxDepth, std::bit_floor(PieceBytes / Bytes))};
    std::vector<Tile> Inputs = tilesFor(Streamed.Inputs, How),
                      Outputs = tilesFor(Streamed.Outputs, How);
    Stores |= !Outputs.empty();
    Carries |= !isReduction(Loop) && !SharesOperand;
    Applies = B.logicalAnd(Applies, Streamed.Applies);

    // The first round only fetches, so its piece is empty.
    Var *From = B.variable("from", Type::U32), *Length = B.variable("length", Type::U32);
    const Expr *Count = B.convert(Loop.Value, Type::U32), *Zero = B.constant(Type::U32, 0);
    Stmts Round, Fetch, Walk;
    const Expr *Next = hold(B, B.binary(Op::Add, B.read(From), B.read(Length)), "next", Round);
    const Expr *Coming = hold(
        B,
        B.call(Intrinsic::Min, {B.binary(Op::Sub, Count, Next), B.constant(Type::U32, How.Depth)}),
        "next_length", Round);
    Stmts Fill;
    for (const Tile &T : Inputs) {
      Type Ty = T.Of.Value->Ty;
      Memory *Fetched = B.memory(T.Of.Place->Mem->Name + "_fetched", Memory::Kind::Private,
                                 uint64_t{How.Depth} / SubgroupsPerGroup * sizeOf(Ty));
      appendCopies(T, How, B.read(From), B.read(Length), Fill, [&](const Copy &C) {
        return Stmt::store(C.Slot, B.element(Ty, Fetched, C.Turn));
      });
      appendCopies(T, How, Next, Coming, Fetch, [&](const Copy &C) {
        return Stmt::store(B.element(Ty, Fetched, C.Turn),
                           B.select(C.Exists, C.Place, B.constant(Ty, 0)));
      });
    }
    if (!Fill.empty())
      Round.push_back(Stmt::branch(B.convert(B.read(Length), Type::Bool), std::move(Fill)));
    Round.push_back(Stmt::barrier(Fence::AllMemory));
    append(Round, std::move(Fetch));
    Var *Step = B.variable("step", Type::U32);
    Walk.push_back(Stmt::assign(Step, Zero));
    unsigned Width = std::min({MaxUnrolledCost / Cost, MaxUnrolledBytes / Bytes, How.Depth});
    Width = hasLoop(Loop.Body) ? 1 : std::bit_floor(std::max(Width, 1U));
    // Each pass waits for its private inputs, so the rest should not go one by one.
    for (; Width > 0; Width = LoadsOwn && Width > 2 ? Width / 2 : Width > 1)
      Walk.push_back(
          walk(Streamed, Inputs, Outputs, How, B.read(From), B.read(Length), Step, Width));
    Round.push_back(Stmt::branch(Active, std::move(Walk)));
    if (!Outputs.empty())
      Round.push_back(Stmt::barrier());
    for (const Tile &T : Outputs)
      appendCopies(T, How, B.read(From), B.read(Length), Round, [&](const Copy &C) {
        return Stmt::branch(C.Exists, {Stmt::store(C.Place, C.Slot)});
      });
    Round.push_back(Stmt::barrier(Fence::AllMemory));

    if (!Streamed.Start.empty())
      Out.push_back(Stmt::branch(Active, std::move(Streamed.Start)));
    if (!How.Tell.empty())
      Out.push_back(Stmt::branch(IsWalker, std::move(How.Tell)));
    append(Out, {Stmt::assign(From, Zero), Stmt::assign(Length, Zero)});
    Out.push_back(Stmt::loop(B.label(), B.binary(Op::Lt, B.read(From), Count), std::move(Round),
                             {Stmt::assign(From, Next), Stmt::assign(Length, Coming)}));
    Out.back().Unrolling = Stmt::Unroll::Never;
    return true;
  }

  /// Whether the whole group can go through \p S, because it has a For with a fixed count.
  static bool isForGroup(const Stmt &S) {
    if (S.is(Stmt::Kind::If))
      return any_of(S.Body, isForGroup) || any_of(S.Other, isForGroup);
    return S.is(Stmt::Kind::For) && S.Value->Invariant && !findEscape(S.Body);
  }

  /// Appends \p List for the walkers that are \p Active.
  void add(ArrayRef<Stmt> List, const Expr *Active, Formulas Known, Stmts &Out) {
    for (const Stmt &S : List) {
      Formulas Inside = Known;
      if (S.isLoop())
        Inside.enter(S);
      Known.pass(S);
      if (isForGroup(S) && S.is(Stmt::Kind::If)) {
        const Expr *Taken = hold(B, B.logicalAnd(Active, S.Value), "taken", Out);
        add(S.Body, Taken, Inside, Out);
        if (!S.Other.empty())
          add(S.Other, hold(B, B.logicalAnd(Active, B.logicalNot(Taken)), "not_taken", Out), Inside,
              Out);
        continue;
      }
      if (isForGroup(S)) {
        // The innermost long loops are the ones to stage.
        Stmt Around = S;
        add(S.Body, Active, Inside, Around.Body = {});
        if (findStmt(Around, [](const Stmt &Inner) { return Inner.is(Stmt::Kind::Barrier); })) {
          Out.push_back(std::move(Around));
          continue;
        }
        if (stage(S, Active, Inside, Out))
          continue;
      }
      if (Out.empty() || !Out.back().is(Stmt::Kind::If) || Out.back().Value != Active)
        Out.push_back(Stmt::branch(Active, {}));
      Out.back().Body.push_back(S);
    }
  }

  const LoopIR &IR;
  Builder &B;
  const Nest &N;

  const unsigned Rows, Threads;
  Collapsed Flat;
  Var *First = B.variable("first_row", Type::U32), *Member = B.variable("member", Type::U32);
  Var *Walker = B.variable("walker", Type::U32);
  const Expr *IsWalker = nullptr, *Exists = nullptr, *Applies = nullptr;
  SmallDenseMap<Type, Memory *> Pools;
  /// Whether some tile spares adjacent threads accesses that are far apart, whether one is stored,
  /// and whether its loop is neither for teams nor for tiles.
  bool WalksRows = false, Stores = false, Carries = false;
};

} // namespace

std::optional<Variant> stageRows(const LoopIR &IR, const Nest &N, const Architecture &Hardware) {
  return mayMiss(N) ? std::nullopt : RowStager(IR, N, Hardware).run();
}

} // namespace parloop::gpu
