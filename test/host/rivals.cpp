// The host compiler's code takes over from a plan's only where it is known to be independent.
// RUN: %check-run --build 'cpu,auto -O2' %s
// RUN: %cxx -std=c++20 -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_LOG=launches %t 2>&1 >/dev/null | grep "host compiler's code" \
// RUN:   | FileCheck %s
#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int N = 40000, Width = 16, Launches = 6;
using Numbers = std::vector<int>;

static void show(const Numbers &all) {
  unsigned sum = 0;
  for (int x : all)
    sum = sum * 31 + x;
  std::printf("%u\n", sum);
}

struct Node {
  int key;
  Node *next;
};
static int length(const Node *node, int most) {
  return node && node->key < most ? 1 + length(node->next, most) : 0;
}

[[gnu::noinline]] void sortRows(Numbers &all, int width, int overlap) {
  // CHECK-DAG: :[[@LINE+1]]: launch
  [[parallel]] for (int i = 0; i < N - 1; ++i) // expect: threads
    std::sort(all.begin() + i * width, all.begin() + (i + 1) * width);
  [[parallel]] for (int i = 0; i < N - 1; ++i) // expect: sequential
    std::sort(all.begin() + i * width, all.begin() + (i + 1) * width + overlap, std::greater());
}

[[gnu::noinline]] void median(int *to, const int *from, int n) {
  // CHECK-DAG: :[[@LINE+1]]: launch
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: threads
    int window[9];
    for (int k = 0; k < 9; ++k)
      window[k] = from[i + k];
    std::nth_element(window, window + 4, window + 9);
    to[i] = window[4] + i % 3;
  }
}

[[gnu::noinline]] void walk(Numbers &out, const Node *first) {
  // CHECK-DAG: :[[@LINE+1]]: launch
  [[parallel]] for (int i = 0; i < N; ++i) out[i] = length(first, i % 90); // expect: threads
}

[[gnu::noinline]] void eliminate(std::vector<Numbers> &rows, int first, int pivot) {
  // CHECK-DAG: :[[@LINE+1]]: launch
  [[parallel]] for (size_t i = first; i < rows.size(); ++i) // expect: threads
    for (size_t j = 0; j < rows[i].size(); ++j)
      rows[i][j] = (rows[i][j] * 3 + rows[pivot][j]) % 1009;
}

[[gnu::noinline]] void warn(Numbers &all) {
  // CHECK-DAG: :[[@LINE+1]]: launch
  [[parallel]] for (size_t i = 0; i < all.size(); ++i) { // expect: threads
    all[i] = (all[i] * 7 + 1) % 100003;
    if (all[i] == 77)
      std::printf("at %zu\n", i);
  }
}

int main() {
  Numbers all(N * Width), out(N);
  std::vector<Numbers> rows(N);
  std::vector<Node> nodes(99);
  for (int i = 0; i < N * Width; ++i)
    all[i] = i * 7919L % 100003;
  for (int i = 0; i < N; ++i)
    rows[i].assign(i == 0 || i == 9 ? Width : i % Width, i);
  for (int i = 0; i < 99; ++i)
    nodes[i] = {i, i < 98 ? &nodes[i + 1] : nullptr};
  for (int k = 0; k < Launches; ++k) {
    warn(all);
    sortRows(all, Width, 1);
    median(out.data(), all.data(), N);
    eliminate(rows, 1, 0);
    // The routine hands these back.
    if (k >= Launches - 2) {
      median(all.data() + 1, all.data(), N);
      eliminate(rows, 1, 9);
    }
    show(all), show(out), show(rows[N - 1]);
    walk(out, nodes.data());
  }
  show(out);
}
