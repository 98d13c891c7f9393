#include "compiler/gpu/RuntimeBuffers.h"

#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop::gpu {

RuntimeBuffers::RuntimeBuffers(const LoopIR &IR) : B(IR.B), Bases(IR.bases()) {
  uint64_t Bytes = sizeof(uint64_t) * (1 + IR.results().size());
  Status = declareScratch("status", {.Bytes = B.constant(Type::U64, Bytes), .IsZeroed = true});
  assert(parameterOf(Status).Param.Index == abi::StatusScratch);
}

Memory *RuntimeBuffers::declareScratch(const Twine &Name, Scratch Size) {
  Memory *Mem = B.memory(Name, Memory::Kind::Runtime);
  Parameters[Mem] = {{abi::ParamKind::Scratch, static_cast<uint32_t>(Declared.size())}};
  Declared.push_back(Size);
  return Mem;
}

void RuntimeBuffers::declareForIterations(Memory *Mem, const Expr *Bytes) {
  Parameters[Mem] = {{abi::ParamKind::Scratch, static_cast<uint32_t>(Declared.size())}};
  Declared.push_back({.Bytes = Bytes, .IsPerIteration = true});
  auto Start = [&](RuntimeInput Iteration) {
    return B.convert(B.binary(Op::Mul, B.convert(input(Iteration), Type::U64), Bytes), Type::I64);
  };
  Bounds[Mem] = {Start(RuntimeInput::FirstIteration), Start(RuntimeInput::EndIteration)};
}

bool RuntimeBuffers::isPool(const Memory *Mem) const {
  abi::Param Own = Parameters.lookup(Mem).Param;
  return Own.Kind == abi::ParamKind::Scratch && Declared[Own.Index].IsPool;
}

static std::pair<StringRef, RuntimeBuffers::Parameter> describe(RuntimeInput Which) {
  switch (Which) {
  case RuntimeInput::GroupCount:
    return {"groups", {{abi::ParamKind::GroupCount}, Type::U32}};
  case RuntimeInput::FirstIteration:
    return {"from", {{abi::ParamKind::FirstIteration}, Type::U64}};
  case RuntimeInput::EndIteration:
    return {"to", {{abi::ParamKind::EndIteration}, Type::U64}};
  case RuntimeInput::IsWatched:
    return {"is_watched", {{abi::ParamKind::IsWatched}, Type::U32}};
  case RuntimeInput::AccessStates:
    return {"access_states", {{abi::ParamKind::AccessStates}}};
  case RuntimeInput::InspectionMask:
    return {"inspected", {{abi::ParamKind::InspectionMask}, Type::U64}};
  case RuntimeInput::Shadow:
    return {"shadow", {{abi::ParamKind::Shadow}}};
  case RuntimeInput::PageTable:
    return {"page_table", {{abi::ParamKind::PageTable}}};
  case RuntimeInput::PageMisses:
    return {"page_misses", {{abi::ParamKind::PageMisses}}};
  case RuntimeInput::Spills:
    return {"spills", {{abi::ParamKind::Spills}}};
  }
  llvm_unreachable("not an input");
}

const Expr *RuntimeBuffers::input(RuntimeInput Which) {
  Memory *&Mem = Inputs[to_underlying(Which)];
  if (!Mem) {
    auto [Name, Passed] = describe(Which);
    Mem = B.memory(Name, Memory::Kind::Runtime);
    Parameters[Mem] = Passed;
  }
  return B.object(Mem);
}

const Expr *RuntimeBuffers::declareNumber(const Twine &Name, abi::Param Passed, Type Ty) {
  Memory *Mem = B.memory(Name, Memory::Kind::Runtime);
  Parameters[Mem] = {Passed, Ty};
  return B.convert(B.object(Mem), Ty);
}

std::pair<const Expr *, const Expr *> RuntimeBuffers::boundsOf(Memory *Mem) {
  auto &Own = Bounds[Mem];
  if (!Own.first)
    Own = {
        declareNumber(Mem->Name + "_buffer_begin",
                      {abi::ParamKind::BufferBegin, Bases.lookup(Mem)}),
        declareNumber(Mem->Name + "_buffer_end", {abi::ParamKind::BufferEnd, Bases.lookup(Mem)})};
  return Own;
}

Stmt RuntimeBuffers::raise(unsigned Stop) {
  return Stmt::effect(
      B.call(Intrinsic::RaiseStop, {B.object(Status), B.constant(Type::U32, Stop)}));
}

void RuntimeBuffers::takeRange(Stmt &Marked) {
  Marked.Start = input(RuntimeInput::FirstIteration);
  Marked.Value = input(RuntimeInput::EndIteration);
}

} // namespace parloop::gpu
