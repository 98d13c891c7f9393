#include "compiler/transforms/parallelize/Records.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/analysis/Symbolic.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/Overflow.h"
#include "compiler/transforms/Partials.h"

using namespace llvm;

namespace parloop {

static constexpr size_t MaxStepStatements = 96, MaxKeys = 5;

bool mayFault(const Expr *E) {
  return contains(E, [](const Expr *Part) {
    bool Divides = (Part->is(Op::Div) || Part->is(Op::Rem)) && !isFloat(Part->Ty);
    return Part->is(Op::Load) || (Divides && !Part->operand(1)->is(Op::Const));
  });
}

namespace {

enum class Order : uint8_t { Less, Equal, Greater, Unordered };

struct Key {
  Var *Variable;
  const Expr *Candidate;
  Order Is = Order::Equal; ///< How the candidate compares, in the case being tried.
};

using UseCounts = DenseMap<const Var *, unsigned>;

/// What some statements compute, if no float is a NaN but the keys that are Unordered.
class Case : public SymbolicRun {
public:
  Case(Builder &B, const DenseSet<const Var *> &Cells, const DenseSet<const Var *> &Inner,
       SmallVectorImpl<Key> &Keys, bool Decides)
      : SymbolicRun(B), Cells(Cells), Inner(Inner), Keys(Keys), Decides(Decides) {}

  bool AssumesNumbers = false;

private:
  bool startsUnused(const Var *V) const override { return Inner.contains(V); }

  bool usesCell(const Expr *E) const {
    return contains(E, [this](const Expr *Part) { return Cells.contains(Part->Variable); });
  }

  const Expr *interpret(const Expr *E) override {
    // A complex product tests its parts for NaNs.
    auto IsNoSumOrProduct = [this](const Expr *Part) {
      return !Part->Operands.empty() && !isMultiplyAdd(Part) &&
             !is_contained({Op::Add, Op::Sub, Op::Mul, Op::Neg}, Part->Code) && usesCell(Part);
    };
    if (E->calls(Intrinsic::IsNan) && usesCell(E) && !E->operand(0)->is(Op::Read) &&
        !contains(E->operand(0), IsNoSumOrProduct)) {
      AssumesNumbers = true;
      return B.boolean(false);
    }
    if (!isComparison(E->Code) || usesCell(E->operand(0)) == usesCell(E->operand(1)))
      return E;
    unsigned Side = usesCell(E->operand(1));
    auto Unwidened = [](const Expr *X) {
      return X->is(Op::Convert) && preservesValue(X->operand(0)->Ty, X->Ty) ? X->operand(0) : X;
    };
    const Expr *Holder = Unwidened(E->operand(Side)), *Candidate = E->operand(1 - Side);
    if (!Holder->is(Op::Read) ||
        (Candidate->Ty != Holder->Ty && !preservesValue(Unwidened(Candidate)->Ty, Holder->Ty)))
      return E;
    Candidate = B.convert(Candidate, Holder->Ty);
    auto *Known = find_if(Keys, [&](const Key &K) { return Holder->reads(K.Variable); });
    if (Known == Keys.end() && !Decides)
      Keys.push_back({Holder->Variable, Candidate});
    if (!Decides || Known == Keys.end() || !isSameValue(Known->Candidate, Candidate))
      return E;
    Op Code = Side ? E->Code : swapped(E->Code);
    Order Is = Known->Is;
    return B.boolean(Code == Op::Ne ? Is != Order::Equal
                     : Is == Order::Equal
                         ? Code == Op::Eq || Code == Op::Le || Code == Op::Ge
                         : isOrdering(Code) && Is == (isLess(Code) ? Order::Less : Order::Greater));
  }

  const DenseSet<const Var *> &Cells, &Inner;
  SmallVectorImpl<Key> &Keys;
  bool Decides;
};

/// Consecutive statements that may be one step of a reduction.
class Step {
public:
  Step(LoopIR &IR, ArrayRef<Stmt> List, const UseCounts &AllUses, const VarSet &Carried);

  /// Appends statements that do the same, and returns their reduction.
  std::optional<Reduction> respell(function_ref<Var *(const Reduction &)> ExtraOf, Stmts &Out);

private:
  bool usesRecord(const Expr *E) const {
    return contains(E, [this](const Expr *Part) { return is_contained(Record, Part->Variable); });
  }
  const Expr *initialOf(const Var *V) const {
    return find_if(IR.Cells, [V](const Cell &C) { return C.Variable == V; })->Initial;
  }
  std::optional<bool> wins();
  bool orderKeys(Reduction &R);
  bool checkAllCases(const Reduction &R, size_t Fixed);
  void appendSearch(const Reduction &R, Stmts &Out);
  bool addTerms(const Expr *E, bool Negated, const Expr *(&Factors)[2]) const;

