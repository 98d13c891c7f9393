#include "compiler/plugin/FlatForm.h"

#include "compiler/transforms/Pipeline.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace parloop {

bool mayHaveFlatForm(const abi::Plan &Plan) {
  // A search looks at entries that the original loop may never reach, and other threads may
  // be using rows of atomics.
  return !Plan.Search && !Plan.hasAtomics() && any_of(Plan.Bases, std::mem_fn(&abi::Base::Paged));
}

static abi::RowTable toAbi(const RowTable &Table, PlanBuilder &Plans) {
  abi::RowTable Made = {.Array = Plans.setupNode(Table.Array),
                        .Entry = Plans.setupNode(Table.Entry),
                        .EntryBytes = Table.EntryBytes,
                        .EndOffset = Table.EndOffset,
                        .Unit = Table.Unit,
                        .First = Plans.setupNode(Table.First),
                        .Pitch = Plans.setupNode(Table.Pitch),
                        .Length = Plans.setupNode(Table.Length)};
  for (const Expr *Row : Table.FixedRows)
    Made.FixedRows.push_back(Plans.setupNode(Row));
  return Made;
}

/// The stub has only the slots that \p Own uses, and \p Own stores and vouches for the results.
static bool canStandIn(const abi::Plan &Flat, const abi::Plan &Own) {
  auto IsMissing = [&](const abi::Node &N) {
    return (N.Code == abi::Op::Slot || N.Code == abi::Op::SlotAddress) &&
           N.Imm < abi::FirstRowSlot &&
           none_of(
               Own.Nodes,
               [&](const abi::Node &Other) { return Other.Code == N.Code && Other.Imm == N.Imm; });
  };
  auto IsAlike = [](const abi::Output &A, const abi::Output &B) {
    return A.FromDevice == B.FromDevice && (!A.FromDevice || A.Source == B.Source);
  };
  return none_of(Flat.Nodes, IsMissing) && Flat.Accuracy <= Own.Accuracy &&
         Flat.StatusWords == Own.StatusWords &&
         std::ranges::equal(Flat.Outputs, Own.Outputs, IsAlike) &&
         std::ranges::equal(Flat.Carried, Own.Carried, IsAlike);
}

std::optional<CompiledFlatForm> compileFlatForm(LoopIR &IR, const CompiledLoop &Own,
                                                const Options &Opts, PassRunner &Runner,
                                                Quoter Quote) {
  FlatRows Rows;
  if (parallelize(IR, Runner, &Rows) || Rows.Tables.empty())
    return std::nullopt;
  ParallelLoop Loop(IR);
  for (const auto &Accesses : Loop.Accesses.values())
    if (any_of(Accesses, std::mem_fn(&AccessShape::Indirect)))
      return std::nullopt;
  PlanBuilder Plans(Loop, Quote);
  CompiledFlatForm Result;
  for (const RowTable &Table : Rows.Tables)
    Result.Form.Tables.push_back(toAbi(Table, Plans));
  if (gpu::compile(Loop, Opts.Gpu, Runner, Plans, Result.Gpu) ||
      cpu::compile(Loop, Opts.EmbedsCpu, Runner, Plans, Result.Native))
    return std::nullopt;
  Result.Form.RowsMayMove = Rows.MayMove;
  Result.Form.Plan = std::move(Plans).finish();
  Result.Form.Plan.Native.Slot = Result.Native.Slot = Own.Native.Slot + 1;
  if (!canStandIn(Result.Form.Plan, Own.Plan))
    return std::nullopt;
  return Result;
}

std::string wordFlatForm(const abi::FlatForm &Form, const gpu::Report &Gpu) {
  std::string Text = "where the launch finds its rows evenly spaced";
  Text += Form.RowsMayMove ? ", or can lay them out so" : "";
  Text += ", it runs as over flat arrays";
  if (!Gpu.Techniques.empty())
    Text += ", with " + join(SmallSetVector<StringRef, 8>(from_range, Gpu.Techniques), ", ");
  return Text;
}

} // namespace parloop
