// A variable is known where the pattern has computed it. A statement is in doubt where a condition
// that is not known decides whether it runs: the pattern then runs it, but trusts none of its
// writes, and afterwards forgets what it has assigned.
#include "compiler/transforms/parallelize/Patterns.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Polynomial.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {
namespace {

class Slicer {
public:
  Slicer(Builder &B, const Trace &T, const Memory *Array, unsigned Granule)
      : B(B), T(T), Array(Array), Granule(Granule) {
    for (const Event &E : T.Events)
      if (E.Is == Event::Kind::Access && E.Place->Mem == Array)
        Offsets[{E.By, E.Place}] = E.Value;
  }

  std::optional<Stmts> run(ArrayRef<Stmt> Scope) {
    for (;;) {
      Known.clear();
      Pending.clear();
      HasChanged = HasFailed = HasWritten = false;
      Stmts Body = {Stmt::block(End, visit(Scope))};
      if (HasChanged)
        continue;
      removeDeadCode(Body, {}, 0);
      return HasFailed ? std::nullopt : std::optional(std::move(Body));
    }
  }

private:
  /// A loop or a block around the current statement.
  struct Target {
    unsigned Label, Doubts;
    bool IsLoop;
    /// What is known at all the jumps to it so far.
    std::optional<VarSet> AtBreak = {}, AtContinue = {};
  };

  /// It grows with each thing that may keep the current statement from running.
  unsigned doubts() const { return Depth + Pending.size(); }

  // A device may round floats otherwise than the host.
  bool isKnown(const Expr *E) const {
    return !contains(E, [&](const Expr *Part) {
      return !Part->Invariant && (Part->is(Op::Load) || Part->is(Op::Object) || isFloat(Part->Ty) ||
                                  (Part->is(Op::Read) && !Known.test(Part->Variable->Id)));
    });
  }

  void forget(ArrayRef<Stmt> List) {
    for (const Var *V : assignedIn(List))
      Known.reset(V->Id);
  }

  static void meet(std::optional<VarSet> &Into, const VarSet &Other) {
    Into = Into ? *Into & Other : Other;
  }

  /// A value of the trace in terms of the passes of loops, where what is not known may cancel out,
  /// as in `x - first` or `end - begin`.
  const Expr *byPasses(const Expr *E) const {
    return B.rewrite(E, [&](const Expr *Part) {
      const Var *V = Part->Variable;
      if (V && V->Role == Var::Kind::Symbol && V->Definition)
        return byPasses(V->Definition);
      if (Var *Pass = Passes.lookup(V))
        return B.read(Pass);
      bool IsSum = Part->is(Op::Add) || Part->is(Op::Sub) || Part->is(Op::Distance);
      return IsSum && isInteger(Part->Ty) ? Polynomial::exact(Part).toExpr(B, Part->Ty) : Part;
    });
  }

  /// Whether \p Loop has another pass, if the distance between its bounds says so.
  const Expr *testByPasses(const LoopSummary &Loop) const {
    const Counting &C = *Loop.Counts;
    if (!C.Step->is(Op::Const) || sizeOf(C.Start->Ty) > sizeOf(C.Bound->Ty))
      return nullptr;
    Type Ty = integerType(std::max(sizeOf(C.Bound->Ty), 4U), true);
    const Expr *Span =
        B.convert(byPasses(B.wrapping(Op::Sub, B.convert(C.Bound, Ty), C.Start)), Type::I64);
    const Expr *Gone = B.binary(Op::Mul, B.convert(B.read(Passes.at(Loop.Iteration)), Type::I64),
                                C.Step->signedValue());
    constexpr Op Relations[] = {Op::Lt, Op::Le, Op::Gt, Op::Ge, Op::Ne};
    return B.binary(Relations[to_underlying(C.Relation)], Gone, Span);
  }

  void touch(const Expr *Place, bool Writes, Stmts &Out) {
    const Expr *Offset = Place->operand(0), *Traced = Offsets.lookup({Current, Place});
    if (!isKnown(Offset) && Traced)
      Offset = byPasses(Traced);
    HasFailed |= !isKnown(Offset);
    Out.push_back(Stmt::effect(
        B.call(Intrinsic::Touch,
               {Offset, B.constant(Type::U32, sizeOf(Place->Ty) / Granule), B.boolean(Writes)})));
  }

