// Iterations after one that throws never run in the original loop, so they must do no harm.
// RUN: %check-run --build 'cpu -O2' %s
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int N = 4000, Last = 100;

static int steps(long x) {
  int count = 0;
  for (; x != 1; ++count)
    x = x % 2 ? 3 * x + 1 : x / 2;
  return count;
}
static int first(const std::vector<int> &row) { return row.front(); }

static void attempt(auto loop) {
  std::vector<int> out(N);
  try {
    loop(out);
  } catch (const std::exception &) {
  }
  std::printf("%d %d\n", out[Last - 1], out[Last + 1]);
}

[[gnu::noinline]] void parse(const std::vector<std::string> &text, int *out, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) out[i] = std::stoi(text[i]); // expect: threads
}

int main() {
  std::vector<std::string> text(N, "0");
  std::vector<std::vector<int>> rows(N);
  for (int i = 0; i < Last; ++i)
    text[i] = std::to_string(i + 1), rows[i] = {i};
  text[Last] = "end";
  attempt([&](std::vector<int> &out) {
    [[parallel]] for (int i = 0; i < N; ++i) out[i] = steps(std::stoi(text[i])); // expect: sequential
  });
  attempt([&](std::vector<int> &out) {
    [[parallel]] for (int i = 0; i < N; ++i) out[i] = std::stoi(text[i]) + first(rows[i]); // expect: sequential
  });
  attempt([&](std::vector<int> &out) {
    [[parallel]] for (int i = 0; i < 1 << 30; ++i) out[i] = std::stoi(text[i]); // expect: sequential
  });
  attempt([&](std::vector<int> &out) { parse(text, out.data(), N); });
  attempt([&](std::vector<int> &out) { parse(text, out.data(), 1 << 30); });

  // With the promise, the process ends without the iteration that hangs.
  [[parallel, parloop::independent]] for (int i = 0; i < N; ++i) {
    if (text[i] == "end")
      std::exit(std::puts("stopped") < 0);
    volatile long x = std::atol(text[i].c_str());
    while (x == 0) {
    }
  }
}
