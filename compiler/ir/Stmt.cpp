#include "compiler/ir/Stmt.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace parloop {

Stmt Stmt::assign(Var *Target, const Expr *Value, Site Where) {
  assert(Target->Ty == Value->Ty);
  return {.Is = Kind::Assign, .Target = Target, .Value = Value, .Where = Where};
}

Stmt Stmt::store(const Expr *Place, const Expr *Value) {
  assert(Place->Ty == Value->Ty);
  if (Place->is(Op::Select))
    return branch(Place->operand(0), {store(Place->operand(1), Value)},
                  {store(Place->operand(2), Value)});
  return {.Is = Kind::Store, .Place = Place, .Value = Value, .Where = Place->Access.Where};
}

Stmt Stmt::effect(const Expr *Call) { return {.Is = Kind::Effect, .Value = Call}; }

Stmt Stmt::branch(const Expr *Condition, Stmts Then, Stmts Else) {
  assert(Condition->Ty == Type::Bool);
  return {.Is = Kind::If, .Value = Condition, .Body = std::move(Then), .Other = std::move(Else)};
}

Stmt Stmt::loop(unsigned Label, const Expr *Condition, Stmts Body, Stmts Step) {
  return {.Is = Kind::Loop,
          .Label = Label,
          .Value = Condition,
          .Body = std::move(Body),
          .Other = std::move(Step)};
}

Stmt Stmt::block(unsigned Label, Stmts Body) {
  return {.Is = Kind::Block, .Label = Label, .Body = std::move(Body)};
}

Stmt Stmt::jump(Kind Is, unsigned Label, Site Where) {
  return {.Is = Is, .Label = Label, .Where = Where};
}

bool Stmt::hasSideEffect() const {
  switch (Is) {
  case Kind::Store:
  case Kind::Update:
  case Kind::Effect:
  case Kind::Barrier:
  case Kind::Exit:
  case Kind::Obstacle:
  case Kind::Call:
  case Kind::Return:
    return true;
  case Kind::Assign:
  case Kind::If:
  case Kind::Loop:
  case Kind::For:
  case Kind::Block:
  case Kind::Break:
  case Kind::Continue:
    return false;
  }
  llvm_unreachable("not a statement");
}

abi::AccessKind Stmt::accessKind() const {
  assert(Place);
  return is(Kind::Update) ? abi::AccessKind::Update : abi::AccessKind::Write;
}

void appendCountedLoop(Builder &B, Stmts &List, Var *Counter, const Expr *From, const Expr *To,
                       const Expr *By, Stmts Body) {
  List.push_back(Stmt::assign(Counter, From));
  List.push_back(Stmt::loop(B.label(), B.binary(Op::Lt, B.read(Counter), To), std::move(Body),
                            {Stmt::assign(Counter, B.binary(Op::Add, B.read(Counter), By))}));
}

void append(Stmts &List, Stmts More) { llvm::move(More, std::back_inserter(List)); }

void appendInOrder(Builder &B, Stmts &List, Stmt Counted) {
  appendCountedLoop(B, List, Counted.Target, B.constant(Type::U64, 0), Counted.Value,
                    B.constant(Type::U64, 1), std::move(Counted.Body));
  List.back().Label = Counted.Label;
}

const Expr *hold(Builder &B, const Expr *E, const Twine &Name, Stmts &Out) {
  Out.push_back(Stmt::assign(B.variable(Name, E->Ty), E));
  return B.read(Out.back().Target);
}

const Expr *expandOperands(Builder &B, const Expr *E, Expander Expand, Stmts &Out, bool KeepsLazy) {
  if (!E->is(Op::Select) || !KeepsLazy) {
    SmallVector<const Expr *, 3> Operands;
    for (const Expr *Operand : E->Operands)
      Operands.push_back(Expand(Operand, Out));
    return B.rebuild(E, Operands);
  }
  Stmt Choice = Stmt::branch(Expand(E->operand(0), Out), {});
  Var *Chosen = B.variable("t", E->Ty);
  for (auto [Side, Value] :
       {std::pair{&Choice.Body, E->operand(1)}, {&Choice.Other, E->operand(2)}})
    Side->push_back(Stmt::assign(Chosen, Expand(Value, *Side)));
  Out.push_back(std::move(Choice));
  return B.read(Chosen);
}

void expandTest(Builder &B, Stmt &Loop, Expander Expand) {
  Stmts Top;
  const Expr *Ends = B.logicalNot(Expand(std::exchange(Loop.Value, B.boolean(true)), Top));
  Top.push_back(Stmt::branch(Ends, {Stmt::jump(Stmt::Kind::Break, Loop.Label)}));
  Loop.Body.insert(Loop.Body.begin(), Top.begin(), Top.end());
}

