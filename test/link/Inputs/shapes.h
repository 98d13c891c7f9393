#include <functional>
#include <memory>
#include <vector>

struct Point {
  Point(double X, double Y);
  ~Point();
  Point operator+(const Point &Other) const;
  double norm() const;
  static int Dimensions;
  double X, Y;
};

struct Shape {
  virtual ~Shape();
  virtual double area(double Scale) const = 0;
};
/// The header names this class, and only shapes.cpp knows the others.
struct Square : Shape {
  double area(double Scale) const override;
  double Side = 3;
};
std::unique_ptr<Shape> makeShape(int Kind);
double areaOfOwnShape(double Scale);

template <typename T> T triple(T X);
std::vector<int> digitsOf(int Number);
double &cellOf(std::vector<double> &Cells, int Position);
int lookUp(int Key);
void setBias(int Bias);
char initialOf(int Day);
double integrate(double (*F)(double), double To);
void forEach(int Count, const std::function<void(int)> &Body);

// They call each other, and the main file has the first.
bool isEven(unsigned Number);
bool isOdd(unsigned Number);

inline int &shared() {
  static int Value = 5;
  return Value;
}
int readShared();
extern int Cells[];
int readCell(int Position);