  void read(const Expr *E, Stmts &Out) {
    if (!E->HasLoad)
      return;
    if (E->is(Op::Select) && isKnown(E->operand(0))) {
      Stmt &Choice = Out.emplace_back(Stmt::branch(E->operand(0), {}));
      read(E->operand(1), Choice.Body);
      return read(E->operand(2), Choice.Other);
    }
    for (const Expr *Operand : E->Operands)
      read(Operand, Out);
    if (E->Mem == Array)
      touch(E, false, Out);
  }

  void write(const Expr *Place, Stmts &Out) {
    if (Deferred.contains(Place->Canonical))
      return;
    if (doubts() != 0) {
      HasFailed |= !HasWritten;
      touch(Place, false, Out);
    }
    HasWritten = true;
    touch(Place, true, Out);
  }

  /// The places that \p List writes whichever way it goes.
  SetVector<const Expr *> sureWrites(ArrayRef<Stmt> List) const {
    SetVector<const Expr *> Places;
    for (const Stmt &S : List.take_until([](const Stmt &Own) { return findEscape(Own); })) {
      if (S.Place && S.Place->Mem == Array)
        Places.insert(S.Place->Canonical);
      if (!S.is(Stmt::Kind::If) || S.Other.empty())
        continue;
      SetVector<const Expr *> Otherwise = sureWrites(S.Other);
      for (const Expr *Place : sureWrites(S.Body))
        if (Otherwise.contains(Place))
          Places.insert(Place);
    }
    return Places;
  }

  void branch(const Stmt &S, Stmts &Out) {
    VarSet Before = Known;
    if (isKnown(S.Value)) {
      Stmts Then = visit(S.Body);
      std::swap(Known, Before);
      Out.push_back(Stmt::branch(S.Value, std::move(Then), visit(S.Other)));
      Known &= Before;
      return;
    }
    forget(S);
    SetVector<const Expr *> Both = sureWrites(S);
    Both.remove_if([&](const Expr *Place) {
      return !isKnown(Place->operand(0)) || !Deferred.insert(Place).second;
    });
    Known = Before;
    ++Depth;
    for (const Stmts *Side : {&S.Body, &S.Other}) {
      append(Out, visit(*Side));
      Known = Before;
      forget(Side == &S.Body ? ArrayRef(S.Body) : ArrayRef(S));
    }
    --Depth;
    for (const Expr *Place : Both) {
      Deferred.erase(Place);
      Current = nullptr;
      write(Place, Out);
    }
  }

  void jump(const Stmt &S, Stmts &Out) {
    auto *To =
        find_if(Around, [&](const Target &Own) { return S.isJump() && Own.Label == S.Label; });
    bool Leaves = To == Around.end();
    if (doubts() == (Leaves ? 0 : To->Doubts)) {
      if (!Leaves)
        meet(S.is(Stmt::Kind::Break) ? To->AtBreak : To->AtContinue, Known);
      return Out.push_back(Leaves ? Stmt::jump(Stmt::Kind::Break, End) : S);
    }
    // After an exit, nothing matters.
    if (!S.isJump())
      return;
    Pending.insert({Leaves ? End : S.Label, !Leaves && S.is(Stmt::Kind::Continue)});
    for (const Target *Left = Leaves ? Around.begin() : To + S.is(Stmt::Kind::Continue);
         Left != Around.end(); ++Left)
      HasChanged |= Left->IsLoop && MayEndEarly.insert(Left->Label).second;
  }

  /// Goes on where the jumps of one kind to the innermost target lead, which is after \p List.
  void join(bool Continues, ArrayRef<Stmt> List) {
    const Target &Own = Around.back();
    if (const std::optional<VarSet> &There = Continues ? Own.AtContinue : Own.AtBreak)
      Known &= *There;
    if (Pending.erase({Own.Label, Continues}))
      forget(List);
  }

  /// Whether it ends by its first test, even with values that the original never has there.
  bool isCounted(const Stmt &Loop) const {
    const std::optional<Counting> &Counts = T.Loops.at(Loop.Label).Counts;
    return Counts && Counts->Step->is(Op::Const) && Counts->Relation != abi::Relation::Ne &&
           (Counts->Relation <= abi::Relation::Le ? Counts->Step->signedValue() > 0
                                                  : Counts->Step->signedValue() < 0);
  }

