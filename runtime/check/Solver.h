// Small systems of linear constraints over the integers.
#ifndef PARLOOP_RUNTIME_CHECK_SOLVER_H
#define PARLOOP_RUNTIME_CHECK_SOLVER_H

#include "runtime/check/Range.h"

#include <array>
#include <vector>

namespace parloop::runtime::check {

enum class Answer { No, Maybe, Yes };

/// Fourier-Motzkin elimination, with bounds rounded inwards after each step as in the Omega test.
///
/// Whatever overflows or costs too much is dropped. That only adds solutions, so No is always
/// right and a projection is never too narrow.
class Solver {
public:
  static constexpr unsigned MaxColumns = 32;

  /// `sum(Coefficients[c] * column c)` lies in Allowed.
  struct Row {
    std::array<std::int64_t, MaxColumns> Coefficients = {};
    Range Allowed;
    std::uint32_t Columns = 0; ///< A bit for each coefficient that is not zero.

    /// Returns false, leaving the row unusable, if the coefficient grows too large.
    [[nodiscard]] bool add(unsigned Column, Int Amount);
  };

  /// Limits the rows that may be made from now on, over all systems.
  void setBudget(std::int64_t RowCount) { Budget = RowCount; }
  bool exhausted() const { return Budget <= 0; }

  /// Starts an empty system.
  void reset();
  unsigned addColumn(Range Bounds);
  void narrow(unsigned Column, Range Bounds);
  void add(Row R);
  /// Notes that the caller left a constraint out, so that the answer cannot be Yes.
  void relax() { Exact = false; }

  /// Whether there is a solution. Like project(), it uses up the system.
  Answer solve();
  /// Covers the values that a column takes in the solutions.
  Range project(unsigned Column);

private:
  struct Pivot {
    const Row *Equation = nullptr;
    unsigned Column = 0;
  };

  struct Choice {
    unsigned Column = 0;
    bool Exact = false; ///< Eliminating it adds no integer solutions.
  };

  void eliminate(std::uint32_t Columns);
  Pivot findPivot(std::uint32_t Columns) const;
  Choice cheapestColumn(std::uint32_t Columns) const;
  void addCut(const Row &R, std::int64_t Unit);
  void addCuts();
  void takeRowsWith(unsigned Column);
  void addCombination(const Row &A, const Row &B, unsigned Column);
  void reduceEquation(const Row &Equation, unsigned Column, std::uint32_t Others);

  std::vector<Range> Box; ///< By column. Rows have at least two columns.
  std::vector<Row> Rows, Taken;
  std::int64_t Budget = 0, StopAt = 0;
  bool Infeasible = false, Exact = true;
};

} // namespace parloop::runtime::check

#endif
