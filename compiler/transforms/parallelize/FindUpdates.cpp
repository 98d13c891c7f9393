#include "compiler/analysis/Dependence.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/transforms/nest/Survey.h"
#include "compiler/transforms/parallelize/Parallelize.h"
#include "compiler/transforms/parallelize/SinkLoads.h"
#include "compiler/transforms/simplify/Simplify.h"

#include <map>
#include <numeric>

using namespace llvm;

namespace parloop {

static Stmt update(const Stmt &Store, Combiner Combine, const Expr *Value) {
  return {.Is = Stmt::Kind::Update,
          .Combine = Combine,
          .Place = Store.Place,
          .Value = Value,
          .Where = Store.Where};
}

/// Statements that do what \p S does to \p Mem, and end with the Update.
static std::optional<Stmts> asUpdate(LoopIR &IR, const Stmt &S, const Memory *Mem) {
  Builder &B = IR.B;
  const Stmt &Store = *unguarded(&S);
  if (!Store.is(Stmt::Kind::Store) || Store.Place->Mem != Mem)
    return std::nullopt;
  if (&Store == &S && S.Value->Invariant)
    return Stmts{update(S, Combiner::Set, S.Value)};
  std::optional<Accumulation> Step = matchStep(B, S);
  if (!Step || !mayReorder(IR, Step->Combine, Store.Place->Ty))
    return std::nullopt;
  auto [Combine, Operand] = *Step;
  if (!keepsFirst(Combine))
    return Stmts{update(Store, Combine, Operand)};
  // The original loop keeps the first of two zeros with different signs, but threads have no order.
  const Expr *Bits = B.bitcast(Operand, integerType(sizeOf(Operand->Ty), false));
  const Expr *IsMinusZero = B.binary(Op::Eq, Bits, B.number(Operand->Ty, -0.0)->Imm);
  return Stmts{Stmt::branch(IsMinusZero, {IR.exit("a negative zero is compared", Store.Where)}),
               update(Store, Combine, Operand)};
}

static void replaceByUpdates(LoopIR &IR, Stmts &List, const Memory *Mem) {
  Stmts Out;
  for (Stmt &S : List) {
    if (std::optional<Stmts> Updates = asUpdate(IR, S, Mem)) {
      append(Out, std::move(*Updates));
      continue;
    }
    replaceByUpdates(IR, S.Body, Mem);
    replaceByUpdates(IR, S.Other, Mem);
    Out.push_back(std::move(S));
  }
  List = std::move(Out);
}

static bool onlyCommutes(ArrayRef<Stmt> List, const Memory *Mem) {
  const Stmt *First = nullptr;
  bool Commutes = true;
  walkAccesses(List, [&](const Expr *Place, const Stmt *Writer) {
    if (Place->Mem != Mem)
      return;
    First = First ? First : Writer;
    Commutes &= Writer && Writer->is(Stmt::Kind::Update) && Writer->Combine == First->Combine &&
                Place->Ty == First->Place->Ty &&
                (Writer->Combine != Combiner::Set || Writer->Value == First->Value);
  });
  return Commutes;
}

/// Atomics are slow, so they are kept from accesses that look as if each iteration has its own.
static bool mayMeet(ArrayRef<AccessShape> Accesses, const Expr *Count) {
  auto Wanders = [](const AccessShape &A) {
    auto IsOwnStride = [&](const Polynomial &Inner) {
      return (Inner - A.Stride).isZero() || Inner.dividedBy(A.Stride) == -1;
    };
    return A.Does == abi::AccessKind::Write &&
           (A.Stride.isZero() || any_of(A.InnerStrides, IsOwnStride));
  };
  return any_of(Accesses, Wanders) || findPlainDependence(Accesses, Count);
}

/// Whether \p Mem looks like the rows of a product's result, as in `c[i][j] += a[i][k] * b[k][j]`
/// with a pointer to each row. Those are nearly always distinct, which the launch checks.
static bool isResultByRows(const LoopIR &IR, const Memory *Mem) {
  if (Mem->Space != Memory::Kind::Paged)
    return false;
  Var *Marked = IR.loop().Target;
  Survey Found(IR, {}, IR.Body);
  auto IsOwnPointer = [Marked](const Expr *E) {
    return E->is(Op::Load) && !E->operand(0)->HasLoad && mentions(E, Marked);
  };
  auto IsIndexRead = [](const Expr *E) { return E->is(Op::Load) && E->Ty != Type::Ptr; };
  bool IsDeep = false;
  for (const Survey::Touch &T : Found.Touches) {
    if (T.Place->Mem != Mem)
      continue;
    if (!contains(T.Offset, IsOwnPointer) || contains(T.Offset, IsIndexRead))
      return false;
    IsDeep |= T.Around.size() >= 3;
  }
  return IsDeep;
}

/// Removes the exits that compare a value with itself, as one for a failed exchange comes to.
static void dropSureExchanges(Stmts &List) {
  transform(List, [](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::If) || !S.Value->is(Op::Ne) || !S.Other.empty() ||
        isFloat(S.Value->operand(0)->Ty) || !same(S.Value->operand(0), S.Value->operand(1)))
      Out.push_back(std::move(S));
  });
}

