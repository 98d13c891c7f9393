#include "compiler/analysis/Accumulation.h"
#include "compiler/cpu/Emitter.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace parloop::cpu {

Emitter::Emitter(Context &C, const Routine &R, Function &F, unsigned VectorBits)
    : C(C), R(R), F(F), VectorBits(VectorBits), IR(F.getContext()), Entry(F.getContext()),
      Bases(C.K.bases()) {
  IR.setFastMathFlags(C.Liberties);
  if (!R.DisjointBases)
    return;
  MDBuilder Nodes(F.getContext());
  MDNode *Domain = Nodes.createAnonymousAliasScopeDomain();
  for (const Memory *Mem : Bases.keys())
    Scopes[Mem] = Nodes.createAnonymousAliasScope(Domain);
}

std::string Emitter::run() {
  Entry.SetInsertPoint(block());
  Block *First = block();
  IR.SetInsertPoint(First);
  emit(R.Body);
  IR.CreateRet(IR.getInt32(abi::Finished));
  Entry.CreateBr(First);
  return Missing;
}

void Emitter::jump(Block *To, Block *ThenIn) {
  IR.CreateBr(To);
  IR.SetInsertPoint(ThenIn);
}

void Emitter::emit(ArrayRef<Stmt> List) {
  for (const Stmt &S : List)
    emit(S);
}

void Emitter::emit(const Stmt &S) {
  switch (S.Is) {
  case Stmt::Kind::Assign:
    IR.CreateStore(assigned(S, C.B.read(S.Target)), variable(S.Target));
    return;
  case Stmt::Kind::Store:
    return store(S.Place, assigned(S, S.Place));
  case Stmt::Kind::Update:
    return update(S);
  case Stmt::Kind::Effect:
    value(S.Value);
    return;
  case Stmt::Kind::If:
    return branch(S);
  case Stmt::Kind::Loop:
    return loop(S);
  case Stmt::Kind::Block: {
    Block *End = Breaks[S.Label] = block();
    emit(S.Body);
    return jump(End, End);
  }
  case Stmt::Kind::Break:
    return jump(Breaks[S.Label], block());
  case Stmt::Kind::Continue:
    return jump(Continues[S.Label], block());
  case Stmt::Kind::Exit:
    IR.CreateRet(IR.getInt32(S.Number));
    return IR.SetInsertPoint(block());
  default:
    Missing = "a statement";
  }
}

void Emitter::branch(const Stmt &S) {
  Block *Then = block(), *Else = block(), *End = block();
  IR.CreateCondBr(value(S.Value), Then, Else);
  IR.SetInsertPoint(Then);
  emit(S.Body);
  jump(End, Else);
  emit(S.Other);
  jump(End, End);
}

void Emitter::loop(const Stmt &S) {
  LLVMContext &Ctx = F.getContext();
  bool IsParallel = R.ParallelLoops.contains(S.Label);
  MDNode *OuterGroup = std::exchange(Group, IsParallel ? MDNode::getDistinct(Ctx, {}) : Group);
  Block *Test = block(), *Body = block();
  Block *Step = Continues[S.Label] = block(), *End = Breaks[S.Label] = block();
  jump(Test, Test);
  IR.CreateCondBr(value(S.Value), Body, End);
  IR.SetInsertPoint(Body);
  emit(S.Body);
  jump(Step, Step);
  emit(S.Other);

  SmallVector<Metadata *> Hints = {nullptr,
                                   MDNode::get(Ctx, MDString::get(Ctx, "llvm.loop.mustprogress"))};
  if (IsParallel)
    Hints.push_back(MDNode::get(Ctx, {MDString::get(Ctx, "llvm.loop.parallel_accesses"), Group}));
  if (S.Unrolling == Stmt::Unroll::Never)
    Hints.push_back(MDNode::get(Ctx, MDString::get(Ctx, "llvm.loop.disable_nonforced")));
  MDNode *Id = MDNode::getDistinct(Ctx, Hints);
  Id->replaceOperandWith(0, Id);
  IR.CreateBr(Test)->setMetadata(LLVMContext::MD_loop, Id);
  IR.SetInsertPoint(End);
  Group = OuterGroup;
}

