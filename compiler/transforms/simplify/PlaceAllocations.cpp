// Lowering gives each place in the code that allocates an object of its own, with no size yet. A
// variable-length array is one whose Memory::Loop is already set.
#include "compiler/analysis/Liveness.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/simplify/Arena.h"
#include "compiler/transforms/simplify/PointerTargets.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace parloop {

static bool allocates(const Stmt &S) { return S.Value && S.Value->calls(Intrinsic::Allocate); }

/// Whether \p S frees a block or asks for its size.
static bool takesBlock(const Stmt &S) {
  return S.Value && (S.Value->calls(Intrinsic::Release) || S.Value->calls(Intrinsic::BlockBytes));
}

namespace {

class Placer {
public:
  explicit Placer(LoopIR &IR) : IR(IR), B(IR.B), Targets(IR.Body) {}

  void run() {
    survey(IR.Body, {});
    formArenas();
    for (Memory *Object : Objects)
      if (Sites[Object].IsHeap && !arenaOf(Object))
        Object->Loop = Sites[Object].Loop->Label;
    transform(IR.Body, [&](Stmt S, Stmts &Out) { place(std::move(S), Out); });
    rewriteExprs(B, IR.Body, [&](const Expr *E) {
      const Arena *Within = E->is(Op::Object) ? arenaOf(E->Mem) : nullptr;
      return Within ? B.object(Within->object()) : E;
    });
    Stmts Start;
    for (const Arena &Next : Arenas)
      append(Start, Next.start());
    for (const Var *Result : IR.liveOut())
      if (const Memory *Kept = heapOf(Targets.heldBy(Result)))
        Start.push_back(obstacle(Reason::Allocation, Kept->Name, Sites[Kept].Where));
    walk(IR.Body, [&](Stmt &S) {
      if (!S.isLoop() || S.Label != IR.Label)
        return;
      S.Body.insert(S.Body.begin(), Start.begin(), Start.end());
      if (FirstCounted)
        requireRelease(S.Body);
    });
  }

private:
  struct Allocation {
    Site Where;
    bool IsHeap = false;
    const Var *Offset = nullptr;
    /// The innermost loop that makes it, until the statements are changed.
    const Stmt *Loop = nullptr;
    const Arena *Within = nullptr;
  };

  void survey(ArrayRef<Stmt> List, const Stmt *Loop) {
    for (const Stmt &S : List) {
      if (allocates(S)) {
        Memory *Object = S.Value->operand(0)->Mem;
        auto [Own, IsNew] =
            Sites.try_emplace(Object, Allocation{S.Where, Object->Loop == 0, S.Target, Loop});
        // A pass has copied it.
        if (!IsNew && Own->second.IsHeap)
          Own->second.Loop = nullptr;
        Objects.insert(Object);
      }
      if (S.isLoop())
        Parents[S.Label] = Loop ? Loop->Label : 0;
      survey(S.Body, S.isLoop() ? &S : Loop);
      survey(S.Other, S.isLoop() ? &S : Loop);
    }
  }

  const Memory *heapOf(const Target &Into) const {
    const auto *Found = find_if(Into.Objects, [&](Memory *M) { return Sites.lookup(M).IsHeap; });
    return Found == Into.Objects.end() ? nullptr : *Found;
  }

  const Arena *arenaOf(const Memory *Object) const { return Sites.lookup(Object).Within; }

  bool isWithin(unsigned Inner, unsigned Outer) const {
    while (Inner && Inner != Outer)
      Inner = Parents.lookup(Inner);
    return Inner != 0;
  }

