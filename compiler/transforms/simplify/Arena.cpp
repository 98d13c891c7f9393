#include "compiler/transforms/simplify/Arena.h"

#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop {

static constexpr uint64_t UnitBytes = 16, Classes = 32, NoBlock = UINT32_MAX;

Arena::Arena(LoopIR &IR, StringRef Name, Site Where)
    : B(IR.B), Room(IR.capacity(Name, Where)), Blocks(B.memory(Name, Memory::Kind::Private)),
      Links(B.memory(Name + "_links", Memory::Kind::Private)),
      Heads(B.memory(Name + "_heads", Memory::Kind::Private, 4 * Classes)),
      HasFree(B.variable(Name + "_has_free", Type::U32)),
      Top(B.variable(Name + "_top", Type::U32)) {
  resize(B, Blocks, Room.Bytes);
  resize(B, Links, B.binary(Op::Div, Room.Bytes, UnitBytes / 4));
  Blocks->Loop = Links->Loop = Heads->Loop = IR.Label;
}

Stmts Arena::start() const {
  return {Stmt::assign(HasFree, B.constant(Type::U32, 0)),
          Stmt::assign(Top, B.constant(Type::U32, 0))};
}

const Expr *Arena::entry(Memory *Table, const Expr *Position) const {
  return B.load(Type::U32,
                B.index(B.object(Table), B.binary(Op::Mul, B.convert(Position, Type::I64), 4)));
}

const Expr *Arena::bit(const Expr *Class) const {
  return B.binary(Op::Shl, B.constant(Type::U32, 1), Class);
}

const Expr *Arena::unitOf(const Expr *Pointer) const {
  const Expr *Offset = B.convert(B.binary(Op::Distance, Pointer, B.object(Blocks)), Type::U64);
  return B.convert(B.binary(Op::Div, Offset, UnitBytes), Type::U32);
}

void Arena::allocate(Var *Offset, const Expr *Bytes, Stmts &Out) const {
  Bytes = hold(B, Bytes, "bytes", Out);
  Out.push_back(Stmt::branch(B.binary(Op::Gt, Bytes, Room.Bytes), {Room.Overflow}));
  const Expr *Spare =
      B.binary(Op::Sub, B.call(Intrinsic::Max, {Bytes, B.constant(Type::U64, 1)}), 1);
  const Expr *Zeros =
      B.call(Intrinsic::Clz, B.convert(B.binary(Op::Div, Spare, UnitBytes), Type::U32));
  const Expr *Class =
      hold(B, B.binary(Op::Sub, B.constant(Type::U32, 32), Zeros), "size_class", Out);
  Var *Unit = B.variable("block", Type::U32);

  const Expr *Next = entry(Links, B.read(Unit));
  Stmts Reuse = {
      Stmt::assign(Unit, entry(Heads, Class)), Stmt::store(entry(Heads, Class), Next),
      Stmt::branch(B.binary(Op::Eq, Next, NoBlock),
                   {Stmt::assign(HasFree, B.binary(Op::Xor, B.read(HasFree), bit(Class)))})};
  const Expr *Slack =
      B.binary(Op::And, B.binary(Op::Sub, bit(Class), 1), MaxAlignment / UnitBytes - 1);
  const Expr *Aligned = B.binary(Op::And, B.binary(Op::Add, B.read(Top), Slack),
                                 B.binary(Op::Xor, Slack, UINT32_MAX));
  const Expr *End = B.binary(Op::Mul, B.convert(B.read(Top), Type::U64), UnitBytes);
  Stmts Extend = {Stmt::assign(Unit, Aligned),
                  Stmt::assign(Top, B.binary(Op::Add, B.read(Unit), bit(Class))),
                  Stmt::branch(B.binary(Op::Gt, End, Room.Bytes), {Room.Overflow})};
  Out.push_back(Stmt::branch(B.convert(B.binary(Op::And, B.read(HasFree), bit(Class)), Type::Bool),
                             std::move(Reuse), std::move(Extend)));
  Out.push_back(Stmt::store(entry(Links, B.read(Unit)), Class));
  Out.push_back(
      Stmt::assign(Offset, B.binary(Op::Mul, B.convert(B.read(Unit), Type::I64), UnitBytes)));
}

void Arena::release(const Expr *Pointer, Stmts &Out) const {
  const Expr *Unit = hold(B, unitOf(Pointer), "block", Out);
  const Expr *Class = hold(B, entry(Links, Unit), "size_class", Out);
  const Expr *HasOthers = B.convert(B.binary(Op::And, B.read(HasFree), bit(Class)), Type::Bool);
  Out.push_back(Stmt::store(entry(Links, Unit), B.select(HasOthers, entry(Heads, Class),
                                                         B.constant(Type::U32, NoBlock))));
  Out.push_back(Stmt::store(entry(Heads, Class), Unit));
  Out.push_back(Stmt::assign(HasFree, B.binary(Op::Or, B.read(HasFree), bit(Class))));
}

const Expr *Arena::bytesAt(const Expr *Pointer) const {
  return B.binary(Op::Shl, B.constant(Type::U64, UnitBytes), entry(Links, unitOf(Pointer)));
}

} // namespace parloop
