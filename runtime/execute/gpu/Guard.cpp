#include "runtime/execute/gpu/Guard.h"
#include "runtime/check/Reasons.h"
#include "runtime/execute/gpu/PageTable.h"

namespace parloop::runtime {

using Question = Answer::Question;

/// Each round follows at least one more link of a chain of reads, as in a list.
static constexpr unsigned MostRounds = 64;

Guard::Guard(Bindings &Arguments, Reach &Needed, Program &Code)
    : Arguments(Arguments), Call(Arguments.Call), Plan(Call.Plan), Needed(Needed), Code(Code),
      Open(Call, Needed, Arguments.Target.Driver->Info) {
  if (!Needed.Doubt.empty() && !Plan.hasInspector())
    throw Refusal{Needed.Doubt};
  MayStop = Call.found().MayExit || !Open.all().empty();
  bool IsPromising = true;
  if (!Open.all().empty()) {
    findLastWindows();
    IsPromising = Open.guess(LastWindows->Windows);
  }
  if (MayStop)
    findCoverage();
  examineSuspects();
  Inspects |= !StaysInside && (!IsPromising || HasUnchecked);
}

void Guard::add(Inputs &To, const abi::Dependencies &More) const {
  for (abi::NodeId Id : More.Values)
    To.Key.push_back(Call.Values[Id]);
  To.Reads.insert(More.Reads.begin(), More.Reads.end());
  To.IsRepeatable &= More.IsRepeatable;
}

std::shared_ptr<Answer> Guard::ask(Question What, const Inputs &Given) const {
  std::vector<std::uint64_t> Key = Given.Key;
  if (What != Question::WhereLastTime)
    Key.insert(Key.end(), {Call.Part.First, Call.Part.End});
  return Call.Data.Inspected.find({&Plan, What, std::move(Key)});
}

/// A loop that is given other index arrays probably goes elsewhere.
void Guard::findLastWindows() {
  std::set<std::uint32_t> Bases, Tables;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    if (!Needed.Extents[I].IsOpen)
      continue;
    HasUnchecked |= Plan.Accesses[I].Window == abi::None;
    Bases.insert(Plan.Accesses[I].Base);
  }
  for (const auto &[Number, Own] : Open.all())
    OfWindows.Key.push_back(Number);
  for (std::uint32_t Base : Bases)
    add(OfWindows, Plan.Bases[Base].Depends);
  for (std::uint32_t Read : OfWindows.Reads)
    if (!isPaged(Plan, Plan.Accesses[Read]))
      Tables.insert(Plan.Accesses[Read].Base);
  Inputs Where;
  for (std::uint32_t Base : Tables)
    Where.Key.push_back(Call.Values[Plan.Bases[Base].Address]);
  LastWindows = ask(Question::WhereLastTime, Where);
}

void Guard::findCoverage() {
  OfWindows.Key.push_back(Call.found().MayExit);
  if (Call.found().MayExit)
    add(OfWindows, Plan.ExitsDepend);
  Coverage = ask(Question::StaysInside, OfWindows);
  StaysInside = Coverage->IsCurrent && Open.cover(Coverage->Windows);
}

bool Guard::suits(Sharing Way) const {
  const IndependentLevels &Levels = Call.found().IndependentIfApart;
  bool AllMayBe = std::all_of(Levels.begin(), Levels.begin() + Plan.Grid.size(), std::identity());
  bool IsFlat = Plan.Grid.size() == 1;
  if (Way <= Sharing::Positions && !IsFlat && (!AllMayBe || Plan.Promised))
    return false;
  return (Way != Sharing::Positions || !IsFlat) &&
         countOwners(Call, Way) <= static_cast<double>(abi::MaxShadowOwners);
}

void Guard::shareFrom(Sharing Way) {
  for (By = Way; !suits(By); By = static_cast<Sharing>(static_cast<int>(By) + 1))
    if (By == Sharing::EqualStores)
      throw Refusal{"it is too large to test for conflicts between its iterations"};
}

