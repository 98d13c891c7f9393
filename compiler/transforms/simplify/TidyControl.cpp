#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

/// Past this many early returns in a row, the rest stay jumps rather than nest further.
static constexpr unsigned MaxAddedNesting = 12;
static constexpr unsigned MaxTestSize = 40;

static bool endsWith(ArrayRef<Stmt> List, Stmt::Kind Is, unsigned Label) {
  if (List.empty())
    return false;
  const Stmt &Last = List.back();
  if (Last.is(Stmt::Kind::If))
    return endsWith(Last.Body, Is, Label) || endsWith(Last.Other, Is, Label);
  return Last.is(Is) && Last.Label == Label;
}

/// Removes jumps to the end of \p List: `if (c) { A; jump; } B` becomes `if (c) A else B`.
static void removeJumpsToEnd(Stmts &List, Stmt::Kind Is, unsigned Label, unsigned Depth = 0) {
  auto Leaves = [&](const Stmts &Side) { return !fallsThrough(Side) && endsWith(Side, Is, Label); };
  auto Early = find_if(List, [&](const Stmt &S) {
    return S.is(Stmt::Kind::If) && (Leaves(S.Body) || Leaves(S.Other));
  });
  if (Early != List.end() && Early + 1 != List.end() && Depth++ < MaxAddedNesting) {
    Stmts &GoesOn = Leaves(Early->Body) ? Early->Other : Early->Body;
    std::move(Early + 1, List.end(), std::back_inserter(GoesOn));
    List.erase(Early + 1, List.end());
  }
  if (List.empty())
    return;
  Stmt &Last = List.back();
  if (Last.is(Is) && Last.Label == Label) {
    List.pop_back();
  } else if (Last.is(Stmt::Kind::If) || Last.is(Stmt::Kind::Block)) {
    removeJumpsToEnd(Last.Body, Is, Label, Depth);
    removeJumpsToEnd(Last.Other, Is, Label, Depth);
  }
}

/// Whether \p List only works out the value of one variable. Longer lists are accepted for a
/// pointer, since the objects that it may point to stay in memory until the branch is a Select.
static bool givesOneValue(ArrayRef<Stmt> List) {
  if (List.empty() || !List.back().is(Stmt::Kind::Assign) || List.back().Target->IsUser ||
      List.back().Value->Size >= 100 || List.size() > (List.back().Target->Ty == Type::Ptr ? 8 : 1))
    return false;
  return all_of(List.drop_back(),
                [](const Stmt &S) { return S.is(Stmt::Kind::Assign) && S.Target->IsTemporary; });
}

static void appendSelection(Builder &B, const Stmt &S, Stmts &Out) {
  Var *Target = S.Body.back().Target;
  const Expr *Condition = S.Value;
  // A selected pointer is propagated to its uses, which needs a condition that nothing changes.
  if (Target->Ty == Type::Ptr && !Condition->Invariant) {
    Var *Chosen = B.variable("first", Type::Bool);
    Chosen->IsTemporary = true;
    Out.push_back(Stmt::assign(Chosen, Condition, S.Where));
    Condition = B.read(Chosen);
  }
  for (auto [Side, Taken] : {std::pair{&S.Body, Condition}, {&S.Other, B.logicalNot(Condition)}})
    for (const Stmt &Step : ArrayRef(*Side).drop_back()) {
      Type Ty = Step.Value->Ty;
      const Expr *Unused = Ty == Type::Bool ? B.boolean(false) : B.unused(Ty);
      Out.push_back(Stmt::assign(Step.Target, B.select(Taken, Step.Value, Unused), Step.Where));
    }
  Out.push_back(Stmt::assign(Target, B.select(Condition, S.Body.back().Value, S.Other.back().Value),
                             S.Where));
}

