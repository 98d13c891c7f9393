#include "compiler/plan/PlanBuilder.h"

#include "compiler/analysis/Dependence.h"
#include "compiler/plan/Updates.h"
#include "parloop/abi/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace parloop {

/// Marks a node of the trace, until the size of the setup is known.
static constexpr abi::NodeId InTrace = 1U << 31;

static abi::Op toAbi(Op Code) {
  switch (Code) {
  case Op::Const:
    return abi::Op::Const;
  case Op::Load:
  case Op::Length:
    return abi::Op::Load;
  case Op::Add:
    return abi::Op::Add;
  case Op::Sub:
    return abi::Op::Sub;
  case Op::Mul:
    return abi::Op::Mul;
  case Op::Div:
    return abi::Op::Div;
  case Op::Rem:
    return abi::Op::Rem;
  case Op::Shl:
    return abi::Op::Shl;
  case Op::Shr:
    return abi::Op::Shr;
  case Op::And:
    return abi::Op::And;
  case Op::Or:
    return abi::Op::Or;
  case Op::Xor:
    return abi::Op::Xor;
  case Op::Lt:
    return abi::Op::Lt;
  case Op::Le:
    return abi::Op::Le;
  case Op::Eq:
    return abi::Op::Eq;
  case Op::Not:
    return abi::Op::Not;
  case Op::Convert:
    return abi::Op::Convert;
  case Op::Select:
    return abi::Op::Select;
  case Op::Slot:
    return abi::Op::Slot;
  case Op::SlotAddress:
    return abi::Op::SlotAddress;
  case Op::Learned:
    return abi::Op::Learned;
  case Op::TripCount:
    return abi::Op::TripCount;
  case Op::Read:
  case Op::Object:
  case Op::Field:
  case Op::Index:
  case Op::Distance:
  case Op::Neg:
  case Op::Gt:
  case Op::Ge:
  case Op::Ne:
  case Op::Bitcast:
  case Op::Call:
    break;
  }
  llvm_unreachable("it must be respelled, or is not traceable");
}

PlanBuilder::PlanBuilder(const ParallelLoop &Loop, Quoter Quote)
    : Loop(Loop), IR(Loop.IR), B(IR.B), T(Loop.T), Quote(Quote), Bases(IR.bases()),
      Accuracy(findAccuracies(IR)) {
  walk(IR.Body, [&](const Stmt &S) {
    if (!S.isGridLevel())
      return;
    Levels[S.Label] = S.Level;
    Plan.Grid.push_back(node(S.Value));
  });
  for (const Memory *Mem : Bases.keys())
    Plan.Bases.push_back({Mem->Name,
                          Mem->Address ? node(Mem->Address) : 0,
                          !Mem->Address,
                          Mem->Size,
                          {},
                          Mem->IsScratch});
  for (const Event &E : T.Events)
    addEvent(E);
  describeUpdates(IR, Plan);
  addOutputs();
  addPrivateMemory();
  addDependencies();
  DenseSet<const Memory *> Summed;
  walk(IR.Body, [&](const Stmt &S) {
    if (IR.isSharedSum(S) && Summed.insert(S.Place->Mem).second)
      Plan.SharedSums.push_back(S.Place->Access.Number - 1);
  });
  for (const ExitReason &Exit : IR.Exits)
    Plan.Exits.push_back(Exit.Clause +
                         (Exit.Where ? " on line " + std::to_string(Quote(Exit.Where).Line) : ""));
  Plan.CommonSetupSize = Plan.Nodes.size();
  Plan.Promised = IR.Options.Promised;
  Plan.Accuracy = Accuracy.Worst;
}

abi::NodeId PlanBuilder::setupNode(const Expr *E) {
  assert(E->Invariant);
  return node(E);
}

abi::NodeId PlanBuilder::add(abi::Node N, bool ToSetup) {
  std::vector<abi::Node> &List = ToSetup ? Plan.Nodes : TraceNodes;
  List.push_back(N);
  return (List.size() - 1) | (ToSetup ? 0 : InTrace);
}