  LoopIR &IR;
  Builder &B;
  ArrayRef<Stmt> List;
  /// The cells that the iterations carry or that it assigns, and the variables that only it uses.
  DenseSet<const Var *> Cells, Inner;
  SmallVector<Var *> Record;
  SmallVector<Key> Keys;
  /// What must hold besides for a candidate to win, and what the record then becomes.
  const Expr *Guard = nullptr;
  DenseMap<Var *, const Expr *> Winner;
  /// The keys that stay where the candidate is equal, which may be a zero of the other sign.
  DenseSet<const Var *> KeptOnTies;
  bool FirstKeyRejectsNaN = false;
};

} // namespace

static UseCounts countUses(ArrayRef<Stmt> List) {
  UseCounts Uses;
  walk(List, [&](const Stmt &S) {
    ++Uses[S.Target];
    walkOperands(S, [&](const Expr *E) { ++Uses[E->Variable]; });
  });
  Uses.erase(nullptr);
  return Uses;
}

Step::Step(LoopIR &IR, ArrayRef<Stmt> List, const UseCounts &AllUses, const VarSet &Carried)
    : IR(IR), B(IR.B), List(List) {
  for (auto [V, Count] : countUses(List))
    if (Count == AllUses.lookup(V) && !Carried.test(V->Id))
      Inner.insert(V);
  SetVector<Var *> Assigned = assignedIn(List);
  for (const Cell &C : IR.Cells) {
    if (!C.DeadAfter)
      Inner.erase(C.Variable);
    if (Carried.test(C.Variable->Id) || Assigned.contains(C.Variable))
      Cells.insert(C.Variable);
  }
}

/// Whether the candidate replaces the record in the case that the keys describe.
std::optional<bool> Step::wins() {
  Case Run(B, Cells, Inner, Keys, /*Decides=*/true);
  if (!Run.run(List))
    return std::nullopt;
  if (all_of(Record, [&](Var *V) { return Run.valueOf(V)->reads(V); }))
    return false;
  for (Var *V : Record) {
    const Expr *New = Run.valueOf(V), *When = B.boolean(true);
    const auto *Own = find_if(Keys, [V](const Key &K) { return K.Variable == V; });
    if (Own != Keys.end() && Own->Is == Order::Equal && New->reads(V)) {
      KeptOnTies.insert(V);
      continue;
    }
    while (New->is(Op::Select) && usesRecord(New)) {
      bool IsThen = New->operand(2)->reads(V);
      if (!IsThen && !New->operand(1)->reads(V))
        return std::nullopt;
      When = B.logicalAnd(When, IsThen ? New->operand(0) : B.logicalNot(New->operand(0)));
      New = New->operand(IsThen ? 1 : 2);
    }
    Guard = Guard ? Guard : When;
    const Expr *Expected =
        Winner.try_emplace(V, Own != Keys.end() ? Own->Candidate : New).first->second;
    if (usesRecord(New) || usesRecord(When) || !same(When, Guard) || !isSameValue(New, Expected))
      return std::nullopt;
  }
  return true;
}

/// Finds the direction of each key, and sorts them by which prevails.
bool Step::orderKeys(Reduction &R) {
  DenseMap<const Var *, Order> Better;
  for (Key &K : Keys) {
    K.Is = Order::Less;
    Better[K.Variable] = wins().value_or(false) ? Order::Less : Order::Greater;
    K.Is = Order::Equal;
  }
  DenseMap<const Var *, unsigned> Losses;
  for (Key &K : Keys)
    for (Key &Other : Keys) {
      if (&K == &Other)
        continue;
      K.Is = Better[K.Variable];
      Other.Is = Better[Other.Variable] == Order::Less ? Order::Greater : Order::Less;
      Losses[K.Variable] += !wins().value_or(false);
      K.Is = Other.Is = Order::Equal;
    }
  sort(Keys, [&](const Key &X, const Key &Y) { return Losses[X.Variable] < Losses[Y.Variable]; });
  for (const Key &K : Keys) {
    R.Variables.push_back(K.Variable);
    R.TieBreaks.push_back(Better[K.Variable] == Order::Less ? Op::Lt : Op::Gt);
  }
  R.Beats = R.TieBreaks.front();
  R.TieBreaks.erase(R.TieBreaks.begin());
  if (wins().value_or(false))
    R.Beats = isLess(R.Beats) ? Op::Le : Op::Ge;
  return checkAllCases(R, 0);
}

/// Whether the step agrees with \p R however the keys after the first \p Fixed compare.
bool Step::checkAllCases(const Reduction &R, size_t Fixed) {
  if (Fixed < Keys.size())
    return all_of(std::array{Order::Less, Order::Greater, Order::Equal}, [&](Order Is) {
      Keys[Fixed].Is = Is;
      return checkAllCases(R, Fixed + 1);
    });
  if (Keys[0].Is == Order::Equal) {
    Keys[0].Is = Order::Unordered;
    FirstKeyRejectsNaN &= !isFloat(Keys[0].Variable->Ty) || wins() == false;
    Keys[0].Is = Order::Equal;
  }
  for (auto [Position, K] : enumerate(Keys))
    if (K.Is != Order::Equal)
      return wins() ==
             ((K.Is == Order::Less) == isLess(Position ? R.TieBreaks[Position - 1] : R.Beats));
  return wins() == (R.Beats == Op::Le || R.Beats == Op::Ge);
}

void Step::appendSearch(const Reduction &R, Stmts &Out) {
  Site Where = List.front().Where;
  Stmts Try, Adopt;
  for (auto [Position, K] : enumerate(Keys)) {
    Var *V = K.Variable;
    // Each thread compares with its own record, so it may look further than the original loop.
    IR.HasSpeculativeReduction |= mayFault(K.Candidate) && (Position != 0 || !Guard->isConst(1));
    if (Position == 0 || isFloat(V->Ty))
      K.Candidate = hold(B, K.Candidate, V->Name + "_new", Try);
    Winner[V] = K.Candidate;
    auto ExitIfEither = [&](function_ref<const Expr *(const Expr *)> Test, StringRef What) {
      Try.push_back(Stmt::branch(B.logicalOr(Test(K.Candidate), Test(initialOf(V))),
                                 {IR.exit("'" + V->Name + "' is compared with " + What, Where)}));
    };
    if (isFloat(V->Ty) && (Position != 0 || !FirstKeyRejectsNaN))
      ExitIfEither([&](const Expr *X) { return B.call(Intrinsic::IsNan, X); }, "a NaN");
    if (isFloat(V->Ty) && KeptOnTies.contains(V))
      ExitIfEither(
          [&](const Expr *X) {
            return B.binary(Op::Eq, B.bitcast(X, wrappingType(X->Ty)), B.number(X->Ty, -0.0)->Imm);
          },
          "a negative zero");
  }
  for (Var *V : R.Variables) {
    IR.HasSpeculativeReduction |= mayFault(Winner[V]);
    Adopt.push_back(Stmt::assign(V, Winner[V], Where));
  }
  IR.HasSpeculativeReduction |= mayFault(Guard);
  if (!IR.Position)
    IR.Position = B.variable("at", Type::U64);
  Adopt.push_back(Stmt::assign(R.ChangedAt, B.read(IR.Position)));
  const Expr *IfEqual = B.boolean(R.Beats == Op::Le || R.Beats == Op::Ge);
  Try.push_back(Stmt::branch(
      beatsRecord(B, R, [&](Var *V) { return Winner[V]; }, IfEqual), std::move(Adopt)));
  // One comparison turns most candidates away.
  if (Keys.size() > 1)
    Try.back() = Stmt::branch(
        B.binary(isLess(R.Beats) ? Op::Le : Op::Ge, Keys[0].Candidate, B.read(Keys[0].Variable)),
        {Try.back()});
  Guard->isConst(1) ? append(Out, std::move(Try))
                    : Out.push_back(Stmt::branch(Guard, std::move(Try)));
}

/// Takes \p E apart as a sum of multiples of the two variables of the record, each once.
bool Step::addTerms(const Expr *E, bool Negated, const Expr *(&Factors)[2]) const {
  if (E->is(Op::Neg))
    return addTerms(E->operand(0), !Negated, Factors);
  if (E->is(Op::Add) || E->is(Op::Sub))
    return addTerms(E->operand(0), Negated, Factors) &&
           addTerms(E->operand(1), Negated != E->is(Op::Sub), Factors);
  if (isMultiplyAdd(E) ? !addTerms(E->operand(2), Negated, Factors) : !E->is(Op::Mul))
    return false;
  const Expr *Part = E->operand(0), *Factor = E->operand(1);
  if (usesRecord(Factor))
    std::swap(Part, Factor);
  for (const Expr **Operand : {&Part, &Factor})
    for (; (*Operand)->is(Op::Neg); *Operand = (*Operand)->operand(0))
      Negated = !Negated;
  return Part->is(Op::Read) && usesRecord(Part) && !usesRecord(Factor) &&
         !std::exchange(Factors[Part->reads(Record[1])], Negated ? B.negate(Factor) : Factor);
}

std::optional<Reduction> Step::respell(function_ref<Var *(const Reduction &)> ExtraOf, Stmts &Out) {
  Case Run(B, Cells, Inner, Keys, /*Decides=*/false);
  if (!Run.run(List) || !Run.jump()->isConst(0))
    return std::nullopt;
  auto UsesCell = [&](const Expr *E) {
    return contains(E, [this](const Expr *Part) { return Cells.contains(Part->Variable); });
  };
  for (const Cell &C : IR.Cells)
    if (Run.Values.contains(C.Variable) && !Inner.contains(C.Variable) &&
        UsesCell(Run.valueOf(C.Variable)))
      Record.push_back(C.Variable);
  // What else it leaves behind must come after the step, which reads the values from before.
  Stmts Others, Copies;
  for (auto [V, Value] : Run.Values) {
    if (!V || Inner.contains(V))
      continue;
    bool IsInRecord = is_contained(Record, V);
    if (contains(Value, [&](const Expr *E) {
          return Cells.contains(E->Variable) && (!IsInRecord || !is_contained(Record, E->Variable));
        }))
      return std::nullopt;
    if (!IsInRecord)
      Copies.push_back(Stmt::assign(V, hold(B, Value, V->Name, Others), List.front().Where));
  }
  if (Record.size() < 2 || Keys.size() > MaxKeys ||
      any_of(Keys, [&](const Key &K) { return !is_contained(Record, K.Variable); }))
    return std::nullopt;

  Reduction R;
  if (Keys.empty()) {
    const Expr *Real[2] = {}, *Imaginary[2] = {};
    auto AreOpposite = [](const Expr *X, const Expr *Y) {
      return X->is(Op::Neg) ? isSameValue(X->operand(0), Y)
             : Y->is(Op::Neg)
                 ? isSameValue(X, Y->operand(0))
                 : X->is(Op::Const) && Y->is(Op::Const) && floatValue(X) == -floatValue(Y);
    };
    if (Record.size() != 2 || !isFloat(Record[0]->Ty) || Record[0]->Ty != Record[1]->Ty ||
        IR.Options.StrictFP || !addTerms(Run.valueOf(Record[0]), false, Real) ||
        !addTerms(Run.valueOf(Record[1]), false, Imaginary) || !Real[0] || !Real[1] ||
        !Imaginary[0] || !Imaginary[1] || !isSameValue(Real[0], Imaginary[1]) ||
        !AreOpposite(Real[1], Imaginary[0]))
      return std::nullopt;
    R = {.Combine = Combiner::Mul, .Variables = {Record[0], Record[1]}};
    R.Scale = ExtraOf(R);
    multiplyComplex(B, R, Real[0], Imaginary[0], Others);
  } else {
    R.Is = Reduction::Kind::Search;
    FirstKeyRejectsNaN = true;
    if (Run.AssumesNumbers || !orderKeys(R))
      return std::nullopt;
    for (Var *V : Record)
      if (!is_contained(R.Variables, V))
        R.Variables.push_back(V);
    R.ChangedAt = ExtraOf(R);
    appendSearch(R, Others);
  }
  for (Var *V : R.Variables)
    R.Initials.push_back(initialOf(V));
  append(Out, std::move(Others));
  append(Out, std::move(Copies));
  return R;
}

namespace {

class Finder {
public:
  explicit Finder(LoopIR &IR)
      : IR(IR), AllUses(countUses(IR.Body)), Carried(exposedIn(IR.loop().Body)) {}

