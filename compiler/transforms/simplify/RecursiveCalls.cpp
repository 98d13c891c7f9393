#include "compiler/transforms/simplify/RecursiveCalls.h"

#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

/// In nodes of expressions. A call that is made after all has worked it out twice.
static constexpr unsigned LongestBaseCase = 60;

/// The offset of the access \p E in the object that \p Pointer points to, if it is fixed.
static std::optional<int64_t> offsetIn(const Expr *E, const Var *Pointer) {
  if (!E || !E->is(Op::Load))
    return std::nullopt;
  auto [Root, Offset] = splitConstantOffset(E->operand(0));
  return Root->reads(Pointer) ? std::optional(Offset) : std::nullopt;
}

void simplifyBody(LoopIR &IR, const Recursion &R, Stmts &Body) {
  auto IsArgument = [&](const Expr *Load) {
    return any_of(R.Parameters, [&](const Var *P) { return offsetIn(Load, P).has_value(); });
  };
  for (hash_code Before = 0; Before != fingerprint(Body);) {
    Before = fingerprint(Body);
    tidyControl(IR.B, Body);
    splitObjects(IR.B, Body);
    propagateValues(IR.B, Body, IsArgument);
    removeDeadCode(Body, {}, IR.Label);
  }
}

Stmts hoistFixedArguments(const Recursion &R, Stmts &Body) {
  DenseMap<const Var *, unsigned> Assignments;
  walk(Body, [&](const Stmt &S) { ++Assignments[S.Target]; });
  Stmts Fixed;
  for (const Var *Parameter : R.Parameters)
    for (auto Read = Body.begin(); Read != Body.end();) {
      std::optional<int64_t> Offset = offsetIn(Read->Value, Parameter);
      const Var *V = Read->Target;
      auto Passes = [&](const Stmt &S) { return offsetIn(S.Place, Parameter) == Offset; };
      if (!Offset || !V || Assignments.lookup(V) != 1 ||
          findStmt(Body, [&](const Stmt &S) { return Passes(S) && !S.Value->reads(V); })) {
        ++Read;
        continue;
      }
      Fixed.push_back(std::move(*Read));
      Body.erase(Read);
      transform(Body, [&](Stmt S, Stmts &Out) {
        if (!Passes(S))
          Out.push_back(std::move(S));
      });
      Read = Body.begin();
    }
  return Fixed;
}

namespace {

class TailFinder {
public:
  TailFinder(Builder &B, const Recursion &R) : B(B), R(R) {}

  void visit(ArrayRef<Stmt> List) {
    for (Path.push_back({List}); Path.back().At < List.size(); ++Path.back().At) {
      const Stmt &S = *Path.back();
      if (const Expr *Addend = nullptr; calls(S, R) && onlyReturns(Path, Addend))
        Found[&S] = Addend;
      visit(S.Body);
      visit(S.Other);
    }
    Path.pop_back();
  }

  TailCalls Found;

private:
  /// A statement, and the list that it is in.
  struct Cursor {
    ArrayRef<Stmt> List;
    size_t At = 0;

    const Stmt &operator*() const { return List[At]; }
  };

  /// What \p Sum adds to the result of the call, or null.
  const Expr *addendIn(const Expr *Sum) {
    if (offsetIn(Sum, R.Result) == 0)
      return B.constant(Sum->Ty, 0);
    if (!isInteger(Sum->Ty) || (!Sum->is(Op::Add) && !Sum->is(Op::Sub)))
      return nullptr;
    unsigned Side = Sum->is(Op::Add) && !Sum->operand(0)->HasLoad;
    const Expr *Inner = addendIn(Sum->operand(Side)), *Term = Sum->operand(1 - Side);
    // The term is now worked out before the call.
    bool MayMove = !Term->HasLoad &&
                   !contains(Term, [](const Expr *E) { return E->is(Op::Div) || E->is(Op::Rem); });
    return Inner && MayMove ? B.wrapping(Sum->Code, Inner, Term) : nullptr;
  }

