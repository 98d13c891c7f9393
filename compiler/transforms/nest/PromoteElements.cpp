#include "compiler/transforms/nest/Nest.h"
#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

/// The distinct places of \p Mem among \p Accesses, if each is fixed and written in every
/// iteration.
static std::vector<LoopAccess> fixedPlaces(Builder &B, ArrayRef<LoopAccess> Accesses,
                                           const Memory *Mem, const Var *Index) {
  std::vector<LoopAccess> Places;
  for (const LoopAccess &A : Accesses) {
    if (A.Place->Mem != Mem)
      continue;
    if (!A.Offset || mentions(A.Offset, Index) || (A.Writer && A.Writer->is(Stmt::Kind::Update)))
      return {};
    bool IsNew = true;
    for (LoopAccess &Known : Places) {
      std::optional<int64_t> Gap = (Polynomial::exact(A.Offset) - Polynomial::exact(Known.Offset))
                                       .dividedBy(Polynomial::exact(B.constant(Type::I64, 1)));
      if (Known.Offset == A.Offset && Known.Place->Ty == A.Place->Ty) {
        IsNew = false;
        Known.Always |= A.Always && A.Writer;
      } else if (!Gap || (*Gap < sizeOf(Known.Place->Ty) && -*Gap < sizeOf(A.Place->Ty))) {
        return {};
      }
    }
    if (IsNew)
      Places.push_back({A.Place, nullptr, A.Offset, A.Always && A.Writer});
  }
  return all_of(Places, [](const LoopAccess &A) { return A.Always; }) ? Places
                                                                      : std::vector<LoopAccess>();
}

static void promoteIn(Builder &B, Nest &N, Stmt Loop, const Formulas &Before, Stmts &Out) {
  Formulas Inside = Before;
  Inside.enter(Loop);
  std::vector<LoopAccess> Accesses = accessesIn(Loop.Body, Inside);
  SetVector<Memory *> Written;
  for (const LoopAccess &A : Accesses)
    if (A.Writer)
      Written.insert(A.Place->Mem);
  DenseMap<const Expr *, const Expr *> Variables;
  Stmts After;
  for (Memory *Mem : Written)
    for (const LoopAccess &Fixed : fixedPlaces(B, Accesses, Mem, Loop.Target)) {
      Var *Element = B.variable(Mem->Name + "_element", Fixed.Place->Ty);
      // Reads and writes have different windows, so the store must take after a write.
      const Expr *Target = nullptr;
      for (const LoopAccess &A : Accesses) {
        if (A.Place->Mem != Mem || A.Offset != Fixed.Offset)
          continue;
        Variables[A.Place] = B.read(Element);
        Target = A.Writer && A.Always ? B.rebuild(A.Place, Fixed.Offset) : Target;
      }
      const Expr *Place = B.rebuild(Fixed.Place, Fixed.Offset);
      const Expr *Runs = B.binary(Op::Ne, Loop.Value, uint64_t{0});
      Stmt *Last = Out.empty() ? nullptr : &Out.back();
      if (Last && Last->is(Stmt::Kind::Store) && Last->Place->Mem == Mem &&
          Last->Place->Ty == Place->Ty && N.Checks.areAlike(Last->Place, Target) &&
          Before.expand(Last->Place->operand(0)) == Fixed.Offset) {
        *Last = Stmt::assign(Element, Last->Value);
        Runs = B.boolean(true);
      } else {
        Out.push_back(Stmt::assign(Element, B.select(Runs, Place, B.constant(Place->Ty, 0))));
      }
      Stmt Store = Stmt::store(Target, B.read(Element));
      After.push_back(Runs->isConst(1) ? Store : Stmt::branch(Runs, {Store}));
      N.Promoted = true;
    }
  replacePlaces(B, Loop.Body, [&](const Expr *Place) { return Variables.lookup(Place); });
  Out.push_back(std::move(Loop));
  append(Out, std::move(After));
}

void promoteElements(const LoopIR &IR, Nest &N) {
  Formulas Known(IR.B);
  Stmts Out;
  for (const Stmt &S : N.Body) {
    S.is(Stmt::Kind::For) ? promoteIn(IR.B, N, S, Known, Out) : Out.push_back(S);
    Known.pass(S);
  }
  N.Body = std::move(Out);
}

} // namespace parloop
