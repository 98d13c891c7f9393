// Lets a program lock, sleep and use files, if no other thread can notice.
#include "runtime/entry/hooks/Objects.h"

#include <unistd.h>

namespace parloop::runtime {

/// Another process, or the kernel's own work for this one, can signal through shared memory.
static bool mayBeSeenByOthers(const void *Variable) {
  Residency *Data = launchedData();
  return Data && (Data->Known.Threads.mayExist() ||
                  (Variable && Data->Known.Memory.isShared(addressOf(Variable))));
}

void prepareLock(const void *Variable, Site Where) {
  if (launchedData() ? mayBeSeenByOthers(Variable) : OtherThreads::existedLately())
    barrier(Where, because::OtherThreads);
}

void notePoll(const void *Variable, std::uint64_t ValueAndSize, Site Where) {
  if (mayBeSeenByOthers(Variable) &&
      !residentData()->Known.Threads.isUnchanged(addressOf(Variable), ValueAndSize >> 32,
                                                 static_cast<std::uint32_t>(ValueAndSize)))
    barrier(Where, because::OtherThreads);
}

void prepareMappedFiles(std::uint64_t Inode, Site Where) {
  Residency *Data = launchedData();
  if (!Data)
    return;
  RangeSet Mapped = Data->Known.Memory.ofFiles(Data->present().hull().End, Inode);
  if (Data->present().overlaps(Mapped))
    withLock([&](Residency &Own) {
      Cause Reason = causeOf(Where, "");
      Own.claim(Mapped - Own.kept(), Intent::Write,
                Reason.because(concat(Reason.Why, because::MappedFile)));
    });
}

void prepareWait(Site Where) {
  prepareLock(nullptr, Where);
  prepareMappedFiles(0, Where);
}

void prepareSystemCall(Site Where) {
  prepareWait(Where);
  if (Residency *Data = launchedData())
    Data->Known.Descriptors = {};
}

void preparePages(void *Begin, std::uint64_t Size, Intent Why, Site Where) {
  // Any other address is a mere hint, or makes the call fail.
  if (std::uint64_t Page = getpagesize();
      Begin && addressOf(Begin) % Page == 0 && Size < 1ULL << 47)
    prepareForHost(alignOutwards(rangeOf(Begin, Size), Page), Why, Where);
  if (Residency *Data = launchedData())
    Data->Known.Memory = {};
}

} // namespace parloop::runtime
