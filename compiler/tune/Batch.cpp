#include "compiler/tune/Batch.h"

#include "compiler/analysis/Accumulation.h"
#include "compiler/analysis/Polynomial.h"
#include "compiler/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

static constexpr unsigned MaxBatchCost = 400;

void appendWideCopy(Builder &B, Stmts &List, const Expr *To, const Expr *From, unsigned Count) {
  unsigned Size = sizeOf(To->Ty), Lanes = std::min(Count, WideBytes / Size);
  for (uint64_t Done = 0; Done < Count; Done += Lanes) {
    auto Moved = [&](const Expr *Place) {
      return B.rebuild(Place, B.binary(Op::Add, Place->operand(0), Done * Size));
    };
    List.push_back(Stmt::store(Moved(To), Moved(From)));
    List.back().Lanes = Lanes;
  }
}

Batch::Batch(Builder &B, Var *Index, ArrayRef<Stmt> Body, const Formulas &Outside,
             ArrayRef<Var *> Results)
    : B(B), Index(Index), Body(Body), Results(Results), Accesses(accessesIn(Body, Outside)) {}

bool Batch::moves(const LoopAccess &A) const { return A.Offset && mentions(A.Offset, Index); }

bool Batch::canLoadEarly(const LoopAccess &A) const {
  return !A.Writer && A.Always && moves(A) && std::none_of(Accesses.data(), &A, [&](auto &Earlier) {
    return Earlier.Writer && Earlier.Place->Mem == A.Place->Mem;
  });
}

bool Batch::canStoreLate(const LoopAccess &A) const {
  return A.Writer && A.Writer->is(Stmt::Kind::Store) && A.Always && moves(A) &&
         std::none_of(&A + 1, Accesses.data() + Accesses.size(),
                      [&](auto &Later) { return Later.Place->Mem == A.Place->Mem; });
}

bool Batch::canMerge(const LoopAccess &A) const {
  return A.Writer && A.Writer->is(Stmt::Kind::Update) && A.Writer->Combine < Combiner::Min &&
         A.Writer->Value->Ty == A.Place->Ty && A.Always && A.Offset && !moves(A);
}

bool Batch::mergesUpdates() const {
  return any_of(Accesses, [this](const LoopAccess &A) { return canMerge(A); });
}

/// A condition for the host under which \p Divisor, a power of two up to 256, divides \p E whatever
/// its variables hold. No conversion changes an integer modulo 256.
static const Expr *whenDivisible(Builder &B, const Expr *E, unsigned Divisor) {
  const Expr *Fixed = B.constant(Type::U64, 0), *Bits = Fixed;
  Polynomial Whole = Polynomial::likely(E);
  for (const Polynomial::Term &T : Whole.terms()) {
    if (T.Coefficient % Divisor == 0)
      continue;
    const Expr *Product = B.constant(Type::U64, T.Coefficient);
    for (const Expr *Factor : T.Factors)
      if (Factor->Invariant)
        Product = B.binary(Op::Mul, Product, B.convert(Factor, Type::U64));
    if (all_of(T.Factors, [](const Expr *Factor) { return Factor->Invariant; }))
      Fixed = B.binary(Op::Add, Fixed, Product);
    else if (Product->is(Op::Const))
      return B.boolean(false);
    else
      Bits = B.binary(Op::Or, Bits, Product);
  }
  return B.binary(Op::Eq, B.binary(Op::And, B.binary(Op::Or, Bits, Fixed), Divisor - 1),
                  uint64_t{0});
}

/// The one factor of \p E that holds \p Index, if its coefficient is \p Coefficient.
static const Expr *soleFactor(const Expr *E, const Var *Index, int64_t Coefficient) {
  const Expr *Found = nullptr;
  Polynomial Whole = Polynomial::exact(E);
  for (const Polynomial::Term &T : Whole.terms()) {
    if (none_of(T.Factors, [Index](const Expr *Factor) { return mentions(Factor, Index); }))
      continue;
    if (Found || T.Factors.size() != 1 || T.Coefficient != Coefficient)
      return nullptr;
    Found = T.Factors[0];
  }
  return Found;
}

// A 32-bit subscript may wrap, but not within a batch that starts at a multiple of its width.
const Expr *Batch::whenWide(const LoopAccess &A, unsigned Width) const {
  unsigned Size = sizeOf(A.Place->Ty), Bytes = std::min(WideBytes, Width * Size);
  const Expr *Subscript = soleFactor(A.Offset, Index, Size);
  if (Subscript && Subscript->is(Op::Convert) && sizeOf(Subscript->operand(0)->Ty) == 4 &&
      isInteger(Subscript->operand(0)->Ty))
    Subscript = Subscript->operand(0);
  if (!Subscript || soleFactor(Subscript, Index, 1) != B.read(Index))
    return B.boolean(false);
  auto AtStart = [&](const Expr *E) { return B.substitute(E, Index, B.constant(Index->Ty, 0)); };
  const Expr *Start = whenDivisible(B, AtStart(Subscript), Width);
  const Expr *Offset = whenDivisible(B, AtStart(A.Offset), Bytes);
  if (Start->isConst(0) || Offset->isConst(0))
    return B.boolean(false);
  return B.logicalAnd(B.logicalAnd(Start, Offset), whenDivisible(B, A.Place->Mem->Address, Bytes));
}

