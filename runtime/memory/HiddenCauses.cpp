#include "runtime/memory/HiddenCauses.h"

#include <algorithm>

namespace parloop::runtime {

void HiddenCauses::beginWatching(RangeSet Present, RangeSet Stale) {
  constexpr std::uint64_t MostEvents = 1 << 16, MostCauses = 128;
  Causes.reserve(MostCauses);
  Lost = std::move(Present);
  Fetched = std::move(Stale);
  EventsLeft = MostEvents;
}

void HiddenCauses::note(const Cause &Reason, ByteRange Range, bool OnlyReads) {
  std::uint64_t Bytes = 0;
  for (ByteRange Part : (OnlyReads ? Fetched : Lost).overlapping(Range))
    Bytes += Part.intersect(Range).size();
  if (Bytes == 0)
    return;
  countEvents(1);
  Noted Own = {{}, {}, Reason.Line, 0};
  Reason.File.copy(Own.File.data(), Own.File.size() - 1);
  Reason.Why.copy(Own.Why.data(), Own.Why.size() - 1);
  auto Found = std::ranges::find_if(Causes, [&](const Noted &Other) {
    return Other.Line == Own.Line && Other.Why == Own.Why && Other.File == Own.File;
  });
  if (Found != Causes.end())
    Found->Bytes += Bytes;
  else if (Causes.size() < Causes.capacity())
    Causes.emplace_back(Own).Bytes = Bytes;
}

void HiddenCauses::endWatching(Profile &Records) {
  EventsLeft = 0;
  for (const Noted &Next : Causes)
    if (CopyRecord *Record = Records.copiesFor({Next.File.data(), Next.Line, Next.Why.data()})) {
      ++Record->HiddenCount;
      Record->BytesHidden += std::min(Next.Bytes, Lost.bytes());
    }
  Causes.clear();
}

} // namespace parloop::runtime
