// The gravitational pull on each body from all the others.
// sizes: 100000
// small: 301
// most for one core: 20000
#include "../harness/harness.h"

struct NBody {
  static constexpr double tolerance = 1e-4;
  static constexpr float softening = 1e-3F;
  struct Body {
    float x, y, z, mass;
  };
  int n;
  std::vector<Body> bodies;
  std::vector<float> pull;

  explicit NBody(int n) : n(n), bodies(n), pull(3 * n) {
    std::vector<float> r = bench::uniform<float>(4 * n, 0, 1, 1);
    for (int i = 0; i < n; ++i)
      bodies[i] = {r[4 * i], r[4 * i + 1], r[4 * i + 2], r[4 * i + 3] / n};
  }

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i) {
      float ax = 0, ay = 0, az = 0;
      for (int j = 0; j < n; ++j) {
        float dx = bodies[j].x - bodies[i].x;
        float dy = bodies[j].y - bodies[i].y;
        float dz = bodies[j].z - bodies[i].z;
        float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
        float strength = bodies[j].mass * inverse * inverse * inverse;
        ax += dx * strength;
        ay += dy * strength;
        az += dz * strength;
      }
      pull[3 * i] = ax;
      pull[3 * i + 1] = ay;
      pull[3 * i + 2] = az;
    }
  }

  std::span<const float> result() const { return pull; }
  /// Twenty for each pair is the custom.
  double flops() const { return 20.0 * n * n; }

  double expected(int element) const {
    const Body &self = bodies[element / 3];
    double sum = 0;
    for (const Body &other : bodies) {
      double d[] = {other.x - self.x, other.y - self.y, other.z - self.z};
      double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening;
      sum += d[element % 3] * other.mass / (squared * std::sqrt(squared));
    }
    return sum;
  }
};

BENCHMARK(NBody)
