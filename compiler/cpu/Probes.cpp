// The probes run before the loop, and are cut down to its exits and addresses. FindRanges only
// keeps the range of each access, which is quick and usually enough. ListSpans shows the runtime
// what each iteration touches.
#include "compiler/cpu/Guards.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/Speculation.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop::cpu {

static bool isPaged(const Expr *Place) { return Place->Mem->Space == Memory::Kind::Paged; }

static void walkReads(ArrayRef<Stmt> Body, function_ref<void(const Expr *)> Visit) {
  walkAccesses(Body, [&](const Expr *Place, const Stmt *Writer) {
    if (!Writer && Place->Mem->holdsProgramData())
      Visit(Place);
  });
}

/// Whether its type alone keeps \p Place from reading anything that the loop has written.
static bool isNeverWritten(Context &C, const Expr *Place) {
  abi::AliasClass Own = C.traitsOf(Place).Class;
  return all_of(C.Shapes, [&](const AccessShape *A) {
    abi::AliasClass Other = C.traitsOf(A->Place).Class;
    return !A->writes() || !abi::mayAlias(Own, Other);
  });
}

static void markReadsAfterWrites(Context &C, ArrayRef<Stmt> List, abi::Precedence &Written) {
  using enum abi::Precedence;
  auto Writes = [](const Stmt &S) { return S.writesMemory() && S.Place->Mem->holdsProgramData(); };
  for (const Stmt &S : List) {
    if (S.isLoop() && findStmt(S, Writes))
      Written = std::max(Written, S.isGridLevel() ? OtherLevels : Anything);
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Load) && E->Mem->holdsProgramData())
        C.traitsOf(E).Follows = Written;
    });
    if (Writes(S))
      Written = Anything;
    abi::Precedence Otherwise = Written;
    markReadsAfterWrites(C, S.Body, Written);
    markReadsAfterWrites(C, S.Other, S.is(Stmt::Kind::If) ? Otherwise : Written);
    Written = std::max(Written, Otherwise);
  }
}

/// Whether the launch check is unlikely to tell the iterations' accesses to a memory apart.
static bool needsSpans(Context &C, ArrayRef<AccessShape> Accesses) {
  auto WritesPaged = [](const AccessShape *A) { return A->writes() && isPaged(A->Place); };
  if (isPaged(Accesses[0].Place))
    return any_of(C.Shapes, WritesPaged);
  auto Stores = [](const AccessShape &A) { return A.Does == abi::AccessKind::Write; };
  return any_of(Accesses, Stores) && !all_of(Accesses, [](auto &A) { return A.Linear; });
}

static void chooseAccesses(Context &C) {
  bool Matters = C.Plan.Speculates || C.IR.writesReachableCells() ||
                 any_of(C.Shapes, [](const AccessShape *A) { return A->writes(); });
  for (const auto &[Mem, Accesses] : C.Accesses) {
    bool IsListed = needsSpans(C, Accesses);
    for (const AccessShape &A : Accesses) {
      abi::NativeAccess &Traits = C.traitsOf(A.Place);
      Traits.IsListed = IsListed;
      Traits.HasRange = IsListed || (Matters && (!A.Linear || isPaged(A.Place)));
    }
  }
}

/// Removes the stores, and all that only they need. Private arrays come back as they prove needed.
static Stmts slice(Context &C, const Stmts &Whole) {
  for (DenseSet<const Memory *> Needed = {C.Record};;) {
    Stmts Part = Whole;
    transform(Part, [&](Stmt S, Stmts &Out) {
      if (!S.writesMemory() || Needed.contains(S.Place->Mem))
        Out.push_back(std::move(S));
    });
    removeDeadCode(Part, {}, /*Kept=*/0);
    size_t Before = Needed.size();
    walkAccesses(Part, [&](const Expr *Place, const Stmt *) {
      if (Place->Mem->Space == Memory::Kind::Private)
        Needed.insert(Place->Mem);
    });
    if (Needed.size() == Before)
      return Part;
  }
}

