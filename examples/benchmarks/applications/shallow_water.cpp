// Waves in a square basin that carry a dye: a dozen loops a step over thirteen arrays. Some loops
// are tiny, and no one of them pays for a move to a GPU by itself.
// sizes: 2048
// small: 40
#include "../harness/harness.h"

struct ShallowWater {
  using Field = std::vector<float>;
  static constexpr double tolerance = 1e-4;
  static constexpr int steps = 400;
  static constexpr float viscosity = 0.3F;
  int n, cells = n * n;
  Field first = bench::uniform<float>(cells, 0.9, 1.1, 1), zeros = Field(cells);
  Field depth, u, v, dye, next_dye;
  Field flux_x = zeros, flux_y = zeros, head = zeros, spin = zeros, outflow = zeros;
  Field drag_x = zeros, drag_y = zeros;
  Field floor = bench::uniform<float>(cells, 0, 0.05, 2);

  explicit ShallowWater(int n) : n(n) {}

  float along_x(const Field &f, int i) const { return 0.5F * (f[i + 1] - f[i - 1]); }
  float along_y(const Field &f, int i) const { return 0.5F * (f[i + n] - f[i - n]); }
  float curvature(const Field &f, int i) const {
    return f[i - 1] + f[i + 1] + f[i - n] + f[i + n] - 4 * f[i];
  }

  float time_step() const {
    float fastest = 0;
    [[parallel]] for (int i = 0; i < cells; ++i)
      fastest = std::max(fastest, std::abs(u[i]) + std::abs(v[i]) + std::sqrt(depth[i]));
    return 0.1F / fastest;
  }

  void find_forces() {
    [[parallel]] for (int i = 0; i < cells; ++i) {
      flux_x[i] = depth[i] * u[i];
      flux_y[i] = depth[i] * v[i];
    }
    [[parallel]] for (int i = 0; i < cells; ++i)
      head[i] = depth[i] + floor[i] + 0.5F * (u[i] * u[i] + v[i] * v[i]);
    [[parallel]] for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        int i = y * n + x;
        spin[i] = along_x(v, i) - along_y(u, i);
      }
    [[parallel]] for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        int i = y * n + x;
        outflow[i] = along_x(flux_x, i) + along_y(flux_y, i);
      }
    [[parallel]] for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        int i = y * n + x;
        drag_x[i] = viscosity * curvature(u, i) + spin[i] * v[i];
        drag_y[i] = viscosity * curvature(v, i) - spin[i] * u[i];
      }
  }

  void advance(float dt) {
    [[parallel]] for (int i = 0; i < cells; ++i)
      depth[i] -= dt * outflow[i];
    [[parallel]] for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        int i = y * n + x;
        u[i] += dt * (drag_x[i] - along_x(head, i));
      }
    [[parallel]] for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        int i = y * n + x;
        v[i] += dt * (drag_y[i] - along_y(head, i));
      }
    [[parallel]] for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x) {
        int i = y * n + x;
        float carried = u[i] * along_x(dye, i) + v[i] * along_y(dye, i);
        next_dye[i] = dye[i] + dt * (0.01F * curvature(dye, i) - carried);
      }
    dye.swap(next_dye);
  }

  /// The water is level where it meets a wall.
  void level_edges() {
    [[parallel]] for (int x = 1; x < n - 1; ++x) {
      depth[x] = depth[n + x];
      depth[cells - n + x] = depth[cells - 2 * n + x];
    }
    [[parallel]] for (int y = 0; y < n; ++y) {
      depth[y * n] = depth[y * n + 1];
      depth[y * n + n - 1] = depth[y * n + n - 2];
    }
  }

  void run() {
    depth = dye = next_dye = first;
    u = v = zeros;
    for (int step = 0; step < steps; ++step) {
      float dt = time_step();
      find_forces();
      advance(dt);
      level_edges();
    }
  }

  /// It depends on all the other fields.
  std::span<const float> result() const { return dye; }
};

BENCHMARK(ShallowWater)
