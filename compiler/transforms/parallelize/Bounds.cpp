#include "compiler/transforms/parallelize/Bounds.h"

#include "compiler/analysis/Inductions.h"
#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Polynomial.h"
#include "compiler/analysis/Symbolic.h"
#include "compiler/transforms/simplify/PromoteScalars.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

/// The passes of a loop in the test that the host follows, and of all such loops together.
static constexpr unsigned MaxPasses = 16, MaxAllPasses = 128;

namespace {

/// One pass of a loop over a string, either at its terminator or before that.
class StringPass : public SymbolicRun {
public:
  StringPass(Builder &B, bool AtEnd) : SymbolicRun(B), AtEnd(AtEnd) {}

  /// Whether it reads one character, and leaves \p Loop just if that is the terminator.
  bool follow(const Stmt &Loop) {
    return runIteration(Loop) && Read && !ReadsMore && jump()->isConst(AtEnd ? Loop.Label : 0);
  }

  const Expr *Read = nullptr;

private:
  const Expr *interpret(const Expr *E) override {
    if (E->is(Op::Load)) {
      ReadsMore |= (Read && !same(Read, E)) || !Path->isConst(1) || isFloat(E->Ty);
      Read = E;
      return AtEnd ? B.constant(E->Ty, 0) : E;
    }
    if ((!E->is(Op::Eq) && !E->is(Op::Ne)) || !E->operand(1)->isConst(0))
      return E;
    const Expr *Tested = E->operand(0);
    while (Tested->is(Op::Convert) && sizeOf(Tested->Ty) >= sizeOf(Tested->operand(0)->Ty))
      Tested = Tested->operand(0);
    return Tested->is(Op::Load) ? B.boolean(E->is(Op::Ne)) : E;
  }

  bool AtEnd, ReadsMore = false;
};

/// Runs the statements that come before the test of the marked loop, as the host would.
class HostRun : public SymbolicRun {
public:
  explicit HostRun(LoopIR &IR)
      : SymbolicRun(IR.B), GivesUp(IR.B.boolean(false)), IR(IR), Exposed(exposedIn(IR.Body)) {}

  /// The values are wrong if this holds.
  const Expr *GivesUp;
  bool ReadsCell = false;

private:
  bool startsUnused(const Var *V) const override {
    return !Exposed.test(V->Id) &&
           none_of(IR.Cells, [V](const Cell &C) { return C.Variable == V; });
  }

  /// Keeps the expressions of later passes small.
  const Expr *named(const Expr *E) {
    return E->Invariant && !E->Operands.empty() ? B.argument("bound", E) : E;
  }

  const Expr *interpret(const Expr *E) override {
    if (!E->is(Op::Load) || !E->operand(0)->Invariant || !Path->Invariant || E->Access.IsAtomic)
      return E;
    // What lies past the end of an array may be written. So a read that does not happen goes where
    // the last one did.
    const Expr *Address = B.convert(E->operand(0), Type::U64),
               *&Last = LastAddresses[E->Access.Where.Begin];
    Last = named(B.select(Path, Address, Last ? Last : B.constant(Type::U64, 0)));
    const Expr *Loaded = Path->isConst(1) ? loadOnHost(B, E->Ty, E->operand(0))
                                          : B.argument(nameAt(E->operand(0)),
                                                       B.load(E->Ty, B.convert(Last, Type::Ptr)));
    ReadsCell |= any_of(IR.Cells, [&](const Cell &C) { return C.Loaded == Loaded; });
    return Loaded;
  }

