#include "compiler/transforms/simplify/PointerTargets.h"
#include "compiler/transforms/simplify/Simplify.h"
#include "compiler/transforms/simplify/SplitPointers.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace parloop {
namespace {

class Resolver {
public:
  explicit Resolver(LoopIR &IR) : IR(IR), B(IR.B), Targets(IR.Body) {}

  Outcome run() {
    while (mergeMixedObjects())
      Targets = PointerTargets(IR.Body);
    if (splitPointers(IR, Targets))
      Targets = PointerTargets(IR.Body);
    for (Var *Result : IR.liveOut())
      escape(B.read(Result), {});
    transform(IR.Body, [&](Stmt S, Stmts &Out) {
      if (S.Place && Targets.of(S.Place->operand(0)).mayBeHost())
        escape(S.Value, S.Where);
      for (const Expr **E : {&S.Value, &S.Place})
        if (*E)
          *E = resolve(*E);
      Out.push_back(S.Place && S.Place->is(Op::Select) ? storeToChoice(B, S.Place, S.Value)
                                                       : std::move(S));
    });
    return Refused;
  }

private:
  /// Makes one object of those that a pointer may lead to, as where two rows are swapped.
  bool mergeMixedObjects() {
    EquivalenceClasses<Memory *> Mixed;
    walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *) {
      Target Into = Targets.of(Place->operand(0));
      for (Memory *Object : drop_begin(Into.Objects, !Into.Objects.empty()))
        Mixed.unionSets(Into.Objects[0], Object);
    });
    DenseMap<const Memory *, const Expr *> Moved;
    for (const auto *Class : Mixed) {
      if (!Class->isLeader())
        continue;
      Memory *Whole = Class->getData();
      for (Memory *Part : drop_begin(Mixed.members(*Class))) {
        uint64_t Alignment = std::clamp<uint64_t>(bit_floor(Part->Size), 16, MaxAlignment);
        const Expr *Offset =
            B.binary(Op::And, B.binary(Op::Add, bytesOf(B, Whole), Alignment - 1), -Alignment);
        Moved[Part] = Offset->is(Op::Const)
                          ? B.field(B.object(Whole), Offset->Imm, "", 0)
                          : B.index(B.object(Whole), B.convert(Offset, Type::I64));
        resize(B, Whole, B.binary(Op::Add, Offset, bytesOf(B, Part)));
        Whole->Loop = Whole->Loop == Part->Loop ? Whole->Loop : IR.Label;
      }
    }
    if (Moved.empty())
      return false;
    rewriteExprs(B, IR.Body,
                 [&](const Expr *E) { return E->is(Op::Object) ? Moved.lookup_or(E->Mem, E) : E; });
    return true;
  }

  /// Refuses the loop if the program's memory is given \p Value, and that is a private address.
  void escape(const Expr *Value, Site Where) {
    if (Target Into = Targets.of(Value); !Refused && !Into.Objects.empty())
      Refused = Refusal{Reason::AddressEscapes, Into.Objects[0]->Name, Where};
  }

  const Expr *offsetFrom(const Expr *Root, const Expr *Pointer) {
    if (Pointer == Root)
      return B.constant(Type::I64, 0);
    // A null pointer is not followed.
    if (Pointer->is(Op::Select) &&
        (Pointer->operand(1)->isConst(0) || Pointer->operand(2)->isConst(0)))
      return offsetFrom(Root, Pointer->operand(Pointer->operand(1)->isConst(0) ? 2 : 1));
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
    Target Into = Targets.of(E->operand(0));
    if (Into.Objects.empty())
      return inHost(E, Into);
    Memory *Object = Into.Objects[0];
    const Expr *Offset = offsetFrom(B.object(Object), E->operand(0));
    const Expr *Private = B.load(E->Ty, Offset, E->Access, Object);
    if (!Into.mayBeHost())
      return Private;
    const Expr *Distance = B.binary(Op::Distance, resolve(E->operand(0)), B.object(Object));
    return B.select(B.binary(Op::Lt, B.convert(Distance, Type::U64), MaxObjectBytes), Private,
                    inHost(E, Into));
  }

  const Expr *inHost(const Expr *E, const Target &Into) {
    const Expr *Pointer = E->operand(0);
    if (Into.Root)
      return B.load(E->Ty, offsetFrom(Into.Root, Pointer), E->Access, hostMemory(Into.Root));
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
  PointerTargets Targets;
  DenseMap<const Expr *, Memory *> Hosts;
  DenseMap<std::pair<const Expr *, unsigned>, Memory *> Pages;
  Outcome Refused;
};

} // namespace

Outcome resolveBases(LoopIR &IR) {
  IR.Reached = Stage::Resolved;
  return Resolver(IR).run();
}

} // namespace parloop
