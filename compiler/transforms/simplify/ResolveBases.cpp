#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace parloop {
namespace {

constexpr unsigned MaxDepth = 3;

/// What a pointer may point into, over the whole loop.
struct Target {
  /// An invariant pointer or a private object. Null if it has several, or none so far.
  const Expr *Root = nullptr;
  bool Anywhere = false;     ///< In host memory.
  Memory *Private = nullptr; ///< One of its roots that is private.
  const Expr *Via = nullptr; ///< The array of pointers that it was loaded from.
  unsigned Depth = 0;        ///< Through how many stored pointers, up to MaxDepth.
  Memory *SecondPrivate = nullptr;

  bool operator==(const Target &) const = default;

  Target join(const Target &Other) const {
    bool Differ = Anywhere || Other.Anywhere || (Root && Other.Root && Root != Other.Root);
    Memory *Second = SecondPrivate                                          ? SecondPrivate
                     : Private && Other.Private != Private && Other.Private ? Other.Private
                                                                            : Other.SecondPrivate;
    return {Differ ? nullptr : (Root ? Root : Other.Root),
            Differ,
            Private ? Private : Other.Private,
            Via ? Via : Other.Via,
            std::max(Depth, Other.Depth),
            Second};
  }
};

class Resolver {
public:
  explicit Resolver(LoopIR &IR) : IR(IR), B(IR.B) {}

  Outcome run() {
    do {
      Holds.clear();
      for (bool Changed = true; std::exchange(Changed, false);)
        walk(ArrayRef(IR.Body), [&](const Stmt &S) { Changed |= flow(S); });
    } while (mergeMixedObjects());
    for (const Var *Result : IR.liveOut())
      if (Holds.lookup(Result).Private)
        escape(Holds.lookup(Result), {});
    walk(IR.Body, [&](Stmt &S) {
      if (S.Place && targetOf(S.Value).Private && !targetOf(S.Place->operand(0)).Private)
        escape(targetOf(S.Value), S.Where);
      for (const Expr **E : {&S.Value, &S.Place})
        if (*E)
          *E = resolve(*E);
    });
    return Refused;
  }

private:
  /// The same array, whether it is reached as a whole or piece by piece.
  static const Expr *baseOf(const Expr *Pointer) {
    Pointer = arrayOf(Pointer);
    while (Pointer->is(Op::Field) && Pointer->Name.empty())
      Pointer = Pointer->operand(0);
    return Pointer;
  }

  Target targetOf(const Expr *E) const {
    if (E->Ty != Type::Ptr || E->isConst(0))
      return {};
    if (E->Invariant)
      return {baseOf(E)};
    switch (E->Code) {
    case Op::Object:
      return {E, false, E->Mem};
    case Op::Read:
      return Holds.lookup(E->Variable);
    case Op::Field:
    case Op::Index:
      return targetOf(E->operand(0));
    case Op::Select:
      return targetOf(E->operand(1)).join(targetOf(E->operand(2)));
    case Op::Load: {
      Target Array = targetOf(E->operand(0));
      if (Array.Private && Array.Root)
        return Holds.lookup(Array.Root->Mem);
      return {nullptr, true, nullptr, Array.Root ? Array.Root : Array.Via,
              std::min(Array.Depth + 1, MaxDepth)};
    }
    default:
      return {nullptr, true};
    }
  }

  bool flow(const Stmt &S) {
    const void *Holder = S.is(Stmt::Kind::Assign) ? S.Target : nullptr;
    if (Target Object = S.Place ? targetOf(S.Place->operand(0)) : Target(); Object.Private)
      Holder = Object.Root ? Object.Root->Mem : nullptr;
    if (!Holder)
      return false;
    // Bytes that are copied as integers may be a pointer too.
    bool Disguised = S.Place && S.Place->Access.MayAlias && !S.Value->isConst(0);
    Target Before = Holds.lookup(Holder);
    Target After = Before.join(targetOf(S.Value)).join({nullptr, Disguised});
    return After != Before && (Holds[Holder] = After, true);
  }