/// If the inner level \p Grid can stop only where a test such as `i != k && j != k` fails, makes it
/// a Loop that skips the iterations which pass.
static void skipToPivot(Builder &B, Stmt Grid, Stmts &Out) {
  auto Stops = [](const Stmt &S) { return S.is(Stmt::Kind::Return); };
  const Stmt *Choice = findStmt(Grid.Body, [&](const Stmt &S) { return findStmt(S.Other, Stops); });
  const Expr *Counter = B.convert(B.read(Grid.Target), Type::I32), *Pivot = nullptr;
  const Expr *Skips =
      B.boolean(Choice && Choice->is(Stmt::Kind::If) && !findStmt(Choice->Body, Stops));
  SetVector<Var *> Assigned = assignedIn(Grid);
  for (const Expr *Test : Choice ? conjunctsOf(Choice->Value) : SmallVector<const Expr *, 2>()) {
    bool IsSimple = isComparison(Test->Code) && Test->operand(1)->is(Op::Read) &&
                    Test->operand(1)->Invariant && Test->operand(0)->Size <= 2 && !Test->HasLoad;
    if (IsSimple && Test->is(Op::Ne) && Test->operand(0) == Counter && !Pivot)
      Pivot = B.convert(B.convert(Test->operand(1), Type::U32), Type::U64);
    else if (IsSimple && none_of(Assigned, [&](const Var *V) { return mentions(Test, V); }))
      Skips = B.logicalAnd(Skips, Test);
    else
      Skips = B.boolean(false);
  }
  auto CountStops = [&](ArrayRef<Stmt> List) {
    unsigned Count = 0;
    walk(List, [&](const Stmt &S) { Count += Stops(S); });
    return Count;
  };
  if (!Pivot || Skips->isConst(0) || CountStops(Grid) != CountStops(Choice->Other))
    return Out.push_back(std::move(Grid));
  auto Number = [&](uint64_t Value) { return B.constant(Type::U64, Value); };
  appendCountedLoop(B, Out, Grid.Target, B.select(Skips, Pivot, Number(0)), Grid.Value,
                    B.select(Skips, Number(1ULL << 32), Number(1)), std::move(Grid.Body));
  Out.back().Label = Grid.Label;
}

static Stmts copyLoop(Context &C) {
  Stmts Body = C.IR.Body;
  stopAtExits(Body, [](unsigned) { return true; });
  if (none_of(C.Plan.Accesses, [](const abi::NativeAccess &A) { return A.HasRange; }))
    transform(Body, [&](Stmt S, Stmts &Out) {
      if (S.isGridLevel() && S.Level != 0)
        return skipToPivot(C.B, std::move(S), Out);
      Out.push_back(std::move(S));
    });
  rangeGrids(C, Body, [](unsigned Level) { return Level == 0; });
  return Body;
}

static const Expr *rangeWord(Context &C, const Expr *Place, size_t Offset) {
  return C.word(C.Record, Type::I64,
                (sizeof(abi::NativeRange) * (Place->Access.Number - 1) + Offset) / 8);
}

/// Has \p Here test that the spans of \p Group ascend. Returns a Bool for use after the loop.
static const Expr *testOrder(Builder &B, const SpanGroup &Group, Stmts &Before, Stmts &Here) {
  Type Ty = Group.Index->Ty;
  uint64_t Widest = 0;
  for (const SpanGroup::Member &Own : Group.Members)
    Widest = std::max<uint64_t>(Widest, sizeOf(Own.Place->Ty));
  Var *Free = B.variable("first_free", Ty), *Falls = B.variable("falls", Type::U32);
  Before.push_back(Stmt::assign(Free, B.constant(Ty, isSigned(Ty) ? minIntN(8 * sizeOf(Ty)) : 0)));
  Before.push_back(Stmt::assign(Falls, B.constant(Type::U32, 0)));
  const Expr *Next = B.wrapping(Op::Add, Group.Index,
                                B.binary(Op::Add, Group.Extra, divideCeil(Widest, Group.Scale)));
  for (const Expr *Wrong :
       {B.binary(Op::Lt, Group.Index, B.read(Free)), B.binary(Op::Lt, Next, Group.Index)})
    Here.push_back(
        Stmt::assign(Falls, B.binary(Op::Or, B.read(Falls), B.convert(Wrong, Type::U32))));
  Here.push_back(Stmt::assign(Free, Next));
  return B.binary(Op::Eq, B.read(Falls), uint64_t{0});
}

