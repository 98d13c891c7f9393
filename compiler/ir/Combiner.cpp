#include "compiler/ir/Combiner.h"

namespace parloop {

CombinerInfo infoOf(Combiner Combine) {
  switch (Combine) {
  case Combiner::Add:
    return {"add", "sum", Op::Add, false};
  case Combiner::Mul:
    return {"mul", "product", Op::Mul, false};
  case Combiner::And:
    return {"and", "and", Op::And, true};
  case Combiner::Or:
    return {"or", "or", Op::Or, true};
  case Combiner::Xor:
    return {"xor", "xor", Op::Xor, false};
  case Combiner::Min:
    return {"min", "minimum", std::nullopt, true};
  case Combiner::Max:
    return {"max", "maximum", std::nullopt, true};
  case Combiner::Lower:
    return {"lower", "minimum", std::nullopt, true};
  case Combiner::Higher:
    return {"higher", "maximum", std::nullopt, true};
  case Combiner::Set:
    return {"set", "value", std::nullopt, true};
  }
  llvm_unreachable("not a combiner");
}

} // namespace parloop
