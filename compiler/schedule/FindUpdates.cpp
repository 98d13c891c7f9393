#include "compiler/analysis/Accumulation.h"
#include "compiler/analysis/Dependence.h"
#include "compiler/analysis/Sums.h"
#include "compiler/schedule/Schedule.h"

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

/// `if (x < a[k]) a[k] = x`.
static std::optional<Stmts> asContest(Kernel &K, const Stmt &Store, const Expr *Condition,
                                      const Expr *Value) {
  Builder &B = K.B;
  std::optional<Contest> Found = matchContest(B, Condition, Store.Place);
  if (!Found || Found->Test != Condition || !same(Found->Candidate, Value) || Found->TakesNaN)
    return std::nullopt;
  bool Lowers = Found->Beats == Op::Lt || Found->Beats == Op::Le;
  if (!isFloat(Value->Ty))
    return Stmts{update(Store, Lowers ? Combiner::Min : Combiner::Max, Value)};
  if (Found->Beats != Op::Lt && Found->Beats != Op::Gt)
    return std::nullopt;
  // Of two zeros the first would stay, and threads have no order.
  const Expr *Bits = B.bitcast(Value, integerType(sizeOf(Value->Ty), false));
  const Expr *IsMinusZero = B.binary(Op::Eq, Bits, B.number(Value->Ty, -0.0)->Imm);
  return Stmts{Stmt::branch(IsMinusZero, {K.exit("a negative zero is compared", Store.Where)}),
               update(Store, Lowers ? Combiner::Lower : Combiner::Higher, Value)};
}

/// Statements that do what \p S does to \p Mem, and end with the Update.
static std::optional<Stmts> asUpdate(Kernel &K, const Stmt &S, const Memory *Mem) {
  const Stmt &Store = S.is(Stmt::Kind::If) && S.Body.size() == 1 && S.Other.empty() ? S.Body[0] : S;
  if (!Store.is(Stmt::Kind::Store) || Store.Place->Mem != Mem)
    return std::nullopt;
  if (&Store != &S)
    return asContest(K, Store, S.Value, Store.Value);
  if (S.Value->Invariant)
    return Stmts{update(S, Combiner::Set, S.Value)};
  if (auto Parts = matchReplacement(K.B, S.Value, S.Place))
    return asContest(K, S, Parts->first, Parts->second);
  std::optional<Accumulation> Parts = matchAccumulation(K.B, S.Value, S.Place);
  if (!Parts || !mayReorder(K, Parts->Combine, S.Value->Ty))
    return std::nullopt;
  return Stmts{update(S, Parts->Combine, Parts->Operand)};
}

static void replaceByUpdates(Kernel &K, Stmts &List, const Memory *Mem) {
  Stmts Out;
  for (Stmt &S : List) {
    if (std::optional<Stmts> Updates = asUpdate(K, S, Mem)) {
      append(Out, std::move(*Updates));
      continue;
    }
    replaceByUpdates(K, S.Body, Mem);
    replaceByUpdates(K, S.Other, Mem);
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

/// Adopts \p Body if, with updates, it does nothing else to \p Mem.
static bool tryUpdates(Kernel &K, Stmts Body, const Memory *Mem) {
  replaceByUpdates(K, Body, Mem);
  if (!onlyCommutes(Body, Mem))
    return false;
  K.Body = std::move(Body);
  return true;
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

Outcome findUpdates(Kernel &K) {
  for (const auto &[Mem, Accesses] : describeAccesses(K, traceKernel(K))) {
    if (!mayMeet(Accesses, K.loop().Value) || tryUpdates(K, K.Body, Mem))
      continue;
    // Each member may be updated in its own way, as a base of its own. The launch keeps them apart.
    for (const auto &[Offset, Places] :
         byMember(Accesses.size() <= 256 ? ArrayRef(Accesses) : ArrayRef<AccessShape>())) {
      Memory *Member = K.B.memory(Mem->Name, Mem->Space);
      Member->Address = Mem->Address;
      Stmts Body = K.Body;
      rewriteExprs(K.B, Body, [&](const Expr *E) {
        return Places.contains(E->Canonical) ? K.B.load(E->Ty, E->operand(0), E->Access, Member)
                                             : E;
      });
      tryUpdates(K, std::move(Body), Member);
    }
  }
  return std::nullopt;
}

Outcome refusePlainDependences(Kernel &K) {
  for (const auto &[Mem, Accesses] : describeAccesses(K, traceKernel(K)))
    if (Outcome Refused = findPlainDependence(Accesses, K.loop().Value))
      return Refused;
  return std::nullopt;
}

} // namespace parloop
