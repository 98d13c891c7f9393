#include "runtime/device/Accelerator.h"

#include <thread>

namespace parloop::runtime {

static constexpr std::uint64_t ResultBytes = 4096;

void Accelerator::setUp(const std::function<void()> &Work) {
  runGuarded([&] {
    if (!Failure.empty())
      throw DeviceError{Failure};
    if (!IsOpen) {
      try {
        Driver->open(IsTimed);
      } catch (const DeviceError &Error) {
        Failure = Error.Reason;
        throw;
      }
      IsOpen = true;
    }
    DeviceScope Scope(*Driver);
    Work();
  });
}

void Accelerator::claim(bool IsExiting) {
  const DeviceInfo &Info = Driver->Info;
  if ((IsExiting && !(Info.FailsSafelyAtExit && RunsExitHandlers)) ||
      (Info.IsSimulator && hasLostThreadLocals()))
    throw DeviceError{ShutDownReason};
  // Drivers for CPUs compile a kernel when it is launched, and load it on a thread of their own.
  if (!Info.IsGpu && holdsLoaderLock())
    throw DeviceError{"the driver cannot work while a library is being loaded or unloaded"};
  if (!std::exchange(Abandoned, false))
    return;
  Buffers.KeepsAll = false;
  ++Queued;
  LaunchScope Scope(*Driver);
  finish();
}

void Accelerator::releaseSpares() {
  Spills = {};
  Buffers.releaseIdle();
}

bool Accelerator::finishWithin(double Seconds) {
  for (double Start = now(); !Driver->hasFinished();) {
    double Waited = now() - Start;
    if (Waited > Seconds)
      return false;
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(Waited / 16, 1e-3)));
  }
  finish();
  return true;
}

void Accelerator::abandon() {
  Abandoned = true;
  Queued = 0;
  // Freeing a buffer would wait for the kernel.
  Buffers.KeepsAll = true;
}

bool Accelerator::isOccupied() {
  if (!Abandoned)
    return false;
  try {
    DeviceScope Scope(*Driver);
    return !Driver->hasFinished();
  } catch (const DeviceError &) {
    return false;
  }
}

void Accelerator::zero(Buffer Memory, std::uint64_t Size) {
  ++Queued;
  Driver->zero(Memory, Size);
}

void Accelerator::copy(Buffer To, std::uint64_t ToOffset, Buffer From, std::uint64_t FromOffset,
                       std::uint64_t Size) {
  ++Queued;
  Driver->copy(To, ToOffset, From, FromOffset, Size);
}

bool Accelerator::store(Buffer To, std::uint64_t Offset, std::uint64_t Bits, unsigned Size) {
  bool IsQueued = Driver->store(To, Offset, Bits, Size);
  Queued += IsQueued;
  return IsQueued;
}

Lease Accelerator::filled(std::span<const std::byte> Bytes) {
  Lease Result = Buffers.acquire(Bytes.size());
  finish();
  Copies.write(*Result, 0, Bytes);
  return Result;
}

void Accelerator::launch(const Kernel &Code, const Grid &Threads,
                         std::span<const Argument> Arguments, Usage &Used, Activity What,
                         std::string_view Name, const Forecast *Expected) {
  ++Queued;
  if (Used.Timed)
    Timed.push_back({Used, What, Name, {now()}});
  if (!Expected || !Driver->defer(Code, Threads, Arguments, *Expected))
    Driver->launch(Code, Threads, Arguments, Used.Timed ? Timed.back().When.Seconds : Untimed);
  ++Launches;
}

void Accelerator::finish() {
  if (std::exchange(Queued, 0) == 0)
    return;
  try {
    Driver->finish();
  } catch (const DeviceError &Error) {
    Timed.clear();
    if (Unconfirmed)
      throw lostData(Error.Reason);
    throw;
  }
  Unconfirmed = false;
  for (; !Timed.empty(); Timed.pop_front()) {
    auto &[Used, What, Name, When] = Timed.front();
    When.Start = std::max(When.Start, LastEnd);
    LastEnd = When.Start + When.Seconds;
    Used.spend(What, When, Label, Name);
  }
}

Channel &Accelerator::results() {
  if (!Results)
    Results = Driver->openChannel(ResultBytes, /*FollowsQueue=*/true);
  return *Results;
}

Buffer Accelerator::mailbox(std::uint64_t Size) {
  if (Size > ResultBytes || results().handle() == 0)
    return {};
  std::fill_n(Results->data(), Size, 0);
  return {Results->handle(), Size};
}

void Accelerator::finishAndRead(Buffer From, std::span<std::byte> Bytes) {
  if (Bytes.size() > ResultBytes) {
    finish();
    Copies.read(From, Bytes);
    return;
  }
  try {
    if (From.Handle != results().handle() || From.Handle == 0) {
      Results->startFetch(std::array{Strip{From, 0, Bytes.size()}});
      Results->wait();
    }
  } catch (const DeviceError &) {
    // The fault may lie with an earlier kernel.
    finish();
    throw;
  }
  finish();
  copyBytes(reinterpret_cast<char *>(Bytes.data()), Results->data(), Bytes.size());
}

FatalError Accelerator::lostData(std::string_view Reason) const {
  return {concat("parloop: error: ", Label,
                 " failed while it held the only copy of some results: ", Reason),
          /*LostData=*/true};
}

} // namespace parloop::runtime
