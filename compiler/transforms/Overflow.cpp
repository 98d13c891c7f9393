#include "compiler/transforms/Overflow.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop {

/// A product stays between this and its inverse, far from the ends of either type.
static constexpr double ProductLimit = 0x1p100;
/// No exponent beyond this changes what `ldexp` makes of such a product.
static constexpr int MaxExponent = 4096;

/// The factor by which a copy is scaled down. It exceeds the number of terms in any sum, but a much
/// larger one would turn ordinary floats into denormals, which are slow.
static double headroomOf(Type Sum) { return Sum == Type::F32 ? 0x1p40 : 0x1p64; }

static const Expr *holdUnlessSimple(Builder &B, const Expr *E, const Twine &Name, Stmts &Out) {
  return E->Operands.empty() || E->Invariant ? E : hold(B, E, Name, Out);
}

/// Gives the variable or the element \p Old a new value.
static Stmt set(const Expr *Old, const Expr *Value) {
  return Old->Mem ? Stmt::store(Old, Value) : Stmt::assign(Old->Variable, Value);
}

const Expr *addScaled(Builder &B, const Expr *Scaled, const Expr *Term) {
  const Expr *Factor = B.number(Term->Ty, 1 / headroomOf(Scaled->Ty));
  return B.convert(B.call(Intrinsic::MulAdd, {Term, Factor, B.convert(Scaled, Term->Ty)}),
                   Scaled->Ty);
}

const Expr *recoverSum(Builder &B, const Expr *Sum, const Expr *Scaled) {
  return B.select(B.call(Intrinsic::IsFinite, Sum), Sum,
                  B.binary(Op::Mul, Scaled, B.number(Sum->Ty, headroomOf(Sum->Ty))));
}

const Expr *isHugeTerm(Builder &B, const Expr *Term, Type Sum) {
  double Least = (Sum == Type::F32 ? 0x1p127 : 0x1p1023) / headroomOf(Sum);
  return B.logicalAnd(B.binary(Op::Ge, B.call(Intrinsic::Fabs, Term), B.number(Term->Ty, Least)),
                      B.call(Intrinsic::IsFinite, Term));
}

const Expr *scaleDown(Builder &B, const Expr *Term, Type Sum) {
  return B.binary(Op::Mul, Term, B.number(Term->Ty, 1 / headroomOf(Sum)));
}

const Expr *includeScaled(Builder &B, const Expr *Sum, const Expr *Scaled) {
  const Expr *Terms = B.binary(Op::Mul, Scaled, B.number(Sum->Ty, headroomOf(Sum->Ty)));
  return recoverSum(B, B.binary(Op::Add, Sum, Terms), addScaled(B, Scaled, Sum));
}

Stmt addToShare(const LoopIR &IR, Stmt Update, Var *Share) {
  Builder &B = IR.B;
  auto Add = [&] {
    return Stmt::assign(Share, combine(B, Update.Combine, B.read(Share), Update.Value));
  };
  if (!IR.isSharedSum(Update))
    return Add();
  Stmts Steps;
  Update.Value = hold(B, Update.Value, "term", Steps);
  Steps.push_back(Stmt::branch(isHugeTerm(B, Update.Value, Share->Ty), {Update}, {Add()}));
  return Stmt::block(B.label(), std::move(Steps));
}

void multiplyScaled(Builder &B, const Reduction &R, const Expr *Factor, Stmts &Out) {
  Var *V = R.Variables[0];
  Factor = holdUnlessSimple(B, Factor, "factor", Out);
  const Expr *Old = B.convert(B.read(V), Factor->Ty);
  auto Times = [&](const Expr *X, const Expr *Y) {
    return B.convert(B.binary(Op::Mul, X, Y), V->Ty);
  };
  const Expr *Plain = holdUnlessSimple(B, Times(Old, Factor), "product", Out);
  const Expr *Size = B.call(Intrinsic::Fabs, Plain);
  const Expr *InRange = B.logicalAnd(B.binary(Op::Gt, Size, B.number(V->Ty, 1 / ProductLimit)),
                                     B.binary(Op::Lt, Size, B.number(V->Ty, ProductLimit)));
  const Expr *IsZero = B.binary(Op::Eq, B.read(V), B.number(V->Ty, 0));
  const Expr *Fits = holdUnlessSimple(B, B.logicalOr(InRange, IsZero), "fits", Out);
  const Expr *Exponents = B.binary(Op::Add, B.call(Intrinsic::FrexpExponent, Old),
                                   B.call(Intrinsic::FrexpExponent, Factor));
  const Expr *Fractions =
      Times(B.call(Intrinsic::FrexpFraction, Old), B.call(Intrinsic::FrexpFraction, Factor));
  const Expr *Scale = B.read(R.Scale);
  Out.push_back(Stmt::assign(
      R.Scale, B.select(Fits, Scale, B.binary(Op::Add, Scale, B.convert(Exponents, Scale->Ty)))));
  Out.push_back(Stmt::assign(V, B.select(Fits, Plain, Fractions)));
}

