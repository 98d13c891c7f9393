#include "runtime/execute/RowSpacing.h"
#include "runtime/support/HostMemory.h"

#include <cstring>
#include <numeric>

namespace parloop::runtime {

/// Programs have no memory from here on, and each table gets a span of it for made-up addresses.
static constexpr std::uint64_t MadeUpBegin = 1ULL << 55, MadeUpSpan = 1ULL << 48, MostTables = 128;

static std::uint64_t madeUpFirst(std::size_t Table) {
  return MadeUpBegin + Table * MadeUpSpan + MadeUpSpan / 2;
}

static Cause causeOf(const Request &Call) {
  return Call.Marked.cause().because("row pointers read by the launch");
}

namespace {

/// The numbers from Begin up to End, of rows or of the bytes in one.
struct Span {
  std::int64_t Begin = 0, End = 0;

  std::int64_t size() const { return End - Begin; }
};

} // namespace

class RowSpacing::Finder {
public:
  Finder(const Request &Call, Request &Flat, RowSpacing &Made)
      : Call(Call), Flat(Flat), Form(Call.Marked.Tables), Made(Made), Rows(Form.size()) {}

  bool run() {
    Made.Tables.resize(Form.size());
    // The addresses of the tables depend on no slot.
    Made.evaluate(Flat);
    for (std::size_t T = 0; T < Form.size(); ++T)
      if (!readEntries(T))
        return false;
    if (Form.size() > MostTables || !findColumns())
      return false;
    for (std::size_t T = 0; T < Form.size(); ++T)
      if (!space(T, choosePitch(Rows[T])))
        return false;
    // What lies between the rows of a run would move with them. The smallest tables give way first.
    std::vector<std::size_t> BySize(Form.size());
    std::iota(BySize.begin(), BySize.end(), 0);
    std::ranges::sort(BySize, {}, [this](std::size_t T) { return Rows[T].Starts.size(); });
    for (std::size_t T : BySize)
      if (isInTheWay(T) && !space(T, Rows[T].tightPitch()))
        return false;
    for (Reached &Own : Rows)
      if (Own.moves())
        Made.Places.Moved.push_back(std::move(Own.Layout));
    // Otherwise the columns may depend on where the rows are.
    if (Call.Marked.RowsMayMove)
      findInterleaved();
    return true;
  }

private:
  struct Reached {
    Span Numbers, Columns;
    std::vector<std::uint64_t> Starts;
    std::uint32_t Base = abi::None;
    /// With one run, they stay where they are.
    MovedRows Layout;

    /// A row is taken to begin at its pointer, so that loops over other columns can share a layout.
    std::int64_t left() const { return std::min<std::int64_t>(Columns.Begin, 0); }
    std::int64_t width() const { return Columns.End - left(); }
    std::int64_t tightPitch() const { return (width() + 15) / 16 * 16; }
    bool moves() const { return Base != abi::None && Layout.Runs.size() > 1; }
    RangeSet bytes() const {
      std::vector<ByteRange> All;
      for (const MovedRows::Run &Next : Layout.Runs)
        All.push_back(Next.Host);
      return Base == abi::None ? RangeSet() : RangeSet(std::move(All));
    }
  };

  /// The bytes of the pointers that the loop's own plan may load from a table.
  std::optional<ByteRange> loadedFrom(const abi::RowTable &Own) const {
    ByteRange Hull;
    bool IsRead = false;
    for (std::size_t A = 0; A < Call.Plan.Accesses.size(); ++A) {
      const abi::Base &Through = Call.Plan.Bases[Call.Plan.Accesses[A].Base];
      if (Through.Paged || Call.Values[Through.Address] != Flat.Values[Own.Array])
        continue;
      if (!Call.found().Footprints[A].Bounded)
        return std::nullopt;
      IsRead = true;
      Hull = Hull.hull(Call.found().Footprints[A].Hull);
    }
    for (abi::NodeId Row : Own.FixedRows) {
      std::uint64_t At = Flat.Values[Own.Entry] + Flat.Values[Row] * Own.EntryBytes;
      Hull = Hull.hull({At, At + sizeof(void *)});
    }
    return IsRead ? std::optional(Hull) : std::nullopt;
  }