unsigned Batch::affordable(unsigned Wanted) const {
  if (findStmt(Body, [](const Stmt &S) { return S.isLoop(); }))
    return 1;
  while (Wanted > 1 && Wanted * costOf(Body) > MaxBatchCost)
    Wanted /= 2;
  return Wanted;
}

// An access that stays narrow would have its threads a whole batch apart.
unsigned Batch::wideWidth() const {
  unsigned Smallest = WideBytes;
  for (const LoopAccess &A : Accesses)
    if (moves(A))
      Smallest = std::min(Smallest, sizeOf(A.Place->Ty));
  unsigned Width = affordable(WideBytes / Smallest);
  bool AllWide = all_of(Accesses, [&](const LoopAccess &A) {
    return !moves(A) || ((canLoadEarly(A) || canStoreLate(A)) && !whenWide(A, Width)->isConst(0));
  });
  return AllWide ? Width : 1;
}

Stmts Batch::one(const Expr *At) const {
  Stmts List = {Stmt::assign(Index, B.convert(At, Index->Ty))};
  List.insert(List.end(), Body.begin(), Body.end());
  propagateValues(B, List);
  return freshCopy(B, List, Results);
}

Stmts Batch::strided(const Expr *First, unsigned Width, const Expr *Stride) const {
  return build(First, Width, Stride, nullptr);
}

Stmts Batch::wide(const Expr *First, unsigned Width, const Expr *&Applies) const {
  return build(First, Width, B.constant(First->Ty, 1), &Applies);
}

Stmts Batch::build(const Expr *First, unsigned Width, const Expr *Stride,
                   const Expr **Applies) const {
  Var *Lane = B.variable("u", First->Ty);
  const Expr *At =
      B.convert(B.binary(Op::Add, First, B.binary(Op::Mul, B.read(Lane), Stride)), Index->Ty);
  auto PlaceAt = [&](const LoopAccess &A, const Expr *Iteration) {
    return B.rebuild(A.Place, B.substitute(A.Offset, Index, B.convert(Iteration, Index->Ty)));
  };
  Stmts Before, Gather, After, Inner = {Stmt::assign(Index, At)};
  Inner.insert(Inner.end(), Body.begin(), Body.end());
  DenseMap<const Expr *, const Expr *> Replacements, Loaded;
  DenseMap<const Expr *, Var *> Merged;
  std::vector<Var *> Kept = Results;

  for (const LoopAccess &A : Accesses) {
    Type Ty = A.Place->Ty;
    if (canMerge(A)) {
      Kept.push_back(Merged[A.Place] = B.variable(A.Place->Mem->Name + "_share", Ty));
      Before.push_back(Stmt::assign(Kept.back(), identityOf(B, A.Writer->Combine, Ty)));
      Stmt &Update = After.emplace_back(*A.Writer);
      Update.Place = PlaceAt(A, First);
      Update.Value = B.read(Kept.back());
    }
    if (!canLoadEarly(A) && !(Applies && canStoreLate(A)))
      continue;
    const Expr *Same = PlaceAt(A, At)->Canonical;
    if (!A.Writer && (Replacements[A.Place] = Loaded.lookup(Same)))
      continue;
    Memory *Part =
        B.memory(A.Place->Mem->Name + "_part", Memory::Kind::Private, 1ULL * Width * sizeOf(Ty));
    const Expr *Element = Loaded[Same] = Replacements[A.Place] = B.element(Ty, Part, B.read(Lane));
    if (!Applies) {
      Gather.push_back(Stmt::store(Element, PlaceAt(A, At)));
      continue;
    }
    *Applies = B.logicalAnd(*Applies, whenWide(A, Width));
    const Expr *Start = B.element(Ty, Part, B.constant(Type::I32, 0));
    A.Writer ? appendWideCopy(B, After, PlaceAt(A, First), Start, Width)
             : appendWideCopy(B, Before, Start, PlaceAt(A, First), Width);
  }

  for (Stmt &S : Inner)
    if (Var *Share = Merged.lookup(S.Place))
      S = Stmt::assign(Share, combine(B, S.Combine, B.read(Share), S.Value));
  rewriteExprs(B, Inner, [&](const Expr *E) { return Replacements.lookup_or(E, E); });
  propagateValues(B, Inner);
  removeDeadCode(Inner, Kept, 0);
  if (!Gather.empty()) {
    appendUnrolled(B, Before, Lane, Width, std::move(Gather));
    Before = freshCopy(B, Before, Kept);
  }
  appendUnrolled(B, Before, Lane, Width, freshCopy(B, Inner, Kept));
  append(Before, std::move(After));
  return Before;
}

} // namespace parloop
