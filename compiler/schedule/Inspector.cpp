// The inspector is the loop with each access replaced by a visit to its address, and then without
// whatever no address depends on. It may visit more than the main kernel does, never less. So it
// needs no exits: where one would be taken, the launch is given up either way.
#include "compiler/analysis/Accumulation.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/schedule/DeviceCode.h"
#include "compiler/simplify/Simplify.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop {

static constexpr size_t MaxInlineVisits = 16;

namespace {

/// Puts each access in a statement of its own, after an Effect that stands for its visit.
class Flattener {
public:
  Flattener(Kernel &K, bool KeepsExits) : B(K.B), KeepsExits(KeepsExits) {
    for (const Reduction &R : K.Reductions)
      if (R.Is != Reduction::Kind::Last)
        Accumulators.insert_range(R.Variables);
  }

  /// Assignments take effect only if \p Really holds; visits are made regardless.
  Stmts flatten(ArrayRef<Stmt> List, const Expr *Really) {
    Stmts Out;
    for (const Stmt &S : List)
      flatten(S, Really, Out);
    return Out;
  }

  bool VisitsMore = false;

private:
  const Expr *hold(const Expr *E, const Twine &Name, Stmts &Out) {
    Var *Temporary = B.variable(Name, E->Ty);
    Out.push_back(Stmt::assign(Temporary, E));
    return B.read(Temporary);
  }

  /// Each thread has its own accumulators, so the inspector cannot know their values.
  bool usesAccumulator(const Expr *E) const {
    return contains(E, [this](const Expr *Part) { return Accumulators.contains(Part->Variable); });
  }

  /// Whether \p E is likely to use what this iteration has written, which the inspector has not.
  bool looksStale(const Expr *E) const {
    return contains(E, [this](const Expr *Part) {
      return Stale.contains(Part->Variable) || Stale.contains(Part->Mem);
    });
  }

  const Expr *visit(const Expr *Place, const Stmt *Writer, Stmts &Out) {
    const Expr *Offset = flatten(Place->operand(0), Out);
    if (!Place->Mem->holdsProgramData())
      return B.rebuild(Place, Offset);
    Offset = hold(Offset, "offset", Out);
    abi::AccessKind Does = !Writer                         ? abi::AccessKind::Read
                           : Writer->is(Stmt::Kind::Store) ? abi::AccessKind::Write
                                                           : abi::AccessKind::Update;
    Out.push_back({.Is = Stmt::Kind::Effect,
                   .Number = static_cast<unsigned>(Does),
                   .Place = B.rebuild(Place, Offset)});
    return Out.back().Place;
  }

  /// Whether the sides of \p Choice load only what its condition always does, as in `std::min`.
  static bool loadsNothingNew(const Expr *Choice) {
    const Expr *Condition = Choice->operand(0);
    auto IsNew = [&](const Expr *Part) { return Part->is(Op::Load) && !uses(Condition, Part); };
    return !contains(Condition, [](const Expr *Part) { return Part->is(Op::Select); }) &&
           !contains(Choice->operand(1), IsNew) && !contains(Choice->operand(2), IsNew);
  }

  const Expr *flatten(const Expr *E, Stmts &Out) {
    if (!E->HasLoad)
      return E;
    if (E->is(Op::Load))
      return hold(visit(E, nullptr, Out), E->Mem->Name + "_value", Out);
    SmallVector<const Expr *, 3> Operands = {flatten(E->operand(0), Out)};
    bool Branches = E->is(Op::Select) && !loadsNothingNew(E);
    if (!Branches || usesAccumulator(E->operand(0)) || looksStale(E->operand(0))) {
      VisitsMore |= Branches;
      for (const Expr *Operand : E->Operands.drop_front())
        Operands.push_back(flatten(Operand, Out));
      return B.rebuild(E, Operands);
    }
    Var *Chosen = B.variable("t", E->Ty);
    Stmt Choice = Stmt::branch(Operands[0], {});
    for (auto [Side, Value] :
         {std::pair{&Choice.Body, E->operand(1)}, {&Choice.Other, E->operand(2)}})
      Side->push_back(Stmt::assign(Chosen, flatten(Value, *Side)));
    Out.push_back(std::move(Choice));
    return B.read(Chosen);
  }

  void flattenBranch(const Stmt &S, const Expr *Really, Stmts &Out) {
    const Expr *Condition = flatten(S.Value, Out);
    VisitsMore |= usesAccumulator(S.Value) || looksStale(S.Value);
    // Such a branch assigns nothing but the reduction and its own temporaries.
    if (usesAccumulator(S.Value))
      return append(Out, flatten(S.Body, Really));
    bool Simple = !findStmt(S, [](const Stmt &Inner) { return Inner.isLoop() || Inner.isJump(); });
    if (!Simple || !looksStale(S.Value)) {
      Stmts Then = flatten(S.Body, Really);
      return Out.push_back(Stmt::branch(Condition, std::move(Then), flatten(S.Other, Really)));
    }
    Condition = hold(Condition, "taken", Out);
    append(Out, flatten(S.Body, B.logicalAnd(Really, Condition)));
    append(Out, flatten(S.Other, B.logicalAnd(Really, B.logicalNot(Condition))));
  }

