// Eigen's element access through matrices, maps and views, and GLM's vector arithmetic.
// flags: -I/usr/include/eigen3
#include <Eigen/Core>
#include <cstdio>
#include <glm/glm.hpp>
#include <vector>

int main() {
  const int n = 20;
  Eigen::MatrixXd m(n, n);
  [[parallel]] for (int i = 0; i < m.rows(); ++i) // expect: parallel
    for (int j = 0; j < m.cols(); ++j)
      m(i, j) = i + 2 * j;
  std::vector<float> store(n * n);
  Eigen::Map<Eigen::Matrix<float, -1, -1, Eigen::RowMajor>> map(store.data(), n, n);
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    map(i, 3) = m.transpose()(1, i) + m.row(i)(2) + m.diagonal()(i);
  std::vector<glm::vec3> p(n, glm::vec3(1, 2, 3));
  glm::mat4 scale(2.0f);
  glm::vec3 total(0);
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    p[i] = glm::vec3(scale * glm::vec4(glm::cross(p[i], glm::vec3(i, 1, 0)), 1));
    total += p[i];
  }
  std::printf("%g %g %g %g\n", m.sum(), map.sum(), p[7].z, total.y);
}