/// \p E in operations that a plan has.
const Expr *PlanBuilder::respelled(const Expr *E) {
  auto Unsigned = [&](unsigned I) { return B.convert(E->operand(I), Type::U64); };
  switch (E->Code) {
  case Op::Read:
    return E->Variable->Definition;
  case Op::Field:
    return B.binary(Op::Add, Unsigned(0), E->Imm);
  case Op::Index:
    return B.binary(Op::Add, Unsigned(0), Unsigned(1));
  case Op::Distance:
    return B.convert(B.binary(Op::Sub, Unsigned(0), Unsigned(1)), Type::I64);
  case Op::Gt:
  case Op::Ge:
    return B.binary(swapped(E->Code), E->operand(1), E->operand(0));
  case Op::Convert:
    return toAbi(E->Ty) == toAbi(E->operand(0)->Ty) ? E->operand(0) : nullptr;
  default:
    return nullptr;
  }
}

abi::NodeId PlanBuilder::translate(const Expr *E) {
  if (!isTraceable(E) || (E->is(Op::Read) && !E->Variable->Definition))
    return add({abi::Op::Unknown, toAbi(E->Ty)}, false);
  if (E->is(Op::Read) &&
      (E->Variable->Definition->is(Op::Load) || E->Variable->Definition->is(Op::Length)))
    return addCell(E->Variable);
  if (const Expr *Plain = respelled(E))
    return node(Plain);
  if (E->is(Op::Ne))
    return add(
        {abi::Op::Not, abi::Type::Bool, node(B.binary(Op::Eq, E->operand(0), E->operand(1)))},
        E->Invariant);
  abi::NodeId Operands[3] = {};
  for (const auto &[Position, Operand] : enumerate(E->Operands))
    Operands[Position] = node(Operand);
  return add({toAbi(E->Code), toAbi(E->Ty), Operands[0], Operands[1], Operands[2], E->Imm},
             E->Invariant);
}

abi::NodeId PlanBuilder::node(const Expr *E) {
  if (auto Found = Known.find(E); Found != Known.end())
    return Found->second;
  abi::NodeId Id = translate(E);
  remember(E, Id);
  return Id;
}

void PlanBuilder::remember(const Expr *E, abi::NodeId Id) {
  Known[E] = Id;
  if (Id & InTrace)
    Scopes.back().push_back(E);
}

abi::NodeId PlanBuilder::addCell(const Var *Argument) {
  const Expr *Address = Argument->Definition->operand(0);
  abi::NodeId From = node(Address);
  if (Argument->Definition->is(Op::Length)) {
    Plan.Cells.push_back({.Name = nameAt(Address),
                          .CharacterSize = static_cast<uint8_t>(Argument->Definition->Imm)});
    return add({abi::Op::Load, abi::Type::U64, From, 0, 0, Plan.Cells.size() - 1}, true);
  }
  const Capture *Within = IR.captureAt(Address);
  int64_t Offset = splitConstantOffset(Address).second;
  bool Inside = Within && Offset >= 0 &&
                (Within->Size ? Offset + sizeOf(Argument->Ty) <= static_cast<int64_t>(Within->Size)
                              : arrayOf(Address) == Address && !Within->IsObject);
  if (Within && Within->ByValue)
    CopiedCells[Within].emplace_back(Plan.Cells.size(), Offset, Offset + sizeOf(Argument->Ty));
  Plan.Cells.push_back({Argument->Name, !Inside, false});
  return add({abi::Op::Load, toAbi(Argument->Ty), From, 0, 0, Plan.Cells.size() - 1}, true);
}

void PlanBuilder::markUnaliasedCells() {
  for (const auto &[Within, Cells] : CopiedCells)
    for (const auto &[Number, Begin, End] : Cells)
      Plan.Cells[Number].Unaliased =
          1 == count_if(Cells, [&](const auto &Other) {
            return std::get<1>(Other) < End && Begin < std::get<2>(Other);
          });
}

void PlanBuilder::openLoop(unsigned Label) {
  const LoopSummary &Summary = T.Loops.at(Label);
  abi::Node Opening = {abi::Op::OpenLoop, abi::Type::U64};
  if (Summary.IsGrid)
    Opening = {abi::Op::GridLoop, abi::Type::U64, Plan.Grid[Levels[Label]], 0, 0, Levels[Label]};
  else if (const std::optional<Counting> &C = Summary.Counts)
    Opening = {abi::Op::Loop,  abi::Type::U64, node(C->Start),
               node(C->Bound), node(C->Step),  static_cast<uint64_t>(C->Relation)};
  Scopes.emplace_back();
  remember(B.read(Summary.Iteration), add(Opening, false));
}

