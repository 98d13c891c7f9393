#include "../harness/openmp.h"

#include "nbody.cpp"

void nbody(int n, const NBody::Body *bodies, float *pull) {
  OMP_DATA(map(to : bodies[:n]) map(from : pull[:3 * n])) {
    OMP_FOR()
    for (int i = 0; i < n; ++i) {
      float ax = 0, ay = 0, az = 0;
      for (int j = 0; j < n; ++j) {
        float dx = bodies[j].x - bodies[i].x;
        float dy = bodies[j].y - bodies[i].y;
        float dz = bodies[j].z - bodies[i].z;
        float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + NBody::softening);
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
}

struct OpenMp : NBody {
  using NBody::NBody;
  void run() { nbody(n, bodies.data(), pull.data()); }
};

BENCHMARK_MAIN(OpenMp)
