// What keeping data on the device costs the host: the time of a launch, and of ordinary code with
// nothing on the device and with something else there. Build it with and without parloop.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <unistd.h>
#include <unordered_map>
#include <vector>

using Clock = std::chrono::steady_clock;
using Numbers = std::vector<double>;

/// The best of many runs, in microseconds.
template <class Function> double best(Function function) {
  double least = 1e30;
  for (int run = 0; run < 40; ++run) {
    Clock::time_point start = Clock::now();
    function();
    least = std::min(least, std::chrono::duration<double>(Clock::now() - start).count());
  }
  return least * 1e6;
}

[[gnu::noinline]] void axpy(double alpha, const Numbers &x, Numbers &y) {
  [[parallel]] for (std::size_t i = 0; i < y.size(); ++i)
    y[i] += alpha * x[i];
}

[[gnu::noinline]] double dot(const Numbers &x, const Numbers &y) {
  double sum = 0;
  [[parallel]] for (std::size_t i = 0; i < y.size(); ++i)
    sum += x[i] * y[i];
  return sum;
}

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};

template <int sides> struct Polygon : Shape {
  double side = 1;
  double area() const override { return sides * side * side; }
};

struct Tree {
  std::unique_ptr<Tree> left, right;
  explicit Tree(int depth) {
    if (depth > 0)
      left = std::make_unique<Tree>(depth - 1), right = std::make_unique<Tree>(depth - 1);
  }
  virtual ~Tree() = default;
  virtual int height() const { return left ? 1 + std::max(left->height(), right->height()) : 0; }
};

struct Host {
  static constexpr int side = 256, n = side * side;
  Numbers a = Numbers(n, 1), b = a;
  std::vector<int> index = std::vector<int>(n);
  std::vector<std::unique_ptr<Shape>> shapes;
  std::map<int, int> ordered;
  Tree tree{15};
  double result = 0;

  Host() {
    std::iota(index.begin(), index.end(), 0);
    std::shuffle(index.begin(), index.end(), std::mt19937());
    for (int key = 0; key < 4096; ++key)
      ordered[key] = key;
    for (int i = 0; i < n / 2; ++i) {
      shapes.push_back(std::make_unique<Polygon<3>>());
      shapes.push_back(std::make_unique<Polygon<4>>());
    }
  }

  [[gnu::noinline]] void stream() {
    for (int i = 0; i < n; ++i)
      a[i] = 0.5 * a[i] + b[i];
  }
  [[gnu::noinline]] void stencil() {
    for (int y = 1; y < side - 1; ++y)
      for (int i = y * side + 1; i < (y + 1) * side - 1; ++i)
        b[i] = 0.25 * (a[i - 1] + a[i + 1] + a[i - side] + a[i + side]);
  }
  [[gnu::noinline]] void gather() {
    for (int i = 0; i < n; ++i)
      b[i] = a[index[i]];
  }
  [[gnu::noinline]] void sort() {
    std::vector<int> copy = index;
    std::sort(copy.begin(), copy.end());
    result += copy[7];
  }
  [[gnu::noinline]] void hash() {
    std::unordered_map<int, int> counts;
    for (int key : index)
      ++counts[key % 4096];
    result += counts[7];
  }
  [[gnu::noinline]] void virtual_calls() {
    for (const auto &shape : shapes)
      result += shape->area();
  }
  [[gnu::noinline]] void recursion() { result += tree.height(); }
  [[gnu::noinline]] void look_up() {
    for (int key : index)
      result += ordered.find(key % 4096)->second;
  }
  [[gnu::noinline]] void strings() {
    std::string text;
    for (int key : index)
      text += std::to_string(key);
    result += text.size();
  }
  [[gnu::noinline]] static double norm(const double *x, int count) {
    return std::inner_product(x, x + count, x, 0.0);
  }
  [[gnu::noinline]] void short_loops() {
    for (int i = 0; i < n - 8; ++i)
      b[i] = norm(&a[i], 4 + i % 4);
  }
};

int main() {
  Host host;
  Numbers x(1024, 1), y = x;
  const std::pair<const char *, void (Host::*)()> jobs[] = {
      {"stream", &Host::stream},     {"stencil", &Host::stencil}, {"gather", &Host::gather},
      {"sort", &Host::sort},         {"hash", &Host::hash},       {"virtual", &Host::virtual_calls},
      {"recurse", &Host::recursion}, {"map", &Host::look_up},     {"strings", &Host::strings},
      {"short", &Host::short_loops}};
  std::printf("%-8s %10s %10s (microseconds)\n", "", "idle", "resident");
  for (auto [name, job] : jobs) {
    axpy(1, x, y);
    getppid(); // An unknown call writes everything back.
    double idle = best([&, job = job] { (host.*job)(); });
    double resident = 1e30;
    for (int run = 0; run < 40; ++run) {
      axpy(1, x, y);
      Clock::time_point start = Clock::now();
      (host.*job)();
      resident = std::min(resident, std::chrono::duration<double>(Clock::now() - start).count());
    }
    std::printf("%-8s %10.1f %10.1f\n", name, idle, resident * 1e6);
  }

  // The clock waits for the kernels, so these are upper bounds on the host's share.
  constexpr int launches = 1000;
  double queued = best([&] {
    for (int launch = 0; launch < launches; ++launch)
      axpy(launch, x, y);
  });
  double waited = best([&] {
    for (int launch = 0; launch < launches; ++launch)
      host.result += dot(x, y);
  });
  std::printf("launch %.2f, with a reduction %.2f\n", queued / launches, waited / launches);
  return host.result > 0 ? 0 : 1;
}