void PlanBuilder::addAccess(const Event &E) {
  Memory *Mem = E.Place->Mem;
  uint32_t Number = E.Place->Access.Number - 1, Size = sizeOf(E.Place->Ty);
  const Expr *Address = Mem->Address
                            ? B.wrapping(Op::Add, B.convert(Mem->Address, Type::U64), E.Value)
                            : B.convert(E.Value, Type::U64);
  add({abi::Op::Access, abi::Type::U64, node(Address), 0, 0, Number}, false);
  Plan.Accesses.resize(std::max<size_t>(Plan.Accesses.size(), Number + 1));
  auto [Text, Line] = Quote(E.Place->Access.Where);
  Plan.Accesses[Number] = {Text.empty() ? Mem->Name : Text, Line, Bases[Mem], Size, E.Does};
  Plan.Accesses[Number].Ty = toAbi(E.Place->Ty);
  Plan.Accesses[Number].Accuracy = Accuracy.Writes.lookup_or(Number + 1, abi::Accuracy::Exact);
  Plan.Accesses[Number].MayBeUndefined =
      E.Place->Access.MayAlias && IR.PiecewiseStores.contains(E.Place->Access.Where.Begin);
}

void PlanBuilder::closeScope() {
  add({abi::Op::End}, false);
  for (const Expr *Inner : Scopes.pop_back_val())
    Known.erase(Inner);
}

uint64_t PlanBuilder::addClaims(ArrayRef<Claim> Claims) {
  uint64_t Bits = 0;
  for (const Claim &Next : Claims) {
    abi::NestClaim Made = {.Trace = {}, .Accesses = {}, .GivenLevels = Next.GivenLevels};
    std::swap(Made.Trace, TraceNodes);
    for (const auto &[Is, Value, Index, Touch] : Next.Steps) {
      abi::Node Opening;
      switch (Is) {
      case Claim::Step::Level:
        Opening = {abi::Op::GridLoop, abi::Type::U64, setupNode(Value), 0, 0, Made.Levels++};
        break;
      case Claim::Step::Loop:
        Opening = {abi::Op::Loop,
                   abi::Type::U64,
                   node(B.constant(Type::U64, 0)),
                   node(Value),
                   node(B.constant(Type::I64, 1)),
                   to_underlying(abi::Relation::Lt)};
        break;
      case Claim::Step::Assume:
        Opening = {abi::Op::Assume, abi::Type::Bool, node(Value), 0, 0, 1};
        break;
      case Claim::Step::End:
        closeScope();
        continue;
      case Claim::Step::Access:
        add({abi::Op::Access, abi::Type::U64, node(Value), 0, 0, Made.Accesses.size()}, false);
        Made.Accesses.push_back(Touch);
        continue;
      case Claim::Step::Exit:
        add({abi::Op::Exit}, false);
        continue;
      }
      Scopes.emplace_back();
      abi::NodeId Id = add(Opening, false);
      if (Index)
        remember(B.read(Index), Id);
    }
    while (Scopes.size() > 1)
      closeScope();
    std::swap(Made.Trace, TraceNodes);
    size_t Number = find(Plan.Nests, Made) - Plan.Nests.begin();
    if (Number == Plan.Nests.size())
      Plan.Nests.push_back(std::move(Made));
    // The runtime never finds the last bit true, so it stands for all that have none.
    Bits |= 1ULL << std::min<size_t>(Number, 63);
  }
  return Bits;
}

void PlanBuilder::addEvent(const Event &E) {
  switch (E.Is) {
  case Event::Kind::Loop:
    return openLoop(E.Label);
  case Event::Kind::Assume:
    add({abi::Op::Assume, abi::Type::Bool, node(E.Value), 0, 0, 1}, false);
    Scopes.emplace_back();
    return;
  case Event::Kind::End:
    return closeScope();
  case Event::Kind::Access:
    return addAccess(E);
  case Event::Kind::Exit:
    add({abi::Op::Exit, abi::Type::U64, Loop.PlainExits.contains(E.By->ExitIndex), 0, 0,
         E.By->ExitIndex},
        false);
    return;
  }
}

abi::Dependencies PlanBuilder::describe(const Influences &Found) {
  abi::Dependencies Depends = {.Reads = {}, .Values = {}, .IsRepeatable = Found.IsRepeatable};
  SetVector<const Expr *> Values = Found.Arguments;
  for (const Expr *Read : Found.Reads) {
    Depends.Reads.push_back(Read->Access.Number - 1);
    if (Read->Mem->Address)
      Values.insert(Read->Mem->Address);
  }
  for (const Expr *Value : Values)
    Depends.Values.push_back(setupNode(Value));
  return Depends;
}