  void flattenLoop(const Stmt &S, const Expr *Really, Stmts &Out) {
    if (S.is(Stmt::Kind::Grid) && S.Number > 0) {
      appendCountedLoop(B, Out, S.Target, B.constant(Type::U64, 0), S.Value,
                        B.constant(Type::U64, 1), flatten(S.Body, Really));
      Out.back().Label = S.Label;
      return;
    }
    Stmt Loop = {.Is = S.Is, .Label = S.Label, .Target = S.Target, .Value = S.Value};
    if (S.Value && S.Value->HasLoad) {
      const Expr *Ends = B.logicalNot(flatten(S.Value, Loop.Body));
      Loop.Body.push_back(Stmt::branch(Ends, {Stmt::jump(Stmt::Kind::Break, S.Label)}));
      Loop.Value = B.boolean(true);
    }
    append(Loop.Body, flatten(S.Body, Really));
    Loop.Other = flatten(S.Other, Really);
    Out.push_back(std::move(Loop));
  }

  void flatten(const Stmt &S, const Expr *Really, Stmts &Out) {
    if (S.is(Stmt::Kind::If))
      return flattenBranch(S, Really, Out);
    if (S.isLoop() || S.is(Stmt::Kind::Block))
      return flattenLoop(S, Really, Out);
    if (S.is(Stmt::Kind::Exit) && !KeepsExits)
      return;
    Stmt Flat = S;
    if (S.Value)
      Flat.Value = flatten(S.Value, Out);
    if (S.Target && looksStale(S.Value))
      Stale.insert(S.Target);
    if (S.Place) {
      Flat.Place = visit(S.Place, &S, Out);
      if (S.Place->Mem->holdsProgramData())
        return void(Stale.insert(S.Place->Mem));
    }
    Out.push_back(Really->isConst(1) ? Flat : Stmt::branch(Really, {Flat}));
  }

  Builder &B;
  bool KeepsExits;
  DenseSet<const Var *> Accumulators;
  DenseSet<const void *> Stale;
};

/// Replaces the stand-ins by the checks of abi/Kernel.h.
class Visitor {
public:
  /// If \p Compact, each visit is a call, which is slower but compiles in linear time.
  Visitor(Builder &B, RuntimeBuffers &Buffers, Var *Iteration, bool Compact)
      : NextIteration(B.label()), B(B), Buffers(Buffers), Iteration(B.read(Iteration)),
        Compact(Compact) {}

  void expand(const Stmt &S, bool Steering, unsigned Base, Stmts &Out) {
    const Expr *Place = S.Place, *Offset = Place->operand(0);
    bool IsPaged = Place->Mem->Space == Memory::Kind::Paged;
    Out.push_back(Stmt::assign(
        B.variable("address", Type::U64),
        B.convert(IsPaged ? Buffers.locate(Offset) : B.index(Place->Mem->Address, Offset),
                  Type::U64)));
    const Expr *Address = B.read(Out.back().Target);
    const Expr *Number = B.constant(Type::U32, Place->Access.Number - 1);
    const Expr *Size = B.constant(Type::U32, sizeOf(Place->Ty));
    const Expr *Windows = Buffers.buffer(abi::ParamKind::Windows);
    const Expr *Status = Buffers.buffer(abi::ParamKind::Status);
    const Expr *Operands[] = {Windows,
                              Buffers.buffer(abi::ParamKind::Shadow),
                              Status,
                              Number,
                              Address,
                              Size,
                              claim(static_cast<abi::AccessKind>(S.Number), Base),
                              B.boolean(Steering)};
    Stmt Skip = Stmt::jump(Stmt::Kind::Break, NextIteration);
    if (Compact && !IsPaged) {
      const Expr *Visit = B.call(Intrinsic::VisitAccess, Operands);
      return Out.push_back(Steering ? Stmt::branch(B.logicalNot(Visit), {Skip})
                                    : Stmt::effect(Visit));
    }

    Stmts Missed;
    if (IsPaged) {
      Missed.push_back(Stmt::effect(B.call(
          Intrinsic::ReportPage, {Buffers.buffer(abi::ParamKind::PageMisses), Status, Offset})));
    } else {
      Var *Low = B.variable("low", Type::U64), *High = B.variable("high", Type::U64);
      Before.push_back(Stmt::assign(Low, B.constant(Type::U64, ~0ULL)));
      Before.push_back(Stmt::assign(High, B.constant(Type::U64, 0)));
      Missed.push_back(Stmt::assign(Low, B.call(Intrinsic::Min, {B.read(Low), Address})));
      Missed.push_back(Stmt::assign(High, B.call(Intrinsic::Max, {B.read(High), Address})));
      After.push_back(Stmt::effect(B.call(
          Intrinsic::ReportRange, {Windows, Status, Number, B.read(Low), B.read(High), Size})));
    }
    if (Steering)
      Missed.push_back(Skip);
    const Expr *Inside = IsPaged ? B.binary(Op::Ne, Address, ~0ULL)
                                 : B.call(Intrinsic::InWindow, {Windows, Number, Address, Size});
    Out.push_back(Stmt::branch(Inside, {Stmt::effect(B.call(Intrinsic::Touch, Operands))},
                               std::move(Missed)));
  }

