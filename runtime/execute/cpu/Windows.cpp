#include "runtime/execute/cpu/Windows.h"
#include "parloop/abi/Windows.h"
#include "runtime/execute/cpu/Doubts.h"
#include "runtime/support/Allocation.h"

namespace parloop::runtime::cpu {

static constexpr std::uint64_t LeastGrowth = 64 << 10;

Windows::Windows(Job &Launch, bool abi::NativeAccess::*IsCompared, RangeSet Forbidden,
                 bool MustProve)
    : Launch(Launch), Forbidden(std::move(Forbidden)), MustProve(MustProve),
      Lists(Launch.Plan.Bases.size()), Table(Lists.size() * abi::NativeWindowRows),
      Open(std::exchange(Launch.Common.Windows, Table.data())), Moves(Lists.size()) {
  const abi::Plan &Plan = Launch.Plan;
  Launch.Past.Reached.resize(Lists.size());
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A) {
    std::uint32_t Base = Plan.Accesses[A].Base;
    if (Plan.Native.Accesses[A].*IsCompared && Lists[Base].empty() &&
        (this->Forbidden.overlaps(Launch.hullOf(A)) || (MustProve && !isSafeToRead(Launch, A))))
      guess(Base);
  }
}

Windows::~Windows() { Launch.Common.Windows = Open; }

ByteRange Windows::gapAround(std::uint64_t Address) const {
  return Forbidden.gapAround(Address).intersect(UserSpace);
}

std::size_t Windows::mostFor(std::size_t Base) const {
  return Launch.Plan.Bases[Base].Paged ? abi::NativeWindowRows : 1;
}

void Windows::add(std::size_t Base, ByteRange Bytes) {
  std::vector<abi::NativeWindow> &Own = Lists[Base];
  std::erase_if(Own, [](const abi::NativeWindow &Window) { return Window.Size == 0; });
  Own.insert(Own.begin(), {Bytes.Begin - originOf(Base), Bytes.size()});
  Own.resize(std::min(Own.size(), mostFor(Base)));
  publish(Base);
}

void Windows::publish(std::size_t Base) {
  for (std::size_t Row = 0; Row < abi::NativeWindowRows; ++Row)
    Table[Row * Lists.size() + Base] =
        Row < Lists[Base].size() ? Lists[Base][Row] : abi::NativeWindow{0, 0};
}

static ByteRange bytesOf(abi::NativeWindow Window, std::uint64_t Origin) {
  return {Origin + Window.Begin, Origin + Window.Begin + Window.Size};
}

void Windows::guess(std::size_t Base) {
  const abi::Base &Own = Launch.Plan.Bases[Base];
  std::uint64_t Origin = originOf(Base);
  if (!MustProve && !Own.Paged)
    return add(Base, gapAround(Origin));
  if (!MustProve) {
    // Rows may lie on both sides of what is written.
    ByteRange Written = Forbidden.hull();
    Lists[Base] = {{Written.End, std::min(-Written.size(), UINT64_MAX - 1)}};
    return publish(Base);
  }
  auto Offer = [&](ByteRange Likely) {
    Likely = Likely.intersect(gapAround(Own.Paged ? Likely.Begin : Origin));
    if (Likely.size() > widestProof(Launch))
      Likely = {};
    if (!Launch.proveReadable(Likely))
      Likely.End = Likely.Begin + readablePrefix(Likely);
    if (!Likely.empty() || Lists[Base].empty())
      add(Base, Likely);
  };
  ByteRange Whole = Own.Size != 0 ? ByteRange{Origin, Origin + Own.Size}
                    : Own.Paged   ? ByteRange()
                                  : guessAllocation(Origin);
  const std::vector<abi::NativeWindow> &Last = Launch.Past.Reached[Base];
  if (Last.empty())
    Offer(Whole);
  for (auto Window = Last.rbegin(); Window != Last.rend(); ++Window)
    Offer(Whole.hull(bytesOf(*Window, Origin)));
}

ByteRange Windows::grow(ByteRange Old, ByteRange Wanted) const {
  ByteRange New = Old.hull(Wanted), Gap = gapAround(Wanted.Begin);
  if (!Gap.contains(New) || New.size() > widestProof(Launch) || !Launch.proveReadable(New))
    return {};
  // It more than doubles, so that the runs that miss take less time together than the last one.
  std::uint64_t Growth = std::max(2 * New.size(), LeastGrowth);
  if (New.End != Old.End)
    New.End += readablePrefix({New.End, std::min(Gap.End, New.End + Growth)});
  for (bool Falls = New.Begin != Old.Begin; Falls && Growth != 0; Growth /= 2)
    if (Growth <= New.Begin - Gap.Begin && isReadable({New.Begin - Growth, New.Begin}))
      New.Begin -= Growth;
  return New;
}

bool Windows::admit(const abi::Miss &Missed) {
  if (Missed.Base >= Lists.size())
    return false;
  std::size_t Base = Missed.Base;
  std::uint64_t Origin = originOf(Base), First = Origin + Missed.Offset;
  ByteRange Wanted = {First, First + Missed.Size}, Gap = gapAround(First);
  if (Wanted.empty() || !Gap.contains(Wanted))
    return false;
  // Each new window costs a run, and may push out one that is still needed.
  auto MayMove = [&] { return Moves[Base]++ < 2 * mostFor(Base) - 1; };
  if (!MustProve) {
    add(Base, Gap);
    return MayMove();
  }

  std::vector<abi::NativeWindow> &Own = Lists[Base];
  ByteRange New;
  for (auto Window = Own.begin(); Window != Own.end(); ++Window) {
    if (bytesOf(*Window, Origin).contains(Wanted))
      return false;
    if (New = grow(bytesOf(*Window, Origin), Wanted); !New.empty()) {
      Own.erase(Window);
      break;
    }
  }
  // The guess may be what is wrong.
  if (New.empty() && MayMove())
    New = grow({}, Wanted);
  if (New.empty())
    return false;
  Moves[Base] = std::max(Moves[Base], 1U);
  add(Base, New);
  Launch.Past.Reached[Base] = Own;
  return true;
}

} // namespace parloop::runtime::cpu
