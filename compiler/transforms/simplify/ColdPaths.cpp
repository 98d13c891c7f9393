#include "compiler/transforms/simplify/ColdPaths.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace parloop {
namespace {

/// A test that decides whether some code runs.
struct Guard {
  enum class Kind : uint8_t {
    Data,   ///< It depends on what the iteration reads.
    Flag,   ///< It can be false for the whole launch.
    Target, ///< It picks one of the functions that an indirect call may reach.
  };

  Kind Is;
  Site Where;
  ArrayRef<Stmt> Guarded;
};

} // namespace

/// Whether every way through \p List meets an obstacle or an exit, if its loops run at all.
static bool isBlocked(ArrayRef<Stmt> List) {
  for (const Stmt &S : List) {
    if (S.is(Stmt::Kind::Obstacle) || S.is(Stmt::Kind::Exit) ||
        (isBlocked(S.Body) && (!S.is(Stmt::Kind::If) || isBlocked(S.Other))))
      return true;
    if (findEscape(S))
      return false;
  }
  return false;
}

/// Whether \p Why is about something that a device cannot do, not about the form of the loop or
/// what the user has ruled out.
static bool isInability(Reason Why) {
  return is_contained({Reason::InputOutput, Reason::Allocation, Reason::Deallocation,
                       Reason::OpaqueCall, Reason::IndirectCall, Reason::Recursion,
                       Reason::VolatileOrAtomic, Reason::UnsupportedType,
                       Reason::UnsupportedConstruct},
                      Why);
}

static std::string clauseFor(const Refusal &Obstacle) {
  switch (Obstacle.Why) {
  case Reason::InputOutput:
  case Reason::OpaqueCall:
  case Reason::Recursion:
    return "'" + Obstacle.Subject + "' is called";
  case Reason::Allocation:
    return "memory outlives the iteration that allocates it";
  case Reason::Deallocation:
    return "memory from outside the iteration is freed";
  case Reason::IndirectCall:
    return "a call is made through " + Obstacle.Subject;
  case Reason::UnsupportedType:
    return "the type '" + Obstacle.Subject + "' is used";
  default:
    return "it reaches " + Obstacle.Subject;
  }
}

namespace {

class ColdPathFinder {
public:
  explicit ColdPathFinder(LoopIR &IR) : IR(IR), Assigned(assignedIn(IR.Body)) {
    walk(IR.Body, [&](const Stmt &S) {
      if (S.isLoop())
        Counters.insert_range(assignedIn(S.Other));
    });
  }

  void visit(MutableArrayRef<Stmt> List) {
    size_t Outer = Guards.size();
    for (auto [Position, S] : enumerate(List)) {
      if (S.is(Stmt::Kind::Obstacle) && isCold(IR.Obstacles[S.ObstacleIndex]))
        Cold.push_back(&S);
      if (!findStmt(S, [](const Stmt &Inner) { return Inner.is(Stmt::Kind::Obstacle); })) {
        // Nothing inside needs a guard.
      } else if (S.is(Stmt::Kind::If)) {
        visitSide(S, S.Value, S.Body, S.Other);
        visitSide(S, IR.B.logicalNot(S.Value), S.Other, S.Body);
      } else {
        if (S.isLoop())
          Loops.insert(S.Label);
        visit(S.Body);
        visit(S.Other);
      }
      // A jump guards what it skips, unless it is only the test of a loop.
      const Stmt *Jump = findEscape(S);
      if (Jump && !(Jump->is(Stmt::Kind::Break) && Loops.contains(Jump->Label)) && !isBlocked(S))
        Guards.push_back({Guard::Kind::Data, Jump->Where, List.drop_front(Position + 1)});
    }
    Guards.truncate(Outer);
  }

  SmallVector<Stmt *> Cold;

private:
  void visitSide(const Stmt &Branch, const Expr *Condition, Stmts &Side, ArrayRef<Stmt> Opposite) {
    std::optional<Guard::Kind> Is = isBlocked(Opposite) ? std::nullopt : classify(Condition);
    if (Is)
      Guards.push_back({*Is, Branch.Where, Side});
    visit(Side);
    if (Is)
      Guards.pop_back();
  }

  std::optional<Guard::Kind> classify(const Expr *Condition) const {
    if (contains(Condition, [](const Expr *E) { return E->Variable && E->Variable->IsUnique; }))
      return Guard::Kind::Target;
    if (any_of(conjunctsOf(Condition), [](const Expr *Part) { return Part->Invariant; }))
      return Guard::Kind::Flag;
    if (Condition->HasLoad || contains(Condition, [this](const Expr *E) {
          return E->Variable && !Counters.contains(E->Variable);
        }))
      return Guard::Kind::Data;
    return std::nullopt;
  }

  /// Nothing assigns the variable that stands in for the result of an obstacle.
  bool usesMissingValue(ArrayRef<Stmt> List) const {
    bool Found = false;
    walk(List, [&](const Stmt &S) {
      walkOperands(S, [&](const Expr *E) {
        Found |=
            E->Variable && E->Variable->Role == Var::Kind::Local && !Assigned.contains(E->Variable);
      });
    });
    return Found;
  }

  bool isCold(const Refusal &Obstacle) const {
    // A promise lets the host's cores make such a call.
    bool MayBeReport = !IR.Options.Promised &&
                       is_contained({Reason::OpaqueCall, Reason::IndirectCall}, Obstacle.Why);
    return isInability(Obstacle.Why) && any_of(Guards, [&](const Guard &G) {
             if (G.Is == Guard::Kind::Target)
               return true;
             // All code of a library has the site of the user's call. Its own tests say nothing
             // about what the user expects.
             if (G.Where.Begin == Obstacle.First.Begin && G.Where.End == Obstacle.First.End)
               return false;
             return G.Is == Guard::Kind::Flag || Obstacle.Why == Reason::InputOutput ||
                    (MayBeReport && !usesMissingValue(G.Guarded));
           });
  }

  LoopIR &IR;
  SetVector<Var *> Assigned;
  DenseSet<const Var *> Counters;
  DenseSet<unsigned> Loops;
  SmallVector<Guard, 0> Guards;
};

} // namespace

bool exitOnColdPaths(LoopIR &IR) {
  ColdPathFinder Finder(IR);
  Finder.visit(IR.Body);
  for (Stmt *S : Finder.Cold) {
    const Refusal &Obstacle = IR.Obstacles[S->ObstacleIndex];
    *S = IR.exit(clauseFor(Obstacle), Obstacle.First);
    S->Where = Obstacle.First;
  }
  return !Finder.Cold.empty();
}

} // namespace parloop