  /// Whether no pointer to \p Object outlasts the pass through the loop that has allocated it.
  bool isConfined(const Memory *Object) const {
    const Stmt *Loop = Sites.at(Object).Loop;
    if (!Loop || Loop->Label == IR.Label)
      return Loop;
    const Var *Offset = Sites.at(Object).Offset;
    auto Holds = [&](const void *Holder) {
      return Holder == Offset || is_contained(Targets.heldBy(Holder).Objects, Object);
    };
    bool Confined = !Targets.isExposed(Object);
    VarSet Carried = exposedIn(Loop->Body);
    DenseSet<const Stmt *> Inside;
    walk(ArrayRef(Loop->Body), [&](const Stmt &S) { Inside.insert(&S); });
    walk(ArrayRef(IR.Body), [&](const Stmt &S) {
      // A recursion takes the offset back from its stack.
      Confined &= S.Target != Offset || allocates(S);
      walkOperands(S, [&](const Expr *E) {
        if (E->is(Op::Read) && Holds(E->Variable))
          Confined &= Inside.contains(&S) && !Carried.test(E->Variable->Id);
        else if (E->is(Op::Object) && Holds(E->Mem))
          Confined &= !Sites.lookup(E->Mem).IsHeap && isWithin(E->Mem->Loop, Loop->Label);
      });
    });
    return Confined;
  }

