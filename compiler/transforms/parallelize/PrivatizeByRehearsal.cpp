// The copy covers the bytes that the rehearsal has touched. Each pass through the scope copies in
// what it reads without writing, and the last pass copies out what it has written.
#include "compiler/transforms/parallelize/Patterns.h"
#include "compiler/transforms/parallelize/Privatizer.h"

using namespace llvm;

namespace parloop {

/// So small an array keeps its constant size and offsets, and may then live in registers.
static constexpr uint64_t MaxWholeBytes = 256;

namespace {

/// The body of a loop or a side of a branch, which has all the accesses of an array.
struct Scope {
  Stmts *List;
  /// The innermost loop that it is in.
  unsigned Loop;
  /// Set if it runs once for each pass of these.
  std::optional<LoopCounts> Passes;
};

class RehearsalPrivatizer final : Privatizer {
public:
  RehearsalPrivatizer(LoopIR &IR, const ScratchArray &Array, Stmts Pattern)
      : Privatizer(IR, Array) {
    IR.Rehearsals.push_back(
        {Shared, Where, Granule, static_cast<unsigned>(IR.Learned.size()), std::move(Pattern)});
    for (StringRef Result :
         {"first", "count", "in_first", "in_count", "out_first", "out_count", "gap_count"})
      Results.push_back(IR.learn(Shared->Name + "_" + Result));
    Expr::AccessInfo Access = {Where};
    Type Ty = Array.Accesses.front().Place->Ty;
    Access.MayAlias = Ty == Type::Bool || any_of(Array.Accesses, [&](const AccessShape &A) {
                        return A.Place->Ty != Ty || A.Place->Access.MayAlias;
                      });
    Model = B.load(Access.MayAlias ? integerType(Granule, false) : Ty, B.constant(Type::I64, 0),
                   Access, Shared);
  }

  void run(const Scope &Within) {
    using enum abi::Rehearsal::Result;
    Shared->IsScratch = true;
    Copy->Loop = Within.Loop;
    Stmts Before, After;
    if (IsWhole) {
      const Expr *End = B.binary(Op::Add, Results[CopyFirst], Results[CopyCount]);
      const Expr *Furthest = B.constant(Type::U64, Shared->Size / Granule);
      Before.push_back(Stmt::branch(B.logicalOr(B.binary(Op::Gt, Results[CopyFirst], Furthest),
                                                B.binary(Op::Gt, End, Furthest)),
                                    {fault(OutOfBounds)}));
    } else {
      resize(B, Copy, B.binary(Op::Mul, Results[CopyCount], Granule));
    }
    append(Before, copy(InputFirst, InputCount, /*In=*/true));

    // The statements move as they are rewritten, so the scope is found again by a label.
    unsigned Label = B.label();
    walk(*Within.List, [&](Stmt &S) {
      if (S.is(Stmt::Kind::Continue) && S.Label == Within.Loop && Within.Passes)
        S = Stmt::jump(Stmt::Kind::Break, Label, S.Where);
    });
    *Within.List = {Stmt::block(Label, std::move(*Within.List))};
    redirectAll();
    if (Array.KeepsValues) {
      const Expr *IsLast = isLastPass(Within.Passes.value_or(LoopCounts()));
      Before.push_back(Stmt::branch(IsLast, copy(OutputFirst, GapCount, /*In=*/true)));
      After.push_back(Stmt::branch(IsLast, copy(OutputFirst, OutputCount, /*In=*/false)));
    }
    transform(IR.Body, [&](Stmt S, Stmts &Out) {
      if (S.Label != Label || S.isJump())
        return Out.push_back(std::move(S));
      append(Out, Before);
      Out.push_back(std::move(S));
      append(Out, After);
    });
  }

private:
  const Expr *bytesAt(const Expr *Granules) const {
    return B.binary(Op::Mul, B.convert(Granules, Type::I64), Granule);
  }

  const Expr *locate(const Expr *, const Expr *Offset, const Expr *, Stmts &) override {
    return IsWhole ? Offset
                   : B.binary(Op::Sub, Offset, bytesAt(Results[abi::Rehearsal::CopyFirst]));
  }

