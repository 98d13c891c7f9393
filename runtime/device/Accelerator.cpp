#include "runtime/device/Accelerator.h"

namespace parloop::runtime {

void Accelerator::zero(Buffer Memory, std::uint64_t Size) {
  ++Queued;
  Driver->zero(Memory, Size);
}

void Accelerator::copy(Buffer To, std::uint64_t ToOffset, Buffer From, std::uint64_t FromOffset,
                       std::uint64_t Size) {
  ++Queued;
  Driver->copy(To, ToOffset, From, FromOffset, Size);
}

void Accelerator::launch(const Kernel &Code, const Grid &Threads,
                         std::span<const Argument> Arguments, Usage &Used, Activity What,
                         std::string_view Name) {
  ++Queued;
  if (Used.Timed)
    Timed.push_back({Used, What, Name, {now()}});
  Driver->launch(Code, Threads, Arguments, Used.Timed ? Timed.back().When.Seconds : Untimed);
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

void Accelerator::finishAndRead(Buffer From, std::span<std::byte> Bytes) {
  constexpr std::uint64_t Small = 4096;
  if (Bytes.size() > Small) {
    finish();
    Copies.read(From, Bytes);
    return;
  }
  try {
    if (!Results)
      Results = Driver->openChannel(Small, /*FollowsQueue=*/true);
    Results->startFetch(From, 0, Bytes.size());
    Results->wait();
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
