#include "compiler/analysis/Reductions.h"
#include "compiler/analysis/Trace.h"
#include "compiler/transforms/parallelize/Parallelize.h"

using namespace llvm;

namespace parloop {
namespace {

class Confiner {
public:
  explicit Confiner(LoopIR &IR) : IR(IR), B(IR.B) {}

  void run() {
    if (!findStmt(IR.Body, [this](const Stmt &S) { return S.Place && memberArrayOf(S.Place); }))
      return;
    findPlainVariables();
    walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *Writer) {
      // An update needs no proof, and is faster without an exit.
      if (Writer && isLoose(Place) && !matchStep(B, *Writer))
        Written.insert(arrayOf(Place->operand(0)));
    });
    auto Needs = [this](const Expr *E) {
      return E && contains(E, [this](const Expr *Part) { return mustConfine(Part); });
    };
    auto Expand = [this](const Expr *E, Stmts &To) { return expand(E, To); };
    transform(IR.Body, [&](Stmt S, Stmts &Out) {
      if (Needs(S.Value) && S.is(Stmt::Kind::Loop))
        expandTest(B, S, Expand);
      else if (Needs(S.Value))
        S.Value = expand(S.Value, Out);
      if (Needs(S.Place))
        S.Place = expand(S.Place, Out);
      Out.push_back(std::move(S));
    });
  }

private:
  /// The array of program data that \p Place is an element of, if it is a member of a record that
  /// changes with the iteration; and the offset in it.
  const Expr *memberArrayOf(const Expr *Place, const Expr **Offset = nullptr) const {
    const Expr *Array = Place->operand(0), *Sum = B.constant(Type::I64, 0);
    bool IsIndexed = false;
    for (; Array->is(Op::Index) || (Array->is(Op::Field) && !(IsIndexed && Array->Extent));
         Array = Array->operand(0)) {
      IsIndexed |= Array->is(Op::Index) && !Array->operand(1)->is(Op::Const);
      Sum = B.binary(Op::Add,
                     Array->is(Op::Index) ? Array->operand(1) : B.constant(Type::I64, Array->Imm),
                     Sum);
    }
    if (Offset)
      *Offset = Sum;
    bool IsMember = Array->is(Op::Field) && Array->Extent >= 2ULL * sizeOf(Place->Ty) &&
                    !Array->Invariant && arrayOf(Array)->Invariant && !Place->Access.IsAtomic;
    return IsMember ? Array : nullptr;
  }

  bool isPlain(const Expr *E) const {
    return !E->HasLoad && !contains(E, [this](const Expr *Part) {
      return Part->is(Op::Read) && !Part->Invariant && !Plain.contains(Part->Variable);
    });
  }

  /// Those that follow from the counters of counted loops.
  void findPlainVariables() {
    Trace T = traceLoop(IR);
    for (const auto &[Label, Loop] : T.Loops)
      if (!T.isOpaque(Loop))
        Plain.insert_range(Loop.Inductions.keys());
    Plain.insert(IR.loop().Target);
    DenseMap<const Var *, unsigned> Assignments;
    walk(IR.Body, [&](const Stmt &S) { ++Assignments[S.Target]; });
    walk(IR.Body, [&](const Stmt &S) {
      if (S.is(Stmt::Kind::Assign) && Assignments[S.Target] == 1 && isPlain(S.Value))
        Plain.insert(S.Target);
    });
  }

  bool isLoose(const Expr *Place) const {
    const Expr *Offset = nullptr, *Array = memberArrayOf(Place, &Offset);
    return Array && isPlain(Array) && !isPlain(Offset);
  }

  bool mustConfine(const Expr *E) const {
    return E->is(Op::Load) && Written.contains(arrayOf(E->operand(0))) && isLoose(E);
  }

  const Expr *expand(const Expr *E, Stmts &Out) {
    if (!contains(E, [this](const Expr *Part) { return mustConfine(Part); }))
      return E;
    if (!mustConfine(E))
      return expandOperands(
          B, E, [this](const Expr *Part, Stmts &To) { return expand(Part, To); }, Out);
    const Expr *Offset = nullptr, *Array = memberArrayOf(E, &Offset);
    Offset = hold(B, B.convert(expand(Offset, Out), Type::U64), "offset", Out);
    const Expr *Fits = B.binary(Op::Le, Offset, Array->Extent - sizeOf(E->Ty));
    Out.push_back(Stmt::branch(
        B.logicalNot(Fits),
        {IR.exit("a subscript of '" + nameAt(Array) + "' is out of bounds", E->Access.Where)}));
    // The launch check looks past exits, so the address itself must show the bound.
    return B.rebuild(
        E, B.index(Array, B.convert(B.select(Fits, Offset, B.constant(Type::U64, 0)), Type::I64)));
  }

  LoopIR &IR;
  Builder &B;
  DenseSet<const Var *> Plain;
  DenseSet<const Expr *> Written;
};

} // namespace

void confineSubscripts(LoopIR &IR) { Confiner(IR).run(); }

} // namespace parloop
