#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_EXPANDRECURSION_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_EXPANDRECURSION_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Turns each recursive function into a loop. A call pushes the variables that are needed after it
/// and starts the body again, and the end of the body goes to where the last call was made:
///
///   if (n) {                 for (;;) {
///     f(n - 1);                if (resume == 1) goto after;
///     g(n);                    if (!n) goto end;
///   }                          stack[depth++] = n; n = n - 1; continue;
///                            after:
///                              n = stack[depth]; g(n);
///                            end:
///                              if (!depth) break;
///                              --depth; resume = 1;
///                            }
///
/// A tail call pushes nothing, even if an integer is added to its result, and neither is an
/// argument pushed that every call passes on as it is. A call that finds the stack full exits.
///
/// Ensures: no Call is left.
void expandRecursion(LoopIR &IR);

} // namespace parloop

#endif
