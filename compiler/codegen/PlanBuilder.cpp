#include "compiler/codegen/PlanBuilder.h"

#include "compiler/analysis/Accuracy.h"
#include "parloop/abi/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace parloop {

/// Marks a node of the trace, until the size of the setup is known.
static constexpr abi::NodeId InTrace = 1U << 31;

static abi::Op toAbi(Op Code) {
  static constexpr std::pair<Op, abi::Op> Table[] = {{Op::Const, abi::Op::Const},
                                                     {Op::Load, abi::Op::Load},
                                                     {Op::Index, abi::Op::Add},
                                                     {Op::Add, abi::Op::Add},
                                                     {Op::Sub, abi::Op::Sub},
                                                     {Op::Mul, abi::Op::Mul},
                                                     {Op::Div, abi::Op::Div},
                                                     {Op::Rem, abi::Op::Rem},
                                                     {Op::Shl, abi::Op::Shl},
                                                     {Op::Shr, abi::Op::Shr},
                                                     {Op::And, abi::Op::And},
                                                     {Op::Or, abi::Op::Or},
                                                     {Op::Xor, abi::Op::Xor},
                                                     {Op::Lt, abi::Op::Lt},
                                                     {Op::Le, abi::Op::Le},
                                                     {Op::Eq, abi::Op::Eq},
                                                     {Op::Not, abi::Op::Not},
                                                     {Op::Convert, abi::Op::Convert},
                                                     {Op::Select, abi::Op::Select},
                                                     {Op::Slot, abi::Op::Slot},
                                                     {Op::TripCount, abi::Op::TripCount},
                                                     {Op::SlotAddress, abi::Op::SlotAddress}};
  return find_if(Table, [Code](const auto &Entry) { return Entry.first == Code; })->second;
}

namespace {

class PlanBuilder {
public:
  PlanBuilder(Kernel &K, const Trace &T, Quoter Quote)
      : K(K), B(K.B), T(T), Quote(Quote), Bases(K.bases()) {}

  abi::Plan run(const DeviceCode &Code, const OpenCLProgram &Program, const NativeLoop &Native) {
    walk(ArrayRef(K.Body), [&](const Stmt &S) {
      if (!S.is(Stmt::Kind::Grid))
        return;
      Levels[S.Label] = S.Number;
      Plan.Grid.push_back(node(S.Value));
    });
    for (const Memory *Mem : Bases.keys())
      Plan.Bases.push_back({Mem->Name, Mem->Address ? node(Mem->Address) : 0, !Mem->Address});
    for (const Event &E : T.Events)
      addEvent(E);
    for (const auto &[Number, Steers] : enumerate(Code.Steering))
      Plan.Accesses[Number].IsIndex = Steers;
    addOutputs(Code);
    for (const ExitReason &Exit : K.Exits)
      Plan.Exits.push_back(
          Exit.Clause + (Exit.Where ? " on line " + std::to_string(Quote(Exit.Where).Line) : ""));
    addGpuStrategies(Code, Program);
    Plan.UsesDouble = Program.Requires.Double;
    Plan.UsesFloat = Program.Requires.Float;
    Plan.DividesFloats = Program.Requires.FloatDivision;
    Plan.UsesLongAtomics = Program.Requires.LongAtomics;
    Plan.Promised = K.Promised;
    Plan.Accuracy = accuracyOf(K);
    Plan.Native = Native.Plan;
    for (const Expr *Value : Native.Values)
      Plan.Native.Arguments.push_back(node(Value));
    addCpuStrategies(Native.Plan);
    markUnaliasedCells();
    appendTrace();
    return std::move(Plan);
  }

private:
  abi::NodeId add(abi::Node N, bool ToSetup) {
    std::vector<abi::Node> &List = ToSetup ? Plan.Nodes : TraceNodes;
    List.push_back(N);
    return (List.size() - 1) | (ToSetup ? 0 : InTrace);
  }