  bool run() {
    visit(IR.loop().Body);
    // Nothing but the steps of one reduction may use its variables.
    DenseSet<const Var *> Seen;
    for (const Reduction &R : IR.Reductions)
      for (const Var *V : R.Variables)
        if (!Seen.insert(V).second || StepUses.lookup(V) != AllUses.lookup(V))
          return false;
    return !Seen.empty();
  }

private:
  Reduction *findAlike(const Reduction &R) {
    auto Found = find_if(IR.Reductions, [&](const Reduction &Other) {
      return Other.Is == R.Is && Other.Variables == R.Variables && Other.Beats == R.Beats &&
             Other.TieBreaks == R.TieBreaks;
    });
    return Found == IR.Reductions.end() ? nullptr : &*Found;
  }

  /// The ChangedAt or the Scale, which all the steps of a reduction share.
  Var *extraOf(const Reduction &R) {
    bool Searches = R.Is == Reduction::Kind::Search;
    if (const Reduction *Known = findAlike(R))
      return Searches ? Known->ChangedAt : Known->Scale;
    return IR.B.variable(R.Variables[0]->Name + (Searches ? "_at" : "_exponent"),
                         Searches ? Type::U64 : Type::I64);
  }

  /// The length of the longest step that starts \p List, or 0. A shorter might leave out a part of
  /// the record.
  size_t takeStep(ArrayRef<Stmt> List, Stmts &Out) {
    auto UsesCell = [this](const Stmt &Whole, bool OnlyCarried = false) {
      UseCounts Uses = countUses(Whole);
      return any_of(IR.Cells, [&](const Cell &C) {
        return !C.Final && Uses.contains(C.Variable) &&
               (!OnlyCarried || Carried.test(C.Variable->Id));
      });
    };
    if (!UsesCell(List.front(), /*OnlyCarried=*/true))
      return 0;
    List = List.take_front(MaxStepStatements).take_until([](const Stmt &Whole) {
      return findStmt(Whole, [](const Stmt &S) {
        return !S.is(Stmt::Kind::Assign) && !S.is(Stmt::Kind::If) && !S.is(Stmt::Kind::Block) &&
               !S.isJump();
      });
    });
    for (; !List.empty(); List = List.drop_back()) {
      std::optional<Reduction> R =
          UsesCell(List.back())
              ? Step(IR, List, AllUses, Carried)
                    .respell([this](const Reduction &New) { return extraOf(New); }, Out)
              : std::nullopt;
      if (!R)
        continue;
      UseCounts Uses = countUses(List);
      for (const Var *V : R->Variables)
        StepUses[V] += Uses.lookup(V);
      if (!findAlike(*R))
        IR.Reductions.push_back(std::move(*R));
      break;
    }
    return List.size();
  }