  bool readEntries(std::size_t T) {
    constexpr std::uint64_t MostBytes = 1 << 28;
    const abi::RowTable &Own = Form[T];
    std::optional<ByteRange> Loaded = loadedFrom(Own);
    if (!Loaded || Loaded->empty())
      return Loaded.has_value();
    std::uint64_t Entry = Flat.Values[Own.Entry], Used = Own.EndOffset + sizeof(void *);
    auto RowAt = [&](std::uint64_t Address) {
      auto Offset = static_cast<std::int64_t>(Address - Entry);
      return Offset / Own.EntryBytes - (Offset % Own.EntryBytes < 0);
    };
    Span &Numbers = Rows[T].Numbers = {RowAt(Loaded->Begin - Used) + 1, RowAt(Loaded->End - 1) + 1};
    Table &Found = Made.Tables[T];
    Found.Bytes = {Entry + Numbers.Begin * Own.EntryBytes,
                   Entry + (Numbers.End - 1) * Own.EntryBytes + Used};
    if (Found.Bytes.empty() || Found.Bytes.size() > MostBytes)
      return false;
    Call.Data.claim(Found.Bytes, Intent::Read, causeOf(Call));
    Found.Copy.resize(Found.Bytes.size());
    if (!copyIfReadable(Found.Copy.data(), Found.Bytes))
      return false;
    for (std::size_t At = 0; At < Found.Copy.size(); At += Own.EntryBytes) {
      std::uint64_t Start = 0, End = 0;
      std::memcpy(&Start, &Found.Copy[At], sizeof Start);
      std::memcpy(&End, &Found.Copy[At + Own.EndOffset], sizeof End);
      if (At == 0)
        Found.Length = End - Start;
      if (Start == 0 || Start >= MadeUpBegin || End - Start != Found.Length)
        return false;
      Rows[T].Starts.push_back(Start);
    }
    Made.Count += Numbers.size();
    Made.Places.Entries |= Found.Bytes;
    return true;
  }

  /// With no pitch, all the rows of a table are one, whose footprint has their columns.
  bool findColumns() {
    for (std::size_t T = 0; T < Form.size(); ++T)
      Made.Tables[T].First = madeUpFirst(T);
    if (!Made.evaluate(Flat))
      return false;
    std::vector<Footprint> Prints = footprintsOf(Flat.Plan, Flat.Values, Flat.Part);
    if (!std::ranges::all_of(Prints, &Footprint::Bounded))
      return false;
    std::vector<ByteRange> Hulls = hullsOfBases(Flat.Plan, Prints);
    for (std::size_t T = 0; T < Form.size(); ++T) {
      auto Found = std::ranges::find(Flat.Plan.Bases, Form[T].First, &abi::Base::Address);
      auto Base = static_cast<std::uint32_t>(Found - Flat.Plan.Bases.begin());
      if (Base == Hulls.size() || Hulls[Base].empty())
        continue;
      Rows[T].Base = Base;
      Rows[T].Columns = {static_cast<std::int64_t>(Hulls[Base].Begin - madeUpFirst(T)),
                         static_cast<std::int64_t>(Hulls[Base].End - madeUpFirst(T))};
    }
    return true;
  }

  /// The step that most rows take to the next, or else the shortest, which is likely to be what the
  /// heap gives each. One that is far and rare is chance.
  static std::int64_t choosePitch(const Reached &Own) {
    constexpr std::ptrdiff_t Often = 8;
    if (Own.Starts.size() < 2)
      return 0;
    std::vector<std::int64_t> Steps(Own.Starts.size());
    std::adjacent_difference(Own.Starts.begin(), Own.Starts.end(), Steps.begin());
    Steps.erase(Steps.begin());
    auto Median = Steps.begin() + std::ssize(Steps) / 2;
    std::ranges::nth_element(Steps, Median);
    std::int64_t Step = *Median;
    if (2 * std::ranges::count(Steps, Step) <= std::ssize(Steps))
      Step = std::ranges::min(Steps, {}, [](std::int64_t Other) { return std::abs(Other); });
    bool IsNear = std::abs(Step) <= 2 * Own.width() + static_cast<std::int64_t>(HostPageSize);
    return IsNear || std::ranges::count(Steps, Step) >= Often ? Step : Own.tightPitch();
  }

  bool space(std::size_t T, std::int64_t Pitch) {
    Reached &Own = Rows[T];
    Table &Found = Made.Tables[T];
    std::int64_t Room = std::abs(Pitch);
    Found.First = madeUpFirst(T);
    Found.Pitch = Pitch;
    Own.Layout = {.Runs = {}, .Slack = static_cast<std::uint64_t>(Room - Own.width())};
    std::vector<MovedRows::Run> &Runs = Own.Layout.Runs;
    for (std::int64_t Row = Own.Numbers.Begin; std::uint64_t Start : Own.Starts) {
      MovedRows::Run Next = {{Start + Own.left(), Start + Own.left() + std::max(Room, Own.width())},
                             Found.First + Row++ * static_cast<std::uint64_t>(Pitch) - Start};
      if (!Runs.empty() && Runs.back().Shift == Next.Shift)
        Runs.back().Host = Runs.back().Host.hull(Next.Host);
      else
        Runs.push_back(Next);
    }
    if (Runs.size() == 1)
      Found.First -= Runs[0].Shift;
    if (Pitch < 0)
      std::ranges::reverse(Runs);
    double Extent = static_cast<double>(Room) *
                    static_cast<double>(std::abs(Own.Numbers.Begin) + Own.Numbers.size());
    return Pitch % Form[T].Unit == 0 &&
           (Runs.size() <= 1 ||
            (Call.Marked.RowsMayMove && Room >= Own.width() && Extent < MadeUpSpan / 4.0));
  }

