#include "compiler/analysis/Accesses.h"
#include "compiler/transforms/parallelize/Parallelize.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

namespace {

/// Redirects one array to a private copy, with a flag for each granule that has been written.
///
/// The last iteration also writes the original. That leaves the right values if every iteration
/// writes the same elements, so a store at a varying place may only overwrite.
class Privatizer {
public:
  Privatizer(const Privatizer &) = delete;
  Privatizer &operator=(const Privatizer &) = delete;
  Privatizer(LoopIR &IR, Memory *Shared, ArrayRef<AccessShape> Accesses, bool KeepsValues)
      : IR(IR), B(IR.B), Shared(Shared), KeepsValues(KeepsValues) {
    uint64_t Size = Shared->Size ? Shared->Size : UnknownArrayBytes;
    for (const AccessShape &A : Accesses) {
      Granule = std::min(Granule, sizeOf(A.Place->Ty));
      if (!A.Uniform)
        Varying.insert(A.Place);
    }
    Copy = B.memory(Shared->Name, Memory::Kind::Private, Size);
    Written = B.memory(Shared->Name + "_written", Memory::Kind::Private, Size / Granule);
    Copy->Loop = Written->Loop = IR.Label;
    Fault = IR.exit("'" + Shared->Name + "' is too large for a scratch array, or is not filled " +
                        "afresh by every iteration",
                    Accesses.front().Place->Access.Where);
  }

  void run() {
    Stmts &Body = IR.loop().Body;
    transform(Body, [&](Stmt S, Stmts &Out) { redirect(std::move(S), Out); });
    Stmts Start;
    Var *Position = B.variable("k", Type::U32);
    appendCountedLoop(
        B, Start, Position, B.constant(Type::U32, 0), B.constant(Type::U32, Written->Size),
        B.constant(Type::U32, 1),
        {Stmt::store(B.element(Type::Bool, Written, B.read(Position)), B.boolean(false))});
    Body.insert(Body.begin(), Start.begin(), Start.end());
  }

private:
  bool touches(const Expr *E) const {
    return E && contains(E, [this](const Expr *Part) { return Part->Mem == Shared; });
  }

  /// Returns the offset of \p Place, after checking it and reading or setting its flags.
  const Expr *check(const Expr *Place, bool Fills, Stmts &Out) {
    const Expr *Offset = hold(B, redirect(Place->operand(0), Out), "offset", Out);
    const Expr *End = B.constant(Type::I64, Copy->Size - sizeOf(Place->Ty));
    Out.push_back(Stmt::branch(
        B.binary(Op::Gt, B.convert(Offset, Type::U64), B.convert(End, Type::U64)), {Fault}));
    for (unsigned Part = 0; Part < sizeOf(Place->Ty) / Granule; ++Part) {
      const Expr *Flag = B.element(Type::Bool, Written,
                                   B.binary(Op::Add, B.binary(Op::Div, Offset, Granule), Part));
      Out.push_back(Fills ? Stmt::store(Flag, B.boolean(true))
                          : Stmt::branch(B.logicalNot(Flag), {Fault}));
    }
    return Offset;
  }

  const Expr *redirect(const Expr *E, Stmts &Out) {
    if (!touches(E))
      return E;
    if (E->Mem == Shared)
      return B.load(E->Ty, check(E, false, Out), E->Access, Copy);
    return expandOperands(B, E, Redirect, Out);
  }

  void redirect(Stmt S, Stmts &Out) {
    if (S.is(Stmt::Kind::Loop) && touches(S.Value))
      expandTest(B, S, Redirect);
    S.Value = redirect(S.Value, Out);
    if (!S.Place || S.Place->Mem != Shared) {
      S.Place = redirect(S.Place, Out);
      return Out.push_back(std::move(S));
    }
    const Expr *Value = hold(B, S.Value, "value", Out);
    const Expr *Offset = check(S.Place, !KeepsValues || !Varying.contains(S.Place), Out);
    Out.push_back(Stmt::store(B.load(Value->Ty, Offset, S.Place->Access, Copy), Value));
    if (!KeepsValues)
      return;
    Stmt Original = {.Is = Stmt::Kind::Update,
                     .Combine = Combiner::Set,
                     .Place = B.load(Value->Ty, Offset, S.Place->Access, Shared),
                     .Value = Value};
    const Expr *Last = B.binary(Op::Sub, IR.loop().Value, 1);
    Out.push_back(Stmt::branch(B.binary(Op::Eq, B.read(IR.loop().Target), Last), {Original}));
  }

  LoopIR &IR;
  Builder &B;
  Memory *Shared, *Copy, *Written;
  bool KeepsValues;
  unsigned Granule = 8;
  DenseSet<const Expr *> Varying;
  Stmt Fault;
  std::function<const Expr *(const Expr *, Stmts &)> Redirect = [this](const Expr *E, Stmts &Out) {
    return redirect(E, Out);
  };
};

} // namespace

/// Whether anything but the loop's own accesses could see the array.
static bool isVisibleAfter(LoopIR &IR, const Memory *Mem) {
  const Capture *Whole = Mem->Capture < 0 ? nullptr : &IR.Captures[Mem->Capture];
  if (!Whole || !Whole->OnlyInLoop)
    return true;
  // A pointer into it may outlive the loop.
  const Var *Address = Whole->Address->Variable;
  return findStmt(IR.Body, [&](const Stmt &S) { return mentions(S, Address); }) ||
         any_of(IR.Cells, [&](const Cell &C) {
           return !C.DeadAfter && C.Final && mentions(C.Final, Address);
         });
}

static bool isScratch(LoopIR &IR, const Memory *Mem, ArrayRef<AccessShape> Accesses) {
  auto Fits = [Mem](const AccessShape &A) {
    return !Mem->Size || sizeOf(A.Place->Ty) <= Mem->Size;
  };
  const AccessShape &First = Accesses.front();
  return Mem->Space == Memory::Kind::Host && Mem->Size <= MaxPrivateBytes / 2 && First.writes() &&
         (First.Uniform || !isVisibleAfter(IR, Mem)) && all_of(Accesses, Fits) &&
         any_of(Accesses, [](const AccessShape &A) { return !A.writes(); }) &&
         all_of(Accesses, [](const AccessShape &A) { return A.Stride.isZero(); });
}

void privatizeArrays(LoopIR &IR) {
  // Each array is described afresh, since redirecting one changes the places of others.
  for (DenseSet<const Memory *> Done;;) {
    AccessesByMemory All = describeAccesses(IR, traceLoop(IR));
    auto *Next = find_if(All, [&](const auto &Entry) {
      return !Done.contains(Entry.first) && isScratch(IR, Entry.first, Entry.second);
    });
    if (Next == All.end()) {
      if (!Done.empty())
        cleanUp(IR);
      return;
    }
    Done.insert(Next->first);
    Privatizer(IR, Next->first, Next->second, isVisibleAfter(IR, Next->first)).run();
    IR.Privatized.push_back(Next->first->Name);
  }
}

} // namespace parloop
