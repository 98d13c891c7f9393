// Statements, under the mask of the lanes that are running.
#include "compiler/analysis/Cost.h"
#include "compiler/cpu/lanes/LaneEmitter.h"
#include "compiler/transforms/Speculation.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace parloop::cpu {

/// Less work than this is done for no lane, rather than risk a branch that is hard to predict.
static constexpr unsigned MaxIdleTicks = 60;

bool LaneEmitter::mayRunIdle(const Expr *E) const {
  return !contains(E, [this](const Expr *Part) {
    return !Lanes->varies(Part) && (Part->is(Op::Load) || mayTrap(Part));
  }) && ownCostOf(Stmt::effect(E)).CpuTicks <= MaxIdleTicks;
}

bool LaneEmitter::mayRunIdle(ArrayRef<Stmt> List) const {
  return costOf(List).CpuTicks <= MaxIdleTicks && all_of(List, [this](const Stmt &S) {
           bool Stores = S.is(Stmt::Kind::Store) && Lanes->varies(S.Place) && mayRunIdle(S.Place);
           return (Stores || S.is(Stmt::Kind::Assign)) && mayRunIdle(S.Value);
         });
}

void LaneEmitter::emit(const Stmt &S) {
  if (!Width)
    return S.is(Stmt::Kind::Loop) && R.LaneLoops.contains(S.Label) ? laneLoop(S) : Emitter::emit(S);
  if (S.is(Stmt::Kind::Assign) && Lanes->varies(S.Target))
    return assign(S);
  if (S.is(Stmt::Kind::Update) || (S.Place && (Lanes->varies(S.Place) || Lanes->varies(S.Value))))
    return void(access(S.Place, &S));
  if (S.is(Stmt::Kind::If))
    return Lanes->varies(S.Value) ? varyingBranch(S) : Emitter::emit(S);
  if (S.Label && Lanes->splits(S.Label))
    return S.isJump() ? maskedJump(S) : S.isLoop() ? maskedLoop(S) : maskedBlock(S);
  SaveAndRestore Scalar(Width, S.Target || S.Place ? 0 : Width);
  Emitter::emit(S);
}

void LaneEmitter::laneLoop(const Stmt &S) {
  const Var *Lane = S.Value->operand(0)->Variable;
  Lanes.emplace(S.Body, Lane);
  Vectors.clear();
  Firsts.clear();
  LikelySteps.clear();
  // Idle lanes compute with anything, and their poison would spread to the masks.
  IRBuilderBase::FastMathFlagGuard Restores(IR);
  IR.getFastMathFlags().setNoInfs(false);
  IR.getFastMathFlags().setNoNaNs(false);
  SaveAndRestore Wide(Width, static_cast<unsigned>(S.Value->operand(1)->Imm));

  Mask = slot(typeOf(Type::Bool));
  setMask(Constant::getAllOnesValue(typeOf(Type::Bool)));
  IR.CreateStore(steps(Lane->Ty, 1), vectorOf(Lane));
  Firsts[Lane] = slot(typeOf(Lane->Ty)->getScalarType());
  emitUntilIdle(S.Body);
}

void LaneEmitter::assign(const Stmt &S) {
  Value *New = value(S.Value), *Address = vectorOf(S.Target);
  if (isInteger(S.Target->Ty) && Lanes->varies(S.Value))
    LikelySteps.insert({S.Target, likelyStep(S.Value)});
  if (Lanes->blends(S))
    New = IR.CreateSelect(mask(), New, IR.CreateLoad(New->getType(), Address));
  if (std::optional<int64_t> Step = Lanes->stepOf(S.Target)) {
    Value *First = progression(S.Value, *Step).First;
    if (!Firsts.contains(S.Target))
      Firsts[S.Target] = slot(First->getType());
    IR.CreateStore(First, Firsts[S.Target]);
  }
  IR.CreateStore(New, Address);
}

void LaneEmitter::leaveIfIdle(Block *To) {
  Block *Next = block();
  IR.CreateCondBr(any(mask()), Next, To);
  IR.SetInsertPoint(Next);
}

