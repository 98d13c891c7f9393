// Runs the iterations on symbols. An integer that follows from the positions, and from loads that
// have been given variables, has a formula. A load moves out of its statement, where other
// iterations can find it, if its offset and the conditions that lead to it all have one.
#include "compiler/gpu/tune/Jam.h"

#include "compiler/gpu/tune/Interior.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <bit>

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned MaxFormulaSize = 400, MaxUnrolledCount = 32, MaxUnrolledAccesses = 512;
static constexpr unsigned MaxBlockLoads = 2700, MaxBlockCost = 12000;

namespace {

struct Iteration;

struct Element {
  const Expr *Place;
  Displaced At;
  /// What it holds; null if that is not known.
  const Expr *Value = nullptr;
  /// Of a load: where it was made, and for which iteration.
  const Expr *Guard = nullptr;
  const Iteration *Owner = nullptr;
};

struct Iteration {
  Stmts Body;
  DenseMap<const Var *, const Expr *> Formulas;
  /// An element without a Base may be anywhere in its memory.
  std::vector<Element> Stored;
};

class Jammer {
public:
  Jammer(const LoopIR &IR, const Nest &N, const Block &Shape, const Jamming &How,
         ArrayRef<Interior::Axis> Axes, ArrayRef<const Expr *> Sizes)
      : B(IR.B), N(N), Shape(Shape), MayWrap(How.Clear), Results(IR.liveOut()),
        Inside(B, Axes, Sizes) {
    for (auto [Place, Copy] : How.Copies)
      Copies.push_back({Place, Inside.split(Place->operand(0), /*IsGuarded=*/true), Copy});
    for (const Interior::Axis &A : Axes)
      Fixed.insert(A.Position);
    for (const Side &S : drop_end(Shape))
      if (S.Width > 1)
        AcrossRows.insert(S.Position);
    walkAccesses(N.Body, [&](const Expr *Place, const Stmt *Writer) {
      if (Writer)
        Written.insert(Place->Mem);
    });
  }

  Jammed run() {
    std::vector<Iteration> All(1);
    for (auto [Level, Along] : zip(N.Levels, Shape)) {
      std::vector<Iteration> Outer = std::exchange(All, {});
      for (const Iteration &It : Outer)
        for (uint64_t Step = 0; Step < Along.Width; ++Step)
          All.emplace_back(It).Body.push_back(Stmt::assign(
              Level.Index,
              B.binary(Op::Add, B.convert(B.read(Along.Position), Type::U64), Step - Along.Phase)));
    }
    for (Iteration &It : All) {
      It.Body.insert(It.Body.end(), N.Body.begin(), N.Body.end());
      It.Body = freshCopy(B, It.Body, Results);
    }
    Stmts Rest;
    if (mayInterleave())
      together(All, Rest);
    else
      for (Iteration &It : All)
        together(It, Rest);
    Made.Body = std::move(Front);
    append(Made.Body, std::move(Rest));
    removeDeadCode(Made.Body, Results, 0);
    Made.Assumes = Inside.assumptions();
    Stmts Work = Made.Body;
    rewriteExprs(B, Work, [&](const Expr *E) {
      return E->is(Op::Load) ? B.rebuild(E, B.constant(Type::I64, 0)) : E;
    });
    removeDeadCode(Work, Results, 0);
    Made.Cost = costOf(Work).GpuInstructions;
    for (const Element &E : Loads)
      Made.Loads.emplace_back(B.rebuild(E.Place, B.binary(Op::Add, E.At.Base, E.At.By)),
                              E.Guard->isConst(1));
    return std::move(Made);
  }

private:
  /// Iterations share private arrays and the variables of reductions.
  bool mayInterleave() const {
    auto Last = find_if(reverse(N.Body), [](const Stmt &S) { return S.is(Stmt::Kind::For); });
    return none_of(Written,
                   [](const Memory *Mem) { return Mem->Space == Memory::Kind::Private; }) &&
           !findStmt({N.Body.data(), std::to_address(Last.base())}, [&](const Stmt &S) {
             return any_of(Results, [&](Var *V) { return S.Target == V || mentions(S, V); });
           });
  }

