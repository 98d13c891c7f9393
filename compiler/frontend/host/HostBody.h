// Decides whether a loop can run on the host's cores as the host compiler builds it.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_HOSTBODY_H
#define PARLOOP_COMPILER_FRONTEND_HOST_HOSTBODY_H

#include "compiler/frontend/host/Addresses.h"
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
    /// A pointer to scratch. Each chunk but the last gets one to a copy.
    Buffer,
  };

  /// Whether its bits depend on the chunks.
  bool rounds() const;

  Role Is;
  Place At;
  /// All that names it in the loop.
  llvm::SetVector<const Expr *> Spellings = {};
  /// Counter: its steps. Temporary: the lvalues that assign it, unless some are out of sight.
  /// A minimum, a maximum or a sum that spills: its assignments.
  llvm::SetVector<const Expr *> Changes = {};
  const Update *How = nullptr;
  /// Reduction: the type of the numbers.
  QualType Element = {};
  /// Nothing reads what it holds before or after the loop.
  bool IsDead = false;
  /// A sum of floats that moves to a scaled-down one whenever it grows near overflow.
  bool Spills = false;
  /// Buffer: all that the loop uses of it.
  Region Extent = {};
};

/// A launch must find the two apart.
struct Hazard {
  Region First, Second;
  std::string Clause;
};

struct HostBody {
  void doubt(const llvm::Twine &Clause, Site Where) {
    Unchecked = Unchecked.value_or(Doubt{Clause.str(), Where});
  }

  Effects Seen;
  std::vector<Variable> Variables;
  /// The lvalues that are updated atomically, and those that are saved before they are written.
  llvm::SetVector<const Expr *> Atomic, Saved;
  /// The lookups in a map that are made under a lock.
  llvm::SetVector<const Expr *> Locked;
  std::vector<Hazard> Hazards;
  /// A launch must find that all of these are there.
  std::vector<Region> Extents;
  bool TestChangesCounter = false;
  /// It may throw an exception that the program goes on from.
  bool MayBeCaught = false;
  /// What no promise can make up for, and otherwise the first thing that needs one.
  Outcome Refused;
  std::optional<Doubt> Unchecked;
};

/// Sorts what the loop writes into counters, temporaries, reductions and program data. Without the
/// promise, it also shows that no iteration touches the data that another writes.
HostBody analyzeBody(const MarkedLoop &Marked, LocalVariables &Locals, const LoopOptions &Options,
                     bool MayPrint = false);

// The parts of that. Data is the accesses to program data.

/// The bytes behind \p Pointer that its \p Uses stay within, if the routine can work them out.
std::optional<Region> extentOf(const Place &Pointer, llvm::ArrayRef<const Access *> Uses,
                               const MarkedLoop &Marked, LocalVariables &Locals, Effects &Seen);
/// Whether \p Pointer leads to a block that only the loop uses, between its allocation and its end.
bool isBlank(const Place &Pointer, const MarkedLoop &Marked, LocalVariables &Locals,
             const VariableUses &LoopUses);

/// Iterations after one that throws or exits may have run. They must come to no harm, and be
/// undone.
void checkLeaving(const MarkedLoop &Marked, llvm::ArrayRef<const Access *> Data, HostBody &Body);
/// No promise holds for `a[i] = f(a[i - 1])`.
void checkNeighbours(llvm::ArrayRef<const Access *> Data, HostBody &Body);
void checkIndependence(const MarkedLoop &Marked, LocalVariables &Locals,
                       llvm::ArrayRef<const Access *> Data, bool StrictAliasing, HostBody &Body);

} // namespace parloop::host

#endif
