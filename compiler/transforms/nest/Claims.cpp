// Cuts a nest down to what the launch must test. It may say that more happens than does, so it
// ignores jumps, and the conditions that depend on data.
#include "compiler/transforms/nest/Normalize.h"
#include "compiler/transforms/nest/Survey.h"

using namespace llvm;

namespace parloop {

namespace {

class ClaimBuilder {
public:
  ClaimBuilder(const LoopIR &IR, const Nest &N, ArrayRef<const Stmt *> Chain,
               ArrayRef<const Memory *> Only, unsigned Given)
      : B(IR.B), N(N), Chain(Chain), Found(IR, N.Levels, N.Body), AtStart(formulasFor(IR)),
        Watched(from_range, Only) {
    for (const Survey::Touch &T : Found.Touches)
      if (Chain.empty() && T.Writes && !T.commutes() && T.Place->Mem->holdsProgramData())
        Watched.insert(T.Place->Mem);
    Made.GivenLevels = Given;
    for (const Memory *Mem : Watched)
      rebase(Mem);
    for (const Nest::Level &L : N.Levels)
      add({Claim::Step::Level, L.Count, L.Index});
    visit(N.Body, AtStart, 0);
  }

  Claim Made;

private:
  void add(Claim::Step Next) { Made.Steps.push_back(Next); }

  void close() {
    Claim::Step::Kind Last = Made.Steps.back().Is;
    if (Last == Claim::Step::Loop || Last == Claim::Step::Assume)
      Made.Steps.pop_back();
    else
      add({Claim::Step::End});
  }

  /// A variable may change between two uses, so each gets an unknown of its own.
  const Expr *traceable(const Expr *E) const {
    if (E->is(Op::Load) || Found.isOpaque(E))
      return B.read(B.variable("unknown", E->Ty, Var::Kind::Symbol));
    if (E->Invariant || E->Operands.empty())
      return E;
    SmallVector<const Expr *, 3> Operands;
    for (const Expr *Operand : E->Operands)
      Operands.push_back(traceable(Operand));
    return B.rebuild(E, Operands);
  }

  /// Whether \p Factor is loaded, and is the same for all points with the same given levels.
  bool isFixedData(const Expr *Factor) const {
    auto Moves = [&](const Expr *E) {
      if (E->is(Op::Load))
        return !AtStart.isFixed(E->Mem);
      return E->is(Op::Read) && !E->Invariant &&
             none_of(ArrayRef(N.Levels).take_front(Made.GivenLevels),
                     [E](const Nest::Level &L) { return E->reads(L.Index); });
    };
    return Factor->HasLoad && !contains(Factor, Moves);
  }

  /// Drops from the offsets in \p Mem the data that they all start from, as in `a[first[i] + j]`,
  /// since that cannot change which of them meet.
  void rebase(const Memory *Mem) {
    std::optional<std::tuple<const Expr *, const Expr *, int64_t>> Common;
    DenseMap<const Expr *, const Expr *> Rebased;
    for (const Survey::Touch &T : Found.Touches) {
      if (T.Place->Mem != Mem)
        continue;
      auto [Start, Rest] = splitData(T.Offset);
      const Expr *InnerStart = nullptr;
      int64_t Scale = 0;
      // A 32-bit subscript wraps with or without its start, if each element stays in its place.
      if (Polynomial Whole = Polynomial::exact(Rest); Rest->HasLoad) {
        int64_t Member = 0;
        const Expr *Subscript = nullptr;
        for (const Polynomial::Term &Term : Whole.terms())
          if (Term.Factors.empty())
            Member = Term.Coefficient;
          else if (Term.Factors.size() == 1 && Term.Factors[0]->is(Op::Convert) && !Subscript)
            std::tie(Subscript, Scale) = std::pair(Term.Factors[0]->operand(0), Term.Coefficient);
          else
            return;
        if (!Subscript || Subscript->Ty != Type::I32 || !isUInt<30>(Scale) || Member < 0 ||
            Member > Scale - sizeOf(T.Place->Ty))
          return;
        std::tie(InnerStart, Subscript) = splitData(Subscript);
        Rest = B.binary(Op::Add, B.binary(Op::Mul, B.convert(Subscript, Type::I64), Scale), Member);
      }
      if (Common.value_or(std::tuple(Start, InnerStart, Scale)) !=
          std::tuple(Start, InnerStart, Scale))
        return;
      Common = {Start, InnerStart, Scale};
      Rebased[T.Offset] = Rest;
    }
    Offsets[Mem] = std::move(Rebased);
  }

