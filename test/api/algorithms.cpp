// Every function agrees with the plain build, in place too, and runs on the device.
// RUN: %clangxx -std=c++17 -Wall -Wextra -Werror -I%build/include %s -o %t.plain && %t.plain > %t.right
// RUN: g++ -std=c++17 -Wall -Wextra -Werror -I%build/include -fsyntax-only %s
// RUN: %cxx -O1 -Wall -Wextra -Werror --require-parallel --targets=opencl,cpu%if cuda %{,ptx%} %s -o %t
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_THREADS=3 %t | diff - %t.right
// RUN: env PARLOOP_DEVICE=opencl %t | diff - %t.right
// RUN: %if cuda %{ env PARLOOP_DEVICE=cuda %t | diff - %t.right %}
// RUN: FileCheck %s < %t.right
// RUN: %cxx -fsyntax-only -DPRINTS --targets=opencl %s 2>&1 | FileCheck %s --check-prefix=REFUSED
#include <parloop/algorithms.hpp>

#include <array>
#include <cstdio>
#include <vector>

static void expectError(void (*Call)()) {
  try {
    Call();
  } catch (const std::invalid_argument &Error) {
    std::puts(Error.what());
  }
}

int main() {
  std::vector<float> X(1001), Y(1001, 2), Out(1001);
  for (int I = 0; I < 1001; ++I)
    X[I] = I - 500;
  auto Show = [&](const char *Name) { std::printf("%s %g %g\n", Name, Out[0], Out[1000]); };

  // CHECK: add -498 502
  parloop::add(X, Y, Out), Show("add");
  // CHECK-NEXT: saxpy -1998 2002
  parloop::saxpy(3.0, X, Out, Out), Show("saxpy");
  // CHECK-NEXT: scale -999 1001
  parloop::scale(0.5, Out, Out), Show("scale");
  // CHECK-NEXT: add_scalar -1000 1000
  parloop::add_scalar(-1, Out, Out), Show("add_scalar");
  // CHECK-NEXT: clamp -4 9
  parloop::clamp(Out, -4, 9.0, Out), Show("clamp");
  // CHECK-NEXT: abs 4 9
  parloop::abs(Out, Out), Show("abs");
  // CHECK-NEXT: sqrt 2 3
  parloop::sqrt(Out, Out), Show("sqrt");
  // CHECK-NEXT: square 4 9
  parloop::square(Out, Out), Show("square");
  // CHECK-NEXT: transform -2000 4500
  parloop::transform(X, Out, Out, [](float A, float B) { return A * B; }), Show("transform");
  // CHECK-NEXT: 2002 0 -500 500
  std::printf("%g %g %g %g\n", parloop::sum(Y), parloop::dot(X, Y), parloop::min(X), parloop::max(X));

  // Narrow integers are added up in 64 bits.
  // CHECK-NEXT: 600 -1200000000000 0
  const unsigned char Bytes[] = {200, 200, 200};
  const std::array<int, 3> Large = {-2000000000, -2000000000, -2000000000};
  std::printf("%llu %lld %g\n", static_cast<unsigned long long>(parloop::sum(Bytes)),
              static_cast<long long>(parloop::dot(Bytes, Large)), parloop::sum(std::vector<float>()));

  // Signed and unsigned integers mix by value.
  // CHECK-NEXT: 0 2 -4 -15 10000000000
  std::vector<int> Signed = {-5, 1, 100000}, Clamped(3);
  std::vector<long> Wide(3);
  parloop::clamp(Signed, 0, Signed.size() - 1, Clamped);
  parloop::scale(Signed.size(), Signed, Wide);
  std::printf("%d %d %ld %ld ", Clamped[0], Clamped[2], parloop::dot(Signed, std::vector{1U, 1U, 0U}), Wide[0]);
  parloop::square(Signed, Wide);
  std::printf("%ld\n", Wide[2]);

  // CHECK-NEXT: parloop::add: the sizes differ (2 and 3)
  expectError([] { parloop::add(std::vector<float>(2), std::vector<float>(2), std::vector<float>(3)); });
  // CHECK-NEXT: parloop::dot: the sizes differ (1 and 0)
  expectError([] { parloop::dot(std::vector<float>(1), std::vector<float>()); });
  // CHECK-NEXT: parloop::min: the range is empty
  expectError([] { parloop::min(std::vector<float>()); });
#ifdef PRINTS
  // REFUSED: warning: loop runs sequentially: {{.*}}'puts'
  parloop::transform(X, Out, [](float) { return std::puts(""); });
#endif
}