void PlanBuilder::addDependencies() {
  for (const auto &Accesses : Loop.Accesses.values())
    for (const AccessShape &A : Accesses)
      Plan.Accesses[A.Place->Access.Number - 1].IsIndirect = A.Indirect;
  if (IR.Exits.empty() && !IR.Options.Promised && !needsInspector(Loop.Accesses))
    return;
  for (auto [Mem, Number] : Bases)
    Plan.Bases[Number].Depends = describe(Loop.Influences.onAddresses(Mem));
  Influences OnExits = Loop.Influences.onExits();
  // A tuner may reorder a sum that only an exit tests.
  OnExits.IsRepeatable &= !OnExits.HasFloatSums;
  Plan.ExitsDepend = describe(OnExits);
}

void PlanBuilder::addPrivateMemory() {
  Plan.Learned = IR.Learned;
  Plan.PoolBytes = IR.PoolBytes ? node(IR.PoolBytes) : abi::None;
  for (auto [Number, Exit] : enumerate(IR.Exits))
    if (!Exit.Outgrown.empty())
      Plan.Capacities.push_back({Exit.Outgrown, static_cast<uint32_t>(Number), Exit.Capacity});
  for (const Rehearsal &Next : IR.Rehearsals) {
    SetVector<abi::NodeId> Inputs;
    walk(Next.Body, [&](const Stmt &S) {
      walkOperands(S, [&](const Expr *E) {
        if (E->is(Op::Read) && E->Invariant)
          Inputs.insert(node(E));
      });
    });
    Plan.Rehearsals.push_back({Next.Array->Name,
                               Quote(Next.Where).Line,
                               node(Next.Array->Address),
                               Next.Granule,
                               Next.FirstResult,
                               {Inputs.begin(), Inputs.end()}});
  }
}

void PlanBuilder::addOutputs() {
  Plan.StatusWords = 1 + IR.results().size();
  for (const Cell &C : IR.Cells) {
    if (!C.DeadAfter)
      Plan.Outputs.push_back({node(C.Loaded), !C.Final,
                              C.Final ? node(C.Final) : IR.statusWordOf(C.Variable),
                              Accuracy.Cells.lookup_or(C.Variable, abi::Accuracy::Exact)});
  }
  Plan.IsResumable = true;
  for (const Reduction &R : IR.Reductions) {
    Plan.HasProduct |= R.Scale && R.Combine == Combiner::Mul;
    for (auto [V, Initial] : zip(R.Variables, R.Initials)) {
      Plan.ReordersFloats |= R.Is == Reduction::Kind::Fold && isFloat(V->Ty);
      // A start that is a constant, or computed from other cells, cannot be replaced.
      if (any_of(IR.Cells, [&](const Cell &C) { return C.Variable == V && C.Loaded == Initial; }))
        Plan.Carried.push_back({node(Initial), true, IR.statusWordOf(V)});
      else
        Plan.IsResumable = false;
    }
  }
  // A part of a product could not hand on its exponent.
  Plan.IsResumable &= !Plan.HasProduct && !IR.Search;
  if (const std::optional<SearchParts> &Parts = IR.Search)
    Plan.Search = {node(Parts->Remaining), Parts->IsIdle ? node(Parts->IsIdle) : abi::None,
                   Parts->Match ? IR.statusWordOf(Parts->Match) : 0};
}

abi::Plan PlanBuilder::finish() && {
  markUnaliasedCells();
  Plan.SetupSize = Plan.Nodes.size();
  auto Renumber = [&](std::vector<abi::Node> &Trace) {
    for (abi::Node &N : Trace)
      for (abi::NodeId *Operand : {&N.A, &N.B, &N.C})
        if (*Operand & InTrace)
          *Operand = Plan.SetupSize + (*Operand & ~InTrace);
  };
  for (abi::NestClaim &Next : Plan.Nests)
    Renumber(Next.Trace);
  Renumber(TraceNodes);
  append_range(Plan.Nodes, TraceNodes);
  return std::move(Plan);
}

std::string encodePlan(abi::Plan &Plan, abi::FlatForm *Flat) {
  abi::Encoder Encode;
  Encode(Plan);
  if (Flat)
    Encode(*Flat);
  XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Encode.bytes()));
  abi::Header Header = {.Size = static_cast<uint32_t>(Encode.bytes().size()),
                        .Id = {Hash.low64, Hash.high64}};
  return std::string(reinterpret_cast<const char *>(&Header), sizeof Header) + Encode.bytes();
}

} // namespace parloop