  /// Blocks that one pointer may lead to share an arena.
  void formArenas() {
    SetVector<Memory *> Repeated;
    for (Memory *Object : Objects)
      if (Sites[Object].IsHeap && !isConfined(Object))
        Repeated.insert(Object);
    EquivalenceClasses<Memory *> Classes;
    auto Unite = [&](const Expr *Pointer) {
      Target Into = Targets.of(Pointer);
      for (Memory *Object : Into.Objects)
        Classes.unionSets(Into.Objects[0], Object);
    };
    walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *) { Unite(Place->operand(0)); });
    walk(ArrayRef(IR.Body), [&](const Stmt &S) {
      if (takesBlock(S))
        Unite(S.Value->operand(0));
    });
    DenseMap<const Memory *, const Arena *> Shared;
    for (Memory *Object : Repeated) {
      const Arena *&Own = Shared[Classes.getOrInsertLeaderValue(Object)];
      if (!Own)
        Own = &Arenas.emplace_back(IR, Object->Name, Sites[Object].Where);
    }
    for (Memory *Object : Objects)
      if (Sites[Object].IsHeap)
        Sites[Object].Within = Shared.lookup(Classes.getOrInsertLeaderValue(Object));
  }

  Stmt obstacle(Reason Why, StringRef Name, Site Where) {
    IR.Obstacles.push_back({Why, Name.str(), Where});
    return {.Is = Stmt::Kind::Obstacle,
            .ObstacleIndex = static_cast<unsigned>(IR.Obstacles.size() - 1),
            .Where = Where};
  }

  void allocate(const Stmt &S, Stmts &Out) {
    Memory *Object = S.Value->operand(0)->Mem;
    const Expr *Bytes = S.Value->operand(1);
    count(Object, 1, Out);
    if (const Arena *Within = arenaOf(Object))
      return Within->allocate(S.Target, Bytes, Out);
    if (Bytes->Invariant) {
      resize(B, Object, Bytes);
      Out.push_back(Stmt::branch(
          B.binary(Op::Ge, Bytes, MaxObjectBytes),
          {IR.exit("'" + Object->Name + "' has a negative size, or a terabyte or more", S.Where)}));
    } else {
      Capacity Room = IR.capacity(Object->Name, S.Where);
      resize(B, Object, Room.Bytes);
      Out.push_back(Stmt::branch(B.binary(Op::Gt, Bytes, Room.Bytes), {Room.Overflow}));
    }
    Out.push_back(Stmt::assign(S.Target, B.constant(Type::I64, 0)));
  }

  void takeBlock(const Stmt &S, Stmts &Out) {
    Target Into = Targets.of(S.Value->operand(0));
    const Expr *Pointer = hold(B, S.Value->operand(0), "freed", Out);
    if (S.Target)
      Out.push_back(Stmt::assign(S.Target, B.constant(Type::U64, 0)));
    Stmts Otherwise;
    if (Into.mayBeHost())
      Otherwise = {obstacle(Reason::Deallocation, "", S.Where)};
    if (Into.mayBeHost() && heapOf(Into))
      Otherwise = {Stmt::branch(B.convert(Pointer, Type::Bool),
                                {IR.exit("memory from outside the iteration is freed", S.Where)})};
    SmallPtrSet<const Memory *, 4> Seen;
    for (Memory *Object : Into.Objects) {
      const Arena *Within = arenaOf(Object);
      Memory *Home = Within ? Within->object() : Object;
      if (!Sites.lookup(Object).IsHeap || !Seen.insert(Home).second)
        continue;
      Stmts Own;
      if (S.Target)
        Own = {Stmt::assign(S.Target, Within ? Within->bytesAt(Pointer) : bytesOf(B, Home))};
      else if (Within)
        Within->release(Pointer, Own);
      if (!S.Target)
        count(Object, -1, Own);
      const Expr *Offset = B.convert(B.binary(Op::Distance, Pointer, B.object(Home)), Type::U64);
      const Expr *IsInside = Within ? B.binary(Op::Lt, Offset, bytesOf(B, Home))
                                    : B.binary(Op::Eq, Offset, uint64_t{0});
      Otherwise = {Stmt::branch(IsInside, std::move(Own), std::move(Otherwise))};
    }
    append(Out, std::move(Otherwise));
  }

  /// Where an address becomes a number, it may be kept unseen. Such a block must be freed.
  void count(const Memory *Object, int By, Stmts &Out) {
    const auto *Exposed = find_if(Objects, [&](const Memory *Other) {
      return Sites[Other].IsHeap && Targets.isExposed(Other) &&
             (Other == Object || (arenaOf(Other) && arenaOf(Other) == arenaOf(Object)));
    });
    if (Exposed == Objects.end())
      return;
    FirstCounted = FirstCounted ? FirstCounted : *Exposed;
    Out.push_back(Stmt::assign(Held, B.binary(Op::Add, B.read(Held), By)));
  }

  void requireRelease(Stmts &Body) {
    unsigned End = B.label();
    walk(Body, [&](Stmt &S) {
      if (S.is(Stmt::Kind::Continue) && S.Label == IR.Label)
        S = Stmt::jump(Stmt::Kind::Break, End, S.Where);
    });
    Stmt Kept =
        IR.exit("memory may outlive the iteration that allocates it", Sites[FirstCounted].Where);
    Stmt Work = Stmt::block(End, std::move(Body));
    Body = {Stmt::assign(Held, B.constant(Type::I64, 0)), std::move(Work),
            Stmt::branch(B.convert(B.read(Held), Type::Bool), {Kept})};
  }

  void place(Stmt S, Stmts &Out) {
    if (allocates(S))
      return allocate(S, Out);
    if (takesBlock(S))
      return takeBlock(S, Out);
    if (S.Place && Targets.of(S.Place->operand(0)).mayBeHost())
      if (const Memory *Kept = heapOf(Targets.of(S.Value)))
        return Out.push_back(obstacle(Reason::Allocation, Kept->Name, S.Where));
    Out.push_back(std::move(S));
  }

  LoopIR &IR;
  Builder &B;
  const PointerTargets Targets;
  SetVector<Memory *> Objects;
  DenseMap<const Memory *, Allocation> Sites;
  /// The label of the loop around each loop.
  DenseMap<unsigned, unsigned> Parents;
  std::deque<Arena> Arenas;
  Var *Held = B.variable("blocks_held", Type::I64);
  const Memory *FirstCounted = nullptr;
};

} // namespace

bool placeAllocations(LoopIR &IR) {
  if (!findStmt(IR.Body, [](const Stmt &S) { return allocates(S) || takesBlock(S); }))
    return false;
  Placer(IR).run();
  return true;
}

} // namespace parloop
