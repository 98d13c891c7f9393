#include "runtime/execute/cpu/DryRun.h"
#include "runtime/memory/Reach.h"
#include "runtime/memory/Strided.h"

#include <utility>

namespace parloop::runtime::cpu {

void runOnCopies(Job &Launch, HeldResults &Withheld, const std::function<void()> &Execute) {
  const abi::Plan &Plan = Launch.Plan;
  std::vector<ByteRange> BaseHulls = hullsOfBases(Plan, Launch.Found.Footprints);
  RangeSet Written, Exact;
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A) {
    const Footprint &Print = Launch.Found.Footprints[A];
    if (Plan.Accesses[A].Kind == abi::AccessKind::Read || Print.Hull.empty())
      continue;
    Written |= Print.Hull;
    if (Print.Exact)
      Exact |= listRuns(Print).value_or(RangeSet());
  }

  struct Copy {
    ByteRange Host;
    std::vector<char> Old = {};
    ScratchMemory Memory = {};
    char *New = nullptr;
  };
  std::deque<Copy> Copies;
  std::vector<std::uint64_t> Bases(Launch.Common.Bases, Launch.Common.Bases + Plan.Bases.size());
  for (ByteRange Host : mergeOverlapping(BaseHulls)) {
    if (!Written.overlaps(Host))
      continue;
    Copy &C = Copies.emplace_back();
    C.Host = Host;
    C.Old.resize(Host.size());
    copyReadablePages(C.Old.data(), Host);
    C.New = C.Memory.reserve(Host.size() + 2 * HostPageSize) + Host.Begin % HostPageSize;
    copyBytes(C.New, C.Old.data(), Host.size());
    Launch.moveBases(Bases, BaseHulls, Host, addressOf(C.New));
  }
  const std::uint64_t *Own = std::exchange(Launch.Common.Bases, Bases.data());
  Execute();
  Launch.Common.Bases = Own;
  for (const Copy &C : Copies) {
    for (ByteRange Run : Exact &C.Host)
      Withheld.note(Run, C.New + (Run.Begin - C.Host.Begin), nullptr);
    for (ByteRange Run : (Written & C.Host) - Exact)
      Withheld.note(Run, C.New + (Run.Begin - C.Host.Begin),
                    C.Old.data() + (Run.Begin - C.Host.Begin));
  }
}

} // namespace parloop::runtime::cpu
