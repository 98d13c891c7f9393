#include "compiler/cpu/AvoidGathers.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace parloop::cpu {

/// In elements. A wider span takes more instructions than the loads of its lanes.
static constexpr uint64_t MaxStride = 8;
static constexpr unsigned MaxDepth = 16;

using Stride = std::optional<uint64_t>;

static Stride strideOf(Value *V, const DataLayout &Layout, unsigned Depth = 0);

static Stride progression(const ConstantDataVector &Lanes) {
  uint64_t First = Lanes.getElementAsInteger(0), Step = Lanes.getElementAsInteger(1) - First;
  for (unsigned Lane = 2; Lane < Lanes.getNumElements(); ++Lane)
    if (Lanes.getElementAsInteger(Lane) != First + Lane * Step)
      return std::nullopt;
  return Step;
}

static Stride strideOfAddress(GetElementPtrInst &Address, const DataLayout &Layout,
                              unsigned Depth) {
  Stride Base = strideOf(Address.getPointerOperand(), Layout, Depth);
  Stride Index = strideOf(Address.getOperand(1), Layout, Depth);
  if (!Base || !Index || Address.getNumIndices() != 1)
    return std::nullopt;
  return *Base + *Index * Layout.getTypeAllocSize(Address.getSourceElementType());
}

/// How much each lane of \p V exceeds the one before. Only 64-bit arithmetic wraps as addresses do.
static Stride strideOf(Value *V, const DataLayout &Layout, unsigned Depth) {
  if (!V->getType()->isVectorTy() || getSplatValue(V))
    return 0;
  if (++Depth > MaxDepth)
    return std::nullopt;
  if (auto *Address = dyn_cast<GetElementPtrInst>(V))
    return strideOfAddress(*Address, Layout, Depth);
  if (!V->getType()->isIntOrIntVectorTy(64))
    return std::nullopt;
  if (auto *Lanes = dyn_cast<ConstantDataVector>(V))
    return progression(*Lanes);
  Value *X = nullptr, *Y = nullptr;
  BinaryOperator *Step = nullptr;
  if (auto *Phi = dyn_cast<PHINode>(V); Phi && matchSimpleRecurrence(Phi, Step, X, Y))
    return Step->getOpcode() == Instruction::Add && getSplatValue(Y) ? strideOf(X, Layout, Depth)
                                                                     : std::nullopt;
  const APInt *Factor = nullptr;
  bool Shifts = match(V, m_Shl(m_Value(X), m_APInt(Factor)));
  if (Shifts || match(V, m_Mul(m_Value(X), m_APInt(Factor)))) {
    Stride Inner = strideOf(X, Layout, Depth);
    uint64_t By = Factor->getZExtValue();
    return Inner ? Stride(Shifts ? *Inner << By % 64 : *Inner * By) : Inner;
  }
  bool Adds = match(V, m_AddLike(m_Value(X), m_Value(Y)));
  if (!Adds && !match(V, m_Sub(m_Value(X), m_Value(Y))))
    return std::nullopt;
  Stride Left = strideOf(X, Layout, Depth), Right = strideOf(Y, Layout, Depth);
  return Left && Right ? Stride(Adds ? *Left + *Right : *Left - *Right) : std::nullopt;
}

/// Reads only the bytes that \p Gather does, whose lanes are \p Gap elements apart.
static Value *loadSpan(IntrinsicInst &Gather, unsigned Gap) {
  IRBuilder<> IR(&Gather);
  auto *Ty = cast<FixedVectorType>(Gather.getType());
  unsigned Lanes = Ty->getNumElements(), Span = Gap ? Lanes * Gap : 1;
  Value *Mask = Gather.getArgOperand(1), *Wanted = nullptr;
  if (Gap) {
    SmallVector<int> Spread;
    for (unsigned Element = 0; Element < Span; ++Element)
      Spread.push_back(static_cast<int>(Element % Gap ? Lanes : Element / Gap));
    Wanted = IR.CreateShuffleVector(Mask, Constant::getNullValue(Mask->getType()), Spread);
  } else {
    Wanted = IR.CreateVectorSplat(1, IR.CreateOrReduce(Mask));
  }
  Value *First = IR.CreateFreeze(IR.CreateExtractElement(Gather.getArgOperand(0), uint64_t{0}));
  auto *SpanTy = FixedVectorType::get(Ty->getElementType(), Span);
  Value *Loaded = IR.CreateMaskedLoad(SpanTy, First, Gather.getParamAlign(0).valueOrOne(), Wanted,
                                      Constant::getNullValue(SpanTy));
  Value *Picked = IR.CreateShuffleVector(Loaded, createStrideMask(0, Gap, Lanes));
  Value *Others = Gather.getArgOperand(2);
  return isa<UndefValue>(Others) ? Picked : IR.CreateSelect(Mask, Picked, Others);
}

static void addFeature(Function &F, StringRef Feature) {
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  if (F.getParent()->getTargetTriple().isX86())
    F.addFnAttr("target-features", (Features + (Features.empty() ? "" : ",") + Feature).str());
}

static bool hasShortStride(LoadInst &Load, const Loop &L, ScalarEvolution &Evolution) {
  const SCEV *Address = Evolution.getSCEV(Load.getPointerOperand());
  const auto *Moves = dyn_cast<SCEVAddRecExpr>(Address);
  if (!Moves || Moves->getLoop() != &L)
    return Evolution.isLoopInvariant(Address, &L);
  const auto *Step = dyn_cast<SCEVConstant>(Moves->getStepRecurrence(Evolution));
  uint64_t Size = Load.getDataLayout().getTypeAllocSize(Load.getType());
  return Step && Step->getAPInt().ugt(Size) && Step->getAPInt().ule(MaxStride * Size);
}

void rationGathers(Function &F, FunctionAnalysisManager &Analyses) {
  DominatorTree &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
  bool Gains = any_of(instructions(F), [&](Instruction &I) {
    const Loop *L = Analyses.getResult<LoopAnalysis>(F).getLoopFor(I.getParent());
    return isa<LoadInst>(I) && L && L->isInnermost() && L->getLoopLatch() &&
           !Dominators.dominates(I.getParent(), L->getLoopLatch()) &&
           hasShortStride(cast<LoadInst>(I), *L, Analyses.getResult<ScalarEvolutionAnalysis>(F));
  });
  addFeature(F, Gains ? "+fast-gather" : "+prefer-no-gather");
  Analyses.clear(F, F.getName());
}

PreservedAnalyses ExpandGathers::run(Function &F, FunctionAnalysisManager &) {
  const DataLayout &Layout = F.getDataLayout();
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!match(&I, m_Intrinsic<Intrinsic::masked_gather>()))
      continue;
    auto &Gather = cast<IntrinsicInst>(I);
    Stride Bytes = strideOf(Gather.getArgOperand(0), Layout);
    uint64_t Size = Layout.getTypeAllocSize(Gather.getType()->getScalarType());
    if (!Bytes || *Bytes % Size != 0 || *Bytes / Size > MaxStride)
      continue;
    Gather.replaceAllUsesWith(loadSpan(Gather, *Bytes / Size));
    Gather.eraseFromParent();
  }
  addFeature(F, "+prefer-no-gather");
  return PreservedAnalyses::none();
}

} // namespace parloop::cpu
