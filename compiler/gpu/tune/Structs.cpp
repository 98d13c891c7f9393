#include "compiler/gpu/tune/Structs.h"

#include "compiler/gpu/tune/Alignment.h"
#include "compiler/gpu/tune/Clusters.h"
#include "compiler/gpu/tune/Jam.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned Threads = 128, MaxStagedBytes = 24 << 10;

namespace {

class Exchanger {
public:
  Exchanger(const LoopIR &IR, const Nest &N)
      : IR(IR), B(IR.B), N(N), Shape(singleIteration(B, N)) {}

  std::optional<Variant> run() {
    Jammed One = jam(IR, N, Shape);
    Whole = std::move(One.Body);
    for (const auto &[Mem, Clusters] : findClusters(N.Checks, Whole))
      for (const Cluster &C : Clusters)
        if (C.Stores && C.IsOpen && isScattered(C))
          exchange(C);
    if (Flush.empty() || Bytes > MaxStagedBytes)
      return std::nullopt;
    Whole.push_back(Stmt::assign(Staged, B.constant(Type::U32, 1)));

    auto [Flat, Indices] = collapse(B, N.Levels);
    Var *First = B.variable("first", Type::U32);
    const Expr *Own = B.binary(Op::Add, B.read(First), Member);
    Indices.insert(Indices.begin(), Stmt::assign(Flat.Index, B.convert(Own, Type::U64)));
    for (auto [L, S] : zip(N.Levels, Shape))
      Indices.push_back(Stmt::assign(S.Position, B.convert(B.read(L.Index), Type::U32)));
    append(Indices, runBlock(IR, N, Shape, std::move(Whole), One.Assumes));
    Stmts Body = {Stmt::assign(Staged, B.constant(Type::U32, 0)),
                  Stmt::branch(B.binary(Op::Lt, Own, Flat.End), std::move(Indices)),
                  Stmt::store(B.element(Type::U32, HasStaged, Member), B.read(Staged)),
                  Stmt::barrier(Fence::AllMemory)};
    append(Body, std::move(Flush));
    Body.push_back(Stmt::barrier());

    Variant V;
    V.Name = "structs";
    V.Techniques = {"members exchanged through group memory"};
    V.Applies = Applies;
    V.Launch = {.Layout = abi::Layout::Tiles, .Shape = {Threads}, .Speedup = 1.5};
    V.Body = overAll(B, byGroups(B, Flat, First, 0, Threads, V), std::move(Body));
    return V;
  }

private:
  /// Where the size of a record is a variable, the launch tells.
  bool isScattered(const Cluster &C) {
    if (std::optional<int64_t> Stride = strideOf(B, C.Base, Shape.back().Position))
      return std::abs(*Stride) > WideBytes;
    Polynomial Size = Polynomial::likely(C.Base).coefficientOf(B.read(Shape.back().Position));
    if (Size.isZero() || Size.hasFactor([](const Expr *Factor) { return !Factor->Invariant; }))
      return false;
    Applies = B.logicalAnd(Applies, B.binary(Op::Gt, Size.toExpr(B, Type::U64), WideBytes));
    return true;
  }

  /// Members of one type that follow each other make a run.
  void exchange(const Cluster &C) {
    SmallVector<SmallVector<size_t>> Runs;
    const Expr *Last = nullptr;
    int64_t End = 0;
    for (auto [By, Position] : C.Members) {
      const Expr *Place = Whole[Position].Place;
      if (!Last || By != End || Place->Ty != Last->Ty)
        Runs.emplace_back();
      Runs.back().push_back(Position);
      Last = Place;
      End = By + sizeOf(Place->Ty);
    }
    for (ArrayRef<size_t> Run : Runs)
      if (Run.size() > 1)
        exchange(Run);
  }

  void exchange(ArrayRef<size_t> Run) {
    const Expr *Lowest = Whole[Run[0]].Place;
    Type Ty = Lowest->Ty;
    // An odd length of row puts the threads in different banks.
    uint64_t Length = Run.size() | 1;
    Memory *Tile = B.memory(Lowest->Mem->Name + "_members", Memory::Kind::Group,
                            Threads * Length * sizeOf(Ty));
    Memory *Starts =
        B.memory(Lowest->Mem->Name + "_starts", Memory::Kind::Group, Threads * sizeof(int64_t));
    Bytes += Tile->Size + Starts->Size;
    auto Slot = [&](const Expr *Owner, const Expr *Which) {
      return B.element(Ty, Tile, B.binary(Op::Add, B.binary(Op::Mul, Owner, Length), Which));
    };
    for (auto [Which, Position] : enumerate(Run))
      Whole[Position].Place = Slot(Member, B.constant(Type::U32, Which));
    Whole.push_back(Stmt::store(B.element(Type::I64, Starts, Member), Lowest->operand(0)));

    Var *Turn = B.variable("turn", Type::U32);
    Stmts Copy;
    const Expr *Number = B.binary(Op::Add, Member, B.binary(Op::Mul, B.read(Turn), Threads));
    const Expr *Owner = hold(B, B.binary(Op::Div, Number, Run.size()), "owner", Copy);
    const Expr *Which = hold(B, B.binary(Op::Rem, Number, Run.size()), "which", Copy);
    const Expr *Offset = B.binary(Op::Add, B.element(Type::I64, Starts, Owner),
                                  B.binary(Op::Mul, B.convert(Which, Type::I64), sizeOf(Ty)));
    Copy.push_back(Stmt::branch(B.convert(B.element(Type::U32, HasStaged, Owner), Type::Bool),
                                {Stmt::store(B.rebuild(Lowest, Offset), Slot(Owner, Which))}));
    appendUnrolled(B, Flush, Turn, Run.size(), std::move(Copy));
  }

  const LoopIR &IR;
  Builder &B;
  const Nest &N;
  Block Shape;
  const Expr *Applies = N.Applies;
  const Expr *Member = workItem(B, Intrinsic::LocalId, 0);
  /// Whether a thread has left members for the group: in its own variable, and for all to see.
  Var *Staged = B.variable("staged", Type::U32);
  Memory *HasStaged = B.memory("has_staged", Memory::Kind::Group, Threads * sizeof(uint32_t));
  Stmts Whole, Flush;
  uint64_t Bytes = 0;
};

} // namespace

std::optional<Variant> exchangeMembers(const LoopIR &IR, const Nest &N) {
  return Exchanger(IR, N).run();
}

} // namespace parloop::gpu
