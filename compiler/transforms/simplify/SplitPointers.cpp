// A pointer is described by an origin and an offset from it. An origin is a pointer into one array
// that has one value throughout an iteration of the marked loop, so it can be worked out again at
// each access. Two rows that are swapped then differ only in the number of their origin, and the
// trace still knows both addresses.
#include "compiler/transforms/simplify/SplitPointers.h"

#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {
namespace {

constexpr unsigned MaxOrigins = 6;
/// Of a private object that holds such pointers, since it gets others of its size beside it.
constexpr uint64_t MaxHolderBytes = 128;
/// In nodes of expressions.
constexpr uint64_t MaxGrowth = 8000;

/// Where a pointer may come from.
struct Sources {
  SmallVector<const Expr *, 2> Origins = {};
  bool Moves = false;   ///< Its offset may not be 0.
  bool Unknown = false; ///< It may come from elsewhere too.

  bool operator==(const Sources &) const = default;

  Sources join(const Sources &Other) const {
    Sources Both = {Origins, Moves || Other.Moves};
    for (const Expr *Origin : Other.Origins)
      if (!is_contained(Origins, Origin))
        Both.Origins.push_back(Origin);
    bool Lost = Unknown || Other.Unknown || Both.Origins.size() > MaxOrigins;
    return Lost ? Sources{.Unknown = true} : Both;
  }
};

enum class Part : uint8_t { Origin, Offset };

class Splitter {
public:
  Splitter(LoopIR &IR, const PointerTargets &Targets) : IR(IR), B(IR.B), Targets(Targets) {
    for (const Reduction &R : IR.Reductions)
      Changing.insert_range(R.state());
    walk(IR.loop().Body, [&](const Stmt &S) {
      if (S.Target && !Assigned.insert(S.Target))
        Changing.insert(S.Target);
      if (S.isLoop())
        Changing.insert_range(assignedIn(S));
    });
    for (bool Changed = true; std::exchange(Changed, false);)
      walk(IR.Body, [&](const Stmt &S) { Changed |= flow(S); });
  }

  bool run() {
    bool Any = false;
    walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *) { Any |= isChosen(Place); });
    if (!Any)
      return false;
    Stmts Body = IR.Body;
    transform(Body, [&](Stmt S, Stmts &Out) { setParts(std::move(S), Out); });
    transform(Body, [&](Stmt S, Stmts &Out) {
      if (S.Value)
        S.Value = split(S.Value);
      const Expr *Place = S.Place ? split(S.Place) : nullptr;
      if (Place && Place->is(Op::Select) && Growth <= MaxGrowth) {
        Growth += uint64_t{S.Value->Size} * (sourcesOf(S.Place->operand(0)).Origins.size() / 2);
        return Out.push_back(storeToChoice(B, Place, S.Value));
      }
      S.Place = Place;
      Out.push_back(std::move(S));
    });
    if (Growth > MaxGrowth)
      return false;
    IR.Body = std::move(Body);
    defineOrigins();
    return true;
  }

