// What is left of a parallel region once its pragmas are gone: a thread's block, and its slot.
// RUN: %check-run --build 'cpu -O2' --build 'cpu -O0' %s -fopenmp
#include <cstdio>
#include <cstdlib>
#include <map>
#include <omp.h>
#include <string>
#include <unordered_map>
#include <vector>

#define PROMISED [[parallel, parloop::independent]]

constexpr int N = 3000;
static std::vector<int> out(N);

[[gnu::weak]] int hidden(int i) { return i * 7919 % 1009; }
[[gnu::weak]] void fill(int *work, int n, int i) {
  for (int j = 0; j < n; ++j)
    work[j] = hidden(i + j);
}
[[gnu::weak]] int viaSlot(int slot, int i) {
  static volatile int slots[64];
  return slots[slot] = i, hidden(slots[slot]);
}

static void show(long extra) {
  for (int x : out)
    extra = (extra * 31 + x) % 1000003;
  std::printf("%ld\n", extra);
}

void blocks(int *given, int n) {
  PROMISED for (int i = 0; i < N; ++i) { // expect: threads
    for (int j = 1; j < n; ++j)
      given[j] = hidden(i + j);
    out[i] = given[1 + i % (n - 1)] + given[0];
  }
  show(given[n - 1]);
  int *work = static_cast<int *>(std::malloc(n * sizeof(int))), *list = new int[n + 1];
  PROMISED for (int i = 0; i < N; ++i) { // expect: threads
    fill(work, n, i);
    int count = 0;
    list[count++] = i;
    for (int j = 0; j < n; ++j)
      if (work[j] % 2)
        list[count++] = work[j];
    out[i] = list[count / 2];
  }
  show(list[0]);
  std::free(work);
  delete[] list;
}

void maps() {
  std::unordered_map<std::string, int> table = {{"0", 5}, {"1", 6}, {"2", 7}};
  std::map<int, int> values, counts;
  PROMISED for (int i = 0; i < N; ++i) { // expect: threads
    values[i] = table[std::to_string(i % 3)] + hidden(i);
    ++counts[hidden(i) % 50];
  }
  show(values[N - 1] + values.size() + counts[7]);
  PROMISED for (int i = 0; i < N; ++i) values[N + i] = values.size() + hidden(i); // expect: sequential
  show(values[N + 9]);
}

void slots(int n) {
  std::vector<std::vector<int>> counts(omp_get_max_threads(), std::vector<int>(n));
  [[parallel]] for (int i = 0; i < N; ++i) ++counts[omp_get_thread_num()][out[i] % n]; // expect: parallel
  std::vector<int> sums(omp_get_max_threads());
  PROMISED for (int i = 0; i < N; ++i) { // expect: threads
    int me = omp_get_thread_num(), x = hidden(i);
    sums[me] += x;
    ++counts[me][x % n];
  }
  PROMISED for (int i = 0; i < N; ++i) out[i] = viaSlot(omp_get_thread_num(), i); // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) { // expect: sequential
    int &mark = counts[omp_get_thread_num()][hidden(i) % n];
    mark = i;
    out[i] += hidden(i) + mark;
  }
  show(sums[0] + counts[0][1]);
}

int main() {
  int given[8] = {3};
  blocks(given, 8);
  maps();
  slots(5);
}