  /// Follows the statements after the end of \p Way.
  bool onlyReturns(SmallVector<Cursor> Way, const Expr *&Addend) {
    DenseMap<const Var *, const Expr *> Values;
    for (unsigned Stores = 0;;) {
      if (++Way.back().At == Way.back().List.size()) {
        Way.pop_back();
        if (Way.empty() || (*Way.back()).isLoop())
          return Way.empty() && (!Addend || Stores == 1);
        continue;
      }
      const Stmt &S = *Way.back();
      if (S.is(Stmt::Kind::Break)) {
        do
          Way.pop_back();
        while ((*Way.back()).Label != S.Label);
        continue;
      }
      if (!S.is(Stmt::Kind::Assign) && !offsetIn(S.Place, R.Result))
        return false;
      const Expr *Value =
          B.rewrite(S.Value, [&](const Expr *E) { return Values.lookup_or(E->Variable, E); });
      if (Value->Size > LongestBaseCase)
        return false;
      if (S.Target) {
        Values[S.Target] = Value;
        continue;
      }
      ++Stores;
      if (offsetIn(Value, R.Result) != offsetIn(S.Place, R.Result) &&
          (offsetIn(S.Place, R.Result) != 0 || !(Addend = addendIn(Value))))
        return false;
    }
  }

  Builder &B;
  const Recursion &R;
  SmallVector<Cursor> Path;
};

} // namespace

TailCalls findTailCalls(Builder &B, const Recursion &R, ArrayRef<Stmt> Body) {
  TailFinder Finder(B, R);
  Finder.visit(Body);
  return std::move(Finder.Found);
}

/// Copies \p List, but leaves for \p Label where a call may follow something that cannot be done
/// twice.
static Stmts cutAtCalls(const Recursion &R, ArrayRef<Stmt> List, bool CallsFollow, unsigned Label) {
  auto HasCall = [&](ArrayRef<Stmt> Some) {
    return findStmt(Some, [&](const Stmt &S) { return calls(S, R); });
  };
  Stmts Out;
  for (auto [Position, S] : enumerate(List)) {
    bool Later = CallsFollow || HasCall(List.drop_front(Position + 1));
    if (S.isLoop() && HasCall(S) && !S.Value->is(Op::Const)) {
      Out.push_back(Stmt::branch(S.Value, {Stmt::jump(Stmt::Kind::Break, Label)}));
      continue;
    }
    if ((S.isLoop() || S.hasSideEffect()) && (Later || HasCall(S))) {
      Out.push_back(Stmt::jump(Stmt::Kind::Break, Label));
      break;
    }
    Stmt &Copy = Out.emplace_back(S);
    Copy.Body = cutAtCalls(R, S.Body, Later, Label);
    Copy.Other = cutAtCalls(R, S.Other, Later, Label);
  }
  return Out;
}

Stmt tryBaseCase(Builder &B, const Recursion &R, Stmts BaseCase, Stmt Otherwise) {
  DenseMap<const Var *, const Expr *> Variables;
  DenseMap<unsigned, unsigned> Labels;
  for (const Var *V : assignedIn(BaseCase))
    Variables[V] = B.read(B.variable(V->Name, V->Ty));
  rewriteExprs(B, BaseCase, [&](const Expr *E) { return Variables.lookup_or(E->Variable, E); });
  walk(BaseCase, [&](Stmt &S) {
    if (S.Target)
      S.Target = Variables[S.Target]->Variable;
    if (S.is(Stmt::Kind::Block))
      Labels[S.Label] = B.label();
    S.Label = Labels.lookup_or(S.Label, S.Label);
  });
  transform(BaseCase,
            [&](Stmt S, Stmts &Out) { Out.push_back(calls(S, R) ? Otherwise : std::move(S)); });
  return Stmt::block(B.label(), std::move(BaseCase));
}

Stmts findBaseCase(LoopIR &IR, const Recursion &R, ArrayRef<Stmt> Body) {
  Builder &B = IR.B;
  unsigned Calls = B.label(), Done = B.label();
  Stmts Tried = cutAtCalls(R, Body, /*CallsFollow=*/false, Calls);
  Tried.push_back(Stmt::jump(Stmt::Kind::Break, Done));
  Stmt Call = {.Is = Stmt::Kind::Call, .Label = R.Label};
  Stmts Peeled = {Stmt::block(Done, {Stmt::block(Calls, std::move(Tried)), Call})};
  tidyControl(B, Peeled);
  removeDeadCode(Peeled, {}, IR.Label);
  unsigned Size = 0;
  bool UsesObjects = false;
  walk(Peeled, [&](const Stmt &S) {
    walkOperands(S, [&](const Expr *E) {
      ++Size;
      UsesObjects |= E->is(Op::Object);
    });
  });
  return Size > LongestBaseCase || UsesObjects || hasLoop(Peeled) ? Stmts{Call} : Peeled;
}

} // namespace parloop
