#include "compiler/gpu/tune/Order.h"

using namespace llvm;

namespace parloop::gpu {

void sortByStrides(Builder &B, const Survey &Found, MutableArrayRef<Nest::Level> Levels,
                   bool Thorough) {
  // A step that has more sizes multiplied into it is probably longer.
  DenseMap<const Var *, unsigned> Scores, Degrees;
  for (const Survey::Touch &T : Found.Touches) {
    if (!T.Place->Mem->holdsProgramData())
      continue;
    Polynomial Offset = Polynomial::likely(T.Offset);
    for (const Nest::Level &L : Levels) {
      Polynomial Step = Offset.coefficientOf(B.read(L.Index));
      for (const Polynomial::Term &Term : Step.terms())
        Degrees[L.Index] = std::max<unsigned>(Degrees[L.Index], Term.Factors.size());
      if (std::optional<int64_t> Stride = strideOf(B, T.Offset, L.Index);
          Stride && *Stride != 0 && std::abs(*Stride) < 64)
        Scores[L.Index] +=
            (1 + T.Writes + 4 * T.Around.size()) * (1 + (std::abs(*Stride) == sizeOf(T.Place->Ty)));
    }
  }
  if (!Thorough && (Scores.empty() || Scores.contains(Levels.back().Index)))
    return;
  auto Key = [&](const Nest::Level &L) {
    return std::tuple(Scores.lookup(L.Index), Thorough ? 0 : ~Degrees.lookup(L.Index), L.Index->Id);
  };
  sort(Levels, [&](const Nest::Level &X, const Nest::Level &Y) { return Key(X) < Key(Y); });
}

} // namespace parloop::gpu