  /// Null if \p E has none.
  const Expr *formulaOf(const Iteration &It, const Expr *E) {
    if (E->HasLoad || contains(E, [&](const Expr *Part) {
          return isFloat(Part->Ty) || isCallWith(Part, IntrinsicInfo::HasEffects) ||
                 (Part->is(Op::Read) && !Part->Invariant && !Fixed.contains(Part->Variable) &&
                  !It.Formulas.contains(Part->Variable));
        }))
      return nullptr;
    const Expr *Formula = B.rewrite(E, [&](const Expr *Part) {
      return Part->is(Op::Read) ? It.Formulas.lookup_or(Part->Variable, Part)
                                : Inside.simplify(Part);
    });
    return Formula->Size <= MaxFormulaSize ? Formula : nullptr;
  }

  /// \p Guard holds exactly where the original gets to, or is null.
  const Expr *within(const Iteration &It, const Expr *Guard, const Expr *Condition) {
    const Expr *Formula = Guard ? formulaOf(It, Condition) : nullptr;
    return Formula ? B.logicalAnd(Guard, Inside.normalize(Formula)) : nullptr;
  }

  /// Gives variables to the clamps in \p E, which many loads have in common.
  const Expr *named(const Expr *E) {
    if (E->Invariant || E->Operands.empty())
      return E;
    if (E->is(Op::Select) && Inside.isPositional(E)) {
      const Expr *&Name = Names[E];
      return Name ? Name : Name = hold(B, E, E->Ty == Type::Bool ? "inside" : "at", Front);
    }
    return B.rebuild(E, map_to_vector(E->Operands, [&](const Expr *Part) { return named(Part); }));
  }

  const Expr *placeOf(const Element &E) {
    return B.rebuild(E.Place, B.binary(Op::Add, named(E.At.Base), E.At.By));
  }

  Element locate(Iteration &It, const Expr *Place, const Expr *Guard) {
    Place = B.rebuild(Place, evaluate(It, Place->operand(0), Guard));
    const Expr *Offset =
        Place->Mem->Space == Memory::Kind::Private ? nullptr : formulaOf(It, Place->operand(0));
    return {Place,
            Offset ? Inside.split(Offset, MayWrap || Guard != B.boolean(true)) : Displaced()};
  }

  bool movesAcrossRows(const Expr *Base) const {
    return contains(Base, [this](const Expr *E) { return AcrossRows.contains(E->Variable); });
  }

  /// The device's compiler could not move a load up past a store to the same memory.
  bool goesFirst(const Element &New) const {
    return Scopes.size() == 1 && Written.contains(New.Place->Mem) &&
           Inside.isPositional(New.Guard) && Inside.isPositional(New.At.Base);
  }

