// Every thread of a team runs the whole body, but takes only its share of each loop that can be
// shared, and then the team combines its partial results. What has an effect of its own is left to
// the leader.
#include "compiler/gpu/tune/Teams.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/gpu/tune/Batch.h"
#include "compiler/gpu/tune/SharedLoops.h"
#include "compiler/transforms/Overflow.h"
#include "compiler/transforms/nest/Survey.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop::gpu {

/// How many narrow loads a thread has under way. A team down a column has fewer threads.
static constexpr unsigned RowWidth = 4, ColumnWidth = 8;

namespace {

class TeamBuilder {
public:
  TeamBuilder(const LoopIR &IR, const Nest &N, const SharedLoops &Shared,
              const DenseMap<unsigned, MergedLoop> &Merged, bool WideLoads)
      : IR(IR), B(IR.B), N(N), Shared(Shared.Loops), Merged(Merged), WideLoads(WideLoads),
        Results(IR.liveOut()), Active(N.Active ? N.Active : B.variable("active", Type::Bool)) {
    V.Applies = N.Applies;
    V.Claims = Shared.Claims;
  }

  std::optional<Variant> run() {
    for (const auto &[Loop, How] : Shared)
      measure(*Loop, How.Known);
    if (WideLoads && !AlongRows)
      return std::nullopt;
    for (const Stmt &S : N.Body)
      if (!add(S, /*IsLate=*/none_of(ArrayRef(&S, std::to_address(N.Body.end())),
                                     [this](const Stmt &Later) { return hasShared(Later); })))
        return std::nullopt;
    if (WideLoads && V.Launch.Width == 1)
      return std::nullopt;
    wrap();
    return std::move(V);
  }

private:
  bool hasShared(const Stmt &Outer) const {
    return findStmt(Outer, [this](const Stmt &S) { return Shared.contains(&S); });
  }

  void measure(const Stmt &Loop, const Formulas &Known) {
    const Stmt &Walker = Merged.contains(Loop.Label) ? Merged.at(Loop.Label).Innermost : Loop;
    for (const LoopAccess &A : accessesIn(Walker.Body, Known))
      if (followsOwnRow(A, Walker.Target)) {
        AlongRows = true;
        if (A.Place->Access.Number != 0)
          V.Launch.LengthAccess = A.Place->Access.Number - 1;
      }
    if (!V.Length)
      V.Length = Survey(IR, N.Levels, N.Body).longestOf(Loop);
  }

  /// Whether \p A walks along data that the neighbouring iteration of the nest is far from.
  bool followsOwnRow(const LoopAccess &A, Var *Index) const {
    auto IsNear = [&](Var *Along) {
      std::optional<int64_t> Stride = strideOf(B, A.Offset, Along);
      return Stride && *Stride && std::abs(*Stride) <= 32;
    };
    return A.Offset && IsNear(Index) && !IsNear(N.Levels.back().Index) &&
           contains(A.Offset, [Index](const Expr *E) {
             return E->is(Op::Read) && !E->Invariant && !E->reads(Index);
           });
  }

  unsigned dimension() const { return AlongRows ? 0 : 1; }
  const Expr *isLeader() { return B.binary(Op::Eq, B.read(Lane), uint64_t{0}); }

  /// Appends \p S for the rows that are active, and perhaps for their leaders alone.
  void emit(Stmt S, bool Leader) {
    const Expr *Guard = Leader ? B.logicalAnd(B.read(Active), isLeader()) : B.read(Active);
    if (Out.empty() || Out.back().Value != Guard || !Out.back().is(Stmt::Kind::If) ||
        Out.back().Body.back().Target == Active)
      Out.push_back(Stmt::branch(Guard, {}));
    Out.back().Body.push_back(std::move(S));
  }

  /// Waits for the team if \p S touches what another of its threads may be writing, or the reverse.
  void order(const Stmt &S, bool Leader) {
    SmallVector<MemoryUse> Own;
    walkAccesses(S, [&](const Expr *Place, const Stmt *Writer) {
      if (Place->Mem->holdsProgramData())
        Own.push_back({Place->Mem, Writer != nullptr, Leader});
    });
    auto Races = [&](const MemoryUse &A) {
      return any_of(Touched, [&](const MemoryUse &Other) {
        return A.Mem == Other.Mem && (A.Writes || Other.Writes) && !(A.Leader && Other.Leader);
      });
    };
    if (any_of(Own, Races)) {
      Out.push_back(Stmt::barrier(Fence::AllMemory));
      Touched.clear();
    }
    Touched.append(Own);
  }

