// Track is the whole loop with the runtime between it and memory. The runtime sends its writes to
// copies, so it can find conflicts even where an address depends on what the iteration has written.
#include "compiler/cpu/Guards.h"
#include "compiler/transforms/Speculation.h"

using namespace llvm;

namespace parloop::cpu {

namespace {

class Redirector {
public:
  explicit Redirector(Context &C)
      : C(C), B(C.B), Anywhere(B.memory("memory", Memory::Kind::Paged)) {
    for (const AccessShape *A : C.Shapes)
      if (!A->writes() && A->Indirect && C.isWritten(A->Place->Mem) &&
          C.traitsOf(A->Place).Follows == abi::Precedence::Anything)
        Reworked.insert(A->Place->Mem);
  }

  void run(Stmt S, Stmts &Out) {
    auto Expand = [this](const Expr *E, Stmts &To) { return expand(E, To); };
    if (S.is(Stmt::Kind::Loop) && S.Value->HasLoad)
      expandTest(B, S, Expand);
    else if (S.Value)
      S.Value = expand(S.Value, Out);
    if (S.Place) {
      S.Value = hold(B, S.Value, "stored", Out);
      S.Place = redirect(S.Place, bitsOf(S.Value), Out);
    }
    // A run belongs to one iteration.
    if (S.is(Stmt::Kind::Loop) && S.Label == C.IR.Label)
      for (const auto &[Key, Own] : Runs)
        for (Var *Part : Own)
          S.Body.insert(S.Body.begin(), Stmt::assign(Part, B.constant(Type::U64, 0)));
    Out.push_back(std::move(S));
  }

private:
  /// Of a run: its first address, how many from there on an access may start at, and how far away
  /// their copies are. The two latest are kept, since a partition works at both ends.
  enum { Begin, Count, Shift, Parts };
  using LatestRuns = std::array<Var *, 2 * Parts>;

  /// Like Context::visit, but only if the access is outside the runs that earlier visits have
  /// granted.
  const Expr *visitOnce(const Expr *Place, const Expr *Offset, const Expr *Stored, Stmts &Out) {
    unsigned Width = sizeOf(Place->Ty);
    LatestRuns &Own = Runs[{Place->Mem, Width}];
    for (Var *&Part : Own)
      Part = Part ? Part : B.variable("run", Type::U64);
    Offset = hold(B, Offset, "offset", Out);
    const Expr *Base = Place->Mem->Address;
    const Expr *Address = Base ? B.wrapping(Op::Add, Offset, Base) : Offset;
    const Expr *Misses =
        B.binary(Op::Ge, B.binary(Op::Sub, Address, B.read(Own[Begin])), B.read(Own[Count]));
    Stmts Ask, Swap;
    const Expr *Copy = C.visit(Place, Offset, Stored, Ask);
    const Expr *Size = C.word(C.Missed, Type::U64, offsetof(abi::Miss, Size) / 8);
    Ask.push_back(
        Stmt::assign(Own[Begin], C.word(C.Missed, Type::U64, offsetof(abi::Miss, Offset) / 8)));
    Ask.push_back(Stmt::assign(Own[Count], B.select(B.convert(Size, Type::Bool),
                                                    B.binary(Op::Sub, Size, Width - 1), Size)));
    Ask.push_back(Stmt::assign(Own[Shift], B.binary(Op::Sub, Copy, Address)));
    for (unsigned Part = 0; Part < Parts; ++Part) {
      const Expr *Older = hold(B, B.read(Own[Parts + Part]), "older", Swap);
      Swap.push_back(Stmt::assign(Own[Parts + Part], B.read(Own[Part])));
      Swap.push_back(Stmt::assign(Own[Part], Older));
    }
    Swap.push_back(Stmt::branch(Misses, std::move(Ask)));
    Out.push_back(Stmt::branch(Misses, std::move(Swap)));
    return hold(B, B.binary(Op::Add, Address, B.read(Own[Shift])), "address", Out);
  }

  const Expr *bitsOf(const Expr *Value) {
    if (isFloat(Value->Ty))
      Value = B.bitcast(Value, integerType(sizeOf(Value->Ty), false));
    return B.convert(Value, Type::U64);
  }

  const Expr *redirect(const Expr *Place, const Expr *Stored, Stmts &Out) {
    const Expr *Offset = expand(Place->operand(0), Out);
    if (!Place->Mem->holdsProgramData())
      return B.rebuild(Place, Offset);
    Offset = B.convert(Offset, Type::U64);
    const Expr *Address = Reworked.contains(Place->Mem) ? visitOnce(Place, Offset, Stored, Out)
                                                        : C.visit(Place, Offset, Stored, Out);
    return B.load(Place->Ty, B.convert(Address, Type::I64), Place->Access, Anywhere);
  }

  const Expr *expand(const Expr *E, Stmts &Out) {
    if (!E->HasLoad)
      return E;
    if (E->is(Op::Load))
      return hold(B, redirect(E, B.constant(Type::U64, 0), Out), E->Mem->Name + "_value", Out);
    return expandOperands(
        B, E, [this](const Expr *Operand, Stmts &To) { return expand(Operand, To); }, Out);
  }

  Context &C;
  Builder &B;
  Memory *Anywhere;
  /// The memories that an iteration reads again after writing them, as when it sorts its row.
  DenseSet<const Memory *> Reworked;
  /// By memory and size of access.
  MapVector<std::pair<const Memory *, unsigned>, LatestRuns> Runs;
};

} // namespace

void buildTracker(Context &C) {
  if (!C.NeedsChecks)
    return;
  Stmts &Body = C.Track.Body = C.IR.Body;
  C.Track.AtomicUpdates = true;
  stopAtExits(Body, [](unsigned) { return true; });
  harden(C.B, Body);
  rangeGrids(C, Body, [](unsigned Level) { return Level == 0; });
  pollInLoops(C, Body, /*UsesFuel=*/false);
  Redirector Accesses(C);
  transform(Body, [&](Stmt S, Stmts &Out) { Accesses.run(std::move(S), Out); });
}

} // namespace parloop::cpu
