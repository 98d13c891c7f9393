#include "runtime/execute/host/HostRun.h"
#include "runtime/profile/Timeline.h"
#include "runtime/support/Polling.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace parloop::runtime {

using abi::HostStep;

thread_local HostRun::Chunk *HostRun::Current;

HostStates::HostStates(const abi::HostLoop &Loop, std::uint64_t Count)
    : Size(Loop.StateBytes), First(Small) {
  if (Count * Size > sizeof Small) {
    Large = std::make_unique_for_overwrite<char[]>(Count * Size + abi::StateAlignment);
    First = Large.get() + -reinterpret_cast<std::uintptr_t>(Large.get()) % abi::StateAlignment;
  }
  for (std::uint64_t Index = 0; Index < Count; ++Index)
    std::memset((*this)[Index], 0, Loop.CounterBytes);
}

static std::uint64_t lengthOf(std::uint64_t Number, std::uint64_t Iterations,
                              std::uint64_t Chunks) {
  return Iterations / Chunks + (Number < Iterations % Chunks);
}

HostRun::HostRun(const HostCall &Call, std::uint64_t Iterations, std::uint64_t Count)
    : Call(Call), Iterations(Iterations), IsInOrder(Call.Loop.TakesTurns || Call.Loop.IsUndoable),
      States(Call.Loop, Count), Chunks(Count), Last(Count - 1) {
  Call(HostStep::Start, States[0]);
  for (std::uint64_t Number = 0; Number < Count; ++Number) {
    Chunks[Number].Owner = this;
    Chunks[Number].Iterations = lengthOf(Number, Iterations, Count);
    if (Number == 0)
      continue;
    std::memcpy(States[Number], States[Number - 1], Call.Loop.CounterBytes);
    Call(HostStep::Advance, States[Number], Chunks[Number - 1].Iterations);
  }
}

static bool hasThrown(const char *State) {
  std::uint64_t Exception = 0;
  std::memcpy(&Exception, State, abi::ExceptionBytes);
  return Exception != 0;
}

double runAlone(const HostCall &Call, std::uint64_t Iterations, std::uint64_t Chunks) {
  HostStates States(Call.Loop, 1);
  char *State = States[0];
  double Start = now();
  Call(HostStep::Start, State);
  for (std::uint64_t Number = 0; Number < Chunks; ++Number) {
    bool IsLast = Number + 1 == Chunks;
    Call(IsLast ? HostStep::RunLast : HostStep::Run, State, lengthOf(Number, Iterations, Chunks));
    bool Threw = hasThrown(State);
    if (IsLast && !Threw)
      Call(HostStep::Finish, State);
    Call(HostStep::Merge, State);
    if (Threw)
      break;
  }
  return now() - Start;
}

void HostRun::stopAfter(std::uint64_t Number) {
  for (std::uint64_t Seen = Last; Number < Seen && !Last.compare_exchange_weak(Seen, Number);) {
  }
}

void HostRun::runChunk(std::uint64_t Number, bool IsCaller) {
  Chunk &Own = Chunks[Number];
  Own.Thread = pthread_self();
  // Before the test, so that a chunk which ends the process either sees this one or stops it.
  Own.Reached = Stage::Running;
  if (Number > Last)
    return finish(Own);
  femode_t Usual = Modes;
  if (!IsCaller) {
    fegetmode(&Usual);
    if (int Stale = std::fetestexcept(FE_ALL_EXCEPT) & ~FloatFlags)
      std::feclearexcept(Stale);
    fesetmode(&Modes);
  }
  int Errno = std::exchange(errno, 0);
  Current = &Own;
  Call(Number + 1 == Chunks.size() ? HostStep::RunLast : HostStep::Run, States[Number],
       Own.Iterations);
  // An exception may have skipped that.
  holdKeys(false);
  Current = nullptr;
  Own.Errno = std::exchange(errno, Errno);
  if (!IsCaller) {
    Own.FloatFlags = std::fetestexcept(FE_ALL_EXCEPT);
    fesetmode(&Usual);
  }
  if (hasThrown(States[Number]))
    stopAfter(Number);
  finish(Own);
}