private:
  /// An origin now appears at accesses that its assignments may not reach, though it is never
  /// chosen there.
  void defineOrigins() {
    Stmts &Body = IR.loop().Body;
    for (Var *V : Assigned) {
      if (none_of(Numbers.keys(), [&](const Expr *E) { return E && mentions(E, V); }))
        continue;
      V->IsTemporary = false;
      Body.insert(Body.begin(), Stmt::assign(V, B.constant(V->Ty, 0)));
    }
  }

  bool isOrigin(const Expr *E) const {
    if (E->HasLoad || contains(E, [&](const Expr *X) { return Changing.contains(X->Variable); }))
      return false;
    Target Into = Targets.of(E);
    return Into.Root && Into.Objects.empty();
  }

  Sources sourcesOf(const Expr *E) const {
    if (E->isConst(0))
      return {};
    if (E->Ty != Type::Ptr)
      return {.Unknown = true};
    if (isOrigin(E))
      return {{E}};
    if (E->is(Op::Select))
      return sourcesOf(E->operand(1)).join(sourcesOf(E->operand(2)));
    if ((E->is(Op::Field) || E->is(Op::Index)) && !E->operand(0)->is(Op::Const))
      return sourcesOf(E->operand(0)).join({.Moves = true});
    if (E->is(Op::Read))
      return Holds.lookup(E->Variable);
    const Memory *Object = E->is(Op::Load) ? Targets.objectOf(E) : nullptr;
    return Object && Object->Size <= MaxHolderBytes ? Holds.lookup(Object)
                                                    : Sources{.Unknown = true};
  }

  bool flow(const Stmt &S) {
    const void *Holder = Targets.holderOf(S);
    if (!Holder) {
      bool Changed = false;
      for (const Memory *Object :
           S.Place ? Targets.of(S.Place->operand(0)).Objects : Target().Objects)
        Changed |= !std::exchange(Holds[Object], {.Unknown = true}).Unknown;
      return Changed;
    }
    // A store might change its own address if that is loaded, and its parts would go astray.
    bool Wanders = S.Place && S.Place->operand(0)->HasLoad;
    Sources Before = Holds.lookup(Holder);
    Sources After = Before.join(Wanders ? Sources{.Unknown = true} : sourcesOf(S.Value));
    return After != Before && (Holds[Holder] = After, true);
  }

  bool isChosen(const Expr *E) const {
    return E->is(Op::Load) && !Targets.of(E->operand(0)).Root &&
           sourcesOf(E->operand(0)).Origins.size() > 1;
  }

  static Type typeOf(Part Which) { return Which == Part::Origin ? Type::I32 : Type::I64; }

  /// That part of all pointers that come \p From there, if it is the same for all.
  const Expr *fixedPart(Part Which, const Sources &From) {
    if (Which == Part::Offset)
      return From.Moves ? nullptr : B.constant(Type::I64, 0);
    if (From.Origins.size() > 1)
      return nullptr;
    const Expr *Origin = From.Origins.empty() ? nullptr : From.Origins[0];
    return B.constant(Type::I32, Numbers.try_emplace(Origin, Numbers.size()).first->second);
  }

  /// \p Address in \p Object, moved to the same place in \p Beside.
  const Expr *moved(const Expr *Address, Memory *Object, Memory *Beside) {
    if (Address->is(Op::Object))
      return B.object(Beside);
    if (!Address->is(Op::Field) && !Address->is(Op::Index))
      return B.index(B.object(Beside), B.binary(Op::Distance, Address, B.object(Object)));
    SmallVector<const Expr *, 2> Operands(Address->Operands);
    Operands[0] = moved(Operands[0], Object, Beside);
    return B.rebuild(Address, Operands);
  }

  /// The variable or the element in which a part of the variable or the element \p E is kept.
  const Expr *keptPart(Part Which, const Expr *E) {
    StringRef Suffix = Which == Part::Origin ? "_origin" : "_offset";
    if (E->is(Op::Read)) {
      Var *&Beside = Variables[{E->Variable, Which}];
      if (!Beside) {
        Beside = B.variable(E->Variable->Name + Suffix, typeOf(Which));
        Beside->MayBeUninitialized = E->Variable->MayBeUninitialized;
      }
      return B.read(Beside);
    }
    Memory *Object = Targets.objectOf(E), *&Beside = Objects[{Object, Which}];
    if (!Beside) {
      Beside = B.memory(Object->Name + Suffix, Memory::Kind::Private, Object->Size);
      Beside->Loop = Object->Loop;
    }
    return B.load(typeOf(Which), moved(E->operand(0), Object, Beside), {E->Access.Where});
  }

  const Expr *partOf(Part Which, const Expr *E) {
    if (const Expr *Fixed = fixedPart(Which, sourcesOf(E)))
      return Fixed;
    if (E->is(Op::Select))
      return B.select(E->operand(0), partOf(Which, E->operand(1)), partOf(Which, E->operand(2)));
    if (!E->is(Op::Field) && !E->is(Op::Index))
      return keptPart(Which, E);
    const Expr *Before = partOf(Which, E->operand(0));
    if (Which == Part::Origin)
      return Before;
    return B.binary(Op::Add, Before,
                    E->is(Op::Field) ? B.constant(Type::I64, E->Imm) : E->operand(1));
  }

  /// The pointer itself is still set, for comparisons. It is dead if there are none.
  void setParts(Stmt S, Stmts &Out) {
    const void *Holder = Targets.holderOf(S);
    if (!Holder || S.Value->Ty != Type::Ptr || Holds.lookup(Holder).Unknown)
      return Out.push_back(std::move(S));
    // Each value may be computed from any of the old ones, so the parts are set last.
    Stmts Sets;
    for (Part Which : {Part::Origin, Part::Offset}) {
      if (fixedPart(Which, Holds.lookup(Holder)))
        continue;
      const Expr *Value = hold(B, partOf(Which, S.Value), "next", Out);
      Sets.push_back(S.Place ? Stmt::store(keptPart(Which, S.Place), Value)
                             : Stmt::assign(keptPart(Which, B.read(S.Target))->Variable, Value));
    }
    Out.push_back(std::move(S));
    append(Out, std::move(Sets));
  }

  const Expr *split(const Expr *E) {
    return B.rewrite(E, [&](const Expr *Access) {
      if (Growth > MaxGrowth || !isChosen(Access))
        return Access;
      const Expr *Address = Access->operand(0), *Choice = nullptr;
      const Expr *Number = partOf(Part::Origin, Address), *Offset = partOf(Part::Offset, Address);
      for (Sources From = sourcesOf(Address); const Expr *Origin : reverse(From.Origins)) {
        const Expr *There = B.rebuild(Access, B.index(Origin, Offset));
        const Expr *Test = B.binary(Op::Eq, Number, fixedPart(Part::Origin, {{Origin}}));
        Choice = Choice ? B.select(Test, There, Choice) : There;
      }
      Growth += Choice->Size;
      return Choice;
    });
  }

  LoopIR &IR;
  Builder &B;
  const PointerTargets &Targets;
  SetVector<Var *> Assigned;
  /// The variables that may have several values in one iteration of the marked loop.
  DenseSet<const Var *> Changing;
  DenseMap<const void *, Sources> Holds;
  DenseMap<const Expr *, unsigned> Numbers;
  DenseMap<std::pair<const Var *, Part>, Var *> Variables;
  DenseMap<std::pair<const Memory *, Part>, Memory *> Objects;
  uint64_t Growth = 0;
};

} // namespace

bool splitPointers(LoopIR &IR, const PointerTargets &Targets) {
  return Splitter(IR, Targets).run();
}

} // namespace parloop
