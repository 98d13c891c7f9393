#include "compiler/cpu/nests/Strides.h"

#include "compiler/analysis/Accesses.h"
#include "compiler/cpu/lanes/LaneEmitter.h"

using namespace llvm;

namespace parloop::cpu {

static constexpr unsigned MaxFormulaSize = 400;

Strides::Strides(Builder &B, ArrayRef<Stmt> Body, Var *Index)
    : Lanes(Body, Index), B(B), Index(Index) {
  walk(Body, [&](const Stmt &S) {
    if (!S.is(Stmt::Kind::Assign) || !isInteger(S.Target->Ty) || !Lanes.varies(S.Value))
      return;
    if (const Expr *Value = straightened(S.Value); Value->Size < MaxFormulaSize)
      Usual.insert({S.Target, Value});
  });
}

const Expr *Strides::straightened(const Expr *Whole) const {
  return B.rewrite(Whole, [this](const Expr *E) {
    if (!isInteger(E->Ty) || !Lanes.varies(E))
      return E;
    if (E->is(Op::Read))
      return Usual.lookup_or(E->Variable, E);
    const Expr *Inside = Lanes.awayFromEdges(E);
    return Inside ? Inside : E;
  });
}

std::optional<int64_t> Strides::gapOf(const Expr *Place) const {
  const Expr *Offset = straightened(Place->operand(0));
  if (contains(Offset,
               [this](const Expr *E) { return !E->reads(Index) && Lanes.varies(E->Variable); }))
    return std::nullopt;
  std::optional<int64_t> Bytes = strideOf(B, Offset, Index);
  int64_t Size = sizeOf(Place->Ty);
  return Bytes && *Bytes % Size == 0 ? std::optional(*Bytes / Size) : std::nullopt;
}

bool Strides::scatters(const Expr *Place) const {
  return Lanes.varies(Place) && !isNarrowGap(gapOf(Place).value_or(0));
}

} // namespace parloop::cpu
