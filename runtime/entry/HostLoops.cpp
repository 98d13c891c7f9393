// The functions of abi/HostLoop.h.
#include "runtime/dispatch/Runtime.h"
#include "runtime/entry/Process.h"
#include "runtime/entry/RuntimeLock.h"
#include "runtime/execute/host/HostRun.h"
#include "runtime/support/Allocation.h"
#include "runtime/support/HostMemory.h"

#include <cstdio>
#include <cstring>

using namespace parloop;
using namespace parloop::runtime;
using abi::HostStep;

namespace {

/// One call of parloop_share. The runtime is locked before and after the loop, but not during it.
class HostLaunch {
public:
  HostLaunch(const char *Encoded, void **Memo, abi::HostRoutine Routine, std::uint64_t *Slots)
      : Encoded(Encoded), Memo(*Memo), Routine(Routine), Slots(Slots),
        Site(static_cast<HostSite *>(this->Memo.load(std::memory_order_acquire))) {
    if (Site && &Site->Owner != currentRuntime())
      Site = nullptr;
  }

  /// Deals with a small launch, without the lock.
  std::optional<int> tryShortcut();
  int run(RuntimeLock::Deferred &Later);

private:
  HostCall call() const { return {Site->Loop, Routine, Slots}; }
  bool isCompeting() const { return Given.From && Given.Exit.empty(); }
  void count();
  std::optional<int> admit(RuntimeLock &Lock);
  int decline();
  void runHere();
  void share(ThreadPool &Pool, unsigned Threads, RuntimeLock::Deferred &Later);
  void report(Interval When, unsigned Threads);
  void tellPlan(unsigned Threads) const;

  const char *Encoded;
  std::atomic_ref<void *> Memo;
  abi::HostRoutine Routine;
  std::uint64_t *Slots;
  HostSite *Site;
  const Handoff Given = takeHandoff();
  DeviceChoice Wanted;
  std::optional<std::uint64_t> Iterations;
  std::uint64_t Hazard = 0, Chunks = 0;
  bool IsSmall = false;
};

} // namespace

void HostLaunch::count() {
  HostStates State(Site->Loop, 1);
  call()(HostStep::Start, State[0]);
  Iterations = call()(HostStep::Finish, State[0]);
  IsSmall =
      *Iterations == 0 || (Wanted.isAuto() && !isCompeting() && Site->isTooSmall(*Iterations));
  if (IsSmall || Site->Loop.Hazards.empty())
    return;
  call()(HostStep::Start, State[0]);
  int Errno = errno;
  Hazard = call()(HostStep::Check, State[0], *Iterations);
  errno = Errno;
}

/// The routine is quicker than the original loop, which is checked code, and it can be timed.
void HostLaunch::runHere() {
  Chunks = Site->chunksFor(*Iterations, 1);
  Site->note(*Iterations, runAlone(call(), *Iterations, Chunks));
}

void HostLaunch::share(ThreadPool &Pool, unsigned Threads, RuntimeLock::Deferred &Later) {
  if (!Later.Mask)
    Later.Mask = SignalDeferral::block();
  SignalDeferral Signals(hasIntrusiveHandler);
  Signals.adopt(*Later.Mask);
  if (Site->mayBeLong(*Iterations))
    Signals.admitUnhandled();
  else if (!Site->Loop.IsLight)
    Signals.admitInterrupts();
  Chunks = Site->chunksFor(*Iterations, Threads);
  HostRun Run(call(), *Iterations, Chunks);
  double Seconds = Run.run(Pool, Threads, Signals);
  Site->note(*Iterations, Seconds, Run.hasQueued());
  Signals.detach();
}

std::optional<int> HostLaunch::tryShortcut() {
  if (!Site || !Site->HasShortcut || Site->Loop.hasPlan() || !mayPassOver())
    return std::nullopt;
  count();
  if (IsSmall)
    return passOver();
  if (Hazard != 0 || Site->threadsFor(*Iterations, 2) > 1)
    return std::nullopt;
  runHere();
  passOver();
  return abi::Launched;
}

