#include "test/unit/check/Trace.h"

namespace parloop::runtime::test {

Type Expr::type() const { return Owner ? Owner->typeOf(Id) : Type::I32; }
Expr Expr::to(Type T) const { return T == type() ? *this : Owner->node(Op::Convert, T, {*this}); }

Expr apply(Op Code, Expr A, Expr B) {
  Expr Known = A.Owner ? A : B;
  Trace &T = *Known.Owner;
  bool Compares = Code == Op::Lt || Code == Op::Le || Code == Op::Eq;
  return T.node(Code, Compares ? Type::Bool : Known.type(),
                {T.typed(A, Known.type()), T.typed(B, Known.type())});
}

Expr operator!(Expr A) { return A.Owner->node(Op::Not, Type::Bool, {A}); }

Expr select(Expr Condition, Expr Then, Expr Else) {
  Trace &T = *Condition.Owner;
  Type Result = (Then.Owner ? Then : Else).type();
  return T.node(Op::Select, Result, {Condition, T.typed(Then, Result), T.typed(Else, Result)});
}

Trace::Trace() {
  Plan.Bases.resize(BaseCount);
  Plan.Bases[PagedBase].Paged = true;
}

Expr Trace::constant(std::uint64_t Bits, Type T) {
  Plan.Nodes.push_back({.Code = Op::Slot, .Ty = T, .Imm = Slots.size()});
  Slots.push_back(Bits);
  return {*this, NodeId(Plan.Nodes.size() - 1)};
}

Expr Trace::node(Op Code, Type T, std::initializer_list<Expr> Operands, std::uint64_t Imm) {
  NodeId Ids[3] = {};
  std::ranges::transform(Operands, Ids, &Expr::Id);
  Body.push_back({Code, T, Ids[0], Ids[1], Ids[2], Imm});
  return {*this, NodeId(Body.size() - 1) | InBody};
}

NodeId Trace::cell(std::uint64_t Address, bool Written, bool Unaliased) {
  NodeId Pointer = constant(Address, Type::U64).Id, Load = Pointer + 1;
  Plan.Nodes.push_back({.Code = Op::Load, .Ty = Type::I32, .A = Pointer, .Imm = Plan.Cells.size()});
  Plan.Cells.emplace_back().Unaliased = Unaliased;
  if (Written)
    Plan.Outputs.push_back({.Load = Load});
  return Load;
}

Expr Trace::grid(std::uint64_t Count, Type T) {
  Expr Trips = constant(Count, Type::U64);
  Plan.Grid.push_back(Trips.Id);
  ++OpenScopes;
  return node(Op::GridLoop, Type::U64, {Trips}, Plan.Grid.size() - 1).to(T);
}

Expr Trace::loop(Expr Start, Relation Test, Expr Bound, Expr Step) {
  Start = typed(Start, Bound.type());
  Step = typed(Step, Start.type());
  ++OpenScopes;
  Expr Trips = node(Op::Loop, Type::U64, {Start, typed(Bound, Start.type()), Step},
                    static_cast<std::uint64_t>(Test));
  return Start + Trips.to(Start.type()) * Step;
}

Expr Trace::openLoop() {
  ++OpenScopes;
  return node(Op::OpenLoop, Type::U64);
}

void Trace::when(Expr Condition, bool Holds) {
  ++OpenScopes;
  node(Op::Assume, Type::Bool, {Condition}, Holds);
}

void Trace::end() {
  --OpenScopes;
  node(Op::End, Type::U64);
}

unsigned Trace::access(AccessKind Kind, Expr Address, std::uint32_t Size, std::uint32_t Base) {
  node(Op::Access, Type::U64, {Address}, Plan.Accesses.size());
  Plan.Accesses.push_back({.Text = "", .Base = Base, .Size = Size, .Kind = Kind, .Family = Base});
  return Plan.Accesses.size() - 1;
}

unsigned Trace::access(AccessKind Kind, Array A, Expr Index) {
  Expr Offset = typed(Index, Type::I32).to(Type::U64) * A.ElementSize;
  return access(Kind, Offset + static_cast<std::int64_t>(A.Address), A.ElementSize, A.Base);
}

void Trace::finish() {
  while (OpenScopes)
    end();
  Plan.SetupSize = Plan.Nodes.size();
  for (abi::Node N : Body) {
    for (NodeId *Operand : {&N.A, &N.B, &N.C})
      if (*Operand & InBody)
        *Operand += Plan.SetupSize - InBody;
    Plan.Nodes.push_back(N);
  }

  struct Zeros : CellReader {
    std::uint64_t read(std::uint64_t, unsigned, bool) override { return 0; }
  } Reader;
  evaluateSetup(Plan, Slots.data(), Reader, {}, Values);
}

Findings Trace::check() {
  finish();
  return checkLaunch(Plan, Values);
}

} // namespace parloop::runtime::test
