#include "runtime/execute/Loop.h"
#include "runtime/check/Reasons.h"
#include "runtime/memory/Trial.h"
#include "runtime/support/HostMemory.h"

namespace parloop::runtime {

namespace {

/// Asks the kernel about a speculative cell only if no earlier cell of this launch shares its page.
class HostCellReader final : public CellReader {
public:
  HostCellReader(const void *Slots, Residency &Data, Cause Reason) : Data(Data), Reason(Reason) {
    remember(addressOf(Slots));
    remember(addressOf(this));
  }

  std::uint64_t read(std::uint64_t Address, unsigned Size, bool Speculative) override {
    std::uint64_t Last = Address + Size - 1, Bits = 0;
    if (Speculative && !(isKnown(Address) && isKnown(Last)) && !isReadable({Address, Last + 1}))
      return 0;
    if (Speculative && Last < Address)
      return 0;
    remember(Address);
    if (Data.stale().overlaps(ByteRange{Address, Last + 1}))
      Data.claim(ByteRange{Address, Last + 1}, Intent::Read, Reason);
    copyBytes(reinterpret_cast<char *>(&Bits), pointerTo(Address), Size);
    return Bits;
  }

private:
  bool isKnown(std::uint64_t Address) const {
    std::uint64_t Page = Address / HostPageSize;
    return Page != 0 && Pages[Page % Pages.size()] == Page;
  }
  void remember(std::uint64_t Address) {
    Pages[Address / HostPageSize % Pages.size()] = Address / HostPageSize;
  }

  Residency &Data;
  Cause Reason;
  std::array<std::uint64_t, 16> Pages = {};
};

} // namespace

static bool computesFloats(const abi::Plan &Plan) {
  return Plan.UsesFloat || Plan.UsesDouble ||
         std::ranges::any_of(Plan.Nodes, abi::isFloat, &abi::Node::Ty);
}

static bool reportsStatus(const abi::Plan &Plan) {
  return !Plan.Finish.Name.empty() ||
         std::ranges::count(Plan.Main.Params, abi::ParamKind::Status, &abi::Param::Kind) != 0;
}

static std::vector<abi::NodeId> inspectorInputs(const abi::Plan &Plan) {
  std::vector<abi::NodeId> Inputs;
  for (abi::Param P : Plan.Inspector.Params) {
    if (P.Kind == abi::ParamKind::Scalar)
      Inputs.push_back(P.Index);
    else if (P.Kind == abi::ParamKind::Offset && !Plan.Bases[P.Index].Paged)
      Inputs.push_back(Plan.Bases[P.Index].Address);
  }
  return Inputs;
}

static std::vector<abi::NodeId> variantInputs(const abi::Plan &Plan) {
  std::vector<abi::NodeId> Inputs;
  for (const abi::Variant &Tuned : Plan.Variants) {
    Inputs.push_back(Tuned.Applies);
    if (Tuned.HasLength)
      Inputs.push_back(Tuned.Length);
  }
  return Inputs;
}

Loop::Loop(abi::Plan Decoded, LoopRecord &Record)
    : Plan(std::move(Decoded)), ComputesFloats(computesFloats(Plan)),
      ReportsStatus(reportsStatus(Plan)), InspectorInputs(inspectorInputs(Plan)),
      VariantInputs(variantInputs(Plan)), Record(Record), Inputs(traceInputs(Plan)) {
  Inputs.insert(Inputs.end(), Plan.Grid.begin(), Plan.Grid.end());
}

bool Loop::evaluate(std::uint64_t *Slots, Residency &Data) {
  HostCellReader Reader(Slots, Data, {Plan.File, Plan.Line, "scalar read by the launch"});
  return evaluateSetup(Plan, Slots, Reader, Values);
}

static std::string findRefusal(const abi::Plan &Plan, const Findings &Found) {
  if (!Found.OverlappingCells.empty())
    return explainOverlappingCells(Plan, Found.OverlappingCells[0]);
  if (auto Proved = std::ranges::find_if(Found.Conflicts, &Conflict::Proved);
      Proved != Found.Conflicts.end())
    return explainConflict(Plan, *Proved);
  if (!Plan.Inspector.Name.empty())
    return {};
  // An unbounded access conflicts with everything, and a promise would not let it run.
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (!Found.Footprints[I].Bounded)
      return explainUnbounded(Plan.Accesses[I]);
  return Found.Conflicts.empty() ? "" : explainConflict(Plan, Found.Conflicts[0]);
}

std::vector<std::uint64_t> Loop::valuesOf(std::span<const abi::NodeId> Nodes) const {
  std::vector<std::uint64_t> Result;
  for (abi::NodeId Id : Nodes)
    Result.push_back(Values[Id]);
  return Result;
}

bool Loop::isChecked() const {
  return std::ranges::any_of(Recent, [&](const Verdict &V) { return hasValues(Inputs, V.Key); });
}

Verdict &Loop::check() {
  constexpr std::size_t MostRemembered = 64;
  auto Known =
      std::ranges::find_if(Recent, [&](const Verdict &V) { return hasValues(Inputs, V.Key); });
  if (Known != Recent.end()) {
    Recent.splice(Recent.begin(), Recent, Known);
    return Recent.front();
  }

  Verdict New;
  New.Key = valuesOf(Inputs);
  New.Found = checkLaunch(Plan, Values);
  New.Refusal = findRefusal(Plan, New.Found);
  if (Recent.size() == MostRemembered)
    Recent.pop_back();
  return Recent.emplace_front(std::move(New));
}

void Loop::storeOutputs(std::span<const std::uint64_t> Status, Residency &Data) const {
  for (const abi::Output &Out : Plan.Outputs) {
    const abi::Node &Load = Plan.Nodes[Out.Load];
    unsigned Size = abi::sizeOf(Load.Ty);
    std::uint64_t Bits = Out.FromDevice ? Status[Out.Source] : Values[Out.Source];
    if (Data.Withheld)
      Data.Withheld->Outputs.push_back(Bits);
    if (Data.Withheld || (Bits ^ Values[Out.Load]) << (64 - 8 * Size) == 0)
      continue;
    ByteRange Cell = {Values[Load.A], Values[Load.A] + Size};
    if (Data.present().overlaps(Cell))
      Data.claim(Cell, Intent::Overwrite, {Plan.File, Plan.Line, "scalar written by the launch"});
    copyBytes(pointerTo(Cell.Begin), reinterpret_cast<const char *>(&Bits), Size);
  }
}

} // namespace parloop::runtime
