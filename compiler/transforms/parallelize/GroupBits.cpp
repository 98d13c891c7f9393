#include "compiler/analysis/Polynomial.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/transforms/parallelize/Grids.h"
#include "compiler/transforms/parallelize/Parallelize.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace parloop {
namespace {

/// An offset that is `Size * (Bit / PerWord)`, plus something fixed, where Bit is not negative.
struct WordOffset {
  const Expr *Offset, *Bit;
  uint64_t PerWord;
  int64_t Size;
};

} // namespace

static std::optional<WordOffset> matchWordOffset(Builder &B, const Expr *Offset) {
  // A library may correct for a negative remainder.
  SmallPtrSet<const Expr *, 2> NotNegative;
  Offset = B.rewrite(Offset, [&](const Expr *E) {
    if (!E->is(Op::Lt) || !E->operand(0)->is(Op::Rem) || !E->operand(1)->isConst(0))
      return E;
    NotNegative.insert(E->operand(0)->operand(0));
    return B.boolean(false);
  });
  std::optional<WordOffset> Found;
  Polynomial Sum = Polynomial::exact(Offset);
  for (const Polynomial::Term &Term : Sum.terms()) {
    if (all_of(Term.Factors, [](const Expr *Factor) { return Factor->Invariant; }))
      continue;
    const Expr *Word = Term.Factors[0];
    if (Word->is(Op::Convert) && isInteger(Word->operand(0)->Ty) && sizeOf(Word->Ty) == 8)
      Word = Word->operand(0);
    if (Found || Term.Factors.size() != 1 || (!Word->is(Op::Div) && !Word->is(Op::Shr)) ||
        !Word->operand(1)->is(Op::Const))
      return std::nullopt;
    uint64_t By = Word->operand(1)->Imm, PerWord = Word->is(Op::Div) ? By : 1ULL << (By & 63);
    Found = {Offset, Word->operand(0), PerWord, Term.Coefficient};
    NotNegative.erase(Found->Bit);
  }
  if (!Found || !NotNegative.empty() || !isPowerOf2_64(Found->PerWord) || Found->PerWord > 64)
    return std::nullopt;
  return Found;
}

static bool changesBits(const Stmt &S) {
  if (!S.Place || !isInteger(S.Place->Ty) || S.Place->Access.IsAtomic)
    return false;
  if (S.is(Stmt::Kind::Update))
    return is_contained({Combiner::And, Combiner::Or, Combiner::Xor}, S.Combine);
  return uses(S.Value, S.Place) && contains(S.Value, [](const Expr *E) {
           return E->is(Op::And) || E->is(Op::Or) || E->is(Op::Xor);
         });
}

/// Makes one iteration of each \p Size, after \p Lead that do not exist. Returns the new index.
static const Expr *stripMine(LoopIR &IR, const Expr *Size, const Expr *Lead) {
  Builder &B = IR.B;
  Stmt &Grid = IR.loop();
  Var *Group = B.variable("word", Type::U64), *Member = B.variable("bit", Type::U64);
  const Expr *Count = Grid.Value, *Zero = B.constant(Type::U64, 0), *One = B.constant(Type::U64, 1);
  const Expr *Index = B.binary(
      Op::Sub, B.binary(Op::Add, B.binary(Op::Mul, B.read(Group), Size), B.read(Member)), Lead);
  const Expr *Signed = B.convert(B.read(Grid.Target), Type::I64);
  const Expr *Exists = B.binary(Op::Lt, Signed, B.convert(Count, Type::I64));
  if (!Lead->isConst(0))
    Exists = B.logicalAnd(B.binary(Op::Ge, Signed, uint64_t{0}), Exists);
  Stmts Each = {Stmt::assign(Grid.Target, Index), Stmt::branch(Exists, std::move(Grid.Body))};
  Grid.Body.clear();
  appendCountedLoop(B, Grid.Body, Member, Zero, Size, One, std::move(Each));
  const Expr *Groups = B.binary(
      Op::Div, B.binary(Op::Add, B.binary(Op::Add, Count, Lead), B.binary(Op::Sub, Size, 1)), Size);
  Groups = B.hostValue(
      Op::TripCount, Type::U64, to_underlying(abi::Relation::Lt),
      {Zero, B.select(B.convert(Count, Type::Bool), Groups, Zero), B.constant(Type::I64, 1)});
  Grid.Value = Groups->is(Op::Const) ? Groups : B.argument("words", Groups);
  Grid.Target = Group;
  return B.read(Group);
}