  /// All threads of the group go through \p Loop together, and wait between its iterations.
  bool addOrdered(const Stmt &Loop) {
    Stmts Before = std::exchange(Out, {});
    // What only the leader comes to have is missing in the next iteration too.
    for (size_t Kept = SIZE_MAX; std::exchange(Kept, OnlyInLeader.size()) != OnlyInLeader.size();) {
      Out.clear();
      Touched.clear();
      if (!all_of(Loop.Body, [this](const Stmt &S) { return add(S, /*IsLate=*/false); }))
        return false;
    }
    Out.insert(Out.begin(), Stmt::barrier(Fence::AllMemory));
    Stmt Whole = Loop;
    Whole.Body = std::exchange(Out, std::move(Before));
    appendInOrder(B, Out, std::move(Whole));
    Out.push_back(Stmt::barrier(Fence::AllMemory));
    Touched.clear();
    return true;
  }

  /// After the last shared loop, \p S is \p IsLate, and the leader is enough.
  bool add(const Stmt &S, bool IsLate) {
    if (!Shared.contains(&S) && hasShared(S))
      return addOrdered(S);
    bool NeedsLeader = false, HasEffect = false;
    walk(ArrayRef(S), [&](const Stmt &Inner) {
      HasEffect |= is_contained(Results, Inner.Target) ||
                   (Inner.Place && Inner.Place->Mem->holdsProgramData());
      walkOperands(Inner, [&](const Expr *E) {
        NeedsLeader |= OnlyInLeader.contains(E->Variable) || OnlyInLeader.contains(E->Mem);
      });
    });
    if (const auto *Found = Shared.find(&S); Found != Shared.end()) {
      order(S, false);
      share(S, Found->second);
      return !NeedsLeader;
    }
    bool Leader = NeedsLeader || HasEffect || IsLate;
    if (Leader)
      walk(ArrayRef(S), [&](const Stmt &Inner) {
        if (Inner.Target || (Inner.Place && !Inner.Place->Mem->holdsProgramData()))
          OnlyInLeader.insert(Inner.Target ? static_cast<void *>(Inner.Target) : Inner.Place->Mem);
      });
    order(S, Leader);
    emit(S, Leader);
    return !Leader || S.Target != Active || IsLate;
  }

  /// Has each thread start from nothing, and note where it found its lowest or highest float.
  Stmts prepare(const Stmt &Loop, const Accumulators &Sums, MapVector<Var *, Var *> &FoundAt) {
    for (auto [Sum, Combine] : Sums) {
      if (!infoOf(Combine).IsIdempotent)
        emit(Stmt::assign(Sum, B.select(isLeader(), B.read(Sum), identityOf(B, Combine, Sum->Ty))),
             false);
      if (keepsFirst(Combine))
        emit(Stmt::assign(FoundAt[Sum] = B.variable(Sum->Name + "_at", Type::U64),
                          B.constant(Type::U64, 0)),
             false);
    }
    Stmts Body = Loop.Body;
    transform(Body, [&](Stmt S, Stmts &List) {
      const Expr *Old = Sums.contains(S.Target) ? B.read(S.Target) : nullptr;
      if (Old && isSigned(Old->Ty) && isSumOrProduct(Sums.lookup(S.Target)))
        S.Value =
            combine(B, Sums.lookup(S.Target), Old, matchAccumulation(B, S.Value, Old)->Operand);
      Var *At = FoundAt.lookup(S.Target);
      if (!At)
        return List.push_back(std::move(S));
      auto [Test, Value] =
          matchReplacement(B, S.Value, Old).value_or(std::pair{B.boolean(true), S.Value});
      Stmts Both = {Stmt::assign(S.Target, Value),
                    Stmt::assign(At, B.binary(Op::Add, B.read(Loop.Target), 1))};
      Test->isConst(1) ? append(List, Both) : List.push_back(Stmt::branch(Test, Both));
    });
    return Body;
  }

