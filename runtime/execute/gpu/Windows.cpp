#include "runtime/execute/gpu/Windows.h"
#include "runtime/check/Reasons.h"
#include "runtime/execute/Cost.h"
#include "runtime/support/Allocation.h"

namespace parloop::runtime {

/// No access is wider, so one that starts outside a hole with such ends stays outside.
static constexpr std::uint64_t HoleAlignment = 8;

ByteRange bytesOfCell(const Request &Call, abi::NodeId Load) {
  return bytesOfCell(Call.Plan, Call.Values, Load);
}

static ByteRange shifted(const Window &Old, std::uint64_t Base) {
  ByteRange Range = Old.Bytes.hull();
  return Range.empty() ? Range
                       : ByteRange{Range.Begin - Old.Base + Base, Range.End - Old.Base + Base};
}

Windows::Windows(const Request &Call, Reach &Needed, const DeviceInfo &Info)
    : Call(Call), Plan(Call.Plan), Needed(Needed), Info(Info) {
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (Needed.Extents[I].IsOpen || Plan.Accesses[I].MayBeMisaligned)
      Groups[windowOf(Plan, I)];
  for (std::size_t I = 0; I < Plan.Accesses.size() && !Groups.empty(); ++I) {
    auto Found = Groups.find(windowOf(Plan, I));
    if (Found == Groups.end())
      continue;
    const abi::Access &A = Plan.Accesses[I];
    Group &Own = Found->second;
    Own.Base = A.Base;
    Own.Alignment = std::max(Own.Alignment, A.Size);
    Own.IsPaged = runtime::isPaged(Plan, A);
    Own.Writes = A.Kind != abi::AccessKind::Read;
    Own.IsIndex |= A.IsIndex;
    Own.Bound = Own.Bound.hull(Call.found().Footprints[I].Hull);
    Needed.Extents[I] = {};
    Needed.Extents[I].IsOpen = true;
    All[Found->first].Base = Own.IsPaged ? 0 : Call.Values[Plan.Bases[A.Base].Address];
  }
}

/// What is on the device is still mapped, or the program would have reported it.
bool Windows::isReadable(ByteRange Range) const {
  return Call.Data.present().contains(Range) ||
         std::ranges::all_of(RangeSet(Range) - Call.Data.present(), runtime::isReadable);
}

std::uint64_t Windows::absentBytes(const RangeSet &Bytes) const {
  return Bytes.bytes() - (Bytes & Call.Data.present()).bytes();
}

std::uint64_t Windows::visits() const {
  return std::min(estimateVisits(Plan.Native, Call.Values.data()), 1UL << 40);
}

/// How many bytes could go up in the time of one inspection.
double Windows::priceOfRound() const { return static_cast<double>((256 << 10) + 4 * visits()); }

WindowAccount &Windows::accountOf(std::uint32_t Number) const {
  return Call.Data.Inspected.Accounts[{&Plan, Number}];
}

/// What a window had better keep out of: the known bytes of other bases, where either side writes.
RangeSet Windows::obstaclesOf(std::uint32_t Number) const {
  const Group &Own = Groups.at(Number);
  std::vector<ByteRange> Found;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (const abi::Access &A = Plan.Accesses[I]; !Needed.Extents[I].IsOpen && A.Base != Own.Base &&
                                                 (Own.Writes || A.Kind != abi::AccessKind::Read))
      Found.push_back(Needed.Extents[I].Hull);
  for (const Conflict &C : Call.found().Conflicts)
    if (C.IsCell && windowOf(Plan, C.First) == Number)
      Found.push_back(bytesOfCell(Call, C.Second));
  return RangeSet(std::move(Found));
}

ByteRange Windows::guessRange(std::uint32_t Number, const Window *Last) const {
  const Group &Own = Groups.at(Number);
  std::uint64_t Base = All.at(Number).Base, Size = Plan.Bases[Own.Base].Size;
  ByteRange Room = obstaclesOf(Number).gapAround(Base);
  if (Room.empty())
    Room = Everywhere;
  // Several arrays may have been carved out of one block.
  for (const auto &[Other, Theirs] : Groups) {
    std::uint64_t Start = All.at(Other).Base;
    if (Theirs.IsPaged || Start == Base || (!Own.Writes && !Theirs.Writes))
      continue;
    Room = Room.intersect(Start < Base ? ByteRange{Base, UINT64_MAX} : ByteRange{0, Start});
  }

  // A few look-ups in a huge table are better served by finding out where they go.
  constexpr std::uint64_t AlwaysCheap = 4 << 20, BytesPerVisit = 1024;
  std::uint64_t Visits = visits();
  auto Accept = [&](ByteRange Range) {
    Range = alignOutwards(Range.intersect(Room).intersect(Own.Bound), Own.Alignment);
    bool IsCheap =
        Call.Data.present().contains(Range) ||
        Range.size() <= std::min(AlwaysCheap + BytesPerVisit * Visits, Info.MemoryBytes / 4);
    return IsCheap && isReadable(Range) ? Range : ByteRange();
  };
  ByteRange Range = Accept({Base, Base + Size});
  if (Range.empty())
    Range = Accept(guessAllocation(Base));
  if (Last && (Range.empty() || (Last->Surveyed != 0 && absentBytes(Range) > 4 * Last->Surveyed)))
    if (ByteRange Moved = Accept(shifted(*Last, Base)); !Moved.empty())
      Range = Moved;
  if (auto Resident = Call.Data.present().overlapping({Base, Base + 1});
      Range.empty() && !Resident.empty())
    Range = Accept(Resident[0]);
  return Range;
}

/// A window that is too wide costs little while it stays on the device. One that keeps going up is
/// emptied once that has cost as much as a survey, and the inspector then finds what is needed.
void Windows::surveyIfWasteful(std::uint32_t Number) {
  // Even an exact window may come to be too wide.
  constexpr double LeastWaste = 1.0 / 64;
  Window &Own = All.at(Number);
  WindowAccount &Account = accountOf(Number);
  std::uint64_t Size = Own.Bytes.bytes(), Absent = absentBytes(Own.Bytes);
  Groups[Number].IsResident &= 2 * Absent < Size;
  if (Absent == 0 || !Plan.hasInspector() || !std::exchange(Account.HasUploaded, true))
    return;
  double Useful = Own.Surveyed != 0 ? static_cast<double>(Own.Surveyed) / static_cast<double>(Size)
                                    : Account.Kept;
  Account.Waste += static_cast<double>(Absent) * std::max(1 - Useful, LeastWaste);
  if (Account.Waste < (1 + std::max(Account.Rounds, 1U)) * priceOfRound())
    return;
  Account = {.Waste = 0, .HasUploaded = true};
  Groups[Number].IsResident = false;
  Groups[Number].Replaced = Size;
  Own = {.Base = Own.Base};
}

/// After a round in which a window has grown from \p Before bytes.
void Windows::noteRound(std::uint32_t Number, std::uint64_t Before) {
  constexpr double Regret = 8;
  const Group &Accesses = Groups.at(Number);
  Window &Own = All.at(Number);
  WindowAccount &Account = accountOf(Number);
  auto Size = static_cast<double>(Own.Bytes.bytes());
  if (Accesses.Replaced != 0) {
    Own.Surveyed = Own.Bytes.bytes();
    Account.Kept = Size / static_cast<double>(Accesses.Replaced);
    ++Account.Rounds;
  } else if (Accesses.IsResident && Own.Surveyed != 0) {
    // Launches that share a window may need all of it between them, so the next survey waits.
    Account.Waste -= Regret * (priceOfRound() + Size - static_cast<double>(Before));
  }
}

bool Windows::guess(const WindowMap &Last) {
  bool IsPromising = true;
  for (auto &[Number, Own] : All) {
    auto Found = Last.find(Number);
    const Window *Old = Found == Last.end() ? nullptr : &Found->second;
    bool HasStayed = Old && Old->Base == Own.Base;
    if (HasStayed &&
        std::ranges::all_of(Old->Bytes, [this](ByteRange Run) { return isReadable(Run); })) {
      Own = *Old;
      if (!Own.Core.empty() && Call.Data.Inspected.Unsteady.overlaps(Own.Bytes - Own.Core))
        Own.Bytes = pad(Number, Own.Core).intersect(Own.Bytes.hull());
      Groups[Number].IsResident = true;
      surveyIfWasteful(Number);
      IsPromising &= Groups[Number].Replaced == 0;
      continue;
    }
    if (!Groups[Number].IsPaged) {
      Own.Bytes = guessRange(Number, Old);
      if (Old && Own.Bytes.bytes() == Old->Bytes.bytes())
        Own.Surveyed = Old->Surveyed;
      surveyIfWasteful(Number);
    }
    // An array that is not there is probably not used.
    IsPromising &= !Own.Bytes.empty() || (!Groups[Number].IsPaged && Own.Base == 0);
  }
  fillReach();
  return IsPromising;
}

/// A thread stops at the first index that it misses, so an exact window would grow by one element a
/// round. This adds more each time.
ByteRange Windows::pad(std::uint32_t Number, ByteRange Core) const {
  std::uint64_t Slack = (4 * HostPageSize) << std::min(2 * Groups.at(Number).Growths, 20U);
  return widen(Number, Core, {Core.Begin - std::min(Core.Begin, Slack), Core.End + Slack});
}

/// Indices that drift would miss at every launch. So a window that keeps missing grows further the
/// same way, but what is written stays within its block of the heap.
void Windows::anticipate(std::uint32_t Number, ByteRange Before) {
  const Group &Accesses = Groups.at(Number);
  Window &Own = All.at(Number);
  if (!Accesses.IsResident || Accesses.Growths != 0 || Before.empty() || Own.Misses++ == 0)
    return;
  auto Further = [&](std::uint64_t Step) {
    return std::min(Step << std::min(Own.Misses, 16U), Own.Core.size() / 2);
  };
  ByteRange Core = Own.Core, Block = guessAllocation(Own.Base);
  ByteRange Padded = {Core.Begin - std::min(Core.Begin, Further(Before.Begin - Core.Begin)),
                      Core.End + Further(Core.End - Before.End)};
  if (Accesses.Writes || Block.overlaps(Core))
    Padded = Padded.intersect(Block);
  Own.Bytes |= widen(Number, Core, Core.hull(Padded.intersect(Accesses.Bound)));
}

/// \p Padded, short of unreadable memory and of other arrays.
ByteRange Windows::widen(std::uint32_t Number, ByteRange Core, ByteRange Padded) const {
  const Group &Own = Groups.at(Number);
  std::vector<ByteRange> Others(Call.Data.Inspected.Unsteady.begin(),
                                Call.Data.Inspected.Unsteady.end());
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (!Needed.Extents[I].Hull.empty() && Plan.Accesses[I].Base != Own.Base)
      Others.push_back(Needed.Extents[I].Hull);
  for (ByteRange Other : Others) {
    if (Other.End <= Core.Begin)
      Padded.Begin = std::max(Padded.Begin, Other.End);
    if (Other.Begin >= Core.End)
      Padded.End = std::min(Padded.End, Other.Begin);
  }
  Padded.End = Core.End + readablePrefix({Core.End, Padded.End});
  while (!runtime::isReadable({Padded.Begin, Core.Begin}))
    Padded.Begin += (Core.Begin - Padded.Begin + 1) / 2;
  return Core.hull({(Padded.Begin + Own.Alignment - 1) & -std::uint64_t{Own.Alignment},
                    Padded.End & -std::uint64_t{Own.Alignment}});
}

bool Windows::growRange(std::size_t Access, ByteRange Seen) {
  const abi::Access &A = Plan.Accesses[Access];
  auto Found = All.find(windowOf(Plan, Access));
  if (Found == All.end() || Found->second.Bytes.contains(Seen))
    return false;
  Window &Own = Found->second;
  // An iteration that the original never reaches may compute any address at all.
  ByteRange Range = alignOutwards(Own.Bytes.hull().hull(Seen), Groups[Found->first].Alignment);
  if (Range.size() > Info.MemoryBytes)
    throw DeviceError{explainTooWide(A, Range.size()), /*OutOfMemory=*/true};
  if (Range.empty() || !isReadable(Range))
    throw Refusal{explainUnreadable(A)};
  Own.Bytes = Own.Core = Range;
  return true;
}

bool Windows::addPages(std::uint32_t Number, const RangeSet &Missed) {
  auto Found = All.find(Number);
  if (Found == All.end())
    return false;
  Window &Own = Found->second;
  RangeSet New = Missed - Own.Bytes;
  if (!std::ranges::all_of(New, [this](ByteRange Run) { return isReadable(Run); }))
    throw Refusal{"a pointer that it loads leads to unreadable memory"};
  bool Unclips = Own.Bytes.overlaps(Missed) && std::exchange(Own.IsClipped, false);

  // A walk along a row, a list or a tree would otherwise gain one step a round.
  Own.Bytes |= New;
  if (Group &Accesses = Groups[Number]; Accesses.IsIndex && Accesses.Growths++ != 0) {
    std::uint64_t Slack = HostPageSize << std::min(2 * Accesses.Growths - 2, 16U);
    std::vector<ByteRange> Near;
    for (ByteRange Run : New)
      Near.push_back({Run.Begin - std::min(Run.Begin, Slack), Run.End + Slack});
    Own.Bytes |= readablePages(RangeSet(std::move(Near)) - Own.Bytes);
  }
  // Tuned kernels need one run of pages. What is written is kept exact, since it must come back.
  if (ByteRange Hull = Own.Bytes.hull();
      !Groups[Number].Writes && Hull.size() <= 2 * Own.Bytes.bytes() && isReadable(Hull))
    Own.Bytes = Hull;
  return Unclips || !New.empty();
}

bool Windows::grow(std::span<const abi::AccessState> States,
                   const std::map<std::uint32_t, RangeSet> &Missed) {
  const WindowMap Before = All;
  std::set<std::uint32_t> Grown;
  for (std::size_t I = 0; I < States.size(); ++I)
    if (ByteRange Seen = {States[I].SeenBegin, States[I].SeenEnd};
        !Seen.empty() && !runtime::isPaged(Plan, Plan.Accesses[I]) && growRange(I, Seen))
      Grown.insert(windowOf(Plan, I));
  bool HasGrown = !Grown.empty();
  for (const auto &[Number, Pages] : Missed)
    HasGrown |= addPages(Number, Pages);
  fillReach();
  for (std::uint32_t Number : Grown) {
    if (Groups[Number].IsIndex)
      All[Number].Bytes = pad(Number, All[Number].Core);
    anticipate(Number, Before.at(Number).Bytes.hull());
    ++Groups[Number].Growths;
    fillReach();
  }
  for (const auto &[Number, Old] : Before)
    if (All[Number].Bytes.bytes() > Old.Bytes.bytes())
      noteRound(Number, Old.Bytes.bytes());
  return HasGrown;
}

/// A table often lies just before its rows. What shares its page on the far side is then unlikely
/// to be needed, and would make the window two runs.
static RangeSet clipped(const RangeSet &Pages, const RangeSet &Obstacles) {
  RangeSet Rest = Pages - Obstacles.alignedTo(HoleAlignment);
  if (Pages.count() != 1 || Rest.count() < 2)
    return Rest;
  ByteRange Run = std::ranges::max(Rest, {}, &ByteRange::size);
  return Run.size() > 4 * HostPageSize && Rest.bytes() - Run.size() < 2 * HostPageSize ? Run : Rest;
}

void Windows::fillReach() {
  if (hasPagedBase(Plan))
    Needed.Pages.resize(Plan.WindowCount);
  for (const auto &[Number, Own] : All)
    if (Groups[Number].IsPaged)
      Needed.Pages[Number] = Own.IsClipped ? clipped(Own.Bytes, obstaclesOf(Number)) : Own.Bytes;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (Extent &Where = Needed.Extents[I];
        Where.IsOpen && !runtime::isPaged(Plan, Plan.Accesses[I])) {
      Where.Cover = All[windowOf(Plan, I)].Bytes;
      Where.Hull = Where.Cover.hull();
    }
}

WindowMap Windows::usable(const WindowMap &Enough) const {
  WindowMap Less = All;
  for (auto &[Number, Own] : Less)
    if (Groups.at(Number).IsPaged)
      Own.Bytes = Needed.Pages[Number];
    else if (Enough.contains(Number))
      Own.Bytes = Own.Bytes & shifted(Enough.at(Number), Own.Base);
  return Less;
}

bool Windows::cover(const WindowMap &Enough) const {
  return std::ranges::all_of(All, [&](const auto &Entry) {
    const auto &[Number, Own] = Entry;
    auto Found = Enough.find(Number);
    if (Found == Enough.end())
      return false;
    if (Groups.at(Number).IsPaged)
      return Found->second.Bytes == Needed.Pages[Number];
    return Own.Bytes.hull().contains(shifted(Found->second, Own.Base));
  });
}

} // namespace parloop::runtime