void groupBits(LoopIR &IR) {
  Builder &B = IR.B;
  if (IR.Search || !findStmt(IR.Body, changesBits))
    return;
  Trace T = traceLoop(IR);
  const LoopSummary &Marked = T.Loops.at(IR.Label);
  const Expr *Iteration = B.read(Marked.Iteration), *Count = IR.loop().Value;
  // Null where the accesses to a memory do not all go to one place.
  MapVector<Memory *, const Expr *> Offsets;
  std::optional<WordOffset> Leader;
  bool IsUpdated = false;
  for (const Event &E : T.Events) {
    if (E.Is != Event::Kind::Access || !E.Place->Mem->Address)
      continue;
    const Expr *Offset = inIteration(B, Marked, E.Value, Iteration);
    if (auto [Known, IsNew] = Offsets.try_emplace(E.Place->Mem, Offset);
        Known->second != Offset || E.Place->Access.IsAtomic)
      Known->second = nullptr;
    if (!Leader && E.Does != abi::AccessKind::Read && changesBits(*E.By) && !T.isOpaque(Offset)) {
      Leader = matchWordOffset(B, Offset);
      IsUpdated = E.Does == abi::AccessKind::Update;
    }
  }
  if (!Leader)
    return;
  auto In = [&](const Expr *E, const Expr *Number) { return inIteration(B, Marked, E, Number); };
  auto Named = [&](StringRef Name, const Expr *E) {
    return E->is(Op::Const) ? E : B.argument(Name, E);
  };
  const Expr *Zero = B.constant(Type::U64, 0), *PerWord = B.constant(Type::U64, Leader->PerWord);
  Polynomial Bit = Polynomial::likely(Leader->Bit), Stride = Bit.coefficientOf(Iteration);
  if (Stride.isZero() || Stride.hasFactor([](const Expr *Factor) { return !Factor->Invariant; }))
    return;
  if (Bit.hasFactor(
          [&](const Expr *Factor) { return Factor != Iteration && !Factor->Invariant; }) ||
      (Stride.asInteger() != 1 && Stride.asInteger() != -1)) {
    if (IsUpdated)
      return;
    // So many rows fill whole words.
    const Expr *Pitch = B.binary(Op::Or, Stride.toExpr(B, Type::U64), PerWord);
    const Expr *Rows =
        B.binary(Op::Div, PerWord, B.binary(Op::And, Pitch, B.binary(Op::Sub, Zero, Pitch)));
    if (!Rows->isConst(1))
      stripMine(IR, Named("rows", Rows), Zero);
    return cleanUp(IR);
  }

  const Expr *Span = B.binary(Op::Sub, Count, 1),
             *First = B.convert(In(Leader->Bit, Zero), Type::I64);
  const Expr *Last = B.convert(In(Leader->Bit, Span), Type::I64);
  if (!First->Invariant || !Last->Invariant)
    return;
  bool Descends = Stride.asInteger() == -1;
  const Expr *Low = Descends ? Last : First, *High = Descends ? First : Last;
  const Expr *IsSteady =
      B.logicalAnd(B.logicalAnd(B.binary(Op::Ge, Low, uint64_t{0}), B.binary(Op::Ge, High, Low)),
                   B.binary(Op::Eq, B.wrapping(Op::Sub, B.convert(High, Type::U64), Low), Span));
  const Expr *Skipped = B.binary(Op::Xor, B.convert(First, Type::U64), Descends ? ~0ULL : 0);
  const Expr *Word =
      stripMine(IR, PerWord, Named("lead", B.binary(Op::And, Skipped, Leader->PerWord - 1)));
  if (!IsSteady->isConst(1))
    IR.loop().Body.insert(
        IR.loop().Body.begin(),
        Stmt::branch(Named("wraps", B.logicalNot(IsSteady)),
                     {IR.exit("the number of a bit is negative or wraps around", {})}));
  DenseMap<const Memory *, const Expr *> Owned;
  for (auto [Mem, Offset] : Offsets)
    if (auto Own = Offset ? matchWordOffset(B, Offset) : std::nullopt;
        Own && Own->Bit == Leader->Bit && Own->PerWord == Leader->PerWord)
      Owned[Mem] = B.binary(
          Op::Add,
          Named("first_word", In(Polynomial::exact(Own->Offset).toExpr(B, Type::I64), Zero)),
          B.binary(Op::Mul, B.convert(Word, Type::I64), Descends ? -Own->Size : Own->Size));
  rewriteExprs(B, IR.Body, [&](const Expr *E) {
    return E->is(Op::Load) && Owned.contains(E->Mem) ? B.rebuild(E, Owned[E->Mem]) : E;
  });
  walk(IR.Body, [&](Stmt &S) {
    if (S.is(Stmt::Kind::Update) && Owned.contains(S.Place->Mem) && changesBits(S))
      S = Stmt::store(S.Place, combine(B, S.Combine, S.Place, S.Value));
  });
  cleanUp(IR);
}

} // namespace parloop
