// SIMD vectors, lane by lane. A vector is an object in memory, like an array, and so becomes a
// variable for each lane. Devices find their parallelism among the iterations instead.
#ifndef PARLOOP_COMPILER_FRONTEND_LOWER_VECTORLOWERER_H
#define PARLOOP_COMPILER_FRONTEND_LOWER_VECTORLOWERER_H

#include "compiler/frontend/lower/Lowerer.h"

namespace parloop {

/// The value of a vector. A scalar has one lane.
using Lanes = llvm::SmallVector<const Expr *, 8>;

class VectorLowerer {
public:
  explicit VectorLowerer(Lowerer &L) : L(L), B(L.B), Ctx(L.Ctx) {}

  // LowerVector.cpp
  /// Fails, having emitted nothing, where a vector is made as any other object is.
  std::optional<Lanes> compute(const clang::Expr *E);
  Lanes lanes(const clang::Expr *E);
  /// Returns the target, unless that is a swizzle, and its new value.
  std::pair<Place, Lanes> assign(const clang::BinaryOperator *E);
  /// Where the lanes of \p E are, which may be a swizzle.
  llvm::SmallVector<Place> places(const clang::Expr *E);
  llvm::SmallVector<Place> placesIn(Place Whole);
  void store(llvm::ArrayRef<Place> To, const Lanes &Values);
  /// The same bytes as lanes of the type \p T.
  Lanes reinterpret(const Lanes &From, clang::QualType T);
  std::optional<Lanes> builtin(const clang::CallExpr *E);

  // LowerX86.cpp
  bool assembly(const clang::GCCAsmStmt *S);

private:
  Type laneType(clang::QualType T) const;
  Lanes zeros(clang::QualType T);
  Lanes held(Lanes Values);
  Lanes load(llvm::ArrayRef<Place> From);
  std::optional<Lanes> castOf(const clang::CastExpr *E);
  Lanes converted(const clang::Expr *E, clang::QualType To);
  Lanes arithmetic(const clang::BinaryOperator *E, const Lanes &X, const Lanes &Y);
  std::optional<Lanes> unary(const clang::UnaryOperator *E);
  std::optional<Lanes> elementwise(llvm::StringRef Name, const clang::CallExpr *E);

  /// \p Name has no `__builtin_ia32_`.
  std::optional<Lanes> x86Builtin(llvm::StringRef Name, const clang::CallExpr *E);
  std::optional<Lanes> x86Access(llvm::StringRef Name, const clang::CallExpr *E);

  Lowerer &L;
  Builder &B;
  clang::ASTContext &Ctx;
};

Lanes makeLanes(size_t Count, llvm::function_ref<const Expr *(unsigned)> Lane);
/// A lane of type \p Ty with every bit set if \p Condition holds, and none otherwise.
const Expr *maskOf(Builder &B, const Expr *Condition, Type Ty);
const Expr *topBitOf(Builder &B, const Expr *Lane);
/// The lane of \p From that \p Position names, modulo their number.
const Expr *laneAt(Builder &B, llvm::ArrayRef<const Expr *> From, const Expr *Position);
/// The integer \p Wide as a \p Narrow, or else the nearest value that there is.
const Expr *saturate(Builder &B, const Expr *Wide, Type Narrow);

} // namespace parloop

#endif
