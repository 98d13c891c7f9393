#include "compiler/ir/Verifier.h"

#include "compiler/ir/Intrinsics.h"
#include "compiler/ir/Taint.h"

using namespace llvm;

namespace parloop {

namespace {

/// What a stage demands.
struct Rules {
  bool Defines = true, IsOneFor = false, Resolves = true, Numbers = false;
};

class ReachingAssignments {
public:
  explicit ReachingAssignments(function_ref<void(Var *, const Stmt &)> Report) : Report(Report) {}

  void visit(ArrayRef<Stmt> List) {
    for (const Stmt &S : List) {
      visit(S);
      // What cannot be reached needs no values, so dead-code removal takes them away.
      if (!fallsThrough(S))
        return;
    }
  }

private:
  void visit(const Stmt &S) {
    if (S.is(Stmt::Kind::Loop) || (S.is(Stmt::Kind::For) && S.Runs == ForKind::Serial))
      Assigned.insert_range(assignedIn(S));
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Read) && E->Variable->Role == Var::Kind::Local &&
          !Assigned.contains(E->Variable))
        Report(E->Variable, S);
    });
    if (S.Target)
      Assigned.insert(S.Target);
    size_t Before = Assigned.size();
    visit(S.Body);
    SmallVector<Var *> InOtherBranch;
    while (S.is(Stmt::Kind::If) && !S.Other.empty() && Assigned.size() > Before)
      InOtherBranch.push_back(Assigned.pop_back_val());
    if (!S.isLoop() || fallsThrough(S.Body))
      visit(S.Other);
    Assigned.insert_range(InOtherBranch);
  }

  function_ref<void(Var *, const Stmt &)> Report;
  SetVector<Var *> Assigned;
};

} // namespace

void walkUndefinedReads(ArrayRef<Stmt> Body, function_ref<void(Var *, const Stmt &)> Visit) {
  ReachingAssignments(Visit).visit(Body);
}

static Rules rulesOf(Stage Reached) {
  switch (Reached) {
  case Stage::Lowered:
    return {.Defines = false, .Resolves = false};
  case Stage::Simplified:
    return {.Resolves = false};
  case Stage::Counted:
    return {.IsOneFor = true, .Resolves = false};
  case Stage::Resolved:
    return {.IsOneFor = true};
  case Stage::Numbered:
    return {.IsOneFor = true, .Numbers = true};
  case Stage::Scheduling:
  case Stage::Kernel:
  case Stage::Routine:
    return {};
  }
  llvm_unreachable("not a stage");
}

static bool isFinal(Stage Reached) { return Reached == Stage::Kernel || Reached == Stage::Routine; }

static bool isAllowed(const Stmt &S, Stage Reached) {
  switch (S.Is) {
  case Stmt::Kind::Assign:
  case Stmt::Kind::Store:
  case Stmt::Kind::Update:
  case Stmt::Kind::Effect:
  case Stmt::Kind::If:
  case Stmt::Kind::Loop:
  case Stmt::Kind::Block:
  case Stmt::Kind::Break:
  case Stmt::Kind::Continue:
    return true;
  case Stmt::Kind::For:
    if (S.Runs == ForKind::Parallel && rulesOf(Reached).IsOneFor)
      return true;
    return Reached == Stage::Scheduling || (Reached == Stage::Kernel && S.Runs == ForKind::Threads);
  case Stmt::Kind::Barrier:
    return Reached == Stage::Scheduling || Reached == Stage::Kernel;
  case Stmt::Kind::Return:
    return Reached == Stage::Scheduling || Reached == Stage::Routine;
  case Stmt::Kind::Exit:
    return !isFinal(Reached);
  case Stmt::Kind::Obstacle:
  case Stmt::Kind::Call:
    return Reached == Stage::Lowered;
  }
  llvm_unreachable("not a statement");
}

static bool hasTest(const Stmt &S) { return S.is(Stmt::Kind::If) || S.is(Stmt::Kind::Loop); }

static bool hasOperands(const Stmt &S) {
  bool NeedsTarget = S.is(Stmt::Kind::Assign) || S.is(Stmt::Kind::For);
  bool NeedsValue = NeedsTarget || hasTest(S) || S.writesMemory() || S.is(Stmt::Kind::Effect);
  return NeedsTarget == (S.Target != nullptr) && S.writesMemory() == (S.Place != nullptr) &&
         NeedsValue == (S.Value != nullptr);
}

