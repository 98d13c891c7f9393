#include "shapes.h"

#include <cctype>
#include <cmath>

int Point::Dimensions = 2;
Point::Point(double X, double Y) : X(X), Y(Y) {}
Point::~Point() = default;
Point Point::operator+(const Point &Other) const { return {X + Other.X, Y + Other.Y}; }
double Point::norm() const { return std::sqrt(X * X + Y * Y) * Dimensions; }

namespace {
struct Disc : Shape {
  double area(double Scale) const override { return 3.25 * Scale; }
};
} // namespace
struct Ring : Square {
  double area(double Scale) const override { return Square::area(Scale) - 1; }
};
Shape::~Shape() = default;
double Square::area(double Scale) const { return Side * Side * Scale; }
std::unique_ptr<Shape> makeShape(int Kind) {
  if (Kind == 0)
    return std::make_unique<Disc>();
  return Kind == 1 ? std::make_unique<Square>() : std::make_unique<Ring>();
}
double areaOfOwnShape(double Scale) {
  Disc Own;
  Shape *Any = &Own;
  return Any->area(Scale);
}

template <typename T> T triple(T X) { return 3 * X; }
template float triple(float);

std::vector<int> digitsOf(int Number) {
  std::vector<int> Digits;
  for (; Number; Number /= 10)
    Digits.push_back(Number % 10);
  return Digits;
}

double &cellOf(std::vector<double> &Cells, int Position) { return Cells[Position]; }

// The main file has a static of this name too.
static int Bias = 1;
void setBias(int New) { Bias = New; }
int lookUp(int Key) {
  static const std::vector<int> Table = {2, 7, 1, 8, 2 + Bias};
  return Table[Key % 5] + Bias;
}

char initialOf(int Day) { return std::toupper("mtwtfss"[Day % 7]); }

double integrate(double (*F)(double), double To) {
  double Sum = 0;
  for (int Step = 0; Step < 8; ++Step)
    Sum += F(To * Step / 8);
  return Sum;
}

void forEach(int Count, const std::function<void(int)> &Body) {
  [[parallel]] for (int I = 0; I < Count; ++I) Body(I);
}

bool isOdd(unsigned Number) { return Number != 0 && isEven(Number - 1); }
int readShared() { return shared(); }
int readCell(int Position) { return Cells[Position]; }
