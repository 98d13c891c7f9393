#include "runtime/execute/Loop.h"
#include "runtime/check/Reasons.h"

#include <utility>

namespace parloop::runtime {

std::vector<std::uint64_t> valuesOf(const SetupValues &Values, std::span<const abi::NodeId> Nodes) {
  std::vector<std::uint64_t> Result(Nodes.size());
  std::ranges::transform(Nodes, Result.begin(), [&](abi::NodeId Id) { return Values[Id]; });
  return Result;
}

static bool computesFloats(const abi::Plan &Plan) {
  return Plan.UsesFloat || Plan.UsesDouble ||
         std::ranges::any_of(Plan.Nodes, abi::isFloat, &abi::Node::Ty);
}

Loop::Loop(abi::Plan Decoded, LoopRecord &Record)
    : Plan(std::move(Decoded)), ComputesFloats(computesFloats(Plan)),
      HasResults(Plan.StatusWords > 1), Record(Record), Learned(Plan.Learned),
      Inputs(traceInputs(Plan)), Checker(Plan) {
  Inputs.insert(Inputs.end(), Plan.Grid.begin(), Plan.Grid.end());
}

void Loop::addFlatForm(abi::FlatForm Form) {
  // It is given what is learned about this form.
  auto AreAlike = [](const auto &X, const auto &Y, auto Place) {
    return std::ranges::equal(X, Y, [&](const auto &A, const auto &B) {
      return A.Name == B.Name && A.*Place == B.*Place;
    });
  };
  if (Form.Plan.Learned != Plan.Learned ||
      !AreAlike(Form.Plan.Capacities, Plan.Capacities, &abi::Capacity::Bytes) ||
      !AreAlike(Form.Plan.Rehearsals, Plan.Rehearsals, &abi::Rehearsal::FirstResult))
    return;
  Flat = std::make_unique<Loop>(std::move(Form.Plan), Record);
  Tables = std::move(Form.Tables);
  RowsMayMove = Form.RowsMayMove;
}

bool Loop::runsOn(abi::Target Where) const {
  return std::ranges::count(Plan.Strategies, Where, &abi::Strategy::Target) != 0;
}

static std::string findRefusal(const abi::Plan &Plan, const Findings &Found) {
  if (Found.SureExit)
    return Plan.Exits[*Found.SureExit];
  if (!Found.OverlappingCells.empty())
    return explainOverlappingCells(Plan, Found.OverlappingCells[0]);
  if (auto Proved = std::ranges::find_if(Found.Conflicts, &Conflict::Proved);
      Proved != Found.Conflicts.end())
    return explainConflict(Plan, *Proved);
  if (Plan.hasInspector())
    return {};
  // An unbounded access conflicts with everything, and a promise would not let it run.
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (!Found.Footprints[I].Bounded)
      return explainUnbounded(Plan.Accesses[I]);
  return Found.Conflicts.empty() ? "" : explainConflict(Plan, Found.Conflicts[0]);
}

bool Loop::isLatest(const SetupValues &Values) const {
  return !Verdicts.empty() && hasValues(Values, Inputs, *Verdicts.latest().first);
}

bool Loop::isChecked(const SetupValues &Values) const {
  return isLatest(Values) || Verdicts.contains(valuesOf(Values, Inputs));
}

bool Loop::isRecurring(const SetupValues &Key) {
  constexpr std::size_t Remembered = 4096;
  Misses.resize(Remembered);
  std::size_t Hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char *>(Key.data()), std::span(Key).size_bytes()});
  auto Tag = static_cast<std::uint16_t>(Hash / Remembered);
  return std::exchange(Misses[Hash % Remembered], Tag) == Tag;
}

std::shared_ptr<Verdict> Loop::check(const SetupValues &Values) {
  if (isLatest(Values))
    return *Verdicts.latest().second;
  SetupValues Key = valuesOf(Values, Inputs);
  if (std::shared_ptr<Verdict> *Known = Verdicts.find(Key))
    return *Known;

  auto New = std::make_shared<Verdict>(Checker.check(Values));
  New->Refusal = findRefusal(Plan, New->Found);
  // A verdict grows with the accesses. This keeps a loop's to a few megabytes.
  if (Verdicts.size() == Room && isRecurring(Key) &&
      Room < std::min<std::size_t>(8192 / (Plan.Accesses.size() + 1), 1024))
    ++Room;
  if (Verdicts.size() == Room)
    Verdicts.takeOldest();
  return Verdicts.use(std::move(Key)) = std::move(New);
}

} // namespace parloop::runtime