/// Only the one operation that extends a sum may be reordered.
Value *Emitter::assigned(const Stmt &S, const Expr *Old) {
  if (!S.Reorders)
    return value(S.Value);
  Value *Result = nullptr;
  if (isMultiplyAdd(S.Value) && same(S.Value->operand(2), Old)) {
    // LLVM does not know a sum in the form that must fuse.
    Result = value(C.K.HostFuses ? C.B.call(Intrinsic::MulAdd, S.Value->Operands) : S.Value);
  } else {
    auto [Combine, Operand] = *matchAccumulation(C.B, S.Value, Old);
    Value *Before = value(Old);
    Result = combined(Combine, Old->Ty, Before, value(Operand));
  }
  if (auto *Operation = dyn_cast<Instruction>(Result); Operation && isa<FPMathOperator>(Result))
    Operation->setHasAllowReassoc(true);
  return Result;
}

void Emitter::store(const Expr *Place, Value *Stored) {
  Stored = IR.CreateZExt(Stored, storedType(Place->Ty));
  describe(IR.CreateAlignedStore(Stored, address(Place), Align(1)), Place);
}

/// \p Operand may be a double where \p Old is a float.
Value *Emitter::combined(Combiner Combine, Type Ty, Value *Old, Value *Operand) {
  if (!isFloat(Ty)) {
    constexpr Instruction::BinaryOps Operators[] = {
        Instruction::Add, Instruction::Mul, Instruction::And, Instruction::Or, Instruction::Xor};
    Operand = IR.CreateZExt(Operand, Old->getType());
    if (Combine < Combiner::Min)
      return IR.CreateBinOp(Operators[static_cast<unsigned>(Combine)], Old, Operand);
    bool Lowers = Combine == Combiner::Min || Combine == Combiner::Lower;
    return IR.CreateBinaryIntrinsic(isSigned(Ty)
                                        ? (Lowers ? llvm::Intrinsic::smin : llvm::Intrinsic::smax)
                                        : (Lowers ? llvm::Intrinsic::umin : llvm::Intrinsic::umax),
                                    Old, Operand);
  }
  Value *Wide = IR.CreateFPExt(Old, Operand->getType());
  if (Combine <= Combiner::Mul)
    Wide = Combine == Combiner::Add ? IR.CreateFAdd(Wide, Operand) : IR.CreateFMul(Wide, Operand);
  else if (Combine <= Combiner::Max)
    Wide =
        Combine == Combiner::Min ? IR.CreateMinNum(Wide, Operand) : IR.CreateMaxNum(Wide, Operand);
  else
    Wide = IR.CreateSelect(Combine == Combiner::Lower ? IR.CreateFCmpOLT(Operand, Wide)
                                                      : IR.CreateFCmpOGT(Operand, Wide),
                           Operand, Wide);
  return IR.CreateFPTrunc(Wide, Old->getType());
}

void Emitter::update(const Stmt &S) {
  Type Ty = S.Place->Ty;
  Value *Operand = value(S.Value);
  // Threads that set an element all set it to the same value.
  if (S.Combine == Combiner::Set)
    return store(S.Place, Operand);
  if (!R.AtomicUpdates)
    return store(S.Place, combined(S.Combine, Ty, load(S.Place), Operand));

  constexpr AtomicOrdering Relaxed = AtomicOrdering::Monotonic;
  Value *Address = address(S.Place);
  Align Natural(sizeOf(Ty));
  if (S.Combine == Combiner::Add && isInteger(Ty)) {
    IR.CreateAtomicRMW(AtomicRMWInst::Add, Address, Operand, Natural, Relaxed);
    return;
  }
  Block *Attempt = block(), *Change = block(), *End = block();
  jump(Attempt, Attempt);
  LoadInst *Old = IR.CreateAlignedLoad(IR.getIntNTy(8 * sizeOf(Ty)), Address, Natural);
  Old->setAtomic(Relaxed);
  Value *New = combined(S.Combine, Ty, IR.CreateBitCast(Old, storedType(Ty)), Operand);
  New = IR.CreateBitCast(New, Old->getType());
  IR.CreateCondBr(IR.CreateICmpEQ(Old, New), End, Change);
  IR.SetInsertPoint(Change);
  Value *Outcome = IR.CreateAtomicCmpXchg(Address, Old, New, Natural, Relaxed, Relaxed);
  IR.CreateCondBr(IR.CreateExtractValue(Outcome, 1), End, Attempt);
  IR.SetInsertPoint(End);
}

} // namespace parloop::cpu
