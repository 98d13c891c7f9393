// The binding energy of a star cluster: every star feels the gravity of every other.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

struct Star {
  float x, y, z, mass;
};

void find_potentials(const Star *stars, float *potentials, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float potential = 0;
    for (int j = 0; j < n; ++j) {
      float dx = stars[j].x - stars[i].x;
      float dy = stars[j].y - stars[i].y;
      float dz = stars[j].z - stars[i].z;
      if (j != i)
        potential -= stars[j].mass / std::sqrt(dx * dx + dy * dy + dz * dz);
    }
    potentials[i] = potential;
  }
}

int main() {
  const int n = 20000;
  std::mt19937 random(n);
  std::normal_distribution<float> place;
  std::vector<Star> stars(n);
  for (Star &star : stars)
    star = {place(random), place(random), place(random), 1.0F / n};

  // The first call also starts the device's driver, so it is the second that is timed.
  std::vector<float> potentials(n);
  find_potentials(stars.data(), potentials.data(), n);
  auto start = std::chrono::steady_clock::now();
  find_potentials(stars.data(), potentials.data(), n);
  double energy = 0;
  for (int i = 0; i < n; ++i)
    energy += 0.5 * stars[i].mass * potentials[i];
  std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  std::printf("energy %.6f in %.1f ms\n", energy, time.count());
}
