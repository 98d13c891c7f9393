#include "runtime/dispatch/Runtime.h"
#include "parloop/abi/Encoding.h"
#include "parloop/abi/Launch.h"
#include "runtime/support/Errors.h"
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

Runtime::Runtime(Settings Given, DeviceFinder Find, Printer Print)
    : Chosen(std::move(Given)), Devices(Find, Chosen.Devices), Print(std::move(Print)),
      Processors(Chosen.Cpu), UsesInstalledDevices(Find == findInstalledDevices) {
  Records.Traced = !Chosen.Outputs.Trace.empty();
  Records.Timed = Records.Traced || !Chosen.Outputs.Profile.empty();
}

Profile &Runtime::profile() {
  for (const Accelerator *Target : Devices.loaded())
    Records.PeakDeviceBytes = std::max(Records.PeakDeviceBytes, Target->Buffers.peakBytes());
  return Records;
}

void Runtime::warn(const Loop &Marked, std::string_view Message) {
  if (Chosen.Log != LogLevel::Off && !Marked.Plan.Quiet)
    Print(concat(Marked.Record.Used.Place, ": warning: ", Message));
}

void Runtime::logLaunch(const LoopRecord &Record, std::string_view Message) {
  Print(concat(Record.Used.Place, ": launch: ", Message));
}

void Runtime::announce(Loop &Marked, std::string_view Instead, std::string_view Problems) {
  Marked.Record.noteFallback(Problems);
  if (!std::exchange(Marked.Record.ToldNextDevice, true))
    warn(Marked, concat("loop runs on ", Instead, " instead: ", Problems));
}

bool Runtime::runSequentially(Loop &Marked, std::string_view Reason) {
  if (Marked.Plan.RequireParallel)
    throw FatalError{concat(Marked.Record.Used.Place, ": error: loop runs sequentially: ", Reason,
                            " [require-parallel]")};
  ++Marked.Record.SequentialRuns;
  Marked.Record.noteFallback(Reason);
  if (!std::exchange(Marked.Record.ToldSequential, true))
    warn(Marked, concat("loop runs sequentially: ", Reason));
  if (Chosen.Log == LogLevel::Launches)
    logLaunch(Marked.Record, concat("sequential: ", Reason));
  return false;
}

bool Runtime::runAsAsked(Loop &Marked) {
  ++Marked.Record.SequentialRuns;
  if (Chosen.Log == LogLevel::Launches)
    logLaunch(Marked.Record,
              concat("sequential: ", Scoped ? "the program" : "PARLOOP_DEVICE", " asks for it"));
  return false;
}

Loop &Runtime::findLoop(const char *EncodedPlan) {
  std::uint32_t Version = 0;
  std::memcpy(&Version, EncodedPlan, sizeof Version);
  if (Version != abi::Version)
    throw wrongVersion("a loop", Version);
  std::array Id = std::to_array(abi::readHeader(EncodedPlan).Id);
  if (auto Known = Loops.find(Id); Known != Loops.end())
    return Known->second;
  abi::Plan Plan = abi::decode(EncodedPlan);
  LoopRecord &Record = Records.loopAt(Plan.File, Plan.Line);
  Loop &New = Loops.try_emplace(Id, std::move(Plan), Record).first->second;
  New.Device = Chosen.Device;
  for (const LoopDevice &Exception : Chosen.Exceptions)
    if (Exception.matches(New.Plan.File, New.Plan.Line))
      New.Device = Exception.Device;
  // The log, the profile and verification must see every launch.
  if (New.Device.isAuto() && Chosen.Log != LogLevel::Launches && !Records.Timed && !Chosen.Verify)
    New.Quick = choice::Shortcut::add(abi::readHeader(EncodedPlan), New.Plan);
  return New;
}

void Runtime::reportUnusedExceptions() const {
  for (const LoopDevice &Exception : Chosen.Exceptions)
    if (Chosen.Log != LogLevel::Off && std::ranges::none_of(Records.Loops, [&](const auto &Entry) {
          return Exception.matches(Entry.first.first, Entry.first.second);
        }))
      Print(concat("parloop: warning: PARLOOP_DEVICE names ", Exception.File,
                   Exception.Line != 0 ? concat(":", Exception.Line) : "",
                   ", but no loop there was launched"));
}

void Runtime::removeThread(Residency &Data) {
  Data.evacuate({"", 0, "end of thread"});
  Threads.remove_if([&](const Residency &Other) { return &Other == &Data; });
}

void Runtime::settle(Residency &Data, bool CallerIsChecked, const Cause &Reason) const {
  try {
    // Nothing may be left with a driver that is shutting down, or kept from an original loop.
    if (Exiting || Chosen.Verify)
      Data.claim(RangeSet(Data.present()), Intent::Write, Reason);
    else if (!CallerIsChecked)
      Data.barrier(Reason);
    Data.endLaunch(Reason);
  } catch (const std::bad_alloc &) {
    throw FatalError{"parloop: error: the host is out of memory", /*LostData=*/true};
  }
}