  /// \p E in operations that a plan has.
  const Expr *respelled(const Expr *E) {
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

  abi::NodeId translate(const Expr *E) {
    if (!isTraceable(E) || (E->is(Op::Read) && !E->Variable->Definition))
      return add({abi::Op::Unknown, toAbi(E->Ty)}, false);
    if (E->is(Op::Read) && E->Variable->Definition->is(Op::Load))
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

  abi::NodeId node(const Expr *E) {
    if (auto Found = Known.find(E); Found != Known.end())
      return Found->second;
    abi::NodeId Id = translate(E);
    remember(E, Id);
    return Id;
  }

  void remember(const Expr *E, abi::NodeId Id) {
    Known[E] = Id;
    if (Id & InTrace)
      Scopes.back().push_back(E);
  }

  abi::NodeId addCell(const Var *Argument) {
    const Expr *Address = Argument->Definition->operand(0);
    abi::NodeId From = node(Address);
    const Capture *Within = K.captureAt(Address);
    int64_t Offset = splitConstantOffset(Address).second;
    bool Inside =
        Within && Offset >= 0 &&
        (Within->Size ? Offset + sizeOf(Argument->Ty) <= static_cast<int64_t>(Within->Size)
                      : arrayOf(Address) == Address && !Within->IsObject);
    if (Within && Within->ByValue)
      CopiedCells[Within].emplace_back(Plan.Cells.size(), Offset, Offset + sizeOf(Argument->Ty));
    Plan.Cells.push_back({Argument->Name, !Inside, false});
    return add({abi::Op::Load, toAbi(Argument->Ty), From, 0, 0, Plan.Cells.size() - 1}, true);
  }

  void markUnaliasedCells() {
    for (const auto &[Within, Cells] : CopiedCells)
      for (const auto &[Number, Begin, End] : Cells)
        Plan.Cells[Number].Unaliased =
            1 == count_if(Cells, [&](const auto &Other) {
              return std::get<1>(Other) < End && Begin < std::get<2>(Other);
            });
  }

  void openLoop(unsigned Label) {
    const LoopSummary &Loop = T.Loops.at(Label);
    abi::Node Opening = {abi::Op::OpenLoop, abi::Type::U64};
    if (Loop.IsGrid)
      Opening = {abi::Op::GridLoop, abi::Type::U64, Plan.Grid[Levels[Label]], 0, 0, Levels[Label]};
    else if (const std::optional<Counting> &C = Loop.Counts)
      Opening = {abi::Op::Loop,  abi::Type::U64, node(C->Start),
                 node(C->Bound), node(C->Step),  static_cast<uint64_t>(C->Relation)};
    Scopes.emplace_back();
    remember(B.read(Loop.Iteration), add(Opening, false));
  }

  void addAccess(const Event &E) {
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
    Plan.Accesses[Number].MayBeUndefined =
        E.Place->Access.MayAlias && K.PiecewiseStores.contains(E.Place->Access.Where.Begin);
  }

  void addEvent(const Event &E) {
    switch (E.Is) {
    case Event::Kind::Loop:
      return openLoop(E.Label);
    case Event::Kind::Assume:
      add({abi::Op::Assume, abi::Type::Bool, node(E.Value), 0, 0, 1}, false);
      Scopes.emplace_back();
      return;
    case Event::Kind::End:
      add({abi::Op::End}, false);
      for (const Expr *Inner : Scopes.pop_back_val())
        Known.erase(Inner);
      return;
    case Event::Kind::Access:
      return addAccess(E);
    }
  }

  void addOutputs(const DeviceCode &Code) {
    Plan.StatusWords = 1 + Code.Results.size();
    auto WordOf = [&](const Var *V) {
      return static_cast<uint32_t>(1 + (find(Code.Results, V) - Code.Results.begin()));
    };
    for (const Cell &C : K.Cells) {
      if (!C.DeadAfter)
        Plan.Outputs.push_back(
            {node(C.Loaded), !C.Final, C.Final ? node(C.Final) : WordOf(C.Variable)});
    }
    Plan.IsResumable = true;
    for (const Reduction &R : K.Reductions) {
      for (auto [V, Initial] : zip(R.Variables, R.Initials)) {
        Plan.ReordersFloats |= R.Is == Reduction::Kind::Fold && isFloat(V->Ty);
        // A start that is a constant, or computed from other cells, cannot be replaced.
        if (any_of(K.Cells, [&](const Cell &C) { return C.Variable == V && C.Loaded == Initial; }))
          Plan.Carried.push_back({node(Initial), true, WordOf(V)});
        else
          Plan.IsResumable = false;
      }
    }
  }

  abi::Param param(const Parameter &P) {
    if (P.Kind == abi::ParamKind::Status || P.Kind == abi::ParamKind::Partials)
      return {abi::ParamKind::Scratch, P.Kind == abi::ParamKind::Partials};
    return {P.Kind, P.Argument ? node(B.read(P.Argument)) : Bases.lookup(P.Mem)};
  }

  uint32_t addKernel(const Signature &Printed) {
    if (Printed.Name.empty())
      return abi::None;
    abi::Kernel &Added = Plan.Kernels.emplace_back(Printed.Name);
    for (const Parameter &P : Printed.Parameters)
      Added.Params.push_back(param(P));
    return Plan.Kernels.size() - 1;
  }

  void addGpuStrategies(const DeviceCode &Code, const OpenCLProgram &Program) {
    constexpr uint32_t Word = sizeof(uint64_t);
    Plan.Scratch = {{.Bytes = node(B.constant(Type::U64, uint64_t{Word} * Plan.StatusWords)),
                     .IsZeroed = true}};
    if (Code.PartialWords != 0)
      Plan.Scratch.push_back({.BytesPerGroup = Word * Code.PartialWords});
    uint32_t Main = addKernel(Program.Main), Finish = addKernel(Program.Finish);
    Plan.Inspector = addKernel(Program.Inspector);
    auto Add = [&](abi::Assumptions Assumes, uint32_t Kernel, abi::GridRule Rule) {
      abi::Strategy &Added = Plan.Strategies.emplace_back(abi::Target::Gpu, Assumes);
      Added.Steps.push_back({abi::StepKind::Iterate, Kernel, std::move(Rule)});
      if (Finish != abi::None)
        Added.Steps.push_back({abi::StepKind::Combine, Finish});
    };
    for (const auto &[Tuned, Printed] : zip(Code.Variants, Program.Variants)) {
      abi::GridRule Rule = Tuned.Launch;
      Rule.Length = Tuned.Length ? node(Tuned.Length) : abi::None;
      Add({.Condition = node(Tuned.Applies),
           .IndependentLevels = static_cast<uint8_t>((1U << Plan.Grid.size()) - 2),
           .NonEmptyLevels = true,
           .DisjointBases = true},
          addKernel(Printed), std::move(Rule));
    }
    Add({}, Main, {});
  }

  void addCpuStrategies(const abi::NativePlan &Native) {
    if (!Native.Failure.empty())
      return;
    auto Add = [&](abi::Assumptions Assumes, abi::NativeCode::Index Routine,
                   std::vector<abi::NativeLevel> Levels) {
      abi::Strategy &Added = Plan.Strategies.emplace_back(abi::Target::Cpu, Assumes);
      Added.Steps.push_back({abi::StepKind::Iterate, Routine, {}, std::move(Levels)});
      if (Native.RecordWords != 0)
        Added.Steps.push_back({abi::StepKind::Combine, abi::NativeCode::CombineIndex});
    };
    abi::Assumptions Fast = {.DisjointBases = Native.AssumesDisjoint,
                             .PrivateUpdates = !Native.Updated.empty()};
    for (size_t Level = 1; Level < Plan.Grid.size(); ++Level)
      Fast.IndependentLevels |= Native.Levels[Level].Independent << Level;
    Fast.Instructions = abi::InstructionSet::Widest;
    Add(Fast, abi::NativeCode::WidestIndex, Native.Levels);
    Fast.Instructions = abi::InstructionSet::Fast;
    Add(Fast, abi::NativeCode::FastIndex, Native.Levels);
    Add({}, abi::NativeCode::GeneralIndex, {{.Ranged = true}});
  }

  void appendTrace() {
    Plan.SetupSize = Plan.Nodes.size();
    for (abi::Node N : TraceNodes) {
      for (abi::NodeId *Operand : {&N.A, &N.B, &N.C})
        if (*Operand & InTrace)
          *Operand = Plan.SetupSize + (*Operand & ~InTrace);
      Plan.Nodes.push_back(N);
    }
  }

  Kernel &K;
  Builder &B;
  const Trace &T;
  Quoter Quote;
  MapVector<Memory *, unsigned> Bases;
  abi::Plan Plan;
  std::vector<abi::Node> TraceNodes;
  DenseMap<const Expr *, abi::NodeId> Known;
  SmallVector<SmallVector<const Expr *, 0>> Scopes = {{}};
  DenseMap<unsigned, unsigned> Levels;
  /// For each copied variable, the number and the bytes of each of its cells.
  DenseMap<const Capture *, SmallVector<std::tuple<size_t, int64_t, int64_t>, 1>> CopiedCells;
};

} // namespace

abi::Plan buildPlan(Kernel &K, const Trace &T, const DeviceCode &Code, const OpenCLProgram &Program,
                    const NativeLoop &Native, Quoter Quote) {
  return PlanBuilder(K, T, Quote).run(Code, Program, Native);
}

std::string encodePlan(abi::Plan &Plan) {
  abi::Encoder Encode;
  Encode(Plan);
  XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Encode.bytes()));
  abi::Header Header = {.Size = static_cast<uint32_t>(Encode.bytes().size()),
                        .Id = {Hash.low64, Hash.high64}};
  return std::string(reinterpret_cast<const char *>(&Header), sizeof Header) + Encode.bytes();
}

} // namespace parloop