void multiplyComplex(Builder &B, const Reduction &R, const Expr *Real, const Expr *Imaginary,
                     Stmts &Out) {
  // The smaller part needs room below the larger.
  constexpr double Limit = 0x1p32;
  using Complex = std::array<const Expr *, 2>;
  auto Times = [&](Complex X, Complex Y, Stmts &List) {
    auto Term = [&](unsigned I, unsigned J) { return B.binary(Op::Mul, X[I], Y[J]); };
    return Complex{hold(B, B.binary(Op::Sub, Term(0, 0), Term(1, 1)), "re", List),
                   hold(B, B.binary(Op::Add, Term(0, 1), Term(1, 0)), "im", List)};
  };
  auto Size = [&](Complex Z) {
    return B.binary(Op::Add, B.call(Intrinsic::Fabs, Z[0]), B.call(Intrinsic::Fabs, Z[1]));
  };
  Stmts Plain, Rescale;
  auto Fraction = [&](Complex Z) {
    const Expr *Larger =
        B.call(Intrinsic::Fmax, {B.call(Intrinsic::Fabs, Z[0]), B.call(Intrinsic::Fabs, Z[1])});
    const Expr *Exponent = hold(B, B.call(Intrinsic::FrexpExponent, Larger), "exponent", Rescale);
    Rescale.push_back(Stmt::assign(
        R.Scale, B.binary(Op::Add, B.read(R.Scale), B.convert(Exponent, R.Scale->Ty))));
    const Expr *Down = B.wrapping(Op::Sub, B.constant(Type::I32, 0), Exponent);
    for (const Expr *&Part : Z)
      Part = hold(B, B.call(Intrinsic::Ldexp, {Part, Down}), "fraction", Rescale);
    return Z;
  };
  Complex Old = {B.read(R.Variables[0]), B.read(R.Variables[1])};
  Complex Factor = {hold(B, Real, "factor_re", Out), hold(B, Imaginary, "factor_im", Out)};
  Complex Product = Times(Old, Factor, Out), OldFraction = Fraction(Old);
  Complex Small = Times(OldFraction, Fraction(Factor), Rescale);
  for (unsigned Part : {0, 1}) {
    Plain.push_back(Stmt::assign(R.Variables[Part], Product[Part]));
    Rescale.push_back(Stmt::assign(R.Variables[Part], Small[Part]));
  }
  const Expr *Sum = hold(B, Size(Product), "size", Out);
  const Expr *InRange = B.logicalAnd(B.binary(Op::Gt, Sum, B.number(Sum->Ty, 1 / Limit)),
                                     B.binary(Op::Lt, Sum, B.number(Sum->Ty, Limit)));
  Out.push_back(Stmt::branch(B.logicalOr(InRange, B.binary(Op::Eq, Size(Old), uint64_t{0})),
                             std::move(Plain), std::move(Rescale)));
}

const Expr *recoverProduct(Builder &B, const Reduction &R, Var *Part) {
  const Expr *Exponent = B.read(R.Scale);
  Exponent = B.call(Intrinsic::Min, {Exponent, B.number(Exponent->Ty, MaxExponent)});
  Exponent = B.call(Intrinsic::Max, {Exponent, B.number(Exponent->Ty, -MaxExponent)});
  return B.call(Intrinsic::Ldexp, {B.read(Part), B.convert(Exponent, Type::I32)});
}

using TermHandler = function_ref<void(const Expr *Term, Stmts &Out)>;

/// `s + a + b` has two terms, since `a + b` might overflow.
static void splitTerms(Builder &B, const Expr *Value, const Expr *Old, TermHandler Extend,
                       Stmts &Out) {
  if (same(Value, Old))
    return;
  const auto *Inner = find_if(Value->Operands, [Old](const Expr *E) { return uses(E, Old); });
  if (!Value->is(Op::Convert) && !Value->is(Op::Select)) {
    splitTerms(B, *Inner, Old, Extend, Out);
    SmallVector<const Expr *, 3> Operands(Value->Operands);
    Operands[Inner - Value->Operands.begin()] = Old;
    Value = B.rebuild(Value, Operands);
  }
  if (std::optional<Accumulation> Parts = matchAccumulation(B, Value, Old))
    Extend(Parts->Operand, Out);
}

