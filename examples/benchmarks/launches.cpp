// The time of one step in programs that are bound by their launches, and of loops that can be
// fused. launches.cu is the peer. Each line ends in a hash of the result.
//
//   parloop-c++ -std=c++20 -O2 launches.cpp -o launches
//   PARLOOP_DEVICE=cuda ./launches [--small] [NAME...]
#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

static std::vector<std::string_view> names;
static bool small;

static bool wanted(std::string_view name) {
  return names.empty() || std::ranges::count(names, name) != 0;
}

static double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Array> Array ramp(int n) {
  Array made(n);
  for (int i = 0; i < n; ++i)
    made[i] = (i % 251 + 1) / 256.0;
  return made;
}

/// Prints the mean time of a step in the median batch.
template <class Array> void measure(const char *name, int steps, const Array &result, auto step) {
  constexpr int batches = 9;
  steps = small ? 20 : steps;
  double seconds[batches];
  for (double &taken : seconds) {
    double start = now();
    for (int i = 0; i < steps; ++i)
      step(i);
    taken = now() - start;
  }
  std::uint64_t hash = 0;
  for (double value : result)
    hash = 31 * hash + std::bit_cast<std::uint64_t>(value) % 1000003;
  std::ranges::sort(seconds);
  std::printf("%-16s %9.2f us  %016lx\n", name, 1e6 * seconds[batches / 2] / steps, hash);
}

static void diffuse(float *next, const float *u, int n, float heat) {
  [[parallel]] for (int i = 1; i < n - 1; ++i)
    for (int j = 1; j < n - 1; ++j)
      next[i * n + j] = heat + 0.25F * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] +
                                        u[i * n + j + 1]);
}

/// A \p rate other than 0 gives each step an argument of its own.
static void stencil(const char *name, float rate) {
  constexpr int n = 256;
  auto u = ramp<Floats>(n * n), next = u;
  measure(name, 10000, u, [&](int step) {
    diffuse(next.data(), u.data(), n, rate * step);
    std::swap(u, next);
  });
}

/// The host sets a source term in each step, and copies the grid where it could have swapped it.
static void source() {
  constexpr int n = 256;
  auto u = ramp<Floats>(n * n), next = u;
  measure("source", 2000, u, [&](int step) {
    u[n * n / 2 + n / 2] = step % 7;
    diffuse(next.data(), u.data(), n, 0);
    u = next;
  });
}

struct Smoother {
  [[gnu::noinline]] void sweep() {
    change = 0;
    [[parallel]] for (std::size_t i = 1; i < u.size() - 1; ++i) {
      next[i] = 0.5F * (u[i - 1] + u[i + 1]);
      change = std::max(change, std::abs(next[i] - u[i]));
    }
    std::swap(u, next);
  }

  Floats u = ramp<Floats>(1 << 16), next = u;
  float change = 0;
};

/// Each step has a reduction, which the host reads once in a \p period.
static void residual(const char *name, int period) {
  Smoother grid;
  Floats seen(1);
  measure(name, 2000, seen, [&](int step) {
    grid.sweep();
    if (step % period == 0)
      seen[0] += grid.change;
  });
}

/// Conjugate gradients on a grid of 256 by 256, which waits for two sums in each step.
static void solver() {
  constexpr int n = 256, size = n * n;
  Doubles x(size), q(size), r = ramp<Doubles>(size), p = r;
  double rr = 0;
  for (double value : r)
    rr += value * value;
  measure("solver", 100, x, [&](int) {
    double pq = 0, next = 0;
    [[parallel]] for (int i = n; i < size - n; ++i)
      q[i] = 4 * p[i] - p[i - 1] - p[i + 1] - p[i - n] - p[i + n];
    [[parallel]] for (int i = 0; i < size; ++i)
      pq += p[i] * q[i];
    double alpha = rr / pq;
    [[parallel]] for (int i = 0; i < size; ++i)
      x[i] += alpha * p[i];
    [[parallel]] for (int i = n; i < size - n; ++i)
      r[i] -= alpha * q[i];
    [[parallel]] for (int i = n; i < size - n; ++i)
      next += r[i] * r[i];
    double beta = next / std::exchange(rr, next);
    [[parallel]] for (int i = n; i < size - n; ++i)
      p[i] = r[i] + beta * p[i];
  });
}

/// Applies the operations to each index, in one loop or in a loop each.
static void elementwise(const char *name, bool one_loop, const Floats &result, auto... operations) {
  int n = result.size();
  auto loop = [n](auto operation) {
    [[parallel]] for (int i = 0; i < n; ++i)
      operation(i);
  };
  measure(name, 20, result, [&](int) {
    if (one_loop)
      loop([&](int i) { (operations(i), ...); });
    else
      (loop(operations), ...);
  });
}

static int length() { return small ? 1 << 20 : 1 << 25; }

/// Each loop writes another array.
static void pipeline(const char *name, bool one_loop) {
  auto a = ramp<Floats>(length()), b = a, c = a, d = a, e = a, f = a;
  elementwise(
      name, one_loop, f, [&](int i) { c[i] = a[i] + b[i]; }, [&](int i) { d[i] = c[i] * a[i]; },
      [&](int i) { e[i] = d[i] - b[i]; }, [&](int i) { f[i] = e[i] * c[i]; });
}

/// Two loops write each of two arrays.
static void particles(const char *name, bool one_loop) {
  auto x = ramp<Floats>(length()), v = x, force = x;
  elementwise(
      name, one_loop, x, [&](int i) { v[i] += 0.01F * force[i]; }, [&](int i) { v[i] *= 0.99F; },
      [&](int i) { x[i] += 0.01F * v[i]; }, [&](int i) { x[i] = std::min(x[i], 2.0F); });
}

/// All loops write the same array.
static void in_place(const char *name, bool one_loop) {
  auto x = ramp<Floats>(length());
  elementwise(
      name, one_loop, x, [&](int i) { x[i] *= 0.5F; }, [&](int i) { x[i] += 0.25F; },
      [&](int i) { x[i] *= x[i]; }, [&](int i) { x[i] = 1 - x[i]; });
}

int main(int argc, char **argv) {
  names.assign(argv + 1, argv + argc);
  small = std::erase(names, "--small") != 0;
  if (wanted("stencil")) {
    stencil("stencil", 0);
    stencil("  with the step", 1e-6F);
  }
  if (wanted("source"))
    source();
  if (wanted("residual")) {
    residual("residual", 100);
    residual("  always read", 1);
  }
  if (wanted("solver"))
    solver();
  for (auto [name, run] :
       {std::pair("pipeline", &pipeline), {"particles", particles}, {"in_place", in_place}})
    if (wanted(name)) {
      run(name, false);
      run("  as one loop", true);
    }
}