/// Returns the result, if the routine is not to run. Otherwise the host now has all of its data.
std::optional<int> HostLaunch::admit(RuntimeLock &Lock) {
  Runtime &Current = enter(Lock);
  if (!Site)
    Memo.store(Site = &Current.HostSites.emplace_back(Encoded, Current), std::memory_order_release);
  if (Site->Loop.hasPlan() && (!Given.From || !Given.From->Rival.accepts(Site->Loop, Given)))
    return abi::LeftToHost;
  Reporter &Report = Current.Report;
  Wanted = Lock.Scoped ? *Lock.Scoped : Site->Device;
  if (Wanted.Sequential || Current.Chosen.Verify) {
    Report.noteSequential(Site->subject(), !Wanted.Sequential ? "PARLOOP_VERIFY"
                                           : Lock.Scoped      ? "the program"
                                                              : "PARLOOP_DEVICE");
    if (!Wanted.Sequential)
      Report.noteRemark(Site->Record, "loop is not verified, and runs as it was written: only the "
                                      "host can run its body, which cannot be run twice");
    return abi::RunOriginal;
  }
  Residency &Data = *Lock.Data;
  // The original loop is checked code, and takes only the bytes that it touches.
  if (Wanted.isAuto() && !Data.present().empty() &&
      Site->isCheaperThanMoving(Data.present().bytes())) {
    Report.noteOriginal(Site->subject(), Why::DataIsOnGpu);
    return abi::RunOriginal;
  }
  Cause Reason = {Site->Loop.File, Site->Loop.Line, "loop that only the host can run"};
  Data.barrier(Reason);
  Data.claim(RangeSet(Data.present()), Intent::Write, Reason);
  return std::nullopt;
}

int HostLaunch::decline() {
  Reporter &Report = Site->Owner.Report;
  if (Hazard != 0 && Given.From) {
    Given.From->Rival.noteHazard();
    return abi::LeftToHost;
  }
  if (Hazard != 0) {
    Report.noteRefusal(Site->subject(), Site->Loop.Hazards[Hazard - 1]);
    return abi::Refused;
  }
  if (*Iterations != 0)
    Report.noteOriginal(Site->subject(), Why::TooSmall);
  return abi::RunOriginal;
}

/// The plan's site chooses between the routine and all other ways to run the loop.
void HostLaunch::tellPlan(unsigned Threads) const {
  double Seconds = now() - Given.Start;
  Given.From->Rival.noteRoutine(Given, Seconds);
  Given.From->Past.Host.Cpu.note(Given.Ticks, Seconds);
  if (Given.From->Marked.Plan.Native.Uneven)
    Given.From->Past.Work.note(Given.Ticks, Seconds * (Threads + 1) / 2);
  if (!Given.Exit.empty())
    Site->Owner.Report.noteDetour(Site->subject(), CpuLabel, Given.Exit);
}

void HostLaunch::report(Interval When, unsigned Threads) {
  if (Given.From)
    tellPlan(Threads);
  Reporter &Report = Site->Owner.Report;
  if (Threads == 1 && Wanted.isAuto()) {
    Site->Record.Used.spend(Activity::Original, When);
    return Report.noteSequential(Site->Record, describe(Why::TooSmall));
  }
  ThreadLastPlace = CpuLabel;
  if (Site->Record.Used.Timed)
    Site->Record.Used.spend(Activity::Kernel, When, {}, CpuLabel);
  if (!Wanted.Named.empty() && !Site->Loop.hasPlan())
    Report.noteDetour(Site->subject(), CpuLabel,
                      concat("only the host can run it, since ", Site->Loop.Cause));
  Threads = std::min<std::uint64_t>(Threads, Chunks);
  Outcome Ran;
  if (Report.wantsTexts()) {
    Ran.DeviceText = "cpu (the host compiler's code)";
    Ran.GridText = concat(Chunks, Chunks == 1 ? " chunk on " : " chunks on ", Threads,
                          Threads == 1 ? " thread" : " threads");
  }
  Report.noteRun(Site->Record, CpuLabel, Ran, std::nullopt, Given.Reason);
}

