// A histogram's updates meet on a few addresses, where global atomics queue up. Each group counts
// the start of the array in its own memory, and adds what has changed when it is done. Updates
// further on go straight to the array, so its size need not be known.
#include "compiler/gpu/tune/GroupBins.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/transforms/Overflow.h"

#include <bit>

using namespace llvm;

namespace parloop::gpu {

static constexpr uint64_t BinBytes = 16'384;

/// Whether \p E is likely to give many iterations one value, as a remainder or a clamp does.
static bool mayRepeat(const Expr *E) {
  return !E->Invariant &&
         (E->is(Op::Rem) || E->is(Op::And) || E->is(Op::Select) || !isTraceable(E));
}

bool keepBinsInGroup(const LoopIR &IR, Nest &N, Stmts &Before, Stmts &After, const Expr *&Applies) {
  Builder &B = IR.B;
  MapVector<Memory *, Stmt> Scattered;
  for (const LoopAccess &A : accessesIn(N.Body, Formulas(B)))
    if (A.Writer && A.Writer->is(Stmt::Kind::Update) && infoOf(A.Writer->Combine).Operation &&
        A.Place->Mem->Address && sizeOf(A.Place->Ty) >= 4 &&
        (!A.Offset || A.Offset->Invariant || contains(A.Offset, mayRepeat)))
      Scattered.insert({A.Place->Mem, *A.Writer});
  if (Scattered.empty() || Scattered.size() > 16)
    return false;

  uint64_t Bytes = std::bit_floor(BinBytes / Scattered.size());
  DenseMap<const Memory *, Memory *> Copies;
  After.push_back(Stmt::barrier());
  for (auto &[Mem, Flush] : Scattered) {
    Type Ty = Flush.Place->Ty, Bits = integerType(sizeOf(Ty), false);
    Memory *Copy = Copies[Mem] = B.memory(Mem->Name + "_in_group", Memory::Kind::Group, Bytes);
    const Expr *Misaligned = B.binary(Op::And, B.convert(Mem->Address, Type::U64), sizeOf(Ty) - 1);
    Applies = B.logicalAnd(Applies, B.binary(Op::Eq, Misaligned, uint64_t{0}));
    const Expr *Nothing = identityOf(B, Flush.Combine, Ty);
    auto ForEachBin = [&](Stmts &List, function_ref<Stmt(const Expr *)> Do) {
      Var *Bin = B.variable("bin", Type::U32);
      appendCountedLoop(B, List, Bin, B.call(Intrinsic::LaneIndex),
                        B.constant(Type::U32, Bytes / sizeOf(Ty)), B.call(Intrinsic::LaneCount),
                        {Do(B.read(Bin))});
    };
    ForEachBin(Before,
               [&](const Expr *Bin) { return Stmt::store(B.element(Ty, Copy, Bin), Nothing); });
    ForEachBin(After, [&](const Expr *Bin) {
      // It keeps its number, so that it is compared with the same window.
      Flush.Place = B.rebuild(Flush.Place, B.element(Ty, Mem, Bin)->operand(0));
      Flush.Value = B.element(Ty, Copy, Bin);
      return Stmt::branch(B.binary(Op::Ne, B.bitcast(Flush.Value, Bits), B.bitcast(Nothing, Bits)),
                          {Flush});
    });
  }
  Before.push_back(Stmt::barrier());

  DenseSet<const Memory *> Counted;
  for (const auto &[Mem, First] : Scattered)
    if (!findStmt(N.Body, [&](const Stmt &S) {
          return S.Place && S.Place->Mem == Mem &&
                 (S.Combine != Combiner::Add || !S.Value->isConst(1));
        }))
      Counted.insert(Mem);

  transform(N.Body, [&](Stmt S, Stmts &Out) {
    if (!S.Place || !Copies.contains(S.Place->Mem) ||
        !N.Checks.areAlike(S.Place, Scattered[S.Place->Mem].Place))
      return Out.push_back(std::move(S));
    Var *Offset = B.variable("offset", Type::I64), *Amount = B.variable("amount", S.Value->Ty);
    Out.push_back(Stmt::assign(Offset, S.Place->operand(0)));
    Out.push_back(Stmt::assign(Amount, S.Value));
    S.Value = B.read(Amount);
    S.Place = B.rebuild(S.Place, B.read(Offset));
    Stmt Near = S;
    Near.Place = B.load(S.Place->Ty, B.read(Offset), {}, Copies[S.Place->Mem]);
    const Expr *Stays = B.binary(Op::Lt, B.convert(B.read(Offset), Type::U64), Bytes);
    // A bin that ends up unchanged is not added to the array, so its miss would go unnoticed. One
    // that only counts changes whenever it is met.
    if (!Counted.contains(S.Place->Mem))
      Stays = B.logicalAnd(Stays, N.Checks.Passes(S.Place, Out));
    if (IR.isSharedSum(S))
      Stays = B.logicalAnd(Stays, B.logicalNot(isHugeTerm(B, S.Value, S.Place->Ty)));
    Out.push_back(Stmt::branch(Stays, {Near}, {S}));
  });
  return true;
}

} // namespace parloop::gpu