/// Adopts \p Body if, with updates, it does nothing else to \p Mem.
static bool tryUpdates(LoopIR &IR, Stmts Body, const Memory *Mem) {
  auto Adopt = [&](Stmts Changed) {
    replaceByUpdates(IR, Changed, Mem);
    if (!onlyCommutes(Changed, Mem))
      return false;
    IR.Body = std::move(Changed);
    return true;
  };
  if (Adopt(Body))
    return true;
  if (!sinkLoads(IR.B, Body, Mem))
    return false;
  dropSureExchanges(Body);
  removeDeadCode(Body, IR.liveOut(), IR.Label);
  return Adopt(std::move(Body));
}

/// Tries updates on the places of \p Mem that \p Matches, as a base of their own. The launch keeps
/// them apart from the others.
static bool tryUpdatesOfPart(LoopIR &IR, const Memory *Mem,
                             function_ref<bool(const Expr *)> Matches) {
  Memory *Part = IR.B.memory(Mem->Name, Mem->Space);
  Part->Address = Mem->Address;
  Stmts Body = IR.Body;
  rewriteExprs(IR.B, Body, [&](const Expr *E) {
    return E->is(Op::Load) && E->Mem == Mem && Matches(E)
               ? IR.B.load(E->Ty, E->operand(0), E->Access, Part)
               : E;
  });
  return tryUpdates(IR, std::move(Body), Part);
}

static bool isAtomic(const Expr *Place) {
  return Place->Access.IsAtomic && Place->Mem->holdsProgramData();
}

/// The first access to an atomic in \p List whose writer, or null for a read, \p Matches.
static const Expr *findAtomic(ArrayRef<Stmt> List, function_ref<bool(const Stmt *)> Matches) {
  const Expr *Found = nullptr;
  walkAccesses(List, [&](const Expr *Place, const Stmt *Writer) {
    if (!Found && isAtomic(Place) && Matches(Writer))
      Found = Place;
  });
  return Found;
}

/// A loop that retries an exchange runs once, since one thread's exchange succeeds.
static void unwrapRetries(LoopIR &IR) {
  // `old < x && !exchange(old, x)` is then false on both sides of its branch.
  transform(IR.Body, [](Stmt S, Stmts &Out) {
    auto EndsInConstant = [](const Stmts &Side) {
      return !Side.empty() && Side.back().is(Stmt::Kind::Assign) &&
             Side.back().Value->is(Op::Const);
    };
    Stmts Common;
    if (S.is(Stmt::Kind::If) && EndsInConstant(S.Body) && EndsInConstant(S.Other) &&
        S.Body.back().Target == S.Other.back().Target &&
        S.Body.back().Value == S.Other.back().Value) {
      Common = {S.Body.back()};
      S.Body.pop_back(), S.Other.pop_back();
    }
    Out.push_back(std::move(S));
    append(Out, std::move(Common));
  });
  cleanUp(IR);
  transform(IR.Body, [](Stmt S, Stmts &Out) {
    auto Continues = [&](const Stmt &Inner) {
      return Inner.is(Stmt::Kind::Continue) && Inner.Label == S.Label;
    };
    if (S.is(Stmt::Kind::Loop) && S.Value->isConst(1) && !findStmt(S, Continues) &&
        (!fallsThrough(S.Body) || !fallsThrough(S.Other))) {
      append(S.Body, std::move(S.Other));
      S = Stmt::block(S.Label, std::move(S.Body));
    }
    Out.push_back(std::move(S));
  });
}

