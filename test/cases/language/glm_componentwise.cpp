// GLM's component-wise functions, which pass a known function by pointer, run in parallel.
#include <cstdio>
#include <glm/glm.hpp>
#include <vector>

static float square(float x) { return x * x; }
static float apply(float (*f)(float), float x) { return f(x); }

int main() {
  std::vector<glm::vec3> p(100, glm::vec3(-1.5f, 4, 16));
  [[parallel]] for (auto &v : p) // expect: parallel
    v = glm::clamp(glm::floor(glm::abs(v)), 0.0f, 9.0f);
  [[parallel]] for (auto &v : p) // expect: parallel
    v = glm::sqrt(v);
  glm::vec3 low(1e9f), high(-1e9f);
  [[parallel]] for (const auto &v : p) { // expect: parallel
    low = glm::min(low, v);
    high = glm::max(high, v);
  }
  [[parallel]] for (auto &v : p) // expect: parallel
    v.x = apply(square, v.z);
  std::printf("%g %g %g\n", low.y, high.z, p[7].x);
}