  void loop(const Stmt &S, Stmts &Out) {
    const LoopSummary &Summary = T.Loops.at(S.Label);
    Var *&Counter = Passes[Summary.Iteration];
    Var *Pass = Counter = Counter ? Counter : B.variable("pass", Type::U64);
    Out.push_back(Stmt::assign(Pass, B.constant(Type::U64, 0)));
    Known.set(Pass->Id);
    Known.intersectWithComplement(Lost[S.Label]);
    VarSet AtHead = Known;
    const Expr *Test = isKnown(S.Value) ? S.Value : conjunctsOf(S.Value).front();
    bool IsCut = Test != S.Value || MayEndEarly.contains(S.Label);
    if (const Expr *Other = !isKnown(Test) && Summary.Counts ? testByPasses(Summary) : nullptr)
      Test = Other;
    bool IsFollowed = isKnown(Test) && (isCounted(S) || (!IsCut && doubts() == 0));
    IsCut |= !IsFollowed;
    Depth += IsCut;
    Around.push_back({S.Label, doubts(), true});
    Stmts Body;
    read(S.Value, Body);
    append(Body, visit(S.Body));
    join(/*Continues=*/true, S.Body);
    Stmts Step = visit(S.Other);
    Step.push_back(Stmt::assign(Pass, B.binary(Op::Add, B.read(Pass), 1)));
    HasChanged |= Lost[S.Label] |= AtHead - Known;
    Known = AtHead;
    join(/*Continues=*/false, S);
    Around.pop_back();
    Depth -= IsCut;
    Known.reset(Pass->Id);
    if (IsCut)
      forget(S);
    Stmt Made = Stmt::loop(S.Label, Test, std::move(Body), std::move(Step));
    if (IsFollowed)
      Out.push_back(std::move(Made));
    else
      HasFailed |= findStmt(Made, std::mem_fn(&Stmt::hasSideEffect)) != nullptr;
  }

  Stmts visit(ArrayRef<Stmt> List) {
    Stmts Out;
    for (const Stmt &S : List) {
      Current = &S;
      if (S.is(Stmt::Kind::Loop)) {
        loop(S, Out);
        continue;
      }
      if (S.Value)
        read(S.Value, Out);
      if (S.Place)
        read(S.Place->operand(0), Out);
      if (S.Place && S.Place->Mem == Array) {
        write(S.Place, Out);
      } else if (S.is(Stmt::Kind::Assign) && isKnown(S.Value)) {
        Known.set(S.Target->Id);
        Out.push_back(S);
      } else if (S.is(Stmt::Kind::Assign)) {
        Known.reset(S.Target->Id);
      } else if (S.is(Stmt::Kind::If)) {
        branch(S, Out);
      } else if (S.is(Stmt::Kind::Block)) {
        Around.push_back({S.Label, doubts(), false});
        Out.push_back(Stmt::block(S.Label, visit(S.Body)));
        join(/*Continues=*/false, S);
        Around.pop_back();
      } else if (S.isJump() || S.is(Stmt::Kind::Exit)) {
        jump(S, Out);
      }
    }
    return Out;
  }

  Builder &B;
  const Trace &T;
  const Memory *Array;
  const unsigned Granule, End = B.label();

  DenseMap<std::pair<const Stmt *, const Expr *>, const Expr *> Offsets;
  /// The pattern's counter for each of Trace::Iterations.
  DenseMap<const Var *, Var *> Passes;

  const Stmt *Current = nullptr;
  VarSet Known;
  SmallVector<Target> Around;
  /// How many branches and loops around the current statement are in doubt.
  unsigned Depth = 0;
  /// The jumps that may have been taken: a label, and whether it is a Continue.
  DenseSet<std::pair<unsigned, unsigned>> Pending;
  /// Places that both sides of the current branch write, so that the pattern does so after it.
  DenseSet<const Expr *> Deferred;
  bool HasFailed = false, HasWritten = false;

  // What one round has found out about loops, for the next.
  DenseMap<unsigned, VarSet> Lost;
  DenseSet<unsigned> MayEndEarly;
  bool HasChanged = false;
};

} // namespace

std::optional<Stmts> findPattern(Builder &B, const Trace &T, ArrayRef<Stmt> Scope,
                                 const Memory *Array, unsigned Granule) {
  return Slicer(B, T, Array, Granule).run(Scope);
}

} // namespace parloop
