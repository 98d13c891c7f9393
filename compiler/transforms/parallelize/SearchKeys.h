#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_SEARCHKEYS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_SEARCHKEYS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// A variable that holds the value to beat, where the loop has none that always does.
struct SearchKey {
  Var *Variable;
  const Expr *Initial;
  Var *Owner; ///< The user's variable, for messages.
};

/// Rewrites these as `if (a[i] > key) { key = a[i]; ... }`:
///
///   if (a[i] > a[best]) best = i;
///   if (best < 0 || a[i] > top) top = a[i], best = i;
///
/// In the second, the key starts as the worst value there is. An exit covers a candidate that
/// cannot beat that, and one that would leave the record looking empty.
std::vector<SearchKey> addSearchKeys(LoopIR &IR);

} // namespace parloop

#endif