/// Where the suspects are does not matter, only how they lie to each other.
void Guard::examineSuspects() {
  Distinctness = nullptr;
  Claimed.assign(Plan.Accesses.size(), false);
  if (Call.found().Conflicts.empty())
    return;
  OfSuspects = {};
  SuspectPairs.clear();
  std::set<std::uint32_t> Bases;
  auto Take = [&](std::uint32_t Access) {
    Claimed[Access] = true;
    const abi::Base &Own = Plan.Bases[*Bases.insert(Plan.Accesses[Access].Base).first];
    return Own.Paged ? 0 : Call.Values[Own.Address];
  };
  for (const Conflict &C : findSuspects(Call, Needed)) {
    if (!C.IsCell)
      SuspectPairs.emplace(C.First, C.Second);
    std::uint64_t Other = C.IsCell ? bytesOfCell(Call, C.Second).Begin : Take(C.Second);
    OfSuspects.Key.insert(OfSuspects.Key.end(),
                          {std::uint64_t{C.First} << 33 | std::uint64_t{C.Second} << 1 | C.IsCell,
                           Take(C.First) - Other});
  }
  if (Bases.empty())
    return;
  OfSuspects.Key.push_back(UINT64_MAX);
  for (std::uint32_t Base : Bases)
    add(OfSuspects, Plan.Bases[Base].Depends);
  Distinctness = ask(Question::AreDistinct, OfSuspects);
  if (Distinctness->IsCurrent) {
    By = static_cast<Sharing>(Distinctness->Finest);
    return;
  }
  if (Plan.Bases.size() > abi::FirstOwner - abi::FirstUpdate)
    throw Refusal{"it has too many arrays to test for conflicts between its iterations"};
  Inspects = true;
  shareFrom(std::max(By, static_cast<Sharing>(Code.LastSharing)));
}

Separation Guard::separation() const {
  AreApart Apart = apartIn(Plan, Needed);
  if (!Distinctness || By > Sharing::Positions)
    return {Call.found().independentLevels(Apart), std::move(Apart)};
  if (By == Sharing::Positions)
    return {Call.found().IndependentIfApart, std::move(Apart)};
  return {Call.found().IndependentIfApart, [this, Apart](std::size_t A, std::size_t B) {
            return Apart(A, B) || SuspectPairs.contains({A, B}) || SuspectPairs.contains({B, A});
          }};
}

void Guard::bindPageTable(const Image &Memory) {
  PageTable &Table = LastWindows->Table;
  if (!Table.Memory || Table.LayoutVersion != Call.Data.layout().version() ||
      Table.Pages != Needed.Pages) {
    std::vector<std::uint64_t> Words = buildPageTable(Needed.Pages, Memory);
    Table = {Arguments.Target.filled(std::as_bytes(std::span(Words))), Needed.Pages,
             Call.Data.layout().version()};
    ++LastWindows->Version;
  }
  Arguments.PageTable = *Table.Memory;
}

void Guard::prepare(const Image &Memory, std::vector<WindowPlace> &Places) {
  // What the launch check has bounded need not be compared, so all addresses pass.
  for (const abi::Access &A : Plan.Accesses)
    if (A.Window != abi::None && !isPaged(Plan, A))
      Places[A.Window] = {-Call.Values[Plan.Bases[A.Base].Address], abi::UnlimitedWindow};
  for (const auto &[Number, Own] : Open.all()) {
    if (Number >= Places.size())
      break;
    if (!Open.isPaged(Number)) {
      ByteRange Range = Own.Bytes.hull();
      Places[Number] = {Range.Begin - Own.Base, Range.size()};
      continue;
    }
    // Most of a paged window is often one run of pages, which then needs no look-up.
    Places[Number] = {0, 0};
    if (const RangeSet &Pages = Needed.Pages[Number]; !Pages.empty()) {
      ByteRange Run = std::ranges::max(Pages, {}, &ByteRange::size);
      Places[Number] = {Run.Begin, Run.size(), -Memory.overlapping(Run)[0].Origin};
    }
  }
  if (hasPagedBase(Plan))
    bindPageTable(Memory);
  Arguments.IsWatched = isWatched();
  if (!Inspects)
    return;
  ++Call.Marked.Record.Inspections;
  if (!Buffers)
    Buffers.emplace(Arguments);
  bool Claims = Distinctness && !Distinctness->IsCurrent;
  Buffers->prepare(Needed, Memory, Claims ? Claimed : std::vector<bool>(Claimed.size()), By);
}