/// Replaces each statement that extends \p Old by what \p Extend makes of its terms.
static void replaceSteps(Builder &B, Stmts &List, const Expr *Old, TermHandler Extend) {
  transform(List, [&](Stmt S, Stmts &Out) {
    const Expr *Set = floatSetBy(B, S);
    if (!Set || !same(Set, Old))
      return Out.push_back(std::move(S));
    splitTerms(B, S.Value, Old, Extend, Out);
  });
}

static Var *addScaledCopy(Builder &B, Stmts &List, const Expr *Sum) {
  Var *Scaled = B.variable((Sum->Mem ? Sum->Mem->Name : Sum->Variable->Name) + "_scaled", Sum->Ty);
  replaceSteps(B, List, Sum, [&](const Expr *Term, Stmts &Out) {
    Term = holdUnlessSimple(B, Term, "term", Out);
    Out.push_back(set(Sum, B.convert(B.binary(Op::Add, B.convert(Sum, Term->Ty), Term), Sum->Ty)));
    Out.push_back(Stmt::assign(Scaled, addScaled(B, B.read(Scaled), Term)));
  });
  return Scaled;
}

void scaleReductions(LoopIR &IR) {
  Builder &B = IR.B;
  for (Reduction &R : IR.Reductions) {
    Var *V = R.Variables[0];
    if (R.Is != Reduction::Kind::Fold || R.Scale || !rounds(R.Combine, V->Ty) ||
        IR.Floats.FastMath.allowReassoc())
      continue;
    if (R.Combine == Combiner::Add) {
      R.Scale = addScaledCopy(B, IR.Body, B.read(V));
      continue;
    }
    R.Scale = B.variable(V->Name + "_exponent", Type::I64);
    replaceSteps(B, IR.Body, B.read(V),
                 [&](const Expr *Factor, Stmts &Out) { multiplyScaled(B, R, Factor, Out); });
  }
}

static SumGuard repeatInOrder(Builder &B, const Stmt &Loop, ArrayRef<const Expr *> Sums) {
  SetVector<const Expr *> Carried(from_range, Sums);
  VarSet Exposed = exposedIn(Loop);
  for (Var *V : assignedIn(Loop))
    if (Exposed.test(V->Id))
      Carried.insert(B.read(V));
  SumGuard Guard;
  Stmts Again;
  for (const Expr *Old : Carried) {
    Var *First = B.variable((Old->Mem ? Old->Mem->Name : Old->Variable->Name) + "_before", Old->Ty);
    Guard.Before.push_back(Stmt::assign(First, Old));
    Again.push_back(set(Old, B.read(First)));
  }
  if (Loop.is(Stmt::Kind::For))
    appendInOrder(B, Again, Loop);
  else
    Again.push_back(Loop);
  Again.back().Unrolling = Stmt::Unroll::Never;
  const Expr *AllFinite = B.boolean(true);
  for (const Expr *Sum : Sums)
    AllFinite = B.logicalAnd(AllFinite, B.call(Intrinsic::IsFinite, Sum));
  Guard.After.push_back(Stmt::branch(B.logicalNot(AllFinite), std::move(Again)));
  return Guard;
}

SumGuard guardSums(const LoopIR &IR, Stmt &Loop, ArrayRef<const Expr *> Sums) {
  Builder &B = IR.B;
  if (Sums.empty() || IR.Floats.FastMath.allowReassoc())
    return {};
  auto WritesMore = [&](const Stmt &S) {
    return S.Place && none_of(Sums, [&](const Expr *Sum) { return same(Sum, S.Place); });
  };
  if (!findStmt(Loop, WritesMore))
    return repeatInOrder(B, Loop, Sums);
  SumGuard Guard;
  for (const Expr *Sum : Sums) {
    Var *Scaled = Guard.Scaled.emplace_back(addScaledCopy(B, Loop.Body, Sum));
    Guard.Before.push_back(
        Stmt::assign(Scaled, addScaled(B, identityOf(B, Combiner::Add, Sum->Ty), Sum)));
    Guard.After.push_back(set(Sum, recoverSum(B, Sum, B.read(Scaled))));
  }
  return Guard;
}

} // namespace parloop