  Stmts Before, After;
  unsigned NextIteration;

private:
  const Expr *claim(abi::AccessKind Does, unsigned Base) {
    if (Does == abi::AccessKind::Update)
      return B.constant(Type::U32, abi::FirstUpdate + Base);
    const Expr *Twice = B.binary(Op::Mul, B.convert(Iteration, Type::U32), 2);
    return B.binary(Op::Add, Twice, abi::FirstOwner + (Does == abi::AccessKind::Write));
  }

  Builder &B;
  RuntimeBuffers &Buffers;
  const Expr *Iteration;
  bool Compact;
};

} // namespace

/// Removes what no visit depends on. Private arrays come back one by one, as they prove needed.
static Stmts slice(const Stmts &Whole, unsigned Label) {
  for (DenseSet<const Memory *> Needed;;) {
    Stmts Part = Whole;
    transform(Part, [&](Stmt S, Stmts &Out) {
      if (!S.writesMemory() || Needed.contains(S.Place->Mem))
        Out.push_back(std::move(S));
    });
    removeDeadCode(Part, {}, Label);
    size_t Before = Needed.size();
    walkAccesses(Part, [&](const Expr *Place, const Stmt *) {
      if (!Place->Mem->holdsProgramData())
        Needed.insert(Place->Mem);
    });
    if (Needed.size() == Before)
      return Part;
  }
}

Slice sliceToVisits(Kernel &K, bool KeepsExits, function_ref<bool(const Expr *)> IsWanted) {
  Flattener Flat(K, KeepsExits);
  Stmts Body = Flat.flatten(K.Body, K.B.boolean(true));
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Effect) || IsWanted(S.Place))
      Out.push_back(std::move(S));
  });
  return {slice(Body, K.Label), Flat.VisitsMore};
}

void buildInspector(Kernel &K, RuntimeBuffers &Buffers, DeviceCode &Code) {
  Builder &B = K.B;
  Stmts Body = sliceToVisits(K, false, [](const Expr *) { return true; }).Body;
  K.SumsSteer = findStmt(Body[0].Body, [](const Stmt &S) {
    return S.isLoop() && any_of(assignedIn(S), [](const Var *V) { return isFloat(V->Ty); });
  });
  harden(B, Body);
  MapVector<Memory *, unsigned> Bases = K.bases();
  walkAccesses(Body, [&](const Expr *Place, const Stmt *Visit) {
    if (unsigned Number = Place->Access.Number; Place->Mem->holdsProgramData()) {
      Code.Steering.resize(std::max<size_t>(Code.Steering.size(), Number));
      Code.Steering[Number - 1] = Code.Steering[Number - 1] || !Visit;
    }
  });

  Visitor Visits(B, Buffers, Body[0].Target, Code.Steering.size() > MaxInlineVisits);
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (S.is(Stmt::Kind::Effect))
      return Visits.expand(S, Code.Steering[S.Place->Access.Number - 1], Bases[S.Place->Mem], Out);
    if (S.Value && S.Value->is(Op::Load) && S.Value->Mem->Space == Memory::Kind::Paged)
      S.Value = B.rebuild(S.Value, Buffers.locate(S.Value->operand(0)));
    Out.push_back(std::move(S));
  });
  Stmt &Loop = Body[0];
  unsigned Done = B.label();
  limitLoops(B, Buffers, Loop, countedLoops(K), abi::InspectorFuel,
             {Buffers.raise(abi::TooLong), Stmt::jump(Stmt::Kind::Break, Done)});
  Loop.Start = Buffers.buffer(abi::ParamKind::FirstIteration);
  Loop.Value = Buffers.buffer(abi::ParamKind::EndIteration);
  Loop.Body = {Stmt::block(Visits.NextIteration, std::move(Loop.Body))};
  Code.Inspector = std::move(Visits.Before);
  Code.Inspector.push_back(Stmt::block(Done, std::move(Body)));
  append(Code.Inspector, std::move(Visits.After));
}

} // namespace parloop
