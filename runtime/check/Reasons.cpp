#include "runtime/check/Reasons.h"
#include "runtime/support/Errors.h"
#include "runtime/support/Text.h"

namespace parloop::runtime {

using abi::AccessKind;

static std::string quote(const abi::Access &A) {
  return concat("'", A.Text, "' (line ", A.Line, ")");
}

static std::string quoteCell(const abi::Plan &Plan, abi::NodeId Load) {
  return concat("'", Plan.Cells[Plan.Nodes[Load].Imm].Name, "'");
}

static const char *verbOf(const abi::Access &A) {
  return A.Kind == AccessKind::Read ? "read" : A.Kind == AccessKind::Write ? "write" : "update";
}

std::string explainConflict(const abi::Plan &Plan, const Conflict &Found) {
  for (auto [Own, Other] : {std::pair(Found.First, Found.Second), {Found.Second, Found.First}})
    if (!Found.IsCell && Plan.Bases[Plan.Accesses[Own].Base].IsScratch)
      return concat("the scratch array '", Plan.Bases[Plan.Accesses[Own].Base].Name, "' ",
                    Found.Proved ? "overlaps '" : "may overlap '",
                    Plan.Bases[Plan.Accesses[Other].Base].Name, "'");
  auto Does = [&](const abi::Access &A) {
    return concat(quote(A), Found.Proved ? " " : " may ", verbOf(A), Found.Proved ? "s" : "");
  };
  const abi::Access *First = &Plan.Accesses[Found.First];
  if (Found.IsCell) {
    bool Changed = std::ranges::count(Plan.Outputs, Found.Second, &abi::Output::Load) != 0;
    return concat(Does(*First), " the memory of ", quoteCell(Plan, Found.Second),
                  Changed ? ", which the loop also changes" : ", which every iteration reads");
  }

  const abi::Access *Second = &Plan.Accesses[Found.Second];
  if (First->Kind == AccessKind::Read)
    std::swap(First, Second);
  // A promise does not cover updates, which are reordered even within an iteration.
  if (First->Kind == AccessKind::Update || Second->Kind == AccessKind::Update)
    return concat(Does(*First), " memory that ", quote(*Second), " ", verbOf(*Second), "s");
  return concat(Does(*First),
                First == Second ? " the same memory in different iterations"
                                : concat(" memory that ", quote(*Second), " ", verbOf(*Second),
                                         "s in another iteration"),
                Found.Proved ? "" : "; if that never happens, add [[parloop::independent]]");
}

std::string explainOverlappingCells(const abi::Plan &Plan, std::array<abi::NodeId, 2> Loads) {
  return concat("it changes ", quoteCell(Plan, Loads[0]), ", which shares memory with ",
                quoteCell(Plan, Loads[1]));
}

std::string explainUnbounded(const abi::Access &A) {
  return concat("nothing bounds the memory that ", quote(A), " may ", verbOf(A));
}

std::string explainUnreadable(const abi::Access &A) {
  return concat("the range that ", quote(A), " may ", verbOf(A), " includes unreadable memory");
}

std::string explainTooWide(const abi::Access &A, std::uint64_t Bytes) {
  return concat(quote(A), " ranges over ", describeBytes(Bytes), ", more than the device holds");
}

std::string explainStop(const abi::Plan &Plan, std::uint32_t Stop) {
  if (Stop == abi::Incomplete)
    return "its addresses depend on too long a chain of reads to be found";
  if (Stop == abi::Missed)
    return "an address falls outside the memory that was copied for it";
  if (Stop == abi::TooLong)
    return "an iteration that the original loop may never reach does not seem to end";
  if (Stop == abi::ProductOverflows)
    return "a product overflows, which may depend on the order of its factors";
  if (Stop - abi::FirstExit < Plan.Exits.size())
    return Plan.Exits[Stop - abi::FirstExit];
  if (Stop - abi::FirstConflict < Plan.Accesses.size()) {
    const abi::Access &A = Plan.Accesses[Stop - abi::FirstConflict];
    return concat("its iterations depend on each other through the memory that ", quote(A), " ",
                  verbOf(A), "s");
  }
  return concat("the kernel gave the unknown status ", Stop);
}

void throwIfOverflow(const abi::Plan &Plan, std::uint32_t Stop) {
  for (std::size_t I = 0; I < Plan.Capacities.size(); ++I)
    if (Stop == abi::FirstExit + Plan.Capacities[I].Exit)
      throw Overflow{I};
}

void throwStop(const abi::Plan &Plan, std::uint32_t Stop) {
  throwIfOverflow(Plan, Stop);
  throw Refusal{explainStop(Plan, Stop)};
}

} // namespace parloop::runtime