static Stmts sliceToRanges(Context &C) {
  Builder &B = C.B;
  Stmts Before, Body = copyLoop(C), After;
  auto Keep = [&](const SpanGroup &Group, const Stmt *Loop, Stmts &Out) {
    Extremes Seen(B, Group, Before, Out);
    bool IsScatter = Loop && Loop->Label == C.IR.Label && any_of(Group.Members, [&](auto &Own) {
                       return C.traitsOf(Own.Place).IsListed && C.shapeOf(Own.Place).writes();
                     });
    const Expr *Ascends = IsScatter ? testOrder(B, Group, Before, Out) : nullptr;
    Stmts Report;
    auto Set = [&](const Expr *Place, size_t Offset, const Expr *Value) {
      Report.push_back(Stmt::store(rangeWord(C, Place, Offset), B.convert(Value, Type::I64)));
    };
    for (const SpanGroup::Member &Own : Group.Members) {
      Set(Own.Place, offsetof(abi::NativeRange, Offset),
          Seen.Whole.offset(B, Own, Seen.Whole.Index));
      Set(Own.Place, offsetof(abi::NativeRange, Size),
          B.binary(Op::Add, Seen.Whole.Extra, sizeOf(Own.Place->Ty)));
      const auto *Leader = find_if(
          Group.Members, [&](const SpanGroup::Member &Other) { return Other.hasBytesOf(Own); });
      if (Ascends)
        Set(Own.Place, offsetof(abi::NativeRange, Series),
            B.select(Ascends, B.constant(Type::U64, Leader->Place->Access.Number),
                     B.constant(Type::U64, 0)));
    }
    After.push_back(Stmt::branch(Seen.Exist, std::move(Report)));
  };
  placeSpans(C, Body, {[&](const Expr *Place) { return C.traitsOf(Place).HasRange; }, Keep});
  append(Before, std::move(Body));
  append(Before, std::move(After));
  return slice(C, Before);
}

static Stmts sliceToSpans(Context &C) {
  Builder &B = C.B;
  Stmts Body = copyLoop(C);
  // FindRanges has found that there are none.
  transform(Body, [](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Return))
      Out.push_back(std::move(S));
  });
  auto List = [&](const SpanGroup &Group, const Stmt *, Stmts &Out) {
    for (const SpanGroup::Member &Own : Group.Members)
      C.visit(Own.Place, Group.offset(B, Own, Group.Index),
              B.binary(Op::Add, Group.Extra, sizeOf(Own.Place->Ty)), Out);
  };
  placeSpans(C, Body,
             {.IsWanted = [&](const Expr *Place) { return C.traitsOf(Place).IsListed; },
              .Emit = List,
              .KeepsIterations = true});
  return slice(C, Body);
}

/// Whether \p Probe needs what it cannot know: a thread's share of a reduction, or by the look of
/// it something that the iteration has stored.
static bool isBlind(Context &C, ArrayRef<Stmt> Probe) {
  DenseSet<const Var *> Accumulators = C.IR.accumulators();
  return findStmt(Probe, [&](const Stmt &S) {
    bool Found = false;
    walkOperands(S, [&](const Expr *E) {
      Found |= Accumulators.contains(E->Variable) ||
               (E->is(Op::Load) && E->Mem->Space == Memory::Kind::Host && C.isWritten(E->Mem) &&
                C.shapeOf(E).Indirect && C.traitsOf(E).Follows == abi::Precedence::Anything);
    });
    return Found;
  });
}

