#include "runtime/check/Translation.h"
#include "runtime/check/Interpreter.h"

#include <set>

namespace parloop::runtime {

using abi::NodeId, abi::None, abi::Op;

Translator::Translator(const abi::Plan &Plan) : Plan(Plan), Applies(findRoots()) {}

/// Returns false if the plan does not qualify.
bool Translator::findRoots() {
  // Their pairs are compared.
  constexpr std::size_t MostAccesses = 128;
  if (Plan.Accesses.size() > MostAccesses || Plan.hasInspector() ||
      std::ranges::any_of(Plan.Bases, &abi::Base::Paged))
    return false;
  Roots.assign(Plan.Nodes.size(), None);
  RootsOfAccesses.assign(Plan.Accesses.size(), None);
  for (const abi::Base &Own : Plan.Bases)
    Roots[Own.Address] = Own.Address;

  std::set<NodeId> Read;
  // Returns how many of the operands are addresses.
  auto NoteOperands = [&](const abi::Node &N, NodeId End) {
    unsigned Addresses = 0;
    NodeId Operands[] = {N.A, N.B, N.C};
    for (NodeId Operand : std::span(Operands, check::operandCount(N.Code))) {
      Addresses += Operand < End && Roots[Operand] != None;
      if (Operand < Plan.SetupSize)
        Read.insert(Operand);
    }
    return Addresses;
  };
  for (NodeId Id = 0; Id < Plan.Nodes.size(); ++Id) {
    const abi::Node &N = Plan.Nodes[Id];
    bool Adds =
        N.Code == Op::Add && N.Ty == abi::Type::U64 && (Roots[N.A] == None) != (Roots[N.B] == None);
    if (Adds && Roots[Id] == None)
      Roots[Id] = std::min(Roots[N.A], Roots[N.B]);
    if (N.Code == Op::Load && !Plan.Cells[N.Imm].Unaliased)
      Cells.push_back(Id);
    if (N.Code == Op::Access)
      RootsOfAccesses[N.Imm] = Roots[N.A];
    if (Id >= Plan.SetupSize && NoteOperands(N, Id) != (Adds || N.Code == Op::Access))
      return false;
  }
  for (const abi::NestClaim &Claim : Plan.Nests)
    for (const abi::Node &N : Claim.Trace)
      if (NoteOperands(N, Plan.SetupSize) != 0)
        return false;
  Inputs.assign(Read.begin(), Read.end());
  return std::ranges::count(RootsOfAccesses, None) == 0 &&
         std::ranges::find_first_of(Cells, Plan.Outputs, {}, {}, &abi::Output::Load) == Cells.end();
}

bool Translator::areApart(const Findings &Found, Values Now) const {
  const std::vector<Footprint> &Prints = Found.Footprints;
  for (std::size_t I = 0; I < Prints.size(); ++I) {
    if (!Prints[I].Bounded)
      return false;
    if (Plan.Accesses[I].Kind == abi::AccessKind::Read)
      continue;
    for (std::size_t J = 0; J < Prints.size(); ++J)
      if (RootsOfAccesses[I] != RootsOfAccesses[J] && Prints[I].Hull.overlaps(Prints[J].Hull))
        return false;
    for (NodeId Load : Cells)
      if (Prints[I].Hull.overlaps(bytesOfCell(Plan, Now, Load)))
        return false;
  }
  return true;
}

/// Returns false near the ends of the address space, where something might wrap.
static bool move(Footprint &Print, std::uint64_t Shift) {
  constexpr std::uint64_t Lowest = 1 << 16, Highest = 1ULL << 55;
  if (Print.Twins) {
    Footprint Together = *Print.Twins;
    if (!move(Together, Shift))
      return false;
    Print.Twins = std::make_shared<const Footprint>(std::move(Together));
  }
  if (Print.Hull.empty())
    return true;
  Print.Hull = {Print.Hull.Begin + Shift, Print.Hull.End + Shift};
  Print.Points.Origin += Print.Points.Size != 0 ? Shift : 0;
  return !Print.Hull.empty() && Print.Hull.Begin >= Lowest && Print.Hull.End <= Highest &&
         Print.Points.Origin <= Highest;
}

std::optional<Findings> Translator::translate(Values Now) const {
  constexpr std::uint64_t Alignment = 16;
  auto ShiftOf = [&](NodeId Root) { return Root == None ? 0 : Now[Root] - Last[Root]; };
  if (Last.empty() || !std::ranges::all_of(Inputs, [&](NodeId Id) {
        return Now[Id] == Last[Id] + ShiftOf(Roots[Id]) && ShiftOf(Roots[Id]) % Alignment == 0;
      }))
    return std::nullopt;
  Findings Moved = LastFound;
  for (std::size_t I = 0; I < Moved.Footprints.size(); ++I)
    if (!move(Moved.Footprints[I], ShiftOf(RootsOfAccesses[I])))
      return std::nullopt;
  return areApart(Moved, Now) ? std::optional(std::move(Moved)) : std::nullopt;
}

Findings Translator::check(Values Now) {
  if (std::optional<Findings> Moved = translate(Now))
    return std::move(*Moved);
  Findings Found = checkLaunch(Plan, Now);
  if (Applies && Found.Conflicts.empty() && areApart(Found, Now)) {
    Last.assign(Now.begin(), Now.end());
    LastFound = Found;
  }
  return Found;
}

} // namespace parloop::runtime
