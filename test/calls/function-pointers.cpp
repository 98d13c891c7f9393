// RUN: %check-run --build 'cpu,opencl -O2' --build 'cpu -O0' %s
// RUN: %check-run --build 'cpu,opencl -O2' %s -stdlib=libc++
#include <cmath>
#include <cstdio>
#include <functional>
#include <variant>
#include <vector>

constexpr int N = 600;
static double Out[N];

static void report(const char *Title) {
  double Sum = 0;
  for (int I = 0; I < N; ++I)
    Sum += Out[I] * (I % 7 + 1);
  std::printf("%s %.6f\n", Title, Sum);
}

static double half(double X) { return X / 2; }
inline double square(double X) noexcept { return X * X; }
static double loud(double X) { return X + std::printf("%s", X == 3 ? "three\n" : ""); }

static void apply(double (*F)(double)) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = F(I); // expect: parallel
  report("pointer");
}

static void tabulate(const std::function<double(double)> &F) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = F(I); // expect: parallel
  report("function");
}

struct Padding {
  long Bytes[3] = {};
};
struct Body {
  double Mass = 2, Charge = 3;
  double weigh(int I) const { return Mass * I; }
  virtual double push(int I) const { return Charge + I; }
};
struct Heavy : Padding, Body {
  double push(int I) const override { return Mass - I; }
};

static void members(const std::vector<Heavy> &All, double Heavy::*Field,
                    double (Heavy::*Method)(int) const) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = (Field ? All[I].*Field : 0) + (Method != nullptr ? (All[I].*Method)(I) : 1);
  report("members");
}

int main() {
  apply(half);
  apply(square);
  apply(std::sqrt);
  apply([](double X) { return X + 4; });
  apply([](auto X) { return X - 4; });
  apply(loud);

  double (*const Table[])(double) = {half, square, [](double X) { return -X; }};
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = Table[I % 3](Table[I % 2](I)); // expect: parallel
  report("table");

  std::vector<double> Weights(N, 1.5);
  double A = 1, B = 2, C = 3, D = 4;
  std::function<double(double)> Small = [A](double X) { return A + X; };
  std::function<double(double)> Large = [A, B, C, D, &Weights](double X) {
    return A + B * X + C - D * Weights[int(X)];
  };
  tabulate(Small);
  tabulate(Large);
  tabulate(half);
  tabulate([Small, Large](double X) { return Small(X) * Large(X); });
  tabulate([State = 0.0](double X) mutable { return State = State / 2 + X; });
  Body One;
  tabulate(std::bind(&Body::weigh, &One, std::placeholders::_1));

  std::vector<Heavy> All(N);
  members(All, &Body::Mass, &Body::weigh);
  members(All, &Body::Charge, &Body::push);
  members(All, nullptr, nullptr);
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = std::mem_fn(&Body::weigh)(All[I], I) + std::invoke(&Body::Charge, All[I]);
  report("invoke");

  std::vector<std::variant<int, float, double>> Numbers;
  for (int I = 0; I < N; ++I)
    I % 3 == 0 ? Numbers.emplace_back(I) : I % 3 == 1 ? Numbers.emplace_back(0.5f) : Numbers.emplace_back(1.25);
  [[parallel]] for (int I = 1; I < N; ++I) // expect: parallel
    Out[I] = std::visit([](auto X, auto Y) { return double(X * Y); }, Numbers[I], Numbers[I / 2]);
  report("visit");
}
