// The hooks for the program's own reads and writes.
#include "runtime/entry/hooks/Hooks.h"

using namespace parloop;
using namespace parloop::runtime;

Cause parloop::runtime::causeOf(abi::Site Where, std::string_view Otherwise) {
  std::string_view File = Where, Line = Where + File.size() + 1;
  std::string_view Why = Where + File.size() + Line.size() + 2;
  std::uint32_t Number = 0;
  for (char Digit : Line)
    Number = 10 * Number + (Digit - '0');
  return {File, Number, Why.empty() ? Otherwise : Why};
}

static const char *describe(Intent Why) { return Why == Intent::Read ? "host read" : "host write"; }

void parloop::runtime::claimForHost(ByteRange Range, Intent Why, abi::Site Where) {
  withLock([&](Residency &Data) { Data.claimAround(Range, Why, causeOf(Where, describe(Why))); });
}

void parloop_host_access(const void *Address, std::uint64_t Size, std::uint64_t Wish,
                         abi::Site Where) noexcept {
  auto Why = static_cast<Intent>(Wish);
  // A loop may still consult this thread's filter after the last byte has left the device.
  if (prepareForHost(rangeOf(Address, Size), Why, Where) || Size > abi::MaxFilteredSize ||
      !IdleData || !IdleData->home())
    return;
  if (ByteRange Page = IdleData->relax(addressOf(Address), Why); !Page.empty())
    withLock([&](Residency &Data) {
      Data.claim(Page, Why == Intent::Read ? Why : Intent::Write,
                 causeOf(Where, "host access nearby"));
    });
}

int parloop_host_copy(void *To, const void *From, std::uint64_t Size,
                      std::uint64_t IsOutsideHoistedChecks, abi::Site Where) noexcept {
  ByteRange Target = rangeOf(To, Size), Source = From ? rangeOf(From, Size) : ByteRange();
  bool IsDone = false;
  if (Residency *Data = residentData();
      Data && Data->gainsFromCopy(Target, Source, IsOutsideHoistedChecks))
    withLock([&](Residency &Data) {
      IsDone = Data.copyOnDevice(Target, Source, causeOf(Where, "copy on the device"));
    });
  if (!IsDone) {
    if (From)
      parloop_host_access(From, Size, static_cast<std::uint64_t>(Intent::Read), Where);
    parloop_host_access(To, Size, static_cast<std::uint64_t>(Intent::Overwrite), Where);
  }
  return IsDone;
}

void parloop_host_safe_range(std::uint64_t Address, std::uint64_t Wish,
                             std::uint64_t Index) noexcept {
  if (Residency *Data = residentData())
    Data->findSafeRange(Address, static_cast<Intent>(Wish), Index);
}

static void noteHidden(Residency &Data, const Cause &Reason, ByteRange Range, bool OnlyReads) {
  Data.Hidden.note(Reason, Range, OnlyReads);
  parloop_filter = Data.filter();
}

void parloop::runtime::noteIfHidden(ByteRange Range, Intent Why, abi::Site Where) {
  if (Residency *Data = residentData(); Data && Data->Hidden.isWatching() && Why != Intent::Discard)
    noteHidden(*Data, causeOf(Where, describe(Why)), Range, Why == Intent::Read);
}

void parloop::runtime::barrier(abi::Site Where, std::string_view Detail) {
  Residency *Data = residentData();
  if (!Data || (!Data->needsBarrier() && !Data->Hidden.isWatching()))
    return;
  Cause Reason = causeOf(Where, Detail.empty() ? "" : "a call on a string");
  std::array<char, 256> Text;
  if (!Detail.empty()) {
    std::size_t Length = Reason.Why.copy(Text.data(), Text.size() - Detail.size());
    Reason.Why = {Text.data(), Length + Detail.copy(Text.data() + Length, Detail.size())};
  }
  if (Data->Hidden.isWatching())
    noteHidden(*Data, Reason, Everywhere, /*OnlyReads=*/false);
  else
    withLock([&](Residency &Own) { Own.barrier(Reason); });
}

void parloop_host_barrier(abi::Site Where) noexcept { barrier(Where); }

void parloop_host_clock() noexcept {
  if (residentData())
    withLock([](Residency &Data) { Data.wait(); });
}

