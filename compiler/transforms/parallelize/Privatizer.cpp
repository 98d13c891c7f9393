#include "compiler/transforms/parallelize/Privatizer.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop {

unsigned ScratchArray::granule() const {
  unsigned Least = 8;
  for (const AccessShape &A : Accesses)
    Least = std::min(Least, sizeOf(A.Place->Ty));
  return Least;
}

Privatizer::Privatizer(LoopIR &IR, const ScratchArray &Array)
    : IR(IR), B(IR.B), Array(Array), Shared(Array.Mem),
      Copy(B.memory(Shared->Name, Memory::Kind::Private, Shared->Size)),
      Where(Array.Accesses.front().Place->Access.Where) {
  Copy->Loop = IR.Label;
}

void Privatizer::redirectAll() {
  transform(IR.loop().Body, [&](Stmt S, Stmts &Out) { redirect(std::move(S), Out); });
}

Stmt Privatizer::fault(const char *Format) {
  return IR.exit(formatv(Format, "the scratch array '" + Shared->Name + "'"), Where);
}

void Privatizer::makeRoom() {
  // Programs often declare far more than they use.
  constexpr uint64_t MaxWholeBytes = 8192;
  Outside = Overflow = fault(OutOfBounds);
  if (Shared->Size != 0 && Shared->Size <= MaxWholeBytes)
    return;
  Capacity Room = IR.capacity(Shared->Name, Where);
  resize(B, Copy, B.binary(Op::Sub, Room.Bytes, 1));
  Overflow = Room.Overflow;
}

void Privatizer::checkRoom(const Expr *Place, const Expr *Offset, Stmts &Out) const {
  const Expr *Last = B.binary(Op::Sub, bytesOf(B, Copy), sizeOf(Place->Ty));
  if (Copy->Bytes)
    Out.push_back(Stmt::branch(B.binary(Op::Lt, Offset, uint64_t{0}), {Outside}));
  Out.push_back(Stmt::branch(B.binary(Op::Gt, B.convert(Offset, Type::U64), Last), {Overflow}));
}

const Expr *Privatizer::isLastPass(const LoopCounts &Loops) {
  const Expr *IsLast = B.boolean(true);
  DenseMap<unsigned, Var *> Passes;
  for (auto [Label, Count] : Loops) {
    Passes[Label] = Label == IR.Label ? IR.loop().Target : B.variable("pass", Type::U64);
    IsLast =
        B.logicalAnd(IsLast, B.binary(Op::Eq, B.read(Passes[Label]), B.binary(Op::Sub, Count, 1)));
  }
  transform(IR.Body, [&](Stmt S, Stmts &Out) {
    if (Var *Pass = S.is(Stmt::Kind::Loop) ? Passes.lookup(S.Label) : nullptr) {
      Out.push_back(Stmt::assign(Pass, B.constant(Type::U64, 0)));
      S.Other.push_back(Stmt::assign(Pass, B.binary(Op::Add, B.read(Pass), 1)));
    }
    Out.push_back(std::move(S));
  });
  return IsLast;
}

Stmt Privatizer::setOriginal(const Expr *Place, const Expr *Offset, const Expr *Value) const {
  return {.Is = Stmt::Kind::Update,
          .Combine = Combiner::Set,
          .Place = B.load(Place->Ty, Offset, Place->Access, Shared),
          .Value = Value};
}

bool Privatizer::touches(const Expr *E) const {
  return E && contains(E, [this](const Expr *Part) { return Part->Mem == Shared; });
}

const Expr *Privatizer::inCopy(const Expr *Place, const Expr *Stored, Stmts &Out) {
  const Expr *Offset = hold(B, redirect(Place->operand(0), Out), "offset", Out);
  return B.load(Place->Ty, locate(Place, Offset, Stored, Out), Place->Access, Copy);
}

const Expr *Privatizer::redirect(const Expr *E, Stmts &Out) {
  if (!touches(E))
    return E;
  auto Redirect = [this](const Expr *Part, Stmts &To) { return redirect(Part, To); };
  return E->Mem == Shared ? inCopy(E, nullptr, Out) : expandOperands(B, E, Redirect, Out);
}

void Privatizer::redirect(Stmt S, Stmts &Out) {
  if (S.is(Stmt::Kind::Loop) && touches(S.Value))
    expandTest(B, S, [this](const Expr *Part, Stmts &To) { return redirect(Part, To); });
  S.Value = redirect(S.Value, Out);
  if (!S.Place || S.Place->Mem != Shared) {
    S.Place = redirect(S.Place, Out);
    return Out.push_back(std::move(S));
  }
  // The tests go before the sum in `t[k] += x`, so that it stays one statement.
  const Expr *Place = inCopy(S.Place, S.Value, Out);
  Out.push_back(Stmt::store(Place, S.Value));
  follow(S.Place, Place, Out);
}

} // namespace parloop