  bool measureString(const Stmt &Loop) {
    StringPass Pass(B, /*AtEnd=*/false), Last(B, /*AtEnd=*/true);
    if (!Path->isConst(1) || !GivesUp->isConst(0) || !Pass.follow(Loop))
      return false;
    const Expr *Address = Pass.Read->operand(0);
    auto Narrows = [](const Expr *E) {
      return sizeOf(E->Ty) < 4 || (E->is(Op::Convert) && sizeOf(E->Ty) < sizeOf(E->operand(0)->Ty));
    };
    unsigned Size = sizeOf(Pass.Read->Ty);
    const Expr *Start = evaluate(Address);
    if (!Start->Invariant || Address->HasLoad || Pass.Read->Access.IsAtomic ||
        contains(Address, Narrows) ||
        (Polynomial::likely(Pass.evaluate(Address)) - Polynomial::likely(Address)).asInteger() !=
            Size)
      return false;
    const Expr *Length = B.argument("length", B.hostValue(Op::Length, Type::U64, Size, Start));

    Last.Values = Values;
    VarSet Needed = exposedIn(Loop);
    for (auto [V, Next] : Pass.Values) {
      if (!V || Next->reads(V))
        continue;
      std::optional<int64_t> Step =
          isInteger(V->Ty) || V->Ty == Type::Ptr
              ? (Polynomial::exact(Next) - Polynomial::exact(B.read(V))).asInteger()
              : std::nullopt;
      if (!Step && Needed.test(V->Id))
        return false;
      Last.Values[V] =
          Step ? inductionAt(B, {valueOf(V), B.constant(integerType(sizeOf(V->Ty), true), *Step)},
                             Length)
               : nullptr;
    }
    // The last pass must make afresh all else that the others have changed.
    SmallVector<Var *> Changed;
    Last.Values.remove_if(
        [&](const auto &Entry) { return !Entry.second && (Changed.push_back(Entry.first), true); });
    if (!Last.follow(Loop) || any_of(Changed, [&](Var *V) { return !Last.Values.contains(V); }))
      return false;
    Values = std::move(Last.Values);
    return true;
  }

  bool unroll(const Stmt &Loop) {
    for (unsigned Pass = 0;; ++Pass) {
      for (auto &[V, Value] : Values)
        Value = V ? named(Value) : Value;
      const Expr *GoesOn = named(goesOn());
      if (GoesOn->isConst(0))
        return true;
      if (!GoesOn->Invariant || !Path->Invariant || ++AllPasses > MaxAllPasses)
        return false;
      if (Pass > MaxPasses && !GoesOn->isConst(1)) {
        GivesUp = named(B.logicalOr(GivesUp, B.logicalAnd(Path, GoesOn)));
        return true;
      }
      auto Iterate = [&] {
        Values[nullptr] = B.constant(Type::U32, 0);
        return runIteration(Loop);
      };
      if (!branch(GoesOn, Iterate, [] { return true; }))
        return false;
    }
  }

  bool runOther(const Stmt &S) override {
    if (S.is(Stmt::Kind::Exit)) {
      GivesUp = B.logicalOr(GivesUp, Path);
      return Path->Invariant;
    }
    if (!S.is(Stmt::Kind::Loop) || (!measureString(S) && !unroll(S)))
      return false;
    arriveAt(S.Label);
    return true;
  }

  LoopIR &IR;
  VarSet Exposed;
  DenseMap<uint64_t, const Expr *> LastAddresses;
  unsigned AllPasses = 0;
};

} // namespace

/// Moves the test of the marked loop from its body to its head. Returns when that is wrong, or
/// null.
static const Expr *evaluateTest(LoopIR &IR) {
  Builder &B = IR.B;
  Stmt &Loop = IR.Body.front();
  auto Test = find_if(Loop.Body, [&](const Stmt &S) { return jumpsTo(S, Loop.Label); });
  if (Test == Loop.Body.end() || !Test->is(Stmt::Kind::If) || !Test->Other.empty() ||
      Test->Body.size() != 1 || !Test->Body[0].is(Stmt::Kind::Break))
    return nullptr;
  ArrayRef<Stmt> Before(Loop.Body.data(), &*Test);
  HostRun Run(IR);
  if (!Run.run(Before) || Run.ReadsCell)
    return nullptr;
  // The last test has no iteration in which to have its effects.
  VarSet Exposed = exposedIn(IR.Body);
  Stmts Assignments;
  for (auto [V, Value] : Run.Values) {
    if (V &&
        (Exposed.test(V->Id) || any_of(IR.Cells, [&](const Cell &C) { return C.Variable == V; })))
      return nullptr;
    if (V)
      Assignments.push_back(Stmt::assign(V, Value, Test->Where));
  }
  Loop.Value = B.logicalNot(Run.evaluate(Test->Value));
  if (Run.ReadsCell)
    return nullptr;
  Loop.Body.insert(Loop.Body.erase(Loop.Body.begin(), Test + 1), Assignments.begin(),
                   Assignments.end());
  cleanUp(IR);
  return Run.GivesUp;
}

