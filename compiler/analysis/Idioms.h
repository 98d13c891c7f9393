#ifndef PARLOOP_COMPILER_ANALYSIS_IDIOMS_H
#define PARLOOP_COMPILER_ANALYSIS_IDIOMS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// A dependence that the library has a function for.
struct Idiom {
  enum class Kind : uint8_t {
    InclusiveScan, ///< `s += a[i]; b[i] = s`, or `a[i] += a[i - 1]`
    ExclusiveScan, ///< `b[i] = s; s += a[i]`
    Filter,        ///< `if (p) out[k++] = x`, or `if (p) v.push_back(x)`
  } Is;
  Combiner Combine = Combiner::Add;
};

/// What the loop \p IR, as it was refused for \p Why, seems to compute. It is only a guess.
std::optional<Idiom> findIdiom(const LoopIR &IR, const Refusal &Why);

} // namespace parloop

#endif
