#include "runtime/check/Reasons.h"
#include "runtime/execute/Cost.h"
#include "runtime/execute/Executor.h"
#include "runtime/execute/Rehearsals.h"
#include "runtime/memory/HeldResults.h"
#include "runtime/support/HostMemory.h"

#include <cstring>

namespace parloop::runtime {

namespace {

/// Asks the kernel about a speculative cell only if no earlier cell of this launch shares its page.
class HostCellReader final : public CellReader {
public:
  HostCellReader(const void *Slots, Residency &Data, Cause Reason) : Data(Data), Reason(Reason) {
    remember(addressOf(Slots));
    remember(addressOf(this));
  }

  std::uint64_t read(std::uint64_t Address, unsigned Size, bool Speculative) override {
    std::uint64_t Last = Address + Size - 1, Bits = 0;
    if (Speculative && !(isKnown(Address) && isKnown(Last)) && !isReadable({Address, Last + 1}))
      return 0;
    if (Speculative && Last < Address)
      return 0;
    remember(Address);
    if (Data.stale().overlaps(ByteRange{Address, Last + 1}))
      Data.claim(ByteRange{Address, Last + 1}, Intent::Read, Reason);
    copyBytes(reinterpret_cast<char *>(&Bits), pointerTo(Address), Size);
    return Bits;
  }

  std::uint64_t length(std::uint64_t Address, unsigned CharacterSize) override {
    if (CharacterSize != 1)
      return CellReader::length(Address, CharacterSize);
    constexpr std::uint64_t Piece = 256 << 10;
    for (std::uint64_t Length = 0;; Length += Piece) {
      ByteRange Next = {Address + Length, Address + Length + Piece};
      if (Data.stale().overlaps(Next))
        Data.claim(Next, Intent::Read, Reason);
      if (std::uint64_t Found = strnlen(pointerTo(Next.Begin), Piece); Found < Piece)
        return Length + Found;
    }
  }

private:
  bool isKnown(std::uint64_t Address) const {
    std::uint64_t Page = Address / HostPageSize;
    return Page != 0 && Pages[Page % Pages.size()] == Page;
  }
  void remember(std::uint64_t Address) {
    Pages[Address / HostPageSize % Pages.size()] = Address / HostPageSize;
  }

  Residency &Data;
  Cause Reason;
  std::array<std::uint64_t, 16> Pages = {};
};

} // namespace

bool Request::evaluate() {
  HostCellReader Reader(Slots, Data, {Plan.File, Plan.Line, "scalar read by the launch"});
  bool Counted = evaluateSetup(Plan, Slots, Reader, Marked.Learned, Values);
  Part = {0, iterations()};
  return Counted;
}

void Request::check() {
  rehearse(*this);
  Checked = Marked.check(Values);
  if (const auto &Exit = found().SureExit)
    throwIfOverflow(Plan, abi::FirstExit + *Exit);
}

std::uint64_t Request::ticks() const {
  std::uint64_t Whole = estimateTicks(Plan.Native, Values.data());
  return Part.First == 0 ? Whole : Whole / iterations() * Part.size();
}

Request Request::remainder(Iterations Rest) const {
  Request Next(Marked, Slots, Data, CallerIsChecked);
  Next.Values = Values;
  for (const abi::Output &Reached : Plan.Carried) {
    unsigned UnusedBits = 64 - 8 * abi::sizeOf(Plan.Nodes[Reached.Load].Ty);
    Next.Values[Reached.Load] = Status[Reached.Source] << UnusedBits >> UnusedBits;
  }
  // A part has no conflict that the whole lacks, but it writes less.
  Next.Checked = std::make_shared<Verdict>(found());
  Next.Checked->Found.Footprints = footprintsOf(Plan, Values, Rest);
  Next.Part = Rest;
  return Next;
}

void Request::setTrial(double Seconds) {
  SecondsToBeat = Seconds;
  // Nothing can be fetched from a device while it runs a kernel that has been abandoned.
  if (Seconds != 0)
    Data.claim(RangeSet(Data.stale()), Intent::Read, Marked.cause().because("trial on the GPU"));
}

std::optional<std::uint32_t> Request::matchIn(std::span<const std::uint64_t> Results) const {
  if (Plan.Search.MatchWord == 0 || Results.empty())
    return std::nullopt;
  auto First = static_cast<std::uint32_t>(Results[Plan.Search.MatchWord]);
  return First == abi::Search::NoMatch ? std::nullopt : std::optional(First);
}

void Request::storeOutputs(std::span<const std::uint64_t> Results) const {
  if (matchIn(Results))
    return;
  for (const abi::Output &Out : Plan.Outputs) {
    if (Out.FromDevice && Results.empty())
      continue;
    const abi::Node &Load = Plan.Nodes[Out.Load];
    unsigned Size = abi::sizeOf(Load.Ty);
    std::uint64_t Bits = Out.FromDevice ? Results[Out.Source] : Values[Out.Source];
    if (Data.Withheld)
      Data.Withheld->Outputs.push_back(Bits);
    if (Data.Withheld || (Bits ^ Values[Out.Load]) << (64 - 8 * Size) == 0)
      continue;
    ByteRange Cell = {Values[Load.A], Values[Load.A] + Size};
    if (Data.present().overlaps(Cell))
      Data.claim(Cell, Intent::Overwrite, {Plan.File, Plan.Line, "scalar written by the launch"});
    copyBytes(pointerTo(Cell.Begin), reinterpret_cast<const char *>(&Bits), Size);
  }
}

} // namespace parloop::runtime