/// The program's own atomics must become updates, whether or not iterations meet on them.
static Outcome updateAtomics(LoopIR &IR) {
  auto IsNoUpdate = [](const Stmt *By) { return !By || !By->is(Stmt::Kind::Update); };
  auto Refuse = [](const Expr *Place) {
    return Refusal{Reason::VolatileOrAtomic, "an atomic operation", Place->Access.Where};
  };
  if (!findAtomic(IR.Body, IsNoUpdate))
    return std::nullopt;
  unwrapRetries(IR);
  cleanUp(IR);
  if (const Stmt *Waits = findStmt(IR.Body, [&](const Stmt &S) {
        return S.isLoop() && findAtomic(S, IsNoUpdate) &&
               !findAtomic(S, [](const Stmt *By) { return By; });
      }))
    return Refuse(findAtomic(*Waits, IsNoUpdate));
  dropSureExchanges(IR.Body);
  while (const Expr *First = findAtomic(IR.Body, IsNoUpdate))
    if (!tryUpdatesOfPart(IR, First->Mem,
                          [&](const Expr *E) { return isAtomic(E) && E->Ty == First->Ty; }) &&
        !tryUpdatesOfPart(IR, First->Mem,
                          [&](const Expr *E) { return isAtomic(E) && same(E, First); }))
      return Refuse(First);
  // What a GPU has done to an element must follow from its values before and after.
  if (const Expr *Product =
          findAtomic(IR.Body, [](const Stmt *By) { return By->Combine == Combiner::Mul; }))
    return Refuse(Product);
  return std::nullopt;
}

/// The places of each member, if these look like accesses to an array of records.
static std::map<int64_t, DenseSet<const Expr *>> byMember(ArrayRef<AccessShape> Accesses) {
  int64_t RecordSize = 0;
  for (const AccessShape &A : Accesses)
    for (const Polynomial::Term &T : A.Offset.terms())
      if (!T.Factors.empty() && T.Coefficient != INT64_MIN)
        RecordSize = std::gcd(RecordSize, T.Coefficient);
  std::map<int64_t, DenseSet<const Expr *>> Members;
  for (const AccessShape &A : RecordSize ? Accesses : ArrayRef<AccessShape>()) {
    const auto *Fixed = find_if(A.Offset.terms(), [](const auto &T) { return T.Factors.empty(); });
    Members[Fixed == A.Offset.terms().end() ? 0 : mod(Fixed->Coefficient, RecordSize)].insert(
        A.Place->Canonical);
  }
  return Members;
}

Outcome findUpdates(LoopIR &IR) {
  if (Outcome Refused = updateAtomics(IR))
    return Refused;
  for (const auto &[Mem, Accesses] : describeAccesses(IR, traceLoop(IR))) {
    if (!mayMeet(Accesses, IR.loop().Value) || isResultByRows(IR, Mem) ||
        tryUpdates(IR, IR.Body, Mem))
      continue;
    // Each member may be updated in its own way.
    for (const auto &[Offset, Places] :
         byMember(Accesses.size() <= 256 ? ArrayRef(Accesses) : ArrayRef<AccessShape>()))
      tryUpdatesOfPart(IR, Mem, [&](const Expr *E) { return Places.contains(E->Canonical); });
  }
  return std::nullopt;
}

Outcome refusePlainDependences(LoopIR &IR) {
  size_t Before = IR.Obstacles.size();
  for (const auto &[Mem, Accesses] : describeAccesses(IR, traceLoop(IR)))
    if (Outcome Refused = findPlainDependence(Accesses, IR.loop().Value))
      IR.Obstacles.push_back(*Refused);
  return IR.Obstacles.size() > Before ? Outcome(IR.Obstacles[Before]) : std::nullopt;
}

} // namespace parloop
