#include "compiler/transforms/parallelize/Parallelize.h"

using namespace llvm;

namespace parloop {

/// A GPU's driver sets this much aside for every thread that the device could hold.
static constexpr uint64_t MaxStackBytes = 16'384;

void poolArrays(LoopIR &IR) {
  Builder &B = IR.B;
  SetVector<Memory *> Used;
  walkAccesses(IR.Body, [&](const Expr *Place, const Stmt *) {
    if (Place->Mem->Space == Memory::Kind::Private)
      Used.insert(Place->Mem);
  });
  auto Objects = Used.takeVector();
  std::ranges::sort(Objects, {}, [](const Memory *M) { return std::pair(M->Size, M->Id); });
  const Expr *Offset = B.constant(Type::U64, 0);
  for (uint64_t Total = 0; Memory *Object : Objects) {
    if ((Total += Object->Size) <= MaxStackBytes)
      continue;
    IR.Pool[Object] = Offset;
    // Each starts on a cache line.
    const Expr *Line = B.binary(Op::Add, B.binary(Op::Or, bytesOf(B, Object), 63), 1);
    IR.PoolBytes = Offset = B.binary(Op::Add, Offset, Line);
  }
}

} // namespace parloop
