// Where iterations are independent, a byte that is both written and read is so by one iteration.
// The order of the trace then tells which comes first, unless a loop whose iterations may depend on
// each other holds both accesses.
#include "runtime/memory/Inputs.h"

#include <utility>

namespace parloop::runtime {

using abi::Op;

namespace {

class Walker {
public:
  Walker(const abi::Plan &Plan, const Reach &Needed)
      : Plan(Plan), Needed(Needed), IsPassed(Plan.Accesses.size()), WrittenAt(Plan.Nodes.size()) {}

  RangeSet run() {
    for (const abi::Node &N : std::span(Plan.Nodes).subspan(Plan.SetupSize)) {
      if (N.Code == Op::Access)
        access(N.Imm, N.A);
      else if (N.Code == Op::End)
        close();
      else if (N.Code == Op::Assume || N.Code == Op::GridLoop)
        open(/*IsOrdered=*/N.Code == Op::GridLoop && N.Imm != 0 && !Needed.Independent[N.Imm]);
      else if (N.Code == Op::Loop || N.Code == Op::OpenLoop)
        open(/*IsOrdered=*/true);
    }
    return std::move(Inputs);
  }

private:
  struct Scope {
    bool IsOrdered;
    std::vector<abi::NodeId> Addresses = {};
  };

  void open(bool IsOrdered) {
    Scopes.push_back({IsOrdered});
    OrderedLoops += IsOrdered;
  }

  void close() {
    for (abi::NodeId Address : Scopes.back().Addresses)
      WrittenAt[Address] = 0;
    OrderedLoops -= Scopes.back().IsOrdered;
    Scopes.pop_back();
    if (OrderedLoops == 0)
      Written |= std::exchange(Pending, {});
  }

  void access(std::size_t Index, abi::NodeId Address) {
    const abi::Access &A = Plan.Accesses[Index];
    const Extent &Where = Needed.Extents[Index];
    bool IsPlain = !Where.IsOpen && !A.IsAtomic && !Plan.Bases[A.Base].IsScratch;
    if (A.Kind == abi::AccessKind::Write) {
      if (!IsPlain || !Where.Exact)
        return;
      IsPassed[Index] = true;
      if (std::ranges::all_of(Where.Partners, [&](std::uint32_t Other) { return IsPassed[Other]; }))
        (OrderedLoops == 0 ? Written : Pending) |= Where.Cover;
      if (WrittenAt[Address] == 0) {
        WrittenAt[Address] = A.Size;
        Scopes.back().Addresses.push_back(Address);
      }
    } else if (!IsPlain) {
      Inputs |= Needed.coverOf(Plan, Index);
    } else if (WrittenAt[Address] < A.Size) {
      Inputs |= Where.MayConflict ? Where.Cover : Where.Cover - Written;
    }
  }

  const abi::Plan &Plan;
  const Reach &Needed;
  std::vector<Scope> Scopes = {{false}};
  unsigned OrderedLoops = 0;
  std::vector<bool> IsPassed; ///< By access.
  /// By the node of an address: how many bytes the open scopes have written there.
  std::vector<std::uint32_t> WrittenAt;
  /// What has been written before all later accesses, and what will be once the ordered loops end.
  RangeSet Written, Pending;
  RangeSet Inputs;
};

} // namespace

RangeSet findInputs(const abi::Plan &Plan, const Reach &Needed) {
  return Walker(Plan, Needed).run();
}

} // namespace parloop::runtime
