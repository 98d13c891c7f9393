// The last iteration also writes the original. That leaves the right values if every iteration
// writes the same elements, so a store at a varying place may only overwrite.
#include "compiler/transforms/parallelize/Privatizer.h"

using namespace llvm;

namespace parloop {
namespace {

class FlagPrivatizer final : Privatizer {
public:
  FlagPrivatizer(LoopIR &IR, const ScratchArray &Array) : Privatizer(IR, Array) {}

  void run() {
    for (const AccessShape &A : Array.Accesses)
      if (!A.Uniform && Array.KeepsValues)
        Varying.insert(A.Place);
    makeRoom();
    const Expr *Flags = B.binary(Op::Div, bytesOf(B, Copy), Granule);
    resize(B, Written, Flags);
    Written->Loop = IR.Label;
    redirectAll();
    Stmts Start, &Body = IR.loop().Body;
    Var *Position = B.variable("k", Type::U64);
    appendCountedLoop(
        B, Start, Position, B.constant(Type::U64, 0), Flags, B.constant(Type::U64, 1),
        {Stmt::store(B.element(Type::Bool, Written, B.read(Position)), B.boolean(false))});
    Body.insert(Body.begin(), Start.begin(), Start.end());
  }

private:
  const Expr *locate(const Expr *Place, const Expr *Offset, const Expr *Stored,
                     Stmts &Out) override {
    checkRoom(Place, Offset, Out);
    for (unsigned Part = 0; Part < sizeOf(Place->Ty) / Granule; ++Part) {
      const Expr *Flag = B.element(Type::Bool, Written,
                                   B.binary(Op::Add, B.binary(Op::Div, Offset, Granule), Part));
      if (Stored && !Varying.contains(Place))
        Out.push_back(Stmt::store(Flag, B.boolean(true)));
      else
        Out.push_back(Stmt::branch(B.logicalNot(Flag), {Stored ? Uneven : Unwritten}));
    }
    return Offset;
  }

  // Reading the value back spares a second copy of the code that computes it.
  void follow(const Expr *Place, const Expr *Own, Stmts &Out) override {
    if (Array.KeepsValues)
      Out.push_back(Stmt::branch(IsLast, {setOriginal(Place, Own->operand(0), Own)}));
  }

  Memory *Written = B.memory(Shared->Name + "_written", Memory::Kind::Private);
  const unsigned Granule = Array.granule();
  const Expr *const IsLast = isLastPass({{IR.Label, IR.loop().Value}});
  const Stmt Unwritten = fault(ReadsUnwritten), Uneven = fault(WritesUnevenly);
  DenseSet<const Expr *> Varying;
};

} // namespace

bool privatizeByFlags(LoopIR &IR, const ScratchArray &Array) {
  const AccessShape &First = Array.Accesses.front();
  if (!First.writes() || (!First.Uniform && Array.KeepsValues))
    return false;
  FlagPrivatizer(IR, Array).run();
  return true;
}

} // namespace parloop