void walk(Stmts &List, function_ref<void(Stmt &)> Visit) {
  for (Stmt &S : List) {
    Visit(S);
    walk(S.Body, Visit);
    walk(S.Other, Visit);
  }
}

void walk(ArrayRef<Stmt> List, function_ref<void(const Stmt &)> Visit) {
  findStmt(List, [&](const Stmt &S) {
    Visit(S);
    return false;
  });
}

void walk(const Expr *E, function_ref<void(const Expr *)> Visit) {
  Visit(E);
  for (const Expr *Operand : E->Operands)
    walk(Operand, Visit);
}

void walkOperands(const Stmt &S, function_ref<void(const Expr *)> Visit) {
  if (S.Start)
    walk(S.Start, Visit);
  if (S.Value)
    walk(S.Value, Visit);
  if (S.Place)
    walk(S.Place->operand(0), Visit);
}

void walkAccesses(ArrayRef<Stmt> List, function_ref<void(const Expr *, const Stmt *)> Visit) {
  walk(List, [&](const Stmt &S) {
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Load))
        Visit(E, nullptr);
    });
    if (S.Place)
      Visit(S.Place, &S);
  });
}

void transform(Stmts &List, function_ref<void(Stmt, Stmts &)> Replace) {
  Stmts Out;
  Out.reserve(List.size());
  for (Stmt &S : List) {
    transform(S.Body, Replace);
    transform(S.Other, Replace);
    Replace(std::move(S), Out);
  }
  List = std::move(Out);
}

void rewriteExprs(Builder &B, Stmts &List, function_ref<const Expr *(const Expr *)> Replace) {
  for (Stmt &S : List) {
    for (const Expr **E : {&S.Start, &S.Value, &S.Place})
      if (*E)
        *E = B.rewrite(*E, Replace);
    rewriteExprs(B, S.Body, Replace);
    rewriteExprs(B, S.Other, Replace);
  }
}

SmallVector<const Expr *, 2> conjunctsOf(const Expr *Condition) {
  if (!Condition->is(Op::Select) || !Condition->operand(2)->isConst(0))
    return {Condition};
  SmallVector<const Expr *, 2> Parts = conjunctsOf(Condition->operand(0));
  Parts.append(conjunctsOf(Condition->operand(1)));
  return Parts;
}

bool contains(const Expr *E, function_ref<bool(const Expr *)> Matches) {
  return Matches(E) ||
         any_of(E->Operands, [&](const Expr *Operand) { return contains(Operand, Matches); });
}

bool mentions(const Expr *E, const Var *V) {
  return E->Newest >= V->Id &&
         (E->reads(V) || any_of(E->Operands, [V](const Expr *Part) { return mentions(Part, V); }));
}

bool mentions(const Stmt &S, const Var *V) {
  return (S.Value && mentions(S.Value, V)) || (S.Place && mentions(S.Place, V));
}

const Stmt *findStmt(ArrayRef<Stmt> List, function_ref<bool(const Stmt &)> Matches) {
  for (const Stmt &S : List) {
    if (Matches(S))
      return &S;
    for (const Stmts *Inner : {&S.Body, &S.Other})
      if (const Stmt *Found = findStmt(*Inner, Matches))
        return Found;
  }
  return nullptr;
}

const Stmt *findEscape(ArrayRef<Stmt> List) {
  SmallDenseSet<unsigned> Inside;
  return findStmt(List, [&](const Stmt &S) {
    if (S.isLoop() || S.is(Stmt::Kind::Block))
      Inside.insert(S.Label);
    return S.isJump() && !Inside.contains(S.Label);
  });
}

bool jumpsTo(ArrayRef<Stmt> List, unsigned Label) {
  return findStmt(List, [Label](const Stmt &S) { return S.isJump() && S.Label == Label; });
}

bool fallsThrough(ArrayRef<Stmt> List) {
  if (List.empty())
    return true;
  const Stmt &Last = List.back();
  if (Last.is(Stmt::Kind::If))
    return fallsThrough(Last.Body) || fallsThrough(Last.Other);
  return !Last.isJump() && !Last.is(Stmt::Kind::Exit) && !Last.is(Stmt::Kind::Return);
}

SetVector<Var *> assignedIn(ArrayRef<Stmt> List) {
  SetVector<Var *> Assigned;
  walk(List, [&](const Stmt &S) {
    if (S.Target)
      Assigned.insert(S.Target);
  });
  return Assigned;
}

bool hasLoop(ArrayRef<Stmt> List) {
  return findStmt(List, [](const Stmt &S) { return S.isLoop(); });
}

hash_code fingerprint(ArrayRef<Stmt> List) {
  hash_code Hash = 0;
  walk(List, [&](const Stmt &S) {
    Hash = hash_combine(Hash, S.Is, S.Target, S.Place, S.Value, S.Reassociates, S.Body.size(),
                        S.Other.size());
  });
  return Hash;
}

} // namespace parloop