  /// Makes one object of two that a pointer may lead to, as where two rows are swapped.
  bool mergeMixedObjects() {
    Target Mixed;
    walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *) {
      Target Into = targetOf(Place->operand(0));
      if (Into.SecondPrivate && Into.SecondPrivate->Loop == Into.Private->Loop)
        Mixed = Into;
    });
    constexpr unsigned MostMerges = 32;
    if (!Mixed.Private || ++Merges > MostMerges)
      return false;
    uint64_t Offset = alignTo(Mixed.Private->Size, 16);
    Mixed.Private->Size = Offset + Mixed.SecondPrivate->Size;
    const Expr *Moved = B.field(B.object(Mixed.Private), Offset, "", 0);
    rewriteExprs(B, IR.Body, [&](const Expr *E) {
      return E->is(Op::Object) && E->Mem == Mixed.SecondPrivate ? Moved : E;
    });
    return true;
  }

  void escape(const Target &Object, Site Where) {
    if (!Refused)
      Refused = Refusal{Reason::AddressEscapes, Object.Private->Name, Where};
  }

  const Expr *offsetFrom(const Expr *Root, const Expr *Pointer) {
    if (Pointer == Root)
      return B.constant(Type::I64, 0);
    if (Pointer->is(Op::Field))
      return B.binary(Op::Add, offsetFrom(Root, Pointer->operand(0)), Pointer->Imm);
    if (Pointer->is(Op::Index))
      return B.binary(Op::Add, offsetFrom(Root, Pointer->operand(0)), resolve(Pointer->operand(1)));
    return B.binary(Op::Distance, resolve(Pointer), Root);
  }

  Memory *hostMemory(const Expr *Root) {
    Memory *&Mem = Hosts[Root];
    if (Mem)
      return Mem;
    Mem = B.memory(nameAt(Root), Memory::Kind::Host, Root->Extent);
    Mem->Address = Root;
    if (const Capture *Within = IR.captureAt(Root)) {
      Mem->Capture = static_cast<int>(Within - IR.Captures.data());
      Mem->Size = Within->Address == Root ? Within->Size : Mem->Size;
    }
    return Mem;
  }

  const Expr *resolve(const Expr *E) {
    if (!E->HasLoad)
      return E;
    if (!E->is(Op::Load))
      return B.rebuild(E, map_to_vector(E->Operands, [&](const Expr *P) { return resolve(P); }));
    const Expr *Pointer = E->operand(0);
    Target Into = targetOf(Pointer);
    if (Into.Root) {
      Memory *Mem = Into.Private ? Into.Root->Mem : hostMemory(Into.Root);
      return B.load(E->Ty, offsetFrom(Into.Root, Pointer), E->Access, Mem);
    }
    if (Into.Private)
      escape(Into, E->Access.Where);
    // The tables of a `double ***` are kept apart from its numbers, since only those are written.
    Memory *&Mem = Pages[{Into.Via, Into.Depth}];
    if (!Mem)
      Mem = B.memory(Into.Via
                         ? nameAt(Into.Via) + StringRef("[][][]").take_front(2 * Into.Depth).str()
                         : "memory",
                     Memory::Kind::Paged);
    return B.load(E->Ty, B.convert(resolve(Pointer), Type::I64), E->Access, Mem);
  }

  LoopIR &IR;
  Builder &B;
  /// For each variable and each private object, the targets of the pointers in it.
  DenseMap<const void *, Target> Holds;
  DenseMap<const Expr *, Memory *> Hosts;
  DenseMap<std::pair<const Expr *, unsigned>, Memory *> Pages;
  unsigned Merges = 0;
  Outcome Refused;
};

} // namespace

Outcome resolveBases(LoopIR &IR) {
  IR.Reached = Stage::Resolved;
  return Resolver(IR).run();
}

} // namespace parloop
