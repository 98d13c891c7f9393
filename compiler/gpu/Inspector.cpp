// The inspector does the loop's real work, so its results can stand. An access leaves the common
// path only if it misses its window, or if the runtime has asked to see it.
#include "compiler/gpu/Windows.h"
#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop::gpu {

/// Each access that remembers its last address takes two registers.
static constexpr size_t MaxRemembered = 24;

namespace {

class Instrumenter {
public:
  Instrumenter(Program &P, Stmts &Body) : P(P), B(P.B), Body(Body) {
    walk(P.IR.Body, [&](const Stmt &Level) {
      if (!Level.isGridLevel())
        return;
      const Expr *Index = B.convert(B.read(Level.Target), Type::U32);
      if (Level.Level == 0)
        Iteration = Position = Index;
      else
        Position = B.binary(Op::Add, B.binary(Op::Mul, Position, B.convert(Level.Value, Type::U32)),
                            Index);
    });
  }

  void run() {
    Stmt *Innermost = nullptr;
    walk(Body, [&](Stmt &S) {
      if (S.is(Stmt::Kind::For))
        enterLevel(*(Innermost = &S));
    });
    walk(Innermost->Body, [&](Stmt &S) {
      if (S.isLoop())
        walkAccesses(S, [&](const Expr *Place, const Stmt *) { offerMemory(Place); });
    });
    for (Var *Last : LastOffsets.values())
      Innermost->Body.insert(Innermost->Body.begin(), Stmt::assign(Last, nowhere()));
    guardAccesses(
        B, Body, [](const Expr *) { return true; },
        [&](const Expr *Place, const Stmt *Writer, unsigned, Stmts &Out) {
          return guard(Place, Writer, Out);
        });
  }

private:
  /// The iteration of a grid level.
  struct Scope {
    unsigned Label = 0;
    bool IsInnermost = false;
  };

  const Expr *nowhere() { return B.constant(Type::I64, INT64_MIN); }
  const Expr *number(uint64_t Value) { return B.constant(Type::U32, Value); }
  const Expr *hasBit(uint64_t Bit) {
    const Expr *Mask = B.convert(P.Buffers.input(RuntimeInput::InspectionMask), Type::U64);
    return B.convert(B.binary(Op::And, Mask, Bit), Type::Bool);
  }

  void enterLevel(Stmt &Level) {
    Scope Own = {B.label(), Level.Dimension == 0};
    walkAccesses(Level.Body,
                 [&](const Expr *Place, const Stmt *) { Scopes[Place->Access.Number] = Own; });
    Level.Body = {Stmt::block(Own.Label, std::move(Level.Body))};
  }

  /// An inner loop often accumulates into one element, which need be claimed only once.
  void offerMemory(const Expr *Place) {
    unsigned Number = Place->Access.Number;
    if (Place->Mem->holdsProgramData() && LastOffsets.size() < MaxRemembered &&
        !LastOffsets.contains(Number) &&
        any_of(P.Loop.Accesses.find(Place->Mem)->second, std::mem_fn(&AccessShape::writes)))
      LastOffsets[Number] = B.variable("last", Type::I64);
  }

  const Expr *storedBits(const Stmt *Writer) {
    if (!Writer || !Writer->is(Stmt::Kind::Store))
      return B.constant(Type::U64, 0);
    const Expr *Value = Writer->Value;
    if (isFloat(Value->Ty))
      Value = B.bitcast(Value, integerType(sizeOf(Value->Ty), false));
    return B.convert(Value, Type::U64);
  }

  GuardedAccess guard(const Expr *Original, const Stmt *Writer, Stmts &Out) {
    unsigned Number = Original->Access.Number;
    auto [Place, Inside] = compareWithWindow(P, Original, 1, /*IsUnbroken=*/false, Out);
    const Expr *Offset = Place->operand(0), *Base = Place->Mem->Address;
    const Expr *Status = B.object(P.Buffers.status());
    Var *Allowed = B.variable("allowed", Type::Bool);
    Out.push_back(Stmt::assign(Allowed, Inside));

    Scope Around = Scopes.lookup(Number);
    const Expr *Visit = B.call(Intrinsic::VisitAccess,
                               {P.Buffers.input(RuntimeInput::AccessStates),
                                P.Buffers.input(RuntimeInput::Shadow), Status, number(Number - 1),
                                B.convert(Base ? B.index(Base, Offset) : Offset, Type::U64),
                                number(sizeOf(Place->Ty)), Iteration,
                                Around.IsInnermost ? Position : number(~0U), storedBits(Writer)});
    Stmts Slow = {Stmt::assign(Allowed, Visit)};
    if (!Base) {
      const Expr *Report =
          B.call(Intrinsic::ReportPage, {P.Buffers.input(RuntimeInput::PageMisses), Status,
                                         number(P.windowOf(Place)->Number), Original->operand(0)});
      Slow = {Stmt::branch(Inside, std::move(Slow), {Stmt::effect(Report)})};
    }
    const Expr *IsAsked = hasBit(abi::inspectionBit(Number - 1));
    if (Var *Last = LastOffsets.lookup(Number)) {
      IsAsked = B.logicalAnd(IsAsked, B.binary(Op::Ne, Offset, B.read(Last)));
      const Expr *Again = B.logicalNot(B.read(Allowed));
      if (Writer)
        Again = B.logicalOr(Again, hasBit(abi::EveryStoreBit));
      Slow.push_back(Stmt::assign(Last, B.select(Again, nowhere(), Offset)));
    }
    // Any other miss can be passed over, so that one run finds them all.
    bool IsIndex = P.IndexAccesses.contains(Number);
    if (IsIndex)
      Slow.push_back(Stmt::branch(B.logicalNot(B.read(Allowed)),
                                  {Stmt::jump(Stmt::Kind::Break, Around.Label)}));
    Out.push_back(Stmt::branch(B.logicalOr(B.logicalNot(Inside), IsAsked), std::move(Slow)));
    return {Place, IsIndex ? B.boolean(true) : B.read(Allowed)};
  }

  Program &P;
  Builder &B;
  Stmts &Body;
  const Expr *Iteration = nullptr, *Position = nullptr;
  /// By the number of an access.
  DenseMap<unsigned, Scope> Scopes;
  MapVector<unsigned, Var *> LastOffsets;
};

} // namespace

void instrumentInspector(Program &P) {
  for (Procedure *Kernel : P.iteratingKernels())
    if (P.inspects(*Kernel))
      Instrumenter(P, Kernel->Body).run();
}

} // namespace parloop::gpu
