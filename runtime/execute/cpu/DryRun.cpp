// The CPU works in place, and a footprint may take in bytes that are not the loop's to restore. So
// either the exact addresses are found first, or the loop runs on copies of its arrays.
#include "runtime/execute/cpu/DryRun.h"
#include "runtime/check/Reasons.h"
#include "runtime/memory/Reach.h"
#include "runtime/memory/Strided.h"
#include "runtime/support/Errors.h"

#include <utility>

namespace parloop::runtime::cpu {

static RangeSet listWrites(const Job &Launch) {
  struct Lister : abi::Task {
    const abi::Plan &Plan;
    mutable RangeSet Sorted = {};
    mutable std::vector<ByteRange> Recent = {};

    void add(ByteRange Bytes) const {
      if (!Recent.empty() && Recent.back().End == Bytes.Begin)
        Recent.back().End = Bytes.End;
      else
        Recent.push_back(Bytes);
      if (Recent.size() > Sorted.count() + (1 << 16))
        Sorted |= RangeSet(std::exchange(Recent, {}));
    }
  } Call = {Launch.Common, Launch.Plan};
  std::uint64_t Stop = abi::Finished;
  Call.Status = &Stop;
  Call.Visit = [](const abi::Task *Self, auto Access, auto, auto Address) {
    const auto &Own = *static_cast<const Lister *>(Self);
    if (const abi::Access &A = Own.Plan.Accesses[Access]; A.Kind != abi::AccessKind::Read)
      Own.add({Address, Address + A.Size});
    return true;
  };
  if (std::uint32_t Raised = Launch.Code.Inspect(&Call); Raised != abi::Finished)
    throw Refusal{explainStop(Launch.Plan, Raised)};
  return Call.Sorted | RangeSet(std::move(Call.Recent));
}

static void runAndRestore(const Job &Launch, HeldResults &Withheld,
                          const std::function<void()> &Execute) {
  bool IsFaithful = Launch.Plan.Native.ProbesFaithfully;
  for (ByteRange Run : listWrites(Launch)) {
    std::vector<char> Old(Run.size());
    copyReadablePages(Old.data(), Run);
    Withheld.Pieces.push_back({Run, Old, Old});
  }
  Execute();
  for (HeldResults::Piece &P : Withheld.Pieces) {
    if (IsFaithful)
      copyBytes(P.New.data(), pointerTo(P.Host.Begin), P.Host.size());
    else
      copyReadablePages(P.New.data(), P.Host);
    storeChanges(pointerTo(P.Host.Begin), P.Old.data(), P.New.data(), P.Host.size(), 1);
    if (IsFaithful)
      P.Old = {};
  }
}

static void runOnCopies(Job &Launch, HeldResults &Withheld, const std::function<void()> &Execute) {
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
    std::uint64_t Shift = addressOf(C.New) - Host.Begin;
    for (std::size_t Base = 0; Base < Bases.size(); ++Base)
      Bases[Base] += Host.overlaps(BaseHulls[Base]) ? Shift : 0;
    for (std::size_t A = 0; A < Plan.Accesses.size(); ++A)
      if (auto &Hull = Launch.Hulls[A]; Hull && Host.overlaps(BaseHulls[Plan.Accesses[A].Base]))
        *Hull = {Hull->Begin + Shift, Hull->End + Shift};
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

void runWithoutEffect(Job &Launch, HeldResults &Withheld, const std::function<void()> &Execute) {
  if (Launch.Code.Inspect)
    return runAndRestore(Launch, Withheld, Execute);
  runOnCopies(Launch, Withheld, Execute);
}

} // namespace parloop::runtime::cpu
