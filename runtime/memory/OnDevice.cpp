// How a Residency does the program's own `memcpy` and `memset` on the device, as in `old = u`.
#include "runtime/memory/Residency.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime {

bool Residency::gainsFromCopy(ByteRange To, ByteRange From, bool IsOutsideHoistedChecks) const {
  // With parloop_keep, an unchecked callee can launch and clear HasHoistedCheck while our caller's
  // hoisted check is still in use.
  if (To.size() < abi::MinDeviceCopy || To.overlaps(From) || !concerns(To, Intent::Write) ||
      (!IsOutsideHoistedChecks && (HasHoistedCheck || !Kept.empty())))
    return false;
  auto HoldsMost = [](const RangeSet &Set, ByteRange Range) {
    return !Range.empty() && (Set & Range).bytes() >= Range.size() / 2;
  };
  return (HoldsMost(Stale, From) || HoldsMost(Stale, To)) && HoldsMost(Present, To) &&
         (From.empty() || HoldsMost(Present, From));
}

/// Devices clear only the start of a buffer, in words of four bytes.
static void clear(Accelerator &Home, Buffer Memory, std::uint64_t Offset, std::uint64_t Size) {
  constexpr std::uint64_t LongestPiece = 16 << 20;
  if (Offset == 0 && Size % 4 == 0)
    return Home.zero(Memory, Size);
  std::uint64_t Piece = std::min<std::uint64_t>((Size + 3) & -4ULL, LongestPiece);
  Lease Zeros = Home.Buffers.acquire(Piece);
  Home.zero(*Zeros, Piece);
  for (std::uint64_t Done = 0; Done < Size; Done += Piece)
    Home.copy(Memory, Offset + Done, *Zeros, 0, std::min(Piece, Size - Done));
}

bool Residency::copyOnDevice(ByteRange To, ByteRange From, const Cause &Reason) {
  constexpr std::uint64_t Alignment = 16;
  Usage *Writer = nullptr;
  for (ByteRange Range : {To, From})
    for (const Segment &S : Layout.overlapping(Range)) {
      // Copying needs one contiguous buffer, and the loop that packed these pages would pack them
      // again.
      if (S.Store->Packed)
        return false;
      Writer = Writer ? Writer : S.Store->Writer;
    }
  // Another thread may have evacuated everything.
  if (!Writer)
    return false;

  bool HasRoom = true;
  beginLaunch(*Home, Reason);
  try {
    LaunchScope Scope(*Home->Driver);
    place(To, Alignment);
    if (!From.empty()) {
      place(From, Alignment);
      upload(From, {}, From, *Writer, Reason);
    }
    Home->limitQueue();
    const Segment &Target = Layout.overlapping(To)[0];
    if (From.empty()) {
      clear(*Home, Target.buffer(), To.Begin - Target.Origin, To.size());
    } else {
      const Segment &Source = Layout.overlapping(From)[0];
      Home->copy(Target.buffer(), To.Begin - Target.Origin, Source.buffer(),
                 From.Begin - Source.Origin, To.size());
    }
    Home->noteUnconfirmed();
    noteWrites(To, {}, Block::WidestGranule, *Writer);
  } catch (const DeviceError &Error) {
    if (!Error.OutOfMemory)
      throw Home->lostData(Error.Reason);
    HasRoom = false;
  }
  endLaunch(Reason);
  return HasRoom;
}

} // namespace parloop::runtime