int HostLaunch::run(RuntimeLock::Deferred &Later) {
  ThreadLastPlace = SequentialLabel;
  ThreadPool *Pool = nullptr;
  {
    RuntimeLock Lock(&Later);
    if (std::optional<int> Result = admit(Lock))
      return *Result;
    Pool = &Site->Owner.Cores.pool();
  }
  if (!Iterations)
    count();
  if (IsSmall || Hazard != 0) {
    RuntimeLock Lock(&Later);
    return decline();
  }
  Processors &Cores = Site->Owner.Cores;
  unsigned Threads = Cores.Chosen.Threads != 0 && !Wanted.isAuto()
                         ? Cores.threads()
                         : Site->threadsFor(*Iterations, Cores.threads());
  double Start = now();
  share(*Pool, Threads, Later);
  Interval When = Interval::since(Start);
  try {
    RuntimeLock Lock(&Later);
    report(When, Threads);
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): the loop has run.
  }
  return abi::Launched;
}

int parloop_share(const char *Loop, void **Memo, abi::HostRoutine Routine, std::uint64_t *Slots) {
  if (HostRun::isInside() || RuntimeLock::isHeld())
    return passOver();
  HostLaunch Launch(Loop, Memo, Routine, Slots);
  RuntimeLock::Deferred Later;
  int Result = abi::RunOriginal;
  try {
    if (std::optional<int> Early = Launch.tryShortcut())
      return *Early;
    Later.hold();
    Result = Launch.run(Later);
  } catch (const FatalError &Error) {
    Later.deliver();
    stop(Error);
  } catch (const std::bad_alloc &) {
    Result = passOverForLackOfMemory();
  }
  Later.deliver();
  return Result;
}

int parloop_is_valid(std::uint64_t Origin, std::uint64_t Begin, std::uint64_t End) noexcept {
  if (Begin >= End || !isReadable({Begin, End}))
    return Begin >= End;
  ByteRange Block = guessAllocation(Origin);
  return Block.empty() || End <= Block.End;
}

int parloop_prints_to_memory(std::uint64_t Stream) noexcept {
  return isReadable({Stream, Stream + sizeof(FILE)}) &&
         fileno_unlocked(reinterpret_cast<FILE *>(pointerTo(Stream))) < 0;
}

void *parloop_lock_keys(void *Key) noexcept {
  HostRun::holdKeys(true);
  return Key;
}

void *parloop_unlock_keys(void *Element) noexcept {
  HostRun::holdKeys(false);
  return Element;
}

void parloop_await_turn(std::uint64_t IsFinal) noexcept { HostRun::awaitTurn(IsFinal != 0); }

void *parloop_save_bytes(void *Address, std::uint64_t Size) noexcept {
  try {
    HostRun::saveBytes(Address, Size);
  } catch (const std::bad_alloc &) {
    stop({"parloop: error: the host is out of memory", /*LostData=*/true});
  }
  return Address;
}

void *parloop_copy_bytes(const void *Bytes, std::uint64_t Size) noexcept {
  constexpr std::uint64_t Line = abi::StateAlignment;
  void *Copy = std::aligned_alloc(Line, Size / Line * Line + Line);
  if (!Copy)
    stop({"parloop: error: the host is out of memory", /*LostData=*/true});
  int Errno = errno;
  copyBytes(static_cast<char *>(Copy), static_cast<const char *>(Bytes),
            readablePrefix({addressOf(Bytes), addressOf(Bytes) + Size}));
  errno = Errno;
  return Copy;
}

void parloop_free_bytes(void *Copy) noexcept { std::free(Copy); }

void parloop_keep_exception(char *State, void *Current) noexcept {
  // Like an exception_ptr of any C++ library, this is one pointer that is returned in memory.
  struct Exception {
    ~Exception() {} // NOLINT(modernize-use-equals-default)
    void *Object;
  };
  Exception Kept = reinterpret_cast<Exception (*)()>(Current)();
  std::memcpy(State, static_cast<const void *>(&Kept.Object), abi::ExceptionBytes);
}
