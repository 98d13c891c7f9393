// Decides whether a loop can run on the host's cores as the host compiler builds it.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_HOSTBODY_H
#define PARLOOP_COMPILER_FRONTEND_HOST_HOSTBODY_H

#include "compiler/frontend/host/Effects.h"
#include "compiler/frontend/lower/LocalVariables.h"
#include "compiler/ir/LoopOptions.h"

#include "llvm/ADT/SetVector.h"

namespace parloop::host {

/// Something from outside that the loop writes, and of which each chunk gets its own.
struct Variable {
  enum Role : uint8_t {
    Counter,
    Temporary, ///< It keeps the value that it was last given.
    Reduction, ///< Of a number, or of each element of an array.
    Companion, ///< It is assigned along with a minimum or a maximum.
    /// A container that each iteration starts afresh. The last chunk uses the program's own.
    Container,
    /// The elements of a vector, of which each chunk gets a copy.
    Elements,
  };

  /// Whether its bits depend on the chunks.
  bool rounds() const;

  Role Is;
  Place At;
  /// All that names it in the loop.
  llvm::SetVector<const Expr *> Spellings = {};
  /// Counter: its steps. Temporary: the lvalues that assign it, unless some are out of sight.
  /// A minimum or a maximum: its assignments.
  llvm::SetVector<const Expr *> Changes = {};
  const Update *How = nullptr;
  /// Reduction: the type of the numbers.
  QualType Element = {};
  /// Nothing reads what it holds before or after the loop.
  bool IsDead = false;
};

/// The memory that some access stays within.
struct Region {
  /// An object, or any element of an array or of a vector.
  Place Within;
  /// For a pointer: its subscripts lie between the least and the greatest of these.
  std::vector<Number> Corners = {};
};

/// A launch must find the two apart.
struct Hazard {
  Region First, Second;
  std::string Clause;
};

struct HostBody {
  Effects Seen;
  std::vector<Variable> Variables;
  /// The lvalues that are updated atomically, and those that are saved before they are written.
  llvm::SetVector<const Expr *> Atomic, Saved;
  std::vector<Hazard> Hazards;
  bool TestChangesCounter = false;
  /// It may throw an exception that the program goes on from.
  bool MayBeCaught = false;
  /// What no promise can make up for, and otherwise the first thing that needs one.
  Outcome Refused;
  std::optional<Doubt> Unchecked;
};

/// Sorts what the loop writes into counters, temporaries, reductions and program data. Without the
/// promise, it also shows that no iteration touches the data that another writes.
HostBody analyzeBody(const MarkedLoop &Marked, LocalVariables &Locals, const LoopOptions &Options);

/// The second half of that, for the accesses to program \p Data.
void checkIndependence(const MarkedLoop &Marked, LocalVariables &Locals,
                       llvm::ArrayRef<const Access *> Data, bool StrictAliasing, HostBody &Body);

} // namespace parloop::host

#endif
