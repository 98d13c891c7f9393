// Tells apart accesses whose ranges overlap, such as the rows of a grid or the targets of a
// scatter.
#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_SPANS_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_SPANS_H

#include "runtime/execute/cpu/Doubts.h"

namespace parloop::runtime::cpu {

/// Whether the spans that ListSpans reports settle all \p Doubts. A span may be wider than its
/// access, so there need not be a conflict otherwise. With \p AsksOfUpdates it also finds
/// Launch.AreUpdatesApart.
///
/// Requires: FindRanges has finished, and Launch.Hulls has its ranges.
bool areSpansApart(Job &Launch, std::span<const Doubt> Doubts, bool AsksOfUpdates);

/// All that these listed \p Reads touch, unless that takes too long to find. Requires: as above.
std::optional<RangeSet> listBytesOf(Job &Launch, std::span<const std::uint32_t> Reads);

} // namespace parloop::runtime::cpu

#endif