void HostRun::finish(Chunk &Own) {
  Own.Reached = Stage::Done;
  if (!IsInOrder)
    return;
  for (std::uint64_t Next = Turn; Next < Chunks.size() && Chunks[Next].Reached == Stage::Done;
       Next = Turn)
    if (Turn.compare_exchange_strong(Next, Next + 1) && Next <= Last)
      Chunks[Next].Saved = std::vector<char>();
  if (Waiters != 0) {
    std::scoped_lock Lock(Mutex);
    Progress.notify_all();
  }
}

static double processorTimeOf(pthread_t Thread) {
  timespec Time = {};
  if (clockid_t Clock; Thread && pthread_getcpuclockid(Thread, &Clock) == 0)
    clock_gettime(Clock, &Time);
  return static_cast<double>(Time.tv_sec) + 1e-9 * static_cast<double>(Time.tv_nsec);
}

void HostRun::await(Chunk &Own, bool IsFinal) {
  std::uint64_t Number = numberOf(Own);
  // Waking a thread takes far longer than printing a line. But on a busy machine, one that yields
  // comes back later than one that sleeps.
  auto Poll = [&] { return pollUntil([&] { return Turn == Number; }, Spins, BusyTime); };
  if (IsFinal)
    stopAfter(Number);
  else if (Poll())
    return;
  auto Awaited = [&]() -> const Chunk * {
    if (std::uint64_t First = Turn; First < Number)
      return &Chunks[First];
    for (std::uint64_t Later = Number + 1; IsFinal && Later < Chunks.size(); ++Later)
      if (Chunks[Later].Reached == Stage::Running)
        return &Chunks[Later];
    return nullptr;
  };
  std::unique_lock Lock(Mutex);
  ++Waiters;
  Own.Reached = Stage::Waiting;
  if (IsFinal || Number > Last)
    Progress.notify_all();
  while (const Chunk *Other = IsDeadlocked ? nullptr : Awaited()) {
    // A thread that makes no progress may want a lock that this one has taken out of our sight.
    bool HasBegun = Other->Reached == Stage::Running;
    double Before = HasBegun ? processorTimeOf(Other->Thread) : 0;
    if (!Progress.wait_for(Lock, std::chrono::seconds(2), [&] { return Awaited() != Other; })) {
      // A later iteration may never end. Where writes are undone, the compiler has ruled that out.
      if (numberOf(*Other) > Number && !Call.Loop.IsUndoable)
        break;
      IsDeadlocked = HasBegun && processorTimeOf(Other->Thread) == Before;
    }
    if (!IsFinal) {
      Lock.unlock();
      Poll();
      Lock.lock();
    }
  }
  Own.Reached = Stage::Running;
  --Waiters;
  if (IsFinal && !IsDeadlocked)
    undoAfter(Number);
}

void HostRun::awaitTurn(bool IsFinal) {
  if (!Current || (!IsFinal && Current->Owner->Turn == Current->Owner->numberOf(*Current)))
    return;
  int Errno = errno;
  double Start = now();
  Current->Owner->await(*Current, IsFinal);
  Current->SecondsWaited += now() - Start;
  errno = Errno;
}

void HostRun::holdKeys(bool Holds) {
  if (!Current || std::exchange(Current->HoldsKeys, Holds) == Holds)
    return;
  if (Holds)
    Current->Owner->Keys.lock();
  else
    Current->Owner->Keys.unlock();
}

bool HostRun::hasQueued() const {
  auto HasWaited = [](const Chunk &Own) { return Own.SecondsWaited != 0; };
  return HasRunAlone ||
         2 * static_cast<std::size_t>(std::ranges::count_if(Chunks, HasWaited)) > Chunks.size();
}

namespace {
struct Trailer {
  void *Address;
  std::uint64_t Size;
};
} // namespace

void HostRun::saveBytes(void *Address, std::uint64_t Size) {
  if (!Current)
    return;
  HostRun &Owner = *Current->Owner;
  if (Owner.Turn.load(std::memory_order_relaxed) == Owner.numberOf(*Current) &&
      Owner.numberOf(*Current) <= Owner.Last)
    return;
  std::vector<char> &Saved = Current->Saved;
  Trailer Last = {Address, Size};
  if (Saved.empty())
    Saved.reserve(Current->Iterations * (Size + sizeof Last));
  Saved.resize(Saved.size() + Size + sizeof Last);
  char *End = Saved.data() + Saved.size() - sizeof Last;
  std::memcpy(End - Size, Address, Size);
  std::memcpy(End, &Last, sizeof Last);
}

