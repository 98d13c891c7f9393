#include "compiler/coherence/HoistChecks.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace parloop::coherence {

/// Beyond these, a loop is checked access by access, to bound the size of the code.
static constexpr size_t MostAccesses = 128, MostCopiedBlocks = 400;
/// An instruction such as `memcpy` makes two accesses.
static constexpr size_t MostPerInstruction = abi::Scratch::MaxAccesses / MostAccesses;

namespace {

/// An abi::LoopAccess, before there is code to compute it.
struct Range {
  const SCEV *Address = nullptr, *Size = nullptr;
  Intent Why = Intent::Read;
  bool Sure = true;
  SmallVector<const SCEV *, 6> Levels; ///< A stride and a last index for each.
};

class Planner {
public:
  Planner(Function &F, LoopInfo &Loops, DominatorTree &Dominators, const Pending &Unchecked,
          const DenseSet<BasicBlock *> &Repeated,
          function_ref<bool(Instruction &, Action)> MayLaunch, bool IsCalledOften,
          bool IsFrameTight)
      : IsCalledOften(IsCalledOften), IsFrameTight(IsFrameTight), Unchecked(Unchecked),
        Repeated(Repeated), MayLaunch(MayLaunch), Dominators(Dominators), Loops(Loops),
        Assumptions(F), LibraryImpl(F.getParent()->getTargetTriple()), Library(LibraryImpl, &F),
        SE(F, Library, Assumptions, Dominators, Loops), Expander(SE, "range"),
        Word(Type::getInt64Ty(F.getContext())) {
    for (Loop *L : Loops)
      plan(*L, /*IsNested=*/false);
  }

  std::vector<Guard> Guards; ///< Outer loops first.
  DenseSet<Instruction *> Covered;

private:
  void plan(Loop &L, bool IsNested);
  void guard(Loop &L, bool IsNested, ArrayRef<Instruction *> Accesses);
  std::optional<Range> describe(const Touch &T, BasicBlock *Block, Loop &L);
  void widenToBounds(Range &R, Loop &L);
  bool runsEveryTime(BasicBlock *Block, Loop &L);
  bool absorb(Range &Into, const Range &Next);
  SmallVector<Value *, 0> expand(ArrayRef<Range> Ranges, Instruction *Before);
  SmallVector<Guard::Hull, 0> expandHulls(ArrayRef<Range> Ranges, Instruction *Before);

  bool IsCalledOften, IsFrameTight;
  const Pending &Unchecked;
  const DenseSet<BasicBlock *> &Repeated;
  function_ref<bool(Instruction &, Action)> MayLaunch;
  DominatorTree &Dominators;
  LoopInfo &Loops;
  AssumptionCache Assumptions;
  TargetLibraryInfoImpl LibraryImpl;
  TargetLibraryInfo Library;
  ScalarEvolution SE;
  SCEVExpander Expander;
  Type *Word;
};

} // namespace

bool Planner::runsEveryTime(BasicBlock *Block, Loop &L) {
  for (Loop *Around = Loops.getLoopFor(Block); Around != L.getParentLoop();
       Around = Around->getParentLoop()) {
    BasicBlock *Latch = Around->getLoopLatch();
    if (!Latch || Around->getExitingBlock() != Latch || !Dominators.dominates(Block, Latch) ||
        SE.getBackedgeTakenCount(Around) != SE.getSymbolicMaxBackedgeTakenCount(Around))
      return false;
  }
  return true;
}

/// Covers all that a subscript of few bits can reach, if the rest of the address does not vary.
void Planner::widenToBounds(Range &R, Loop &L) {
  constexpr unsigned MostBits = 24;
  const auto *Sum = dyn_cast<SCEVAddExpr>(R.Address);
  if (!Sum || SE.isLoopInvariant(Sum, &L))
    return;
  SmallVector<const SCEV *> Fixed;
  ConstantRange Reach(APInt(64, 0));
  for (const SCEV *Term : Sum->operands()) {
    if (SE.isLoopInvariant(Term, &L))
      Fixed.push_back(Term);
    else if (Term->getType() == Word)
      Reach = Reach.add(SE.getSignedRange(Term));
    else
      return;
  }
  if (Reach.isEmptySet() || Reach.getMinSignedBits() > MostBits)
    return;
  Fixed.push_back(SE.getConstant(Reach.getSignedMin()));
  R.Address = SE.getAddExpr(Fixed);
  R.Size = SE.getAddExpr(R.Size, SE.getConstant(Reach.getSignedMax() - Reach.getSignedMin()));
  R.Sure = false;
}