  /// Adds to \p Sums those that guard them from overflow. Returns what must follow their reduction
  /// over the team.
  Stmts guard(Stmt &Loop, Accumulators &Sums) {
    SmallVector<const Expr *> Floats;
    for (auto [Sum, Combine] : Sums)
      if (rounds(Combine, Sum->Ty))
        Floats.push_back(B.read(Sum));
    // A merged loop stores nothing, so it is repeated, which must be in the order of the original.
    std::optional<Stmt> Original;
    if (Merged.contains(Loop.Label))
      Original = Merged.at(Loop.Label).Original;
    SumGuard Guard = guardSums(IR, Original ? *Original : Loop, Floats);
    for (Stmt &S : Guard.Before)
      emit(std::move(S), false);
    for (Var *Scaled : Guard.Scaled)
      Sums[Scaled] = Combiner::Add;
    return std::move(Guard.After);
  }

  void share(Stmt Loop, SharedLoop How) {
    Stmts Recover = guard(Loop, How.Sums);
    MapVector<Var *, Var *> FoundAt;
    Stmts Body = prepare(Loop, How.Sums, FoundAt), Loops;
    std::vector<Var *> Kept(How.Sums.keys().begin(), How.Sums.keys().end());
    append_range(Kept, FoundAt.values());
    for (ArrayRef<Var *> Others : How.Companions.values())
      append_range(Kept, Others);
    Batch Iterations(IR, N.Checks, Loop.Target, Body, How.Known, Kept);
    Type Ty = Loop.Value->Invariant ? Type::U32 : Type::U64;
    const Expr *Count = B.convert(Loop.Value, Ty), *Own = B.convert(B.read(Lane), Ty);
    const Expr *Team = B.convert(B.read(Lanes), Ty);
    Var *Next = B.variable("next", Ty);
    auto AddLoop = [&](const Expr *Reach, const Expr *Step, Stmts Inner) {
      Loops.push_back(Stmt::loop(
          B.label(), B.binary(Op::Lt, B.binary(Op::Add, B.read(Next), Reach), Count),
          std::move(Inner), {Stmt::assign(Next, B.binary(Op::Add, B.read(Next), Step))}));
    };
    if (unsigned Width = WideLoads ? Iterations.packing(/*MayShift=*/false).Width : 1; Width > 1) {
      V.Launch.Width = std::max(V.Launch.Width, Width);
      Loops.push_back(Stmt::assign(Next, B.binary(Op::Mul, Own, Width)));
      AddLoop(B.constant(Ty, Width - 1), B.binary(Op::Mul, Team, Width),
              Iterations.wide(B.read(Next), {Width, 0}, V.Applies));
      Loops.push_back(
          Stmt::assign(Next, B.binary(Op::Add, B.binary(Op::And, Count, -uint64_t{Width}), Own)));
    } else {
      Loops.push_back(Stmt::assign(Next, Own));
      if (unsigned Unroll = Iterations.affordable(AlongRows ? RowWidth : ColumnWidth); Unroll > 1)
        AddLoop(B.binary(Op::Mul, Team, Unroll - 1), B.binary(Op::Mul, Team, Unroll),
                Iterations.strided(B.read(Next), Unroll, Team));
    }
    AddLoop(B.constant(Ty, 0), Team, Iterations.one(B.read(Next)));
    for (Stmt &S : Loops)
      S.Unrolling = Stmt::Unroll::Never;
    for (Stmt &S : Loops)
      emit(std::move(S), false);
    for (auto [Sum, Combine] : How.Sums)
      reduce(Sum, Combine, FoundAt.lookup(Sum), How.Companions.lookup(Sum));
    for (Stmt &S : Recover)
      emit(std::move(S), false);
  }

  const Expr *reduced(Combiner Combine, const Expr *Own, const Twine &Name) {
    Type Wide = sizeOf(Own->Ty) < 4 ? integerType(4, isSigned(Own->Ty)) : Own->Ty;
    if (!Scratch)
      Scratch = B.memory("exchange", Memory::Kind::Group, 8ULL * abi::MaxGroupSize);
    const Expr *Call =
        B.call(Intrinsic::TeamReduce,
               {B.convert(Own, Wide), B.object(Scratch), B.constant(Type::U32, dimension()),
                B.constant(Type::U8, static_cast<uint8_t>(Combine))});
    Out.push_back(Stmt::assign(B.variable(Name, Own->Ty), B.convert(Call, Own->Ty)));
    return B.read(Out.back().Target);
  }

