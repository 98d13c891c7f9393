// Expressions that differ between lanes.
#include "compiler/cpu/VectorMaths.h"
#include "compiler/cpu/lanes/LaneEmitter.h"
#include "compiler/transforms/Speculation.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace parloop::cpu {

bool hasVectorForm(const Expr *E) {
  if (!E->is(Op::Call))
    return !mayTrap(E);
  using enum IntrinsicInfo::HostForm;
  using enum Intrinsic;
  return is_contained({Instruction, Vector}, infoOf(E->callee()).OnHost) ||
         is_contained({MulAdd, IsNan, IsInf, IsFinite, SignBit, Min, Max, Clz}, E->callee());
}

/// A place that starts as zero.
Value *LaneEmitter::slot(llvm::Type *Ty) {
  Value *Address = Entry.CreateAlloca(Ty);
  Entry.CreateStore(Constant::getNullValue(Ty), Address);
  return Address;
}

Value *LaneEmitter::vectorOf(const Var *V) {
  Value *&Known = Vectors[V];
  return Known = Known ? Known : slot(typeOf(V->Ty));
}

Value *LaneEmitter::mask() { return IR.CreateLoad(typeOf(Type::Bool), Mask); }

Value *LaneEmitter::steps(Type Ty, int64_t Step) {
  SmallVector<Constant *, 64> Values;
  for (int64_t Lane = 0; Lane < Width; ++Lane)
    Values.push_back(IR.getInt(APInt(64, Lane * Step).trunc(8 * sizeOf(Ty))));
  return ConstantVector::get(Values);
}

/// Both may give null.
Value *LaneEmitter::either(Value *Condition, function_ref<Value *()> Usual,
                           function_ref<Value *()> Rare) {
  if (auto *Known = dyn_cast<ConstantInt>(Condition))
    return Known->isOne() ? Usual() : Rare();
  Block *Then = block(), *Else = block(), *End = block();
  IR.CreateCondBr(Condition, Then, Else, MDBuilder(F.getContext()).createLikelyBranchWeights());
  PHINode *Merged = nullptr;
  for (auto [Start, Side] : {std::pair{Then, Usual}, {Else, Rare}}) {
    IR.SetInsertPoint(Start);
    if (Value *Result = Side()) {
      Merged = Merged ? Merged : PHINode::Create(Result->getType(), 2, "", End);
      Merged->addIncoming(Result, IR.GetInsertBlock());
    }
    jump(End, End);
  }
  return Merged;
}

/// Emits \p Scalar for each running lane in order, in which \p Operands are that lane's part of
/// \p Values, and so are the variables with a known step. Returns the vector of its results, if it
/// has any. A loop keeps the code small.
Value *LaneEmitter::eachLane(ArrayRef<const Expr *> Operands, ArrayRef<Value *> Values,
                             function_ref<Value *()> Scalar) {
  auto Widened = [&](Value *V) {
    bool IsBool = V->getType()->isIntOrIntVectorTy(1);
    return IsBool ? IR.CreateZExt(V, V->getType()->getWithNewBitWidth(8)) : V;
  };
  SmallVector<Value *> Spilled;
  auto Room = [&](llvm::Type *Ty) {
    Value *&Known = Rooms[{Ty, Spilled.size()}];
    return Known = Known ? Known : slot(Ty);
  };
  for (Value *Vector : Values) {
    Vector = Widened(Vector);
    IR.CreateStore(Vector, Spilled.emplace_back(Room(Vector->getType())));
  }
  Value *All = IR.CreateZExt(IR.CreateBitCast(mask(), IR.getIntNTy(Width)), IR.getInt64Ty());
  Block *Before = IR.GetInsertBlock(), *Top = block(), *End = block();
  IR.CreateCondBr(IR.CreateIsNotNull(All), Top, End);
  IR.SetInsertPoint(Top);
  PHINode *Rest = IR.CreatePHI(IR.getInt64Ty(), 2);
  Rest->addIncoming(All, Before);
  Value *Lane = IR.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, Rest, IR.getTrue());

  unsigned Count = std::exchange(Width, 0);
  for (auto [E, Address] : zip(Operands, Spilled)) {
    llvm::Type *Ty = storedType(E->Ty);
    OfLane[E] = IR.CreateTrunc(IR.CreateLoad(Ty, IR.CreateGEP(Ty, Address, Lane)), typeOf(E->Ty));
  }
  OneLane = Lane;
  Value *One = Scalar(), *Results = nullptr;
  OneLane = nullptr;
  OfLane.clear();
  Width = Count;
  llvm::Type *Stored = One ? FixedVectorType::get(Widened(One)->getType(), Width) : nullptr;
  if (One) {
    Results = Room(Stored);
    IR.CreateStore(Widened(One), IR.CreateGEP(Stored->getScalarType(), Results, Lane));
  }
  Value *Next = IR.CreateAnd(Rest, IR.CreateSub(Rest, IR.getInt64(1)));
  Block *Again = block();
  IR.CreateCondBr(IR.CreateIsNotNull(Next), Again, End);
  IR.SetInsertPoint(Again);
  Rest->addIncoming(Next, Again);
  closeLoop(Top, Stmt::Unroll::Never);
  IR.SetInsertPoint(End);
  return One ? IR.CreateTrunc(IR.CreateLoad(Stored, Results),
                              FixedVectorType::get(One->getType(), Width))
             : nullptr;
}

