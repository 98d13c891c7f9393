#ifndef PARLOOP_COMPILER_ANALYSIS_CLAIM_H
#define PARLOOP_COMPILER_ANALYSIS_CLAIM_H

#include "compiler/ir/Expr.h"

namespace parloop {

/// An abi::NestClaim whose values are still expressions.
struct Claim {
  struct Step {
    /// The first three open a scope. A Level or a Loop counts Index up to Value.
    enum Kind : uint8_t { Level, Loop, Assume, End, Access, Exit } Is;
    const Expr *Value = nullptr;
    Var *Index = nullptr;
    abi::NestClaim::Touch Touch = {};
  };

  /// Scopes may be left open at the end.
  std::vector<Step> Steps;
  unsigned GivenLevels = 0;
};

} // namespace parloop

#endif
