#include "compiler/transforms/simplify/ExpandRecursion.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/ADT/MapVector.h"

#include <bit>
#include <map>

using namespace llvm;

namespace parloop {

/// A stack is as deep as fits in this many bytes, within these bounds.
static constexpr uint64_t StackBytes = 8192, LeastDepth = 64, MostDepth = 1024;

/// The offset of the access \p E in the object that \p Pointer points to, if it is fixed.
static std::optional<int64_t> offsetIn(const Expr *E, const Var *Pointer) {
  if (!E || !E->is(Op::Load))
    return std::nullopt;
  auto [Root, Offset] = splitConstantOffset(E->operand(0));
  return Root->reads(Pointer) ? std::optional(Offset) : std::nullopt;
}

namespace {

/// A statement, and the list that it is in.
struct Cursor {
  ArrayRef<Stmt> List;
  size_t At = 0;

  const Stmt &operator*() const { return List[At]; }
};

class LoopMaker {
public:
  /// \p Loop is around the outermost recursion, and \p IsNested if that is another.
  LoopMaker(LoopIR &IR, const Recursion &R, unsigned Loop, bool IsNested)
      : IR(IR), B(IR.B), R(R), Loop(Loop), IsNested(IsNested),
        Depth(B.load(Type::I32, B.read(R.Depth))), Resume(B.variable("resume", Type::I32)) {}

  Stmts run(Stmts Body) {
    simplify(Body);
    Stmts Out = hoistFixedArguments(Body);
    findFrameObjects(Body);
    SmallVector<Cursor> Path;
    findTailCalls(Body, Path);
    planStacks(Body);
    flatten(Body);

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
    Out.push_back(Stmt::loop(R.Label, B.boolean(true), withJumps(), {}));
    Out.back().Where = R.Where;
    if (IsNested && !Objects.empty())
      Out.push_back(moveDepth(Op::Sub));
    rewriteExprs(B, Out, [&](const Expr *E) {
      if (E->is(Op::Object) && Steps.contains(E->Mem->Loop))
        E->Mem->Loop = Loop;
      uint64_t Size = E->is(Op::Object) ? Objects.lookup(E->Mem) : 0;
      return Size ? B.index(E, B.binary(Op::Mul, B.convert(Depth, Type::I64), Size)) : E;
    });
    return Out;
  }

private:
  bool isCall(const Stmt &S) const { return S.is(Stmt::Kind::Call) && S.Label == R.Label; }

  bool suspends(const Stmt &S) const {
    return findStmt(S, [this](const Stmt &Inner) { return Saved.contains(&Inner); });
  }

  /// Only what is left of the body's objects after this needs a copy for each call.
  void simplify(Stmts &Body) {
    auto IsArgument = [this](const Expr *Load) {
      return any_of(R.Parameters, [&](const Var *P) { return offsetIn(Load, P).has_value(); });
    };
    for (hash_code Before = 0; Before != fingerprint(Body);) {
      Before = fingerprint(Body);
      tidyControl(B, Body);
      splitObjects(B, Body);
      propagateValues(B, Body, IsArgument);
      removeDeadCode(Body, {}, IR.Label);
    }
  }

  /// Takes out the reads of the arguments that every call passes on, so that the loop can see where
  /// they come from.
  Stmts hoistFixedArguments(Stmts &Body) {
    DenseMap<const Var *, unsigned> Assignments;
    walk(Body, [&](const Stmt &S) { ++Assignments[S.Target]; });
    Stmts Fixed;
    for (const Var *Parameter : R.Parameters)
      for (auto Read = Body.begin(); Read != Body.end();) {
        std::optional<int64_t> Offset = offsetIn(Read->Value, Parameter);
        const Var *V = Read->Target;
        auto Passes = [&](const Stmt &S) { return offsetIn(S.Place, Parameter) == Offset; };
        if (!Offset || !V || Assignments.lookup(V) != 1 ||
            findStmt(Body, [&](const Stmt &S) { return Passes(S) && !S.Value->reads(V); })) {
          ++Read;
          continue;
        }
        Fixed.push_back(std::move(*Read));
        Body.erase(Read);
        transform(Body, [&](Stmt S, Stmts &Out) {
          if (!Passes(S))
            Out.push_back(std::move(S));
        });
        Read = Body.begin();
      }
    return Fixed;
  }

  void findFrameObjects(ArrayRef<Stmt> Body) {
    DenseSet<const Memory *> Left;
    walk(Body,
         [&](const Stmt &S) { walkOperands(S, [&](const Expr *E) { Left.insert(E->Mem); }); });
    for (Memory *Object : R.Objects)
      if (Left.contains(Object) && Object->Size)
        Objects[Object] = Object->Size;
  }

  /// Whether all that follows the end of \p Path is to return the result that is already there.
  bool onlyReturns(SmallVector<Cursor> Path) const {
    DenseMap<const Var *, std::optional<int64_t>> Holds;
    auto SourceOf = [&](const Expr *E) {
      return E->is(Op::Read) ? Holds.lookup(E->Variable) : offsetIn(E, R.Result);
    };
    for (;;) {
      if (++Path.back().At == Path.back().List.size()) {
        Path.pop_back();
        if (Path.empty() || (*Path.back()).isLoop())
          return Path.empty();
        continue;
      }
      const Stmt &S = *Path.back();
      if (S.is(Stmt::Kind::Assign) && SourceOf(S.Value)) {
        std::optional<int64_t> Source = SourceOf(S.Value);
        Holds[S.Target] = Source;
      } else if (S.is(Stmt::Kind::Break)) {
        while (Path.pop_back(), (*Path.back()).Label != S.Label) {
        }
      } else if (!S.is(Stmt::Kind::Store) || !SourceOf(S.Value) ||
                 SourceOf(S.Value) != offsetIn(S.Place, R.Result)) {
        return false;
      }
    }
  }

  /// Notes the other calls in Saved.
  void findTailCalls(ArrayRef<Stmt> List, SmallVector<Cursor> &Path) {
    for (Path.push_back({List}); Path.back().At < List.size(); ++Path.back().At) {
      const Stmt &S = *Path.back();
      // An argument may point into an object, which the callee must then leave alone.
      if (isCall(S) && (!Objects.empty() || !onlyReturns(Path)))
        Saved[&S];
      findTailCalls(S.Body, Path);
      findTailCalls(S.Other, Path);
    }
    Path.pop_back();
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
    for (auto &[Call, Values] : Saved) {
      std::map<Type, unsigned> Count;
      for (Var *V : Own) {
        if (!Live[Call].test(V->Id))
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

  const Expr *top(Type Ty, Memory *Stack) {
    const Expr *Offset = B.binary(Op::Mul, B.convert(Depth, Type::I64), sizeOf(Ty));
    return B.load(Ty, B.index(B.object(Stack), Offset), {R.Where});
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
    Stmts Copy(List.begin(), List.end());
    transform(Copy, [&](Stmt S, Stmts &Out) {
      if (isCall(S))
        return append(Out, jumpToEntry(0));
      if (S.is(Stmt::Kind::Continue) && Steps.contains(S.Label))
        S = Stmt::jump(Stmt::Kind::Break, Steps[S.Label]);
      Out.push_back(std::move(S));
    });
    return Copy;
  }

  /// Appends \p List so that each call is at the top level, where a jump forwards can reach it.
  void flatten(ArrayRef<Stmt> List) {
    for (const Stmt &S : List) {
      if (!suspends(S)) {
        append(Flat, copyOf(S));
      } else if (isCall(S)) {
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
  /// By call: the variables to keep, and where.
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
