// The memory that a body touches, as paths from the variables that lead to it.
//
// The loop IR needs every operation to be lowered, down to its bytes. These paths need only types,
// so they also describe a map or a string, and survive a call that cannot be followed.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_PLACES_H
#define PARLOOP_COMPILER_FRONTEND_HOST_PLACES_H

#include "clang/AST/Expr.h"

#include <map>

namespace parloop::host {

using clang::Expr;
using clang::QualType;
using clang::Stmt;

/// What a value changes with. Each may include those before it.
enum class Variation : uint8_t {
  None,
  Inner,   ///< An inner loop, but alike in all iterations.
  Data,    ///< Something that follows from the iteration, and may well repeat.
  Counter, ///< The iteration, by sums and products.
};

/// An integer as a polynomial in numbered symbols, or any value of which only Varies is known.
struct Number {
  /// The symbol for the position of the iteration, from 0.
  static constexpr unsigned Iteration = 0;

  static Number constant(int64_t Value);
  static Number symbol(unsigned Id, Variation Varies);
  static Number inexact(Variation Varies) { return {{}, Varies, false}; }

  std::optional<int64_t> asConstant() const;
  bool isFixed() const { return IsExact && Varies == Variation::None; }
  /// The factor of the first power of a symbol.
  Number coefficientOf(unsigned Id) const;
  unsigned degreeOf(unsigned Id) const;
  /// Requires a degree of at most 1.
  Number substitute(unsigned Id, const Number &By) const;
  /// Stands for this and for \p Other.
  Number joined(const Number &Other) const;
  std::string key() const;
  bool operator==(const Number &) const = default;

  std::map<std::vector<unsigned>, int64_t> Terms;
  Variation Varies = Variation::None;
  bool IsExact = true;
};

Number operator+(const Number &A, const Number &B);
Number operator*(const Number &A, const Number &B);
inline Number operator-(const Number &A, const Number &B) { return A + B * Number::constant(-1); }

struct Step {
  enum Kind : uint8_t {
    // The first step is one of these.
    Private,  ///< Belongs to the iteration. Without an Identity, it may be any such object.
    Named,    ///< A variable from outside.
    Referred, ///< What an outside reference or `this` leads to.
    Unknown,

    Member,
    Header,  ///< What a container keeps beside its elements, such as their number.
    Element, ///< Of an array, or of a container that owns it.
    Pointee, ///< An element of what a pointer or a view leads to, which others may reach too.
  };

  bool hasIndex() const { return Is == Element || Is == Pointee; }

  Kind Is = Unknown;
  QualType Ty = {};
  /// The variable or the field; null for `this`.
  const clang::ValueDecl *Declaration = nullptr;
  unsigned Identity = 0;
  Number Index = {};
  /// The expression in the loop itself that gives the place up to here, if there is one.
  const Expr *Spelling = nullptr;
};

struct Place {
  const Step &root() const { return Steps.front(); }
  const Step &last() const { return Steps.back(); }
  QualType type() const { return last().Ty; }
  bool isOutside() const { return root().Is == Step::Named || root().Is == Step::Referred; }
  Variation variation() const;
  /// How many steps are the same wherever and whenever it is reached.
  size_t fixedLength() const;
  bool isFixed() const { return fixedLength() == Steps.size(); }
  Place prefix(size_t Length) const { return {{Steps.begin(), Steps.begin() + Length}}; }
  Place then(Step Next) const;
  /// Any element of the same array, which varies at least by \p Varies.
  Place anywhere(Variation Varies = Variation::Inner) const;
  /// Equal for the same place, and a prefix for one that leads to it. Empty if an index is inexact.
  std::string key() const;
  /// What the user would call its fixed part.
  std::string name() const;

  llvm::SmallVector<Step, 3> Steps = {Step()};
};

bool isSameStep(const Step &A, const Step &B);
/// Whether the two are surely different parts of the one thing that they follow.
bool diverge(const Step &A, const Step &B);
/// Whether they may meet, if different variables and pointers lead to different memory.
bool overlap(const Place &A, const Place &B);

/// What is known of a value: a number, or where a pointer, an iterator or a view leads.
struct Value {
  Variation variation() const { return Target ? Target->variation() : N.Varies; }
  Value joined(const Value &Other) const;
  /// After a change of which nothing is known.
  Value forgotten() const;
  bool isSame(const Value &Other) const;

  Number N = Number::inexact(Variation::Inner);
  std::optional<Place> Target = {};
};

} // namespace parloop::host

#endif
