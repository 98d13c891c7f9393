#include "compiler/cpu/Emitter.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace parloop::cpu {

Emitter::Emitter(Context &C, const Routine &R, Function &F, unsigned VectorBits)
    : C(C), R(R), F(F), VectorBits(VectorBits), IR(F.getContext()), Entry(F.getContext()) {
  IR.setFastMathFlags(C.Floats.FastMath);
  if (!R.DisjointBases && C.IR.Pool.empty())
    return;
  MDBuilder Nodes(F.getContext());
  MDNode *Domain = Nodes.createAnonymousAliasScopeDomain();
  for (const Memory *Mem : C.Bases.keys())
    Scopes[Mem] = Nodes.createAnonymousAliasScope(Domain);
  for (const Memory *Mem : C.IR.Pool.keys())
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
    IR.CreateStore(assigned(S), variable(S.Target));
    return;
  case Stmt::Kind::Store:
    return store(S.Place, assigned(S));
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
  case Stmt::Kind::Return:
    IR.CreateRet(IR.getInt32(S.Stop));
    return IR.SetInsertPoint(block());
  case Stmt::Kind::For:
  case Stmt::Kind::Barrier:
  case Stmt::Kind::Exit:
  case Stmt::Kind::Obstacle:
  case Stmt::Kind::Call:
    break;
  }
  llvm_unreachable("the verifier allows no such statement in a routine");
}

/// Whether the branch \p S is there only for a chance to end the routine.
static bool onlyStops(const Stmt &S) {
  return S.is(Stmt::Kind::If) && !S.Body.empty() &&
         (S.Body.back().is(Stmt::Kind::Return) ||
          (S.Other.empty() && S.Value->is(Op::Ge) && all_of(S.Body, onlyStops)));
}

void Emitter::branch(const Stmt &S) {
  Block *Then = block(), *Else = block(), *End = block();
  // A new record is rare. Without a branch, each comparison would wait for the last.
  bool IsRare = S.Other.empty() && any_of(C.IR.Reductions, [&](const Reduction &Kept) {
                  return !Kept.TieBreaks.empty() && mentions(S, Kept.Variables[0]);
                });
  IR.CreateCondBr(scalar(S.Value), Then, Else,
                  IsRare || onlyStops(S) ? MDBuilder(F.getContext()).createUnlikelyBranchWeights()
                                         : nullptr);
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
  IR.CreateCondBr(scalar(S.Value), Body, End);
  IR.SetInsertPoint(Body);
  emit(S.Body);
  jump(Step, Step);
  emit(S.Other);
  closeLoop(Test, S.Unrolling, IsParallel ? Group : nullptr);
  IR.SetInsertPoint(End);
  Group = OuterGroup;
}

/// Jumps back to \p Top. Iterations do not share what the accesses of the group \p Parallel touch.
void Emitter::closeLoop(Block *Top, Stmt::Unroll Unrolling, MDNode *Parallel) {
  LLVMContext &Ctx = F.getContext();
  SmallVector<Metadata *> Hints = {nullptr,
                                   MDNode::get(Ctx, MDString::get(Ctx, "llvm.loop.mustprogress"))};
  if (Parallel)
    Hints.push_back(
        MDNode::get(Ctx, {MDString::get(Ctx, "llvm.loop.parallel_accesses"), Parallel}));
  if (Unrolling == Stmt::Unroll::Never)
    Hints.push_back(MDNode::get(Ctx, MDString::get(Ctx, "llvm.loop.disable_nonforced")));
  if (Unrolling == Stmt::Unroll::Fully)
    Hints.push_back(MDNode::get(Ctx, MDString::get(Ctx, "llvm.loop.unroll.full")));
  MDNode *Id = MDNode::getDistinct(Ctx, Hints);
  Id->replaceOperandWith(0, Id);
  IR.CreateBr(Top)->setMetadata(LLVMContext::MD_loop, Id);
}

Value *Emitter::assigned(const Stmt &S) {
  Value *Result = value(S.Value);
  if (auto *Root = dyn_cast<Instruction>(Result);
      S.Reassociates && Root && isa<FPMathOperator>(Root))
    Root->setHasAllowReassoc(true);
  return Result;
}

void Emitter::store(const Expr *Place, Value *Stored) {
  Stored = IR.CreateZExt(Stored, storedType(Place->Ty));
  describe(IR.CreateAlignedStore(Stored, address(Place), Align(1)), Place);
}

