// A loop in the normal form from which both back ends make their fast code.
#ifndef PARLOOP_COMPILER_TRANSFORMS_NEST_NEST_H
#define PARLOOP_COMPILER_TRANSFORMS_NEST_NEST_H

#include "compiler/analysis/Claim.h"
#include "compiler/analysis/Cost.h"
#include "compiler/analysis/ParallelLoop.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/ir/LoopIR.h"

namespace parloop {

/// An access keeps its number when a tuner moves it, and with that its check. Whether a check is
/// made must not come to depend on other data, since a launch relies on what the last has found.
class WindowChecks {
public:
  /// Accesses with the same \p Way, which is not 0, are checked alike.
  void add(unsigned Number, unsigned Way) { Ways[Number] = Way; }
  bool isChecked(const Expr *Place) const { return wayOf(Place) != 0; }
  /// Only then may one stand in for the other.
  bool areAlike(const Expr *Place, const Expr *Other) const { return wayOf(Place) == wayOf(Other); }
  /// As propagateValues, but no checked load moves, since it might go under a branch.
  void propagateValues(Builder &B, Stmts &List) const;

  /// Makes a Bool that says whether an access would pass its check.
  std::function<const Expr *(const Expr *Place, Stmts &Out)> Passes = nullptr;
  /// On a GPU: makes a Bool that says whether an unchecked load lies in its buffer. It is then
  /// harmless, even if the original loop does not make it, but its value may be anything.
  std::function<const Expr *(const Expr *Place)> IsInBuffer = nullptr;

private:
  unsigned wayOf(const Expr *Place) const { return Ways.lookup(Place->Access.Number); }

  llvm::DenseMap<unsigned, unsigned> Ways;
};

/// An inner loop that has not become a level, for --explain.
struct OrderedLoop {
  enum class Reason : uint8_t {
    NotCounted,
    Short,
    LengthFromData,
    CarriesVariable,
    SharesElements,
    SharesBody
  };

  Site Where;
  /// Of its counter; empty if it has none.
  std::string Name;
  Reason Why;
};

/// Body runs once for each combination of the levels' indices, in any order, provided that
/// different bases do not overlap.
struct Nest {
  struct Level {
    Var *Index;        ///< A U64.
    const Expr *Count; ///< An invariant U64.
    /// One step of a launch runs the iterations from First up to End, which are U32s. Only a level
    /// that holds the marked loop is ever cut short.
    const Expr *First, *End;
    /// If it holds the marked loop: its iterations for each one of those, as an invariant U64.
    const Expr *PerIteration = nullptr;
    /// The grid level that it is, if any.
    std::optional<unsigned> GridLevel = {};
  };

  llvm::SmallVector<Level, 3> Levels;
  /// Its counted inner loops are serial Fors.
  Stmts Body;
  /// If set, each statement of Body runs only while this is true, as it is at first.
  Var *Active = nullptr;
  /// An invariant. It implies that the product of the levels' counts fits in 31 bits, and so does
  /// the invariant count of each For.
  const Expr *Applies = nullptr;
  /// The labels of the Fors that have at most 2^32 iterations.
  llvm::DenseSet<unsigned> ShortLoops = {};
  bool Promoted = false;
  WindowChecks Checks = {};
  /// What a launch must find true, beside that the grid levels among Levels are independent.
  std::vector<Claim> Claims = {};
  std::vector<OrderedLoop> Ordered = {};
};

/// The user's name for the counter that \p Index stands for.
std::string nameOfLevel(const Var *Index);
/// Appends \p New to the levels, and to what \p N assumes.
void addLevel(Builder &B, Nest &N, Nest::Level New);
/// What a launch must find of the grid levels, as in abi::Assumptions::IndependentLevels.
uint8_t gridLevelsOf(const Nest &N);

/// \p Body is a form of the marked loop, of which \p First and \p End are the range.
Nest flattenGrid(const LoopIR &IR, Stmts Body, const Expr *First, const Expr *End);

/// \p N as ordinary statements.
Stmts asLoop(Builder &B, const Nest &N);
/// The body of \p N, with branches in place of Nest::Active.
Stmts guardedBody(const Nest &N);

/// One level that stands for several.
struct Collapsed {
  Nest::Level Level;
  /// Assigns their indices from its own, without a division unless the marked loop is not the
  /// first of them.
  Stmts Indices;
};
/// The last of \p Levels moves fastest. They belong to one nest, and there is at least one.
Collapsed collapse(Builder &B, llvm::ArrayRef<Nest::Level> Levels);
/// \p Dividend, a U32 below 2^31, over the U32 \p Divisor. If that is invariant, the host works out
/// its reciprocal.
const Expr *quotientOf(Builder &B, const Expr *Dividend, const Expr *Divisor);

/// The number of iterations of an inner loop, as it starts; null if that is unknown. Beyond what
/// the host can count, it knows `for (; k < Bound; ++k)`, and other constant steps of an `int`, if
/// no store to the same memory changes Bound.
const Expr *countOnDevice(Builder &B, const Stmt &Loop, const LoopSummary &Summary);
/// Turns the counted loops of the body, at any depth, into serial Fors.
void indexInnerLoops(const ParallelLoop &Loop, Nest &N);

/// Keeps an element in a variable while a For accumulates into it.
void promoteElements(const LoopIR &IR, Nest &N);

/// A copy with its own labels, and its own variables but for those it inherits and \p Results.
Stmts freshCopy(Builder &B, llvm::ArrayRef<Stmt> List, llvm::ArrayRef<Var *> Results);

/// Appends a loop of \p Counter from 0 to \p Count that LLVM unrolls.
void appendUnrolled(Builder &B, Stmts &List, Var *Counter, unsigned Count, Stmts Body);

const Expr *fitsIn31Bits(Builder &B, const Expr *Count);

} // namespace parloop

#endif
