// Each pooled array gets a buffer, which is cut into a slice for every abi::PoolLanes threads. In a
// slice those take turns by the word, which is the array's widest access.
#include "compiler/gpu/Program.h"

using namespace llvm;

namespace parloop::gpu {

static void interleave(Program &P, Stmts &Body, Memory *Array, Memory *&Buffer) {
  Builder &B = P.B;
  uint64_t Word = 0;
  walkAccesses(Body, [&](const Expr *Place, const Stmt *) {
    if (Place->Mem == Array)
      Word = std::max<uint64_t>(Word, sizeOf(Place->Ty));
  });
  if (Word == 0)
    return;
  const Expr *Bytes = paddedBytesOf(B, Array);
  if (!Buffer)
    Buffer = P.Buffers.declareScratch(Array->Name, {.Bytes = Bytes, .IsPool = true});
  const Expr *Before =
      B.binary(Op::Mul, B.call(Intrinsic::GroupIndex), B.call(Intrinsic::LaneCount));
  const Expr *Thread =
      B.convert(B.binary(Op::Add, Before, B.call(Intrinsic::LaneIndex)), Type::U64);
  const Expr *Slice = B.binary(Op::Mul, B.binary(Op::Div, Thread, abi::PoolLanes),
                               B.binary(Op::Mul, B.binary(Op::Div, Bytes, Word), abi::PoolLanes));
  Var *First = B.variable(Array->Name + "_first", Type::I64);
  rewriteExprs(B, Body, [&](const Expr *E) {
    if (!E->is(Op::Load) || E->Mem != Array)
      return E;
    const Expr *Offset = E->operand(0), *Within = B.constant(Type::I64, 0);
    if (sizeOf(E->Ty) != Word) {
      Within = B.binary(Op::And, Offset, Word - 1);
      Offset = B.binary(Op::And, Offset, -Word);
    }
    Offset = B.binary(Op::Add, B.binary(Op::Mul, B.read(First), Word),
                      B.binary(Op::Mul, B.constant(Type::I64, abi::PoolLanes), Offset));
    return B.load(E->Ty, B.binary(Op::Add, Offset, Within), E->Access, Buffer);
  });
  const Expr *Own = B.binary(Op::Add, Slice, B.binary(Op::Rem, Thread, abi::PoolLanes));
  Body.insert(Body.begin(), Stmt::assign(First, B.convert(Own, Type::I64)));
}

void interleavePool(Program &P) {
  // A thread's elements are no longer adjacent, so it cannot copy several at once.
  erase_if(P.Variants, [&](const Variant &Next) {
    return findStmt(Next.Body, [&](const Stmt &S) {
      return S.Lanes > 1 && (P.IR.Pool.contains(S.Place->Mem) || P.IR.Pool.contains(S.Value->Mem));
    });
  });
  for (Memory *Array : P.IR.Pool.keys()) {
    Memory *Buffer = nullptr;
    for (Procedure *Kernel : P.iteratingKernels())
      interleave(P, Kernel->Body, Array, Buffer);
  }
}

} // namespace parloop::gpu
