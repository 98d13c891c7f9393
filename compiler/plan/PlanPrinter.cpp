#include "compiler/plan/PlanPrinter.h"

#include "compiler/ir/Printer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop {

static StringRef nameOf(abi::Accuracy Value) {
  switch (Value) {
  case abi::Accuracy::Exact:
    return "exact";
  case abi::Accuracy::Rounded:
    return "rounded";
  case abi::Accuracy::Unstable:
    return "unstable";
  }
  llvm_unreachable("not in the enumeration");
}

static StringRef nameOf(abi::ImageFormat Value) {
  switch (Value) {
  case abi::ImageFormat::OpenCL:
    return "opencl";
  case abi::ImageFormat::Ptx:
    return "ptx";
  case abi::ImageFormat::Spirv:
    return "spirv";
  }
  llvm_unreachable("not in the enumeration");
}

static StringRef nameOf(abi::Layout Value) {
  switch (Value) {
  case abi::Layout::Spread:
    return "spread";
  case abi::Layout::RowTeams:
    return "row_teams";
  case abi::Layout::ColumnTeams:
    return "column_teams";
  case abi::Layout::Tiles:
    return "tiles";
  }
  llvm_unreachable("not in the enumeration");
}

static StringRef nameOf(abi::InstructionSet Value) {
  switch (Value) {
  case abi::InstructionSet::Baseline:
    return "baseline";
  case abi::InstructionSet::Fast:
    return "fast";
  case abi::InstructionSet::Widest:
    return "widest";
  }
  llvm_unreachable("not in the enumeration");
}

static StringRef nameOf(abi::Target Value) {
  switch (Value) {
  case abi::Target::Gpu:
    return "gpu";
  case abi::Target::Cpu:
    return "cpu";
  }
  llvm_unreachable("not in the enumeration");
}

static StringRef nameOf(abi::StepKind Value) {
  switch (Value) {
  case abi::StepKind::Iterate:
    return "iterate";
  case abi::StepKind::Combine:
    return "combine";
  }
  llvm_unreachable("not in the enumeration");
}

static StringRef nameOf(abi::NativeCode::Index Routine) {
  switch (Routine) {
  case abi::NativeCode::GeneralIndex:
    return "general";
  case abi::NativeCode::FastIndex:
    return "fast";
  case abi::NativeCode::WidestIndex:
    return "widest";
  case abi::NativeCode::CombineIndex:
    return "combine";
  case abi::NativeCode::FastNestsIndex:
    return "fast_nests";
  case abi::NativeCode::WidestNestsIndex:
    return "widest_nests";
  }
  llvm_unreachable("not a routine");
}

/// Its name, and how many of A, B and C it uses.
static std::pair<StringRef, unsigned> spellingOf(abi::Op Code) {
  switch (Code) {
  case abi::Op::Const:
    return {"const", 0};
  case abi::Op::Slot:
    return {"slot", 0};
  case abi::Op::SlotAddress:
    return {"slot_address", 0};
  case abi::Op::Learned:
    return {"learned", 0};
  case abi::Op::Unknown:
    return {"unknown", 0};
  case abi::Op::OpenLoop:
    return {"open_loop", 0};
  case abi::Op::Exit:
    return {"exit", 0};
  case abi::Op::End:
    return {"end", 0};
  case abi::Op::Not:
    return {"not", 1};
  case abi::Op::Convert:
    return {"convert", 1};
  case abi::Op::Load:
    return {"load", 1};
  case abi::Op::GridLoop:
    return {"grid_loop", 1};
  case abi::Op::Assume:
    return {"assume", 1};
  case abi::Op::Access:
    return {"access", 1};
  case abi::Op::Add:
    return {"add", 2};
  case abi::Op::Sub:
    return {"sub", 2};
  case abi::Op::Mul:
    return {"mul", 2};
  case abi::Op::Div:
    return {"div", 2};
  case abi::Op::Rem:
    return {"rem", 2};
  case abi::Op::Shl:
    return {"shl", 2};
  case abi::Op::Shr:
    return {"shr", 2};
  case abi::Op::And:
    return {"and", 2};
  case abi::Op::Or:
    return {"or", 2};
  case abi::Op::Xor:
    return {"xor", 2};
  case abi::Op::Lt:
    return {"lt", 2};
  case abi::Op::Le:
    return {"le", 2};
  case abi::Op::Eq:
    return {"eq", 2};
  case abi::Op::Select:
    return {"select", 3};
  case abi::Op::TripCount:
    return {"trip_count", 3};
  case abi::Op::Loop:
    return {"loop", 3};
  }
  llvm_unreachable("not an operation");
}

