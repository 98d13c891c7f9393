#include "compiler/gpu/Windows.h"

#include "compiler/analysis/Dependence.h"
#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop::gpu {

/// Parameters that the runtime's inputs may take, beside those of windows.
static constexpr unsigned RuntimeParameters = 12;

/// Whether the only data in \p Offset is bytes. Then the launch check bounds it well enough.
static bool isTableOfBytes(const Expr *Offset) {
  if (Offset->Invariant || (isInteger(Offset->Ty) && sizeOf(Offset->Ty) == 1))
    return true;
  return !Offset->is(Op::Read) && !Offset->is(Op::Load) && isTraceable(Offset) &&
         all_of(Offset->Operands, isTableOfBytes);
}

/// Whether the form of \p Offset shows that \p Size divides it.
static bool isMultiple(const Expr *Offset, unsigned Size) {
  auto Holds = [Size](const Expr *Part) { return isMultiple(Part, Size); };
  if (Offset->is(Op::Const) || Size == 1)
    return Offset->Imm % Size == 0;
  if (Offset->is(Op::Mul))
    return any_of(Offset->Operands, Holds);
  return (Offset->is(Op::Add) || Offset->is(Op::Sub)) && all_of(Offset->Operands, Holds);
}

/// How many parameters are left for windows.
static int spareParameters(const Program &P) {
  DenseSet<const Var *> Arguments;
  walk(P.IR.Body, [&](const Stmt &S) {
    walkOperands(S, [&](const Expr *E) {
      if (E->is(Op::Read) && E->Invariant)
        Arguments.insert(E->Variable);
    });
  });
  // The inspector also needs the address of each base.
  return static_cast<int>(MaxArgumentBytes / 8 - RuntimeParameters) -
         static_cast<int>(Arguments.size() + 3 * P.Loop.Accesses.size());
}

static void findIndexAccesses(Program &P) {
  DenseSet<const Memory *> Holders;
  auto AddReads = [&](const Influences &Found) {
    for (const Expr *Read : Found.Reads) {
      P.IndexAccesses.insert(Read->Access.Number);
      Holders.insert(Read->Mem);
    }
  };
  AddReads(P.Loop.Influences.onExits());
  // The inspector passes over other misses, and the 0 that it gets might make a loop endless.
  AddReads(P.Loop.Influences.onLoops());
  for (const Memory *Mem : P.Loop.Accesses.keys()) {
    Influences Found = P.Loop.Influences.onAddresses(Mem);
    AddReads(Found);
    P.FloatSumsFeedAddresses |= Found.HasFloatSums;
  }
  for (const auto &[Mem, Accesses] : P.Loop.Accesses)
    for (const AccessShape &A : Accesses)
      if (A.writes() && Holders.contains(Mem))
        P.IndexAccesses.insert(A.Place->Access.Number);
}

void chooseWindows(Program &P) {
  if (!needsInspector(P.Loop.Accesses))
    return;
  findIndexAccesses(P);
  int Spare = spareParameters(P);
  for (const auto &[Mem, Accesses] : P.Loop.Accesses) {
    bool IsPaged = Mem->Space == Memory::Kind::Paged;
    const Window *Made[2] = {};
    for (const AccessShape &A : Accesses) {
      if (!A.Indirect || (!IsPaged && isTableOfBytes(A.Place->operand(0))))
        continue;
      const Window *&Own = Made[A.writes()];
      if (!Own && (IsPaged || Spare >= 2)) {
        Window &New = P.Windows.emplace_back(P.Windows.size());
        auto Part = [&](StringRef Suffix, abi::ParamKind Kind) {
          --Spare;
          return P.Buffers.declareNumber(Mem->Name + (A.writes() ? "_out_" : "_") + Suffix,
                                         {Kind, New.Number}, Type::U64);
        };
        if (Spare >= (IsPaged ? 3 : 2)) {
          New.Begin = Part("begin", abi::ParamKind::WindowBegin);
          New.Size = Part("size", abi::ParamKind::WindowSize);
          New.Bias = IsPaged ? Part("bias", abi::ParamKind::WindowBias) : nullptr;
        }
        Own = &New;
      }
      if (Own)
        P.Checked[A.Place->Access.Number] = {
            Own, IsPaged || !isMultiple(A.Place->operand(0), sizeOf(A.Place->Ty))};
    }
  }
}

namespace {

struct AccessExpander {
  Builder &B;
  function_ref<bool(const Expr *)> IsWanted;
  AccessGuard Guard;

  bool wants(const Expr *E) const {
    return E->is(Op::Load) && E->Mem->holdsProgramData() && IsWanted(E);
  }
  bool hasWanted(const Expr *E) const {
    return E->HasLoad && contains(E, [this](const Expr *Part) { return wants(Part); });
  }

  const Expr *withPlainOffset(const Expr *Place, Stmts &Out) {
    return B.rebuild(Place, expand(Place->operand(0), Out));
  }

  const Expr *expand(const Expr *E, Stmts &Out) {
    if (!hasWanted(E))
      return E;
    if (wants(E)) {
      auto [Place, Allowed] = Guard(withPlainOffset(E, Out), nullptr, 1, Out);
      return hold(B, B.select(Allowed, Place, B.constant(E->Ty, 0)), E->Mem->Name + "_value", Out);
    }
    bool Branches = E->is(Op::Select) && (hasWanted(E->operand(1)) || hasWanted(E->operand(2)));
    return expandOperands(
        B, E, [this](const Expr *Part, Stmts &List) { return expand(Part, List); }, Out, Branches);
  }