  const Expr *load(Iteration &It, const Expr *Place, const Expr *Guard) {
    Element New = locate(It, Place, Guard);
    if (!New.At.Base)
      return New.Place;
    auto IsSame = [&](const Element &Old) {
      return Old.Place->Mem == Place->Mem && Old.Place->Ty == Place->Ty &&
             Old.At.Base == New.At.Base && Old.At.By == New.At.By;
    };
    for (const Element &Store : reverse(It.Stored)) {
      uint64_t Gap = static_cast<uint64_t>(New.At.By) - Store.At.By;
      if (Store.Place->Mem != Place->Mem ||
          (Store.At.Base == New.At.Base && Gap >= sizeOf(Store.Place->Ty) &&
           -Gap >= sizeOf(Place->Ty)))
        continue;
      return IsSame(Store) && Store.Value && !N.Checks.isChecked(Place) ? Store.Value
                                                                        : placeOf(New);
    }
    ++Made.Wanted;
    const Element *Copy = find_if(Copies, IsSame);
    if (Copy != Copies.end() && !N.Checks.isChecked(Place))
      Guard = B.boolean(true);
    else
      Copy = nullptr;
    // Iterations have their own guards for the weights of a filter, but one load does for all.
    if (Guard && !Guard->isConst(1) && New.At.Base->Invariant && Inside.isPositional(New.At.Base) &&
        Place->Mem->Space == Memory::Kind::Host && !N.Checks.isChecked(Place) &&
        !Written.contains(Place->Mem))
      Guard = N.Checks.IsInBuffer(placeOf(New));
    for (const Element &Old : Loads)
      if (IsSame(Old) && (Old.Guard->isConst(1) || Old.Guard == Guard) &&
          N.Checks.areAlike(Old.Place, Place)) {
        Made.Overlaps |= Old.Owner != &It && movesAcrossRows(New.At.Base) &&
                         mentions(New.At.Base, Shape.back().Position);
        return Old.Value;
      }
    if (!Guard)
      return placeOf(New);
    New.Guard = Guard;
    New.Owner = &It;
    const Expr *Test = named(Guard);
    const Expr *Value = Copy ? Copy->Value : B.select(Test, placeOf(New), B.constant(Place->Ty, 0));
    New.Value = hold(B, Value, Place->Mem->Name, goesFirst(New) ? Front : *Scopes.back());
    Fixed.insert(New.Value->Variable);
    if (movesAcrossRows(New.At.Base))
      AcrossRows.insert(New.Value->Variable);
    return Loads.emplace_back(New).Value;
  }

  const Expr *evaluate(Iteration &It, const Expr *E, const Expr *Guard) {
    if (E->Invariant)
      return E;
    if (E->is(Op::Load))
      return load(It, E, Guard);
    if (const Expr *Formula = formulaOf(It, E); Formula && Formula->is(Op::Const))
      return Formula;
    if (!E->is(Op::Select))
      return B.rebuild(E, map_to_vector(E->Operands, [&](const Expr *Part) {
                         return evaluate(It, Part, Guard);
                       }));
    const Expr *Test = evaluate(It, E->operand(0), Guard);
    if (Test->is(Op::Const))
      return evaluate(It, E->operand(Test->Imm ? 1 : 2), Guard);
    const Expr *Then = evaluate(It, E->operand(1), within(It, Guard, Test));
    return B.select(Test, Then, evaluate(It, E->operand(2), within(It, Guard, B.logicalNot(Test))));
  }

  void store(Iteration &It, Stmt S, const Expr *Guard, Stmts &Out) {
    S.Value = evaluate(It, S.Value, Guard);
    Element Own = locate(It, S.Place, Guard);
    S.Place = Own.At.Base ? placeOf(Own) : Own.Place;
    if (S.is(Stmt::Kind::Store) && Own.At.Base && Scopes.size() == 1 && &Out == Scopes[0])
      Own.Value = S.Value = hold(B, S.Value, S.Place->Mem->Name, Out);
    It.Stored.push_back(Own);
    Out.push_back(std::move(S));
  }

  void branch(Iteration &It, const Expr *Test, const Stmt &S, const Expr *Guard, Stmts &Out) {
    if (Test->is(Op::Const))
      return follow(It, Test->Imm ? S.Body : S.Other, Guard, Out);
    const Expr *Formula = formulaOf(It, Test), *Otherwise = within(It, Guard, B.logicalNot(Test));
    Stmt Copy = Stmt::branch(Test, {});
    DenseMap<const Var *, const Expr *> First = It.Formulas;
    follow(It, S.Body, within(It, Guard, Test), Copy.Body);
    std::swap(First, It.Formulas);
    follow(It, S.Other, Otherwise, Copy.Other);
    for (const Var *V : assignedIn(S)) {
      const Expr *Then = First.lookup(V), *Else = It.Formulas.lookup(V);
      if (Formula && Then && Else)
        It.Formulas[V] = B.select(Formula, Then, Else);
      else
        It.Formulas.erase(V);
    }
    Out.push_back(std::move(Copy));
  }

