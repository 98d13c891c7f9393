// The sums and products of floats whose order the contract leaves free.
#ifndef PARLOOP_COMPILER_ANALYSIS_SUMS_H
#define PARLOOP_COMPILER_ANALYSIS_SUMS_H

#include "compiler/ir/Kernel.h"

#include <optional>

namespace parloop {

/// Whether the result of combining values of type \p Ty depends on their order.
bool rounds(Combiner Combine, Type Ty);

/// Whether an inner loop or an update may combine its values in any order. A product of floats may
/// not, since a part of it soon leaves the range in which the whole stays.
bool mayReorder(const Kernel &K, Combiner Combine, Type Ty);

/// The variable or the element that \p S gives a float, as an expression; or null.
const Expr *floatSetBy(Builder &B, const Stmt &S);

/// Add or Mul, if \p Loop does nothing else with \p Old, a variable or an element. A compensated
/// sum reads it as well. So, for all that is known, does a load that may be of the same element.
std::optional<Combiner> plainCombiner(Builder &B, const Stmt &Loop, const Expr *Old);

} // namespace parloop

#endif
