// The routine that abi/Rehearsal.h describes.
#include "compiler/cpu/Schedule.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/Speculation.h"

using namespace llvm;

namespace parloop::cpu {

void buildRehearsals(Context &C) {
  Builder &B = C.B;
  Routine &R = C.Rehearse;
  R.Reached = Stage::Routine;
  if (C.IR.Rehearsals.empty())
    return;
  Memory *Marks = B.memory("marks", Memory::Kind::Runtime);
  R.Scratch[Marks] = 0;
  Var *Lowest = B.variable("lowest", Type::I64), *Highest = B.variable("highest", Type::I64);
  Var *Misaligned = B.variable("misaligned", Type::I64);
  R.Body = {Stmt::assign(Lowest, B.constant(Type::I64, INT64_MAX)),
            Stmt::assign(Highest, B.constant(Type::I64, INT64_MIN)),
            Stmt::assign(Misaligned, B.constant(Type::I64, 0))};

  auto Mark = [&](const Expr *Granule, bool Writes, Stmts &Out) {
    Out.push_back(Stmt::assign(Lowest, B.call(Intrinsic::Min, {B.read(Lowest), Granule})));
    Out.push_back(Stmt::assign(Highest, B.call(Intrinsic::Max, {B.read(Highest), Granule})));
    // A granule that has no mark spoils the last, which saves a branch. The launch then starts
    // again.
    const Expr *Position = hold(
        B,
        B.call(Intrinsic::Min, {B.binary(Op::Sub, B.convert(Granule, Type::U64), C.rangeBegin(0)),
                                B.binary(Op::Sub, C.rangeEnd(0), 1)}),
        "position", Out);
    const Expr *Place = B.element(Type::U8, Marks, Position), *Old = B.convert(Place, Type::U32);
    const Expr *New = Writes ? B.binary(Op::Or, Old, abi::Written)
                             : B.call(Intrinsic::Max, {Old, B.constant(Type::U32, abi::ReadFirst)});
    Out.push_back(Stmt::store(Place, B.convert(New, Type::U8)));
  };
  for (auto [Number, Own] : enumerate(C.IR.Rehearsals)) {
    Stmts Body = Own.Body;
    harden(B, Body);
    transform(Body, [&](Stmt S, Stmts &Out) {
      if (!S.is(Stmt::Kind::Effect))
        return Out.push_back(std::move(S));
      const Expr *Offset = hold(B, S.Value->operand(0), "offset", Out);
      uint64_t Granules = S.Value->operand(1)->Imm;
      const Expr *Excess = B.binary(Op::And, Offset, Granules * Own.Granule - 1);
      Out.push_back(Stmt::assign(Misaligned, B.binary(Op::Or, B.read(Misaligned), Excess)));
      const Expr *First = B.binary(Op::Shr, Offset, Log2_32(Own.Granule));
      for (uint64_t Part = 0; Part < Granules; ++Part)
        Mark(B.wrapping(Op::Add, First, B.constant(Type::I64, Part)), S.Value->operand(2)->Imm,
             Out);
    });
    const Expr *Step = C.word(C.Task, Type::U64, offsetof(abi::Task, Step) / 8);
    R.Body.push_back(Stmt::branch(B.binary(Op::Eq, Step, Number), std::move(Body)));
  }
  for (unsigned Word = 0; Var *Result : {Lowest, Highest, Misaligned})
    R.Body.push_back(Stmt::store(C.word(C.Record, Type::I64, Word++), B.read(Result)));
}

} // namespace parloop::cpu
