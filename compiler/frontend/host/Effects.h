#ifndef PARLOOP_COMPILER_FRONTEND_HOST_EFFECTS_H
#define PARLOOP_COMPILER_FRONTEND_HOST_EFFECTS_H

#include "compiler/frontend/host/Updates.h"
#include "compiler/frontend/lower/MarkedLoop.h"
#include "compiler/ir/Refusal.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

#include <set>

namespace parloop::host {

/// One use of memory from outside the loop.
struct Access {
  enum Kind : uint8_t {
    Read,
    Overwrite, ///< Nothing of the old value is used, or left.
    Modify,
    Lend, ///< A function that cannot be followed may change it.
  };

  Place At;
  Kind Does = Read;
  /// For messages: the nearest expression of the user's.
  const Expr *Where = nullptr;
  /// The lvalue, if the access is made by the loop itself and not by a function that it calls.
  const Expr *Via = nullptr;
  /// The update whose target or companion it is.
  const Update *Part = nullptr;
  bool IsCompanion = false;
  /// It may see a value from before the iteration.
  bool IsExposed = false;
  bool IsConditional = false, IsInTest = false;
  /// Lend: another argument of the call depends on the iteration.
  bool CallVaries = false;
  /// It is all that is known of what a function does with an argument.
  bool IsOpaque = false;
  /// Overwrite: by a string, after whose end the old bytes stay.
  bool IsText = false;
  /// It covers a constant number of bytes.
  bool HasFixedLength = false;
};

inline Site siteOf(const Expr *E) { return E ? toSite(E->getSourceRange()) : Site(); }
inline Site siteOf(const Access &A) { return siteOf(A.Where); }

/// What a symbol of a Number stands for.
struct Symbol {
  /// The integer that has this value when the loop starts.
  std::optional<Place> Source = {};
  /// The first and the last value of an inner loop's counter.
  std::optional<std::pair<Number, Number>> Range = {};
};

struct Counter {
  Place At;
  /// What changes it, other than in the loop's test.
  llvm::SmallVector<const Expr *, 1> Steps;
};

/// Something that only a promise can vouch for.
struct Doubt {
  std::string Clause;
  Site Where;
};

/// All that can be seen of what one iteration does.
struct Effects {
  Outcome Refused;
  /// If set, the subject of the refusal is its whole cause, since devices have no such reason.
  std::string Hint;
  std::optional<Doubt> FirstDoubt;
  std::vector<Access> Accesses;
  std::vector<Counter> Counters;
  std::vector<Symbol> Symbols = {Symbol()};
  std::map<const Stmt *, std::optional<Update>> Updates;
  /// Those that are statements of the loop itself.
  llvm::DenseSet<const Update *> OwnUpdates;
  /// Those whose target decides whether something is done, and whether something is read. A chunk
  /// does not know the whole loop's value, and would decide otherwise.
  llvm::DenseSet<const Update *> DecideEffects, DecideReads;
  /// The outside variables that the loop or its header names.
  llvm::DenseSet<const clang::ValueDecl *> Named;
  /// The keys of the places that every iteration overwrites.
  std::set<std::string> AlwaysSet;
  /// The calls in the loop itself that print or read, and with true those that end the process.
  llvm::MapVector<const Expr *, bool> Turns;
  /// Where it may throw for another reason than a lack of memory.
  const Expr *Throws = nullptr;
  /// Where it divides an integer by one that differs between iterations.
  const Expr *Divides = nullptr;
  /// The first thing that may never end, and that may fault, on values which the original loop
  /// never gets to.
  std::optional<Doubt> MayHang, MayFault;
  /// The elements whose subscripts nothing checks, but which a launch could.
  std::vector<Access> Unchecked;
  /// The calls of `[]` that may add a key to a shared map, and the maps.
  llvm::MapVector<const Expr *, Access> Lookups;
  /// The pointers to the files that it prints to.
  std::vector<Place> Streams;
  /// A call of `omp_get_thread_num`, which gives the same on all threads.
  const Expr *ThreadNumber = nullptr;
  bool CallsOpenMP = false;
  /// It may hand that number to what cannot be followed.
  bool MayPassNumber = false;
  bool Aborts = false, Exits = false, Synchronizes = false, HasMarks = false;
  /// It has no loop, and no call whose length is unknown.
  bool IsLight = true;
};

/// Follows the calls that it can, and treats the library's by their types. With \p MayPrint, C's
/// output is no doubt where it can be kept in order.
Effects findEffects(const MarkedLoop &Marked, bool MayPrint);

/// Whether the places with these keys cover \p At.
bool isCovered(const Place &At, const std::set<std::string> &Keys);

} // namespace parloop::host

#endif
