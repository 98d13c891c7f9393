#include "compiler/transforms/parallelize/SinkLoads.h"

#include "compiler/analysis/Reductions.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace parloop {

static constexpr unsigned MaxSunkSize = 200, MaxSunkValues = 64;

namespace {

struct Sinker {
  /// The variables that hold something computed from Mem.
  using Values = SmallMapVector<const Var *, const Expr *, 8>;

  Builder &B;
  const Memory *Mem;
  bool Changed = false;

  void forgetWhatChanges(const Stmt &Whole, Values &Known) const {
    if (Known.empty())
      return;
    walk(ArrayRef(Whole), [&](const Stmt &S) {
      auto Changes = [&](const Expr *E) {
        if (!S.Place)
          return S.Target && E->reads(S.Target);
        return E->is(Op::Load) && (E->Mem == Mem ? S.Place->Mem == Mem && mayOverlap(E, S.Place)
                                                 : S.Place->Mem != Mem);
      };
      Known.remove_if([&](const auto &Entry) {
        return Entry.first == S.Target || contains(Entry.second, Changes);
      });
    });
  }

  void visit(Stmts &List, Values Known) {
    auto Sink = [&](const Expr *E) {
      const Expr *Sunk = Known.lookup(E->Variable);
      Changed |= Sunk != nullptr;
      return Sunk ? Sunk : E;
    };
    auto LoadsMem = [this](const Expr *E) { return E->is(Op::Load) && E->Mem == Mem; };
    for (Stmt &S : List) {
      if (S.isLoop())
        forgetWhatChanges(S, Known);
      if (S.Value && !Known.empty())
        S.Value = B.rewrite(S.Value, Sink);
      visit(S.Body, Known);
      visit(S.Other, Known);
      forgetWhatChanges(S, Known);
      if (S.is(Stmt::Kind::Assign) && S.Value->Size <= MaxSunkSize &&
          Known.size() < MaxSunkValues && contains(S.Value, LoadsMem) &&
          !mentions(S.Value, S.Target))
        Known[S.Target] = S.Value;
    }
  }
};

} // namespace

bool sinkLoads(Builder &B, Stmts &List, const Memory *Mem) {
  Sinker Pass = {B, Mem};
  Pass.visit(List, {});
  return Pass.Changed;
}

} // namespace parloop
