// Hands the loop's nests to the tuners.
#include "compiler/gpu/Program.h"
#include "compiler/gpu/Windows.h"
#include "compiler/gpu/tune/CutSums.h"
#include "compiler/gpu/tune/Order.h"
#include "compiler/gpu/tune/Reuse.h"
#include "compiler/gpu/tune/Spread.h"
#include "compiler/gpu/tune/Teams.h"
#include "compiler/gpu/tune/Tiles.h"
#include "compiler/ir/Verifier.h"
#include "compiler/transforms/nest/Survey.h"
#include "compiler/transforms/simplify/Simplify.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop::gpu {

/// A longer body has enough to do in each thread, and would take long to compile twice.
static constexpr unsigned MaxTunedCost = 2000;

/// The loop for the tuners. They assume that no plain exit is taken, and only note the others.
static Stmts tunableBody(Program &P) {
  Stmts Body = P.Source.Body;
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Exit) || !P.Loop.PlainExits.contains(S.ExitIndex))
      Out.push_back(std::move(S));
  });
  if (!P.Loop.PlainExits.empty())
    removeDeadCode(Body, P.IR.liveOut(), P.IR.Label);
  Body = hardened(P, std::move(Body));
  walk(Body, [&](Stmt &S) {
    if (S.is(Stmt::Kind::Exit))
      S = P.Buffers.raise(abi::FirstExit + S.ExitIndex);
  });
  return Body;
}

/// An array may stand in for the one that a nest writes, as in `add(x, x, y)`, if each iteration
/// reads just the element that it then stores. The store needs the load, so nothing can swap them.
static SmallVector<Memory *> findInPlaceInputs(const LoopIR &IR, const Nest &N, Memory *&Output) {
  Survey Found(IR, N.Levels, N.Body);
  // An element that is kept in a variable may have been stored before the load.
  if (N.Promoted || Found.Effects.size() != 1 ||
      !Found.Effects.front().first->is(Stmt::Kind::Store))
    return {};
  const Survey::Touch &Store = *find_if(Found.Touches, [&](const Survey::Touch &T) {
    return T.Writes && T.By == Found.Effects.front().first;
  });
  Output = Store.Place->Mem;
  SmallVector<Memory *> Inputs;
  for (const auto &Base : IR.bases()) {
    Memory *Mem = Base.first;
    auto Own = make_filter_range(Found.Touches, [Mem](auto &T) { return T.Place->Mem == Mem; });
    auto IsSameElement = [&](const Survey::Touch &T) {
      return &T < &Store && T.Around.empty() && T.Offset == Store.Offset &&
             T.Place->Ty == Store.Place->Ty;
    };
    if (Mem->Address && Output->Address && Store.Around.empty() && !Store.Offset->HasLoad &&
        !Own.empty() && all_of(Own, IsSameElement))
      Inputs.push_back(Mem);
  }
  return Inputs;
}

static void findCoincidences(Program &P) {
  for (Candidate &Own : P.Candidates) {
    Memory *Output = nullptr;
    for (Memory *Input : findInPlaceInputs(P.IR, Own.Of, Output)) {
      bool IsElsewhere = false;
      for (const Candidate &Other : P.Candidates)
        if (&Other != &Own && Other.Part != 0 && Own.Part != 0)
          walkAccesses(Other.Of.Body, [&](const Expr *Place, const Stmt *) {
            IsElsewhere |= Place->Mem == Input || Place->Mem == Output;
          });
      if (!IsElsewhere && P.IR.bases().contains(Output))
        Own.MayCoincide.emplace_back(Output, Input);
    }
  }
}

void normalizeNests(Program &P) {
  // No thread tests its own first match.
  bool OnlySearches = P.IR.Search && P.IR.Search->Match && P.IR.Reductions.size() == 1;
  if ((P.IR.HasSpeculativeReduction && !OnlySearches) ||
      costOf(P.IR.Body).GpuInstructions > MaxTunedCost)
    return;
  Stmts Body = tunableBody(P);
  // What only follows an exit may have lost its values as dead code.
  if (!P.IR.Exits.empty() && verify(P.IR, Body, Stage::Scheduling))
    return;
  auto [Whole, Split] = normalize(
      P.Loop, std::move(Body), P.Buffers.input(RuntimeInput::FirstIteration),
      P.Buffers.input(RuntimeInput::EndIteration), describeChecks(P), Splitting::WithScratch);
  bool MayCut = !Split && !P.FloatSumsFeedAddresses;
  if (MayCut)
    Split = cutLongSum(P.IR, Whole);
  auto Add = [&](Nest N, uint8_t Part) {
    Procedure View = {Part == 0 ? "nest" : "part" + std::to_string(Part), asLoop(P.B, N)};
    P.Candidates.push_back({std::move(N), Part, std::move(View), {}, MayCut && Part != 0});
  };
  if (Split) {
    for (auto [Mem, Bytes] : Split->Scratch)
      P.Buffers.declareForIterations(Mem, Bytes);
    for (Nest &Part : Split->Parts) {
      Part.Applies = P.B.logicalAnd(Part.Applies, Split->Gains);
      Add(std::move(Part), P.Candidates.size() + 1);
    }
  }
  Add(std::move(Whole), 0);
  findCoincidences(P);
}

