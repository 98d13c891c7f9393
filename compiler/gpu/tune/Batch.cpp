#include "compiler/gpu/tune/Batch.h"

#include "compiler/analysis/Reductions.h"
#include "compiler/transforms/Overflow.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned MaxBatchCost = 1000;

Batch::Batch(const LoopIR &IR, const WindowChecks &Checks, Var *Index, ArrayRef<Stmt> Body,
             const Formulas &Outside, ArrayRef<Var *> Results)
    : IR(IR), B(IR.B), Checks(Checks), Index(Index), Body(Body), Results(Results),
      Accesses(accessesIn(Body, Outside)) {
  // A load that is made anyway may as well serve those of the same place under a branch.
  for (LoopAccess &A : Accesses)
    A.Always |= !A.Writer && any_of(Accesses, [&](const LoopAccess &Other) {
      return Other.Always && Other.Offset == A.Offset && Other.Place->Mem == A.Place->Mem &&
             Other.Place->Ty == A.Place->Ty &&
             (!Other.Writer || Checks.areAlike(A.Place, Other.Place));
    });
}

bool Batch::moves(const LoopAccess &A) const { return A.Offset && mentions(A.Offset, Index); }

bool Batch::canLoadEarly(const LoopAccess &A) const {
  return !A.Writer && A.Always && moves(A) && std::none_of(Accesses.data(), &A, [&](auto &Earlier) {
    return Earlier.Writer && Earlier.Place->Mem == A.Place->Mem;
  });
}

bool Batch::canStoreLate(const LoopAccess &A) const {
  return A.Writer && A.Writer->is(Stmt::Kind::Store) && A.Always && moves(A) &&
         std::none_of(&A + 1, Accesses.data() + Accesses.size(),
                      [&](auto &Later) { return Later.Place->Mem == A.Place->Mem; });
}

bool isMergeable(const LoopAccess &A) {
  return A.Writer && A.Writer->is(Stmt::Kind::Update) && infoOf(A.Writer->Combine).Operation &&
         A.Writer->Value->Ty == A.Place->Ty && A.Always && A.Offset;
}

bool Batch::canMerge(const LoopAccess &A) const { return isMergeable(A) && !moves(A); }

bool Batch::mergesUpdates() const {
  return any_of(Accesses, [this](const LoopAccess &A) { return canMerge(A); });
}

unsigned Batch::affordable(unsigned Wanted) const {
  if (hasLoop(Body))
    return 1;
  while (Wanted > 1 && Wanted * costOf(Body).GpuInstructions > MaxBatchCost)
    Wanted /= 2;
  return Wanted;
}

bool Batch::isAligned(const LoopAccess &A, Packing How) const {
  return !whenAligned(B, A, Index, How.Width, How.Phase)->isConst(0);
}

// Every moving access must become wide: in one that stayed narrow, adjacent threads would be a
// whole batch apart, and would not coalesce.
Batch::Packing Batch::packing(bool MayShift) const {
  unsigned Smallest = WideBytes;
  for (const LoopAccess &A : Accesses)
    if (moves(A))
      Smallest = std::min(Smallest, sizeOf(A.Place->Ty));
  for (Packing How = {affordable(WideBytes / Smallest), 0}; How.Phase < (MayShift ? How.Width : 1);
       ++How.Phase) {
    auto Fits = [&](const LoopAccess &A) {
      return !moves(A) || ((canStoreLate(A) || canLoadEarly(A)) && isAligned(A, How));
    };
    if (all_of(Accesses, Fits))
      return How;
  }
  return {};
}

Stmts Batch::one(const Expr *At) const {
  Stmts List = {Stmt::assign(Index, B.convert(At, Index->Ty))};
  List.insert(List.end(), Body.begin(), Body.end());
  Checks.propagateValues(B, List);
  removeDeadCode(List, Results, 0);
  return freshCopy(B, List, Results);
}

Stmts Batch::some(const Expr *First, const Expr *End) const {
  Stmts List;
  compute(List, First, B.binary(Op::Sub, End, First), B.constant(First->Ty, 1), Parts());
  return List;
}

const Expr *Batch::placeAt(const LoopAccess &A, const Expr *Iteration) const {
  return B.rebuild(A.Place, B.substitute(A.Offset, Index, B.convert(Iteration, Index->Ty)));
}

