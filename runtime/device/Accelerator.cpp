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
                         std::span<const Argument> Arguments, double &Seconds) {
  ++Queued;
  Driver->launch(Code, Threads, Arguments, Seconds);
}

void Accelerator::finish() {
  if (std::exchange(Queued, 0) == 0)
    return;
  try {
    Driver->finish();
  } catch (const DeviceError &Error) {
    if (Unconfirmed)
      throw lostData(Error.Reason);
    throw;
  }
  Unconfirmed = false;
}

FatalError Accelerator::lostData(std::string_view Reason) const {
  return {concat("parloop: error: ", Label,
                 " failed while it held the only copy of some results: ", Reason),
          /*LostData=*/true};
}

} // namespace parloop::runtime
