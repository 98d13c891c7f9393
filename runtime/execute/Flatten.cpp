#include "runtime/execute/Flatten.h"
#include "runtime/execute/Cost.h"
#include "runtime/execute/RowSpacing.h"

namespace parloop::runtime {
namespace {

/// What is known of the tables of the launches that share a verdict.
struct Flattening : Memo {
  /// Rows that are ragged or strewn about tend to stay so, and a look costs time for each.
  bool IsHopeless = false, SuitsNoCpu = false;
  std::shared_ptr<const RowSpacing> Rows;
  /// Those of the last launch, and the cached verdict of which Checked is a copy. What executors
  /// keep in that holds only for these Rows.
  SetupValues Values;
  std::shared_ptr<Verdict> Original, Checked;
  bool IsSafe = false;

  /// While it has this version, the entries are as Rows found them.
  std::shared_ptr<Answer> Unchanged;
  std::uint64_t Version = 0, Owner = 0;
};

} // namespace

static Request requestLike(const Request &Call) {
  Request Flat(*Call.Marked.Flat, Call.Slots, Call.Data, Call.CallerIsChecked);
  Flat.IsDescribed = Call.IsDescribed;
  Flat.IsTimed = Call.IsTimed;
  Flat.SecondsToBeat = Call.SecondsToBeat;
  Flat.WantsInterruption = Call.WantsInterruption;
  return Flat;
}

static bool isCurrent(const Flattening &Known, const Request &Call) {
  if (!Known.Rows)
    return false;
  bool IsWatched = Known.Unchanged && Known.Unchanged->Version == Known.Version &&
                   Known.Owner == Call.Data.state().Owner;
  return IsWatched || Known.Rows->isCurrent(Call);
}

static bool suitsCpu(const Request &Flat, const RowSpacing &Rows, bool Always) {
  // One thread compares the entries, and all must copy the rows that move, in and out.
  constexpr std::uint64_t TicksPerRow = 32 * abi::TicksPerNanosecond,
                          TicksPerMovedByte = 3 * abi::TicksPerNanosecond;
  const std::vector<MovedRows> &Moved = Rows.Places.Moved;
  if (!Flat.Marked.runsOn(abi::Target::Cpu) ||
      (!Moved.empty() &&
       (Flat.found().MayExit || Flat.Plan.Native.Speculates || Flat.Data.Withheld)))
    return false;
  std::uint64_t Cost = TicksPerRow * Rows.Count;
  for (const MovedRows &Table : Moved)
    Cost += TicksPerMovedByte * Table.seen().size();
  return Always || Flat.ticks() >= Cost;
}

/// Each run takes a copy of its own whenever another loop has wanted the rows elsewhere.
static bool suitsGpu(const Request &Flat, const RowSpacing &Rows, bool Always) {
  constexpr std::uint64_t FewRuns = 64, BytesPerRun = 32 << 10,
                          TicksPerRun = 200'000 * abi::TicksPerNanosecond;
  std::uint64_t Runs = 0, Affordable = Flat.ticks() / TicksPerRun;
  for (const MovedRows &Table : Rows.Places.Moved) {
    Runs += Table.Runs.size();
    Affordable += FewRuns + Table.seen().size() / BytesPerRun;
  }
  return Always || Runs <= Affordable;
}

std::optional<Request> flatten(const Request &Call, abi::Target Where, bool Always) {
  // A second launch check takes about as long.
  constexpr double ShortSeconds = 100e-6;
  bool IsForCpu = Where == abi::Target::Cpu;
  if (!Call.Marked.Flat ||
      (IsForCpu && !Always && !Call.Plan.Native.Uneven && secondsOf(Call.ticks()) < ShortSeconds))
    return std::nullopt;
  auto &Known = memoIn<Flattening>(Call.Checked->ForRows);
  if (Known.IsHopeless || (IsForCpu && Known.SuitsNoCpu))
    return std::nullopt;
  Request Flat = requestLike(Call);
  Flat.Marked.Learned = Call.Marked.Learned;
  if (!isCurrent(Known, Call)) {
    Known = {};
    Known.Rows = RowSpacing::find(Call, Flat);
    if ((Known.IsHopeless = !Known.Rows))
      return std::nullopt;
  }
  if (!Known.Rows->evaluate(Flat) || Flat.iterations() != Call.iterations())
    return std::nullopt;
  if (std::shared_ptr<Verdict> Found = Flat.Marked.check(Flat.Values); Found != Known.Original) {
    Known.IsSafe = Found->Refusal.empty() && Found->Found.Conflicts.empty() &&
                   Known.Rows->isApart(Flat, Found->Found);
    Known.Checked = std::make_shared<Verdict>(Found->Found);
    Known.Original = std::move(Found);
  }
  Flat.Checked = Known.Checked;
  Known.Values = Flat.Values;
  if (!Known.IsSafe ||
      !(IsForCpu ? suitsCpu(Flat, *Known.Rows, Always) : suitsGpu(Flat, *Known.Rows, Always))) {
    Known.SuitsNoCpu |= IsForCpu && !Call.Data.Withheld;
    return std::nullopt;
  }
  if (Call.Part.First != 0) {
    Flat.Status.resize(Call.Plan.StatusWords);
    for (const abi::Output &Reached : Call.Plan.Carried)
      Flat.Status[Reached.Source] = Call.Values[Reached.Load];
    Request Rest = Flat.remainder(Call.Part);
    Flat.Values = std::move(Rest.Values);
    Flat.Checked = std::move(Rest.Checked);
    Flat.Part = Rest.Part;
  }
  Flat.Rows = {Known.Rows, &Known.Rows->Places};
  return Flat;
}

void stopFlattening(const Request &Call) {
  auto &Known = memoIn<Flattening>(Call.Checked->ForRows) = {};
  Known.IsHopeless = true;
}

void watchTables(const Request &Call) {
  auto &Known = memoIn<Flattening>(Call.Checked->ForRows);
  Residency &Data = Call.Data;
  const RangeSet &Entries = Known.Rows->Places.Entries;
  if ((Known.Unchanged && Known.Unchanged->Version == Known.Version) ||
      !std::ranges::all_of(Entries, [&](ByteRange R) { return Data.present().contains(R); }))
    return;
  std::vector<std::uint64_t> Key;
  for (ByteRange Range : Entries)
    Key.insert(Key.end(), {Range.Begin, Range.End});
  Known.Unchanged = Data.Inspected.find({nullptr, Answer::Question::StaysInside, std::move(Key)});
  Data.Inspected.confirm(*Known.Unchanged, Entries, AllClasses);
  Known.Version = Known.Unchanged->Version;
  Known.Owner = Data.state().Owner;
}

std::optional<Request> lastFlattened(const Request &Call) {
  if (!Call.Checked->ForRows)
    return std::nullopt;
  auto &Known = memoIn<Flattening>(Call.Checked->ForRows);
  if (!Known.IsSafe)
    return std::nullopt;
  Request Flat = requestLike(Call);
  Flat.Values = Known.Values;
  Flat.Checked = Known.Checked;
  Flat.Part = Call.Part;
  return Flat;
}

} // namespace parloop::runtime
