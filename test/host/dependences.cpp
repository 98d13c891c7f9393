// The nearest neighbours of the loops that run as the host compiler built them.
// RUN: %check-run --build 'cpu -O2' %s
// RUN: %check-run --build 'cpu -O2' %s -stdlib=libc++
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <vector>

#define PROMISED [[parallel, parloop::independent]]

constexpr int N = 2000;
[[gnu::weak]] int hidden(int i) { return i * 7919 % 1009; }
[[gnu::weak]] void fill(int *work, int i) { work[0] = i; }
[[gnu::weak]] int next(unsigned *state) { return int((*state = *state * 31 + 7) >> 20); }

static int shared;
static thread_local int setting;
static int throughGlobal(int i) { return shared = hidden(i), hidden(shared); }
static int withSetting(int i) { return hidden(i) + setting; }

struct Key {
  int value;
  bool operator<(const Key &other) const { return shared = shared / 2 + value, value < other.value; }
};

static std::vector<int> out(N);
static void show() {
  unsigned sum = 0;
  for (int x : out)
    sum = sum * 31 + x;
  std::printf("%u\n", sum);
}

void promised(int *work) {
  int last = 0, sum = 0, low = 1 << 20, changes = 0;
  unsigned state = 1;
  std::vector<int> list;
  std::vector<bool> bits(N);
  std::mt19937 engine;
  auto add = [&](int x) { sum += x; };
  setting = 5;
  PROMISED for (int i = 0; i < N; ++i) { // expect: sequential
    if (i % 3 == 0)
      last = hidden(i);
    out[i] = last;
  }
  PROMISED for (int i = 0; i < N; ++i) out[i] += sum += hidden(i); // expect: sequential
  PROMISED for (int i = 1; i < N; ++i) out[i] += hidden(out[i - 1] % 99); // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) list.push_back(hidden(i)); // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) bits[i] = hidden(i) % 2; // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) out[i] += next(&state); // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) out[i] += hidden(engine() % 99); // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) out[i] += std::rand() % 9; // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) out[i] += throughGlobal(i); // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) out[i] += withSetting(i); // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) add(hidden(i)); // expect: sequential
  PROMISED for (int i = 0; i < N; ++i) { // expect: sequential
    fill(work, i);
    out[i] += work[0];
  }
  PROMISED for (int i = 0; i < N; ++i) { // expect: sequential
    out[i] += work[i % 4];
    for (int j = 0; j < 4; ++j)
      work[j] = hidden(i + j);
  }
  PROMISED for (int i = 0; i < N; ++i) // expect: sequential
    if (int x = hidden(i + 1); x < low) {
      low = x;
      ++changes;
    }
  show();
  std::printf("%d %d %d %d\n", sum, list[9], int(bits[7]), changes);
}

void checked(std::vector<std::vector<int>> &rows, const int *first, long double **lines) {
  std::vector<std::string> words(N + 1, "a");
  std::map<int, int> counts;
  std::map<Key, int> keyed = {{{1}, 1}, {{2}, 2}};
  std::vector<long double> flat(4 * N + 1);
  [[parallel]] for (int i = 0; i < N; ++i) words[i] = words[i + 1] + "b"; // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) words[i / 2] += "c"; // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) out[i] = counts[i % 7]++; // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) flat[i] += keyed.count({i}); // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) rows[i].assign(1, *first + 1); // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) lines[i][0] = lines[i][0] / 2 + i; // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    for (int j = 0; j <= 4; ++j)
      flat[4 * i + j] = flat[4 * i + j] / 3 + i;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int k = i, *p = &k;
    for (int j = 0; j < 2; ++j, ++*p)
      flat[k] = flat[k] / 3 + 1;
  }
  try {
    [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
      words[i] = words[i].substr(i < 900 ? 1 : 99);
  } catch (const std::exception &) {
  }
  show();
  std::printf("%s %s %d %d %.3Lf %.3Lf\n", words[3].c_str(), words[1500].c_str(), shared,
              rows[N - 1][0], lines[0][0], flat[8]);
}

int main() {
  int work[4] = {};
  promised(work);
  std::vector<std::vector<int>> rows(N, {1});
  long double line[1] = {};
  std::vector<long double *> lines(N, line);
  checked(rows, rows[5].data(), lines.data());
}