  /// Whether the runs of a table overlap each other or those of another, where either moves.
  bool isInTheWay(std::size_t T) const {
    const Reached &Own = Rows[T];
    RangeSet Bytes = Own.bytes();
    if (Own.moves() &&
        (Bytes.bytes() != Own.Layout.seen().size() || Bytes.overlaps(Made.Places.Entries)))
      return true;
    return std::ranges::any_of(Rows, [&](const Reached &Other) {
      return &Other != &Own && (Own.moves() || Other.moves()) && Bytes.overlaps(Other.bytes());
    });
  }

  /// As when a program allocates `a[i]` and `b[i]` in one loop.
  void findInterleaved() {
    for (std::size_t T = 0; T < Form.size(); ++T)
      for (std::size_t U = 0; U < Form.size(); ++U) {
        const Table &Own = Made.Tables[T], &Other = Made.Tables[U];
        std::int64_t Period = std::abs(Own.Pitch);
        if (Period == 0 || Period != std::abs(Other.Pitch) || Rows[T].Base == abi::None ||
            Rows[U].Base == abi::None)
          continue;
        auto Gap = static_cast<std::int64_t>(Other.First + Rows[U].Columns.Begin - Own.First -
                                             Rows[T].Columns.Begin);
        Gap = (Gap % Period + Period) % Period;
        if (Gap >= Rows[T].Columns.size() && Gap + Rows[U].Columns.size() <= Period)
          Made.Places.Interleaved.emplace_back(Rows[T].Base, Rows[U].Base);
      }
  }

  const Request &Call;
  Request &Flat;
  const std::vector<abi::RowTable> &Form;
  RowSpacing &Made;
  std::vector<Reached> Rows;
};

std::shared_ptr<const RowSpacing> RowSpacing::find(const Request &Call, Request &Flat) {
  auto Made = std::make_shared<RowSpacing>();
  Made->Form = &Call.Marked.Tables;
  return Finder(Call, Flat, *Made).run() ? Made : nullptr;
}

bool RowSpacing::isCurrent(const Request &Call) const {
  Call.Data.claim(Places.Entries, Intent::Read, causeOf(Call));
  return std::ranges::all_of(Tables, [](const Table &Own) {
    return isReadable(Own.Bytes) &&
           areEqual(Own.Copy.data(), pointerTo(Own.Bytes.Begin), Own.Copy.size());
  });
}

bool RowSpacing::evaluate(Request &Flat) const {
  Flat.Values.resize(Flat.Plan.SetupSize);
  for (std::size_t T = 0; T < Tables.size(); ++T) {
    const abi::RowTable &Own = (*Form)[T];
    Flat.Values[Own.First] = Tables[T].First;
    Flat.Values[Own.Pitch] = Tables[T].Pitch / Own.Unit;
    Flat.Values[Own.Length] = Tables[T].Length;
  }
  return Flat.evaluate();
}

bool RowSpacing::isApart(const Request &Flat, const Findings &Found) const {
  const abi::Plan &Plan = Flat.Plan;
  std::vector<ByteRange> Runs;
  std::uint64_t RunBytes = 0;
  for (const MovedRows &Own : Places.Moved)
    for (const MovedRows::Run &Next : Own.Runs)
      RunBytes += Runs.emplace_back(Next.Host).size();
  RangeSet Moving(std::move(Runs)), Written;
  if (Moving.bytes() != RunBytes || Moving.overlaps(Places.Entries))
    return false;
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A) {
    const Footprint &Print = Found.Footprints[A];
    const MovedRows *Own = findMoved(Places.Moved, Print.Hull);
    bool IsStray = Own ? !Own->seen().contains(Print.Hull)
                       : Print.Hull.End > MadeUpBegin || Moving.overlaps(Print.Hull);
    if (!Print.Bounded || IsStray)
      return false;
    if (Plan.Accesses[A].Kind != abi::AccessKind::Read)
      Written |= Print.Hull;
  }
  if (Written.overlaps(Places.Entries))
    return false;
  RangeSet WrittenMoving;
  for (const MovedRows &Own : Places.Moved)
    WrittenMoving |= onHost(Places.Moved, Written & Own.seen());
  for (abi::NodeId Id = 0; Id < Plan.SetupSize; ++Id) {
    const abi::Node &N = Plan.Nodes[Id];
    if (N.Code != abi::Op::Load)
      continue;
    ByteRange Cell = bytesOfCell(Plan, Flat.Values, Id);
    bool IsOutput = std::ranges::count(Plan.Outputs, Id, &abi::Output::Load) != 0;
    if (IsOutput ? Moving.overlaps(Cell) || Places.Entries.overlaps(Cell)
                 : WrittenMoving.overlaps(Cell))
      return false;
  }
  return true;
}

} // namespace parloop::runtime