void LaneEmitter::emitUntilIdle(ArrayRef<Stmt> List) {
  SaveAndRestore End(Idle, block());
  emit(List);
  jump(Idle, Idle);
}

/// After \p S, which the lanes \p Before have entered, \p Others run again too.
void LaneEmitter::rejoin(const Stmt &S, Value *Before, Value *Others) {
  if (!findEscape(S))
    return setMask(Before);
  setMask(IR.CreateOr(mask(), Others));
  leaveIfIdle(Idle);
}

/// Masks slow down every access, so a body that all lanes usually run gets a copy without them.
void LaneEmitter::varyingBranch(const Stmt &S) {
  Value *Test = value(S.Value);
  if (!R.UsualTests.contains(S.Value))
    return maskedBranch(S, Test);
  Block *All = block(), *Some = block(), *End = block();
  IR.CreateCondBr(IR.CreateAndReduce(IR.CreateAnd(mask(), Test)), All, Some);
  IR.SetInsertPoint(All);
  setMask(Constant::getAllOnesValue(Test->getType()));
  emit(S.Body);
  jump(End, Some);
  maskedBranch(S, Test);
  jump(End, End);
}

void LaneEmitter::maskedBranch(const Stmt &S, Value *Test) {
  Value *Before = mask();
  auto Side = [&](ArrayRef<Stmt> List, Value *Takes) {
    setMask(IR.CreateAnd(Before, Takes));
    SaveAndRestore End(Idle, block());
    SaveAndRestore Untested(MayBeIdle, mayRunIdle(List));
    if (!MayBeIdle)
      leaveIfIdle(Idle);
    emit(List);
    jump(Idle, Idle);
    return mask();
  };
  Value *AfterBody = Side(S.Body, Test);
  Side(S.Other, IR.CreateNot(Test));
  rejoin(S, Before, AfterBody);
}

void LaneEmitter::maskedJump(const Stmt &S) {
  Value *Jumped = (S.is(Stmt::Kind::Break) ? Broken : Continued)[S.Label], *Running = mask();
  IR.CreateStore(IR.CreateOr(IR.CreateLoad(Running->getType(), Jumped), Running), Jumped);
  setMask(Constant::getNullValue(Running->getType()));
  jump(Idle, block());
}

void LaneEmitter::maskedBlock(const Stmt &S) {
  Value *Before = mask(), *Left = Broken[S.Label] = slot(Before->getType());
  IR.CreateStore(Constant::getNullValue(Before->getType()), Left);
  emitUntilIdle(S.Body);
  rejoin(S, Before, IR.CreateLoad(Before->getType(), Left));
}

void LaneEmitter::maskedLoop(const Stmt &S) {
  Value *Before = mask();
  llvm::Type *Ty = Before->getType();
  Value *Left = Broken[S.Label] = slot(Ty), *Skips = Continued[S.Label] = slot(Ty);
  IR.CreateStore(Constant::getNullValue(Ty), Left);
  Block *Top = block(), *End = block();
  jump(Top, Top);
  Value *Test = value(S.Value);
  IR.CreateStore(IR.CreateOr(IR.CreateLoad(Ty, Left), IR.CreateAnd(mask(), IR.CreateNot(Test))),
                 Left);
  setMask(IR.CreateAnd(mask(), Test));
  leaveIfIdle(End);
  IR.CreateStore(Constant::getNullValue(Ty), Skips);
  emitUntilIdle(S.Body);
  setMask(IR.CreateOr(mask(), IR.CreateLoad(Ty, Skips)));
  if (findEscape(S.Body))
    leaveIfIdle(End);
  {
    SaveAndRestore Ends(Idle, End);
    emit(S.Other);
  }
  closeLoop(Top, Stmt::Unroll::Never);
  IR.SetInsertPoint(End);
  rejoin(S, Before, IR.CreateLoad(Ty, Left));
}

} // namespace parloop::cpu