/// How many iterations pass \p Test, or null. \p Differ says when the parts of an `||` do not
/// agree.
static const Expr *countOf(LoopIR &IR, const Expr *Test, const Expr *&Differ) {
  Builder &B = IR.B;
  if (Test->is(Op::Not) && Test->operand(0)->is(Op::Select)) {
    ArrayRef<const Expr *> Parts = Test->operand(0)->Operands;
    Test = B.select(Parts[0], B.logicalNot(Parts[1]), B.logicalNot(Parts[2]));
  }
  if (!Test->is(Op::Select)) {
    IR.Body.front().Value = Test;
    return traceLoop(IR).Loops[IR.Label].Count;
  }
  const Expr *First = Test->operand(0), *Second = Test->operand(1), *Otherwise = Test->operand(2);
  if (Second->is(Op::Const)) {
    First = B.logicalNot(First);
    std::swap(Second, Otherwise);
  }
  if (!Otherwise->is(Op::Const))
    return nullptr;
  const Expr *X = countOf(IR, Otherwise->Imm ? B.logicalNot(First) : First, Differ);
  const Expr *Y = X ? countOf(IR, Second, Differ) : nullptr;
  if (!Y)
    return nullptr;
  if (Otherwise->Imm)
    Differ = B.logicalOr(Differ, B.binary(Op::Ne, X, Y));
  return B.argument("count", B.select(B.binary(Op::Lt, X, Y), X, Y));
}

static std::optional<Trace> recount(LoopIR &IR) {
  Builder &B = IR.B;
  const Expr *TooLong = IR.Body.front().Value->isConst(1) ? evaluateTest(IR) : B.boolean(false);
  const Expr *Differ = B.boolean(false), *Test = IR.Body.front().Value;
  const Expr *Count = TooLong ? countOf(IR, Test, Differ) : nullptr;
  if (!Count)
    return std::nullopt;
  Stmt &Loop = IR.Body.front();
  std::string Long = "its bound fails a check, or takes more than " + std::to_string(MaxPasses) +
                     " steps to compute";
  for (auto [Holds, Clause] : {std::pair{TooLong, Long}, {Differ, "its ranges differ in length"}}) {
    if (Holds->isConst(0))
      continue;
    // It takes an iteration to reach the exit.
    Holds = B.argument("gives_up", Holds);
    Count = B.select(Holds, B.constant(Type::U64, 1), Count);
    Loop.Body.insert(Loop.Body.begin(), Stmt::branch(Holds, {IR.exit(Clause, {})}));
  }
  auto Stepped = assignedIn(Loop.Other);
  const auto *Own = find_if(Stepped, [&](Var *V) { return mentions(Test, V); });
  Var *Counter = B.variable(Own == Stepped.end() ? "i" : (*Own)->Name, Type::U64);
  Loop.Value = B.binary(Op::Lt, B.read(Counter), Count);
  Loop.Other.push_back(Stmt::assign(Counter, B.binary(Op::Add, B.read(Counter), 1)));
  const Expr *Zero = B.constant(Type::U64, 0);
  IR.Cells.push_back({.Variable = Counter, .Initial = Zero});
  Trace T = traceLoop(IR);
  IR.Cells.pop_back();
  return T;
}

std::optional<Trace> workOutCount(LoopIR &IR) {
  Stmts Original = IR.Body;
  std::optional<Trace> T = recount(IR);
  if (!T)
    IR.Body = std::move(Original);
  return T;
}

} // namespace parloop
