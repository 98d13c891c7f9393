#include "runtime/dispatch/Dispatcher.h"
#include "parloop/abi/Encoding.h"
#include "runtime/dispatch/RandomPolicy.h"
#include "runtime/support/FloatState.h"

#include <climits>

namespace parloop::runtime {

/// An original loop that throws never reports its end, so the oldest are given up.
static constexpr std::size_t MostOriginals = 1024;

FatalError wrongVersion(std::string_view What, std::uint64_t Version) {
  return {concat("parloop: error: ", What, " was compiled for version ", Version,
                 " of the runtime's interface, but this libparloop has version ", abi::Version,
                 "; compile it again")};
}

static std::uint32_t versionOf(const char *EncodedPlan) {
  std::uint32_t Version = 0;
  std::memcpy(&Version, EncodedPlan, sizeof Version);
  return Version;
}

Shortcut *Dispatcher::addShortcut(const char *EncodedPlan, const abi::Plan &Plan) const {
  if (Chosen.watchesLaunches() || !Chosen.deviceFor(Plan.File, Plan.Line).isAuto())
    return nullptr;
  return Shortcut::add(abi::readHeader(EncodedPlan), Plan);
}

void Dispatcher::introduce(const char *EncodedPlan) const {
  // Decoding takes a while, and is in vain for a loop that can have no shortcut.
  static thread_local const char *LastTried;
  if (std::exchange(LastTried, EncodedPlan) != EncodedPlan && !Chosen.watchesLaunches() &&
      Chosen.Device.isAuto() && versionOf(EncodedPlan) == abi::Version &&
      !Shortcut::exists(EncodedPlan))
    addShortcut(EncodedPlan, abi::decode(EncodedPlan));
}

Site &Dispatcher::findSite(const char *EncodedPlan) {
  if (versionOf(EncodedPlan) != abi::Version)
    throw wrongVersion("a loop", versionOf(EncodedPlan));
  std::array Id = std::to_array(abi::readHeader(EncodedPlan).Id);
  if (auto Known = Sites.find(Id); Known != Sites.end())
    return Known->second;
  std::optional<abi::FlatForm> Flat;
  abi::Plan Plan = abi::decode(EncodedPlan, &Flat);
  LoopRecord &Record = Report.Records.loopAt(Plan.File, Plan.Line);
  Site &New = Sites.try_emplace(Id, std::move(Plan), Record).first->second;
  if (Flat)
    New.Marked.addFlatForm(std::move(*Flat));
  New.Device = Chosen.deviceFor(New.Marked.Plan.File, New.Marked.Plan.Line);
  New.Rival.MayCompete = Chosen.Gpu.Effort == Tuning::Auto && !Chosen.Verify;
  New.Quick = addShortcut(EncodedPlan, New.Marked.Plan);
  return New;
}

Accelerator &Dispatcher::namedDevice(const DeviceChoice &Wanted, Site &Where) {
  if (&Wanted != &Where.Device)
    return namedDevice(Wanted);
  // A driver that is starting in the background must be waited for.
  Devices.list();
  return *(Where.Named ? Where.Named : Where.Named = &namedDevice(Wanted));
}

Accelerator &Dispatcher::namedDevice(const DeviceChoice &Wanted) {
  DeviceList &List = Devices.list();
  if (Accelerator *Found = List.find(*List.backendNamed(Wanted.Named), Wanted.Index))
    return *Found;
  throw FatalError{concat("parloop: error: PARLOOP_DEVICE asks for ", Wanted.Named, ":",
                          Wanted.Index.value_or(0), ", which is not there; the devices are:\n",
                          List.describe("  "))};
}

void Dispatcher::settle(Residency &Data, bool CallerIsChecked, const Cause &Reason) const {
  try {
    // Nothing may be left with a driver that is shutting down, or kept from an original loop.
    if (Devices.isExiting() || Chosen.Verify)
      Data.claim(RangeSet(Data.present()), Intent::Write, Reason);
    else if (!CallerIsChecked)
      Data.barrier(Reason);
    Data.endLaunch(Reason);
  } catch (const std::bad_alloc &) {
    throw FatalError{"parloop: error: the host is out of memory", /*LostData=*/true};
  }
}

/// Returns false if the original loop is wanted, and throws Refusal if it must run.
bool Dispatcher::runAsWanted(const DeviceChoice &Wanted, Attempt &Call) {
  if (Wanted.Random) {
    std::uint64_t Draw = abi::hashPage(abi::hashPage(++Draws + (Wanted.Index.value_or(0) << 16)));
    bool Ran = runAtRandom(Routes, Devices, Call, Draw);
    if (!Ran)
      Report.noteSequential(Call.Marked, "PARLOOP_DEVICE");
    return Ran;
  }
  // A launch that is verified is not left to the original loop for being small.
  if (Wanted.isAuto() && !Call.Check)
    return Auto.run(Call);
  if (Wanted.Cpu) {
    Routes.runOnCpu(Call);
  } else if (Wanted.isAuto() || Devices.isInherited()) {
    Call.HasDetoured = !Wanted.isAuto();
    Routes.runOnBest(Call);
  } else {
    Routes.runOnNamed(namedDevice(Wanted, Call.Where), Call);
  }
  return true;
}

abi::LaunchResult Dispatcher::refuse(Attempt &Call, std::string_view Reason) {
  if (Call.shrinksFor(Reason)) {
    Call.Stop = Reason;
    return abi::Refused;
  }
  if (Call.Check)
    std::exchange(Call.Check, nullptr)->failIfRaced();
  if (Chosen.Verify || !Call.Where.Rival.offerAfter(Call, Reason))
    Report.noteRefusal(Call.Marked, Reason);
  return abi::Refused;
}

abi::LaunchResult Dispatcher::checkAndRun(const DeviceChoice &Wanted, Attempt &Call) {
  Call.check();
  if (Chosen.Verify) {
    Call.Check = std::make_unique<Verification>(Call);
    Call.Check->testPromise(Cpu, Call.Slots);
  }
  Call.Where.WasRefused |= !Call.Checked->Refusal.empty();
  if (!Call.Checked->Refusal.empty())
    return refuse(Call, Call.Checked->Refusal);
  if (runAsWanted(Wanted, Call)) {
    Call.Where.WasRefused = false;
    return Call.Check ? abi::RunOriginal : abi::Launched;
  }
  if (Call.Check)
    std::exchange(Call.Check, nullptr)->failIfRaced();
  return Call.Where.WasRefused ? abi::Refused : abi::RunOriginal;
}

abi::LaunchResult Dispatcher::runWithRoom(const DeviceChoice &Wanted, Attempt &Call) {
  constexpr std::uint64_t Growth = 4, MostBytes = 1ULL << 34;
  std::vector<std::uint64_t> &Learned = Call.Marked.Learned;
  std::vector<std::uint64_t> Before;
  try {
    for (;;) {
      try {
        return checkAndRun(Wanted, Call);
      } catch (const Overflow &Full) {
        const abi::Capacity &Own = Call.Plan.Capacities[Full.Capacity];
        Call.Data.endLaunch(Call.Marked.cause());
        if (Before.empty())
          Before = Learned;
        if ((Learned[Own.Bytes] *= Growth) > MostBytes)
          throw Refusal{concat("an iteration needs more than ", describeBytes(MostBytes), " for '",
                               Own.Name, "'")};
        Call.evaluate();
      }
    }
  } catch (const Refusal &) {
    // One wild launch must not leave the next with too few threads.
    if (!Before.empty())
      Learned = Before;
    throw;
  }
}

abi::LaunchResult Dispatcher::decide(Attempt &Call) {
  Call.CallerIsChecked &= !Devices.isExiting() && !Chosen.Verify;
  bool Counted = Call.evaluate();
  if (Counted && Call.iterations() == 0)
    return abi::RunOriginal;
  const DeviceChoice &Wanted = Call.By.Scoped ? *Call.By.Scoped : Call.Where.Device;
  if (Wanted.Sequential) {
    Report.noteSequential(Call.Marked, Call.By.Scoped ? "the program" : "PARLOOP_DEVICE");
    return abi::RunOriginal;
  }
  // A missing device stops the program, even if this launch would not have used it.
  if (!Wanted.Named.empty() && !Devices.isInherited())
    namedDevice(Wanted, Call.Where);
  if (!Counted)
    return refuse(Call, "a loop counter would wrap around or never reach its bound");
  if (const char *Mode =
          Call.Marked.ComputesFloats ? unusualFloatMode(Call.Plan.FastMath) : nullptr)
    return refuse(Call, Mode);

  FloatStateGuard Floats;
  try {
    if (Wanted.isAuto() && !Chosen.Verify && Auto.declinesUnchecked(Call))
      return Call.Where.WasRefused ? abi::Refused : abi::RunOriginal;
    if (Wanted.Cpu && Call.Where.Rival.offerUnchecked(Call, /*IsLastChance=*/false))
      return abi::RunOriginal;
    return runWithRoom(Wanted, Call);
  } catch (const Refusal &Refused) {
    Call.Where.WasRefused = true;
    return refuse(Call, Refused.Reason);
  } catch (const std::bad_alloc &) {
    return refuse(Call, "the host is out of memory");
  }
}

int Dispatcher::launch(const char *EncodedPlan, std::uint64_t *Slots, Caller &By) {
  Site &Where = findSite(EncodedPlan);
  if (Where.Marked.Plan.Search)
    return search(Where, Slots, By);
  Attempt Call(Where, Slots, By);
  return conclude(Call, decide(Call));
}

int Dispatcher::conclude(Attempt &Call, abi::LaunchResult Result) {
  settle(Call.Data, Call.CallerIsChecked, Call.Marked.cause());
  if (Call.IsHandedOver)
    return abi::LeftToHost;
  bool IsProfiled = Result != abi::Launched && Report.Records.Timed && Call.iterations() != 0;
  if (!Call.Check && !Call.TimesOriginal && !IsProfiled)
    return Result;

  if (Originals.size() == MostOriginals)
    Originals.pop_front();
  LastTicket = std::max<int>(LastTicket % INT_MAX + 1, abi::FirstTicket);
  int Ticket = Result == abi::Refused ? -LastTicket : LastTicket;
  Originals.push_back({Ticket, Call.Where, now(), std::move(Call.Check),
                       Call.TimesOriginal ? std::optional(Call.ticks()) : std::nullopt});
  return Ticket;
}

void Dispatcher::noteOriginalRan(int Ticket, const std::uint64_t *Slots, double When) {
  auto Found = std::ranges::find(Originals.rbegin(), Originals.rend(), Ticket, &Original::Ticket);
  if (Found == Originals.rend())
    return;
  Original Ended = std::move(*Found);
  Originals.erase(std::next(Found).base());
  FloatStateGuard Floats;
  LoopRecord &Record = Ended.Where.Marked.Record;
  Record.Used.spend(Activity::Original, {Ended.Start, When - Ended.Start});
  if (Ended.TimedTicks)
    Ended.Where.Past.Host.Original.note(*Ended.TimedTicks, When - Ended.Start);
  if (Ended.Check)
    Report.noteRemark(Record, Ended.Check->conclude(Slots, Chosen.IsLenient));
}

} // namespace parloop::runtime
