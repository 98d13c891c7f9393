#include "compiler/analysis/Liveness.h"

using namespace llvm;

namespace parloop {
namespace {

/// Walks backwards. A statement is dead until it is found to be needed, so variables that feed
/// only each other around a loop stay dead.
class Liveness {
public:
  Liveness(bool AllNeeded, unsigned Kept) : AllNeeded(AllNeeded), Kept(Kept) {}

  /// Turns the variables live after \p List into those live before it; false if none is needed.
  bool visit(ArrayRef<Stmt> List, VarSet &Live) {
    bool Any = false;
    for (const Stmt &S : reverse(List)) {
      bool Needed = visit(S, Live);
      Needed ? void(Dead.erase(&S)) : void(Dead.insert(&S));
      Any |= Needed;
    }
    return Any;
  }

  DenseSet<const Stmt *> Dead;
  DenseMap<const Stmt *, VarSet> AfterCalls;

private:
  static void addReads(const Stmt &S, VarSet &Live) {
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Read) && E->Variable->Role == Var::Kind::Local)
        Live.set(E->Variable->Id);
    });
  }

  bool matters(const Stmt &Outer, const VarSet &Live) const {
    if (AllNeeded || Outer.Label == Kept || findEscape(Outer))
      return true;
    if (Outer.is(Stmt::Kind::Loop) && Outer.Value->isConst(1) && !jumpsTo(Outer, Outer.Label))
      return true; // It never ends.
    return findStmt(Outer, [&](const Stmt &S) {
      return S.hasSideEffect() || (S.Target && Live.test(S.Target->Id)) ||
             (S.isLoop() && S.Label == Kept);
    });
  }

  // The head's set is kept between visits, so nested loops do not multiply the passes.
  void visitLoop(const Stmt &S, VarSet &Live) {
    Breaks[S.Label] = Live;
    addReads(S, Live);
    Live |= Heads[S.Label];
    for (bool Grew = true; Grew;) {
      VarSet Inside = Live;
      visit(S.Other, Inside);
      Continues[S.Label] = Inside;
      visit(S.Body, Inside);
      if (S.Target)
        Inside.reset(S.Target->Id);
      Grew = Live |= Inside;
    }
    Heads[S.Label] = Live;
  }

  bool visit(const Stmt &S, VarSet &Live) {
    switch (S.Is) {
    case Stmt::Kind::Assign:
      if (!AllNeeded && (!Live.test(S.Target->Id) || S.Value->reads(S.Target)))
        return false;
      Live.reset(S.Target->Id);
      break;
    case Stmt::Kind::If: {
      VarSet Otherwise = Live;
      bool Needed = visit(S.Body, Live);
      Needed |= visit(S.Other, Otherwise);
      Live |= Otherwise;
      if (!Needed && !AllNeeded)
        return false;
      break;
    }
    case Stmt::Kind::Loop:
    case Stmt::Kind::For:
      if (!matters(S, Live))
        return false;
      visitLoop(S, Live);
      break;
    case Stmt::Kind::Block:
      if (!matters(S, Live))
        return false;
      Breaks[S.Label] = Live;
      visit(S.Body, Live);
      break;
    case Stmt::Kind::Break:
      Live = Breaks[S.Label];
      break;
    case Stmt::Kind::Continue:
      Live = Continues[S.Label];
      break;
    case Stmt::Kind::Exit:
    case Stmt::Kind::Return:
      Live.clear();
      break;
    case Stmt::Kind::Call:
      AfterCalls[&S] = Live;
      break;
    case Stmt::Kind::Store:
    case Stmt::Kind::Update:
    case Stmt::Kind::Effect:
    case Stmt::Kind::Barrier:
    case Stmt::Kind::Obstacle:
      break;
    }
    addReads(S, Live);
    return true;
  }

  bool AllNeeded;
  unsigned Kept;
  DenseMap<unsigned, VarSet> Breaks, Continues, Heads;
};

} // namespace

VarSet exposedIn(ArrayRef<Stmt> List) {
  VarSet Live;
  Liveness(true, 0).visit(List, Live);
  return Live;
}

DenseMap<const Stmt *, VarSet> liveAfterCalls(ArrayRef<Stmt> List) {
  VarSet Live;
  Liveness Analysis(true, 0);
  Analysis.visit(List, Live);
  return std::move(Analysis.AfterCalls);
}

DenseSet<const Stmt *> findDeadStatements(ArrayRef<Stmt> List, ArrayRef<Var *> Results,
                                          unsigned Kept) {
  VarSet Live;
  for (const Var *V : Results)
    Live.set(V->Id);
  Liveness Analysis(false, Kept);
  Analysis.visit(List, Live);
  return std::move(Analysis.Dead);
}

} // namespace parloop
