#include "compiler/analysis/Dependence.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/transforms/nest/Survey.h"
#include "compiler/transforms/parallelize/Parallelize.h"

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

/// Adopts \p Body if, with updates, it does nothing else to \p Mem.
static bool tryUpdates(LoopIR &IR, Stmts Body, const Memory *Mem) {
  replaceByUpdates(IR, Body, Mem);
  if (!onlyCommutes(Body, Mem))
    return false;
  IR.Body = std::move(Body);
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

void findUpdates(LoopIR &IR) {
  for (const auto &[Mem, Accesses] : describeAccesses(IR, traceLoop(IR))) {
    if (!mayMeet(Accesses, IR.loop().Value) || isResultByRows(IR, Mem) ||
        tryUpdates(IR, IR.Body, Mem))
      continue;
    // Each member may be updated in its own way, as a base of its own. The launch keeps them apart.
    for (const auto &[Offset, Places] :
         byMember(Accesses.size() <= 256 ? ArrayRef(Accesses) : ArrayRef<AccessShape>())) {
      Memory *Member = IR.B.memory(Mem->Name, Mem->Space);
      Member->Address = Mem->Address;
      Stmts Body = IR.Body;
      rewriteExprs(IR.B, Body, [&](const Expr *E) {
        return Places.contains(E->Canonical) ? IR.B.load(E->Ty, E->operand(0), E->Access, Member)
                                             : E;
      });
      tryUpdates(IR, std::move(Body), Member);
    }
  }
}

Outcome refusePlainDependences(LoopIR &IR) {
  for (const auto &[Mem, Accesses] : describeAccesses(IR, traceLoop(IR)))
    if (Outcome Refused = findPlainDependence(Accesses, IR.loop().Value))
      return Refused;
  return std::nullopt;
}

} // namespace parloop
