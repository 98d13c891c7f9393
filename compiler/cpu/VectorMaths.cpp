#include "compiler/cpu/VectorMaths.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/VFABIDemangler.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace parloop::cpu {

/// A placeholder's name is the real form's with this after it.
static constexpr StringLiteral Masked = ".masked";

static std::string placeholderOf(StringRef Scalar, unsigned Bits) {
  return formatv("{0}_v{1}{2}", Scalar, Bits, Masked);
}

// The runtime restores `errno` and the flags, so to LLVM these have no effects.
CallInst *pureCall(IRBuilder<> &IR, const Twine &Name, Type *Result, ArrayRef<Value *> Operands) {
  SmallVector<Type *> Types;
  for (Value *Operand : Operands)
    Types.push_back(Operand->getType());
  FunctionCallee Callee = IR.GetInsertBlock()->getModule()->getOrInsertFunction(
      Name.str(), FunctionType::get(Result, Types, false));
  auto *Declared = cast<Function>(Callee.getCallee());
  Declared->setDoesNotAccessMemory();
  Declared->setDoesNotThrow();
  Declared->setWillReturn();
  return IR.CreateCall(Callee, Operands);
}

Value *callVectorForms(IRBuilder<> &IR, StringRef Scalar, ArrayRef<Value *> Operands, Value *Mask,
                       unsigned MostBits) {
  auto *Whole = cast<FixedVectorType>(Operands[0]->getType());
  unsigned Lanes = std::min(Whole->getNumElements(), MostBits / Whole->getScalarSizeInBits());
  SmallVector<Value *> Results;
  for (unsigned First = 0; First < Whole->getNumElements(); First += Lanes) {
    SmallVector<Value *> Parts;
    for (Value *Operand : concat<Value *const>(Operands, ArrayRef(Mask)))
      Parts.push_back(IR.CreateShuffleVector(Operand, createSequentialMask(First, Lanes, 0)));
    Results.push_back(pureCall(IR, placeholderOf(Scalar, Lanes * Whole->getScalarSizeInBits()),
                               Parts[0]->getType(), Parts));
  }
  return Results.size() == 1 ? Results[0] : concatenateVectors(IR, Results);
}

void offerVectorForms(CallInst &Call, unsigned MostBits) {
  Function *Scalar = Call.getCalledFunction();
  SmallVector<std::string> Forms;
  for (unsigned Bits = 128; Bits <= MostBits; Bits *= 2) {
    unsigned Lanes = Bits / Call.getType()->getScalarSizeInBits();
    Type *Vector = FixedVectorType::get(Call.getType(), Lanes);
    SmallVector<Type *> Parameters(Call.arg_size(), Vector);
    Parameters.push_back(Vector->getWithNewType(Type::getInt1Ty(Call.getContext())));
    std::string Name = placeholderOf(Scalar->getName(), Bits);
    Call.getModule()->getOrInsertFunction(Name, FunctionType::get(Vector, Parameters, false),
                                          Scalar->getAttributes());
    Forms.push_back(formatv("_ZGV_LLVM_M{0}{1}_{2}({3})", Lanes, std::string(Call.arg_size(), 'v'),
                            Scalar->getName(), Name));
  }
  VFABI::setVectorVariantNames(&Call, Forms);
}

static void replace(CallInst &Placeholder) {
  Function *Offered = Placeholder.getCalledFunction();
  Type *Vector = Placeholder.getType();
  FunctionCallee Form = Placeholder.getModule()->getOrInsertFunction(
      Offered->getName().drop_back(Masked.size()),
      FunctionType::get(Vector, Offered->getFunctionType()->params().drop_back(), false),
      Offered->getAttributes());
  SmallVector<Value *> Operands(Placeholder.args());
  Value *Mask = Operands.pop_back_val(), *Result = nullptr;
  IRBuilder<> IR(&Placeholder);
  if (PatternMatch::match(Mask, PatternMatch::m_AllOnes())) {
    Result = IR.CreateCall(Form, Operands);
  } else {
    BasicBlock *Before = Placeholder.getParent();
    Mask = IR.CreateFreeze(Mask);
    IR.SetInsertPoint(SplitBlockAndInsertIfThen(IR.CreateOrReduce(Mask), &Placeholder, false));
    // What the idle lanes hold could send the function down its slow path. All but `atanh` are
    // finite at 1.
    Value *Idle = ConstantFP::get(Vector, Offered->getName().contains("atanh") ? 0.5 : 1);
    for (Value *&Operand : Operands)
      Operand = IR.CreateSelect(Mask, Operand, Idle);
    CallInst *Call = IR.CreateCall(Form, Operands);
    IR.SetInsertPoint(&Placeholder);
    PHINode *Merged = IR.CreatePHI(Vector, 2);
    Merged->addIncoming(Constant::getNullValue(Vector), Before);
    Merged->addIncoming(Call, Call->getParent());
    Result = Merged;
  }
  Placeholder.replaceAllUsesWith(Result);
  Placeholder.eraseFromParent();
}

PreservedAnalyses CallVectorMaths::run(Function &F, FunctionAnalysisManager &) {
  SmallVector<CallInst *> Placeholders;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Call->getCalledOperand()->getName().ends_with(Masked))
      Placeholders.push_back(Call);
  for (CallInst *Call : Placeholders)
    replace(*Call);
  return Placeholders.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

} // namespace parloop::cpu