  /// The terms of \p E that are fixed data, and the others.
  std::pair<const Expr *, const Expr *> splitData(const Expr *E) const {
    const Expr *Data = B.constant(wrappingType(E->Ty), 0);
    Polynomial Whole = Polynomial::exact(E);
    for (const Polynomial::Term &Term : Whole.terms()) {
      auto IsData = [this](const Expr *Factor) { return isFixedData(Factor); };
      if (none_of(Term.Factors, IsData) ||
          any_of(Term.Factors, [&](const Expr *F) { return !F->Invariant && !IsData(F); }))
        continue;
      const Expr *Product = B.constant(Data->Ty, Term.Coefficient);
      for (const Expr *Factor : Term.Factors)
        Product = B.wrapping(Op::Mul, Product, Factor);
      Data = B.binary(Op::Add, Data, Product);
    }
    return {Data, Data->isConst(0) ? E : (Whole - Polynomial::exact(Data)).toExpr(B, E->Ty)};
  }

  void addAccess(const Expr *Place, bool Writes, const Formulas &Known) {
    const auto *Position = find(Watched, Place->Mem);
    if (Position == Watched.end())
      return;
    const Expr *Offset = Known.expand(Place->operand(0));
    Offset = Offsets[Place->Mem].lookup_or(Offset, Offset);
    // An access that strays beyond its share of the addresses can only add conflicts.
    uint64_t Base = static_cast<uint64_t>(Position - Watched.begin() + 1) << 48;
    add({Claim::Step::Access,
         B.binary(Op::Add, B.convert(traceable(Offset), Type::U64), Base),
         nullptr,
         {sizeOf(Place->Ty), Writes ? abi::AccessKind::Write : abi::AccessKind::Read}});
  }

  void assuming(const Expr *Condition, function_ref<void()> Inside) {
    add({Claim::Step::Assume, traceable(Condition)});
    Inside();
    close();
  }

  void addLevel(const Stmt &For, const Expr *Count, const Formulas &Known, unsigned Depth) {
    const Expr *Longest = Found.longestOf(For);
    auto [Runs, Length] = splitCount(B, Count);
    assuming(B.logicalAnd(Runs, B.binary(Op::Lt, Longest, Length)),
             [&] { add({Claim::Step::Exit}); });
    add({Claim::Step::Level, Longest, For.Target});
    assuming(B.logicalAnd(Runs, B.binary(Op::Lt, B.read(For.Target), Length)),
             [&] { visit(For.Body, Known, Depth + 1); });
    close();
  }

  /// \p Depth counts the loops of the chain that are around \p List.
  void visit(ArrayRef<Stmt> List, Formulas Known, unsigned Depth) {
    for (const Stmt &S : List) {
      const Expr *Value = S.Value ? Known.expand(S.Value) : nullptr;
      if (S.isLoop())
        Known.enter(S);
      if (Depth == Chain.size()) {
        walkOperands(S, [&](const Expr *E) {
          if (E->is(Op::Load))
            addAccess(E, false, Known);
        });
        if (S.Place)
          addAccess(S.Place, true, Known);
        if (S.is(Stmt::Kind::Exit) && Chain.empty())
          add({Claim::Step::Exit});
      }
      if (S.is(Stmt::Kind::If)) {
        assuming(Value, [&] { visit(S.Body, Known, Depth); });
        assuming(B.logicalNot(Value), [&] { visit(S.Other, Known, Depth); });
      } else if (Depth < Chain.size() && &S == Chain[Depth]) {
        addLevel(S, Value, Known, Depth);
      } else if (S.is(Stmt::Kind::For)) {
        auto [Runs, Length] = splitCount(B, Value);
        assuming(Runs, [&] {
          add({Claim::Step::Loop, traceable(Length), S.Target});
          visit(S.Body, Known, Depth);
          close();
        });
      } else {
        visit(S.Body, Known, Depth);
        visit(S.Other, Known, Depth);
      }
      Known.pass(S);
    }
  }

  Builder &B;
  const Nest &N;
  ArrayRef<const Stmt *> Chain;
  Survey Found;
  Formulas AtStart;
  SetVector<const Memory *> Watched;
  DenseMap<const Memory *, DenseMap<const Expr *, const Expr *>> Offsets;
};

} // namespace

std::optional<Claim> claimLevels(const LoopIR &IR, const Nest &N) {
  unsigned Given = count_if(N.Levels, [](const Nest::Level &L) { return L.GridLevel; });
  if (Given == N.Levels.size() &&
      !findStmt(N.Body, [](const Stmt &S) { return S.is(Stmt::Kind::Exit); }))
    return std::nullopt;
  return ClaimBuilder(IR, N, {}, {}, Given).Made;
}

Claim claimLoops(const LoopIR &IR, const Nest &N, ArrayRef<const Stmt *> Chain,
                 ArrayRef<const Memory *> Memories, unsigned Given) {
  return ClaimBuilder(IR, N, Chain, Memories, Given).Made;
}

} // namespace parloop