std::optional<Range> Planner::describe(const Touch &T, BasicBlock *Block, Loop &L) {
  if (!T.Size || T.Count || !T.Address->getType()->isPointerTy())
    return std::nullopt;
  Range R = {SE.getSCEV(T.Address),
             SE.getTruncateOrZeroExtend(SE.getSCEV(T.Size), Word),
             T.Why,
             T.Why != Intent::Discard && runsEveryTime(Block, L),
             {}};
  while (const auto *Steps = dyn_cast<SCEVAddRecExpr>(R.Address)) {
    if (!L.contains(Steps->getLoop()))
      break;
    const SCEV *Last = SE.getSymbolicMaxBackedgeTakenCount(Steps->getLoop());
    if (!Steps->isAffine() || !Steps->getLoop()->contains(Block) ||
        isa<SCEVCouldNotCompute>(Last) || SE.getTypeSizeInBits(Last->getType()) > 64 ||
        R.Levels.size() == 2 * abi::LoopAccess::MaxLevels)
      return std::nullopt;
    R.Levels.append({Steps->getStepRecurrence(SE), SE.getNoopOrZeroExtend(Last, Word)});
    R.Address = Steps->getStart();
  }
  widenToBounds(R, L);
  auto IsKnownBefore = [&](const SCEV *S) {
    return SE.isLoopInvariant(S, &L) &&
           Expander.isSafeToExpandAt(S, L.getLoopPreheader()->getTerminator());
  };
  if (!IsKnownBefore(R.Address) || !IsKnownBefore(R.Size) || !all_of(R.Levels, IsKnownBefore))
    return std::nullopt;
  return R;
}

/// Joins the neighbouring accesses that unrolling leaves, where no byte lies between them.
bool Planner::absorb(Range &Into, const Range &Next) {
  const auto *Size = dyn_cast<SCEVConstant>(Into.Size),
             *NextSize = dyn_cast<SCEVConstant>(Next.Size);
  if (!Size || !NextSize || Into.Why != Next.Why || Into.Sure != Next.Sure ||
      Into.Levels != Next.Levels)
    return false;
  std::optional<APInt> Distance = SE.computeConstantDifference(Next.Address, Into.Address);
  if (!Distance || !Distance->isSignedIntN(32) || !Size->getAPInt().isIntN(32) ||
      !NextSize->getAPInt().isIntN(32))
    return false;
  int64_t End = Size->getAPInt().getSExtValue(), NextBegin = Distance->getSExtValue();
  int64_t NextEnd = NextBegin + NextSize->getAPInt().getSExtValue();
  if (NextBegin > End || NextEnd < 0)
    return false;
  if (NextBegin < 0)
    Into.Address = Next.Address;
  Into.Size = SE.getConstant(Word, std::max(End, NextEnd) - std::min<int64_t>(0, NextBegin));
  return true;
}

SmallVector<Value *, 0> Planner::expand(ArrayRef<Range> Ranges, Instruction *Before) {
  SmallVector<Value *, 0> Words;
  auto Add = [&](const SCEV *S) { Words.push_back(Expander.expandCodeFor(S, nullptr, Before)); };
  for (const Range &R : Ranges) {
    Add(R.Address);
    Add(R.Size);
    Add(SE.getConstant(Word, static_cast<uint64_t>(R.Why)));
    Add(SE.getConstant(Word, R.Sure));
    for_each(R.Levels, Add);
    Words.resize(alignTo(Words.size(), WordsPerAccess), ConstantInt::get(Word, 0));
  }
  return Words;
}

/// Returns one hull for each group of ranges that move together, or none at all unless every range
/// has a constant size and at most one constant stride.
SmallVector<Guard::Hull, 0> Planner::expandHulls(ArrayRef<Range> Ranges, Instruction *Before) {
  auto SmallConstant = [](const SCEV *S) {
    return isa<SCEVConstant>(S) && cast<SCEVConstant>(S)->getAPInt().isSignedIntN(24);
  };
  struct Group {
    const Range *First;
    int64_t Begin, End;
  };
  SmallVector<Group> Groups;
  for (const Range &R : Ranges) {
    if (!SmallConstant(R.Size) || R.Levels.size() > 2 ||
        (!R.Levels.empty() && !SmallConstant(R.Levels[0])))
      return {};
    int64_t Size = cast<SCEVConstant>(R.Size)->getAPInt().getSExtValue();
    auto Joins = [&](Group &G) {
      std::optional<APInt> Distance = SE.computeConstantDifference(R.Address, G.First->Address);
      if (!Distance || !Distance->isSignedIntN(24) || R.Levels != G.First->Levels ||
          abi::filterBit(R.Why) != abi::filterBit(G.First->Why))
        return false;
      G.Begin = std::min(G.Begin, Distance->getSExtValue());
      G.End = std::max(G.End, Distance->getSExtValue() + Size);
      return true;
    };
    if (none_of(Groups, Joins))
      Groups.push_back({&R, 0, Size});
  }

  IRBuilder<> B(Before);
  auto Compute = [&](const SCEV *S) { return Expander.expandCodeFor(S, nullptr, Before); };
  SmallVector<Guard::Hull, 0> Hulls;
  for (auto [R, Begin, End] : Groups) {
    Value *Address = B.CreatePtrToInt(Compute(R->Address), Word);
    Guard::Hull H = {B.CreateAdd(Address, B.getInt64(Begin)), B.CreateAdd(Address, B.getInt64(End)),
                     B.getTrue(), R->Why};
    if (!R->Levels.empty()) {
      Value *Last = Compute(R->Levels[1]),
            *&Edge = SE.isKnownNegative(R->Levels[0]) ? H.Begin : H.End;
      Edge = B.CreateAdd(Edge, B.CreateMul(Last, Compute(R->Levels[0])));
      H.Sound = B.CreateAnd(B.CreateICmpULE(Last, B.getInt64(INT32_MAX)),
                            B.CreateICmpULE(H.Begin, H.End));
    }
    Hulls.push_back(H);
  }
  return Hulls;
}

