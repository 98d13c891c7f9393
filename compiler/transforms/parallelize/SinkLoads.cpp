#include "compiler/transforms/parallelize/SinkLoads.h"

#include "compiler/analysis/Reductions.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace parloop {

static constexpr unsigned MaxSunkSize = 200, MaxIndexSize = 24, MaxSunkValues = 64;

namespace {

struct Sinker {
  /// The variables that hold something computed from Mem.
  using Values = SmallMapVector<Var *, const Expr *, 8>;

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

  /// \p Indices has the small integers, so that two spellings of one subscript become the same.
  void visit(Stmts &List, Values Known, Values Indices) {
    auto Spell = [&](const Expr *E) {
      const Expr *Index = Indices.lookup(E->Variable);
      Changed |= Index && !Index->HasLoad;
      return Index && !Index->HasLoad ? Index : E;
    };
    auto Sink = [&](const Expr *E) {
      if (E->is(Op::Load) && E->Mem == Mem)
        return B.rebuild(E, B.rewrite(E->operand(0), Spell));
      const Expr *Sunk = Known.lookup(E->Variable);
      Changed |= Sunk != nullptr;
      return Sunk ? Sunk : E;
    };
    auto LoadsMem = [this](const Expr *E) { return E->is(Op::Load) && E->Mem == Mem; };
    for (Stmt &S : List) {
      auto Forget = [&] { forgetWhatChanges(S, Known), forgetWhatChanges(S, Indices); };
      if (S.isLoop())
        Forget();
      if (S.Value)
        S.Value = B.rewrite(S.Value, Sink);
      if (S.Place)
        S.Place = Sink(S.Place);
      visit(S.Body, Known, Indices);
      visit(S.Other, Known, Indices);
      const Expr *Index =
          S.is(Stmt::Kind::Assign) && isInteger(S.Target->Ty) ? B.rewrite(S.Value, Spell) : nullptr;
      Forget();
      for (auto [Earlier, Value] : Indices)
        if (Index && Index->HasLoad && same(Value, Index))
          Index = B.read(Earlier);
      if (Index && Index->Size <= MaxIndexSize && Indices.size() < MaxSunkValues &&
          !contains(Index, LoadsMem) && !mentions(Index, S.Target))
        Indices[S.Target] = Index;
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
  Pass.visit(List, {}, {});
  return Pass.Changed;
}

} // namespace parloop
