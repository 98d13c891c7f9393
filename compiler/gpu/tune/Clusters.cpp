#include "compiler/gpu/tune/Clusters.h"

#include "compiler/gpu/tune/NormalForms.h"

using namespace llvm;

namespace parloop::gpu {

const Expr *placeMovedBy(const Stmt &S) {
  if (S.is(Stmt::Kind::Store))
    return S.Value->is(Op::Read) ? S.Place : nullptr;
  return S.is(Stmt::Kind::Assign) && S.Value->is(Op::Load) ? S.Value : nullptr;
}

static Displaced displacementOf(const Expr *Offset) {
  return Offset->is(Op::Add) && Offset->operand(1)->is(Op::Const)
             ? Displaced{Offset->operand(0), Offset->operand(1)->signedValue()}
             : Displaced{Offset, 0};
}

// A cluster ends where something else might meet its members.
MapVector<Memory *, std::vector<Cluster>> findClusters(const WindowChecks &Checks,
                                                       const Stmts &Body) {
  MapVector<Memory *, std::vector<Cluster>> Found;
  // The variables that jam loads and stores are assigned once, as are those in its bases.
  DenseMap<const Var *, unsigned> Assignments;
  walk(Body, [&](const Stmt &S) { ++Assignments[S.Target]; });
  auto IsSettled = [&](const Expr *E) {
    return !contains(E, [&](const Expr *Part) {
      return Part->is(Op::Load) || (Part->Variable && Assignments.lookup(Part->Variable) > 1);
    });
  };
  for (auto [Position, S] : enumerate(Body)) {
    const Expr *Place = placeMovedBy(S);
    Cluster *Own = nullptr;
    if (Place && Place->Mem->Address && !Checks.isChecked(Place) && IsSettled(Place->operand(0)) &&
        (!S.Place || IsSettled(S.Value))) {
      auto [Base, By] = displacementOf(Place->operand(0));
      auto Meets = [&, Size = sizeOf(Place->Ty)](const auto &M) {
        return M.first < By + Size && By < M.first + sizeOf(placeMovedBy(Body[M.second])->Ty);
      };
      std::vector<Cluster> &All = Found[Place->Mem];
      auto Same = find_if(All, [&](const Cluster &C) {
        return C.IsOpen && C.Base == Base && C.Stores == S.writesMemory() &&
               none_of(C.Members, Meets);
      });
      if (isInt<32>(By) && By % sizeOf(Place->Ty) == 0) {
        Own = Same == All.end() ? &All.emplace_back(Base, S.writesMemory()) : &*Same;
        Own->Members[By] = Position;
      }
    }
    walkAccesses(S, [&](const Expr *Touched, const Stmt *Writer) {
      if (auto *All = Found.find(Touched->Mem); All != Found.end())
        for (Cluster &C : All->second)
          C.IsOpen &= &C == Own || (!Writer && !C.Stores);
    });
  }
  return Found;
}

} // namespace parloop::gpu
