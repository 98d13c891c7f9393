// Each level of a recursion takes about as much stack as in the plain build, with data on the device
// and without. The stack grows in steps of 16 bytes, so one more saved register may cost as much.
// DEFINE: %{slack} = 32
// DEFINE: %{flags} =
// DEFINE: %{compare} = %clangxx %{flags} -c %S/Inputs/bounce.cpp -o %t.o \
// DEFINE:   && %clangxx -w %{flags} %s %t.o -o %t.plain && %t.plain > %t.right \
// DEFINE:   && %cxx --targets=opencl %{flags} %s %t.o -o %t && env PARLOOP_DEVICE=opencl %t > %t.got \
// DEFINE:   && %python %S/Inputs/frames.py %t.right %t.got %{slack}
// REDEFINE: %{flags} = -O0
// RUN: %{compare}
// REDEFINE: %{slack} = 16
// REDEFINE: %{flags} = -O1
// RUN: %{compare}
// REDEFINE: %{flags} = -O2
// RUN: %{compare}
// REDEFINE: %{flags} = -O3 -fPIC
// RUN: %{compare}
#include <cstdio>
#include <functional>
#include <vector>

// These are in a file that parloop does not compile.
long stackPosition();
long bounce(long (*function)(int), int node);

constexpr int Depth = 2000;
int kinds = 4;
long deepest;
std::vector<double> weight(4 * Depth), total(4 * Depth), moment(4 * Depth);
std::vector<std::vector<int>> children(Depth);

struct Node {
  virtual double sum() const;
  Node *left = nullptr, *right = nullptr;
  double *value;
} nodes[Depth];

double Node::sum() const {
  if (!left)
    deepest = stackPosition();
  return *value + (left ? left->sum() : 0) + (right ? right->sum() : 0);
}

[[gnu::noinline]] double direct(const Node *node) {
  if (!node->left)
    deepest = stackPosition();
  double sum = node->left ? direct(node->left) : 0;
  return sum * 0.5 + *node->value;
}

[[gnu::noinline]] void nested(int node, double *to, const double *from, int width) {
  for (int child : children[node]) {
    nested(child, to, from, width);
    for (int k = 0; k < width; ++k)
      to[node * width + k] += from[child * width + k] + to[child * width + k];
  }
  if (children[node].empty())
    deepest = stackPosition();
}

long throughOtherFile(int node) {
  if (node == Depth - 1)
    return deepest = stackPosition(), 0;
  return bounce(throughOtherFile, node + 1) + children[node][0];
}

template <typename Recursion> void measure(const char *name, Recursion recurse) {
  for (int resident = 0; resident < 2; ++resident) {
    long top = stackPosition();
    double *data = weight.data();
    if (resident) {
      [[parallel]] for (int i = 0; i < 4 * Depth; ++i) data[i] = i % 7;
    }
    double result = recurse();
    std::printf("%s %.0f %ld\n", name, result, (top - deepest) / Depth);
  }
}

int main() {
  for (int node = 0; node < Depth; ++node) {
    nodes[node].value = &weight[node];
    if (node != 0)
      children[node - 1].push_back(node), nodes[node - 1].left = &nodes[node];
  }
  // The lambda reaches these through its captures, so each use is an access that needs a check.
  std::vector<double> &weight = ::weight, &total = ::total, &moment = ::moment;
  int kinds = ::kinds;
  std::function<void(int)> visit = [&](int node) {
    for (int k = 0; k < kinds; ++k)
      total[node * kinds + k] = weight[node * kinds + k];
    for (int child : children[node]) {
      visit(child);
      for (int k = 0; k < kinds; ++k) {
        total[node * kinds + k] += total[child * kinds + k];
        moment[node * kinds + k] = moment[child * kinds + k] + total[child * kinds + k];
      }
    }
    if (children[node].empty())
      deepest = stackPosition();
  };
  measure("function", [&] { return visit(0), moment[0]; });
  measure("virtual", [] { return nodes[0].sum(); });
  measure("direct", [] { return direct(nodes); });
  measure("nested", [&] { return nested(0, total.data(), weight.data(), kinds), total[0]; });
  measure("other-file", [] { return throughOtherFile(0); });
}
