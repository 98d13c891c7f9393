#include "compiler/transforms/nest/Nest.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

namespace {

/// An element that a loop keeps to.
struct Element {
  const Expr *Offset;
  /// Its first access, and a write. Reads and writes have different windows.
  const Expr *First, *Written = nullptr;
  /// The loop writes it if this is true, provided that it runs at all; null if that is unknown.
  const Expr *WrittenIf = nullptr;
};

} // namespace

/// An invariant under which each iteration of \p Loop runs \p Wanted; null if there is none.
static const Expr *whenReached(Builder &B, const Stmt &Loop, const Stmt *Wanted) {
  for (const Stmt &S : Loop.Body) {
    if (&S == Wanted)
      return B.boolean(true);
    if (S.is(Stmt::Kind::For) && S.Value->Invariant)
      if (const Expr *Inner = whenReached(B, S, Wanted))
        return B.logicalAnd(B.convert(S.Value, Type::Bool), Inner);
    if (findEscape(S))
      break;
  }
  return nullptr;
}

/// The distinct places of \p Mem among \p Accesses, if each is fixed and written.
static std::vector<Element> fixedElements(Builder &B, ArrayRef<LoopAccess> Accesses,
                                          const Memory *Mem, const Stmt &Loop) {
  std::vector<Element> Found;
  for (const LoopAccess &A : Accesses) {
    if (A.Place->Mem != Mem)
      continue;
    if (!A.Offset || mentions(A.Offset, Loop.Target) ||
        (A.Writer && A.Writer->is(Stmt::Kind::Update)))
      return {};
    Element *Own = nullptr;
    for (Element &Known : Found) {
      std::optional<int64_t> Gap =
          (Polynomial::exact(A.Offset) - Polynomial::exact(Known.Offset)).asInteger();
      if (Known.Offset == A.Offset && Known.First->Ty == A.Place->Ty)
        Own = &Known;
      else if (!Gap || (*Gap < sizeOf(Known.First->Ty) && -*Gap < sizeOf(A.Place->Ty)))
        return {};
    }
    if (!Own)
      Own = &Found.emplace_back(Element{A.Offset, B.rebuild(A.Place, A.Offset)});
    if (A.Writer && !Own->WrittenIf) {
      Own->Written = B.rebuild(A.Place, A.Offset);
      Own->WrittenIf = whenReached(B, Loop, A.Writer);
    }
  }
  return all_of(Found, [](const Element &E) { return E.Written; }) ? Found : std::vector<Element>();
}

namespace {

class Promoter {
public:
  Promoter(Builder &B, Nest &N) : B(B), N(N) {}

  void visit(Stmts &List, Formulas Known) {
    Stmts Out;
    // By position in Out: the offset of a store.
    DenseMap<size_t, const Expr *> Offsets;
    for (Stmt &S : List) {
      if (S.is(Stmt::Kind::Store))
        Offsets[Out.size()] = Known.expand(S.Place->operand(0));
      if (S.isLoop())
        Known.enter(S);
      Stmts After;
      if (S.is(Stmt::Kind::For))
        promote(S, Known, Offsets, Out, After);
      visit(S.Body, Known);
      if (!S.isLoop())
        visit(S.Other, Known);
      Known.pass(S);
      Out.push_back(std::move(S));
      append(Out, std::move(After));
    }
    List = std::move(Out);
  }

private:
  /// The store to \p E in \p Before, if nothing after it could see the element or change its place.
  Stmt *findFirstValue(const Element &E, const DenseMap<size_t, const Expr *> &Offsets,
                       Stmts &Before) const {
    for (size_t Position = Before.size(); Position-- > 0;) {
      Stmt &S = Before[Position];
      if (Offsets.lookup(Position) == E.Offset && S.Place && S.Place->Mem == E.First->Mem &&
          S.Place->Ty == E.First->Ty && N.Checks.areAlike(S.Place, E.Written))
        return &S;
      if (!S.is(Stmt::Kind::Assign) || mentions(E.Offset, S.Target) ||
          contains(S.Value, [&](const Expr *Part) { return Part->Mem == E.First->Mem; }))
        break;
    }
    return nullptr;
  }

  void promote(Stmt &Loop, const Formulas &Known, const DenseMap<size_t, const Expr *> &Offsets,
               Stmts &Before, Stmts &After) {
    if (findEscape(Loop))
      return;
    std::vector<LoopAccess> Accesses = accessesIn(Loop.Body, Known);
    SetVector<Memory *> Written;
    for (const LoopAccess &A : Accesses)
      if (A.Writer)
        Written.insert(A.Place->Mem);
    DenseMap<const Expr *, const Expr *> Variables;
    for (Memory *Mem : Written)
      for (const Element &E : fixedElements(B, Accesses, Mem, Loop)) {
        Stmt *Start = findFirstValue(E, Offsets, Before);
        if (!Start && !E.WrittenIf)
          continue;
        Var *Kept = B.variable(Mem->Name + "_element", E.First->Ty);
        const Expr *Runs = B.boolean(true);
        if (Start) {
          *Start = Stmt::assign(Kept, Start->Value);
        } else {
          N.Applies = B.logicalAnd(N.Applies, E.WrittenIf);
          Runs = B.convert(Loop.Value, Type::Bool);
          if (Runs->Invariant)
            N.Applies = B.logicalAnd(N.Applies, std::exchange(Runs, B.boolean(true)));
          Before.push_back(Stmt::assign(Kept, B.select(Runs, E.First, B.constant(Kept->Ty, 0))));
        }
        Stmt Store = Stmt::store(E.Written, B.read(Kept));
        After.push_back(Runs->isConst(1) ? Store : Stmt::branch(Runs, {Store}));
        for (const LoopAccess &A : Accesses)
          if (A.Place->Mem == Mem && A.Offset == E.Offset)
            Variables[A.Place] = B.read(Kept);
        N.Promoted = true;
      }
    replacePlaces(B, Loop.Body, [&](const Expr *Place) { return Variables.lookup(Place); });
  }

  Builder &B;
  Nest &N;
};

} // namespace

void promoteElements(const LoopIR &IR, Nest &N) { Promoter(IR.B, N).visit(N.Body, Formulas(IR.B)); }

} // namespace parloop
