#include "runtime/check/Solver.h"

#include <bit>
#include <numeric>
#include <utility>

namespace parloop::runtime::check {

static constexpr Int MaxCoefficient = powerOfTwo(62);
static constexpr unsigned MaxRows = 96;
static constexpr std::int64_t BudgetPerSystem = 2000;

static constexpr std::uint32_t bit(unsigned Column) { return 1U << Column; }

static void forEachColumn(std::uint32_t Columns, auto Visit) {
  for (; Columns; Columns &= Columns - 1)
    Visit(static_cast<unsigned>(std::countr_zero(Columns)));
}

bool Solver::Row::add(unsigned Column, Int Amount) {
  Int Sum = Coefficients[Column] + Amount;
  Coefficients[Column] = static_cast<std::int64_t>(Sum);
  Columns = Sum ? Columns | bit(Column) : Columns & ~bit(Column);
  return magnitude(Sum) <= MaxCoefficient;
}

void Solver::reset() {
  Box.clear();
  Box.reserve(MaxColumns);
  Rows.clear();
  Infeasible = false;
  Exact = true;
  StopAt = std::max<std::int64_t>(Budget - BudgetPerSystem, 0);
}

unsigned Solver::addColumn(Range Bounds) {
  Box.push_back(Bounds);
  return Box.size() - 1;
}

void Solver::narrow(unsigned Column, Range Bounds) {
  Box[Column] = Box[Column].intersect(Bounds);
  Infeasible |= Box[Column].empty();
}

void Solver::add(Row R) {
  --Budget;
  if (Infeasible || !R.Columns) {
    Infeasible |= !R.Allowed.contains(0);
    return;
  }

  // Coprime coefficients that start with a positive one make parallel rows equal.
  unsigned First = std::countr_zero(R.Columns);
  std::int64_t Factor = 0;
  forEachColumn(R.Columns, [&](unsigned C) {
    if (Factor != 1)
      Factor = std::gcd(Factor, R.Coefficients[C]);
  });
  if (R.Coefficients[First] < 0)
    Factor = -Factor;
  R.Allowed = R.Allowed.preimage(Factor);
  if (R.Columns == bit(First))
    return narrow(First, R.Allowed);
  Range Possible = Range::only(0);
  forEachColumn(R.Columns, [&](unsigned C) {
    if (Factor != 1)
      R.Coefficients[C] /= Factor;
    Possible = Possible + Box[C] * R.Coefficients[C];
  });
  if (R.Allowed.contains(Possible))
    return;

  auto Parallel = std::ranges::find_if(Rows, [&](const Row &Other) {
    return Other.Columns == R.Columns && Other.Coefficients == R.Coefficients;
  });
  if (Parallel != Rows.end())
    R.Allowed = R.Allowed.intersect(Parallel->Allowed);
  Range Left = R.Allowed.intersect(Possible);
  if (Left.empty()) {
    Infeasible = true;
    return;
  }
  // A side that the box implies would only breed more rows, unless it makes an equation.
  R.Allowed = Left.single() ? Left
                            : Range{Left.Lo > Possible.Lo ? Left.Lo : -Infinity,
                                    Left.Hi < Possible.Hi ? Left.Hi : Infinity};
  if (Parallel != Rows.end())
    Parallel->Allowed = R.Allowed;
  else if (Rows.size() < MaxRows)
    Rows.push_back(R);
  else
    relax();
}

/// The smallest coefficient of one of \p Columns in any equation.
Solver::Pivot Solver::findPivot(std::uint32_t Columns) const {
  Pivot Best;
  std::int64_t Smallest = INT64_MAX;
  for (const Row &R : Rows) {
    if (!R.Allowed.single())
      continue;
    forEachColumn(R.Columns & Columns, [&](unsigned C) {
      if (std::abs(R.Coefficients[C]) < Smallest) {
        Smallest = std::abs(R.Coefficients[C]);
        Best = {&R, C};
      }
    });
  }
  return Best;
}

/// Prefers a column whose lower bounds or upper bounds all have coefficient 1: wherever such a
/// column has a real value between its bounds, it has an integer one.
Solver::Choice Solver::cheapestColumn(std::uint32_t Columns) const {
  unsigned Best = 0;
  std::pair<bool, int> Lowest = {true, INT32_MAX};
  forEachColumn(Columns, [&](unsigned C) {
    int Lowers = isFinite(Box[C].Lo), Uppers = isFinite(Box[C].Hi);
    bool SteepLower = false, SteepUpper = false;
    for (const Row &R : Rows) {
      if (!(R.Columns & bit(C)))
        continue;
      Range Allowed = R.Coefficients[C] > 0 ? R.Allowed : -R.Allowed;
      bool Steep = std::abs(R.Coefficients[C]) != 1;
      Lowers += isFinite(Allowed.Lo);
      Uppers += isFinite(Allowed.Hi);
      SteepLower |= Steep && isFinite(Allowed.Lo);
      SteepUpper |= Steep && isFinite(Allowed.Hi);
    }
    std::pair Cost = {SteepLower && SteepUpper && !Box[C].single(),
                      Box[C].single() ? INT32_MIN : Lowers * Uppers - Lowers - Uppers};
    if (Cost < Lowest) {
      Lowest = Cost;
      Best = C;
    }
  });
  return {Best, !Lowest.first};
}

/// Writes the row as `Unit * q + r` with small coefficients in r, and bounds q by the box of r.
/// From `1001 * i + 1000 * j < 1000` and `i >= 0` comes `i + j <= 0`, which over the reals does not
/// follow. In effect it recovers the row number from a linearised index.
void Solver::addCut(const Row &R, std::int64_t Unit) {
  Row Cut;
  Range Rest = Range::only(0);
  bool Fits = true;
  forEachColumn(R.Columns, [&](unsigned C) {
    Int Nearest = floorDiv(Int(R.Coefficients[C]) + Unit / 2, Unit);
    Rest = Rest + Box[C] * (R.Coefficients[C] - Nearest * Unit);
    Fits &= Cut.add(C, Nearest);
  });
  Cut.Allowed = (R.Allowed - Rest).preimage(Unit);
  if (Fits && Rows.size() < MaxRows / 2)
    add(Cut);
}

void Solver::addCuts() {
  Taken = Rows;
  for (const Row &R : Taken)
    forEachColumn(R.Columns, [&](unsigned C) {
      if (std::abs(R.Coefficients[C]) > 1)
        addCut(R, std::abs(R.Coefficients[C]));
    });
}

/// Moves all that constrains the column to Taken, its bounds last.
void Solver::takeRowsWith(unsigned Column) {
  Taken.clear();
  for (std::size_t I = Rows.size(); I-- > 0;) {
    if (!(Rows[I].Columns & bit(Column)))
      continue;
    Taken.push_back(Rows[I]);
    Rows[I] = Rows.back();
    Rows.pop_back();
  }
  Row &Bounds = Taken.emplace_back();
  Bounds.Coefficients[Column] = 1;
  Bounds.Columns = bit(Column);
  Bounds.Allowed = std::exchange(Box[Column], Range());
}

/// Adds the sum of multiples of two rows in which the column cancels.
void Solver::addCombination(const Row &A, const Row &B, unsigned Column) {
  Int TimesA = B.Coefficients[Column], TimesB = -A.Coefficients[Column];
  Row Sum;
  Sum.Allowed = A.Allowed * TimesA + B.Allowed * TimesB;
  if (Sum.Allowed == Range())
    return;
  bool Fits = true;
  forEachColumn((A.Columns | B.Columns) & ~bit(Column), [&](unsigned C) {
    Fits &= Sum.add(C, A.Coefficients[C] * TimesA + B.Coefficients[C] * TimesB);
  });
  Fits ? add(Sum) : relax();
}

/// A step of Euclid's algorithm on the equation. Replacing the column x by `x - m * y` maps integer
/// solutions one to one, and leaves y with the remainder of its coefficient.
void Solver::reduceEquation(const Row &Equation, unsigned Column, std::uint32_t Others) {
  for (Row R : Taken) {
    bool Fits = true;
    forEachColumn(Others, [&](unsigned C) {
      Int Multiple = Equation.Coefficients[C] / Equation.Coefficients[Column];
      Fits &= R.add(C, -Multiple * R.Coefficients[Column]);
    });
    Fits ? add(R) : relax();
  }
}

void Solver::eliminate(std::uint32_t Columns) {
  bool HasCuts = false;
  while (!Infeasible && !Rows.empty()) {
    if (Budget <= StopAt)
      return relax();

    if (auto [Found, Column] = findPivot(Columns); Found) {
      Row Equation = *Found;
      takeRowsWith(Column);
      bool Unit = std::abs(Equation.Coefficients[Column]) == 1;
      std::uint32_t Others = Equation.Columns & Columns & ~bit(Column);
      if (!Unit && Others) {
        reduceEquation(Equation, Column, Others);
        continue;
      }
      Exact &= Unit;
      for (const Row &R : Taken)
        addCombination(Equation, R, Column);
      continue;
    }

    std::uint32_t Used = 0;
    for (const Row &R : Rows)
      Used |= R.Columns;
    auto [Column, Lossless] = cheapestColumn(Used & Columns);
    if (!Lossless && !std::exchange(HasCuts, true)) {
      addCuts();
      continue;
    }
    Exact &= Lossless;
    takeRowsWith(Column);
    // Bounds first, and nothing else if they fix the column.
    std::size_t Last = Taken.back().Allowed.single() ? Taken.size() - 1 : 1;
    for (std::size_t I = Taken.size() - 1; I >= Last; --I)
      for (std::size_t J = 0; J < I; ++J)
        addCombination(Taken[I], Taken[J], Column);
  }
}

Answer Solver::solve() {
  eliminate(UINT32_MAX);
  return Infeasible ? Answer::No : Exact ? Answer::Yes : Answer::Maybe;
}

Range Solver::project(unsigned Column) {
  eliminate(~bit(Column));
  return Infeasible ? Range{1, 0} : Box[Column];
}

} // namespace parloop::runtime::check
