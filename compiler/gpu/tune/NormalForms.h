#ifndef PARLOOP_COMPILER_GPU_TUNE_NORMALFORMS_H
#define PARLOOP_COMPILER_GPU_TUNE_NORMALFORMS_H

#include "compiler/analysis/Polynomial.h"

namespace parloop::gpu {

/// Base plus By. Numbers that are a fixed distance apart have the same Base.
struct Displaced {
  const Expr *Base = nullptr;
  int64_t By = 0;
};

inline bool isArithmeticInteger(Type Ty) { return isInteger(Ty) && sizeOf(Ty) >= 4; }

/// The term of \p P that has no factors, as a signed number with the size of \p Ty.
int64_t constantOf(const Polynomial &P, Type Ty);

/// Gives one spelling to equal sums and products of integers, so that `(y + 1) - 1` is `y` also
/// inside a conversion or a comparison. Its arithmetic wraps.
class NormalForms {
public:
  explicit NormalForms(Builder &B) : B(B) {}

  const Expr *normalize(const Expr *E);
  /// \p P as a \p Ty. The Base is spelled as a multiple of \p Unit, which must divide it.
  Displaced sumOf(const Polynomial &P, Type Ty, unsigned Unit = 1);

protected:
  Builder &B;

private:
  llvm::DenseMap<const Expr *, const Expr *> Normal;
  /// Orders factors by their first appearance.
  llvm::DenseMap<const Expr *, unsigned> Ranks;
};

} // namespace parloop::gpu

#endif
