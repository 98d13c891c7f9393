#include "compiler/transforms/simplify/ExpandRecursion.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/simplify/RecursiveCalls.h"

#include "llvm/ADT/MapVector.h"

#include <bit>
#include <map>

using namespace llvm;

namespace parloop {

/// A stack is as deep as fits in this many bytes, within these bounds.
static constexpr uint64_t StackBytes = 8192, LeastDepth = 64, MostDepth = 1024;

namespace {

class LoopMaker {
public:
  /// \p Loop is around the outermost recursion, and \p IsNested if that is another.
  LoopMaker(LoopIR &IR, const Recursion &R, unsigned Loop, bool IsNested)
      : IR(IR), B(IR.B), R(R), Loop(Loop), IsNested(IsNested),
        Depth(B.load(Type::I32, B.read(R.Depth))), Resume(B.variable("resume", Type::I32)) {}

  Stmts run(Stmts Body) {
    simplifyBody(IR, R, Body);
    Stmts Out = hoistFixedArguments(R, Body);
    findFrameObjects(Body);
    // An argument may point into an object, which the callee must then leave alone.
    if (Objects.empty())
      Tails = findTailCalls(B, R, Body);
    Stmts BaseCase = findBaseCase(IR, R, Body);
    SmallVector<Stmt *> Others;
    walk(Body, [&](Stmt &S) {
      if (calls(S, R) && !Tails.contains(&S))
        Others.push_back(&S);
    });
    for (Stmt *S : Others)
      *S = tryBaseCase(B, R, BaseCase, *S);
    Stmt Whole = Stmt::block(B.label(), toLoop(Body));
    Out.push_back(Others.empty() ? std::move(Whole)
                                 : tryBaseCase(B, R, BaseCase, std::move(Whole)));
    return Out;
  }

private:
  Stmts toLoop(ArrayRef<Stmt> Body) {
    Stmts Out;
    for (const Expr *Addend : Tails.values())
      if (Addend && !Sum)
        Sum = B.variable("sum", Addend->Ty);
    planStacks(Body);
    flatten(Body);

    if (Sum) {
      const Expr *Result = B.load(Sum->Ty, B.read(R.Result));
      Out.push_back(Stmt::assign(Sum, B.constant(Sum->Ty, 0)));
      Flat.push_back(Stmt::store(Result, B.wrapping(Op::Add, Result, B.read(Sum))));
    }
    Stmts Leave = {Stmt::jump(Stmt::Kind::Break, R.Label)};
    // The calls of an earlier visit may be suspended, and have objects in use.
    if (IsNested && !Objects.empty())
      descend(Out);
    if (Sites) {
      const Expr *Bottom = hold(B, Depth, "bottom", Out);
      Flat.push_back(Stmt::branch(B.binary(Op::Eq, Depth, Bottom), std::move(Leave)));
      Flat.push_back(moveDepth(Op::Sub));
      Flat.push_back(Stmt::assign(Resume, Callers ? B.convert(top(Type::U8, Callers), Type::I32)
                                                  : B.constant(Type::I32, 1)));
    } else {
      append(Flat, std::move(Leave));
    }
    if (!Jumps.empty())
      Out.push_back(Stmt::assign(Resume, B.constant(Type::I32, 0)));
    Stmt Whole = Stmt::loop(R.Label, B.boolean(true), withJumps(), {});
    Whole.Where = R.Where;
    clearAtEntries(Body, Whole, Out);
    Out.push_back(std::move(Whole));
    if (IsNested && !Objects.empty())
      Out.push_back(moveDepth(Op::Sub));
    rewriteExprs(B, Out, [&](const Expr *E) {
      if (E->is(Op::Object) && Steps.contains(E->Mem->Loop))
        E->Mem->Loop = Loop;
      uint64_t Size = E->is(Op::Object) ? Objects.lookup(E->Mem) : 0;
      return Size ? topOf(E->Mem, Size) : E;
    });
    return Out;
  }

  bool suspends(const Stmt &S) const {
    return findStmt(S, [this](const Stmt &Inner) { return Saved.contains(&Inner); });
  }

  void findFrameObjects(ArrayRef<Stmt> Body) {
    DenseSet<const Memory *> Left;
    walk(Body,
         [&](const Stmt &S) { walkOperands(S, [&](const Expr *E) { Left.insert(E->Mem); }); });
    for (Memory *Object : R.Objects)
      if (Left.contains(Object) && Object->Size)
        Objects[Object] = Object->Size;
  }

  Memory *newStack(const Twine &Name, uint64_t ElementSize) {
    Memory *Stack = B.memory(Name, Memory::Kind::Private, ElementSize);
    Stacks.push_back(Stack);
    return Stack;
  }

