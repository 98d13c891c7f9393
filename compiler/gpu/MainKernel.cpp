// The kernel that is right for any launch and any grid.
#include "compiler/gpu/Program.h"
#include "compiler/transforms/Speculation.h"

using namespace llvm;

namespace parloop::gpu {

/// Steps of uncounted loops in one iteration, after which a kernel with exits leaves the loop to
/// the host.
static constexpr unsigned SpeculationFuel = 1U << 26;

void guardSpeculation(Program &P) {
  Stmts &Body = P.Main.Body = P.IR.Body;
  if (!P.IR.Exits.empty())
    limitLoops(P.Loop, P.Buffers.status(), Body[0], SpeculationFuel,
               {{.Is = Stmt::Kind::Exit, .ExitIndex = 0}});
  if (P.IR.speculates())
    harden(P.B, Body);
}

/// Also tells the innermost level its position in the sequential order.
static void assignDimensions(Program &P) {
  Builder &B = P.B;
  const Expr *Position = B.constant(Type::U64, 0);
  walk(P.Main.Body, [&](Stmt &S) {
    if (!S.isGridLevel())
      return;
    Position = B.binary(Op::Add, B.binary(Op::Mul, Position, S.Value), B.read(S.Target));
    if (S.Level == 0)
      P.Buffers.takeRange(S);
    S.Runs = ForKind::Threads;
    S.Dimension = P.IR.Counters.size() - 1 - S.Level;
    if (S.Dimension == 0 && P.IR.Position)
      S.Body.insert(S.Body.begin(), Stmt::assign(P.IR.Position, B.binary(Op::Add, Position, 1)));
  });
}

void mapToThreads(Program &P) {
  Builder &B = P.B;
  Stmts &Body = P.Main.Body;
  assignDimensions(P);
  rewriteExprs(B, Body, [&](const Expr *E) {
    bool IsPaged = E->is(Op::Load) && E->Mem->Space == Memory::Kind::Paged;
    return IsPaged ? B.rebuild(E, P.Buffers.locate(E->operand(0))) : E;
  });
  // A thread that gives up must still reach the barriers of a reduction.
  unsigned Done = B.label();
  transform(Body, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Exit))
      return Out.push_back(std::move(S));
    Out.push_back(P.Buffers.raise(abi::FirstExit + S.ExitIndex));
    Out.push_back(Stmt::jump(Stmt::Kind::Break, Done));
  });
  Body = {Stmt::block(Done, std::move(Body))};
}

} // namespace parloop::gpu
