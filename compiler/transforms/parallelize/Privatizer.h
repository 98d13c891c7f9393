// The ways to give each iteration its own copy of an outside array. Each sees to it that nothing is
// read before it has been written or copied in, and that the original gets its last values.
#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_PRIVATIZER_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_PRIVATIZER_H

#include "compiler/analysis/Accesses.h"

namespace parloop {

/// An outside array whose addresses do not move with the marked loop.
struct ScratchArray {
  Memory *Mem;
  llvm::ArrayRef<AccessShape> Accesses;
  /// The program may look at it after the loop.
  bool KeepsValues;

  /// The size of its smallest access.
  unsigned granule() const;
};

// Each returns whether it has applied. \p T is the trace of the loop as it stands.

/// For an array that every iteration uses in the same way. The launch rehearses that, so the loop
/// has nothing to test.
bool privatizeByRehearsal(LoopIR &IR, const Trace &T, const ScratchArray &Array);
/// For one that a loop fills in order, however far. With \p OnlyIfCovered, the bounds of the loops
/// must suggest that all accesses stay within the fill.
bool privatizeByFill(LoopIR &IR, const Trace &T, const ScratchArray &Array, bool OnlyIfCovered);
/// For any other, with a flag for each element that has been written.
bool privatizeByFlags(LoopIR &IR, const ScratchArray &Array);

/// The label and the invariant count of each loop from the marked one inwards.
using LoopCounts = llvm::SmallVector<std::pair<unsigned, const Expr *>>;

/// Redirects the accesses of one array to a private copy.
class Privatizer {
public:
  Privatizer(const Privatizer &) = delete;
  Privatizer &operator=(const Privatizer &) = delete;
  virtual ~Privatizer() = default;

protected:
  Privatizer(LoopIR &IR, const ScratchArray &Array);

  /// Appends what comes before an access to \p Place at \p Offset, and returns its offset in the
  /// copy. \p Stored is null for a load.
  virtual const Expr *locate(const Expr *Place, const Expr *Offset, const Expr *Stored,
                             Stmts &Out) = 0;
  /// Appends what follows a store to \p Place, whose value is now in \p Own.
  virtual void follow(const Expr * /*Place*/, const Expr * /*Own*/, Stmts & /*Out*/) {}

  void redirectAll();
  /// Gives the copy the size of the original if that is small, and otherwise a capacity.
  void makeRoom();
  /// Requires makeRoom.
  void checkRoom(const Expr *Place, const Expr *Offset, Stmts &Out) const;
  /// An exit whose clause is \p Format, with the array for `{0}`.
  Stmt fault(const char *Format);
  static constexpr const char
      *OutOfBounds = "{0} is used outside its bounds",
      *ReadsUnwritten = "an iteration reads an element of {0} before writing it",
      *WritesUnevenly = "{0} is visible after the loop, and iterations write different parts of it";
  /// Counts the passes of \p Loops, and returns a Bool that holds in the last pass of them all.
  const Expr *isLastPass(const LoopCounts &Loops);
  Stmt setOriginal(const Expr *Place, const Expr *Offset, const Expr *Value) const;

  LoopIR &IR;
  Builder &B;
  const ScratchArray &Array;
  Memory *const Shared, *const Copy;
  const Site Where;

private:
  bool touches(const Expr *E) const;
  const Expr *inCopy(const Expr *Place, const Expr *Stored, Stmts &Out);
  const Expr *redirect(const Expr *E, Stmts &Out);
  void redirect(Stmt S, Stmts &Out);

  Stmt Outside, Overflow;
};

} // namespace parloop

#endif
