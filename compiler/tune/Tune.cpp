#include "compiler/tune/Tune.h"

#include "compiler/tune/Layouts.h"

using namespace llvm;

namespace parloop {

/// A longer body has enough to do in each thread, and would take long to compile twice.
static constexpr unsigned MaxTunedCost = 2000;

std::vector<Variant> tuneKernel(Kernel &K, const Expr *First, const Expr *End) {
  auto IsPaged = [](const auto &Base) { return Base.first->Space == Memory::Kind::Paged; };
  if (K.Speculates || any_of(K.bases(), IsPaged) || costOf(K.Body) > MaxTunedCost)
    return {};
  std::vector<Variant> Variants;
  auto Add = [&](std::optional<Variant> Made) {
    if (Made && !Made->Applies->isConst(0))
      Variants.push_back(std::move(*Made));
    return Made.has_value();
  };

  Nest Plain = flattenGrid(K, First, End), Indexed = Plain;
  indexInnerLoops(K, Indexed);
  promoteElements(K, Indexed);
  Add(tileContraction(K, Indexed));
  Add(formTeams(K, Indexed, /*WideLoads=*/true));
  Add(formTeams(K, Indexed, /*WideLoads=*/false));
  if (!Variants.empty())
    return Variants;
  // A flat loop is nearly always aligned, but a row's length is the user's choice.
  if (!Add(spreadIterations(K, Plain, /*WideAccesses=*/true)) || Plain.Levels.size() > 1)
    Add(spreadIterations(K, Plain, /*WideAccesses=*/false));
  return Variants;
}

} // namespace parloop