  /// Forgets all that \p S may change.
  static void forget(Iteration &It, const Stmt &S) {
    walk(ArrayRef(S), [&](const Stmt &Inner) {
      It.Formulas.erase(Inner.Target);
      if (Inner.Place)
        It.Stored.push_back({Inner.Place, {}});
    });
  }

  static bool hasLabels(ArrayRef<Stmt> List) {
    return findStmt(List, [](const Stmt &S) {
      return S.isJump() || S.is(Stmt::Kind::Loop) || S.is(Stmt::Kind::Block);
    });
  }

  static uint64_t unrolledAccesses(ArrayRef<Stmt> List) {
    uint64_t Total = 0;
    for (const Stmt &S : List) {
      bool Repeats = S.is(Stmt::Kind::For) && S.Value->is(Op::Const);
      Total += ownCostOf(S).Accesses + unrolledAccesses(S.Other) +
               unrolledAccesses(S.Body) * (Repeats ? std::min<uint64_t>(S.Value->Imm, 256) : 1);
    }
    return Total;
  }

  /// How many copies of its body would replace \p Loop; 0 if it stays.
  unsigned copiesOf(const Iteration &It, const Stmt &Loop) {
    const Expr *Count = hasLabels(Loop.Body) ? nullptr : formulaOf(It, Loop.Value);
    uint64_t Copies = Count ? Inside.boundOf(Count).value_or(0) : 0;
    return Copies <= MaxUnrolledCount && Copies * unrolledAccesses(Loop.Body) <= MaxUnrolledAccesses
               ? Copies
               : 0;
  }

  /// The count of \p Loop, as a constant if it is one.
  const Expr *countOf(const Iteration &It, const Stmt &Loop) {
    const Expr *Count = formulaOf(It, Loop.Value);
    if (!Count || Count->Invariant)
      return Count;
    Displaced Parts = Inside.split(Count, /*IsGuarded=*/false);
    return B.wrapping(Op::Add, B.convert(Parts.Base, Type::U64), B.constant(Type::U64, Parts.By));
  }

  void unroll(Iteration &It, const Stmt &Loop, unsigned Copies, const Expr *Guard, Stmts &Out) {
    const Expr *Count = countOf(It, Loop);
    if (!Count->is(Op::Const)) {
      Var *Length = B.variable("length", Type::U64);
      follow(It, Stmt::assign(Length, Loop.Value), Guard, Out);
      Count = B.read(Length);
    }
    for (uint64_t Step = 0; Step < Copies; ++Step) {
      follow(It, Stmt::assign(Loop.Target, B.constant(Type::U64, Step)), Guard, Out);
      branch(It, B.binary(Op::Gt, Count, Step), Loop, Guard, Out);
    }
  }

  /// For a loop or a block whose inside nothing can be moved out of.
  void keep(Iteration &It, const Stmt &S, const Expr *Guard, Stmts &Out) {
    Stmt Copy = S;
    Copy.Body = Copy.Other = {};
    if (S.is(Stmt::Kind::For))
      Copy.Value = evaluate(It, S.Value, Guard);
    forget(It, S);
    if (S.is(Stmt::Kind::Loop))
      Copy.Value = evaluate(It, S.Value, nullptr);
    follow(It, S.Body, nullptr, Copy.Body);
    forget(It, S);
    follow(It, S.Other, nullptr, Copy.Other);
    forget(It, S);
    if (!jumpsTo(S.Body, S.Label) && S.is(Stmt::Kind::For))
      Copy.Label = B.label();
    Out.push_back(std::move(Copy));
  }

  void follow(Iteration &It, ArrayRef<Stmt> List, const Expr *Guard, Stmts &Out) {
    for (const Stmt &S : List) {
      if (S.is(Stmt::Kind::Assign)) {
        const Expr *Value = evaluate(It, S.Value, Guard), *Formula = formulaOf(It, Value);
        if (Formula)
          It.Formulas[S.Target] = Formula;
        else
          It.Formulas.erase(S.Target);
        Out.push_back(Stmt::assign(S.Target, Value));
      } else if (S.writesMemory()) {
        store(It, S, Guard, Out);
      } else if (S.is(Stmt::Kind::If)) {
        branch(It, evaluate(It, S.Value, Guard), S, Guard, Out);
      } else if (unsigned Copies = S.is(Stmt::Kind::For) ? copiesOf(It, S) : 0) {
        unroll(It, S, Copies, Guard, Out);
      } else {
        keep(It, S, Guard, Out);
      }
    }
  }

