#include "compiler/transforms/Pipeline.h"

#include "compiler/transforms/Overflow.h"
#include "compiler/transforms/parallelize/Parallelize.h"
#include "compiler/transforms/search/Search.h"
#include "compiler/transforms/simplify/ExpandRecursion.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

static Outcome checkRecords(LoopIR &IR) {
  for (const Reduction &R : IR.Reductions)
    if (8 * (R.Variables.size() + 1) > MaxReductionBytes)
      return Refusal{Reason::TooManyValues, R.Variables.front()->Name};
  return std::nullopt;
}

/// Containers of containers inline to kernels that take minutes to compile. The host compiler
/// keeps their calls, and its code for them is faster too.
static Outcome simplifyIfShort(LoopIR &IR) {
  constexpr unsigned MostWithAllocation = 2000;
  if (Outcome Refused = simplifyLoop(IR))
    return Refused;
  unsigned Statements = 0;
  walk(IR.Body, [&](const Stmt &) { ++Statements; });
  // So far, only capacities are learned.
  if (Statements > MostWithAllocation && !IR.Learned.empty())
    return Refusal{Reason::TooLarge, std::to_string(MostWithAllocation)};
  return std::nullopt;
}

static void forwardStores(LoopIR &IR) {
  cleanUp(IR);
  // Floats rarely feed an address, but may feed the test of an exit. So their stores are forwarded
  // only if the loop has exits.
  forwardStores(IR.B, IR.Body, /*OfFloats=*/!IR.Exits.empty());
}

static constexpr Pass<LoopIR> OverPointers[] = {
    {"expand-recursion", expandRecursion},
    {"simplify", simplifyIfShort},
    {"limit-search", limitSearch},
    {"count-iterations", countIterations},
    {"remove-working-copies", removeWorkingCopies},
    // Before resolve-bases, which would take the initial value of a pointer variable for a base.
    {"find-reductions", findReductions},
};

/// Between the two lists, and only for the flat form.
static constexpr StringLiteral FlattenPass = "flatten-rows";

static constexpr Pass<LoopIR> Passes[] = {
    {"confine-subscripts", confineSubscripts},
    {"resolve-bases", resolveBases},
    {"forward-stores", forwardStores},
    {"find-updates", findUpdates},
    {"privatize-arrays", privatizeArrays},
    // After the two above, each of which removes a kind of dependence.
    {"refuse-plain-dependences", refusePlainDependences},
    {"group-bits", groupBits},
    {"check-records", checkRecords},
    {"locate-match", locateMatch},
    {"join-inner-loops", joinInnerLoops},
    // After join-inner-loops, since any grid level may have a pivot.
    {"skip-pivots", skipPivots},
    {"scale-reductions", scaleReductions},
    {"fuse-sums", fuseSums},
    {"share-loads", shareLoads},
    {"pool-arrays", poolArrays},
    {"number-accesses", numberAccessesAndExits},
};

Outcome parallelize(LoopIR &IR, PassRunner &Runner, FlatRows *Flat) {
  Outcome Refused = Runner.run(OverPointers, IR);
  if (Flat && !Refused) {
    *Flat = flattenRows(IR);
    Refused = Runner.finishLoop(FlattenPass, std::nullopt);
    if (Flat->Tables.empty())
      return Refused;
  }
  return Refused ? Refused : Runner.run(Passes, IR);
}

std::vector<StringRef> neutralPassNames() {
  std::vector<StringRef> Names = namesOf(OverPointers);
  Names.push_back(FlattenPass);
  append_range(Names, namesOf(Passes));
  return Names;
}

} // namespace parloop