  void reduce(Var *Sum, Combiner Combine, Var *FoundAt, SmallVector<Var *, 2> Record) {
    const Expr *Own = B.read(Sum);
    if (!FoundAt)
      return emit(Stmt::assign(Sum, reduced(Combine, Own, Sum->Name + "_of_team")), false);
    // Zeros of both signs compare equal, and the one that was found first must stay, so its bits
    // are taken from the thread that has it. A NaN can only be the initial value, which stays too.
    const Expr *Best =
        reduced(Combine == Combiner::Lower ? Combiner::Min : Combiner::Max, Own, "best");
    const Expr *Beaten = B.binary(Combine == Combiner::Lower ? Op::Lt : Op::Gt, Best, Own);
    const Expr *First = reduced(
        Combiner::Min, B.select(Beaten, B.constant(Type::U64, ~0ULL), B.read(FoundAt)), "first");
    Record.push_back(Sum);
    for (Var *Member : Record) {
      const Expr *Bits = B.bitcast(B.read(Member), integerType(sizeOf(Member->Ty), false));
      const Expr *Mine =
          B.select(B.binary(Op::Eq, First, B.read(FoundAt)), Bits, B.constant(Bits->Ty, 0));
      emit(Stmt::assign(Member, B.bitcast(reduced(Combiner::Or, Mine, "bits"), Member->Ty)), false);
    }
  }

  /// Puts the body in a loop over the rows, which all threads of a group go round together.
  void wrap() {
    unsigned Across = 1 - dimension();
    Var *First = B.variable("first_row", Type::U32), *Row = B.variable("row", Type::U32);
    Stmts Body = {Stmt::assign(
        Row, B.binary(Op::Add, B.read(First), workItem(B, Intrinsic::LocalId, Across)))};
    auto [Rows, Indices] = collapse(B, N.Levels);
    Body.push_back(Stmt::assign(Rows.Index, B.convert(B.read(Row), Type::U64)));
    append(Body, std::move(Indices));
    V.Extents = {{Rows}};
    const Expr *Begin = Rows.First, *End = Rows.End;
    Body.push_back(Stmt::assign(Active, B.binary(Op::Lt, B.read(Row), End)));
    append(Body, std::move(Out));
    V.Body = {Stmt::assign(Lane, workItem(B, Intrinsic::LocalId, dimension())),
              Stmt::assign(Lanes, workItem(B, Intrinsic::LocalSize, dimension()))};
    const Expr *Teams = workItem(B, Intrinsic::LocalSize, Across);
    const Expr *Skipped = B.binary(Op::Mul, workItem(B, Intrinsic::GroupId, 0), Teams);
    appendCountedLoop(B, V.Body, First, B.binary(Op::Add, Begin, Skipped), End,
                      B.binary(Op::Mul, workItem(B, Intrinsic::NumGroups, 0), Teams),
                      std::move(Body));

    V.Launch.Layout = AlongRows ? abi::Layout::RowTeams : abi::Layout::ColumnTeams;
    V.Name = WideLoads ? "wide_teams" : "teams";
    V.Techniques = {"a team of threads for each inner loop"};
    if (WideLoads)
      V.Techniques.emplace_back("wide accesses");
  }

  struct MemoryUse {
    const Memory *Mem;
    bool Writes, Leader;
  };

  const LoopIR &IR;
  Builder &B;
  const Nest &N;
  const MapVector<const Stmt *, SharedLoop> &Shared;
  const DenseMap<unsigned, MergedLoop> &Merged;
  bool WideLoads, AlongRows = false;
  std::vector<Var *> Results;
  Var *Active, *Lane = B.variable("member", Type::U32), *Lanes = B.variable("members", Type::U32);
  Memory *Scratch = nullptr;
  DenseSet<const void *> OnlyInLeader;
  SmallVector<MemoryUse> Touched;
  Stmts Out;
  Variant V;
};

} // namespace

std::vector<Variant> formTeams(const LoopIR &IR, const Nest &Original, bool KeepsFloatOrder) {
  Nest N = Original;
  DenseMap<unsigned, MergedLoop> Merged = mergeLoops(IR, N, KeepsFloatOrder);
  SharedLoops Shared = findSharedLoops(IR, N, KeepsFloatOrder);
  if (Shared.Loops.empty())
    return {};
  std::vector<Variant> Made;
  for (bool WideLoads : {true, false})
    if (std::optional<Variant> V = TeamBuilder(IR, N, Shared, Merged, WideLoads).run())
      Made.push_back(std::move(*V));
  return Made;
}

} // namespace parloop::gpu
