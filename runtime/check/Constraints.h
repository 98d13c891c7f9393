// The variables of a trace, and what is known about them at the point being interpreted.
#ifndef PARLOOP_RUNTIME_CHECK_CONSTRAINTS_H
#define PARLOOP_RUNTIME_CHECK_CONSTRAINTS_H

#include "parloop/abi/Kernel.h"
#include "runtime/check/Affine.h"
#include "runtime/check/Solver.h"

#include <span>

namespace parloop::runtime::check {

using FactId = std::uint32_t;
using GridCounters = std::array<VarId, abi::MaxNestLevels>;
using Slopes = std::array<std::int64_t, abi::MaxGridLevels>;

/// The Level of whatever lies in a loop that is not part of the grid.
inline constexpr unsigned InSequentialLoop = abi::MaxNestLevels + 1;

/// A loop counter, or a name for a value that is not affine. It has one value each time that the
/// point where it was made is reached.
struct Variable {
  Range Box;
  /// With this many values or more, its range comes from a type rather than from the program.
  Int UselessAt = Infinity;
  /// A guess at how it moves with each grid level.
  Slopes Slope = {};
  /// The facts that tie it to earlier variables.
  FactId FirstFact = 0, FactCount = 0;
  /// For a remainder, the quotient that shares its one fact.
  VarId Quotient = NoVar;
  /// It is fixed once the counters of this many grid levels are.
  unsigned Level = 0;
  bool IsCounter = false;
  /// Its box and facts allow values that it may never take.
  bool Opaque = false;
};

struct Fact {
  Affine Form;
  Range Allowed;
  /// It says instead that the form is not zero, which a solver can use only one side at a time.
  bool IsHole = false;
};

/// The part of the constraints that bears on one form, kept after its scope has closed.
struct Domain {
  static constexpr unsigned MaxVars = Solver::MaxColumns / 2, MaxFacts = 32;

  /// Returns VarCount if the variable is absent.
  unsigned indexOf(VarId Var) const {
    return std::find(Vars.begin(), Vars.begin() + VarCount, Var) - Vars.begin();
  }
  Range box(VarId Var) const { return {Lows[indexOf(Var)], Highs[indexOf(Var)]}; }
  bool operator==(const Domain &Other) const;

  unsigned VarCount = 0, FactCount = 0;
  bool Complete = true; ///< No fact was left out for lack of room.
  std::array<VarId, MaxVars> Vars;
  std::array<Int, MaxVars> Lows, Highs;
  std::array<FactId, MaxFacts> Facts;
};

/// The solver's column for each variable of a domain.
using ColumnMap = std::array<unsigned, Domain::MaxVars>;

/// Adds `Factor * Form`, less its constant, to a row. Returns false if that overflows.
bool addTerms(Solver::Row &Row, const Affine &Form, int Factor, const Domain &D,
              const ColumnMap &Columns);

/// What holds for the innermost open scope.
struct ScopeState {
  bool Dead = false;      ///< It is never entered.
  bool Exact = true;      ///< It is entered for every point in the box of the counters.
  bool Understood = true; ///< It is entered wherever the constraints hold.
  unsigned Level = 0;     ///< For new variables.
  unsigned GridDepth = 0; ///< How many of Counters are set.
  GridCounters Counters = {};
};

class Constraints {
public:
  struct Mark {
    ScopeState State;
    std::size_t Narrowings, Guards;
  };

  explicit Constraints(Solver &Engine) : Engine(Engine) { Variables.reserve(8); }

  Mark mark() const { return {State, Narrowings.size(), Guards.size()}; }
  /// Forgets what was required since the mark.
  void restore(const Mark &M);

  VarId addVariable(Range Box);
  VarId variableCount() const { return Variables.size(); }
  Variable &operator[](VarId Var) { return Variables[Var]; }
  const Variable &operator[](VarId Var) const { return Variables[Var]; }
  /// Adds a fact, if there is a form, to the definition of the newest variable.
  void define(const std::optional<Affine> &Form, Range Allowed);
  const Fact &fact(FactId Id) const { return Facts[Id]; }

  /// Restricts the scope to where the form lies in \p Allowed.
  void require(const Affine &Form, Range Allowed);
  /// Restricts it to where the form is not zero, as `i != pivot` does.
  void exclude(const Affine &Form);
  /// Restricts the scope in a way that cannot be expressed.
  void requireUnknown() { State.Exact = State.Understood = false; }

  /// Covers the values of a form, judging by the box alone.
  Range boxRange(const Affine &Form) const;
  /// Covers them using all that is known. It is never empty, but may find the scope dead.
  Range range(const Affine &Form);

  bool isOpaque(const Affine &Form) const;
  Slopes slopeOf(const Affine &Form) const;
  /// Requires: a domain has room for the variables of \p Form and \p Others.
  Domain domainOf(const Affine &Form, std::span<const VarId> Others = {}) const;
  unsigned countHoles(const Domain &D) const;
  /// Leaves out the holes, unless \p Sides has a bit for each: whether its form is negative.
  void addFacts(const Domain &D, const ColumnMap &Columns,
                std::optional<unsigned> Sides = std::nullopt) const;

  ScopeState State;

private:
  bool hasDefinitions(const Affine &Form) const;
  void narrowBox(const Affine &Form, Range Allowed);

  Solver &Engine;
  std::vector<Variable> Variables;
  std::vector<Fact> Facts;
  /// The conditions of the open scopes that the box does not capture.
  std::vector<FactId> Guards;
  std::vector<std::pair<VarId, Range>> Narrowings; ///< With the box as it was before.
};

} // namespace parloop::runtime::check

#endif
