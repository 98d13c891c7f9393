// Hand-written OpenCL C beside a marked loop.
#include <parloop/kernel.hpp>

#include <cstdio>
#include <vector>

const char *const source = R"(
__kernel void scale(__global const float *a, __global float *c, float factor) {
  c[get_global_id(0)] = factor * a[get_global_id(0)];
}

__kernel void sum_groups(__global const float *c, __global float *sums, __local float *scratch) {
  size_t lane = get_local_id(0);
  scratch[lane] = c[get_global_id(0)];
  for (size_t span = get_local_size(0) / 2; span > 0; span /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < span)
      scratch[lane] += scratch[lane + span];
  }
  if (lane == 0)
    sums[get_group_id(0)] = scratch[0];
})";

int main() try {
  const int n = 256;
  std::vector<float> a(n), c(n);
  [[parallel]] for (int i = 0; i < n; ++i)
    a[i] = i;

  parloop::kernel scale(source, "scale");
  scale(n, parloop::in(a), parloop::out(c), 3.0f);

  parloop::kernel sumGroups(source, "sum_groups");
  parloop::buffer<float> sums(n / 64);
  sumGroups(n, parloop::group{64}, parloop::in(c), parloop::out(sums), parloop::local<float>(64));
  std::printf("%g %g\n", c[5], sums.download()[0]);
} catch (const parloop::error &failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