/// \p Operand may be a double where \p Old is a float.
Value *Emitter::combined(Combiner Combine, Type Ty, Value *Old, Value *Operand) {
  bool Float = isFloat(Ty);
  Value *X = Float ? IR.CreateFPExt(Old, Operand->getType()) : Old;
  Value *Y = Float ? Operand : IR.CreateZExt(Operand, Old->getType());
  auto Narrow = [&](Value *Wide) { return IR.CreateFPTrunc(Wide, Old->getType()); };
  auto Extreme = [&](llvm::Intrinsic::ID Signed, llvm::Intrinsic::ID Unsigned) {
    return IR.CreateBinaryIntrinsic(isSigned(Ty) ? Signed : Unsigned, X, Y);
  };
  switch (Combine) {
  case Combiner::Add:
    return Float ? Narrow(IR.CreateFAdd(X, Y)) : IR.CreateAdd(X, Y);
  case Combiner::Mul:
    return Float ? Narrow(IR.CreateFMul(X, Y)) : IR.CreateMul(X, Y);
  case Combiner::And:
    return IR.CreateAnd(X, Y);
  case Combiner::Or:
    return IR.CreateOr(X, Y);
  case Combiner::Xor:
    return IR.CreateXor(X, Y);
  case Combiner::Min:
    return Float ? Narrow(IR.CreateMinNum(X, Y))
                 : Extreme(llvm::Intrinsic::smin, llvm::Intrinsic::umin);
  case Combiner::Max:
    return Float ? Narrow(IR.CreateMaxNum(X, Y))
                 : Extreme(llvm::Intrinsic::smax, llvm::Intrinsic::umax);
  case Combiner::Lower:
    return Narrow(IR.CreateSelect(IR.CreateFCmpOLT(Y, X), Y, X));
  case Combiner::Higher:
    return Narrow(IR.CreateSelect(IR.CreateFCmpOGT(Y, X), Y, X));
  case Combiner::Set:
    break;
  }
  llvm_unreachable("that is a plain store");
}

Value *Emitter::updated(const Stmt &S, Value *Old, Value *Operand) {
  Value *New = combined(S.Combine, S.Place->Ty, Old, Operand);
  if (!R.Spills || !C.IR.isSharedSum(S))
    return New;
  Block *Usual = IR.GetInsertBlock(), *Overflows = block(), *End = block();
  Value *Size = IR.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, New);
  IR.CreateCondBr(IR.CreateFCmpOEQ(Size, ConstantFP::getInfinity(New->getType())), Overflows, End,
                  MDBuilder(F.getContext()).createUnlikelyBranchWeights());
  IR.SetInsertPoint(Overflows);
  llvm::Type *Word = IR.getInt64Ty(), *Double = IR.getDoubleTy();
  Value *Taken = IR.CreateCall(
      FunctionType::get(IR.getInt8Ty(), {IR.getPtrTy(), Word, Word, Double, Double}, false),
      taskMember(offsetof(abi::Task, Spill)),
      {taskMember(offsetof(abi::Task, Spills)), IR.CreatePtrToInt(address(S.Place), Word),
       IR.getInt64(sizeOf(S.Place->Ty)), IR.CreateFPExt(Old, Double),
       IR.CreateFPExt(Operand, Double)});
  Value *Kept = IR.CreateSelect(IR.CreateIsNotNull(Taken), Old, New);
  Block *Spilled = IR.GetInsertBlock();
  jump(End, End);
  PHINode *Result = IR.CreatePHI(New->getType(), 2);
  Result->addIncoming(New, Usual);
  Result->addIncoming(Kept, Spilled);
  return Result;
}

void Emitter::update(const Stmt &S) {
  Type Ty = S.Place->Ty;
  Value *Operand = value(S.Value);
  // What is copied out of a scratch array has gaps, which may be another thread's.
  if (S.Place->Mem->IsScratch) {
    Block *Change = block(), *End = block();
    llvm::Type *Bits = IR.getIntNTy(8 * sizeOf(Ty));
    IR.CreateCondBr(
        IR.CreateICmpEQ(IR.CreateBitCast(load(S.Place), Bits), IR.CreateBitCast(Operand, Bits)),
        End, Change);
    IR.SetInsertPoint(Change);
    store(S.Place, Operand);
    return jump(End, End);
  }
  // Threads that set an element all set it to the same value.
  if (S.Combine == Combiner::Set && !S.Place->Access.IsAtomic)
    return store(S.Place, Operand);
  if (S.Combine != Combiner::Set && !R.AtomicUpdates)
    return store(S.Place, updated(S, load(S.Place), Operand));

  constexpr AtomicOrdering Relaxed = AtomicOrdering::Monotonic;
  // A thread of the program that sees its atomic change may read what the iteration has written.
  AtomicOrdering Order = S.Place->Access.IsAtomic ? AtomicOrdering::Release : Relaxed;
  Value *Address = address(S.Place);
  Align Natural(sizeOf(Ty));
  if (S.Combine == Combiner::Set) {
    IR.CreateAlignedStore(IR.CreateZExt(Operand, storedType(Ty)), Address, Natural)
        ->setAtomic(Order);
    return;
  }
  if (S.Combine == Combiner::Add && isInteger(Ty)) {
    IR.CreateAtomicRMW(AtomicRMWInst::Add, Address, Operand, Natural, Order);
    return;
  }
  Block *Attempt = block(), *Change = block(), *End = block();
  jump(Attempt, Attempt);
  LoadInst *Old = IR.CreateAlignedLoad(IR.getIntNTy(8 * sizeOf(Ty)), Address, Natural);
  Old->setAtomic(Relaxed);
  Value *New = updated(S, IR.CreateBitCast(Old, storedType(Ty)), Operand);
  New = IR.CreateBitCast(New, Old->getType());
  IR.CreateCondBr(IR.CreateICmpEQ(Old, New), End, Change);
  IR.SetInsertPoint(Change);
  Value *Outcome = IR.CreateAtomicCmpXchg(Address, Old, New, Natural, Order, Relaxed);
  IR.CreateCondBr(IR.CreateExtractValue(Outcome, 1), End, Attempt);
  IR.SetInsertPoint(End);
}

} // namespace parloop::cpu
