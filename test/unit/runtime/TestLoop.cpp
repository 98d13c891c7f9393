#include "TestLoop.h"
#include "parloop/abi/Encoding.h"

#include <map>
#include <sys/mman.h>

namespace parloop::runtime::test {

using abi::Op;
using abi::ParamKind;
using abi::Type;

NodeId TestLoop::node(Op Code, Type Ty, NodeId A, NodeId B, std::uint64_t Imm) {
  Plan.Nodes.push_back({Code, Ty, A, B, 0, Imm});
  return Plan.Nodes.size() - 1;
}

NodeId TestLoop::slot(std::uint64_t Bits) {
  Slots.push_back(Bits);
  return node(Op::Slot, Type::U64, 0, 0, Slots.size() - 1);
}

TestLoop::TestLoop(std::uint64_t Count) {
  Plan.File = "loop.c";
  Plan.Line = 7;
  Plan.Kernels = {{"body"}};
  Plan.Strategies = {{.Steps = {stepOf(0)}}};
  Plan.StatusWords = 2;
  NodeId Zero = constant(0), Step = constant(1), Bound = slot(Count);
  Plan.Grid = {node(Op::TripCount, Type::U64, Zero, Bound)};
  Plan.Nodes.back().C = Step;
  Plan.Scratch = {{.Bytes = constant(16), .IsZeroed = true}};
}

Array TestLoop::addBase(const char *Name, std::uint64_t Address, std::uint32_t ElementSize) {
  Plan.Bases.push_back({Name, slot(Address)});
  return {static_cast<std::uint32_t>(Plan.Bases.size() - 1), ElementSize};
}

Array TestLoop::pagedArray(const char *Name) {
  Array Result = addBase(Name, 0, sizeof(int));
  Plan.Bases.back().Paged = true;
  return Result;
}

NodeId TestLoop::cell(const char *Name, const void *Address, bool Speculative) {
  Plan.Cells.push_back({Name, Speculative});
  return node(Op::Load, Type::I32, slot(reinterpret_cast<std::uintptr_t>(Address)), 0,
              Plan.Cells.size() - 1);
}

void TestLoop::access(AccessKind Kind, Array A, Subscript At) {
  Plan.Accesses.push_back({Plan.Bases[A.Base].Name + "[...]", 8, A.Base, A.ElementSize, Kind});
  Subscripts.push_back(At);
}

void TestLoop::readIndex(Array A, Subscript At) {
  read(A, At);
  Plan.Accesses.back().IsIndex = true;
  addInspector();
}

/// Every address and exit is taken to depend on every index read.
void TestLoop::addWindows() {
  abi::Dependencies All = {.Reads = {}, .Values = {CountNode}};
  std::map<std::pair<std::uint32_t, bool>, std::uint32_t> Windows;
  for (std::uint32_t I = 0; I < Subscripts.size(); ++I) {
    abi::Access &A = Plan.Accesses[I];
    if (A.IsIndex) {
      All.Reads.push_back(I);
      All.Values.push_back(Plan.Bases[A.Base].Address);
    }
    A.IsIndirect = !Subscripts[I].Scale;
    if (A.IsIndirect)
      A.Window =
          Windows.try_emplace({A.Base, A.Kind != AccessKind::Read}, Windows.size()).first->second;
  }
  Plan.WindowCount = Windows.size();
  for (abi::Base &Own : Plan.Bases)
    Own.Depends = All;
  Plan.ExitsDepend.IsRepeatable = false;
}

void TestLoop::addTrace() {
  NodeId Counter = node(Op::GridLoop, Type::U64, CountNode);
  if (!Plan.Exits.empty()) {
    node(Op::Assume, Type::Bool, node(Op::Unknown, Type::Bool), 0, 1);
    node(Op::Exit, Type::U64);
    node(Op::End, Type::U64);
  }
  for (std::size_t I = 0; I < Subscripts.size(); ++I) {
    const abi::Access &A = Plan.Accesses[I];
    Subscript At = Subscripts[I];
    if (At.Guarded)
      node(Op::Assume, Type::Bool, node(Op::Unknown, Type::Bool), 0, 1);
    NodeId Index = At.Scale ? Counter : node(Op::Unknown, Type::U64);
    NodeId Offset = node(Op::Mul, Type::U64, Index, constant(At.Scale.value_or(1) * A.Size));
    Offset = node(Op::Add, Type::U64, Offset, constant(At.Shift * A.Size));
    node(Op::Access, Type::U64, node(Op::Add, Type::U64, Plan.Bases[A.Base].Address, Offset), 0, I);
    if (At.Guarded)
      node(Op::End, Type::U64);
  }
  node(Op::End, Type::U64);
}

const char *TestLoop::encoded() {
  if (!Encoded.empty())
    return Encoded.data();
  Plan.SetupSize = Plan.Nodes.size();
  addWindows();
  addTrace();
  if (std::vector<abi::Param> &Params = params(); Params.empty()) {
    for (std::uint32_t Base = 0; Base < Plan.Bases.size(); ++Base)
      Params.insert(Params.end(), {{ParamKind::Buffer, Base}, {ParamKind::Offset, Base}});
    for (ParamKind Kind : {ParamKind::Scratch, ParamKind::AccessStates, ParamKind::Shadow,
                           ParamKind::PageTable, ParamKind::PageMisses, ParamKind::FirstIteration,
                           ParamKind::EndIteration, ParamKind::InspectionMask})
      Params.push_back({Kind});
    for (std::uint32_t Window = 0; Window < Plan.WindowCount; ++Window)
      for (ParamKind Kind : {ParamKind::WindowBegin, ParamKind::WindowSize, ParamKind::WindowBias})
        Params.push_back({Kind, Window});
  } else if (std::ranges::count(Params, abi::Param{ParamKind::Scratch}) == 0) {
    Plan.StatusWords = 1;
  }
  if (Plan.hasInspector())
    Plan.Kernels.push_back({"inspect", params()});

  abi::Encoder Fields;
  Fields(Plan);
  abi::Header Head;
  Head.Size = Fields.bytes().size();
  Head.Id[0] = std::hash<std::string>()(Fields.bytes());
  Encoded.assign(reinterpret_cast<const char *>(&Head), sizeof Head).append(Fields.bytes());
  return Encoded.data();
}

FencedPages::FencedPages(std::size_t Count) : Count(Count) {
  void *All = mmap(nullptr, (Count + 2) * PageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Start = static_cast<int *>(All) + IntsPerPage;
  mprotect(Start, Count * PageSize, PROT_READ | PROT_WRITE);
}

FencedPages::~FencedPages() { munmap(Start - IntsPerPage, (Count + 2) * PageSize); }

void FencedPages::protect(std::size_t Index, int Protection) const {
  mprotect(page(Index), PageSize, Protection);
}

} // namespace parloop::runtime::test
