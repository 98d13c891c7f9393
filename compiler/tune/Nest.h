// A scheduled loop in the plain form from which the layouts start.
#ifndef PARLOOP_COMPILER_TUNE_NEST_H
#define PARLOOP_COMPILER_TUNE_NEST_H

#include "compiler/ir/Intrinsics.h"
#include "compiler/ir/Kernel.h"

namespace parloop {

/// Body runs once for each combination of the levels' indices, in any order.
struct Nest {
  struct Level {
    Var *Index;
    const Expr *Count;
    /// One step of a launch runs the iterations from First up to End, which are U32s. Only the
    /// marked loop is ever cut short.
    const Expr *First, *End;
  };

  llvm::SmallVector<Level, 3> Levels;
  /// Once indexed, a Grid in it is an inner loop that runs in order.
  Stmts Body;
  /// If set, each statement of Body runs only while this is true, as it is at first.
  Var *Active = nullptr;
  /// Every count fits in 31 bits.
  const Expr *Applies = nullptr;
  /// The labels of the indexed loops that have at most 2^32 iterations.
  llvm::DenseSet<unsigned> ShortLoops = {};
  bool Promoted = false;
};

/// \p First and \p End are the range of the marked loop.
Nest flattenGrid(Kernel &K, const Expr *First, const Expr *End);

/// Turns the counted loops at the top of the body into Grids, also from under a final branch.
void indexInnerLoops(Kernel &K, Nest &N);

/// Keeps an element in a variable while an indexed loop accumulates into it.
void promoteElements(Kernel &K, Nest &N);

/// Follows a list of statements, and knows the variables that are plain functions of others.
class Formulas {
public:
  explicit Formulas(Builder &B) : B(&B) {}

  void pass(const Stmt &S);
  /// Forgets what \p S assigns.
  void enter(const Stmt &S);
  const Expr *expand(const Expr *E) const;
  const Expr *of(const Var *V) const { return Known.lookup(V); }

private:
  Builder *B;
  llvm::DenseMap<const Var *, const Expr *> Known;
};

/// An access to program data in the body of a loop.
struct LoopAccess {
  const Expr *Place = nullptr;
  const Stmt *Writer = nullptr;
  /// In terms of the loop's index and of what the loop leaves alone; null if there is no such form.
  const Expr *Offset = nullptr;
  /// Every iteration makes it, once.
  bool Always = false;
};

/// In order of execution. \p Outside is what holds on entering \p Body.
std::vector<LoopAccess> accessesIn(llvm::ArrayRef<Stmt> Body, Formulas Outside);

/// How many bytes \p Offset is likely to move when \p Index grows by one, if that is a constant.
/// It ignores wrapping, so it is only for choices that are safe either way.
std::optional<int64_t> strideOf(Builder &B, const Expr *Offset, Var *Index);

/// About how many instructions it is.
unsigned costOf(llvm::ArrayRef<Stmt> List);

/// A copy with its own labels, and its own variables but for those it inherits and \p Results.
Stmts freshCopy(Builder &B, llvm::ArrayRef<Stmt> List, llvm::ArrayRef<Var *> Results);

/// Appends a loop of \p Counter from 0 to \p Count that the device's compiler unrolls.
void appendUnrolled(Builder &B, Stmts &List, Var *Counter, unsigned Count, Stmts Body);

/// A work-item function such as `get_local_id`, as U32.
const Expr *workItem(Builder &B, Intrinsic Function, unsigned Dimension);
Stmt barrier(Builder &B, Intrinsic Wait = Intrinsic::WaitForGroup);
const Expr *fitsIn31Bits(Builder &B, const Expr *Count);

} // namespace parloop

#endif
