// How the runtime learns what a loop does to an outside scratch array.
//
// If every iteration touches the same elements in the same order, then one iteration, cut down to
// those addresses, shows whether each could have a copy of its own. NativeCode::Rehearse runs that
// for the array that Task::Step names. Task::Scratch has a Mark for each granule from Begin[0], a
// signed number, on, and there are End[0] of them. It leaves the lowest and the highest granule
// that it has met in the first two words of Task::Record, whether or not they had marks. The
// third is not 0 if some offset is no multiple of its access's size.
#ifndef PARLOOP_ABI_REHEARSAL_H
#define PARLOOP_ABI_REHEARSAL_H

#include "parloop/abi/Strategy.h"

namespace parloop::abi {

/// Bits. A granule with both carries a value from one iteration to the next.
enum Mark : std::uint8_t { ReadFirst = 1, Written = 2 };

struct Rehearsal {
  /// What it tells the launch, in granules from the array's address. Each range is a first granule
  /// and a count.
  enum Result : std::uint8_t {
    CopyFirst, ///< All that the copies need.
    CopyCount,
    InputFirst, ///< What every iteration must copy in.
    InputCount,
    OutputFirst, ///< What the last iteration must copy out.
    OutputCount,
    GapCount, ///< OutputCount if that has granules that are not written, so it is copied in first.
    ResultCount
  };

  std::string Name;
  std::uint32_t Line = 0;
  NodeId Address = 0;
  std::uint32_t Granule = 1;
  /// The place of its first Result in Plan::Learned.
  std::uint32_t FirstResult = 0;
  /// The setup nodes on which the results depend.
  std::vector<NodeId> Inputs = {};

  void fields(auto &&Visit) { Visit(Name, Line, Address, Granule, FirstResult, Inputs); }
};

} // namespace parloop::abi

#endif