  Stmts copy(abi::Rehearsal::Result First, abi::Rehearsal::Result Count, bool In) {
    Var *Counter = B.variable("element", Type::U64);
    const Expr *Element = B.read(Counter);
    const Expr *Offset = bytesAt(IsWhole ? Element : B.binary(Op::Add, Results[First], Element));
    Stmts Loop;
    const Expr *Own = B.load(Model->Ty, locate(Model, Offset, nullptr, Loop), Model->Access, Copy);
    Stmt Move = In ? Stmt::store(Own, B.rebuild(Model, Offset)) : setOriginal(Model, Offset, Own);
    if (IsWhole)
      Move = Stmt::branch(B.logicalAnd(B.binary(Op::Ge, Element, Results[First]),
                                       B.binary(Op::Lt, Element,
                                                B.binary(Op::Add, Results[First], Results[Count]))),
                          {Move});
    appendCountedLoop(B, Loop, Counter, B.constant(Type::U64, 0),
                      IsWhole ? B.constant(Type::U64, Shared->Size / Granule) : Results[Count],
                      B.constant(Type::U64, 1), {Move});
    if (IsWhole)
      return {Stmt::branch(B.convert(Results[Count], Type::Bool), std::move(Loop))};
    return Loop;
  }

  const unsigned Granule = Array.granule();
  const bool IsWhole = Shared->Size != 0 && Shared->Size <= MaxWholeBytes;
  SmallVector<const Expr *> Results;
  /// An access of the kind that copies a granule.
  const Expr *Model;
};

} // namespace

static unsigned countAccesses(ArrayRef<Stmt> List, const Memory *Mem) {
  unsigned Count = 0;
  walkAccesses(List, [&](const Expr *Place, const Stmt *) { Count += Place->Mem == Mem; });
  return Count;
}

/// From the outermost inwards.
static std::vector<Scope> findScopes(LoopIR &IR, const Trace &T, const Memory *Mem) {
  unsigned All = countAccesses(IR.Body, Mem);
  std::vector<Scope> Scopes = {{&IR.loop().Body, IR.Label, {{{IR.Label, IR.loop().Value}}}}};
  for (;;) {
    Scope Next = Scopes.back();
    Stmts &Outer = *Next.List;
    Stmt &Holder = *find_if(Outer, [&](const Stmt &S) { return countAccesses(S, Mem); });
    Next.List = Holder.is(Stmt::Kind::If) && countAccesses(Holder.Other, Mem) ? &Holder.Other
                                                                              : &Holder.Body;
    if (countAccesses(*Next.List, Mem) != All)
      return Scopes;
    const Expr *Count = Holder.isLoop() ? T.Loops.at(Holder.Label).Count : nullptr;
    if (Next.Passes && Count && !findEscape(Outer))
      Next.Passes->emplace_back(Holder.Label, Count);
    else
      Next.Passes.reset();
    Next.Loop = Holder.isLoop() ? Holder.Label : Next.Loop;
    Scopes.push_back(std::move(Next));
  }
}

/// Whether what is read before the first write looks as if it had been set before the loop, as the
/// first element of a recurrence has. Otherwise it is plainly carried.
static bool startsAfresh(ArrayRef<AccessShape> Accesses) {
  const AccessShape *Write = find_if(Accesses, std::mem_fn(&AccessShape::writes));
  return std::all_of(Accesses.begin(), Write, [&](const AccessShape &Read) {
    if (!Read.Usual)
      return true;
    if (Write->InnerStrides.empty() || Read.InnerStrides.empty())
      return none_of(Accesses, [&](const AccessShape &A) {
        return A.writes() && (A.Offset - Read.Offset).isZero();
      });
    return (Write->Offset - Read.Offset).dividedBy(Write->InnerStrides.back()) > 0 ||
           (Write->Offset - Read.Offset).dividedBy(Write->InnerStrides.front()) > 0;
  });
}

bool privatizeByRehearsal(LoopIR &IR, const Trace &T, const ScratchArray &Array) {
  if (!startsAfresh(Array.Accesses))
    return false;
  // The inner the scope, the less there is to rehearse, and the more loops can get threads.
  std::vector<Scope> Scopes = findScopes(IR, T, Array.Mem);
  for (const Scope &Next : reverse(Scopes)) {
    if (Array.KeepsValues && !Next.Passes)
      continue;
    if (std::optional<Stmts> Pattern =
            findPattern(IR.B, T, *Next.List, Array.Mem, Array.granule())) {
      RehearsalPrivatizer(IR, Array, std::move(*Pattern)).run(Next);
      return true;
    }
  }
  return false;
}

} // namespace parloop
