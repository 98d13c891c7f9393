#include "test/unit/check/RandomTrace.h"

#include <tuple>

namespace parloop::runtime::test {

namespace {

/// Each trace draws its own habits, so that some are nearly affine and others wrap everywhere.
class Generator {
public:
  Generator(Trace &T, std::mt19937_64 &Random)
      : T(T), Random(Random), Wildness(pick({0, 0, 3, 10, 30})), Curvature(pick({0, 15, 40, 70})),
        Usual(chance(50) ? Type::I32 : anyType()) {}

  void run() {
    for (unsigned Count = chance(20) ? below(4) : 0; Count; --Count)
      T.cell(Origin + below(64), chance(40));
    T.Plan.Promised = chance(5);
    Numbers.push_back(T.grid(chance(3) ? below(2) : 2 + below(pick({4, 12, 40})), Usual));
    block(1, 0);
  }

private:
  static constexpr std::uint64_t Origin = 0x100000;

  unsigned below(unsigned Limit) { return Random() % Limit; }
  bool chance(unsigned Percent) { return below(100) < Percent; }
  template <typename E> E pick(std::initializer_list<E> From) {
    return From.begin()[below(From.size())];
  }
  Type anyType() { return static_cast<Type>(1 + below(8)); }
  Type someType() { return chance(Wildness) ? anyType() : Usual; }

  Expr literal(Type Ty);
  Expr leaf(Type Ty);
  Expr number(Type Ty, unsigned Depth);
  Expr operation(Type Ty, unsigned Depth);
  Expr condition(unsigned Depth);
  void access(bool MayWrite);
  void openSequentialLoop();
  void block(unsigned GridDepth, unsigned Nesting);

