#include "runtime/check/Constraints.h"

#include <utility>

namespace parloop::runtime::check {

bool Domain::operator==(const Domain &Other) const {
  auto Same = [](const auto &A, const auto &B, unsigned Count) {
    return std::equal(A.begin(), A.begin() + Count, B.begin());
  };
  return VarCount == Other.VarCount && FactCount == Other.FactCount && Complete == Other.Complete &&
         Same(Vars, Other.Vars, VarCount) && Same(Lows, Other.Lows, VarCount) &&
         Same(Highs, Other.Highs, VarCount) && Same(Facts, Other.Facts, FactCount);
}

bool addTerms(Solver::Row &Row, const Affine &Form, int Factor, const Domain &D,
              const ColumnMap &Columns) {
  return std::ranges::all_of(Form, [&](const Term &T) {
    return Row.add(Columns[D.indexOf(T.Var)], Int(T.Coefficient) * Factor);
  });
}

void Constraints::restore(const Mark &M) {
  for (; Narrowings.size() > M.Narrowings; Narrowings.pop_back())
    Variables[Narrowings.back().first].Box = Narrowings.back().second;
  Guards.resize(M.Guards);
  State = M.State;
}

VarId Constraints::addVariable(Range Box) {
  Variables.push_back({.Box = Box, .FirstFact = FactId(Facts.size()), .Level = State.Level});
  return Variables.size() - 1;
}

void Constraints::define(const std::optional<Affine> &Form, Range Allowed) {
  if (!Form)
    return;
  Facts.push_back({*Form, Allowed});
  ++Variables.back().FactCount;
}

bool Constraints::hasDefinitions(const Affine &Form) const {
  return std::ranges::any_of(Form, [&](const Term &T) { return Variables[T.Var].FactCount != 0; });
}

bool Constraints::isOpaque(const Affine &Form) const {
  return std::ranges::any_of(Form, [&](const Term &T) { return Variables[T.Var].Opaque; });
}

Slopes Constraints::slopeOf(const Affine &Form) const {
  Slopes Sum = {};
  for (const Term &T : Form)
    for (unsigned L = 0; L < Sum.size(); ++L)
      Sum[L] = static_cast<std::int64_t>(Sum[L] + Int(T.Coefficient) * Variables[T.Var].Slope[L]);
  return Sum;
}

/// Removes from each variable the values for which no choice of the others would do.
void Constraints::narrowBox(const Affine &Form, Range Allowed) {
  for (const Term &T : Form) {
    Range Rest = Range::only(Form.Constant);
    for (const Term &Other : Form)
      if (Other.Var != T.Var)
        Rest = Rest + Variables[Other.Var].Box * Other.Coefficient;
    Range &Box = Variables[T.Var].Box;
    Range Narrowed = Box.intersect((Allowed - Rest).preimage(T.Coefficient));
    if (Narrowed.empty()) {
      State.Dead = true;
      return;
    }
    if (Narrowed != Box) {
      Narrowings.emplace_back(T.Var, Box);
      Box = Narrowed;
    }
  }
}

void Constraints::require(const Affine &Form, Range Allowed) {
  if (State.Dead || Allowed.contains(boxRange(Form)))
    return;
  Range Possible = range(Form);
  if (Allowed.contains(Possible))
    return;
  Range Left = Allowed.intersect(Possible);
  if (Left.empty() || (Left - Range::only(Form.Constant)).preimage(Form.commonFactor()).empty()) {
    State.Dead = true;
    return;
  }

  narrowBox(Form, Allowed);
  // Narrowing a defined variable also restricts those in its definition.
  bool InBox = Allowed.contains(boxRange(Form)) && !hasDefinitions(Form);
  if (!InBox) {
    Guards.push_back(Facts.size());
    Facts.push_back({Form, Allowed});
  }
  State.Exact &=
      InBox && std::ranges::all_of(Form, [&](const Term &T) { return Variables[T.Var].IsCounter; });
  State.Understood &= !isOpaque(Form);
}

void Constraints::exclude(const Affine &Form) {
  // Each one multiplies the cases of a dependence test by four.
  constexpr unsigned MostHoles = 2;
  requireUnknown();
  if (isOpaque(Form) ||
      std::ranges::count_if(Guards, [&](FactId Id) { return Facts[Id].IsHole; }) == MostHoles)
    return;
  Guards.push_back(Facts.size());
  Facts.push_back({Form, {}, /*IsHole=*/true});
}

Range Constraints::boxRange(const Affine &Form) const {
  Range Sum = Range::only(Form.Constant);
  for (const Term &T : Form)
    Sum = Sum + Variables[T.Var].Box * T.Coefficient;
  return Sum;
}

Range Constraints::range(const Affine &Form) {
  Range InBox = boxRange(Form);
  if (InBox.single() || (Guards.empty() && !hasDefinitions(Form)) || Engine.exhausted())
    return InBox;

  Domain D = domainOf(Form);
  ColumnMap Columns;
  Engine.reset();
  for (unsigned I = 0; I < D.VarCount; ++I)
    Columns[I] = Engine.addColumn({D.Lows[I], D.Highs[I]});
  addFacts(D, Columns);

  // Dividing out the common factor lets the solver round the bounds to values that can occur.
  Int Factor = Form.commonFactor();
  unsigned Result = Engine.addColumn({});
  Solver::Row Equation = {.Allowed = Range::only(0)};
  if (!addTerms(Equation, Form, 1, D, Columns) || !Equation.add(Result, -Factor))
    return InBox;
  Engine.add(Equation);
  Range Scaled = Engine.project(Result);
  Range Found = InBox.intersect(Scaled * Factor + Range::only(Form.Constant));
  if (Scaled.empty() || Found.empty()) {
    State.Dead = true;
    return InBox;
  }
  return Found;
}

Domain Constraints::domainOf(const Affine &Form, std::span<const VarId> Others) const {
  Domain D;
  auto IsNew = [&](VarId Var) { return D.indexOf(Var) == D.VarCount; };
  auto AddVar = [&](VarId Var) {
    if (!IsNew(Var))
      return;
    D.Lows[D.VarCount] = Variables[Var].Box.Lo;
    D.Highs[D.VarCount] = Variables[Var].Box.Hi;
    D.Vars[D.VarCount++] = Var;
  };
  auto AddFact = [&](FactId Id) {
    if (std::count(D.Facts.begin(), D.Facts.begin() + D.FactCount, Id))
      return;
    const Affine &Uses = Facts[Id].Form;
    if (D.FactCount == Domain::MaxFacts ||
        D.VarCount + std::ranges::count_if(Uses, IsNew, &Term::Var) > Domain::MaxVars) {
      D.Complete = false;
      return;
    }
    D.Facts[D.FactCount++] = Id;
    for (const Term &T : Uses)
      AddVar(T.Var);
  };
  unsigned Defined = 0;
  auto AddDefinitions = [&] {
    for (; Defined < D.VarCount; ++Defined)
      for (FactId I = 0; I < Variables[D.Vars[Defined]].FactCount; ++I)
        AddFact(Variables[D.Vars[Defined]].FirstFact + I);
  };

  for (const Term &T : Form)
    AddVar(T.Var);
  for (VarId Var : Others)
    AddVar(Var);
  AddDefinitions();
  // Where room runs out, the innermost guards are the likeliest to matter.
  std::size_t Count = std::min<std::size_t>(Guards.size(), Domain::MaxFacts);
  D.Complete &= Count == Guards.size();
  for (std::size_t I = 1; I <= Count; ++I) {
    AddFact(Guards[Guards.size() - I]);
    AddDefinitions();
  }
  return D;
}

unsigned Constraints::countHoles(const Domain &D) const {
  return std::ranges::count_if(std::span(D.Facts.data(), D.FactCount),
                               [&](FactId Id) { return Facts[Id].IsHole; });
}

void Constraints::addFacts(const Domain &D, const ColumnMap &Columns,
                           std::optional<unsigned> Sides) const {
  if (!D.Complete)
    Engine.relax();
  for (FactId Id : std::span(D.Facts.data(), D.FactCount)) {
    const Fact &F = Facts[Id];
    Range Allowed = F.Allowed;
    if (F.IsHole && !Sides) {
      Engine.relax();
      continue;
    }
    if (F.IsHole)
      Allowed = std::exchange(*Sides, *Sides / 2) % 2 != 0 ? Range::atMost(-1) : Range::atLeast(1);
    Solver::Row Row = {.Allowed = Allowed - Range::only(F.Form.Constant)};
    addTerms(Row, F.Form, 1, D, Columns) ? Engine.add(Row) : Engine.relax();
  }
}

} // namespace parloop::runtime::check