void HostRun::undoAfter(std::uint64_t Number) {
  for (std::uint64_t Later = Chunks.size(); --Later > Number;)
    for (std::vector<char> &Saved = Chunks[Later].Saved; !Saved.empty();) {
      Trailer Write;
      char *End = Saved.data() + Saved.size() - sizeof Write;
      std::memcpy(&Write, End, sizeof Write);
      std::memcpy(Write.Address, End - Write.Size, Write.Size);
      Saved.resize(Saved.size() - Write.Size - sizeof Write);
    }
}

void HostRun::merge() {
  undoAfter(Last);
  // The test that ends the loop may change a counter too.
  if (!hasThrown(States[Last]))
    Call(HostStep::Finish, States[Last]);
  int Errno = 0, Raised = 0;
  for (std::uint64_t Number = 0; Number < Chunks.size(); ++Number) {
    if (Number <= Last) {
      Call(HostStep::Merge, States[Number]);
      Errno = Chunks[Number].Errno != 0 ? Chunks[Number].Errno : Errno;
      Raised |= Chunks[Number].FloatFlags;
    } else {
      Call(HostStep::Drop, States[Number]);
    }
  }
  if ((Raised & ~FloatFlags) != 0)
    fesetexcept(Raised);
  if (Errno != 0)
    errno = Errno;
}

double HostRun::run(ThreadPool &Pool, unsigned Threads, SignalDeferral &Signals) {
  constexpr double SignalPeriod = 1e-3, Noticeable = 100e-6;
  double Start = now();
  Spins = Pool.spins();
  fegetmode(&Modes);
  FloatFlags = std::fetestexcept(FE_ALL_EXCEPT);
  // The caller's own chunks stand for all, since their time leaves out what sharing costs.
  double Seconds = 0, Asked = Start;
  std::uint64_t Timed = 0;
  // How many in a row have waited longer than one thread would have taken for a whole round.
  constexpr unsigned MostFutile = 8;
  unsigned Futile = 0;
  std::atomic<bool> Pausing = false;
  auto Take = [&](unsigned Thread, std::uint64_t Number) {
    if (Pausing.load(std::memory_order_relaxed))
      return;
    // A chunk may wait for the earlier ones, so they must have begun.
    if (IsInOrder)
      Number = Taken++;
    if (Chunks[Number].Reached.load(std::memory_order_relaxed) != Stage::Pending)
      return;
    if (Thread != 0)
      return runChunk(Number, false);
    double Before = now();
    runChunk(Number, true);
    double After = now();
    double Waited = Chunks[Number].SecondsWaited, Worked = After - Before - Waited;
    Seconds += Worked;
    Timed += Chunks[Number].Iterations;
    if (After - Asked > SignalPeriod) {
      Asked = After;
      Pausing = Signals.isPending();
    }
    Futile = Waited > Threads * Worked ? Futile + 1 : 0;
    if (Futile == MostFutile)
      Pausing = true;
  };
  for (;;) {
    // Only for a while, since the later iterations may not print.
    if (std::exchange(Futile, 0) == MostFutile) {
      HasRunAlone = true;
      Pool.share(1, std::min<std::uint64_t>(Chunks.size() - Taken, Chunks.size() / 8), Take);
    }
    Pool.share(Threads, Chunks.size() - Taken, Take);
    if (!Pausing.exchange(false))
      break;
    Signals.endUnwindably();
    Signals.begin();
    Signals.admitUnhandled();
  }
  double Elapsed = now() - Start;
  merge();
  if (Timed == 0)
    return Elapsed * Threads;
  // With uneven iterations, the caller's may have been the short ones.
  return std::max(Seconds / static_cast<double>(Timed) * static_cast<double>(Iterations),
                  Elapsed > Noticeable ? Elapsed : 0);
}

} // namespace parloop::runtime