/// The names of those that are set, each after a space.
static std::string flags(std::initializer_list<std::pair<bool, StringRef>> All) {
  std::string Text;
  for (auto [IsSet, Name] : All)
    if (IsSet)
      Text += " " + Name.str();
  return Text;
}

namespace {

class PlanPrinter {
public:
  PlanPrinter(raw_ostream &Out, const abi::Plan &Plan) : Out(Out), Plan(Plan) {}

  void run() {
    Out << "plan " << nameOf(Plan.Accuracy)
        << flags({{Plan.Promised, "promised"},
                  {Plan.FastMath, "fast_math"},
                  {Plan.UsesFloat, "uses_float"},
                  {Plan.UsesDouble, "uses_double"},
                  {Plan.DividesFloats, "divides_floats"},
                  {Plan.UsesLongAtomics, "uses_long_atomics"},
                  {Plan.ReordersFloats, "reorders_floats"},
                  {Plan.HasProduct, "has_product"},
                  {Plan.IsResumable, "resumable"},
                  {Plan.RequireParallel, "require_parallel"},
                  {Plan.Quiet, "quiet"}})
        << " {\n  setup {\n";
    nodes(0, Plan.SetupSize);
    Out << "  }\n  trace {\n";
    nodes(Plan.SetupSize, Plan.Nodes.size());
    Out << "  }\n";
    for (auto [Number, Claim] : enumerate(Plan.Nests)) {
      abi::Plan Own = Plan;
      Own.Nodes.resize(Plan.SetupSize);
      append_range(Own.Nodes, Claim.Trace);
      Out << "  nest " << Number << " given " << Claim.GivenLevels << " {\n";
      PlanPrinter(Out, Own).nodes(Own.SetupSize, Own.Nodes.size());
      Out << "  }\n";
    }
    data();
    search();
    privateMemory();
    gpuCode();
    cpuCode();
    for (const abi::Strategy &Way : Plan.Inspectors)
      strategy(Way, "inspector");
    for (const abi::Strategy &Way : Plan.Strategies)
      strategy(Way, "strategy");
    Out << "}\n";
  }

private:
  /// Constants are printed where they are used.
  std::string node(abi::NodeId Id) const {
    const abi::Node &N = Plan.Nodes[Id];
    return N.Code == abi::Op::Const ? literalOf(N.Ty, N.Imm) : "%" + utostr(Id);
  }

  /// What the Imm of \p N means, after a space.
  std::string immediate(const abi::Node &N) const {
    using enum abi::Op;
    if (N.Code == Load)
      return formatv(" '{0}'{1}", Plan.Cells[N.Imm].Name,
                     flags({{Plan.Cells[N.Imm].Speculative, "speculative"}}));
    if (N.Code == TripCount || N.Code == Loop)
      return " while " + nameOf(static_cast<abi::Relation>(N.Imm)).str();
    if (N.Code == Access)
      return " #" + utostr(N.Imm);
    if (N.Code == Exit)
      return " " + utostr(N.Imm) + flags({{N.A != 0, "plain"}});
    if (N.Code == Slot || N.Code == SlotAddress)
      return " " + utostr(N.Imm);
    return N.Code == GridLoop ? " level " + utostr(N.Imm) : "";
  }

  void nodes(abi::NodeId Begin, abi::NodeId Limit) {
    using enum abi::Op;
    unsigned Depth = 2;
    for (abi::NodeId Id = Begin; Id < Limit; ++Id) {
      const abi::Node &N = Plan.Nodes[Id];
      if (N.Code == End)
        Out.indent(2 * --Depth) << "}\n";
      if (N.Code == End || N.Code == Const)
        continue;
      auto [Name, Arity] = spellingOf(N.Code);
      Out.indent(2 * Depth);
      if (N.Code != Access && N.Code != Assume)
        Out << nameOf(N.Ty) << " " << node(Id) << " = ";
      Out << Name;
      const abi::NodeId Operands[] = {N.A, N.B, N.C};
      for (unsigned Position = 0; Position < Arity; ++Position)
        Out << (Position == 0 ? " " : ", ") << node(Operands[Position]);
      bool Opens = is_contained({Loop, GridLoop, OpenLoop, Assume}, N.Code);
      Out << immediate(N) << (Opens ? " {\n" : "\n");
      Depth += Opens;
    }
  }

