#include "runtime/memory/OtherThreads.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/Threads.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace parloop::runtime {

constinit thread_local std::array<OtherThreads::Sample, OtherThreads::MostFlags>
    OtherThreads::Polled = {};

static __thread bool HadCompany;

bool OtherThreads::existedLately() { return HadCompany; }

void OtherThreads::survey() {
  if (std::exchange(IsSurveyed, true))
    return;
  IsAlone = isOnlyProgramThread();
  HadCompany = !IsAlone;
  Samples = Polled;
  for (Sample &Next : Samples)
    if (Next.Size != 0 &&
        !copyIfReadable(reinterpret_cast<char *>(&Next.Value), {Next.Flag, Next.Flag + Next.Size}))
      Next = {};
  std::atomic_thread_fence(std::memory_order_acquire);
}

bool OtherThreads::isUnchanged(std::uint64_t Flag, std::uint32_t Size, std::uint32_t Value) const {
  auto IsSame = [&](const Sample &Next) { return Next.Flag == Flag && Next.Size == Size; };
  if (const auto *Found = std::ranges::find_if(Samples, IsSame); Found != Samples.end())
    return Found->Value == Value;
  if (std::ranges::none_of(Polled, IsSame)) {
    std::shift_right(Polled.begin(), Polled.end(), 1);
    Polled[0] = {Flag, Size};
  }
  return false;
}

} // namespace parloop::runtime