int Runtime::launch(const char *EncodedPlan, std::uint64_t *Slots, Residency &Data,
                    bool CallerIsChecked) {
  Loop &Marked = findLoop(EncodedPlan);
  LastPlace = SequentialLabel;
  RacedTicks.reset();
  CallerIsChecked &= !Exiting && !Chosen.Verify;
  bool Ran = decide(Marked, Slots, Data, CallerIsChecked);
  settle(Data, CallerIsChecked, Marked.cause());
  if (!Rehearsed && !RacedTicks && (Ran || !Records.Timed || Marked.iterations() == 0))
    return Ran ? abi::Launched : abi::RunOriginal;

  if (Originals.size() == MostOriginals)
    Originals.pop_front();
  LastTicket = std::max<int>(LastTicket % INT_MAX + 1, abi::FirstTicket);
  Originals.push_back({LastTicket, Marked, now(), std::move(Rehearsed), RacedTicks});
  return LastTicket;
}

void Runtime::noteOriginalRan(int Ticket, const std::uint64_t *Slots, double When) {
  auto Found = std::ranges::find(Originals.rbegin(), Originals.rend(), Ticket, &Original::Ticket);
  if (Found == Originals.rend())
    return;
  Original Ended = std::move(*Found);
  Originals.erase(std::next(Found).base());
  cpu::FloatStateGuard Floats;
  LoopRecord &Record = Ended.Marked.Record;
  Record.Used.spend(Activity::Original, {Ended.Start, When - Ended.Start});
  if (Ended.RacedTicks)
    Ended.Marked.Past.Host.Original.note(*Ended.RacedTicks, When - Ended.Start);
  std::string Remark = Ended.Check ? Ended.Check->conclude(Slots, Chosen.IsLenient) : "";
  if (!Remark.empty() && Chosen.Log != LogLevel::Off &&
      !std::exchange(Record.ToldVerification, true))
    Print(concat(Record.Used.Place, ": note: ", Remark));
}

bool Runtime::runAsWanted(const DeviceChoice &Wanted, const Request &Call) {
  if (!Call.Checked.Refusal.empty())
    return runSequentially(Call.Marked, Call.Checked.Refusal);
  if (Wanted.Named)
    return InheritedDriver ? runInChild(Call) : runOnNamed(namedDevice(Wanted), Call);
  if (Wanted.Random)
    return runAnywhere(Call, Wanted.Index.value_or(0));
  // A launch that is verified is not left to the original loop for being small.
  bool TriesGpus = Wanted.isAuto() && !InheritedDriver && !Call.Marked.SuitsNoGpu;
  return (TriesGpus && offerToGpus(Call)) || runOnCpu(Call, std::nullopt);
}

/// Runs the launch so that the program gets none of its results.
bool Runtime::rehearse(const DeviceChoice &Wanted, const Request &Call) {
  struct Withholding {
    ~Withholding() { Data.Withheld = nullptr; }
    Residency &Data;
  } Scope = {Call.Data};
  cpu::FloatStateGuard Floats;
  auto Check = std::make_unique<Verification>(Call.Marked, Call.Checked.Found, Call.Slots);
  Check->testPromise(Processors, Call.Slots);
  Call.Data.Withheld = &Check->Results;
  bool Ran = false;
  try {
    Ran = runAsWanted(Wanted, Call);
  } catch (const Refusal &) {
    Check->failIfContested();
    throw;
  }
  settle(Call.Data, /*CallerIsChecked=*/false, Call.Marked.cause());
  Check->Device = LastPlace;
  if (Ran)
    Rehearsed = std::move(Check);
  else
    Check->failIfContested();
  return false;
}

bool Runtime::decide(Loop &Marked, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked) {
  bool Counted = Marked.evaluate(Slots, Data);
  if (Counted && Marked.iterations() == 0)
    return false;
  const DeviceChoice &Wanted = Scoped ? *Scoped : Marked.Device;
  if (Wanted.Sequential)
    return runAsAsked(Marked);
  Because.clear();
  // A missing device stops the program, even if this launch would not have used it.
  if (Wanted.Named && !InheritedDriver)
    namedDevice(Wanted);
  if (!Counted)
    return runSequentially(Marked, "a loop counter would wrap around or never reach its bound");
  if (const char *Mode = Marked.ComputesFloats ? unusualFloatMode(Marked.Plan.FastMath) : nullptr)
    return runSequentially(Marked, Mode);

  try {
    if (Wanted.isAuto() && !Chosen.Verify)
      return runWhereFastest(Marked, Slots, Data, CallerIsChecked);
    Request Call = {Marked, Marked.check(), Data, CallerIsChecked, Slots};
    return Chosen.Verify ? rehearse(Wanted, Call) : runAsWanted(Wanted, Call);
  } catch (const Refusal &Refused) {
    return runSequentially(Marked, Refused.Reason);
  } catch (const std::bad_alloc &) {
    return runSequentially(Marked, "the host is out of memory");
  }
}

} // namespace parloop::runtime
