#include "runtime/check/Check.h"
#include "runtime/check/Dependence.h"
#include "runtime/check/Interpreter.h"

namespace parloop::runtime {

using namespace check;
using abi::Op;

/// In rows. The interpreter and the dependence test each get this much, so that neither starves.
static std::int64_t solverBudget(const abi::Plan &Plan) {
  return 50000 + 50 * static_cast<std::int64_t>(Plan.Nodes.size());
}

static bool isAliasedCell(const abi::Plan &Plan, const abi::Node &N) {
  return N.Code == Op::Load && !Plan.Cells[N.Imm].Unaliased;
}

static void addCells(const abi::Plan &Plan, std::span<const std::uint64_t> Values, SiteTable &Table,
                     Findings &Result) {
  std::size_t First = Table.Sites.size();
  for (abi::NodeId Id = 0; Id < Plan.SetupSize; ++Id) {
    const abi::Node &N = Plan.Nodes[Id];
    if (!isAliasedCell(Plan, N))
      continue;
    ByteRange Bytes = bytesOfCell(Plan, Values, Id);
    Table.addCell(Id, {Values[N.A], Int(Values[N.A]) + (Bytes.End - Bytes.Begin) - 1},
                  std::ranges::count(Plan.Outputs, Id, &abi::Output::Load) != 0);
  }

  auto Cells = std::span(Table.Sites).subspan(First);
  auto IsWritten = [](const Site &S) { return S.Kind == abi::AccessKind::Write; };
  for (const Site &Written : Cells) {
    if (!IsWritten(Written))
      continue;
    for (const Site &Other : Cells)
      if ((!IsWritten(Other) || Other.Index > Written.Index) && Other.Bytes.overlaps(Written.Bytes))
        Result.OverlappingCells.push_back({Written.Index, Other.Index});
  }
}

Findings checkLaunch(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                     bool TrustsPromise) {
  Findings Result;
  Solver Engine;
  Constraints Known(Engine);
  SiteTable Table(Plan, Known, Result.Footprints);

  Engine.setBudget(solverBudget(Plan));
  Interpreter Walk(Plan, Values, Known, Table);
  Walk.run();
  for (auto [Exit, IsSure] : Walk.Exits) {
    Result.MayExit = true;
    Result.MayExitPlainly |= Exit->A != 0;
    if (IsSure && !Result.SureExit)
      Result.SureExit = Exit->Imm;
  }
  addCells(Plan, Values, Table, Result);
  Engine.setBudget(solverBudget(Plan));
  findDependences(Plan, Plan.Promised && TrustsPromise, Table, Known, Engine, Result);
  return Result;
}

bool claimsHold(const abi::Plan &Plan, std::span<const std::uint64_t> Values, const Findings &Found,
                std::uint64_t Nests) {
  for (std::size_t I = 0; I < std::min<std::size_t>(Plan.Nests.size(), 63); ++I)
    if (std::uint64_t Bit = std::uint64_t{1} << I; (Nests & Bit & ~Found.TestedNests) != 0) {
      if (claimHolds(Plan, Plan.Nests[I], Values, solverBudget(Plan)))
        Found.IndependentNests |= Bit;
      Found.TestedNests |= Bit;
    }
  return (Nests & ~Found.IndependentNests) == 0;
}

std::vector<Footprint> footprintsOf(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                                    Iterations Part) {
  std::vector<Footprint> Footprints;
  Solver Engine;
  Constraints Known(Engine);
  SiteTable Table(Plan, Known, Footprints);
  Engine.setBudget(solverBudget(Plan));
  Interpreter(Plan, Values, Known, Table).run(Part);
  return Footprints;
}

std::vector<abi::NodeId> traceInputs(const abi::Plan &Plan) {
  std::vector<bool> Used(Plan.SetupSize);
  auto Use = [&](const abi::Node &N, unsigned Count) {
    abi::NodeId Operands[] = {N.A, N.B, N.C};
    for (abi::NodeId Operand : std::span(Operands, Count))
      if (Operand < Plan.SetupSize)
        Used[Operand] = true;
  };
  for (abi::NodeId Id = 0; const abi::Node &N : Plan.Nodes)
    Use(N, Id++ < Plan.SetupSize ? isAliasedCell(Plan, N) : operandCount(N.Code));
  for (const abi::NestClaim &Claim : Plan.Nests)
    for (const abi::Node &N : Claim.Trace)
      Use(N, operandCount(N.Code));

  std::vector<abi::NodeId> Inputs;
  for (abi::NodeId Id = 0; Id < Plan.SetupSize; ++Id)
    if (const abi::Node &N = Plan.Nodes[Id];
        (Used[Id] && N.Code != Op::Const) ||
        (N.Code == Op::Load && Plan.Cells[N.Imm].CharacterSize != 0))
      Inputs.push_back(Id);
  return Inputs;
}

} // namespace parloop::runtime
