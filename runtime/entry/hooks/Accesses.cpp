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
  inTurn([&](Residency &Data) { Data.claimAround(Range, Why, causeOf(Where, describe(Why))); });
}

void parloop_host_access(const void *Address, std::uint64_t Size, std::uint64_t Wish,
                         abi::Site Where) noexcept {
  auto Why = static_cast<Intent>(Wish);
  if (!prepareForHost(rangeOf(Address, Size), Why, Where) && Size <= abi::MaxFilteredSize)
    if (Residency *Data = residentData())
      Data->relax(addressOf(Address), Why);
}

int parloop_host_copy(void *To, const void *From, std::uint64_t Size, std::uint64_t OutsideSweeps,
                      abi::Site Where) noexcept {
  ByteRange Target = rangeOf(To, Size), Source = From ? rangeOf(From, Size) : ByteRange();
  bool IsDone = false;
  if (Residency *Data = residentData(); Data && Data->gainsFromCopy(Target, Source, OutsideSweeps))
    inTurn([&](Residency &Data) {
      IsDone = Data.copyOnDevice(Target, Source, causeOf(Where, "copy on the device"));
    });
  if (!IsDone) {
    if (From)
      parloop_host_access(From, Size, static_cast<std::uint64_t>(Intent::Read), Where);
    parloop_host_access(To, Size, static_cast<std::uint64_t>(Intent::Overwrite), Where);
  }
  return IsDone;
}

void parloop_host_clearing(std::uint64_t Address, std::uint64_t Why, std::uint64_t *Ends) noexcept {
  Residency *Data = residentData();
  ByteRange Clear = Data ? Data->tracked(static_cast<Intent>(Why)).gapAround(Address) : ByteRange();
  Ends[0] = Clear.Begin;
  Ends[1] = Clear.End;
}

void parloop_host_barrier(abi::Site Where) noexcept {
  if (Residency *Data = residentData(); Data && Data->needsBarrier())
    inTurn([&](Residency &Data) { Data.barrier(causeOf(Where, "")); });
}

void parloop_host_clock() noexcept {
  if (residentData())
    inTurn([](Residency &Data) { Data.wait(); });
}

/// From the lowest byte of a sweep to its highest; everything, if that wraps.
static ByteRange hullOf(const abi::Sweep &S) {
  ByteRange Hull = {S.Address, 0};
  bool Wraps = __builtin_add_overflow(S.Address, S.Size, &Hull.End);
  for (abi::Sweep::Level L : S.Levels) {
    std::int64_t Distance = 0;
    Wraps |= __builtin_mul_overflow(L.Stride, L.Last, &Distance);
    std::uint64_t &Edge = Distance < 0 ? Hull.Begin : Hull.End;
    Wraps |= __builtin_add_overflow(Edge, Distance, &Edge);
  }
  return Wraps ? ByteRange{0, UINT64_MAX} : Hull;
}

/// Exactly the bytes of a sweep that does not wrap, unless they lie in too many runs.
static std::optional<RangeSet> runsOf(const abi::Sweep &S, ByteRange Hull) {
  constexpr std::uint64_t MostRuns = 64;
  std::vector<ByteRange> Runs = {{Hull.Begin, Hull.Begin + S.Size}};
  for (abi::Sweep::Level L : S.Levels) {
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

static void claimSweep(const abi::Sweep &S, Intent Why, abi::Site Where) {
  ByteRange Hull = hullOf(S);
  if (Residency *Data = residentData(); !Data || !Data->concerns(Hull, Why))
    return;
  inTurn([&](Residency &Data) {
    std::optional<RangeSet> Runs = Hull.End == UINT64_MAX ? std::nullopt : runsOf(S, Hull);
    if (!Runs)
      Data.claim(Hull, Why == Intent::Read ? Why : Intent::Write, causeOf(Where, describe(Why)));
    else if (Runs->count() == 1)
      Data.claimAround(Hull, Why, causeOf(Where, describe(Why)));
    else
      Data.claim(*Runs, Why, causeOf(Where, describe(Why)));
  });
}

int parloop_host_sweep(const abi::Sweep *First, std::uint64_t Count, abi::Site Where) noexcept {
  std::span Sweeps(First, Count);
  if (Residency *Data = residentData())
    Data->noteSweep();
  auto IntentOf = [](const abi::Sweep &S) { return static_cast<Intent>(S.Why); };
  auto IsResident = [&](const abi::Sweep &S) {
    Residency *Data = residentData();
    return Data && Data->concerns(hullOf(S), IntentOf(S));
  };
  if (std::ranges::none_of(Sweeps, IsResident))
    return 1;

  // Bytes may be dropped unread only once nothing else in the loop can want them.
  for (const abi::Sweep &S : Sweeps)
    if (S.Sure && IntentOf(S) != Intent::Overwrite)
      claimSweep(S, IntentOf(S), Where);
  bool InDoubt = std::ranges::any_of(Sweeps, [&](auto &S) { return !S.Sure && IsResident(S); });
  for (const abi::Sweep &S : Sweeps)
    if (S.Sure && IntentOf(S) == Intent::Overwrite)
      claimSweep(S, InDoubt ? Intent::Write : Intent::Overwrite, Where);
  return !InDoubt;
}