  /// One loop for the statement at \p Position of every iteration, if their counts are the same.
  bool fuse(MutableArrayRef<Iteration> All, size_t Position, Stmts &Out) {
    Stmt Loop = All[0].Body[Position];
    if (hasLabels(Loop.Body) || copiesOf(All[0], Loop))
      return false;
    const Expr *Count = countOf(All[0], Loop);
    if (!Count || any_of(All, [&](auto &It) { return countOf(It, It.Body[Position]) != Count; }))
      return false;
    Loop.Value = Count;
    Loop.Body = {};
    Fixed.insert(Loop.Target = B.variable(Loop.Target->Name, Type::U64));
    std::vector<Stmts> Around;
    for (Iteration &It : All) {
      const Stmt &Own = Around.emplace_back(std::move(It.Body))[Position];
      forget(It, Own);
      It.Body = {Stmt::assign(Own.Target, B.read(Loop.Target))};
      append(It.Body, Own.Body);
    }
    size_t Known = Loads.size();
    together(All, Loop.Body);
    Loads.resize(Known);
    for (auto [It, Body] : zip(All, Around)) {
      It.Body = std::move(Body);
      forget(It, It.Body[Position]);
    }
    Out.push_back(std::move(Loop));
    return true;
  }

  /// Takes the iterations in turn from each For to the next.
  void together(MutableArrayRef<Iteration> All, Stmts &Out) {
    Scopes.push_back(&Out);
    size_t Done = 0;
    auto Reach = [&](size_t End) {
      for (Iteration &It : All)
        follow(It, ArrayRef(It.Body).slice(Done, End - Done), B.boolean(true), Out);
      Done = End;
    };
    for (size_t Position = 0; Position < All[0].Body.size(); ++Position) {
      if (!All[0].Body[Position].is(Stmt::Kind::For))
        continue;
      Reach(Position);
      Done += fuse(All, Position, Out);
      Reach(Position + 1);
    }
    Reach(All[0].Body.size());
    Scopes.pop_back();
  }

  Builder &B;
  const Nest &N;
  const Block &Shape;
  /// Unsigned subscripts are left whole, so that they match those of copies.
  bool MayWrap;
  std::vector<Var *> Results;
  Interior Inside;
  /// The variables that formulas may read.
  DenseSet<const Var *> Fixed;
  /// Those of them that differ between the rows of the block.
  DenseSet<const Var *> AcrossRows;
  DenseSet<const Memory *> Written;
  DenseMap<const Expr *, const Expr *> Names;
  SmallVector<Element, 0> Loads, Copies;
  /// What comes before all else.
  Stmts Front;
  /// The bodies of the fused loops that are being made, where loads go before their statements.
  SmallVector<Stmts *> Scopes;
  Jammed Made;
};

} // namespace

Jammed jam(const LoopIR &IR, const Nest &N, const Block &Shape, const Jamming &How) {
  SmallVector<Interior::Axis, 3> Axes;
  for (auto [Level, Along] : zip(N.Levels, Shape))
    Axes.push_back({Along.Position, Level.Count,
                    How.Clear ? !is_contained(*How.Clear, Along.Position) : Along.Width == 1});
  SmallVector<const Expr *> Sizes;
  walk(N.Body, [&](const Stmt &S) {
    if (S.is(Stmt::Kind::For))
      Sizes.push_back(S.Value);
  });
  return Jammer(IR, N, Shape, How, Axes, Sizes).run();
}

unsigned affordable(const Jammed &One) {
  return std::bit_floor(
      std::min(MaxBlockLoads / std::max(One.Wanted, 1U), MaxBlockCost / std::max(One.Cost, 1U)));
}

} // namespace parloop::gpu