Memory *Batch::partFor(const LoopAccess &A, unsigned Width) const {
  return B.memory(A.Place->Mem->Name + "_part", Memory::Kind::Private,
                  1ULL * Width * sizeOf(A.Place->Ty));
}

Stmts Batch::strided(const Expr *First, unsigned Width, const Expr *Stride) const {
  Var *Lane = B.variable("u", First->Ty);
  const Expr *At = B.binary(Op::Add, First, B.binary(Op::Mul, B.read(Lane), Stride));
  Parts Held;
  DenseMap<const Expr *, Memory *> Loaded;
  Stmts Gather, List;
  for (const LoopAccess &A : Accesses) {
    if (!canLoadEarly(A))
      continue;
    Memory *&Part = Loaded[placeAt(A, At)->Canonical];
    if (!Part) {
      Part = partFor(A, Width);
      Gather.push_back(Stmt::store(B.element(A.Place->Ty, Part, B.read(Lane)), placeAt(A, At)));
    }
    Held[A.Place] = Part;
  }
  if (!Gather.empty())
    appendUnrolled(B, List, Lane, Width, std::move(Gather));
  compute(List, First, B.constant(First->Ty, Width), Stride, Held);
  return List;
}

Stmts Batch::wide(const Expr *First, Packing How, const Expr *&Applies) const {
  Parts Held;
  Stmts List, Stores;
  DenseMap<const Expr *, Memory *> Loaded;
  for (const LoopAccess &A : Accesses) {
    if (!moves(A))
      continue;
    const Expr *Place = placeAt(A, First);
    Memory *Known = A.Writer ? nullptr : Loaded.lookup(Place->Canonical);
    Memory *Part = Held[A.Place] = Known ? Known : partFor(A, How.Width);
    if (Known)
      continue;
    const Expr *Elements = B.element(Place->Ty, Part, B.constant(Type::I32, 0));
    Applies = B.logicalAnd(Applies, whenAligned(B, A, Index, How.Width, How.Phase));
    if (A.Writer) {
      appendWideCopy(B, Stores, Place, Elements, How.Width);
    } else {
      appendWideCopy(B, List, Elements, Place, How.Width);
      Loaded[Place->Canonical] = Part;
    }
  }
  compute(List, First, B.constant(First->Ty, How.Width), B.constant(First->Ty, 1), Held);
  append(List, std::move(Stores));
  return List;
}

void Batch::compute(Stmts &List, const Expr *First, const Expr *Count, const Expr *Stride,
                    const Parts &Held) const {
  Var *Lane = B.variable("u", First->Ty);
  const Expr *At = B.binary(Op::Add, First, B.binary(Op::Mul, B.read(Lane), Stride));
  Stmts After, Inner = {Stmt::assign(Index, B.convert(At, Index->Ty))};
  Inner.insert(Inner.end(), Body.begin(), Body.end());
  std::vector<Var *> Kept = Results;
  for (const LoopAccess &A : Accesses) {
    if (!canMerge(A))
      continue;
    Var *Partial = Kept.emplace_back(B.variable(A.Place->Mem->Name + "_share", A.Place->Ty));
    Stmt &Update = After.emplace_back(*A.Writer);
    List.push_back(Stmt::assign(Partial, identityOf(B, Update.Combine, Partial->Ty)));
    Inner[1 + (A.Writer - Body.data())] = addToShare(IR, Update, Partial);
    Update.Place = placeAt(A, First);
    Update.Value = B.read(Partial);
  }
  rewriteExprs(B, Inner, [&](const Expr *E) {
    return Held.contains(E) ? B.element(E->Ty, Held.lookup(E), B.read(Lane)) : E;
  });
  Checks.propagateValues(B, Inner);
  removeDeadCode(Inner, Kept, 0);
  appendCountedLoop(B, List, Lane, B.constant(Lane->Ty, 0), Count, B.constant(Lane->Ty, 1),
                    freshCopy(B, Inner, Kept));
  List.back().Unrolling = Count->is(Op::Const) ? Stmt::Unroll::Fully : Stmt::Unroll::Default;
  append(List, std::move(After));
}

} // namespace parloop::gpu