  void data() {
    for (const abi::Base &Base : Plan.Bases)
      Out << formatv("  base '{0}' {1}\n", Base.Name,
                     Base.Paged ? "paged" : "at " + node(Base.Address));
    for (auto [Number, A] : enumerate(Plan.Accesses)) {
      Out << formatv("  access #{0} {1} {2} '{3}' of '{4}'", Number, nameOf(A.Kind), nameOf(A.Ty),
                     A.Text, Plan.Bases[A.Base].Name);
      Out << flags({{A.IsIndex, "index"},
                    {A.IsIndirect, "indirect"},
                    {A.Kind != abi::AccessKind::Read, nameOf(A.Accuracy)},
                    {A.MayBeUndefined, "may_be_undefined"}})
          << (A.Window == abi::None ? "" : " window " + utostr(A.Window)) << "\n";
    }
    for (const abi::Output &Result : Plan.Outputs)
      Out << formatv("  output '{0}' = {1} {2}\n", Plan.Cells[Plan.Nodes[Result.Load].Imm].Name,
                     Result.FromDevice ? "status[" + utostr(Result.Source) + "]"
                                       : node(Result.Source),
                     nameOf(Result.Accuracy));
    for (uint32_t Access : Plan.SharedSums)
      Out << "  shared_sum '" << Plan.Bases[Plan.Accesses[Access].Base].Name << "'\n";
    for (const std::string &Clause : Plan.Exits)
      Out << "  exit \"" << Clause << "\"\n";
  }

  std::string parameter(abi::Param P) const {
    switch (P.Kind) {
    case abi::ParamKind::Scalar:
      return node(P.Index);
    case abi::ParamKind::Buffer:
      return "buffer '" + Plan.Bases[P.Index].Name + "'";
    case abi::ParamKind::Offset:
      return "offset '" + Plan.Bases[P.Index].Name + "'";
    case abi::ParamKind::Scratch:
      return "scratch " + utostr(P.Index);
    case abi::ParamKind::GroupCount:
      return "group_count";
    case abi::ParamKind::WindowBegin:
      return "window_begin " + utostr(P.Index);
    case abi::ParamKind::WindowSize:
      return "window_size " + utostr(P.Index);
    case abi::ParamKind::WindowBias:
      return "window_bias " + utostr(P.Index);
    case abi::ParamKind::IsWatched:
      return "is_watched";
    case abi::ParamKind::AccessStates:
      return "access_states";
    case abi::ParamKind::InspectionMask:
      return "inspection_mask";
    case abi::ParamKind::Shadow:
      return "shadow";
    case abi::ParamKind::PageTable:
      return "page_table";
    case abi::ParamKind::PageMisses:
      return "page_misses";
    case abi::ParamKind::ScratchOffset:
      return "scratch_offset " + utostr(P.Index);
    case abi::ParamKind::FirstIteration:
      return "first_iteration";
    case abi::ParamKind::EndIteration:
      return "end_iteration";
    case abi::ParamKind::Spills:
      return "spills";
    case abi::ParamKind::SpillOffset:
      return "spill_offset '" + Plan.Bases[P.Index].Name + "'";
    case abi::ParamKind::BufferBegin:
      return "buffer_begin '" + Plan.Bases[P.Index].Name + "'";
    case abi::ParamKind::BufferEnd:
      return "buffer_end '" + Plan.Bases[P.Index].Name + "'";
    }
    llvm_unreachable("not a parameter");
  }

  void search() {
    if (const abi::Search &Parts = Plan.Search)
      Out << "  search remaining " << node(Parts.Remaining)
          << (Parts.IsIdle == abi::None ? "" : " idle " + node(Parts.IsIdle))
          << (Parts.MatchWord == 0 ? "" : " match status[" + utostr(Parts.MatchWord) + "]") << "\n";
  }

  void privateMemory() {
    for (const abi::Capacity &Own : Plan.Capacities)
      Out << formatv("  capacity '{0}' learned {1} exit {2}\n", Own.Name, Own.Bytes, Own.Exit);
    for (const abi::Rehearsal &Own : Plan.Rehearsals)
      Out << formatv("  rehearsal '{0}' at {1} granule {2} learned {3}\n", Own.Name,
                     node(Own.Address), Own.Granule, Own.FirstResult);
    if (Plan.PoolBytes != abi::None)
      Out << "  pool " << node(Plan.PoolBytes) << "\n";
  }