void Planner::guard(Loop &L, bool IsNested, ArrayRef<Instruction *> Accesses) {
  MapVector<Instruction *, SmallVector<Range, 2>> Known;
  size_t RandomCalls = 0;
  for (Instruction *I : Accesses) {
    const Effects &E = Unchecked.find(I)->second;
    if (E.Does == Action::Random) {
      ++RandomCalls;
      Covered.insert(I);
      continue;
    }
    SmallVector<Range, 2> Own;
    for (const Touch &T : E.Touches)
      if (std::optional<Range> R = describe(T, I->getParent(), L))
        Own.push_back(*R);
    if (E.Does == Action::None && Own.size() == E.Touches.size() &&
        Own.size() <= MostPerInstruction && Known.size() < MostAccesses)
      Known[I] = std::move(Own);
  }
  auto IsUnsure = [](auto &Entry) { return !all_of(Entry.second, std::mem_fn(&Range::Sure)); };
  bool CanCopy = L.isSafeToClone() && L.getNumBlocks() <= MostCopiedBlocks;
  bool AllSure = none_of(Known, IsUnsure);

  Guard G;
  G.Preheader = L.getLoopPreheader();
  G.Place = Accesses[0]->getDebugLoc();
  G.UsesRandom = RandomCalls != 0;
  G.IsComplete = Known.size() + RandomCalls == Accesses.size() && (AllSure || CanCopy);
  if (!G.IsComplete)
    Known.remove_if(IsUnsure);
  if (CanCopy && (G.IsComplete ? !AllSure : !IsNested && Repeated.contains(G.Preheader)))
    G.Copied = L.getBlocksVector();

  SmallVector<Range> Ranges;
  for (auto &Entry : Known) {
    if (!IsUnsure(Entry))
      Covered.insert(Entry.first);
    for (Range &R : Entry.second) {
      // An access that is not described here may read the old value first.
      if (!G.IsComplete && R.Why == Intent::Overwrite)
        R.Why = Intent::Write;
      if (none_of(Ranges, [&](Range &Earlier) { return absorb(Earlier, R); }))
        Ranges.push_back(R);
    }
  }
  G.Words = expand(Ranges, G.Preheader->getTerminator());
  if (IsNested || IsCalledOften || (Repeated.contains(G.Preheader) && !IsFrameTight))
    G.Hulls = expandHulls(Ranges, G.Preheader->getTerminator());
  if (!Ranges.empty() || !G.Copied.empty() || G.UsesRandom)
    Guards.push_back(std::move(G));
}

void Planner::plan(Loop &L, bool IsNested) {
  SmallVector<Instruction *> Accesses;
  bool Launches = false;
  for (BasicBlock *Block : L.blocks()) {
    for (Instruction &I : *Block) {
      const auto *Found = Unchecked.find(&I);
      if (Found == Unchecked.end() || Covered.contains(&I))
        continue;
      Accesses.push_back(&I);
      Launches |= MayLaunch(I, Found->second.Does);
    }
  }
  if (Accesses.empty())
    return;
  bool IsGuarded = !Launches && L.getLoopPreheader();
  if (IsGuarded)
    guard(L, IsNested, Accesses);
  for (Loop *Inner : L)
    plan(*Inner, IsNested || IsGuarded);
}

void normalizeLoops(LoopInfo &Loops, DominatorTree &Dominators,
                    function_ref<bool(BasicBlock *)> IsChecked) {
  for (Loop *L : Loops.getLoopsInPreorder())
    if (!L->getLoopPreheader() && IsChecked(L->getHeader()))
      InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, /*PreserveLCSSA=*/false);
  for (Loop *L : Loops.getLoopsInPreorder())
    if (IsChecked(L->getHeader()) &&
        (L->isOutermost() || !IsChecked(L->getParentLoop()->getHeader())))
      formLCSSARecursively(*L, Dominators, &Loops, nullptr);
}

void hoistChecks(LoopInfo &Loops, DominatorTree &Dominators, Pending &Unchecked,
                 const DenseSet<BasicBlock *> &Repeated, bool IsCalledOften,
                 function_ref<bool(Instruction &, Action)> MayLaunch, HookBuilder &B) {
  if (Loops.empty())
    return;
  std::vector<Guard> Guards;
  {
    Planner Plan(*Dominators.getRoot()->getParent(), Loops, Dominators, Unchecked, Repeated,
                 MayLaunch, IsCalledOften, B.Frame.IsTight);
    Guards = std::move(Plan.Guards);
    Unchecked.remove_if([&](auto &Entry) { return Plan.Covered.contains(Entry.first); });
  }
  emitGuards(Guards, B);
}

} // namespace parloop::coherence