  void visit(Stmts &List) {
    Stmts Out;
    for (MutableArrayRef<Stmt> Rest = List; !Rest.empty();) {
      if (size_t Taken = takeStep(Rest, Out)) {
        Rest = Rest.drop_front(Taken);
        continue;
      }
      Stmt &S = Rest.consume_front();
      visit(S.Body);
      visit(S.Other);
      Out.push_back(std::move(S));
    }
    List = std::move(Out);
  }

  LoopIR &IR;
  UseCounts AllUses, StepUses;
  VarSet Carried;
};

} // namespace

/// Reads the target of \p Copy in place of its source, for as long as they are equal.
static void readTarget(Builder &B, const Stmt &Copy, MutableArrayRef<Stmt> List) {
  for (Stmt &S : List) {
    bool Changes = findStmt(S, [&](const Stmt &Inner) {
      return Inner.Target == Copy.Target || Inner.Target == Copy.Value->Variable;
    });
    if (Changes && S.isLoop())
      return;
    if (S.Value)
      S.Value = B.substitute(S.Value, Copy.Value->Variable, B.read(Copy.Target));
    readTarget(B, Copy, S.Body);
    readTarget(B, Copy, S.Other);
    if (Changes)
      return;
  }
}

bool findRecordReductions(LoopIR &IR) {
  // One step may have been made to start from the temporaries of the last.
  VarSet Carried = exposedIn(IR.loop().Body);
  walk(IR.Body, [&](Stmt &Outer) {
    for (MutableArrayRef<Stmt> Rest : {MutableArrayRef(Outer.Body), MutableArrayRef(Outer.Other)})
      while (!Rest.empty())
        if (const Stmt &S = Rest.consume_front();
            S.is(Stmt::Kind::Assign) && Carried.test(S.Target->Id) && S.Value->is(Op::Read) &&
            !S.Value->Invariant && !S.Value->Variable->IsUser)
          readTarget(IR.B, S, Rest);
  });
  return Finder(IR).run();
}

} // namespace parloop
