// RUN: %check-run --build 'cpu,opencl -O2' %s
#include "Inputs/report.h"

#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

constexpr int N = 400;
static long Out[N];

static bool isOdd(unsigned X);
static bool isEven(unsigned X) { return X == 0 || isOdd(X - 1); }
static bool isOdd(unsigned X) { return X != 0 && isEven(X - 1); }

// Each calls both.
static int male(int X);
static int female(int X) { return X ? X - male(female(X - 1)) : 1; }
static int male(int X) { return X ? X - female(male(X - 1)) : 0; }

static long triangle(int X) { return X ? (X + triangle(X - 1)) % 1009 : 0; }

static unsigned ways(int X) {
  if (X < 3)
    return X;
  if (X % 5 == 0)
    return ways(X - 1);
  return X % 7 == 0 ? 9 - ways(X - 2) : ways(X - 3) + 4 + ways(X / 2) - X;
}

static void place(int Size, int Row, int *Columns, int &Count) {
  if (Row == Size) {
    ++Count;
    return;
  }
  for (int Column = 0; Column < Size; ++Column) {
    bool Free = true;
    for (int Above = 0; Above < Row; ++Above)
      Free &= Columns[Above] != Column && std::abs(Columns[Above] - Column) != Row - Above;
    if (!Free)
      continue;
    Columns[Row] = Column;
    place(Size, Row + 1, Columns, Count);
    if (Count > 5)
      break;
  }
}

struct Pair {
  long First, Second;
};
static Pair fibonacci(int X) {
  if (X == 0)
    return {0, 1};
  auto [A, B] = fibonacci(X / 2);
  long C = A * (2 * B - A) % 10007, D = (A * A + B * B) % 10007;
  return X % 2 ? Pair{D, C + D} : Pair{C, D};
}

// Each call has its own objects, to which deeper ones point.
struct Link {
  int Value;
  const Link *Outer;
};
static long chain(int Left, const Link &Outer) {
  long Sum = 0;
  if (Left == 0) {
    for (const Link *At = &Outer; At; At = At->Outer)
      Sum = Sum * 3 + At->Value;
    return Sum;
  }
  int Digits[3] = {Left, Outer.Value, 7};
  Link Own = {Outer.Value + Left, &Outer};
  return chain(Left - 1, Own) + Digits[Left % 3];
}

template <typename F> double simpson(F Height, double A, double B, double Whole, int Left) {
  double Middle = (A + B) / 2;
  auto Area = [&](double From, double To) {
    return (To - From) / 6 * (Height(From) + 4 * Height((From + To) / 2) + Height(To));
  };
  double First = Area(A, Middle), Second = Area(Middle, B);
  if (Left == 0 || std::fabs(First + Second - Whole) < 1e-7)
    return First + Second;
  return simpson(Height, A, Middle, First, Left - 1) + simpson(Height, Middle, B, Second, Left - 1);
}

struct Node {
  virtual ~Node() = default;
  virtual long at(long X) const = 0;
};
using Tree = std::unique_ptr<Node>;
struct Variable : Node {
  long at(long X) const override { return X; }
};
struct Negation : Node {
  Tree Operand;
  explicit Negation(Tree Operand) : Operand(std::move(Operand)) {}
  long at(long X) const override { return -Operand->at(X + 1); }
};
template <typename Operation> struct Binary : Node {
  Tree Left, Right;
  Binary(Tree Left, Tree Right) : Left(std::move(Left)), Right(std::move(Right)) {}
  long at(long X) const override { return Operation()(Left->at(X), Right->at(X + 2)) % 9973; }
};
static Tree grow(int Size) {
  if (Size < 2)
    return std::make_unique<Variable>();
  if (Size % 3 == 0)
    return std::make_unique<Negation>(grow(Size - 1));
  if (Size % 3 == 1)
    return std::make_unique<Binary<std::plus<>>>(grow(Size / 2), grow(Size / 3));
  return std::make_unique<Binary<std::multiplies<>>>(grow(Size / 2), grow(Size - 4));
}

static void triangles(int Scale) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = triangle(I * Scale); // expect: parallel
  report("triangles", Out);
}

int main() {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = isEven(I * 13); // expect: parallel
  report("tail", Out);
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = female(I % 20); // expect: parallel
  report("mutual", Out);
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = ways(I % 50); // expect: parallel
  report("sums", Out);
  triangles(2);
  triangles(9); // Too deep.

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Columns[8], Count = 0;
    place(I % 8, 0, Columns, Count);
    Out[I] = Count;
  }
  report("queens", Out);
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = fibonacci(I).First; // expect: parallel
  report("pairs", Out);
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = chain(I % 12, {I, nullptr}); // expect: parallel
  report("frames", Out);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    double Width = 0.01 * (I + 1);
    Out[I] = long(1e6 * simpson([&](double X) { return 1 / (Width + X * X); }, 0, 2, 0, 20));
  }
  report("quadrature", Out);

  Tree Root = grow(50);
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = Root->at(I); // expect: parallel
  report("tree", Out);

  int Modulus = 97;
  std::function<long(int)> Steps = [&](int X) -> long {
    return X < 2 ? X : (Steps(X - 1) + Steps(X - 2)) % Modulus;
  };
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = Steps(I % 10); // expect: parallel
  report("function", Out);

  long Total = 0;
  auto Visit = [&Total](auto &Self, int X) -> void {
    if (X == 0)
      return;
    Self(Self, X / 2);
    Total += X;
    Self(Self, X / 3);
  };
  [[parallel]] for (int I = 0; I < N; ++I) Visit(Visit, I); // expect: parallel
  std::printf("%ld\n", Total);
}