void Guard::choose(const Choice &Chosen) {
  Ordinary = Chosen;
  Arguments.IsWatched = isWatched();
}

void Guard::noteStop(std::uint32_t Stop) {
  StaysInside = false;
  if (!Inspects && Stop == abi::Missed && Plan.hasInspector()) {
    Inspects = true;
    return;
  }
  if (!Inspects || ++Rounds == MostRounds)
    throwStop(Plan, Stop);
  Buffers->release();
  throwIfOverflow(Plan, Stop);
  bool Conflicts = Stop >= abi::FirstConflict;
  if (Conflicts && By < Sharing::Iterations)
    return shareFrom(static_cast<Sharing>(static_cast<int>(By) + 1));
  if (Conflicts && By == Sharing::Iterations &&
      Plan.Accesses[Stop - abi::FirstConflict].Kind == abi::AccessKind::Write)
    return shareFrom(Sharing::EqualStores);
  // Stores may differ, or a loop be endless, only because some access has missed.
  bool MayGrow =
      Stop == abi::Incomplete || Stop == abi::TooLong || (Conflicts && By == Sharing::EqualStores);
  if (!MayGrow || !Buffers->growWindows(Open))
    throw Refusal{Stop == abi::Incomplete
                      ? "an address that it computes is misaligned or wraps around"
                      : explainStop(Plan, Stop)};
  examineSuspects();
}

std::pair<RangeSet, Classes> Guard::indicesOf(const Inputs &Given) const {
  RangeSet Bytes;
  Classes Kinds = 0;
  for (std::uint32_t Read : Given.Reads) {
    Bytes |= Needed.coverOf(Plan, Read);
    Kinds |= classesOf(Plan, Read);
  }
  return {std::move(Bytes), Kinds};
}

bool Guard::survivesWrites(const Inputs &Given) const {
  auto [Bytes, Kinds] = indicesOf(Given);
  Traffic Moved(Plan, Needed);
  return Given.IsRepeatable && ((Moved.Written & Kinds) == 0 || !Moved.writesTo(Bytes));
}

bool Guard::outlastsLaunch() const {
  return !HasInspected && (!HasUnchecked || survivesWrites(OfWindows)) &&
         (!Distinctness || (By != Sharing::EqualStores && survivesWrites(OfSuspects)));
}

void Guard::endInspection() {
  Buffers->release();
  Inspects = false;
  HasInspected = true;
}

void Guard::rememberCoverage() {
  Choice Ran = Inspects ? Choice() : Ordinary;
  if (StaysInside && (Inspects || Coverage->TriedBy == Ran))
    return;
  WindowMap Enough = Coverage->IsCurrent ? Coverage->Windows : WindowMap();
  // What was enough for another kernel says nothing about the windows that this one compares.
  if (Coverage->TriedBy != Ran)
    Enough.erase(Enough.begin(), Enough.lower_bound(Plan.WindowCount));
  Coverage->Windows = Open.usable(Enough);
  Coverage->TriedBy = Ran;
}

std::optional<Premises> Guard::remember() {
  Premises Used;
  bool Lasts = true;
  auto Confirm = [&](const std::shared_ptr<Answer> &Found, const Inputs &Given) {
    if (!Found->IsCurrent && Given.IsRepeatable) {
      auto [Bytes, Kinds] = indicesOf(Given);
      Call.Data.Inspected.confirm(*Found, std::move(Bytes), Kinds);
    }
    Lasts &= Found->IsCurrent;
    Used.emplace_back(Found, Found->Version);
  };
  if (LastWindows) {
    LastWindows->Windows = Open.all();
    Used.emplace_back(LastWindows, LastWindows->Version);
  }
  if (Coverage) {
    rememberCoverage();
    Confirm(Coverage, OfWindows);
    Lasts &= Coverage->TriedBy == Ordinary;
  }
  if (Distinctness) {
    Code.LastSharing = Distinctness->Finest = static_cast<unsigned>(By);
    OfSuspects.IsRepeatable &= By != Sharing::EqualStores;
    Confirm(Distinctness, OfSuspects);
  }
  return Lasts ? std::optional(std::move(Used)) : std::nullopt;
}

} // namespace parloop::runtime
