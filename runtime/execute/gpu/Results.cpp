#include "runtime/execute/gpu/Results.h"
#include "runtime/execute/Executor.h"

#include <ranges>

namespace parloop::runtime {

static auto resultsOf(const abi::Plan &Plan) {
  return std::views::filter(Plan.Outputs, &abi::Output::FromDevice);
}

static ByteRange cellOf(const Request &Call, const abi::Output &Result) {
  return bytesOfCell(Call.Plan, Call.Values, Result.Load);
}

bool ResultKeeper::wantsToLeave(const Request &Call, const Accelerator &Target) {
  constexpr std::size_t MostBuffers = 512;
  constexpr unsigned LongestPause = 1 << 16;
  if (std::optional<std::uint64_t> Before = std::exchange(Fetched, std::nullopt)) {
    bool IsRead = *Before != Call.Marked.Record.Used.BytesToHost;
    if (std::exchange(WasRead, IsRead) && IsRead)
      Waits = std::exchange(Pause, std::min(4 * Pause, LongestPause));
  }
  if (Waits != 0) {
    --Waits;
    return false;
  }
  const Residency &Data = Call.Data;
  auto MayStay = [&](ByteRange Cell) {
    // Unchecked code expects its scalars, even inside a range that it has kept.
    return !Data.kept().overlaps(Cell) &&
           std::ranges::none_of(Data.layout().overlapping(Cell),
                                [](const Segment &S) { return S.Store->Packed; });
  };
  return !Cells.empty() && Call.CallerIsChecked && !Data.Withheld && !Data.IsExposedToHandlers &&
         !Call.Plan.Search && !Call.Plan.HasProduct && !Call.Rows && Call.Part.First == 0 &&
         Call.SecondsToBeat == 0 && Target.Buffers.leasedCount() < MostBuffers &&
         std::ranges::equal(
             Cells, resultsOf(Call.Plan), {}, {},
             [&](const abi::Output &Result) { return cellOf(Call, Result); }) &&
         std::ranges::all_of(Cells, MayStay);
}

void ResultKeeper::noteAwaited(const Request &Call) {
  Cells.clear();
  for (const abi::Output &Result : resultsOf(Call.Plan)) {
    ByteRange Cell = cellOf(Call, Result);
    std::uint64_t Change = Call.Status[Result.Source] ^ Call.Values[Result.Load];
    if (Call.Plan.Cells[Call.Plan.Nodes[Result.Load].Imm].Unaliased ||
        Change << (64 - 8 * Cell.size()) == 0)
      return Cells.clear();
    Cells.push_back(Cell);
  }
}

void ResultKeeper::leave(Request &Call, Accelerator &Target, Buffer Status) {
  Usage &Used = Call.Marked.Record.Used;
  for (const abi::Output &Result : resultsOf(Call.Plan)) {
    ByteRange Cell = cellOf(Call, Result);
    Call.Data.place(Cell, Cell.size());
    const Segment &Home = Call.Data.layout().overlapping(Cell)[0];
    Home.Store->IsReserved |= Home.Host == Cell;
    Target.copy(Home.buffer(), Cell.Begin - Home.Origin, Status,
                Result.Source * sizeof(std::uint64_t), Cell.size());
    Target.noteUnconfirmed();
    Call.Data.noteWrites(Cell, {}, Block::WidestGranule, Used);
  }
  Call.Status.clear();
  Fetched = Used.BytesToHost;
}

} // namespace parloop::runtime
