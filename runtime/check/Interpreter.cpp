// The walk over a trace, and the step from congruent forms to exact ones.
#include "runtime/check/Interpreter.h"
#include "runtime/check/Twins.h"

namespace parloop::runtime::check {

using abi::Op;
using abi::Type;

static constexpr int FuelPerNode = 256;

Interpreter::Interpreter(const abi::Plan &Plan, std::span<const std::uint64_t> Setup,
                         Constraints &Known, SiteTable &Sites)
    : Plan(Plan), Setup(Setup), Known(Known), Sites(Sites),
      Values(Plan.Nodes.size() - Plan.SetupSize), Levels(Values.size()) {}

unsigned operandCount(Op Code) {
  switch (Code) {
  case Op::Const:
  case Op::Unknown:
  case Op::OpenLoop:
  case Op::End:
  case Op::Exit:
    return 0;
  case Op::Not:
  case Op::Convert:
  case Op::GridLoop:
  case Op::Assume:
  case Op::Access:
    return 1;
  case Op::Select:
  case Op::Loop:
    return 3;
  default:
    return 2;
  }
}

static bool opensScope(Op Code) {
  return Code == Op::Loop || Code == Op::GridLoop || Code == Op::OpenLoop || Code == Op::Assume;
}

void Interpreter::run(std::optional<Iterations> Only) {
  std::vector<Mark> Scopes;
  Scopes.reserve(8);
  TwinFinder Twins(Plan, Sites);
  for (NodeId Id = Plan.SetupSize; Id < Plan.Nodes.size(); ++Id) {
    const abi::Node &N = Plan.Nodes[Id];
    if (opensScope(N.Code)) {
      Scopes.push_back(mark());
      Twins.open(N);
    }
    if (N.Code == Op::End) {
      restore(Scopes.back());
      Scopes.pop_back();
      Twins.close();
      continue;
    }
    if (Known.State.Dead)
      continue;

    Fuel = FuelPerNode;
    VarId FirstNew = Known.variableCount();
    switch (N.Code) {
    case Op::GridLoop:
      valueAt(Id).Form = enterGridLoop(N, Only && N.Imm == 0 ? *Only : Iterations{0, Setup[N.A]});
      break;
    case Op::Loop:
      valueAt(Id).Form = enterLoop(N);
      break;
    case Op::OpenLoop:
      valueAt(Id).Form = enterOpenLoop();
      break;
    case Op::Assume:
      assume(N.A, N.Imm != 0);
      break;
    case Op::Access: {
      Affine Address = recombine(congruent(N.A));
      Sites.addAccess(N.Imm, Address);
      Twins.addAccess(N.Imm, Address);
      break;
    }
    case Op::Exit:
      Exits.emplace_back(&N, Known.State.Exact);
      break;
    default:
      if (N.Ty != Type::Bool)
        valueAt(Id).Form = evaluate(N);
    }
    noteLevel(Id, FirstNew);
  }
}

/// A division by zero or an oversized shift may give another value each time.
bool Interpreter::followsFromOperands(const abi::Node &N) {
  if (N.Code == Op::Div || N.Code == Op::Rem)
    return Range{1, rangeOf(N.Ty).Hi}.contains(Known.boxRange(congruent(N.B)));
  if (N.Code == Op::Shl || N.Code == Op::Shr)
    return Range{0, widthOf(N.Ty) - 1}.contains(Known.boxRange(congruent(N.B)));
  return N.Code != Op::Unknown && !opensScope(N.Code);
}

/// A value such as `max(i - w, 0)` is fixed with `i`, however deep in the nest it is worked out. So
/// is a new variable that stands for it.
void Interpreter::noteLevel(NodeId Id, VarId FirstNew) {
  const abi::Node &N = Plan.Nodes[Id];
  unsigned &Level = Levels[Id - Plan.SetupSize];
  if (!followsFromOperands(N)) {
    Level = Known.State.Level;
    return;
  }
  NodeId Inputs[] = {N.A, N.B, N.C};
  for (NodeId Input : std::span(Inputs, operandCount(N.Code)))
    if (!inSetup(Input))
      Level = std::max(Level, Levels[Input - Plan.SetupSize]);
  const Affine &Form = valueAt(Id).Form;
  if (std::ranges::distance(Form) != 1 || Form.begin()->Coefficient != 1 ||
      Form.begin()->Var < FirstNew)
    return;
  // The form is only congruent to the value, which must leave the variable no choice.
  if (Variable &Own = Known[Form.begin()->Var];
      Own.Box.finite() && Own.Box.count() <= powerOfTwo(widthOf(N.Ty)))
    Own.Level = std::min(Own.Level, Level);
}

void Interpreter::restore(const Mark &M) {
  for (; Rewrites.size() > M.Rewrites; Rewrites.pop_back())
    valueAt(Rewrites.back().first) = Rewrites.back().second;
  Divisions.erase(Divisions.begin() + M.Divisions, Divisions.end());
  Known.restore(M.Known);
}

/// Gives a node another value until the current scope closes.
void Interpreter::rewrite(NodeId Id, const Value &New) {
  Rewrites.emplace_back(Id, valueAt(Id));
  valueAt(Id) = New;
}

Affine Interpreter::congruent(NodeId Id) {
  if (inSetup(Id))
    return valueOf(Setup[Id], typeOf(Id));
  return typeOf(Id) == Type::Bool ? truthValue(Id) : valueAt(Id).Form;
}

/// Moves a form into the range of a type by a multiple of 2^width, if one multiple always does.
std::optional<Affine> Interpreter::fitted(Affine Form, Type T) {
  Range Target = rangeOf(T);
  auto Fit = [&](Range Span) {
    Int Excess = (Span.Lo - Target.Lo) >> widthOf(T) << widthOf(T);
    if (!Span.finite() || Span.Hi - Excess > Target.Hi)
      return false;
    Form.Constant -= Excess;
    return true;
  };
  if (Fit(Known.boxRange(Form)) || Fit(Known.range(Form)))
    return Form;
  return std::nullopt;
}

/// The value of a node's bits in a type of the same width.
Affine Interpreter::exact(NodeId Id, Type As) {
  Affine Form = congruent(Id);
  if (auto Fitted = fitted(Form, As))
    return *Fitted;

  // Later uses must see the same variable, or a guard on the wrapped value would not bound them.
  Affine Wrapped = anyValue(As, {&Form});
  for (;; Id = Plan.Nodes[Id].A) {
    rewrite(Id, {Wrapped, valueAt(Id).Pinned});
    const abi::Node &N = Plan.Nodes[Id];
    if (N.Code != Op::Convert || inSetup(N.A) || typeOf(N.A) == Type::Bool ||
        widthOf(typeOf(N.A)) != widthOf(As))
      return Wrapped;
  }
}

/// A new variable for a function of some forms. It moves like the fastest of them.
VarId Interpreter::derive(Range Box, Operands From) {
  VarId Var = Known.addVariable(Box);
  Variable &New = Known[Var];
  for (const Affine *Form : From) {
    New.Opaque |= Known.isOpaque(*Form);
    for (const Term &T : *Form)
      New.UselessAt = std::min(New.UselessAt, Known[T.Var].UselessAt);
    Slopes Slope = Known.slopeOf(*Form);
    for (unsigned L = 0; L < Slope.size(); ++L)
      if (magnitude(Slope[L]) > magnitude(New.Slope[L]))
        New.Slope[L] = Slope[L];
  }
  return Var;
}

/// Likewise for a value of which only the bounds, which must be finite, are known.
Affine Interpreter::approximate(Range Box, Operands From) {
  VarId Var = derive(Box, From);
  Known[Var].Opaque = true;
  return Affine::variable(Var);
}

Affine Interpreter::anyValue(Type T, Operands From) {
  Affine Form = approximate(rangeOf(T), From);
  Known[Form.begin()->Var].UselessAt = TooManyValues;
  return Form;
}

} // namespace parloop::runtime::check