/// From the lowest byte of an access to its highest; everything, if that wraps.
static ByteRange hullOf(const abi::LoopAccess &S) {
  ByteRange Hull = {S.Address, 0};
  bool Wraps = __builtin_add_overflow(S.Address, S.Size, &Hull.End);
  for (abi::LoopAccess::Level L : S.Levels) {
    std::int64_t Distance = 0;
    Wraps |= __builtin_mul_overflow(L.Stride, L.Last, &Distance);
    std::uint64_t &Edge = Distance < 0 ? Hull.Begin : Hull.End;
    Wraps |= __builtin_add_overflow(Edge, Distance, &Edge);
  }
  return Wraps ? ByteRange{0, UINT64_MAX} : Hull;
}

/// Exactly the bytes of an access that does not wrap, unless they lie in too many runs.
static std::optional<RangeSet> runsOf(const abi::LoopAccess &S, ByteRange Hull) {
  std::uint64_t MostRuns = std::clamp<std::uint64_t>(Hull.size() / 256, 64, 1 << 16);
  std::vector<ByteRange> Runs = {{Hull.Begin, Hull.Begin + S.Size}};
  for (abi::LoopAccess::Level L : S.Levels) {
    std::uint64_t Stride = L.Stride < 0 ? -static_cast<std::uint64_t>(L.Stride) : L.Stride;
    std::size_t Count = Runs.size();
    if (Stride <= Runs[0].size()) {
      for (ByteRange &Run : Runs)
        Run.End += Stride * L.Last;
    } else if (L.Last >= MostRuns / Count) {
      return std::nullopt;
    } else {
      for (std::uint64_t Step = 1; Step <= L.Last; ++Step)
        for (std::size_t I = 0; I < Count; ++I)
          Runs.push_back({Runs[I].Begin + Step * Stride, Runs[I].End + Step * Stride});
    }
  }
  return RangeSet(std::move(Runs));
}

static void claimAccess(const abi::LoopAccess &S, Intent Why, abi::Site Where) {
  ByteRange Hull = hullOf(S);
  if (Residency *Data = residentData(); !Data || !Data->concerns(Hull, Why))
    return;
  withLock([&](Residency &Data) {
    std::optional<RangeSet> Runs = Hull.End == UINT64_MAX ? std::nullopt : runsOf(S, Hull);
    Data.claimAround(Runs ? *Runs : Hull, Runs || Why == Intent::Read ? Why : Intent::Write,
                     causeOf(Where, describe(Why)));
  });
}

static bool claimAccesses(std::span<const abi::LoopAccess> Accesses, abi::Site Where) {
  auto IntentOf = [](const abi::LoopAccess &S) { return static_cast<Intent>(S.Why); };
  auto IsResident = [&](const abi::LoopAccess &S) {
    Residency *Data = residentData();
    return Data && Data->concerns(hullOf(S), IntentOf(S));
  };
  if (Residency *Data = residentData(); Data && Data->Hidden.isWatching())
    for (const abi::LoopAccess &S : Accesses)
      noteIfHidden(hullOf(S), IntentOf(S), Where);
  if (std::ranges::none_of(Accesses, IsResident))
    return true;

  // Reads are claimed first, since an overwrite drops bytes from the device without fetching them.
  for (const abi::LoopAccess &S : Accesses)
    if (S.Sure && IntentOf(S) != Intent::Overwrite)
      claimAccess(S, IntentOf(S), Where);
  bool InDoubt = std::ranges::any_of(Accesses, [&](auto &S) { return !S.Sure && IsResident(S); });
  for (const abi::LoopAccess &S : Accesses)
    if (S.Sure && IntentOf(S) == Intent::Overwrite)
      claimAccess(S, InDoubt ? Intent::Write : Intent::Overwrite, Where);
  return !InDoubt;
}

int parloop_host_loop(std::uint64_t Count, abi::Site Where) noexcept {
  std::span Accesses = std::span(Filter::scratchOf(parloop_filter).Accesses).first(Count);
  if (Residency *Data = residentData())
    Data->noteHoistedCheck();
  bool IsSafe = claimAccesses(Accesses, Where);
  std::ranges::fill(Accesses, abi::LoopAccess());
  return IsSafe;
}
