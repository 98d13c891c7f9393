// The partial results of reductions, on any device: how they start, merge and become the result.
#ifndef PARLOOP_COMPILER_TRANSFORMS_PARTIALS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARTIALS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Gives the state of \p R the values of a partial result that has no iteration yet.
void startPartial(Builder &B, const Reduction &R, Stmts &Out);

/// Gives each variable of another partial result's state.
using OtherPartial = llvm::function_ref<const Expr *(Var *)>;
/// Whether the keys that \p Other gives beat those of the Search \p R, or else are equal and \p
/// IfEqual holds.
const Expr *beatsRecord(Builder &B, const Reduction &R, OtherPartial Other, const Expr *IfEqual);
enum class MergeOrder : uint8_t {
  Any,        ///< Reduction::ChangedAt holds positions, which settle ties.
  Sequential, ///< The other one comes later, and its ChangedAt only says whether it has changed.
};
void mergePartial(Builder &B, const Reduction &R, OtherPartial Other, MergeOrder Order, Stmts &Out);

/// Once all partial results are merged, stores the values after the loop in the \p Status buffer.
void reportResult(const LoopIR &IR, const Reduction &R, Memory *Status, Stmts &Out);

/// The place of \p V in an array of \p Records, each with a word for all the state of all
/// reductions.
const Expr *recordWord(const LoopIR &IR, Memory *Records, const Expr *Record, const Var *V);
unsigned recordWords(const LoopIR &IR);

} // namespace parloop

#endif
