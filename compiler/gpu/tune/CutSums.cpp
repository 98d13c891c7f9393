#include "compiler/gpu/tune/CutSums.h"

#include "compiler/analysis/Reductions.h"
#include "compiler/gpu/tune/Contraction.h"

using namespace llvm;

namespace parloop::gpu {

/// Cutting pays up to this many results and from this many steps on.
static constexpr uint64_t MaxResults = 1 << 16, MinSteps = 2048;
/// This many partial sums fill a large GPU, and each should have this many steps.
static constexpr uint64_t WantedSums = 1 << 21, MinPieceSteps = 128;

/// The one variable that the steps of \p C change, if they only add to it.
static Var *plainSumOf(const LoopIR &IR, const Contraction &C) {
  Var *Sum = C.Step.empty() ? nullptr : C.Step.back().Target;
  bool IsAlone =
      count_if(C.Step, [&](const Stmt &S) { return is_contained(C.Carried, S.Target); }) == 1;
  if (!IsAlone || combinerOf(IR.B, *C.Loop, IR.B.read(Sum)) != Combiner::Add)
    return nullptr;
  return mayReorder(IR, Combiner::Add, Sum->Ty) ? Sum : nullptr;
}

static Stmt serialFor(Builder &B, Var *Index, const Expr *Count, Stmts Body) {
  return {.Is = Stmt::Kind::For,
          .Runs = ForKind::Serial,
          .Label = B.label(),
          .Target = Index,
          .Value = Count,
          .Body = std::move(Body)};
}

std::optional<Distribution> cutLongSum(const LoopIR &IR, const Nest &N) {
  Builder &B = IR.B;
  std::optional<Contraction> C = findContraction(IR, N);
  Var *Sum = C && C->Length->Invariant && IR.Reductions.empty() ? plainSumOf(IR, *C) : nullptr;
  if (!Sum)
    return std::nullopt;

  auto Number = [&](uint64_t Value) { return B.constant(Type::U64, Value); };
  auto Lesser = [&](const Expr *L, const Expr *R) {
    return B.select(B.binary(Op::Lt, L, R), L, R);
  };
  // The host works these out for empty loops too.
  auto AtLeastOne = [&](const Expr *E) { return B.select(B.convert(E, Type::Bool), E, Number(1)); };
  auto DivideUp = [&](const Expr *L, const Expr *R) {
    return B.binary(Op::Add, B.binary(Op::Div, B.binary(Op::Sub, AtLeastOne(L), 1), AtLeastOne(R)),
                    1);
  };
  Collapsed Inner = collapse(B, ArrayRef(N.Levels).drop_front());
  const Expr *Results = B.binary(Op::Mul, N.Levels[0].Count, Inner.Level.Count);
  const Expr *Steps = B.convert(C->Length, Type::U64), *Count = C->Steps[0].Count;
  const Expr *Gains =
      B.logicalAnd(B.binary(Op::Le, Results, MaxResults), B.binary(Op::Ge, Steps, MinSteps));
  if (Gains->isConst(0) || (Steps->is(Op::Const) && Steps->Imm < MinSteps))
    return std::nullopt;
  const Expr *Wanted =
      Lesser(DivideUp(Number(WantedSums), Results), B.binary(Op::Div, Steps, MinPieceSteps));
  const Expr *Length = B.argument("piece_length", DivideUp(Count, Wanted));
  const Expr *Pieces = B.argument("pieces", DivideUp(Count, Length));

  Var *Piece = B.variable("piece_index", Type::U64), *Step = B.variable("step_index", Type::U64);
  Memory *Partial = B.memory(Sum->Name + "_pieces", Memory::Kind::Host);
  Partial->Address = B.constant(Type::Ptr, 0);
  const Expr *At =
      B.binary(Op::Add, B.binary(Op::Mul, B.read(N.Levels[0].Index), Pieces), B.read(Piece));
  for (const Nest::Level &L : drop_begin(N.Levels))
    At = B.binary(Op::Add, B.binary(Op::Mul, At, L.Count), B.read(L.Index));
  const Expr *Place = B.element(Sum->Ty, Partial, At);

  Nest First = N, Second = N;
  First.Applies = Second.Applies = B.logicalAnd(N.Applies, C->Applies);
  addLevel(B, First, {Piece, Pieces, B.constant(Type::U32, 0), B.convert(Pieces, Type::U32)});
  First.Body = C->purePrologue();
  Var *Index = C->Loop->Target;
  Stmts Each = {Stmt::assign(Index, B.binary(Op::Add, B.binary(Op::Mul, B.read(Piece), Length),
                                             B.read(Step))),
                Stmt::branch(B.binary(Op::Lt, B.read(Index), Count), C->Loop->Body)};
  append(First.Body,
         {Stmt::assign(Sum, identityOf(B, Combiner::Add, Sum->Ty)),
          serialFor(B, Step, Length, std::move(Each)), Stmt::store(Place, B.read(Sum))});

  Second.Body.assign(C->Prologue.begin(), C->Prologue.end());
  const Expr *Initial = hold(B, B.read(Sum), "initial", Second.Body);
  Second.Body.push_back(serialFor(
      B, Piece, Pieces, {Stmt::assign(Sum, combine(B, Combiner::Add, B.read(Sum), Place))}));
  if (isFloat(Sum->Ty))
    Second.Body.push_back(Stmt::branch(B.logicalNot(B.call(Intrinsic::IsFinite, B.read(Sum))),
                                       {Stmt::assign(Sum, Initial), *C->Loop}));
  append_range(Second.Body, C->Epilogue);

  Distribution Cut = {{std::move(First), std::move(Second)}, Gains, {}};
  Cut.Scratch[Partial] =
      B.binary(Op::Mul, B.binary(Op::Mul, Pieces, Inner.Level.Count), sizeOf(Sum->Ty));
  return Cut;
}

} // namespace parloop::gpu