  Trace &T;
  std::mt19937_64 &Random;
  unsigned Wildness, Curvature; ///< Percentages.
  Type Usual;
  /// The nodes in scope.
  std::vector<Expr> Numbers, Conditions, Addresses;
};

} // namespace

Expr Generator::literal(Type Ty) {
  std::uint64_t Bits = chance(80) ? below(9) : below(40) - std::uint64_t(16);
  if (chance(Wildness))
    Bits =
        chance(20) ? Random() : (std::uint64_t(1) << pick({7, 8, 15, 16, 31, 32, 62, 63})) - Bits;
  return chance(20) ? T.node(Op::Const, Ty, {}, Bits) : T.constant(Bits, Ty);
}

Expr Generator::leaf(Type Ty) {
  if (chance(Wildness / 2))
    return Numbers.emplace_back(T.unknown(someType())).to(Ty);
  return chance(25) ? literal(Ty) : Numbers[below(Numbers.size())].to(Ty);
}

Expr Generator::operation(Type Ty, unsigned Depth) {
  Expr A = number(Ty, Depth);
  if (!chance(Curvature)) {
    Op Code = pick({Op::Add, Op::Add, Op::Sub, Op::Mul});
    return apply(Code, A, Code == Op::Mul ? literal(Ty) : number(Ty, Depth));
  }
  if (chance(8))
    return condition(Depth).to(Ty);
  if (chance(20)) {
    Expr B = number(Ty, Depth);
    return select(condition(Depth), A, B);
  }
  if (chance(10)) {
    Expr Divisor = literal(Ty), Scaled = A / Divisor * (chance(50) ? Divisor : literal(Ty));
    return Scaled + A % Divisor;
  }
  Op Code = pick(
      {Op::Mul, Op::Div, Op::Div, Op::Rem, Op::Rem, Op::Shl, Op::Shr, Op::And, Op::Or, Op::Xor});
  Type Other = Code == Op::Shl || Code == Op::Shr ? someType() : Ty;
  return T.node(Code, Ty, {A, chance(65) ? literal(Other) : number(Other, Depth)});
}

Expr Generator::number(Type Ty, unsigned Depth) {
  if (Depth == 0 || chance(25))
    return leaf(Ty);
  Expr Result = operation(chance(Wildness) ? anyType() : Ty, Depth - 1);
  if (chance(50))
    Numbers.push_back(Result);
  return Result.to(Ty);
}

Expr Generator::condition(unsigned Depth) {
  if (!Conditions.empty() && chance(10))
    return Conditions[below(Conditions.size())];
  if (chance(Wildness / 3))
    return chance(50) ? T.unknown(Type::Bool) : T.constant(below(2), Type::Bool);
  if (Depth == 0 || chance(60)) {
    Type Ty = chance(10) ? anyType() : someType();
    Expr A = number(Ty, std::min(Depth, 1U)), B = chance(50) ? literal(Ty) : leaf(Ty);
    if (chance(30))
      std::swap(A, B);
    return Conditions.emplace_back(apply(pick({Op::Lt, Op::Le, Op::Eq}), A, B));
  }
  Expr A = condition(Depth - 1);
  if (chance(20))
    return !A;
  Expr B = condition(Depth - 1);
  if (chance(15))
    return select(condition(Depth - 1), A, B);
  return apply(pick({Op::And, Op::And, Op::And, Op::Or, Op::Or, Op::Or, Op::Xor, Op::Eq, Op::Lt}),
               A, B);
}

void Generator::access(bool MayWrite) {
  std::uint32_t Size = pick({1, 1, 2, 4, 8});
  Expr Address = 0;
  if (!Addresses.empty() && chance(30)) {
    Address = Addresses[below(Addresses.size())] + below(4) * Size;
  } else {
    Expr Index = number(someType(), below(4));
    if (chance(50))
      Index = Index + Numbers[0].to(Index.type()) * below(24);
    std::uint64_t Base =
        chance(Wildness / 4) ? Random() % 64 - 32 : Origin + below(pick({1, 8, 200}));
    Address = Index.to(Type::U64) * (chance(70) ? Size : below(20)) + Base;
  }
  Addresses.push_back(Address);
  AccessKind Kind = !MayWrite || chance(55) ? AccessKind::Read
                    : chance(85)            ? AccessKind::Write
                                            : AccessKind::Update;
  T.access(Kind, Address, Size, chance(1) ? Trace::PagedBase : below(2));
}

void Generator::openSequentialLoop() {
  if (chance(Wildness / 2)) {
    Numbers.push_back(T.openLoop());
    return;
  }
  Type Ty = someType();
  auto Test = static_cast<Relation>(below(5));
  int Sign =
      Test == Relation::Gt || Test == Relation::Ge || (Test == Relation::Ne && chance(50)) ? -1 : 1;
  Expr Start = number(Ty, below(2));
  Expr Bound = chance(35) ? Start + below(7) * std::int64_t(Sign) : number(someType(), below(3));
  Expr Step = chance(Wildness + 5) ? number(Ty, 1) : Expr(Sign * pick({1, 1, 1, 2, 3}));
  Numbers.push_back(T.loop(Start, Test, Bound, Step));
}

void Generator::block(unsigned GridDepth, unsigned Nesting) {
  bool HasInnerLevel = false;
  for (unsigned Count = 1 + below(3); Count; --Count) {
    bool OpensLevel = GridDepth == T.Plan.Grid.size() && GridDepth < 3 && chance(25);
    if (!OpensLevel && (Nesting >= 3 || chance(55))) {
      access(!HasInnerLevel || chance(5));
      continue;
    }
    // Operands made for a scope's first node lie outside it, but dropping them does no harm.
    auto Outside = std::tuple(Numbers, Conditions, Addresses);
    if (OpensLevel)
      Numbers.push_back(T.grid(1 + below(5), Usual));
    else if (chance(60))
      T.when(condition(below(3)), chance(60));
    else
      openSequentialLoop();
    block(GridDepth + OpensLevel, Nesting + !OpensLevel);
    T.end();
    std::tie(Numbers, Conditions, Addresses) = Outside;
    HasInnerLevel |= OpensLevel;
  }
}

void generateTrace(Trace &T, std::mt19937_64 &Random) { Generator(T, Random).run(); }

} // namespace parloop::runtime::test