/// Without branches, the innermost \p Loop can use vectors. So it only notes its exits.
static void postponeExits(Context &C, Stmt Loop, Stmts &Out) {
  Builder &B = C.B;
  Var *Taken = B.variable("exits", Type::U32);
  const Expr *TestsPlain =
      B.convert(C.word(C.Task, Type::U64, offsetof(abi::Task, MayExitPlainly) / 8), Type::Bool);
  Stmts After;
  transform(Loop.Body, [&](Stmt S, Stmts &Inside) {
    if (!S.is(Stmt::Kind::If) || S.Body.size() != 1 || !S.Body[0].is(Stmt::Kind::Return) ||
        !S.Other.empty() || After.size() == 32)
      return Inside.push_back(std::move(S));
    const Expr *Bit = B.constant(Type::U32, 1U << After.size());
    Stmt Note = Stmt::assign(
        Taken, B.binary(Op::Or, B.read(Taken), B.select(S.Value, Bit, B.constant(Type::U32, 0))));
    bool IsPlain = C.Loop.PlainExits.contains(S.Body[0].Stop - abi::FirstExit);
    Inside.push_back(IsPlain ? Stmt::branch(TestsPlain, {Note}) : Note);
    After.push_back(
        Stmt::branch(B.convert(B.binary(Op::And, B.read(Taken), Bit), Type::Bool), S.Body));
  });
  if (!After.empty())
    Out.push_back(Stmt::assign(Taken, B.constant(Type::U32, 0)));
  Out.push_back(std::move(Loop));
  append(Out, std::move(After));
}

static void restrictFloats(Context &C, ArrayRef<Stmt> Probe) {
  walk(Probe, [&](const Stmt &S) {
    C.Floats.ExactSums.insert(S.Target);
    walkOperands(S, [&](const Expr *E) {
      C.Floats.MayFuse &= !E->calls(Intrinsic::MulAdd);
      if (isFloat(E->Ty))
        C.Floats.FastMath.clear();
    });
  });
}

/// Makes \p Probe safe beyond an exit, and where the loop would have changed what it reads.
static void confine(Context &C, Stmts &Probe, bool MayBeMisled) {
  harden(C.B, Probe);
  Stmts Before;
  auto IsIndirect = [&](const Expr *Place) {
    return C.traitsOf(Place).IsConfined = C.shapeOf(Place).Indirect;
  };
  auto Compare = [&](const SpanGroup &Group, const Stmt *, Stmts &Out) {
    compareWithWindows(C, Group, &Before, Out);
  };
  placeSpans(C, Probe,
             {.IsWanted = IsIndirect, .Emit = Compare, .MayWrap = true, .JoinsRepeats = true});
  pollInLoops(C, Probe, /*UsesFuel=*/MayBeMisled);
  Probe.insert(Probe.begin(), Before.begin(), Before.end());
}

void buildProbes(Context &C) {
  C.FindRanges.Reached = C.ListSpans.Reached = Stage::Routine;
  if (!C.NeedsChecks)
    return;
  abi::Precedence Written = abi::Precedence::Nothing;
  markReadsAfterWrites(C, C.IR.loop().Body, Written);
  chooseAccesses(C);
  Stmts Ranges = sliceToRanges(C);
  if (Ranges.empty() || isBlind(C, Ranges))
    return;
  C.FindRanges.Body = std::move(Ranges);
  if (any_of(C.Plan.Accesses, [](const abi::NativeAccess &A) { return A.IsListed; }))
    C.ListSpans.Body = sliceToSpans(C);

  // Whether the range of an unbounded read takes in such a cell depends on where the stack lies.
  bool MayBeMisled = C.IR.writesReachableCells();
  for (Routine *Probe : {&C.FindRanges, &C.ListSpans}) {
    restrictFloats(C, Probe->Body);
    walkReads(Probe->Body, [&](const Expr *Place) {
      C.traitsOf(Place).IsProbed = true;
      MayBeMisled |= !isNeverWritten(C, Place);
    });
  }
  transform(C.FindRanges.Body, [&](Stmt S, Stmts &Out) {
    // The runtime keeps the ranges of the marked loop short.
    if (S.isLoop() && !hasLoop(S.Body) && !findEscape(S) &&
        (S.Label == C.IR.Label || endsSoon(C, S)))
      return postponeExits(C, std::move(S), Out);
    Out.push_back(std::move(S));
  });
  estimateProbeCosts(C);
  // ListSpans reads only what FindRanges has read.
  if (MayBeMisled || C.IR.speculates()) {
    confine(C, C.FindRanges.Body, MayBeMisled);
    harden(C.B, C.ListSpans.Body);
  }
}

} // namespace parloop::cpu
