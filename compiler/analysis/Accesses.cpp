#include "compiler/analysis/Accesses.h"

#include "llvm/ADT/SetOperations.h"

using namespace llvm;

namespace parloop {
namespace {

/// What the scopes around an access say about it.
struct Context {
  bool Opaque = false, Uniform = true, Usual = true, GuardedByData = false;
  SmallVector<const Expr *, 4> InnerIterations;
  SmallVector<const Var *, 4> OpaqueIterations;
};

} // namespace

static bool isLinear(const Trace &T, const Polynomial &P) {
  return all_of(P.terms(), [&](const Polynomial::Term &Term) {
    auto Varies = [](const Expr *Factor) { return !Factor->Invariant; };
    auto IsIteration = [&](const Expr *Factor) { return T.Iterations.contains(Factor->Variable); };
    auto Varying = count_if(Term.Factors, Varies);
    return Varying <= 1 && Varying == count_if(Term.Factors, IsIteration);
  });
}

static bool testsEdge(const Trace &T, const Expr *Condition) {
  return all_of(conjunctsOf(Condition), [&](const Expr *Test) {
    return Test->isConst(1) || (isComparison(Test->Code) && !Test->is(Op::Eq) && !Test->Invariant &&
                                isTraceable(Test) && all_of(Test->Operands, [&](const Expr *Side) {
                                  return isLinear(T, Polynomial::likely(Side));
                                }));
  });
}

AccessesByMemory describeAccesses(const LoopIR &IR, const Trace &T) {
  Var *Outermost = T.Loops.at(IR.Label).Iteration;
  auto IsUniform = [&](const Expr *E) { return !T.isOpaque(E) && !dependsOn(E, Outermost); };
  AccessesByMemory All;
  SmallVector<Context> Scopes(1);
  for (const Event &E : T.Events) {
    if (E.Is == Event::Kind::End) {
      Scopes.pop_back();
      continue;
    }
    if (E.Is == Event::Kind::Exit)
      continue;
    Context Here = Scopes.back();
    if (E.Is == Event::Kind::Access) {
      AccessShape &A = All[E.Place->Mem].emplace_back();
      A.Place = E.Place;
      A.Does = E.Does;
      A.Offset = Polynomial::likely(E.Value);
      A.Stride = A.Offset.coefficientOf(IR.B.read(Outermost));
      A.Opaque = Here.Opaque || T.isOpaque(E.Value);
      A.Indirect = E.Place->Mem->Space == Memory::Kind::Paged || T.isOpaque(E.Value) ||
                   any_of(Here.OpaqueIterations, [&](auto *V) { return dependsOn(E.Value, V); });
      A.Linear = !A.Opaque && isLinear(T, A.Offset);
      A.Uniform = Here.Uniform && IsUniform(E.Value);
      A.Usual = Here.Usual;
      A.GuardedByData = Here.GuardedByData;
      for (const Expr *Iteration : Here.InnerIterations)
        if (Polynomial Stride = A.Offset.coefficientOf(Iteration); !Stride.isZero())
          A.InnerStrides.push_back(std::move(Stride));
      continue;
    }
    if (E.Is == Event::Kind::Assume && !E.Expected) {
      Here.Uniform &= IsUniform(E.Value);
      Here.Usual &= testsEdge(T, E.Value);
      Here.GuardedByData |= T.isOpaque(E.Value);
    } else if (E.Is == Event::Kind::Loop && E.Label != IR.Label) {
      const LoopSummary &Loop = T.Loops.at(E.Label);
      Here.InnerIterations.push_back(IR.B.read(Loop.Iteration));
      if (T.isOpaque(Loop)) {
        Here.Opaque = true;
        Here.OpaqueIterations.push_back(Loop.Iteration);
      }
      if (Loop.Counts)
        for (const Expr *Part : {Loop.Counts->Start, Loop.Counts->Bound, Loop.Counts->Step})
          Here.Uniform &= IsUniform(Part);
      Here.Uniform &= !Here.Opaque;
    }
    Scopes.push_back(std::move(Here));
  }
  return All;
}

abi::AliasClass aliasClassOf(const Expr *Place) {
  using enum abi::AliasClass;
  Type Ty = Place->Ty;
  if (Place->Access.MayAlias || sizeOf(Ty) == 1)
    return Any;
  if (isFloat(Ty))
    return Ty == Type::F32 ? Float : Double;
  return sizeOf(Ty) == 2 ? Int16 : sizeOf(Ty) == 4 ? Int32 : Int64;
}

DenseSet<unsigned> findPlainExits(const Trace &ThroughExits) {
  DenseSet<unsigned> Plain, ByData;
  SmallVector<const Event *> Scopes;
  for (const Event &E : ThroughExits.Events) {
    if (E.Is == Event::Kind::Loop || E.Is == Event::Kind::Assume)
      Scopes.push_back(&E);
    else if (E.Is == Event::Kind::End)
      Scopes.pop_back();
    else if (const Expr *Test = E.Is == Event::Kind::Exit ? Scopes.back()->Value : nullptr)
      (ThroughExits.isOpaque(Test) ? ByData : Plain).insert(E.By->ExitIndex);
    else if (E.Is == Event::Kind::Exit)
      ByData.insert(E.By->ExitIndex);
  }
  set_subtract(Plain, ByData);
  return Plain;
}

std::vector<LoopAccess> accessesIn(ArrayRef<Stmt> Body, const Formulas &Outside) {
  Builder &B = Outside.builder();
  SetVector<Var *> Assigned = assignedIn(Body);
  Trace T = traceStatements(
      B, Body, [&](Var *V) { return Assigned.contains(V) ? nullptr : Outside.expand(B.read(V)); });
  auto IsUnknown = [&](const Expr *E) {
    return E->is(Op::Read) &&
           (E->Variable->Role == Var::Kind::Symbol || Assigned.contains(E->Variable));
  };
  std::vector<LoopAccess> Found;
  for (const Event &E : T.Events) {
    if (E.Is != Event::Kind::Access)
      continue;
    bool IsAtTop = !std::less()(E.By, Body.begin()) && std::less()(E.By, Body.end());
    Found.push_back({E.Place, E.Does == abi::AccessKind::Read ? nullptr : E.By,
                     contains(E.Value, IsUnknown) ? nullptr : E.Value,
                     IsAtTop && !E.IsConditional});
  }
  return Found;
}

std::optional<int64_t> strideOf(Builder &B, const Expr *Offset, Var *Index) {
  const Expr *Read = B.read(Index);
  Polynomial Whole = Polynomial::likely(Offset), Stride = Whole.coefficientOf(Read);
  if (Whole.hasFactor(
          [&](const Expr *Factor) { return Factor != Read && mentions(Factor, Index); }))
    return std::nullopt;
  return Stride.asInteger();
}

} // namespace parloop
