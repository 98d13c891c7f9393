#include "compiler/transforms/Slice.h"

#include "compiler/analysis/Reductions.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

namespace {

/// Puts each access in a statement of its own, after its Visit.
class Flattener {
public:
  Flattener(const LoopIR &IR, bool KeepsExits)
      : B(IR.B), KeepsExits(KeepsExits), Accumulators(IR.accumulators()) {}
  Flattener(const Flattener &) = delete;
  Flattener &operator=(const Flattener &) = delete;

  /// Assignments take effect only if \p Guard holds; visits are made regardless.
  Stmts flatten(ArrayRef<Stmt> List, const Expr *Guard) {
    Stmts Out;
    for (const Stmt &S : List)
      flatten(S, Guard, Out);
    return Out;
  }

  bool VisitsMore = false;

private:
  /// Each thread has its own accumulators, so the slice cannot know their values.
  bool usesAccumulator(const Expr *E) const {
    return contains(E, [this](const Expr *Part) { return Accumulators.contains(Part->Variable); });
  }

  /// Whether \p E is likely to use what this iteration has written. The slice stores nothing, so it
  /// would get the old value.
  bool looksStale(const Expr *E) const {
    return contains(E, [this](const Expr *Part) {
      return Stale.contains(Part->Variable) || Stale.contains(Part->Mem);
    });
  }

  const Expr *visit(const Expr *Place, const Stmt *Writer, Stmts &Out) {
    const Expr *Offset = flatten(Place->operand(0), Out);
    if (!Place->Mem->holdsProgramData())
      return B.rebuild(Place, Offset);
    Offset = hold(B, Offset, "offset", Out);
    Out.push_back({.Is = Stmt::Kind::Visit,
                   .Does = Writer ? Writer->accessKind() : abi::AccessKind::Read,
                   .Place = B.rebuild(Place, Offset)});
    return Out.back().Place;
  }

  /// Whether the sides of \p Choice load only what its condition always does, as in `std::min`.
  static bool loadsNothingNew(const Expr *Choice) {
    const Expr *Condition = Choice->operand(0);
    auto IsNew = [&](const Expr *Part) { return Part->is(Op::Load) && !uses(Condition, Part); };
    return !contains(Condition, [](const Expr *Part) { return Part->is(Op::Select); }) &&
           !contains(Choice->operand(1), IsNew) && !contains(Choice->operand(2), IsNew);
  }

  const Expr *flatten(const Expr *E, Stmts &Out) {
    if (!E->HasLoad)
      return E;
    if (E->is(Op::Load))
      return hold(B, visit(E, nullptr, Out), E->Mem->Name + "_value", Out);
    bool Branches = E->is(Op::Select) && !loadsNothingNew(E);
    bool VisitsBoth = Branches && (usesAccumulator(E->operand(0)) || looksStale(E->operand(0)));
    VisitsMore |= VisitsBoth;
    return expandOperands(B, E, Flatten, Out, /*KeepsLazy=*/Branches && !VisitsBoth);
  }

  void flattenBranch(const Stmt &S, const Expr *Guard, Stmts &Out) {
    const Expr *Condition = flatten(S.Value, Out);
    VisitsMore |= usesAccumulator(S.Value) || looksStale(S.Value);
    // Such a branch assigns nothing but the reduction and its own temporaries.
    if (usesAccumulator(S.Value))
      return append(Out, flatten(S.Body, Guard));
    bool Simple = !findStmt(S, [](const Stmt &Inner) { return Inner.isLoop() || Inner.isJump(); });
    if (!Simple || !looksStale(S.Value)) {
      Stmts Then = flatten(S.Body, Guard);
      return Out.push_back(Stmt::branch(Condition, std::move(Then), flatten(S.Other, Guard)));
    }
    Condition = hold(B, Condition, "taken", Out);
    append(Out, flatten(S.Body, B.logicalAnd(Guard, Condition)));
    append(Out, flatten(S.Other, B.logicalAnd(Guard, B.logicalNot(Condition))));
  }

  void flattenLoop(const Stmt &S, const Expr *Guard, Stmts &Out) {
    Stmt Loop = {.Is = S.Is, .Label = S.Label, .Target = S.Target, .Value = S.Value};
    if (S.Value && S.Value->HasLoad)
      expandTest(B, Loop, Flatten);
    append(Loop.Body, flatten(S.Body, Guard));
    Loop.Other = flatten(S.Other, Guard);
    if (S.isGridLevel() && S.Level > 0)
      return appendInOrder(B, Out, std::move(Loop));
    Out.push_back(std::move(Loop));
  }

  void flatten(const Stmt &S, const Expr *Guard, Stmts &Out) {
    if (S.is(Stmt::Kind::If))
      return flattenBranch(S, Guard, Out);
    if (S.isLoop() || S.is(Stmt::Kind::Block))
      return flattenLoop(S, Guard, Out);
    if (S.is(Stmt::Kind::Exit) && !KeepsExits)
      return;
    Stmt Flat = S;
    if (S.Value)
      Flat.Value = flatten(S.Value, Out);
    if (S.Target && looksStale(S.Value))
      Stale.insert(S.Target);
    if (S.Place) {
      Flat.Place = visit(S.Place, &S, Out);
      if (S.Place->Mem->holdsProgramData())
        return void(Stale.insert(S.Place->Mem));
    }
    Out.push_back(Guard->isConst(1) ? Flat : Stmt::branch(Guard, {Flat}));
  }

  Builder &B;
  bool KeepsExits;
  DenseSet<const Var *> Accumulators;
  DenseSet<const void *> Stale;
  std::function<const Expr *(const Expr *, Stmts &)> Flatten = [this](const Expr *E, Stmts &Out) {
    return flatten(E, Out);
  };
};

} // namespace

/// Removes what no visit depends on. Private arrays come back one by one, as they prove needed.
static Stmts slice(const Stmts &Whole, unsigned Label) {
  for (DenseSet<const Memory *> Needed;;) {
    Stmts Part = Whole;
    transform(Part, [&](Stmt S, Stmts &Out) {
      if (!S.writesMemory() || Needed.contains(S.Place->Mem))
        Out.push_back(std::move(S));
    });
    removeDeadCode(Part, {}, Label);
    size_t Before = Needed.size();
    walkAccesses(Part, [&](const Expr *Place, const Stmt *) {
      if (!Place->Mem->holdsProgramData())
        Needed.insert(Place->Mem);
    });
    if (Needed.size() == Before)
      return Part;
  }
}

Slice sliceToVisits(const LoopIR &IR, bool KeepsExits, function_ref<bool(const Expr *)> IsWanted) {
  Flattener Flat(IR, KeepsExits);
  Stmts Body = Flat.flatten(IR.Body, IR.B.boolean(true));
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Visit) || !IsWanted || IsWanted(S.Place))
      Out.push_back(std::move(S));
  });
  Body = slice(Body, IR.Label);
  bool SumsFloats = findStmt(Body[0].Body, [](const Stmt &S) {
    return S.isLoop() && any_of(assignedIn(S), [](const Var *V) { return isFloat(V->Ty); });
  });
  return {std::move(Body), Flat.VisitsMore, SumsFloats};
}

void walkIndexReads(ArrayRef<Stmt> Body, function_ref<void(const Expr *)> Visit) {
  walkAccesses(Body, [&](const Expr *Place, const Stmt *Owner) {
    if (!Owner && Place->Mem->holdsProgramData())
      Visit(Place);
  });
}

} // namespace parloop
