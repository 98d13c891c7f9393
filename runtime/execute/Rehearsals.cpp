#include "runtime/execute/Rehearsals.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/Text.h"

#include <sys/mman.h>

namespace parloop::runtime {

using abi::Rehearsal;

namespace {

struct Results {
  std::array<std::uint64_t, Rehearsal::ResultCount> Values = {};
  std::string Refusal;
};

/// Fresh pages are zeros, and cost nothing until they are touched.
class Marks {
public:
  Marks(std::int64_t First, std::uint64_t Count)
      : First(First), Count(Count), Data(mmap(nullptr, Count, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (Data == MAP_FAILED)
      throw std::bad_alloc();
  }
  Marks(const Marks &) = delete;
  ~Marks() { munmap(Data, Count); }

  char *data() const { return static_cast<char *>(Data); }

  const std::int64_t First;
  const std::uint64_t Count;

private:
  void *const Data;
};

struct Remembered : Memo {
  /// By the number of a rehearsal, and then the values of its inputs.
  RecentMap<std::vector<std::uint64_t>, Results> Known;
  /// All clear. Mapping and unmapping them takes longer than a short rehearsal.
  std::unique_ptr<Marks> Spare;
};

struct Record {
  std::int64_t Lowest, Highest, Misaligned;
};

} // namespace

static Record run(const Request &Call, std::size_t Number, const Marks &Into) {
  const abi::NativePlan &Native = Call.Plan.Native;
  std::vector<std::uint64_t> Arguments = valuesOf(Call.Values, Native.Arguments);
  std::array<std::uint64_t, 3> Words = {};
  abi::Task Work = {.Begin = {static_cast<std::uint64_t>(Into.First)},
                    .End = {Into.Count},
                    .Arguments = Arguments.data(),
                    .Record = Words.data(),
                    .Step = Number,
                    .Scratch = Into.data()};
  reinterpret_cast<const abi::NativeCode *>(pointerTo(Call.Slots[Native.Slot]))->Rehearse(&Work);
  return std::bit_cast<Record>(Words);
}

static std::string nameOf(const Rehearsal &Own) {
  return concat("'", Own.Name, "' on line ", Own.Line);
}

/// \p All has the marks from granule \p First on.
static Results summarize(const Rehearsal &Own, std::int64_t First, std::string_view All) {
  Results Found;
  if (std::size_t At = All.find(abi::ReadFirst | abi::Written); At != All.npos) {
    Found.Refusal =
        concat("its iterations depend on each other through ", nameOf(Own),
               ": each reads the bytes at offset ",
               (First + static_cast<std::int64_t>(At)) * Own.Granule, " before it writes them");
    return Found;
  }
  auto RangeOf = [&](char Mark, Rehearsal::Result Start) {
    std::size_t Begin = All.find(Mark);
    std::string_view Range =
        Begin == All.npos ? "" : All.substr(Begin, All.rfind(Mark) + 1 - Begin);
    Found.Values[Start] = Range.empty() ? 0 : First + Begin;
    Found.Values[Start + 1] = Range.size();
    return Range;
  };
  RangeOf(abi::ReadFirst, Rehearsal::InputFirst);
  if (std::string_view Output = RangeOf(abi::Written, Rehearsal::OutputFirst);
      Output.find_first_not_of(abi::Written) != Output.npos)
    Found.Values[Rehearsal::GapCount] = Output.size();
  // The copies keep the alignment of the offsets.
  std::int64_t Aligned = First & -static_cast<std::int64_t>(16 / Own.Granule);
  Found.Values[Rehearsal::CopyFirst] = Aligned;
  Found.Values[Rehearsal::CopyCount] = First - Aligned + All.size();
  return Found;
}

static Results find(const Request &Call, std::size_t Number) {
  constexpr std::uint64_t UsualMarks = 1 << 24, MostMarks = 1ULL << 36, MostCleared = 1 << 20;
  const Rehearsal &Own = Call.Plan.Rehearsals[Number];
  std::unique_ptr<Marks> &Spare = memoIn<Remembered>(Call.Marked.ForRehearsals).Spare;
  std::unique_ptr<Marks> Into =
      Spare ? std::move(Spare) : std::make_unique<Marks>(-std::int64_t{UsualMarks / 2}, UsualMarks);
  auto [Lowest, Highest, Misaligned] = run(Call, Number, *Into);
  if (Lowest > Highest)
    return {};
  std::uint64_t Last = static_cast<std::uint64_t>(Highest) - Lowest;
  if (Misaligned != 0)
    return {.Refusal = concat("the scratch array ", nameOf(Own), " has misaligned elements")};
  if (Last >= MostMarks)
    return {.Refusal = concat("the scratch array ", nameOf(Own), " spans more than ",
                              describeBytes(MostMarks * Own.Granule))};
  bool Fits =
      Lowest >= Into->First && Highest < Into->First + static_cast<std::int64_t>(Into->Count);
  if (!Fits)
    run(Call, Number, *(Into = std::make_unique<Marks>(Lowest, Last + 1)));
  char *Used = Into->data() + (Lowest - Into->First);
  Results Found = summarize(Own, Lowest, {Used, Last + 1});
  if (Fits && Last < MostCleared) {
    std::fill_n(Used, Last + 1, 0);
    Spare = std::move(Into);
  }
  return Found;
}

/// A read that data may skip counts as made, so what is to be copied in might not be there.
static bool isInputReadable(const Request &Call, const Rehearsal &Own, const Results &Found) {
  std::uint64_t Begin =
      Call.Values[Own.Address] + Found.Values[Rehearsal::InputFirst] * Own.Granule;
  std::uint64_t Bytes = Found.Values[Rehearsal::InputCount] * Own.Granule;
  return Bytes == 0 || isReadable({Begin, Begin + Bytes});
}

void rehearse(Request &Call) {
  constexpr std::size_t MostKept = 1024;
  for (std::size_t Number = 0; const Rehearsal &Own : Call.Plan.Rehearsals) {
    auto &Known = memoIn<Remembered>(Call.Marked.ForRehearsals).Known;
    std::vector<std::uint64_t> Key = valuesOf(Call.Values, Own.Inputs);
    Key.insert(Key.begin(), Number);
    if (!Known.contains(Key)) {
      Results New = find(Call, Number);
      if (Known.size() == MostKept)
        Known.takeOldest();
      Known.use(Key) = std::move(New);
    }
    const Results &Found = Known.use(std::move(Key));
    if (!Found.Refusal.empty())
      throw Refusal{Found.Refusal};
    // Only another iteration's copy would show that the loop changes what is copied in.
    if (Call.iterations() == 1 && Found.Values[Rehearsal::InputCount] != 0)
      throw Refusal{"it has only one iteration"};
    if (!isInputReadable(Call, Own, Found))
      throw Refusal{concat("what it may read of ", nameOf(Own), " is not all readable")};
    std::span Learned =
        std::span(Call.Marked.Learned).subspan(Own.FirstResult, Found.Values.size());
    // A later rehearsal may have an exit that depends on these.
    if (!std::ranges::equal(Learned, Found.Values)) {
      std::ranges::copy(Found.Values, Learned.begin());
      Call.evaluate();
    }
    ++Number;
  }
}

} // namespace parloop::runtime
