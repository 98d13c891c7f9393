// Data of which each lane keeps a copy, laid out so that one vector holds an element of each.
#include "compiler/cpu/nests/Forms.h"
#include "compiler/cpu/nests/Strides.h"

using namespace llvm;

namespace parloop::cpu {

/// For all lanes together. More would not stay in the second cache.
static constexpr uint64_t MaxCopyBytes = 256 << 10;

static const Expr *inLane(Tile &T, Type Ty, Memory *Copies, const Expr *Offset) {
  Builder &B = T.B;
  const Expr *Own = B.binary(Op::Mul, B.convert(B.read(T.Lane), Type::I64), sizeOf(Ty));
  return B.load(Ty, B.binary(Op::Add, B.binary(Op::Mul, Offset, T.Width), Own), {}, Copies);
}

bool interleaveArrays(Tile &T, Stmts &Body) {
  MapVector<Memory *, unsigned> Sizes;
  bool AreMixed = false;
  walkAccesses(Body, [&](const Expr *Place, const Stmt *) {
    if (Place->Mem->Space == Memory::Kind::Private)
      AreMixed |= Sizes.insert({Place->Mem, sizeOf(Place->Ty)}).first->second != sizeOf(Place->Ty);
  });
  DenseMap<const Memory *, Memory *> Copies;
  for (Memory *Array : Sizes.keys())
    Copies[Array] = T.scratch(Array->Name, Array->Size * T.Width);
  rewriteExprs(T.B, Body, [&](const Expr *E) {
    bool IsCopied = E->is(Op::Load) && Copies.contains(E->Mem);
    return IsCopied ? inLane(T, E->Ty, Copies[E->Mem], E->operand(0)) : E;
  });
  return !AreMixed && T.ScratchBytes <= MaxCopyBytes;
}

/// The loads that \p List makes whenever it starts.
static SetVector<const Expr *> sureLoads(ArrayRef<Stmt> List) {
  SetVector<const Expr *> Loads;
  for (const Stmt &S : List) {
    if (S.Value)
      walkSureParts(S.Value, [&](const Expr *E) {
        if (E->is(Op::Load))
          Loads.insert(E);
      });
    if (findEscape(S))
      break;
  }
  return Loads;
}

namespace {

/// What one loop reads again and again.
class Repeats {
public:
  Repeats(Tile &T, const Strides &Along, Stmt &Loop) : T(T), B(T.B), Along(Along), Loop(Loop) {}

  void readBefore(Stmts &Out) {
    const Expr *Runs = B.convert(Loop.Value, Type::Bool);
    for (const Expr *Load : sureLoads(Loop.Body))
      if (isFixed(Load, nullptr))
        Known[Load->Canonical] =
            hold(B, B.select(Runs, Load, B.constant(Load->Ty, 0)), Load->Mem->Name, Out);
    replace(Loop.Body);
    for (Stmt &Inner : Loop.Body) {
      if (findEscape(Inner))
        break;
      if (Inner.is(Stmt::Kind::For) && Inner.Value->Invariant)
        copyRows(Inner, Runs, Out);
    }
  }

private:
  /// Whether only \p Index can move \p Load, and nothing changes what it reads.
  bool isFixed(const Expr *Load, const Var *Index) const {
    return Along.Lanes.varies(Load) && Load->Mem->holdsProgramData() &&
           !Known.contains(Load->Canonical) && !findStmt(Loop, [&](const Stmt &S) {
             return (S.Target && S.Target != Index && mentions(Load, S.Target)) ||
                    (S.Place && contains(Load, [&](auto *E) { return E->Mem == S.Place->Mem; }));
           });
  }

  void replace(Stmts &List) {
    rewriteExprs(B, List, [&](const Expr *E) { return Known.lookup_or(E->Canonical, E); });
    Known.clear();
  }

  void copyRows(Stmt &Inner, const Expr *Runs, Stmts &Out) {
    Stmts Copy;
    for (const Expr *Load : sureLoads(Inner.Body)) {
      if (!isFixed(Load, Inner.Target) || !Along.scatters(Load))
        continue;
      uint64_t Size = sizeOf(Load->Ty), Most = MaxCopyBytes / Size / T.Width;
      Most = Inner.Value->is(Op::Const) ? std::min(Inner.Value->Imm, Most) : Most;
      T.require(B.binary(Op::Le, Inner.Value, Most));
      const Expr *Offset = B.binary(Op::Mul, B.convert(B.read(Inner.Target), Type::I64), Size);
      const Expr *Place =
          inLane(T, Load->Ty, T.scratch(Load->Mem->Name, Most * Size * T.Width), Offset);
      Copy.push_back(Stmt::store(Place, Load));
      Known[Load->Canonical] = Place;
    }
    if (Copy.empty())
      return;
    replace(Inner.Body);
    Stmt Fill = Inner;
    Fill.Label = B.label();
    Fill.Body = std::move(Copy);
    Out.push_back(Stmt::branch(Runs, {std::move(Fill)}));
  }

  Tile &T;
  Builder &B;
  const Strides &Along;
  Stmt &Loop;
  DenseMap<const Expr *, const Expr *> Known;
};

} // namespace

static void readOnceIn(Tile &T, const Strides &Along, Stmts &List) {
  Stmts Out;
  for (Stmt &S : List) {
    if (S.isLoop())
      Repeats(T, Along, S).readBefore(Out);
    readOnceIn(T, Along, S.Body);
    readOnceIn(T, Along, S.Other);
    Out.push_back(std::move(S));
  }
  List = std::move(Out);
}

void readOnce(Tile &T, Stmts &Body, Var *Index) {
  const Stmts Original = Body;
  readOnceIn(T, Strides(T.B, Original, Index), Body);
}

} // namespace parloop::cpu
