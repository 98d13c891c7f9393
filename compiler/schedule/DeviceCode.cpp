#include "compiler/schedule/DeviceCode.h"

#include "compiler/ir/Intrinsics.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop {

/// Steps of uncounted loops in one iteration, after which a kernel with exits leaves it to the
/// host.
static constexpr unsigned SpeculationFuel = 1U << 26;

Memory *RuntimeBuffers::memory(abi::ParamKind Kind) {
  constexpr StringLiteral Names[] = {"status",     "partials",    "groups", "windows", "shadow",
                                     "page_table", "page_misses", "from",   "to"};
  unsigned Position = static_cast<unsigned>(Kind) - static_cast<unsigned>(abi::ParamKind::Status);
  Memory *&Mem = Made[Position];
  if (!Mem) {
    Mem = B.memory(Names[Position], Memory::Kind::Runtime);
    Mem->Buffer = Kind;
  }
  return Mem;
}

Stmt RuntimeBuffers::raise(unsigned Stop) {
  return Stmt::effect(
      B.call(Intrinsic::RaiseStop, {buffer(abi::ParamKind::Status), B.constant(Type::U32, Stop)}));
}

const Expr *RuntimeBuffers::locate(const Expr *Address) {
  return B.call(Intrinsic::Locate, {buffer(abi::ParamKind::PageTable), Address});
}

void numberAccessesAndExits(Kernel &K) {
  unsigned Accesses = 0;
  rewriteExprs(K.B, K.Body, [&](const Expr *E) {
    if (!E->is(Op::Load) || !E->Mem->holdsProgramData())
      return E;
    Expr::AccessInfo Info = E->Access;
    Info.Number = ++Accesses;
    return K.B.load(E->Ty, E->operand(0), Info, E->Mem);
  });

  std::vector<ExitReason> Used = {{"an inner loop takes too many steps", {}}};
  DenseMap<unsigned, unsigned> Numbers;
  walk(K.Body, [&](Stmt &S) {
    if (!S.is(Stmt::Kind::Exit))
      return;
    auto [Entry, IsNew] = Numbers.try_emplace(S.Number, Used.size());
    if (IsNew)
      Used.push_back(K.Exits[S.Number]);
    S.Number = Entry->second;
  });
  K.Exits = Numbers.empty() ? std::vector<ExitReason>() : std::move(Used);
  K.Speculates |= !K.Exits.empty();
}

/// Numbers the dimensions, tells the innermost level its position in the sequential order, and lets
/// the runtime choose the iterations of the outermost.
static void mapToThreads(Kernel &K, RuntimeBuffers &Buffers, Stmts &List) {
  Builder &B = K.B;
  const Expr *Position = B.constant(Type::U64, 0);
  walk(List, [&](Stmt &S) {
    if (!S.is(Stmt::Kind::Grid))
      return;
    Position = B.binary(Op::Add, B.binary(Op::Mul, Position, S.Value), B.read(S.Target));
    if (S.Number == 0) {
      S.Start = Buffers.buffer(abi::ParamKind::FirstIteration);
      S.Value = Buffers.buffer(abi::ParamKind::EndIteration);
    }
    S.Number = K.Counters.size() - 1 - S.Number;
    if (S.Number == 0 && K.Position)
      S.Body.insert(S.Body.begin(), Stmt::assign(K.Position, B.binary(Op::Add, Position, 1)));
  });
}

DeviceCode buildDeviceCode(Kernel &K, bool WithInspector) {
  Builder &B = K.B;
  RuntimeBuffers Buffers(B);
  DeviceCode Code;
  if (WithInspector)
    buildInspector(K, Buffers, Code);

  Code.Main = K.Body;
  if (!K.Exits.empty())
    limitLoops(B, Buffers, Code.Main[0], countedLoops(K), SpeculationFuel,
               {Stmt{.Is = Stmt::Kind::Exit}});
  if (K.Speculates)
    harden(B, Code.Main);
  mapToThreads(K, Buffers, Code.Main);
  rewriteExprs(B, Code.Main, [&](const Expr *E) {
    bool IsPaged = E->is(Op::Load) && E->Mem->Space == Memory::Kind::Paged;
    return IsPaged ? B.rebuild(E, Buffers.locate(E->operand(0))) : E;
  });

  // A thread that gives up must still reach the barriers of a reduction.
  unsigned Done = B.label();
  transform(Code.Main, [&](Stmt S, Stmts &Out) {
    if (!S.is(Stmt::Kind::Exit))
      return Out.push_back(std::move(S));
    Out.push_back(Buffers.raise(abi::FirstExit + S.Number));
    Out.push_back(Stmt::jump(Stmt::Kind::Break, Done));
  });
  Code.Main = {Stmt::block(Done, std::move(Code.Main))};
  if (!K.Reductions.empty())
    combineReductions(K, Buffers, Code);

  Code.Variants = tuneKernel(K, Buffers.buffer(abi::ParamKind::FirstIteration),
                             Buffers.buffer(abi::ParamKind::EndIteration));
  for (Variant &Tuned : Code.Variants) {
    if (K.Reductions.empty())
      break;
    DeviceCode Wrapped;
    Wrapped.Main = std::move(Tuned.Body);
    combineReductions(K, Buffers, Wrapped);
    Tuned.Body = std::move(Wrapped.Main);
  }
  return Code;
}

} // namespace parloop