static void tidyBranch(Builder &B, Stmt S, Stmts &Out) {
  if (S.Value->is(Op::Const))
    return append(Out, std::move(S.Value->Imm ? S.Body : S.Other));
  if (S.Body.empty()) {
    std::swap(S.Body, S.Other);
    S.Value = B.logicalNot(S.Value);
  }
  if (S.Body.empty())
    return;
  if (givesOneValue(S.Body) && givesOneValue(S.Other) &&
      S.Body.back().Target == S.Other.back().Target)
    return appendSelection(B, S, Out);
  // What does not exit goes on after the branch, where it is no longer conditional.
  auto Exits = [](const Stmts &Side) { return Side.size() == 1 && Side[0].is(Stmt::Kind::Exit); };
  if (Exits(S.Other)) {
    std::swap(S.Body, S.Other);
    S.Value = B.logicalNot(S.Value);
  }
  Stmts Rest = Exits(S.Body) ? std::exchange(S.Other, {}) : Stmts();
  Out.push_back(std::move(S));
  append(Out, std::move(Rest));
}

static bool breaksFrom(ArrayRef<Stmt> List, unsigned Label) {
  return findStmt(List,
                  [Label](const Stmt &S) { return S.is(Stmt::Kind::Break) && S.Label == Label; });
}

static void tidyLoop(Builder &B, Stmt S, Stmts &Out) {
  auto Ends = [&](const Stmts &List) {
    return List.size() == 1 && List[0].is(Stmt::Kind::Break) && List[0].Label == S.Label;
  };
  Stmts After;
  auto Test = find_if(S.Body, [](const Stmt &Step) {
    return !Step.is(Stmt::Kind::Assign) || Step.Target->IsUser || mentions(Step.Value, Step.Target);
  });
  if (S.is(Stmt::Kind::Loop) && S.Value->isConst(1) && Test != S.Body.end() &&
      Test->is(Stmt::Kind::If) && Ends(Test->Body) && Test->Other.empty()) {
    // The temporaries of a test such as `j <= std::min(y + 1, last)` go into it.
    const Expr *Stops = Test->Value;
    ArrayRef<Stmt> Temporaries(S.Body.data(), &*Test);
    for (const Stmt &Step : reverse(Temporaries))
      Stops = Stops->Size <= MaxTestSize ? B.substitute(Stops, Step.Target, Step.Value) : Stops;
    if (Temporaries.empty() ||
        (Stops->Size <= MaxTestSize &&
         !breaksFrom(ArrayRef(&*Test + 1, std::to_address(S.Body.end())), S.Label) &&
         !breaksFrom(S.Other, S.Label))) {
      After.assign(Temporaries.begin(), Temporaries.end());
      S.Value = B.logicalNot(Stops);
      S.Body.erase(Test);
    }
  }
  removeJumpsToEnd(S.Body, Stmt::Kind::Continue, S.Label);
  // `do { ... } while (0)` is a block.
  bool Continues = findStmt(S.Body, [&](const Stmt &Inner) {
    return Inner.is(Stmt::Kind::Continue) && Inner.Label == S.Label;
  });
  if (S.Value->isConst(1) && Ends(S.Other) && !Continues)
    S = Stmt::block(S.Label, std::move(S.Body));
  Out.push_back(std::move(S));
  append(Out, std::move(After));
}

static void tidyStatement(Builder &B, Stmt S, Stmts &Out) {
  if (S.is(Stmt::Kind::If))
    return tidyBranch(B, std::move(S), Out);
  if (S.isLoop())
    return tidyLoop(B, std::move(S), Out);
  if (!S.is(Stmt::Kind::Block))
    return Out.push_back(std::move(S));
  removeJumpsToEnd(S.Body, Stmt::Kind::Break, S.Label);
  if (jumpsTo(S.Body, S.Label))
    Out.push_back(std::move(S));
  else
    append(Out, std::move(S.Body));
}

/// The host repeats everything after an exit, so nothing that surely leads to one need run.
static void dropColdCode(Stmts &List) {
  auto End = find_if(List, [](const Stmt &S) { return S.isJump() || S.is(Stmt::Kind::Exit); });
  if (End == List.end())
    return;
  List.erase(End + 1, List.end());
  auto First = End;
  while (End->is(Stmt::Kind::Exit) && First != List.begin() && !findEscape(First[-1]))
    --First;
  List.erase(First, End);
}

void tidyControl(Builder &B, Stmts &List) {
  transform(List, [&](Stmt S, Stmts &Out) {
    dropColdCode(S.Body);
    dropColdCode(S.Other);
    tidyStatement(B, std::move(S), Out);
  });
}

} // namespace parloop
