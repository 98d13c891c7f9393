// Runs a trace over affine forms in place of numbers.
#ifndef PARLOOP_RUNTIME_CHECK_INTERPRETER_H
#define PARLOOP_RUNTIME_CHECK_INTERPRETER_H

#include "runtime/check/Constraints.h"
#include "runtime/check/Sites.h"

namespace parloop::runtime::check {

/// How many of A, B and C a node of a trace reads.
unsigned operandCount(abi::Op Code);

/// The form of an integer node is only congruent to its value, modulo 2^width, so that sums and
/// multiples wrap for free. exact() recovers the value itself where an operation needs it, using
/// the conditions in force there: `i - 1u` is no obstacle under `if (i > 0)`.
///
/// Bool nodes have no form. They are taken apart each time that they are assumed.
class Interpreter {
public:
  Interpreter(const abi::Plan &Plan, std::span<const std::uint64_t> Setup, Constraints &Known,
              SiteTable &Sites);

  /// Records every access in the site table, over the whole loop or \p Only a part.
  void run(std::optional<Iterations> Only = std::nullopt);

  /// The exits that may be reached, and whether each surely is.
  std::vector<std::pair<const abi::Node *, bool>> Exits;

private:
  using NodeId = abi::NodeId;

  struct Value {
    Affine Form;
    /// A condition in force speaks of this form, so refresh() must keep it.
    bool Pinned = false;
  };
  struct Mark {
    Constraints::Mark Known;
    std::size_t Rewrites, Divisions;
  };
  struct Division {
    Affine Quotient, Remainder;
  };
  struct DivisionVariables {
    Affine Dividend;
    Int Divisor;
    bool Floored;
    VarId Quotient, Remainder;
  };
  struct Literal {
    NodeId Condition;
    bool Holds;
  };
  using Conjunction = std::initializer_list<Literal>;
  using Operands = std::initializer_list<const Affine *>;

  /// The usual Variable::UselessAt. It leaves a 32-bit value useless if only its sign is known.
  static constexpr Int TooManyValues = powerOfTwo(30);

  // Interpreter.cpp: scopes, and the forms of nodes.
  Mark mark() const { return {Known.mark(), Rewrites.size(), Divisions.size()}; }
  void restore(const Mark &M);
  abi::Type typeOf(NodeId Id) const { return Plan.Nodes[Id].Ty; }
  bool inSetup(NodeId Id) const { return Id < Plan.SetupSize; }
  Value &valueAt(NodeId Id) { return Values[Id - Plan.SetupSize]; }
  Affine congruent(NodeId Id);
  Affine exact(NodeId Id) { return exact(Id, typeOf(Id)); }
  Affine exact(NodeId Id, abi::Type As);
  std::optional<Affine> fitted(Affine Form, abi::Type T);
  void rewrite(NodeId Id, const Value &New);
  bool followsFromOperands(const abi::Node &N);
  void noteLevel(NodeId Id, VarId FirstNew);
  VarId derive(Range Box, Operands From);
  Affine approximate(Range Box, Operands From);
  Affine anyValue(abi::Type T, Operands From = {});

  // Loops.cpp. Each yields the counter.
  Affine enterGridLoop(const abi::Node &N, Iterations Part);
  Affine enterLoop(const abi::Node &N);
  Affine enterOpenLoop();
  VarId addCounter(Int Count, Operands From = {});

  // Arithmetic.cpp.
  Affine evaluate(const abi::Node &N);
  Affine sum(const Affine &A, const Affine &B, Int Factor, abi::Type T);
  Affine product(const abi::Node &N);
  Affine shift(const abi::Node &N);
  Affine bitwise(const abi::Node &N);
  std::optional<Affine> commonBits(NodeId Left, NodeId Right);

  // Division.cpp. Divisors are positive.
  Affine divide(const abi::Node &N);
  std::optional<Division> truncatedDivision(const Affine &Dividend, Int Divisor);
  std::optional<Division> flooredDivision(const Affine &Dividend, Int Divisor);
  std::optional<Division> extendDivision(DivisionVariables Earlier, Int Divisor);
  std::optional<Division> nameDivision(const Affine &Dividend, Range Span, Int Divisor,
                                       bool Floored);
  std::span<const DivisionVariables> recentDivisions() const;
  Affine recombine(Affine Form) const;

  // Conditions.cpp.
  void assume(NodeId Condition, bool Holds);
  void assumeCompound(const abi::Node &N, bool Holds);
  void assumeEither(Conjunction First, Conjunction Second);
  void assumeLess(NodeId Left, NodeId Right, bool Strictly);
  void assumeEqual(NodeId Left, NodeId Right, bool Holds);
  void excludeWrapped(NodeId Id, Int Highest);
  Affine pinned(NodeId Id);
  bool possible(Conjunction Literals);
  Affine truthValue(NodeId Condition);

  // Select.cpp.
  Affine select(const abi::Node &N);
  void refresh(NodeId Id, unsigned Depth);

  const abi::Plan &Plan;
  std::span<const std::uint64_t> Setup;
  Constraints &Known;
  SiteTable &Sites;

  std::vector<Value> Values;                      ///< Of the trace nodes.
  std::vector<unsigned> Levels;                   ///< Of those too, as for a Variable.
  std::vector<std::pair<NodeId, Value>> Rewrites; ///< With the value as it was before.
  std::vector<DivisionVariables> Divisions;       ///< Those of the open scopes.
  /// Steps left for the current node. Conditions share operands, so a walk could be exponential.
  int Fuel = 0;
};

} // namespace parloop::runtime::check

#endif