static StringRef findMalformed(const LoopIR &IR, const Stmt &S) {
  if (!hasOperands(S))
    return "a statement with the wrong operands";
  if (S.Target && S.Target->Role != Var::Kind::Local)
    return "an assignment to an argument";
  if (S.is(Stmt::Kind::Assign) && S.Target->Ty != S.Value->Ty)
    return "an assignment of another type";
  if (S.Place && !S.Place->is(Op::Load))
    return "a store to something that is no place";
  if (S.is(Stmt::Kind::Store) && S.Place->Ty != S.Value->Ty)
    return "a store of another type";
  if (hasTest(S) && S.Value->Ty != Type::Bool)
    return "a condition that is not a truth value";
  if (S.is(Stmt::Kind::Effect) && !isCallWith(S.Value, IntrinsicInfo::HasEffects))
    return "an effect that has none";
  if (S.is(Stmt::Kind::Exit) && S.ExitIndex >= IR.Exits.size())
    return "an exit without a reason";
  return {};
}

static StringRef findMisplaced(const Stmt &S, Stage Reached) {
  if (!isAllowed(S, Reached))
    return "a statement that this stage does not allow";
  Rules Demands = rulesOf(Reached);
  StringRef Found;
  auto Check = [&](const Expr *E) {
    if (E->is(Op::Read) && E->Variable->Role == Var::Kind::Symbol)
      Found = "a read of an analysis's symbol";
    else if (E->is(Op::Load) && Demands.Resolves && !E->Mem)
      Found = "an access without a memory";
    else if (E->is(Op::Load) && Demands.Numbers && E->Mem->holdsProgramData() && !E->Access.Number)
      Found = "an access without a number";
  };
  walkOperands(S, Check);
  if (S.Place)
    Check(S.Place);
  return Found;
}

static std::optional<IRFault> findUndefinedRead(const LoopIR &IR, ArrayRef<Stmt> Body,
                                                Stage Reached) {
  // Until a back end has started the reductions, their variables are given.
  DenseSet<const Var *> Given;
  if (!isFinal(Reached)) {
    Given.insert_range(IR.liveOut());
    Given.insert(IR.Position);
  }
  std::optional<IRFault> Found;
  walkUndefinedReads(Body, [&](Var *V, const Stmt &Reader) {
    if (!Found && !V->MayBeUninitialized && !Given.contains(V))
      Found = IRFault{"a read of '" + V->Name + "' before any assignment", &Reader};
  });
  return Found;
}

/// The first jump in \p List whose target is not around it. \p Around has the outer statements.
static const Stmt *findStrayJump(ArrayRef<Stmt> List, SmallVectorImpl<const Stmt *> &Around) {
  for (const Stmt &S : List) {
    auto IsTarget = [&](const Stmt *Outer) {
      return Outer->Label == S.Label &&
             (Outer->isLoop() || (Outer->is(Stmt::Kind::Block) && S.is(Stmt::Kind::Break)));
    };
    if (S.isJump() && none_of(Around, IsTarget))
      return &S;
    Around.push_back(&S);
    for (const Stmts *Inner : {&S.Body, &S.Other})
      if (const Stmt *Found = findStrayJump(*Inner, Around))
        return Found;
    Around.pop_back();
  }
  return nullptr;
}

/// Whether \p E may differ between the threads of a group, even if its operands do not.
static bool differsByThread(const Expr *E) {
  return E->calls(Intrinsic::LocalId) || E->calls(Intrinsic::LaneIndex) ||
         isCallWith(E, IntrinsicInfo::HasEffects);
}

static const Stmt *findDivergentBarrier(ArrayRef<Stmt> Body) {
  if (!findStmt(Body, waitsForGroup))
    return nullptr;
  DenseSet<const Stmt *> OverThreads;
  walk(Body, [&](const Stmt &S) {
    if (S.is(Stmt::Kind::For) && S.Runs != ForKind::Serial)
      OverThreads.insert(&S);
  });
  Taint Divergent(Body, differsByThread, std::move(OverThreads));
  return findStmt(Body, [&](const Stmt &S) { return Divergent.controls(S) && waitsForGroup(S); });
}

std::optional<IRFault> verify(const LoopIR &IR, ArrayRef<Stmt> Body, Stage Reached) {
  StringRef Text;
  if (const Stmt *At = findStmt(Body, [&](const Stmt &S) {
        return !(Text = findMalformed(IR, S)).empty() ||
               !(Text = findMisplaced(S, Reached)).empty();
      }))
    return IRFault{Text.str(), hasOperands(*At) ? At : nullptr};
  SmallVector<const Stmt *> Around;
  if (const Stmt *At = findStrayJump(Body, Around))
    return IRFault{"a jump without a target", At};
  Rules Demands = rulesOf(Reached);
  if (Demands.IsOneFor && (Body.size() != 1 || !Body[0].isGridLevel()))
    return IRFault{"a body that is not one parallel loop"};
  if (const Stmt *At = findDivergentBarrier(Body))
    return IRFault{"a barrier that only some threads may reach", At};
  return Demands.Defines ? findUndefinedRead(IR, Body, Reached) : std::nullopt;
}

} // namespace parloop