  // Numbers of one type share stacks. A pointer has its own, which keeps its targets apart from
  // those of others.
  void planStacks(ArrayRef<Stmt> Body) {
    DenseMap<const Stmt *, VarSet> Live = liveAfterCalls(Body);
    SetVector<Var *> Own = assignedIn(Body);
    std::map<std::pair<Type, unsigned>, Memory *> Shared;
    if (Sum)
      Own.insert(Sum);
    walk(Body, [&](const Stmt &S) {
      if (calls(S, R) && !Tails.contains(&S))
        Saved[&S];
    });
    for (auto &[Call, Values] : Saved) {
      std::map<Type, unsigned> Count;
      for (Var *V : Own) {
        if (V != Sum && !Live[Call].test(V->Id))
          continue;
        V->IsTemporary = false;
        Memory *&Stack = Shared[{V->Ty, V->Ty == Type::Ptr ? V->Id : Count[V->Ty]++}];
        if (!Stack)
          Stack = newStack(V->Name + "_stack", sizeOf(V->Ty));
        Values.emplace_back(V, Stack);
      }
    }
    if (Saved.size() > 1)
      Callers = newStack("callers", 1);
    uint64_t Frame = 0;
    append_range(Stacks, Objects.keys());
    for (const Memory *Stack : Stacks)
      Frame += Stack->Size;
    Limit =
        Frame ? std::clamp(std::bit_floor(StackBytes / Frame), LeastDepth, MostDepth) : INT32_MAX;
    for (Memory *Stack : Stacks) {
      Stack->Size *= Limit;
      Stack->Loop = Loop;
    }
  }

  // The mask changes nothing, but shows a device's compiler that no clamp is needed.
  const Expr *topOf(Memory *Stack, uint64_t Size) {
    const Expr *Level = B.convert(B.binary(Op::And, Depth, Limit - 1), Type::I64);
    return B.index(B.object(Stack), B.binary(Op::Mul, Level, Size));
  }

  const Expr *top(Type Ty, Memory *Stack) {
    return B.load(Ty, topOf(Stack, sizeOf(Ty)), {R.Where});
  }

  Stmt moveDepth(Op Direction) { return Stmt::store(Depth, B.binary(Direction, Depth, 1)); }

  void descend(Stmts &Out) {
    Out.push_back(moveDepth(Op::Add));
    if (Stacks.empty())
      return;
    if (!Overflow)
      Overflow = IR.exit("more than " + Twine(Limit) + " calls of '" + R.Name + "' are under way",
                         R.Where);
    Out.push_back(Stmt::branch(B.binary(Op::Eq, Depth, Limit), {*Overflow}));
  }

  /// Makes a Break to \p Label come to the present end of the code.
  void placeLabel(unsigned Label) {
    Stmt Before = Stmt::block(Label, std::exchange(Flat, {}));
    Flat.push_back(std::move(Before));
  }

  /// Likewise for the value \p Number of Resume.
  void placeEntry(unsigned Number) {
    Jumps.emplace_back(Number, B.label());
    placeLabel(Jumps.back().second);
  }

  Stmts jumpToEntry(unsigned Number) {
    return {Stmt::assign(Resume, B.constant(Type::I32, Number)),
            Stmt::jump(Stmt::Kind::Continue, R.Label)};
  }

  void skipUnless(const Expr *Condition, Stmts Instead, unsigned Label) {
    Instead.push_back(Stmt::jump(Stmt::Kind::Break, Label));
    Flat.push_back(Stmt::branch(B.logicalNot(Condition), std::move(Instead)));
  }

  void flattenCall(const Stmt &S) {
    unsigned Number = ++Sites;
    for (auto [V, Stack] : Saved[&S])
      Flat.push_back(Stmt::store(top(V->Ty, Stack), B.read(V)));
    if (Callers)
      Flat.push_back(Stmt::store(top(Type::U8, Callers), B.constant(Type::U8, Number)));
    if (Sum)
      Flat.push_back(Stmt::assign(Sum, B.constant(Sum->Ty, 0)));
    descend(Flat);
    append(Flat, jumpToEntry(0));
    placeEntry(Number);
    for (auto [V, Stack] : Saved[&S])
      Flat.push_back(Stmt::assign(V, top(V->Ty, Stack)));
  }

  void flattenBranch(const Stmt &S) {
    bool Swaps = none_of(S.Body, [this](const Stmt &Inner) { return suspends(Inner); });
    const Stmts &First = Swaps ? S.Other : S.Body, &Second = Swaps ? S.Body : S.Other;
    const Expr *Condition = Swaps ? B.logicalNot(S.Value) : S.Value;
    bool Both = any_of(Second, [this](const Stmt &Inner) { return suspends(Inner); });
    unsigned End = B.label(), Middle = Both ? B.label() : End;
    skipUnless(Condition, Both ? Stmts() : copyOf(Second), Middle);
    flatten(First);
    if (Both) {
      Flat.push_back(Stmt::jump(Stmt::Kind::Break, End));
      placeLabel(Middle);
      flatten(Second);
    }
    placeLabel(End);
  }

  // A jump backwards goes round the outer loop.
  void flattenLoop(const Stmt &S) {
    unsigned Head = Saved.size() + ++Heads, Step = Steps[S.Label] = B.label();
    placeEntry(Head);
    skipUnless(S.Value, {}, S.Label);
    flatten(S.Body);
    placeLabel(Step);
    flatten(S.Other);
    append(Flat, jumpToEntry(Head));
    placeLabel(S.Label);
  }

