// Where the accesses and the loops of a nest's body are, and what their addresses look like.
#ifndef PARLOOP_COMPILER_TRANSFORMS_NEST_SURVEY_H
#define PARLOOP_COMPILER_TRANSFORMS_NEST_SURVEY_H

#include "compiler/transforms/nest/Nest.h"

namespace parloop {

/// The loops around a statement, outermost first.
using LoopPath = llvm::SmallVector<const Stmt *, 4>;

/// Formulas that also see through loads from what the loop never writes.
Formulas formulasFor(const LoopIR &IR);

/// It points into the body, which must outlast it unchanged.
class Survey {
public:
  struct Touch {
    const Expr *Place;
    const Stmt *By;
    bool Writes;
    /// With formulas in place of variables, as far as there are any.
    const Expr *Offset;
    LoopPath Around;

    /// Whether it is an update that may swap places with others.
    bool commutes() const;
  };

  Survey(const LoopIR &IR, llvm::ArrayRef<Nest::Level> Levels, llvm::ArrayRef<Stmt> Body);

  /// The count of \p For, with formulas in place of variables.
  const Expr *countOf(const Stmt &For) const { return Counts.lookup(&For); }
  /// An invariant that is probably the largest value of that; null if there is no good guess.
  const Expr *longestOf(const Stmt &For) const { return Longest.lookup(&For); }
  /// What holds on entering \p For.
  const Formulas &knownAt(const Stmt &For) const { return Entries.find(&For)->second; }
  /// Whether \p E reads a variable that changes, and is not the index of a level or of a For.
  bool isOpaque(const Expr *E) const {
    return E->is(Op::Read) && !E->Invariant && !Indices.contains(E->Variable);
  }

  /// A guess at whether the launch will find that no two iterations conflict in \p Mem, taking the
  /// iterations of \p Loops with the same index for one. Unless \p Alone, they must not conflict
  /// with what lies outside those loops either.
  enum class Guess : uint8_t { Independent, Dependent, Unknown };
  Guess guess(llvm::ArrayRef<const Stmt *> Loops, const Memory *Mem, bool Alone) const;

  /// In order of execution, those of private arrays too.
  std::vector<Touch> Touches;
  /// The statements that change anything beyond variables and private arrays.
  llvm::MapVector<const Stmt *, LoopPath> Effects;
  llvm::MapVector<const Stmt *, LoopPath> Loops;

private:
  void visit(llvm::ArrayRef<Stmt> List, Formulas Known, const LoopPath &Around);
  const Expr *guessLongest(const Expr *Count, const LoopPath &Around) const;

  Builder &B;
  llvm::ArrayRef<Nest::Level> Levels;
  std::vector<Var *> Results;
  llvm::DenseSet<const Var *> Indices;
  llvm::DenseMap<const Stmt *, const Expr *> Counts, Longest;
  llvm::DenseMap<const Stmt *, Formulas> Entries;
};

/// Whether \p Loop is over the components of a point or a pixel, and so is better unrolled.
bool isUnrolled(const Stmt &Loop);

/// A count as the test that it is not 0, and its value in that case. A launch can follow those.
std::pair<const Expr *, const Expr *> splitCount(Builder &B, const Expr *Count);

/// The larger of two invariant counts.
const Expr *largerOf(Builder &B, const Expr *X, const Expr *Y);

/// The variables that each For of \p Body leaves for later statements, by its label. \p Results
/// are never among them.
llvm::DenseMap<unsigned, llvm::SmallVector<Var *>>
findLoopResults(Builder &B, llvm::ArrayRef<Stmt> Body, llvm::ArrayRef<Var *> Results);

} // namespace parloop

#endif
