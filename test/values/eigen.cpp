// Eigen's fixed-size expressions, which it writes with intrinsics, give the plain build's bits.
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c++20
// RUN: %check-run --build 'cpu -O2' %s -std=c++20 -march=native
#include <cstdio>
#include <cstring>
#include <eigen3/Eigen/Dense>
#include <vector>

template <typename T> static void report(const char *title, const std::vector<T> &values) {
  unsigned hash = 0;
  for (size_t i = 0; i < values.size() * sizeof(T); ++i)
    hash = hash * 31 + reinterpret_cast<const unsigned char *>(values.data())[i];
  std::printf("%s %08x\n", title, hash);
}

template <typename T> static void run() {
  using Matrix = Eigen::Matrix<T, 4, 4>;
  using Vector = Eigen::Matrix<T, 4, 1>;
  using Point = Eigen::Matrix<T, 3, 1>;
  const int n = 200;
  std::vector<Matrix> a(n), b(n);
  std::vector<Vector> v(n), w(n);
  std::vector<Point> p(n), force(7, Point::Zero());
  for (int i = 0; i < n; ++i)
    for (int r = 0; r < 4; ++r) {
      v[i](r) = T(1 + (i + r) % 5) / 3;
      for (int c = 0; c < 4; ++c)
        a[i](r, c) = (r == (c + i) % 4 ? 9 : 0) + T((i + 2 * r + c) % 7) / 7;
    }

  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    b[i] = a[i] * a[i].transpose() + a[i].inverse() * a[i].determinant();
  report("product", b);

  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    w[i] = (a[i] * v[i]).normalized().cwiseMax(T(0.4)).cwiseAbs() * v[i].minCoeff();
  report("vector", w);

  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    Eigen::Quaternion<T> q(v[i]), r(w[i]);
    q.normalize();
    p[i] = (q * r.conjugate()) * v[i].template head<3>().cross(w[i].template tail<3>());
  }
  report("rotation", p);

  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    w[i] = a[i].partialPivLu().solve(v[i]);
  report("solution", w);

  Vector total = Vector::Zero();
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    total += Vector(i, 1, 2, i % 3);
    force[i * i % 7] += Point(i, 1, 2);
  }
  report("total", std::vector{total});
  report("forces", force);
}

int main() {
  run<float>();
  run<double>();
}