  void expand(Stmt S, Stmts &Out) {
    if (S.is(Stmt::Kind::Loop) && hasWanted(S.Value))
      expandTest(B, S, [this](const Expr *Part, Stmts &List) { return expand(Part, List); });
    bool CopiesIn = S.Lanes > 1 && wants(S.Value);
    if (S.Value && !CopiesIn)
      S.Value = expand(S.Value, Out);
    const Expr *&Access = CopiesIn ? S.Value : S.Place;
    if (!Access || !wants(Access)) {
      if (S.Place)
        S.Place = withPlainOffset(S.Place, Out);
      return Out.push_back(std::move(S));
    }
    if (S.Lanes == 1 && !S.Value->is(Op::Read) && !S.Value->is(Op::Const))
      S.Value = hold(B, S.Value, "stored", Out);
    auto [Place, Allowed] =
        Guard(withPlainOffset(Access, Out), CopiesIn ? nullptr : &S, S.Lanes, Out);
    Access = Place;
    Out.push_back(Allowed->isConst(1) ? std::move(S) : Stmt::branch(Allowed, {std::move(S)}));
  }
};

} // namespace

void guardAccesses(Builder &B, Stmts &List, function_ref<bool(const Expr *)> IsWanted,
                   AccessGuard Guard) {
  AccessExpander Expander = {B, IsWanted, Guard};
  transform(List, [&](Stmt S, Stmts &Out) { Expander.expand(std::move(S), Out); });
}

// The ends of a window are aligned for every access, so one that starts inside it also ends there.
// An offset that follows from a miss may be misaligned, which a GPU would not survive.
GuardedAccess compareWithWindow(Program &P, const Expr *Place, unsigned Lanes, bool IsUnbroken,
                                Stmts &Out) {
  Builder &B = P.B;
  const Window *Own = P.windowOf(Place);
  if (!Own)
    return {Place, B.boolean(true)};
  const Expr *Offset = Place->operand(0), *Inside = B.boolean(false), *FromBegin = nullptr;
  unsigned Size = sizeOf(Place->Ty);
  bool IsPaged = Place->Mem->Space == Memory::Kind::Paged;
  if (IsPaged)
    FromBegin = Offset = hold(B, Offset, "address", Out);
  if (Own->Begin) {
    FromBegin = B.binary(Op::Sub, B.convert(Offset, Type::U64), Own->Begin);
    Inside = B.binary(Op::Lt, FromBegin, Own->Size);
  }
  if (Lanes > 1)
    Inside = B.logicalAnd(
        Inside, B.binary(Op::Lt, B.binary(Op::Add, FromBegin, (Lanes - 1) * Size), Own->Size));
  if (IsPaged && IsUnbroken && Own->Begin) {
    Place = B.rebuild(Place, B.wrapping(Op::Add, Offset, Own->Bias));
  } else if (IsPaged) {
    const Expr *At = B.call(Intrinsic::Locate, {P.Buffers.input(RuntimeInput::PageTable),
                                                B.constant(Type::U32, Own->Number), Offset});
    if (Own->Begin)
      At = B.select(Inside, B.wrapping(Op::Add, Offset, Own->Bias), At);
    Place = B.rebuild(Place, hold(B, At, "place", Out));
    Inside = B.binary(Op::Ge, Place->operand(0), uint64_t{0});
  }
  if (P.Checked.lookup(Place->Access.Number).MayBeMisaligned && Size > 1)
    Inside =
        B.logicalAnd(Inside, B.binary(Op::Eq, B.binary(Op::And, FromBegin, Size - 1), uint64_t{0}));
  return {Place, hold(B, Inside, "inside", Out)};
}

static bool isComparedInPlace(const Program &P, const Expr *Place) {
  return P.windowOf(Place) && !P.Checked.at(Place->Access.Number).IsHoisted;
}

WindowChecks describeChecks(Program &P) {
  WindowChecks Checks;
  for (auto [Number, Own] : P.Checked)
    Checks.add(Number, 1 + 2 * Own.Within->Number + Own.IsHoisted);
  Checks.Passes = [&P](const Expr *Place, Stmts &Out) {
    return isComparedInPlace(P, Place)
               ? compareWithWindow(P, Place, 1, /*IsUnbroken=*/true, Out).Allowed
               : P.B.boolean(true);
  };
  Checks.IsInBuffer = [&P](const Expr *Place) {
    auto [Begin, End] = P.Buffers.boundsOf(Place->Mem);
    const Expr *Offset = Place->operand(0);
    return P.B.logicalAnd(P.B.binary(Op::Ge, Offset, Begin),
                          P.B.binary(Op::Le, Offset, P.B.binary(Op::Sub, End, sizeOf(Place->Ty))));
  };
  return Checks;
}

void checkWindows(Program &P) {
  Builder &B = P.B;
  for (Procedure *Kernel : P.iteratingKernels()) {
    if (P.inspects(*Kernel))
      continue;
    bool IsUnbroken =
        any_of(P.Variants, [&](const Tuned &V) { return &V == Kernel && !V.UsesPageTable; });
    guardAccesses(
        B, Kernel->Body, [&](const Expr *Place) { return isComparedInPlace(P, Place); },
        [&](const Expr *Place, const Stmt *, unsigned Lanes, Stmts &Out) {
          GuardedAccess Access = compareWithWindow(P, Place, Lanes, IsUnbroken, Out);
          Out.push_back(
              Stmt::assign(P.Missed, B.logicalOr(B.read(P.Missed), B.logicalNot(Access.Allowed))));
          return Access;
        });
    if (assignedIn(Kernel->Body).contains(P.Missed))
      Kernel->Body.insert(Kernel->Body.begin(), Stmt::assign(P.Missed, B.boolean(false)));
  }
}

} // namespace parloop::gpu
