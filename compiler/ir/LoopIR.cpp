#include "compiler/ir/LoopIR.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace parloop {

Stmt LoopIR::exit(const Twine &Clause, Site Where) {
  Exits.push_back({Clause.str(), Where});
  return {.Is = Stmt::Kind::Exit, .ExitIndex = static_cast<unsigned>(Exits.size() - 1)};
}

const Expr *LoopIR::learn(const Twine &Name, uint64_t Initial) {
  Learned.push_back(Initial);
  return B.argument(Name, B.hostValue(Op::Learned, Type::U64, Learned.size() - 1));
}

Capacity LoopIR::capacity(StringRef Name, Site Where) {
  constexpr uint64_t FirstBytes = 1024;
  Stmt Overflow = exit("'" + Name + "' needs more memory than there is", Where);
  Exits.back().Outgrown = Name;
  Exits.back().Capacity = Learned.size();
  return {learn(Name + "_capacity", FirstBytes), Overflow};
}

const Expr *bytesOf(Builder &B, const Memory *Object) {
  return Object->Bytes ? Object->Bytes : B.constant(Type::U64, Object->Size);
}

const Expr *paddedBytesOf(Builder &B, const Memory *Object) {
  return Object->Bytes ? Object->Bytes : B.constant(Type::U64, alignTo(Object->Size, 16));
}

void resize(Builder &B, Memory *Object, const Expr *Bytes) {
  Bytes = B.convert(Bytes, Type::U64);
  Bytes = B.select(B.binary(Op::Lt, Bytes, MaxObjectBytes), Bytes, B.constant(Type::U64, 0));
  Object->Size = Bytes->is(Op::Const) ? Bytes->Imm : MaxObjectBytes;
  Object->Bytes = nullptr;
  // It is never empty, so that a clamped subscript has somewhere to go.
  if (!Bytes->is(Op::Const))
    Object->Bytes =
        B.argument(Object->Name + "_bytes", B.binary(Op::Add, B.binary(Op::Or, Bytes, 15), 1));
}

SmallVector<Var *> Reduction::state() const {
  SmallVector<Var *> State(Variables.begin(), Variables.end());
  for (Var *Extra : {ChangedAt, Scale})
    if (Extra)
      State.push_back(Extra);
  return State;
}

std::vector<Var *> LoopIR::liveOut() const {
  std::vector<Var *> Live;
  for (const Cell &C : Cells)
    if (!C.DeadAfter && !C.Final)
      Live.push_back(C.Variable);
  for (const Reduction &R : Reductions)
    append_range(Live, R.state());
  return Live;
}

bool LoopIR::isSharedSum(const Stmt &S) const {
  return S.is(Stmt::Kind::Update) && S.Combine == Combiner::Add && isFloat(S.Place->Ty) &&
         S.Place->Mem->holdsProgramData() && !Floats.FastMath.allowReassoc();
}

bool LoopIR::writesReachableCells() const {
  return any_of(Cells, [this](const Cell &C) {
    const Capture *Within = captureAt(C.address());
    return !Within || !Within->ByValue;
  });
}

DenseSet<const Var *> LoopIR::accumulators() const {
  DenseSet<const Var *> Found;
  for (const Reduction &R : Reductions)
    if (R.Is != Reduction::Kind::Last)
      Found.insert_range(R.Variables);
  return Found;
}

std::vector<Var *> LoopIR::results() const {
  std::vector<Var *> Results;
  for (const Reduction &R : Reductions)
    append_range(Results, R.Variables);
  return Results;
}

unsigned LoopIR::statusWordOf(const Var *Result) const {
  std::vector<Var *> Results = results();
  return 1 + (find(Results, Result) - Results.begin());
}

MapVector<Memory *, unsigned> LoopIR::bases() const {
  MapVector<Memory *, unsigned> Bases;
  walkAccesses(Body, [&](const Expr *Place, const Stmt *) {
    if (Place->Mem->holdsProgramData())
      Bases.try_emplace(Place->Mem, Bases.size());
  });
  return Bases;
}

const Capture *LoopIR::captureAt(const Expr *Address) const {
  const Expr *Root = splitConstantOffset(Address).first;
  auto Found = find_if(Captures, [Root](const Capture &C) { return C.Address == Root; });
  return Found == Captures.end() ? nullptr : &*Found;
}

std::pair<const Expr *, int64_t> splitConstantOffset(const Expr *Pointer) {
  uint64_t Offset = 0;
  for (;; Pointer = Pointer->operand(0)) {
    if (Pointer->is(Op::Field))
      Offset += Pointer->Imm;
    else if (Pointer->is(Op::Index) && Pointer->operand(1)->is(Op::Const))
      Offset += Pointer->operand(1)->Imm;
    else
      return {Pointer, static_cast<int64_t>(Offset)};
  }
}

const Expr *arrayOf(const Expr *Pointer) {
  const Expr *Array = Pointer;
  for (; Pointer->is(Op::Field) || Pointer->is(Op::Index); Pointer = Pointer->operand(0))
    if (Pointer->is(Op::Index))
      Array = Pointer->operand(0);
  return Array;
}

std::string nameAt(const Expr *Address) {
  if (Address->is(Op::Read))
    return Address->Variable->Name;
  if (Address->is(Op::Select))
    return nameAt(Address->operand(1));
  if (!Address->is(Op::Field) && !Address->is(Op::Index))
    return "data";
  std::string Outer = nameAt(Address->operand(0));
  // Library members have reserved names, and mean nothing to the user.
  if (Address->Name.empty() || Address->Name.starts_with("_"))
    return Outer;
  return Outer == "this" ? Address->Name.str() : Outer + "." + Address->Name.str();
}

} // namespace parloop
