#ifndef PARLOOP_COMPILER_IR_COMBINER_H
#define PARLOOP_COMPILER_IR_COMBINER_H

#include "compiler/ir/Expr.h"

#include <optional>

namespace parloop {

/// How an atomic update or a reduction combines two values. On floats, Min and Max are `fmin` and
/// `fmax`, while Lower and Higher take the new value if it compares so. Set just takes it.
enum class Combiner : uint8_t { Add, Mul, And, Or, Xor, Min, Max, Lower, Higher, Set };

struct CombinerInfo {
  llvm::StringLiteral Name;
  /// What the user would call the result.
  llvm::StringLiteral Noun;
  /// The arithmetic operation that it is, if any. Those have an identity.
  std::optional<Op> Operation;
  /// Combining a value twice is the same as combining it once.
  bool IsIdempotent;
};

CombinerInfo infoOf(Combiner Combine);

constexpr bool isMinimum(Combiner C) { return C == Combiner::Min || C == Combiner::Lower; }
/// Whether the first of two equal floats stays, which matters for zeros of either sign.
constexpr bool keepsFirst(Combiner C) { return C == Combiner::Lower || C == Combiner::Higher; }
constexpr bool isSumOrProduct(Combiner C) { return C == Combiner::Add || C == Combiner::Mul; }
/// Whether the result of combining values of type \p Ty depends on their order.
constexpr bool rounds(Combiner C, Type Ty) { return isFloat(Ty) && isSumOrProduct(C); }

} // namespace parloop

#endif