Value *LaneEmitter::maskedSelection(const Expr *E) {
  Value *Before = mask(), *Test = value(E->operand(0));
  auto Side = [&](const Expr *Chosen, Value *Takes) {
    setMask(IR.CreateAnd(Before, Takes));
    SaveAndRestore Untested(MayBeIdle, MayBeIdle || mayRunIdle(Chosen));
    return either(
        mayRunIdle(Chosen) ? IR.getTrue() : any(mask()), [&] { return value(Chosen); },
        [&] { return Constant::getNullValue(typeOf(E->Ty)); });
  };
  Value *Then = Side(E->operand(1), Test), *Else = Side(E->operand(2), IR.CreateNot(Test));
  setMask(Before);
  return IR.CreateSelect(Test, Then, Else);
}

/// A subscript that wraps around an edge seldom needs a division.
Value *LaneEmitter::remainder(const Expr *E) {
  Value *X = value(E->operand(0)), *Y = value(E->operand(1));
  Value *Near = IR.CreateSelect(IR.CreateICmpULT(X, Y), X, IR.CreateSub(X, Y));
  Value *IsFar = IR.CreateICmpUGE(Near, Y);
  if (isSigned(E->Ty))
    IsFar = IR.CreateOr(IsFar, IR.CreateIsNeg(IR.CreateOr(X, Y)));
  return either(
      IR.CreateNot(any(IR.CreateAnd(mask(), IsFar))), [&] { return Near; },
      [&] { return eachLane(E->Operands, {X, Y}, [&] { return Emitter::value(E); }); });
}

Value *LaneEmitter::mathsCall(Intrinsic Id, ArrayRef<Value *> Operands) {
  if (!Width)
    return Emitter::mathsCall(Id, Operands);
  return callVectorForms(IR, symbolOf(Id, Operands[0]->getType()->getScalarType()), Operands,
                         mask(), VectorBits);
}

Value *LaneEmitter::value(const Expr *E) {
  if (OfLane.contains(E))
    return OfLane[E];
  if (OneLane && Firsts.contains(E->Variable)) {
    Value *Step = ConstantInt::getSigned(IR.getInt64Ty(), *Lanes->stepOf(E));
    return IR.CreateAdd(IR.CreateLoad(typeOf(E->Ty), Firsts[E->Variable]),
                        IR.CreateTrunc(IR.CreateMul(OneLane, Step), typeOf(E->Ty)));
  }
  if (!Width)
    return Emitter::value(E);
  if (!Lanes->varies(E))
    return IR.CreateVectorSplat(Width, scalar(E));
  if (E->is(Op::Read))
    return IR.CreateLoad(typeOf(E->Ty), vectorOf(E->Variable));
  // This spares the wide vectors of a 64-bit index.
  if (std::optional<int64_t> Step = E->is(Op::Convert) ? Lanes->stepOf(E) : std::nullopt) {
    Value *First = progression(E, *Step).First;
    return IR.CreateAdd(IR.CreateVectorSplat(Width, First), steps(E->Ty, *Step));
  }
  if (E->is(Op::Load))
    return access(E, nullptr);
  if (E->is(Op::Select) && Lanes->varies(E->operand(0)))
    return maskedSelection(E);
  bool LacksMaths = !VectorBits && E->is(Op::Call) &&
                    infoOf(E->callee()).OnHost == IntrinsicInfo::HostForm::Vector;
  if (hasVectorForm(E) && !LacksMaths)
    return Emitter::value(E);
  if (E->is(Op::Rem))
    return remainder(E);
  SmallVector<Value *> Operands;
  for (const Expr *Operand : E->Operands)
    Operands.push_back(value(Operand));
  return eachLane(E->Operands, Operands, [&] { return Emitter::value(E); });
}

} // namespace parloop::cpu