  /// For statements that have no calls but tail calls.
  Stmts copyOf(ArrayRef<Stmt> List) {
    Stmts Out;
    for (const Stmt &S : List) {
      if (const Expr *Addend = Tails.lookup(&S))
        Out.push_back(Stmt::assign(Sum, B.wrapping(Op::Add, B.read(Sum), Addend)));
      if (calls(S, R)) {
        append(Out, jumpToEntry(0));
      } else if (S.is(Stmt::Kind::Continue) && Steps.contains(S.Label)) {
        Out.push_back(Stmt::jump(Stmt::Kind::Break, Steps[S.Label]));
      } else {
        Stmt &Copy = Out.emplace_back(S);
        Copy.Body = copyOf(S.Body);
        Copy.Other = copyOf(S.Other);
      }
    }
    return Out;
  }

  /// Appends \p List so that each call is at the top level, where a jump forwards can reach it.
  void flatten(ArrayRef<Stmt> List) {
    for (const Stmt &S : List) {
      if (!suspends(S)) {
        append(Flat, copyOf(S));
      } else if (calls(S, R)) {
        flattenCall(S);
      } else if (S.is(Stmt::Kind::If)) {
        flattenBranch(S);
      } else if (S.isLoop()) {
        flattenLoop(S);
      } else {
        flatten(S.Body);
        placeLabel(S.Label);
      }
    }
  }

  /// The first pass starts at the top, but analyses do not see that. They would take what the other
  /// entries read for something that an outer loop carries.
  void clearAtEntries(ArrayRef<Stmt> Body, const Stmt &Whole, Stmts &Out) {
    VarSet Exposed = exposedIn(Whole);
    for (Var *V : assignedIn(Body))
      if (Exposed.test(V->Id)) {
        V->IsTemporary = false;
        Out.push_back(Stmt::assign(V, B.constant(V->Ty, 0)));
      }
    walkAccesses(Body, [&](const Expr *Place, const Stmt *Writer) {
      if (!Writer && splitConstantOffset(Place->operand(0)).first->reads(R.Result))
        Out.push_back(Stmt::store(Place, B.constant(Place->Ty, 0)));
    });
  }

  /// The flattened code, with the jumps to its entries at the start of the innermost block.
  Stmts withJumps() {
    if (Jumps.empty())
      return std::move(Flat);
    Stmts Choice = {Stmt::jump(Stmt::Kind::Break, Jumps.back().second)};
    for (auto [Number, Label] : drop_begin(reverse(Jumps)))
      Choice.insert(Choice.begin(), Stmt::branch(B.binary(Op::Eq, B.read(Resume), Number),
                                                 {Stmt::jump(Stmt::Kind::Break, Label)}));
    Stmts *First = &Flat;
    for (bool Found = false; !Found; First = &First->front().Body)
      Found = First->front().Label == Jumps.front().second;
    First->insert(First->begin(),
                  Stmt::branch(B.convert(B.read(Resume), Type::Bool), std::move(Choice)));
    return std::move(Flat);
  }

  LoopIR &IR;
  Builder &B;
  const Recursion &R;
  unsigned Loop;
  bool IsNested;
  const Expr *Depth;
  /// Where the next pass of the loop starts: 0 for the top, then the calls, then the inner loops.
  Var *Resume;
  TailCalls Tails;
  /// What the tail calls so far have left to add to the result.
  Var *Sum = nullptr;
  /// By other call: the variables to keep, and where.
  MapVector<const Stmt *, SmallVector<std::pair<Var *, Memory *>>> Saved;
  /// The objects of which each call has its own, with the size of one.
  MapVector<Memory *, uint64_t> Objects;
  SmallVector<Memory *> Stacks;
  Memory *Callers = nullptr;
  uint64_t Limit = 0;
  std::optional<Stmt> Overflow;
  Stmts Flat;
  /// Values of Resume, with their labels.
  SmallVector<std::pair<unsigned, unsigned>> Jumps;
  /// By flattened loop: the label before its step.
  DenseMap<unsigned, unsigned> Steps;
  unsigned Sites = 0, Heads = 0;
};

} // namespace

// From the inside out. The calls that an inner function makes of an outer one are plain statements
// to it, and the outer one then keeps its variables like any others.
static void expandIn(LoopIR &IR, Stmts &List, unsigned Loop, bool IsNested) {
  for (Stmt &S : List) {
    auto R = std::ranges::find(IR.Recursions, S.Label, &Recursion::Label);
    bool Starts = S.is(Stmt::Kind::Block) && R != IR.Recursions.end();
    for (Stmts *Inner : {&S.Body, &S.Other})
      expandIn(IR, *Inner, S.isLoop() && !IsNested ? S.Label : Loop, IsNested || Starts);
    if (Starts)
      S = Stmt::block(IR.B.label(), LoopMaker(IR, *R, Loop, IsNested).run(std::move(S.Body)));
  }
}

void expandRecursion(LoopIR &IR) {
  if (!IR.Recursions.empty())
    expandIn(IR, IR.Body, IR.Label, /*IsNested=*/false);
}

} // namespace parloop
