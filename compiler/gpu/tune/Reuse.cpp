#include "compiler/gpu/tune/Reuse.h"

#include "compiler/gpu/tune/Alignment.h"
#include "compiler/gpu/tune/Halo.h"
#include "compiler/gpu/tune/Jam.h"
#include "compiler/gpu/tune/NormalForms.h"
#include "compiler/gpu/tune/Widen.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace llvm;

namespace parloop::gpu {

/// A small window gains more from threads than from sharing.
static constexpr unsigned SmallWindow = 8, SmallBlock = 4, LargeBlock = 8;
static constexpr unsigned MaxHeldLoads = 100;
/// With more for a thread, adjacent threads' loads are too far apart.
static constexpr int64_t MaxPackedBytes = 64;
static constexpr uint64_t UsualWindowSizes[] = {3, 5, 7, 9};

static Variant variantOf(const LoopIR &IR, const Nest &N, const Block &Shape, Jammed Made) {
  Variant V;
  V.Applies = IR.B.logicalAnd(N.Applies, holdsInMiddle(IR.B, N, Shape, Made.Assumes));
  V.Techniques = {formatv("{0} iterations a thread",
                          product_of(map_range(Shape, [](const Side &S) { return S.Width; })))};
  spreadBlocks(IR, N, Shape, std::move(Made.Body), Made.Assumes, V);
  return V;
}

/// Whether adjacent threads store adjacent elements, or nearly.
static bool storesAlongRows(Builder &B, const Nest &N) {
  return all_of(accessesIn(N.Body, Formulas(B)), [&](const LoopAccess &A) {
    if (!A.Writer)
      return true;
    return A.Writer->is(Stmt::Kind::Store) &&
           (!A.Offset || strideOf(B, A.Offset, N.Levels.back().Index).value_or(0) != 0);
  });
}

/// If not \p NeedsOverlap, a thread takes several rows anyway, which share the work on columns.
static std::optional<Variant> shareAcrossRows(const LoopIR &IR, const Nest &N, bool NeedsOverlap) {
  Block Shape = singleIteration(IR.B, N);
  Jammed One = jam(IR, N, Shape);
  Side *Across = find_if(drop_end(Shape), [&](Side &S) {
    SaveAndRestore Pair(S.Width, 2U);
    return affordable(One) > 1 && jam(IR, N, Shape).Overlaps;
  });
  // A tile has no room for the neighbouring planes.
  bool SpansPlanes = Across == Shape.begin() && Shape.size() == 3;
  if (!SpansPlanes)
    if (std::optional<Variant> V = stageHalos(IR, N))
      return V;
  if (affordable(One) <= 1 || (NeedsOverlap && Across == &Shape.back()))
    return std::nullopt;
  bool IsSmall = !hasLoop(One.Body) && (SpansPlanes || One.Wanted <= SmallWindow);
  std::min(Across, &Shape.end()[-2])->Width =
      std::min(IsSmall ? SmallBlock : LargeBlock, affordable(One));
  // Two rows of each plane are better, if the thread has the registers.
  if (SpansPlanes && IsSmall && affordable(One) > SmallBlock) {
    Shape[1].Width = 2;
    if (jam(IR, N, Shape).Loads.size() > MaxHeldLoads)
      Shape[1].Width = 1;
  }
  Variant V = variantOf(IR, N, Shape, jam(IR, N, Shape));
  V.Name = "windows";
  V.Techniques.emplace_back("loads shared between windows");
  return V;
}

static bool hasUnknownSize(const Stmt &S) {
  return S.is(Stmt::Kind::For) && S.Value->Invariant && !S.Value->is(Op::Const);
}

/// \p N for the launches in which each For that is not a constant has \p Size iterations.
static Nest withWindowsOf(Builder &B, Nest N, uint64_t Size) {
  walk(N.Body, [&](Stmt &S) {
    if (hasUnknownSize(S)) {
      N.Applies = B.logicalAnd(N.Applies, B.binary(Op::Eq, S.Value, Size));
      S.Value = B.constant(Type::U64, Size);
    }
  });
  return N;
}

std::vector<Variant> shareWindows(const LoopIR &IR, const Nest &N) {
  // Ties and last values need each thread to meet its iterations in their order.
  if (N.Levels.size() < 2 || IR.Position || hasEffects(N) || !storesAlongRows(IR.B, N))
    return {};
  if (std::optional<Variant> V = shareAcrossRows(IR, N, /*NeedsOverlap=*/true))
    return {std::move(*V)};
  SmallVector<const Expr *> Sizes;
  walk(N.Body, [&](const Stmt &S) {
    if (hasUnknownSize(S))
      Sizes.push_back(S.Value);
  });
  // A third length of another kind is that of a sum over channels, which is for tiles.
  if (Sizes.empty() || Sizes.size() > N.Levels.size() || (Sizes.size() > 2 && !all_equal(Sizes)))
    return {};
  std::vector<Variant> Made;
  for (uint64_t Size : UsualWindowSizes) {
    std::optional<Variant> V =
        shareAcrossRows(IR, withWindowsOf(IR.B, N, Size), /*NeedsOverlap=*/true);
    // A single row of three is too little to share.
    if (!V && Size > UsualWindowSizes[0])
      break;
    if (V)
      Made.emplace_back(std::move(*V)).Name += "_of_" + std::to_string(Size);
  }
  if (!Made.empty())
    if (std::optional<Variant> V = shareAcrossRows(IR, N, /*NeedsOverlap=*/false))
      Made.push_back(std::move(*V));
  return Made;
}

/// The phase at which the first store of a thread is aligned, if its row is.
static unsigned phaseFor(Builder &B, const LoopAccess &Store, Var *Index, unsigned Width) {
  int64_t Stride = strideOf(B, Store.Offset, Index).value_or(0);
  int64_t Start = constantOf(Polynomial::likely(Store.Offset), Type::I64);
  return Stride > 0 ? static_cast<uint64_t>(divideFloorSigned(Start, Stride)) % Width : 0;
}

std::optional<Variant> packRecords(const LoopIR &IR, const Nest &N, bool MustBeLean) {
  Builder &B = IR.B;
  Var *Index = N.Levels.back().Index;
  std::vector<LoopAccess> Accesses = accessesIn(N.Body, Formulas(B));
  int64_t Unit = WideBytes, LongestLoad = 0, LongestStore = 0;
  for (const LoopAccess &A : Accesses) {
    std::optional<int64_t> Stride = A.Offset ? strideOf(B, A.Offset, Index) : std::nullopt;
    // Where a backward run starts depends on its length, so it is seldom aligned.
    if ((A.Writer && (!A.Writer->is(Stmt::Kind::Store) || !Stride)) || Stride.value_or(0) < 0)
      return std::nullopt;
    int64_t &Longest = A.Writer ? LongestStore : LongestLoad;
    Longest = std::max(Longest, std::min<int64_t>(Stride.value_or(0), INT32_MAX));
    Unit = std::gcd(Unit, Stride.value_or(0) % WideBytes);
  }
  // The cache does not join stores, so a thread should have one for each array.
  unsigned Width = WideBytes / Unit;
  if (Width * LongestStore > WideBytes || Width * LongestLoad > MaxPackedBytes)
    return std::nullopt;
  Block Shape = singleIteration(B, N);
  Jammed One = jam(IR, N, Shape);
  if (hasLoop(One.Body) || Width > affordable(One))
    return std::nullopt;
  // The loads of short loops have strides only now. Many in a row bear more of a distance.
  for (const LoopAccess &A : accessesIn(One.Body, Formulas(B)))
    if (A.Offset &&
        strideOf(B, A.Offset, Shape.back().Position).value_or(0) > 4 * MaxPackedBytes / Width)
      return std::nullopt;

  Shape.back().Width = Width;
  if (auto Store = find_if(Accesses, [](auto &A) { return A.Writer; }); Store != Accesses.end())
    Shape.back().Phase = phaseFor(B, *Store, Index, Width);
  Jammed Made = jam(IR, N, Shape);
  const Expr *Aligned = widenAccesses(B, N.Checks, Made.Body, Shape.back().Position, Width);
  unsigned Left = costOf(Made.Body).Accesses;
  if (Aligned->isConst(1) || 2 * Left > Width * (MustBeLean ? 3 : costOf(One.Body).Accesses))
    return std::nullopt;
  Variant V = variantOf(IR, N, Shape, std::move(Made));
  V.Name = "records";
  V.Applies = B.logicalAnd(V.Applies, Aligned);
  V.Techniques.emplace_back("wide accesses");
  return V;
}

} // namespace parloop::gpu