static void lowerSerialLoops(Builder &B, Stmts &Body) {
  transform(Body, [&](Stmt S, Stmts &Out) {
    bool IsSerial = S.is(Stmt::Kind::For) && S.Runs == ForKind::Serial;
    IsSerial ? appendInOrder(B, Out, std::move(S)) : Out.push_back(std::move(S));
  });
}

static void offer(Program &P, const Candidate &From, std::vector<Variant> Made) {
  for (Variant &V : Made) {
    lowerSerialLoops(P.B, V.Body);
    if (From.Part != 0)
      V.Name = From.View.Name + "_" + V.Name;
    if (!V.Applies->isConst(0))
      P.Variants.push_back({std::move(V), &From});
  }
}

void offerTiles(Program &P) {
  for (const Candidate &From : P.Candidates)
    offer(P, From, tileContraction(P.IR, From.Of, P.FloatSumsFeedAddresses, From.IsRare));
}

/// The launch knows the strides of grid levels, and shapes its groups to suit. But wide accesses
/// and windows need the adjacent elements last.
static void orderLevels(const LoopIR &IR, Nest &N) {
  // Ties and last values need each thread to meet its iterations in their order.
  if (N.Levels.size() > 1 && !IR.Position)
    sortByStrides(IR.B, Survey(IR, N.Levels, N.Body), N.Levels,
                  /*Thorough=*/!N.Levels.back().GridLevel);
}

void offerTeams(Program &P) {
  for (const Candidate &From : P.Candidates) {
    Nest N = From.Of;
    orderLevels(P.IR, N);
    offer(P, From, formTeams(P.IR, N, P.FloatSumsFeedAddresses));
  }
}

/// Collapses the outer levels, which have no dimension left.
static void fitToDimensions(const LoopIR &IR, Nest &N) {
  if (N.Levels.size() <= abi::MaxGridLevels)
    return;
  auto [Outer, Indices] = collapse(IR.B, ArrayRef(N.Levels).drop_back(abi::MaxGridLevels - 1));
  N.Levels.erase(N.Levels.begin(), N.Levels.end() - abi::MaxGridLevels);
  N.Levels[0] = Outer;
  N.Body.insert(N.Body.begin(), Indices.begin(), Indices.end());
}

/// Makes \p Made give each point of \p N a thread, and no more.
static void spreadPlainly(const LoopIR &IR, Nest N, Variant &Made) {
  Made.Applies = N.Applies;
  N.Body = guardedBody(N);
  lowerSerialLoops(IR.B, N.Body);
  orderLevels(IR, N);
  fitToDimensions(IR, N);
  Made.Body = std::move(N.Body);
  for (auto [Dimension, L] : enumerate(reverse(N.Levels))) {
    Made.Extents.insert(Made.Extents.begin(), {L});
    Made.Body = {{.Is = Stmt::Kind::For,
                  .Runs = ForKind::Threads,
                  .Dimension = static_cast<uint8_t>(Dimension),
                  .Label = IR.B.label(),
                  .Target = L.Index,
                  .Value = IR.B.convert(L.End, Type::U64),
                  .Body = std::move(Made.Body),
                  .Start = IR.B.convert(L.First, Type::U64)}};
  }
}

/// Rows that are scattered over the heap still need the levels that the grid lacks.
static void offerPagedSpreads(Program &P) {
  if (all_of(P.Loop.Accesses.keys(), [](const Memory *Mem) { return Mem->Address; }))
    return;
  for (const Candidate &From : P.Candidates)
    if (From.Part != 0 || !From.Of.Levels.back().GridLevel) {
      Variant Made;
      Made.Name = "paged";
      Made.UsesPageTable = true;
      spreadPlainly(P.IR, From.Of, Made);
      offer(P, From, {std::move(Made)});
    }
}

void offerSpreads(Program &P) {
  for (const Candidate &From : P.Candidates) {
    bool NeedsOne = From.Part != 0 || !From.Of.Levels.back().GridLevel || From.Of.Promoted;
    bool HasOne = any_of(P.Variants, [&](const Tuned &V) { return V.From == &From; });
    Nest N = From.Of;
    N.Body = guardedBody(N);
    N.Active = nullptr;
    orderLevels(P.IR, N);
    fitToDimensions(P.IR, N);
    // A window of unknown size looks like a sum for teams, which a large image turns down.
    offer(P, From,
          HasOne && !NeedsOne ? shareWindows(P.IR, N)
                              : spreadIterations(P.IR, N, P.Opts.TunedFor, NeedsOne));
  }
  offerPagedSpreads(P);
}

void spreadInspector(Program &P) {
  if (P.Inspector.Body.empty() || P.Candidates.empty() || !P.IR.Exits.empty())
    return;
  // It must check each access where it happens, and know the grid's positions.
  Nest N = P.Candidates.back().Of;
  auto IsCheckedInPlace = [&](const AccessShape &A) {
    CheckedAccess Own = P.Checked.lookup(A.Place->Access.Number);
    return !A.Indirect || (Own.Within && !Own.IsHoisted);
  };
  if (N.Levels.back().GridLevel || popcount(gridLevelsOf(N)) + 1U != P.IR.Counters.size() ||
      !all_of(P.Loop.Accesses.values(),
              [&](const auto &Own) { return all_of(Own, IsCheckedInPlace); }))
    return;
  Tuned &Made = P.NestInspector;
  Made.From = &P.Candidates.back();
  Made.UsesPageTable = true;
  spreadPlainly(P.IR, std::move(N), Made);
}

} // namespace parloop::gpu