  void gpuCode() {
    for (auto [Number, Buffer] : enumerate(Plan.Scratch))
      Out << "  scratch " << Number
          << (Buffer.Bytes == abi::None ? "" : " bytes " + node(Buffer.Bytes))
          << (Buffer.BytesPerGroup ? " bytes_per_group " + utostr(Buffer.BytesPerGroup) : "")
          << flags({{Buffer.IsZeroed, "zeroed"},
                    {Buffer.IsPerIteration, "per_iteration"},
                    {Buffer.IsPool, "pool"}})
          << "\n";
    for (const abi::Image &Image : Plan.Images)
      Out << formatv("  image {0} bytes {1}\n", nameOf(Image.Format), Image.Bytes.size());
    for (const abi::Kernel &Kernel : Plan.Kernels)
      Out << formatv(
          "  kernel {0}({1})\n", Kernel.Name,
          join(map_range(Kernel.Params, [this](abi::Param P) { return parameter(P); }), ", "));
  }

  void cpuCode() {
    const abi::NativePlan &Native = Plan.Native;
    for (auto [Number, Cost] : enumerate(Native.Costs))
      Out << formatv("  cost {0}{1} trips {2} ticks {3} accesses {4}\n", Number,
                     Number == 0 ? "" : " in " + utostr(Cost.Parent),
                     node(Native.Arguments[Cost.Trips]), Cost.Ticks, Cost.Visits);
    if (!Native.Failure.empty()) {
      Out << "  no routines: " << Native.Failure << "\n";
      return;
    }
    Out << formatv(
               "  routines({0}) record_words {1}",
               join(map_range(Native.Arguments, [this](abi::NodeId Id) { return node(Id); }), ", "),
               Native.RecordWords)
        << flags({{Native.Speculates, "speculates"},
                  {Native.MayStage, "may_stage"},
                  {Native.TestsExits, "tests_exits"},
                  {Native.Uneven, "uneven"},
                  {Native.FastSpills, "fast_spills"}})
        << "\n";
  }

  void gpuStep(const abi::Step &Next) {
    const abi::GridRule &Rule = Next.Grid;
    Out << Plan.Kernels[Next.Code].Name;
    if (Next.Kind != abi::StepKind::Iterate)
      return;
    Out << " " << nameOf(Rule.Layout);
    if (any_of(Rule.Extents, [](const abi::Extent &E) { return E.Step != 1; })) {
      Out << " steps";
      for (const abi::Extent &E : Rule.Extents)
        Out << " " << E.Step;
    }
    Out << (Rule.Length == abi::None ? "" : " length " + node(Rule.Length))
        << (Rule.Width == 1 ? "" : " width " + utostr(Rule.Width));
  }

  void cpuStep(const abi::Step &Next) {
    Out << nameOf(static_cast<abi::NativeCode::Index>(Next.Code));
    for (const abi::NativeLevel &Level : Next.Levels)
      Out << " [" << (Level.Ranged ? "ranged" : "whole")
          << (Level.Count == abi::None ? "" : " " + node(Level.Count))
          << (Level.Tile ? " tile " + utostr(Level.Tile) : "")
          << (Level.Grain == 1 ? "" : " grain " + utostr(Level.Grain)) << "]";
  }

  void strategy(const abi::Strategy &Way, StringRef Kind) {
    const abi::Assumptions &Assumes = Way.Assumes;
    std::string Needs = Assumes.Condition == abi::None ? "" : " " + node(Assumes.Condition);
    for (unsigned Level = 1; Level < Plan.Grid.size(); ++Level)
      if (Assumes.IndependentLevels >> Level & 1)
        Needs += " independent_" + utostr(Level);
    for (unsigned Number = 0; Number < Plan.Nests.size(); ++Number)
      if (Assumes.IndependentNests >> std::min(Number, 63U) & 1)
        Needs += " nest_" + utostr(Number);
    Needs += flags(
        {{Assumes.NonEmptyLevels, "non_empty"},
         {Assumes.DisjointBases, "disjoint"},
         {Assumes.NoPlainExits, "no_plain_exits"},
         {Assumes.UnbrokenWindows, "unbroken_windows"},
         {Assumes.PrivateUpdates, "private_updates"},
         {Assumes.Instructions != abi::InstructionSet::Baseline, nameOf(Assumes.Instructions)}});
    Out << "  " << Kind << " " << nameOf(Way.Target)
        << (Way.Part ? " part " + utostr(Way.Part) : "") << (Needs.empty() ? "" : " if") << Needs
        << " {\n";
    for (const abi::Step &Next : Way.Steps) {
      Out << "    " << nameOf(Next.Kind) << " ";
      Way.Target == abi::Target::Gpu ? gpuStep(Next) : cpuStep(Next);
      Out << "\n";
    }
    Out << "  }\n";
  }

  raw_ostream &Out;
  const abi::Plan &Plan;
};

} // namespace

void printPlan(raw_ostream &Out, const abi::Plan &Plan) { PlanPrinter(Out, Plan).run(); }

} // namespace parloop
